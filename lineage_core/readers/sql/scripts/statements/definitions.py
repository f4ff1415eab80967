"""Statements that create or alter tables and views."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from lineage_core.model import ALL, Diagnostic, Mode, Severity
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import Edit
from lineage_core.readers.sql.grammar import UnparsableError
from lineage_core.readers.sql.plan_builder import UnsupportedError
from lineage_core.readers.sql.scripts.gaps import skipped
from lineage_core.readers.sql.scripts.gaps.foreign_tables import report_foreign_table, report_history_table
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.statements import files, owners
from lineage_core.readers.sql.scripts.statements.calls import sets_called_default
from lineage_core.readers.sql.scripts.statements.queries import read_parsed
from lineage_core.readers.sql.scripts.statements.visibility import read_visibility
from lineage_core.readers.sql.scripts.text.masks import form
from lineage_core.readers.sql.scripts.text.repairs import CREATE, plain_columns
from lineage_core.readers.sql.scripts.text.sql_text import SqlText

_EXTERNAL = lazy_regex(r"\b(?:EXTERNAL|FOREIGN|USING)\b|\bLOCATION\s*'")
_QUERY_OF_TABLE = form(r"\bAS~(?:\(|SELECT\b|WITH\b)")
_ALTERED = form(r"ALTER (?:FOREIGN |EXTERNAL )?TABLE(?: IF EXISTS)?(?: ONLY)? <table>(?: WITH (?:NO)?CHECK)?")
_ADDS = form(
    r"~ADD(?: COLUMNS?)?(?: IF NOT EXISTS)?\b(?! (?:CONSTRAINT|PRIMARY|FOREIGN|UNIQUE|CHECK|INDEX|KEY|PARTITION|PERIOD"
    r"|DEFAULT|FULLTEXT|SUPPLEMENTAL|SEARCH|ROW ACCESS|EXCLUDE|SPATIAL)\b|~\(~(?:CONSTRAINT|PRIMARY|FOREIGN|UNIQUE)\b)"
)
_DROPS_SEVERAL = form(r"DROP(?: COLUMNS?)?~\((?P<names>~)\)")
_BARE_DROP = form(r"\bDROP(?: IF EXISTS)? (?!COLUMN\b)<name>(?: CASCADE| RESTRICT)?~(?=,|\Z)")
_CHANGES_COLUMNS = form(
    r"\b(?:RENAME(?! (?:CONSTRAINT|INDEX|KEY|PARTITION)\b)|CHANGE|SWAP|REPLACE COLUMNS|MODIFY\b[^,]* (?:FIRST|AFTER))\b"
    r"|\bDROP\b(?! (?:CONSTRAINT|PRIMARY|FOREIGN|UNIQUE|CHECK|INDEX|KEY"
    r"|(?:IF EXISTS )?PARTITION|PERIOD|DEFAULT|NOT NULL|IDENTITY|EXPRESSION|CLUSTERING)\b)"
)


def create(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """CREATE TABLE and CREATE VIEW, with the files and other tables that their options name."""
    before = len(script.operations)
    query = _QUERY_OF_TABLE.search(statement.flat)
    heading = statement.cut(0, query.start()) if query else statement
    try:
        with owners.view_code(script, statement):
            read_parsed(script, statement)
    except (UnparsableError, UnsupportedError):
        # The gap for an unread statement does not take its strings for names.
        if named := CREATE.match(statement.flat):
            report_foreign_table(script, heading, script.session.table(statement.group(named, "name").name()))
        raise
    made = [write for operation in script.operations[before:] for write in operation.outputs]
    if not made:
        return
    if made[0].mode is Mode.DEFINE and (_EXTERNAL.search(statement.flat) or files.FILE_ENGINE.search(statement.mask)):
        files.external_table(script, statement, made[0].name)
    elif made[0].kind == "table" and query:
        files.stored_at(script, heading, made[0].name)
    report_foreign_table(script, heading, made[0].name)
    report_history_table(script, heading, made[0].name)


def mutation(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """ClickHouse's `ALTER TABLE t UPDATE a = 1 WHERE b` and `ALTER TABLE t DELETE WHERE b`."""
    verb, after_table = ("UPDATE ", " SET ") if match["verb"] == "UPDATE" else ("DELETE FROM ", " ")
    change = statement.edited([(0, match.start("table"), verb), (match.end("table"), match.end(), after_table)])
    try:
        read_parsed(script, statement, change)
    except UnparsableError:  # Such as several in one statement.
        skipped.report_skipped(script, statement, match.start("table"))


def alter(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """ALTER TABLE. Only actions that change columns are parsed. The others have more forms than any parser knows."""
    head = _ALTERED.match(statement.mask)
    if head is None:
        raise UnparsableError("it names no table", 0)
    actions = statement.cut(head.end()).split()
    table = script.session.table(statement.group(head, "table").name())
    report_history_table(script, statement, table)
    if "LOCATION" in statement.flat:
        files.relocated(script, statement, table)
    if _ADDS.match(statement.mask, head.end()) and not _CHANGES_COLUMNS.search(statement.flat):
        try:
            read_parsed(script, statement)
        except UnparsableError:
            read_parsed(script, statement, statement.edited(_plain_additions(statement, head.end())))
    elif any(_ADDS.match(action.mask) or _CHANGES_COLUMNS.match(action.mask) for action in actions):
        try:
            read_parsed(script, statement, _with_columns_named(statement, head.end()))
        except UnparsableError:
            _one_by_one(script, statement, statement.group(head, "table"), actions)
    read_visibility(script, statement, table, actions)
    if not _is_understood(actions) or sets_called_default(script, statement):
        skipped.report_skipped(script, statement, head.start("table"), writes=[table])


def replace_columns(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """`ALTER TABLE t REPLACE COLUMNS (a INT, b INT)`, which gives the same files a new layout."""
    start = script.position()
    read_parsed(script, statement, statement.edited([(*match.span("verb"), "ADD")]))
    for position, added in enumerate(script.operations_since(start), start.operations):
        outputs = tuple(replace(write, drops=(ALL,)) for write in added.outputs)
        script.operations[position] = replace(added, outputs=outputs)
    table = script.session.table(statement.group(match, "table").name())
    message = f"The format of its files decides whether the values of {table} go by name or by position."
    gap = Diagnostic("unknown-layout", Severity.WARNING, message, statement.span, (table,), (table,), columns_only=True)
    script.add((), [gap])


def _with_columns_named(statement: SqlText, start: int) -> SqlText:
    """With `DROP a` as `DROP COLUMN a`. Some parsers pass over the short form."""
    drops = _BARE_DROP.finditer(statement.flat, start) if statement.dialect.bare_drop_names_column else ()
    ends = [drop.start() + len("DROP") for drop in drops if _CHANGES_COLUMNS.match(statement.flat, drop.start())]
    return statement.edited((end, end, " COLUMN") for end in ends) if ends else statement


def _is_understood(actions: list[SqlText]) -> bool:
    """Whether each action of an ALTER TABLE either was read or is harmless."""
    is_in_list = False
    for action in actions:
        if _ADDS.match(action.mask) or _CHANGES_COLUMNS.match(action.mask):
            is_in_list = True  # In `ADD a INT, b INT`, what follows a comma needs no verb.
        elif skipped.decides_data(action) or not (is_in_list or skipped.is_upkeep(action)):
            return False
        elif action.mask.startswith(("DROP", "CHECK", "NOCHECK", "ENABLE", "DISABLE", "ADD")):
            is_in_list = True
    return True


def _plain_additions(statement: SqlText, start: int) -> Iterator[Edit]:
    """Edits that cut the columns of an ADD down to what the parser accepts."""
    adds = _ADDS.match(statement.mask, start)
    first, last = adds.end() if adds else start, len(statement.text)
    if bracketed := re.compile(r"\s*\((\s*)\)").match(statement.flat, first):
        yield bracketed.end(), last, ""
        first, last = bracketed.span(1)
    else:
        yield first, first, " "
    yield from plain_columns(statement, first, last)


def _one_by_one(script: Script, statement: SqlText, table: SqlText, actions: list[SqlText]) -> None:
    """Read each action that changes columns as an ALTER TABLE of its own."""
    for action in actions:
        if dropped := _DROPS_SEVERAL.match(action.flat):
            names = action.cut(*dropped.span("names")).split()
            _one_by_one(script, statement, table, [name.prefixed("DROP COLUMN ") for name in names])
        elif _ADDS.match(action.mask) or _CHANGES_COLUMNS.match(action.mask):
            read_parsed(script, statement, action.prefixed(f"ALTER TABLE {table.text} "))
