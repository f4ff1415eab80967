"""Calls of M's library: connectors, files, steps on tables, and the functions that only compute a value."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from lineage_core.model import Effect, Span
from lineage_core.model.letter_case import Case
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dialects import dialect_of_product
from lineage_core.readers.frames import columns, steps
from lineage_core.readers.frames.columns import Column, FrameGap
from lineage_core.readers.lookup import Lookup
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.power_bi.power_query.table_steps import TABLE_STEPS, appended, not_followed
from lineage_core.readers.power_bi.power_query.values import (
    MCall,
    MDatabase,
    MFile,
    MRow,
    MTable,
    MValue,
    StepNotKnownError,
    as_column,
    field_of,
    is_table,
    items_of,
    text_of,
)

_CONNECTORS = {
    "sqlserver": "Sql.Database Sql.Databases Lakehouse.Contents Fabric.Warehouse",
    "snowflake": "Snowflake.Databases",
    "postgres": "PostgreSQL.Database",
    "redshift": "AmazonRedshift.Database",
    "mysql": "MySQL.Database MariaDB.Contents",
    "oracle": "Oracle.Database",
    "teradata": "Teradata.Database",
    "db2": "DB2.Database",
    "bigquery": "GoogleBigQuery.Database GoogleBigQueryAad.Database",
    "databricks": "Databricks.Catalogs Databricks.Contents Databricks.Query DatabricksMultiCloud.Catalogs",
    "athena": "AmazonAthena.Databases",
    "odbc": "Odbc.DataSource Odbc.Query OleDb.DataSource OleDb.Query",
}
_PRODUCTS = {function: product for product, functions in _CONNECTORS.items() for function in functions.split()}
_FILES = frozenset({"File.Contents", "Web.Contents", "Web.BrowserContents", "AzureStorage.BlobContents", "OData.Feed"})
_FOLDERS = frozenset(
    {"Folder.Files", "Folder.Contents", "SharePoint.Files", "SharePoint.Contents"}
    | {"AzureStorage.Blobs", "AzureStorage.DataLake"}
)
_DOCUMENTS = frozenset(
    {"Csv.Document", "Json.Document", "Parquet.Document", "Xml.Document", "Xml.Tables", "Excel.Workbook"}
    | {"Pdf.Tables", "DeltaLake.Table", "Binary.Buffer", "Binary.Decompress", "Table.FromRecords"}
)
_COMPUTES = lazy_regex(
    r"#|(?:Binary|BinaryFormat|Byte|Character|Combiner|Comparer|Currency|Date|DateTime|DateTimeZone|Decimal|Double"
    r"|Duration|Error|Function|Guid|Int\d+|Json|Csv|Xml|Excel|Parquet|Lines|List|Logical|Number|Percentage|Record"
    r"|Replacer|Single|Splitter|Table|Text|Time|Type|Uri|Value)\.(?!CurrentWorkbook)"
)
_GIVES_NO_TABLE = lazy_regex(r"Table\.(?:From|To|Contains|Matches|Position|FirstValue)")
_ONLY_NAMES = frozenset({"Table.ColumnNames", "Table.HasColumns", "Table.ColumnCount", "Table.ColumnsOfType"})
_AGGREGATES = lazy_regex(r"List\.(?:Sum|Average|Min|Max|Count|NonNullCount|Median|StandardDeviation|Product)\Z")
_READS_ANYTHING = frozenset(
    {"PowerPlatform.Dataflows", "PowerBI.Dataflows", "AnalysisServices.Database", "AnalysisServices.Databases"}
    | {"Expression.Evaluate"}
)
"""They have queries of their own, so the names in this one do not say which tables are read."""
_NAVIGATION_KEYS = ("Catalog", "Schema", "Item", "Name", "Id")


class MLibrary:
    """Says what each function of the library gives. `native` reads SQL that is sent to a database."""

    def __init__(self, lookup: Lookup, native: Callable[[MDatabase, MValue | None, Span], MTable]) -> None:
        self._lookup, self._native = lookup, native

    def call(self, call: MCall) -> MValue:
        """The value of a call. What cannot be followed has a gap."""
        function = call.function
        try:
            if function in _PRODUCTS:
                return self._connect(call)
            if function in _FILES or function in _FOLDERS:
                return self._open(call)
            if (known := self._known_function(call)) is not None:
                return known
        except StepNotKnownError:
            pass
        if function.startswith("Table.") and not _GIVES_NO_TABLE.match(function) and call.arguments:
            return not_followed(call)
        arguments = [as_column(argument, call.span, call.log) for argument in call.arguments]
        effect = Effect.AGGREGATION if _AGGREGATES.match(function) else Effect.TRANSFORMATION
        value = columns.computed(arguments, call.span, effect).called("")
        if _COMPUTES.match(function):
            return value
        code = "unknown-name" if function in _READS_ANYTHING else "unknown-value"
        return with_unknown_source(value, f"What {function} reads here is not known.", call.span, code)

    def _known_function(self, call: MCall) -> MValue | None:
        function, first = call.function, call.get(0)
        if function in TABLE_STEPS:
            return TABLE_STEPS[function](call, call.table())
        if function in _DOCUMENTS and isinstance(first, MFile):
            return first
        if function in _ONLY_NAMES:
            return columns.constant(call.span)
        match function:
            case "Value.NativeQuery":
                database = first if isinstance(first, MDatabase) else MDatabase(self._dialect(""), call.span)
                return _given_parameters(self._native(database, call.get(1), call.span), call)
            case "Value.ReplaceType" | "Value.ReplaceMetadata" | "List.Buffer":
                return first
            case "Text.From" | "Text.Trim" if isinstance(first, MappedText):
                return first
            case "Text.Combine":
                return _combined(call)
        return _from_tables(call)

    def _dialect(self, product: str) -> str:
        return dialect_of_product(product, self._lookup.settings.dialect)

    def _connect(self, call: MCall) -> MValue:
        database = MDatabase(self._dialect(_PRODUCTS[call.function]), call.span)
        name = call.get(1)
        # The other connectors that are given a database are for engines whose SQL leaves it out of names.
        if call.function == "Sql.Database" and isinstance(name, MappedText):
            database = replace(database, parts=(name.text,), has_database=True)
        if call.function in ("Odbc.Query", "OleDb.Query"):
            return self._native(database, name, call.span)
        options = call.arguments[-1] if call.arguments else None
        if isinstance(options, dict) and "Query" in options:
            return self._native(database, options["Query"], call.span)
        return database

    def _open(self, call: MCall) -> MFile:
        path, options = text_of(call.get(0)), call.get(1)
        if isinstance(options, dict) and "RelativePath" in options:
            path = f"{path.rstrip('/')}/{text_of(options['RelativePath']).lstrip('/')}"
        # A web service takes its key among the arguments, under any name.
        path = path.partition("?")[0] if "://" in path else path
        return MFile(self._lookup.file_name(path), call.span, call.function in _FOLDERS)

    def navigate(self, place: MDatabase | MFile, key: dict[str, MValue], span: Span) -> MValue:
        """What `place{key}` picks: a database, a schema, a table, a file in a folder or a sheet in a file."""
        levels = [key[name] for name in _NAVIGATION_KEYS if name in key]
        # Where the server has no such level, the key has null for it.
        levels = [level for level in levels if not (isinstance(level, Column) and level.name == "null")]
        names = [level.text for level in levels if isinstance(level, MappedText)]
        if isinstance(place, MFile):
            if not place.is_folder or not names:
                return place
            return MFile(self._lookup.file_name(f"{str(place.name).rstrip('/')}/{names[-1]}"), span, is_folder=True)
        if not levels or isinstance(levels[-1], MappedText):
            if len(names) < len(levels):  # The table is known, but not where it is.
                return MDatabase(place.dialect, span, tuple(names[-1:]))
            if list(key) == ["Name"] and len(place.parts) == place.has_database:
                names = names[0].split(".", 1)  # A flat list of tables calls each by its schema too.
            is_database = not place.parts and _is_text(key.get("Kind"), "Database")
            return MDatabase(place.dialect, span, (*place.parts, *names), place.has_database or is_database)
        if _is_text(key.get("Kind"), "Database") or _is_text(key.get("Kind"), "Schema"):
            return MDatabase(place.dialect, span)
        message = "The name that is picked here is only known when the query runs."
        return replace(columns.constant(span), gaps=(FrameGap("unknown-name", message, span, columns_only=False),))


def _from_tables(call: MCall) -> MValue | None:
    """The functions that make a table without starting from one, or take a value out of one."""
    function, first = call.function, call.get(0)
    match function:
        case "Table.Combine":
            return appended(call, items_of(first))
        case "Table.Column":
            table = call.table()
            return columns.scalar(table.frame, call.columns(1)[0], call.span)
        case "Table.RowCount" | "Table.IsEmpty":
            frame = None if isinstance(first, MRow) else call.table().frame
            return columns.row_count(call.span, frame=frame)
        case "Record.Field" | "Record.FieldOrDefault" if isinstance(first, MRow):
            return field_of(first, text_of(call.get(1)), call.span)
        case "#table" | "Table.FromRows":
            return _written_table(call, *((0, 1) if function == "#table" else (1, 0)))
    return None


def _given_parameters(result: MTable, call: MCall) -> MTable:
    """The values of a native query's parameters decide its rows."""
    values = call.applied(call.get(2))
    return result.after(steps.keep_rows(result.frame, [values], call.span)) if values.uses or values.gaps else result


def _is_text(value: MValue | None, text: str) -> bool:
    return isinstance(value, MappedText) and value.text == text


def with_unknown_source(value: Column, message: str, span: Span, code: str = "unknown-value") -> Column:
    """A value that may hold data from anywhere."""
    return replace(value, gaps=(*value.gaps, FrameGap(code, message, span, columns_only=False)))


def _combined(call: MCall) -> MappedText:
    separator = "" if call.get(1) is None else text_of(call.get(1))
    parts: list[MappedText] = []
    for item in items_of(call.get(0)):
        if not isinstance(item, MappedText):
            raise StepNotKnownError
        parts += item, item.standing_for(separator)
    if not parts:
        raise StepNotKnownError
    return MappedText.join(parts[:-1])


def _written_table(call: MCall, names: int, rows: int) -> MTable | None:
    """Rows that were typed in. Only the names of their columns are kept."""
    if any(map(is_table, call.arguments)) or (made := call.applied(call.get(rows))).uses or made.gaps:
        return None
    return MTable(call.log.literal([text_of(name) for name in items_of(call.get(names))] or None, call.span, Case.KEPT))
