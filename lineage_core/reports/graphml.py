"""A selection's assets and edges as GraphML, for tools such as yEd and Gephi."""

from __future__ import annotations

import re

from lineage_core.reports.selection import Selection

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def render(selection: Selection) -> str:
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph()
    for asset in selection.assets.values():
        columns = ", ".join(column.name for column in selection.store.columns.of(asset))
        graph.add_node(asset.id, label=asset.name, kind=asset.kind, temporary=asset.temporary, columns=columns)
    for source, target, edge in selection.edges():
        places = (f"{each.file}:{each.start_line}" for each in selection.store.evidence(edge["proofs"]))
        graph.add_edge(source.id, target.id, inferred=bool(edge["certainty"]), evidence=" ".join(dict.fromkeys(places)))
    text = "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', *nx.generate_graphml(graph), ""])
    return _NOT_IN_XML.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
