"""What a user types into a search, as words to look for and as conditions in SQL."""

from __future__ import annotations

import re
import sqlite3
from dataclasses import dataclass
from typing import Any

from lineage_core.model.regexes import lazy_regex

MOST_RANKED = 3_000
"""Words that match more than this say too little to be worth sorting the rest for."""

PARTIAL = 3
"""The remoteness of a name that only holds the words."""

_MOST_WORDS = 12
_SEPARATORS = "./\\"
_WORD = lazy_regex(r"\w+")
_QUOTED_PART = lazy_regex(r""""([^"]*)"|`([^`]*)`|\[([^\]]*)\]|'([^']*)'(?:n\b)?""")
_MACRO_VARIABLE_END = lazy_regex(r"(&\w+)\.(?=\.|$)")


@dataclass(frozen=True)
class SearchText:
    """A name matches if it holds every word. Quotes, dots and the brackets of placeholders only part the words.

    >>> SearchText.of('"Sales"."Order Lines"')
    SearchText(typed='"sales"."order lines"', name='sales.order lines', words=('sales', 'order', 'lines'))
    >>> SearchText.of("&lib..h&year.").name, SearchText.of("${").words
    ('&lib.h&year', ('${',))
    """

    typed: str
    name: str
    """As it would be stored, if a whole name was typed."""
    words: tuple[str, ...]

    @classmethod
    def of(cls, text: str) -> SearchText:
        """Take what was typed apart. Letter case and the quotes around names do not count."""
        typed = text.encode(errors="replace").decode().replace("\0", "?").strip().casefold()
        name = _QUOTED_PART.sub(lambda match: match[match.lastindex or 0], typed)
        name = _MACRO_VARIABLE_END.sub(r"\1", name)
        # A path's last words tell the most.
        return cls(typed, name, tuple(_WORD.findall(name)[-_MOST_WORDS:]) or (typed,))

    @property
    def _parameters(self) -> dict[str, str]:
        parameters = {"typed": self.typed, "name": self.name, "joined": "_".join(self.words), "last": self.words[-1]}
        escaped = (re.sub(r"[%_!]", r"!\g<0>", word) for word in self.words)
        return parameters | {f"word{number}": f"%{word}%" for number, word in enumerate(escaped)}

    def each_word_in(self, expression: str, *, is_folded: bool = False) -> list[str]:
        """One SQL condition for each word: the expression holds it."""
        text = expression if is_folded else casefolded(expression)
        return [f"{text} LIKE :word{number} ESCAPE '!'" for number in range(len(self.words))]

    def all_words_in(self, expression: str, *, is_folded: bool = False) -> str:
        """The SQL condition that the expression holds every word."""
        return " AND ".join(self.each_word_in(expression, is_folded=is_folded))

    def rows(self, connection: sqlite3.Connection, query: str, **more: object) -> list[Any]:
        """Run a query that is made of these conditions."""
        connection.create_function("casefold", 1, str.casefold, deterministic=True)
        return connection.execute(query, self._parameters | more).fetchall()

    def remoteness(self, name: str) -> int:
        """0 if `name` was typed whole, 1 if its last parts were, 2 if those were as words, and otherwise 3.

        >>> [SearchText.of(text).remoteness("s3.sofa_score") for text in ("S3.sofa_score", "sofa score", "score")]
        [0, 2, 3]
        """
        name = name.casefold()
        if name in (self.typed, self.name):
            return 0
        if name.endswith(tuple(separator + self.name for separator in _SEPARATORS)):
            return 1
        ending = "_".join(self.words)
        parts = _WORD.findall(name)
        return 2 if any("_".join(parts[start:]) == ending for start in range(len(parts))) else PARTIAL


def casefolded(expression: str) -> str:
    """SQLite's own `lower` knows only ASCII, and a call into Python is too slow for every name."""
    is_ascii = f"length({expression}) = length(CAST({expression} AS BLOB))"
    return f"CASE WHEN {is_ascii} THEN lower({expression}) ELSE casefold({expression}) END"


def exact_first(expression: str) -> str:
    """For ORDER BY: the names that were typed whole, then those whose last parts were."""
    before = f"substr({expression}, -length(:name) - 1, 1)"
    is_ending = f"substr({expression}, -length(:name)) = :name AND instr('{_SEPARATORS}', {before})"
    return f"{expression} NOT IN (:typed, :name), NOT ({is_ending})"
