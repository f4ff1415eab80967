"""Drivers: the scripts that run other SQL files. Their notes say by name which files they may run.

That is only a guess, which decides the order of reading and who helps with it. It never decides a fact.
"""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from fnmatch import fnmatchcase
from functools import cached_property

from lineage_core.model import Settings
from lineage_core.readers.catalog import INCLUDES, RUNS, Catalog
from lineage_core.services.refresh.workers import usable_jobs
from lineage_core.store import FileState

LEAST_BYTES_FOR_HELP = 200_000
"""With less SQL to parse, a driver is done about as soon as a helper has started."""

_MOST_HELPERS = 7
"""By then the time is that of the walk through the session, which nobody can help with."""


class Drivers:
    """The files that may include others, and what they seem to run."""

    def __init__(self, states: Mapping[str, FileState]) -> None:
        self._states = states
        self._names = {
            label: [note.removeprefix(RUNS) for note in state.notes if note.startswith(RUNS)]
            for label, state in states.items()
            if INCLUDES in state.notes
        }

    def __contains__(self, label: str) -> bool:
        return label in self._names

    def nested(self) -> set[str]:
        """The drivers whose name another one has in its text."""
        named_by = defaultdict(set)
        for label, names in self._names.items():
            for name in names:
                named_by[name].add(label)
        return {label for label in self._names if named_by[_file_name(label)] - {label}}

    def needs_help(self, label: str, kept: Collection[str]) -> bool:
        """Whether a driver seems to run much SQL, itself or through others, besides the files that are `kept`."""
        reached, seen = [label], {label}
        for driver in reached:
            for name in self._names.get(driver, ()):
                found = set(self._files_called(name, driver)) - seen
                reached += found
                seen |= found
        return sum(self._states[file].size for file in reached[1:] if file not in kept) >= LEAST_BYTES_FOR_HELP

    def _files_called(self, name: str, driver: str) -> list[str]:
        if "*" not in name:
            return self._by_name.get(name, [])
        folder = posixpath.dirname(driver)
        return [label for label in self._states if label.startswith(folder) and fnmatchcase(_file_name(label), name)]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        labels = defaultdict(list)
        for label in self._states:
            labels[_file_name(label)].append(label)
        return labels


def helped(catalog: Catalog, drivers: Sequence[tuple[str, Settings]], jobs: int) -> AbstractContextManager[None]:
    """Read these drivers inside. They share the jobs that their own readings leave over."""
    helpers = min(usable_jobs(jobs) // len(drivers) - 1, _MOST_HELPERS) if drivers else 0
    if helpers < 1:
        return nullcontext()
    from lineage_core.services.refresh.reading_ahead import reading_ahead  # Few refreshes need it.

    return reading_ahead(catalog, [(catalog.entries[label], settings) for label, settings in drivers], helpers)


def _file_name(label: str) -> str:
    return posixpath.basename(label).lower()
