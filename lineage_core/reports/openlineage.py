"""A selection as OpenLineage events, one to a line: a completed run for each asset that is made from others."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from itertools import chain, repeat

import msgspec

from lineage_core import __version__
from lineage_core.formats.doubts import CERTAINTY_FACET, DESCRIPTIONS, GAPS_FACET
from lineage_core.formats.openlineage_names import OUR_PRODUCER, Identity, file_identity, table_name
from lineage_core.graph.column_edges import ColumnEdge
from lineage_core.graph.nodes import named_effects
from lineage_core.model import DIRECT_EFFECTS, Asset
from lineage_core.model.letter_case import unquoted
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.own_exports import full_mark, short_mark
from lineage_core.reports.records import JsonObject
from lineage_core.reports.selection import Selection

NAMESPACE = "lineage-explorer"

_PRODUCER = OUR_PRODUCER + __version__
_WORKSPACE_FACET = "lineageExplorer_workspace"
_ID_PART = lazy_regex(r'(?:"[^"]*")+|[^."]+')
_SPEC = "https://openlineage.io/spec"
_CORE_SCHEMA = "2-0-2/OpenLineage.json"
_VERSIONS = {"ColumnLineageDatasetFacet": "1-2-0", "SchemaDatasetFacet": "1-2-0", "SQLJobFacet": "1-1-0"}


def pieces(selection: Selection) -> Iterator[str]:
    """The selection as lines of JSON, dated by the store's last good run."""
    time = next(run.started for run in selection.store.runs() if run.succeeded)
    # Every event names its workspace. The first also has what is needed to recognise that after a move.
    marks = chain([full_mark(selection.makers)], repeat(short_mark(selection.makers)))
    events = (_event(selection, asset, time, next(marks)) for asset in selection.assets.values())
    return (f"{msgspec.json.encode(event).decode()}\n" for event in events)


def _facet(kind: str, **content: object) -> JsonObject:
    """A facet of our own has no schema but the one that all of its kind share."""
    schema = f"facets/{_VERSIONS[kind]}/{kind}.json" if kind in _VERSIONS else _CORE_SCHEMA
    return {"_producer": _PRODUCER, "_schemaURL": f"{_SPEC}/{schema}#/$defs/{kind}", **content}


def _identity(selection: Selection, asset: Asset) -> JsonObject:
    namespace, name = _namespace_and_name(selection, asset)
    return {"namespace": namespace, "name": name}


def _namespace_and_name(selection: Selection, asset: Asset) -> Identity:
    space, _, key = asset.id.partition(":")
    if space == "file" and not asset.temporary:
        return file_identity(key)
    details = {} if asset.temporary or asset.ambiguous else selection.store.assets.details(asset)
    if "namespace" in details:
        return details["namespace"], details.get("name in events", asset.name)
    # No catalogue knows these, and their names repeat, so the namespace tells them apart.
    if asset.temporary or asset.ambiguous or space in ("sha256", "dataset"):
        return f"{NAMESPACE}/{asset.id}", asset.name
    context = _context(asset)
    # A context in quotes is a place, such as the folder of a SAS library, rather than a database.
    if selection.namespace and '"' not in context:
        qualifiers = context.split(".") if context else []
        return selection.namespace, table_name(selection.namespace, [*qualifiers, *_parts(asset)])
    return f"{NAMESPACE}/{context}" if context else NAMESPACE, table_name(NAMESPACE, _parts(asset))


def _parts(asset: Asset) -> list[str]:
    """A name has no quotes, so only the id shows which of its dots are inside a part."""
    pieces, parts = asset.name.split("."), list[str]()
    for id_part in reversed(_ID_PART.findall(asset.id)):
        if pieces:
            count = id_part.count(".") + 1
            parts.insert(0, ".".join(pieces[-count:]))
            del pieces[-count:]
    return [*pieces, *parts]


def _context(asset: Asset) -> str:
    """The qualifiers that the code only implies: after `USE sales`, that of `orders` is `sales`."""
    has_context = asset.id.count(".") > asset.name.count(".")
    return asset.id[: max(0, len(asset.id) - len(asset.name) - 1)] if has_context else ""


def _input(selection: Selection, source: Asset, target: Asset) -> JsonObject:
    dataset = _identity(selection, source)
    if certainty := selection.certainty(source, target):
        dataset["inputFacets"] = {CERTAINTY_FACET: _facet("InputDatasetFacet", certainty=certainty.name.lower())}
    return dataset


def _event(selection: Selection, asset: Asset, time: str, mark: str) -> JsonObject:
    store, dataset = selection.store, _identity(selection, asset)
    fields = [
        {"name": unquoted(column.name)} | ({"type": column.type} if column.type else {})
        for column in store.columns.of(asset)
    ]
    facets = {"schema": _facet("SchemaDatasetFacet", fields=fields)} if fields else {}
    sources, edges = selection.sources_of(asset), selection.column_edges_into(asset)
    if gaps := selection.gaps_at(asset):
        facets[GAPS_FACET] = _facet("DatasetFacet", **gaps)
    common = {"eventTime": time, "producer": _PRODUCER}
    if not sources and not edges:
        return {
            **common,
            "schemaURL": f"{_SPEC}/{_CORE_SCHEMA}#/$defs/DatasetEvent",
            "dataset": dataset | {"facets": {_WORKSPACE_FACET: _facet("DatasetFacet", madeBy=mark), **facets}},
        }
    if edges:
        facets["columnLineage"] = _column_lineage(selection, edges)
    proofs = {proof.operation: proof for proof in selection.proofs_into(asset)}
    code = [store.snippet(place) for place in store.evidence(proofs.values()) if place.file.lower().endswith(".sql")]
    return {
        **common,
        "schemaURL": f"{_SPEC}/{_CORE_SCHEMA}#/$defs/RunEvent",
        "eventType": "COMPLETE",
        "run": {
            "runId": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{NAMESPACE}/{asset.id}/{time}")),
            "facets": {_WORKSPACE_FACET: _facet("RunFacet", madeBy=mark)},
        },
        "job": {
            "namespace": NAMESPACE,
            "name": f"make {asset.id}",
            "facets": {"sql": _facet("SQLJobFacet", query=";\n\n".join(code))} if code else {},
        },
        "inputs": [_input(selection, source, asset) for source in sources],
        "outputs": [dataset | {"facets": facets}],
    }


def _column_lineage(selection: Selection, edges: list[ColumnEdge]) -> JsonObject:
    by_column: dict[str | None, list[JsonObject]] = {}
    for edge in edges:
        doubt = {"description": DESCRIPTIONS[edge.certainty]} if edge.certainty else {}
        steps = [
            {"type": "DIRECT" if effect in DIRECT_EFFECTS else "INDIRECT", "subtype": effect.upper(), **doubt}
            for effect in named_effects(edge.effects)
        ]
        source = _identity(selection, selection.assets[edge.source]) | {"field": unquoted(edge.source_column)}
        by_column.setdefault(edge.target_column, []).append(source | {"transformations": steps})
    rows = by_column.pop(None, [])
    fields = {unquoted(column or ""): {"inputFields": inputs} for column, inputs in by_column.items()}
    return _facet("ColumnLineageDatasetFacet", fields=fields, dataset=rows)
