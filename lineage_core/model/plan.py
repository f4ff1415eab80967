"""The column plan: what an operation does to columns, written down without knowing any table's layout.

A plan is a tuple of scopes. Scopes read *relations*, which are numbered: `n` is scope `n` of the same plan, and
`input_relation(n)` is input `n` of the operation. For `SELECT a + 1 AS b FROM t WHERE c > 0`:

    t = input_relation(0)
    Scope("select", span, sources=(t,),
          outputs=(Output("b", span, (Reference("a", ((t,),), Effect.TRANSFORMATION),)),),
          rows=(Reference("c", ((t,),), Effect.FILTER),))
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import StrEnum
from itertools import repeat
from typing import TypeAlias

from lineage_core.model.effects import Certainty, Effect
from lineage_core.model.letter_case import fold_case
from lineage_core.model.record import Record
from lineage_core.model.spans import Span

ALL = "*"
"""As a column's name: the whole row, or all the columns that are not named elsewhere."""

UNNAMED = "_col_"
"""Followed by its position, the name of an output that its author gave none."""

NUMERIC, CHARACTER = "numeric", "character"
"""The classes of type that a pattern can pick."""

Places: TypeAlias = tuple[tuple[int, ...], ...]
"""Groups of relations, searched in order. A scope's own number stands for its aliases."""


def input_relation(position: int) -> int:
    """The number by which a plan refers to an input of its operation. It is negative, unlike a scope's.

    >>> input_relation(0), input_relation(1)
    (-1, -2)
    """
    return ~position


class Match(StrEnum):
    """How a `Pattern` picks columns."""

    NAME = "name"
    PREFIX = "prefix"
    WILDCARD = "wildcard"
    """`%` is any run of characters and `_` any one character."""
    RANGE = "range"
    """From `first` to `last`, by position."""
    TYPE = "type"
    REGEX = "regex"
    """A regular expression that matches anywhere in the name. Letter case counts."""


class Pattern(Record, frozen=True):
    """Picks columns out of a layout."""

    match: Match
    first: str
    last: str = ""

    def matches_name(self, name: str) -> bool | None:
        """Whether a column of this name is picked, or None where that takes a layout."""
        if self.match is Match.REGEX:
            return re.search(self.first, name) is not None
        name, first = fold_case(name), fold_case(self.first)
        match self.match:
            case Match.NAME:
                return name == first
            case Match.PREFIX:
                return name.startswith(first)
            case Match.WILDCARD:
                return bool(re.fullmatch(re.sub("%+", ".*", re.escape(first).replace("_", ".")), name))
            case Match.RANGE if name in (first, fold_case(self.last)):
                return True
        return None

    def may_overlap(self, other: Pattern) -> bool:
        """Whether some name could fit both, going by how each says that a name starts.

        >>> Pattern(Match.PREFIX, "mark_").may_overlap(Pattern(Match.PREFIX, "away_"))
        False
        """
        return self._start.startswith(other._start) or other._start.startswith(self._start)

    @property
    def _start(self) -> str:
        if self.match in (Match.RANGE, Match.TYPE):
            return ""
        start = re.split("[%_]", self.first)[0] if self.match is Match.WILDCARD else self.first
        return start.lower()


class Sieve(Record, frozen=True):
    """A filter on columns, such as `* EXCEPT (id)` in SQL or `KEEP=` in SAS.

    A column passes if it matches any of `include`, where that is given, and none of `exclude`.
    """

    include: tuple[Pattern, ...] | None = None
    exclude: tuple[Pattern, ...] = ()

    def may_pass(self, name: str) -> bool:
        """Judges by the name alone, so a range or a type lets the column through."""
        if any(pattern.matches_name(name) for pattern in self.exclude):
            return False
        return self.include is None or any(pattern.matches_name(name) is not False for pattern in self.include)

    def may_pass_any(self, picked: Pattern) -> bool:
        """Whether it could let through any of the columns that a pattern picks."""
        return self.include is None or any(picked.may_overlap(pattern) for pattern in self.include)


def all_but(names: Sequence[str]) -> Sieve:
    """The filter that passes every column except these.

    >>> all_but(["id"]).may_pass("ID"), all_but(["id"]).may_pass("total")
    (False, True)
    """
    return Sieve(exclude=tuple(map(Pattern, repeat(Match.NAME), names)))


class Reference(Record, frozen=True):
    """A use of a column. Which relation holds it is settled at link time."""

    column: str | int | Pattern | None
    """A name, `ALL`, a position counted from 0, or a pattern. None is the relation's rows: with a row effect,
    whatever decides those rows decides this too, as in a scalar subquery; with any other, they are counted."""
    places: Places
    effect: Effect
    span: Span | None = None
    """Where it is written, if not within the span of its output or scope."""
    path: tuple[str, ...] = ()
    """The fields picked out of a structured value: `hull.deep` has `("deep",)`."""
    into: tuple[str, ...] = ()
    """The field of the output that it fills: `STRUCT(draught AS deep)` has `("deep",)`."""
    keeps_fields: bool = False
    """The value's fields arrive under their own names, though the effect may be more than a copy."""
    optional: bool = False
    """It is no error if no relation holds the column."""
    otherwise: Reference | None = None
    """The reading to take unless a layout lists the column: `w` may be a column, or the row of `weights AS w`."""
    doubtful: bool = False
    """Nothing shows that the column exists, so where only an unknown layout could hold it, it is one reading.
    With `otherwise`, it is only one reading even where a layout lists it: `day` in `shift_date(day, 1, born)`."""
    certainty: Certainty = Certainty.STATED
    """The most that can be said for it, however plainly a layout lists the column."""
    prefers_column: bool = False
    """Where an unknown layout could hold the column, that is likelier than `otherwise`: `SELECT state FROM state`."""
    functions: tuple[str, ...] = ()
    """Those that the value passes through, innermost first and in lower case. A reader may leave some out."""


class Container(StrEnum):
    """What kind of structured value something is."""

    ROW = "row"
    ARRAY = "array"
    MAP = "map"
    ROW_OR_ARRAY = "row or array"
    """It came through a function that keeps fields apart, and that may have packed or unpacked them."""


class Structure(Record, frozen=True):
    """The fields of a struct, or of each element of an array. A map has two, for its keys and its values."""

    container: Container
    fields: tuple[tuple[str, Structure | None], ...] = ()


MAP_KEY, MAP_VALUE = "map key", "map value"
"""The fields of a map. They are not `key` and `value`, since `m['key']` does not pick the keys."""

MOST_FIELDS = 8
"""Longer field paths are cut, so that a recursive scope cannot grow them for ever."""

NTH_FIELD = "_field_"
"""Followed by a position counted from 1: the name of a field that has none, or in a path whichever field is there."""


class Spread(Record, frozen=True):
    """How a generator turns a value into columns, which depends on its type: `explode(x)` gives one, or two."""

    containers: tuple[Container, ...]
    """The values that give a column for each field."""
    single: str
    """The one column that any other value gives."""
    guesses: tuple[str, ...] = (ALL,)
    """The columns where the type is not known."""


class Output(Record, frozen=True, tag=0, tag_field="item"):
    """One named column of a scope. Named `ALL`, it stands for columns whose names depend on the data."""

    name: str
    span: Span | None
    """None where the author wrote nothing for it, so that it is no evidence."""
    references: tuple[Reference, ...] = ()
    type: str = ""
    fields: tuple[str, ...] = ()
    """The field names of a value that is built as a structure."""
    generated: bool = False
    """In a definition: an identity or computed column."""
    holders: tuple[int, ...] = ()
    """In an update of joined tables that does not say whose column is set: those inputs, with the one taken first."""
    structure: Structure | None = None
    """What is declared or written out of its fields, at any depth. It says more than `fields`, and comes first."""
    hidden: bool = False
    computed: bool = False
    """As in `Field`."""


EACH, EACH_EDITED = "\0", "\1"
"""Inside a name in a `Repetition`: the name of the round's column, as it is and after the edits."""


class Repetition(Record, frozen=True):
    """Makes a selector a loop. Its relations only supply names, and its formula is read once for each of them."""

    name: str
    """What each output is called. It holds `EACH_EDITED`, and the formula's columns may hold that or `EACH`."""
    edits: tuple[tuple[str, str], ...] = ()
    """Regular expressions, each with what replaces its matches."""


class Selector(Record, frozen=True, tag=1, tag_field="item"):
    """Many columns at once: `*` and its relatives."""

    relations: tuple[int, ...]
    span: Span | None
    sieve: Sieve = Sieve()
    rename: tuple[tuple[str, str], ...] = ()
    replace: tuple[Output, ...] = ()
    """Each takes the place of the column of its name, or follows the others if there is none."""
    fields_of: Reference | None = None
    """Selects this value's fields instead of the relations' columns."""
    effect: Effect = Effect.IDENTITY
    as_star: bool = False
    """It is a query's `*`, which passes over hidden columns and takes values only. Others copy definitions too."""
    skips_computed: bool = False
    """It passes over computed columns, as PostgreSQL's COPY does."""
    spread: Spread | None = None
    """With `fields_of`, for a generator."""
    formula: tuple[Reference, ...] = ()
    """What each column is computed from, as in `COLUMNS('a') + b`. `ALL` of its relation stands for the column."""
    renaming: tuple[str, str] | None = None
    """A regular expression, and the template that makes each new name from what it matches."""
    named_at: tuple[tuple[str, Span], ...] = ()
    """Columns, by their names in the source, whose proof is another place than `span`: a RENAME statement in SAS."""
    repetition: Repetition | None = None
    sorts_names: bool = False
    """The columns come in the order of their names, as from `sorted(frame.columns)`."""


class Combine(StrEnum):
    """How a scope gets its columns. All but `LISTED` take them from the sources and ignore `outputs`."""

    LISTED = "listed"
    BY_POSITION = "by_position"
    """Stacks the sources' rows, under the first source's names."""
    BY_NAME = "by_name"
    """Stacks or merges the sources; a column comes from each source that has it."""
    OVERLAID = "overlaid"
    """As `BY_NAME`, but a source that is known to have a column hides the earlier ones: `SET a; SET b;` in SAS."""
    BY_SHARED_NAME = "by_shared_name"
    """As `BY_NAME`, but keeps only the columns that every source has."""
    JOIN_LEFT = "join_left"
    """Joins the last source to the others on `keys`. Each key appears once, with the left side's value."""
    JOIN_RIGHT = "join_right"
    JOIN_BOTH = "join_both"


class Scope(Record, frozen=True):
    """A step inside an operation: a CTE, a subquery, the final select, one assignment."""

    label: str
    """What a trace calls it. A scope with no label is never shown as a step of its own."""
    span: Span
    sources: tuple[int, ...] = ()
    """The relations whose rows it is built from."""
    outputs: tuple[Output | Selector, ...] = ()
    rows: tuple[Reference, ...] = ()
    """What decides which rows exist, or their order."""
    combine: Combine = Combine.LISTED
    names: tuple[str, ...] = ()
    """With `BY_POSITION`, new names for the leading columns, as in `WITH t (a, b) AS ...`."""
    names_of: int | None = None
    """With `BY_POSITION`, a relation whose layout gives those names, if it is known."""
    keys: tuple[str, ...] | None = None
    """For a join: the columns compared. None is every column that both sides have."""
    implicit: bool = False
    """The author did not list its columns, so only those that something uses count as read."""
    keys_lead: bool = True
    """For a join: the keys come first. Otherwise each stays where the left side has it."""
    needs_every_column: bool = False
    """It breaks if it loses any column, even one that only a star takes in, as in a view that PostgreSQL stores."""
    suffixes: tuple[str, str] | None = None
    """For a join: what each side adds to the name of a column, other than a key, that both are known to have."""
    removed_later: tuple[str, ...] = ()
    """With `suffixes`: names that later code drops or replaces. If both sides have one, it lives on with a suffix."""
