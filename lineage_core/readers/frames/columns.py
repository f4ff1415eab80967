"""Column expressions. Only what matters to lineage is kept: which columns are used, how, and where that is written.

>>> at = Span(1, 1)
>>> paid = chosen([named("state", at)], [aggregated([named("net", at)], at)], at)
>>> [(use.column, str(use.effect)) for use in paid.uses]
[('net', 'aggregation'), ('state', 'conditional')]
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace as changed

from lineage_core.model import ALL, DIRECT_EFFECTS, Certainty, Effect, Match, Pattern, Sieve, Span, compose
from lineage_core.model.letter_case import fold_case
from lineage_core.model.plan import MOST_FIELDS, Container, Spread, Structure
from lineage_core.readers.function_roles import chained

if TYPE_CHECKING:
    from lineage_core.readers.frames.frame import Frame

EACH = "\uf8ff"
"""In the name of an expression over many columns, stands for the name of each: `EACH + "_pct"`."""

_MOST_SPANS = 6
_NEAR = 40
"""The characters between a call and the next of its chain: brackets, a line end and indentation."""


class FrameGap(NamedTuple):
    """Something that is not followed. It is reported for the operation that the step ends up in."""

    code: str
    message: str
    span: Span
    columns_only: bool = True


class ColumnOrder(StrEnum):
    """The order in which many columns are taken from a frame."""

    OWN = "own"
    BY_NAME = "by name"
    UNKNOWN = "unknown"


class ReadColumn(NamedTuple):
    """One column that an expression reads. `effect`, `path`, `into` and `keeps_fields` are as in `Reference`."""

    column: str | int | Sieve | None
    """A name, a position counted from 0, all the columns that pass a sieve, or None for the rows."""
    effect: Effect = Effect.IDENTITY
    spans: tuple[Span, ...] = ()
    """The places that the value came through. Those outside the final expression are proof as well."""
    frame: Frame | None = None
    """The frame that it is read from. None is the one that the expression is applied to."""
    as_qualifier: bool = False
    """`frame` only says which side of a join is meant, as in Spark's `orders.id`."""
    path: tuple[str, ...] = ()
    into: tuple[str, ...] = ()
    keeps_fields: bool = True
    certainty: Certainty = Certainty.STATED
    optional: bool = False
    """It is no error if there is no such column."""
    names_from: Frame | None = None
    """With a sieve: only the columns that this other frame has too, and in its order."""
    functions: tuple[str, ...] = ()
    """As in `Reference`."""
    order: ColumnOrder = ColumnOrder.OWN
    """With a sieve."""


@dataclass(frozen=True)
class Column:
    """An expression. One whose name holds `EACH` gives a column for each that its sieve picks."""

    span: Span
    uses: tuple[ReadColumn, ...] = ()
    name: str = ""
    """Empty if it has none. `ALL` stands for columns whose names are only known when the code runs."""
    rows: tuple[ReadColumn, ...] = ()
    """What it does to the rows of a frame that selects it, as an exploded array does."""
    type: str = ""
    structure: Structure | None = None
    spread: Spread | None = None
    """It gives a column for each field of its value."""
    gaps: tuple[FrameGap, ...] = ()

    def called(self, name: str, span: Span | None = None) -> Column:
        """The same value under another name. `span` is the expression with its new name."""
        column = self.at(span) if span else self
        return replace(column, name=name)

    def at(self, span: Span) -> Column:
        """The same value, now proved by this place too. Call it for an assignment that the value passes through."""
        return replace(self, span=span, uses=tuple(_through(use, None, span) for use in self.uses))

    def through(self, *functions: str) -> Column:
        """Say by which functions it was just computed, so that a tag can tell a hash from a copy."""
        uses = (
            use._replace(functions=chained(use.functions, *functions)) if use.effect in DIRECT_EFFECTS else use
            for use in self.uses
        )
        return replace(self, uses=tuple(dict.fromkeys(uses)))

    def field(self, name: str, span: Span) -> Column:
        """One field of a struct, or of each struct in an array."""
        uses = []
        for use in self.uses:
            if use.into and fold_case(use.into[0]) == fold_case(name):
                uses.append(use._replace(into=use.into[1:]))
            elif not use.into:
                uses.append(use._replace(path=(*use.path, name)[:MOST_FIELDS]) if use.keeps_fields else use)
        if not uses:  # It is no field that was built, so it may be a key of a map.
            return computed([self], span).called(name)
        return replace(self, uses=tuple(uses), name=name, type="", structure=None).at(span)

    def fields(self, span: Span) -> Column:
        """A column for each field of a struct, as `address.*` gives."""
        return replace(self.at(span), spread=Spread(tuple(Container), ALL))

    def in_order(self, order: ColumnOrder) -> Column:
        """Its many columns in another order."""
        return replace(self, uses=tuple(use._replace(order=order) for use in self.uses))

    def of(self, frame: Frame) -> Column:
        """The expression as worked out on one frame, so that it can be used on another. See also `scalar`."""
        uses = (use if use.frame else use._replace(frame=frame) for use in self.uses)
        return replace(self, uses=tuple(uses))

    def with_gap(self, code: str, message: str, span: Span) -> Column:
        """The same value, with its columns marked inferred, and a gap that says why."""
        uses = tuple(use._replace(certainty=max(use.certainty, Certainty.INFERRED)) for use in self.uses)
        return replace(self, uses=uses, gaps=(*self.gaps, FrameGap(code, message, span)))

    @property
    def sieve(self) -> Sieve | None:
        """What it is repeated over, if it gives many columns."""
        if EACH not in self.name:
            return None
        return next((use.column for use in self.uses if isinstance(use.column, Sieve)), None)

    def for_column(self, name: str) -> Column:
        """What a repeated expression is for one of its columns."""
        sieve = self.sieve
        uses = (use._replace(column=name) if use.column == sieve else use for use in self.uses)
        return replace(self, uses=tuple(uses), name=self.name.replace(EACH, name))


def named(name: str, span: Span, frame: Frame | None = None, *, as_qualifier: bool = False) -> Column:
    """A column by its name. With a `frame`, it is that frame's, wherever the expression is used."""
    return Column(span, (ReadColumn(name, spans=(span,), frame=frame, as_qualifier=as_qualifier),), name)


def numbered(position: int, span: Span, frame: Frame | None = None) -> Column:
    """A column by its position, counted from 0. It has no name yet."""
    return Column(span, (ReadColumn(position, spans=(span,), frame=frame),))


def every(span: Span, sieve: Sieve | None = None, frame: Frame | None = None, *, as_qualifier: bool = False) -> Column:
    """All the columns, or those that pass a sieve. What is computed from it is repeated while its name has `EACH`."""
    return Column(span, (ReadColumn(sieve or Sieve(), spans=(span,), frame=frame, as_qualifier=as_qualifier),), EACH)


def only(names: Iterable[str]) -> Sieve:
    """The sieve that passes just these columns."""
    return Sieve(tuple(Pattern(Match.NAME, name) for name in names))


def pooled(column: Column) -> Column:
    """An expression that takes its many columns together, as a sum across a row does. It is never repeated for each."""
    uses = []
    for use in column.uses:
        sieve = use.column
        if not isinstance(sieve, Sieve):
            uses.append(use)
        elif sieve.include is not None and all(pattern.match is Match.NAME for pattern in sieve.include):
            uses += [use._replace(column=pattern.first) for pattern in sieve.include if sieve.may_pass(pattern.first)]
        else:  # It must differ from any sieve that a larger expression is repeated over.
            uses.append(use._replace(column=Sieve(sieve.include, (*sieve.exclude, Pattern(Match.NAME, EACH)))))
    return replace(column, uses=tuple(uses), name="" if EACH in column.name else column.name)


def constant(span: Span, name: str = "") -> Column:
    """A value that comes from no column."""
    return Column(span, name=name)


def unknown(span: Span, message: str = "") -> Column:
    """An expression that was not followed, such as a column whose name is not known. It may use any column."""
    use = ReadColumn(Sieve(), Effect.TRANSFORMATION, (span,), keeps_fields=False, certainty=Certainty.AMBIGUOUS)
    gap = FrameGap("columns-unread", message or "Which columns are used here is only known when the code runs.", span)
    return Column(span, (use,), ALL, gaps=(gap,))


def row_count(span: Span, effect: Effect = Effect.WINDOW, frame: Frame | None = None) -> Column:
    """A value that depends on the rows, as their number does. No column supplies it, so the effect is indirect."""
    return Column(span, (ReadColumn(None, effect, (span,), frame, keeps_fields=False),))


def scalar(frame: Frame, value: Column, span: Span) -> Column:
    """A value taken out of a frame for use elsewhere. What decides that frame's rows decides the value too."""
    taken = value.of(frame).at(span)
    return replace(taken, uses=(*taken.uses, ReadColumn(None, Effect.FILTER, (span,), frame, keeps_fields=False)))


def computed(
    arguments: Sequence[Column], span: Span, effect: Effect = Effect.TRANSFORMATION, *, keeps_fields: bool = False
) -> Column:
    """A function or an operator. It has the name of its first argument.

    With `keeps_fields`, a struct comes out with its fields apart, as from `coalesce` or `first`.
    """
    uses = [_through(use, effect, span) for argument in arguments for use in argument.uses]
    if not keeps_fields:
        uses = [use._replace(into=(), keeps_fields=False) if use.keeps_fields or use.into else use for use in uses]
    structure = next((argument.structure for argument in arguments if argument.structure), None)
    return Column(
        span,
        tuple(dict.fromkeys(uses)),
        arguments[0].name if arguments else "",
        tuple(dict.fromkeys(use for argument in arguments for use in argument.rows)),
        structure=structure if keeps_fields else None,
        gaps=tuple(dict.fromkeys(gap for argument in arguments for gap in argument.gaps)),
    )


def aggregated(arguments: Sequence[Column], span: Span, *, keeps_fields: bool = False) -> Column:
    """An aggregate. One of constants alone, such as `sum(1)`, depends on the rows."""
    if not any(argument.uses for argument in arguments):
        arguments = [*arguments, row_count(span)]
    return computed(arguments, span, Effect.AGGREGATION, keeps_fields=keeps_fields)


def influenced(value: Column, others: Sequence[Column], effect: Effect, span: Span) -> Column:
    """A value that other columns only choose or frame."""
    influence = computed(others, span, effect)
    return replace(computed([value, influence], span, Effect.IDENTITY, keeps_fields=True), name=value.name)


def chosen(conditions: Sequence[Column], values: Sequence[Column], span: Span) -> Column:
    """One of some values, as in CASE."""
    return influenced(computed(values, span, keeps_fields=True), conditions, Effect.CONDITIONAL, span)


def either(values: Sequence[Column]) -> Column:
    """Any one of some expressions, where only a run can tell which. It has the name and place of the first."""
    return replace(
        values[0],
        uses=tuple(dict.fromkeys(use for value in values for use in value.uses)),
        rows=tuple(dict.fromkeys(use for value in values for use in value.rows)),
        gaps=tuple(dict.fromkeys(gap for value in values for gap in value.gaps)),
    )


def windowed(value: Column, keys: Sequence[Column], span: Span) -> Column:
    """A value worked out over a window, whose `keys` partition and order the rows."""
    if not value.uses and not any(key.uses for key in keys):
        keys = [row_count(span)]
    return influenced(value, keys, Effect.WINDOW, span)


def struct(members: Sequence[Column], span: Span) -> Column:
    """A struct with a field for each member, under the member's name."""
    if any(member.name in ("", ALL) or EACH in member.name for member in members):
        is_whole_row = len(members) == 1 and members[0].name == EACH
        return computed(members, span, keeps_fields=is_whole_row).called("")
    fields = [
        replace(member, uses=tuple(use._replace(into=(member.name, *use.into)[:MOST_FIELDS]) for use in member.uses))
        for member in members
    ]
    structure = Structure(Container.ROW, tuple((member.name, member.structure) for member in members))
    return replace(computed(fields, span, Effect.IDENTITY, keeps_fields=True), name="", structure=structure)


def exploded(collection: Column, span: Span) -> Column:
    """Each element of an array, in a row of its own."""
    element = computed([collection], span, keeps_fields=True)
    return replace(element, rows=(*element.rows, *computed([collection], span, Effect.JOIN).uses))


def lies_within(inner: Span, outer: Span) -> bool:
    """Whether one span is part of another."""
    if inner.source != outer.source or len(inner.via) != len(outer.via):
        return False
    if inner.end and outer.end:
        return outer.start <= inner.start and inner.end <= outer.end
    return outer.start_line <= inner.start_line and inner.end_line <= outer.end_line


def joined_span(first: Span, last: Span) -> Span:
    """From the start of an expression through a method that is called on it. If they stand apart, just the method."""
    is_chain = (first.source, first.via) == (last.source, last.via) and first.start <= last.start <= first.end + _NEAR
    return changed(last, start_line=first.start_line, start=first.start) if is_chain else last


def _through(use: ReadColumn, effect: Effect | None, span: Span) -> ReadColumn:
    """A use after one more step. The step's span takes the place of those that it covers."""
    earlier = [other for other in use.spans if not lies_within(other, span)]
    return use._replace(effect=compose(use.effect, effect), spans=(*earlier[: _MOST_SPANS - 1], span))
