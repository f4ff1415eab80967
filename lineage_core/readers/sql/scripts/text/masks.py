r"""Masks, which hide a dialect's quotes and comments so that plain patterns can find the structure of a script.

A *mask* has the same length as its text, so an offset in one is an offset in the other. It is upper-case ASCII, with
comments blanked and the insides of quotes filled with underscores. Strings get single quotes, and names double ones.

>>> from lineage_core.readers.dialects import DIALECTS
>>> masker_for(DIALECTS["tsql"]).mask("insert into [a;b] values ('x') -- y")[0]
'INSERT INTO "___" VALUES (\'_\')     '
"""

from __future__ import annotations

import re
from functools import cache
from io import StringIO

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dialects import Dialect
from lineage_core.readers.spaces import with_plain_spaces

BATCH_END = "\0"
"""In a mask, it follows the semicolon that stands for a `GO` or `/` line."""

_SEPARATORS = {
    "GO": lazy_regex(r"(?m)^[ \t]*GO(?:[ \t]+\d+)?[ \t;]*$"),
    "/": lazy_regex(r"(?m)^[ \t]*/[ \t]*(?:\n|$)"),
}
_MARKS = {"text": "'", "name": '"', "open": "/"}
"""What stands at both ends of a string, a quoted name and a comment that is never closed."""
_MOST_NESTED_COMMENTS = 3
_NOT_NEWLINE = lazy_regex(r"[^\n]")
_BRACKET = lazy_regex(r"[()]")

_PART = r"""(?:"_*"|[\w$#@]+(?:-\w+)*)"""
NAME = rf"{_PART}(?:\s*\.\s*\.?{_PART})*"
"""A dotted name, as it looks in a mask."""
TEXT = r"[NEQRUB]?'_*'"
"""A string literal, as it looks in a mask."""


@cache
def form(pattern: str) -> re.Pattern[str]:
    """A form of statement: a regular expression for masks, with four shorthands.

    A space stands for any white space, `~` for optional white space, `<x>` for a name and `<'x>` for a string. The last
    two are captured as the group `x`.

    >>> form(r"USE <schema>~;").match("USE  SALES;")["schema"]
    'SALES'
    """
    pattern = re.sub(r"(?<!\?P)<('?)(\w+)>", lambda m: f"(?P<{m[2]}>{TEXT if m[1] else NAME})", pattern)
    # A quoted name or a string needs no space beside it.
    return lazy_regex(pattern.replace(" ", r"""(?:\s+|(?=["'(])|(?<=["')]))""").replace("~", r"\s*"), re.DOTALL)


def _quoted(mark: str, backslashes: bool) -> str:
    if backslashes:
        return rf"{mark}(?:[^{mark}\\]++|\\.|{mark}{mark})*+{mark}"
    return f"{mark}(?:[^{mark}]++|{mark}{mark})*+{mark}"


def _comment_pattern(dialect: Dialect) -> str:
    line_starts = "--"
    if dialect.hash_comments:
        line_starts += "|#"
    if dialect.slash_comments:
        line_starts += "|(?<!:)//"
    block = r"/\*(?:[^*/]++|\*(?!/)|/(?!\*))*+\*/"
    if dialect.nested_comments:
        for _ in range(_MOST_NESTED_COMMENTS):
            block = rf"/\*(?:[^*/]++|\*(?!/)|/(?!\*)|{block})*+\*/"
    return rf"(?:{line_starts})[^\n]*|{block}|/\*.*?\*/"


def _string_pattern(dialect: Dialect) -> str:
    kinds = [dialect.special_strings] if dialect.special_strings else []
    kinds.append(_quoted("'", dialect.backslash_escapes))
    if dialect.double_quoted_strings:
        kinds.append(_quoted('"', True))
    if dialect.dollar_quotes:
        kinds.append(r"\$(?<![\w$]\$)(?P<tag>(?:[^\W\d]\w*)?)\$.*?\$(?P=tag)\$")
    return "|".join(kinds)


def _quoted_name_pattern(dialect: Dialect) -> str:
    kinds = [_quoted("`", False)]
    if not dialect.double_quoted_strings:
        kinds.append(_quoted('"', False))
    if dialect.bracketed_names:
        # Bounded, or each of many brackets that are never closed would be searched to the end of its line.
        kinds.append(r"\[(?:[^\]\n]{1,64}+|\]\]){0,16}+\]")
    return "|".join(kinds)


class Masker:
    """Makes masks by the quoting rules of one dialect. Get one from `masker_for`."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        comment, string, name = _comment_pattern(dialect), _string_pattern(dialect), _quoted_name_pattern(dialect)
        kinds = rf"(?P<comment>{comment})|(?P<text>{string})|(?P<name>{name})|(?P<open>/\*.*)"
        self._hidden = re.compile(rf"""(?=[-#/'"`$\[])(?:{kinds})""", re.DOTALL)
        self._separator_word = dialect.batch_separator or ""
        self._separator = _SEPARATORS.get(self._separator_word)

    def with_plain_spaces(self, text: str) -> str:
        """No-break spaces and the like become spaces, except in strings and quoted names."""
        return with_plain_spaces(text, self._hidden)

    def mask(self, text: str) -> tuple[str, str]:
        """The mask, and the text with only its comments blanked."""
        text = self.with_plain_spaces(text)  # The body of a routine was a string until now.
        # A dump has millions of quotes. Kept in a list, the pieces would take many times the memory of its text.
        masked, bare, done, bare_done = StringIO(), StringIO(), 0, 0
        for match in self._hidden.finditer(text):
            start, end = match.span()
            if match.lastgroup == "comment":
                hidden = _NOT_NEWLINE.sub(" ", match[0]) if "\n" in match[0] else " " * (end - start)
                bare.write(text[bare_done:start] + hidden)
                bare_done = end
            else:
                mark = _MARKS[match.lastgroup or "open"]
                hidden = f"{mark}{'_' * (end - start - 2)}{mark}"
            masked.write(text[done:start] + hidden)
            done = end
        # Upper-casing other letters could change the length, as it does for ß. So each becomes an underscore.
        mask = (masked.getvalue() + text[done:]).encode("ascii", "replace").upper().decode().replace("?", "_")
        mask = mask.replace(BATCH_END, " ")
        if self._separator and self._separator_word in mask:
            mask = self._separator.sub(_as_batch_end, mask)
        return mask, bare.getvalue() + text[bare_done:]


def _as_batch_end(line: re.Match[str]) -> str:
    length = len(line[0])
    return f";{BATCH_END}"[:length].ljust(length)


@cache
def masker_for(dialect: Dialect) -> Masker:
    """The dialect's masker, whose patterns are compiled only once."""
    return Masker(dialect)


def flattened(mask: str) -> str:
    """Blank what is inside brackets, so that a search finds only the outermost clauses.

    >>> flattened("A (B (C)) D")
    'A (     ) D'
    """
    pieces, depth, done = [], 0, 0
    for bracket in _BRACKET.finditer(mask):
        if bracket[0] == "(":
            depth += 1
            if depth == 1:
                pieces.append(mask[done : bracket.end()])
                done = bracket.end()
        elif depth:
            depth -= 1
            if depth == 0:
                pieces.append(" " * (bracket.start() - done))
                done = bracket.start()
    return "".join(pieces) + (" " * (len(mask) - done) if depth else mask[done:])
