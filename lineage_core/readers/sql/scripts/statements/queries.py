"""Queries and changes. Clauses that send their results to variables or files are cut out before parsing."""

from __future__ import annotations

import re

from sqlglot import exp

from lineage_core.model import Mode, Write
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sql.changes import ChangeReader
from lineage_core.readers.sql.frames import QueryFrame
from lineage_core.readers.sql.lowering import lower
from lineage_core.readers.sql.plan_builder import PlanBuilder
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.statements import files
from lineage_core.readers.sql.scripts.statements.reuse import lowered
from lineage_core.readers.sql.scripts.text.masks import NAME, TEXT, form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sql.scripts.values import assignments, returns

_TARGET = rf":?{NAME}(?:\(~\))?(?:\.\w+)?"
_INTO = form(rf"\b(?P<bulk>BULK COLLECT )?INTO (?:STRICT )?(?P<targets>{_TARGET}(?:~,~{_TARGET})*)")
_OUTFILE = form(rf"\bINTO (?:OUT|DUMP)FILE (?P<place>{TEXT})(?:(?!\bFROM\b).)*")
_ASSIGNED = form(r"(?:\bSELECT(?: DISTINCT)?(?: TOP~(?:\(~\)|\d+))?|,)~(?P<set>(?P<variable>@\w+)~(?P<sign>[-+*/:]?)=)")
_RETURNING = form(r"\bRETURN(?:ING)?\b(?P<items>.*?)(?:\bBULK COLLECT )?\bINTO (?:STRICT )?(?P<targets>.*)")
_RETURNED = form(r"\bRETURNING\b(?P<items>.*)")
_OUTPUT = form(
    r"\bOUTPUT\b(?P<items>.*?)(?:\bINTO <table>(?:~\((?P<columns>~)\))?"
    r"|(?=\b(?:FROM|WHERE|VALUES|SELECT|DEFAULT)\b|\Z))"
)
_LONG = 2_000
_LATER_ROWS = form(r"\bVALUES~\(~\)((?:~,~\(~\))++)")
_CHANGE = lazy_regex(r"\b(?:INSERT|UPDATE|DELETE|MERGE)\b")
_LATER_ROW = form(r",~\(~\)")


def read_parsed(script: Script, statement: SqlText, code: SqlText | None = None) -> None:
    """Read a statement with the parser. `code` is a rewording of it for the parser to see in its place."""
    script.add(*lowered(script, statement, code or statement))


def query_or_change(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """SELECT, INSERT, UPDATE, DELETE, MERGE and their relatives, wherever their results go."""
    mask, context, output_file = statement.mask, script.context, script.client_files.output
    if len(mask) > _LONG and match[0] in ("INSERT", "REPLACE"):
        statement = _without_later_rows(script, statement)
    if script.streams.table and not context.procedural and _only_shows_rows(statement):
        files.sent_to_table(script, statement)
    elif output_file and not context.procedural and _only_shows_rows(statement):
        files.spooled(script, statement, output_file)
    elif context.sends_rows and _only_shows_rows(statement):
        plan, scope, _ = assignments.lowered_query(script, statement, statement)
        returns.send_rows(script, plan, scope)
        script.add_plan(plan, "select")
    elif "INTO" not in mask and "@" not in mask and "OUTPUT" not in mask and not context.queries_return:
        read_parsed(script, statement)
    elif _CHANGE.search(statement.flat.replace("FOR UPDATE", "")) or match[0] in ("REPLACE", "UPSERT"):
        _change(script, statement)
    elif file := _OUTFILE.search(statement.flat):
        plan, scope, _ = assignments.lowered_query(script, statement.without(file), statement)
        files.write_file(script, plan, scope, script.session.file(statement.group(file, "place").value()))
    else:
        _query(script, statement)


def _without_later_rows(script: Script, insert: SqlText) -> SqlText:
    """A dump's thousands of rows of constants say no more than its first. Only rows that may hold data stay."""
    rows = _LATER_ROWS.search(insert.flat)
    if rows is None:
        return insert
    if not assignments.may_hold_data(script, insert.group(rows, 1)):
        return insert.without(rows, 1)
    edits, start = [], rows.start(1)
    for row in _LATER_ROW.finditer(insert.flat, *rows.span(1)):
        if assignments.may_hold_data(script, insert.group(row)):
            edits.append((start, row.start(), " "))
            start = row.end()
    edits.append((start, rows.end(), " "))
    return insert.edited([edit for edit in edits if edit[1] > edit[0]])


def _change(script: Script, statement: SqlText) -> None:
    results = _OUTPUT if script.dialect.returning_word == "OUTPUT" else _RETURNING
    clause = results.search(statement.flat)
    if clause is None and script.context.queries_return:
        clause = _RETURNED.search(statement.flat)
    if clause:
        _change_with_results(script, statement, clause)
    else:
        read_parsed(script, statement)


def _only_shows_rows(statement: SqlText) -> bool:
    flat = statement.flat
    return assignments.is_query(statement) and not any(pattern.search(flat) for pattern in (_CHANGE, _INTO, _ASSIGNED))


def _query(script: Script, statement: SqlText) -> None:
    """A query, whose row may go to variables or be the result of a function."""
    flat, dialect = statement.flat, script.dialect
    into = _INTO.search(flat) if dialect.select_into != "table" else None
    if into and (dialect.select_into == "variables" or script.context.procedural):
        targets = statement.group(into, "targets").split()
        record = script.session.is_record(targets[0].text)
        assignments.select_into(script, statement, statement.without(into), targets, record=record)
        return
    assigned = [item for item in _ASSIGNED.finditer(flat) if dialect.select_assigns or item["sign"] == ":"]
    if assigned:
        _assigning_select(script, statement, assigned)
    elif script.context.queries_return:
        returns.read_return(script, statement, statement)
    else:
        read_parsed(script, statement)


def _assigning_select(script: Script, statement: SqlText, assigned: list[re.Match[str]]) -> None:
    """`SELECT @a = x, @b += y FROM t`, which is read as `SELECT x, @b + y INTO @a, @b FROM t`."""
    targets = [statement.group(item, "variable") for item in assigned]
    column_count = statement.flat.partition("FROM")[0].count(",") + 1
    if not script.dialect.select_assigns and len(assigned) != column_count:
        read_parsed(script, statement)  # MySQL may mix assignments with plain columns.
    elif re.search(r"\bFROM\b", statement.flat):
        edits = [(*item.span("set"), f"{item['variable']} + " if _appends(item) else "") for item in assigned]
        assignments.select_into(script, statement, statement.edited(edits), targets)
    else:
        ends = [*(item.start() for item in assigned[1:]), len(statement.text)]
        for item, target, end in zip(assigned, targets, ends, strict=True):
            assignments.assign(script, statement, target, statement.cut(item.end(), end), appends=_appends(item))


def _appends(assignment: re.Match[str]) -> bool:
    return assignment["sign"] not in ("", ":")


def _change_with_results(script: Script, statement: SqlText, clause: re.Match[str]) -> None:
    """OUTPUT and RETURNING, into a table or into variables, or to the routine's caller."""
    groups, context = clause.groupdict(), script.context
    tree, segments = script.parse(statement.without(clause), statement)
    are_stored = groups.get("table") or groups.get("targets") or context.queries_return or context.sends_rows
    if not are_stored or not isinstance(tree, exp.Insert | exp.Update | exp.Delete | exp.Merge):
        script.add(*lower(tree, script.session, segments))
        return
    items, item_segments = script.parse(statement.group(clause, "items").prefixed("SELECT "), statement)
    plan = PlanBuilder(script.session, segments)
    changes = ChangeReader(plan)
    frame = changes.read(tree, changes.queries.with_ctes(tree, QueryFrame()))
    plan.segments = item_segments
    scope = changes.results(tree, frame, items)
    if groups.get("table"):
        listed = statement.cut(*clause.span("columns")).split() if clause["columns"] is not None else []
        written = plan.renamed(scope, [column.name()[0] for column in listed]) if listed else scope
        table = script.session.table(statement.group(clause, "table").name())
        plan.writes.append(Write(table, Mode.APPEND, scope=written, by_position=not listed))
    elif groups.get("targets"):
        targets = statement.group(clause, "targets").split()
        assignments.assign_columns(script, plan, scope, targets, record=len(targets) == 1 and items.is_star)
    elif context.sends_rows:
        returns.send_rows(script, plan, scope)
    else:
        returns.write_result(script, plan, scope, tree.key)
        return
    script.add_plan(plan, tree.key)
