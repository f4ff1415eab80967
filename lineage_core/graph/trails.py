"""A trail names one branch of a tree by its hops, so that it can stand in an address and outlast a refresh."""

from __future__ import annotations

import hashlib
import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from typing import TypeAlias

from lineage_core.graph.nodes import Hop, Lineage, Node, Step
from lineage_core.model import DIRECT_EFFECTS, VALUE_EFFECTS, Direction, Effect

Trail: TypeAlias = tuple[str, ...]
"""The mark of each hop, from the start outwards."""

_USUAL_FAN_OUT = 200
_MOST_TRIES = 5_000
"""Among cycles, most branches turn back on themselves before they arrive."""
_ANY_EFFECT = frozenset([None, *Effect])


def marks_of(hops: Iterable[Hop]) -> list[str]:
    """A short mark for each of a node's hops. Row numbers and positions shift with an edit, so none goes into it."""
    seen: Counter[str] = Counter()
    marks = []
    for hop in hops:
        node = hop.node
        name = repr((node.asset.id, str(node.grain), node.column_key, node.scope and node.scope.label))
        mark = hashlib.blake2b(name.encode(errors="replace"), digest_size=4).hexdigest()
        seen[mark] += 1
        # Two versions of one column, or two CTEs of one name, are told apart by their order.
        marks.append(mark if seen[mark] == 1 else f"{mark}x{seen[mark]}")
    return marks


def follow_trail(lineage: Lineage, start: Node, direction: Direction, trail: Sequence[str]) -> list[tuple[Hop, int]]:
    """Each hop with its place among its siblings. It ends early where the lineage no longer has the next one."""
    followed, node = [], start
    for mark in trail:
        branch = lineage.expand(node, direction, limit=_USUAL_FAN_OUT)
        if branch.more and mark not in marks_of(branch.hops):
            branch = lineage.expand(node, direction)
        hops, marks = branch.hops, marks_of(branch.hops)
        if mark not in marks:
            break
        place = marks.index(mark)
        followed.append((hops[place], place))
        node = hops[place].node
    return followed


class TrailIndex:
    """The steps of a finished traversal, in which the branches to a node are found with no further query."""

    def __init__(self, start: Node, direction: Direction, steps: Iterable[Step]) -> None:
        self._start = start.key
        self._hops: dict[Hashable, list[Hop]] = defaultdict(list)
        self._ways_in: dict[Hashable, list[tuple[Hashable, Hop]]] = defaultdict(list)
        self.nodes: dict[Hashable, Node] = {}
        """All that a step leads to, by key."""
        taken = set()
        for step in steps:
            near = (step.target if direction is Direction.UPSTREAM else step.source).key
            far = step.hop.node.key
            if (near, far) not in taken:
                taken.add((near, far))
                self._hops[near].append(step.hop)
            self._ways_in[far].append((near, step.hop))
            self.nodes[far] = step.hop.node

    def hops_from(self, key: Hashable) -> Sequence[Hop]:
        """The hops that the traversal took from the node with this key."""
        return self._hops.get(key, ())

    def distances_to(self, goals: Collection[Hashable], effects: Collection[Effect | None]) -> dict[Hashable, int]:
        """For each key that leads to one of the `goals` by hops that have one of the `effects`, how far it is."""
        distances = dict.fromkeys(goals, 0)
        pending = list(distances)
        for key in pending:
            for near, hop in self._ways_in.get(key, ()):
                if near not in distances and not hop.effects.isdisjoint(effects):
                    distances[near] = distances[key] + 1
                    pending.append(near)
        return distances

    def leading_to(self, goals: Collection[Hashable]) -> Collection[Hashable]:
        """The keys of the nodes from which any of the goals can be reached."""
        return self.distances_to(goals, _ANY_EFFECT).keys()

    def to(self, goals: Collection[Hashable]) -> Iterator[tuple[Trail, tuple[Hop, ...]]]:
        """The branches to any of these keys: those that carry the value first, and then the shorter first."""
        seen: set[Trail] = set()
        for effects in (DIRECT_EFFECTS, VALUE_EFFECTS, _ANY_EFFECT):
            for trail, hops in self._shortest_first(goals, effects):
                if trail not in seen:
                    seen.add(trail)
                    yield trail, hops

    def _shortest_first(
        self, goals: Collection[Hashable], effects: Collection[Effect | None]
    ) -> Iterator[tuple[Trail, tuple[Hop, ...]]]:
        """A best-first search. Of two equals it extends the longer, so the first branch costs only its own length."""
        distances = self.distances_to(goals, effects)
        marks: dict[Hashable, list[str]] = {}
        pending: list[tuple[int, int, int, Trail, tuple[Hop, ...], tuple[Hashable, ...]]] = []
        pending.append((0, 0, 0, (), (), (self._start,)))
        tries, arrived = 0, False
        while pending and (tries < _MOST_TRIES or not arrived):
            *_, trail, hops, keys = heapq.heappop(pending)
            here = keys[-1]
            if hops and here in goals:
                arrived = True
                yield trail, hops
                continue
            if here not in marks:
                marks[here] = marks_of(self.hops_from(here))
            for hop, mark in zip(self.hops_from(here), marks[here], strict=True):
                far = hop.node.key
                if far in distances and not hop.effects.isdisjoint(effects) and (far in goals or far not in keys):
                    tries += 1
                    rank = len(keys) + distances[far], -len(keys), tries
                    heapq.heappush(pending, (*rank, (*trail, mark), (*hops, hop), (*keys, far)))
