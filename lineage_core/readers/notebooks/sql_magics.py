"""A cell or a line of SQL: the connection that it runs on, and the variable that gets its rows."""

from __future__ import annotations

import ast
import re
from dataclasses import replace

from lineage_core.model import Mode, Name
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.notebooks.magics import Magic
from lineage_core.readers.notebooks.parameters import with_variables, with_widgets
from lineage_core.readers.python.frames.reading import frame_of_query
from lineage_core.readers.python.libraries.protocol import NativeFunction
from lineage_core.readers.python.libraries.spark.objects import snowpark_session, spark_session
from lineage_core.readers.python.sites import Site
from lineage_core.readers.python.sql import SqlChannel, channel_of
from lineage_core.readers.python.sql.results import FetchedRows
from lineage_core.readers.python.sql.transfers import copy_rows
from lineage_core.readers.python.values import NONE, String, Unknown, Value

LAST_RESULT = "_sqldf"
ON_SPARK = ("databricks", "fabric")

_DIALECT_OF_MAGIC = {"bigquery": "bigquery", "bqsql": "bigquery", "tsql": "tsql", "athena": "athena"}
_DIALECT_OF_MAGIC |= dict.fromkeys(("dql", "duckdb"), "duckdb")
_OPTION = lazy_regex(
    r"""\s*+(?:(?P<result>\w+)\s*=?\s*<<|(?P<url>[\w+]+://\S*|\w+@\w+|\[\w+\])|(?P<switch>--(?:no-index|no-execute))
    |(?P<flag>--?[A-Za-z][\w-]*)(?:[ =]+(?P<value>[^\s-]\S*))?|(?P<word>\w+)(?=[ \t]*(?:$|--?[a-z])))""",
    re.VERBOSE,
)
_STATEMENTS_OF_ONE_WORD = frozenset({"commit", "rollback", "begin", "vacuum", "select", "with"})
_FLAGS = {"-p": "persist", "-P": "persist-replace", "-S": "save", "-f": "file", "-o": "output", "-v": "view"}
_MARKER = lazy_regex(r"(?<![\w:]):([A-Za-z_]\w*)")
_ONLY_COMMENTS = lazy_regex(r"(?:\s++|--[^\n]*+|/\*(?s:.*?)\*/|;)*+")


class _MagicRows(FetchedRows):
    """What `%sql` gives in Jupyter."""

    def other_attribute(self, name: str, site: Site) -> Value:
        if name not in ("DataFrame", "PolarsDataFrame"):
            return super().other_attribute(name, site)
        return self.attribute("df" if name == "DataFrame" else "pl", site)


class SqlMagics:
    """Runs the SQL of a notebook and of those that it runs."""

    def __init__(self, platform: str) -> None:
        self._platform = platform
        self._connection: SqlChannel | None = None
        """In Jupyter, the one that was named last."""
        self.gives_frames = ""
        """The method of rows that JupySQL's `autopandas` or `autopolars` stands for."""

    def run(self, magic: Magic, site: Site, result: str = "") -> Value:
        """Read the SQL. `result` is the variable that the notebook's file gives its rows."""
        is_on_spark = self._platform in ON_SPARK or self._has_only_spark(site)
        if magic.name == "sparksql" or (magic.name == "sql" and is_on_spark):
            return self._on_spark(magic, site)
        if self._platform == "snowflake":
            return self._on_snowflake(magic, site, result)
        written = magic.options if magic.is_cell else magic.code
        options, rest = _options(written)
        code = magic.code if magic.is_cell else rest
        if magic.is_cell and rest.text.strip() and magic.name == "sql":
            code = MappedText.join([rest, code])
        text = with_variables(code, site)
        channel = self._channel(magic, options, site)
        if magic.name == "sql":
            self._persist(options, channel, site)
        return site.run.spread([text], site, lambda chosen: self._in_jupyter(magic, options, chosen, channel, site))

    def _has_only_spark(self, site: Site) -> bool:
        """With no connection, `%%sql` is that of a Spark kernel, or of a notebook that was taken from Databricks."""
        code = site.activation.code.source.text.text
        return self._connection is None and not self._platform and bool(re.search(r"\b(?:spark|dbutils)\.", code))

    def _on_spark(self, magic: Magic, site: Site) -> Value:
        session, (options, _) = spark_session(site), _options(magic.options)
        rows = _execute(session.channel, with_widgets(magic.code, site), _assigning(LAST_RESULT, site))
        _save_as_view(options.get("view"), rows, session.channel)
        frame = session.wrap(frame_of_query(rows, site)) if rows else None
        for variable in filter(None, (LAST_RESULT, options.get("output"), options.get("word"))):
            if frame:
                site.activation.namespace.set(variable, frame)
        return NONE if magic.is_cell else frame or NONE

    def _on_snowflake(self, magic: Magic, site: Site, result: str) -> Value:
        """A later cell takes the rows as `name.to_df()` or `name.to_pandas()`, or as `{{name}}` in its SQL."""
        session = snowpark_session(site)
        views = session.channel.views
        cells = re.finditer(r"\{\{\s*(\w+)\s*\}\}", magic.code.text)
        code = magic.code.edit([(*cell.span(), cell[1]) for cell in cells if cell[1] in views])
        rows = _execute(session.channel, site.as_string(with_variables(code, site)), _assigning(result, site))
        if rows and result:
            views[result] = rows
            site.activation.namespace.set(result, _SnowflakeCell(session.wrap(frame_of_query(rows, site))))
        return NONE

    def _channel(self, magic: Magic, options: dict[str, str], site: Site) -> SqlChannel:
        dialect = _DIALECT_OF_MAGIC.get(magic.name, "tsql" if self._platform == "tsql" else "")
        if dialect:
            return SqlChannel.usual(site.run, dialect)
        named = site.string(options["url"]) if "url" in options else site.variable(options.get("word", ""))
        if named:
            self._connection = channel_of(named, site)
        self._connection = self._connection or SqlChannel.usual(site.run)
        return self._connection

    def _persist(self, options: dict[str, str], channel: SqlChannel, site: Site) -> None:
        """`--persist frame` makes a table with the variable's name."""
        name = options.get("persist") or options.get("persist-replace") or options.get("append")
        if not name:
            return
        frame = site.variable(name.rpartition(".")[2])
        rows, table = frame.as_table(site) if frame else None, channel.table(site.string(name))
        if rows:
            copy_rows(rows, table, Mode.APPEND if "append" in options else Mode.REPLACE, site)
        else:
            site.run.facts.gap("unread-code", f"The rows of {name} are not known.", site.span, writes=[table])

    def _in_jupyter(self, magic: Magic, options: dict[str, str], text: Value, channel: SqlChannel, site: Site) -> Value:
        sql = site.as_string(text)
        bound = {name: held for name in _MARKER.findall(sql.text) if (held := site.variable(name))}
        frames = _frames_named(sql, site) if channel.dialect == "duckdb" else {}
        variable = options.get("result") or options.get("output") or (magic.name != "sql" and options.get("word"))
        rows = _execute(
            channel,
            sql,
            _assigning(variable, site) if variable else site,
            site.dictionary(bound) if bound else None,
            frames,
        )
        _save_as_view(options.get("save"), rows, channel)
        if rows and "destination_table" in options:
            copy_rows(rows, channel.table(site.string(f"`{options['destination_table']}`")), Mode.REPLACE, site)
        value: Value = _MagicRows(rows)
        method = self.gives_frames if magic.name == "sql" else "df"
        if method and (variable or not magic.is_cell):
            value = site.call(site.attribute(value, method))
        if variable:
            site.activation.namespace.set(variable, value.assigned(variable, site))
        return NONE if magic.is_cell else value


class _SnowflakeCell(Value):
    label = "cell"

    def __init__(self, frame: Value) -> None:
        self._frame = frame

    def attribute(self, name: str, site: Site) -> Value:
        return NativeFunction(name, lambda call: self._frame) if name == "to_df" else site.attribute(self._frame, name)


def _options(written: MappedText) -> tuple[dict[str, str], MappedText]:
    """The options at the start of a magic's line, by their long names, and the SQL after them."""
    options, offset = dict[str, str](), 0
    while (found := _OPTION.match(written.text, offset)) and str(found["word"]).lower() not in _STATEMENTS_OF_ONE_WORD:
        if found["flag"]:
            options[_FLAGS.get(found["flag"], found["flag"].lstrip("-"))] = found["value"] or ""
        else:
            options[str(found.lastgroup)] = found[str(found.lastgroup)]
        offset = found.end()
    rest = written.slice(offset)
    if re.fullmatch(r"\s*(?:\$\w+|\{+\w+\}+)\s*", rest.text) and re.search(r"(?i)url|uri|conn|engine|dsn", rest.text):
        return options | {"word": rest.text.strip("${} ")}, rest.slice(0, 0)
    return options, rest


def _assigning(variable: str, site: Site) -> Site:
    """The same place, as if Python assigned to the variable there, so that the rows go by its name."""
    statement = ast.Assign([ast.Name(variable)], ast.Constant(None))
    return Site(replace(site.activation, statement=ast.copy_location(statement, site.node)), site.node)


def _execute(
    channel: SqlChannel, sql: String, site: Site, parameters: Value | None = None, tables: dict[str, Name] | None = None
) -> Name | None:
    return None if _ONLY_COMMENTS.fullmatch(sql.text) else channel.execute(sql, site, parameters, tables)


def _save_as_view(name: str | None, rows: Name | None, channel: SqlChannel) -> None:
    if name and rows:
        channel.views[name] = rows


def _frames_named(sql: String, site: Site) -> dict[str, Name]:
    """DuckDB reads a frame by its variable's name."""
    names = dict.fromkeys(re.findall(r"(?i)\b(?:from|join)\s+(\w+)\b(?![.(])", sql.text))
    tables = {name: (site.variable(name) or Unknown()).as_table(site) for name in names}
    return {name: table for name, table in tables.items() if table}
