"""Random text, which programs put in the names of scratch tables. Its letters are unknown, but it is like no other.

While macros run, each draw is a run of one letter from a script that programs are not written in, so that every text
function works on it. A statement shows it as "random3" in angle quotes.
"""

from __future__ import annotations

from lineage_core.model.regexes import lazy_regex

_MOST_DRAWS = 6_000
OPENING, CLOSING = "\u2039", "\u203a"

_FIRST_LETTER = 0x17000
_DRAW = lazy_regex(f"([{chr(_FIRST_LETTER)}-{chr(_FIRST_LETTER + _MOST_DRAWS)}])\\1*")
_SHAPES = {"uuidgen": "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx", "ranuni": "0.xxxxxxxxxx"}


def drawn(function: str, number: int) -> str | None:
    """The result of a program's nth random draw. None if the function's results have no fixed shape."""
    shape = _SHAPES.get(function) if number <= _MOST_DRAWS else None
    return shape and shape.replace("x", chr(_FIRST_LETTER + number))


def has_draw(text: str) -> bool:
    """Whether macro text has a random part."""
    return not text.isascii() and _DRAW.search(text) is not None


def shown(text: str) -> str:
    """Macro text as a statement shows it, with a word for each random part."""
    return _DRAW.sub(lambda run: f"{OPENING}random{ord(run[1]) - _FIRST_LETTER}{CLOSING}", text)


def is_random(text: str) -> bool:
    """Whether text, as a statement shows it, has a random part."""
    return f"{OPENING}random" in text
