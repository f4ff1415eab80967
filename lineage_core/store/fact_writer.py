"""Replacing facts during a refresh. Callers speak of assets by id; the numbering of rows stays in here."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from functools import cached_property
from itertools import islice, starmap
from typing import Any

import msgspec

from lineage_core.model import Asset, Layout, Mode, Operation
from lineage_core.model.names import Fold
from lineage_core.model.recorded import RecordedFiles
from lineage_core.model.tags import TagRule
from lineage_core.store import layout_rows
from lineage_core.store.bulk import insert_rows
from lineage_core.store.flow_rows import OperationFlow, flow_rows, use_rows
from lineage_core.store.packing import packed, unpacked
from lineage_core.store.records import READ
from lineage_core.store.remark_writer import RemarkWriter
from lineage_core.store.sql import AMONG, among, leaf_of

_KEYED_BY_ASSET = {"edges": "target", "memberships": "asset", "column_uses": "asset"}
"""The asset of each of their rows is among the memberships of its operation."""
_INSERTS = {
    "operations": "INSERT OR FAIL INTO operations VALUES {}",
    "memberships": "INSERT OR IGNORE INTO memberships VALUES {}",
    "edges": "INSERT INTO edges VALUES {} ON CONFLICT (target, source, operation)"
    " DO UPDATE SET inferred = inferred AND excluded.inferred",
    "flows": "INSERT OR FAIL INTO flows VALUES {}",
    "column_uses": "INSERT OR IGNORE INTO column_uses VALUES {}",
    "linkages": "INSERT OR REPLACE INTO linkages VALUES {}",
}
_MOST_WAITING = 20_000
_ASSETS_AT_ONCE = 2_000
_encode = msgspec.msgpack.Encoder().encode


def _json(details: Mapping[str, Any] | None) -> bytes | None:
    return msgspec.json.encode(details) if details else None


def _asset_row(asset: Asset, details: Mapping[str, Any] | None) -> tuple[Any, ...]:
    folded = asset.name.casefold()
    return (
        asset.row,
        asset.id,
        asset.name,
        asset.kind,
        int(asset.temporary),
        int(asset.defined),
        int(asset.ambiguous),
        asset.digest,
        asset.step,
        asset.cycle,
        asset.sources,
        asset.dependants,
        asset.upstream_gaps,
        asset.downstream_gaps,
        folded,
        leaf_of(folded),
        _json(details),
    )


class _AssetRows(dict[str, int]):
    """Numbers each new id as it is first asked for."""

    def __init__(self, known: Iterable[tuple[str, int]]) -> None:
        super().__init__(known)
        self._last = max(self.values(), default=0)

    def __missing__(self, asset_id: str) -> int:
        self._last += 1
        self[asset_id] = self._last
        return self._last


class FactWriter:
    """The part of a `Transaction` that the linker writes to."""

    def __init__(self, connection: sqlite3.Connection, run: int) -> None:
        self._connection, self._run = connection, run
        self._last_old: int = connection.execute("SELECT ifnull(max(row), 0) FROM operations").fetchone()[0]
        self._next_operation: int = self._last_old + 1
        self._waiting: dict[str, list[tuple[Any, ...]]] = {table: [] for table in _INSERTS}

    @cached_property
    def rows(self) -> Mapping[str, int]:
        """Each asset's row by its id, in the order of the rows. A new id gets a row when it is first looked up."""
        return _AssetRows(self._connection.execute("SELECT id, row FROM assets ORDER BY row"))

    @cached_property
    def remarks(self) -> RemarkWriter:
        """For diagnostics, aliases and constraints."""
        return RemarkWriter(self._connection, self.rows)

    def linked_programs(self) -> set[int]:
        """The ids of their files."""
        return {program for (program,) in self._connection.execute("SELECT program FROM linkages")}

    def link_summary(self, program: int) -> bytes | None:
        """The encoded summary of a linked program, by its file's id."""
        row = self._connection.execute("SELECT linkage FROM linkages WHERE program = ?", (program,)).fetchone()
        return unpacked(row[0]) if row else None

    def kept_links(self, rules: str) -> bytes:
        """What `keep_links` was last given, if that was under the same rules."""
        kept = dict(self._connection.execute("SELECT key, value FROM meta WHERE key IN ('links', 'linking rules')"))
        return unpacked(kept["links"]) if kept.get("linking rules") == rules and kept["links"] else b""

    def keep_links(self, rules: str, links: bytes) -> None:
        """Keep what linking worked out for the workspace as a whole."""
        rows = ("linking rules", rules), ("links", links and packed(links))
        self._connection.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", rows)

    def put_link_summary(self, program: int, linkage: bytes) -> None:
        """Completes a program's facts."""
        self._waiting["linkages"].append((program, packed(linkage)))
        self._flush_if_full()

    def _flush_if_full(self) -> None:
        """Keeps few rows waiting. The sources of all the operations that were added must be stored by now."""
        if sum(map(len, self._waiting.values())) > _MOST_WAITING:
            self._flush()

    def _flush(self) -> None:
        """Rows go in many at a time and in the order of their keys, which is about twice as fast."""
        for table, insert in _INSERTS.items():
            self._waiting[table].sort()
            insert_rows(self._connection, insert, self._waiting[table])
            self._waiting[table].clear()

    def add_operations(self, program: int, operations: Sequence[Operation]) -> int:
        """Returns the row of the first; the others follow it."""
        first, run = self._next_operation, self._run
        self._next_operation += len(operations)
        waiting = self._waiting["operations"]
        for offset, operation in enumerate(operations):
            span = operation.span
            waiting.append(
                (
                    first + offset,
                    program,
                    offset,
                    operation.kind,
                    operation.routine,
                    int(operation.unordered),
                    int(not operation.outputs),
                    run,
                    span.source,
                    span.start_line,
                    span.end_line,
                    packed(_encode(span)),
                    _json(operation.details),
                )
            )
        return first

    def add_records(self, program: int, recorded: RecordedFiles, assets: Iterable[str], inferred: Set[int]) -> None:
        """The operations, memberships and edges of a ledger, whose source must be stored by now.

        `assets` has one for each path, and `inferred` has the positions of the paths whose assets are a guess.
        """
        rows = list(map(self.rows.__getitem__, assets))
        operations, memberships, edges = (self._waiting[table] for table in ("operations", "memberships", "edges"))
        kind, run, first, written = recorded.kind, self._run, self._next_operation, Mode.OVERWRITE.value
        unordered, read_only, own_source = 1, 0, 0
        for records in recorded.pages():
            for row, record in enumerate(records, self._next_operation):
                target, line = rows[record.target], record.start_line
                place = own_source, line, record.end_line, _encode(record.span)
                operations.append((row, program, row - first, kind, "", unordered, read_only, run, *place, None))
                memberships.append((target, written, row))
                for file in record.sources:
                    memberships.append((rows[file], READ, row))
                    edges.append((target, rows[file], row, line, int(file in inferred or record.target in inferred)))
            self._next_operation += len(records)
            self._flush_if_full()

    def add_memberships(self, memberships: Iterable[tuple[str, str, int]]) -> None:
        """Each is an asset, `READ` or a mode of writing, and an operation."""
        rows = self.rows
        self._waiting["memberships"] += [(rows[asset], str(mode), operation) for asset, mode, operation in memberships]

    def add_edges(self, edges: Iterable[tuple[str, str, int, int, bool]]) -> None:
        """Each is a source, a target, an operation, the line that names the source, and whether it is inferred."""
        rows = self.rows
        self._waiting["edges"] += [
            (rows[to], rows[of], op, line, int(inferred)) for of, to, op, line, inferred in edges
        ]

    def add_flows(self, flows: Sequence[OperationFlow], temporaries: Mapping[str, Layout], fold: Fold) -> None:
        """All those of one program, with the layouts of the temporary assets that are its own."""
        wide = {
            asset: layout.fields
            for asset, layout in temporaries.items()
            if len(layout.fields) >= layout_rows.NARROWEST_SHARED
        }
        self._waiting["flows"] += flow_rows(flows)
        for flow in flows:
            self._waiting["column_uses"] += use_rows(flow, self.rows, wide, fold)

    def has_same_edges(self, relinked: Collection[int]) -> bool:
        """Whether the operations that were added join the same pairs of assets as these programs' old ones do."""
        self._flush()
        pairs = "SELECT source, target FROM edges WHERE "
        old = self._connection.execute(f"{pairs} operation {AMONG}", (self._old_operations(relinked),))
        return set(old) == set(self._connection.execute(f"{pairs} operation > ?", (self._last_old,)))

    def _old_operations(self, programs: Collection[int]) -> str:
        query = f"SELECT row FROM operations WHERE program {AMONG} AND row <= ?"
        return among(row for (row,) in self._connection.execute(query, (among(programs), self._last_old)))

    def drop_old_facts(self, relinked: Collection[int], gone: Collection[int]) -> set[int]:
        """Delete what earlier runs stored for these programs. Returns the assets whose columns they used, or use."""
        self._flush()
        execute = self._connection.execute
        execute(f"DELETE FROM linkages WHERE program {AMONG}", (among(gone),))
        if not self._last_old:
            return {asset for (asset,) in execute("SELECT DISTINCT asset FROM column_uses")}
        old = self._old_operations([*relinked, *gone])
        # One scan of the smallest table gives the keys of the others, which would be costly to index by operation.
        touching = f"SELECT DISTINCT asset FROM memberships WHERE operation > ? OR operation {AMONG}"
        members = among(asset for (asset,) in execute(touching, (self._last_old, old)))
        used = {
            asset for (asset,) in execute(f"SELECT DISTINCT asset FROM column_uses WHERE asset {AMONG}", (members,))
        }
        for table, asset in _KEYED_BY_ASSET.items():
            # The `+` keeps SQLite from looking up each pair of an asset and an operation.
            execute(f"DELETE FROM {table} WHERE {asset} {AMONG} AND +operation {AMONG}", (members, old))
        execute(f"DELETE FROM flows WHERE operation {AMONG}", (old,))
        execute(f"DELETE FROM operations WHERE row {AMONG}", (old,))
        return used

    def edge_pairs(self) -> Iterable[tuple[int, int]]:
        """Source and target rows, once for each pair, in the order of the sources."""
        return self._connection.execute("SELECT DISTINCT source, target FROM edges ORDER BY source, target")

    def put_assets(self, assets: Iterable[tuple[Asset, Mapping[str, Any] | None]]) -> None:
        """Make these, with their details, the only assets. They must come in the order of their rows."""
        execute, rows, done = self._connection.execute, starmap(_asset_row, assets), 0
        while batch := list(islice(rows, _ASSETS_AT_ONCE)):
            last = batch[-1][0]
            stored = set(execute("SELECT * FROM assets WHERE row > ? AND row <= ?", (done, last)))
            if stored:
                outdated = [row[0] for row in stored.difference(batch)]
                execute(f"DELETE FROM assets WHERE row {AMONG}", (among(outdated),))
                batch = [row for row in batch if row not in stored]
            insert_rows(self._connection, "INSERT OR FAIL INTO assets VALUES {}", batch)
            done = last
        execute("DELETE FROM assets WHERE row > ?", (done,))

    def put_tags(self, rules: Sequence[TagRule]) -> None:
        """Make these the only tags that files state."""
        self._connection.execute("INSERT OR REPLACE INTO meta VALUES ('tags', ?)", (msgspec.msgpack.encode(rules),))

    def put_columns(
        self, used: Collection[int], layouts: Mapping[str, Layout], fold: Fold, only: Iterable[str] | None = None
    ) -> None:
        """List anew the columns of assets whose layout or use changed: the layout's first, then any others in use.

        `layouts` has all that there are, or all that the assets in `only` have.
        """
        by_row = {self.rows[asset]: layout for asset, layout in layouts.items()}
        only_rows = None if only is None else [self.rows[asset] for asset in only]
        layout_rows.put_layouts(self._connection, by_row, used, only_rows, fold)
