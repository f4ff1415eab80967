"""From a file's bytes to the text that lines and offsets are counted in."""

from __future__ import annotations

import io
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate, count
from operator import add
from pathlib import Path

from lineage_core.model.errors import InputError
from lineage_core.model.spans import Span

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_LINE_ENDS = bytes.maketrans(b"\r", b"\n")


class Text:
    """Decoded text in which every line ends in a line feed. Form feeds and the like break no line."""

    def __init__(self, text: str, encoding: str = "utf-8") -> None:
        self.text, self.encoding = text, encoding

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(map(add, accumulate(map(len, self.text.split("\n")), initial=0), count()))[:-1]

    @property
    def line_count(self) -> int:
        return len(self._line_starts) - self.text.endswith("\n")

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def span(self, start: int, end: int, source: int = 0) -> Span:
        starts = self._line_starts
        return Span(first := bisect_right(starts, start), bisect_right(starts, end - 1, first), start, end, source)

    def lines(self, first: int, last: int) -> str:
        """Lines `first` to `last`, without the final line feed."""
        starts = self._line_starts
        if first > len(starts):
            return ""
        return self.text[starts[first - 1] : starts[last] - 1 if last < len(starts) else None]


def decode(data: bytes, encoding: str = "", *, file: str = "") -> Text:
    """Decode `data`, detecting the encoding unless one is given."""
    found = encoding or _detect(data)
    if not found:
        raise InputError("This is not a text file. If it is, name its `encoding` in lineage.toml.", file)
    try:
        return Text(io.TextIOWrapper(io.BytesIO(data), found).read().removeprefix("\ufeff"), found)
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"This is not valid {found}. Name the right `encoding` in lineage.toml.", file, line) from None


def read_text(path: Path) -> str:
    """Raises `InputError`."""
    try:
        return decode(path.read_bytes(), file=str(path)).text
    except OSError as error:
        raise InputError(f"The file cannot be opened: {error.strerror}.", str(path)) from None


def keywords_of(data: bytes) -> str:
    """A file's ASCII alone, which is all that a search for keywords needs. No fact is ever read from this."""
    return data.translate(_LINE_ENDS, b"\0").decode("ascii", "ignore")


def _detect(data: bytes) -> str | None:
    import chardet  # Slow to import, and queries never need it.

    return chardet.detect(data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS)["encoding"]
