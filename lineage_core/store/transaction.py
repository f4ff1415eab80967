"""The one way to write to a store: a refresh, which is a single transaction."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec

from lineage_core.model import Notice
from lineage_core.store.cache_writer import CacheWriter
from lineage_core.store.connection import FAILURES, explain, open_for_writing
from lineage_core.store.diagnostics import OUTDATED_KEY
from lineage_core.store.fact_writer import FactWriter
from lineage_core.store.records import Options, Run
from lineage_core.store.skipped import SkippedWriter
from lineage_core.store.store import read_options

_RUNS_KEPT = 200
_CHECKPOINT_WAIT_MS = 2_000


class Transaction:
    """Holds the store's write lock. Readers see the old facts until `commit`."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.execute("BEGIN IMMEDIATE")
        self.run: int = connection.execute("SELECT ifnull(max(id), 0) + 1 FROM runs").fetchone()[0]
        self.options = read_options(connection)
        self.cache = CacheWriter(connection)
        self.facts = FactWriter(connection, self.run)
        self.skipped = SkippedWriter(connection)

    @contextmanager
    def linking_attempt(self) -> Iterator[None]:
        """If this ends in an exception, what it wrote is undone, and linking can start again."""
        self._connection.execute("SAVEPOINT linking")
        try:
            yield
        except Exception:
            # After some failures, such as a full disk, SQLite has already undone the whole transaction.
            if self._connection.in_transaction:
                self._connection.execute("ROLLBACK TO linking")
                self._connection.execute("RELEASE linking")
                self.facts = FactWriter(self._connection, self.run)
            raise
        self._connection.execute("RELEASE linking")

    def commit(self, run: Run, options: Options, *, facts_changed: bool) -> None:
        """Make the refresh visible, with the record of its run."""
        self._remember("options", msgspec.json.encode(options))
        self._remember(OUTDATED_KEY, msgspec.json.encode([]))
        self.cache.forget_refused()
        if facts_changed:
            self._remember("revision", self.run)
            self.cache.drop_unused_contents()
        self._finish(run)

    def fail(self, run: Run, refused: Sequence[Notice] = ()) -> None:
        """Undo everything, and record only that the run failed, with the errors that it `refused` to accept."""
        versions = self.cache.versions_with(refused) if refused else None
        self._connection.rollback()
        # The first failure, perhaps a full disk, is the one to report.
        with suppress(sqlite3.Error):
            self._connection.execute("BEGIN IMMEDIATE")
            if versions is not None:
                self.cache.keep_refused(versions)
                self._remember(OUTDATED_KEY, msgspec.json.encode(refused))
            self._finish(run)

    def _remember(self, key: str, value: bytes | int) -> None:
        self._connection.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    def _finish(self, run: Run) -> None:
        connection = self._connection
        connection.execute("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", msgspec.structs.astuple(run)[1:])
        # Runs that parsed something stay, since evidence refers to them.
        connection.execute(
            "DELETE FROM runs WHERE id < ? AND NOT (succeeded AND parsed + removed)", (self.run - _RUNS_KEPT,)
        )
        connection.commit()
        # Folding the log into the file lets the store be copied alone. If that fails, the log still holds the run.
        with suppress(sqlite3.Error):
            connection.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_WAIT_MS}")
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def refreshing(path: Path) -> Iterator[Transaction]:
    """Create the store if need be and lock out other writers. Nothing is kept unless `commit` is called."""
    try:
        with closing(open_for_writing(path)) as connection:
            yield Transaction(connection)
    except FAILURES as error:
        raise explain(error, path) from error
