"""Assignments to variables, and the expressions and queries whose values they take.

A variable's `Value` lists its *holders*: the temporary assets whose data it may have. Each assignment of data makes a
new holder. An assignment of a constant makes none, so bookkeeping draws no edges.
"""

from __future__ import annotations

from collections.abc import Container, Sequence

from msgspec.structs import replace
from sqlglot import exp

from lineage_core.model import Effect, Mode, Name, Output, Reference, Scope, Span, Write
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.routines import VALUE
from lineage_core.readers.sql.changes import ChangeReader
from lineage_core.readers.sql.frames import QueryFrame
from lineage_core.readers.sql.grammar import UnparsableError, line_of
from lineage_core.readers.sql.plan_builder import PlanBuilder, UnsupportedError
from lineage_core.readers.sql.routine_calls import is_bare_call
from lineage_core.readers.sql.scripts.gaps.unreadable import guess_affected, report_unread, variables_read
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.strings import possible_texts
from lineage_core.readers.sql.scripts.text.masks import form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText, joined
from lineage_core.readers.sql.scripts.values import session_variables
from lineage_core.readers.sql.variables import Holder, VariableValue

_MOST_HOLDERS = 16


_QUERY = form(r"[\s(]*(?:SELECT|WITH|VALUES|SEL(?=\s+[\w*\"]))\b")
_OPERAND = form(r"\(~\)~(?!\s|\Z|(?:UNION|EXCEPT|INTERSECT|MINUS|ORDER|LIMIT)\b)")

_WORD = lazy_regex(r"(?<![\w.@'])(?!\d|NULL\b|N')([@\w$#]++(?:\.\w++)*+)(?!%[A-Z])(\s*\()?")
_SUBSCRIPT = lazy_regex(r"\(\s*+\)|\[[^\[\]]*+\]")
_CALL = form(r"<name>~\(~\)")
_GROUPS = form(r"\bGROUP BY\b|\bHAVING\b")


def is_query(code: SqlText) -> bool:
    """Whether it is a query and not an expression, which may also start with a subquery, as `(SELECT 1) + 2` does."""
    return bool(_QUERY.match(code.mask)) and not _OPERAND.match(code.flat)


def may_hold_data(script: Script, expression: SqlText, *, ignoring: Container[Name] = ()) -> bool:
    """Whether an expression has a query, a variable that holds data, or a function of the workspace.

    Most expressions in a routine are bookkeeping, and need not be parsed at all. Holders in `ignoring` do not count.
    """
    session = script.session
    for word in _WORD.finditer(expression.mask):
        parts = expression.bare[word.start(1) : word.end(1)].split(".")
        is_held = any(name not in ignoring for name, _ in session.variable(parts) or ())
        is_call = session.has_routine(parts) if word[2] else is_bare_call(session, parts)
        if word[1] == "SELECT" or is_held or is_call:
            return True
    return False


def lowered_query(script: Script, query: SqlText, statement: SqlText) -> tuple[PlanBuilder, int, bool]:
    """The plan of a query or an expression, the scope of its result, and whether that may have several columns."""
    tree, segments = script.parse(query if is_query(query) else query.prefixed("SELECT "), statement)
    plan = PlanBuilder(script.session, segments)
    is_wide = not isinstance(tree, exp.Query) or len(tree.selects) != 1 or tree.is_star
    return plan, ChangeReader(plan).queries.query(tree, QueryFrame()), is_wide


def assign(script: Script, statement: SqlText, target: SqlText, value: SqlText, *, appends: bool = False) -> None:
    """Read `target := value`. With `appends`, the value is added to what the variable holds, as by `+=`."""
    name, variables = variable_name(script, target), script.session.variables
    before = _value_of(script, name)
    texts = possible_texts(variables, value, before.texts if appends else None)
    subscripts = [target.cut(match.start() + 1, match.end() - 1) for match in _SUBSCRIPT.finditer(target.flat)]
    kept = before.holders if appends or subscripts else ()
    keys = [subscript for subscript in subscripts if may_hold_data(script, subscript)]
    copied, fields = variables.get(value.text), variables.fields(value.text)
    if copied and (copied.holders or fields) and all(holder.is_record for holder in copied.holders):
        # A copy of a record needs no asset of its own.
        _store(script, target, copied)
        for field, held in fields.items():
            _store(script, target, held, field)
    elif not keys and script.session.is_record(name) and _is_own_call(script, value):
        end = len(value.text)
        select_into(script, statement, value.edited([(0, 0, "("), (end, end, ").*")]), [target], kind="assign")
    elif keys or may_hold_data(script, value, ignoring=variables.choices):
        # In `totals(r.id) := 1`, the key decides which element has the value, as a filter would.
        query = joined([value, keys[0].prefixed(" WHERE ")]) if keys and not is_query(value) else value
        select_into(script, statement, query, [target], kind="assign")
        variables.declare_again(name, _value_of(script, name).also(kept)._replace(texts=texts))
    else:
        # A counter that is only raised under a condition needs no asset for each step.
        used = variables_read(value, script.session) if variables.choices else []
        choices = [Holder(asset, False) for asset in used if asset in variables.choices]
        _store(script, target, VariableValue(kept, texts).also(choices))


def _is_own_call(script: Script, value: SqlText) -> bool:
    call = _CALL.fullmatch(value.flat)
    return call is not None and script.session.has_routine(value.group(call, "name").name())


def _value_of(script: Script, name: str) -> VariableValue:
    return script.session.variables.get(name) or VariableValue()


def _store(script: Script, target: SqlText, value: VariableValue, field: str = "") -> None:
    """Give a variable, or a field of it, a value. Setting one element of a collection leaves the others."""
    variables, name = script.session.variables, ".".join(filter(None, [variable_name(script, target), field]))
    if _SUBSCRIPT.search(target.flat):
        variables.declare_again(name, value.also(_value_of(script, name).holders)._replace(partial=True))
    else:
        variables.declare(name, value)


def select_into(
    script: Script,
    statement: SqlText,
    query: SqlText,
    targets: Sequence[SqlText],
    *,
    kind: str = "select",
    record: bool = False,
) -> None:
    """Give the columns of a query to variables, by position.

    A single target takes the whole row if it is a `record`, or if the query has several columns.
    """
    try:
        plan, scope, is_wide = lowered_query(script, query, statement)
    except (UnparsableError, UnsupportedError) as error:
        report_unread(script, statement, error, targets_are_marked=True)
        assign_unknown(script, statement, targets, "")
        return
    variables = script.session.variables
    names = [variable_name(script, target) for target in targets]
    before = [_value_of(script, name) for name in names]
    assign_columns(script, plan, scope, targets, record=len(targets) == 1 and (record or is_wide))
    script.add_plan(plan, kind)
    session_variables.publish(script, statement, plan.writes)
    if kind == "select" and script.dialect.no_row_keeps_variables and _may_find_no_row(query, plan.scopes[scope]):
        for name, earlier in zip(names, before, strict=True):
            variables.declare_again(name, _value_of(script, name).also(earlier.holders))
            _fold_history(script, statement, name)


def _may_find_no_row(query: SqlText, select: Scope) -> bool:
    """A query with no table, or with an aggregate and no groups, always gives a row."""
    outputs = [output for output in select.outputs if isinstance(output, Output)]
    effects = {reference.effect for output in outputs for reference in output.references}
    is_total = Effect.AGGREGATION in effects and not _GROUPS.search(query.flat)
    return bool(select.sources or select.rows) and not is_total


def assign_columns(script: Script, plan: PlanBuilder, scope: int, targets: Sequence[SqlText], *, record: bool) -> None:
    """Add to a plan the writes that give a scope's columns to variables by position, or its row to one `record`."""
    for position, target in enumerate(targets):
        if not plan.may_have_data:
            _store(script, target, VariableValue())
            continue
        references = Reference(position, ((scope,),), Effect.IDENTITY), Reference(None, ((scope,),), Effect.FILTER)
        picked = Output(VALUE, target.span, references)
        written = scope if record else plan.add(Scope("", plan.span, (), (picked,)))
        give_scope(script, plan, written, target, record=record)


def give_scope(script: Script, plan: PlanBuilder, scope: int, target: SqlText, *, record: bool) -> None:
    """Add to a plan the write that gives a variable a scope: its row if it is a `record`, or else its one column."""
    name = variable_name(script, target)
    table, _, field = name.rpartition(".")
    if fired_on := script.session.trigger_row(table):  # `NEW.total := ...` changes a column of the trigger's table.
        plan.change_in_place(fired_on, scope if record else plan.renamed(scope, [field]))
        return
    asset = script.session.variables.new_asset(name)
    plan.writes.append(Write(asset, Mode.REPLACE, "variable", scope=scope))
    public = script.session.public_variable(table.rpartition(".")[2], field) if table else None
    if public:
        plan.writes.append(Write(public, Mode.REPLACE, "variable", scope=scope, conditional=True))
    _store(script, target, VariableValue((Holder(asset, record),)))


def fold_long_histories(script: Script, heading: SqlText, start: int) -> None:
    """After a branch, join the assignments that a variable may hold into one, if they are many.

    Otherwise each use of a running total would read every earlier assignment, and cost would grow as the square.
    `start` is the length that the trail of assignments had before the branch.
    """
    for name in script.session.variables.set_since(start):
        _fold_history(script, heading, name)


def _fold_history(script: Script, heading: SqlText, name: str) -> None:
    variables, value = script.session.variables, _value_of(script, name)
    # Inside a loop nothing is folded, because its second round is compared with its first, assignment by assignment.
    if len(value.holders) <= _MOST_HOLDERS or script.context.looping:
        return
    records = [holder for holder in value.holders if holder.is_record]
    scalars = [holder for holder in value.holders if not holder.is_record]
    assigned = [record for record in records if record.name.temporary and record.name not in variables.unknown]
    if len(assigned) > _MOST_HOLDERS:
        records = [*(record for record in records if record not in assigned), _folded(script, heading, name, assigned)]
    if len(scalars) > 1:
        scalars = [_folded(script, heading, name, scalars)]
    variables.values[name.casefold()] = value._replace(holders=(*records, *scalars))


def _folded(script: Script, heading: SqlText, name: str, holders: Sequence[Holder]) -> Holder:
    """A new asset of the variable that has what any of these has. They are all records, or all single values."""
    variables, plan, are_records = script.session.variables, script.plan(heading), holders[0].is_record
    asset, line = variables.new_asset(name), plan.span.start_line
    scope = (
        plan.by_name([plan.read(holder.name, line) for holder in holders]) if are_records else _any_of(plan, holders)
    )
    plan.writes.append(Write(asset, Mode.REPLACE, "variable", scope=scope))
    script.add_plan(plan, "branches")
    if variables.choices.issuperset(holder.name for holder in holders):
        variables.choices.add(asset)
    return Holder(asset, are_records)


def assign_unknown(
    script: Script,
    statement: SqlText,
    targets: Sequence[SqlText],
    why: str,
    *,
    surely: bool = True,
) -> None:
    """Give variables data from a source that is not known, so that what is built from them shows a gap.

    Unless they are `surely` set, they may keep what they held.
    """
    plan, variables = script.plan(statement), script.session.variables
    for target in targets:
        name = variable_name(script, target)
        plan.writes.append(Write(variables.new_asset(name), Mode.REPLACE, "variable"))
        holder = Holder(plan.writes[-1].name, True)
        if surely:
            _store(script, target, VariableValue((holder,)))
        else:
            variables.add_unknown(name, holder)
    if targets:
        script.add_plan(plan, "assign")
        session_variables.publish(script, statement, plan.writes)
        message = why or "What these variables get here is not known."
        script.gap("unknown-value", message, statement, (write.name for write in plan.writes))


def fetch(
    script: Script, statement: SqlText, cursor: SqlText, targets: Sequence[SqlText], *, record: bool = False
) -> None:
    """Give the row of a cursor to variables, or to one `record`."""
    variables = script.session.variables
    rows = variables.get(cursor.text)
    if rows is None:
        assign_unknown(script, statement, targets, f"The query of the cursor {cursor.text} is not known here.")
        return
    if len(targets) == 1 and record:
        _store(script, targets[0], VariableValue(rows.holders))
        return
    names = [variable_name(script, target) for target in targets]
    if all(_value_of(script, name).fetched == (rows.holders, position) for position, name in enumerate(names)):
        _cite_again(script, targets)
        return
    plan, record = script.plan(statement), len(targets) == 1 and script.session.is_record(targets[0].text)
    scope = _any_of(plan, rows.holders) if rows.holders else 0
    if record and rows.holders:
        scope = plan.copy_of(scope, targets[0].span)
    assign_columns(script, plan, scope, targets, record=record)
    script.add_plan(plan, "fetch")
    for position, name in enumerate(names):
        variables.declare_again(name, _value_of(script, name)._replace(fetched=(rows.holders, position)))


def _cite_again(script: Script, targets: Sequence[SqlText]) -> None:
    """The FETCH at the foot of a loop gives nothing that the one before the loop did not, so it only adds its lines."""
    shown = script.conditions.shown
    spans = {
        holder.name: replace(target.span, under=shown)
        for target in targets
        for holder in _value_of(script, variable_name(script, target)).holders
    }
    for number in reversed(range(len(script.operations) if spans else 0)):
        first = script.operations[number]
        if first.kind == "fetch" and first.outputs[0].name in spans:
            scopes = list(first.derivations)
            for write in first.outputs:
                if write.name in spans and write.scope is not None:
                    scopes[write.scope] = _also_at(scopes[write.scope], spans[write.name])
            script.operations[number] = replace(first, derivations=tuple(scopes))
            return


def _also_at(scope: Scope, span: Span) -> Scope:
    """A FETCH's scope with the same reading at a second place. A record's fields have room for only one."""
    (output,) = scope.outputs
    if not isinstance(output, Output):
        return scope
    again = (replace(reference, span=span) for reference in output.references)
    return replace(scope, outputs=(replace(output, references=tuple(dict.fromkeys((*output.references, *again)))),))


def read_expression(script: Script, statement: SqlText, expression: SqlText, kind: str) -> None:
    """Read an expression whose value goes nowhere. It writes nothing, but what it reads is in use."""
    if not may_hold_data(script, expression):
        return
    try:
        script.add_plan(lowered_query(script, expression, statement)[0], kind)
    except (UnparsableError, UnsupportedError) as error:
        report_expression(script, statement, expression, error)


def report_expression(script: Script, statement: SqlText, expression: SqlText, error: Exception) -> None:
    """Report an expression that could not be read, as a gap for what it seems to use."""
    message = f"This expression cannot be read, so what it uses is not known: {error}."
    affected = guess_affected(expression, script.session, only_reads=True)
    script.gap("unreadable-expression", message, statement, affected=affected, line=line_of(error))


def _any_of(plan: PlanBuilder, holders: Sequence[Holder]) -> int:
    """The scope of the rows that any of them has."""
    return plan.stacked([plan.read(holder.name, plan.span.start_line) for holder in holders])


def variable_name(script: Script, target: SqlText) -> str:
    """The variable that a target means. An element stands for its whole collection, so `rows(i).id` is `rows.id`."""
    name, done = "", 0
    for subscript in _SUBSCRIPT.finditer(target.flat):
        name += target.bare[done : subscript.start()]
        done = subscript.end()
    name = "".join((name + target.bare[done:]).split())
    return ".".join(script.session.variables.unqualified(name.replace('"', "").split(".")))
