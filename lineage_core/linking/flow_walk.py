"""Moving along the links inside one operation's flow."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from lineage_core.linking.folding import Move
from lineage_core.model import ALL, Certainty, Direction, Effect, Proof
from lineage_core.model.flow import FieldRoute, Flow, Link, Part, Relation
from lineage_core.model.names import Fold

_DEEPEST_FIELD = 4
"""Below this depth, fields are followed together. A value that is packed again and again would multiply them."""


class Position(NamedTuple):
    """One slot of one operation's flow."""

    operation: int
    slot: int
    carried: str | None = None
    """The name of the column that is being followed through an `ALL` slot."""
    field: tuple[str, ...] = ()
    """The field of a structured value that is being followed. Empty for the whole value."""


class FlowWalk:
    """A flow with its links indexed in whichever direction it is walked."""

    def __init__(self, operation: int, flow: Flow, fold: Fold) -> None:
        self.operation, self.flow, self._fold = operation, flow, fold

    @cached_property
    def _into(self) -> dict[int, list[Link]]:
        into = defaultdict(list)
        for link in self.flow.links:
            into[link.target].append(link)
        return into

    @cached_property
    def _out_of(self) -> dict[int, list[Link]]:
        out_of = defaultdict(list)
        for link in (*self.flow.links, *self.flow.unlikely_links):
            out_of[link.source].append(link)
        return out_of

    @cached_property
    def _slots(self) -> dict[tuple[int, str | None], int]:
        """The first slot with each key, in each relation."""
        fold, numbered = self._fold, reversed(list(enumerate(self.flow.slots)))
        return {(slot.relation, slot.name and fold(slot.name)): number for number, slot in numbered}

    def relation(self, position: Position) -> Relation:
        """The input, output or scope that a position lies in."""
        return self.flow.relations[self.flow.slots[position.slot].relation]

    def name(self, position: Position) -> str | None:
        """The column at a position. None stands for the relation's rows."""
        return position.carried or self.flow.slots[position.slot].name

    def proofs(self, span: int) -> tuple[Proof, ...]:
        """The proof that a link's `span` stands for; none where the author wrote nothing."""
        return (Proof(self.operation, self.flow.spans[span]),) if span >= 0 else ()

    def place(self, position: Position) -> Proof:
        """Where a slot is defined or first used; failing that, the whole operation."""
        return next(iter(self.proofs(self.flow.slots[position.slot].span)), Proof(self.operation))

    @property
    def writes(self) -> bool:
        """False for a query that only reads."""
        return any(relation.part is Part.OUTPUT for relation in self.flow.relations)

    def is_fallback(self, position: Position) -> bool:
        """Whether it stands for the columns that a write by position fills if its assumed names are wrong."""
        slot = self.flow.slots[position.slot]
        return slot.assumed and slot.name == ALL and not position.carried

    def has_slot_beside(self, position: Position, name: str) -> bool:
        """Whether a position's relation also has a slot for this column."""
        return (self.flow.slots[position.slot].relation, self._fold(name)) in self._slots

    def entries(self, part: Part, asset: str, column: str | None, apart: Collection[str] = ()) -> Iterator[Position]:
        """Where a column of one of the operation's inputs or outputs stands.

        `ALL` enters at every column, except those whose keys are `apart`.
        """
        for number, relation in enumerate(self.flow.relations):
            if relation.part is not part or relation.name != asset:
                continue
            if column == ALL:
                slots = ((n, s.name) for n, s in enumerate(self.flow.slots) if s.relation == number and s.name)
                yield from (Position(self.operation, n) for n, name in slots if self._fold(name) not in apart)
            elif position := self._find(number, column):
                yield position

    def _find(self, relation: int, name: str | None) -> Position | None:
        if (slot := self._slots.get((relation, name and self._fold(name)))) is not None:
            return Position(self.operation, slot)
        if name and (slot := self._slots.get((relation, ALL))) is not None:
            return Position(self.operation, slot, name)
        return None

    def moves(self, position: Position, direction: Direction) -> list[Move[Position]]:
        """The steps along one link from a position."""
        upstream = direction is Direction.UPSTREAM
        moves = list(self._along(position, upstream))
        slot = self.flow.slots[position.slot]
        # What uses all of a relation's other columns uses this one too.
        if slot.assumed and not upstream and (others := self._slots.get((slot.relation, ALL))) is not None:
            moves += self._along(Position(self.operation, others, slot.name, position.field), upstream)
        return moves

    def _along(self, position: Position, upstream: bool) -> Iterator[Move[Position]]:
        for link in (self._into if upstream else self._out_of).get(position.slot, ()):
            end: Position | None = Position(self.operation, link.source if upstream else link.target)
            certainty = link.certainty
            if end and position.carried and link.sieve:
                passes = link.sieve.may_pass(position.carried)
                end = self._find(self.flow.slots[end.slot].relation, position.carried) if passes else None
                certainty = max(certainty, Certainty.INFERRED)
            if end and (link.fields or position.field):
                field = _field_beyond(link, position.field, upstream)
                end = None if field is None else end._replace(field=field)
            if end:
                yield Move(end, link.effect, certainty, self.proofs(link.span), link.functions)


def _field_beyond(link: Link, field: tuple[str, ...], upstream: bool) -> tuple[str, ...] | None:
    """The field to follow at a link's other end. None if the link carries only other fields."""
    route = link.fields or FieldRoute(keeps=link.effect in (None, Effect.IDENTITY))
    near, far = (route.fills, route.picks) if upstream else (route.picks, route.fills)
    if near[: len(field)] != field[: len(near)]:
        return None
    further = field[len(near) :] if route.keeps else ()
    return (*far, *further)[:_DEEPEST_FIELD]
