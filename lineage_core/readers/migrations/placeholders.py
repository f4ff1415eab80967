"""The values that a tool's own configuration gives to the placeholders of a migration."""

from __future__ import annotations

from lineage_core.model import InputError
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.migrations.file_names import Scheme, as_migration

_FLYWAY_FILE = "flyway.conf"
_FLYWAY_VALUE = lazy_regex(r"(?m)^[ \t]*flyway\.placeholders\.([\w.-]+)[ \t]*=[ \t]*([\w.]+)[ \t\r]*$")
_LIQUIBASE_VALUE = lazy_regex(r"""(?mi)^--[ \t]*property[ \t]+name:"?([\w.-]+)"?[ \t]+value:"?([\w.]+)"?[ \t\r]*$""")


def placeholder_values(source: SourceFile, lookup: Lookup) -> dict[str, str]:
    """From the nearest `flyway.conf`, or from Liquibase's `--property` lines. Only values that can be names count."""
    found = as_migration(source.entry) if b"${" in source.data else None
    scheme = found[0].scheme if found else None
    if scheme is Scheme.LIQUIBASE:
        return dict(_LIQUIBASE_VALUE.findall(source.text.text))
    files = lookup.find(_FLYWAY_FILE) if scheme is Scheme.FLYWAY else []
    try:
        return dict(_FLYWAY_VALUE.findall(lookup.open(files[0]).text.text)) if len(files) == 1 else {}
    except InputError:
        return {}
