"""Queries about what could not be understood."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable

from lineage_core.model import Asset, Direction, Notice, Severity
from lineage_core.store.sql import AMONG, among


class DiagnosticQueries:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def _select(self, condition: str, *parameters: object, limit: int = -1) -> list[Notice]:
        rows = self._connection.execute(
            "SELECT code, severity, message, root, file, start_line, end_line, sha256, anywhere FROM diagnostics"
            f" WHERE {condition} ORDER BY severity = 'info', anywhere, severity, file, start_line, row LIMIT ?",
            (*parameters, limit),
        )
        return [Notice(r[0], Severity(r[1]), r[2], r[3], r[4], r[5], r[6], r[7], bool(r[8])) for r in rows]

    def all(self, limit: int = -1) -> list[Notice]:
        return self._select("true", limit=limit)

    def counts(self) -> list[tuple[str, Severity, int]]:
        """Code, severity and number: the gravest first, then the commonest."""
        rows = self._connection.execute(
            "SELECT code, severity, count(*) FROM diagnostics GROUP BY 1, 2 ORDER BY severity = 'info', 2, 3 DESC, 1"
        )
        return [(code, Severity(severity), count) for code, severity, count in rows]

    def bearing_on(
        self, assets: Iterable[Asset], direction: Direction, *, columns: bool = False, anywhere: bool = True
    ) -> list[Notice]:
        """Those that could change an answer which passes through these assets."""
        rows = f"SELECT diagnostic FROM gaps WHERE asset {AMONG} AND direction = ?"
        if anywhere:
            rows += " UNION SELECT row FROM diagnostics WHERE anywhere"
        condition = f"row IN ({rows}) AND (? OR NOT columns_only)"
        return self._select(condition, among({asset.row for asset in assets}), direction, columns)
