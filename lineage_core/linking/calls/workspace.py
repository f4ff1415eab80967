"""The programs of a workspace with their calls followed. A group that has not changed is not followed again."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import msgspec

from lineage_core.linking.calls.bodies import CallingProgram
from lineage_core.linking.outline import ProgramOutline, outline_of
from lineage_core.model import Program, SourceId
from lineage_core.model.names import Fold
from lineage_core.model.record import Record


class FollowedCalls(Record, frozen=True):
    """What is kept of a program whose calls were followed."""

    group: str
    """A digest of the facts of all the programs in its group."""
    facts: str
    """A digest of its own facts afterwards."""
    outline: ProgramOutline
    sources: tuple[SourceId, ...]
    """Its own files, and then those of other programs that its proofs cite."""


class WorkspaceCalls:
    """Stands between the parse cache and the linker. Programs that define and call no routine pass through it."""

    def __init__(
        self,
        outlines: Mapping[str, ProgramOutline],
        programs: Mapping[str, tuple[str, Sequence[SourceId]]],
        load: Callable[[str], Program],
        fold: Fold,
    ) -> None:
        """`programs` has a digest of each caller's facts and their sources, and `load` gives those facts."""
        self._programs, self._load, self._fold = programs, load, fold
        self.groups = _groups(outlines)
        self._group_of = {label: group for group in self.groups for label in group}
        self._rewritten: dict[str, Program] = {}
        self.followed: dict[str, FollowedCalls] = {}

    def follow(self, stored: Callable[[str], FollowedCalls | None], version: object) -> None:
        """Fill `followed`, from what is `stored` where that still holds. `version` is whatever else it rests on."""
        for group in self.groups:
            digest = _digest([version, [(label, self._programs[label][0]) for label in group]])
            kept = {label: old for label in group if (old := stored(label)) and old.group == digest}
            if len(kept) == len(group):
                self.followed |= kept
                continue
            for home in self._rewrite(group):
                program, sources = self._rewritten[home.label], tuple(home.sources)
                facts = _digest([program, sources])
                self.followed[home.label] = FollowedCalls(digest, facts, outline_of(program), sources)

    def program(self, label: str) -> Program:
        """A program's facts as they are to be linked."""
        if label not in self._group_of:
            return self._load(label)
        if label not in self._rewritten:
            self._rewrite(self._group_of[label])
        return self._rewritten[label]

    def _rewrite(self, group: Sequence[str]) -> list[CallingProgram]:
        from lineage_core.linking.calls.group import follow_calls  # Slow to import, and often not needed.

        homes = [CallingProgram(label, self._load(label), list(self._programs[label][1])) for label in group]
        self._rewritten |= follow_calls(homes, self._fold)
        return homes


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(value)).hexdigest()


def _groups(outlines: Mapping[str, ProgramOutline]) -> list[list[str]]:
    """The programs that are joined by the names of the routines that they define and call."""
    by_routine = defaultdict(list)
    for label, outline in outlines.items():
        for routine in outline.routines:
            by_routine[routine].append(label)
    groups, seen = [], set()
    for first, outline in outlines.items():
        if first in seen or not outline.routines:
            continue
        group = [first]
        seen.add(first)
        for label in group:
            for routine in outlines[label].routines:
                fresh = [other for other in by_routine.pop(routine, ()) if other not in seen]
                seen.update(fresh)
                group += fresh
        groups.append(sorted(group))
    return groups
