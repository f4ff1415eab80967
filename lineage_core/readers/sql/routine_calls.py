"""Notes the calls of the workspace's own functions in a plan, for linking to follow.

The reader does not know what `f(a, b)` does. It gives each argument a scope, and adds one for the result, which says
what holds for any function: it is computed from all its arguments.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace
from sqlglot import exp

from lineage_core.model import ALL, Effect, Output, Reference, Scope, Selector, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.routines import VALUE, Argument, ResultKind, RoutineCall
from lineage_core.readers.sql.frames import QueryFrame
from lineage_core.readers.sql.plan_builder import PlanBuilder
from lineage_core.readers.sql.routine_notes import DATA_FUNCTION, WITHOUT_ARGUMENTS
from lineage_core.readers.sql.segments import offset_of, start_of
from lineage_core.readers.sql.session import SqlSession

if TYPE_CHECKING:
    from lineage_core.readers.sql.expressions.roles import Role
    from lineage_core.readers.sql.expressions.walk import ExpressionWalk

_CALLED = lazy_regex(r"(\w+)\s*\(")
_BUILT_IN = "built_in"
"""Marks a call that the parser took for one of a built-in function."""

ReadValue = Callable[[exp.Expr], Sequence[Reference]]
"""Gives what an expression reads."""


def own_function(plan: PlanBuilder, node: exp.Expr) -> tuple[list[str], exp.Anonymous] | None:
    """The name and the call in `f(x)` or `sales.f(x)`, if the workspace has a routine that is called so."""
    call = node.expression if isinstance(node, exp.Dot) else node
    if not isinstance(call, exp.Anonymous):
        return None
    qualifiers = []
    if isinstance(call.parent, exp.Dot) and call.arg_key == "expression":
        qualifiers = [part.name for part in call.parent.this.find_all(exp.Identifier, bfs=False)]
    elif isinstance(call.parent, exp.Table):
        qualifiers = [call.parent.args[key].name for key in ("catalog", "db") if call.parent.args.get(key)]
    parts = [*qualifiers, call.name]
    if plan.dialect.quotes_span_dots:
        parts = ".".join(parts).split(".")
    return (parts, call) if plan.session.has_routine(parts) else None


def restore_own_functions(tree: exp.Expr, text: str, session: SqlSession) -> None:
    """The parser knows the functions of all engines, so it may take the workspace's `add_months` for Oracle's.

    That only matters if the workspace's reads tables. Such a call is made a plain one again, with its arguments.
    """
    if session.dialect.built_in_functions_win or not session.is_noted(DATA_FUNCTION):
        return
    for node in reversed(list(tree.find_all(exp.Func))):
        start = None if isinstance(node, exp.Anonymous | exp.AggFunc) else offset_of(node)
        name = None if start is None else _CALLED.match(text, start)
        if name and session.is_noted(DATA_FUNCTION + name[1]):
            call = exp.Anonymous(this=name[1], expressions=sorted(node.iter_expressions(), key=start_of))
            call.meta["start"], call.meta[_BUILT_IN] = start, True
            node.replace(call)


def read_function_call(walk: ExpressionWalk, node: exp.Expr, role: Role) -> bool:
    """Read a call in an expression. False if it is of no routine of the workspace."""
    plan = walk.plan
    found = own_function(plan, node)
    if found is None:
        return False
    parts, call = found
    plain, span = type(role)(Effect.IDENTITY), walk.span_of(call) or walk.within or plan.segments.around(call)
    arguments = [_argument(plan, value, lambda inner: walk.apart(inner, plain), span) for value in call.expressions]
    form = ResultKind.RECORD if role.path or _is_expanded(call) else ResultKind.VALUE
    walk.add(_result_of(walk, parts, arguments, span, form, role), call)
    if call.meta.get(_BUILT_IN) and len(parts) == 1:
        plan.calls[-1] = replace(plan.calls[-1], may_be_built_in=True)
    return True


def bare_call(walk: ExpressionWalk, parts: Sequence[str], role: Role, leaf: exp.Expr) -> Reference | None:
    """What a name gives if it is that of a function which is called without brackets, as `rates.current` may be."""
    if not is_bare_call(walk.plan.session, parts):
        return None
    return _result_of(walk, parts, (), walk.span_of(leaf) or walk.within or walk.plan.span, ResultKind.VALUE, role)


def is_bare_call(session: SqlSession, parts: Sequence[str]) -> bool:
    """Whether a name with no brackets after it may be a call."""
    return session.dialect.calls_without_brackets and session.is_noted(WITHOUT_ARGUMENTS + parts[-1])


def _result_of(
    walk: ExpressionWalk, parts: Sequence[str], arguments: Sequence[Argument], span: Span, form: ResultKind, role: Role
) -> Reference:
    plan = walk.plan
    anything = Output(VALUE, None, tuple(_reading_all(arguments, Effect.TRANSFORMATION)))
    result = plan.add(Scope("", span, (), (anything,), implicit=True))
    call = RoutineCall(plan.session.table(parts), span, tuple(arguments), result, form, query=_query(walk.frame))
    plan.calls.append(replace(call, may_be_chained=plan.dialect.chained_calls and len(parts) > 1))
    return Reference(VALUE, ((result,),), role.effect, None, role.path, role.into, role.keeps_fields)


def read_table_call(plan: PlanBuilder, node: exp.Expr, alias: str, frame: QueryFrame, read: ReadValue) -> int | None:
    """The relation for a call in FROM. None if it is of no routine of the workspace."""
    if isinstance(node, exp.Anonymous) and node.name.lower() == "table" and len(node.expressions) == 1:
        node = node.expressions[0]
    found = own_function(plan, node)
    if found is None:
        return None
    parts, call = found
    span = plan.segments.around(call)
    arguments = [_argument(plan, value, read, span) for value in call.expressions]
    deciding = tuple(_reading_all(arguments, Effect.FILTER))
    anything = Output(ALL, span, tuple(_reading_all(arguments, Effect.TRANSFORMATION)))
    result = plan.add(Scope("", span, (), (anything,), deciding, implicit=True))
    column = alias if alias and plan.dialect.alias_names_function_column else parts[-1]
    name = plan.session.table(parts)
    plan.calls.append(
        RoutineCall(name, span, tuple(arguments), result, ResultKind.ROWS, query=_query(frame), column=column)
    )
    return result


def _query(frame: QueryFrame) -> int | None:
    return frame.scope if frame.scope >= 0 else None


def _is_expanded(call: exp.Expr) -> bool:
    """Whether it is the `f(x)` of `(f(x)).*`."""
    outer = call.parent
    while isinstance(outer, exp.Paren) or (isinstance(outer, exp.Dot) and outer.expression is call):
        outer = outer.parent
    return isinstance(outer, exp.Dot) and isinstance(outer.expression, exp.Star)


def _reading_all(arguments: Sequence[Argument], effect: Effect) -> list[Reference]:
    return [Reference(VALUE, ((argument.scope,),), effect) for argument in arguments if argument.scope is not None]


def _argument(plan: PlanBuilder, node: exp.Expr, read: ReadValue, span: Span) -> Argument:
    name = ""
    if isinstance(node, exp.Kwarg | exp.PropertyEQ):
        name, node = node.name.lower(), node.expression
    if isinstance(node, exp.Variadic):
        node = node.this
    references = tuple(read(node))
    if not references:
        return Argument(name, type=_type_shown(plan, node))
    scope = plan.add(Scope("", span, (), (Output(VALUE, span, references),)))
    is_bare = isinstance(node, exp.Column) and not node.table
    row = record_fields(plan, node.name, span) if is_bare else None
    return Argument(name, scope, row, type=_type_shown(plan, node))


def _type_shown(plan: PlanBuilder, value: exp.Expr) -> str:
    """The type of a number, a cast or a declared variable. A string may stand for a value of any type."""
    if value.is_number:
        return "NUMERIC"
    if isinstance(value, exp.Cast):
        return value.to.sql().upper()
    if isinstance(value, exp.Column) and not value.table:
        return plan.session.variables.types.get(value.name.casefold(), "")
    return ""


def record_fields(plan: PlanBuilder, variable: str, span: Span) -> int | None:
    """A scope with a variable's fields as its columns. None if it holds no record with data."""
    variables = plan.session.variables
    held, fields = variables.get(variable), variables.fields(variable)
    if held is None or not (fields or any(holder.is_record for holder in held.holders)):
        return None
    line = span.start_line
    records = [plan.read(holder.name, line) for holder in held.holders if holder.is_record]
    rows = (plan.by_name(records),) if records else ()
    outputs = []
    for field, own in fields.items():
        read = [(ALL if holder.is_record else VALUE, plan.read(holder.name, line)) for holder in own.holders]
        if own.partial:
            read += [(field, row) for row in rows]
        references = (Reference(column, ((relation,),), Effect.IDENTITY, optional=True) for column, relation in read)
        outputs.append(Output(field, span, tuple(references)))
    items: list[Output | Selector] = [Selector(rows, span, replace=tuple(outputs))] if rows else [*outputs]
    # What the variable was given as one value may be in any of its fields.
    values = [plan.read(holder.name, line) for holder in held.holders if not holder.is_record]
    if values:
        items.append(Output(ALL, span, (Reference(ALL, (tuple(values),), Effect.TRANSFORMATION),)))
    return plan.add(Scope("", span, rows, tuple(items), implicit=True))
