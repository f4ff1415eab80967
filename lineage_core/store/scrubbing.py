"""Takes credentials out of the names and messages of a store of format 1, which kept them."""

from __future__ import annotations

import sqlite3

import msgspec

from lineage_core.model import LineageError
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.secrets import mask_secrets, without_credentials
from lineage_core.store.originals import Originals
from lineage_core.store.sql import leaf_of

_QUOTED_PART = lazy_regex(r'"((?:[^"]|"")*)"')
_VERSION = lazy_regex(r"#\d+$")
_REFERRING = {
    "edges": ("source", "target"),
    **dict.fromkeys(("memberships", "column_uses", "columns", "layouts", "aliases", "gaps"), ("asset",)),
}


def remove_credentials(connection: sqlite3.Connection) -> None:
    """The sources' own bytes stay as they are: they are masked when they are shown."""
    replaced: dict[str, str] = {}
    for row, old_id, old_name in connection.execute("SELECT row, id, name FROM assets").fetchall():
        new_id, new_name = id_without_credentials(old_id), without_credentials(old_name)
        if (new_id, new_name) != (old_id, old_name):
            _rename(connection, row, new_id, new_name)
            replaced |= {old_id: new_id, old_name: new_name}
    if replaced:
        _rename_in_flows(connection, replaced)
    for row, name in connection.execute("SELECT rowid, name FROM aliases").fetchall():
        if without_credentials(name) != name:
            connection.execute("UPDATE aliases SET name = ? WHERE rowid = ?", (without_credentials(name), row))
    _mask_diagnostics(connection)
    for run, message in connection.execute("SELECT id, message FROM runs WHERE message != ''").fetchall():
        connection.execute("UPDATE runs SET message = ? WHERE id = ?", (mask_secrets(message), run))


def id_without_credentials(asset_id: str) -> str:
    """
    >>> id_without_credentials('"postgres://bob:hunter2@h".shop.orders')
    '"postgres://h".shop.orders'
    """
    if '"' in asset_id and not asset_id.startswith(("file:", "dataset:")):
        return _QUOTED_PART.sub(lambda part: f'"{without_credentials(part[1])}"', asset_id)
    versionless = _VERSION.sub("", asset_id)
    kind, colon, name = versionless.partition(":")
    return kind + colon + without_credentials(name) + asset_id[len(versionless) :]


def _rename(connection: sqlite3.Connection, row: int, new_id: str, new_name: str) -> None:
    same = connection.execute("SELECT row FROM assets WHERE id = ? AND row != ?", (new_id, row)).fetchone()
    if same:
        _merge(connection, row, same[0])
        return
    folded = new_name.casefold()
    connection.execute(
        "UPDATE assets SET id = ?, name = ?, folded = ?, leaf = ? WHERE row = ?",
        (new_id, new_name, folded, leaf_of(folded), row),
    )


def _merge(connection: sqlite3.Connection, gone: int, kept: int) -> None:
    """Two spellings of one URL were two assets."""
    rows = {"gone": gone, "kept": kept}
    for table, columns in _REFERRING.items():
        for column in columns:
            connection.execute(f"UPDATE OR IGNORE {table} SET {column} = :kept WHERE {column} = :gone", rows)
            connection.execute(f"DELETE FROM {table} WHERE {column} = :gone", rows)
    connection.execute(
        "UPDATE assets SET (defined, digest, step, cycle, upstream_gaps, downstream_gaps) ="
        " (SELECT max(defined), max(digest), max(step), max(cycle), sum(upstream_gaps), sum(downstream_gaps)"
        " FROM assets WHERE row IN (:gone, :kept)) WHERE row = :kept",
        rows,
    )
    connection.execute("DELETE FROM assets WHERE row = :gone", rows)
    connection.execute(
        "UPDATE assets SET sources = (SELECT count(DISTINCT source) FROM edges WHERE target = assets.row),"
        " dependants = (SELECT count(DISTINCT target) FROM edges WHERE source = assets.row)"
        " WHERE row = :kept OR row IN (SELECT source FROM edges WHERE target = :kept)"
        " OR row IN (SELECT target FROM edges WHERE source = :kept)",
        rows,
    )


def _rename_in_flows(connection: sqlite3.Connection, replaced: dict[str, str]) -> None:
    """A flow of format 1 is an array that starts with its relations, and a relation's second field is its name."""
    for (operation,) in connection.execute("SELECT operation FROM flows").fetchall():
        (stored,) = connection.execute("SELECT flow FROM flows WHERE operation = ?", (operation,)).fetchone()
        flow = msgspec.msgpack.decode(stored)
        renamed = [relation for relation in flow[0] if relation[1] in replaced]
        for relation in renamed:
            relation[1] = replaced[relation[1]]
        if renamed:
            encoded = msgspec.msgpack.encode(flow)
            connection.execute("UPDATE flows SET flow = ? WHERE operation = ?", (encoded, operation))


def _mask_diagnostics(connection: sqlite3.Connection) -> None:
    originals = Originals(connection)
    query = "SELECT row, message, root, file, sha256, start_line FROM diagnostics ORDER BY sha256"
    for row, message, root, file, sha256, line in connection.execute(query).fetchall():
        excerpt = originals.excerpt(root, file, sha256, line)
        try:
            masked = originals.mask(excerpt, message) if excerpt else mask_secrets(message)
        except LineageError:  # The message may be the very one that says that the file is no text.
            masked = mask_secrets(message)
        if masked != message:
            connection.execute("UPDATE diagnostics SET message = ? WHERE row = ?", (masked, row))
