"""The operators that send SQL to a database, and those that check a table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

from lineage_core.model import Name
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dialects import GENERIC, dialect_of_product
from lineage_core.readers.python.containers import Items
from lineage_core.readers.python.libraries.airflow.dags import entries_of
from lineage_core.readers.python.libraries.dbapi import DatabaseConnection, composed, execute_many
from lineage_core.readers.python.libraries.protocol import Handler
from lineage_core.readers.python.sites import Invocation, Site
from lineage_core.readers.python.sql.channel import SqlChannel
from lineage_core.readers.python.sql.results import FetchedRows
from lineage_core.readers.python.sql.transfers import dotted_name
from lineage_core.readers.python.values import NONE, String, Unknown, Value

ENGINES = {
    **dict.fromkeys(("Postgres", "Vertica"), "postgres"),
    **dict.fromkeys(("MySql", "MySQL"), "mysql"),
    **dict.fromkeys(("MsSql", "MSSQL"), "tsql"),
    **dict.fromkeys(("Redshift", "RedshiftSQL", "RedshiftData"), "redshift"),
    **dict.fromkeys(("Snowflake", "SnowflakeSqlApi"), "snowflake"),
    **dict.fromkeys(("Athena", "AWSAthena", "AthenaSQL"), "athena"),
    **dict.fromkeys(("Hive", "HiveCli", "HiveServer2", "Impala"), "hive"),
    **dict.fromkeys(("Jdbc", "Odbc", "Exasol", "Drill", "DbApi", "SQL", "Sql", "CloudSQLExecuteQuery"), ""),
    **{name: name.lower() for name in ("Sqlite", "Oracle", "Trino", "Presto", "Teradata", "BigQuery", "DuckDB")},
    "DatabricksSql": "databricks",
    "SparkSql": "spark",
}
"""The dialect of each engine, by how the names of its operators and hooks start."""

_FETCHED = "fetched_rows"
_LEGACY_NAME = lazy_regex(r"(?i)\b(?:FROM|JOIN)\s+(\[[^\]\s]+\.[^\]\s]+\])")


def each_of(given: Value | None, site: Site) -> Sequence[Value]:
    """The values of an argument that may be one value or a list."""
    if given is None:
        return []
    return site.each(given) if isinstance(given, Items) else [given]


def connect(dialect: str, call: Invocation, *connection_keywords: str) -> SqlChannel:
    """A new session. Where the class does not tell the engine, the connection's id may, as `snowflake_default` does."""
    site = call.site
    if not dialect and not site.run.lookup.settings.dialect:
        words = re.findall(r"[a-z]+", (call.text(None, *connection_keywords, "conn_id", "sql_conn_id") or "").lower())
        dialect = next((found for found in map(dialect_of_product, words) if found != GENERIC), "")
    channel = SqlChannel(site.run, dialect)
    options = entries_of(call.get(None, "hook_params"), site) | dict(call.keywords)
    database, schema = (Invocation(site, "", keywords=options).get(None, name) for name in ("database", "schema"))
    if dialect == "snowflake" and isinstance(schema, String):
        parts = [database if isinstance(database, String) else None, schema]
        channel.execute(composed(site, "USE SCHEMA ", dotted_name(parts, site)), site)
    elif dialect == "athena" and isinstance(database, String):
        channel.execute(composed(site, "USE ", database), site)
    return channel


def send(channel: SqlChannel, statements: Value | None, site: Site, parameters: Value | None = None) -> Value:
    """Send one text or a list of them, and give the rows of the last."""

    def send_one(statement: Value) -> Value:
        text = site.as_string(statement)
        if channel.dialect == "bigquery":
            text = _with_standard_names(text)
        return FetchedRows(channel.execute(text, site, parameters))

    rows: Value = FetchedRows(None)
    for statement in each_of(statements, site):
        rows = site.run.spread([statement], site, send_one)
    return rows


def _with_standard_names(text: String) -> String:
    """BigQuery's legacy SQL, which older operators use by default, writes a table as `[project:dataset.table]`."""
    names = _LEGACY_NAME.finditer(text.mapped.text)
    edits = [(*found.span(1), f"`{found[1][1:-1].replace(':', '.')}`") for found in names]
    return String(text.mapped.edit(edits), text.data) if edits else text


def column_list(columns: Value | None, site: Site) -> str:
    """Such as ` (a, b)`, or nothing if no columns are given."""
    names = [site.as_string(column).mapped.text for column in each_of(columns, site)]
    return f" ({', '.join(names)})" if names else ""


def insert_asset(channel: SqlChannel, source: Name, table: Value, columns: Value | None, site: Site) -> None:
    """Insert all the rows of an asset, with its columns matched by position."""
    text = composed(site, "INSERT INTO ", table, column_list(columns, site), f" SELECT * FROM {_FETCHED}")
    channel.execute(text, site, tables={_FETCHED: source})


def insert_rows(channel: SqlChannel, rows: Value, table: Value, columns: Value | None, site: Site) -> Value:
    """What a hook's `insert_rows` does."""

    def insert(chosen: Value) -> Value:
        if source := chosen.as_table(site):
            insert_asset(channel, source, table, columns, site)
            return NONE
        first = next(iter(site.each(chosen)), None)
        shape = columns if isinstance(columns, Items) else first
        if not isinstance(shape, Items) or not shape.is_exact or not shape.values:
            return Invocation(site, "insert_rows", [table, chosen]).not_followed()
        markers = ", ".join("%s" for _ in shape.values)
        text = composed(site, "INSERT INTO ", table, column_list(columns, site), f" VALUES ({markers})")
        return execute_many(DatabaseConnection(channel, site), Invocation(site, "executemany", [text, chosen]))

    site.run.spread([rows], site, insert)
    return NONE


def sql_of(call: Invocation) -> Value:
    """The statements of an operator."""
    return call.get(None, "sql", "hql", "bql", "query", "select_query") or Unknown("sql")


def _execute(dialect: str, call: Invocation) -> Value:
    return send(connect(dialect, call), sql_of(call), call.site, call.get(None, "parameters"))


def _check_threshold(dialect: str, call: Invocation) -> Value:
    """Each bound is a number or a query."""
    for bound in (call.get(None, "min_threshold"), call.get(None, "max_threshold")):
        if isinstance(bound, String) and "select" in bound.text.lower():
            send(connect(dialect, call), bound, call.site)
    return _execute(dialect, call)


def _check_table(dialect: str, call: Invocation) -> Value:
    """A check of columns, of a table or of an interval reads what this query does."""
    site, conditions = call.site, [call.get(None, "partition_clause")]
    measures: list[Value] = [site.string(name) for name in entries_of(call.get(None, "metrics_thresholds"), site)]
    for name, checks in entries_of(call.get(None, "column_mapping"), site).items():
        measures.append(site.string(name))
        conditions += [entries_of(check, site).get("partition_clause") for check in entries_of(checks, site).values()]
    for check in entries_of(call.get(None, "checks"), site).values():
        measures.append(entries_of(check, site).get("check_statement") or site.string("*"))
        conditions.append(entries_of(check, site).get("partition_clause"))
    if "Interval" in call.name:
        conditions.append(composed(site, call.get(None, "date_filter_column") or "ds", " IS NOT NULL"))
    selected = ", ".join(site.as_string(measure).mapped.text for measure in measures) or "*"
    where = " AND ".join(f"({condition.mapped.text})" for condition in conditions if isinstance(condition, String))
    table = site.as_string(call.get(None, "table") or Unknown("table")).mapped.text
    if dialect == "bigquery":
        table = f"`{table.strip('`[]').replace(':', '.')}`"
    query = composed(site, f"SELECT {selected} FROM {table}", f" WHERE {where}" if where else "")
    send(connect(dialect, call), query, site)
    return NONE


def _insert_given_rows(call: Invocation) -> Value:
    site, channel = call.site, connect("", call)
    table = dotted_name([call.get(None, "schema"), call.get(None, "table_name") or Unknown("table")], site)
    rows = call.get(None, "rows") or Unknown("rows")
    if processor := call.get(None, "rows_processor"):
        rows = site.call(processor, rows)
    send(channel, call.get(None, "preoperator"), site)
    insert_rows(channel, rows, table, call.get(None, "columns"), site)
    return send(channel, call.get(None, "postoperator"), site)


def _call_procedure(call: Invocation) -> Value:
    return send(connect("oracle", call), composed(call.site, "CALL ", call.get(None, "procedure"), "()"), call.site)


OPERATORS: dict[str, Handler] = {
    **dict.fromkeys(("SQLExecuteQueryOperator", "BranchSQLOperator", "BranchSqlOperator"), partial(_execute, "")),
    "SqlSensor": partial(_execute, ""),
    "DatabricksSqlSensor": partial(_execute, "databricks"),
    "SnowflakeOperatorAsync": partial(_execute, "snowflake"),
    "SQLInsertRowsOperator": _insert_given_rows,
    "OracleStoredProcedureOperator": _call_procedure,
}
for _engine, _dialect in {**ENGINES, "": ""}.items():
    for _ending in ("Operator", "CheckOperator", "ValueCheckOperator"):
        OPERATORS[_engine + _ending] = partial(_execute, _dialect)
    for _ending in ("ColumnCheckOperator", "TableCheckOperator", "IntervalCheckOperator"):
        OPERATORS[_engine + _ending] = partial(_check_table, _dialect)
    OPERATORS[f"{_engine}ThresholdCheckOperator"] = partial(_check_threshold, _dialect)
del OPERATORS["Operator"]
