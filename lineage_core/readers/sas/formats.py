"""Formats that are built from a table. Each is a lookup in that table, wherever it is used."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from lineage_core.model import Name, Space
from lineage_core.readers.lookup import Lookup
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.macros.symbols import unknown

_NOTE = "stored-format:"
_HEADING = re.compile(r"proc\s+format\b([^;]{0,400})")
_STORED = re.compile(r"\blib(?:rary)?\s*=\s*+(?!work\b)")
_NAMED = re.compile(r"""fmtname\s*+=?\s*+['"]\$?(\w+)|['"]\$?(\w+)['"]\s+as\s+fmtname""")
_TAKING_A_FORMAT = frozenset({"putc", "putn", "inputc", "inputn"})


def format_notes(lowered: str) -> Iterator[str]:
    """For the survey: the formats that a file seems to build from a table and store for other programs."""
    if "cntlin" in lowered and any("cntlin" in each and _STORED.search(each) for each in _HEADING.findall(lowered)):
        yield _NOTE
        yield from dict.fromkeys(_NOTE + "".join(names) for names in _NAMED.findall(lowered))


def format_argument(function: str, position: int, argument: t.Tokens) -> t.Token | None:
    """The format that PUTC and its like are given as text."""
    if position != 1 or function not in _TAKING_A_FORMAT:
        return None
    is_written = len(argument) == 1 and argument[0].kind == t.STRING
    text = argument[0].value.strip() if is_written else unknown(f"{function}()")
    return argument[0]._replace(kind=t.FORMAT, key=text.lower(), text=text)


class Formats:
    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self._assets: dict[str, Name | None] = {}
        self._has_built = False
        self.names_in: dict[Name, set[str]] = {}
        """The constants that each dataset's FMTNAME was given."""

    @cached_property
    def _are_stored(self) -> bool:
        return bool(self._lookup.find_noted(_NOTE))

    @property
    def any_from_data(self) -> bool:
        return self._has_built or self._are_stored

    def is_seen_by_others(self, name: str) -> bool:
        return self._are_stored and bool(self._lookup.find_noted(_NOTE + name))

    def build(self, name: str, *, stored: bool) -> Name:
        self._has_built = True
        asset = self._assets[name] = _asset(name, stored)
        return asset

    def write_out(self, name: str) -> None:
        """A format whose values are in the code hides any other of its name."""
        self._assets[name] = None

    def behind(self, token: t.Token) -> Name | None:
        name = token.key.rstrip("0123456789.").lstrip("$")
        if name and name not in self._assets:
            self._assets[name] = _asset(name, True) if self.is_seen_by_others(name) else None
        return self._assets.get(name)


def _asset(name: str, stored: bool) -> Name:
    return Name((f"format {name}",), Space.VARIABLE, temporary=not stored)
