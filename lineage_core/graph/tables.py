"""Table lineage, answered from the store's indexes."""

from __future__ import annotations

from lineage_core.graph.nodes import Branch, Hop, Node, dead_end
from lineage_core.model import Asset, Boundary, Certainty, Direction
from lineage_core.store import Store


def neighbours(store: Store, asset: Asset, direction: Direction, offset: int = 0, limit: int | None = None) -> Branch:
    """The assets one edge away. An asset knows how many it has, so a leaf costs no query."""
    count = asset.neighbour_count(direction)
    if not count:
        return Branch(boundary=dead_end(asset, direction))
    hops = tuple(
        Hop(Node(other), proofs, Certainty.INFERRED if inferred else Certainty.STATED)
        for other, proofs, inferred in store.assets.neighbours(asset, direction, offset, limit)
    )
    return Branch(hops, max(0, count - offset - len(hops)))


class TableLineage:
    def __init__(self, store: Store) -> None:
        self._store = store

    def expand(self, node: Node, direction: Direction, offset: int = 0, limit: int | None = None) -> Branch:
        return neighbours(self._store, node.asset, direction, offset, limit)

    def boundary(self, node: Node, direction: Direction) -> Boundary | None:
        return None if node.asset.neighbour_count(direction) else dead_end(node.asset, direction)
