"""Conditions on fetched data, such as `if row["status"] == "paid":`, as filters on what is written under them.

Each is one of the heap's questions, so it is supposed for just as long as it holds: in its branch, and after a
`continue` or a `return` in the other. It reaches the writes through a guard, as in a SQL script.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lineage_core.model import ALL, Effect, Mode, Name, Read, Reference, Scope, Space, Write
from lineage_core.model.routines import CONDITION, GUARD
from lineage_core.readers.plans import Plan
from lineage_core.readers.python.values import DataQuestion, Fetched

if TYPE_CHECKING:
    from lineage_core.readers.python.heap import Heap
    from lineage_core.readers.python.sites import Site


@dataclass(eq=False)
class WriteGuard:
    """One test of fetched data, and the temporary asset that stands for it."""

    name: Name
    is_check: bool = False
    """One of its outcomes raises. That stops the program, and chooses no rows."""
    looped_over: frozenset[Name] = frozenset()
    """For a loop, the results whose rows make its rounds. A write that reads them itself needs no guard."""


class WriteGuards:
    """Those of one program."""

    def __init__(self, heap: Heap) -> None:
        self._heap, self._has_any = heap, False
        self.of_statement: tuple[WriteGuard, ...] = ()
        """Those that chose the elements which the present statement goes through."""

    def add(self, tested: Sequence[Fetched], test: Site) -> WriteGuard:
        """The guard of a test. Of a whole row, as in `if row:`, it only counts whether there is one."""
        self._has_any = True
        plan, name = Plan(test.span), test.run.facts.temporary(GUARD, Space.VARIABLE)
        sources = tuple(dict.fromkeys(plan.read(used.asset) for used in tested))
        columns = [used for used in tested if used.column != ALL]
        rows = (Reference(used.column, ((plan.read(used.asset),),), Effect.FILTER, used.tested_at) for used in columns)
        scope = plan.add(Scope("", plan.span, sources, rows=tuple(rows)))
        plan.writes.append(Write(name, Mode.REPLACE, "variable", scope=scope))
        test.run.facts.add_plan(plan, CONDITION)
        return WriteGuard(name)

    def add_loop(self, rows: Sequence[Fetched], sequence: Site) -> WriteGuard | None:
        """The guard of a loop, if it goes through fetched rows: without any, nothing in it is written."""
        if not rows:
            return None
        guard = self.add(rows, sequence)
        guard.looped_over = frozenset(used.asset for used in rows)
        return guard

    def in_force(self, inputs: Iterable[Read] = ()) -> tuple[Name, ...]:
        """Those that decide whether a run gets to the point that is being read, for an operation with these inputs."""
        if not self._has_any:
            return ()
        asked = [
            question.question if isinstance(question, DataQuestion) else question for question in self._heap.assumed
        ]
        guards = [guard for guard in (*asked, *self.of_statement) if isinstance(guard, WriteGuard)]
        read = {used.name for used in inputs}
        needed = (guard for guard in guards if not guard.is_check and read.isdisjoint(guard.looped_over))
        return tuple(dict.fromkeys(guard.name for guard in needed))
