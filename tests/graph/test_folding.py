"""Folding routes gives what listing every route gives, whatever was folded before."""

import random
from collections import Counter

import pytest

from lineage_core.linking.folding import Move, RouteFolder, extend, fold_routes
from lineage_core.model import Certainty, Direction, Effect, Proof

PLACES, ENDS = range(9), range(6, 9)


def some_moves(rng):
    effects, proofs = [None, *Effect], [(), *((Proof(number),) for number in range(20))]
    return [
        Move(rng.choice(PLACES), rng.choice(effects), rng.choice(list(Certainty)), rng.choice(proofs))
        for _ in range(rng.randint(0, 3))
    ]


def by_every_route(first, moves_from, direction):
    """Routes grow a step at a time, until none has an effect, a certainty, a proof or a place that is new."""
    routes = {(move.to, move.effect, move.certainty, part) for move in first for part in (None, *move.proofs)}
    while True:
        longer = {
            (move.to, extend(effect, move.effect, direction), max(certainty, move.certainty), part)
            for place, effect, certainty, earlier in routes
            for move in moves_from.get(place, ())
            for part in (earlier, place, *move.proofs)
        }
        if longer <= routes:
            break
        routes |= longer
    ends = {}
    for end in {route[0] for route in routes}.intersection(ENDS):
        _, effects, certainties, parts = zip(*(route for route in routes if route[0] == end), strict=True)
        ends[end] = set(effects), min(certainties), set(parts) - {None}
    return ends


@pytest.mark.parametrize("direction", list(Direction))
def test_a_shared_folder_gives_what_every_route_gives_and_asks_about_each_place_once(direction):
    for seed in range(60):
        rng, asked = random.Random(seed), Counter()
        moves_from = {place: some_moves(rng) for place in PLACES if place not in ENDS}

        def onward(place, asked=asked, moves_from=moves_from):
            asked[place] += 1
            return moves_from.get(place)

        folder = RouteFolder(onward, direction)
        for first in [some_moves(rng) for _ in range(4)]:
            arrivals = folder.fold(first)
            summed = {end: (way.effects, way.certainty, {*way.proofs, *way.through}) for end, way in arrivals.items()}
            assert summed == by_every_route(first, moves_from, direction), seed
            assert list(arrivals.items()) == list(fold_routes(first, moves_from.get, direction).items()), seed
        assert set(asked.values()) <= {1}


@pytest.mark.parametrize(("direction", "order"), [(Direction.UPSTREAM, -1), (Direction.DOWNSTREAM, 1)])
def test_proofs_and_places_come_in_the_order_that_data_flows(direction, order):
    first, *rest = (Move(place, Effect.IDENTITY, Certainty.STATED, (Proof(place),)) for place in (1, 2, 3))
    arrival = fold_routes([first], {1: rest[:1], 2: rest[1:]}.get, direction)[3]
    assert arrival.proofs == (Proof(1), Proof(2), Proof(3))[::order]
    assert arrival.through == (1, 2)[::order]
