"""Functions that do more than compute a value from their arguments."""

from __future__ import annotations

import re

from msgspec.structs import replace
from sqlglot import exp

from lineage_core.model import ROW_EFFECTS, Certainty, Effect, Reference, Scope
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.function_roles import CHOOSING_ARGUMENT
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.sql.expressions.fields import read_struct
from lineage_core.readers.sql.expressions.names import read_name, read_possible_column, read_variable, source_named
from lineage_core.readers.sql.expressions.roles import CHOOSING, Role
from lineage_core.readers.sql.expressions.walk import ExpressionWalk
from lineage_core.readers.sql.lookups import LOOK_UP, read_lookup
from lineage_core.readers.sql.routine_calls import read_function_call
from lineage_core.readers.sql.structures import may_vary_in_length, members_of

_ORDERED_SETS = (exp.PercentileCont, exp.PercentileDisc, exp.Mode, exp.Median)
_RETURNS_A_SET = lazy_regex(
    r"jsonb?_(array_elements(_text)?|each(_text)?|object_keys|path_query|(to|populate)_recordset)"
    r"|regexp_(split_to_table|matches)|string_to_table|generate_(series|subscripts)|unnest|unlist|inline_outer|skeys|svals"
)
"""Functions that return a set, and that the parser has no class for or leaves as they are behind a schema's name."""
_COLUMN_IN_STRING = lazy_regex(r"[^\W\d]\w*(?:\.\w+)?")
_DATE_FUNCTION = lazy_regex("date|time", re.IGNORECASE)
_DATE_PARTS = frozenset({"year", "quarter", "month", "week", "day", "hour", "minute", "second", "millisecond"})


def read_count(walk: ExpressionWalk, node: exp.Count, role: Role) -> None:
    """`count(*)` and `count(1)` read the rows, and no column."""
    counted = node.this
    if counted is None or isinstance(counted, exp.Literal) or counted.is_star:
        _read_own_rows(walk, node, role.through(Effect.AGGREGATION))
    else:
        walk.arguments(node, role)


def read_accumulation(walk: ExpressionWalk, node: exp.Expr, role: Role) -> None:
    """`sum(1)` names no column, but grows with the number of rows as `count(*)` does."""
    walk.arguments(node, role)
    if not node.find(exp.Column, exp.Star, exp.Columns, exp.PositionalColumn):
        _read_own_rows(walk, node, role.through(Effect.AGGREGATION))


def read_window(walk: ExpressionWalk, node: exp.Window, role: Role) -> None:
    """A window reads its own clauses, and those of the named windows that it builds on."""
    walk.arguments(node, role)
    framing, windows, fold = role.through(Effect.WINDOW), walk.frame.windows, walk.plan.fold
    seen: set[str] = set()
    name, used_at = fold(node.alias), node.args.get("alias")
    while name in windows and name not in seen:
        seen.add(name)
        node = windows[name]
        # Both the window's definition and its use prove the edge.
        for reference in walk.apart([node.args.get(key) for key in CHOOSING[exp.Window]], framing):
            walk.found += [reference, replace(reference, span=walk.span_of(used_at))]
        name = fold(node.alias)
    # `row_number() OVER ()` names no column, but still depends on the rows.
    if not seen and not node.find(exp.Column, exp.Count, exp.Sum):
        _read_own_rows(walk, node, framing)


def _read_own_rows(walk: ExpressionWalk, node: exp.Expr, role: Role) -> None:
    # In HAVING or ORDER BY, the scope's own rows already carry whatever decides them.
    if role.effect not in ROW_EFFECTS:
        walk.add(Reference(None, (tuple(walk.frame.visible),), role.effect, into=role.into), node)


def read_within_group(walk: ExpressionWalk, node: exp.WithinGroup, role: Role) -> None:
    """A percentile takes its value from the ORDER BY; any other aggregate only takes its order from it."""
    order, aggregated = node.expression, role.through(Effect.AGGREGATION)
    walk.pending.append((node.this, aggregated))
    takes_values = isinstance(node.this, _ORDERED_SETS) or node.this.name.lower() == "mode"
    walk.pending.append((order.expressions if takes_values else order, aggregated))


def read_decode(walk: ExpressionWalk, node: exp.DecodeCase, role: Role) -> None:
    """In `DECODE(x, key, result, ..., default)`, `x` and the keys only choose."""
    arguments = node.expressions
    for position, argument in enumerate(arguments):
        is_result = position > 0 and (position % 2 == 0 or position == len(arguments) - 1)
        walk.pending.append((argument, role.through(Effect.TRANSFORMATION if is_result else Effect.CONDITIONAL)))


def read_explode(walk: ExpressionWalk, node: exp.Expr, role: Role) -> None:
    """An array that is exploded gives both the values and the number of rows."""
    walk.arguments(node, role)
    _multiply_rows(walk, node, list(filter(may_vary_in_length, node.iter_expressions())))


def read_series(walk: ExpressionWalk, node: exp.GenerateSeries, role: Role) -> None:
    """`generate_series` gives rows in some dialects, and one array in the others."""
    if walk.plan.dialect.series_makes_rows:
        read_explode(walk, node, role)
    else:
        walk.arguments(node, role)


def read_stack(walk: ExpressionWalk, node: exp.Stack, role: Role) -> None:
    """In `stack(n, a, b)`, only `n` decides the number of rows."""
    walk.arguments(node, role)
    _multiply_rows(walk, node, [node.this])


def _multiply_rows(walk: ExpressionWalk, call: exp.Expr, deciding: list[exp.Expr]) -> None:
    """In a select list, a function that returns a set also decides how many rows there are."""
    around = call.find_ancestor(exp.Select, exp.From, exp.Join, exp.Lateral, exp.In, exp.Array)
    if not isinstance(around, exp.Select):
        return
    found = walk.apart(deciding, Role(Effect.JOIN, keeps_fields=False))
    if not found:
        # `generate_series(1, 3)` reads no column, so the rows are joined to a relation that stands for it.
        span = walk.plan.segments.around(call)
        constants = walk.plan.add(Scope("", span, (), (), implicit=True))
        found = [Reference(None, ((constants,),), Effect.JOIN, span)]
    walk.frame.rows += found


def read_other_function(walk: ExpressionWalk, node: exp.Anonymous, role: Role) -> None:
    """A call that the parser has no class for: a rare built-in, the workspace's own function, or a collection."""
    arguments, name = node.expressions, node.name.lower()
    if has_placeholder(name):
        _read_unknown_function(walk, arguments, role)
        return
    if name == "values" and len(arguments) == 1 and arguments[0] and walk.frame.source(["excluded"]):
        # In an upsert, `VALUES(a)` is the value that was proposed for `a`.
        read_name(walk, ["excluded", arguments[0].name], role, arguments[0])
        return
    if _DATE_FUNCTION.search(name):
        arguments = _without_date_unit(walk, arguments, role)
    if read_variable(walk, [node.name, *role.path[:1]], role, node):
        # An element of a collection, which the key chooses.
        walk.pending.append((arguments, role.through(Effect.CONDITIONAL)))
        return
    if role.keeps_fields and members_of(node):
        read_struct(walk, node, role)
        return
    if read_function_call(walk, node, role):
        return
    if _RETURNS_A_SET.fullmatch(name):
        _multiply_rows(walk, node, arguments)
    if walk.plan.dialect.lookup_functions and LOOK_UP.fullmatch(name):
        read_lookup(walk, node, role)
        return
    effect = Effect.AGGREGATION if name.endswith("_agg") else Effect.TRANSFORMATION
    choosing = CHOOSING_ARGUMENT.get(name)
    for position, argument in reversed(list(enumerate(arguments))):
        walk.pending.append((argument, role.through(Effect.CONDITIONAL if position == choosing else effect)))


def _read_unknown_function(walk: ExpressionWalk, arguments: list[exp.Expr], role: Role) -> None:
    """A function whose name is a placeholder, as a macro that is not expanded is. Its strings may name columns."""
    role = role.through(Effect.TRANSFORMATION)
    walk.pending.append((arguments, role))
    for argument in arguments:
        if not isinstance(argument, exp.Literal) or not _COLUMN_IN_STRING.fullmatch(argument.name):
            continue
        *qualifiers, column = argument.name.split(".")
        source = source_named(walk, qualifiers)
        if source or not qualifiers:
            places = ((source.relation,),) if source else walk.frame.places(walk.plan.fold(column))
            walk.add(Reference(column, places, role.effect, optional=True, certainty=Certainty.INFERRED), argument)


def _without_date_unit(walk: ExpressionWalk, arguments: list[exp.Expr], role: Role) -> list[exp.Expr]:
    """The `day` of `add_date(day, 1, sold)` is most likely a unit, so it is read as only a possible column."""
    units = [argument for argument in arguments if _is_date_part(argument)]
    # A function takes one unit, to go with its other arguments. `to_date_key(year, month)` has columns.
    if len(units) != 1 or len(arguments) == 1:
        return arguments
    read_possible_column(walk, units[0].this, role.through(Effect.TRANSFORMATION))
    return [argument for argument in arguments if argument is not units[0]]


def _is_date_part(argument: exp.Expr) -> bool:
    return isinstance(argument, exp.Column) and argument.sql().lower() in _DATE_PARTS
