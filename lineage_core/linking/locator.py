"""Settles which relation holds the column that a reference names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from lineage_core.linking.scope_shapes import ScopeShaper
from lineage_core.linking.shapes import Feed, KnownColumn, Shape, shape_of_layout
from lineage_core.linking.structures import StructureFinder, has_fields
from lineage_core.model import (
    ALL,
    ROW_EFFECTS,
    Certainty,
    Combine,
    Effect,
    Layout,
    Output,
    Pattern,
    Places,
    Reference,
    Scope,
    Sieve,
    input_relation,
)
from lineage_core.model.names import Fold

_CONDITIONS = (Effect.FILTER, Effect.JOIN)


class Locator:
    """Works out the columns of each relation of one plan, and finds references among them."""

    def __init__(self, scopes: Sequence[Scope], layouts: Sequence[Layout], fold: Fold) -> None:
        self.scopes, self.fold = scopes, fold
        self.shapes = {input_relation(n): shape_of_layout(layout, fold) for n, layout in enumerate(layouts)}
        """By relation. Complete once this is made."""
        self.has_structures = any(column.structure for layout in layouts for column in layout.fields)
        """Whether any value is known to have fields. Most plans have none, and are spared the search."""
        # Taken in order, a long chain of scopes never recurses more than a step.
        shaper = self.shaper
        for relation in range(len(scopes)):
            if relation not in self.shapes:
                self._work_out(relation, shaper)

    @property
    def shaper(self) -> ScopeShaper:
        """Not kept: it refers back to this, and only a slow collection frees such a cycle."""
        return ScopeShaper(self.shape, self.structures.of_reference, self.fold)

    @property
    def structures(self) -> StructureFinder:
        """Finds the fields of the plan's values. It is not kept either."""
        return StructureFinder(self)

    def shape(self, relation: int) -> Shape:
        """A relation's columns. A recursive scope sees those that it has so far."""
        return self.shapes.get(relation) or self._work_out(relation, self.shaper)

    def _work_out(self, relation: int, shaper: ScopeShaper) -> Shape:
        shape = self.shapes[relation] = Shape()
        shaper.fill(shape, self.scopes[relation])
        self.has_structures = self.has_structures or any(map(has_fields, shape.entries))
        return shape

    def locate(self, reference: Reference, scope: int) -> Sequence[Feed]:
        """The columns that a reference in `scope` is taken to mean; none if no relation can hold it."""
        return [feed for feed in self.readings(reference, scope) if not feed.unlikely]

    def meant(self, reference: Reference, scope: int) -> Reference:
        """The reference itself, or its `otherwise` where that is the reading taken."""
        if reference.otherwise is None:
            return reference
        taken, other = (_columns_of(self.locate(reading, scope)) for reading in (reference, reference.otherwise))
        return reference.otherwise if taken == other else reference

    def readings(self, reference: Reference, scope: int) -> Sequence[Feed]:
        """As `locate`, with the readings that are unlikely but cannot be ruled out."""
        column = reference.column
        if isinstance(column, str) and column != ALL:
            return self._named(reference, column, scope)
        relations = reference.places[0] if reference.places else ()
        if column is None:
            own_rows = reference.effect in ROW_EFFECTS
            return [Feed(relation, None) for relation in (relations if own_rows else self._inputs_behind(relations))]
        if isinstance(column, int):
            return [feed for relation in relations for feed in self.shape(relation).at(relation, column, None)]
        return [feed for relation in relations for feed in self._many(relation, column)]

    def _many(self, relation: int, column: str | Pattern) -> Iterator[Feed]:
        shape = self.shape(relation)
        positions = shape.matching(column, self.fold) if isinstance(column, Pattern) else range(len(shape.entries))
        yield from (Feed(relation, position) for position in positions)
        if shape.open and isinstance(column, Pattern):
            yield from (Feed(holder, ALL, Certainty.AMBIGUOUS) for holder in self._may_fit(relation, column))
        elif shape.open:
            yield Feed(relation, ALL)

    def _may_fit(self, relation: int, pattern: Pattern) -> list[int]:
        """The relations whose unknown columns a pattern may pick: this one, or just some of those that it merges."""
        shape = self.shape(relation)
        names = shape.unknown_names()
        if names is not None and not Sieve(names).may_pass_any(pattern):
            return []
        merges = relation >= 0 and self.scopes[relation].combine in (Combine.BY_NAME, Combine.OVERLAID)
        if not merges:
            return [relation]
        sources = [passage.relation for passage in shape.passages]
        fitting = [holder for source in sources for holder in self._may_fit(source, pattern)]
        return [relation] if fitting == sources else fitting

    def _named(self, reference: Reference, name: str, scope: int) -> Sequence[Feed]:
        """The first group of places that has the column holds it. An unknown layout on the way leaves that open."""
        for depth, group in enumerate(reference.places):
            if holders := self._listing(group, name):
                if group == (scope,):
                    holders = [self._alias_among_namesakes(holders[0])]
                is_certain = len(holders) == 1 and not (reference.doubtful and reference.otherwise)
                return holders if is_certain else _marked(holders, Certainty.AMBIGUOUS)
            if group == (scope,) and len(reference.places) > 1:
                continue
            if possible := [Feed(relation, name) for relation in group if self.shape(relation).may_hold(name)]:
                return self._among_unknown(reference, name, scope, possible, reference.places[depth + 1 :])
        return self.readings(reference.otherwise, scope) if reference.otherwise else []

    def _alias_among_namesakes(self, first: Feed) -> Feed:
        """In `SELECT *, a + 1 AS b`, the alias `b` is not the column of that name which the star brings."""
        shape, entry = self.shape(first.relation), self.entry(first)
        if entry.feeds and len(shape.positions) < len(shape.entries):
            for position, other in enumerate(shape.entries):
                if not other.feeds and self.fold(other.name) == self.fold(entry.name):
                    return Feed(first.relation, position)
        return first

    def _listing(self, group: Sequence[int], name: str) -> list[Feed]:
        key, holders = self.fold(name), []
        for relation in group:
            position = self.shape(relation).positions.get(key)
            if position is not None:
                holders.append(Feed(relation, position))
        return holders

    def _among_unknown(
        self, reference: Reference, name: str, scope: int, nearest: list[Feed], further: Places
    ) -> Sequence[Feed]:
        """The `nearest` relations hold the column if they have it, which no layout tells."""
        key = self.fold(name)
        if len(nearest) > 1 or further or reference.otherwise:
            shown = [feed for feed in nearest if (feed.relation, key) in self._shown_to_hold]
            if len(shown) == 1:
                return shown if len(nearest) == 1 else _marked(shown, Certainty.INFERRED)
        if len(nearest) > 1 or reference.doubtful:
            nearest = _marked(nearest, Certainty.AMBIGUOUS)
        outer: list[Feed] = []
        for group in further:
            holders = self._listing(group, name)
            if holders and (group != (scope,) or self._is_unlikely_alias(holders[0], reference, key)):
                return _marked([*nearest, *outer, *holders], Certainty.AMBIGUOUS)
            if holders and not self._reads_its_own_name(holders[0], key):
                return _preferred(holders, nearest)
            if group != (scope,):
                seen = {feed.relation for feed in (*nearest, *outer)}
                outer += [Feed(r, name) for r in group if r not in seen and self.shape(r).may_hold(name)]
        if reference.otherwise:
            other = self.readings(reference.otherwise, scope)
            if reference.prefers_column:
                return _preferred(nearest, [*outer, *other])
            return _preferred(other, [*nearest, *outer])
        if not outer:
            return nearest
        # A subquery's condition often names the outer query's columns. What it selects is seldom one of those.
        if reference.effect in _CONDITIONS:
            return _marked([*nearest, *outer], Certainty.AMBIGUOUS)
        return _preferred(nearest, outer)

    def _is_unlikely_alias(self, alias: Feed, reference: Reference, key: str) -> bool:
        """An alias is seldom only copied, or aggregated once more, so a source's column may well be meant."""
        aggregated = any(used.effect is Effect.AGGREGATION for used in self.entry(alias).references)
        unlikely = reference.effect is Effect.IDENTITY or (aggregated and reference.effect is Effect.AGGREGATION)
        return unlikely and not self._reads_its_own_name(alias, key)

    def _reads_its_own_name(self, alias: Feed, key: str) -> bool:
        """`TRIM(name) AS name` shows that a source has a column of the alias's name, and that comes first."""
        references = self.entry(alias).references
        return any(isinstance(used.column, str) and self.fold(used.column) == key for used in references)

    def entry(self, feed: Feed) -> KnownColumn:
        """The entry of a known column; an empty one for any other."""
        return self.shape(feed.relation).entries[feed.column] if isinstance(feed.column, int) else KnownColumn(ALL)

    @cached_property
    def _shown_to_hold(self) -> set[tuple[int, str]]:
        """`o.total` shows that `o` has `total`, and valid code then cannot mean another source by a bare `total`."""
        references = [
            reference
            for scope in self.scopes
            for group in (scope.rows, *(item.references for item in scope.outputs if isinstance(item, Output)))
            for reference in group
        ]
        return {
            (used.places[0][0], self.fold(used.column))
            for used in references
            if isinstance(used.column, str) and len(used.places) == 1 and len(used.places[0]) == 1
            if not (used.optional or used.otherwise)
        }

    def possible_holders(self, relations: Sequence[int], name: str) -> list[int]:
        """Of relations that valid code lets only one hold a column, those that may be the one."""
        key = self.fold(name)
        known = [r for r in relations if key in self.shape(r).positions or (r, key) in self._shown_to_hold]
        return known or [relation for relation in relations if self.shape(relation).may_hold(name)]

    def _inputs_behind(self, relations: Sequence[int]) -> list[int]:
        """A count rests on the inputs' rows. The filters on the way attach to the table, once, not to the count."""
        reached = list(relations)
        for relation in reached:
            if relation >= 0:
                reached += [source for source in self.scopes[relation].sources if source not in reached]
        return [relation for relation in reached if relation < 0]


def _marked(feeds: Sequence[Feed], certainty: Certainty) -> list[Feed]:
    return [replace(feed, certainty=max(feed.certainty, certainty)) for feed in feeds]


def _preferred(likely: Sequence[Feed], unlikely: Sequence[Feed]) -> list[Feed]:
    losers = [replace(feed, certainty=Certainty.AMBIGUOUS, unlikely=True) for feed in unlikely]
    return _marked(likely, Certainty.INFERRED) + losers


def _columns_of(feeds: Sequence[Feed]) -> list[tuple[int, int | str | None]]:
    return [(feed.relation, feed.column) for feed in feeds]
