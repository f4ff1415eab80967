"""Names as programs write them, before linking decides which asset each one means."""

from __future__ import annotations

from collections.abc import Callable
from enum import StrEnum
from typing import TypeAlias

from lineage_core.model.record import Record

Fold: TypeAlias = Callable[[str], str]
"""Maps a table or column name to the key that it is matched by."""


def name_folding(case_sensitive: bool) -> Fold:
    return str if case_sensitive else str.casefold


class Space(StrEnum):
    """Names in different spaces never match. Only tables and variables ignore case, and only tables link by suffix."""

    TABLE = "table"
    FILE = "file"
    DIGEST = "digest"
    DATASET = "dataset"
    VARIABLE = "variable"


class Name(Record, frozen=True, cache_hash=True):
    parts: tuple[str, ...]
    """Without quotes: `("sales", "orders")`. A path, a digest or a URL is a single part."""
    space: Space = Space.TABLE
    temporary: bool = False
    """It belongs to its program, which makes a new asset of it with every write."""
    contexts: tuple[tuple[str, ...], ...] = ()
    """Qualifiers implied by the script, best first: after `USE sales`, `orders` has `(("sales",),)`."""
    imported: bool = False
    """It is from another tool's record of a table, so it is only inferred to be the table that code calls so."""

    def __str__(self) -> str:
        return ".".join(self.parts)
