"""Between the name of a table or the path of a file and a dataset's identity, by OpenLineage's naming conventions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TypeAlias

from lineage_core.model.paths import USUAL_SCHEMES
from lineage_core.model.regexes import lazy_regex

Identity: TypeAlias = tuple[str, str]
"""A job's or a dataset's namespace and name."""

_NAMED_BY_KEY = frozenset({"s3", "gs", "wasbs"})
"""Object stores. A key has no leading slash, as a path has."""
_NAMED_BY_PATH = frozenset({"file", "hdfs", "abfss", "dbfs", "ftp", "sftp", "http", "https"})
_URL = lazy_regex(r"(?P<scheme>\w+):(?://(?P<host>[^/]*)|(?=/))(?P<path>.*)", re.DOTALL)

OUR_PRODUCER = "urn:lineage-explorer:"
"""How the producer of our own events starts. The version follows."""

_MESSAGE_BROKERS = frozenset({"kafka", "pubsub", "pulsar", "amqp", "mqtt", "nats"})
_SAME_PRODUCT = {"postgresql": "postgres", "sqlserver": "mssql"}
_DEFAULT_PORTS = {
    "postgres": 5432,
    "mysql": 3306,
    "mssql": 1433,
    "fabric-warehouse": 1433,
    "oracle": 1521,
    "redshift": 5439,
    "kafka": 9092,
}
_BEFORE_SLASHED_NAME = {"arn:aws:glue:": "table/", "azurekusto://": ""}
"""Namespaces whose tables are called `database/table`, with what comes before that."""
_ESCAPE_OR_DOT = lazy_regex(r"\\([\\.])|\.")


def is_topic(named: Identity) -> bool:
    """Whether a dataset is a broker's stream of messages. Its name keeps its case, and its dots divide nothing."""
    return named[0].partition(":")[0].lower() in _MESSAGE_BROKERS


def table_parts(named: Identity) -> tuple[str, ...]:
    r"""The parts of a table's name, as SQL would have them.

    >>> table_parts(("arn:aws:glue:eu-west-1:1", "table/sales/orders"))
    ('sales', 'orders')
    >>> table_parts(("oracle://host:1521", r"db\.example\.com.sales.orders"))
    ('db.example.com', 'sales', 'orders')
    """
    namespace, name = named
    for start, before in _BEFORE_SLASHED_NAME.items():
        if namespace.startswith(start) and name.startswith(before) and "/" in name.removeprefix(before):
            return tuple(name.removeprefix(before).split("/", 1))
    parts, position = [""], 0
    for mark in _ESCAPE_OR_DOT.finditer(name):
        parts[-1] += name[position : mark.start()] + (mark[1] or "")
        position = mark.end()
        if mark[0] == ".":
            parts.append("")
    parts[-1] += name[position:]
    return tuple(parts)


def table_name(namespace: str, parts: Sequence[str]) -> str:
    r"""The reverse of `table_parts`.

    >>> table_name("arn:aws:glue:eu-west-1:1", ["sales", "orders"]), table_name("mysql://db", ["sales", "v1.2"])
    ('table/sales/orders', 'sales.v1\\.2')
    """
    for start, before in _BEFORE_SLASHED_NAME.items():
        if namespace.startswith(start) and len(parts) == 2:
            return before + "/".join(parts)
    return ".".join(part.replace("\\", "\\\\").replace(".", "\\.") for part in parts)


def server_key(namespace: str) -> str:
    """What all the spellings of one namespace have in common.

    >>> {server_key(namespace) for namespace in ("postgres://db:5432", "postgresql://DB/", "jdbc:postgresql://db")}
    {'postgres://db'}
    """
    url = _URL.fullmatch(namespace.removeprefix("jdbc:"))
    if url is None or url["host"] is None:
        return namespace.rstrip("/")
    scheme, host = _SAME_PRODUCT.get(url["scheme"].lower(), url["scheme"].lower()), url["host"].lower()
    if scheme in _DEFAULT_PORTS:
        host = host.removesuffix(f":{_DEFAULT_PORTS[scheme]}")
    return f"{scheme}://{host}{url['path'].rstrip('/')}"


def broker_keys(namespace: str) -> list[str]:
    """The `server_key` of each broker that a namespace lists. A client may list any few of its cluster's.

    >>> broker_keys("kafka://b2:9092,B1:9093"), broker_keys("postgres://db")
    (['kafka://b2', 'kafka://b1:9093'], [])
    """
    url = _URL.fullmatch(namespace)
    if url is None or not url["host"] or not is_topic((namespace, "")):
        return []
    return [server_key(f"{url['scheme']}://{host.strip()}{url['path']}") for host in url["host"].split(",")]


def product_of(namespace: str) -> str:
    """The kind of system that a namespace is, or nothing if it does not say.

    >>> product_of("jdbc:postgresql://db"), product_of("arn:aws:glue:eu-west-1:1"), product_of("warehouse")
    ('postgres', 'arn', '')
    """
    scheme, separator, _ = server_key(namespace).partition(":")
    return scheme if separator or scheme in ("bigquery", "pubsub") else ""


def is_file(named: Identity) -> bool:
    """Whether a dataset's namespace is a file system or an object store."""
    scheme = named[0].partition(":")[0].lower()
    return USUAL_SCHEMES.get(scheme, scheme) in _NAMED_BY_KEY | _NAMED_BY_PATH


def file_identity(location: str) -> Identity:
    """A URL whose scheme has no convention stays whole, as a path does.

    >>> file_identity("s3a://bucket/raw/a.csv"), file_identity("hdfs://node:8020/raw/"), file_identity("/raw/a.csv")
    (('s3://bucket', 'raw/a.csv'), ('hdfs://node:8020', '/raw'), ('file', '/raw/a.csv'))
    """
    url = _URL.fullmatch(location)
    if url is None or not is_file((url["scheme"].lower(), "")):
        return "file", location
    scheme, host = USUAL_SCHEMES.get(url["scheme"].lower(), url["scheme"].lower()), url["host"]
    path = url["path"].strip("/")
    name = path if path and scheme in _NAMED_BY_KEY else f"/{path}"
    if host is None or (scheme == "file" and host in ("", "localhost")):
        return scheme, name
    return f"{scheme}://{host}", name


def file_location(named: Identity) -> str:
    """
    >>> file_location(("s3://bucket", "raw/a.csv")), file_location(("dbfs", "/mnt/a")), file_location(("file", "a.csv"))
    ('s3://bucket/raw/a.csv', 'dbfs:/mnt/a', 'a.csv')
    """
    namespace, name = named
    if namespace.rstrip(":/") in ("file", "file://localhost") or "://" in name:
        return name
    scheme, separator, host = namespace.partition("://")
    start = f"{scheme}://{host.rstrip('/')}" if separator else f"{namespace.rstrip(':/')}:"
    return f"{start}/{name.lstrip('/')}"


def usual_spelling(named: Identity) -> Identity:
    """Producers reach one object by different drivers, and differ on slashes.

    >>> usual_spelling(("s3a://bucket", "/w/x/"))
    ('s3://bucket', 'w/x')
    """
    if is_file(named):
        return file_identity(file_location(named))
    return named[0], named[1].rstrip("/") or named[1]
