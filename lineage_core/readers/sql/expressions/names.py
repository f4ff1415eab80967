"""What a name in an expression reads: a column, a whole row, a variable, or nothing."""

from __future__ import annotations

import re
from collections.abc import Sequence

from msgspec.structs import replace
from sqlglot import exp

from lineage_core.model import ALL, ROW_EFFECTS, Effect, Name, Output, Places, Reference, Scope, Selector, Span, all_but
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.routines import VALUE
from lineage_core.readers.placeholders import has_placeholder, revealed
from lineage_core.readers.sql.expressions.roles import Role
from lineage_core.readers.sql.expressions.walk import ExpressionWalk
from lineage_core.readers.sql.frames import FromItem
from lineage_core.readers.sql.plan_builder import PlanBuilder, name_parts
from lineage_core.readers.sql.routine_calls import bare_call
from lineage_core.readers.sql.structures import nth_field

_HOLD_VALUES = (exp.Values, exp.Limit, exp.Offset, exp.Fetch, exp.Interval, exp.Partition, exp.TableSample)
_COLUMN_NAMES = (exp.Identifier, exp.Star)
_QUALIFIER_LENGTHS = ((), (), (1,), (2, 1), (3, 2, 1))
"""By the number of parts in a name: how many of them may name its source, longest first."""
_ROW_FUNCTIONS = lazy_regex(r"to_jsonb?(_string)?|row_to_json|jsonb?_agg|array_agg|any_value|hstore", re.IGNORECASE)
_SPATIAL_PROPERTIES = frozenset({"lat", "long", "stx", "sty", "stsrid"})
_NEVER_COLUMNS = frozenset({"default", "sysdate", "systimestamp", "current_user", "localtimestamp"})
_CURSOR_STATES = frozenset({"found", "notfound", "rowcount", "isopen"})


def read_column(walk: ExpressionWalk, node: exp.Column, role: Role, path: Sequence[str] = ()) -> None:
    """Read what the parser takes for a column: `a`, `t.a`, `t.*` or `t.$1`. `path` has the fields after it."""
    args = node.args
    leaf, table = args["this"], args.get("table")
    if args.get("db"):
        qualifiers = [args[key].name for key in ("catalog", "db", "table") if args.get(key)]
    elif table is None:
        qualifiers = []
    else:
        qualifiers = name_parts(table) if type(table) is exp.Identifier else [table.name]

    if type(leaf) is exp.Star and leaf.args.get("except_") and (source := source_named(walk, qualifiers)):
        read_star(walk, leaf, role, (source.relation,))
    elif type(leaf) in _COLUMN_NAMES:
        read_name(walk, [*qualifiers, leaf.args.get("this") or ALL, *path], role, leaf)
    elif isinstance(leaf, exp.Parameter) and leaf.name.isdigit():
        _read_by_position(walk, int(leaf.name) - 1, qualifiers, role, node)
    elif leaf.is_number and qualifiers:
        # ClickHouse's `pair.2` is the second field. In `nested.1.2`, the two numbers are parsed as one.
        fields = [nth_field(int(number) - 1) for number in re.findall("[0-9]+", leaf.name)]
        read_name(walk, [*qualifiers, *fields, *path], role, leaf)
    else:
        walk.pending.append((leaf, role))


def read_name(walk: ExpressionWalk, parts: list[str], role: Role, leaf: exp.Expr) -> None:
    """Read a dotted name. Its longest start that names a source is its qualifier, and a column and fields follow.

    With `FROM orders AS o`, `o.address.city` is the field `city` of that source's column `address`.
    """
    frame, keys = walk.frame, tuple(map(walk.plan.fold, parts))
    if keys[0] in walk.locals:
        return
    if len(parts) > 1 and has_placeholder(parts[-1]):
        _report_unknown_columns(walk.plan, parts[-1], leaf)
        return
    for length in _QUALIFIER_LENGTHS[len(parts) if len(parts) < 4 else 4]:
        source = frame.source(keys[:length])
        if source and _is_about_the_file(walk.plan, parts[length]):
            return
        if source:
            places = ((source.relation,),) if source.element is None else ((source.relation,), (source.element,))
            walk.found.append(_reference(parts[length:], places, role, walk.span_of(leaf)))
            return
    if _read_if_no_column(walk, parts, keys[0], role, leaf):
        return
    if call := bare_call(walk, parts, role, leaf):
        columns = frame.places(keys[0]) if len(parts) == 1 else ()
        walk.add(replace(_reference(parts, columns, role), otherwise=call) if columns else call, leaf)
        return
    if len(parts) > 1 and not walk.plan.dialect.bare_fields and keys[-1].lower() not in _SPATIAL_PROPERTIES:
        _read_of_unlisted_table(walk, parts, role, leaf)
        return
    columns_first = keys[0] in frame.hiding and walk.plan.dialect.grouped_columns_first and _is_aggregated(leaf)
    reference = _reference(parts, frame.places(keys[0], columns_first=columns_first), role, walk.span_of(leaf))
    source = frame.source(keys[:1])
    if source and source.element is None:
        reference = _or_whole_row(walk.plan, reference, source, leaf)
    walk.found.append(reference)


def read_possible_column(walk: ExpressionWalk, name: exp.Expr, role: Role) -> None:
    """Read a name that is taken for a unit or a schema, but that means a column if a source has one called so."""
    places, nothing = walk.frame.places(walk.plan.fold(name.name)), Reference(None, (), role.effect)
    walk.add(Reference(name.name, places, role.effect, optional=True, otherwise=nothing, doubtful=True), name)


def source_named(walk: ExpressionWalk, qualifiers: Sequence[str]) -> FromItem | None:
    """The source that some qualifiers name, as they are written."""
    return walk.frame.source([walk.plan.fold(part) for part in qualifiers]) if qualifiers else None


def _reference(parts: Sequence[str], places: Places, role: Role, span: Span | None = None) -> Reference:
    effect, into, path, keeps_fields = role
    if len(parts) > 1:
        path = (*(part for part in parts[1:] if part != ALL), *path)
    return Reference(parts[0], places, effect, span, path, into, keeps_fields)


def _or_whole_row(plan: PlanBuilder, column: Reference, source: FromItem, leaf: exp.Expr) -> Reference:
    """A source's own name means its whole row, unless a column is called so."""
    row = replace(column, column=ALL, places=((source.relation,),))
    # What a table function gives is one value, which its alias names in any dialect.
    if _takes_a_row(leaf) or (source.aliased and (plan.dialect.row_values or source.relation >= 0)):
        return replace(column, otherwise=row)
    if plan.dialect.row_values:
        return replace(column, otherwise=row, prefers_column=True)
    return column


def _takes_a_row(leaf: exp.Expr) -> bool:
    call = leaf.parent and leaf.parent.parent
    if isinstance(call, exp.Cast):
        return call.to.is_type(exp.DType.TEXT)
    if not isinstance(call, exp.Func):
        return False
    name = call.name if isinstance(call, exp.Anonymous) else call.sql_name()
    return isinstance(call, exp.JSONFormat | exp.JSONArrayAgg) or bool(_ROW_FUNCTIONS.fullmatch(name))


def _read_of_unlisted_table(walk: ExpressionWalk, parts: list[str], role: Role, leaf: exp.Expr) -> None:
    """Some dialects join a table that FROM does not list. Elsewhere the name is left with no source."""
    plan = walk.plan
    if plan.dialect.implicit_joins:
        relation = plan.read(plan.session.table(parts[:-1]), plan.segments.line_of(leaf))
        walk.add(_reference(parts[-1:], ((relation,),), role), leaf)
    else:
        walk.add(_reference([".".join(parts)], (), role), leaf)


def _read_if_no_column(walk: ExpressionWalk, parts: list[str], key: str, role: Role, leaf: exp.Expr) -> bool:
    """Read a pseudo-column, a variable, a placeholder or a named constant. False if the name is none of them."""
    plan = walk.plan
    # Trino's `"$path"` can only be written in quotes.
    if _is_pseudo_column(plan, parts, leaf) and (key.startswith("$") or not leaf.args.get("quoted")):
        return True
    if (len(parts) > 1 or plan.session.variables.has_any()) and read_variable(walk, parts, role, leaf):
        return True
    if not key.isascii() and len(parts) == 1 and has_placeholder(key):
        if not _is_a_value(parts[0], leaf):
            _report_unknown_columns(plan, parts[0], leaf)
        return True
    return plan.dialect.with_names_values and _read_constant(walk, parts, key, role, leaf)


def _read_constant(walk: ExpressionWalk, parts: list[str], key: str, role: Role, leaf: exp.Expr) -> bool:
    """Read the `x` of `WITH a + 1 AS x`. Its expression is read once in each query that uses it."""
    plan, scopes, value = walk.plan, walk.frame.constant_scopes, walk.frame.constant(key)
    if value is None:
        return False
    if key not in scopes:
        scopes[key] = None  # In `WITH a + 1 AS a`, the inner name is the column.
        output = Output(parts[0], None, tuple(walk.apart(value, Role(Effect.IDENTITY))))
        scopes[key] = plan.add(Scope("", plan.span, (), (output,), implicit=True))
    scope = scopes[key]
    if scope is not None:
        walk.add(_reference(parts, ((scope,),), role), leaf)
    return scope is not None


def _is_aggregated(leaf: exp.Expr) -> bool:
    return isinstance(leaf.find_ancestor(exp.AggFunc, exp.Select), exp.AggFunc)


def _is_pseudo_column(plan: PlanBuilder, parts: Sequence[str], leaf: exp.Expr) -> bool:
    last = parts[-1].lower()
    if len(parts) > 1:
        return last in ("nextval", "currval") or _is_about_the_file(plan, parts[0])
    if last == "level" and leaf.parent_select and leaf.parent_select.args.get("connect"):
        return True
    return last in _NEVER_COLUMNS or last in plan.dialect.pseudo_columns


def _is_about_the_file(plan: PlanBuilder, column: str) -> bool:
    """`"$path"` and `_metadata` are pseudo-columns even with a qualifier, or with a field after them."""
    return column.startswith(("$", "_")) and column.lower() in plan.dialect.pseudo_columns


def _is_a_value(placeholder: str, leaf: exp.Expr) -> bool:
    """In `day = ${day}` it is. In `sum(${metric})` or `${key} IS NULL` it may well be a column."""
    if revealed(placeholder).startswith(":'"):
        return True
    around = leaf.find_ancestor(*_HOLD_VALUES, exp.Predicate, exp.Select)
    if isinstance(around, exp.Predicate):
        return any(not has_placeholder(column.name) for column in around.find_all(exp.Column))
    return isinstance(around, _HOLD_VALUES)


def _report_unknown_columns(plan: PlanBuilder, placeholder: str, leaf: exp.Expr) -> None:
    message = f"{revealed(placeholder)} has no value, so the columns that it stands for are not known."
    plan.gap("placeholder", message, plan.segments.around(leaf), columns_only=True)


def read_variable(walk: ExpressionWalk, parts: Sequence[str], role: Role, leaf: exp.Expr) -> bool:
    """Read all that a variable, or a field of one, may hold. False if the name is no variable."""
    plan = walk.plan
    held = plan.session.variable(parts)
    if held is None:
        return False
    may_be_column = len(parts) == 1 and not parts[0].startswith(("@", ":"))
    if may_be_column and plan.dialect.variables_yield_in_values and role.effect not in ROW_EFFECTS:
        places = walk.frame.places(plan.fold(parts[0]))
        if places:
            last_place = (_as_column(plan, parts[0], held, leaf),)
            walk.add(_reference(parts, (*places, last_place), role), leaf)
            return True

    values: list[Reference] = []
    for name, column in held:
        places = ((plan.read(name, plan.segments.line_of(leaf)),),)
        values.append(Reference(column, places, role.effect, into=role.into))
        if column != VALUE and name.temporary:  # Which row a record holds bears on each of its fields.
            walk.add(Reference(None, places, role.row_effect), leaf)
    if may_be_column and (plan.dialect.columns_hide_variables or plan.session.variables.hidden_by_columns):
        column_first = _reference(parts, walk.frame.places(plan.fold(parts[0])), role)
        nothing = Reference(None, (), role.effect)
        values = [replace(column_first, optional=True, otherwise=value) for value in values or [nothing]]
    for value in values:
        walk.add(value, leaf)
    return True


def _as_column(plan: PlanBuilder, name: str, held: Sequence[tuple[Name, str]], leaf: exp.Expr) -> int:
    """A relation to search last. Where a source's layout is unknown, its column and the variable are both read."""
    references = []
    for asset, column in held:
        places = ((plan.read(asset, plan.segments.line_of(leaf)),),)
        references.append(Reference(column, places, Effect.IDENTITY))
        if column != VALUE:
            references.append(Reference(None, places, Effect.FILTER))
    return plan.add(Scope("", plan.span, (), (Output(name, None, tuple(references)),), implicit=True))


def read_parameter(walk: ExpressionWalk, node: exp.Expr, role: Role, fields: Sequence[str] = ()) -> None:
    """Read `@a`, `:a` or `$1`, which is a variable unless the dialect numbers its columns that way."""
    dialect = walk.plan.dialect
    if node.name.isdigit() and dialect.numbered_columns:
        read_numbered_column(walk, node, role)
        return
    sign = "@" if isinstance(node, exp.Parameter) and not dialect.dollar_parameters else ":"
    read_variable(walk, [f"{sign}{node.name}", *fields], role, node)


def read_numbered_column(walk: ExpressionWalk, node: exp.Expr, role: Role) -> None:
    """`#1` or `$1` is the first column of the first source."""
    _read_by_position(walk, int(node.name) - 1, (), role, node)


def _read_by_position(
    walk: ExpressionWalk, position: int, qualifiers: Sequence[str], role: Role, node: exp.Expr
) -> None:
    source = source_named(walk, qualifiers)
    relations = (source.relation,) if source else tuple(walk.frame.visible[:1])
    walk.add(Reference(position, (relations,), role.effect), node.this)


def read_star(walk: ExpressionWalk, node: exp.Star, role: Role, relations: tuple[int, ...] = ()) -> None:
    """A star inside an expression, as in `hash(* EXCEPT (id))`, reads whole rows: by default those of all sources."""
    plan, left_out = walk.plan, node.args.get("except_")
    relations = relations or tuple(walk.frame.visible)
    if left_out:
        rest = Selector(relations, None, all_but([column.name for column in left_out]))
        relations = (plan.add(Scope("", plan.span, (), (rest,), implicit=True)),)
    walk.add(_reference([ALL], (relations,), role), node)


def read_comprehension(walk: ExpressionWalk, node: exp.Comprehension, role: Role) -> None:
    """The `x` of `[x + 1 FOR x IN a]` is no column."""
    walk.locals.add(walk.plan.fold(node.expression.name))
    walk.arguments(node, role)


def read_modulo(walk: ExpressionWalk, node: exp.Mod, role: Role) -> None:
    """`cursor%FOUND` parses as a remainder, but names no columns."""
    is_cursor_state = isinstance(node.expression, exp.Column) and node.expression.name.lower() in _CURSOR_STATES
    if not is_cursor_state:
        walk.arguments(node, role)
