"""The first half of resolving a plan: which columns each relation has, and where each comes from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache

from msgspec import Struct, field
from msgspec.structs import replace

from lineage_core.model import ALL, Certainty, Effect, Field, Layout, Match, Pattern, Reference, Sieve, Span
from lineage_core.model.flow import FieldRoute
from lineage_core.model.names import Fold
from lineage_core.model.plan import Structure
from lineage_core.model.type_classes import is_of_class


class Feed(Struct, frozen=True, gc=False):
    """A column of a relation: a position among its entries, a name that no layout lists, `ALL`, or None for rows."""

    relation: int
    column: int | str | None
    certainty: Certainty = Certainty.STATED
    path: tuple[str, ...] = ()
    unlikely: bool = False
    """Another reading of the name is taken, but this one cannot be ruled out."""
    route: FieldRoute | None = None
    """Which field of the target it fills, and whether its own fields stay apart. `path` says what it picks."""
    functions: tuple[str, ...] = ()
    """As in `Reference`."""


class KnownColumn(Struct, gc=False):
    """A known column. Its value comes from `references`, which are yet to be located, and from `feeds`."""

    name: str
    span: Span | None = None
    references: tuple[Reference, ...] = ()
    feeds: Sequence[Feed] = ()
    type: str = ""
    structure: Structure | None = None
    effect: Effect = Effect.IDENTITY
    """The effect of `feeds`."""
    generated: bool = False
    hidden: bool = False
    computed: bool = False
    by_name: Callable[[str], KnownColumn | None] | None = None
    """Of a maker whose columns' names tell what they are made from: the one of a given name, if it can make that."""


class PassThrough(Struct, frozen=True, gc=False):
    """The unknown columns of `relation` pass into a scope under their own names."""

    relation: int
    sieve: Sieve = Sieve()
    span: Span | None = None
    effect: Effect = Effect.IDENTITY


class Shape(Struct, gc=False):
    """The columns of a relation: the known ones in order, and where any unknown ones come from."""

    entries: list[KnownColumn] = field(default_factory=list)
    positions: dict[str, int] = field(default_factory=dict)
    """By key; the first entry wins where a name repeats."""
    open: bool = False
    passages: list[PassThrough] = field(default_factory=list)
    makers: list[KnownColumn] = field(default_factory=list)
    """What unknown columns are computed from, besides those that pass through."""
    head: int = 0
    tail: int = 0
    """In an open shape, how many entries stand before all the unknown columns, and after them all."""
    named: list[tuple[Feed, Span | None]] = field(default_factory=list)
    """The sources' columns that a selector names: to keep, leave out, rename or replace them. Each has its span."""
    others: tuple[Pattern, ...] | None = None
    """Of an input: as in `Layout.others`."""
    suffixed: list[tuple[str, Feed]] = field(default_factory=list)
    """Of a join: the columns that it has if a name is on both sides, which an unknown layout leaves open."""

    def add(self, entry: KnownColumn, fold: Fold) -> None:
        """Append a known column."""
        self.positions.setdefault(fold(entry.name), len(self.entries))
        self.entries.append(entry)
        self.tail += 1

    def add_unknown(self) -> None:
        """Unknown columns stand after the entries so far."""
        if not self.open:
            self.open, self.head = True, len(self.entries)
        self.tail = 0

    def may_hold(self, name: str) -> bool:
        """Whether a column that is not listed could be one of the unknown ones."""
        if not self.passages or self.makers:
            return self.open and (self.others is None or Sieve(self.others).may_pass(name))
        return any(passage.sieve.may_pass(name) for passage in self.passages)

    def unknown_names(self) -> tuple[Pattern, ...] | None:
        """What the names of the unknown columns fit. None if they may be called anything."""
        if not self.passages or self.makers:
            return self.others
        if any(passage.sieve.include is None for passage in self.passages):
            return None
        return tuple(dict.fromkeys(pattern for passage in self.passages for pattern in passage.sieve.include or ()))

    def passing(self, passage: PassThrough) -> PassThrough | None:
        """A passage for these unknown columns, narrowed by what is known of their names. None if none gets through."""
        names = self.unknown_names()
        if names is None:
            return passage
        fitting = tuple(filter(passage.sieve.may_pass_any, names))
        if not fitting:
            return None
        return passage if passage.sieve.include else replace(passage, sieve=Sieve(fitting, passage.sieve.exclude))

    def at(self, relation: int, position: int, total: int | None) -> list[Feed]:
        """The column at a position in a row of `total` columns: all the candidates, if unknown ones are in the way."""
        count = len(self.entries)
        if not self.open:
            return [Feed(relation, position)] if position < count else []
        if position < self.head:
            return [Feed(relation, position)]
        if total is not None and total - position <= self.tail:
            return [Feed(relation, count - (total - position))]
        between: list[int | str] = [*range(self.head, count - (0 if total is None else self.tail)), ALL]
        return [Feed(relation, column, Certainty.AMBIGUOUS) for column in between]

    def matching(self, pattern: Pattern, fold: Fold) -> Sequence[int]:
        """The positions of the known columns that a pattern picks."""
        match pattern.match:
            case Match.NAME:
                position = self.positions.get(fold(pattern.first))
                return () if position is None else (position,)
            case Match.RANGE:
                first, last = self.positions.get(fold(pattern.first)), self.positions.get(fold(pattern.last))
                ends = [end for end in (first, last) if end is not None]
                return range(ends[0], ends[1] + 1) if len(ends) == 2 else ends
            case Match.TYPE:
                # A column of unknown type may be of this one.
                fitting = (is_of_class(entry.type, pattern.first) for entry in self.entries)
                return [n for n, fits in enumerate(fitting) if fits is not False]
        return [n for n, entry in enumerate(self.entries) if pattern.matches_name(entry.name)]

    def sifted(self, sieve: Sieve, fold: Fold) -> Sequence[int]:
        """The positions of the entries that get through."""
        if sieve.include is None and not sieve.exclude:
            return range(len(self.entries))
        kept = set(range(len(self.entries)))
        if sieve.include is not None:
            kept = {n for pattern in sieve.include for n in self.matching(pattern, fold)}
        for pattern in sieve.exclude:
            kept -= {
                n
                for n in self.matching(pattern, fold)
                if pattern.match is not Match.TYPE or is_of_class(self.entries[n].type, pattern.first)
            }
        return sorted(kept)


def filled_in_order(columns: Sequence[Field | KnownColumn], count: int | None) -> list[str]:
    """The columns that a row of `count` values fills when no names are listed. None is an unknown number."""
    shown = [column for column in columns if not column.hidden]
    # Only a file or a whole partition supplies generated columns, and then it supplies every column.
    if count is not None and count > sum(not column.generated for column in shown):
        return [column.name for column in shown]
    return [column.name for column in shown if not column.generated]


ShapeOf = Callable[[int], Shape]


@lru_cache(maxsize=256)
def shape_of_layout(layout: Layout, fold: Fold) -> Shape:
    """An open layout does not say where its unknown columns stand, so none of its positions is trusted.

    All the plans that read a table share its shape, so it must not be changed.
    """
    entries = [
        KnownColumn(f.name, None, (), (), f.type, f.structure, Effect.IDENTITY, f.generated, f.hidden, f.computed)
        for f in layout.fields
    ]
    positions = {fold(entry.name): n for n, entry in reversed(list(enumerate(entries)))}
    return Shape(entries, positions, layout.open, others=layout.others)
