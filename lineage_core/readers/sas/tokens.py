"""The words of a statement, and ways to take them apart."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import TypeAlias

from msgspec import Struct

from lineage_core.model.regexes import lazy_regex

NAME, STRING, NUMBER, FORMAT, SIGN = "name", "string", "number", "format", "sign"

_AS_LETTERS = r"\ue000-\ue07f\u2039\u203a\u0300-\u036f"
"""The signs of a placeholder and of random text, and combining accents, which count as letters."""
_PART = rf"""(?:(?:[^\W\d]|[{_AS_LETTERS}])[\w{_AS_LETTERS}]*+|'[^'\n]*'[nN]\b|"[^"\n]*"[nN]\b)"""
_TOKEN = lazy_regex(
    rf"""(?P<format>\$[\w{_AS_LETTERS}]*\.\d*|[^\W\d][\w{_AS_LETTERS}]*+\.(?![^\W\d]|[*'"{_AS_LETTERS}])\d*)"""
    rf"""|(?P<name>{_PART}(?:\.{_PART})*)"""
    r"""|(?P<string>(?:'(?:[^']++|'')*+'|"(?:[^"]++|"")*+")(?:(?i:dt|[dtxb])\b)?)"""
    r"""|(?P<number>\d[\da-fA-F]*[xX]\b|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\.[A-Za-z_]\b)"""
    r"""|(?P<sign>--|\|\||[<>^~¬]=|<>|[^\s;])"""
)
_NAME_PART = lazy_regex(r"""'([^']*)'[nN]|"([^"]*)"[nN]|([^.]+)""")
_LONGEST_CACHED = 500
_QUOTES = frozenset("'\"")
_OPENING, _CLOSING = frozenset("([{"), frozenset(")]}")


class Token(Struct, frozen=True, gc=False):
    """A name, string, number, format or sign, with its offsets in the statement. A dotted name is one token."""

    kind: str | None
    key: str
    """In lower case."""
    text: str
    start: int
    end: int

    @property
    def parts(self) -> list[str]:
        """The parts of a dotted name, without the marks of a name literal.

        >>> tokenize("raw.'Q1 sales'n")[0].parts
        ['raw', 'Q1 sales']
        """
        return [part[part.lastindex or 0].rstrip() for part in _NAME_PART.finditer(self.text)] or [""]

    @property
    def name(self) -> str:
        """The text, or for a name literal such as `'Q1 sales'n`, the name inside it."""
        return self.parts[-1] if self.key[-2:] in ("'n", '"n') else self.text

    @property
    def value(self) -> str:
        """What a string holds; any other token as it is."""
        if self.kind != STRING:
            return self.text
        mark = self.text[0]
        return self.text[1 : self.text.rindex(mark)].replace(mark * 2, mark)


Tokens: TypeAlias = Sequence[Token]


def tokenize(text: str) -> Tokens:
    """The tokens of a statement, without its semicolon. Those of short ones are cached, since macros repeat them.

    >>> [(token.kind, token.key) for token in tokenize("PUT a.b date9.;")]
    [('name', 'put'), ('name', 'a.b'), ('format', 'date9.')]
    """
    return _cached_tokens(text) if len(text) <= _LONGEST_CACHED else _tokens(text)


def _tokens(text: str, start: int = 0) -> Tokens:
    found = _TOKEN.finditer(text, start)
    return [Token(hit.lastgroup, (word := hit[0]).lower(), word, hit.start(), hit.end()) for hit in found]


_cached_tokens = lru_cache(maxsize=4096)(_tokens)


def continued(tokens: Tokens, longer_text: str) -> Tokens:
    """As `tokenize`, given the tokens of a statement that the text starts with.

    >>> continued(tokenize("a 'b;"), "a 'b; c' d;") == tokenize("a 'b; c' d;")
    True
    """
    # A quote that was not closed may be now.
    if not tokens or any(token.key in _QUOTES for token in tokens):
        return tokenize(longer_text)
    return [*tokens, *_tokens(longer_text, tokens[-1].end)]


def key_at(tokens: Tokens, index: int) -> str:
    """The key of the token at a position, or nothing if that is out of range."""
    return tokens[index].key if 0 <= index < len(tokens) else ""


def is_bracket(tokens: Tokens, index: int) -> bool:
    """Whether a bracket of any kind opens at this position."""
    return key_at(tokens, index) in _OPENING


def closing(tokens: Tokens, index: int) -> int:
    """The position of the bracket that closes the one here; the end, if none does."""
    depth = 0
    for position in range(index, len(tokens)):
        key = tokens[position].key
        if key in _OPENING:
            depth += 1
        elif key in _CLOSING:
            depth -= 1
            if not depth:
                return position
    return len(tokens)


def outermost(tokens: Tokens, start: int = 0) -> Iterator[tuple[int, str]]:
    """The positions and keys of the tokens outside brackets, and of each opening bracket."""
    depth = 0
    for position in range(start, len(tokens)):
        key = tokens[position].key
        if not depth:
            yield position, key
        if key in _OPENING:
            depth += 1
        elif depth and key in _CLOSING:
            depth -= 1


def find(tokens: Tokens, keys: Collection[str], start: int = 0) -> int:
    """The position of the first of these keys outside brackets; the end, if there is none."""
    return next((position for position, key in outermost(tokens, start) if key in keys), len(tokens))


def split(tokens: Tokens, key: str = ",") -> list[Tokens]:
    """The runs of tokens between the separators that stand outside brackets. Empty runs are left out."""
    cuts = [-1, *(position for position, found in outermost(tokens) if found == key), len(tokens)]
    return [tokens[first + 1 : last] for first, last in itertools.pairwise(cuts) if last > first + 1]


def settings(tokens: Tokens) -> dict[str, Tokens]:
    """Each `name=` with its tokens up to the next. Brackets around a whole value are left on."""
    starts = [at - 1 for at, key in outermost(tokens) if key == "=" and at and tokens[at - 1].kind == NAME]
    return {tokens[at].key: tokens[at + 2 : end] for at, end in zip(starts, [*starts[1:], len(tokens)], strict=False)}


def unbracketed(tokens: Tokens) -> Tokens:
    """What is inside the round bracket that the tokens start with; all of them, if they start otherwise."""
    return tokens[1 : closing(tokens, 0)] if key_at(tokens, 0) == "(" else tokens
