"""The columns that a connector adds for foreign keys. No other column of a database holds a record or a table."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from lineage_core.model import Effect, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.frames import columns
from lineage_core.readers.frames.columns import Column
from lineage_core.readers.frames.frame import Frame
from lineage_core.readers.frames.log import FrameLog
from lineage_core.readers.power_bi.power_query.values import MTable, as_table

_LINK = lazy_regex(r"(?:(?P<schema>[^.]+)\.)?(?P<table>.+?)(?:\((?P<key>[^()]+)\))?")
"""What a connector calls such a column: `Customer`, `Sales.Customer` or `DimDate(ShipDateKey)`."""


class RelatedTable(NamedTuple):
    """The table that a foreign key leads to, and what is known of the join."""

    frame: Frame
    keys: list[Column]


def related_table(table: MTable, column: str, span: Span, log: FrameLog) -> RelatedTable | None:
    """What a column that is used as a record or a table stands for. None if a step has made the column."""
    link, database = _LINK.fullmatch(table.origins.get(column, column)), table.database
    if column in table.nested or not database or not link:
        return None
    place = database.parts[:1] if database.has_database else ()
    if link["schema"]:
        place = (*place, link["schema"])
    elif not database.has_database:
        place = database.parts[:-1]
    frame = as_table(replace(database, span=span, parts=(*place, link["table"])), span, log).frame
    message = f"{link['table']} is joined by a foreign key here, and the query does not name all of its columns."
    rows = columns.row_count(span, Effect.JOIN, frame).with_gap("columns-unread", message, span)
    return RelatedTable(frame, [rows, columns.named(link["key"], span, table.frame)] if link["key"] else [rows])
