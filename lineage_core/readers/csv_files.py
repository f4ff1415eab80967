"""A CSV file lends its header as its layout. An export of information_schema.columns describes tables."""

from __future__ import annotations

import csv
import io
from collections import defaultdict
from collections.abc import Iterator

from lineage_core.model import Description, Diagnostic, Field, InputError, Layout, Name, Program, Settings, Space
from lineage_core.readers.catalog import HEADER
from lineage_core.readers.headers import COLUMN_LIST, dialect_of
from lineage_core.readers.lookup import Lookup, Source
from lineage_core.readers.stated import damaged

_SYSTEM_SCHEMAS = frozenset({"information_schema", "pg_catalog", "sys", "performance_schema"})


def survey(text: str, settings: Settings) -> Iterator[str]:
    if text.strip():
        yield HEADER


def read(source: Source, lookup: Lookup) -> Program:
    text, delimiter = dialect_of(source.text.text)
    rows = csv.reader(io.StringIO(text), delimiter=delimiter)
    try:
        header = [cell.strip() for cell in next(filter(None, rows), [])]
        while header and not header[-1]:
            header.pop()
        if COLUMN_LIST.match(delimiter.join(header)):
            filled = [(rows.line_num, row) for row in rows if "".join(row).strip()]
            return _column_list([cell.lower().replace(" ", "_") for cell in header], filled)
    except csv.Error as error:
        raise InputError(f"This is not valid CSV: {error}.", line=rows.line_num) from None
    fields = tuple(Field(cell or f"column{position}") for position, cell in enumerate(header, 1))
    name = Name((source.entry.location.as_posix(),), Space.FILE)
    return Program(descriptions=(Description(name, layout=Layout(fields, open=False), lends=True),) * bool(fields))


def _column_list(header: list[str], rows: list[tuple[int, list[str]]]) -> Program:
    tables: dict[tuple[str, ...], list[tuple[int, int, Field]]] = defaultdict(list)
    diagnostics: list[Diagnostic] = []
    for line, row in rows:
        cells = dict(zip(header, map(str.strip, row), strict=False))
        position = cells.get("ordinal_position", str(line)).removesuffix(".0")
        if not cells.get("table_name") or not cells.get("column_name") or not position.isdecimal():
            diagnostics.append(damaged(InputError("The row needs a table, a column and a position.", line=line)))
        elif cells.get("table_schema", "").lower() not in _SYSTEM_SCHEMAS:
            # MySQL fills the catalog with "def".
            parts = (cells.get("table_catalog", "def"), cells.get("table_schema", ""), cells["table_name"])
            field = Field(cells["column_name"], cells.get("data_type", "").lower())
            tables[tuple(filter(None, parts[parts[0] == "def" :]))].append((int(position), line, field))
    descriptions = tuple(
        Description(
            Name(parts, imported=True),
            layout=Layout(tuple(field for _, _, field in sorted(columns, key=lambda each: each[:2])), open=False),
            line=columns[0][1],
        )
        for parts, columns in tables.items()
    )
    return Program((), tuple(diagnostics), descriptions, 1, int(not diagnostics))
