"""Statements that swap two tables, or move whole partitions between them. They are read without the parser."""

from __future__ import annotations

import re
from collections.abc import Iterable

from lineage_core.model import Mode, Write
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sql.plan_builder import UnsupportedError
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.statements.clauses import TABLE, table_parts
from lineage_core.readers.sql.scripts.text.masks import form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText

SWAP = rf"(?P<first>{TABLE}) (?:SWAP WITH|REPLACE WITH TABLE) (?P<second>{TABLE})"
"""What follows ALTER TABLE in a swap."""

_PAIR = form(r"<first> AND <second>")
_KEEPS_NO_COPY = lazy_regex(r"""(?i)swap['"]\s*=\s*['"]false""")


def _swap(script: Script, statement: SqlText, pairs: Iterable[tuple[SqlText, SqlText]]) -> None:
    """Each table of a pair takes the other's rows and layout. One operation reads both before it writes either."""
    for first, second in pairs:
        plan = script.plan(statement)
        for source, target in ((first, second), (second, first)):
            rows = plan.copy_of(plan.read(script.session.table(table_parts(source)), source.span.start_line))
            plan.writes.append(Write(script.session.table(table_parts(target)), Mode.REPLACE, scope=rows))
        script.add_plan(plan, "swap")


def swap_with(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """`ALTER TABLE a SWAP WITH b`, and Doris's `REPLACE WITH TABLE b`, which drops b if it is told not to swap."""
    first, second = statement.group(match, "first"), statement.group(match, "second")
    if not _KEEPS_NO_COPY.search(statement.bare, match.end()):
        _swap(script, statement, [(first, second)])
        return
    plan, source = script.plan(statement), script.session.drop(second.name())
    rows = plan.copy_of(plan.read(source, second.span.start_line))
    plan.writes += Write(script.session.table(first.name()), Mode.REPLACE, scope=rows), Write(source, Mode.DROP, "", ())
    script.add_plan(plan, "rename")


def exchange_tables(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """`EXCHANGE TABLES a AND b, c AND d`. The pairs take effect one after another."""
    pairs = []
    for item in statement.cut(match.end()).split():
        pair = _PAIR.match(item.mask)
        if pair is None:
            raise UnsupportedError("it does not say which tables are exchanged")
        pairs.append((item.group(pair, "first"), item.group(pair, "second")))
    _swap(script, statement, pairs)


def exchange_partition(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """`ALTER TABLE t EXCHANGE PARTITION p WITH TABLE u`. Both tables keep their layouts."""
    if script.dialect.exchange_goes_one_way:
        move_rows(script, statement, match)
        return
    plan, line = script.plan(statement), statement.span.start_line
    plain, partitioned = (script.session.table(statement.group(match, end).name()) for end in ("source", "target"))
    # The plain table gives up all its rows, and the partitioned one only some.
    for source, target, mode in ((plain, partitioned, Mode.APPEND), (partitioned, plain, Mode.OVERWRITE)):
        plan.writes.append(Write(target, mode, scope=plan.copy_of(plan.read(source, line)), by_position=True))
    script.add_plan(plan, "move_rows")


def move_rows(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """SWITCH, ATTACH PARTITION and their relatives, between tables whose columns must have the same names."""
    plan = script.plan(statement)
    source, target = (script.session.table(statement.group(match, end).name()) for end in ("source", "target"))
    plan.writes.append(Write(target, Mode.APPEND, scope=plan.copy_of(plan.read(source, statement.span.start_line))))
    script.add_plan(plan, "move_rows", unordered="ATTACH" in match[0].split())
