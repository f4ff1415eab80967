"""All that a store holds, with ids in the place of row numbers, so that two stores can be compared."""

import sqlite3
from contextlib import closing

import msgspec

from lineage_core.store import Store

_OF_THE_RUN = {"runs", "meta", "files", "contents", "parse_cache", "statement_cache", "skipped"}
"""They have times and caches, of which a refresh may keep more than a cold run makes."""
_THROUGH_QUERIES = {"flows", "layouts"}


def whole_store(path):
    """By table. It fails on a row that refers to an asset, an operation or a program which is not there."""
    with closing(sqlite3.connect(path)) as database, Store(path) as store:
        labels = dict(database.execute("SELECT id, label FROM files"))
        linked = {program for (program,) in database.execute("SELECT program FROM linkages")}
        assets = dict(database.execute("SELECT row, id FROM assets"))
        places = database.execute("SELECT row, program, ordinal FROM operations")
        operations = {row: (labels[program], ordinal) for row, program, ordinal in places}
        meanings = {
            "asset": assets,
            "operation": operations,
            "assets.row": assets,
            "edges.source": assets,
            "later_versions.first": assets,
            "edges.target": assets,
            "operations.row": operations,
            **dict.fromkeys(["operations.program", "linkages.program", "sources.program"], labels),
        }
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        whole = {table: _rows(database, table, meanings) for table in tables - _OF_THE_RUN - _THROUGH_QUERIES}
        whole["sources"] = [row for row in whole["sources"] if row["program"] in map(labels.get, linked)]
        whole["originals"] = {row["sha256"]: store.original(row["sha256"]) for row in whole["sources"] if row["sha256"]}
        whole["flows"] = {operations[row]: store.columns.flow(row) for row in store.columns.operations_with_flows()}
        whole["layouts"] = {asset.id: store.columns.layout(asset) for asset in map(store.assets.get, assets.values())}
        whole["files"] = [msgspec.structs.replace(file, stamp="") for file in store.files()]
        whole["tags"] = database.execute("SELECT value FROM meta WHERE key = 'tags'").fetchall()
        return whole


def _rows(database, table, meanings):
    is_ordered = table in ("aliases", "constraints")
    cursor = database.execute(f"SELECT {'rowid, ' if is_ordered else ''}* FROM {table}")
    columns = [column for column, *_ in cursor.description]
    rows = [dict(zip(columns, row, strict=True)) for row in cursor]
    for row in rows:
        row.pop("run", None)
        for column, value in row.items():
            meaning = meanings.get(f"{table}.{column}", meanings.get(column))
            row[column] = value if meaning is None else meaning[value]
    return sorted(rows, key=repr)


def assert_same_stores(refreshed, cold):
    first, second = whole_store(refreshed), whole_store(cold)
    for table in second:
        assert first[table] == second[table], table
