"""Programs as they are to be linked: as they were cached, and then as other programs change them."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from lineage_core.linking.calls.workspace import FollowedCalls, WorkspaceCalls
from lineage_core.linking.kept import linking_rules
from lineage_core.linking.outline import ProgramOutline, outline_of
from lineage_core.linking.path_tables import PathTables, SettledPaths
from lineage_core.linking.program import LinkSummary
from lineage_core.model import Program, SourceId
from lineage_core.model.names import Fold
from lineage_core.model.shared_spans import with_spans_restored
from lineage_core.store.cache_writer import CacheWriter

OUTLINE = msgspec.msgpack.Decoder(ProgramOutline)


class CachedProgram(NamedTuple):
    """What linking knows of a program before it opens the parse cache."""

    digest: str
    """Of its facts and their sources."""
    sources: Sequence[SourceId]


def digest_of(value: object) -> str:
    """Changes whenever the value does."""
    return hashlib.sha256(msgspec.msgpack.encode(value)).hexdigest()


class PreparedPrograms:
    """By label, the digests, sources and outlines of the programs that have been added."""

    def __init__(self, cache: CacheWriter, stored: Callable[[str], LinkSummary | None], fold: Fold) -> None:
        """`stored` gives a program's summary from the last refresh."""
        self._cache, self._stored, self._fold = cache, stored, fold
        self.digests: dict[str, str] = {}
        self.sources: dict[str, Sequence[SourceId]] = {}
        self.own_sources: dict[str, int] = {}
        """How many of its sources its reader opened. Linking adds the others."""
        self.outlines: dict[str, ProgramOutline] = {}
        self.followed: dict[str, FollowedCalls] = {}
        self.call_groups: list[list[str]] = []
        self.opened: set[str] = set()
        """The programs of which a step over the whole workspace needed more than the outline."""
        self._loaders: dict[str, Callable[[str], Program]] = {}

    def add(self, programs: Mapping[str, CachedProgram], paths: SettledPaths | None = None) -> SettledPaths:
        """Add some whole groups of callers, given the workspace's `paths`; or all programs, and settle those."""
        outlines = {label: OUTLINE.decode(self._cache.outline(label)) for label in sorted(programs)}
        for label in outlines:
            self.digests[label], self.sources[label] = programs[label]
            self.own_sources[label] = len(self.sources[label])
        if paths is None:
            paths = SettledPaths.of(outlines, self._open_cached, self._fold)
        path_tables = PathTables(dict(outlines), paths, self._as_cached, self._fold)
        # From here on, a query whose path names a table is known only as the one that fills it.
        for label, outline in path_tables.changed_outlines().items():
            self.digests[label] = digest_of([self.digests[label], paths.tables.get(label), outline.diagnostics])
            outlines[label] = outline
        self.outlines |= outlines
        self._follow_calls(outlines, path_tables.program)
        return paths

    def _follow_calls(self, outlines: Mapping[str, ProgramOutline], load: Callable[[str], Program]) -> None:
        """From here on, a program that defines or calls routines is known only with its calls followed."""

        def stored(label: str) -> FollowedCalls | None:
            summary = self._stored(label)
            return summary.calls if summary else None

        callers = {label: (self.digests[label], self.sources[label]) for label in outlines if outlines[label].routines}
        calls = WorkspaceCalls(outlines, callers, load, self._fold)
        calls.follow(stored, linking_rules(self._fold))
        self.followed |= calls.followed
        self.call_groups += calls.groups
        self._loaders |= dict.fromkeys(outlines, calls.program)
        for label, followed in calls.followed.items():
            self.digests[label], self.sources[label] = followed.facts, followed.sources
            self.outlines[label] = followed.outline

    def reword(self, label: str, program: Program, sources: Iterable[SourceId] = ()) -> None:
        """From here on, the program is known only as it is given here. `sources` are all of them, if it has more."""
        self.opened.add(label)
        self.sources[label] = tuple(sources or self.sources[label])
        self.digests[label] = digest_of([program, self.sources[label]])
        self.outlines[label], self._loaders[label] = outline_of(program), lambda _: program

    def load(self, label: str) -> Program:
        """A program's facts as they are to be linked."""
        return self._loaders[label](label)

    def open(self, label: str) -> Program:
        """As `load`, for a step whose outcome may bear on other programs."""
        self.opened.add(label)
        return self.load(label)

    def _open_cached(self, label: str) -> Program:
        self.opened.add(label)
        return self._as_cached(label)

    def _as_cached(self, label: str) -> Program:
        return with_spans_restored(msgspec.msgpack.decode(self._cache.facts(label), type=Program))
