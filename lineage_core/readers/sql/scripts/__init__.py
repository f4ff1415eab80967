"""Reads a SQL script: everything that surrounds the single queries and changes that sqlglot parses.

A file takes this road, with one package for each stage:

1. `client` does what psql or sqlcmd would do first. It obeys includes and fills in placeholders.
2. `blocks` walks through batches, routines, branches and loops, down to single statements.
3. `statements` picks a reader for each statement by its first words. Queries and changes go on to the parser.
4. `values` follows data through variables, cursors, conditions and strings that are executed.
5. `gaps` reports whatever could not be followed.

All of them search and cut the text with the tools in `text`, and add what they find to one `script.Script`. Beside
that stand `guards`, for conditions that read data, `affected`, for the assets that a gap concerns, and
`unknown_names`, for tables that are only a placeholder.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

from msgspec.structs import replace

from lineage_core.model import Program
from lineage_core.readers.catalog import FileRole
from lineage_core.readers.lookup import Lookup
from lineage_core.readers.migrations.provisos import without_existence_test
from lineage_core.readers.sql.formulas import with_formulas_followed
from lineage_core.readers.sql.grammar import grammar_for
from lineage_core.readers.sql.lasting_changes import schema_changes_of, with_views_pinned, without_replaced_views
from lineage_core.readers.sql.scripts.blocks.plsql import PlSqlReader
from lineage_core.readers.sql.scripts.blocks.tsql import TSqlReader
from lineage_core.readers.sql.scripts.client_streams import NO_STREAMS, ClientStreams
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sql.scripts.unread_lines import UnreadLines
from lineage_core.readers.sql.session import SqlSession


def new_script(dialect: str, lookup: Lookup) -> Script:
    """An empty script, to which `Script.read` adds the facts of some text."""
    return Script(SqlSession(grammar_for(dialect), lookup), _read_code)


def read_script(
    parts: Iterable[SqlText],
    dialect: str,
    lookup: Lookup,
    streams: ClientStreams = NO_STREAMS,
    *,
    is_migration: bool = False,
    give_up_at: float = math.inf,
) -> Program:
    """The facts of a script whose parts run one after another in one session.

    Once `give_up_at` lines have turned out unreadable, the rest is left out.
    """
    script = new_script(dialect, lookup)
    script.is_migration, script.streams = is_migration, streams
    script.statement_cache = lookup.statement_cache
    if streams.output:
        script.client_files.output = script.session.file(streams.output)
    script.session.transaction.begun = is_migration  # Its tool runs it in a transaction.
    script.unread = UnreadLines(give_up_at)
    for code in parts:
        lookup.allow_time(len(code.text), FileRole.CODE)
        script.read(code)
        if script.unread.are_too_many(script.diagnostics):
            break
    program = script.program()
    operations = tuple(without_existence_test(operation, lookup) for operation in program.operations)
    if not is_migration:  # The replay of a series does this, and more.
        operations = without_replaced_views(list(with_formulas_followed(operations)))
    return replace(
        program,
        operations=tuple(with_views_pinned(operation, script.dialect) for operation in operations),
        schema_changes=schema_changes_of(script, lookup),
    )


def _read_code(script: Script, code: SqlText) -> None:
    reader = TSqlReader if script.dialect.family == "tsql" else PlSqlReader
    reader(script, code).batches()
