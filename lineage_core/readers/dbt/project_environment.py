"""Answers a template's questions from the files of its project."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from lineage_core.model import InputError
from lineage_core.readers.dbt import surveys
from lineage_core.readers.dbt.graph import graph_nodes, graph_sources
from lineage_core.readers.dbt.manifest_hints import ManifestHints
from lineage_core.readers.dbt.naming import relation_of, relation_of_source
from lineage_core.readers.dbt.nodes import DbtNode
from lineage_core.readers.dbt.project_dialect import stated_adapter
from lineage_core.readers.dbt.project_nodes import ProjectNodes
from lineage_core.readers.dbt.projects import DbtProject, Projects
from lineage_core.readers.dbt.properties import stated
from lineage_core.readers.dbt.relations import DbtRelation
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.templates import TemplateBlock, blocks_in
from lineage_core.readers.yaml_files import items_in, map_in, maps_in


class ProjectEnvironment:
    """The `DbtEnvironment` of one project's nodes. It lasts for one reading."""

    def __init__(
        self, projects: Projects, project: DbtProject, others: dict[DbtProject, ProjectEnvironment] | None = None
    ) -> None:
        self.projects, self.project, self.lookup = projects, project, projects.lookup
        self.nodes = ProjectNodes(self)
        self._others = {} if others is None else others
        self._others[project] = self
        self._refs: dict[tuple[str, str, str], DbtRelation | None] = {}
        self.event_times: dict[DbtRelation, str] = {}
        """The `event_time` column of each table that `ref` or `source` has given, if it has one."""
        self._graph: dict[str, Mapping[str, Any]] = {}
        self._macros: dict[tuple[str, str], tuple[str, TemplateBlock] | None] = {}

    @staticmethod
    def of(source: SourceFile, lookup: Lookup) -> ProjectEnvironment:
        """The environment of the project that a file belongs to."""
        projects = Projects(lookup)
        return ProjectEnvironment(projects, projects.of(source.entry))

    def beside(self, project: DbtProject) -> ProjectEnvironment:
        """The environment of another project, or of an installed package."""
        return self._others.get(project) or ProjectEnvironment(self.projects, project, self._others)

    @property
    def root_package(self) -> str:
        """The name of the project in which dbt is run."""
        return self.project.root.name

    @cached_property
    def hints(self) -> ManifestHints:
        """What the manifest of the project in which dbt is run adds to the files."""
        return ManifestHints(self.project.root.name, self.project.root.folder, self.lookup)

    @cached_property
    def adapter(self) -> tuple[str, str]:
        """The adapter that the settings or the project's files name, and the reason to show. Both may be empty."""
        return stated_adapter(self.projects, self.project.root, self.hints.target.get("target.type", ""))

    @cached_property
    def given(self) -> Mapping[str, str]:
        """The `[variables]` of the settings, the adapter, and the target that a manifest was made for."""
        known = {"target.type": self.adapter[0]} if self.adapter[0] else {}
        return {**self.hints.target, **known, **self.lookup.settings.variables}

    @cached_property
    def variables(self) -> Sequence[Mapping[str, Any]]:
        """The root project's values come before a package's, and those for one package before those for all."""
        scopes = (map_in(project.settings, "vars") for project in dict.fromkeys([self.project.root, self.project]))
        return [values for scope in scopes for values in (map_in(scope, self.project.name), scope)]

    def relation_of(self, node: DbtNode) -> DbtRelation:
        """The table that dbt builds for one of this project's nodes."""
        return relation_of(node, self)

    def ref(self, package: str, name: str, version: str) -> DbtRelation | None:
        """The nearest node of this name that is enabled, or else the nearest that is not."""
        key = package, name, version
        if key not in self._refs:
            found = list(self._nodes_called(package, name, version))
            enabled = (pair for pair in found if pair[1].config.get("enabled", True))
            owner, node = next(enabled, found[0]) if found else (self, None)
            self._refs[key] = owner.relation_of(node) if node else self.hints.ref(package, name, version)
            if node and node.config.get("event_time"):
                self.event_times[owner.relation_of(node)] = str(node.config["event_time"])
        return self._refs[key]

    def _nodes_called(self, package: str, name: str, version: str) -> Iterator[tuple[ProjectEnvironment, DbtNode]]:
        entries = [entry for suffix in (".sql", ".py", ".csv") for entry in self.lookup.all_named(name + suffix)]
        entries += self.lookup.all_noted(surveys.DESCRIBED + name) + self.lookup.all_noted(surveys.SNAPSHOT + name)
        placed = self.projects.nearest_first([e for e in entries if e.format.startswith("dbt ")], self.project)
        for project in dict.fromkeys(project for project, _ in placed):
            if package in ("", project.name):
                owner = self.beside(project)
                nodes = owner.nodes.called(name, version)
                yield from ((owner, node) for node in nodes)
                if any(node.config.get("enabled", True) for node in nodes):
                    return

    def source(self, source: str, table: str) -> DbtRelation | None:
        """The nearest entry for it."""
        noted = self.lookup.all_noted(f"{surveys.SOURCE}{source}.{table}")
        for project, entry in self.projects.nearest_first(noted, self.project):
            if found := self.projects.properties_for(entry, source, table)[0].source_tables.get((source, table)):
                relation = relation_of_source(found, self.beside(project))
                if column := stated(found.table, "event_time") or stated(found.source, "event_time"):
                    self.event_times[relation] = str(column)
                return relation
        return self.hints.source(source, table)

    def macro(self, package: str, name: str) -> tuple[str, TemplateBlock] | None:
        """A plain name means a macro of the node's own package, or else of the root project."""
        if (package, name) not in self._macros:
            self._macros[package, name] = next(self._macros_called(package, name), None)
        return self._macros[package, name]

    def _macros_called(self, package: str, name: str) -> Iterator[tuple[str, TemplateBlock]]:
        for project, entry in self.projects.nearest_first(self.lookup.all_noted(surveys.MACRO + name), self.project):
            if project.name == package if package else project in (self.project, self.project.root):
                with suppress(InputError):  # The file's own reading reports this.
                    file = self.projects.open(entry)
                    for block in blocks_in(MappedText.of(file.text, file.position), "macro", "test"):
                        if name == (block.name if block.tag == "macro" else f"test_{block.name}"):
                            yield project.name, block

    def has_package(self, name: str) -> bool:
        """Whether a project of this name is among the files, installed or not."""
        return name in (self.project.name, self.root_package) or bool(self.lookup.all_noted(surveys.PROJECT + name))

    def graph(self, section: str) -> Mapping[str, Any] | None:
        """The nodes or the sources. A reading that asks is repeated whenever a file is added."""
        make = {"nodes": graph_nodes, "sources": graph_sources}.get(section)
        if make and section not in self._graph:
            self._graph[section] = make(self)
        return self._graph.get(section)

    def search_order(self, namespace: str) -> Sequence[str]:
        """As `dispatch` in dbt_project.yml says, or else the root project and then the namespace."""
        for rule in maps_in(self.project.root.settings, "dispatch"):
            if rule.get("macro_namespace") == namespace:
                return [str(package) for package, _ in items_in(rule, "search_order")]
        return [self.root_package, namespace]
