"""The whole graph as `lineage-graph-v1`."""

from __future__ import annotations

from lineage_core.graph.nodes import named_effects
from lineage_core.model import Certainty
from lineage_core.reports.records import JsonObject, evidence_records, excerpt_record, notice_record, to_json
from lineage_core.reports.selection import Selection
from lineage_core.store import Store


def graph_record(store: Store, *, simplified: bool = False) -> JsonObject:
    return _record(Selection(store, simplified=simplified))


def _record(selection: Selection) -> JsonObject:
    """Contracted assets stay in `assets`, since operations name them, but no edge touches them."""
    store, assets, simplified = selection.store, selection.all_assets, selection.simplified
    operations = {operation.row: operation for operation in store.operations.all()}
    ids, order = [each.evidence.operation for each in operations.values()], {row: n for n, row in enumerate(operations)}
    columns = store.columns.names_by_asset()
    return {
        "schema": "lineage-graph-v1",
        "simplified": simplified,
        "assets": [
            {
                **{name: getattr(asset, name) for name in ("id", "name", "kind", "temporary", "defined", "step")},
                "columns": columns.get(asset.row, []),
            }
            for asset in assets.values()
        ],
        "operations": [
            {
                "id": each.evidence.operation,
                "kind": each.evidence.kind,
                "program": each.evidence.program,
                "routine": each.evidence.routine,
                **excerpt_record(each.evidence),
                "inputs": each.inputs,
                "outputs": each.outputs,
            }
            for each in operations.values()
            if not selection.around or any(asset in assets for asset in each.outputs or each.inputs)
        ],
        "edges": [
            {
                "source": source.id,
                "target": target.id,
                "operations": [ids[n] for n in sorted({order[proof.operation] for proof in edge["proofs"]})],
                "inferred": bool(edge["certainty"]),
                "through": edge["through"],
            }
            for source, target, edge in selection.edges()
        ],
        "column_edges": [
            {
                **{name: getattr(edge, name) for name in ("source", "source_column", "target", "target_column")},
                "effects": named_effects(edge.effects),
                "inferred": bool(edge.certainty),
                "ambiguous": edge.certainty is Certainty.AMBIGUOUS,
                "evidence": evidence_records(store, edge.proofs),
            }
            for edge in selection.column_edges
        ],
        "aliases": store.assets.aliases(),
        "diagnostics": list(map(notice_record, store.diagnostics.all())),
    }


def render(selection: Selection) -> str:
    return to_json(_record(selection))
