"""How one asset or column reaches another."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from lineage_core.graph import Grain, Node, Step
from lineage_core.graph.routes import find_routes, search_start
from lineage_core.graph.traversal import DEFAULT_MAX_NODES
from lineage_core.model import Notice, Severity, UsageError
from lineage_core.model.wording import counted
from lineage_core.services.views import View
from lineage_core.store import Store

MOST_ROUTES = 100


@dataclass(frozen=True)
class RouteAnswer:
    source: Node
    target: Node
    routes: list[tuple[Step, ...]]
    more: bool
    truncated: bool
    """The search ran out of room, so a route may have been missed."""
    gaps: list[Notice]
    reversed: bool = False
    """The ends were given the other way round, and no route was found that way."""

    def sentence(self, quote: Callable[[str], str] = str) -> str:
        """`quote` is applied to the two names."""
        source, target = quote(self.source.label), quote(self.target.label)
        doubts = ["the search was cut short"] * self.truncated + [counted(len(self.gaps), "gap")] * bool(self.gaps)
        if not self.routes:
            return "; ".join([f"{source} {'has no known route to' if doubts else 'does not reach'} {target}", *doubts])
        ways = f"{'more than ' * self.more}{counted(len(self.routes), 'route')}"
        shortest = f"the shortest of {counted(len(self.routes[0]), 'step')}"
        return "; ".join([f"{source} reaches {target} by {ways}, {shortest}", *doubts])


def route(
    store: Store,
    source: Node,
    target: Node,
    view: View | None = None,
    *,
    max_routes: int = 10,
    max_nodes: int = DEFAULT_MAX_NODES,
) -> RouteAnswer:
    """The shortest routes from `source` to `target`; if there is none, those the other way. Every writer counts."""
    if not 1 <= max_routes <= MOST_ROUTES:
        raise UsageError(f"An answer can have 1 to {MOST_ROUTES} routes, not {max_routes}.")
    view = replace(view or View(), follow_writers=True)
    asked = _one_way(store, source, target, view, max_routes, max_nodes)
    if asked.routes or asked.truncated:
        return asked
    back = _one_way(store, target, source, view, max_routes, max_nodes)
    return replace(back, reversed=True) if back.routes else asked


def _one_way(store: Store, source: Node, target: Node, view: View, max_routes: int, max_nodes: int) -> RouteAnswer:
    start = search_start(source, target)
    # A temporary end would be contracted away.
    view = replace(view, simplified=view.simplified and not (source.asset.temporary or target.asset.temporary))
    found = find_routes(view.lineage(store, start), source, target, max_routes=max_routes, max_nodes=max_nodes)
    passed = [start.asset, *(each.node.asset for each in found.search.results)]
    notices = store.diagnostics.bearing_on(passed, found.direction, columns=start.grain is not Grain.TABLE)
    gaps = [notice for notice in notices if notice.severity is not Severity.INFO]
    return RouteAnswer(source, target, found.routes, found.more, found.search.truncated, gaps)
