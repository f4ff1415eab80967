"""Which server, database and schema the options of a LIBNAME or CONNECT statement lead to.

Only the options that name a place are looked at, so a password cannot get into a name.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lineage_core.model.regexes import lazy_regex
from lineage_core.model.servers import Server, schema_digest
from lineage_core.readers.connection_strings import connection_settings
from lineage_core.readers.dialects import DIALECTS, Dialect, dialect_of_product
from lineage_core.readers.placeholders import has_placeholder, revealed
from lineage_core.readers.sas import tokens as t

_USUAL_ENGINES = {
    **dict.fromkeys(("sqlserver", "mssql"), "sqlsvr"),
    **dict.fromkeys(("snow", "sasiosnf"), "snowflake"),
    **dict.fromkeys(("hive", "hive2"), "hadoop"),
    "postgresql": "postgres",
    "greenplm": "greenplum",
    "sasiorst": "redshift",
    "sasiohna": "saphana",
}
_NO_DATABASES = frozenset({"meta", "remote", "cas", "sasspds", "cvp"})
"""These reach SAS libraries, by options of their own."""

_ALIASES = ("dsn", "datasrc", "ds", "filedsn")
_HOSTS = ("server", "host", "hostname", "tdpid", "path", "datasource", "data source", "dbcname", "dbq", "ssid")
_DATABASES = (
    "qualifier",
    "database",
    "db",
    "databasename",
    "initial catalog",
    "project",
    "catalog",
    "service_name",
    "sid",
)
_SCHEMAS = ("schema", "dataset", "authid", "owner")
_USERS = ("user", "username", "uid", "user id")
_TEXTS = ("noprompt", "complete", "required", "prompt", "init_string", "conopts", "url", "uri")
"""The options that hold a whole connection string."""

_DESCRIPTOR_SETTING = lazy_regex(r"\(\s*(\w+)\s*=\s*([^()\s]+)\s*\)")
_JDBC = lazy_regex(r"jdbc:(\w+):", re.IGNORECASE)
_LOGIN_SETTINGS = lazy_regex(r"[;?&,/:](?:user\w*|uid|pass\w*|pwd)=.*", re.IGNORECASE | re.DOTALL)
_ADDRESS = lazy_regex(r"(?:.*//)?(?P<host>[^:,/]*)(?:[:,](?P<port>\d+))?(?:[:/](?P<database>[^/=]*)\Z)?")


class Database(NamedTuple):
    """Where a libref or a connection leads."""

    engine: str
    server: Server | None = None
    schema: str = ""
    """As it is written. Empty if it is not stated, or depends on the run."""

    @property
    def current_schema(self) -> str:
        """The schema that is also the connection's own. Other engines' SCHEMA= only qualifies what SAS itself sends."""
        return self.schema if self.server and _dialect(self.server.engine).libref_database_is_schema else ""


def database_of(engine: str, options: t.Tokens) -> Database:
    """Read the options that follow an engine's name.

    >>> found = database_of("odbc", t.tokenize("noprompt='DSN=crm;UID=me;PWD=secret' schema=dbo"))
    >>> str(found.server), found.schema
    ('odbc/crm', 'dbo')
    """
    given = dict(_options(options))
    for text in [given[name] for name in _TEXTS if name in given]:
        given = dict(_in_connection_string(text)) | given
    product = given.get("jdbc") or engine
    product = _USUAL_ENGINES.get(product, product)
    schema, database = _first(given, _SCHEMAS), _first(given, _DATABASES)
    if _dialect(product).libref_database_is_schema or product in _NO_DATABASES:
        schema, database = schema or database, ""
    stated = "" if has_placeholder(schema) else schema
    if product in _NO_DATABASES:
        return Database(engine, None, stated)
    alias = _first(given, _ALIASES)
    host, port, in_address = _address(alias or _first(given, _HOSTS) or given.get("unknown", ""))
    if schema and not stated:
        default = _unknown_schema(schema)
    else:
        default = _users_schema(given) if _dialect(product).libref_opens_users_schema else ""
    place = product, host, given.get("port") or port, database or in_address
    product, host, port, database = (revealed(part).lower() for part in place)
    server = Server(product, host, port, database, bool(alias), default)
    return Database(engine, server, stated)


def _users_schema(given: Mapping[str, str]) -> str:
    """AUTHDOMAIN= names a store of credentials. It says nothing of the user, except that one store has one."""
    user = re.split("[/@]", _first(given, _USERS))[0]
    if user and not has_placeholder(user):
        return schema_digest(user)
    return _unknown_schema(user or given.get("authdomain", ""))


def _unknown_schema(stand_in: str) -> str:
    return f"&{schema_digest(stand_in)}"


def _dialect(product: str) -> Dialect:
    return DIALECTS[dialect_of_product(product)]


def _first(given: Mapping[str, str], names: tuple[str, ...]) -> str:
    return next((given[name] for name in names if given.get(name)), "")


def _options(tokens: t.Tokens) -> Iterator[tuple[str, str]]:
    """A macro variable that stands for whole options is given as `unknown`. Brackets hold more options."""
    at = 0
    while at < len(tokens):
        token = tokens[at]
        if t.key_at(tokens, at + 1) != "=" or at + 2 == len(tokens):
            if re.fullmatch(r"&\w+", revealed(token.text)):
                yield "unknown", token.text
            at += 1
        elif tokens[at + 2].key == "(":
            at += 3
        else:
            end = at + 3
            # A host such as `db-1.example.com` is several tokens with no space between.
            while (
                end < len(tokens) and tokens[end].start == tokens[end - 1].end and _continues(tokens[end - 1 : end + 1])
            ):
                end += 1
            yield token.value.lower(), "".join(part.value for part in tokens[at + 2 : end]).strip()
            at = end


def _continues(pair: t.Tokens) -> bool:
    return all(token.kind != t.STRING and token.key not in ("(", ")") for token in pair)


def _in_connection_string(text: str) -> Iterator[tuple[str, str]]:
    """The settings of `DSN=crm;UID=me`, or of `jdbc:postgresql://host/shop?user=me`."""
    driver = _JDBC.match(text)
    if driver:
        yield "jdbc", driver[1].lower()
        yield "server", text[driver.end() :]
        text = text.partition(";")[2]
    elif has_placeholder(text) and re.fullmatch(r"&\w+", revealed(text)):
        yield "unknown", text
    yield from connection_settings(text).items()


def _address(text: str) -> tuple[str, str, str]:
    """The host, port and database in `host:1521/service` or in Oracle's descriptor, without any login before them."""
    described = {name.lower(): value for name, value in _DESCRIPTOR_SETTING.findall(text)}
    if "host" in described:
        return described["host"], described.get("port", ""), _first(described, _DATABASES)
    login, _, address = _LOGIN_SETTINGS.sub("", text).rpartition("@")
    if "=" in login:  # The `@` may be inside a secret, and so may what follows it.
        return "", "", ""
    found = _ADDRESS.match(re.split("[;?]", address)[0].removeprefix("tcp:"))
    return (found["host"], found["port"] or "", found["database"] or "") if found else ("", "", "")
