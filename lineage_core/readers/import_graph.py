"""Which files import which, going by the notes of their surveys alone. A wrong guess only costs some reading."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lineage_core.readers.catalog import Entry

IMPORTS = "imports:"
"""A note's prefix. A module's path follows, with no ending: `jobs/common`, or `./common` from the file's folder."""

MOVES_DATA = "moves data"
"""The note of a file that itself uses a data library."""

HAS_FRAMES = "has frames"
"""In its place, the note of a file that uses only pandas or the like, which may just compute."""

NAMES_ACCESS = "names access"
"""The note of a file that names a reader or a writer of such a library."""

_PACKAGE_FILE = "/__init__"


class ImportGraph:
    """The imports between the files of a workspace, by label."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._entries = list(entries)
        self._paths = {entry.label: _module_path(entry) for entry in self._entries if entry.path.endswith(".py")}
        self._packages = {self._paths[entry.label] for entry in self._entries if entry.path.endswith("__init__.py")}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_path: dict[str, list[str]] = defaultdict(list)
        self._tops: dict[str, list[tuple[str, str]]] = {}
        for label, path in self._paths.items():
            self._by_path[path].append(label)
            self._by_name[posixpath.basename(path)].append(label)
        self._importers: dict[str, dict[str, None]] = defaultdict(dict)
        for entry in self._entries:
            for imported in self._imported_by(entry):
                self._importers[imported][entry.label] = None

    def _imported_by(self, entry: Entry) -> Iterator[str]:
        folder = posixpath.dirname(entry.file.replace("\\", "/"))
        for path in (note.removeprefix(IMPORTS) for note in entry.notes if note.startswith(IMPORTS)):
            beside = posixpath.normpath(f"{folder}/{path}")
            if path.startswith("."):
                yield from self._by_path.get(beside, ())
                continue
            tops = self._tops_of(path)
            near = [label for label, top in tops if f"{folder}/".startswith(f"{top}/")]
            # Any folder may be on the path. A package hardly is, as `pip/_vendor` is not for `rich/console`.
            on_a_path = [label for label, top in tops if top not in self._packages]
            yield from near + on_a_path or [label for label, _ in tops if "/" in path]

    def _tops_of(self, path: str) -> list[tuple[str, str]]:
        """The modules whose paths end so, each with the folder from which an import would find it."""
        if path not in self._tops:
            paths = ((label, self._paths[label]) for label in self._by_name.get(posixpath.basename(path), ()))
            self._tops[path] = [
                (label, found[: -len(path) - 1]) for label, found in paths if found.endswith(f"/{path}")
            ]
        return self._tops[path]

    def is_imported(self, label: str) -> bool:
        """Whether any other file imports this one."""
        return any(importer != label for importer in self._importers.get(label, ()))

    def importers(self, labels: Iterable[str]) -> list[str]:
        """These files, and then those that import any of them, directly or not, nearest first."""
        found = list(labels)
        seen = set(found)
        for label in found:
            new = [importer for importer in self._importers.get(label, ()) if importer not in seen]
            seen.update(new)
            found += new
        return found

    @cached_property
    def reaching_data(self) -> frozenset[str]:
        """The files that use a data library, or whose imports may lead through one to a file or a table."""
        frames = self._noted(HAS_FRAMES)
        moving_frames = set(self.importers(frames)).intersection(self.importers(self._noted(NAMES_ACCESS)))
        return frozenset({*self.importers(self._noted(MOVES_DATA)), *frames, *moving_frames})

    def _noted(self, note: str) -> list[str]:
        return [entry.label for entry in self._entries if note in entry.notes]


def _module_path(entry: Entry) -> str:
    return entry.file.replace("\\", "/").removesuffix(".py").removesuffix(_PACKAGE_FILE)
