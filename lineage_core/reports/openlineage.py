"""A selection as OpenLineage events, one to a line: a completed run for each asset that is made from others."""

from __future__ import annotations

import uuid

import msgspec

from lineage_core import __version__
from lineage_core.graph.column_edges import ColumnEdge
from lineage_core.graph.nodes import named_effects
from lineage_core.model import DIRECT_EFFECTS, Asset
from lineage_core.reports.records import JsonObject
from lineage_core.reports.selection import Selection

NAMESPACE = "lineage-explorer"

_PRODUCER = f"urn:lineage-explorer:{__version__}"
_SPEC = "https://openlineage.io/spec"
_VERSIONS = {"ColumnLineageDatasetFacet": "1-2-0", "SchemaDatasetFacet": "1-2-0", "SQLJobFacet": "1-1-0"}


def render(selection: Selection) -> str:
    time = next(run.started for run in selection.store.runs() if run.succeeded)
    events = (_event(selection, asset, time) for asset in selection.assets.values())
    return "".join(f"{msgspec.json.encode(event).decode()}\n" for event in events)


def _facet(kind: str, **content: object) -> JsonObject:
    return {
        "_producer": _PRODUCER,
        "_schemaURL": f"{_SPEC}/facets/{_VERSIONS[kind]}/{kind}.json#/$defs/{kind}",
        **content,
    }


def _identity(selection: Selection, asset: Asset) -> JsonObject:
    """Names repeat among temporary assets and across spaces, so the namespace tells those apart."""
    space, _, key = asset.id.partition(":")
    if space == "file" and not asset.temporary:
        return {"namespace": "file", "name": key}
    if asset.temporary or asset.ambiguous or space in ("sha256", "dataset"):
        return {"namespace": f"{NAMESPACE}/{asset.id}", "name": asset.name}
    if namespace := selection.store.assets.details(asset).get("namespace"):
        return {"namespace": namespace, "name": asset.name}
    context = (
        asset.id[: max(0, len(asset.id) - len(asset.name) - 1)] if asset.id.count(".") > asset.name.count(".") else ""
    )
    return {"namespace": "/".join(filter(None, [NAMESPACE, context])), "name": asset.name}


def _event(selection: Selection, asset: Asset, time: str) -> JsonObject:
    store, dataset = selection.store, _identity(selection, asset)
    fields = [{"name": each.name} | ({"type": each.type} if each.type else {}) for each in store.columns.of(asset)]
    facets = {"schema": _facet("SchemaDatasetFacet", fields=fields)} if fields else {}
    sources, edges = selection.sources_of(asset), selection.column_edges_into[asset.id]
    common = {"eventTime": time, "producer": _PRODUCER}
    if not sources and not edges:
        return {
            **common,
            "schemaURL": f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/DatasetEvent",
            "dataset": dataset | {"facets": facets},
        }
    if edges:
        facets["columnLineage"] = _column_lineage(selection, edges)
    proofs = {proof.operation: proof for proof in selection.proofs_into(asset)}
    code = [store.snippet(each) for each in store.evidence(proofs.values()) if each.file.lower().endswith(".sql")]
    return {
        **common,
        "schemaURL": f"{_SPEC}/2-0-2/OpenLineage.json#/$defs/RunEvent",
        "eventType": "COMPLETE",
        "run": {"runId": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{NAMESPACE}/{asset.id}/{time}"))},
        "job": {
            "namespace": NAMESPACE,
            "name": f"make {asset.id}",
            "facets": {"sql": _facet("SQLJobFacet", query=";\n\n".join(code))} if code else {},
        },
        "inputs": [_identity(selection, source) for source in sources],
        "outputs": [dataset | {"facets": facets}],
    }


def _column_lineage(selection: Selection, edges: list[ColumnEdge]) -> JsonObject:
    by_column: dict[str | None, list[JsonObject]] = {}
    for edge in edges:
        steps = [
            {"type": "DIRECT" if effect in DIRECT_EFFECTS else "INDIRECT", "subtype": effect.upper()}
            for effect in named_effects(edge.effects)
        ]
        source = _identity(selection, selection.assets[edge.source]) | {"field": edge.source_column}
        by_column.setdefault(edge.target_column, []).append(source | {"transformations": steps})
    rows = by_column.pop(None, [])
    fields = {column: {"inputFields": inputs} for column, inputs in by_column.items()}
    return _facet("ColumnLineageDatasetFacet", fields=fields, dataset=rows)
