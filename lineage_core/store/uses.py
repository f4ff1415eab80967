"""Looking up which operations use a column."""

from __future__ import annotations

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache, partial

from msgspec.structs import replace

from lineage_core.model import Asset
from lineage_core.model.flow import ProgramPosition, Use
from lineage_core.store.flow_rows import LISTED_KEY, ROWS_KEY
from lineage_core.store.layout_rows import BY_ASSET, own_and_borrowed
from lineage_core.store.records import ColumnUse
from lineage_core.store.sql import AMONG, among

_TEMPORARIES_KEPT = 512


class UseQueries:
    """A permanent asset may have any number of uses, so it is asked by key. A temporary one's are loaded together."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        # A connection sees one state of the store.
        self._of_temporary = lru_cache(maxsize=_TEMPORARIES_KEPT)(partial(_TemporaryUses, connection))

    def of(self, asset: Asset, keys: Sequence[str] | None, kinds: Collection[Use], limit: int) -> list[ColumnUse]:
        """The first uses of these columns, or with None of any, by key, kind and operation. -1 is no limit."""
        if asset.temporary:
            found = [use for use in self._of_temporary(asset.row).of(keys) if use.use in kinds]
            found.sort(key=lambda use: (use.key, use.use, use.operation))
            return found if limit < 0 else found[:limit]
        clauses = f"AND u.key {'!= ?' if keys is None else AMONG} AND u.use {AMONG} LIMIT ?"
        sought = ROWS_KEY if keys is None else among(keys)
        return [use for use, _ in _select(self._connection, asset.row, clauses, sought, among(kinds), limit)]


class _TemporaryUses:
    def __init__(self, connection: sqlite3.Connection, asset: int) -> None:
        self._by_key: dict[str, list[ColumnUse]] = defaultdict(list)
        self._of_listed: list[tuple[ColumnUse, set[str]]] = []
        """The uses that have `LISTED_KEY`, each with the keys that it leaves out."""
        for use, name in _select(connection, asset):
            if use.key == LISTED_KEY:
                self._of_listed.append((use, set(json.loads(name))))
            else:
                self._by_key[use.key].append(use)
        self._listed: set[str] = set()
        if self._of_listed:
            columns = own_and_borrowed("{} c WHERE c.asset = :asset AND c.position IS NOT NULL", BY_ASSET)
            self._listed = {key for (key,) in connection.execute(f"SELECT key FROM ({columns})", {"asset": asset})}

    def of(self, keys: Sequence[str] | None) -> list[ColumnUse]:
        found: list[ColumnUse] = []
        for key in {*self._by_key, *self._listed} - {ROWS_KEY} if keys is None else set(keys):
            found += self._by_key.get(key, ())
            if key in self._listed:
                found += [replace(use, key=key) for use, left_out in self._of_listed if key not in left_out]
        return found


def _select(
    connection: sqlite3.Connection, asset: int, clauses: str = "", *parameters: object
) -> list[tuple[ColumnUse, str]]:
    """Rows of `column_uses`, each with its `name`."""
    rows = connection.execute(
        "SELECT u.operation, u.key, u.use, f.label, o.routine, o.ordinal, o.unordered, u.epoch, u.exposed, u.name"
        " FROM column_uses u JOIN operations o ON o.row = u.operation JOIN files f ON f.id = o.program"
        f" WHERE u.asset = ? {clauses}",
        (asset, *parameters),
    )
    return [
        (ColumnUse(r[0], r[1], Use(r[2]), ProgramPosition(r[3], r[4], r[5], bool(r[6]), r[7], bool(r[8]))), r[9])
        for r in rows
    ]
