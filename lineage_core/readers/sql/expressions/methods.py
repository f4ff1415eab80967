"""Calls after a dot: `doc.value(...)` calls a method on a column, where `dbo.value(...)` names a schema.

sqlglot takes them all for the second kind, and turns every column before the dot into a bare name.
"""

from __future__ import annotations

from sqlglot import exp

from lineage_core.model import Effect
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dialects import Dialect
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.sql.expressions.names import read_name, read_possible_column, source_named
from lineage_core.readers.sql.expressions.roles import Role
from lineage_core.readers.sql.expressions.walk import ExpressionWalk
from lineage_core.readers.sql.plan_builder import column_of, name_parts
from lineage_core.readers.sql.routine_calls import own_function

_METHODS = lazy_regex(
    r"value|query|exist|nodes|modify|tostring|st[a-z]{4,}|get(level|ancestor|descendant|reparentedvalue)|isdescendantof"
    r"|astextzm|makevalid|extract|existsnode|transform|get(clob|blob|string|number)val"
)
_NO_VALUES = lazy_regex(r"main|dbo|sys|geography|geometry|hierarchyid|(dbms|utl|pkg)_\w+")
_NAMING = (exp.Column, exp.Table, exp.TableAlias, exp.ColumnDef, exp.DataType, exp.Dot, exp.Lambda, exp.Parameter)
_NAME_ARGUMENTS: dict[type, str] = {
    exp.Alias: "alias",
    exp.Window: "alias",
    exp.Join: "using",
    **dict.fromkeys((exp.XMLElement, exp.Anonymous, exp.PropertyEQ, exp.Kwarg), "this"),
}


def read_dotted_call(walk: ExpressionWalk, node: exp.Dot, role: Role) -> None:
    """Read `x.f(...)`: its arguments, and `x` too where that is a value and not a schema."""
    names = _dotted_names(node.this)
    if not names:
        _restore_columns(node.this)
        walk.arguments(node, role)
        return
    parts = [part for name in names for part in name_parts(name)]
    inner, dialect = role.through(Effect.TRANSFORMATION), walk.plan.dialect
    # The fields of what the workspace's own function returns stay apart.
    is_own = bool(own_function(walk.plan, node))
    walk.pending.append((node.expression, role if is_own else inner))
    if is_own and has_placeholder(parts[-1]):
        return  # It is the function's schema.
    if is_method(node, dialect) or (len(parts) > 1 and source_named(walk, parts[:1])):
        read_name(walk, parts, inner, names[-1])
    elif len(parts) == 1 and dialect.methods and _may_be_value(node.this):
        # A user's own type can have methods of any name, so `shape.area()` may call one on a column.
        read_possible_column(walk, names[-1], inner)


def is_method(call: exp.Dot, dialect: Dialect) -> bool:
    """Whether the name before the dot is a value, as far as the names alone tell."""
    if not _may_be_value(call.this):
        return False
    if dialect.chained_calls:
        return not call.find_ancestor(exp.Lambda)
    name = call.expression.name if isinstance(call.expression, exp.Anonymous) else call.expression.key
    # T-SQL's spatial methods are case-sensitive, which tells STArea from a function called status.
    is_lookalike = name.lower().startswith("st") and not name.startswith("ST")
    return dialect.methods and bool(_METHODS.fullmatch(name.lower())) and not is_lookalike


def _may_be_value(receiver: exp.Expr) -> bool:
    return not _NO_VALUES.fullmatch(receiver.name.lower())


def _dotted_names(node: exp.Expr) -> list[exp.Expr]:
    """The parts of `a.b.c`, or none if the node is more than a name."""
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier | exp.Star):
        before = _dotted_names(node.this)
        return [*before, node.expression] if before else []
    return [node] if isinstance(node, exp.Identifier) else []


def _restore_columns(receiver: exp.Expr) -> None:
    """Make columns again of the names in an expression that a method is called on."""
    for node in list(receiver.find_all(exp.Identifier, exp.Dot)):
        parent, names = node.parent, _dotted_names(node)
        is_naming = isinstance(parent, _NAMING) or _NAME_ARGUMENTS.get(type(parent)) == node.arg_key
        if 0 < len(names) <= 4 and not is_naming:
            node.replace(column_of(names))
