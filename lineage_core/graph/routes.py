"""The ways by which one asset or column reaches another."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import islice, pairwise

from lineage_core.graph.nodes import Branch, Grain, Lineage, Node, Step
from lineage_core.graph.traversal import Traversal, traverse
from lineage_core.model import ALL, Boundary, Direction

_GOAL = "goal"


@dataclass(frozen=True)
class Routes:
    routes: list[tuple[Step, ...]]
    """Shortest first, each in the order that data flows."""
    more: bool
    """There are longer ones."""
    search: Traversal
    direction: Direction
    """The way that the search went."""


def search_start(source: Node, target: Node) -> Node:
    """The end that is a column, if one is. Upstream is preferred: only there do a table's rows count as a column's."""
    return source if source.grain is not Grain.TABLE and target.grain is Grain.TABLE else target


def find_routes(lineage: Lineage, source: Node, target: Node, *, max_routes: int, max_nodes: int) -> Routes:
    """`lineage` must be of the grain of `search_start`."""
    import networkx as nx  # Slow to import, and most answers never need it.

    start = search_start(source, target)
    direction, goal = (Direction.UPSTREAM, source) if start is target else (Direction.DOWNSTREAM, target)
    towards = _Towards(lineage, start, goal)
    search = traverse(towards, start, direction, max_nodes=max_nodes)
    graph: nx.DiGraph[Hashable] = nx.DiGraph()
    graph.add_nodes_from([start.key, _GOAL])
    for step in search.steps:
        near = step.target if direction is Direction.UPSTREAM else step.source
        # Arrivals get keys of their own, so that a route may end where it started.
        far = (_GOAL, step.hop.node.key) if towards.is_goal(step.hop.node) else step.hop.node.key
        graph.add_edge(near.key, far, step=step)
        if towards.is_goal(step.hop.node):
            graph.add_edge(far, _GOAL)
    if not nx.has_path(graph, start.key, _GOAL):
        return Routes([], False, search, direction)
    found = list(islice(nx.shortest_simple_paths(graph, start.key, _GOAL), max_routes + 1))
    order = -1 if direction is Direction.UPSTREAM else 1
    routes = [tuple(graph.edges[ends]["step"] for ends in pairwise(path[:-1]))[::order] for path in found]
    return Routes(routes[:max_routes], len(routes) > max_routes, search, direction)


@dataclass(frozen=True)
class _Towards:
    """A lineage that ends at the goal, and at tables that dependency order puts before it."""

    lineage: Lineage
    start: Node
    goal: Node

    def is_goal(self, node: Node) -> bool:
        if node.scope or node.asset.id != self.goal.asset.id:
            return False
        return self.goal.grain is Grain.TABLE or node.column_key in (self.goal.column_key, ALL)

    def boundary(self, node: Node, direction: Direction) -> Boundary | None:
        return Boundary.ROOT if self._ends_at(node) else self.lineage.boundary(node, direction)

    def expand(self, node: Node, direction: Direction, offset: int = 0, limit: int | None = None) -> Branch:
        if self._ends_at(node):
            return Branch(boundary=Boundary.ROOT)
        return self.lineage.expand(node, direction, offset, limit)

    def _ends_at(self, node: Node) -> bool:
        too_early = node.grain is Grain.TABLE and node.asset.step < self.goal.asset.step
        return too_early or (node is not self.start and self.is_goal(node))
