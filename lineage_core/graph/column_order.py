"""Which operations to follow from a column. Inside a routine the order is known; between routines it is not."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from lineage_core.graph.column_hops import HopFinder
from lineage_core.graph.nodes import Followed, Grain, Node
from lineage_core.model import ALL, Asset, Direction
from lineage_core.model.flow import READING, ProgramPosition, Use
from lineage_core.store import Store
from lineage_core.store.flow_rows import ROWS_KEY
from lineage_core.store.records import ColumnUse

WRITING = (Use.ADD, Use.CHANGE, Use.OVERWRITE)

UseSet: TypeAlias = int
"""Some of a column's uses, as a bit for each. A column can have thousands of uses, and as many versions to see them."""


def _routine(position: ProgramPosition) -> tuple[str, str]:
    return position.program, position.routine


def _epoch(position: ProgramPosition) -> tuple[str, str, int]:
    return position.program, position.routine, position.epoch


class _Overwrites:
    """The statements that change a column in every row, so that its earlier values are gone."""

    def __init__(self, uses: Iterable[ColumnUse]) -> None:
        self._in_epoch: dict[tuple[str, str, int], list[int]] = defaultdict(list)
        self._last_exposed: dict[tuple[str, str], int] = {}
        for position in (use.program_position for use in uses):
            self._in_epoch[_epoch(position)].append(position.ordinal)
            if position.exposed:
                self._last_exposed[_routine(position)] = position.ordinal

    def last_before(self, read: ProgramPosition) -> int | None:
        """The ordinal of the one that a read sees in its own routine. A read in a loop may come before any."""
        ordinals = self._in_epoch.get(_epoch(read), [])
        earlier = bisect_left(ordinals, read.ordinal)
        return ordinals[earlier - 1] if earlier and not read.unordered else None

    def first_after(self, write: ProgramPosition) -> int | None:
        """The ordinal of the one that ends a write's values in its own routine."""
        ordinals = self._in_epoch.get(_epoch(write), [])
        later = bisect_right(ordinals, write.ordinal)
        return ordinals[later] if later < len(ordinals) else None

    def outlasts_its_routine(self, write: ProgramPosition) -> bool:
        """Whether its values are still there for other routines to read."""
        return write.exposed and self._last_exposed.get(_routine(write), write.ordinal) <= write.ordinal


class OrderedUses:
    """A column's reads, or its writes, and which of them each version of the column meets."""

    def __init__(self, uses: list[ColumnUse], overwrites: Iterable[ColumnUse], *, cut_short: bool = False) -> None:
        """Both lists are in the order of programs, and of statements within them."""
        self._uses, self._overwrites, self.cut_short = uses, _Overwrites(overwrites), cut_short
        self.all: UseSet = (1 << len(uses)) - 1
        self.adding: UseSet = 0
        self.of_program: dict[str, UseSet] = defaultdict(int)
        self._of_routine: dict[tuple[str, str], UseSet] = defaultdict(int)
        self._of_epoch: dict[tuple[str, str, int], UseSet] = defaultdict(int)
        self._exposed = self._unordered = 0
        self._open: UseSet = 0
        """The writes that other routines can read, or the reads that other routines can have written for."""
        for number, use in enumerate(uses):
            self._add(1 << number, use)

    @classmethod
    def load(cls, store: Store, asset: Asset, key: str, direction: Direction, most: int) -> OrderedUses:
        """The writes of the column with this key, or downstream its reads."""
        keys = [ROWS_KEY] if key == ROWS_KEY else None if key == ALL else [key, ALL]
        found = store.columns.uses(asset, keys, WRITING if direction is Direction.UPSTREAM else READING, most + 1)
        overwrites = store.columns.uses(asset, [key], [Use.OVERWRITE], most) if found and key != ROWS_KEY else []
        return cls(found[:most], overwrites, cut_short=len(found) > most)

    def _add(self, bit: UseSet, use: ColumnUse) -> None:
        position = use.program_position
        self.of_program[position.program] |= bit
        self._of_routine[_routine(position)] |= bit
        self._of_epoch[_epoch(position)] |= bit
        if use.use is Use.ADD:
            self.adding |= bit
        if position.unordered:
            self._unordered |= bit
        if position.exposed:
            self._exposed |= bit
            if use.use in WRITING:
                is_open = self._overwrites.outlasts_its_routine(position)
            else:
                is_open = self._overwrites.last_before(position) is None
            if is_open:
                self._open |= bit

    def writes_seen_by(self, read: ProgramPosition | None) -> UseSet:
        """Those whose values can still be there. None stands for a read in some other routine."""
        if read is None:
            return self._open
        earlier = self._of_epoch.get(_epoch(read), 0) & self._before(read.program, read.ordinal)
        overwrite = self._overwrites.last_before(read)
        if overwrite is not None:
            return earlier & ~self._before(read.program, overwrite)
        if not read.exposed:
            return earlier
        return earlier | (self._exposed if read.unordered else self._open_elsewhere(read))

    def reads_seeing(self, write: ProgramPosition | None) -> UseSet:
        """Those for which its values can still be there. None stands for a write in some other routine."""
        if write is None:
            return self._open
        reads = self._of_epoch.get(_epoch(write), 0) & ~self._before(write.program, write.ordinal + 1)
        overwrite = self._overwrites.first_after(write)
        if overwrite is not None:
            reads &= self._before(write.program, overwrite + 1) | self._unordered
        if write.exposed:
            reads |= self._exposed & self._unordered
        if self._overwrites.outlasts_its_routine(write):
            reads |= self._open_elsewhere(write)
        return reads

    def _open_elsewhere(self, position: ProgramPosition) -> UseSet:
        return self._open & ~self._of_routine.get(_routine(position), 0)

    def _before(self, program: str, ordinal: int) -> UseSet:
        def place(use: ColumnUse) -> tuple[str, int]:
            return use.program_position.program, use.program_position.ordinal

        return (1 << bisect_left(self._uses, (program, ordinal), key=place)) - 1

    def numbered(self, chosen: UseSet) -> Iterator[tuple[int, ColumnUse]]:
        """Each of these uses in order, with the number of its bit."""
        while chosen:
            number = _first(chosen).bit_length() - 1
            yield number, self._uses[number]
            chosen &= chosen - 1

    def are_of_one_program(self, chosen: UseSet) -> bool:
        """True of no uses too."""
        first = next((use for _, use in self.numbered(chosen)), None)
        return first is None or not chosen & ~self.of_program[first.program_position.program]


def _first(chosen: UseSet) -> UseSet:
    return chosen & -chosen


@dataclass(frozen=True)
class Uses:
    """The reads or writes of a column that a trace follows, and those that it leaves aside."""

    among: OrderedUses
    chosen: UseSet = 0
    rivals: UseSet = 0
    """The writes that supply the column, if several programs do."""
    passes_over: bool = False
    """Some of the `rivals` are not followed."""

    @property
    def followed(self) -> list[ColumnUse]:
        """Those that are chosen."""
        return [use for _, use in self.among.numbered(self.chosen)]

    @property
    def writers(self) -> tuple[str, ...]:
        """The programs of the `rivals`."""
        return tuple(dict.fromkeys(use.program_position.program for _, use in self.among.numbered(self.rivals)))

    def new_to(self, followed: Followed) -> Uses:
        """Those that a search has yet to follow, and enough of the others to show whether the column ends here."""
        if leading_on := self.chosen & followed.leading_on:
            return replace(self, chosen=self.chosen & ~followed.uses | _first(leading_on))
        telling = _first(self.chosen & followed.copying) | _first(self.chosen & followed.narrowing)
        return replace(self, chosen=self.chosen & ~followed.idle | telling)

    def note_in(self, followed: Followed, finder: HopFinder) -> None:
        """Record that these were followed, and what they gave."""
        followed.uses |= self.chosen
        if finder.leading_on:
            followed.leading_on |= self._within(finder.leading_on)
        else:
            followed.idle |= self.chosen
            followed.copying |= self._within(finder.copying)
            followed.narrowing |= self._within(finder.narrowing)

    def _within(self, operations: Collection[int]) -> UseSet:
        return sum(1 << number for number, use in self.among.numbered(self.chosen) if use.operation in operations)


def uses_to_follow(among: OrderedUses, node: Node, direction: Direction, follow: bool | Collection[str]) -> Uses:
    """The reads that can see this version of a column, or the writes that can have made it."""
    if direction is Direction.DOWNSTREAM:
        return Uses(among, among.all if node.start else among.reads_seeing(node.version))
    writes = among.writes_seen_by(node.version)
    # A program that only deletes or updates decides rows too, but it supplies none.
    supplying = writes if node.grain is Grain.COLUMN else writes & among.adding
    # A routine's parameter has what each of its callers gives it, so they are no rivals.
    if node.asset.temporary or among.are_of_one_program(supplying):
        return Uses(among, writes)
    uses = Uses(among, writes, supplying)
    if follow is True:
        return uses
    passed_over = sum(among.of_program[program] for program in set(uses.writers).difference(follow or ()))
    chosen = writes & ~passed_over if supplying & ~passed_over else 0
    return Uses(among, chosen, supplying, passes_over=bool(passed_over))
