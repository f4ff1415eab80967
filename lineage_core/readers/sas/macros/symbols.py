"""Macro variables. Scope is dynamic: a name is sought in the running macro, then in its callers, then globally."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from lineage_core.readers.placeholders import disguised

Table = dict[str, str]
Changes = dict[tuple[int, str], str | None]
"""Values by the depth of their table and their name. None is no such variable."""


def unknown(written: str) -> str:
    """What stands in the text for a value that only a run would give."""
    return disguised(" ".join(written.split())[:80])


class Symbols:
    def __init__(self, given: Table) -> None:
        self.tables: list[Table] = [{name.lower(): value for name, value in given.items()}]
        self._journals: list[Changes] = []

    def get(self, name: str) -> str | None:
        for table in reversed(self.tables):
            if name in table:
                return table[name]
        return None

    def _holder(self, name: str) -> int | None:
        return next((depth for depth in range(len(self.tables) - 1, -1, -1) if name in self.tables[depth]), None)

    def put(self, depth: int, name: str, value: str | None) -> None:
        if self._journals:
            self._journals[-1].setdefault((depth, name), self.tables[depth].get(name))
        if value is None:
            self.tables[depth].pop(name, None)
        else:
            self.tables[depth][name] = value

    def let(self, name: str, value: str) -> None:
        depth = self._holder(name)
        self.put(len(self.tables) - 1 if depth is None else depth, name, value)

    def declare(self, name: str, *, local: bool) -> None:
        depth = len(self.tables) - 1 if local else 0
        if name not in self.tables[depth]:
            self.put(depth, name, "")

    def set_by_step(self, name: str, value: str, scope: str = "") -> None:
        """As SYMPUT does: a new variable goes to the nearest table that is not empty, unless G or L says otherwise."""
        nearest = max((depth for depth, table in enumerate(self.tables) if table), default=0)
        depth = {"g": 0, "l": len(self.tables) - 1}.get(scope, self._holder(name))
        self.put(nearest if depth is None else depth, name, value)

    def forget_starting_with(self, prefix: str) -> None:
        for depth, table in enumerate(self.tables):
            for name in [each for each in table if each.startswith(prefix) and each[len(prefix) :].isdigit()]:
                self.put(depth, name, unknown(f"&{name}"))

    @contextmanager
    def trial(self) -> Iterator[Changes]:
        """Whatever is set meanwhile is undone afterwards, and left in the changes that this yields."""
        outcome: Changes = {}
        self._journals.append({})
        try:
            yield outcome
        finally:
            for (depth, name), old in self._journals.pop().items():
                if depth < len(self.tables):
                    outcome[depth, name] = self.tables[depth].pop(name, None)
                    self.tables[depth] |= {} if old is None else {name: old}

    def merge(self, outcomes: Sequence[Changes], either: Callable[[str, Sequence[str]], str]) -> None:
        """Go on from any one of these trials. `either` gives a value where they leave different ones."""
        for depth, name in dict.fromkeys(key for outcome in outcomes for key in outcome):
            left = (outcome.get((depth, name), self.tables[depth].get(name)) for outcome in outcomes)
            # Code that uses a variable which only one branch makes can only mean that branch's value.
            values = [value for value in left if value is not None]
            self.put(depth, name, either(f"&{name}", values) if len(set(values)) > 1 else next(iter(values), None))

    def after(self, changes: Changes) -> list[Table]:
        """A copy of the tables, with the changes made."""
        tables = [dict(table) for table in self.tables]
        for (depth, name), value in changes.items():
            tables[depth][name] = value or ""
        return tables

    def rejoin(self, tables: Sequence[Table]) -> None:
        """Another way leads here, with these tables. What it never filled in, it cannot mean to use."""
        for depth, (ours, theirs) in enumerate(zip(self.tables, tables, strict=False)):
            for name, value in sorted(theirs.items() - ours.items()) if theirs != ours else ():
                if value:
                    self.put(depth, name, unknown(f"&{name}") if name in ours else value)

    def forget_empty(self, depths: Iterable[int]) -> None:
        for depth in depths:
            for name in [each for each, value in self.tables[depth].items() if not value]:
                self.put(depth, name, unknown(f"&{name}"))
