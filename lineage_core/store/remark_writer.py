"""Replacing diagnostics, aliases and constraints during a refresh, for the whole workspace or for some programs."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from lineage_core.model import Direction, Severity
from lineage_core.model.constraints import Constraint
from lineage_core.store.bulk import insert_rows
from lineage_core.store.diagnostics import PlacedDiagnostic
from lineage_core.store.records import Alias
from lineage_core.store.sql import AMONG, among

_BLOCK = 2**32
"""Each program has a block of row numbers. So its rows are found at once, and stay in order when they are replaced."""

_NUMBERED_BY = {
    "diagnostics": "row",
    "gaps": "diagnostic",
    "mentions": "diagnostic",
    "unknown_names": "diagnostic",
    "aliases": "rowid",
    "constraints": "rowid",
    "later_versions": "rowid",
}
_COLUMNS = {
    "aliases": "(rowid, asset, name, reason, file, line)",
    "constraints": "(rowid, asset, key, record)",
    "later_versions": "(rowid, asset, first)",
}

# Only warnings and errors about tables count: they are what makes a leaf `unresolved`.
_GAP_COUNT = f"""(
    SELECT count(*) FROM gaps g JOIN diagnostics d ON d.row = g.diagnostic
    WHERE {{}} AND g.direction = '{{}}' AND d.severity != '{Severity.INFO}' AND NOT d.columns_only
    AND (g.direction = '{Direction.UPSTREAM}' OR g.only_columns IS NULL)
)"""
_OWN, _SHARED = "g.asset = assets.row", "g.asset = ? AND d.all_versions"
_COUNT_GAPS = (
    f"UPDATE assets SET upstream_gaps = {_GAP_COUNT.format(_OWN, Direction.UPSTREAM)},"
    f" downstream_gaps = {_GAP_COUNT.format(_OWN, Direction.DOWNSTREAM)} WHERE row {AMONG}"
)
_ADD_SHARED_GAPS = (
    f"UPDATE assets SET upstream_gaps = upstream_gaps + {_GAP_COUNT.format(_SHARED, Direction.UPSTREAM)},"
    f" downstream_gaps = downstream_gaps + {_GAP_COUNT.format(_SHARED, Direction.DOWNSTREAM)} WHERE row {AMONG}"
)
_encode = msgspec.msgpack.Encoder().encode


class Remarks(NamedTuple):
    """What is stored of a program beside its operations."""

    diagnostics: Sequence[PlacedDiagnostic] = ()
    aliases: Sequence[Alias] = ()
    constraints: Sequence[tuple[str, str, Constraint]] = ()
    """Each comes with an asset and the key of a column that it names."""
    versions: Sequence[Sequence[str]] = ()
    """All those of each temporary name whose first version stands for the others in some diagnostic."""


class RemarkWriter:
    """Remarks are given by their program's place in the order of labels. `rows` has each asset's row by its id."""

    def __init__(self, connection: sqlite3.Connection, rows: Mapping[str, int]) -> None:
        self._connection, self._rows = connection, rows

    def replace_all(self, remarks: Mapping[int, Remarks]) -> None:
        """Make these the only remarks. The assets must just have been stored with no gaps, and get their counts."""
        for table in _NUMBERED_BY:
            self._connection.execute(f"DELETE FROM {table}")
        self._insert(remarks, had_gaps=())

    def replace(self, remarks: Mapping[int, Remarks]) -> None:
        """Replace those of some programs. Every program must have the place that it had when all were replaced."""
        execute, places = self._connection.execute, (among(remarks),)
        query = f"SELECT DISTINCT asset FROM gaps WHERE diagnostic / {_BLOCK} {AMONG}"
        query += f" UNION SELECT asset FROM later_versions WHERE rowid / {_BLOCK} {AMONG}"
        had_gaps = {asset for (asset,) in execute(query, places * 2)}
        blocks = [(place * _BLOCK, (place + 1) * _BLOCK) for place in remarks]
        for table, number in _NUMBERED_BY.items():
            if number == "diagnostic":  # It is not the table's key, so one pass is best.
                execute(f"DELETE FROM {table} WHERE diagnostic / {_BLOCK} {AMONG}", places)
            else:
                self._connection.executemany(f"DELETE FROM {table} WHERE {number} >= ? AND {number} < ?", blocks)
        self._insert(remarks, had_gaps)

    def _insert(self, remarks: Mapping[int, Remarks], had_gaps: Collection[int]) -> None:
        tables: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
        sharing: list[list[int]] = []
        for place, own in remarks.items():
            first = place * _BLOCK
            for row, placed in enumerate(own.diagnostics, first):
                self._add_diagnostic(tables, row, placed)
            for row, alias in enumerate(own.aliases, first):
                where = alias.file, alias.line
                tables["aliases"].append((row, self._rows[alias.asset], alias.name, alias.reason, *where))
            for row, (asset, key, constraint) in enumerate(own.constraints, first):
                tables["constraints"].append((row, self._rows[asset], key, _encode(constraint)))
            versions = [[self._rows[asset] for asset in of_name] for of_name in own.versions]
            pairs = ((asset, of_name[0]) for of_name in versions for asset in of_name[1:])
            tables["later_versions"] += [(row, *pair) for row, pair in enumerate(pairs, first)]
            sharing += versions
        for table, values in tables.items():
            insert_rows(
                self._connection, f"INSERT OR IGNORE INTO {table} {_COLUMNS.get(table, '')} VALUES {{}}", values
            )
        self._count_gaps({*had_gaps, *(gap[0] for gap in tables["gaps"])}, sharing)

    def _count_gaps(self, assets: set[int], versions: Sequence[Sequence[int]]) -> None:
        self._connection.execute(_COUNT_GAPS, (among(assets.union(*versions)),))
        self._connection.executemany(_ADD_SHARED_GAPS, [(first, first, among(later)) for first, *later in versions])

    def _add_diagnostic(self, tables: dict[str, list[tuple[Any, ...]]], row: int, placed: PlacedDiagnostic) -> None:
        notice = placed.notice
        place = notice.root, notice.file, notice.start_line, notice.end_line, notice.sha256
        reach = int(notice.anywhere), int(placed.columns_only), int(placed.only_reads), placed.program
        what = notice.code, str(notice.severity), notice.message
        tables["diagnostics"].append((row, *what, *place, *reach, notice.line, int(placed.all_versions)))
        tables["gaps"] += [
            (self._rows[asset], str(side), row, _encode(columns) if columns else None)
            for (asset, side), columns in placed.touches.items()
        ]
        tables["mentions"] += [
            (self._rows[m.asset], row, placed.program, m.name, m.line, int(m.strength), m.quote)
            for m in placed.mentions
        ]
        tables["unknown_names"] += [
            (row, str(name.direction), name.pattern, str(name.space), name.stand_in) for name in placed.unknown_names
        ]
