"""BigQuery's operators: queries with destination tables, job configurations, views, loads, copies and extracts."""

from __future__ import annotations

from collections.abc import Sequence

from lineage_core.model import Mode, Name
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.python.containers import Dictionary
from lineage_core.readers.python.libraries.airflow.dags import entries_of
from lineage_core.readers.python.libraries.airflow.databases import each_of, send, sql_of
from lineage_core.readers.python.libraries.airflow.storage import address
from lineage_core.readers.python.libraries.dbapi import composed
from lineage_core.readers.python.libraries.protocol import Handler
from lineage_core.readers.python.sites import Invocation, Site
from lineage_core.readers.python.sql.channel import SqlChannel
from lineage_core.readers.python.sql.transfers import copy_rows, dotted_name
from lineage_core.readers.python.values import NONE, String, Unknown, Value, text_of

_PARTITION = lazy_regex(r"\$.*")
_PARTS_OF_A_REFERENCE = (("projectId", "project_id"), ("datasetId", "dataset_id"), ("tableId", "table_id"))


def _session(site: Site) -> SqlChannel:
    return SqlChannel(site.run, "bigquery")


def _written_name(given: Value | None, site: Site) -> str:
    """A table's name from a string or from the dictionary of a job's configuration."""
    if isinstance(given, Dictionary):
        parts = Invocation(site, "", keywords=given.by_text())
        given = dotted_name([parts.get(None, *names) for names in _PARTS_OF_A_REFERENCE], site)
    return site.as_string(given or Unknown("table")).mapped.text.replace(":", ".").strip("`")


def quoted_table(given: Value | None, site: Site) -> String:
    """The name as SQL has it. A partition, as in `orders$20240101`, counts as its table."""
    return site.string(f"`{_PARTITION.sub('', _written_name(given, site))}`")


def _table(given: Value | None, site: Site) -> Name:
    return _session(site).table(quoted_table(given, site))


def _fill(sources: Sequence[Name], call: Invocation, target: Value | None, usual: str, kind: str = "insert") -> None:
    """Write to a table as the job's disposition says. Replacing one partition keeps the others."""
    site, given = call.site, call.get(None, "write_disposition", "writeDisposition")
    replaces = (text_of(given) if given else usual) in ("WRITE_TRUNCATE", "WRITE_TRUNCATE_DATA", "WRITE_EMPTY")
    mode = Mode.REPLACE if replaces and "$" not in _written_name(target, site) else Mode.APPEND
    for source in sources:
        copy_rows(source, _table(target, site), mode, site, kind=kind)
        mode = Mode.APPEND


def query(call: Invocation) -> Value:
    """A query, whose rows may go to a destination table."""
    site, channel = call.site, _session(call.site)
    if dataset := call.get(None, "defaultDataset"):
        project, _, name = _written_name(dataset, site).rpartition(".")
        channel.execute(composed(site, f"SET @@dataset_id = '{name}'"), site)
        if project:
            channel.execute(composed(site, f"SET @@dataset_project_id = '{project}'"), site)
    target = call.get(None, "destination_dataset_table", "destinationTable")

    def store(rows: Value) -> Value:
        if target and (source := rows.as_table(site)):
            _fill([source], call, target, "WRITE_EMPTY")
        elif target:
            table = _table(target, site)
            site.run.facts.gap("dynamic-sql", f"The query that fills {table} is not known.", site.span, [table])
        return Unknown("job_id")

    return site.run.spread([send(channel, sql_of(call), site)], site, store)


def _files(call: Invocation, *keywords: str) -> list[Name]:
    site, bucket = call.site, call.get(None, "bucket")
    paths = each_of(call.get(None, *keywords) or Unknown("path"), site)
    return [site.run.facts.file(address("gs", bucket, path, site)) for path in paths]


def _load(call: Invocation) -> Value:
    target = call.get(None, "destination_project_dataset_table", "destinationTable")
    usual = "WRITE_APPEND" if call.name == "load" else "WRITE_EMPTY"
    _fill(_files(call, "source_objects", "sourceUris"), call, target, usual, "load")
    return NONE


def _copy(call: Invocation) -> Value:
    site, given = call.site, call.get(None, "source_project_dataset_tables", "sourceTables", "sourceTable")
    sources = [_table(source, site) for source in each_of(given or Unknown("table"), site)]
    _fill(sources, call, call.get(None, "destination_project_dataset_table", "destinationTable"), "WRITE_EMPTY")
    return NONE


def _extract(call: Invocation) -> Value:
    source = _table(call.get(None, "source_project_dataset_table", "sourceTable"), call.site)
    for file in _files(call, "destination_cloud_storage_uris", "destinationUris", "destinationUri"):
        copy_rows(source, file, Mode.REPLACE, call.site, kind="unload")
    return NONE


def insert_job(call: Invocation) -> Value:
    """A job in the form of BigQuery's own API."""
    site, configuration = call.site, entries_of(call.get(0, "configuration"), call.site)
    jobs = {"query": query, "load": _load, "copy": _copy, "extract": _extract}
    kind = next((name for name in jobs if entries_of(configuration.get(name), site)), None)
    if kind is None:
        return send(_session(site), Unknown("configuration"), site)
    if configuration.get("dryRun", NONE).truth():
        return NONE
    job = Invocation(site, kind, keywords=entries_of(configuration[kind], site))
    return site.run.for_each_choice(job, kind, jobs[kind])


def table_of_operator(call: Invocation) -> Value:
    """The table that an operator names, as a whole or in parts."""
    whole = call.get(None, "dataset_table", "source_project_dataset_table", "destination_project_dataset_table")
    if whole or not call.get(None, "table_id"):
        return whole or call.get(None, "tableReference", "deletion_dataset_table") or Unknown("table")
    parts = [call.get(None, "table_project_id", "project_id"), call.get(None, "dataset_id"), call.get(None, "table_id")]
    return dotted_name(parts, call.site)


def fetch_table(call: Invocation) -> Value:
    """The rows of the table that an operator names, with its `selected_fields`."""
    site = call.site
    fields = [site.as_string(field).mapped.text for field in each_of(call.get(None, "selected_fields"), site)]
    table = quoted_table(table_of_operator(call), site)
    return send(_session(site), composed(site, f"SELECT {', '.join(fields) or '*'} FROM ", table), site)


def _wait_for_table(call: Invocation) -> Value:
    """A sensor reads no column, but it fails without its table."""
    table = quoted_table(table_of_operator(call), call.site)
    return send(_session(call.site), composed(call.site, "SELECT 1 FROM ", table), call.site)


def _create_table(call: Invocation) -> Value:
    """A view, a table over files, or an empty table."""
    site = call.site
    given = {**call.keywords, **entries_of(call.get(None, "table_resource"), site)}
    given |= entries_of(given.get("externalDataConfiguration"), site)
    whole = Invocation(site, call.name, keywords=given)
    table = table_of_operator(whole)
    view = entries_of(whole.get(None, "view", "materialized_view", "materializedView"), site).get("query")
    if view:
        start = composed(site, "CREATE OR REPLACE VIEW ", quoted_table(table, site), " AS ")
        send(_session(site), String(MappedText.join([start.mapped, site.as_string(view).mapped])), site)
    elif whole.get(None, "source_objects", "sourceUris"):
        _fill(_files(whole, "source_objects", "sourceUris"), whole, table, "WRITE_TRUNCATE", "load")
    elif columns := _columns(whole):
        send(_session(site), composed(site, "CREATE TABLE IF NOT EXISTS ", quoted_table(table, site), columns), site)
    return NONE


def _columns(call: Invocation) -> str:
    """Such as ` (id INT64)`, or nothing unless every column is known."""
    site = call.site
    listed = call.get(None, "schema_fields") or entries_of(call.get(None, "schema"), site).get("fields")
    fields = [entries_of(field, site) for field in each_of(listed, site)]
    columns = [(text_of(field.get("name")), text_of(field.get("type")) or "STRING") for field in fields]
    if not columns or not all(name for name, _ in columns):
        return ""
    return f" ({', '.join(f'`{name}` {kind}' for name, kind in columns)})"


def _delete_table(call: Invocation) -> Value:
    site, table = call.site, table_of_operator(call)
    if "$" in _written_name(table, site):
        return send(_session(site), composed(site, "DELETE FROM ", quoted_table(table, site), " WHERE TRUE"), site)
    return send(_session(site), composed(site, "DROP TABLE ", quoted_table(table, site)), site)


OPERATORS: dict[str, Handler] = {
    **dict.fromkeys(("BigQueryOperator", "BigQueryExecuteQueryOperator"), query),
    **dict.fromkeys(("BigQueryInsertJobOperator", "BigQueryInsertJobOperatorAsync"), insert_job),
    **dict.fromkeys(("GCSToBigQueryOperator", "GoogleCloudStorageToBigQueryOperator"), _load),
    **dict.fromkeys(("BigQueryToGCSOperator", "BigQueryToCloudStorageOperator"), _extract),
    **dict.fromkeys(("BigQueryDeleteTableOperator", "BigQueryTableDeleteOperator"), _delete_table),
    **dict.fromkeys((f"BigQueryCreate{kind}TableOperator" for kind in ("", "Empty", "External")), _create_table),
    **dict.fromkeys(
        (f"BigQueryTable{kind}Sensor" for kind in ("", "Existence", "PartitionExistence")), _wait_for_table
    ),
    "BigQueryUpsertTableOperator": _create_table,
    "BigQueryToBigQueryOperator": _copy,
    "BigQueryGetDataOperator": fetch_table,
}
