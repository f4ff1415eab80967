"""Where each asset stands in the graph: how deep, on which cycle, and with how many neighbours."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

from lineage_core.linking.components import components_in_order


class Standing:
    """`steps`, `sources` and `dependants` are lists by an asset's row, since a ledger may have a million assets.

    >>> standing = Standing({"a": 1, "b": 2, "c": 3, "d": 4}, [(1, 2), (2, 3), (3, 2), (3, 4)])
    >>> standing.steps[1:], standing.cycles
    ([0, 1, 1, 2], {2: 1, 3: 1})
    """

    def __init__(self, rows: Mapping[str, int], edges: Iterable[tuple[int, int]]) -> None:
        """`edges` has each pair of a source's row and a target's row once, in the order of the sources."""
        size = max(rows.values(), default=0) + 1
        self.steps, self.sources, self.dependants = [0] * size, [0] * size, [0] * size
        self._targets = array("q")
        for source, target in edges:
            self.dependants[source] += 1
            self.sources[target] += 1
            self._targets.append(target)
        self._starts = array("q", accumulate(self.dependants, initial=0))
        loops = self._step_through_cycles(self._step_until_cycles())
        ids = {row: asset for asset, row in rows.items()} if loops else {}
        # Cycles are numbered by their members' ids, so that every run agrees.
        loops.sort(key=lambda loop: min(ids[row] for row in loop))
        self.cycles = {row: number for number, loop in enumerate(loops, 1) for row in loop}

    def _targets_of(self, row: int) -> Sequence[int]:
        return self._targets[self._starts[row] : self._starts[row + 1]]

    def _step_until_cycles(self) -> list[int]:
        """Give a step to each row that no cycle leads to, which is usually all. Returns the others."""
        steps, waiting = self.steps, self.sources.copy()
        ready = [row for row, sources in enumerate(waiting) if not sources]
        while ready:
            row = ready.pop()
            next_step = steps[row] + 1
            for target in self._targets_of(row):
                if steps[target] < next_step:
                    steps[target] = next_step
                waiting[target] -= 1
                if not waiting[target]:
                    ready.append(target)
        return [row for row, sources in enumerate(waiting) if sources]

    def _step_through_cycles(self, rows: list[int]) -> list[list[int]]:
        """Members of a cycle share a step. Returns the cycles."""
        steps, loops = self.steps, []
        targets = {row: self._targets_of(row) for row in rows}
        for component in components_in_order(targets):
            if len(component) > 1 or component[0] in targets[component[0]]:
                loops.append(component)
            step = max(steps[row] for row in component)
            for row in component:
                for target in targets[row]:
                    steps[target] = max(steps[target], step + 1)
            for row in component:
                steps[row] = step
        return loops
