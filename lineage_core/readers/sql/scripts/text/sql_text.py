"""A piece of SQL that can be searched, cut and reworded, and still say where each part of it was written."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from lineage_core.model import Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dialects import Dialect
from lineage_core.readers.mapped_text import Edit, MappedText, Shown
from lineage_core.readers.sql.scripts.text.masks import Masker, flattened

_NAME_PART = lazy_regex(r'"((?:[^"]|"")*)"|`([^`]*)`|\[((?:[^\]]|\]\])*)\]|([^.\s]+)|(?<=\.)(?=\.)')
_OPENING_QUOTE = lazy_regex(r"""[A-Za-z]?(\$\w*\$|'''(?=.*'''\Z)|\"\"\"|['"])""", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": " "}


class SqlText:
    """A `MappedText` with three more views of it. All have the same length, so one offset fits them all.

    >>> from lineage_core.model.text import Text
    >>> from lineage_core.readers.dialects import DIALECTS
    >>> from lineage_core.readers.sql.scripts.text.masks import form, masker_for
    >>> sql = SqlText(MappedText.of(Text("call/**/ s.Log('a,b', f(1, 2))")), masker_for(DIALECTS["postgres"]))
    >>> print(sql.bare, sql.mask, sql.flat, sep="|\\n")
    call     s.Log('a,b', f(1, 2))|
    CALL     S.LOG('___', F(1, 2))|
    CALL     S.LOG(              )

    Search a mask, and then take the parts that were found from the text itself.

    >>> match = form("CALL <routine>").match(sql.mask)
    >>> sql.group(match, "routine").name()
    ['s', 'Log']
    >>> [argument.value() for argument in sql.cut(match.end()).unwrapped().split()]
    ['a,b', 'f(1, 2)']
    """

    __slots__ = ("_flat", "_masked", "mapped", "masker", "text")

    def __init__(self, mapped: MappedText, masker: Masker) -> None:
        self.mapped, self.text, self.masker = mapped, mapped.text, masker
        self._masked: tuple[str, str] | None = None
        self._flat = ""

    def __bool__(self) -> bool:
        """Whether it has anything but white space and comments."""
        return bool(self.mask.strip())

    @property
    def dialect(self) -> Dialect:
        """The dialect whose quotes and comments it has."""
        return self.masker.dialect

    @property
    def mask(self) -> str:
        """The text in upper case, with comments blanked and the insides of quotes hidden."""
        self._masked = self._masked or self.masker.mask(self.text)
        return self._masked[0]

    @property
    def bare(self) -> str:
        """The text with only its comments blanked. This is what the parser is given."""
        self._masked = self._masked or self.masker.mask(self.text)
        return self._masked[1]

    @property
    def flat(self) -> str:
        """The mask with the insides of brackets blanked, in which a search finds only the outermost clauses."""
        self._flat = self._flat or flattened(self.mask)
        return self._flat

    @property
    def span(self) -> Span:
        """Where the whole of it was written."""
        return self.mapped.span()

    def raw(self, start: int, end: int | None = None) -> SqlText:
        """Exactly `text[start:end]`. It is masked afresh, as the inside of a string must be."""
        return SqlText(self.mapped.slice(start, end), self.masker)

    def cut(self, start: int, end: int | None = None) -> SqlText:
        """The part between two offsets, without the white space and comments around it."""
        padded = self.mask[start:end]
        mask = padded.lstrip()
        start += len(padded) - len(mask)
        mask = mask.rstrip()
        end = start + len(mask)
        part = SqlText(self.mapped.slice(start, end), self.masker)
        part._masked = mask, self.bare[start:end]
        return part

    def group(self, match: re.Match[str], name: str | int = 0) -> SqlText:
        """The part that a pattern matched in one of the views. It is empty if the group took no part in the match."""
        start, end = match.span(name)
        return self.cut(max(start, 0), max(end, 0))

    def split(self, separator: str = ",") -> list[SqlText]:
        """The parts between the matches of a pattern outside brackets. Empty parts are left out."""
        parts, start = [], 0
        for match in re.finditer(separator, self.flat):
            parts.append(self.cut(start, match.start()))
            start = match.end()
        parts.append(self.cut(start))
        return [part for part in parts if part]

    def unwrapped(self) -> SqlText:
        """Without any brackets around the whole."""
        inner = self
        while inner.mask.startswith("(") and inner.flat.find(")") == len(inner.text) - 1:
            inner = inner.cut(1, -1)
        return inner

    def standing_for(self, text: str) -> SqlText:
        """Other text, all of which counts as written where this was."""
        return SqlText(self.mapped.standing_for(text), self.masker)

    def edited(self, edits: Iterable[Edit]) -> SqlText:
        """With ranges replaced by other text. An edit that overlaps an earlier one is left out."""
        return SqlText(self.mapped.edit(edits), self.masker)

    def without(self, match: re.Match[str], name: str | int = 0) -> SqlText:
        """With a space in the place of what a pattern matched."""
        return self.edited([(*match.span(name), " ")])

    def prefixed(self, prefix: str) -> SqlText:
        """With other text before it, such as the SELECT that makes an expression a query."""
        return self.edited([(0, 0, prefix)])

    def name(self) -> list[str]:
        """The parts of a dotted name, without quotes. The schema that `sales..orders` leaves out is the default one."""
        omitted = self.dialect.default_schema
        matches = _NAME_PART.finditer(self.bare)
        parts = [match[match.lastindex].replace('""', '"') if match.lastindex else omitted for match in matches]
        if self.masker.dialect.quotes_span_dots:
            return ".".join(parts).split(".")
        return parts or [""]

    def string(self) -> list[SqlText]:
        """The content of a string literal, in pieces that are cut at its escapes. Other text is given back whole."""
        opening = _OPENING_QUOTE.match(self.text)
        if opening is None:
            return [self]
        prefix, quote = opening[0][0].upper(), opening[1]
        if prefix == "Q":  # Oracle's q'[...]' has one more delimiter at each end.
            return [self.raw(opening.end() + 1, -len(quote) - 1)]
        inside = self.raw(opening.end(), -len(quote))
        if quote.startswith("$") or prefix == "R":
            return [inside]
        escape = quote + quote
        if self.dialect.backslash_escapes or prefix == "E":
            escape += r"|\\."
        edits = [
            (*match.span(), _ESCAPES.get(match[0][-1], match[0][-1])) for match in re.finditer(escape, inside.text)
        ]
        return [SqlText(part, self.masker) for part in inside.mapped.edit_parts(edits)]

    def value(self) -> str:
        """What a string literal says, without its quotes and escapes."""
        return "".join(piece.text for piece in self.string())


def joined(pieces: Sequence[SqlText], *, generated: bool = False) -> SqlText:
    """The pieces in a row. With `generated`, a span across several of them carries its text, since no file has it."""
    filled = [piece for piece in pieces if piece.text] or pieces[:1]
    if len(filled) == 1:
        return filled[0]  # It may have been masked already.
    shown = Shown.ACROSS_PIECES if generated else Shown.NEVER
    return SqlText(MappedText.join([piece.mapped for piece in filled], shown), filled[0].masker)
