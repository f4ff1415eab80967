"""dbt's `graph`, by which a template picks models by their name, tags or `meta`. It has no tests or exposures."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.catalog import Entry
from lineage_core.readers.dbt import surveys
from lineage_core.readers.dbt.context import node_fields, plain_copy
from lineage_core.readers.dbt.naming import relation_of_source
from lineage_core.readers.dbt.nodes import DbtNode
from lineage_core.readers.dbt.properties import SourceTable, stated
from lineage_core.readers.dbt.relations import DbtRelation
from lineage_core.readers.templates import current_rendering

if TYPE_CHECKING:
    from lineage_core.readers.dbt.project_environment import ProjectEnvironment

_VERSION = lazy_regex(r"_v\d")
_NOT_WORKED_OUT = frozenset({"depends_on", "refs", "sources", "raw_code", "raw_sql", "compiled_code", "checksum"})


class GraphNode:
    """One node. Its name is known at once. Other fields take its files, which only then become the reading's."""

    def __init__(self, node: DbtNode, more: Callable[[], Mapping[str, object]]) -> None:
        self.name, self.unique_id, self.resource_type = node.name, node.unique_id, node.kind
        self.package_name, self._more = node.package, cache(more)

    def __getitem__(self, key: str) -> object:
        if key in ("name", "unique_id", "resource_type", "package_name"):
            return getattr(self, key)
        if key in _NOT_WORKED_OUT:
            return current_rendering().unknown_result(f"node.{key}")
        return self._more()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._more())

    def get(self, key: str, default: object = None) -> object:
        """As a mapping's."""
        try:
            return self[key]
        except KeyError:
            return default


def graph_nodes(environment: ProjectEnvironment) -> dict[str, Any]:
    """The models, seeds and snapshots of the root project and its packages, by id."""
    nodes = {}
    for owner, entry, kind in _files(environment, "dbt model", "dbt python", "dbt seed", "dbt properties"):
        for name in environment.lookup.notes_of(entry, surveys.SNAPSHOT) if kind == "snapshot" else ():
            node = DbtNode("snapshot", owner.project.name, name)
            nodes[node.unique_id] = GraphNode(node, partial(_snapshot_fields, owner, name))
        if kind in ("model", "seed") and entry.format != "dbt properties":
            stem = posixpath.splitext(posixpath.basename(entry.path))[0]
            node = owner.nodes.in_file(entry) if _VERSION.search(stem) else DbtNode(kind, owner.project.name, stem)
            nodes[node.unique_id] = GraphNode(node, partial(_file_fields, owner, entry))
    return nodes


def graph_sources(environment: ProjectEnvironment) -> dict[str, Any]:
    """The tables of their sources, by id."""
    sources = {}
    for owner, entry, _ in _files(environment, "dbt properties"):
        if environment.lookup.notes_of(entry, surveys.SOURCE):
            for (source, name), table in owner.projects.properties(entry)[0].source_tables.items():
                key = f"source.{owner.project.name}.{source}.{name}"
                sources[key] = _source_fields(owner, table) | {"unique_id": key}
    return sources


def _files(environment: ProjectEnvironment, *formats: str) -> Iterator[tuple[ProjectEnvironment, Entry, str]]:
    for entry in (entry for name in formats for entry in environment.lookup.all_of_format(name)):
        project = environment.projects.of(entry)
        if project.root is environment.project.root and (place := project.place_of(entry)):
            yield environment.beside(project), entry, place.kind


def _file_fields(owner: ProjectEnvironment, entry: Entry) -> dict[str, object]:
    node = owner.nodes.in_file(entry)
    return node_fields(owner.nodes.with_whole_config(node, entry)) | _place(owner.relation_of(node))


def _snapshot_fields(owner: ProjectEnvironment, name: str) -> dict[str, object]:
    node = owner.nodes.called(name, "")[0]
    return node_fields(node) | _place(owner.relation_of(node))


def _source_fields(owner: ProjectEnvironment, entry: SourceTable) -> dict[str, object]:
    source, table = entry
    properties = {"description": table.get("description", ""), "columns": entry.columns()}
    config = {key: stated(table, key) for key in ("meta", "tags") if stated(table, key)}
    fields = node_fields(DbtNode("source", owner.project.name, str(table["name"]), config, properties=properties))
    fields |= {"source_name": source["name"], "source_meta": plain_copy(stated(source, "meta") or {})}
    return fields | _place(relation_of_source(entry, owner))


def _place(relation: DbtRelation) -> dict[str, object]:
    names = dict.fromkeys(("alias", "identifier"), relation.identifier)
    return {"database": relation.database, "schema": relation.schema, "relation_name": str(relation), **names}
