"""Datasets by their names, with symlinks followed."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from lineage_core.formats.json_text import dig, objects
from lineage_core.model import Description, Field, Layout, Name, Space
from lineage_core.readers.openlineage.events import Event, Identity, identity, merge_facets

_STORAGE = re.compile(r"(?:s3[an]?|gs|hdfs|abfss?|wasbs?|dbfs|s?ftp|https?)(?::|\Z)")
_URL = re.compile(r"(\w+)://([^/]*)(.*)", re.DOTALL)
_USUAL_SCHEMES = {"s3a": "s3", "s3n": "s3", "abfs": "abfss", "wasb": "wasbs"}


class Datasets:
    def __init__(self, events: Iterable[Event]) -> None:
        self._facets: dict[Identity, dict[str, Any]] = defaultdict(dict)
        self._used: set[Identity] = set()
        for _, fields, _ in events:
            for dataset in (*objects(fields.get("inputs")), *objects(fields.get("outputs")), fields.get("dataset")):
                if named := identity(dataset):
                    merge_facets(self._facets[named], dataset)
            self._used.update(filter(None, [identity(fields.get("dataset"))]))
        self._meant: dict[Identity, Identity] = {}
        for named, facets in self._facets.items():
            for other in filter(None, map(identity, objects(dig(facets, "symlinks", "identifiers")))):
                # A table's name in its catalog is the one that people and SQL know.
                kept, joined = sorted(
                    (self._follow(named), self._follow(other)), key=lambda each: (_is_file(each), each)
                )
                self._meant |= {joined: kept} if joined != kept else {}
        self._groups: dict[Identity, list[Identity]] = defaultdict(list)
        for named in {**self._facets, **self._meant}:
            self._groups[self._follow(named)].append(named)

    def _follow(self, named: Identity) -> Identity:
        named = _usual_spelling(named)
        while named in self._meant:
            named = self._meant[named]
        return named

    def name(self, named: Identity) -> Name:
        self._used.add(named)
        return _name(self._follow(named))

    def _facet(self, named: Identity, facet: str) -> Any:
        found = (self._facets.get(each, {}).get(facet) for each in self._groups.get(self._follow(named), ()))
        return next(filter(None, found), None)

    def fields(self, named: Identity) -> tuple[Field, ...]:
        listed = objects(dig(self._facet(named, "schema"), "fields"))
        return tuple(
            Field(str(each["name"]), str(each.get("type") or "").lower()) for each in listed if each.get("name")
        )

    def descriptions(self) -> tuple[Description, ...]:
        """Of those that standing runs use. A schema may be from any one moment, so a layout stays open."""
        return tuple(map(self._description, sorted({self._follow(named) for named in self._used})))

    def _description(self, named: Identity) -> Description:
        others = [each for each in self._groups.get(named, ()) if _name(each) != _name(named)]
        details = {
            "namespace": named[0],
            "also known as": [f"{namespace} {name}" for namespace, name in others],
            "description": dig(self._facet(named, "documentation"), "description"),
        }
        return Description(
            _name(named),
            layout=Layout(fields) if (fields := self.fields(named)) else None,
            details={key: value for key, value in details.items() if value},
            aliases=tuple(_name(each) for each in others if _is_file(each)),
            nicknames=tuple(name for _, name in others),
        )


def _is_file(named: Identity) -> bool:
    return named[0].partition(":")[0] == "file" or bool(_STORAGE.match(named[0]))


def _usual_spelling(named: Identity) -> Identity:
    """Producers reach one object by different drivers, and differ on slashes.

    >>> _usual_spelling(("s3a://bucket", "/w/x/"))
    ('s3://bucket', 'w/x')
    """
    if not _STORAGE.match(named[0]) or not (url := _URL.fullmatch(str(_name(named)))):
        return named
    return f"{_USUAL_SCHEMES.get(url[1], url[1])}://{url[2]}", url[3].strip("/")


def _name(named: Identity) -> Name:
    namespace, name = named
    if not _is_file(named):
        return Name(tuple(name.split(".")), contexts=((namespace,),), imported=True)
    is_local = namespace.rstrip(":/") in ("file", "file://localhost")
    return Name((name if is_local or "://" in name else f"{namespace.rstrip('/')}/{name.lstrip('/')}",), Space.FILE)
