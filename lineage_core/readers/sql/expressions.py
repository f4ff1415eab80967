"""The columns that an expression reads, each with its effect on the result."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeAlias

from msgspec.structs import replace
from sqlglot import exp

from lineage_core.model import ALL, ROW_EFFECTS, Effect, Places, Reference, Span, compose
from lineage_core.readers.placeholders import has_placeholder, revealed
from lineage_core.readers.sql.frames import Frame
from lineage_core.readers.sql.plan_builder import PlanBuilder, name_parts
from lineage_core.readers.sql.segments import offset_of
from lineage_core.readers.sql.variables import VALUE

LowerQuery: TypeAlias = Callable[[exp.Expr, Frame, str], int]

_IDENTITY, _TRANSFORMATION, _AGGREGATION = Effect.IDENTITY, Effect.TRANSFORMATION, Effect.AGGREGATION
_CONDITIONAL, _WINDOW = Effect.CONDITIONAL, Effect.WINDOW

_INERT = (exp.Literal, exp.Identifier, exp.DataType, exp.Null, exp.Boolean, exp.Var, exp.JSONPath)
_TRANSPARENT = (
    exp.Paren,
    exp.Alias,
    exp.Ordered,
    exp.Where,
    exp.Distinct,
    exp.IgnoreNulls,
    exp.RespectNulls,
    exp.Kwarg,
)
_KEEPING_FIELDS = (
    *(exp.ArrayAgg, exp.AnyValue, exp.First, exp.Last, exp.FirstValue, exp.LastValue, exp.Lag, exp.Lead),
    *(exp.Coalesce, exp.Array, exp.Case, exp.If, exp.Bracket, exp.Explode, exp.ArgMax, exp.ArgMin, exp.Window),
    *(exp.Order, exp.Limit, exp.Filter),
)
_CHOOSING: dict[type, dict[str, Effect]] = {
    exp.Case: {"this": _CONDITIONAL},
    exp.If: {"this": _CONDITIONAL},
    exp.Nvl2: {"this": _CONDITIONAL},
    exp.Nullif: {"expression": _CONDITIONAL},
    exp.Filter: {"expression": _CONDITIONAL},
    exp.ArgMax: {"expression": _CONDITIONAL},
    exp.ArgMin: {"expression": _CONDITIONAL},
    exp.HavingMax: {"expression": _CONDITIONAL},
    exp.Order: {"expressions": _WINDOW},
    exp.Window: {"partition_by": _WINDOW, "order": _WINDOW, "spec": _WINDOW},
}
"""The arguments that choose or frame a value rather than supply it."""

_COLUMN_NAMES = (exp.Identifier, exp.Star)
_QUALIFIER_LENGTHS = ((), (), (1,), (2, 1), (3, 2, 1))
"""By the number of parts in a name: how many of them may name its source, longest first."""
_ORDERED_SETS = (exp.PercentileCont, exp.PercentileDisc, exp.Mode, exp.Median)
_ROW_FUNCTIONS = re.compile(r"to_jsonb?(_string)?|row_to_json|jsonb?_agg|array_agg|any_value|hstore", re.IGNORECASE)
_DOLLAR_PARAMETERS = frozenset({"postgres", "redshift", "snowflake", "duckdb"})
_CURSOR_STATES = frozenset({"found", "notfound", "rowcount", "isopen"})
_DATE_FUNCTION = re.compile("date|time", re.IGNORECASE)
_DATE_PARTS = frozenset({"year", "quarter", "month", "week", "day", "hour", "minute", "second", "millisecond"})


class _Role(NamedTuple):
    """How the value at hand reaches the result of the whole expression."""

    effect: Effect
    into: tuple[str, ...] = ()
    path: tuple[str, ...] = ()
    keeps_fields: bool = True

    def through(self, step: Effect, keeps_fields: bool) -> _Role:
        return _role_through(self, step, keeps_fields)


_PLAIN_ROLES = {effect: _Role(effect) for effect in Effect}


@lru_cache(maxsize=1024)
def _role_through(role: _Role, step: Effect, keeps_fields: bool) -> _Role:
    path = role.path if keeps_fields else ()
    return _Role(compose(step, role.effect), role.into, path, keeps_fields and role.keeps_fields)


@cache
def _step_of(kind: type) -> tuple[Effect, bool, dict[str, Effect]]:
    """What a kind of node does to its arguments: its effect, whether fields survive it, and which choose."""
    passes = issubclass(kind, (*_TRANSPARENT, exp.Order, exp.Window, exp.Filter, exp.Limit))
    step = _IDENTITY if passes else _AGGREGATION if issubclass(kind, exp.AggFunc) else _TRANSFORMATION
    return step, issubclass(kind, _TRANSPARENT + _KEEPING_FIELDS), _CHOOSING.get(kind, {})


class ExpressionReader:
    """Walks without recursion: a long chain of ANDs or concatenations is a very deep tree."""

    def __init__(self, plan: PlanBuilder, lower_query: LowerQuery) -> None:
        self._plan, self._lower_query = plan, lower_query

    def references(
        self, node: object, frame: Frame, effect: Effect = _IDENTITY, within: Span | None = None
    ) -> list[Reference]:
        """`node` may be a list or None. A reference outside the span `within` gets a span of its own."""
        if node is None:
            return []
        return _Walk(self._plan, self._lower_query, frame, within).run(node, _PLAIN_ROLES[effect])


class _Walk:
    def __init__(self, plan: PlanBuilder, lower_query: LowerQuery, frame: Frame, within: Span | None) -> None:
        self._plan, self._lower_query, self._frame, self._within = plan, lower_query, frame, within
        self._found: list[Reference] = []
        self._pending: list[tuple[Any, _Role]] = []
        self._locals: set[str] = set()

    def run(self, root: object, role: _Role) -> list[Reference]:
        pending, handlers = self._pending, _HANDLER_OF
        pending.append((root, role))
        while pending:
            node, role = pending.pop()
            if handler := handlers[type(node)]:
                handler(self, node, role)
        return self._found

    def _each(self, nodes: list[exp.Expr], role: _Role) -> None:
        self._pending += [(node, role) for node in reversed(nodes)]

    def _arguments(self, node: exp.Expr, role: _Role) -> None:
        kind: type = type(node)
        step, keeps_fields, choosing = _step_of(kind)
        inner = _role_through(role, step, keeps_fields)
        for key, value in reversed(node.args.items()):
            if _HANDLER_OF[type(value)]:
                self._pending.append((value, _role_through(role, choosing[key], False) if key in choosing else inner))

    def _add(self, reference: Reference, at: object) -> None:
        span = self._span_of(at)
        self._found.append(reference if span is None else replace(reference, span=span))

    def _span_of(self, node: object) -> Span | None:
        """None where the span of the whole expression will do."""
        if (offset := offset_of(node)) is None:
            return None
        span = self._plan.segments.at(offset)
        return None if span is self._within else span

    def _column(self, node: exp.Column, role: _Role, path: Sequence[str] = ()) -> None:
        args = node.args
        leaf, table = args["this"], args.get("table")
        qualifiers = [] if table is None else [table.name]
        if args.get("db"):
            qualifiers = [part.name for key in ("catalog", "db", "table") if (part := args.get(key))]
        if type(leaf) in _COLUMN_NAMES:
            self._named([*qualifiers, leaf.args.get("this") or ALL, *path], role, leaf)
        elif isinstance(leaf, exp.Parameter) and leaf.name.isdigit():
            self._by_position(int(leaf.name) - 1, qualifiers, role, node)
        else:
            self._pending.append((leaf, role))

    def _named(self, parts: list[str], role: _Role, leaf: exp.Expr) -> None:
        frame, keys = self._frame, tuple(map(self._plan.fold, parts))
        if keys[0] in self._locals:
            return
        for count in _QUALIFIER_LENGTHS[len(parts) if len(parts) < 4 else 4]:
            if source := frame.source(keys[:count]):
                places = ((source.relation,),) if source.element is None else ((source.relation,), (source.element,))
                self._found.append(self._reference(parts[count:], places, role, self._span_of(leaf)))
                return
        if self._is_no_column(parts, keys[0], role, leaf):
            return
        reference = self._reference(parts, frame.places(keys[0]), role, self._span_of(leaf))
        if (source := frame.source(keys[:1])) and (source.aliased or _takes_a_row(leaf)) and source.element is None:
            reference = replace(reference, otherwise=replace(reference, column=ALL, places=((source.relation,),)))
        self._found.append(reference)

    def _is_no_column(self, parts: list[str], key: str, role: _Role, leaf: exp.Expr) -> bool:
        """If the name is something else, this also adds whatever that reads."""
        if self._is_pseudo_column(parts) and not leaf.args.get("quoted"):
            return True
        if self._plan.session.variables.values and self._variable(parts, role, leaf):
            return True
        if not key.isascii() and len(parts) == 1 and has_placeholder(key):
            self._placeholder(parts[0], leaf)
            return True
        if self._plan.grammar.family == "clickhouse" and (constant := self._frame.constant(key)):
            self._locals.add(key)
            self._pending.append((constant, role))
            return True
        return False

    def _is_pseudo_column(self, parts: Sequence[str]) -> bool:
        last = parts[-1].lower()
        return last in self._plan.grammar.pseudo_columns if len(parts) == 1 else last in ("nextval", "currval")

    def _reference(self, parts: Sequence[str], places: Places, role: _Role, span: Span | None = None) -> Reference:
        effect, into, path, keeps_fields = role
        if len(parts) > 1:
            path = (*(part for part in parts[1:] if part != ALL), *path)
        return Reference(parts[0], places, effect, span, path, into, keeps_fields)

    def _variable(self, parts: Sequence[str], role: _Role, leaf: exp.Expr) -> bool:
        plan = self._plan
        if (held := plan.session.variable(parts)) is None:
            return False
        values = []
        for name, column in held:
            places = ((plan.read(name, plan.segments.line_of(leaf)),),)
            values.append(Reference(column, places, role.effect, into=role.into))
            if column != VALUE and name.temporary:  # Which row a record holds bears on each of its fields.
                self._add(Reference(None, places, role.effect if role.effect in ROW_EFFECTS else Effect.FILTER), leaf)
        if plan.grammar.columns_hide_variables and len(parts) == 1 and parts[0][0] not in "@:":
            column_first = self._reference(parts, self._frame.places(plan.fold(parts[0])), role)
            nothing = Reference(None, (), role.effect)
            values = [replace(column_first, optional=True, otherwise=value) for value in values or [nothing]]
        for value in values:
            self._add(value, leaf)
        return True

    def _placeholder(self, name: str, leaf: exp.Expr) -> None:
        """As an operand it is taken for a value. On its own it may be any columns or condition."""
        around = leaf.parent and leaf.parent.parent
        if isinstance(around, exp.Select | exp.Alias | exp.Where | exp.Connector | exp.Group | exp.Join):
            message = f"{revealed(name)} has no value, so the columns that it stands for are not known."
            self._plan.gap("placeholder", message, self._plan.segments.around(leaf), columns_only=True)

    def _parameter(self, node: exp.Expr, role: _Role, fields: Sequence[str] = ()) -> None:
        if node.name.isdigit() and self._plan.grammar.family == "snowflake":
            self._by_position(int(node.name) - 1, (), role, node)
            return
        at_sign = isinstance(node, exp.Parameter) and self._plan.grammar.family not in _DOLLAR_PARAMETERS
        self._variable([f"{'@' if at_sign else ':'}{node.name}", *fields], role, node)

    def _by_position(self, position: int, qualifiers: Sequence[str], role: _Role, node: exp.Expr) -> None:
        source = self._frame.source([self._plan.fold(part) for part in qualifiers]) if qualifiers else None
        relations = (source.relation,) if source else tuple(self._frame.visible[:1])
        self._add(Reference(position, (relations,), role.effect), node.this)

    def _star(self, node: exp.Star, role: _Role) -> None:
        self._add(Reference(ALL, (tuple(self._frame.visible),), role.effect, into=role.into), node)

    def _count(self, node: exp.Count, role: _Role) -> None:
        counted = node.this
        if counted is None or isinstance(counted, exp.Literal) or counted.is_star:
            self._rows(node, role.through(_AGGREGATION, False))
        else:
            self._arguments(node, role)

    def _rows(self, node: exp.Expr, role: _Role) -> None:
        # In HAVING or ORDER BY, the scope's own rows already carry whatever decides them.
        if role.effect not in ROW_EFFECTS:
            self._add(Reference(None, (tuple(self._frame.visible),), role.effect, into=role.into), node)

    def _dot(self, node: exp.Dot, role: _Role) -> None:
        fields: list[str] = []
        base: exp.Expr = node
        while isinstance(base, exp.Dot) and isinstance(base.expression, exp.Identifier | exp.Star):
            fields.insert(0, base.expression.name or ALL)
            base = base.this
        if isinstance(base, exp.Column):
            self._column(base, role, fields)
        elif isinstance(base, exp.Placeholder) and fields:
            self._parameter(base, role, fields)
        elif fields:
            self._pending.append((base, role._replace(path=(*(f for f in fields if f != ALL), *role.path))))
        elif isinstance(node.this, exp.Identifier) and self._plan.grammar.family == "duckdb":
            # `name.upper()` calls a function on a column; `main.upper(name)` names a schema.
            self._arguments(node, role)
            if node.this.name.lower() != "main" and not node.this.find_ancestor(exp.Lambda):
                self._named([node.this.name], role.through(_TRANSFORMATION, False), node.this)
        else:
            self._arguments(node, role)

    def _struct(self, node: exp.Struct, role: _Role) -> None:
        for field, name in zip(reversed(node.expressions), reversed(field_names(node)), strict=True):
            value = field.expression if isinstance(field, exp.PropertyEQ) else field
            if not role.keeps_fields:
                self._pending.append((value, role.through(_TRANSFORMATION, False)))
            elif not role.path:
                self._pending.append((value, role._replace(into=(*role.into, name))))
            elif self._plan.fold(role.path[0]) == self._plan.fold(name):
                self._pending.append((value, role._replace(path=role.path[1:])))

    def _window(self, node: exp.Window, role: _Role) -> None:
        self._arguments(node, role)
        framing, seen = role.through(_WINDOW, False), set()
        while (name := self._plan.fold(node.alias)) in self._frame.windows and name not in seen:
            seen.add(name)
            node = self._frame.windows[name]
            self._pending += [(node.args.get(key), framing) for key in _CHOOSING[exp.Window]]
        if not node.find(exp.Column, exp.Count) and not seen:
            self._rows(node, framing)

    def _within_group(self, node: exp.WithinGroup, role: _Role) -> None:
        """A percentile takes its value from the ORDER BY; any other aggregate only takes its order from it."""
        order = node.expression
        self._pending.append((node.this, role.through(_AGGREGATION, False)))
        takes_values = isinstance(node.this, _ORDERED_SETS) or node.this.name.lower() == "mode"
        self._pending.append((order.expressions if takes_values else order, role.through(_AGGREGATION, False)))

    def _decode(self, node: exp.DecodeCase, role: _Role) -> None:
        arguments = node.expressions
        for position, argument in enumerate(arguments):
            is_result = position > 0 and (position % 2 == 0 or position == len(arguments) - 1)
            self._pending.append((argument, role.through(_TRANSFORMATION if is_result else _CONDITIONAL, False)))

    def _comprehension(self, node: exp.Comprehension, role: _Role) -> None:
        self._locals.add(self._plan.fold(node.expression.name))
        self._arguments(node, role)

    def _explode(self, node: exp.Expr, role: _Role) -> None:
        """In a select list, the array also decides how many rows there are."""
        self._arguments(node, role)
        if node.parent and not node.find_ancestor(exp.From, exp.Join, exp.Lateral, exp.In, exp.Array):
            walk = _Walk(self._plan, self._lower_query, self._frame, None)
            self._frame.rows += walk.run(list(node.iter_expressions()), _Role(Effect.JOIN, keeps_fields=False))

    def _anonymous(self, node: exp.Anonymous, role: _Role) -> None:
        arguments, name = node.expressions, node.name.lower()
        if name == "values" and len(arguments) == 1 and arguments[0] and self._frame.source(["excluded"]):
            self._named(["excluded", arguments[0].name], role, arguments[0])
            return
        if _DATE_FUNCTION.search(name):
            arguments = [a for a in arguments if not (isinstance(a, exp.Column) and a.sql().lower() in _DATE_PARTS)]
        if self._variable([node.name, *role.path[:1]], role, node):
            return  # An element of a collection.
        self._function_result(node, role)
        step = _AGGREGATION if name.endswith("_agg") else _TRANSFORMATION
        self._pending.append((list(arguments), role.through(step, False)))

    def _function_result(self, node: exp.Anonymous, role: _Role) -> None:
        qualifier = node.parent.this if isinstance(node.parent, exp.Dot) and node.arg_key == "expression" else None
        schemas = [each.name for each in qualifier.find_all(exp.Identifier, bfs=False)] if qualifier else []
        if function := self._plan.session.function([*schemas, node.name]):
            places = ((self._plan.read(function, self._plan.segments.line_of(node)),),)
            self._add(Reference(ALL, places, role.through(_TRANSFORMATION, False).effect), node)
            self._add(Reference(None, places, role.effect if role.effect in ROW_EFFECTS else Effect.FILTER), node)

    def _query(self, node: exp.Expr, role: _Role, *, values: bool = True) -> None:
        places = ((self._lower_query(node, self._frame, "subquery"),),)
        around = self._plan.segments.around(node)
        span = None if around is self._within else around
        in_rows = role.effect in ROW_EFFECTS
        self._found.append(Reference(None, places, role.effect if in_rows else Effect.FILTER, span, into=role.into))
        select = node.unnest() if isinstance(node, exp.Subquery) else node
        if not values:
            self._found += [Reference(None, places, role.through(_CONDITIONAL, False).effect, span)] * (not in_rows)
        elif isinstance(select, exp.Select) and len(select.expressions) == 1 and not _is_row(select):
            self._found.append(Reference(0, places, role.effect, span, role.path, role.into, role.keeps_fields))
        else:
            self._found.append(Reference(ALL, places, role.effect, span, role.path, role.into, role.keeps_fields))

    def _modulo(self, node: exp.Mod, role: _Role) -> None:
        """`cursor%FOUND` is no division."""
        if not (isinstance(node.expression, exp.Column) and node.expression.name.lower() in _CURSOR_STATES):
            self._arguments(node, role)

    def _exists(self, node: exp.Exists, role: _Role) -> None:
        if isinstance(node.this, exp.Query):
            self._query(node.this, role, values=False)
        else:
            self._arguments(node, role)

    def _table(self, node: exp.Table, role: _Role) -> None:
        """A table that is passed to a function."""
        parts = name_parts(node)
        relation = self._frame.cte(self._plan.fold(parts[0])) if len(parts) == 1 else None
        places = ((self._plan.read_table(node) if relation is None else relation,),)
        self._add(Reference(ALL, places, role.through(_TRANSFORMATION, False).effect), node.this)
        self._add(Reference(None, places, Effect.FILTER), node.this)


def _is_row(select: exp.Select) -> bool:
    return select.is_star or select.args.get("kind") == "STRUCT"


def _takes_a_row(leaf: exp.Expr) -> bool:
    call = leaf.parent and leaf.parent.parent
    if not isinstance(call, exp.Func):
        return False
    name = call.name if isinstance(call, exp.Anonymous) else call.sql_name()
    return isinstance(call, exp.JSONFormat | exp.JSONArrayAgg) or bool(_ROW_FUNCTIONS.fullmatch(name))


def field_names(node: exp.Struct) -> list[str]:
    """In an array, the first struct names the fields of all."""
    first = node.parent.expressions[0] if isinstance(node.parent, exp.Array) else node
    if isinstance(first, exp.Struct) and len(first.expressions) == len(node.expressions):
        node = first
    named: Iterable[str] = (f.name if isinstance(f, exp.PropertyEQ) else f.output_name for f in node.expressions)
    return [name or f"_field_{position}" for position, name in enumerate(named, 1)]


_Handler: TypeAlias = Callable[[_Walk, Any, _Role], None]

_HANDLERS: tuple[tuple[type | tuple[type, ...], _Handler], ...] = (
    (list, _Walk._each),
    (exp.Column, _Walk._column),
    (exp.Star, _Walk._star),
    ((exp.Parameter, exp.Placeholder), _Walk._parameter),
    (exp.Count, _Walk._count),
    (exp.Dot, _Walk._dot),
    (exp.Struct, _Walk._struct),
    (exp.Window, _Walk._window),
    (exp.WithinGroup, _Walk._within_group),
    (exp.DecodeCase, _Walk._decode),
    (exp.Comprehension, _Walk._comprehension),
    ((exp.Explode, exp.Inline, exp.ExplodingGenerateSeries), _Walk._explode),
    (exp.Anonymous, _Walk._anonymous),
    (exp.Mod, _Walk._modulo),
    (exp.Exists, _Walk._exists),
    (exp.Query, _Walk._query),
    (exp.Table, _Walk._table),
    (exp.Expr, _Walk._arguments),
)


class _HandlerOf(dict[type, _Handler | None]):
    def __missing__(self, kind: type) -> _Handler | None:
        handlers = (handler for kinds, handler in _HANDLERS if issubclass(kind, kinds))
        self[kind] = None if issubclass(kind, _INERT) else next(handlers, None)
        return self[kind]


_HANDLER_OF = _HandlerOf()
