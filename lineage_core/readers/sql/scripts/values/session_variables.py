"""MySQL's `@variables`, which belong to the session and so pass into and out of the routines that it runs.

    SET @batch = (SELECT max(id) FROM batches);
    CALL load();                                 -- reads @batch, and sets @rate
    INSERT INTO fees VALUES (@rate);

Each has one asset for what scripts give it, and one for what routines do, so that no script feeds another. The order of
the calls is not known, so hops through them are inferred. Linking removes those that have no data or no reader.
"""

from __future__ import annotations

from collections.abc import Iterable

from msgspec.structs import replace

from lineage_core.model import ALL, Effect, Mode, Name, Output, Reference, Scope, Space, Write
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.routines import SESSION, SHARE, VALUE
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sql.variables import Holder, VariableValue

_VARIABLE = lazy_regex(r"(?<![@\w])@[\w$]+")


def note_names(script: Script, code: SqlText) -> None:
    """Before some code is read, note the session's variables that it names."""
    if script.dialect.session_variables:
        script.session.variables.of_session.update(dict.fromkeys(_VARIABLE.findall(code.mask.casefold())))


def enter_routine(script: Script) -> None:
    """At the start of a routine, each may hold what any script or routine gives it."""
    variables = script.session.variables
    for name in variables.of_session:
        variables.values[name] = VariableValue((_holder(name, "script"), _holder(name, "routine")))


def after_call(script: Script) -> None:
    """After a call, each may also hold what any routine gives it."""
    variables = script.session.variables
    for name in variables.of_session:
        variables.values[name] = variables.values.get(name, VariableValue()).also([_holder(name, "routine")])


def publish(script: Script, statement: SqlText, written: Iterable[Write]) -> None:
    """After a statement that sets variables, add what it gave the session's to their assets."""
    for write in written:
        name = write.name.parts[0].casefold()
        if write.name.space is not Space.VARIABLE or name not in script.session.variables.of_session:
            continue
        plan, holder = script.plan(statement), _holder(name, "routine" if script.context.routine else "script")
        value = Reference(ALL, ((plan.read(write.name),),), Effect.IDENTITY)
        scope = plan.add(Scope("", plan.span, (), (Output(VALUE, None, (value,)),), implicit=True))
        plan.writes.append(Write(holder.name, Mode.REPLACE, "variable", scope=scope, conditional=True))
        script.add([replace(plan.operation(SHARE, unordered=True), inferred=True)])


def _holder(variable: str, setter: str) -> Holder:
    return Holder(Name((variable,), Space.VARIABLE, temporary=True, contexts=((SESSION, setter),)), is_record=False)
