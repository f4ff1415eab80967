"""The way from each released format to the next. These never change once their target is released."""

from __future__ import annotations

import json
import sqlite3

_FORMAT_2_CONTENTS = (
    "ALTER TABLE contents RENAME TO old_contents",
    "CREATE TABLE contents (sha256 TEXT PRIMARY KEY, compressed INTEGER NOT NULL DEFAULT 0, data BLOB NOT NULL)",
    "INSERT INTO contents (sha256, data) SELECT sha256, data FROM old_contents",
    "DROP TABLE old_contents",
)
"""The bytes come last in a row, since SQLite must pass through a long value to reach what follows it."""
_FORMAT_2_SCHEMA = (
    "ALTER TABLE diagnostics ADD COLUMN only_reads INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE diagnostics ADD COLUMN program TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE diagnostics ADD COLUMN line INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE diagnostics ADD COLUMN all_versions INTEGER NOT NULL DEFAULT 0",
    "CREATE TABLE later_versions (asset INTEGER NOT NULL, first INTEGER NOT NULL)",
    "CREATE INDEX later_versions_by_asset ON later_versions (asset)",
    "ALTER TABLE gaps ADD COLUMN only_columns BLOB",
    "CREATE TABLE skipped (label TEXT PRIMARY KEY, state BLOB NOT NULL, words BLOB NOT NULL, mentions BLOB NOT NULL)",
    "CREATE TABLE statement_cache (program INTEGER PRIMARY KEY, statements BLOB NOT NULL)",
    "CREATE TABLE mentions (asset INTEGER NOT NULL, diagnostic INTEGER NOT NULL, file TEXT NOT NULL,"
    " name TEXT NOT NULL, line INTEGER NOT NULL, strength INTEGER NOT NULL, quote TEXT NOT NULL,"
    " PRIMARY KEY (asset, diagnostic)) WITHOUT ROWID",
    "CREATE TABLE unknown_names (diagnostic INTEGER NOT NULL, direction TEXT NOT NULL, pattern TEXT NOT NULL,"
    " space TEXT NOT NULL, stand_in TEXT NOT NULL)",
    "CREATE TABLE constraints (asset INTEGER NOT NULL, key TEXT NOT NULL, record BLOB NOT NULL)",
    "CREATE INDEX constraints_by_column ON constraints (asset, key)",
    "ALTER TABLE flows ADD COLUMN bundle INTEGER",
    "ALTER TABLE flows ADD COLUMN place INTEGER",
    "ALTER TABLE layouts ADD COLUMN digest BLOB NOT NULL DEFAULT x''",
    "CREATE TABLE loans (asset INTEGER NOT NULL, lender INTEGER NOT NULL, first INTEGER NOT NULL,"
    " last INTEGER NOT NULL, shift INTEGER NOT NULL, PRIMARY KEY (asset, lender, first)) WITHOUT ROWID",
    "CREATE INDEX loans_by_lender ON loans (lender)",
    "CREATE VIEW borrowed_columns AS SELECT l.asset, c.key, c.name, c.type, c.position + l.shift AS position"
    " FROM loans l CROSS JOIN columns c ON c.asset = l.lender AND c.position BETWEEN l.first AND l.last",
)
_MAY_HAVE_BEEN_CODE = ("files of no known kind", "scripts ignored by .gitignore", "links, which are not followed")


def to_format_2(connection: sqlite3.Connection) -> None:
    """Remove credentials from names, add the new tables, and admit that skipped files were never searched."""
    from lineage_core.store.scrubbing import remove_credentials  # Few stores ever need it.

    for statement in _FORMAT_2_CONTENTS:
        connection.execute(statement)
    remove_credentials(connection)
    for statement in _FORMAT_2_SCHEMA:
        connection.execute(statement)
    connection.execute("UPDATE diagnostics SET severity = 'warning' WHERE code = 'similar-name'")
    _admit_unsearched_files(connection)


def _admit_unsearched_files(connection: sqlite3.Connection) -> None:
    """Format 1 only counted the files that it skipped, so until a refresh any of them could name any asset."""
    row = connection.execute("SELECT value FROM meta WHERE key = 'options'").fetchone()
    options = json.loads(row[0]) if row else {}
    count = sum(options.get("skipped", {}).get(reason, 0) for reason in _MAY_HAVE_BEEN_CODE)
    if count:
        notice = {
            "code": "old-store",
            "severity": "warning",
            "message": f"An earlier version made this store, and searched none of its skipped files ({count:,})."
            " Analyse the sources again.",
            "root": options["paths"][0],
            "file": ".",
            "start_line": 1,
            "end_line": 1,
            "sha256": "",
            "anywhere": True,
        }
        connection.execute("INSERT INTO meta VALUES ('outdated', ?)", (json.dumps([notice]).encode(),))
