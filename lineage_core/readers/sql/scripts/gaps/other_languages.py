"""Code that is not read as SQL: a routine's body, a notebook's cell, a shell command, a string that may be run."""

from __future__ import annotations

import re

from lineage_core.model import UnknownName
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.words import words_of
from lineage_core.readers.placeholders import revealed
from lineage_core.readers.sql.scripts.affected import ANY_TABLE, AffectedAssets, union

_SQL = lazy_regex(
    r"(?is)\bselect\b.{0,5000}?\bfrom\b|\b(?:insert\s+(?:into|overwrite)|merge\s+into|delete\s+from|copy\s+into)\b"
    r"|\bupdate\s.{1,200}?\bset\b|\b(?:create|replace|alter|truncate)\s+(?:\w+\s+){0,3}?(?:table|view)\b"
)
_HOLE = r"\$?\{[^{}]*+\}+|\{\{[^{}]*+\}\}|%[sI]\b|%\(\w+\)s|\$\w+"
_NAME_IN_SQL = lazy_regex(
    rf"""(?i)\b(?P<before>from|join|into|update|table|view)[ \t]+(?!if\b|table\b)
    (?P<name>(?:[\w.]|{_HOLE})*+)(?P<continued>["'`]\s*+(?:\+|\|\||[.,~&]\s)|(?<=identifier)\()?""",
    re.VERBOSE,
)
_NAME_IN_CALL = lazy_regex(
    r"""(?i)\.(?:(?P<reads>table)|save_?as_?table|insert_?into|write_?to)\s*\(\s*+
    (?:f?["'](?P<name>[^"'\n]*+)["'](?P<continued>\s*+(?:[+%]|\.format))?)?""",
    re.VERBOSE,
)


def holds_sql(text: str) -> bool:
    """Whether some text seems to have a query or a change in it.

    >>> holds_sql("select 1 from t"), holds_sql("loaded from the archive")
    (True, False)
    """
    return _SQL.search(text) is not None


def affected_by_text(text: str) -> AffectedAssets:
    """What code in any language could touch: whatever it names, and whatever fits a name that it puts together.

    >>> affected_by_text('run("select * from sales_" + year)').may_read[0].pattern
    'sales_*'
    """
    text = revealed(text)
    parts = [AffectedAssets(words=words_of(text))]
    names_in_sql = _NAME_IN_SQL.finditer(text) if holds_sql(text) else ()
    for match in names_in_sql:
        name = "" if match["name"].lower() == "identifier" else match["name"]
        parts.append(_put_together(name, bool(match["continued"]), reads=match["before"].lower() in ("from", "join")))
    for match in _NAME_IN_CALL.finditer(text):
        is_open = match["name"] is None or bool(match["continued"])
        parts.append(_put_together(match["name"] or "", is_open, reads=bool(match["reads"])))
    return union(parts)


def _put_together(name: str, is_continued: bool, *, reads: bool) -> AffectedAssets:
    """The tables that fit a name with holes in it. A whole name adds nothing, since it is among the text's words."""
    pattern = re.sub(_HOLE, "*", name) + ("*" if is_continued else "")
    if "*" not in pattern.rpartition(".")[2]:
        return AffectedAssets()
    unknown = UnknownName(pattern) if pattern.strip("*") else ANY_TABLE
    return AffectedAssets(may_read=(unknown,)) if reads else AffectedAssets(may_write=(unknown,))
