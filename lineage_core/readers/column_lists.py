"""A CSV file that lists the columns of tables, such as an export of information_schema.columns."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lineage_core.model import Description, Diagnostic, Field, Layout, Name, Program, Severity, Span
from lineage_core.model.names import Fold
from lineage_core.model.regexes import lazy_regex


class _Places(NamedTuple):
    """Which cell of a row holds what. None where the list does not say."""

    catalog: int | None
    schema: int | None
    table: int | None
    column: int | None
    position: int | None
    type: int | None


# In each, the standard's heading comes first. The others are those of Oracle's ALL_TAB_COLUMNS, Db2's SYSCAT.COLUMNS
# and SYSIBM.SYSCOLUMNS, Teradata's DBC.Columns, Redshift's SVV_ALL_COLUMNS, JDBC, SAS's DICTIONARY.COLUMNS and so on.
# Case, spaces and underscores do not count.
_CATALOG = ("tablecatalog", "tablecat", "tablequalifier", "databasename", "database")
_SCHEMA = ("tableschema", "tableschem", "schemaname", "tabschema", "tbcreator", "libname", "schema")
_OWNER = ("tableowner", "owner")
_TABLE_AND_COLUMN = (
    ("tablename", "columnname"),
    ("tabname", "colname"),
    ("tbname", "name"),
    ("memname", "name"),
)
_POSITION = ("ordinalposition", "columnid", "colno", "columnindex", "varnum", "columnposition", "position")
_TYPE = ("datatype", "typename", "columntype", "coltype")

_FIRST_POSITIONS = (0, 1, 1025)
"""Db2 counts from 0, and Teradata from 1025."""

_SYSTEM_SCHEMAS = frozenset({"information_schema", "pg_catalog", "sys", "performance_schema", "sysibm", "syscat"})
_NULLS = frozenset({"", "null", "(null)", "[null]", "\\n"})
_RULE_OR_COUNT = lazy_regex(r"[-+=` ]*|\(?\d+ (?:rows?|record\(s\))(?: affected| selected)?[.)]?", re.IGNORECASE)
"""What a database's client prints around the rows."""


def is_column_list(header: Sequence[str]) -> bool:
    """Whether the rows under this header are read and stored, as those of a data file never are.

    >>> is_column_list(["Table Name", "Column Name"]), is_column_list(["TABNAME", "COLNAME", "COLNO"])
    (True, True)
    >>> is_column_list(["TableName", "ColumnName", "OldValue", "NewValue"])
    False
    """
    if {"table_name", "column_name"} <= {"_".join(re.findall(r"\w+", cell.lower())) for cell in header}:
        return True
    return gives_layouts(header)


def gives_layouts(header: Sequence[str]) -> bool:
    """Whether the rows under this header have columns with their positions or types."""
    places = _places(header)
    return places.table is not None and (places.position is not None or places.type is not None)


def _places(header: Sequence[str]) -> _Places:
    headings = [re.sub(r"[\W_]", "", cell).lower() for cell in header]

    def first(wanted: Iterable[str]) -> int | None:
        return next((headings.index(heading) for heading in wanted if heading in headings), None)

    pair = next((pair for pair in _TABLE_AND_COLUMN if set(pair) <= set(headings)), None)
    if pair is None:
        return _Places(None, None, None, None, None, None)
    table, column = map(headings.index, pair)
    schema, owner, position, type_name = first(_SCHEMA), first(_OWNER), first(_POSITION), first(_TYPE)
    # Oracle's OWNER is the schema. After the column in a list that people keep, an owner is a person.
    if schema is None and owner is not None and (owner < column or position is not None or type_name is not None):
        schema = owner
    return _Places(first(_CATALOG), schema, table, column, position, type_name)


class _Column(NamedTuple):
    position: int | None
    line: int
    field: Field


def read_column_list(header: Sequence[str], rows: Iterable[tuple[int, Sequence[str]]], fold: Fold) -> Program:
    """`rows` come with their line numbers."""
    places = _places(header)
    names: dict[tuple[str, ...], Name] = {}
    tables: dict[Name, dict[str, _Column]] = {}
    damaged: dict[Name, int] = {}  # For a table, the first of its lines that cannot be read.
    table = None
    for line, row in rows:
        if _RULE_OR_COUNT.fullmatch("".join(row).strip()):
            continue
        catalog, schema, table_name, column, position, type_name = (_cell(row, place) for place in places)
        if column == _cell(header, places.column) and table_name.lstrip("\x1a\ufeff") == _cell(header, places.table):
            continue  # Exports that were joined repeat the header.
        if schema.lower() in _SYSTEM_SCHEMAS:
            table = None
            continue
        if table_name:
            # MySQL fills the catalog with "def".
            parts = tuple(filter(None, ("" if catalog == "def" else catalog, schema, table_name)))
            table = names.setdefault(tuple(map(fold, parts)), Name(parts, imported=True))
        if table is None or not (table_name or column):
            continue
        number = _whole_number(position)
        if not table_name or not column or (places.position is not None and number is None):
            # A row without a table's name probably belongs to the table above it.
            damaged.setdefault(table, line)
        if table_name and column:
            found = _Column(number, line, Field(column, type_name.lower()))
            tables.setdefault(table, {}).setdefault(column, found)
    descriptions = tuple(
        _description(name, list(columns.values()), is_damaged=name in damaged) for name, columns in tables.items()
    )
    diagnostics = tuple(_damage(name, line) for name, line in damaged.items())
    return Program((), diagnostics, descriptions, 1, int(not diagnostics))


def _cell(row: Sequence[str], place: int | None) -> str:
    cell = row[place].strip() if place is not None and place < len(row) else ""
    return "" if cell.lower() in _NULLS else cell


def _whole_number(cell: str) -> int | None:
    """A spreadsheet may have saved 2 as `2.0`, `2,0` or `2E+00`."""
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    return int(number) if number.is_integer() else None


def _description(table: Name, columns: list[_Column], *, is_damaged: bool) -> Description:
    ordered = sorted(columns, key=lambda column: (column.position or 0, column.line))
    layout = Layout(tuple(column.field for column in ordered), open=is_damaged or not _are_all(ordered))
    return Description(table, layout=layout, line=columns[0].line)


def _are_all(ordered: Sequence[_Column]) -> bool:
    """Whether these are all of a table's columns. A register of personal data, say, has neither positions nor types."""
    first, last = ordered[0].position, ordered[-1].position
    if first is None or last is None:
        return all(column.field.type for column in ordered)
    # PostgreSQL skips the positions of dropped columns. If half are missing, the export was more likely filtered.
    return first in _FIRST_POSITIONS and 2 * len(ordered) > last - first + 1


def _damage(table: Name, line: int) -> Diagnostic:
    message = f"The row lacks a table, a column or a position, so {table} may have more columns than are listed."
    span = Span(line, line)
    return Diagnostic("damaged-record", Severity.WARNING, message, span, (table,), (table,), columns_only=True)
