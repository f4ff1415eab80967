"""The files that describe a table beside its query: BigQuery's schema in YAML or JSON, and a metadata.yaml."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from lineage_core.formats.json_text import as_object, objects
from lineage_core.model import Field, InputError, Layout
from lineage_core.model.plan import Container, Structure
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.sql.defining_files import Documentation

_SCHEMA_FILES = ("schema.yaml", "schema.yml", "schema.json")


def described_beside(source: SourceFile, lookup: Lookup) -> tuple[Layout | None, dict[str, Any] | None]:
    """The table's layout and its details, as far as the files in its folder give them."""
    schema = _content(_SCHEMA_FILES, source, lookup)
    listed = schema if isinstance(schema, list) else as_object(schema).get("fields")
    columns = _named(listed)
    metadata = as_object(_content(("metadata.yaml",), source, lookup))
    documentation = Documentation(
        str(metadata.get("description") or "").strip(),
        meta={key: str(value) for key, value in as_object(metadata.get("labels")).items()},
        columns={column["name"]: Documentation(str(column.get("description") or "").strip()) for column in columns},
    )
    # An entry with no name, such as an include, stands for columns that are not known.
    is_open = isinstance(listed, list) and len(columns) < len(listed)
    layout = Layout(tuple(_fields(columns)), open=is_open) if columns else None
    return layout, documentation.details() or None


def _content(names: Sequence[str], source: SourceFile, lookup: Lookup) -> object:
    """Of the first of these files that is there. Nothing says that it is meant for us, so a damaged one is no error."""
    for name in names:
        entry = lookup.at(f"{source.folder}/{name}")
        if entry:
            from lineage_core.readers.yaml_files import load_yaml  # Slow to import, and most scripts have none.

            with suppress(InputError):
                return load_yaml(lookup.open(entry).text.text)
    return None


def _named(listed: object) -> list[Mapping[str, Any]]:
    return [column for column in objects(listed) if isinstance(column.get("name"), str)]


def _fields(columns: Sequence[Mapping[str, Any]]) -> Iterator[Field]:
    for column in columns:
        kind = "array" if _is_repeated(column) else str(column.get("type") or "").lower()
        yield Field(column["name"], kind, structure=_structure(column))


def _structure(column: Mapping[str, Any]) -> Structure | None:
    fields = tuple((field["name"], _structure(field)) for field in _named(column.get("fields")))
    if _is_repeated(column):
        return Structure(Container.ARRAY, fields)
    return Structure(Container.ROW, fields) if fields else None


def _is_repeated(column: Mapping[str, Any]) -> bool:
    return str(column.get("mode")).upper() == "REPEATED"
