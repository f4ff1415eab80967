"""Formats that are built from a table. Each is a lookup in that table, wherever it is used."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from lineage_core.model import Name, Space
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.lookup import Lookup
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.macros.symbols import unknown

_NOTE = "stored-format:"
_HEADING = lazy_regex(r"proc\s+format\b([^;]{0,400})")
_STORED = lazy_regex(r"\blib(?:rary)?\s*=\s*+(?!work\b)")
_NAMED = lazy_regex(r"""fmtname\s*+=?\s*+['"]\$?(\w+)|['"]\$?(\w+)['"]\s+as\s+fmtname""")
_NAMELESS = _NOTE + "*"
"""The note of a file that stores formats whose names are not in its text."""
_COMMON_BUILT_IN = lazy_regex(
    r"|best|char|comma|dollar|percent|pvalue|z|f|e|hex|upcase|quote|varying|date|datetime|time|tod|hhmm|year|month|day"
    r"|monyy|monname|weekdate|worddate|yyq|qtr|(?:yymmdd|mmddyy|ddmmyy|yymm)[bcdnps]?|(?:[eb]|is)8601\w+|anydt\w+"
)
_TAKING_A_FORMAT = frozenset({"putc", "putn", "inputc", "inputn"})


def format_notes(lowered: str) -> Iterator[str]:
    """For the survey: the formats that a file seems to build from a table and store for other programs."""
    if "cntlin" in lowered and any(
        "cntlin" in options and _STORED.search(options) for options in _HEADING.findall(lowered)
    ):
        yield _NOTE
        named = dict.fromkeys(_NOTE + "".join(names) for names in _NAMED.findall(lowered))
        yield from named or [_NAMELESS]


def format_argument(function: str, position: int, argument: t.Tokens) -> t.Token | None:
    """The format that PUTC and its like are given as text."""
    if position != 1 or function not in _TAKING_A_FORMAT:
        return None
    is_written = len(argument) == 1 and argument[0].kind == t.STRING
    text = argument[0].value.strip() if is_written else unknown(f"{function}()")
    return replace(argument[0], kind=t.FORMAT, key=text.lower(), text=text)


class Formats:
    """The formats that one program knows to come from a table, whether it built them or another program did."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self._assets: dict[str, Name | None] = {}
        self._written_out: set[str] = set()
        self._has_built = self._has_nameless = False
        self.names_in: dict[Name, set[str]] = {}
        """The constants that each dataset's FMTNAME was given."""

    @cached_property
    def _are_stored(self) -> bool:
        return bool(self._lookup.find_noted(_NOTE))

    @property
    def any_from_data(self) -> bool:
        """Whether any format here comes from a table. Most programs have none, and need not look."""
        return self._has_built or self._are_stored

    @property
    def built(self) -> list[Name]:
        """The formats from a table that the program has made or used so far."""
        return [asset for asset in self._assets.values() if asset]

    def is_seen_by_others(self, name: str) -> bool:
        """Whether the survey found this format stored by some file, so that every program knows of it."""
        return self._are_stored and bool(self._lookup.find_noted(_NOTE + name))

    def build(self, name: str, *, stored: bool) -> Name:
        """The asset for a format that this program builds from a table. One that is `stored` outlasts it."""
        self._has_built = True
        asset = self._assets[name] = _asset(name, stored)
        return asset

    def write_out(self, name: str) -> None:
        """A format whose values are in the code hides any other of its name."""
        self._assets[name] = None
        self._written_out.add(name)

    def build_nameless(self) -> None:
        """Some formats have been built whose names are in the data."""
        self._has_built = self._has_nameless = True

    def may_be_nameless(self, token: t.Token) -> bool:
        """Whether a format that nothing is known to define may be one whose name was in a table."""
        name = _name_of(token)
        if name in self._written_out or _COMMON_BUILT_IN.fullmatch(name):
            return False
        return self._has_nameless or (self._are_stored and bool(self._lookup.find_noted(_NAMELESS)))

    def behind(self, token: t.Token) -> Name | None:
        """The asset of the format that a token such as `$region8.` names, if that comes from a table."""
        name = _name_of(token)
        if name and name not in self._assets:
            self._assets[name] = _asset(name, True) if self.is_seen_by_others(name) else None
        return self._assets.get(name)


def _name_of(token: t.Token) -> str:
    return token.key.rstrip("0123456789.").lstrip("$")


def _asset(name: str, stored: bool) -> Name:
    return Name((f"format {name}",), Space.VARIABLE, temporary=not stored)
