"""Queries about what could not be understood. Which of it bears on an answer is decided in `graph.gaps`."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from lineage_core.model import Asset, Direction, Notice, Severity, Space
from lineage_core.store.records import Strength, UnreadMention
from lineage_core.store.sql import AMONG, among

OUTDATED_KEY = "outdated"

_NOTICE = "d.code, d.severity, d.message, d.root, d.file, d.start_line, d.end_line, d.sha256, d.anywhere, d.line"
_IS_GAP = f"d.severity != '{Severity.INFO}'"
_IN_ORDER = "ORDER BY d.severity = 'info', d.anywhere, d.severity, d.file, d.start_line, d.row"


class NamePattern(NamedTuple):
    """An `UnknownName`, with the side on which it leaves a gap and the id of its stand-in, if it has one."""

    direction: Direction
    pattern: str
    space: Space
    stand_in: str


class PlacedDiagnostic(NamedTuple):
    """A diagnostic as linking leaves it: in its file, and with the assets that it concerns."""

    notice: Notice
    program: str
    columns_only: bool
    only_reads: bool
    touches: Mapping[tuple[str, Direction], tuple[str, ...]]
    """Each asset that may have more neighbours, and on which side; with its columns, if only some may."""
    unknown_names: Sequence[NamePattern] = ()
    mentions: Sequence[UnreadMention] = ()
    all_versions: bool = False
    """In `touches`, the first version of a temporary name stands for all of them."""


class MentionRow(NamedTuple):
    """A file with no reader names an asset."""

    notice: Notice
    """Of the file as a whole."""
    label: str
    asset: int
    name: str
    line: int
    strength: Strength
    quote: str


def _notice(row: Sequence[Any]) -> Notice:
    return Notice(row[0], Severity(row[1]), row[2], row[3], row[4], row[5], row[6], row[7], bool(row[8]), line=row[9])


def _names(encoded: bytes | None) -> frozenset[str]:
    return frozenset(msgspec.msgpack.decode(encoded, type=list[str]) if encoded else ())


class DiagnosticQueries:
    """What `Store.diagnostics` offers. `behind` are the gaps of a store that is older than its files."""

    def __init__(self, connection: sqlite3.Connection, behind: Sequence[Notice] = ()) -> None:
        self._connection = connection
        self._behind = behind

    def _select(self, condition: str, *parameters: object, limit: int = -1) -> list[Notice]:
        query = f"SELECT {_NOTICE} FROM diagnostics d WHERE {condition} {_IN_ORDER} LIMIT ?"
        return list(map(_notice, self._connection.execute(query, (*parameters, limit))))

    def all(self, limit: int = -1) -> list[Notice]:
        """Every stored diagnostic, or the first `limit` of them."""
        return self._select("1", limit=limit)

    def of_file(self, root: str, file: str, label: str) -> list[Notice]:
        """Those in a file, and those that its program met in other files."""
        return self._select("(d.root = ? AND d.file = ?) OR d.program = ?", root, file, label)

    def gaps_with_programs(self) -> list[tuple[Notice, str]]:
        """The gravest first, each with the label of the program in which it was met."""
        rows = self._connection.execute(f"SELECT {_NOTICE}, d.program FROM diagnostics d WHERE {_IS_GAP} {_IN_ORDER}")
        return [(_notice(row), row[-1]) for row in rows]

    def counts(self) -> list[tuple[str, Severity, int]]:
        """Code, severity and number: the gravest first, then the commonest."""
        rows = self._connection.execute(
            "SELECT code, severity, count(*) FROM diagnostics GROUP BY 1, 2 ORDER BY severity = 'info', 2, 3 DESC, 1"
        )
        return [(code, Severity(severity), count) for code, severity, count in rows]

    def has_gaps(self) -> bool:
        """Whether any warning or error is stored."""
        return self._connection.execute(f"SELECT 1 FROM diagnostics d WHERE {_IS_GAP} LIMIT 1").fetchone() is not None

    def bearing_on(
        self, assets: Iterable[Asset], direction: Direction, *, columns: bool = False, anywhere: bool = True
    ) -> list[Notice]:
        """The gaps that name these assets, and with `anywhere` those that could concern any."""
        direction = Direction(direction)
        sought = among({asset.row for asset in assets})
        gaps = "SELECT diagnostic FROM gaps WHERE direction = ?"
        if not columns and direction is Direction.DOWNSTREAM:
            gaps += " AND only_columns IS NULL"
        shared = f"{gaps} AND asset IN (SELECT first FROM later_versions WHERE asset {AMONG})"
        shared += " AND (SELECT all_versions FROM diagnostics WHERE row = diagnostic)"
        rows = f"{gaps} AND asset {AMONG} UNION ALL {shared}"
        condition = f"d.row IN ({rows}) AND {_IS_GAP} AND (? OR NOT d.columns_only)"
        named = self._select(condition, direction, sought, direction, sought, columns)
        others = [notice for notice, _ in self.anywhere(direction)] if anywhere else []
        return list(dict.fromkeys([*named, *others]))

    def columns_concerned(
        self, assets: Iterable[Asset], direction: Direction
    ) -> list[tuple[Notice, int, frozenset[str]]]:
        """Each gap that names an asset, with that asset's row and the columns that it concerns. None stand for any."""
        rows = self._connection.execute(
            f"SELECT {_NOTICE}, g.asset, g.only_columns FROM gaps g JOIN diagnostics d ON d.row = g.diagnostic"
            f" WHERE g.asset {AMONG} AND g.direction = ? AND {_IS_GAP}"
            f" UNION ALL SELECT {_NOTICE}, v.asset, g.only_columns FROM later_versions v"
            " CROSS JOIN gaps g ON g.asset = v.first JOIN diagnostics d ON d.row = g.diagnostic AND d.all_versions"
            f" WHERE v.asset {AMONG} AND g.direction = ? AND {_IS_GAP}",
            (among({asset.row for asset in assets}), Direction(direction)) * 2,
        )
        return [(_notice(row), row[-2], _names(row[-1])) for row in rows]

    def anywhere(self, direction: Direction) -> list[tuple[Notice, str]]:
        """The gaps that could concern any permanent asset, each with the program that it is in."""
        rows = self._connection.execute(
            f"SELECT {_NOTICE}, d.program FROM diagnostics d"
            f" WHERE anywhere AND {_IS_GAP} AND NOT (only_reads AND ?) {_IN_ORDER}",
            (direction is Direction.UPSTREAM,),
        )
        return [(_notice(row), row[-1]) for row in rows]

    def unknown_names(self) -> list[tuple[Notice, NamePattern]]:
        """Each partly known name, with the gap that it belongs to."""
        rows = self._connection.execute(
            f"SELECT {_NOTICE}, n.direction, n.pattern, n.space, n.stand_in FROM unknown_names n"
            f" JOIN diagnostics d ON d.row = n.diagnostic WHERE {_IS_GAP} {_IN_ORDER}"
        )
        return [(_notice(row), NamePattern(Direction(row[-4]), row[-3], Space(row[-2]), row[-1])) for row in rows]

    def mentions(self, assets: Iterable[Asset]) -> list[MentionRow]:
        """Where files that no reader follows name these assets."""
        rows = self._connection.execute(
            f"SELECT {_NOTICE}, m.file, m.asset, m.name, m.line, m.strength, m.quote FROM mentions m"
            f" JOIN diagnostics d ON d.row = m.diagnostic WHERE m.asset {AMONG}",
            (among({asset.row for asset in assets}),),
        )
        return [
            MentionRow(_notice(row), row[-6], row[-5], row[-4], row[-3], Strength(row[-2]), row[-1]) for row in rows
        ]

    def named_in(self, label: str, limit: int) -> list[UnreadMention]:
        """The assets that a file with no reader names, in the order of its lines."""
        rows = self._connection.execute(
            "SELECT a.id, a.name, m.line, m.strength, m.quote FROM mentions m JOIN assets a ON a.row = m.asset"
            " WHERE m.file = ? ORDER BY m.line, a.id LIMIT ?",
            (label, limit),
        )
        return [UnreadMention(row[0], row[1], row[2], Strength(row[3]), row[4]) for row in rows]

    def outdated(self) -> list[Notice]:
        """Why the facts may be behind their sources, such as the errors that the last refresh refused."""
        row = self._connection.execute("SELECT value FROM meta WHERE key = ?", (OUTDATED_KEY,)).fetchone()
        stored = msgspec.json.decode(row[0], type=list[Notice]) if row else []
        return [*stored, *self._behind]
