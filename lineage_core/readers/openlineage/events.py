"""The events of a file: one to a line, an array of them, or a single one."""

from __future__ import annotations

import hashlib
import marshal
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from lineage_core.formats import json_text
from lineage_core.formats.json_text import as_list, dig, objects
from lineage_core.formats.openlineage_names import Identity
from lineage_core.model import InputError, Span
from lineage_core.model.secrets import without_credentials
from lineage_core.readers.lookup import SourceFile

_cleaned = lru_cache(maxsize=4096)(without_credentials)
"""A log names the same few datasets over and over."""

_REPEATED = ("job", "inputs", "outputs", "dataset")
"""The parts of an event that tend to be the same in every run of a job."""


class Event(NamedTuple):
    """One event, with the place in its file."""

    time: datetime
    fields: dict[str, Any]
    """They are shared with other events, so they must never be changed."""
    span: Span

    @property
    def subject(self) -> tuple[int, ...]:
        """Events with one subject say the same of their job and datasets. It holds only while they exist."""
        return tuple(id(self.fields.get(part)) for part in _REPEATED)


class _SharedParts:
    """Keeps one copy of what events repeat. Decoded, a log would otherwise take ten times its size."""

    def __init__(self) -> None:
        self._by_digest: dict[bytes, Any] = {}

    def share(self, fields: dict[str, Any]) -> None:
        for part in _REPEATED:
            value = fields.get(part)
            if value is None:
                continue
            fields[part] = self._first_equal(value)
            if fields[part] is value:
                # It may differ from an earlier one only in something of this run, such as a count of rows.
                for thing in objects(as_list(value)):
                    if "facets" in thing:
                        thing["facets"] = self._first_equal(thing["facets"])

    def _first_equal(self, value: Any) -> Any:
        try:
            # Version 2 writes equal values alike, and unlike `==` it tells 1 from true. It is never read back.
            encoded = marshal.dumps(value, 2)
        except ValueError:  # It is nested too deeply.
            return value
        return self._by_digest.setdefault(hashlib.sha256(encoded).digest(), value)


class Damaged(NamedTuple):
    """A record that is no event."""

    cause: str
    text: str
    span: Span


def identity(thing: object) -> Identity | None:
    """The namespace and name of a dataset or job; None if it lacks either."""
    namespace, name = dig(thing, "namespace"), dig(thing, "name")
    if not (isinstance(namespace, str) and isinstance(name, str) and name):
        return None
    return _cleaned(namespace), _cleaned(name)


def merge_facets(known: dict[str, Any], thing: object) -> None:
    """A later facet replaces an earlier one of its name, or withdraws it."""
    facets = dig(thing, "facets")
    for name, facet in facets.items() if isinstance(facets, dict) else ():
        if dig(facet, "_deleted"):
            known.pop(name, None)
        else:
            known[name] = facet


def events_in(file: SourceFile, damaged: list[Damaged]) -> Iterator[Event]:
    """The file's events. Whatever is not one is added to `damaged`."""
    parts = _SharedParts()
    for value, start, end in json_text.values(file.text.text):
        span = file.text.span(start, end, file.position)
        if isinstance(value, dict):
            parts.share(value)
        try:
            yield _event(value, span)
        except InputError as error:
            damaged.append(Damaged(error.cause, file.text.text[start:end], span))


def _event(value: object, span: Span) -> Event:
    if not isinstance(value, dict):
        raise InputError("This is not a valid JSON object.")
    if not (identity(value.get("job")) or identity(value.get("dataset"))):
        raise InputError("An event needs a job or a dataset, with a namespace and a name.")
    try:
        time = datetime.fromisoformat(value["eventTime"])
    except (KeyError, TypeError, ValueError):
        raise InputError("The event has no valid eventTime.") from None
    return Event(time.replace(tzinfo=time.tzinfo or UTC), value, span)
