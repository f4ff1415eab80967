"""The tasks, other than data flows, that move data or set variables."""

from __future__ import annotations

import posixpath
import re

from msgspec.structs import replace

from lineage_core.model import ALL, Call, Effect, InputError, Mode, Output, Reference, Scope, Span, Write
from lineage_core.model.routines import VALUE
from lineage_core.readers.lookup import SourceFile
from lineage_core.readers.mapped_text import MappedText, Shown
from lineage_core.readers.placeholders import revealed
from lineage_core.readers.plans import Plan
from lineage_core.readers.sql.scripts.affected import ANYWHERE
from lineage_core.readers.ssis.elements import Element
from lineage_core.readers.ssis.expressions import SsisValue, unknown
from lineage_core.readers.ssis.package import OpenPackage
from lineage_core.readers.ssis.queries import SqlParameter, SqlSender, finish_query
from lineage_core.readers.ssis.unfollowed import unfollowed_task
from lineage_core.readers.ssis.variables import ASSIGNMENT


def execute_sql(package: OpenPackage, task: Element) -> None:
    """Its statements, and what its result and its output parameters put in variables."""
    data, variables = task.data, package.variables
    sql = _statement(package, task)
    if sql is None:
        return
    connection = package.connection(variables.property_of(task, "Connection", data.value("Connection")).text)
    sender, bindings = SqlSender(package, connection, sql), data.all("ParameterBinding")
    if all(binding.get("ParameterName").isdecimal() for binding in bindings):
        bindings.sort(key=lambda binding: int(binding.get("ParameterName")))
    has_markers = sender.has_markers(sql)
    parameters = {binding: _parameter(package, binding, has_markers=has_markers) for binding in bindings}
    if data.is_on("IsStoredProc"):
        sql = _call_of(sql, parameters)
    used = ", ".join(binding.get("DtsVariableName") for binding in bindings)
    if results := data.all("ResultBinding"):
        rows = sender.rows(sql, list(parameters.values()), task.name, data.span)
        for result in results:
            is_single = data.get("ResultType") == "ResultSetType_SingleRow"
            column = result.get("ResultName") if is_single else None
            give_rows(package, rows.plan, rows.relation, result.value("DtsVariableName"), column, result.span)
        finish_query(package, rows, "select", {"connection": connection.name, "parameters": used})
    else:
        sender.keep(sender.run(sql, list(parameters.values())), {"parameters": used})
    for binding, parameter in parameters.items():
        if _is_output(binding):
            variable = binding.value("DtsVariableName")
            query = SsisValue(variable.standing_for(f"SELECT {sender.variable(parameter)}"))
            value = sender.rows(query, (), task.name, binding.span)
            give_rows(package, value.plan, value.relation, variable, "0", binding.span)
            finish_query(package, value, "assign", {})


def _is_output(binding: Element) -> bool:
    return binding.get("ParameterDirection") not in ("", "Input")


def _parameter(package: OpenPackage, binding: Element, *, has_markers: bool) -> SqlParameter:
    """ADO.NET binds by name, and the other providers by position."""
    variable, name = binding.value("DtsVariableName"), binding.get("ParameterName")
    is_named = not has_markers and not name.isdecimal()
    value = SsisValue(variable) if _is_output(binding) else package.variables.value(variable)
    return SqlParameter(f"@{name.lstrip('@:')}" if is_named else variable.text, value, binding.span)


def _call_of(procedure: SsisValue, parameters: dict[Element, SqlParameter]) -> SsisValue:
    arguments = [
        f"{parameter.name} = {parameter.name}{' OUTPUT' if _is_output(binding) else ''}"
        for binding, parameter in parameters.items()
        if binding.get("ParameterDirection") != "ReturnValue"
    ]
    name = procedure.text
    return SsisValue(MappedText.join([name.standing_for("EXEC "), name, name.standing_for(f" {', '.join(arguments)}")]))


def _statement(package: OpenPackage, task: Element) -> SsisValue | None:
    """It stands in the task, in a variable or in a file. None if that file is missing."""
    source = package.variables.property_of(task, "SqlStatementSource", task.data.value("SqlStatementSource"))
    match task.data.get("SqlStmtSourceType"):
        case "Variable":
            return package.variables.value(source.text)
        case "FileConnection":
            file = open_included(package, package.connection(source.text).path, task.data.span)
            return SsisValue(MappedText.of(file.text, file.position, (*task.span.via, call_of(task)))) if file else None
    return source


def call_of(task: Element) -> Call:
    """The step by which a task leads into another file."""
    return Call(task.name, replace(task.data.span, via=()))


def open_included(package: OpenPackage, path: MappedText, span: Span) -> SourceFile | None:
    """The script or the package that a task runs. If it cannot be found or opened, that is reported."""
    lookup, written = package.lookup, revealed(path.text).replace("\\", "/")
    found, name = package.files_at(written), posixpath.basename(written)
    if len(found) > 1:
        message = f"{name} may be any of {len(found)} files, and each is read on its own."
        gap = ANYWHERE.diagnostic("include-ambiguous", message, span)
    elif not found:
        gap = ANYWHERE.diagnostic("include-missing", f"{name} is run here, but is not among the files.", span)
    else:
        try:
            file = lookup.open(found[0])
            _ = file.text
        except InputError as error:
            gap = ANYWHERE.diagnostic("include-unreadable", f"{name} cannot be read. {error.cause}", span)
        else:
            return lookup.open(found[0], include=True)
    package.facts.diagnostics.append(gap)
    return None


def give_rows(
    package: OpenPackage, plan: Plan, relation: int | None, variable: MappedText, column: str | None, span: Span
) -> None:
    """Add to a plan the write that gives a variable one column, by name or position, or with None all the rows."""
    asset = package.variable_asset(variable)
    if relation is None:
        scope = plan.add(Scope("", span, (), (Output(VALUE, span),)))
    elif column is None:
        scope = plan.copy_of(relation, span)
    else:
        picked = Reference(int(column) if column.isdecimal() else column, ((relation,),), Effect.IDENTITY)
        rows = Reference(None, ((relation,),), Effect.FILTER)
        scope = plan.add(Scope("", span, (), (Output(VALUE, span, (picked, rows)),)))
    plan.writes.append(Write(asset, Mode.REPLACE, "variable", scope=scope))
    package.give(variable, asset, ALL if column is None else VALUE)


def expression_task(package: OpenPackage, task: Element) -> None:
    """`@[User::x] = ...`."""
    expression = task.data.value("Expression")
    if assignment := ASSIGNMENT.match(expression.text):
        target = expression.slice(*assignment.span("target"))
        value = package.variables.evaluate(expression.slice(assignment.end()))
        name = package.variables.full_name(target.text)
        if value.uses and not value.is_string:
            package.give(target, package.facts.hold(name, value, task.data.span))
        else:
            package.variables.assign(name, value if value.is_known or value.is_string else unknown(target, name))


def bulk_insert(package: OpenPackage, task: Element) -> None:
    """It is read as the statement that it sends."""
    data = task.data
    named = package.variables.property_of(task, "DestinationTableName", data.value("DestinationTableName"))
    table = package.facts.chosen_by(named, data.span)
    path = package.connection(data.value("SourceConnectionName")).path.text.replace("'", "''")
    sql = MappedText.at(data.span, f"BULK INSERT {table.text} FROM '{path}'", Shown.ALWAYS)
    sender = SqlSender(package, package.connection(data.value("DestinationConnectionName")))
    sender.keep(sender.run(SsisValue(sql)))


def file_system(package: OpenPackage, task: Element) -> None:
    """A copy, a move or a renaming of one file. Deleting files and making folders move no data."""
    data = task.data
    action = data.get("TaskOperationType") or "CopyFile"
    if action in ("CopyDirectory", "MoveDirectory"):
        unfollowed_task(package, task)
    if action not in ("CopyFile", "MoveFile", "RenameFile"):
        return

    def path_of(side: str) -> MappedText:
        written = package.variables.property_of(task, side, data.value(f"Task{side}Path")).text
        if data.is_on(f"TaskIs{side}Variable"):
            return package.facts.chosen_by(package.variables.value(written), data.span)
        return package.connection(written).path

    source, destination = package.file(path_of("Source")), path_of("Destination")
    if action != "RenameFile" and not re.search(r"\.\w+\Z", destination.text):  # A folder.
        folder = destination.text.rstrip("\\/")
        destination = destination.standing_for(f"{folder}/{posixpath.basename(str(source))}")
    plan = Plan(data.span)
    plan.writes.append(Write(package.file(destination), Mode.REPLACE, "file", scope=plan.copy_of(plan.read(source))))
    package.facts.add(plan.operation("copy"))
