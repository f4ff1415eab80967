"""Keeps a search from following the same statements again from each version of a column.

Where 400 files insert into a table and update it, each of its columns has 400 versions, and each version can come from
nearly all 800 statements. A search learns nothing from a statement that it has followed by the same kind of route.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable

from msgspec.structs import replace

from lineage_core.graph.nodes import Followed, Node

USES_IN_FULL = 200
"""A column's versions have all their hops until they have looked into this many of its uses."""


class Revisits:
    """What one search has followed from the columns that it comes to again and again."""

    def __init__(self, versions_in_full: int = 1) -> None:
        """That many versions of a column have all their hops, however many those are."""
        self._versions_in_full = versions_in_full
        self._versions: Counter[Hashable] = Counter()
        self._uses: Counter[Hashable] = Counter()
        self._in_full: set[Hashable] = set()
        self._followed: dict[Hashable, Followed] = defaultdict(Followed)

    def marked(self, node: Node, route: Hashable = None) -> Node:
        """The node to expand. `route` is all that the search carries on from the way by which it came."""
        if node.version is None or node.key in self._in_full:
            return node
        subject = node.subject
        if self._uses[subject] < USES_IN_FULL or self._versions[subject] < self._versions_in_full:
            return node
        return replace(node, followed=self._followed[subject, node.fields, route])

    def note(self, node: Node, uses: int) -> None:
        """Record that a node from `marked` was expanded, and how many uses that looked into."""
        if node.version and node.followed is None and node.key not in self._in_full:
            self._in_full.add(node.key)
            self._versions[node.subject] += 1
            self._uses[node.subject] += uses
