"""Settles which relation holds the column that a reference names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from lineage_core.linking.scope_shapes import ScopeShaper
from lineage_core.linking.shapes import Entry, Feed, Shape, shape_of_layout
from lineage_core.model import (
    ALL,
    ROW_EFFECTS,
    Certainty,
    Effect,
    Layout,
    Output,
    Pattern,
    Reference,
    Scope,
    input_relation,
)
from lineage_core.model.names import Fold

_NO_SCOPE = 1 << 30


def keeps_fields(reference: Reference) -> bool:
    return reference.keeps_fields or reference.effect is Effect.IDENTITY


class Locator:
    def __init__(self, scopes: Sequence[Scope], layouts: Sequence[Layout], fold: Fold) -> None:
        self.scopes, self.fold = scopes, fold
        self.shapes = {input_relation(n): shape_of_layout(layout, fold) for n, layout in enumerate(layouts)}
        """By relation. Complete once this is made."""
        # Taken in order, a long chain of scopes never recurses more than a step.
        for relation in range(len(scopes)):
            self.shape(relation)

    @property
    def shaper(self) -> ScopeShaper:
        """Not kept: it refers back to this, and only a slow collection frees such a cycle."""
        return ScopeShaper(self.shape, self._fields_of, self.fold)

    def shape(self, relation: int) -> Shape:
        if (shape := self.shapes.get(relation)) is None:
            shape = self.shapes[relation] = Shape()
            self.shaper.fill(shape, self.scopes[relation])
        return shape

    def locate(self, reference: Reference, scope: int) -> Sequence[Feed]:
        """The columns that a reference in `scope` may mean; none if no relation can hold it."""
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
        picks = isinstance(column, Pattern)
        positions = shape.matching(column, self.fold) if isinstance(column, Pattern) else range(len(shape.entries))
        yield from (Feed(relation, position) for position in positions)
        if shape.open:
            yield Feed(relation, ALL, Certainty.AMBIGUOUS if picks else Certainty.STATED)

    def _named(self, reference: Reference, name: str, scope: int) -> Sequence[Feed]:
        key, shapes = self.fold(name), self.shapes
        possible: list[int] = []
        for group in reference.places:
            holders = []
            for relation in group:
                if (position := (shapes.get(relation) or self.shape(relation)).positions.get(key)) is not None:
                    holders.append(Feed(relation, position))
            if holders and not possible:
                return holders if len(holders) == 1 else _marked(holders, Certainty.AMBIGUOUS)
            if holders and (group != (scope,) or self._is_unlikely_alias(holders[0], reference, key)):
                return _marked([*(Feed(relation, name) for relation in possible), *holders], Certainty.AMBIGUOUS)
            if holders and not self._reads_its_own_name(holders[0], key):
                return _marked(holders, Certainty.INFERRED)
            if not possible and (group != (scope,) or len(reference.places) == 1):
                possible = [relation for relation in group if self.shape(relation).may_hold(name)]
        if reference.otherwise:
            return self.locate(reference.otherwise, scope)
        if len(possible) > 1 and len(shown := [r for r in possible if (r, key) in self._shown_to_hold]) == 1:
            return [Feed(shown[0], name, Certainty.INFERRED)]
        certainty = Certainty.AMBIGUOUS if len(possible) > 1 or reference.doubtful else Certainty.STATED
        return [Feed(relation, name, certainty) for relation in possible]

    def _is_unlikely_alias(self, alias: Feed, reference: Reference, key: str) -> bool:
        """An alias is seldom only copied, or aggregated once more, so a source's column may well be meant."""
        aggregated = any(each.effect is Effect.AGGREGATION for each in self.entry(alias).references)
        unlikely = reference.effect is Effect.IDENTITY or (aggregated and reference.effect is Effect.AGGREGATION)
        return unlikely and not self._reads_its_own_name(alias, key)

    def _reads_its_own_name(self, alias: Feed, key: str) -> bool:
        """`TRIM(name) AS name` shows that a source has a column of the alias's name, and that comes first."""
        references = self.entry(alias).references
        return any(isinstance(each.column, str) and self.fold(each.column) == key for each in references)

    def entry(self, feed: Feed) -> Entry:
        """The entry of a known column; an empty one for any other."""
        return self.shape(feed.relation).entries[feed.column] if isinstance(feed.column, int) else Entry(ALL)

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
            (each.places[0][0], self.fold(each.column))
            for each in references
            if isinstance(each.column, str) and len(each.places) == 1 and len(each.places[0]) == 1
        }

    def _inputs_behind(self, relations: Sequence[int]) -> list[int]:
        """A count rests on the inputs' rows. The filters on the way attach to the table, once, not to the count."""
        reached = list(relations)
        for relation in reached:
            if relation >= 0:
                reached += [source for source in self.scopes[relation].sources if source not in reached]
        return [relation for relation in reached if relation < 0]

    def _fields_of(self, value: Reference) -> list[str] | None:
        """Follow a value back through copies to the row or structure that it was made as."""
        pending, seen = [(value, _NO_SCOPE, value.path)], set()
        while pending:
            reference, scope, path = pending.pop()
            if reference.otherwise and self.locate(reference, scope) == self.locate(reference.otherwise, scope):
                reference = reference.otherwise
            if reference.column == ALL and not path:
                shapes = [self.shape(relation) for relation in reference.places[0]]
                return None if any(s.open for s in shapes) else [entry.name for s in shapes for entry in s.entries]
            feeds = list(self.locate(reference, scope))
            for feed in feeds:
                if (feed, path) in seen:
                    continue
                seen.add((feed, path))
                entry = self.entry(feed)
                if entry.fields and not path:
                    return list(entry.fields)
                inside = [r.into[len(path)] for r in entry.references if r.into[: len(path)] == path != r.into]
                if inside:
                    return list(dict.fromkeys(inside))
                feeds += entry.feeds
                pending += [
                    (r, feed.relation, r.path + path[len(r.into) :])
                    for r in entry.references
                    if keeps_fields(r) and path[: len(r.into)] == r.into and len(r.path + path) <= MOST_FIELDS
                ]
        return None


MOST_FIELDS = 8
"""Longer field paths are cut, so that a recursive scope cannot grow them for ever."""


def _marked(feeds: Sequence[Feed], certainty: Certainty) -> list[Feed]:
    return [replace(feed, certainty=certainty) for feed in feeds]
