"""The parameters in a routine's heading. Each that comes in is a variable, whose data linking takes from the calls."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lineage_core.model import Name
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.routines import Parameter, ResultKind
from lineage_core.readers.sql.scripts.script import DeclaredParameter, Script
from lineage_core.readers.sql.scripts.text.masks import form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sql.scripts.values import assignments, session_variables
from lineage_core.readers.sql.variables import Holder, VariableValue, is_scalar_type

_PARAMETER = form(
    r"(?P<before>(?:(?:IN|OUT|INOUT|VARIADIC) )*)<name>(?P<after>(?: (?:IN|OUT|INOUT|NOCOPY|AS)\b)*)"
    r"(?P<type>.*?)(?:(?::?=|\bDEFAULT\b)(?P<default>.*?))?(?: (?P<last>OUT|OUTPUT|READONLY))?\Z"
)
_TYPE_ALONE = form(r"(?:DOUBLE PRECISION|(?:CHARACTER|BIT) VARYING|TIME(?:STAMP)? WITH(?:OUT)? TIME ZONE)\b")
_TYPE_ARGUMENTS = lazy_regex(r"<[^<>]*>")
_STRUCTURE = lazy_regex(r"STRUCT\b|ROW\b|ANY TYPE\b")


def read_parameters(script: Script, listed: SqlText, *, are_typed: bool) -> list[DeclaredParameter]:
    """Declare a routine's parameters as variables. Where they `are_typed`, a lone word is a type and not a name."""
    session_variables.enter_routine(script)
    declared = []
    for position, item in enumerate(_items(listed), 1):
        match = _PARAMETER.match(item.flat)
        if match:
            declared.append(_declare(script, item, match, position, are_typed=are_typed))
    return declared


def _items(listed: SqlText) -> Iterator[SqlText]:
    """The comma in `STRUCT<a INT64, b INT64>` divides nothing."""
    flat, blanked = listed.flat, 1
    while blanked:
        flat, blanked = _TYPE_ARGUMENTS.subn(lambda match: " " * len(match[0]), flat)
    for item in re.finditer(r"[^,]+", flat):
        yield listed.cut(*item.span())


def _declare(
    script: Script, item: SqlText, match: re.Match[str], position: int, *, are_typed: bool
) -> DeclaredParameter:
    session, variables = script.session, script.session.variables
    name, type_name = item.group(match, "name"), match["type"].strip()
    is_unnamed = are_typed and (not type_name[:1].isalpha() and '"' not in type_name)
    if is_unnamed or _TYPE_ALONE.match(item.flat, match.start("name")):
        name, type_name = name.standing_for(f"${position}"), item.flat[match.start("name") : match.end("type")]
    variable, modes = name.name()[-1], {*match["before"].split(), *match["after"].split()}
    goes_out = bool(modes & {"OUT", "INOUT"}) or match["last"] in ("OUT", "OUTPUT")
    comes_in = "OUT" not in modes or "IN" in modes
    shape = _form(script, type_name, is_table=match["last"] == "READONLY")
    incoming = session.table([variable]) if shape is ResultKind.ROWS else variables.named_asset(variable, "in")
    if shape is not ResultKind.ROWS:
        variables.introduce(variable)
        variables.declare(variable)
        variables.types[variable.casefold()] = type_name
        if match["default"] and assignments.may_hold_data(script, item.group(match, "default")):
            assignments.assign(script, item, name, item.group(match, "default"))
        if comes_in:
            _come_in(script, variable, incoming, shape, position)
    if shape is ResultKind.RECORD:
        session.records.add(variable.casefold())
    if not goes_out:
        variables.read_only.add(variable.casefold())
    parameter = Parameter(
        variable.lower(),
        incoming if comes_in else None,
        variables.named_asset(variable, "out") if goes_out else None,
        shape,
        optional=match["default"] is not None,
        variadic="VARIADIC" in modes,
        type=type_name,
    )
    return DeclaredParameter(name, parameter)


def _form(script: Script, type_name: str, *, is_table: bool) -> ResultKind:
    if is_table:
        return ResultKind.ROWS
    may_be_record = script.dialect.record_variables and type_name and not is_scalar_type(type_name)
    return ResultKind.RECORD if may_be_record or _STRUCTURE.match(type_name) else ResultKind.VALUE


def _come_in(script: Script, variable: str, incoming: Name, shape: ResultKind, position: int) -> None:
    variables = script.session.variables
    variables.add_holder(variable, Holder(incoming, shape is ResultKind.RECORD))
    value = (variables.get(variable) or VariableValue())._replace(texts=())
    variables.declare(variable, value)
    if script.dialect.dollar_parameters:
        variables.declare(f"${position}", value)


def trigger_rows(script: Script, heading: SqlText, *, gives_back: bool) -> list[DeclaredParameter]:
    """NEW and OLD, as the parameters of a trigger's function. It `gives_back` the fields of NEW that it sets."""
    variables, declared = script.session.variables, []
    for row in ("new", "old"):
        incoming = variables.named_asset(row, "in")
        variables.introduce(row)
        variables.declare(row, VariableValue((Holder(incoming, is_record=True),)))
        outgoing = variables.named_asset(row, "out") if gives_back and row == "new" else None
        parameter = Parameter(row, incoming, outgoing, ResultKind.RECORD)
        declared.append(DeclaredParameter(heading.standing_for(row), parameter, only_changes=True))
    return declared
