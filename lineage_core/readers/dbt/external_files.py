"""dbt-duckdb's files: a source that is read from one, and a model that is written to one."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from lineage_core.formats.json_text import as_object, dig
from lineage_core.model import Name, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.lookup import Lookup
from lineage_core.readers.mapped_text import MappedText, Shown
from lineage_core.readers.sql.defining_files import DefiningFile, QueryTarget

_FIELD_BY_FORMATTER = {
    "newstyle": lazy_regex(r"(?<!\{)\{(\w+)\}"),
    "oldstyle": lazy_regex(r"%\((\w+)\)s"),
    "template": lazy_regex(r"\$\{(\w+)\}|\$(\w+)"),
}


def external_location(config: Mapping[str, Any], names: Mapping[str, Any], rendered: Callable[[str], str] = str) -> str:
    """What stands for a source after FROM, if it is a file. `names` has its name, identifier, schema and database.

    `rendered` expands the Jinja that a location has in a YAML file.

    >>> external_location({"meta": {"external_location": "s3://lake/{name}.parquet"}}, {"name": "orders"})
    "'s3://lake/orders.parquet'"
    >>> external_location({"external_location": "read_csv('$name.csv')", "formatter": "template"}, {"name": "fees"})
    "read_csv('fees.csv')"
    """
    values = {**names, **as_object(config.get("meta")), **config}
    written, formatter = values.get("external_location"), str(values.get("formatter") or "newstyle")
    if not isinstance(written, str) or "plugin" in values or formatter not in _FIELD_BY_FORMATTER:
        return ""
    location = _FIELD_BY_FORMATTER[formatter].sub(lambda field: _value_of(field, values), rendered(written)).strip()
    if formatter == "newstyle":
        location = location.replace("{{", "{").replace("}}", "}")
    return location if "(" in location or location.startswith("'") else f"'{location}'"


def _value_of(field: re.Match[str], values: Mapping[str, Any]) -> str:
    return str(values.get(field[field.lastindex or 1], field[0]))


def read_external_source(file: DefiningFile, source: Name, location: str, span: Span) -> None:
    """Add the step from the file at an `external_location` to the source that stands for it."""
    query = MappedText.at(span, f"select * from {location}", Shown.ALWAYS)
    file.define(QueryTarget(source, "dbt_source", "source"), [query])


def write_external_model(
    file: DefiningFile, model: Name, config: Mapping[str, Any], span: Span, lookup: Lookup
) -> None:
    """Add the step from a model to its file, if it is materialized as one."""
    if config.get("materialized") != "external":
        return
    is_folder = dig(config.get("options"), "partition_by") is not None
    usual = model.parts[-1] if is_folder else f"{model.parts[-1]}.{config.get('format') or 'parquet'}"
    target = QueryTarget(lookup.file_name(str(config.get("location") or usual)), "dbt_external", "file")
    file.define(target, [MappedText.at(span, "select * from this")], tables={"this": model})
