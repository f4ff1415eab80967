"""The dbt projects of a workspace, as one reading sees them. Every file is reached through its `Lookup`."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from pathspec import GitIgnoreSpec

from lineage_core.model import InputError
from lineage_core.model.text import Text, decode
from lineage_core.readers.catalog import Entry
from lineage_core.readers.dbt.layout import PROJECT_FILE, PlaceInProject, ProjectLayout
from lineage_core.readers.dbt.properties import Properties, properties_in
from lineage_core.readers.dbt.surveys import REACHES_OUT
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.yaml_files import YamlMap


@dataclass(frozen=True, eq=False)
class DbtProject:
    """A folder with a dbt_project.yml."""

    folder: str
    """Its absolute path, with forward slashes."""
    settings: YamlMap
    layout: ProjectLayout
    source: int = 0
    """The position of its dbt_project.yml among the reading's sources."""
    installed_in: DbtProject | None = None
    """The project that has it among its packages."""

    @property
    def name(self) -> str:
        """The name that other projects know it by."""
        return str(self.settings.get("name") or posixpath.basename(self.folder))

    @property
    def root(self) -> DbtProject:
        """The project in which dbt is run to build this one's models."""
        return self.installed_in or self

    def place_of(self, entry: Entry) -> PlaceInProject | None:
        """Which of its folders a file is in."""
        location = _location(entry)
        is_inside = location.startswith(f"{self.folder}/")
        path = location[len(self.folder) + 1 :] if is_inside else posixpath.relpath(location, self.folder)
        return self.layout.place_of(path)


class Projects:
    """Finds projects and opens their files. A project is opened only when something needs it."""

    def __init__(self, lookup: Lookup) -> None:
        self.lookup = lookup
        self._entries = {
            posixpath.dirname(_location(entry)): entry for entry in lookup.all_named(PROJECT_FILE) if entry.format
        }
        self._projects: dict[str, DbtProject] = {}

    def of(self, entry: Entry) -> DbtProject:
        """The project that a file belongs to. A file that is in none is taken for a project of its own."""
        location = _location(entry)
        around = self._around(location)
        if around and (around.place_of(entry) or entry == self._entries[around.folder]):
            return around
        sharing = (project for project in self._reaching_out() if project.place_of(entry))
        return next(sharing, around) or self._at(posixpath.dirname(location))

    def nearest_first(self, entries: Iterable[Entry], near: DbtProject) -> Iterator[tuple[DbtProject, Entry]]:
        """Files with their projects: those of `near`, of its root, of that root's packages, and then the rest."""
        placed = [(near if self._is_shared_with(near, entry) else self.of(entry), entry) for entry in entries]

        def remoteness(pair: tuple[DbtProject, Entry]) -> tuple[bool, ...]:
            project = pair[0]
            return project is not near, project is not near.root, project.root is not near.root, project.root != project

        return (pair for pair in sorted(placed, key=remoteness) if not self.is_ignored(pair[1], pair[0]))

    def is_ignored(self, entry: Entry, project: DbtProject) -> bool:
        """Whether the project's .dbtignore hides a file from dbt."""
        rules = self.lookup.at(f"{project.folder}/.dbtignore")
        with suppress(InputError, ValueError):
            path = _location(entry).removeprefix(f"{project.folder}/")
            return rules is not None and _ignore_rules(self.open(rules).text.text).match_file(path)
        return False

    def label_of(self, project: DbtProject) -> str:
        """Its folder's path in the workspace, which tells apart projects of one name."""
        entry = self._entries.get(project.folder)
        return (entry and posixpath.dirname(entry.label)) or project.name

    def open(self, entry: Entry) -> SourceFile:
        """Open a file that many models need, without decoding it anew for each. Raises `InputError`."""
        is_open = entry.label in self.lookup.sources
        file = self.lookup.open(entry)
        if not is_open:
            file.data, file.text = _decoded(file.data, self.lookup.settings.encoding)
        return file

    def properties(self, entry: Entry) -> tuple[Properties, int]:
        """A YAML file and its position among the sources. A faulty one is empty; its own reading says why."""
        with suppress(InputError):
            file = self.open(entry)
            return properties_in(file.text.text), file.position
        return Properties(YamlMap()), 0

    def properties_for(self, entry: Entry, *key: str) -> tuple[Properties, int]:
        """As `properties`, for a caller that uses only one of the file's `excerpts`, and none of its lines."""
        with self.lookup.excerpting(entry) as taken:
            properties, source = self.properties(entry)
            if key in properties.excerpts:
                taken.append(properties.excerpts[key])
        return properties, source

    def _is_shared_with(self, project: DbtProject, entry: Entry) -> bool:
        is_outside = not _location(entry).startswith(f"{project.folder}/")
        return project.layout.reaches_out and is_outside and project.place_of(entry) is not None

    def _reaching_out(self) -> Iterator[DbtProject]:
        return (self._at(posixpath.dirname(_location(entry))) for entry in self.lookup.all_noted(REACHES_OUT))

    def _around(self, location: str) -> DbtProject | None:
        folders = [folder for folder in self._entries if location.startswith(f"{folder.rstrip('/')}/")]
        return self._at(max(folders, key=len)) if folders else None

    def _at(self, folder: str) -> DbtProject:
        if folder not in self._projects:
            entry = self._entries.get(folder)
            properties, source = self.properties(entry) if entry else (Properties(YamlMap()), 0)
            outer = self._around(folder) if entry else None
            place = outer.place_of(entry) if outer and entry else None
            installed_in = outer if place and place.kind == "package" else None
            self._projects[folder] = DbtProject(folder, properties.document, _layout(properties), source, installed_in)
        return self._projects[folder]


def _location(entry: Entry) -> str:
    return entry.file.replace(os.sep, "/")


@lru_cache(maxsize=256)
def _layout(properties: Properties) -> ProjectLayout:
    return ProjectLayout.of(properties.document)


@lru_cache(maxsize=256)
def _ignore_rules(text: str) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(text.split("\n"))


@lru_cache(maxsize=2048)
def _decoded(data: bytes, encoding: str) -> tuple[bytes, Text]:
    """The bytes are shared too, so that a worker sends them back once for a batch of models."""
    return data, decode(data, encoding)
