"""The last step of a column flow: from a plan's scope into the columns of an asset."""

from __future__ import annotations

from dataclasses import dataclass, field

from msgspec.structs import replace

from lineage_core.linking.layouts import altered, merged
from lineage_core.linking.resolver import Resolver
from lineage_core.linking.shapes import Feed, PassThrough, Shape, filled_in_order
from lineage_core.model import ALL, Certainty, Effect, Field, Layout, Mode, Span, Write
from lineage_core.model.facts import DEFINING, SUPPLYING
from lineage_core.model.flow import Relation
from lineage_core.model.names import Fold
from lineage_core.model.plan import UNNAMED, Structure


@dataclass
class Target:
    """One output of an operation, while its columns are linked."""

    resolver: Resolver
    write: Write
    before: Layout
    span: Span
    fold: Fold
    planned: bool = True
    """False where the plan is not to be used, so that only the layout and any previous version are known."""
    relation: int = 0
    rows: int = 0
    doubt: str = ""
    """Why the columns could not be placed for certain, if so."""
    _slots: dict[str, int] = field(default_factory=dict)
    _structures: dict[str, Structure] = field(default_factory=dict)

    def link(self, relation: Relation, previous: int | None) -> Layout:
        """Link what is written, and what is kept of the `previous` version. Returns the layout afterwards."""
        write, resolver = self.write, self.resolver
        self.relation = resolver.add_relation(relation)
        self.rows = resolver.add_slot(self.relation, None)
        scope = write.scope if self.planned else None
        if write.mode not in DEFINING:
            self._structures = {self.fold(f.name): f.structure for f in self.before.fields if f.structure}
        shape = Shape(open=True) if scope is None else resolver.locator.shape(scope)
        if scope is not None and write.mode is not Mode.DEFINE:
            resolver.feed(self.rows, Feed(scope, None), None)
            if write.by_position and not self.before.open:
                self._by_position(scope, shape)
            else:
                self._by_name(scope, shape)
        if previous is not None:
            self._keep(previous)
        return self._after(scope, shape)

    def slot(self, name: str, span: Span | None = None) -> int:
        """The slot of one of the asset's columns, made on first use."""
        if (key := self.fold(name)) not in self._slots:
            self._slots[key] = self.resolver.add_slot(self.relation, name, span)
        return self._slots[key]

    def unlisted(self) -> list[str]:
        """The columns that were written, though the asset's layout is known and lacks them."""
        listed = {self.fold(column.name) for column in self.before.fields}
        return [] if self.before.open else [key for key in self._slots if key not in listed]

    def _by_position(self, scope: int, shape: Shape) -> None:
        fixed = set(map(self.fold, self.write.fixed))
        columns = [column for column in self.before.fields if self.fold(column.name) not in fixed]
        if self.write.skips_computed:
            columns = [column for column in columns if not column.computed]
        names = filled_in_order(columns, None if shape.open else len(shape.entries))
        certainty = Certainty.STATED
        # A generator of unknown width, such as `explode(x)`, has no room for more once the known values fill the row.
        if shape.open and (shape.passages or len(shape.entries) != len(names)):
            self.doubt = "the columns that are selected are not all known"
        elif len(shape.entries) < len(names) and self.write.fills_every_column and _has_data(shape):
            self.doubt = f"only {len(shape.entries)} of its {len(names)} columns get a value"
            certainty = Certainty.INFERRED
        elif len(shape.entries) > len(names):
            self.doubt = f"{len(shape.entries)} columns are selected, but its layout has {len(names)}"
            names += [entry.name for entry in shape.entries[len(names) :]]
        for position, name in enumerate(names):
            for feed in shape.at(scope, position, len(names)):
                placed = replace(feed, certainty=max(feed.certainty, certainty))
                self._put(name, placed, self.resolver.locator.entry(feed).span)
        for name in self.write.fixed:
            self.slot(name, self.span)

    def _by_name(self, scope: int, shape: Shape) -> None:
        write, resolver = self.write, self.resolver
        certainty = Certainty.STATED
        if write.by_position and (shape.open or _has_data(shape)):
            certainty, self.doubt = Certainty.INFERRED, "its layout is not known, so the selected names are assumed"
        is_bounded = write.within_layout and not self.before.open
        allowed = {self.fold(column.name) for column in self.before.fields} if is_bounded else None
        for position, entry in enumerate(shape.entries):
            # Adding a column to a layout supplies no values.
            if write.mode is Mode.ALTER and not entry.references:
                continue
            if allowed is not None and self.fold(entry.name) not in allowed:
                continue
            if not write.by_position and shape.positions[self.fold(entry.name)] != position:
                continue  # Of columns that share a name, the first is kept.
            name = ALL if write.by_position and entry.name.startswith(UNNAMED) else entry.name
            self._put(name, Feed(scope, position, certainty), entry.span)
        for name in write.fixed:
            self.slot(name, self.span)
        if self.doubt and ALL not in self._slots and not shape.open:
            self._fall_back(scope, shape)
        if not shape.open:
            return
        if write.mode in DEFINING or write.mode is Mode.ALTER or self.before.open:
            resolver.pass_unknown(self.slot(ALL), PassThrough(scope), [entry.name for entry in shape.entries])
            return
        for column in self.before.fields:
            if self.fold(column.name) not in shape.positions and shape.may_hold(column.name):
                self._put(column.name, Feed(scope, column.name, Certainty.INFERRED), None)

    def _put(self, name: str, feed: Feed, span: Span | None) -> None:
        """Link a value into a column. A struct's fields take the names that the column declares."""
        declared = self._structures.get(self.fold(name)) if self._structures else None
        for part in self.resolver.locator.structures.aligned(feed, declared) if declared else (feed,):
            self.resolver.feed(self.slot(name, span), part, Effect.IDENTITY)

    def _fall_back(self, scope: int, shape: Shape) -> None:
        """If the table has columns under other names, they are filled from these too, and must not look like roots."""
        self._slots[ALL] = self.resolver.add_slot(self.relation, ALL, self.span, assumed=not self.write.name.temporary)
        for position in range(len(shape.entries)):
            self.resolver.feed(self._slots[ALL], Feed(scope, position, Certainty.AMBIGUOUS), Effect.IDENTITY)

    def _keep(self, previous: int) -> None:
        write, resolver = self.write, self.resolver
        gone = {*map(self.fold, write.drops), *(self.fold(old) for old, _ in write.renames)}
        if write.every_row and not write.conditional:
            gone |= set(self._slots)
        resolver.feed(self.rows, Feed(previous, None), None)
        shape = resolver.locator.shape(previous)
        for position, entry in enumerate(shape.entries):
            if self.fold(entry.name) not in gone:
                resolver.feed(self.slot(entry.name), Feed(previous, position), Effect.IDENTITY, self.span)
        if shape.open:
            for key in sorted(set(self._slots) - gone - set(shape.positions) - {ALL}):
                resolver.feed(self._slots[key], Feed(previous, key, Certainty.INFERRED), Effect.IDENTITY, self.span)
            resolver.pass_unknown(self.slot(ALL), PassThrough(previous, span=self.span), sorted({*gone, *self._slots}))

    def _after(self, scope: int | None, shape: Shape) -> Layout:
        write = self.write
        fields = () if scope is None else tuple(self._field(scope, position) for position in shape.positions.values())
        if write.mode in DEFINING:
            layout = Layout(fields, shape.open, shape.unknown_names())
            return merged((self.before, layout), self.fold) if write.conditional else layout
        if write.mode is Mode.ALTER:
            layout = altered(self._with_visibility(self.before), write, fields, self.fold)
            # A schema that evolves from a source of unknown columns may gain any.
            return replace(layout, open=True) if scope is not None and shape.open else layout
        if write.name.temporary and write.mode in SUPPLYING and self.before.open:
            return merged((self.before, Layout(fields)), self.fold)
        return self.before

    def _field(self, scope: int, position: int) -> Field:
        locator = self.resolver.locator
        entry = locator.shapes[scope].entries[position]
        structure = locator.structures.of_feed(Feed(scope, position)) if locator.has_structures else None
        generated = entry.generated or (self.write.keeps_identity and self._copies_identity(Feed(scope, position)))
        return Field(entry.name, entry.type, generated, structure, entry.hidden, entry.computed)

    def _copies_identity(self, column: Feed) -> bool:
        """Whether it is a plain copy of an identity column, with no join or union on the way."""
        locator = self.resolver.locator
        while column.relation >= 0:
            entry = locator.entry(column)
            copied = [used for used in entry.references if used.effect is Effect.IDENTITY]
            sources = [*entry.feeds, *(feed for used in copied for feed in locator.locate(used, column.relation))]
            if len(sources) != 1 or locator.scopes[column.relation].sources != (sources[0].relation,):
                return False
            column = sources[0]
        entry = locator.entry(column)
        return entry.generated and not entry.computed

    def _with_visibility(self, layout: Layout) -> Layout:
        hidden = {self.fold(name): is_hidden for name, is_hidden in self.write.visibility}
        fields = tuple(replace(f, hidden=hidden.get(self.fold(f.name), f.hidden)) for f in layout.fields)
        last = {self.fold(name) for name, leader in self.write.moves if leader == ALL}
        return replace(layout, fields=tuple(sorted(fields, key=lambda column: self.fold(column.name) in last)))


def _has_data(shape: Shape) -> bool:
    return any(entry.references or entry.feeds for entry in shape.entries)
