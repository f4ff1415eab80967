"""Placeholders that stand for more than a name or a value: a macro's call, or a piece of a statement."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lineage_core.model import UnknownName
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.placeholders import disguised, has_placeholder, revealed
from lineage_core.readers.sql.scripts.affected import ANY_TABLE, ANYWHERE, AffectedAssets, affected_by, union
from lineage_core.readers.sql.scripts.gaps.other_languages import affected_by_text, holds_sql
from lineage_core.readers.sql.scripts.script import Script, ScriptPosition
from lineage_core.readers.sql.scripts.text.masks import form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText

_DISGUISED = f"{disguised(chr(0))}-{disguised(chr(127))}"
_WORD_WITH_PLACEHOLDER = lazy_regex(rf"(?<![\w{_DISGUISED}])\w*+[{_DISGUISED}][\w{_DISGUISED}]*+")
_MACRO_CALL = lazy_regex(r"\{\{ (?P<callee>[\w.]+) ?\((?P<arguments>.*)")
_GIVES_A_VALUE = lazy_regex(r"macros\..*|.*\.(?:strftime|isoformat|format|get|lower|upper|replace)|(?:env_)?var")
_STRING = lazy_regex(r"""'([^']*)'|"([^"]*)\"""")
_AWAITS_A_NAME_OR_VALUE = form(
    r"(?:[-+*/%<>=|&^,.(\[:!]|\b(?:SELECT|DISTINCT|FROM|JOIN|INTO|UPDATE|TABLE|VIEW|EXISTS|OVERWRITE|USING|WHERE|ON|AND"
    r"|OR|NOT|IN|IS|I?LIKE|RLIKE|BETWEEN|CASE|WHEN|THEN|ELSE|BY|HAVING|QUALIFY|LIMIT|OFFSET|TOP|INTERVAL|DATE|TIMESTAMP"
    r"|SET|TO|INSERT|MERGE|DELETE|TRUNCATE|COPY|LOCATION|DIRECTORY|PARTITION|COLUMN|ADD|DROP|CONSTRAINT|INDEX|ONLY|OF"
    r"|TABLESPACE|DEFAULT|ZONE|RETURN|RETURNING|VALUES|CLONE|REFERENCES|RENAME|OWNER|COMMENT|FIRST|NEXT))\Z"
)
_ONLY_PICKS_ROWS = lazy_regex(r"(?i)where|filter|cond|predicate|limit|order|group|partition|sample|hint|option|propert")


def affected_by_placeholders(code: SqlText, *, parsed: bool) -> AffectedAssets:
    """What a statement's placeholders could touch besides its own tables. `parsed` says that it could be read."""
    return union(affected for _, affected in _placeholders_for_code(code, parsed=parsed))


def report_placeholders(script: Script, statement: SqlText, start: ScriptPosition) -> None:
    """Report a placeholder that may stand for code, as in `FROM t ${joins}`. The statement was read from `start` on."""
    found, operations = list(_placeholders_for_code(statement, parsed=True)), script.operations_since(start)
    if not found or not operations:
        return
    # This gap covers those about the statement's columns.
    others = [diagnostic for diagnostic in script.diagnostics_since(start) if diagnostic.code != "placeholder"]
    script.diagnostics[start.diagnostics :] = others
    first, _ = found[0]
    shown = revealed(first.text)
    if _MACRO_CALL.match(shown):
        shown = re.sub(r"\(.*\)", "(...)", shown)
    message = f"{shown} is not expanded, so the code that it stands for is not known."
    affected = union([affected_by(operations), *(assets for _, assets in found)])
    script.gap("placeholder", message, first, affected=affected)


def _placeholders_for_code(code: SqlText, *, parsed: bool) -> Iterator[tuple[SqlText, AffectedAssets]]:
    """Each placeholder that may stand for code, with what that code could touch."""
    if not has_placeholder(code.bare):
        return
    for match in _WORD_WITH_PLACEHOLDER.finditer(code.bare):
        before = code.mask[: match.start()].rstrip()
        if _is_quoted(before):
            continue
        placeholder = revealed(match[0])
        call = _MACRO_CALL.match(placeholder)
        is_macro = call is not None and not _GIVES_A_VALUE.fullmatch(call["callee"])
        affected = _affected_by_arguments(call["arguments"]) if call and is_macro else AffectedAssets()
        if not before:
            yield code.group(match), ANYWHERE
        elif _is_piece(code, match, before, parsed=parsed):
            more = AffectedAssets() if _ONLY_PICKS_ROWS.search(placeholder) else AffectedAssets(may_read=(ANY_TABLE,))
            yield code.group(match), affected | more
        elif is_macro:
            yield code.group(match), affected


def _is_quoted(before: str) -> bool:
    return before.count("'") % 2 == 1 or before.count('"') % 2 == 1


def _is_piece(code: SqlText, match: re.Match[str], before: str, *, parsed: bool) -> bool:
    """Whether a placeholder stands for a piece of the statement, and not for a name or a value.

    In `FROM orders ${joins}` the parser sees an alias. We only believe that if something is qualified by it.
    """
    if match[0][0].isalnum() or f"{match[0]}." in code.bare or _AWAITS_A_NAME_OR_VALUE.search(before[-20:]):
        return False
    if re.search(r"\bAS\Z", before):
        return "SELECT" not in code.mask
    return not parsed or bool(re.search(r"\b(?:FROM|JOIN|INTO|UPDATE)\b", before))


def _affected_by_arguments(arguments: str) -> AffectedAssets:
    """`{{ latest('orders') }}` may read orders."""
    strings = [single or double for single, double in _STRING.findall(arguments)]
    names = tuple(UnknownName(text) for text in strings if re.fullmatch(r"[\w.$-]+", text))
    return union([AffectedAssets(may_read=names), *(affected_by_text(text) for text in strings if holds_sql(text))])
