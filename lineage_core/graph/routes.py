"""The ways by which one asset or column reaches another."""

from __future__ import annotations

import sys
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from msgspec import structs

from lineage_core.graph.gaps import Gaps
from lineage_core.graph.nodes import Branch, Grain, Lineage, Node, Step
from lineage_core.graph.traversal import DEFAULT_MAX_NODES, Traversal, traverse
from lineage_core.model import ALL, Boundary, Completeness, Direction

_GOAL = "goal"


@dataclass(frozen=True)
class Routes:
    """The routes that were found between two nodes, and whether others could be hidden."""

    routes: list[tuple[Step, ...]]
    """Shortest first, each in the order that data flows."""
    more: bool
    """There are longer ones."""
    completeness: Completeness


def search_start(source: Node, target: Node) -> Node:
    """The end that is a column, if one is. Upstream is preferred: only there do a table's rows count as a column's."""
    return source if source.grain is not Grain.TABLE and target.grain is Grain.TABLE else target


def find_routes(lineage: Lineage, gaps: Gaps, source: Node, target: Node, *, max_routes: int, max_nodes: int) -> Routes:
    """`lineage` must be of the grain of `search_start`.

    One end may have far more around it than the other. So where the search from one end gives up, another starts from
    the other end, and the routes are then looked for where the two have met.
    """
    start = search_start(source, target)
    direction, goal = (Direction.UPSTREAM, source) if start is target else (Direction.DOWNSTREAM, target)
    # Dependency order knows only the edges that were found, so beside a gap it rules nothing out.
    towards = _Towards(lineage, start, goal, skips_by_order=not gaps.exist)
    search, routes = _search(towards, towards, direction, max_routes + 1, max_nodes)
    completeness = gaps.judge(search.nodes, direction, cut_short=search.truncated)
    if not routes and (search.truncated or gaps.exist):
        far_end = goal if goal.grain is start.grain else Node(goal.asset, Grain.COLUMN, ALL, ALL, start=True)
        backwards = replace(towards, start=far_end, goal=start)
        back = traverse(backwards, far_end, direction.opposite, max_nodes=max_nodes)
        # A gap may show from one end only. But a search that saw all on its side leaves nothing for the other to find.
        both = completeness | gaps.judge(back.nodes, direction.opposite)
        completeness = replace(both, cut_short=search.truncated and back.truncated)
        if search.truncated and (seen := _between(search, back)):
            _, routes = _search(
                _Among(towards, seen), towards, direction, max_routes + 1, DEFAULT_MAX_NODES + len(seen)
            )
    return Routes(routes[:max_routes], len(routes) > max_routes, completeness)


def _search(
    lineage: Lineage, towards: _Towards, direction: Direction, wanted: int, max_nodes: int
) -> tuple[Traversal, list[tuple[Step, ...]]]:
    """A search and its shortest routes. Few versions of a column make enough routes, or else all are looked at."""
    for versions in (wanted, sys.maxsize):
        search = traverse(lineage, towards.start, direction, max_nodes=max_nodes, versions_in_full=versions)
        routes = list(islice(_shortest_routes(search, towards, direction), wanted))
        passed = {step.hop.node.subject for route in routes for step in route}
        if len(routes) == wanted or passed.isdisjoint(search.revisited):
            break
    return search, routes


def _between(search: Traversal, back: Traversal) -> set[Hashable]:
    """The subjects that a route may pass: all that `back` saw if it saw everything, else the ways to where they met."""
    if not back.truncated:
        return {node.subject for node in back.nodes}
    sides = [[traversal.start, *traversal.results] for traversal in (search, back)]
    assets = [{reached.node.asset.id for reached in side} for side in sides]
    subjects = [{reached.node.subject for reached in side} for side in sides]
    between: set[Hashable] = set()
    for side, others, other_assets in zip(sides, reversed(subjects), reversed(assets), strict=True):
        for reached in side:
            node = reached.node
            meets = node.asset.id in other_assets and (_is_among(node, others) or node.column == ALL)
            step = reached if meets else None
            while step:
                between.add(step.node.subject)
                step = step.parent
    return between | {back.start.node.subject} if between else between


def _is_among(node: Node, subjects: Collection[Hashable]) -> bool:
    """What one direction passes as a named column, the other may pass as `*`."""
    return node.subject in subjects or structs.replace(node, column_key=ALL).subject in subjects


def _shortest_routes(search: Traversal, towards: _Towards, direction: Direction) -> Iterator[tuple[Step, ...]]:
    import networkx as nx  # Slow to import, and most answers never need it.

    start = search.start.node
    graph: nx.DiGraph[Hashable] = nx.DiGraph()
    graph.add_nodes_from([start.key, _GOAL])
    for step in search.steps:
        near = step.target if direction is Direction.UPSTREAM else step.source
        # Arrivals get keys of their own, so that a route may end where it started.
        far = (_GOAL, step.hop.node.key) if towards.is_goal(step.hop.node) else step.hop.node.key
        graph.add_edge(near.key, far, step=step)
        if towards.is_goal(step.hop.node):
            graph.add_edge(far, _GOAL)
    if nx.has_path(graph, start.key, _GOAL):
        order = -1 if direction is Direction.UPSTREAM else 1
        for path in nx.shortest_simple_paths(graph, start.key, _GOAL):
            yield tuple(graph.edges[ends]["step"] for ends in pairwise(path[:-1]))[::order]


@dataclass(frozen=True)
class _Towards:
    """A lineage that ends at the goal, and at tables that dependency order puts beyond it."""

    lineage: Lineage
    start: Node
    goal: Node
    skips_by_order: bool

    def is_goal(self, node: Node) -> bool:
        if node.scope or node.asset.id != self.goal.asset.id:
            return False
        return self.goal.grain is Grain.TABLE or node.column_key in (self.goal.column_key, ALL)

    def boundary(self, node: Node, direction: Direction) -> Boundary | None:
        return Boundary.ROOT if self._ends_at(node, direction) else self.lineage.boundary(node, direction)

    def expand(self, node: Node, direction: Direction, offset: int = 0, limit: int | None = None) -> Branch:
        if self._ends_at(node, direction):
            return Branch(boundary=Boundary.ROOT)
        return self.lineage.expand(node, direction, offset, limit)

    def _ends_at(self, node: Node, direction: Direction) -> bool:
        steps_to_go = (node.asset.step - self.goal.asset.step) * (1 if direction is Direction.UPSTREAM else -1)
        is_past_it = self.skips_by_order and node.grain is Grain.TABLE and steps_to_go < 0
        return is_past_it or (node is not self.start and self.is_goal(node))


class _Among:
    """A lineage that keeps to the nodes that were seen."""

    def __init__(self, lineage: Lineage, subjects: Collection[Hashable]) -> None:
        self._lineage, self._subjects = lineage, subjects

    def boundary(self, node: Node, direction: Direction) -> Boundary | None:
        return self._lineage.boundary(node, direction)

    def expand(self, node: Node, direction: Direction, offset: int = 0, limit: int | None = None) -> Branch:
        hops = self._lineage.expand(node, direction).hops
        return Branch(tuple(hop for hop in hops if hop.node.column == ALL or _is_among(hop.node, self._subjects)))
