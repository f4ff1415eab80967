"""A selection as LDF text, to paste into a language model. Ids are short, since each costs tokens."""

from __future__ import annotations

import warnings

from lineage_core.formats.ldf import LdfWarning, json_to_lineage_format
from lineage_core.graph.column_edges import ColumnEdge
from lineage_core.graph.nodes import named_effects
from lineage_core.model import ALL, VALUE_EFFECTS, Asset, Direction, Severity
from lineage_core.reports.records import JsonObject
from lineage_core.reports.selection import Selection

_MOST_SNIPPETS = 3


def render(selection: Selection) -> str:
    return _Graph(selection).text()


def is_attribute(edge: ColumnEdge) -> bool:
    """LDF has no edge for a column that decides rows, or for `*`, so the table lists it."""
    return edge.target_column in (None, ALL) or edge.source_column == ALL or VALUE_EFFECTS.isdisjoint(edge.effects)


class _Graph:
    def __init__(self, selection: Selection) -> None:
        self._selection, self._store = selection, selection.store
        self._assets: dict[tuple[str, str | None], JsonObject] = {}
        self._levels: dict[tuple[str, ...], str] = {}

    def text(self) -> str:
        selection = self._selection
        for asset in sorted(selection.assets.values(), key=lambda asset: asset != selection.around):
            self._assets[asset.id, None] = self._table(asset)
        edges = [self._edge((a.id, None), (b.id, None), "summary") for a, b, _ in selection.edges()]
        for edge in selection.column_edges:
            target = self._assets[edge.target, None]
            if is_attribute(edge):
                source = f"{selection.assets[edge.source].name}.{edge.source_column}"
                effects = " ".join(named_effects(edge.effects))
                target["attributes"].append(
                    {"name": effects, "value": source + f" > {edge.target_column}" * bool(edge.target_column)}
                )
            else:
                edges.append(self._edge((edge.source, edge.source_column), (edge.target, edge.target_column), "direct"))
        with warnings.catch_warnings(action="ignore", category=LdfWarning):
            return (
                json_to_lineage_format({"assets_in_view": list(self._assets.values()), "edges_in_view": edges}) + "\n"
            )

    def _next_id(self) -> str:
        return f"a{len(self._assets) + 1}"

    def _table(self, asset: Asset) -> JsonObject:
        is_table = not asset.id.startswith(("file:", "sha256:", "dataset:", "variable:"))
        *qualifiers, name = asset.name.split(".") if is_table else [asset.name]
        levels = [
            {
                "id": self._levels.setdefault((*qualifiers[:end],), f"p{len(self._levels) + 1}"),
                "name": part,
                "type": "Schema",
            }
            for end, part in enumerate(qualifiers, 1)
        ]
        details = self._store.assets.details(asset)
        gaps = self._store.diagnostics.bearing_on([asset], Direction.UPSTREAM, columns=True, anywhere=False)
        attributes = [{"name": "gap", "value": str(each)} for each in gaps if each.severity is not Severity.INFO]
        shown = len(self._selection.sources_of(asset))
        if shown < asset.sources and not self._selection.simplified:
            attributes.append({"name": "sources_not_shown", "value": str(asset.sources - shown)})
        return {
            "id": self._next_id(),
            "name": name,
            "type": asset.kind.title(),
            "hierarchical_path": levels,
            "is_temporary": asset.temporary,
            "tags": details.get("tags"),
            "attributes": attributes,
            "source_code_snippets": self._snippets(asset),
        }

    def _snippets(self, asset: Asset) -> list[JsonObject]:
        """A whole workspace says where the code is. A neighbourhood is small enough to quote it."""
        proofs = list({proof.operation: proof for proof in self._selection.proofs_into(asset)}.values())
        return [
            {"at": f"{each.file}:{each.start_line}"}
            | ({"code": self._store.snippet(each)} if self._selection.around else {})
            for each in self._store.evidence(proofs[:_MOST_SNIPPETS])
        ]

    def _edge(self, source: tuple[str, str | None], target: tuple[str, str | None], kind: str) -> JsonObject:
        return {"source": self._id_of(*source), "target": self._id_of(*target), "type": kind}

    def _id_of(self, asset: str, column: str | None) -> str:
        key = asset, column and self._store.fold(column)
        if key not in self._assets:
            table = self._assets[asset, None]
            path = [*table["hierarchical_path"], {name: table[name] for name in ("id", "name", "type")}]
            self._assets[key] = {"id": self._next_id(), "name": column, "type": "Column", "hierarchical_path": path}
        return str(self._assets[key]["id"])
