"""Folds the steps between two places of interest into one hop. Scopes and temporary assets are both folded this way."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, product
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

_Exit: TypeAlias = tuple[int, _Kind, list[int]]
"""A move, with its place and its proofs as their numbers."""

_START = -1


@cache
def _kinds_after(route: _Kind, direction: Direction) -> dict[_Kind, _Kind]:
    """For each kind of step, the kind of a route that goes on by it."""
    effect, certainty = route
    steps = product((None, *Effect), Certainty)
    return {step: (extend(effect, step[0], direction), max(certainty, step[1])) for step in steps}


class _Numbering(dict[P, int]):
    """Gives each item a number when it is first looked up."""

    def __init__(self) -> None:
        self.by_number: list[P] = []

    def __missing__(self, item: P) -> int:
        number = self[item] = len(self.by_number)
        self.by_number.append(item)
        return number


class RouteFolder(Generic[P]):
    """Does what `fold_routes` does, from one start after another, and asks about each place once in all.

    The columns of a wide table share most of their routes. Places and proofs are numbered as they are met, since a
    proof with its calls and conditions is slow to hash.
    """

    def __init__(self, onward: Callable[[P], Sequence[Move[P]] | None], direction: Direction) -> None:
        self._onward, self._direction = onward, direction
        self._places: _Numbering[P] = _Numbering()
        self._proofs: _Numbering[Proof] = _Numbering()
        self._exits: dict[int, list[_Exit] | None] = {}
        """None for a place at which routes end."""

    def fold(self, first: Iterable[Move[P]]) -> dict[P, Arrival[P]]:
        """The places at which the routes that begin with these moves end, nearest first."""
        self._exits[_START] = self._numbered(first)
        ends, followed = self._explore()
        places_before: dict[int, list[int]] = defaultdict(list)
        proofs_before: dict[int, list[int]] = defaultdict(list)
        for place, exits in followed.items():
            for beyond, _, proofs in exits:
                places_before[beyond].append(place)
                proofs_before[beyond] += proofs
        order = 1 if self._direction is Direction.UPSTREAM else -1
        place_at, proof_at = self._places.by_number.__getitem__, self._proofs.by_number.__getitem__
        for end, arrival in ends.items():
            way = _way_back(end, places_before)
            on_the_way = dict.fromkeys(chain.from_iterable(map(proofs_before.__getitem__, way[::order])))
            arrival.proofs, arrival.through = tuple(map(proof_at, on_the_way)), tuple(map(place_at, way[1:][::order]))
        return {place_at(end): arrival for end, arrival in ends.items()}

    def _numbered(self, moves: Iterable[Move[P]]) -> list[_Exit]:
        places, number_of = self._places, self._proofs.__getitem__
        return [(places[move.to], (move.effect, move.certainty), list(map(number_of, move.proofs))) for move in moves]

    def _explore(self) -> tuple[dict[int, Arrival[P]], dict[int, list[_Exit]]]:
        """The ends with their effects, and the exits of the other places that are reached. Nearest come first."""
        ends: dict[int, Arrival[P]] = {}
        followed: dict[int, list[_Exit]] = {}
        states: list[tuple[int, _Kind]] = [(_START, (None, Certainty.STATED))]
        seen = set(states)
        for place, route in states:
            if place not in self._exits:
                moves = self._onward(self._places.by_number[place])
                self._exits[place] = None if moves is None else self._numbered(moves)
            exits = self._exits[place]
            if exits is None:
                effect, certainty = route
                arrival = ends.get(place) or ends.setdefault(place, Arrival(certainty))
                arrival.effects.add(effect)
                arrival.certainty = min(arrival.certainty, certainty)
                continue
            followed[place], kinds = exits, _kinds_after(route, self._direction)
            for beyond, step, _ in exits:
                state = beyond, kinds[step]
                if state not in seen:
                    seen.add(state)
                    states.append(state)
        return ends, followed


def _way_back(end: int, places_before: dict[int, list[int]]) -> list[int]:
    """`end`, and then the places on every route to it, nearest first."""
    places, seen = [end], {end, _START}
    for place in places:
        for before in places_before[place]:
            if before not in seen:
                seen.add(before)
                places.append(before)
    return places
