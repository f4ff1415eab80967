"""Inserting many rows."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from itertools import chain
from typing import Any

_ROWS_AT_ONCE = 200


def insert_rows(connection: sqlite3.Connection, insert: str, rows: Sequence[tuple[Any, ...]]) -> None:
    """`insert` has `{}` for its values.

    SQLite copies each page that a statement changes, in case a trigger or a constraint undoes it. With a statement
    for each row, that is most of the cost. `OR FAIL` spares the copies where there is no trigger, and loses nothing,
    since a failure undoes the whole refresh. Rows should hold `int` rather than `bool`, which is slow to bind.
    """
    if not rows:
        return
    marks = f"({', '.join('?' * len(rows[0]))})"
    # Before SQLite 3.32, a statement may have only 999 values.
    at_once = min(_ROWS_AT_ONCE, connection.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) // len(rows[0]))
    whole = len(rows) - len(rows) % at_once
    if whole:
        groups = (list(chain.from_iterable(rows[n : n + at_once])) for n in range(0, whole, at_once))
        connection.executemany(insert.format(", ".join([marks] * at_once)), groups)
    connection.executemany(insert.format(marks), rows[whole:])
