"""Gaps for statements that cannot be read, with a guess at the tables that they touch. A guess never draws an edge.

Such a statement's syntax cannot be trusted, so every name in it may be a table that it reads. Only what it writes is
told by position.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from lineage_core.model import Name, Severity, UnknownName
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.words import words_of
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.sql.grammar import UnparsableError, line_of
from lineage_core.readers.sql.scripts.affected import ANY_TABLE, ANYWHERE, AffectedAssets, pattern_of, union
from lineage_core.readers.sql.scripts.gaps.other_languages import affected_by_text, holds_sql
from lineage_core.readers.sql.scripts.gaps.placeholders import affected_by_placeholders
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.text.masks import NAME, TEXT, form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sql.session import SqlSession

_WRITTEN = form(
    r"(?:\A|\)~)(?:(?:INSERT|REPLACE|MERGE)(?: OVERWRITE)?(?: INTO)?(?: TABLE)?|UPDATE|DELETE(?: FROM)?|COPY(?: INTO)?"
    r"|TRUNCATE(?: TABLE)?|(?:CREATE|ALTER)(?>\w+|\s+)*? (?:TABLE|VIEW)(?: IF(?: NOT)? EXISTS)?(?: ONLY)?)"
    r" (?!(?:SELECT|SET|ALL|FIRST|TOP|INTO|FROM|AS|IF|TABLE|OVERWRITE|(?:LOCAL )?DIRECTORY|IDENTIFIER)\b)<name>"
)
_SELECTED_INTO = form(r"\bINTO (?:TEMP(?:ORARY)? )?(?:TABLE )?<name>")
_ALIASED = form(r"\b(?:FROM|JOIN) <name>(?=(?: AS)? <alias>)")
_READ = form(r"(?:\b(?:FROM|JOIN|USING|TABLE|LIKE|CLONE) |,~)(?=<name>)")
_ONLY_READS = lazy_regex(r"[\s(]*(?:(?:SELECT|SEL|WITH|IF|WHILE|RETURN|SET|DECLARE|PERFORM|OPEN|EXISTS|NOT)\b|@)")
_MOST_NAMES = 200

_WORD_OR_TEXT = lazy_regex(rf"(?P<text>{TEXT})|(?P<name>{NAME})")
_BEFORE_TARGET = form(
    r"\b(?:INTO(?: TEMP\w*)?(?: TABLE)?|INSERT|UPDATE(?: ONLY)?|DELETE(?: FROM)?|MERGE|OVERWRITE|COPY|TO|OUTFILE"
    r"|DIRECTORY|(?:TABLE|VIEW)(?: IF(?: NOT)? EXISTS)?(?: ONLY)?)~\Z"
)
_BEFORE_SOURCE = form(r"\b(?:FROM|JOIN|USING|LIKE|CLONE|LOCATION|INFILE|INPATH)~\Z")
_BEFORE_ARGUMENT = form(r"\b(?!(?:IN|VALUES|AND|OR|WHERE|ON|SELECT)\b)\w+~\(~\Z")
_CHANGES_ANY_OF_ITS_TABLES = form(r"\b(?<!FOR\s)(?:UPDATE|DELETE)\b|\bALTER\b")
_COMPUTED_NAME = form(
    r"\b(?P<before>FROM|JOIN|INTO|UPDATE|TABLE|VIEW) (?P<known>(?:\w+\.)*)"
    r"(?:(?:[:$&]\w+|%\(\w+\)S|%[SI]\b|\{+[^{}]*\}+|<\w+>)(?!~\.|\w)|IDENTIFIER~\((?!~'_*'~\))|TABLE~\(~[:$])"
)
_RUNS_OTHER_CODE = form(r"\bEXEC(?:UTE)?\b(?! AS\b)|\bCALL\b")
_OPENS_A_BLOCK = lazy_regex(r"(?i)\$\w*\$|\b(?:proc|procedure|function|trigger|package|declare|begin|loop|cursor)\b")
_ASSIGNED = lazy_regex(r"(?i)(?<![@\w])(@\w++)\s*+=|(?<![@\w])(\w++)\s*+:=|\b(?:into|set|let)\s++:?([@\w]+)")
_PATH = lazy_regex(r"(?:\w+://|[\w.~@$:{}-]*[/\\])\S+|[^\s/]+\.[A-Za-z]{2,7}")
# Words that no table is called without quotes.
_RESERVED = frozenset(
    {
        *("ALL", "AND", "AS", "BETWEEN", "BY", "CASE", "CREATE", "DELETE", "DISTINCT", "ELSE", "END", "EXISTS", "FROM"),
        *("GROUP", "HAVING", "IF", "IN", "INNER", "INSERT", "INTO", "IS", "JOIN", "LEFT", "LIKE", "NOT", "NULL", "ON"),
        *("OR", "ORDER", "OUTER", "RIGHT", "SELECT", "SET", "TABLE", "THEN", "UNION", "UPDATE", "USING", "VALUES"),
        *("WHEN", "WHERE", "WITH", "OVERWRITE"),
    }
)


def _guessed_writes(code: SqlText, session: SqlSession) -> list[Name]:
    """The table that the statement seems to change, if any."""
    target = _WRITTEN.search(code.flat) or _table_selected_into(code, session)
    if target is None or target["name"] in _RESERVED or target["name"] == "IDENTIFIER":
        return []
    # In `UPDATE o SET ... FROM orders AS o`, the target is an alias.
    aliased = next((source for source in _ALIASED.finditer(code.flat) if source["alias"] == target["name"]), None)
    return [session.table(code.group(aliased or target, "name").name())]


def _table_selected_into(code: SqlText, session: SqlSession) -> re.Match[str] | None:
    into = _SELECTED_INTO.search(code.flat)
    is_variable = into and (session.variables.get(code.group(into, "name").text) or "@" in into["name"])
    return None if is_variable else into


def guessed_reads(code: SqlText, session: SqlSession) -> list[Name]:
    """The names that stand where a table could, and the variables. Those that match no asset are ignored later."""
    matches = (match for match in _READ.finditer(code.mask) if match["name"] not in _RESERVED)
    names = dict.fromkeys(tuple(code.group(match, "name").name()) for match in matches)
    return [*map(session.table, list(names)[:_MOST_NAMES]), *variables_read(code, session)]


def variables_read(code: SqlText, session: SqlSession) -> list[Name]:
    """The assets behind the variables that some code names, in a fixed order."""
    held: list[Name] = []
    for word in set(re.findall(r"[@\w]+", code.bare)):
        held += [name for name, _ in session.variable([word]) or ()]
    return sorted(held, key=repr)


def guess_affected(code: SqlText, session: SqlSession, *, only_reads: bool = False) -> AffectedAssets:
    """All that unreadable code could touch. `only_reads` says that it is an expression."""
    writes = [] if only_reads else _guessed_writes(code, session)
    parts = [
        AffectedAssets(tuple(writes), tuple(guessed_reads(code, session))),
        affected_by_placeholders(code, parsed=False),
    ]
    # A quote that is never closed may have swallowed anything, other statements too.
    if _has_stray_quote(code) or ";" in code.mask.rstrip("; \n"):
        parts.append(AffectedAssets(words=words_of(code.text)))
    if _RUNS_OTHER_CODE.search(code.mask):
        parts.append(ANYWHERE)
    is_known_form = bool(writes or _ONLY_READS.match(code.mask)) or "DIRECTORY" in code.flat
    writes_any = not only_reads and (not is_known_form or bool(_CHANGES_ANY_OF_ITS_TABLES.search(code.mask)))
    named = union(dict.fromkeys(_affected_by_each_name(code, session, writes_any)))
    if len(named.may_read) > _MOST_NAMES:
        # Words cover the plain names, and cost less than as many patterns.
        named = AffectedAssets(
            may_write=tuple(name for name in named.may_write if "*" in name.pattern),
            may_read=tuple(name for name in named.may_read if "*" in name.pattern),
            words=words_of(code.bare),
        )
    return union([*parts, named, *_affected_by_computed_names(code)])


def _has_stray_quote(code: SqlText) -> bool:
    return bool(re.search(r"""['"`]|/_*/""", re.sub(r"""'_*'|"_*\"""", "", code.mask)))


def _affected_by_each_name(code: SqlText, session: SqlSession, writes_any: bool) -> Iterator[AffectedAssets]:
    """What each name and string could mean. With `writes_any`, any of them may be the statement's target."""
    for match in _WORD_OR_TEXT.finditer(code.mask):
        if match[0] in _RESERVED or match[0].isdigit():
            continue
        before = code.mask[max(0, match.start() - 200) : match.start()].rstrip()[-40:]
        is_target = bool(_BEFORE_TARGET.search(before))
        is_placed = is_target or bool(_BEFORE_SOURCE.search(before))
        if match["text"]:
            value = code.group(match).value()
            if holds_sql(value):
                yield affected_by_text(value)
                continue
            is_argument = bool(_BEFORE_ARGUMENT.search(before))
            names = _names_in_string(value, session, is_placed=is_placed, is_argument=is_argument)
        else:
            names = _tables_in_name(code.group(match).name(), session, is_placed=is_placed)
        for name in names:
            yield _affected_by_name(name, written=is_target or writes_any)


def _tables_in_name(parts: list[str], session: SqlSession, *, is_placed: bool) -> list[Name]:
    """Unless it `is_placed` where only a table can stand, `orders.amount` may be a table or a column of one."""
    if is_placed:
        names = [session.table(parts)]
        # Spark reads a file as csv.`path`.
        return [*names, session.file(parts[-1])] if "/" in parts[-1] else names
    readings = [parts, parts[:-1]] if len(parts) > 1 else [parts]
    return [session.table(reading) for reading in readings if not has_placeholder(reading[-1])]


def _names_in_string(value: str, session: SqlSession, *, is_placed: bool, is_argument: bool) -> list[Name]:
    """A string that is only compared or selected names nothing."""
    names = [session.file(value)] if value and (is_placed or _PATH.fullmatch(value)) else []
    if (is_placed or is_argument) and re.fullmatch(r"[\w.$-]+", value):
        names.append(session.table(value.split(".")))
    return names


def _affected_by_name(name: Name, *, written: bool) -> AffectedAssets:
    if name.temporary:
        return AffectedAssets(writes=(name,) if written else (), reads=(name,))
    pattern = pattern_of(name)
    return AffectedAssets(may_write=(pattern,) if written else (), may_read=(pattern,))


def _affected_by_computed_names(code: SqlText) -> Iterator[AffectedAssets]:
    """Such as `FROM %s` or `INSERT INTO IDENTIFIER(:t)`."""
    for match in _COMPUTED_NAME.finditer(code.mask):
        unknown = UnknownName(f"{code.group(match, 'known').text}*") if match["known"] else ANY_TABLE
        if match["before"] in ("FROM", "JOIN"):
            yield AffectedAssets(may_read=(unknown,))
        elif match["before"] != "INTO" or re.search(r"\b(?:INSERT|MERGE|COPY)\b", code.mask):
            yield AffectedAssets(may_write=(unknown,))


def report_unread(
    script: Script,
    code: SqlText,
    error: Exception,
    severity: Severity = Severity.WARNING,
    *,
    targets_are_marked: bool = False,
) -> None:
    """Report a statement that could not be parsed, or whose lineage is not supported.

    If it may set variables, the gap also concerns the code after it, unless the caller has marked those variables as
    unknown and says so with `targets_are_marked`.
    """
    if isinstance(error, UnparsableError):
        kind, message = "unreadable-statement", f"This cannot be read as {script.dialect.name}: {error}."
    else:
        kind, message = "unsupported-statement", f"The lineage of this statement is left out: {error}."
    script.gap(
        kind, message, code, affected=guess_affected(code, script.session), severity=severity, line=line_of(error)
    )
    if not targets_are_marked and _may_set_variables(code, script.session):
        script.prolong_last_gap()


def _may_set_variables(code: SqlText, session: SqlSession) -> bool:
    """Whether it has an assignment or opens a block. A body whose heading is lost is read without its variables."""
    if _OPENS_A_BLOCK.search(code.bare):
        return True
    return any(
        "@" in name or session.variables.get(name) is not None
        for match in _ASSIGNED.finditer(code.bare)
        for name in filter(None, match.groups())
    )
