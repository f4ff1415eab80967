"""A resolved column plan: the graph of columns inside one operation, scopes included."""

from __future__ import annotations

from enum import IntEnum

from lineage_core.model.effects import Certainty, Effect
from lineage_core.model.plan import Sieve
from lineage_core.model.record import Record
from lineage_core.model.spans import Span


class Part(IntEnum):
    """The part that a relation plays in its operation."""

    INPUT = 0
    OUTPUT = 1
    SCOPE = 2
    UNKNOWN = 3
    """Holds the columns that were referred to and found nowhere."""


class Relation(Record, frozen=True):
    """An input, an output or a scope of one operation."""

    part: Part
    name: str
    """An asset's id, or a scope's label."""
    ordered: bool = False
    """The routine uses this asset more than once, so which version is meant matters."""
    epoch: int = 0
    exposed: bool = True
    """As in `ProgramPosition`."""


class Slot(Record, frozen=True):
    """A column of a relation. Named None it is the relation's rows; named `ALL`, its other columns."""

    relation: int
    name: str | None
    span: int = -1
    """Where it is defined, or for an input first used, as a position in `Flow.spans`."""
    assumed: bool = False
    """No layout lists it, so it is also one of the relation's other columns. On an output's `ALL`: the names of its
    other slots are assumed, and any column that is not among them may be filled from any of their sources."""
    unlikely: bool = False
    """Of an input: only `Flow.unlikely_links` lead on from it, so nothing shows that the column exists."""
    former: bool = False
    """A later migration drops the column, so its table does not list it."""


class FieldRoute(Record, frozen=True):
    """What a link does with the fields of a structured value. `STRUCT(a.x AS y)` picks `x` and fills `y`."""

    picks: tuple[str, ...] = ()
    fills: tuple[str, ...] = ()
    keeps: bool = True
    """The fields within what is picked arrive under their own names."""


class Link(Record, frozen=True):
    """One slot feeds another, with an effect and the span that proves it."""

    source: int
    target: int
    """Positions in `Flow.slots`."""
    effect: Effect | None
    span: int = -1
    """A position in `Flow.spans`; -1 for a step that the author did not write."""
    certainty: Certainty = Certainty.STATED
    sieve: Sieve | None = None
    """Set where both ends are `ALL` and each column that gets through keeps its name."""
    fields: FieldRoute | None = None
    """None where it takes the whole value, and keeps the fields apart only if it is a plain copy."""
    functions: tuple[str, ...] = ()
    """As in `Reference`."""


class StarOnly(Record, frozen=True):
    """An input's column that only a star takes in: `fee` in `WITH c AS (SELECT * FROM t) SELECT id FROM c`."""

    column: Slot
    rows: tuple[int, ...]
    """The outputs that its relation feeds, as the positions of their rows in `Flow.slots`."""


class Flow(Record, frozen=True):
    """All the slots of one operation, and the links between them. A store keeps one for each operation."""

    relations: tuple[Relation, ...]
    slots: tuple[Slot, ...]
    links: tuple[Link, ...]
    spans: tuple[Span, ...]
    star_only: tuple[StarOnly, ...] = ()
    """These are no dependencies, so they stand apart from the slots."""
    unlikely_links: tuple[Link, ...] = ()
    """Readings that lost to a likelier one. In `SELECT a + 1 AS b, b * 2 AS c FROM t`, `b` is taken for the alias
    while the columns of `t` are unknown. Whoever asks what depends on `t.b` says that it exists, so these links are
    followed downstream. Upstream they would invent a column, and the likelier reading is marked inferred instead."""
    runs: tuple[tuple[str, ...], ...] = ()
    """Names of columns that all fare alike, of which only the first has slots. A store's readers get none of these,
    since `spelled_out` has given slots to the others."""


class ProgramPosition(Record, frozen=True):
    """Where a read or a write of an asset stands in its program's order."""

    program: str
    routine: str
    ordinal: int
    unordered: bool
    epoch: int
    """Counts the times that the routine has emptied or replaced the asset so far."""
    exposed: bool
    """A read that can see other routines' writes, or a write that other routines can see."""


class Use(IntEnum):
    """How an operation touches a column of an asset."""

    READ = 0
    ADD = 1
    """It supplies the column's values in rows that it adds."""
    CHANGE = 2
    """It changes some rows."""
    OVERWRITE = 3
    """It changes every row, so earlier values are gone."""
    STAR_ONLY = 4
    """As in `StarOnly`. This is no read."""
    UNLIKELY = 5
    """It reads the column if that exists, which nothing in it shows."""


READING = (Use.READ, Use.UNLIKELY)
