"""LDF has no edge for a column that decides rows, so an export lists it on the table: `filter=sales.orders.state`."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from lineage_core.formats.json_text import objects
from lineage_core.model import ALL, Effect, Name
from lineage_core.readers.stated import ColumnFact

_EFFECTS = {effect.value: effect for effect in Effect}


def facts_in_attributes(
    asset: dict[str, Any], sources: Mapping[str, Collection[Name]], columns: Mapping[Name, tuple[str, ...]]
) -> Iterator[ColumnFact]:
    """`sources` has what feeds the asset, by dotted name. An attribute that names none of them is only text."""
    for attribute in objects(asset.get("attributes")):
        words = str(attribute.get("name")).split()
        written, _, target = str(attribute.get("value")).partition(" > ")
        table = max((each for each in sources if written.startswith(f"{each}.")), key=len, default=None)
        if table is None or not all(word in _EFFECTS for word in words):
            continue
        column = written[len(table) + 1 :]
        for source in sources[table]:
            others = columns.get(source, ()) if column == ALL else ()
            yield from (ColumnFact(source, column, target or None, _EFFECTS[word], others) for word in words)
