"""Statements that declare, set and fetch variables and cursors."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.statements.calls import assign_or_call
from lineage_core.readers.sql.scripts.statements.queries import read_parsed
from lineage_core.readers.sql.scripts.text.masks import NAME, form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sql.scripts.values import assignments, cursors
from lineage_core.readers.sql.variables import is_scalar_type

_CURSOR = form(r"CURSOR <name>~(?:\((?P<parameters>~)\))?.*?\bIS\b")
_NAMED_CURSOR = form(r"<name>[\w\s=]*? CURSOR\b~(?:\((?P<parameters>~)\))?(?:.*?\b(?P<has_query>FOR|IS)\b)?")
_TABLE_VARIABLE = form(r"(?P<name>@\w+)(?: AS)? TABLE~(?=\()")
_VARIABLES = form(rf"(?P<names>{NAME}(?:~,~{NAME})*)(?P<type>.*?)(?:(?::?=|\bDEFAULT\b)(?P<value>.*))?\Z")
_ALIAS = form(r"<name> ALIAS FOR <meant>")
_NOT_VARIABLES = form(r"(?:TYPE|SUBTYPE|PRAGMA)\b")
_ASSIGNMENT = form(rf"(?P<target>:?{NAME}(?:~[(\[][^=]*[)\]](?:\.\w+)*)?|\(~\))~(?P<sign>[-+*/%:]?)=(?!=)")
_CURSOR_VALUE = form(r"CURSOR\b.*?\bFOR\b")
_PARAMETER = form(r"(?:(?:IN|OUT|INOUT|VARIADIC) )*<name>")


def declare(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """DECLARE and LET. Where one lists several variables, each is its own evidence."""
    rest = statement.cut(match.end())
    may_list_several = script.dialect.declares_several and not _NAMED_CURSOR.match(rest.flat)
    items = rest.split() if may_list_several else [rest]
    for item in items:
        declaration(script, item if len(items) > 1 else statement, item)


def declaration(script: Script, statement: SqlText, item: SqlText) -> None:
    """Read the declaration of one cursor, table variable, or list of variables with one type."""
    if _NOT_VARIABLES.match(item.mask):
        return
    if cursor := _CURSOR.match(item.flat) or _NAMED_CURSOR.match(item.flat):
        _declare_cursor(script, statement, item, cursor)
    elif _TABLE_VARIABLE.match(item.flat):
        # `@t TABLE (a INT)` is read as `CREATE TABLE @t (a INT)`.
        edits = [(0, 0, "CREATE TABLE ")]
        if keyword := re.search(r"(?:\s+AS)?\s+TABLE", item.flat):
            edits.append((*keyword.span(), " "))
        read_parsed(script, statement, item.edited(edits))
    elif alias := _ALIAS.match(item.flat):
        name, known = item.group(alias, "name").text, script.session.variables
        known.introduce(name)
        known.declare(name, known.get(item.group(alias, "meant").text))
    elif variables := _VARIABLES.match(item.flat):
        _declare_variables(script, statement, item, variables)


def _declare_cursor(script: Script, statement: SqlText, item: SqlText, match: re.Match[str]) -> None:
    name, variables = item.group(match, "name"), script.session.variables
    variables.introduce(name.text)
    variables.declare(name.text)
    if match.re.pattern == _CURSOR.pattern or match["has_query"]:
        parameters = list(_parameter_names(item.group(match, "parameters")))
        cursors.declare(script, statement, name, parameters, item.cut(match.end()))


def _declare_variables(script: Script, statement: SqlText, item: SqlText, match: re.Match[str]) -> None:
    session, has_value = script.session, match["value"] is not None
    for name in item.group(match, "names").split():
        session.variables.introduce(name.text)
        # The value may use an outer variable of the same name, which must last until that has been read.
        if not has_value or not session.variables.get(name.text):
            session.variables.declare(name.text)
        session.variables.types[name.text.casefold()] = match["type"].strip()
        if script.dialect.record_variables and not is_scalar_type(match["type"]):
            session.records.add(name.text.casefold())
        if has_value:
            assign_or_call(script, statement, name, item.group(match, "value"))


def _parameter_names(listed: SqlText) -> Iterator[SqlText]:
    for parameter in listed.split():
        if match := _PARAMETER.match(parameter.mask):
            yield parameter.group(match, "name")


def fetch(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """`FETCH c INTO a, b`."""
    assignments.fetch(script, statement, statement.group(match, "name"), statement.group(match, "targets").split())


def set_variables(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """`SET a = 1`, `SET (a, b) = (query)` and `a := 1`."""
    rest = statement.cut(match.end())
    items = rest.split() if script.dialect.sets_several else [rest]
    for item in items:
        found = _ASSIGNMENT.match(item.flat)
        if found is None:
            continue
        target, value = item.group(found, "target"), item.cut(found.end())
        if cursor := _CURSOR_VALUE.match(value.flat):
            cursors.open_for(script, statement, target, value.cut(cursor.end()))
        elif target.mask.startswith("(") and value.mask.startswith("(") and not assignments.is_query(value):
            for variable, its_value in zip(target.unwrapped().split(), value.unwrapped().split(), strict=False):
                assign_or_call(script, statement, variable, its_value)
        elif target.mask.startswith("("):
            query = value.unwrapped()
            assignments.select_into(script, statement, query, target.unwrapped().split(), kind="assign")
        elif _is_variable(script, target, match[0]):
            assign_or_call(script, statement, target, value, appends=found["sign"] not in ("", ":"))


def _is_variable(script: Script, target: SqlText, keyword: str) -> bool:
    """`SET x = y` is a setting of the session, unless x is a variable."""
    if keyword.strip() != "SET" or target.text.startswith("@") or script.dialect.set_makes_variables:
        return True
    return script.session.variables.get(target.name()[0]) is not None
