"""A lineage unfolded as a tree, in which a node appears once for each route to it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from lineage_core.graph.nodes import Branch, Hop, Lineage, Node
from lineage_core.graph.revisits import Revisits
from lineage_core.linking.folding import extend
from lineage_core.model import Boundary, Direction, Effect, UsageError

MAX_TREE_DEPTH = 200
"""Deeper nesting is more than JSON readers take."""


@dataclass(slots=True)
class TreeNode:
    """One row of a tree: a node, and the hop by which it was reached from its parent."""

    node: Node
    hop: Hop | None = None
    parent: TreeNode | None = field(default=None, repr=False)
    depth: int = 0
    routes: frozenset[Effect | None] = frozenset([None])
    """The effects of the route from the root."""
    children: list[TreeNode] = field(default_factory=list)
    boundary: Boundary | None = None
    writers: tuple[str, ...] = ()
    cut_short: bool = False
    """A budget left out some of its children."""
    passes_over: bool = False
    """Some of the `writers` were not followed."""

    def child(self, hop: Hop, direction: Direction) -> TreeNode:
        """The row that a hop from this one leads to. It is not added to `children`."""
        routes = frozenset(extend(route, step, direction) for route in self.routes for step in hop.effects)
        return TreeNode(hop.node, hop, self, self.depth + 1, routes)

    def line(self) -> list[TreeNode]:
        """From the root down to this node."""
        line = [self]
        while parent := line[-1].parent:
            line.append(parent)
        return line[::-1]

    def walk(self) -> Iterator[TreeNode]:
        """This node and all below it, in reading order."""
        pending = [self]
        while pending:
            row = pending.pop()
            yield row
            pending += reversed(row.children)

    @property
    def closes_a_cycle(self) -> bool:
        """Whether the same node stands further up this branch."""
        key = self.node.key
        return any(ancestor.node.key == key for ancestor in self.line()[:-1])


def build_tree(
    lineage: Lineage, start: Node, direction: Direction, *, max_depth: int = 100, max_nodes: int = 5_000
) -> TreeNode:
    """Level by level, so that a budget cuts the farthest branches first."""
    if not 1 <= max_depth <= MAX_TREE_DEPTH or max_nodes < 1:
        raise UsageError(f"A tree can be 1 to {MAX_TREE_DEPTH} steps deep, and needs room for at least one node.")
    direction, nodes = Direction(direction), [TreeNode(start)]
    revisits = Revisits()
    last_rows: dict[Hashable, Branch] = {}
    for row in nodes:
        if row.closes_a_cycle:
            row.boundary = Boundary.CYCLE
            continue
        room = 0 if row.depth == max_depth else max_nodes + 1 - len(nodes)
        if room:
            branch = lineage.expand(row.node, direction, limit=room)
        elif row.node.key in last_rows:
            branch = last_rows[row.node.key]
        else:
            # With no room for children, all that matters is whether there are any.
            asked = revisits.marked(row.node)
            branch = last_rows[row.node.key] = lineage.expand(asked, direction, limit=1)
            revisits.note(asked, branch.uses)
        row.boundary, row.writers, row.passes_over = branch.boundary, branch.writers, branch.passes_over
        row.children = [row.child(hop, direction) for hop in branch.hops[:room]]
        row.cut_short = bool(branch.more or len(branch.hops) > room or (branch.hops and branch.boundary))
        if row.cut_short:
            row.boundary = Boundary.DEPTH if row.depth == max_depth else Boundary.LIMIT
        nodes += row.children
    return nodes[0]
