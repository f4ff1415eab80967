"""The one resolver: from a column plan and its inputs' layouts to the links between columns.

It works backwards from what is written. Whatever is then left unread in the plan reaches no output: it is a
`reference` if the statement names it, and no dependency if only a star takes it in.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from lineage_core.linking.locator import Locator
from lineage_core.linking.named_columns import every_column, named_columns, result_scopes
from lineage_core.linking.shapes import Feed, KnownColumn, PassThrough, Shape
from lineage_core.linking.structures import BLURRED, built_structure, descend, in_row, keeps_fields
from lineage_core.model import (
    ALL,
    Certainty,
    Combine,
    Effect,
    Layout,
    Reference,
    Scope,
    Sieve,
    Span,
    all_but,
    compose,
    input_relation,
)
from lineage_core.model.flow import FieldRoute, Flow, Link, Part, Relation, Slot, StarOnly
from lineage_core.model.names import Fold
from lineage_core.model.plan import MOST_FIELDS

_Task: TypeAlias = tuple[int, int, int | str | None, tuple[str, ...]]
"""A slot to fill, and the relation, column and field path that it stands for."""

_Found: TypeAlias = list[tuple[Slot, Span | None]]
"""Columns of inputs, each with where it is first used."""

_NOWHERE = -1
"""The slot that is fed where only the columns on the way are of interest."""

_JOINS = (Combine.JOIN_LEFT, Combine.JOIN_RIGHT, Combine.JOIN_BOTH)
_COPYING = (None, Effect.IDENTITY)
_STATED, _INFERRED, _AMBIGUOUS = Certainty


class _Doubt(NamedTuple):
    """An unlikely reading, which is linked last so that the slots that only it needs can be told apart."""

    slot: int
    feed: Feed
    effect: Effect | None
    span: Span | None


class Resolver:
    """In the flow that it builds, the scopes come first, in the plan's order, and then the inputs."""

    def __init__(self, scopes: Sequence[Scope], inputs: Sequence[tuple[Relation, Layout]], fold: Fold) -> None:
        self._scopes, self._fold = scopes, fold
        self.locator = Locator(scopes, [layout for _, layout in inputs], fold)
        self._shapes = self.locator.shapes
        self.relations = [Relation(Part.SCOPE, scope.label) for scope in scopes] + [relation for relation, _ in inputs]
        self.missing: dict[str, Span] = {}
        """The columns that no relation holds, and where each is first named."""
        self._slots: list[Slot] = []
        self._links: list[Link] = []
        self._spans: list[Span] = []
        self._span_numbers: dict[int, int] = {}
        self._numbers: dict[tuple[int, int | str | None, tuple[str, ...]], int] = {}
        self._pending: list[_Task] = []
        self._unknown: int | None = None
        self._doubts: list[_Doubt] = []
        self._counted_past: list[tuple[Feed, Span | None]] = []
        """The columns before one that is picked by its number, as in `ORDER BY 3`. To drop one changes the pick."""

    def add_relation(self, relation: Relation) -> int:
        """Add a relation to the flow, and return its position."""
        self.relations.append(relation)
        return len(self.relations) - 1

    def add_slot(self, relation: int, name: str | None, span: Span | None = None, *, assumed: bool = False) -> int:
        """Add a column to a relation, or with no name its rows, and return the slot's position."""
        self._slots.append(Slot(relation, name, self._span(span), assumed))
        return len(self._slots) - 1

    def feed(
        self, slot: int, feed: Feed, effect: Effect | None, span: Span | None = None, sieve: Sieve | None = None
    ) -> None:
        """Link a column of one of the plan's relations into a slot."""
        if feed.unlikely:
            self._doubts.append(_Doubt(slot, feed, effect, span))
        else:
            self._links.append(self._link(slot, feed, effect, span, sieve))

    def _link(self, slot: int, feed: Feed, effect: Effect | None, span: Span | None, sieve: Sieve | None) -> Link:
        relation, column, path = feed.relation, feed.column, feed.path
        route = feed.route
        if path and (relation < 0 or column is None):
            route = self._picking(feed, effect)
            effect, path = compose(Effect.TRANSFORMATION, effect), ()
        number = -1 if span is None else self._span(span)
        key = (relation, self._fold(column) if isinstance(column, str) else column, path)
        if (source := self._numbers.get(key)) is None:
            source = self._numbers[key] = self._new_slot(relation, column, path, number)
        if route and route == FieldRoute(keeps=effect in _COPYING):
            route = None
        return Link(source, slot, effect, number, feed.certainty, sieve, route, feed.functions)

    def _picking(self, feed: Feed, effect: Effect | None) -> FieldRoute:
        """The route from a field of an input's column. Only fields that its layout lists are told apart."""
        known, rest, _ = descend(self.locator.entry(feed).structure, feed.path, self._fold)
        route = feed.route or FieldRoute(keeps=effect in _COPYING)
        return FieldRoute(known, route.fills, route.keeps and not rest)

    def pass_unknown(
        self, slot: int, passage: PassThrough, known: Sequence[str], certainty: Certainty = _INFERRED
    ) -> None:
        """Let a relation's unknown columns into an `ALL` slot, except under the names that are `known` there."""
        sieve = Sieve(passage.sieve.include, passage.sieve.exclude + all_but(known).exclude)
        self.feed(slot, Feed(passage.relation, ALL, certainty), passage.effect, passage.span, sieve)

    def finish(self, row_slots: Sequence[tuple[int, Sequence[int] | None]]) -> Flow:
        """`row_slots` has each output's rows, with the positions of the inputs that feed it, or None for all."""

        def rows_fed_by(column: Slot) -> tuple[int, ...]:
            position = column.relation - len(self._scopes)
            return tuple(rows for rows, inputs in row_slots if inputs is None or position in inputs)

        def add_references(found: _Found, links: list[Link], certainty: Certainty) -> None:
            for column, span in found:
                if column.name is not None or not row_slots:
                    source = self._slot_like(column, span)
                    for rows in rows_fed_by(column):
                        links.append(Link(source, rows, Effect.REFERENCE, self._span(span), certainty))

        self._work()
        named, perhaps_named, starred = self._unused()
        add_references(named, self._links, _STATED)
        likely_slots = len(self._slots)
        self._feed_suffixed()
        unlikely_links = self._link_doubts()
        add_references(perhaps_named, unlikely_links, _AMBIGUOUS)
        self._slots[likely_slots:] = [replace(slot, unlikely=True) for slot in self._slots[likely_slots:]]
        star_only = [StarOnly(replace(slot, span=self._span(span)), rows_fed_by(slot)) for slot, span in starred]
        parts = tuple(self.relations), tuple(self._slots), tuple(self._links), tuple(self._spans)
        return Flow(*parts, tuple(star_only), tuple(unlikely_links))

    def _slot_like(self, column: Slot, span: Span | None) -> int:
        """The slot of an input's column that `_unused` found."""
        relation = input_relation(column.relation - len(self._scopes))
        name: int | str | None = column.name
        if column.name not in (None, ALL) and not column.assumed:
            name = self._shapes[relation].positions[self._fold(column.name or "")]
        return self._link(_NOWHERE, Feed(relation, name), None, span, None).source

    def _feed_suffixed(self) -> None:
        """A column that a join may give a suffix goes wherever the join's unknown columns go."""
        for relation in range(len(self._scopes)):
            if (relation, self._fold(ALL), ()) not in self._numbers:
                continue
            for name, feed in self._shapes[relation].suffixed:
                span = self._scopes[relation].span
                slot = self._numbers.get((relation, self._fold(name), ()))
                if slot is None:
                    slot = self.add_slot(relation, name, span, assumed=True)
                self.feed(slot, feed, Effect.IDENTITY, span)

    def _link_doubts(self) -> list[Link]:
        links = []
        while self._doubts:
            links.append(self._link(*self._doubts.pop(), None))
            self._work()
        return links

    def _unused(self) -> tuple[_Found, _Found, _Found]:
        """The inputs' columns that reach no output: those that are named, that may be, and that only stars take in.

        They are found by resolving the rest of the plan, which is then taken back.
        """
        slots, links, spans, numbers = len(self._slots), len(self._links), len(self._spans), len(self._numbers)
        doubts, self._doubts = self._doubts, []
        self._visit_named()
        after_named = len(self._slots)
        self._link_doubts()
        after_doubts = len(self._slots)
        self._visit_starred()
        self._place_first_uses(self._links[links:], slots)
        found = (
            self._inputs_among(self._slots[slots:after_named]),
            self._inputs_among(self._slots[after_named:after_doubts]),
            self._inputs_among(self._slots[after_doubts:]),
        )
        del self._slots[slots:], self._links[links:], self._spans[spans:]
        while len(self._span_numbers) > spans:
            self._span_numbers.popitem()
        while len(self._numbers) > numbers:
            self._numbers.popitem()
        self._doubts = doubts
        return found

    def _place_first_uses(self, links: Sequence[Link], first_slot: int) -> None:
        """An input's column that is reached through scopes with no lines of their own is placed where it is named."""
        named_at: dict[int, int] = {}
        for link in links:
            if link.target != _NOWHERE:
                named_at.setdefault(link.source, link.span if link.span >= 0 else named_at.get(link.target, -1))
        for number, span in named_at.items():
            if number >= first_slot and self._slots[number].span < 0:
                self._slots[number] = replace(self._slots[number], span=span)

    def _inputs_among(self, slots: Sequence[Slot]) -> _Found:
        inputs = [slot for slot in slots if self.relations[slot.relation].part is Part.INPUT]
        return [(slot, self._spans[slot.span] if slot.span >= 0 else None) for slot in inputs]

    def _visit_named(self) -> None:
        results = result_scopes(self._scopes)
        for relation, scope in enumerate(self._scopes):
            shape = self._shapes[relation]
            self._visit([Feed(relation, None), *named_columns(relation, scope, shape)], scope.span)
            if relation in results:
                self._visit(every_column(relation, shape), scope.span)
            if not scope.implicit:
                for feed, span in shape.named:
                    self._visit([feed], span or scope.span)
                for maker in shape.makers:
                    self._fill(_NOWHERE, relation, maker, ())
        self._work()
        while self._counted_past:
            feed, span = self._counted_past.pop()
            self._visit([feed], span)
            self._work()

    def _visit_starred(self) -> None:
        for relation, scope in enumerate(self._scopes):
            if not scope.implicit:
                self._visit(every_column(relation, self._shapes[relation]), scope.span)
        self._work()

    def _visit(self, feeds: Iterable[Feed], span: Span | None) -> None:
        for feed in feeds:
            if (feed.relation, feed.column, ()) not in self._numbers:
                self.feed(_NOWHERE, feed, None, span)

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

    def _fill(self, slot: int, relation: int, entry: KnownColumn, path: tuple[str, ...]) -> None:
        """Fill the slot of an entry, or with a path, of one field of it."""
        for feed in self._feeds_of(entry, path) if path or self.locator.has_structures else entry.feeds:
            self.feed(slot, feed, entry.effect, entry.span)
        if not entry.references:
            return
        is_blurred = False
        if path:
            known, rest, reached = descend(built_structure(entry), path, self._fold)
            # What is picked may be no field, as in `m['k']` of a map. Then it may come from any of them.
            is_blurred = bool(rest and reached)
            path = known if is_blurred else known + rest
        for reference in entry.references:
            into = tuple(map(self._fold, reference.into)) if reference.into else ()
            if path and path[: len(into)] != into[: len(path)]:
                continue
            effect = compose(Effect.TRANSFORMATION, reference.effect) if into and not path else reference.effect
            further = path[len(into) :] if path and keeps_fields(reference) else ()
            route = None
            if self.locator.has_structures:
                route = BLURRED if is_blurred else FieldRoute((), into[len(path) :], keeps_fields(reference))
            self._refer(slot, relation, reference, entry.span, reference.path + further, effect, route)

    def _feeds_of(self, entry: KnownColumn, path: tuple[str, ...]) -> list[Feed]:
        """In a union, the first branch names a struct's fields, and those of the others must be lined up with them."""
        feeds = [replace(feed, path=path) for feed in entry.feeds]
        if len(feeds) < 2:
            return feeds
        structures = self.locator.structures
        wanted = next(filter(None, map(structures.of_feed, feeds)), None)
        return [part for feed in feeds for part in structures.aligned(feed, wanted)]

    def _fill_unknown(self, slot: int, relation: int, shape: Shape) -> None:
        known, certainty = [entry.name for entry in shape.entries], self._passing(relation, shape.passages)
        for passage in shape.passages:
            self.pass_unknown(slot, passage, known, certainty)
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
            if maker.by_name is None:
                self._fill(slot, relation, maker, () if maker.feeds else (name, *path))
            elif made := maker.by_name(name):
                self._fill(slot, relation, made, path)

    def _passing(self, relation: int, passages: Sequence[PassThrough]) -> Certainty:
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
        route: FieldRoute | None = None,
    ) -> None:
        span, functions = reference.span or span, reference.functions
        feeds = self.locator.readings(reference, scope)
        if isinstance(reference.column, int):
            for relation in reference.places[0]:
                earlier = every_column(relation, self._shapes[relation])[: reference.column]
                self._counted_past += [(feed, span) for feed in earlier]
        if path:
            row = self.locator.meant(reference, scope)
            if row.column == ALL:
                reference, path = in_row(row, path)
                feeds = self.locator.readings(reference, scope)
            feeds = [replace(feed, path=path[:MOST_FIELDS]) for feed in feeds]
        if route:
            is_row = route.keeps and self.locator.meant(reference, scope).column == ALL
            feeds = [replace(feed, route=self._into_row(feed, route) if is_row else route) for feed in feeds]
        for feed in feeds:
            if reference.certainty > feed.certainty:
                feed = replace(feed, certainty=reference.certainty)
            self.feed(slot, replace(feed, functions=functions) if functions else feed, effect, span)
        if not feeds and isinstance(reference.column, str) and reference.column != ALL and not reference.optional:
            self._refer_to_missing(slot, reference, reference.column, span or self._scopes[scope].span, effect)

    def _into_row(self, column: Feed, route: FieldRoute) -> FieldRoute:
        """In a whole row that is taken as one value, each column is a field."""
        if not isinstance(column.column, int):
            return replace(route, keeps=False)
        return replace(route, fills=(*route.fills, self._fold(self.locator.entry(column).name)))

    def _refer_to_missing(self, slot: int, reference: Reference, name: str, span: Span, effect: Effect) -> None:
        """The layout may be out of date, so the column is still put down to the tables at hand."""
        self.missing.setdefault(name, span)
        tables = next((found for group in reference.places if (found := [r for r in group if r < 0])), [])
        for relation in tables:
            certainty = _AMBIGUOUS if len(tables) > 1 else _INFERRED
            self.feed(slot, Feed(relation, name, certainty, functions=reference.functions), effect, span)
        if not tables:
            if self._unknown is None:
                self._unknown = self.add_relation(Relation(Part.UNKNOWN, "unknown source"))
            self._links.append(Link(self.add_slot(self._unknown, name, span), slot, effect, self._span(span)))
