"""The part of a workspace that an export covers: all of it, or the neighbourhood of one asset."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from lineage_core.formats.doubts import GAP_NAMES, GapKind
from lineage_core.graph import LineageGraph, Node, column_node
from lineage_core.graph.column_edges import ColumnEdge, ColumnEdges
from lineage_core.graph.gaps import Gaps
from lineage_core.model import ALL, Asset, Certainty, Direction, Proof
from lineage_core.model.completeness import Completeness
from lineage_core.model.secrets import without_credentials
from lineage_core.model.wording import counted
from lineage_core.readers.own_exports import Folder
from lineage_core.reports.maker import makers_of
from lineage_core.store import Store

MOST_AROUND = 500
"""Assets on each side of a neighbourhood."""


class Selection:
    """The assets and edges that an export writes. Every format is rendered from one of these."""

    def __init__(
        self,
        store: Store,
        *,
        simplified: bool = False,
        around: Asset | None = None,
        depth: int | None = None,
        namespace: str | None = None,
    ) -> None:
        self.namespace = without_credentials(store.options.namespace if namespace is None else namespace)
        """For the tables in OpenLineage events."""
        self.store, self.simplified, self.around = store, simplified, around
        self._gaps = Gaps(store)
        self._full = (
            LineageGraph.around(store, around, max_depth=depth, max_nodes=MOST_AROUND)
            if around
            else LineageGraph.from_store(store)
        )
        self._graph = (self._full.simplified() if simplified else self._full).graph
        self.all_assets = {asset: self._full.node(asset).asset for asset in sorted(self._full.graph)}
        self.assets = {key: asset for key, asset in self.all_assets.items() if key in self._graph}
        """By id, without those that were contracted."""

    def edges(self) -> Iterator[tuple[Asset, Asset, dict[str, Any]]]:
        """Each with its `proofs`, its `certainty` and what it passes `through`."""
        for source, target, edge in sorted(self._graph.edges(data=True), key=lambda edge: edge[:2]):
            yield self.assets[source], self.assets[target], edge

    def proofs_into(self, asset: Asset) -> list[Proof]:
        """The proofs of all selected edges that lead to an asset."""
        return [proof for edge in self._graph.pred[asset.id].values() for proof in edge["proofs"]]

    def sources_of(self, asset: Asset) -> list[Asset]:
        """An asset's direct sources within the selection."""
        return [self.assets[source] for source in sorted(self._graph.pred[asset.id])]

    def certainty(self, source: Asset, target: Asset) -> Certainty:
        """How sure the edge between two assets is."""
        return Certainty(self._graph.edges[source.id, target.id]["certainty"])

    @cached_property
    def makers(self) -> list[Folder]:
        """The folders that this is exported from, for its mark."""
        return makers_of(self.store, self.assets.values())

    @cached_property
    def column_edges(self) -> list[ColumnEdge]:
        """Those that are dependencies."""
        return [edge for edge in self.all_column_edges() if not edge.star_only]

    def all_column_edges(self) -> Iterator[ColumnEdge]:
        """Every column edge between selected assets, with the assets that are left out folded away."""
        return (edge for edge in self._column_edges if edge.source in self.assets and edge.target in self.assets)

    def column_edges_into(self, asset: Asset) -> list[ColumnEdge]:
        """The dependencies that lead to one of the selected assets."""
        return [edge for edge in self._column_edges.into(asset.id) if edge.source in self.assets and not edge.star_only]

    @cached_property
    def _column_edges(self) -> ColumnEdges:
        operations = None
        if self.around:
            writing = (self.store.operations.writing(asset, -1) for asset in self.all_assets.values())
            operations = {proof.operation for writes in writing for _, proof in writes}
        return ColumnEdges(self.store, self.all_assets.keys() - self.assets.keys(), operations)

    @cached_property
    def completeness(self) -> Completeness:
        """A neighbourhood is cut short if its limits left out assets that lead to its centre, or from it."""
        import networkx as nx

        if self.around is None:
            return self._gaps.judge_workspace()
        found = Completeness()
        for direction, reach in ((Direction.UPSTREAM, nx.ancestors), (Direction.DOWNSTREAM, nx.descendants)):
            side = [self.around, *(self.all_assets[key] for key in sorted(reach(self._full.graph, self.around.id)))]
            # An export has column edges, so the gaps in those count too.
            nodes = [node for asset in side for node in (Node(asset), column_node(self.store, asset, ALL))]
            is_cut = any(self._left_out(asset, direction) for asset in side)
            found |= self._gaps.judge(nodes, direction, cut_short=is_cut)
        return found

    @cached_property
    def outdated(self) -> str:
        """Why the facts may be behind their sources, on one line; or nothing."""
        return " ".join(" ".join(map(str, self.store.diagnostics.outdated())).split())

    def gaps_at(self, asset: Asset) -> dict[str, str]:
        """Why an asset may have more neighbours than are exported, under the names in `GAP_NAMES`."""
        found = {}
        for direction in Direction:
            reasons = [str(notice) for notice in self._gaps.beyond([Node(asset)], direction)]
            if left_out := self._left_out(asset, direction):
                reasons.append(f"The neighbourhood that was exported leaves out {left_out:,} of them.")
            if reasons:
                found[GAP_NAMES[GapKind(direction, columns_only=False)]] = _first_of(reasons)
            elif of_columns := self._gaps_of_columns(asset, direction):
                found[GAP_NAMES[GapKind(direction, columns_only=True)]] = _first_of(of_columns)
        return found

    def _gaps_of_columns(self, asset: Asset, direction: Direction) -> list[str]:
        if not self._gaps.exist:
            return []
        return list(map(str, self.store.diagnostics.bearing_on([asset], direction, columns=True, anywhere=False)))

    def _left_out(self, asset: Asset, direction: Direction) -> int:
        """How many of an asset's neighbours on one side lie outside the neighbourhood."""
        adjacent = self._full.graph.pred if direction is Direction.UPSTREAM else self._full.graph.succ
        return asset.neighbour_count(direction) - len(adjacent[asset.id]) if self.around else 0


def _first_of(reasons: list[str]) -> str:
    return f"{reasons[0]} (and {counted(len(reasons) - 1, 'more gap')})" if len(reasons) > 1 else reasons[0]
