"""catalog.json: the columns that the warehouse has, which is what lets `select *` be expanded."""

from __future__ import annotations

from lineage_core.formats.json_text import dig, objects, parse_object
from lineage_core.model import Description, Field, Layout, Name, Program
from lineage_core.readers.lookup import Source


def read_catalog(source: Source) -> Program:
    catalog = parse_object(source.text.text, "a dbt catalog")
    descriptions = []
    for relation in (each for key in ("nodes", "sources") for each in (catalog.get(key) or {}).values()):
        parts = tuple(str(part) for key in ("database", "schema", "name") if (part := dig(relation, "metadata", key)))
        columns = sorted(objects(list((dig(relation, "columns") or {}).values())), key=lambda c: c.get("index") or 0)
        # BigQuery lists the fields of a structure as columns too.
        fields = [Field(str(c.get("name")), str(c.get("type") or "").lower()) for c in columns]
        whole = {field.name for field in fields}
        fields = [field for field in fields if "." not in field.name or field.name.partition(".")[0] not in whole]
        if parts and fields:
            descriptions.append(Description(Name(parts), layout=Layout(tuple(fields), open=False), lends=True))
    return Program((), (), tuple(descriptions), 1, 1)
