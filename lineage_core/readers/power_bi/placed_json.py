"""JSON whose objects and strings know where they were written."""

from __future__ import annotations

import json
from typing import Any

from lineage_core.model import InputError, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.lookup import SourceFile
from lineage_core.readers.stated import storable

_TOKEN = lazy_regex(r'"(?:[^"\\]++|\\.)*+"|[][{}]|[^][{},:\s]+')


class PlacedObject(dict[str, Any]):
    """An object, from its opening brace to its closing one."""

    span: Span


class PlacedString(str):
    """A string, with its quotes."""

    __slots__ = ("span",)
    span: Span


def placed_json(file: SourceFile) -> PlacedObject:
    """The object that a file holds. Raises `InputError`."""
    text = file.text
    try:
        is_object = isinstance(json.loads(text.text, strict=False), dict)
    except json.JSONDecodeError as error:
        raise InputError(f"This is not valid JSON: {error.msg}.", file.entry.path, error.lineno) from None
    if not is_object:
        raise InputError("This JSON is not an object, as the files of a Power BI project are.", file.entry.path, 1)
    # The text is valid, so an object's keys and values simply alternate.
    members: list[Any] = []
    enclosing: list[tuple[int, list[Any]]] = []
    for token in _TOKEN.finditer(text.text):
        written = token[0]
        value: Any
        if written in ("{", "["):
            enclosing.append((token.start(), members))
            members = []
            continue
        if written in ("}", "]"):
            value = members
            start, members = enclosing.pop()
            if written == "}":
                value = PlacedObject(zip(map(str, value[::2]), value[1::2], strict=True))
                value.span = text.span(start, token.end(), file.position)
        elif written[0] == '"':
            value = PlacedString(storable(json.loads(written, strict=False)) if "\\" in written else written[1:-1])
            value.span = text.span(*token.span(), file.position)
        else:
            value = json.loads(written)
        members.append(value)
    whole: PlacedObject = members[0]
    return whole


def member(value: Any, *path: str | int) -> Any:
    """What lies at a path, or None if the JSON has another shape.

    >>> member({"title": [{"text": "Sales"}]}, "title", 0, "text"), member({"title": 3}, "title", 0)
    ('Sales', None)
    """
    for step in path:
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and step < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def objects_in(value: Any, *path: str) -> list[Any]:
    """The objects in the array at a path."""
    found = member(value, *path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []
