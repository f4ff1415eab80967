"""The changes found so far, and where to trace each from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from lineage_core.graph import Node
from lineage_core.model import Effect, Notice
from lineage_core.reports.diff import Change
from lineage_core.services.comparison.code import Passage
from lineage_core.services.comparison.edition import Edition
from lineage_core.services.comparison.quotes import quote_both


class Seed(NamedTuple):
    edition: Edition
    node: Node
    because: str
    is_affected: bool = False
    """It did not change itself, but a change reaches it by a way that no edge shows."""
    effect: Effect | None = None


@dataclass
class Findings:
    old: Edition
    new: Edition
    changes: list[Change] = field(default_factory=list)
    seeds: list[Seed] = field(default_factory=list)
    gaps: list[tuple[Edition, Notice]] = field(default_factory=list)
    explained: set[tuple[Edition, int]] = field(default_factory=set)
    """The operations in which a change has been named."""

    def add(self, change: Change, before: Sequence[Passage] = (), after: Sequence[Passage] = ()) -> None:
        was, now = quote_both(self.old.store, before, self.new.store, after)
        self.changes.append(replace(change, before=was, after=now))

    def explain(self, edition: Edition, operations: Iterable[int]) -> None:
        self.explained.update((edition, operation) for operation in operations)
