"""The words of text that no reader follows. All that can be known of such text is which names it holds."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lineage_core.model.regexes import lazy_regex

_WORD = lazy_regex(r"\w+")
_ESCAPE = lazy_regex(r"\\u([0-9a-f]{4})|\\[nrt]|#\((?:lf|cr|tab)\)|%[02-5][0-9a-f]")
"""SQL inside a string or a URL has its line ends and quotes escaped, which glues letters to the name after one."""
_PUNCTUATION_TO_SPACES = bytes(code if code > 127 or _WORD.match(chr(code)) else ord(" ") for code in range(256))


def readings_of(text: str) -> list[str]:
    r"""The text without regard to case. A backslash may be an escape or part of a path, so both readings count.

    Each has the same lines.

    >>> readings_of(r"FROM\nDonn\u00e9es")[1]
    'from données'
    """
    folded = text.casefold()
    if not any(sign in folded for sign in ("\\", "#(", "%")):  # Far quicker than the pattern.
        return [folded]
    unescaped, escapes = _ESCAPE.subn(_unescaped, folded)
    return [folded, unescaped] if escapes else [folded]


def _unescaped(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16)) if escape[1] else " "
    return character.casefold() if character.isprintable() else " "


def words_of(text: str) -> tuple[str, ...]:
    r"""Each once, in any of the text's readings.

    >>> words_of(r"FROM\nSales.orders")
    ('from', 'nsales', 'orders', 'sales')
    """
    return tuple(sorted(word_set(text)))


def word_set(text: str) -> set[str]:
    """Every word that the text holds, however its escapes are read."""
    return set().union(*map(_split, readings_of(text)))


def _split(text: str) -> set[str]:
    # Most words repeat. Dropping the repeats first is several times faster than matching the whole text.
    pieces = set(text.encode(errors="replace").translate(_PUNCTUATION_TO_SPACES).split())
    joined = b" ".join(pieces).decode()
    return set(joined.split() if joined.isascii() else _WORD.findall(joined))


def whole_occurrences(name: str, text: str) -> Iterator[int]:
    """The offsets at which `name` is not part of a longer word.

    >>> list(whole_occurrences("orders", "reorders, orders_log, s.orders"))
    [24]
    """
    start = text.find(name)
    while start >= 0:
        end = start + len(name)
        if not _WORD.match(text[start - 1 : start] if start else "") and not _WORD.match(text[end : end + 1]):
            yield start
        start = text.find(name, end)
