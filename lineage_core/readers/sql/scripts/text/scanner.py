"""Steps through a script word by word, or statement by statement."""

from __future__ import annotations

import re
from collections.abc import Collection

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sql.scripts.text.boundaries import statement_end
from lineage_core.readers.sql.scripts.text.masks import BATCH_END
from lineage_core.readers.sql.scripts.text.sql_text import SqlText

_NEXT = lazy_regex(r"\s*([\w@#$]+|.|\Z)", re.DOTALL)
_TOKEN = lazy_regex(r"(?<![.:])\b[\w$#]+|@+\w+|[();]")


class Scanner:
    """A position `at` in some SQL. Methods that return text move past it, and `peek` and `looks_at` only look."""

    def __init__(self, code: SqlText) -> None:
        self.code, self.at = code, 0

    def peek(self) -> str:
        """The next word or sign, in upper case. Empty at the end of a batch."""
        token = _NEXT.match(self.code.mask, self.at)
        if token is None:
            return ""
        self.at = token.start(1)
        return "" if token[1] == BATCH_END else token[1]

    def take(self) -> SqlText:
        """The next word or sign."""
        length = len(self.peek())
        self.at += length
        return self.code.cut(self.at - length, self.at)

    def accept(self, *words: str) -> bool:
        """Take the next word or sign if it is one of these, and say whether it was."""
        return self.peek() in words and bool(self.take())

    def looks_at(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """The match of a pattern with the mask at the next word, without moving past it."""
        self.peek()
        return pattern.match(self.code.mask, self.at)

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """As `looks_at`, but it moves past a match."""
        if found := self.looks_at(pattern):
            self.at = found.end()
        return found

    def next_batch(self) -> bool:
        """Move past the end of a batch, and say whether any text is left."""
        self.at += 1
        return self.at < len(self.code.text)

    def _up_to(self, end: int) -> SqlText:
        start, self.at = self.at, end
        return self.code.cut(start, end)

    def _next(self, character: str) -> int:
        found = self.code.mask.find(character, self.at)
        return len(self.code.text) if found < 0 else found

    def line(self) -> SqlText:
        """The rest of the line."""
        return self._up_to(self._next("\n"))

    def statement(self, verb: str = "") -> SqlText:
        """The rest of the statement, without its semicolon. `verb` is its first word, if that was already taken."""
        if self.code.dialect.optional_semicolons:
            return self._up_to(statement_end(self.code.mask, self.at, verb))
        return self._up_to(self._next(";"))

    def until(self, words: Collection[str]) -> SqlText:
        """The text up to one of the words outside brackets and CASE, or up to a semicolon."""
        depth = 0
        for token in _TOKEN.finditer(self.code.mask, self.at):
            word = token[0]
            if word == ";" or (not depth and word in words):
                return self._up_to(token.start())
            if word in ("(", "CASE"):
                depth += 1
            elif depth and word in (")", "END"):
                depth -= 1
        return self._up_to(len(self.code.text))

    def bracketed(self) -> SqlText:
        """The inside of the brackets that come next; empty if none do."""
        if not self.accept("("):
            return self._up_to(self.at)
        inside = self.until({")"})
        self.accept(")")
        return inside

    def opens_statements(self) -> bool:
        """Whether a bracket comes next that is still open at the next semicolon, as a Teradata macro's body is."""
        if self.peek() != "(":
            return False
        first = self.code.mask[self.at : self._next(";")]
        return first.count("(") > first.count(")")

    def restart(self, at: int) -> None:
        """Read on from here as if nothing came before, such as a quote that was never closed."""
        self.code, self.at = self.code.raw(at), 0
