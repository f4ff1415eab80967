"""What a report promises, in the form that `lineage verify` reads back from it."""

from __future__ import annotations

import hashlib
import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from html.parser import HTMLParser
from typing import Annotated, Literal

import msgspec

from lineage_core.model import Direction, InputError
from lineage_core.model.secrets import mask_secrets

LONGEST_LINE = 400

_Index = Annotated[int, msgspec.Meta(ge=0)]
_Line = Annotated[int, msgspec.Meta(ge=1)]


class QuotedFile(msgspec.Struct, frozen=True):
    root: str
    path: str
    sha256: str
    size: int


class Quote(msgspec.Struct, frozen=True):
    file: _Index
    start_line: _Line
    end_line: _Line
    sha256: str
    """Of the lines as they are quoted, credentials masked, so that it cannot be used to guess one."""
    opening: int
    """A checksum of the first line, by which moved lines are found."""
    occurrences: int
    """How often the file has these lines. With fewer, another copy of them is not taken for a move."""


class QuotedHop(msgspec.Struct, frozen=True):
    source: str
    target: str
    quotes: tuple[_Index, ...]
    code: tuple[str, ...] = ()
    """A digest of each piece of its code as that was read: exactly delimited, and with macros expanded."""


class Question(msgspec.Struct, frozen=True):
    """What was asked, so that it can be asked again."""

    address: str
    name: str
    direction: Direction
    simplified: bool
    max_nodes: _Line


class Manifest(msgspec.Struct, frozen=True):
    schema: Literal["lineage-audit-v1"]
    files: list[QuotedFile]
    quotes: list[Quote]
    hops: list[QuotedHop]
    questions: list[Question] = []
    dialect: str = ""

    def __post_init__(self) -> None:
        stray = any(quote.file >= len(self.files) or quote.end_line < quote.start_line for quote in self.quotes)
        if stray or any(number >= len(self.quotes) for hop in self.hops for number in hop.quotes):
            raise ValueError("it refers to a quote or a file that it does not have")


class Lines:
    """A file as a report quotes it."""

    def __init__(self, text: str) -> None:
        self.all = mask_secrets(text).split("\n")

    def shown(self, number: int) -> str:
        line = self.all[number - 1].replace("\0", "\ufffd") if number <= len(self.all) else ""
        return line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]} …"

    def quote(self, file: int, first: int, last: int) -> Quote:
        opening = _checksum("".join(self.all[first - 1 : first]))
        quote = Quote(file, first, last, self._digest(first, last), opening, 0)
        return msgspec.structs.replace(quote, occurrences=len(self.find(quote)))

    def find(self, quote: Quote) -> list[int]:
        """Each line at which the quoted lines start."""
        length = quote.end_line - quote.start_line
        starts = self._by_checksum.get(quote.opening, ())
        return [first for first in starts if self._digest(first, first + length) == quote.sha256]

    def _digest(self, first: int, last: int) -> str:
        return hashlib.sha256("\n".join(self.all[first - 1 : last]).encode()).hexdigest()

    @cached_property
    def _by_checksum(self) -> dict[int, list[int]]:
        numbers = defaultdict(list)
        for number, line in enumerate(self.all, 1):
            numbers[_checksum(line)].append(number)
        return numbers


def _checksum(line: str) -> int:
    return zlib.crc32(line.encode())


@dataclass(frozen=True)
class ReadReport:
    manifest: Manifest
    visible: dict[tuple[int, int], set[str]]
    """What a reader sees as each line, by file and line number. A line may be listed several times."""


def read_report(html: str, name: str) -> ReadReport:
    parser = _ReportParser()
    parser.feed(html)
    if not parser.manifest:
        raise InputError("This is not a report that `lineage report` wrote: it has no list of quotes.", name)
    try:
        return ReadReport(msgspec.json.decode(parser.manifest, type=Manifest), parser.visible)
    except msgspec.MsgspecError as error:
        raise InputError(f"The report's list of quotes is damaged, or from a later version: {error}", name) from None


class _ReportParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.manifest = ""
        self.visible: dict[tuple[int, int], set[str]] = defaultdict(set)
        self._open: tuple[str, str] | None = None
        self._text: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if mark := dict(attrs).get("data-quote"):
            self._open, self._text = (tag, mark), []

    def handle_data(self, data: str) -> None:
        self._text += [data] * bool(self._open)

    def handle_endtag(self, tag: str) -> None:
        if self._open and tag == self._open[0]:
            file, _, line = self._open[1].partition(":")
            if file.isdecimal() and line.isdecimal():
                self.visible[int(file), int(line)].add("".join(self._text))
            elif file == "manifest":
                self.manifest = "".join(self._text)
            self._open = None
