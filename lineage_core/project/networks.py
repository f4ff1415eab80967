"""A project's lineage as a graph for NetworkX."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

from lineage_core.graph import Grain, Node, Step, column_catalog, column_node
from lineage_core.graph.nodes import joined_steps, named_effects
from lineage_core.model import Boundary, Certainty, Direction
from lineage_core.project.items import load_evidence
from lineage_core.reports.selection import Selection
from lineage_core.services.questions.answers import uses_without_edges
from lineage_core.services.questions.views import View

if TYPE_CHECKING:
    import networkx as nx

_ColumnKey: TypeAlias = tuple[str, str | None]


def table_graph(selection: Selection) -> nx.DiGraph[Any]:
    """A node for each asset, by its id."""
    graph = _empty_graph(selection)
    for asset in selection.assets.values():
        graph.add_node(asset.id, **_attributes(selection, Node(asset)))
    for source, target, edge in selection.edges():
        evidence = load_evidence(selection.store, edge["proofs"])
        graph.add_edge(source.id, target.id, inferred=bool(edge["certainty"]), evidence=evidence)
    return graph


def column_graph(selection: Selection) -> nx.DiGraph[Any]:
    """A node for each column, as `(asset id, column)`. The column None is an asset's rows.

    Its edges are the hops of a trace, and not the column edges of an export. Those leave a `*` over an unknown layout
    as one edge, which no algorithm could follow for a named column.
    """
    graph = _empty_graph(selection)
    steps, is_cut_short = _column_steps(selection)
    if is_cut_short:
        graph.graph.update(complete=False, cut_short=True)
    # Two scripts may spell one column differently. The first spelling names its node.
    keys: dict[_ColumnKey, _ColumnKey] = {}

    def add_node(node: Node) -> _ColumnKey:
        key = keys.setdefault(_folded(node), (node.asset.id, node.column))
        if key not in graph:
            graph.add_node(key, column=node.column, **_attributes(selection, node))
        return key

    for column in _known_columns(selection):
        add_node(column)
    for step in steps:
        graph.add_edge(
            add_node(step.source),
            add_node(step.target),
            effects=named_effects(step.hop.effects),
            inferred=step.hop.certainty is not Certainty.STATED,
            evidence=load_evidence(selection.store, step.hop.proofs),
        )
    return graph


def _known_columns(selection: Selection) -> list[Node]:
    store = selection.store
    return [
        column_node(store, asset, column.name)
        for asset in selection.assets.values()
        for column in column_catalog(store, asset)
    ]


def _column_steps(selection: Selection) -> tuple[list[Step], bool]:
    """One step for each pair of columns that a hop joins, and whether a limit left any out."""
    view = View(selection.simplified, follow_writers=True)
    pending = _known_columns(selection)
    pending += [Node(asset, Grain.ROWS) for asset in selection.assets.values()]
    if not pending:
        return [], False
    lineage = view.lineage(selection.store, pending[0])
    seen = set(map(_folded, pending))
    steps: dict[tuple[_ColumnKey, _ColumnKey], list[Step]] = {}
    is_cut_short = False
    # Both ways, because a column that passes through a `*` may be known at either end alone.
    for node in pending:
        for direction in Direction:
            branch = lineage.expand(node, direction)
            is_cut_short |= branch.boundary is Boundary.LIMIT
            for hop in branch.hops:
                far = hop.node
                if far.asset.id not in selection.all_assets or far.scope:
                    continue
                step = Step.taken(node, hop, direction)
                ends = _folded(step.source), _folded(step.target)
                steps.setdefault(ends, []).append(step)
                if far.column and _folded(far) not in seen:
                    seen.add(_folded(far))
                    pending.append(column_node(selection.store, far.asset, far.column))
    return list(map(joined_steps, steps.values())), is_cut_short


def _folded(node: Node) -> _ColumnKey:
    return node.asset.id, node.column_key if node.column else None


def _empty_graph(selection: Selection) -> nx.DiGraph[Any]:
    import networkx as nx  # Slow to import, and no query needs it.

    completeness = selection.completeness
    return nx.DiGraph(complete=completeness.complete, gaps=list(completeness.gaps), cut_short=completeness.cut_short)


def _attributes(selection: Selection, node: Node) -> dict[str, object]:
    """A node with no edge out of it may still be in use, so each lists the uses that draw none."""
    asset = node.asset
    queries, constraints = uses_without_edges(selection.store, node) if node.grain is not Grain.ROWS else ([], [])
    return {
        "name": asset.name,
        "kind": asset.kind,
        "temporary": asset.temporary,
        "queries": load_evidence(selection.store, queries),
        "constraints": tuple(map(str, constraints)),
    }
