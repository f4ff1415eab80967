"""Characters that stand where a space should, in code that was pasted from a page or joined from several files."""

from __future__ import annotations

import re

from lineage_core.model.regexes import lazy_regex

_ODD_SPACE = lazy_regex(
    r"""
    [^\0-\x19\x1b-\x7f]  # With one class in front, the search skips plain text many times faster.
    (?: (?<=\s)  # A wide or narrow space.
      | (?<=[\ufeff\x1a])  # A byte order mark and Ctrl-Z, which end up in the middle when files are joined.
      | (?<=[\u200b-\u200f\u2060]) (?: (?<!\w.) | (?!\w) )
    )
    """,
    re.VERBOSE,
)
"""An invisible character inside a word stays, or `ord ers` would be read as a table with an alias."""


def with_plain_spaces(code: str, quoted: re.Pattern[str] | None = None) -> str:
    r"""The code at the same length, with a space for each such character outside what `quoted` finds.

    >>> with_plain_spaces("\ufeffselect\xa0'a\xa0b'", re.compile("'[^']*'"))
    " select 'a\xa0b'"
    """
    if (code.isascii() and "\x1a" not in code) or not _ODD_SPACE.search(code):
        return code
    pieces, done = [], 0
    for match in quoted.finditer(code) if quoted else ():
        pieces += [_ODD_SPACE.sub(" ", code[done : match.start()]), match[0]]
        done = match.end()
    return "".join([*pieces, _ODD_SPACE.sub(" ", code[done:])])
