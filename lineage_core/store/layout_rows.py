"""How layouts and their columns are kept.

A program may carry hundreds of columns through hundreds of temporary tables. The first table to have a stretch of
columns lists them, and the later ones borrow the stretch from it.
"""

from __future__ import annotations

import hashlib
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from lineage_core.model import ALL, Field, Layout
from lineage_core.model.flow import Use
from lineage_core.model.names import Fold
from lineage_core.store.bulk import insert_rows
from lineage_core.store.flow_rows import LISTED_KEY, ROWS_KEY
from lineage_core.store.packing import packed, unpacked
from lineage_core.store.sql import AMONG, among

NARROWEST_SHARED = 8
"""A layout with fewer columns than this is always listed column by column."""
_SHORTEST_LOAN = 3
_MOST_WAITING = 2_000
_INSERT_COLUMNS = "INSERT OR IGNORE INTO columns VALUES {}"

BY_ASSET = "borrowed_columns"
BY_KEY = (
    "(SELECT l.asset, c.key, c.name, c.type, c.position + l.shift AS position"
    " FROM columns c CROSS JOIN loans l ON l.lender = c.asset AND c.position BETWEEN l.first AND l.last)"
)
"""The same rows as that view, for a query that picks them by their keys."""

_encode = msgspec.msgpack.Encoder().encode
_LAYOUT = msgspec.msgpack.Decoder(Layout)


def own_and_borrowed(source: str, borrowed: str) -> str:
    """A query for the columns `c` in a source that has `{}` for their table. Old SQLite cannot index into a union."""
    return " UNION ALL ".join(f"SELECT c.* FROM {source.replace('{}', table, 1)}" for table in ("columns", borrowed))


def stored_layout(connection: sqlite3.Connection, asset: int) -> Layout:
    """The layout of the asset in a row. Where none is known, it is empty and open."""
    query = "SELECT layout, EXISTS (SELECT 1 FROM loans WHERE asset = :asset) FROM layouts WHERE asset = :asset"
    row = connection.execute(query, {"asset": asset}).fetchone()
    layout = _LAYOUT.decode(unpacked(row[0])) if row else Layout()
    if not row or not row[1]:
        return layout
    fields = list(layout.fields)
    query = "SELECT position, name, type FROM borrowed_columns WHERE asset = ? ORDER BY position"
    for position, name, column_type in connection.execute(query, (asset,)):
        fields.insert(position, Field(name, column_type))
    return replace(layout, fields=tuple(fields))


def put_layouts(
    connection: sqlite3.Connection,
    layouts: Mapping[int, Layout],
    used: Collection[int],
    only: Collection[int] | None,
    fold: Fold,
) -> None:
    """List anew the columns of assets whose layout or use changed: the layout's first, then any others in use.

    Assets are given by their rows. `layouts` has all that there are, or all that the assets in `only` have.
    """
    execute = connection.execute
    if only is None:
        stored = dict(execute("SELECT asset, digest FROM layouts"))
    else:
        stored = dict(execute(f"SELECT asset, digest FROM layouts WHERE asset {AMONG}", (among({*only, *layouts}),)))
    digests = {asset: _digest(layout) for asset, layout in layouts.items()}
    changed = {asset for asset in {*stored, *digests} if stored.get(asset) != digests.get(asset)}
    touched = {*used, *changed}
    relisted = {asset: layouts[asset] for asset in sorted(touched) if asset in layouts}
    # What a lender lists may be about to change, so its borrowers are listed anew too.
    for (borrower,) in execute(f"SELECT DISTINCT asset FROM loans WHERE lender {AMONG}", (among(touched),)).fetchall():
        if borrower not in touched:
            touched.add(borrower)
            relisted[borrower] = stored_layout(connection, borrower)
            digests[borrower] = _digest(relisted[borrower])
    rows = (among(touched),)
    for table in ("layouts", "columns", "loans"):
        execute(f"DELETE FROM {table} WHERE asset {AMONG}", rows)
    _insert(connection, relisted, digests, fold)
    execute(
        "INSERT OR IGNORE INTO columns SELECT asset, key, max(name), '', NULL FROM column_uses u"
        f" WHERE asset {AMONG} AND key NOT IN ('{ROWS_KEY}', '{ALL}', '{LISTED_KEY}') AND use != {Use.UNLIKELY}"
        " AND name != '' GROUP BY asset, key"
        " HAVING NOT EXISTS (SELECT 1 FROM borrowed_columns b WHERE b.asset = u.asset AND b.key = u.key)",
        rows,
    )


def _digest(layout: Layout) -> bytes:
    return hashlib.sha256(_encode(layout)).digest()[:12]


def _insert(
    connection: sqlite3.Connection, layouts: Mapping[int, Layout], digests: Mapping[int, bytes], fold: Fold
) -> None:
    programs = _programs_of_temporaries(
        connection, (asset for asset, layout in layouts.items() if len(layout.fields) >= NARROWEST_SHARED)
    )
    lenders: dict[int, _Lenders] = defaultdict(_Lenders)
    layout_rows, column_rows, loans = [], [], []
    for asset, layout in layouts.items():
        own = dict(enumerate(layout.fields))
        if asset in programs and len({fold(field.name) for field in layout.fields}) == len(own):
            own, borrowed = lenders[programs[asset]].share(asset, layout.fields)
            layout = replace(layout, fields=tuple(own.values()))
            loans += borrowed
        layout_rows.append((asset, packed(_encode(layout)), digests[asset]))
        column_rows += [(asset, fold(field.name), field.name, field.type, position) for position, field in own.items()]
        if len(column_rows) > _MOST_WAITING:
            insert_rows(connection, _INSERT_COLUMNS, column_rows)
            column_rows.clear()
    insert_rows(connection, "INSERT OR FAIL INTO layouts VALUES {}", layout_rows)
    insert_rows(connection, _INSERT_COLUMNS, column_rows)
    insert_rows(connection, "INSERT OR FAIL INTO loans VALUES {}", loans)


def _programs_of_temporaries(connection: sqlite3.Connection, assets: Iterable[int]) -> dict[int, int]:
    """Columns are lent only within a program, so that an edit of one never has those of another listed again."""
    rows = connection.execute(
        "SELECT a.row, min(o.program) FROM assets a CROSS JOIN memberships m ON m.asset = a.row"
        f" JOIN operations o ON o.row = m.operation WHERE a.row {AMONG} AND a.temporary GROUP BY a.row",
        (among(assets),),
    )
    return dict(rows)


class _Loan(NamedTuple):
    """A row of `loans`."""

    asset: int
    lender: int
    first: int
    last: int
    shift: int


class _Lenders:
    """The columns that the temporary assets of one program have listed so far."""

    def __init__(self) -> None:
        self._lendable: dict[int, dict[int, Field]] = {}
        """By asset and position."""
        self._places: dict[Field, list[tuple[int, int]]] = defaultdict(list)
        """The first asset and position at which a column was listed, and the latest."""
        self._rows_for_pieces = 0

    def share(self, asset: int, fields: Sequence[Field]) -> tuple[dict[int, Field], list[_Loan]]:
        """The fields that an asset must list itself, by their positions, and its loans of the others."""
        own, loans = self._borrow(asset, fields)
        # Steps cut a layout into ever more pieces. Once those have cost more than a whole list, a new one pays.
        if len(loans) > 2:
            self._rows_for_pieces += len(own) + len(loans)
            if self._rows_for_pieces > 2 * len(fields):
                own, loans, self._rows_for_pieces = dict(enumerate(fields)), [], 0
        # A row of `columns` holds only a name and a type.
        self._lendable[asset] = {at: field for at, field in own.items() if field == Field(field.name, field.type)}
        for at, field in self._lendable[asset].items():
            self._places[field][1:] = [(asset, at)]
        return own, loans

    def _borrow(self, asset: int, fields: Sequence[Field]) -> tuple[dict[int, Field], list[_Loan]]:
        own, loans, position = {}, [], 0
        while position < len(fields):
            stretches = (self._stretch(fields, position, *place) for place in self._places.get(fields[position], ()))
            length, lender, first = max(stretches, default=(0, 0, 0))
            if length >= _SHORTEST_LOAN:
                loans.append(_Loan(asset, lender, first, first + length - 1, position - first))
                position += length
            else:
                own[position] = fields[position]
                position += 1
        return own, loans

    def _stretch(self, fields: Sequence[Field], position: int, lender: int, first: int) -> tuple[int, int, int]:
        """How many fields from a position on are those of a lender from `first` on; and then those two."""
        lendable, length = self._lendable[lender], 0
        while position + length < len(fields) and lendable.get(first + length) == fields[position + length]:
            length += 1
        return length, lender, first
