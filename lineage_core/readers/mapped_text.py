r"""Text that knows where each of its characters was written, however it is sliced, edited and joined.

Code is often not parsed as it is written: a macro is expanded, a placeholder is filled, a string is unescaped. The
parser then reports offsets in the new text, and `MappedText.span` turns them into the lines that prove a hop.

>>> file = MappedText.of(Text("-- Daily load\nSELECT *\nFROM ${table}"))
>>> query = file.slice(14).edit([(14, 22, "orders")], Shown.ACROSS_PIECES)
>>> query.text
'SELECT *\nFROM orders'
>>> name, whole = query.span(14, 20), query.span()
>>> name.start_line, file.text[name.start : name.end]
(3, '${table}')
>>> whole.start_line, whole.end_line, whole.text
(2, 3, 'SELECT *\nFROM orders')
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from typing import Generic, Protocol, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from lineage_core.model import Call, Span
from lineage_core.model.text import Text
from lineage_core.readers.placeholders import revealed

Edit = tuple[int, int, str]
"""Two offsets, and the text to put between them."""


class Origin(Protocol):
    """Where pieces were written, and how the reader came there."""

    @property
    def via(self) -> tuple[Call, ...]:
        """The macro calls and includes that led here, outermost first."""

    def span(self, start: int, end: int) -> Span:
        """The span of a range, with its calls and the conditions under which it runs."""


class FileOrigin(Struct, frozen=True):
    """A source file, in which a range is two offsets."""

    text: Text
    source: int = 0
    """The file's position among the program's sources."""
    via: tuple[Call, ...] = ()
    under: tuple[Span, ...] = ()

    def span(self, start: int, end: int) -> Span:
        """The characters from `start` up to `end`."""
        span = self.text.span(start, end, self.source)
        return replace(span, via=self.via, under=self.under) if self.via or self.under else span


class LineOrigin(Struct, frozen=True):
    """A source file in which only lines can be told, such as a template that another tool has rendered."""

    source: int = 0
    via: tuple[Call, ...] = ()

    def span(self, start: int, end: int) -> Span:
        """The whole lines from `start` up to `end`, counted from 0."""
        return Span(start + 1, max(start + 1, end), source=self.source, via=self.via)


class _FixedOrigin(Struct, frozen=True):
    """One span, whatever range is asked for."""

    whole: Span
    via: tuple[Call, ...]

    def span(self, start: int, end: int) -> Span:
        return self.whole


_Origin_co = TypeVar("_Origin_co", bound=Origin, covariant=True)


class Piece(Struct, Generic[_Origin_co], frozen=True, gc=False):
    """A run of text, and the range of its origin that it came from."""

    text: str
    origin: _Origin_co
    start: int
    end: int
    verbatim: bool
    """Whether each character has its own place in the range. Otherwise each stands for the whole range."""

    def range_of(self, start: int, end: int) -> tuple[int, int]:
        """The range of the origin that lies behind two offsets of this piece's text."""
        if self.verbatim and len(self.text) == self.end - self.start:
            return self.start + start, self.start + end
        return self.start, self.end


class Shown(IntEnum):
    """Which spans carry their text, so that evidence can show it beside the lines of the file."""

    NEVER = 0
    """The file shows it well enough. This suits a repair that is only made for the parser."""
    ACROSS_PIECES = 1
    """Those that cover several pieces, as a query that is put together from strings does."""
    ALWAYS = 2
    """All of them, as in an expanded macro or a compiled model."""


class MappedText:
    """Text, and the pieces that it is made of. It never changes: each method gives a new one.

    Pieces are flat. After any number of edits, a piece still points straight at its origin.
    """

    __slots__ = ("_offset", "_pieces", "_starts", "shown", "text")

    def __init__(self, pieces: Sequence[Piece[Origin]], shown: Shown = Shown.NEVER) -> None:
        """There must be a piece, if only an empty one, so that even empty text has a place."""
        text, starts = "", []
        for piece in pieces:
            starts.append(len(text))
            text += piece.text
        self.text, self.shown = text, shown
        # Parsers slice far more than they edit, so a slice shares the pieces of the whole and only keeps an offset.
        self._pieces, self._starts, self._offset = pieces, starts, 0

    @staticmethod
    def of(
        file: Text,
        source: int = 0,
        via: tuple[Call, ...] = (),
        *,
        under: tuple[Span, ...] = (),
        text: str | None = None,
    ) -> MappedText:
        """A whole file. `text` is read in its place, and must keep its offsets, as blanking a comment does."""
        text = file.text if text is None else text
        return MappedText([Piece(text, FileOrigin(file, source, via, under), 0, len(text), True)])

    @staticmethod
    def at(span: Span, text: str, shown: Shown = Shown.NEVER) -> MappedText:
        """Text of which every part counts as written at one span, such as a query in a JSON record.

        >>> span = MappedText.at(Span(7, 9), "SELECT a FROM t", Shown.ALWAYS).span(7, 8)
        >>> span.start_line, span.end_line, span.text
        (7, 9, 'a')
        """
        return MappedText([Piece(text, _FixedOrigin(span, span.via), 0, 0, False)], shown)

    @staticmethod
    def join(parts: Sequence[MappedText], shown: Shown = Shown.NEVER) -> MappedText:
        """One or more texts in a row. The result shows at least as much as `shown`, and as any part does.

        >>> file = MappedText.of(Text("'DROP ' || 'TABLE t'"))
        >>> MappedText.join([file.slice(1, 6), file.slice(12, 19)], Shown.ACROSS_PIECES).span().text
        'DROP TABLE t'
        """
        filled = [part for part in parts if part.text] or parts[:1]
        if len(filled) == 1:
            return filled[0]
        pieces: list[Piece[Origin]] = []
        for part in filled:
            its_pieces = part.pieces
            pieces += its_pieces
            # A slice that lies within one piece reads as it was written, whatever happened around it.
            if len(its_pieces) > 1 or part.shown is Shown.ALWAYS:
                shown = max(shown, part.shown)
        return MappedText(pieces, shown)

    @property
    def pieces(self) -> list[Piece[Origin]]:
        """The pieces in order. Their texts add up to `text`."""
        start, end = self._offset, self._offset + len(self.text)
        first, last = self.index_at(0), self.index_at(max(0, len(self.text) - 1))
        if first == last:
            return [_clipped(self._pieces[first], start - self._starts[first], end - self._starts[first])]
        pieces = list(self._pieces[first : last + 1])
        pieces[-1] = _clipped(pieces[-1], 0, end - self._starts[last])
        pieces[0] = _clipped(pieces[0], start - self._starts[first], len(pieces[0].text))
        return pieces

    def index_at(self, offset: int) -> int:
        """Which of the pieces given to the constructor holds the character at an offset."""
        return bisect_right(self._starts, self._offset + offset) - 1

    def slice(self, start: int, end: int | None = None) -> MappedText:
        """The part `text[start:end]`. Only `end` may be negative."""
        part = MappedText.__new__(MappedText)
        part.text, part.shown = self.text[start:end], self.shown
        part._pieces, part._starts = self._pieces, self._starts
        part._offset = self._offset + (start if part.text else min(start, len(self.text)))
        return part

    def read_as(self, text: str) -> MappedText:
        """With other characters at the same offsets, as when a comment is blanked.

        >>> MappedText.of(Text("a\\n-- b")).read_as("a\\n    ").span(2, 4).start_line
        2
        """
        pieces, done = [], 0
        for piece in self.pieces:
            pieces.append(replace(piece, text=text[done : done + len(piece.text)]))
            done += len(piece.text)
        return MappedText(pieces, self.shown)

    def standing_for(self, text: str, start: int = 0, end: int | None = None) -> MappedText:
        """Other text, all of which counts as written where a range of this one was."""
        return MappedText.at(self.span(start, end), text)

    def edit_parts(self, edits: Iterable[Edit]) -> list[MappedText]:
        """What `edit` joins: kept and new text in turn."""
        parts, done = list[MappedText](), 0
        for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
            if start >= done:
                parts += self.slice(done, start), self.standing_for(text, start, end)
                done = end
        return [*parts, self.slice(done)]

    def edit(self, edits: Iterable[Edit], shown: Shown = Shown.NEVER) -> MappedText:
        """With ranges replaced. New text stands for what it replaces. An edit that overlaps an earlier one is left out.

        >>> MappedText.of(Text("it''s")).edit([(2, 4, "'"), (0, 0, "so ")]).text
        "so it's"
        """
        return MappedText.join(self.edit_parts(edits), shown)

    def span(self, start: int = 0, end: int | None = None) -> Span:
        """Where a range of the text was written, with its text if `shown` asks for that."""
        if end is None:
            end = len(self.text)
        starts, offset = self._starts, self._offset
        index = bisect_right(starts, offset + start) - 1
        if index + 1 == len(starts) or offset + end <= starts[index + 1]:
            piece, shift = self._pieces[index], offset - starts[index]
            span = piece.origin.span(*piece.range_of(start + shift, end + shift))
            is_shown = self.shown is Shown.ALWAYS and span.text is None
        else:
            span = _span_between(self._head(start), self._tail(end))
            is_shown = self.shown is not Shown.NEVER or span.text is not None
        return replace(span, text=revealed(self.text[start:end])) if is_shown else span

    def span_maker(self) -> Callable[[int, int], Span]:
        """A function that does what `span` does for two offsets, and is quicker where a file has the text as it is."""
        piece = self._pieces[0]
        origin, shift = piece.origin, piece.start + self._offset
        is_as_written = piece.verbatim and len(piece.text) == piece.end - piece.start and self.shown is not Shown.ALWAYS
        if len(self._pieces) > 1 or not is_as_written:
            return self.span
        return lambda start, end: origin.span(shift + start, shift + end)

    def span_through(self, start: int, last: MappedText) -> Span:
        """From an offset of this text to the end of a later one, as if they were joined. No text is added to it."""
        return _span_between(self._head(start), last._tail(len(last.text)))

    def _head(self, start: int) -> _Range:
        """The origin and range of what lies from an offset to the end of its piece."""
        index = bisect_right(self._starts, self._offset + start) - 1
        piece = self._pieces[index]
        return piece.origin, piece.range_of(self._offset + start - self._starts[index], len(piece.text))

    def _tail(self, end: int) -> _Range:
        """The origin and range of what lies before an offset, back to the start of its piece."""
        index = max(0, bisect_left(self._starts, self._offset + end) - 1)
        piece = self._pieces[index]
        return piece.origin, piece.range_of(0, self._offset + end - self._starts[index])


_Range = tuple[Origin, tuple[int, int]]


def _clipped(piece: Piece[Origin], start: int, end: int) -> Piece[Origin]:
    if start == 0 and end == len(piece.text):
        return piece
    return Piece(piece.text[start:end], piece.origin, *piece.range_of(start, end), piece.verbatim)


def _span_between(head: _Range, tail: _Range) -> Span:
    """From one range through another, in the innermost code that holds both.

    If text starts in a program and ends in a macro, the span runs to the end of the macro's call. If it ends in another
    file or further up, as when a string is appended to one that was assigned later, the span is the first range alone.
    """
    (first, first_range), (last, last_range) = head, tail
    if first is last and first_range[0] < last_range[1]:
        return first.span(first_range[0], last_range[1])
    start, end = first.span(*first_range), last.span(*last_range)
    depth = _shared_calls(first.via, last.via)
    opening = first.via[depth].span if depth < len(first.via) else start
    closing = last.via[depth].span if depth < len(last.via) else end
    if closing.source != opening.source or (closing.end_line, closing.end) < (opening.end_line, opening.end):
        closing = opening
    text, via = start.text or end.text, first.via[:depth]
    # A span may name a macro that its origin does not, if the macro's text counts as written at the call.
    for origin, span in ((last, end), (first, start)):
        if len(origin.via) == depth < len(span.via):
            via = span.via
    return replace(opening, end_line=closing.end_line, end=closing.end, text=text, via=via, under=start.under)


def _shared_calls(first: tuple[Call, ...], last: tuple[Call, ...]) -> int:
    """How many calls two chains start with in common."""
    shorter = min(len(first), len(last))
    if first is last or first[:shorter] == last[:shorter]:
        return shorter
    # Two rounds of a loop make equal calls, and text that runs from one into the other lies in neither.
    return next(depth for depth in range(shorter) if first[depth] is not last[depth])
