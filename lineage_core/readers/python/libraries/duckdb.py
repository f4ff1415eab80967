"""DuckDB, whose queries can also read the frames in Python's variables."""

from __future__ import annotations

import re

from lineage_core.model import Mode, Name
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.python.containers import Items
from lineage_core.readers.python.libraries.dbapi import DatabaseConnection, composed, statement_of
from lineage_core.readers.python.libraries.protocol import Library, Methods
from lineage_core.readers.python.sites import Invocation, Site
from lineage_core.readers.python.sql.channel import SqlChannel
from lineage_core.readers.python.sql.results import FetchedRows
from lineage_core.readers.python.sql.transfers import copy_rows
from lineage_core.readers.python.values import NONE, String, Unknown, Value

LIBRARY = Library()
_DUCK, _RELATION = Methods["DuckConnection"](), Methods["DuckRelation"]()
_MAY_BE_A_TABLE = lazy_regex(
    r"""(?i)(?:\b(?:from|join|using|pivot|unpivot|describe|summarize|copy)\s|,)\s*"?(\w+)\b(?!\s*[.(])"""
)
_CHANGED = lazy_regex(r'(?i)\b(?:into|update|delete\s+from)\s+"?(\w+)\b(?!\.)')
_CREATED = lazy_regex(
    r'(?i)\bcreate\s+(?:or\s+replace\s+)?(?:temp\w*\s+)?(?:table|view)\s+(?:if\s+not\s+exists\s+)?"?(\w+)'
)
_ITSELF = "relation"
_COMBINERS = {
    "cross": "CROSS JOIN",
    "union": "UNION ALL SELECT * FROM",
    "except_": "EXCEPT SELECT * FROM",
    "intersect": "INTERSECT SELECT * FROM",
}


class DuckRelation(FetchedRows):
    """The rows of a query, on which more steps can be taken."""

    def __init__(self, asset: Name | None, connection: DuckConnection, alias: str = _ITSELF) -> None:
        super().__init__(asset)
        self.connection, self.alias = connection, alias

    def attribute(self, name: str, site: Site) -> Value:
        """A step, or a way to fetch its rows."""
        return (_RELATION.find(self, name, site) if self.asset else None) or super().attribute(name, site)

    def queried(self, site: Site, *parts: str | Value | None) -> Value:
        """The result of SQL in which it goes by the name `relation`."""
        tables = {_ITSELF: self.asset} if self.asset else {}
        return DuckRelation(
            self.connection.channel.execute(composed(site, *parts), site, None, tables), self.connection
        )


class DuckConnection(DatabaseConnection):
    """A connection, or the one that the module's own functions use."""

    def attribute(self, name: str, site: Site) -> Value:
        """Its own methods, and those of any connection."""
        return _DUCK.find(self, name, site) or super().attribute(name, site)

    def run(self, text: String, values: Value | None, site: Site) -> Value:
        """A name that the connection has made no table of may be a variable that holds a frame."""
        made = site.run.shared((DuckConnection, self.channel), set[str])
        made.update(name.casefold() for name in _CHANGED.findall(text.text))
        variables = {}
        for name in dict.fromkeys(_MAY_BE_A_TABLE.findall(text.text)):
            value = site.variable(name)
            if value and name.casefold() not in made and name not in self.channel.views:
                variables[name] = value

        def table_of(name: str, value: Value) -> Name | None:
            # The module's own connection starts with no tables, so even a variable of unknown value is what is meant.
            is_frame = isinstance(value, Unknown) and self is _default_connection(site)
            return value.as_table(site) or (site.run.facts.temporary(name) if is_frame else None)

        def with_frames(*values_of_variables: Value) -> Value:
            found = {name: table_of(name, value) for name, value in zip(variables, values_of_variables, strict=True)}
            tables = {name: table for name, table in found.items() if table}
            return DuckRelation(self.channel.execute(text, site, values, tables), self)

        rows = site.run.spread(list(variables.values()), site, with_frames)
        made.update(name.casefold() for name in _CREATED.findall(text.text))
        self.rows.set(rows)
        return rows


def _default_connection(site: Site) -> DuckConnection:
    def connect() -> DuckConnection:
        with site.run.heap.for_good():
            return DuckConnection(SqlChannel.usual(site.run, "duckdb"), site)

    return site.run.shared(DuckConnection, connect)


@LIBRARY.function("duckdb.connect")
def _connect(call: Invocation) -> Value:
    return DuckConnection(SqlChannel(call.site.run, "duckdb"), call.site)


@LIBRARY.instance("duckdb.DuckDBPyConnection")
def _some_connection(label: str, site: Site) -> Value:
    return _default_connection(site)


@LIBRARY.function("duckdb.*")
def _on_default_connection(call: Invocation) -> Value:
    site = call.site
    return site.run.call(site.attribute(call.get(None, "connection") or _default_connection(site), call.name), call)


@_DUCK.method("sql", "query", "from_query")
def _sql(connection: DuckConnection, call: Invocation) -> Value:
    return connection.run(statement_of(call), call.get(None, "params"), call.site)


@_DUCK.method("install_extension", "load_extension", "begin", "checkpoint")
def _no_effect(connection: DuckConnection, call: Invocation) -> Value:
    return NONE


@_DUCK.method("register")
def _register(connection: DuckConnection, call: Invocation) -> Value:
    name, frame = call.text(0, "view_name"), call.get(1, "python_object")
    table = frame.as_table(call.site) if frame else None
    if name:  # Rows that come from nowhere known still hide a table of that name.
        connection.channel.views[name] = table or call.site.run.facts.temporary(name)
    return connection


@_DUCK.method("unregister")
def _unregister(connection: DuckConnection, call: Invocation) -> Value:
    connection.channel.views.pop(call.text(0, "view_name") or "", None)
    return connection


@_DUCK.method("table", "view")
def _table(connection: DuckConnection, call: Invocation) -> Value:
    name = call.string(0, "table_name", "view_name")
    rows = connection.run(composed(call.site, "SELECT * FROM ", name), None, call.site)
    if isinstance(rows, DuckRelation) and name and name.text.isidentifier():
        return DuckRelation(rows.asset, connection, name.text)
    return rows


@_DUCK.method("read_csv", "read_parquet", "read_json", "from_csv_auto", "from_parquet")
def _file(connection: DuckConnection, call: Invocation) -> Value:
    site, function = call.site, call.name.replace("from_", "read_")
    given = call.get(0, "path_or_buffer", "file_glob") or Unknown("path")
    paths = site.each(given) if isinstance(given, Items) else [given]
    listed = ", ".join(f"'{site.as_string(path).mapped.text}'" for path in paths)
    return connection.run(composed(site, f"SELECT * FROM {function}([{listed}])"), None, site)


@_DUCK.method("from_df", "from_arrow")
def _of_frame(connection: DuckConnection, call: Invocation) -> Value:
    return DuckRelation((call.get(0) or NONE).as_table(call.site), connection)


@_DUCK.method("append")
def _append(connection: DuckConnection, call: Invocation) -> Value:
    rows = DuckRelation((call.get(1, "df") or NONE).as_table(call.site), connection)
    if rows.asset is None:
        return call.not_followed()
    by_name = " BY NAME" if call.flag(None, "by_name") else ""
    return rows.queried(call.site, "INSERT INTO ", call.get(0, "table_name"), f"{by_name} SELECT * FROM {_ITSELF}")


def _listed(call: Invocation) -> list[str | Value]:
    return [part for argument in call.positional for part in (", ", argument)][1:]


@_RELATION.method("filter", "order", "sort", "limit")
def _choose_rows(relation: DuckRelation, call: Invocation) -> Value:
    clause = {"filter": "WHERE", "limit": "LIMIT"}.get(call.name, "ORDER BY")
    return relation.queried(call.site, f"SELECT * FROM {_ITSELF} {clause} ", *_listed(call))


@_RELATION.method("project", "select")
def _project(relation: DuckRelation, call: Invocation) -> Value:
    return relation.queried(call.site, "SELECT ", *_listed(call), f" FROM {_ITSELF}")


@_RELATION.method("aggregate")
def _aggregate(relation: DuckRelation, call: Invocation) -> Value:
    groups = call.get(1, "group_expr") or "ALL"
    return relation.queried(call.site, "SELECT ", call.get(0, "aggr_expr"), f" FROM {_ITSELF} GROUP BY ", groups)


@_RELATION.method("join", "cross", "union", "except_", "intersect")
def _combine(relation: DuckRelation, call: Invocation) -> Value:
    site, other = call.site, call.get(0, "other_rel", "union_rel")
    if not isinstance(other, DuckRelation) or not relation.asset or not other.asset:
        return call.not_followed(relation)
    left, right = relation.alias, other.alias if other.alias != relation.alias else "other_relation"
    parts: list[str | Value | None] = [f"SELECT * FROM {left} {_COMBINERS.get(call.name, '')} {right}"]
    if call.name == "join":
        condition = call.string(1, "condition")
        has_only_names = condition is not None and re.fullmatch(r"[\w\s,]+", condition.text)
        how = (call.text(2, "how") or "inner").replace("outer", "full")
        parts = [f"SELECT * FROM {left} {how} JOIN {right} {'USING' if has_only_names else 'ON'} (", condition, ")"]
    tables = {left: relation.asset, right: other.asset}
    return DuckRelation(
        relation.connection.channel.execute(composed(site, *parts), site, None, tables), relation.connection
    )


@_RELATION.method("set_alias")
def _alias(relation: DuckRelation, call: Invocation) -> Value:
    return DuckRelation(relation.asset, relation.connection, call.text(0, "alias") or _ITSELF)


@_RELATION.method("distinct", "execute")
def _same_rows(relation: DuckRelation, call: Invocation) -> Value:
    return relation


@_RELATION.method("create", "to_table", "insert_into")
def _store(relation: DuckRelation, call: Invocation) -> Value:
    verb, linking = ("INSERT INTO ", "") if call.name == "insert_into" else ("CREATE TABLE ", " AS")
    return relation.queried(call.site, verb, call.get(0, "table_name"), f"{linking} SELECT * FROM {_ITSELF}")


@_RELATION.method("create_view", "to_view")
def _as_view(relation: DuckRelation, call: Invocation) -> Value:
    if (name := call.text(0, "view_name")) and relation.asset:
        relation.connection.channel.views[name] = relation.asset
    return relation


@_RELATION.method("write_csv", "to_csv", "write_parquet", "to_parquet")
def _write_file(relation: DuckRelation, call: Invocation) -> Value:
    site = call.site
    target = site.run.facts.file(site.as_string(call.get(0, "file_name") or Unknown("path")))
    if relation.asset:
        copy_rows(relation.asset, target, Mode.REPLACE, site, kind="unload")
    return NONE


@_RELATION.method("show", "describe", "explain")
def _show(relation: DuckRelation, call: Invocation) -> Value:
    return NONE
