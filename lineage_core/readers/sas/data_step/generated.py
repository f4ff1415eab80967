"""Text that a DATA step puts together, with a mark for each part that comes from data."""

from __future__ import annotations

from msgspec.structs import replace

from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.unfollowed import UNKNOWN_TEXT

_JOINING = frozenset({"cat", "cats", "catt"})
_KEEPING = frozenset({"trim", "trimn", "left", "strip", "compbl", "upcase", "lowcase"})
_POINTERS = ("@", "+", "#")


def text_of(expression: t.Tokens) -> str:
    """The text that an expression gives, as far as its literals show it.

    >>> text_of(t.tokenize("cats('set raw.', name) || ';'")) == f"set raw.{UNKNOWN_TEXT};"
    True
    """
    joined = [replace(token, key="||") if token.key == "!" else token for token in expression]
    return "".join(map(_term, t.split(joined, "||")))


def _term(tokens: t.Tokens) -> str:
    first = tokens[0]
    if len(tokens) == 1 and first.kind in (t.STRING, t.NUMBER):
        return first.value
    if t.key_at(tokens, 1) == "(" and t.closing(tokens, 1) == len(tokens) - 1:
        parts = [text_of(argument) for argument in t.split(tokens[2:-1])]
        if parts and first.key in _KEEPING:
            return parts[0]
        if first.key in _JOINING:
            return "".join(parts)
        if parts and first.key == "catx":
            return parts[0].join(parts[1:])
    return UNKNOWN_TEXT


def line_of(put: t.Tokens) -> str:
    """What a PUT statement writes.

    >>> line_of(t.tokenize("put @3 'set raw.' name $32. ';'")) == f"set raw.{UNKNOWN_TEXT};"
    True
    """
    line = ""
    for at, token in enumerate(put[1:], 1):
        if token.kind == t.STRING:
            line += token.value
        elif token.kind == t.NAME and put[at - 1].key not in _POINTERS:
            line += UNKNOWN_TEXT
        elif token.key == "/":
            line += "\n"
    return line
