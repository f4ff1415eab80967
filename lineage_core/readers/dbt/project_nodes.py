"""Finds a project's nodes, and works out as much of each one's config as names its table."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lineage_core.model import InputError, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.catalog import Entry
from lineage_core.readers.dbt import surveys
from lineage_core.readers.dbt.configs import TEMPLATE_KEYS, folder_layers, layer_of, merged
from lineage_core.readers.dbt.constant_names import as_bool
from lineage_core.readers.dbt.context import Configured, DbtContext, notes_of
from lineage_core.readers.dbt.nodes import DbtNode
from lineage_core.readers.dbt.properties import SECTIONS, NodeEntry
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.templates import Unknown, blocks_in
from lineage_core.readers.yaml_files import map_in

if TYPE_CHECKING:
    from lineage_core.readers.dbt.project_environment import ProjectEnvironment

DEPENDS_ON_RUN = "enabled by a run"
"""A key of the config. It is true if `enabled` is worked out, so that another run may give it another value."""

_NEVER_ENABLED = lazy_regex(r"""enabled["']?\s*[=:]\s*[Ff]alse\s*[,)}]""")
_SECTIONS = {**{kind: (section,) for kind, section in SECTIONS.items()}, "test": ("tests", "data_tests")}


class ProjectNodes:
    """The nodes of one project.

    A model's file is not opened for another model's sake, so editing its query leaves that model's reading cached.
    """

    def __init__(self, environment: ProjectEnvironment) -> None:
        self._environment, self._project = environment, environment.project
        self._projects, self._lookup = environment.projects, environment.lookup

    def called(self, name: str, version: str) -> list[DbtNode]:
        """The nodes that `ref` may mean. There may be several, of which dbt wants all but one disabled."""
        described, _ = self._entry("model", name)
        stems = [name]
        if described and described.version:
            wanted = [entry for entry in described.versions() if version in ("", entry.number)]
            stems = [wanted[0].file_stem, name] if wanted else []
        for stem in stems:
            files = [entry for suffix in (".sql", ".py", ".csv") for entry in self._lookup.all_named(stem + suffix)]
            nodes = [self.in_file(entry) for entry in files if self._kind_of(entry) in ("model", "seed")]
            if nodes := [node for node in nodes if node.name == name] or nodes:
                return nodes
        return list(self._snapshots_called(name))

    def in_file(self, entry: Entry) -> DbtNode:
        """The node of a file. A template outside dbt's folders is never run, as an analysis is not."""
        place = self._project.place_of(entry)
        kind, path = place or ("analysis", posixpath.basename(entry.path))
        stem = posixpath.splitext(posixpath.basename(path))[0]
        if self._projects.is_ignored(entry, self._project):
            return DbtNode(kind, self._project.name, stem, {"enabled": False}, path=path)
        return self._configured(kind, stem, path, self._naming_template(entry) if kind != "seed" else None)

    def with_whole_config(self, node: DbtNode, entry: Entry) -> DbtNode:
        """A node from `in_file`, with all the config that its file states. This takes opening the file."""
        if not entry.path.lower().endswith(".sql"):
            return node
        part = surveys.configuring_part(self._template(entry).text)
        stated = self._config_in(MappedText.at(Span(1, 1), part), node) if part else {}
        return replace(node, config=merged([node.config, stated]))

    def snapshot(self, entry: Entry, name: str, body: MappedText | None) -> DbtNode:
        """The node of a `snapshot` block, or with no body that of an entry in a YAML file."""
        place = self._project.place_of(entry)
        return self._configured("snapshot", name, place.path if place else "", body)

    def is_read(self, node: DbtNode) -> bool:
        """Whether it is enabled, or a variable or the target can enable it without its meeting a namesake."""
        if node.config.get("enabled", True):
            return True
        if not node.config.get(DEPENDS_ON_RUN) or self._project.installed_in:
            return False
        return not any(rival.config.get("enabled", True) for rival in self.called(node.name, node.version))

    def _kind_of(self, entry: Entry) -> str:
        place = self._project.place_of(entry) if entry.format.startswith("dbt ") else None
        return place.kind if place and not self._projects.is_ignored(entry, self._project) else ""

    def _snapshots_called(self, name: str) -> Iterator[DbtNode]:
        for entry in filter(self._kind_of, self._lookup.all_noted(surveys.SNAPSHOT + name)):
            blocks = blocks_in(self._template(entry), "snapshot") if entry.path.lower().endswith(".sql") else []
            yield self.snapshot(entry, name, next((block.body for block in blocks if block.name == name), None))

    def _entry(self, kind: str, name: str) -> tuple[NodeEntry | None, int]:
        """The YAML entry for a name or for the stem of a file, and its file's position among the sources."""
        for entry in filter(self._kind_of, self._lookup.all_noted(surveys.DESCRIBED + name)):
            properties, source = self._projects.properties_for(entry, name)
            # dbt only warns of a seed that is described under `models`.
            if found := properties.entries.get((kind, name)) or properties.entries.get(("model", name)):
                return found, source
        return None, 0

    def _template(self, entry: Entry) -> MappedText:
        with suppress(InputError):  # The file's own reading reports this.
            file = self._projects.open(entry)
            return MappedText.of(file.text, file.position)
        return MappedText.at(Span(1, 1), "")

    def _naming_template(self, entry: Entry) -> MappedText | None:
        """As much of a file as it takes to know its table's name."""
        if entry.label in self._configured_by_macros and entry.path.lower().endswith(".sql"):
            return self._template(entry)
        parts = self._lookup.notes_of(entry, surveys.NAMING)
        return MappedText.at(Span(1, 1), parts[0]) if parts else None

    @cached_property
    def _configured_by_macros(self) -> set[str]:
        """The labels of the files that call a macro whose own call of `config` names a table."""
        lookup = self._lookup
        files = lookup.all_noted(surveys.CONFIGURING_MACROS)
        macros = (name for entry in files for name in lookup.notes_of(entry, surveys.CONFIGURES))
        return {entry.label for name in macros for entry in lookup.all_noted(surveys.CALLS + name)}

    def _configured(self, kind: str, stem: str, path: str, template: MappedText | None) -> DbtNode:
        entry, source = self._entry(kind, stem) if kind in SECTIONS else (None, 0)
        node = DbtNode(kind, self._project.name, stem, path=path)
        layers = []
        if entry:
            node = replace(node, name=entry.name, version=entry.number, properties=entry.merged())
            file = list(self._lookup.sources.values())[source].entry
            node = replace(node, described_at=(file.label, entry.whole.lines[0]))
            layers = [layer_of(map_in(part, "config"), source) for part in (entry.whole, entry.version)]
            if any(key in layer for layer in layers for key in TEMPLATE_KEYS):
                self._lookup.open(file)  # A hook has lines in the file, so more than the entry counts.
        layers = [*self._folder_layers(node, is_root=False), *layers]
        overrides = list(self._folder_layers(node, is_root=True)) if self._project.installed_in else []
        node = replace(node, config=self._rendered(node, merged([*layers, *overrides])))
        if template is None:
            return node
        overridden = {key for layer in overrides for key in layer}
        own = {key: value for key, value in self._stated_in(template, node).items() if key not in overridden}
        return replace(node, config={**node.config, **own})

    def _folder_layers(self, node: DbtNode, *, is_root: bool) -> Iterator[dict[str, Any]]:
        project = self._project.root if is_root else self._project
        for section in _SECTIONS.get(node.kind, ()):
            yield from folder_layers(map_in(project.settings, section), node.fqn, project.source)

    def _rendered(self, node: DbtNode, config: Mapping[str, Any]) -> dict[str, Any]:
        rendered = dict(config)
        for key, value in config.items():
            if isinstance(value, str) and "{" in value:
                rendered[key] = DbtContext(self._environment, node, parsing=True).rendered(value)
        if "enabled" in config:
            rendered |= {"enabled": as_bool(rendered["enabled"]), DEPENDS_ON_RUN: "{" in str(config["enabled"])}
        return rendered

    def _config_in(self, template: MappedText, node: DbtNode) -> dict[str, Any]:
        variant = DbtContext(self._environment, node, parsing=True).expand(template)[0]
        return merged(note.config for note in notes_of(variant, Configured))

    def _stated_in(self, template: MappedText, node: DbtNode) -> dict[str, Any]:
        config = self._config_in(template, node)
        stated = {key: value for key, value in config.items() if key in surveys.NAMING_KEYS or key == "event_time"}
        if "enabled" in stated:
            stated["enabled"] = isinstance(stated["enabled"], Unknown) or as_bool(stated["enabled"])
            stated[DEPENDS_ON_RUN] = not _NEVER_ENABLED.search(template.text)
        return {key: str(value) if isinstance(value, Unknown) else value for key, value in stated.items()}
