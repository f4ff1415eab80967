"""Statements that load tables from files, or write them to files."""

from __future__ import annotations

import re
from collections.abc import Sequence

from lineage_core.model import Effect, Mode, Name, Output, Reference, Scope, Write
from lineage_core.readers.sql.plan_builder import PlanBuilder, UnsupportedError
from lineage_core.readers.sql.scripts.assignments import lowered_query
from lineage_core.readers.sql.scripts.code import Code, joined
from lineage_core.readers.sql.scripts.lexis import TEXT, form
from lineage_core.readers.sql.scripts.script import Script

PLACE = rf"(?:{TEXT}|\"_*\"|[^\s(),]+)"
"""A path in quotes; or without, a stage, a stream, or a path as psql takes it."""

_STREAMS = frozenset({"STDIN", "STDOUT", "PSTDIN", "PSTDOUT"})
_LOCATION = form(rf"\b(?:LOCATION|EXTERNAL_LOCATION|PATH|URIS?|FILENAME)\b[\s=(\[]*(?P<place>{TEXT}|@[^\s(),]+)")
_COLUMN_LIST = form(r"\((?P<columns>~)\)(?= SET\b|~\Z)")


def _file(script: Script, place: Code) -> Name | None:
    return None if place.mask in _STREAMS else script.session.file(place.value())


def _columns(statement: Code, match: re.Match[str]) -> list[str]:
    listed = statement.cut(*match.span("columns")) if match.groupdict().get("columns") is not None else None
    return [each.name()[0] for each in listed.split()] if listed else []


def _load(script: Script, statement: Code, table: Name, file: Name | None, columns: Sequence[str], mode: Mode) -> None:
    """Fields fill columns in order. Without the file's header, each is taken to have its column's name."""
    plan = script.plan(statement)
    source = plan.read(file, statement.span.start_line) if file else None
    in_order = bool(file and script.session.has_header(file))
    if source is None:
        scope = plan.add(Scope("", plan.span, (), tuple(Output(name, plan.span) for name in columns)))
    elif columns:
        outputs = tuple(
            Output(name, plan.span, (Reference(position if in_order else name, ((source,),), Effect.IDENTITY),))
            for position, name in enumerate(columns)
            if not name.startswith("@")
        )
        scope = plan.add(Scope("", plan.span, (source,), outputs))
    else:
        scope = plan.copy_of(source)
    plan.writes.append(Write(table, mode, scope=scope, by_position=in_order and not columns))
    script.add_plan(plan, "load")


def load(script: Script, statement: Code, match: re.Match[str]) -> None:
    """COPY ... FROM, BULK INSERT and LOAD DATA."""
    table = script.session.table(statement.group(match, "table").name())
    columns = _columns(statement, match)
    if match[0].startswith("LOAD") and (listed := _COLUMN_LIST.search(statement.flat, match.end())):
        columns = [] if "=" in statement.mask[slice(*listed.span())] else _columns(statement, listed)
    mode = Mode.OVERWRITE if "OVERWRITE" in match[0].split() and "PARTITION" not in statement.flat else Mode.APPEND
    if match["place"] == "PROGRAM":
        _load(script, statement, table, None, columns, mode)
        script.gap("unknown-value", "The rows come from a program, which is not followed.", statement, [table])
    else:
        _load(script, statement, table, _file(script, statement.group(match, "place")), columns, mode)


def load_located(script: Script, statement: Code, match: re.Match[str]) -> None:
    """BigQuery's LOAD DATA, whose files are among its options."""
    table = script.session.table(statement.group(match, "table").name())
    _load(script, statement, table, _location(script, statement, required=True), (), Mode.APPEND)


def _location(script: Script, statement: Code, *, required: bool = False) -> Name | None:
    if found := _LOCATION.search(statement.mask):
        return _file(script, statement.group(found, "place"))
    if required:
        raise UnsupportedError("the file is only known when it runs")
    return None


def external_table(script: Script, statement: Code, table: Name) -> None:
    """A table that is defined over files follows them, as a view does."""
    if file := _location(script, statement):
        plan = script.plan(statement)
        scope = plan.copy_of(plan.read(file, statement.span.start_line))
        plan.writes.append(Write(table, Mode.APPEND, scope=scope, by_position=script.session.has_header(file)))
        script.add_plan(plan, "external_table", unordered=True)


def load_query(script: Script, statement: Code, match: re.Match[str]) -> None:
    """COPY INTO a table from a query over staged files."""
    plan, scope, _ = lowered_query(script, statement.cut(*match.span("query")), statement)
    columns, table = _columns(statement, match), script.session.table(statement.group(match, "table").name())
    written = plan.renamed(scope, columns) if columns else scope
    plan.writes.append(Write(table, Mode.APPEND, scope=written, by_position=not columns))
    script.add_plan(plan, "load")


def unload(script: Script, statement: Code, match: re.Match[str]) -> None:
    """COPY ... TO, UNLOAD and EXPORT DATA."""
    groups = match.groupdict()
    if groups.get("table"):
        plan = script.plan(statement)
        source = plan.read(script.session.table(statement.group(match, "table").name()), statement.span.start_line)
        scope = _picked(plan, source, _columns(statement, match))
    else:
        query = statement.cut(*match.span("query"))
        if re.fullmatch(TEXT, query.mask):
            query = joined(query.string(), generated=True).cut(0)
        plan, scope, _ = lowered_query(script, query, statement)
    if groups.get("place"):
        file = None if match["place"] == "PROGRAM" else _file(script, statement.group(match, "place"))
    else:
        file = _location(script, statement, required=True)
    write_file(script, plan, scope, file)


def write_file(script: Script, plan: PlanBuilder, scope: int, file: Name | None) -> None:
    plan.writes += [Write(file, Mode.REPLACE, "file", scope=scope)] if file else []
    script.add_plan(plan, "unload")


def _picked(plan: PlanBuilder, source: int, columns: Sequence[str]) -> int:
    outputs = tuple(Output(name, plan.span, (Reference(name, ((source,),), Effect.IDENTITY),)) for name in columns)
    return plan.add(Scope("", plan.span, (source,), outputs)) if columns else plan.copy_of(source)
