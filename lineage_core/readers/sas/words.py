"""SAS as the words that give it meaning, so that two spellings of a step compare equal."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.language import Word
from lineage_core.readers.sas.tokens import STRING, tokenize

_BLOCK = r"/\*.*?\*/"
_PART = lazy_regex(
    rf"""(?:\A|;)(?P<comment>(?:\s|{_BLOCK})*+%?\*[^;]*(?=;))|(?P<block>{_BLOCK})|'[^']*'|"[^"]*\"""", re.DOTALL
)
_DATA_LINES = lazy_regex(r"(?i);\s*(?:datalines|cards|lines)4?\s*;([^;]*)")
_SPELLINGS = {"eq": "=", "^=": "ne", "~=": "ne", "¬=": "ne", "gt": ">", "lt": "<", "ge": ">=", "le": "<="}


def split_words(text: str) -> Iterator[Word]:
    """The words of SAS code. Only strings and lines of data keep their case.

    >>> [word.text for word in split_words("* it's a note; IF A GT 1 /* why */ THEN b = 'X';;")]
    ['if', 'a', '>', '1', 'then', 'b', '=', "'X'", ';']
    """
    code = without_comments(text)
    data = [range(*match.span(1)) for match in _DATA_LINES.finditer(code)]
    tokens = tokenize(code)
    next_starts = [*(token.start for token in tokens[1:]), len(code)]
    for token, next_start in zip(tokens, next_starts, strict=False):
        is_exact = token.kind == STRING or any(token.start in lines for lines in data)
        yield Word(token.text if is_exact else _SPELLINGS.get(token.key, token.key), token.start)
        # The tokenizer gives no semicolons. Several in a row count as one.
        semicolon = code.find(";", token.end, next_start)
        if semicolon >= 0:
            yield Word(";", semicolon)


def without_comments(text: str) -> str:
    """The text with blanks in place of its comments, so that offsets stay the same."""
    return _PART.sub(_without_comment, text)


def _without_comment(match: re.Match[str]) -> str:
    kept = match.start(match.lastgroup) - match.start() if match.lastgroup else len(match[0])
    return match[0][:kept].ljust(len(match[0]))
