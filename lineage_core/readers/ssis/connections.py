"""Where a package's connection managers lead."""

from __future__ import annotations

import dataclasses
import re
from collections import defaultdict
from collections.abc import Callable

from msgspec.structs import replace

from lineage_core.model import Name, Program, Space
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.servers import Server
from lineage_core.readers.connection_strings import connection_settings
from lineage_core.readers.dialects import dialect_of_product
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.ssis.elements import Element
from lineage_core.readers.ssis.expressions import DataUse, unknown
from lineage_core.readers.ssis.variables import PackageVariables

_PRODUCTS = {
    "sqlserver": r"sqlncli|sqloledb|msoledbsql|system\.data\.sqlclient|microsoft\.data\.sqlclient|sql server",
    "oracle": "oracle|oraoledb|msdaora",
    "postgres": "postgre|npgsql|pgnp",
    "mysql": "mysql|mariadb",
    "db2": "db2|ibmda",
    "teradata": "teradata|tdoledb",
    "snowflake": "snowflake",
}
_FILE_KINDS = ("FLATFILE", "MULTIFLATFILE", "FILE", "MULTIFILE", "CACHE")
_PLACE_PROPERTIES = ("ConnectionString", "ServerName", "InitialCatalog", "ExcelFilePath")
_OFFICE = lazy_regex(r"excel|microsoft\.(?:jet|ace)\.")
_THIS_MACHINE = lazy_regex(r"\A(?:\.|\(local\)|localhost|127\.0\.0\.1)(?:\Z|(?=\\))")


@dataclasses.dataclass(frozen=True)
class ConnectionManager:
    """A database or a file. Nothing else of the connection string is kept, so no credential is."""

    name: str
    path: MappedText
    """For a database, a placeholder."""
    server: Server | None = None
    """None for a file, which may be a workbook or an Access database."""
    uses: tuple[DataUse, ...] = ()
    """The data that chooses where it leads."""

    @property
    def dialect(self) -> str:
        """Empty if the provider does not tell. SQLite has both of the quotes that Excel and Access take."""
        if self.server is None:
            return "sqlite"
        return dialect_of_product(self.server.product) if self.server.product else ""

    def table(self, name: Name, file: Name) -> Name:
        """A name in SQL that is sent over it. A sheet is named by its `file`, as in `sales.xlsx#Sheet1`."""
        if name.space is not Space.TABLE or name.temporary or name.server or name.owner:
            return name
        if self.server:
            return replace(name, connection=self.server)
        return replace(file, parts=(f"{file}#{name.parts[-1].strip(chr(39)).removesuffix('$')}",))


def missing_manager(reference: MappedText, name: str, key: str) -> ConnectionManager:
    """One that no file defines. The `key` that it is sought by still tells its tables from those of another."""
    server = Server("oledb", key.strip("{}").lower(), is_alias=True)
    return ConnectionManager(name, unknown(reference, name.strip("{}")).text, server)


def read_manager(manager: Element, variables: PackageVariables) -> ConnectionManager:
    """What a `ConnectionManager` element says, with its expressions worked out."""
    settings = (variables.property_of(manager, name, manager.value(name)) for name in _PLACE_PROPERTIES)
    uses = tuple(dict.fromkeys(use for setting in settings for use in setting.uses))
    return dataclasses.replace(_place_of(manager, variables), uses=uses)


def _place_of(manager: Element, variables: PackageVariables) -> ConnectionManager:
    def overridden(name: str, stored: str) -> MappedText:
        return variables.property_of(manager, name, string.standing_for(stored)).text

    stored_string, kind = manager.data.value("ConnectionString"), manager.get("CreationName")
    string = variables.property_of(manager, "ConnectionString", stored_string).text
    if kind.upper() in _FILE_KINDS:
        return ConnectionManager(manager.name, string)
    settings, stored_settings = connection_settings(string.text), connection_settings(stored_string.text)
    drivers = (given.get(key, "") for given in (settings, stored_settings) for key in ("provider", "driver"))
    driver = " ".join([kind, *drivers]).lower()
    host = overridden("ServerName", _any_of(settings, "data source", "server", "host", "dsn"))
    no_path = unknown(string, manager.name).text
    if _OFFICE.search(driver):
        path = overridden("ExcelFilePath", host.text)
        return ConnectionManager(manager.name, path if path.text else no_path)
    database = overridden("InitialCatalog", _any_of(settings, "initial catalog", "database")).text.lower()
    engine = next((product for product, sign in _PRODUCTS.items() if re.search(sign, driver)), "oledb")
    if has_placeholder(database) or not (database or host.text):
        return ConnectionManager(manager.name, no_path, Server(engine, manager.name.lower(), is_alias=True))
    address = "" if has_placeholder(host.text) else host.text.lower().removeprefix("tcp:").rpartition("@")[2]
    address = _THIS_MACHINE.sub("localhost", address)
    return ConnectionManager(manager.name, no_path, Server(engine, address, "", database, "dsn" in settings))


def with_names_changed(program: Program, change: Callable[[Name], Name]) -> Program:
    """The facts with another name for each that an operation or a gap has."""
    operations = tuple(
        replace(
            operation,
            inputs=tuple(replace(read, name=change(read.name)) for read in operation.inputs),
            outputs=tuple(replace(write, name=change(write.name)) for write in operation.outputs),
        )
        for operation in program.operations
    )
    diagnostics = tuple(
        replace(gap, reads=tuple(map(change, gap.reads)), writes=tuple(map(change, gap.writes)))
        for gap in program.diagnostics
    )
    return replace(program, operations=operations, diagnostics=diagnostics)


def without_idle_hosts(program: Program) -> Program:
    """Keep a host only where nothing else tells two of the program's tables apart.

    The host that is saved in a package is that of whoever last edited it, and is replaced on deployment.
    """
    servers: dict[str, set[Server]] = defaultdict(set)
    for operation in program.operations:
        for name in (*(read.name for read in operation.inputs), *(write.name for write in operation.outputs)):
            if name.connection:
                servers[name.parts[-1].lower()].add(name.connection)

    def without_host(name: Name) -> Name:
        own = name.connection
        if own is None:
            return name
        others = servers[name.parts[-1].lower()] - {own}
        if any(not own.database or other.database in ("", own.database) for other in others):
            return name
        return replace(name, connection=Server(own.engine, database=own.database))

    return with_names_changed(program, without_host)


def _any_of(settings: dict[str, str], *keys: str) -> str:
    return next((settings[key] for key in keys if key in settings), "")
