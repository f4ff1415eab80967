"""The one resolver: from a column plan and its inputs' layouts to the links between columns.

It works backwards from what is written. Whatever is then left unread in the plan reaches no output, and so is a
`reference`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from msgspec.structs import replace

from lineage_core.linking.locator import MOST_FIELDS, Locator, keeps_fields
from lineage_core.linking.shapes import Entry, Feed, Passage, Shape
from lineage_core.model import ALL, Certainty, Combine, Effect, Layout, Reference, Scope, Sieve, Span, all_but, compose
from lineage_core.model.flow import Flow, Link, Part, Relation, Slot
from lineage_core.model.names import Fold

_Task: TypeAlias = tuple[int, int, int | str | None, tuple[str, ...]]
"""A slot to fill, and the relation, column and field path that it stands for."""

_JOINS = (Combine.JOIN_LEFT, Combine.JOIN_RIGHT, Combine.JOIN_BOTH)
_STATED, _INFERRED, _AMBIGUOUS = Certainty


class Resolver:
    """In the flow that it builds, the scopes come first, in the plan's order, and then the inputs."""

    def __init__(self, scopes: Sequence[Scope], inputs: Sequence[tuple[Relation, Layout]], fold: Fold) -> None:
        self._scopes, self._fold = scopes, fold
        self.locator = Locator(scopes, [layout for _, layout in inputs], fold)
        self._shapes = self.locator.shapes
        self.relations = [Relation(Part.SCOPE, scope.label) for scope in scopes] + [each for each, _ in inputs]
        self.missing: dict[str, Span] = {}
        """The columns that no relation holds, and where each is first named."""
        self._slots: list[Slot] = []
        self._links: list[Link] = []
        self._spans: list[Span] = []
        self._span_numbers: dict[int, int] = {}
        self._numbers: dict[tuple[int, int | str | None, tuple[str, ...]], int] = {}
        self._pending: list[_Task] = []
        self._unknown: int | None = None

    def add_relation(self, relation: Relation) -> int:
        self.relations.append(relation)
        return len(self.relations) - 1

    def add_slot(self, relation: int, name: str | None, span: Span | None = None, *, assumed: bool = False) -> int:
        self._slots.append(Slot(relation, name, self._span(span), assumed))
        return len(self._slots) - 1

    def feed(
        self, slot: int, feed: Feed, effect: Effect | None, span: Span | None = None, sieve: Sieve | None = None
    ) -> None:
        """Link a column of one of the plan's relations into a slot."""
        relation, column, path = feed.relation, feed.column, feed.path
        if path and (relation < 0 or column is None):
            effect, path = compose(Effect.TRANSFORMATION, effect), ()
        number = -1 if span is None else self._span(span)
        key = (relation, self._fold(column) if isinstance(column, str) else column, path)
        if (source := self._numbers.get(key)) is None:
            source = self._numbers[key] = self._new_slot(relation, column, path, number)
        self._links.append(Link(source, slot, effect, number, feed.certainty, sieve))

    def pass_unknown(self, slot: int, passage: Passage, known: Iterable[str], certainty: Certainty = _INFERRED) -> None:
        """Let a relation's unknown columns into an `ALL` slot, except under the names that are `known` there."""
        sieve = replace(passage.sieve, exclude=passage.sieve.exclude + all_but(list(known)).exclude)
        self.feed(slot, Feed(passage.relation, ALL, certainty), passage.effect, passage.span, sieve)

    def finish(self, row_slots: Sequence[tuple[int, Sequence[int] | None]]) -> Flow:
        """`row_slots` has each output's rows, with the positions of the inputs that feed it, or None for all."""
        self._work()
        live_slots, live_links, live_spans = len(self._slots), len(self._links), len(self._spans)
        self._read_the_rest()
        first_input = len(self._scopes)
        unused = [
            (slot, self._spans[slot.span] if slot.span >= 0 else None)
            for slot in self._slots[live_slots:]
            if self.relations[slot.relation].part is Part.INPUT and (slot.name is not None or not row_slots)
        ]
        del self._slots[live_slots:], self._links[live_links:], self._spans[live_spans:]
        self._span_numbers = {key: n for key, n in self._span_numbers.items() if n < live_spans}
        for slot, span in unused:
            source = self.add_slot(slot.relation, slot.name, span, assumed=slot.assumed)
            self._links += [
                Link(source, rows, Effect.REFERENCE, self._span(span))
                for rows, inputs in row_slots
                if inputs is None or slot.relation - first_input in inputs
            ]
        return Flow(tuple(self.relations), tuple(self._slots), tuple(self._links), tuple(self._spans))

    def _read_the_rest(self) -> None:
        """Visit every column that the author listed. Only the inputs' slots that this adds are of interest."""
        sink, numbers = -1, self._numbers
        for relation, scope in enumerate(self._scopes):
            shape = self.locator.shape(relation)
            columns: list[int | str | None] = [None]
            if not scope.implicit:
                columns += [*range(len(shape.entries)), *[ALL] * shape.open]
                for feed in shape.named:
                    self.feed(sink, feed, None, scope.span)
            for column in columns:
                if (relation, column, ()) not in numbers:
                    self.feed(sink, Feed(relation, column), None, scope.span)
        self._work()

    def _span(self, span: Span | None) -> int:
        if span is None:
            return -1
        if (number := self._span_numbers.get(id(span))) is None:
            number = self._span_numbers[id(span)] = len(self._spans)
            self._spans.append(span)
        return number

    def _new_slot(self, relation: int, column: int | str | None, path: tuple[str, ...], used_at: int) -> int:
        name, span = column, None
        if isinstance(name, int):
            entry = self._shapes[relation].entries[name]
            name, span = entry.name, entry.span
        if path:
            name = ".".join((name or "", *path))
        number, assumed = len(self._slots), isinstance(column, str) and column != ALL
        if relation < 0:
            self._slots.append(Slot(len(self._scopes) + ~relation, name, used_at, assumed))
        else:
            self._slots.append(Slot(relation, name, self._span(span), assumed))
            self._pending.append((number, relation, column, path))
        return number

    def _work(self) -> None:
        while self._pending:
            slot, relation, column, path = self._pending.pop()
            shape = self._shapes[relation]
            if column is None:
                self._fill_rows(slot, relation)
            elif isinstance(column, int):
                self._fill(slot, relation, shape.entries[column], path)
            elif column == ALL:
                self._fill_unknown(slot, relation, shape)
            else:
                self._fill_assumed(slot, relation, column, path)

    def _fill_rows(self, slot: int, relation: int) -> None:
        scope = self._scopes[relation]
        for source in scope.sources:
            self.feed(slot, Feed(source, None), None)
        for reference in scope.rows:
            self._refer(slot, relation, reference, scope.span, reference.path, reference.effect)
        if scope.combine in _JOINS:
            for feed in self.locator.shaper.join_feeds(scope):
                self.feed(slot, feed, Effect.JOIN, scope.span)

    def _fill(self, slot: int, relation: int, entry: Entry, path: tuple[str, ...]) -> None:
        """Fill the slot of an entry, or with a path, of one field of it."""
        for feed in entry.feeds:
            self.feed(slot, replace(feed, path=path) if path else feed, entry.effect, entry.span)
        for reference in entry.references:
            if not path:
                effect = compose(Effect.TRANSFORMATION, reference.effect) if reference.into else reference.effect
                self._refer(slot, relation, reference, entry.span, reference.path, effect)
                continue
            shared = min(len(path), len(reference.into))
            if list(map(self._fold, path[:shared])) == list(map(self._fold, reference.into[:shared])):
                further = path[shared:] if keeps_fields(reference) else ()
                self._refer(slot, relation, reference, entry.span, reference.path + further, reference.effect)

    def _fill_unknown(self, slot: int, relation: int, shape: Shape) -> None:
        for passage in shape.passages:
            self.pass_unknown(slot, passage, (e.name for e in shape.entries), self._passing(relation, shape.passages))
        for maker in shape.makers:
            self._fill(slot, relation, maker, ())

    def _fill_assumed(self, slot: int, relation: int, name: str, path: tuple[str, ...]) -> None:
        """A column that something asks for by name must be one of the scope's unknown ones."""
        shape = self.locator.shape(relation)
        passages = [p for p in shape.passages if p.sieve.may_pass(name)]
        for passage in passages:
            feed = Feed(passage.relation, name, self._passing(relation, passages), path)
            self.feed(slot, feed, passage.effect, passage.span)
        for maker in shape.makers:
            self._fill(slot, relation, maker, () if maker.feeds else (name, *path))

    def _passing(self, relation: int, passages: Sequence[Passage]) -> Certainty:
        """Each branch of a union supplies every column; of several joined sources, only one does."""
        stacked = self._scopes[relation].combine in (Combine.BY_POSITION, Combine.BY_SHARED_NAME)
        return _AMBIGUOUS if len(passages) > 1 and not stacked else _INFERRED

    def _refer(
        self,
        slot: int,
        scope: int,
        reference: Reference,
        span: Span | None,
        path: tuple[str, ...],
        effect: Effect,
    ) -> None:
        span = reference.span or span
        feeds = self.locator.locate(reference, scope)
        if path:
            row = reference.otherwise or reference
            if row.column == ALL and feeds == self.locator.locate(row, scope):
                reference, path = Reference(path[0], row.places, effect), path[1:]
                feeds = self.locator.locate(reference, scope)
            feeds = [replace(feed, path=path[:MOST_FIELDS]) for feed in feeds]
        for feed in feeds:
            self.feed(slot, feed, effect, span)
        if not feeds and isinstance(reference.column, str) and reference.column != ALL and not reference.optional:
            self._refer_to_missing(slot, reference, reference.column, span or self._scopes[scope].span, effect)

    def _refer_to_missing(self, slot: int, reference: Reference, name: str, span: Span, effect: Effect) -> None:
        """The layout may be out of date, so the column is still put down to the tables at hand."""
        self.missing.setdefault(name, span)
        tables = next((found for group in reference.places if (found := [r for r in group if r < 0])), [])
        for relation in tables:
            self.feed(slot, Feed(relation, name, _AMBIGUOUS if len(tables) > 1 else _INFERRED), effect, span)
        if not tables:
            if self._unknown is None:
                self._unknown = self.add_relation(Relation(Part.UNKNOWN, "unknown source"))
            self._links.append(Link(self.add_slot(self._unknown, name, span), slot, effect, self._span(span)))
