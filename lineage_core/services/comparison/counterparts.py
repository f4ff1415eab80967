"""Which statement of the old side each one of the new side is, in the programs that differ."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Hashable

from lineage_core.services.comparison.before_after import BeforeAfter
from lineage_core.services.comparison.edition import Edition
from lineage_core.services.comparison.statements import Statement

Counterparts = list[BeforeAfter[Statement]]

_LIKENESSES: tuple[Callable[[Edition, Statement], Hashable], ...] = (
    lambda _, each: (each.routine, each.key),
    lambda _, each: each.key,
    lambda side, each: (each.routine, each.operation.evidence.kind, *map(side.label, each.operation.outputs)),
)
"""Closest first. The last finds a statement that was edited."""


def counterparts(editions: BeforeAfter[Edition]) -> Counterparts:
    old, new = editions
    programs = editions.map(_programs_by_fingerprint)
    rows = programs.against(lambda own, other: [row for code, rows in own.items() if code not in other for row in rows])
    gone, came = editions.map_with(rows, lambda side, own: [s for s in map(side.statement, own) if s.passage.words])
    earlier: dict[Statement, Statement] = {}
    for likeness in _LIKENESSES:
        taken, waiting = set(earlier.values()), defaultdict[Hashable, deque[Statement]](deque)
        for statement in (each for each in gone if each not in taken):
            waiting[likeness(old, statement)].append(statement)
        for statement in (each for each in came if each not in earlier):
            if alike := waiting[likeness(new, statement)]:
                earlier[statement] = alike.popleft()
    return [BeforeAfter(earlier[statement], statement) for statement in came if statement in earlier]


def _programs_by_fingerprint(edition: Edition) -> dict[Hashable, list[int]]:
    """Records are left out, since their order is not the order of running."""
    programs: dict[Hashable, list[int]] = defaultdict(list)
    for rows in edition.programs.values():
        if edition.code.is_written(edition.operations[rows[0]].evidence):
            programs[tuple(edition.code.fingerprint(edition.operations[row]) for row in rows)] += rows
    return programs
