"""Queries about one file: what it is called, which version of it is held, and the statements in it."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from lineage_core.model import Excerpt, Span
from lineage_core.store.packing import unpacked
from lineage_core.store.records import FileState, SkippedFile
from lineage_core.store.sql import AMONG, among

_SPAN = msgspec.msgpack.Decoder(Span)
_IS_LINKED = "abs(program) IN (SELECT program FROM linkages)"
"""A file that has come to be included keeps its old reading as a program, but no fact comes from that."""


class Location(NamedTuple):
    """A file, as the folder that the user named and the path within it."""

    root: str
    path: str


class StatementPlace(NamedTuple):
    """The lines of a file that hold an operation, or the call that leads to it. They are 0 if no line does."""

    start_line: int
    end_line: int
    operation: int


class FileQueries:
    """A file's label is its path, after a prefix that tells its root from the other roots, if there are any."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._prefix = lru_cache(maxsize=64)(self._load_prefix)

    def label(self, root: str, path: str) -> str:
        """The name by which a file is shown. With several roots, it starts with its root's."""
        return self._prefix(root) + path

    def _load_prefix(self, root: str) -> str:
        program = self._connection.execute(
            "SELECT label, path FROM sources JOIN files ON id = program WHERE root = ? AND position = 0 LIMIT 1",
            (root,),
        ).fetchone()
        if program:
            return str(program[0].removesuffix(program[1]))
        labels = self._connection.execute("SELECT label FROM files UNION ALL SELECT label FROM skipped").fetchall()
        for (label,) in labels:
            file = self.state(label) or self.skipped(label)
            if file and file.root == root:
                return file.label.removesuffix(file.path)
        return f"{Path(root).as_posix()}/"  # The settings name it, from outside the workspace.

    def state(self, label: str) -> FileState | None:
        """What the last refresh recorded of a file that has a reader."""
        row = self._connection.execute("SELECT state FROM files WHERE label = ?", (label,)).fetchone()
        return msgspec.msgpack.decode(row[0], type=FileState) if row else None

    def skipped(self, label: str) -> SkippedFile | None:
        """What the last refresh recorded of a file that it passed over."""
        row = self._connection.execute("SELECT state FROM skipped WHERE label = ?", (label,)).fetchone()
        return msgspec.msgpack.decode(row[0], type=SkippedFile) if row else None

    def locate(self, label: str) -> Location | None:
        """Of any file that was read, skipped, opened by another, or named by a diagnostic."""
        if known := self.state(label) or self.skipped(label):
            return Location(known.root, known.path)
        rows = self._connection.execute(
            "SELECT root, path FROM sources WHERE substr(:label, -length(path)) = path"
            " UNION SELECT root, file FROM diagnostics WHERE substr(:label, -length(file)) = file",
            {"label": label},
        )
        return next((Location(*row) for row in rows.fetchall() if self.label(*row) == label), None)

    def version(self, file: Location, *, refused: bool = False) -> Excerpt | None:
        """The first line of the version that the facts come from, or of the one that the last refresh `refused`.

        None if its text is not held.
        """
        row = self._connection.execute(
            "SELECT sha256, encoding FROM sources JOIN contents USING (sha256)"
            " WHERE root = ? AND path = ? AND (program < 0) = ? AND encoding != ''"
            f" ORDER BY {_IS_LINKED} DESC, position LIMIT 1",
            (*file, refused),
        ).fetchone()
        return Excerpt(file.root, file.path, 1, 1, *row) if row else None

    def outlines(self) -> Iterator[tuple[str, bytes]]:
        """The label and the encoded outline of each program, which has the lines of what it only describes."""
        rows = self._connection.execute("SELECT label, outline FROM parse_cache JOIN files ON id = program ORDER BY 1")
        return ((label, unpacked(outline)) for label, outline in rows)

    def opened_by(self, file: Location) -> list[str]:
        """The labels of the other programs that were read with this file."""
        query = (
            "SELECT label FROM sources JOIN files ON id = program"
            f" WHERE root = ? AND path = ? AND position > 0 AND {_IS_LINKED}"
        )
        return sorted(label for (label,) in self._connection.execute(query, file))

    def statements(self, file: Location) -> list[StatementPlace]:
        """In the order of their lines. An operation whose code is elsewhere stands at the call that leads to it."""
        query = "SELECT program, position FROM sources WHERE root = ? AND path = ? AND program > 0"
        positions = dict(self._connection.execute(query, file))
        rows = self._connection.execute(
            f"SELECT row, program, source, start_line, end_line, span FROM operations WHERE program {AMONG}",
            (among(positions),),
        )
        places = []
        for row, program, source, start_line, end_line, span in rows:
            if source == positions[program]:
                places.append(StatementPlace(start_line, end_line, row))
                continue
            calls = (call.span for call in _SPAN.decode(unpacked(span)).via if call.span.source == positions[program])
            if call := next(calls, None):
                places.append(StatementPlace(call.start_line, call.end_line, row))
            elif positions[program] == 0:  # As in dbt's manifest, which opens a model without calling it at a line.
                places.append(StatementPlace(0, 0, row))
        return sorted(places)

    def members(self, operations: Iterable[int]) -> list[tuple[int, str, str]]:
        """Each is an operation, `READ` or a mode of writing, and the id of an asset."""
        return self._connection.execute(
            "SELECT m.operation, m.mode, a.id FROM memberships m JOIN assets a ON a.row = m.asset"
            f" WHERE m.operation {AMONG} ORDER BY a.name, a.id",
            (among(operations),),
        ).fetchall()
