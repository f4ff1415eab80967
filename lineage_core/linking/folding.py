"""Folds the steps between two places of interest into one hop. Scopes and temporary assets are both folded this way."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from lineage_core.model import Certainty, Direction, Effect, Proof, compose

P = TypeVar("P", bound=Hashable)


class Move(NamedTuple, Generic[P]):
    """One step to a place, with what it does and what proves it."""

    to: P
    effect: Effect | None
    certainty: Certainty
    proofs: tuple[Proof, ...]
    functions: tuple[str, ...] = ()
    """Of a step along one link: those that the value passes through."""


@dataclass
class Arrival(Generic[P]):
    """All the routes to one place. It is as certain as the best of them."""

    certainty: Certainty
    effects: set[Effect | None] = field(default_factory=set)
    proofs: tuple[Proof, ...] = ()
    through: tuple[P, ...] = ()


def extend(route: Effect | None, step: Effect | None, direction: Direction) -> Effect | None:
    """The effect of a route after one more step in `direction`."""
    return compose(step, route) if direction is Direction.UPSTREAM else compose(route, step)


def fold_routes(
    first: Iterable[Move[P]], onward: Callable[[P], Sequence[Move[P]] | None], direction: Direction
) -> dict[P, Arrival[P]]:
    """Follow moves until `onward` gives None. Each place is asked once, however many routes lead through it."""
    return RouteFolder(onward, direction).fold(first)


_Kind: TypeAlias = tuple[Effect | None, Certainty]
"""What a step or a route does, and how sure that is."""

_START = -1


class _Exits(NamedTuple):
    """The moves from one place, with places and proofs as their numbers."""

    steps: list[tuple[int, list[int]]]
    """Where each move leads, and its proofs."""
    by_kind: dict[_Kind, set[int]]


class RouteFolder(Generic[P]):
    """Does what `fold_routes` does, from one start after another, and asks about each place once in all.

    The columns of a wide table share most of their routes. Places and proofs are numbered as they are met, since a
    proof with its calls and conditions is slow to hash.
    """

    def __init__(self, onward: Callable[[P], Sequence[Move[P]] | None], direction: Direction) -> None:
        self._onward, self._direction = onward, direction
        self._places: list[P] = []
        self._place_numbers: dict[P, int] = {}
        self._proofs: list[Proof] = []
        self._proof_numbers: dict[Proof, int] = {}
        self._exits: dict[int, _Exits | None] = {}
        """None for a place at which routes end."""

    def fold(self, first: Iterable[Move[P]]) -> dict[P, Arrival[P]]:
        """The places at which the routes that begin with these moves end, nearest first."""
        self._exits[_START] = self._numbered(first)
        ends, places_before, proofs_before = self._explore()
        kinds = self._places_by_kind()
        order = 1 if self._direction is Direction.UPSTREAM else -1
        arrivals = {}
        for end in ends:
            effects, certainties = zip(*(kind for kind, places in kinds.items() if end in places), strict=True)
            way = _way_back(end, places_before)
            proofs = dict.fromkeys(chain.from_iterable(map(proofs_before.__getitem__, way[::order])))
            arrivals[self._places[end]] = Arrival(
                min(certainties),
                set(effects),
                tuple(map(self._proofs.__getitem__, proofs)),
                tuple(map(self._places.__getitem__, way[1:][::order])),
            )
        return arrivals

    def _numbered(self, moves: Iterable[Move[P]]) -> _Exits:
        exits = _Exits([], {})
        for move in moves:
            place = _number(move.to, self._place_numbers, self._places)
            exits.steps.append((place, [_number(proof, self._proof_numbers, self._proofs) for proof in move.proofs]))
            exits.by_kind.setdefault((move.effect, move.certainty), set()).add(place)
        return exits

    def _explore(self) -> tuple[list[int], dict[int, list[int]], dict[int, list[int]]]:
        """The ends, nearest first; and for each place, those that lead to it and the proofs of those moves."""
        ends, reached = [], [_START]
        places_before: dict[int, list[int]] = {}
        proofs_before: dict[int, list[int]] = {}
        for place in reached:
            if place not in self._exits:
                moves = self._onward(self._places[place])
                self._exits[place] = None if moves is None else self._numbered(moves)
            exits = self._exits[place]
            if exits is None:
                ends.append(place)
                continue
            for beyond, proofs in exits.steps:
                if beyond in places_before:
                    places_before[beyond].append(place)
                    proofs_before[beyond] += proofs
                else:
                    places_before[beyond], proofs_before[beyond] = [place], proofs.copy()
                    reached.append(beyond)
        return ends, places_before, proofs_before

    def _places_by_kind(self) -> dict[_Kind, set[int]]:
        """The places that each kind of route reaches."""
        reached: dict[_Kind, set[int]] = defaultdict(set)
        pending: dict[_Kind, set[int]] = {(None, Certainty.STATED): {_START}}
        while pending:
            (effect, certainty), places = pending.popitem()
            steps: dict[_Kind, set[int]] = defaultdict(set)
            for exits in filter(None, map(self._exits.__getitem__, places)):
                for step, beyond in exits.by_kind.items():
                    steps[step] |= beyond
            for (step_effect, step_certainty), beyond in steps.items():
                kind = extend(effect, step_effect, self._direction), max(certainty, step_certainty)
                if new := beyond - reached[kind]:
                    reached[kind] |= new
                    pending.setdefault(kind, set()).update(new)
        return reached


def _number(item: P, numbers: dict[P, int], items: list[P]) -> int:
    number = numbers.setdefault(item, len(items))
    if number == len(items):
        items.append(item)
    return number


def _way_back(end: int, places_before: dict[int, list[int]]) -> list[int]:
    """`end`, and then the places on every route to it, nearest first."""
    places, seen = [end], {end, _START}
    for place in places:
        for before in places_before[place]:
            if before not in seen:
                seen.add(before)
                places.append(before)
    return places
