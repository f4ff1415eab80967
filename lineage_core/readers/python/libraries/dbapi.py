"""Drivers that follow Python's database API, such as psycopg, sqlite3, PyMySQL, pyodbc and oracledb."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.python.containers import Dictionary, Items, data_within
from lineage_core.readers.python.formatting import concatenated, substituted
from lineage_core.readers.python.heap import Cell, join_values
from lineage_core.readers.python.libraries.protocol import Library, LibraryObject, Methods
from lineage_core.readers.python.libraries.standard.files import OpenFile
from lineage_core.readers.python.libraries.table import DRIVERS
from lineage_core.readers.python.sites import Invocation, Site
from lineage_core.readers.python.sql.channel import SqlChannel, channel_of, dialect_of_url
from lineage_core.readers.python.sql.results import FetchedRow, FetchedRows
from lineage_core.readers.python.values import NONE, String, Unknown, Value

LIBRARY = Library()
CONNECTION = Methods["DatabaseConnection"]()
_SQL_KEYWORDS = ("query", "sql", "operation", "statement", "command", "sql_text")
_VALUE_KEYWORDS = ("vars", "params", "parameters", "args", "vars_list", "seq_of_parameters", "seqparams", "params_seq")
_OPTIONS = {*_SQL_KEYWORDS, "timeout", "multi", "prepare", "binary", "execution_options", "num_statements"}
_STARTS_AS_SQL = lazy_regex(
    r"(?is)(?:\s|\(|--[^\n]*\n|/\*.*?\*/)*+(?:select\b.*\bfrom\s|with\s.*\bas\s*\(|insert\s+(?:\w+\s+){0,2}(?:into|overwrite)\s"
    r"|(?:merge|replace|copy)\s+into\s|update\s.*\bset\s|delete\s+from\s|truncate\s|copy\s.*\b(?:from|to)\s|unload\s*\("
    r"|(?:create|drop|alter|refresh)\s+(?:\w+\s+){0,4}(?:table|view|function|procedure|index|trigger)\b|load\s+data\s"
    r"|(?:call|exec|execute)\s+[\w.]+\s*[(@]|(?:begin|use|set|declare)\b.*;\s*\w)"
)
_STANDARD_STREAM = lazy_regex(r"(?i)\bSTD(?:IN|OUT)\b")
_SPREADS_VALUES = ("pyodbc", "pypyodbc", "asyncpg")


class DatabaseConnection(LibraryObject):
    """A connection, a cursor or a pool. Drivers differ in which of them has which method, so each has them all."""

    methods, label = CONNECTION, "connection"

    def __init__(self, channel: SqlChannel, site: Site, *, spreads_values: bool = False) -> None:
        self.channel = channel
        self.spreads_values = spreads_values
        """Values may follow the statement one by one, as in `execute(sql, 1, 2)`."""
        self.rows: Cell[Value] = Cell(site.run.heap, FetchedRows(None), join_values)
        """The result of its last statement."""

    def run(self, text: String, values: Value | None, site: Site) -> Value:
        """Send SQL, and keep its result."""
        rows = FetchedRows(self.channel.execute(text, site, values))
        self.rows.set(rows)
        return rows

    def any_element(self, site: Site) -> Value:
        """A row of its last result."""
        return site.run.spread([self.rows.content], site, lambda rows: rows.any_element(site))

    def other_attribute(self, name: str, site: Site) -> Value:
        """The methods that fetch are those of its last result."""
        return site.attribute(self.rows.content, name)


def _connect(driver: str, call: Invocation) -> Value:
    shown = dialect_of_url(address.text) if (address := call.string(0)) else ""
    channel = SqlChannel(call.site.run, DRIVERS[driver] or shown)
    return DatabaseConnection(channel, call.site, spreads_values=driver in _SPREADS_VALUES)


def _some_connection(driver: str, label: str, site: Site) -> Value:
    channel = SqlChannel.usual(site.run, DRIVERS[driver])
    return DatabaseConnection(channel, site, spreads_values=driver in _SPREADS_VALUES)


_CONNECTORS = ("connect", "Connection", "Connect", "Client", "get_client", "create_pool", "SessionPool")
_POOLS = ("ConnectionPool", "SimpleConnectionPool", "ThreadedConnectionPool", "MySQLConnectionPool")
for _driver in DRIVERS:
    LIBRARY.function(*(f"{_driver}.*.{name}" for name in (*_CONNECTORS, *_POOLS)))(partial(_connect, _driver))
    _classes = ("Connection", "Cursor", "connection", "cursor", "MySQLConnection", "MySQLCursor")
    LIBRARY.instance(*(f"{_driver}.*.{name}" for name in _classes))(partial(_some_connection, _driver))


@CONNECTION.method("cursor", "getconn", "get_connection", "acquire", "connection", "transaction")
def _cursor(connection: DatabaseConnection, call: Invocation) -> Value:
    return type(connection)(connection.channel, call.site, spreads_values=connection.spreads_values)


@CONNECTION.method("commit", "rollback", "close", "putconn", "release", "set_session", "set_isolation_level", "ping")
def _no_effect(connection: DatabaseConnection, call: Invocation) -> Value:
    return NONE


def statement_of(call: Invocation, position: int = 0) -> String:
    """The SQL that a call is given."""
    return call.string(position, *_SQL_KEYWORDS) or call.site.placeholder(Unknown("sql"))


def _values_of(connection: DatabaseConnection, call: Invocation) -> Value | None:
    given = call.get(1, *_VALUE_KEYWORDS)
    if connection.spreads_values and given and not isinstance(given, Items | Dictionary | FetchedRow):
        return call.site.items(call.positional[1:], "tuple", exact=not call.is_open)
    named = {name: value for name, value in call.keywords.items() if name not in _OPTIONS}
    return given or (call.site.dictionary(named) if named else None)


@CONNECTION.method("execute", "executescript", "execute_async", "execute_string", "command", "query", "run", "fetch")
def execute(connection: DatabaseConnection, call: Invocation) -> Value:
    """`execute(sql, values)`, which gives the connection, so that its rows can be fetched."""
    rows = connection.run(statement_of(call), _values_of(connection, call), call.site)
    return rows if call.name in ("query", "run", "fetch") else connection


@CONNECTION.method("fetchrow", "fetchval")
def _fetch_first(connection: DatabaseConnection, call: Invocation) -> Value:
    site = call.site
    if call.arguments:
        execute(connection, call)
    return site.call(site.attribute(connection.rows.content, "fetchone" if call.name == "fetchrow" else "scalar"))


@CONNECTION.method("executemany")
def execute_many(connection: DatabaseConnection, call: Invocation) -> Value:
    """`executemany(sql, rows)`. Rows of constants all say the same, so only those that hold data are read."""
    site, text = call.site, statement_of(call)
    rows = site.each(call.get(1, *_VALUE_KEYWORDS) or Unknown())
    for row in [row for row in rows if _holds_data(row)] or rows[:1] or [Unknown()]:
        site.run.spread([row], site, lambda values: connection.run(text, values, site))
    return connection


def _holds_data(row: Value) -> bool:
    return bool(data_within([row]))


@CONNECTION.method("callproc")
def _call_procedure(connection: DatabaseConnection, call: Invocation) -> Value:
    site, given = call.site, call.get(1, *_VALUE_KEYWORDS)
    markers = ", ".join("?" for _ in site.each(given)) if given else ""
    connection.run(composed(site, "CALL ", call.string(0, "procname", "name"), f"({markers})"), given, site)
    return Unknown()


def composed(site: Site, *parts: str | Value | None) -> String:
    """SQL that a method stands for. It all counts as written at the call."""
    texts = [part if isinstance(part, str) else site.as_string(part or Unknown()).mapped.text for part in parts]
    return site.string("".join(texts))


@CONNECTION.method("copy_expert")
def _copy_expert(connection: DatabaseConnection, call: Invocation) -> Value:
    """`COPY ... FROM STDIN` reads the file that is given."""
    site, text, file = call.site, statement_of(call), call.get(1, "file")
    path = file.path if isinstance(file, OpenFile) else site.placeholder(file or Unknown("file"))
    if not isinstance(file, OpenFile):
        call.not_followed()

    def fill(match: re.Match[str], place: MappedText) -> Value:
        return String(place.standing_for(f"'{path.mapped.text}'"))

    connection.run(site.as_string(substituted(text, _STANDARD_STREAM, fill, site)), None, site)
    return NONE


@CONNECTION.method("copy_from", "copy_to")
def _copy(connection: DatabaseConnection, call: Invocation) -> Value:
    site, listed = call.site, call.get(5 if call.name == "copy_from" else 4, "columns")
    columns = [site.as_string(column).mapped.text for column in site.each(listed)] if listed else []
    direction = " FROM STDIN" if call.name == "copy_from" else " TO STDOUT"
    text = composed(site, "COPY ", call.get(1, "table"), f" ({', '.join(columns)})" if columns else "", direction)
    return _copy_expert(connection, replace(call, positional=[text, call.get(0, "file") or Unknown()], keywords={}))


@CONNECTION.method("copy")
def _copy_stream(connection: DatabaseConnection, call: Invocation) -> Value:
    """psycopg's `with cursor.copy(sql) as stream`, whose rows the code writes or reads itself."""
    return _copy_expert(connection, replace(call, positional=[statement_of(call), Unknown("stream")], keywords={}))


@CONNECTION.method("mogrify")
def _mogrify(connection: DatabaseConnection, call: Invocation) -> Value:
    site, data = call.site, data_within(call.positional[1:])
    filled = site.placeholder(Unknown("value", data))
    return substituted(statement_of(call), re.compile(r"%(?:\(\w+\))?s"), lambda match, place: filled, site)


@LIBRARY.function("psycopg2.extras.execute_values", "psycopg2.extras.execute_batch")
def _execute_values(call: Invocation) -> Value:
    site = call.site
    connection = DatabaseConnection(channel_of(call.get(0, "cur"), site), site)
    arguments = [statement_of(call, 1), call.get(2, "argslist") or Unknown()]
    return execute_many(connection, replace(call, positional=arguments, keywords={}))


@LIBRARY.function("psycopg2.sql.SQL", "psycopg.sql.SQL", "psycopg2.extensions.AsIs")
def _sql_text(call: Invocation) -> Value:
    """Composed SQL has `format` and `join`, as a string does."""
    return statement_of(call)


@LIBRARY.function("psycopg2.sql.Composed", "psycopg.sql.Composed")
def _composed_text(call: Invocation) -> Value:
    return concatenated(call.site.each(call.get(0) or Unknown()), call.site)


@LIBRARY.function("psycopg2.sql.Identifier", "psycopg.sql.Identifier")
def _identifier(call: Invocation) -> Value:
    parts = [call.site.as_string(part) for part in call.positional]
    is_plain = [not part.is_known or re.fullmatch(r"[a-z_][a-z0-9_]*", part.text) for part in parts]
    texts = [part.mapped.text if plain else f'"{part.text}"' for part, plain in zip(parts, is_plain, strict=True)]
    return call.site.string(".".join(texts))


@LIBRARY.function("psycopg2.sql.Literal", "psycopg.sql.Literal")
def _literal(call: Invocation) -> Value:
    quote = call.site.string("'")
    return concatenated([quote, call.get(0) or NONE, quote], call.site)


@LIBRARY.function("psycopg2.sql.Placeholder", "psycopg.sql.Placeholder")
def _marker(call: Invocation) -> Value:
    return call.site.string(f"%({name})s" if (name := call.text(0, "name")) else "%s")


def is_sql(value: Value | None) -> bool:
    """Whether a value is text that starts as a statement does."""
    return isinstance(value, String) and _STARTS_AS_SQL.match(value.text) is not None


@LIBRARY.loose_method("execute", "executemany", "executescript", "copy_expert", "exec_driver_sql")
def _on_unknown_connection(owner: Value, call: Invocation) -> Value | None:
    """Many things have an `execute`. It is a database's if it is given SQL, or if its object is named as a cursor."""
    site, given = call.site, call.get(0, *_SQL_KEYWORDS)
    is_cursor = re.fullmatch(r"(?i)(?:\w*_)?(?:cur|curs|cursor)", owner.label) is not None
    if not is_sql(given) and not (is_cursor and given):
        return None
    connection = site.run.shared((DatabaseConnection, owner.label), lambda: _loose_connection(site))
    return site.run.call(site.attribute(connection, call.name.replace("exec_driver_sql", "execute")), call)


@LIBRARY.loose_method("fetchone", "fetchall", "fetchmany")
def _fetch_from_unknown_connection(owner: Value, call: Invocation) -> Value | None:
    connection = call.site.run.shared((DatabaseConnection, owner.label), lambda: _loose_connection(call.site))
    return call.site.call(call.site.attribute(connection, call.name))


def _loose_connection(site: Site) -> DatabaseConnection:
    with site.run.heap.for_good():
        return DatabaseConnection(SqlChannel.usual(site.run), site)
