"""ClickHouse's functions that look a key up in a dictionary or a Join table, such as `dictGet`."""

from __future__ import annotations

from sqlglot import exp

from lineage_core.model import ALL, Effect, Reference
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sql.expressions.roles import Role
from lineage_core.readers.sql.expressions.walk import ExpressionWalk
from lineage_core.readers.sql.plan_builder import UnsupportedError, name_parts

LOOK_UP = lazy_regex(r"(dict|join)get\w*|dicthas|dictisin")
"""Their names, in lower case."""
_WALKS_HIERARCHY = lazy_regex(r"dictget(hierarchy|children|descendants|root)|dictisin")


def read_lookup(walk: ExpressionWalk, node: exp.Anonymous, role: Role) -> None:
    """`dictGet('regions', 'name', id)` gives `regions.name`, from the row that the dictionary's key picks."""
    plan, function = walk.plan, node.name.lower()
    if len(node.expressions) < 2:
        raise UnsupportedError(f"{node.name} has too few arguments")
    table, *arguments = node.expressions
    if not table.is_string and not isinstance(table, exp.Column):
        raise UnsupportedError("a dictionary's name is only known when it runs")
    parts = table.name.split(".") if table.is_string else name_parts(table)
    places = ((plan.read(plan.session.table(parts), plan.segments.line_of(table)),),)
    computed = role.through(Effect.TRANSFORMATION)
    if _WALKS_HIERARCHY.fullmatch(function) or function == "dictgetkeys":
        # The call does not name the attribute that holds a key, or a key's parent.
        walk.add(Reference(ALL, places, computed.effect), table)
    elif function != "dicthas":
        named, *arguments = arguments
        for attribute in named.expressions if isinstance(named, exp.Tuple) else [named.unnest()]:
            walk.add(Reference(attribute.name if attribute.is_string else ALL, places, computed.effect), attribute)
    walk.add(Reference(None, places, role.row_effect), table)
    walk.pending.append((arguments, computed))
