"""JSON values with their places in the text, so that a record can be shown as evidence."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from lineage_core.model import InputError
from lineage_core.model.regexes import lazy_regex

_DECODER = json.JSONDecoder()
_GAP = lazy_regex(r"[\s,:]*")
_CONTENT = lazy_regex(r"[^\s,\ufeff\x1a]")
"""Files that were joined have byte order marks and Ctrl-Z between their values."""
_NEXT_OBJECT = lazy_regex(r"\n(?=\{)")


class Placed(NamedTuple):
    """A value, with the offsets between which it is written."""

    value: Any
    start: int
    end: int


def parse(text: str, file: str = "") -> Any:
    """One JSON value, or an `InputError` that names the line."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"This is not valid JSON: {error.msg}.", file, error.lineno) from None
    except (RecursionError, ValueError):
        raise InputError("This JSON is nested too deeply, or has a number that is too long.", file) from None


def parse_object(text: str, what: str, file: str = "") -> dict[str, Any]:
    """As `parse`, for text that must be an object. `what` is its name in the error, such as "a Cosmos index"."""
    if not isinstance(value := parse(text, file), dict):
        raise InputError(f"This is not {what}: it is not a JSON object.", file, 1)
    return value


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def items(text: str, start: int = 0) -> Iterator[Placed]:
    """Of the valid array that starts here. An object gives its keys and its values in turn."""
    at = _skip(text, _skip(text, start) + 1)
    while text[at] not in "]}":
        value, end = _DECODER.raw_decode(text, at)
        yield Placed(value, at, end)
        at = _skip(text, end)


class _Uncounted(str):
    """A JSON error counts the lines before it, which over many damaged values would take quadratic time."""

    def count(self, *_: Any) -> int:
        return 0


def values(text: str) -> Iterator[Placed]:
    """Each value of a text that has several, or each item of its arrays.

    Text that is no JSON comes as None, and reading goes on at the next line that starts an object.
    """
    at, text = 0, _Uncounted(text)
    while content := _CONTENT.search(text, at):
        start = content.start()
        try:
            value, at = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            value, at = None, resumed.start() if (resumed := _NEXT_OBJECT.search(text, start)) else len(text)
        yield from items(text, start) if isinstance(value, list) else [Placed(value, start, at)]


def members(text: str, start: int = 0) -> dict[str, Placed]:
    """Of the valid object that starts here."""
    found = items(text, start)
    return {key.value: value for key, value in zip(found, found, strict=True)}


def listed(text: str, array: Placed | None) -> list[Placed]:
    """Nothing if the member is missing or no array."""
    return list(items(text, array.start)) if array and isinstance(array.value, list) else []


def objects(value: object) -> list[dict[str, Any]]:
    """The objects in what should be an array of them."""
    return [member for member in value if isinstance(member, dict)] if isinstance(value, list) else []


def as_list(value: object) -> list[Any]:
    """A lone value counts as a list of one."""
    return value if isinstance(value, list) else [] if value is None else [value]


def as_object(value: object) -> dict[str, Any]:
    """Empty if it is anything else."""
    return value if isinstance(value, dict) else {}


def dig(value: object, *keys: str) -> Any:
    """None where the way leads through anything but objects that have these keys."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
