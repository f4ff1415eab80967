"""Strings that remember which parts of which templates they were put together from.

The record lies beside the characters and never among them, so a template computes just what it would without it. A
string that Python makes from a traced one is plain, and counts as written at the `{{ ... }}` that prints it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from lineage_core.model import Call, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText, Origin, Piece, Shown

_HOLDS_A_STATEMENT = lazy_regex(r"(?i)\b(?:select|insert|update|delete|merge|create)\s")


class Printed(NamedTuple):
    """Text that one place in a template put out."""

    text: str
    """If it is traced, it was made elsewhere, and this place is the call that brought it here."""
    template: MappedText
    start: int
    end: int
    under: tuple[Span, ...]
    label: str = ""
    """What the expression calls or names. It is empty for the template's own text."""


class Traced(str):
    """A string with its parts. To a template it is a string like any other."""

    __slots__ = ("_parts", "_skipped")
    _parts: Sequence[Printed | str]
    _skipped: int
    """How many characters of the parts were cut from its start."""

    def __new__(cls, text: str, parts: Sequence[Printed | str] | None = None, skipped: int = 0) -> Traced:
        """With no parts it has no trace, as when the sandbox makes one for the result of `format`."""
        traced = super().__new__(cls, text)
        traced._parts, traced._skipped = (text,) if parts is None else parts, skipped
        return traced

    def __str__(self) -> str:
        return self

    def __deepcopy__(self, memo: object) -> Traced:
        return self


def printed(part: Printed) -> Traced:
    """The text of one part."""
    return Traced(part.text, (part,))


def concatenated(texts: Iterable[str]) -> str:
    """Texts in a row."""
    parts = [text for text in texts if text]
    whole = "".join(parts)
    return Traced(whole, parts) if any(isinstance(part, Traced) for part in parts) else whole


def retraced(result: object, original: object) -> object:
    """Keep the trace through a filter or method that only trims a text, or only changes its letter case."""
    if isinstance(original, Traced) and type(result) is str:
        skipped = 0 if result.lower() == original.lower() and len(result) == len(original) else original.find(result)
        if skipped >= 0:
            return Traced(result, (original,), skipped)
    return result


class _ReachedOrigin(Struct, frozen=True):
    """A template's origin, with the calls and conditions through which a rendering came to it."""

    written: Origin
    via: tuple[Call, ...]
    under: tuple[Span, ...]
    fragment: tuple[Call, ...] = ()
    """The macros that gave the text, if it counts as written at their call. Each has the span of its own text."""

    def span(self, start: int, end: int) -> Span:
        span = self.written.span(start, end)
        return replace(span, via=(*self.via, *self.fragment), under=(*span.under, *self.under))


class _Route(NamedTuple):
    via: tuple[Call, ...] = ()
    under: tuple[Span, ...] = ()
    printer: Printed | None = None
    """The innermost `{{ ... }}` around a part, at which plain strings count as written."""
    outer: tuple[Call, ...] = ()
    """The calls that led to the printer."""
    fragment: tuple[Call, ...] = ()
    """The macro of the call at `written`, and those inside it, each with the span of its own text."""
    written: Piece[Origin] | None = None
    """The call at which everything inside it counts as written, if there is one."""


def mapped(text: str, template: MappedText) -> MappedText:
    """The output of a template, with the place of each character.

    A macro that gives a part of a query, such as an expression, is proved by the line that calls it. One that gives
    whole queries is proved by its own lines, since the call would say little about any one column.
    """
    pieces: list[Piece[Origin]] = []
    whole = Printed("", template, 0, len(template.text), (), "template")
    # Each entry has a part, the range of it that is in the output, and the offset of that range in the output.
    waiting: list[tuple[Printed | str, int, int, int, _Route]] = [(text, 0, len(text), 0, _Route(printer=whole))]
    while waiting:
        part, start, end, offset, route = waiting.pop()
        if isinstance(part, Traced):
            waiting += reversed(_parts_within(part, start, end, offset, route))
        elif isinstance(part, Printed) and isinstance(part.text, Traced):
            waiting.append((part.text, start, end, offset, _through(part, route)))
        elif isinstance(part, Printed):
            route = route._replace(under=_under(route, part)) if part.under else route
            pieces += _pieces(text[offset : offset + end - start], part, start, route)
        elif route.printer:
            pieces += _pieces(text[offset : offset + end - start], route.printer, 0, route._replace(via=route.outer))
    return MappedText(pieces, Shown.ALWAYS) if pieces else template.slice(0, 0)


def _through(part: Printed, route: _Route) -> _Route:
    """The route into the text that a call brought."""
    under = _under(route, part)
    if route.written:
        return route._replace(under=under, fragment=(*route.fragment, *_as_fragment(part)))
    is_expression = part.template.text.startswith("{{", part.start)
    if is_expression and not _HOLDS_A_STATEMENT.search(part.text):
        written = part.template.slice(part.start, part.end).pieces[0]
        return _Route(route.via, under, part, route.via, _as_fragment(part), written)
    # The body of a `call` or `filter` block is the template's own text.
    if not is_expression and not part.template.text[part.start : part.end].strip("{%-+ \n").startswith("include"):
        return _Route(route.via, under, part, route.via)
    call = Call(part.label, replace(part.template.span(part.start, part.end), via=(), under=()))
    return _Route((*route.via, call), under, part, route.via)


def _as_fragment(call: Printed) -> tuple[Call, ...]:
    """The macro or block that made a call's text, from the first place that added to it through the last."""
    places, waiting = list[Printed](), list[Printed | str]([call.text])
    while waiting:
        part = waiting.pop()
        if isinstance(part, Traced):
            waiting += part._parts
        elif isinstance(part, Printed) and part.text.strip():
            places.append(part)
    if not places:
        return ()
    template = places[-1].template
    own = [place for place in places if place.template is template]
    span = template.span(min(place.start for place in own), max(place.end for place in own))
    return (Call(call.label, replace(span, text=None, via=(), under=())),)


def _under(route: _Route, part: Printed) -> tuple[Span, ...]:
    return tuple(dict.fromkeys((*route.under, *part.under))) if part.under else route.under


def _parts_within(
    text: Traced, start: int, end: int, offset: int, route: _Route
) -> list[tuple[Printed | str, int, int, int, _Route]]:
    found, position = [], -text._skipped
    for part in text._parts:
        length = len(part.text if isinstance(part, Printed) else part)
        first, last = max(start, position), min(end, position + length)
        if first < last:
            found.append((part, first - position, last - position, offset + first - start, route))
        position += length
    return found


def _pieces(text: str, part: Printed, skipped: int, route: _Route) -> list[Piece[Origin]]:
    if route.written:
        written = route.written
        origin = _ReachedOrigin(written.origin, (*written.origin.via, *route.via), route.under, route.fragment)
        return [Piece(text, origin, written.start, written.end, False)]
    if part.label:
        written = part.template.slice(part.start, part.end).pieces[0]
        return [Piece(text, _reached(written.origin, route), written.start, written.end, False)]
    pieces, done = list[Piece[Origin]](), 0
    for piece in part.template.slice(part.start + skipped, part.start + skipped + len(text)).pieces:
        own_text = text[done : done + len(piece.text)]
        pieces.append(Piece(own_text, _reached(piece.origin, route), piece.start, piece.end, piece.verbatim))
        done += len(own_text)
    return pieces


def _reached(origin: Origin, route: _Route) -> Origin:
    return _ReachedOrigin(origin, (*origin.via, *route.via), route.under) if route.via or route.under else origin
