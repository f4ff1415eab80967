"""Files, their original bytes and the parse cache, during a refresh. The cached values are opaque here."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from lineage_core.model import Notice, SourceId
from lineage_core.store.packing import compressed, decompressed, packed, unpacked
from lineage_core.store.records import FileState
from lineage_core.store.sql import AMONG, among


class Versions(NamedTuple):
    """Rows of `sources`, and the bytes of their files by hash."""

    sources: list[tuple[Any, ...]]
    contents: dict[str, bytes]


class CacheWriter:
    """The part of a `Transaction` that keeps files and what was read from them."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        decoder = msgspec.msgpack.Decoder(FileState)
        rows = connection.execute("SELECT id, label, state FROM files").fetchall()
        self.file_ids: dict[str, int] = {label: row for row, label, _ in rows}
        self.states: dict[str, FileState] = {label: decoder.decode(state) for _, label, state in rows}
        self._old_outlines: dict[str, bytes | None] = {}

    def put_files(self, states: Iterable[FileState]) -> None:
        """Record the state of each file. One that is known already keeps its id."""
        for state in states:
            if self.states.get(state.label) != state:
                cursor = self._connection.execute(
                    "INSERT OR REPLACE INTO files VALUES (?, ?, ?)",
                    (self.file_ids.get(state.label), state.label, msgspec.msgpack.encode(state)),
                )
                self.file_ids[state.label], self.states[state.label] = cursor.lastrowid or 0, state

    def remove_files(self, labels: Sequence[str]) -> None:
        """Their facts stay until the next linking, which finds them without a program."""
        self.forget(labels)
        self._connection.execute(f"DELETE FROM files WHERE label {AMONG}", (among(labels),))
        for label in labels:
            del self.file_ids[label], self.states[label]

    def forget(self, labels: Iterable[str]) -> None:
        """Drop what was read from these files, but not the files themselves."""
        programs = (among(self.file_ids[label] for label in labels),)
        self._connection.execute(f"DELETE FROM parse_cache WHERE program {AMONG}", programs)
        self._connection.execute(f"DELETE FROM sources WHERE program {AMONG}", programs)
        self._connection.execute(f"DELETE FROM statement_cache WHERE program {AMONG}", programs)

    def put_readings(self, readings: Sequence[tuple[str, bytes, bytes, bytes, Sequence[SourceId]]]) -> None:
        """Each is a file's label, its receipt, outline and facts, and the sources that those came from."""
        ids, executemany = self.file_ids, self._connection.executemany
        labels = [reading[0] for reading in readings]
        query = f"SELECT program, outline FROM parse_cache WHERE program {AMONG}"
        old = dict(self._connection.execute(query, (among(ids[label] for label in labels),)))
        for label in labels:
            self._old_outlines.setdefault(label, old.get(ids[label]))
        self.forget(labels)
        executemany(
            "INSERT INTO parse_cache VALUES (?, ?, ?, ?)",
            [(ids[label], receipt, packed(outline), packed(facts)) for label, receipt, outline, facts, _ in readings],
        )
        executemany(
            "INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?)",
            [(ids[r[0]], n, s.root, s.path, s.sha256, s.encoding) for r in readings for n, s in enumerate(r[4])],
        )

    def put_statements(self, by_label: Mapping[str, bytes]) -> None:
        """Keep the statements of drivers whose readings have just been put. They last as long as those do."""
        rows = ((self.file_ids[label], statements) for label, statements in by_label.items() if statements)
        self._connection.executemany("INSERT INTO statement_cache VALUES (?, ?)", rows)

    def statements(self, labels: Iterable[str]) -> dict[str, bytes]:
        """What `put_statements` was given, for those of these files that have any."""
        query = f"SELECT label, statements FROM statement_cache JOIN files ON id = program WHERE program {AMONG}"
        return dict(self._connection.execute(query, (among(self.file_ids[label] for label in labels),)))

    def put_linked_sources(self, label: str, own: int, sources: Sequence[SourceId]) -> None:
        """After a program's `own` first sources come those that linking adds to its proofs, such as a view's file."""
        program = self.file_ids[label]
        self._connection.execute("DELETE FROM sources WHERE program = ? AND position >= ?", (program, own))
        rows = [(program, n, s.root, s.path, s.sha256, s.encoding) for n, s in enumerate(sources) if n >= own]
        self._connection.executemany("INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?)", rows)

    def put_contents(self, by_hash: Mapping[str, bytes]) -> None:
        """Keep original bytes under their sha256. Equal files share one copy."""
        held = self._connection.execute(f"SELECT sha256 FROM contents WHERE sha256 {AMONG}", (among(by_hash),))
        new = sorted(by_hash.keys() - {sha256 for (sha256,) in held})
        rows = ((sha256, compressed(by_hash[sha256])) for sha256 in new)
        self._connection.executemany("INSERT INTO contents (sha256, compressed, data) VALUES (?, 1, ?)", rows)

    def put_large_content(self, sha256: str, data: bytes) -> None:
        """As `put_contents`, but as it is, and without the two copies that SQLite makes of a value that is bound."""
        insert = "INSERT OR IGNORE INTO contents (sha256, data) VALUES (?, zeroblob(?))"
        cursor = self._connection.execute(insert, (sha256, len(data)))
        if cursor.rowcount and cursor.lastrowid:
            with self._connection.blobopen("contents", "data", cursor.lastrowid) as blob:
                blob.write(data)

    def drop_unused_contents(self) -> None:
        """Delete the bytes that no program rests on any more."""
        self._connection.execute("DELETE FROM contents WHERE sha256 NOT IN (SELECT sha256 FROM sources)")

    def versions_with(self, errors: Iterable[Notice]) -> Versions:
        """The programs that have these errors, whole, since a credential may be set in one file and used in another."""
        holding = "SELECT program FROM sources WHERE root = ? AND path = ? AND program > 0"
        files = {(error.root, error.file) for error in errors}
        programs = (among({program for file in files for (program,) in self._connection.execute(holding, file)}),)
        sources = self._connection.execute(f"SELECT * FROM sources WHERE program {AMONG}", programs).fetchall()
        hashes = f"SELECT sha256 FROM sources WHERE program {AMONG}"
        query = f"SELECT sha256, data, compressed FROM contents WHERE sha256 IN ({hashes})"
        contents = {
            sha256: decompressed(data) if is_compressed else data
            for sha256, data, is_compressed in self._connection.execute(query, programs)
        }
        return Versions(sources, contents)

    def keep_refused(self, versions: Versions) -> None:
        """So that a refused error can be shown in its file, although the rest of the refresh is undone."""
        self.forget_refused()
        rows = [(-program, *rest) for program, *rest in versions.sources]
        self._connection.executemany("INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?)", rows)
        self.put_contents(versions.contents)

    def forget_refused(self) -> None:
        """Delete the copies of edits that a refresh refused. They were kept only to show the error."""
        if self._connection.execute("DELETE FROM sources WHERE program < 0").rowcount:
            self.drop_unused_contents()

    def summaries(self) -> dict[str, bytes]:
        """The encoded summary of each cached reading, by its file's label."""
        return dict(self._connection.execute("SELECT label, receipt FROM parse_cache JOIN files ON id = program"))

    def outline(self, label: str) -> bytes:
        """A program's encoded outline."""
        return self._cached("outline", label)

    @property
    def rewritten(self) -> Collection[str]:
        """The labels of the files whose readings this refresh has put."""
        return self._old_outlines.keys()

    def old_outline(self, label: str) -> bytes | None:
        """The encoded outline that one of those had before this refresh, if it had any."""
        outline = self._old_outlines[label]
        return None if outline is None else unpacked(outline)

    def facts(self, label: str) -> bytes:
        """A program's encoded facts."""
        return self._cached("facts", label)

    def _cached(self, column: str, label: str) -> bytes:
        query = f"SELECT {column} FROM parse_cache WHERE program = ?"
        return unpacked(self._connection.execute(query, (self.file_ids[label],)).fetchone()[0])
