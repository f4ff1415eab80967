"""Which warehouse a project is written for. profiles.yml would say, but it holds credentials and is never opened."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from contextlib import suppress

from lineage_core.model import InputError
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dbt.projects import DbtProject, Projects
from lineage_core.readers.dbt.surveys import DIALECT
from lineage_core.readers.dialects import GENERIC, dialect_of_product

_COMMONEST = ("postgres", "snowflake", "bigquery", "duckdb", "databricks", "redshift", "trino", "tsql")
_ADAPTERS = (
    "athena|bigquery|clickhouse|databricks|duckdb|exasol|fabric|hive|materialize|mysql|oracle|postgres|redshift"
    "|snowflake|spark|sqlite|sqlserver|starrocks|synapse|teradata|trino|vertica"
)
_REQUIRED = lazy_regex(rf"""(?m)^[^#\n]*?\bdbt[-_]({_ADAPTERS})\b""")
_SIGNS = {
    ".sqlfluff": lazy_regex(r"(?m)^dialect\s*=\s*(?!ansi)(\w+)"),
    **dict.fromkeys(("requirements.txt", "pyproject.toml", "Pipfile"), _REQUIRED),
}
_IN_PROFILE_NAME = lazy_regex(_ADAPTERS)
_ADAPTER_OF_DIALECT = {"tsql": "sqlserver", "sparksql": "spark", GENERIC: ""}


def stated_adapter(projects: Projects, project: DbtProject, in_manifest: str) -> tuple[str, str]:
    """The adapter that the settings, a manifest or the project's files name, and the reason. Both may be empty."""
    settings = projects.lookup.settings
    if stated := settings.variables.get("target.type") or settings.dialect:
        return _ADAPTER_OF_DIALECT.get(stated, stated), "as set"
    if in_manifest:
        return in_manifest, "as the adapter in its manifest"
    for name, text in _files_with_signs(projects, project):
        adapters = set(_SIGNS[name].findall(text))
        if len(adapters) == 1:
            adapter = adapters.pop()
            return _ADAPTER_OF_DIALECT.get(adapter, adapter), f"as the project's {name} says"
    named = _IN_PROFILE_NAME.search(str(project.settings.get("profile")).lower())
    return (named[0], "by the name of the project's profile") if named else ("", "")


def dialects_to_try(projects: Projects, project: DbtProject, adapter: tuple[str, str]) -> Iterator[tuple[str, str]]:
    """Best first, each with its reason. Only a dialect that the settings give is the last word."""
    lookup = projects.lookup
    if lookup.settings.dialect:
        yield lookup.settings.dialect, "as set"
        return
    if adapter[0]:
        yield dialect_of_product(adapter[0]), adapter[1]
    commonest = [note.removeprefix(DIALECT) for note in lookup.majority(DIALECT, project.root.folder)]
    marked = sorted(commonest, key=lambda name: (*_COMMONEST, name).index(name))
    yield from ((name, "by marks in the project's models") for name in marked[:1])
    # Each trial expands the model again. Where the project says what it is for, most would be in vain.
    yield from ((name, "by trial") for name in ((GENERIC,) if adapter[0] else (GENERIC, *marked[1:], *_COMMONEST)))


def _files_with_signs(projects: Projects, project: DbtProject) -> Iterator[tuple[str, str]]:
    for folder in (project.folder, posixpath.dirname(project.folder)):
        for name in _SIGNS:
            if entry := projects.lookup.at(f"{folder}/{name}"):
                with suppress(InputError):
                    yield name, projects.open(entry).text.text
