"""Statements that call a routine. Its own statements are read where it is defined, and linking joins the two."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from lineage_core.model import Mode, Write
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.routines import PASSED_TO_ROUTINE, RESULT_SET
from lineage_core.readers.sql.routine_notes import DATA_FUNCTION
from lineage_core.readers.sql.scripts.affected import ANYWHERE, union
from lineage_core.readers.sql.scripts.gaps.unreadable import guessed_reads
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.statements.call_arguments import CallArgument, add_call, add_trigger_call
from lineage_core.readers.sql.scripts.statements.whole_tables import sp_rename
from lineage_core.readers.sql.scripts.text.masks import form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sql.scripts.values import assignments, dynamic_sql, shared_variables

_BUILT_IN = lazy_regex(
    r"(?i)(?:\w+\.)*(?:xp_|dbms_|utl_|pg_|sys\.|msdb\.|raise_application_error|system\$|bq\.|htp\.|set_config|setval"
    r"|cron\.|dblink_)"
)
_SYSTEM_PROCEDURE = lazy_regex(
    r"(?i)(?:\w+\.)*sp_(?:help|who|lock|ms|oa|xml_|cdc_|fulltext_|db(?:option|cmptlevel|_)|(?:un)?bind(?:rule|efault)"
    r"|(?:add|drop|update)extendedproperty|(?:add|drop)(?:linked|server|srvrole|role|user|login|message|type|umpdevice)"
    r"|(?:add|update|delete|start|stop|attach)_(?:job|schedule|category|operator|alert)|(?:grant|revoke)(?:login|dbaccess)"
    r"|(?:get|release)applock|configure|recompile|refresh(?:view|sqlmodule)|updatestats|autostats|spaceused|send_dbmail"
    r"|change(?:dbowner|objectowner|_users_login)|(?:table|index|server|proc)option|set_?(?:session_context|triggerorder)"
    r"|execute_(?:external_script|remote)|prepexec|sequence_get_range|(?:tables|columns|depends|pkeys|fkeys)\Z)"
)
"""SQL Server's own. Many people start the names of theirs with `sp_` as well."""
_BUILT_IN_READER = lazy_regex(
    r"(?i)(?:sys\.)?(?:dbms|utl)_\w+\.(?:get_|read|unpack_|dequeue|column_value|variable_value)"
)
_AFTER_ARGUMENTS = form(r"\bINTO (?P<target>:?<name>)\Z|\bWITH (?:RECOMPILE|RESULT SETS)\b.*")
_CALL = form(r"CALL <name>(?=~\()")
_STATUS = form(r"EXEC(?:UTE)? (?P<target>@\w+)~=")
_INSERTED_COLUMNS = form(r"~\((?P<columns>~)\)")
_TRIGGER_FUNCTION = form(r"\bEXECUTE (?:FUNCTION|PROCEDURE) <name>~\(")
_CALLED_DEFAULT = form(r"\b(?:SET|MODIFY[^,]*?|ADD(?: CONSTRAINT \S+)?) DEFAULT\b[\s(]*<name>~\(")
_FUNCTION_CALL = form(r"(?<![\w.$#])(?P<name>[\w.$#]++)\s*+\((?P<arguments>\s*+)\)")


def call(script: Script, statement: SqlText, match: re.Match[str], target: SqlText | None = None) -> None:
    """Read a call of the routine that the group `name` matched. Built-in ones that rename or run SQL are followed.

    `target` is the variable that takes what it returns, if the statement does not name one itself.
    """
    parts, rest, session = statement.group(match, "name").name(), statement.cut(match.end()), script.session
    after, status = _AFTER_ARGUMENTS.search(rest.flat), _STATUS.match(statement.flat)
    if status:
        target = statement.group(status, "target")
    elif after and after["target"]:
        target = rest.group(after, "target")
    name, arguments = ".".join(parts), _listed(rest.cut(0, after.start()) if after else rest)
    leaf, is_built_in = parts[-1].lower(), bool(_BUILT_IN.match(name) or _SYSTEM_PROCEDURE.match(name))
    if leaf == "sp_rename":
        sp_rename(script, statement, arguments)
    elif leaf in ("sp_executesql", "exec_ddl_statement") and arguments:
        dynamic_sql.sp_executesql(script, statement, arguments)
    elif prepared := session.variables.get(f"prepared {name}"):
        session.variables.declare("prepared", prepared)
        dynamic_sql.run(script, statement, statement.standing_for("prepared"), (), arguments)
    elif session.variables.get(parts[0]) and len(parts) > 1:
        return  # A method of a collection.
    elif session.has_routine(parts) and not _BUILT_IN_READER.match(name):
        passed = [CallArgument(script, argument) for argument in arguments]
        add_call(script, statement, parts, passed, target=target, may_be_built_in=is_built_in)
        shared_variables.after_call(script, leaf)
    elif not is_built_in:
        _report_unknown(script, statement, name, arguments)
        _fill_with_unknown(script, statement, name, arguments, target)
    elif _BUILT_IN_READER.match(name):
        _fill_with_unknown(script, statement, name, arguments, target)


def _listed(arguments: SqlText) -> list[SqlText]:
    """Only one pair of brackets belongs to the call. In `p((SELECT a, b ...))` the other is the argument's."""
    is_bracketed = arguments.flat.startswith("(") and arguments.flat.find(")") == len(arguments.text) - 1
    return (arguments.cut(1, -1) if is_bracketed else arguments).split()


def assign_or_call(
    script: Script, statement: SqlText, target: SqlText, value: SqlText, *, appends: bool = False
) -> None:
    """Read `target := value`, where in Snowflake the value may be `(CALL p(1))`."""
    inner = value.unwrapped()
    match = _CALL.match(inner.flat)
    if match:
        call(script, inner, match, target)
    else:
        assignments.assign(script, statement, target, value, appends=appends)


def _report_unknown(script: Script, statement: SqlText, name: str, arguments: Sequence[SqlText]) -> None:
    if name.casefold() not in script.reported_calls:
        script.reported_calls[name.casefold()] = None
        message = f"{name} is called here, but is not among the files, so what it reads and writes is not known."
        script.gap("unknown-routine", message, statement, affected=ANYWHERE)
    # What came out of one call, such as the id of a log entry, has its gap already.
    values, unknown = [CallArgument(script, argument).value for argument in arguments], script.session.variables.unknown
    passed = [value for value in values if assignments.may_hold_data(script, value, ignoring=unknown)]
    if passed:
        reads = [asset for value in passed for asset in guessed_reads(value, script.session)]
        script.gap(PASSED_TO_ROUTINE, f"Values are not followed into {name}.", statement, reads=reads)


def _fill_with_unknown(
    script: Script, statement: SqlText, name: str, arguments: Sequence[SqlText], target: SqlText | None
) -> None:
    """Mark the variables that an unknown routine may fill. Unless the call marks them, any argument may be OUT."""
    is_marked, filled = script.dialect.output_arguments_marked, [target] if target else []
    for argument in (CallArgument(script, written) for written in arguments):
        variable = argument.value
        if is_marked:
            is_filled = argument.is_marked
        else:
            is_variable = variable.text.startswith("@") or script.session.variables.is_assignable(variable.name()[0])
            is_filled = argument.is_variable and is_variable and not statement.mask.startswith("PERFORM ")
        if is_filled:
            filled.append(variable)
    assignments.assign_unknown(script, statement, filled, f"Values are not followed out of {name}.", surely=is_marked)


def call_trigger_function(script: Script, heading: SqlText, table: SqlText, whole: SqlText) -> None:
    """Read a trigger that runs a function. One that the `whole` script defines is read with the table's own rows."""
    found = _TRIGGER_FUNCTION.search(heading.mask)
    if found is None:
        return
    parts = heading.group(found, "name").name()
    defined = rf"(?i)\bfunction\s+[\w.\"]*?\b{re.escape(parts[-1])}\"?\s*\(\s*\)\s*returns\b"
    if not script.is_migration and re.search(defined, whole.bare):
        return
    if script.session.has_routine(parts):
        add_trigger_call(script, heading, parts, table)
        return
    fired_on = script.session.table(table.name())
    message = f"The rows of {fired_on} are not followed into {'.'.join(parts)}, which is not among the files."
    script.gap(PASSED_TO_ROUTINE, message, heading, [fired_on] if "BEFORE" in heading.mask else [], [fired_on])


def functions_called(script: Script, statement: SqlText) -> None:
    """In PL/SQL, a function in an assignment may have OUT parameters too, and may set a package's variables."""
    session = script.session
    for found in _FUNCTION_CALL.finditer(statement.flat):
        parts = statement.group(found, "name").name()
        if not session.has_routine(parts):
            continue
        arguments = [CallArgument(script, argument) for argument in statement.group(found, "arguments").split()]
        if any(session.fills_parameter(parts, argument.name or at) for at, argument in enumerate(arguments)):
            add_call(script, statement, parts, arguments)
        shared_variables.after_call(script, parts[-1])


def sets_called_default(script: Script, alter: SqlText) -> bool:
    """Whether it gives a column that exists a default which reads tables, as `ALTER id SET DEFAULT next_id()` does."""
    found = (alter.group(match, "name").name() for match in _CALLED_DEFAULT.finditer(alter.mask))
    return any(script.session.is_noted(DATA_FUNCTION + parts[-1]) for parts in found)


def insert_from_call(
    script: Script, statement: SqlText, match: re.Match[str], read_call: Callable[[Script, SqlText], None]
) -> None:
    """`INSERT INTO t EXEC ...`, which stores the rows of each query that a procedure or some dynamic SQL runs."""
    start, call = script.position(), statement.cut(match.start("call"))
    with script.within(sends_rows=True):
        read_call(script, call)
    plan, sent = script.plan(statement), []
    for number, operation in enumerate(script.operations_since(start), start.operations):
        sent += [plan.read(write.name, call.span.start_line) for write in operation.outputs if write.kind == RESULT_SET]
        kept = (replace(write, kind="variable") if write.kind == RESULT_SET else write for write in operation.outputs)
        script.operations[number] = replace(operation, outputs=tuple(kept))
    listed = _INSERTED_COLUMNS.match(statement.flat, match.end("table"))
    columns = [column.name()[0] for column in statement.group(listed, "columns").split()] if listed else []
    scope = plan.copy_of(plan.stacked(sent), statement.cut(0, match.start("call")).span) if sent else None
    if scope is not None and columns:
        scope = plan.renamed(scope, columns)
    table = script.session.table(statement.group(match, "table").name())
    plan.writes.append(Write(table, Mode.APPEND, scope=scope, by_position=bool(sent) and not columns))
    script.add_plan(plan, "insert")
    gaps = [diagnostic for diagnostic in script.diagnostics_since(start) if diagnostic.is_gap]
    if gaps or not sent:
        # One gap covers the table and whatever the call reads.
        del script.diagnostics[start.diagnostics :]
        message = "The rows come from a procedure or from dynamic SQL, and are not all followed back through it."
        script.gap("unknown-value", message, statement, [table], affected=union(gaps))
