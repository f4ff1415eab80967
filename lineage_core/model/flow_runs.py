"""Spelling out a flow in which one column stands for a run of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import TypeAlias

from msgspec.structs import astuple, replace

from lineage_core.model.effects import Effect
from lineage_core.model.flow import Flow, Link, Part, Slot, StarOnly
from lineage_core.model.plan import Match, Pattern, Sieve

_Runs: TypeAlias = Mapping[str | None, Sequence[str]]
"""The names in each run, by the name of its first column."""


def spelled_out(flow: Flow) -> Flow:
    """The flow with slots and links of their own for all the columns of its runs.

    >>> short = Flow((), (Slot(0, "a"), Slot(1, "a")), (Link(0, 1, Effect.IDENTITY),), (), runs=(("a", "b"),))
    >>> flow = spelled_out(short)
    >>> [slot.name for slot in flow.slots], [(link.source, link.target) for link in flow.links]
    (['a', 'b', 'a', 'b'], [(0, 2), (1, 3)])
    """
    if not flow.runs:
        return flow
    runs: _Runs = {run[0]: run for run in flow.runs}
    slots: list[Slot] = []
    places: list[range] = []
    # The resolver reaches the columns of an input from the last to the first, and answers list them in that order.
    backwards: _Runs = {run[0]: run[::-1] for run in flow.runs}
    inputs = {number for number, relation in enumerate(flow.relations) if relation.part is Part.INPUT}
    for slot in flow.slots:
        start, is_input = len(slots), slot.relation in inputs
        slots += _slots(slot, backwards if is_input else runs)
        places.append(range(start, len(slots))[:: -1 if is_input else 1])
    star_only = [
        StarOnly(column, tuple(places[rows].start for rows in taken.rows))
        for taken in flow.star_only
        for column in _slots(taken.column, backwards)
    ]
    links, unlikely_links = _links(flow.links, places, runs), _links(flow.unlikely_links, places, runs)
    return Flow(flow.relations, tuple(slots), links, flow.spans, tuple(star_only), unlikely_links)


def _slots(slot: Slot, runs: _Runs) -> Iterable[Slot]:
    if slot.name not in runs:
        return (slot,)
    relation, _, *rest = astuple(slot)
    return map(Slot, repeat(relation), runs[slot.name], *map(repeat, rest))


def _links(links: Sequence[Link], places: Sequence[range], runs: _Runs) -> tuple[Link, ...]:
    """Between two runs, each column goes to its namesake. A single slot is joined to every column of a run."""
    found: list[Link] = []
    for link in links:
        sources, targets = places[link.source], places[link.target]
        if link.effect is Effect.REFERENCE and len(targets) == 1:
            sources = sources[::-1]
        _, _, *rest = astuple(replace(link, sieve=_sieve(link.sieve, runs)) if link.sieve else link)
        if len(sources) == len(targets) == 1:
            found.append(Link(sources.start, targets.start, *rest))
        else:
            ends = (end if len(end) > 1 else repeat(end.start) for end in (sources, targets))
            found += map(Link, *ends, *map(repeat, rest))
    return tuple(found)


def _sieve(sieve: Sieve, runs: _Runs) -> Sieve:
    """The known columns are kept out of a relation's other columns by name."""
    excluded: list[Pattern] = []
    for pattern in sieve.exclude:
        if pattern.match is Match.NAME and pattern.first in runs:
            excluded += map(Pattern, repeat(Match.NAME), runs[pattern.first])
        else:
            excluded.append(pattern)
    return Sieve(sieve.include, tuple(excluded))
