"""The components through which rows enter and leave a data flow."""

from __future__ import annotations

import re

from msgspec.structs import replace

from lineage_core.model import ALL, Effect, Mode, Name, Output, Reference
from lineage_core.model.routines import VALUE
from lineage_core.readers.sql.scripts.affected import ANYWHERE, NOWHERE
from lineage_core.readers.sql.scripts.guards import guarded
from lineage_core.readers.ssis.elements import TABLE_SETTINGS, external_name
from lineage_core.readers.ssis.expressions import SsisValue
from lineage_core.readers.ssis.queries import SqlParameter, SqlSender
from lineage_core.readers.ssis.streams import ComponentStep


def _access_mode(step: ComponentStep) -> str:
    return step.component.setting("AccessMode").text.strip()


def _in_variable(step: ComponentStep, setting: str) -> SsisValue:
    return step.package.variables.value(step.component.setting(setting))


def _table(step: ComponentStep) -> Name | None:
    """Access modes 1 and 4 of OLE DB and Excel take the name from a variable."""
    if _access_mode(step) in ("1", "4") and step.component.setting("OpenRowsetVariable").text:
        names = [_in_variable(step, "OpenRowsetVariable")]
    else:
        names = [step.setting(setting) for setting in TABLE_SETTINGS]
    for name in names:
        if name.text.text.strip():
            return SqlSender(step.package, step.connection()).table(step.package.facts.chosen_by(name, step.plan.span))
    step.gap(f"{step.component.name} names no table.", step.component.heading)
    return None


def _file(step: ComponentStep) -> Name:
    """A raw file has no connection manager."""
    if step.component.first("connection"):
        return step.package.file(step.connection().path)
    path = _in_variable(step, "FileNameVariable") if _access_mode(step) == "1" else step.setting("FileName")
    return step.package.file(step.package.facts.chosen_by(path, step.plan.span))


def cache_of(step: ComponentStep) -> Name:
    """The cache that a component fills or looks things up in. It outlasts the run only if it has a file."""
    manager = step.connection()
    is_saved = manager.server is None and manager.path.text
    return step.package.file(manager.path) if is_saved else Name((manager.name,), temporary=True)


def _take_columns(step: ComponentStep, relation: int | None) -> None:
    if relation is None:
        return
    step.other_sources.append(relation)
    file_name_column = step.component.setting("FileNameColumnName").text
    for port in step.outputs:
        for column in port.all("outputColumn"):
            if column.name != file_name_column:
                name = external_name(port, column) or column.name
                step.make(column, [Reference(name, ((relation,),), Effect.IDENTITY)])


def database_source(step: ComponentStep) -> None:
    """A table, a sheet or a query. Access mode 1 is a query for ODBC, and for OLE DB a table that a variable names."""
    mode = _access_mode(step)
    if mode == "3":
        sql = _in_variable(step, "SqlCommandVariable")
    elif mode in ("2", "") or (mode == "1" and not step.component.setting("OpenRowsetVariable").text):
        sql = step.setting("SqlCommand")
    else:
        table = _table(step)
        _take_columns(step, step.plan.read(table) if table else None)
        return
    mapping, variables, parameters = step.component.setting("ParameterMapping"), step.package.variables, []
    for entry in re.finditer(r'"[^"]*",([^;]+)', mapping.text):
        variable = mapping.slice(*entry.span(1))
        parameters.append(SqlParameter(variables.full_name(variable.text), variables.value(variable), variable.span()))
    step.configuration["parameters"] = ", ".join(parameter.name for parameter in parameters)
    _take_columns(step, step.query(sql, parameters))


def file_source(step: ComponentStep) -> None:
    """A flat or raw file, whose columns have the names that the package gives them."""
    _take_columns(step, step.plan.read(_file(step)))


def _mapped_columns(step: ComponentStep) -> list[Output]:
    outputs = []
    for port in step.inputs:
        has_mappings = bool(port.all("externalMetadataColumn"))
        for column in port.all("inputColumn"):
            value = step.value_of(column)
            own_name = value.uses[0].column if value.uses else column.get("cachedName")
            name = external_name(port, column) if has_mappings else column.setting("CacheColumnName").text or own_name
            if name:
                references = step.references(value)
                outputs.append(Output(name, column.reading(name, step.shown(references)), references))
    return outputs


def database_destination(step: ComponentStep) -> None:
    """A table or a sheet. Access mode 2 of OLE DB writes through a query of it."""
    if _access_mode(step) == "2":
        query = step.setting("SqlCommand").text
        table = SqlSender(step.package, step.connection()).first_table(query)
        if table is None or not re.match(r"(?is)\s*SELECT\b(?!.*\b(?:AS|JOIN)\b)", query.text):
            message = f"{step.component.name} writes through a query, which is not followed."
            step.gap(message, query.span(), NOWHERE if table else ANYWHERE)
    else:
        table = _table(step)
    if table:
        step.write(table, Mode.APPEND, _mapped_columns(step))


def file_destination(step: ComponentStep) -> None:
    """A flat or raw file."""
    appends = step.component.setting("Overwrite").text == "false" or step.component.setting("WriteOption").text == "2"
    step.write(_file(step), Mode.APPEND if appends else Mode.REPLACE, _mapped_columns(step), "file")


def cache(step: ComponentStep) -> None:
    """A cache for lookups."""
    step.write(cache_of(step), Mode.REPLACE, _mapped_columns(step))


def recordset(step: ComponentStep) -> None:
    """Rows that are kept in a variable."""
    variable = step.component.setting("VariableName")
    asset = step.package.variable_asset(variable)
    step.write(asset, Mode.REPLACE, _mapped_columns(step), "variable")
    step.package.give(variable, asset, ALL)


def row_count(step: ComponentStep) -> None:
    """The number of rows goes into a variable."""
    variable = step.component.setting("VariableName")
    asset = step.package.variable_asset(variable)
    counted = tuple(Reference(None, ((step.plan.read(rows),),), Effect.AGGREGATION) for rows in step.arriving_rows)
    step.write(asset, Mode.REPLACE, [Output(VALUE, variable.span(), counted)], "variable")
    step.package.give(variable, asset)


def command(step: ComponentStep) -> None:
    """A statement that runs for each row. Its external columns are its parameters, in order."""
    parameters = []
    for port in step.inputs:
        mapped = {column.get("externalMetadataColumnId"): column for column in port.all("inputColumn")}
        externals = port.all("externalMetadataColumn")
        if all(re.fullmatch(r"Param_\d+", external.name) for external in externals):
            externals.sort(key=lambda external: int(external.name.removeprefix("Param_")))
        has_return_marker = re.match(r"(?is)[\s{]*(?:EXEC\w*\s*)?\?", step.setting("SqlCommand").text.text)
        for external in externals:
            if external.name == "@RETURN_VALUE" and not has_return_marker:
                continue
            column = mapped.get(external.id)
            value = step.value_of(column) if column else SsisValue(external.value("name"))
            label = f"{step.component.name}: {external.name.lstrip('@')}"
            parameters.append(SqlParameter(label, value, (column or external).span))
            if column and column.get("usageType") == "readWrite":
                step.make(column, ())
                step.gap(f"What {step.component.name} puts in {external.name} is not followed.", column.span)
    sql = step.setting("SqlCommand")
    sender = SqlSender(step.package, step.connection(), sql)
    program = sender.run(sql, parameters)
    operations = tuple(guarded(operation, step.arriving_rows) for operation in program.operations)
    sender.keep(replace(program, operations=operations))
