"""A lineage with its temporary assets contracted into the hops that pass through them."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count

from msgspec.structs import replace

from lineage_core.graph.nodes import Branch, Hop, Lineage, Node
from lineage_core.linking.folding import Move, fold_routes
from lineage_core.model import Asset, Boundary, Direction

FAN_OUT_BUDGET = 1_000
_ASSETS_FOR_EACH_HOP = 4
"""Passed through on top of the budget. A table may be filled from thousands of variables, one step behind it."""


def _may_contract(asset: Asset, budget: int = FAN_OUT_BUDGET) -> bool:
    """One that starts or ends a route, has a gap, or would turn into too many edges is kept, so nothing is lost."""
    has_gap = asset.upstream_gaps or asset.downstream_gaps
    return asset.temporary and not has_gap and 0 < asset.sources * asset.dependants <= budget


class Simplified:
    """Wraps a `Lineage`, so that `a -> #work -> b` is one hop from `a` to `b`, with the proofs of both."""

    def __init__(self, full: Lineage, budget: int = FAN_OUT_BUDGET) -> None:
        """`budget` bounds the edges that one asset turns into, and the assets that a page of hops passes through."""
        self._full, self._budget = full, budget

    def boundary(self, node: Node, direction: Direction) -> Boundary | None:
        """The same as in the full lineage."""
        return self._full.boundary(node, direction)

    def expand(self, node: Node, direction: Direction, offset: int = 0, limit: int | None = None) -> Branch:
        """One page of a node's hops, each carried on through temporary assets to the next node that is kept."""
        direction = Direction(direction)
        branch = self._full.expand(node, direction, offset, limit)
        if not any(hop.node.asset.temporary for hop in branch.hops):
            return branch
        passed, narrowed = count(), [branch.narrowed]
        most_passed = self._budget + _ASSETS_FOR_EACH_HOP * len(branch.hops)

        def onward(place: Node) -> list[Move[Node]] | None:
            if self.keeps(place, direction) or next(passed) >= most_passed:
                return None
            beyond = self._full.expand(place, direction)
            if beyond.boundary or beyond.in_doubt:
                return None
            narrowed.append(beyond.narrowed)
            return _moves(beyond.hops)

        hops = [
            Hop(place, a.proofs, a.certainty, frozenset(a.effects), tuple(dict.fromkeys(n.label for n in a.through)))
            for place, a in fold_routes(_moves(branch.hops), onward, direction).items()
        ]
        return replace(branch, hops=tuple(hops), narrowed=any(narrowed))

    def keeps(self, node: Node, direction: Direction) -> bool:
        """Whether a node stays in view. A temporary one does if folding it would hide a gap or a loop, or be slow."""
        contracts = not node.scope and _may_contract(node.asset, self._budget)
        return not contracts or self._loops_among_temporaries(node, direction)

    def _loops_among_temporaries(self, start: Node, direction: Direction) -> bool:
        """Contracting such a loop would leave no trace of it."""
        reached = [start] if start.asset.cycle else []
        for node in reached:
            for hop in self._full.expand(node, direction).hops:
                if hop.node.key == start.key or len(reached) > self._budget:
                    return True
                asset = hop.node.asset
                if asset.temporary and asset.cycle == start.asset.cycle and hop.node not in reached:
                    reached.append(hop.node)
        return False


def _moves(hops: Iterable[Hop]) -> list[Move[Node]]:
    return [Move(hop.node, effect, hop.certainty, hop.proofs) for hop in hops for effect in hop.effects]
