"""Statements as SAS sees them after macro expansion, each mapped back to where its text was written."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from lineage_core.model import Call, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.lookup import SourceFile
from lineage_core.readers.mapped_text import MappedText, Piece, Shown
from lineage_core.readers.placeholders import revealed
from lineage_core.readers.sas.deciders import Deciders, joined
from lineage_core.readers.sas.macros.quoting import unmasked
from lineage_core.readers.sas.macros.random_text import shown
from lineage_core.readers.sas.tokens import Token, continued

_VALUE_SIGN = lazy_regex(r"""'[^']*'|"[^"]*"|;""")
_STEP_START = lazy_regex(r"\s*(?:data|proc)\s+(?![\s=])|\s*(?:data|proc)\s+\Z", re.IGNORECASE)
_BLANK_LINES = lazy_regex(r"\n(?:[ \t]*\n)+")
MOST_CONDITIONS = 6
"""How many of the innermost unknown conditions a span lists."""
_MOST_TEXT = 14_000
"""How much expanded text a span keeps: a little more than a snippet shows."""
_MOST_STATEMENTS_SHOWN = 2_000


class SasOrigin(Struct, frozen=True):
    """The `Origin` of SAS text: its file, the calls that led there, and the unknown macro conditions around it."""

    source: SourceFile
    via: tuple[Call, ...] = ()
    under: tuple[Span, ...] = ()
    """The macro conditions that were not known."""
    branches: tuple[tuple[int, int], ...] = ()
    """For each such %IF: its number in the program, and which side this is."""
    fixed: tuple[int, int] | None = None
    """While a value is scanned again, its offsets mean nothing in the file. These are those of what gave the value."""
    deciders: Deciders = ()
    """The data that those conditions tested."""

    def on(self, sides: Iterable[tuple[int, int]], under: tuple[Span, ...]) -> SasOrigin:
        """The same place on further sides of unknown conditions. `under` replaces the list of conditions."""
        return replace(self, under=under, branches=(*self.branches, *sides))

    def place(self, start: int, end: int) -> Span:
        """The span of two offsets, without calls and conditions."""
        return self.source.text.span(*(self.fixed or (start, end)), self.source.position)

    def span(self, start: int, end: int) -> Span:
        """The span of two offsets, with the calls and conditions."""
        place = self.place(start, end)
        return replace(place, via=self.via, under=self.under) if self.via or self.under else place


class Statement:
    """One statement, up to and including its semicolon, which is its last piece."""

    def __init__(self, pieces: Sequence[Piece[SasOrigin]], first_tokens: Sequence[Token] = ()) -> None:
        """`first_tokens` are those of a statement that it starts with."""
        self.pieces = pieces
        self.origin = pieces[0].origin
        """The origin of its first word."""
        self.generated = False
        """Whether macro code had a hand in its text, so that no file shows it as it runs."""
        for piece in pieces:
            if not piece.verbatim or piece.origin is not self.origin:
                self.generated = True
        self.mapped = MappedText(pieces, Shown.ALWAYS if self.generated else Shown.NEVER)
        self.text = self.mapped.text
        self.tokens = continued(first_tokens, self.text)
        self.word = self.tokens[0].key if self.tokens else ""
        if self.generated and len(pieces) > 2:
            self.origin = pieces[self.mapped.index_at(self.tokens[0].start) if self.tokens else -1].origin

    def extended(self, other: Statement) -> Statement:
        """This statement and the next as one, for SQL in which a semicolon came too early."""
        return Statement([*self.pieces, *other.pieces], self.tokens)

    @property
    def sides(self) -> dict[int, int]:
        """The side of each unknown %IF that the statement starts on."""
        return dict(self.origin.branches)

    @property
    def under(self) -> tuple[Span, ...]:
        """The unknown macro conditions that the statement starts under."""
        return self.origin.under

    def deciders(self, tokens: Sequence[Token] = (), known: Deciders = ()) -> Deciders:
        """The data that decided the text of these tokens, or of the whole statement, other than that `known`."""
        pieces = self.pieces[:-1]
        if tokens:
            pieces = self.pieces[self.mapped.index_at(tokens[0].start) : self.mapped.index_at(tokens[-1].end - 1) + 1]
        # Nearly all the pieces of a step have the very same deciders.
        groups = [p.origin.deciders for p in pieces if p.origin.deciders is not known and not p.text.isspace()]
        return joined(known, *{id(group): group for group in groups}.values())[len(known) :] if groups else ()

    def span_of(self, tokens: Sequence[Token]) -> Span:
        """Where some of its tokens were written. With none, the whole statement."""
        if not tokens:
            return self.span
        span = self.mapped.span(tokens[0].start, tokens[-1].end)
        return replace(span, text=span.text[:_MOST_TEXT]) if span.text and len(span.text) > _MOST_TEXT else span

    @property
    def span(self) -> Span:
        """From its first word to its semicolon."""
        return span_over([self])


def span_over(statements: Sequence[Statement]) -> Span:
    """From the first word of one statement to the end of the last, with the expanded text if macros made any."""
    first = statements[0]
    start = first.tokens[0].start if first.tokens else 0
    span = first.mapped.span_through(start, statements[-1].mapped)
    origin = first.origin
    if not origin.via and all(statement.origin is origin and not statement.generated for statement in statements):
        return span
    text = "".join(statement.text for statement in statements[:_MOST_STATEMENTS_SHOWN])[start:]
    # Macro statements leave many blank lines behind.
    text = _BLANK_LINES.sub("\n", text[: 2 * _MOST_TEXT])
    return replace(span, text=revealed(text[:_MOST_TEXT]))


class StatementBuilder:
    """Gathers the text that the macro processor gives out, and hands on a statement at each semicolon."""

    def __init__(self, take: Callable[[Statement], None], step_starts: Callable[[SasOrigin], None]) -> None:
        """`step_starts` is called at the word DATA or PROC, since the step before runs before the rest is expanded."""
        self._take, self._step_starts = take, step_starts
        self._pieces: list[Piece[SasOrigin]] = []
        self.is_empty = True
        """Whether the unfinished statement has nothing but space so far."""

    def add(self, text: str, origin: SasOrigin, start: int, end: int, verbatim: bool) -> None:
        """Add text that does not end the statement."""
        if self.is_empty and text and not text.isspace():
            self.is_empty = False
            if _STEP_START.match(text):
                self._step_starts(origin)
        self._pieces.append(Piece(text if text.isascii() else shown(unmasked(text)), origin, start, end, verbatim))

    def add_value(self, value: str, origin: SasOrigin, start: int, end: int, *, quoted: bool) -> None:
        """Add the value of a variable or function. A semicolon in it ends the statement, unless it is in quotes."""
        done = 0
        if ";" in value and not quoted:
            for sign in _VALUE_SIGN.finditer(value):
                if sign[0] == ";":
                    self.add(value[done : sign.start()], origin, start, end, False)
                    self.end(origin, start, end, verbatim=False)
                    done = sign.end()
        self.add(value[done:], origin, start, end, False)

    def begun(self) -> list[Piece[SasOrigin]]:
        """What there is of an unfinished statement."""
        return [] if self.is_empty else self._pieces[:]

    @property
    def is_inside_word(self) -> bool:
        """Whether more text would go on with a name, as it would after `data lib.`."""
        last = next((piece.text[-1] for piece in reversed(self._pieces) if piece.text), " ")
        return last.isalnum() or last in "._"

    def start_side(self, begun: Sequence[Piece[SasOrigin]], origin: SasOrigin, at: int) -> None:
        """One side of an unknown %IF goes on with a statement, even if the other side has finished it."""
        if self.is_empty or self._pieces[0] is not begun[0]:
            self._pieces += on_sides(begun, origin.branches[-1:], origin.under)
            self.is_empty = False
        # An empty piece records that this side exists, even if it gives no text.
        self._pieces.append(Piece("", origin, at, at + 1, False))

    def discard(self) -> None:
        """Drop the unfinished statement."""
        self._pieces, self.is_empty = [], True

    def end(self, origin: SasOrigin, start: int, end: int, *, verbatim: bool = True) -> None:
        """Finish the statement with the semicolon between these offsets. They are equal if it is only implied."""
        pieces = [] if self.is_empty else self._pieces
        self.discard()
        pieces.append(Piece(";", origin, start, end, verbatim and start < end))
        self._take(Statement(pieces))


def on_sides(
    pieces: Iterable[Piece[SasOrigin]], sides: Collection[tuple[int, int]], under: tuple[Span, ...]
) -> list[Piece[SasOrigin]]:
    """The pieces as they are on further sides of unknown conditions."""
    return [replace(piece, origin=piece.origin.on(sides, under)) for piece in pieces]
