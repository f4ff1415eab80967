"""Queries about columns: which exist, and which operations touch them."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

import msgspec

from lineage_core.model import ALL, Asset, Direction, Layout, Proof
from lineage_core.model.flow import Flow, Relation, Use
from lineage_core.store.flow_rows import flow_from, flows_in, relations_from
from lineage_core.store.layout_rows import BY_ASSET, BY_KEY, own_and_borrowed, stored_layout
from lineage_core.store.records import READ, CatalogColumn, ColumnUse
from lineage_core.store.search import MOST_RANKED, PARTIAL, SearchText, casefolded, exact_first
from lineage_core.store.sql import AMONG, ASSET_COLUMNS, among, asset_from, leaf_of
from lineage_core.store.uses import UseQueries

_BUNDLES_KEPT = 8
_IN_ORDER = "c.position IS NULL, c.position, c.key"


def _column_from(row: Sequence[Any]) -> CatalogColumn:
    return CatalogColumn(asset_from(row), row[-3], row[-2], bool(row[-1]))


def _load_bundle(connection: sqlite3.Connection, operation: int) -> list[msgspec.Raw]:
    return flows_in(connection.execute("SELECT flow FROM flows WHERE operation = ?", (operation,)).fetchone()[0])


class ColumnQueries:
    """What `Store.columns` offers."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        # A connection sees one state of the store, and a trace goes from one operation to its neighbour.
        self._bundle = lru_cache(maxsize=_BUNDLES_KEPT)(partial(_load_bundle, connection))
        self._uses = UseQueries(connection)

    def _select(self, condition: str, borrowed: str, order: str, sought: object) -> list[CatalogColumn]:
        """`condition` has one parameter."""
        rows = self._connection.execute(
            f"SELECT {ASSET_COLUMNS}, c.name, c.type, c.position IS NOT NULL"
            f" FROM ({own_and_borrowed('{} c WHERE ' + condition, borrowed)}) c JOIN assets a ON a.row = c.asset"
            f" ORDER BY {order}",
            (sought, sought),
        )
        return [_column_from(row) for row in rows]

    def of(self, asset: Asset) -> list[CatalogColumn]:
        """An asset's known columns, the declared ones first and in their order."""
        return self._select("c.asset = ?", BY_ASSET, _IN_ORDER, asset.row)

    def names_by_asset(self) -> dict[int, list[str]]:
        """The names of all columns, by their asset's row."""
        execute, names = self._connection.execute, defaultdict[int, list[str]](list)
        lent: dict[int, dict[int, str]] = {lender: {} for (lender,) in execute("SELECT lender FROM loans")}
        for asset, name, position in execute(
            f"SELECT asset, name, position FROM columns c ORDER BY asset, {_IN_ORDER}"
        ):
            names[asset].append(name)
            if asset in lent:
                lent[asset][position] = name
        # In this order, all the columns that stand before a loan are in their places by then.
        for asset, lender, first, last, shift in execute("SELECT * FROM loans ORDER BY asset, first + shift"):
            names[asset][first + shift : first + shift] = [lent[lender][at] for at in range(first, last + 1)]
        return names

    def distinct_keys(self) -> list[str]:
        """The key of every known column, each once."""
        return [key for (key,) in self._connection.execute("SELECT DISTINCT key FROM columns")]

    def with_keys(self, keys: Iterable[str]) -> list[CatalogColumn]:
        """The columns that have any of these keys, those of the earliest assets first."""
        return self._select(f"c.key {AMONG}", BY_KEY, f"a.step, a.id, {_IN_ORDER}", among(keys))

    def count(self) -> int:
        """How many columns are known, in all assets together."""
        query = "SELECT (SELECT count(*) FROM columns) + total(last - first + 1) FROM loans"
        return int(self._connection.execute(query).fetchone()[0])

    def search(self, text: str, limit: int = 20) -> list[CatalogColumn]:
        """Columns that hold the last word of `text`, where they or their assets' names hold the words before it.

        After the whole name of a table and a dot, only that table's columns are meant. `orders.` lists them all.
        """
        sought = SearchText.of(text)
        # Keys are folded unless names are case-sensitive, and LIKE itself ignores the case of ASCII.
        in_column = sought.each_word_in("c.key", is_folded=sought.typed.isascii())
        in_table = sought.each_word_in("a.folded", is_folded=True)
        every_word = " AND ".join(f"({column} OR {table})" for column, table in zip(in_column, in_table, strict=True))
        table, _, column = sought.name.rpartition(".")
        condition = f"{in_column[-1]} AND {every_word}" if column else every_word

        # CROSS JOIN fixes the order: a table's columns come by index, and only a column that fits has its table read.
        of_table = "assets a CROSS JOIN {} c ON a.row = c.asset WHERE a.leaf IN (:leaf, :file_leaf)"
        of_any = "{} c CROSS JOIN assets a ON a.row = c.asset"
        if table:
            leaves = {"leaf": leaf_of(table), "file_leaf": leaf_of(f"/{table}")}
            found = self._best(sought, own_and_borrowed(f"{of_table} AND {condition}", BY_ASSET), limit, **leaves)
            if found or not column:
                return found
        found = self._best(sought, own_and_borrowed(f"{of_any} WHERE {condition}", BY_KEY), limit)
        if len(found) < limit or any(sought.remoteness(column.name) < PARTIAL for column in found):
            return found
        # An exact name may lie beyond those that were ranked.
        named = own_and_borrowed(f"{of_any} WHERE c.key COLLATE NOCASE IN (:name, :joined)", BY_KEY)
        exact = self._best(sought, named, limit)
        return [*exact, *found][:limit]

    def _best(self, sought: SearchText, source: str, limit: int, **parameters: str) -> list[CatalogColumn]:
        key = casefolded("c.key")
        whole_name = f"(a.folded || '.' || {key})"
        query = (
            f"SELECT {ASSET_COLUMNS}, c.name, c.type, c.position IS NOT NULL"
            f" FROM ({source} LIMIT {MOST_RANKED}) c JOIN assets a ON a.row = c.asset"
            f" ORDER BY {exact_first(whole_name)}, a.temporary, replace({key}, ' ', '_') != :joined,"
            f" {key} != :last, instr({key}, :last) != 1, a.step DESC, a.id, {_IN_ORDER} LIMIT :limit"
        )
        return [_column_from(row) for row in sought.rows(self._connection, query, limit=limit, **parameters)]

    def layout(self, asset: Asset) -> Layout:
        """An asset's last layout. Where none is known, it is empty and open."""
        return stored_layout(self._connection, asset.row)

    def may_use(self, asset: Asset, key: str) -> bool:
        """Whether any operation may touch a column that is not listed: through a star, or by an unlikely reading.

        A key or an index that names it counts too.
        """
        query = (
            "SELECT 1 FROM column_uses WHERE asset = :asset AND key IN (:key, :all)"
            " UNION ALL SELECT 1 FROM constraints WHERE asset = :asset AND key = :key LIMIT 1"
        )
        found = self._connection.execute(query, {"asset": asset.row, "key": key, "all": ALL}).fetchone()
        return found is not None or bool(self.uses(asset, [key], Use, 1))

    def uses(self, asset: Asset, keys: Sequence[str] | None, uses: Iterable[Use], limit: int = -1) -> list[ColumnUse]:
        """Uses of the given columns, or with None of any column, in a stable order."""
        found = self._uses.of(asset, keys, list(uses), limit)
        return sorted(found, key=lambda use: (use.program_position.program, use.program_position.ordinal))

    def edges_without_columns(self, asset: Asset, direction: Direction) -> list[tuple[str, Proof]]:
        """The id of each neighbour that an operation with no flow joins it to, with that operation."""
        near, far = ("target", "source") if direction is Direction.UPSTREAM else ("source", "target")
        rows = self._connection.execute(
            f"SELECT a.id, e.operation, e.line FROM edges e JOIN assets a ON a.row = e.{far}"
            f" WHERE e.{near} = ? AND NOT EXISTS (SELECT 1 FROM flows WHERE operation = e.operation)",
            (asset.row,),
        )
        return [(neighbour, Proof(operation, None, line)) for neighbour, operation, line in rows]

    def queries_without_columns(self, asset: Asset, limit: int) -> list[Proof]:
        """The operations that read an asset, write nothing, and do not say which columns they use."""
        rows = self._connection.execute(
            "SELECT m.operation FROM memberships m JOIN operations o ON o.row = m.operation"
            f" WHERE m.asset = ? AND m.mode = '{READ}' AND o.read_only"
            " AND NOT EXISTS (SELECT 1 FROM flows WHERE operation = m.operation) LIMIT ?",
            (asset.row, limit),
        )
        return [Proof(operation) for (operation,) in rows]

    def is_read_without_columns(self, asset: Asset) -> bool:
        """Whether some operation reads the asset and does not say which columns."""
        row = self._connection.execute(
            f"SELECT 1 FROM memberships m WHERE m.asset = ? AND m.mode = '{READ}'"
            " AND NOT EXISTS (SELECT 1 FROM flows WHERE operation = m.operation) LIMIT 1",
            (asset.row,),
        ).fetchone()
        return row is not None

    def flow(self, operation: int) -> Flow:
        """The column flow of an operation that has one."""
        return flow_from(self._encoded_flow(operation))

    def relations(self, operation: int) -> tuple[Relation, ...]:
        """The relations of `flow`, which are much quicker to load alone."""
        return relations_from(self._encoded_flow(operation))

    def _encoded_flow(self, operation: int) -> bytes | msgspec.Raw:
        query = "SELECT flow, bundle, place FROM flows WHERE operation = ?"
        encoded, bundle, place = self._connection.execute(query, (operation,)).fetchone()
        return bytes(encoded) if bundle is None else self._bundle(bundle)[place]

    def operations_with_flows(self, only: Iterable[int] | None = None) -> Iterator[int]:
        """The rows of the operations that have a column flow, in the order of files and statements."""
        rows = self._connection.execute(
            "SELECT o.row FROM flows JOIN operations o ON o.row = operation JOIN files f ON f.id = o.program"
            f" {'' if only is None else f'WHERE operation {AMONG}'} ORDER BY f.label, o.ordinal",
            () if only is None else (among(only),),
        )
        return (row for (row,) in rows)
