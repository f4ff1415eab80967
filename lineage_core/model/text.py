"""From a file's bytes to the text that lines and offsets are counted in."""

from __future__ import annotations

import codecs
import hashlib
import io
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, count
from operator import add
from pathlib import Path

from lineage_core.model.errors import InputError
from lineage_core.model.spans import Span

CODE_PAGES = ("cp1252", "cp1250", "cp1251", "gb18030", "cp932")
"""The same bytes are valid in several of these, so the choice is a guess. The last two include GBK and Shift-JIS."""

_CANDIDATES = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", *CODE_PAGES)

_CTRL_Z = "\x1a"
"""DOS tools, such as `copy a.sql+b.sql`, end a file with it."""

_MOST_DETECTIONS = 100_000
_DETECTED: dict[bytes, str | None] = {}
"""Encodings by the digest of the bytes. A file is sorted, surveyed and read, and a module is read by each importer."""


class Text:
    """Decoded text in which every line ends in a line feed. Form feeds and the like break no line."""

    def __init__(self, text: str, encoding: str = "utf-8") -> None:
        self.text, self.encoding = text, encoding

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(map(add, accumulate(map(len, self.text.split("\n")), initial=0), count()))[:-1]

    @property
    def line_count(self) -> int:
        """A line break at the very end starts no line."""
        return len(self._line_starts) - self.text.endswith("\n")

    def line_at(self, offset: int) -> int:
        """The number of the line that holds a character, counted from 1."""
        return bisect_right(self._line_starts, offset)

    def span(self, start: int, end: int, source: int = 0) -> Span:
        """The characters from `start` up to `end`, with the lines that they lie on."""
        starts = self._line_starts
        return Span(first := bisect_right(starts, start), bisect_right(starts, end - 1, first), start, end, source)

    def line_by_line(self, text: str) -> str:
        """This text or a masked copy, with one line for each line of the file. Only a listing needs a change."""
        return text

    def lines(self, first: int, last: int) -> str:
        """Lines `first` to `last`, without the final line feed."""
        starts = self._line_starts
        if first > len(starts):
            return ""
        return self.text[starts[first - 1] : starts[last] - 1 if last < len(starts) else None]


def decode(data: bytes, encoding: str = "", *, file: str = "") -> Text:
    """Decode `data`, detecting the encoding unless one is given. Raises `InputError`.

    >>> decode("SELECT 1\\r\\n".encode("utf-16")).text
    'SELECT 1\\n'
    """
    found = encoding or encoding_of_start(data)
    if not found:
        raise InputError("This is not a text file. If it is, name its `encoding` in lineage.toml.", file)
    try:
        # Ctrl-Z is appended as one byte even to UTF-16, where it is half a character.
        text = _text_of(data, found, "strict", final=not data.endswith(_CTRL_Z.encode()))
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"This is not valid {found}. Name the right `encoding` in lineage.toml.", file, line) from None
    return Text(text, found)


def decode_start(data: bytes, encoding: str = "") -> str:
    """The text of a file's first bytes, which may end inside a character. Nothing if they are not text.

    >>> decode_start("année, durée".encode()[:-2])
    'année, dur'
    """
    found = encoding or encoding_of_start(data)
    try:
        return _text_of(data, found, "replace", final=False) if found else ""
    except UnicodeError:  # UTF-16 was named, and there is no byte order mark.
        return ""


def lines_of(text: str) -> Iterator[str]:
    r"""Each line with its line feed, one at a time.

    >>> list(lines_of("a\n\nb\fc"))
    ['a\n', '\n', 'b\x0cc']
    """
    start = 0
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        yield text[start:end]
        start = end


def decode_lines(data: bytes, encoding: str) -> Iterator[str]:
    """The `lines_of` what `decode` gives, without the whole text being held. Raises `InputError`."""
    if data.endswith((_CTRL_Z.encode(), f"{_CTRL_Z}\0".encode())):
        yield from lines_of(decode(data, encoding).text)
        return
    try:
        lines = io.TextIOWrapper(io.BytesIO(data), encoding)
        if first := lines.readline().removeprefix("\ufeff"):
            yield first
        yield from lines
    except UnicodeError:
        decode(data, encoding)  # Its error has the line.
        raise


def read_text(path: Path) -> str:
    """Raises `InputError`."""
    try:
        return decode(path.read_bytes(), file=str(path)).text
    except OSError as error:
        raise InputError(f"The file cannot be opened: {error.strerror}.", str(path)) from None


def _text_of(data: bytes, encoding: str, errors: str, *, final: bool) -> str:
    text = codecs.getincrementaldecoder(encoding)(errors).decode(data, final)
    text = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    return text.removeprefix("\ufeff").rstrip(_CTRL_Z)


def encoding_of_start(data: bytes) -> str | None:
    """The encoding of a file, or of its first bytes, which may end inside a character. None if they are not text."""
    digest = hashlib.sha256(data).digest()
    with suppress(KeyError):
        return _DETECTED[digest]
    if len(_DETECTED) >= _MOST_DETECTIONS:
        _DETECTED.clear()
    encoding = _DETECTED[digest] = _detect(data)
    return encoding


def _detect(data: bytes) -> str | None:
    import chardet  # Slow to import, and queries never need it.

    data = data.replace(_CTRL_Z.encode(), b" ")  # chardet takes it for a sign of binary data.
    if data[:2].isalpha():
        data = b" " + data  # Otherwise a header such as `BMI,âge` passes for the magic number of a bitmap.
    return chardet.detect(data, max_bytes=len(data) or 1, compat_names=False, include_encodings=_CANDIDATES)["encoding"]
