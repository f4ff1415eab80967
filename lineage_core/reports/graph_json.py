"""The whole graph as `lineage-graph-v1`."""

from __future__ import annotations

from collections.abc import Container, Iterator
from functools import lru_cache

import msgspec

from lineage_core.graph.nodes import named_effects
from lineage_core.model import Certainty, Proof
from lineage_core.readers.own_exports import short_mark
from lineage_core.reports.records import JsonObject, evidence_record, excerpt_record, json_pieces, notice_record
from lineage_core.reports.selection import Selection
from lineage_core.store import Store
from lineage_core.store.records import StoredOperation

_EVIDENCE_KEPT = 2_048


def graph_record(store: Store, *, simplified: bool = False) -> JsonObject:
    """A whole store as the object that `lineage export` writes."""
    record = _record(Selection(store, simplified=simplified))
    return {key: list(value) if isinstance(value, Iterator) else value for key, value in record.items()}


def pieces(selection: Selection) -> Iterator[str]:
    """The selection as JSON text, which is worked out as it is asked for."""
    return json_pieces(_record(selection))


def _record(selection: Selection) -> JsonObject:
    """Its lists are iterators. Contracted assets stay in `assets`, as operations name them, but no edge does."""
    store, assets = selection.store, selection.all_assets
    completeness = selection.completeness
    notices = completeness.gaps if selection.around else (*store.diagnostics.outdated(), *store.diagnostics.all())
    return {
        "schema": "lineage-graph-v1",
        "made_by": short_mark(selection.makers),
        "simplified": selection.simplified,
        "complete": completeness.complete,
        "truncated": completeness.cut_short,
        "assets": _assets(selection),
        "operations": _operations(selection),
        "edges": _edges(selection),
        "column_edges": _column_edges(selection),
        "aliases": (alias for alias in store.assets.aliases() if not selection.around or alias.asset in assets),
        "diagnostics": map(notice_record, notices),
    }


def _assets(selection: Selection) -> Iterator[JsonObject]:
    columns = selection.store.columns.names_by_asset()
    for asset in selection.all_assets.values():
        record = {name: getattr(asset, name) for name in ("id", "name", "kind", "temporary", "defined", "step")}
        yield record | {"columns": columns.get(asset.row, [])}


def _operations(selection: Selection) -> Iterator[JsonObject]:
    assets = selection.all_assets
    for operation in selection.store.operations.all():
        if not selection.around or any(asset in assets for asset in operation.outputs or operation.inputs):
            yield {
                "id": operation.evidence.operation,
                "kind": operation.evidence.kind,
                "program": operation.evidence.program,
                "routine": operation.evidence.routine,
                **excerpt_record(operation.evidence),
                "inputs": [asset for asset in operation.inputs if asset in assets],
                "outputs": [asset for asset in operation.outputs if asset in assets],
                **_left_out(operation, assets),
            }


def _left_out(operation: StoredOperation, assets: Container[str]) -> JsonObject:
    """An operation at the rim of a neighbourhood counts the assets that it does not name."""
    sides = {"inputs_left_out": operation.inputs, "outputs_left_out": operation.outputs}
    counts = {key: sum(asset not in assets for asset in side) for key, side in sides.items()}
    return {key: count for key, count in counts.items() if count}


def _edges(selection: Selection) -> Iterator[JsonObject]:
    for source, target, edge in selection.edges():
        yield {
            "source": source.id,
            "target": target.id,
            "operations": selection.store.operations.ids(proof.operation for proof in edge["proofs"]),
            "inferred": bool(edge["certainty"]),
            "through": edge["through"],
        }


def _column_edges(selection: Selection) -> Iterator[JsonObject]:
    # The columns of one statement mostly share their proofs.
    @lru_cache(maxsize=_EVIDENCE_KEPT)
    def keyed_record(proof: Proof) -> tuple[bytes, JsonObject]:
        record = evidence_record(*selection.store.evidence([proof]))
        return msgspec.json.encode(record), record

    for edge in selection.all_column_edges():
        yield {
            "source": edge.source,
            "source_column": edge.source_column,
            "target": edge.target,
            "target_column": edge.target_column,
            "effects": named_effects(edge.effects),
            "inferred": bool(edge.certainty),
            "ambiguous": edge.certainty is Certainty.AMBIGUOUS,
            "star_only": edge.star_only,
            # Expressions that share their lines make one record.
            "evidence": list(dict(map(keyed_record, edge.proofs)).values()),
        }
