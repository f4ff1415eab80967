"""Queries that read the whole graph at once. They stream plain values, since there may be a million."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Iterator

from lineage_core.model import Asset, Direction, Severity
from lineage_core.model.facts import ADDING_ROWS
from lineage_core.store.records import READ
from lineage_core.store.sql import AMONG, ASSET_COLUMNS, among, asset_from


class WholeGraphQueries:
    """What `Store.whole_graph` offers."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def last_row(self) -> int:
        """The highest row of any asset, to size a list that is indexed by row."""
        return int(self._connection.execute("SELECT coalesce(max(row), 0) FROM assets").fetchone()[0])

    def assets(self) -> Iterator[Asset]:
        """Every asset, in no particular order."""
        return map(asset_from, self._connection.execute(f"SELECT {ASSET_COLUMNS} FROM assets a"))

    def assets_at(self, rows: Iterable[int]) -> dict[int, Asset]:
        """The assets with these rows, by row."""
        found = self._connection.execute(f"SELECT {ASSET_COLUMNS} FROM assets a WHERE row {AMONG}", (among(rows),))
        return {asset.row: asset for asset in map(asset_from, found)}

    def sources(self) -> Iterator[tuple[int, list[int]]]:
        """The row of each asset that has sources, with their rows. The lowest row comes first."""
        query = "SELECT target, json_group_array(source) FROM edges GROUP BY target ORDER BY target"
        for target, sources in self._connection.execute(query):
            yield target, list(set(json.loads(sources)))

    def named_by_gaps(self) -> list[tuple[int, Direction]]:
        """The row of each asset that a gap names, and the side on which it may hide something."""
        rows = self._connection.execute(
            "WITH named AS (SELECT DISTINCT g.asset, g.direction, d.all_versions"
            " FROM gaps g JOIN diagnostics d ON d.row = g.diagnostic WHERE d.severity != ?)"
            " SELECT asset, direction FROM named UNION SELECT v.asset, n.direction"
            " FROM named n JOIN later_versions v ON v.first = n.asset AND n.all_versions",
            (Severity.INFO,),
        )
        return [(row, Direction(side)) for row, side in rows]

    def home_script(self, asset: Asset) -> tuple[str, str]:
        """The program that fills an asset; failing that, one that writes it in another way, or one that reads it.

        With it comes the included file that holds the statement, if there is one.
        """
        found = self._connection.execute(
            "SELECT f.label, CASE WHEN o.source THEN s.path ELSE '' END FROM memberships m"
            " JOIN operations o ON o.row = m.operation JOIN files f ON f.id = o.program"
            " JOIN sources s ON s.program = o.program AND s.position = o.source"
            f" WHERE m.asset = ? ORDER BY m.mode NOT {AMONG}, m.mode = ?, 1, 2 LIMIT 1",
            (asset.row, among(ADDING_ROWS), READ),
        ).fetchone()
        return (found[0], found[1]) if found else ("", "")
