"""The shape of each kind of scope, given the shapes of the relations that it reads."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from lineage_core.linking.list_shapes import ListShaper
from lineage_core.linking.shapes import Feed, KnownColumn, PassThrough, Shape, filled_in_order
from lineage_core.model import (
    ALL,
    Certainty,
    Combine,
    Scope,
    Selector,
    all_but,
)


class ScopeShaper(ListShaper):
    """Works out which columns a scope has, whether it lists them, stacks its sources or joins them."""

    def fill(self, shape: Shape, scope: Scope) -> None:
        """Fills in place, because a recursive scope's later branches read the names that its first one gave it."""
        match scope.combine:
            case Combine.LISTED:
                self._listed(shape, scope)
            case Combine.BY_POSITION:
                self._by_position(shape, scope)
            case Combine.BY_NAME | Combine.BY_SHARED_NAME | Combine.OVERLAID:
                self._by_name(shape, scope)
            case _:
                self._joined(shape, scope)

    def _by_position(self, shape: Shape, scope: Scope) -> None:
        first = self.shape_of(scope.sources[0])
        given = scope.names
        if scope.names_of is not None and not (model := self.shape_of(scope.names_of)).open:
            count = None if first.open else len(first.entries)
            given = tuple(filled_in_order(model.entries, count)[:count])
        if first.open and not given:
            self._open_by_position(shape, scope, first)
            return
        names = [*given, *(() if first.open else (entry.name for entry in first.entries[len(given) :]))]
        for position, name in enumerate(names):
            feeds = first.at(scope.sources[0], position, len(names))
            column_type = first.entries[position].type if not first.open and feeds else ""
            shape.add(KnownColumn(name, feeds=feeds, type=column_type), self.fold)
        for relation in scope.sources[1:]:
            for position, entry in enumerate(shape.entries):
                entry.feeds = [*entry.feeds, *self.shape_of(relation).at(relation, position, len(names))]

    def _open_by_position(self, shape: Shape, scope: Scope, first: Shape) -> None:
        """The first branch has unknown columns. Stars over unknown layouts are taken to line up by name."""
        for position, entry in enumerate(first.entries):
            shape.add(KnownColumn(entry.name, feeds=[Feed(scope.sources[0], position)], type=entry.type), self.fold)
        shape.open, shape.head, shape.tail = True, first.head, first.tail
        shape.passages.append(PassThrough(scope.sources[0]))
        count = len(first.entries)
        for relation in scope.sources[1:]:
            other = self.shape_of(relation)
            between = range(min(first.head, len(other.entries)), len(other.entries) - first.tail)
            for position, entry in enumerate(shape.entries):
                if position < first.head:
                    more = other.at(relation, position, None)
                elif count - position <= (min(first.tail, other.tail) if other.open else first.tail):
                    more = [Feed(relation, n) for n in [len(other.entries) - (count - position)] if n >= 0]
                else:
                    more = [replace(f, certainty=Certainty.INFERRED) for f in self._holders([relation], entry.name)]
                entry.feeds = [*entry.feeds, *more]
            if other.open:
                shape.passages.append(PassThrough(relation))
            unplaced = [n for n in between if self.fold(other.entries[n].name) not in shape.positions]
            shape.makers += [KnownColumn(ALL, feeds=[Feed(relation, n, Certainty.AMBIGUOUS)]) for n in unplaced]

    def _by_name(self, shape: Shape, scope: Scope) -> None:
        fold, shared = self.fold, scope.combine is Combine.BY_SHARED_NAME
        sources = [(relation, self.shape_of(relation)) for relation in scope.sources]
        for _, source in sources:
            for entry in source.entries:
                if fold(entry.name) in shape.positions:
                    continue
                feeds = self._namesakes(entry.name, sources, scope.combine)
                if len(feeds) == len(sources) or not shared:
                    shape.add(KnownColumn(entry.name, feeds=feeds, type=entry.type), fold)
            if source.open and (not shared or all(other.open for _, other in sources)):
                shape.add_unknown()
        if shape.open:
            passages = (source.passing(PassThrough(relation)) for relation, source in sources if source.open)
            shape.passages += filter(None, passages)

    def _namesakes(self, name: str, sources: Sequence[tuple[int, Shape]], combine: Combine) -> list[Feed]:
        """The column of this name in each source that has it or may have it, and is not hidden."""
        key, feeds = self.fold(name), list[Feed]()
        for relation, source in sources:
            if key in source.positions:
                if combine is Combine.OVERLAID:
                    feeds.clear()
                feeds.append(Feed(relation, source.positions[key]))
            elif source.may_hold(name):
                certainty = Certainty.STATED if combine is Combine.BY_SHARED_NAME else Certainty.AMBIGUOUS
                feeds.append(Feed(relation, name, certainty))
        return feeds

    def _joined(self, shape: Shape, scope: Scope) -> None:
        *left, right = scope.sources
        keys = self.join_keys(scope)
        sides = {Combine.JOIN_LEFT: [left], Combine.JOIN_RIGHT: [[right]]}.get(scope.combine, [left, [right]])
        for key in keys:
            feeds = [feed for side in sides for feed in self._holders(side, key)]
            shape.add(KnownColumn(key, scope.span, feeds=feeds), self.fold)
        self._select(shape, Selector(scope.sources, scope.span, all_but(keys)))
        for entry in shape.entries[len(keys) :]:
            entry.span = None
        shape.passages = [replace(passage, span=None) for passage in shape.passages]
        if not scope.keys_lead and not any(self.shape_of(relation).open for relation in left):
            self._keys_in_place(shape, left, len(keys))
        if scope.suffixes:
            self._add_possible_clashes(shape, scope, scope.suffixes)
            self._add_suffixes(shape, scope, scope.suffixes)

    def _add_possible_clashes(self, shape: Shape, scope: Scope, suffixes: tuple[str, str]) -> None:
        """A name that one side lists may be among the other's unknown columns too, and must not hide that one."""
        fold, keys = self.fold, set(map(self.fold, scope.keys or ()))
        removed = {fold(name): name for name in scope.removed_later}
        names = {fold(entry.name): entry.name for entry in shape.entries} | removed
        for key, name in names.items():
            holders = [feed for side in scope.sources for feed in self._holders([side], name)]
            if key in keys or len(holders) < 2 or all(isinstance(feed.column, int) for feed in holders):
                continue
            for holder, suffix in zip(holders, suffixes, strict=True):
                is_listed = isinstance(holder.column, int)
                unlikely = replace(holder, certainty=Certainty.AMBIGUOUS, unlikely=True)
                if suffix and (key in removed or not is_listed):
                    shape.suffixed.append((name + suffix, unlikely))
                elif not is_listed and key in shape.positions:
                    entry = shape.entries[shape.positions[key]]
                    entry.feeds = [*(replace(feed, certainty=Certainty.INFERRED) for feed in entry.feeds), unlikely]

    def _add_suffixes(self, shape: Shape, scope: Scope, suffixes: tuple[str, str]) -> None:
        left, right = (self.shape_of(relation).positions for relation in scope.sources)
        shared = (left.keys() & right.keys()) - set(map(self.fold, scope.keys or ()))
        seen: set[str] = set()
        for entry in shape.entries:
            key = self.fold(entry.name)
            if key in shared:
                entry.name += suffixes[1] if key in seen else suffixes[0]
                entry.span = scope.span
                seen.add(key)
        shape.positions = {self.fold(entry.name): n for n, entry in reversed(list(enumerate(shape.entries)))}

    def _keys_in_place(self, shape: Shape, left: Sequence[int], count: int) -> None:
        keys, others = {self.fold(entry.name): entry for entry in shape.entries[:count]}, iter(shape.entries[count:])
        names = [self.fold(entry.name) for relation in left for entry in self.shape_of(relation).entries]
        if all(names.count(key) == 1 for key in keys):
            shape.entries = [*(keys.get(name) or next(others) for name in names), *others]
            shape.positions = {self.fold(entry.name): n for n, entry in reversed(list(enumerate(shape.entries)))}

    def join_keys(self, scope: Scope) -> Sequence[str]:
        """The columns that USING lists, or for a natural join those that both sides are known to have."""
        if scope.keys is not None:
            return scope.keys
        *left, right = map(self.shape_of, scope.sources)
        names = {self.fold(entry.name): entry.name for shape in left for entry in shape.entries}
        return [name for key, name in names.items() if key in right.positions]

    def join_feeds(self, scope: Scope) -> list[Feed]:
        """The columns that a join compares. With no keys given and a layout unknown, any of them may be."""
        *left, right = scope.sources
        feeds = [feed for key in self.join_keys(scope) for side in (left, [right]) for feed in self._holders(side, key)]
        if scope.keys is None and any(self.shape_of(relation).open for relation in scope.sources):
            for relation in scope.sources:
                shape = self.shape_of(relation)
                columns: list[int | str] = list(range(len(shape.entries)))
                if shape.open:
                    columns.append(ALL)
                feeds += [Feed(relation, column, Certainty.AMBIGUOUS) for column in columns]
        return feeds
