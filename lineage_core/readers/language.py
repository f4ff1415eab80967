"""What `lineage diff` and `lineage verify` need to know about a language in order to compare its code."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lineage_core.model.regexes import lazy_regex

CONFIGURATION = "config"
"""A key of `Operation.details`, for settings that bear on its rows but stand outside its code, as text by name."""
COMPILED_CODE = "dbt-compiled-code"
"""The code of the note on a template that is read as its tool once compiled it, so that its facts may miss an edit."""

_EXACT_WORD = lazy_regex(r"\w+|[^\S\n]+|.", re.DOTALL)


class Word(NamedTuple):
    """The unit of comparison. Two pieces of code mean the same if their words have the same texts."""

    text: str
    offset: int


@dataclass
class OtherCode:
    """A statement that neither reads nor writes data, or a definition with all the statements of its body."""

    positions: list[int]
    """The positions of its words among those that it was found in."""
    subjects: list[str] = field(default_factory=list)
    """What it defines, alters or drops, such as a function, a format or a schema. Tables are not listed."""
    steers: bool = False
    """It may decide whether or how the rest of its script runs, as IF, SET and COMMIT do and a definition does not."""


class Language:
    """A language of which nothing is known, so that its code is compared as exact text.

    An edit to a comment, to spacing or to letter case is then reported as a change. That may be too much, but no real
    change is ever missed. A subclass overrides what it knows better, usually starting with `words`.

    Methods that take `words` get the texts of one statement's words, and answer with positions in that sequence.
    """

    glue: frozenset[str] = frozenset()
    """Words that come and go with a column, such as a comma. Adding one does not change a statement's rows."""
    separators: frozenset[str] = frozenset()
    """Words that do nothing where they stand alone between statements, such as `GO`."""
    terminator = ""
    """The word that ends a statement, if `words` gives one."""
    every_word_counts = True
    """A file whose words differ has changed, even if the difference lies in no statement and in no other code."""
    acts_through_expansion = False
    """Its files do nothing but give the statements that are expanded from them, as dbt's macros and YAML do."""
    host: type[Language] | None = None
    """If its statements stand in a script of another language, as SQL does in a shell script, that language."""

    def words(self, text: str, dialect: str, columns: Collection[str] = ()) -> Iterable[Word]:
        """Split code into words, leaving out what has no meaning and spelling alike what means the same.

        `columns` is the result of `columns_with_fields`. By default, every character is kept:

        >>> [word.text for word in Language().words("net = a --b", "")]
        ['net', ' ', '=', ' ', 'a', ' ', '-', '-', 'b']
        """
        return (Word(match[0], match.start()) for match in _EXACT_WORD.finditer(text))

    def generated_words(self, text: str, dialect: str, columns: Collection[str] = ()) -> Iterable[Word]:
        """As `words`, for text that a macro or a template has made."""
        return self.words(text, dialect, columns)

    def words_outside(self, text: str, dialect: str, statements: Sequence[range]) -> Iterable[Word]:
        """The words of a file that lie in none of `statements`, which are ranges of offsets.

        Line ends next to a statement are left out, so that adding a statement is no edit to the code around it.

        >>> [word.text for word in Language().words_outside("a=1\\nstop\\nb=2\\n", "", [range(0, 3), range(9, 12)])]
        ['stop']
        """
        for stretch in _stretches_outside(statements, len(text)):
            code = text[stretch.start : stretch.stop].lstrip("\n")
            start = stretch.stop - len(code)
            yield from (Word(word.text, start + word.offset) for word in self.words(code.rstrip("\n"), dialect))

    def inline_data(self, text: str, statement: range) -> range:
        """The offsets of the rows of data that follow a statement in its file, as they follow SAS's DATALINES."""
        return range(0)

    def foreign_words(self, words: Sequence[str]) -> Collection[int]:
        """The positions of the words that lie within an operation's span but belong to other operations."""
        return ()

    def assignments(self, text: str) -> Iterable[tuple[str, range]]:
        """Each script variable that is given a value in `text`, with the offsets of the assignment."""
        return ()

    def declarations(self, words: Sequence[str]) -> Iterable[tuple[str, Sequence[int]]]:
        """Each column that a statement declares without giving it a value, with the positions of the declaration."""
        return ()

    def other_code(self, words: Sequence[Word], text: str, dialect: str) -> Iterable[OtherCode]:
        """Divide what is left of a script once its reads and writes are blanked. `words` are those of `text`.

        Code that can change nothing for another statement may be left out. By default, all of it may steer the script.
        """
        return [OtherCode(list(range(len(words))), steers=True)] if words else []

    def columns_with_fields(self, words: Sequence[str], columns: Collection[str]) -> Collection[str]:
        """Those of `columns` from which a statement picks a field, whose letter case may matter as it does in JSON."""
        return ()

    def column_start(self, words: Sequence[str]) -> int:
        """Where a column's own code starts among the words of its span, after such a word as DISTINCT."""
        return 0

    def column_words(self, words: Sequence[str]) -> Iterable[int]:
        """The positions of the words that may help to compute a column."""
        return range(len(words))

    def words_deciding_no_rows(self, words: Sequence[str]) -> Iterable[int]:
        """The positions of the words that are known to have no say in which rows a statement makes."""
        return ()


def blanked(text: str, statements: Sequence[range]) -> str:
    """`text` with each of `statements` replaced by an empty statement of the same length, so that offsets still hold.

    >>> blanked("if x then DELETE t; end", [range(10, 18)])
    'if x then ;       ; end'
    """
    parts, done = list[str](), 0
    for statement in sorted(statements, key=lambda extent: extent.start):
        if statement.stop > done:
            start = max(statement.start, done)
            parts += text[done:start], ";".ljust(statement.stop - start)
            done = statement.stop
    return "".join(parts) + text[done:]


def _stretches_outside(extents: Sequence[range], length: int) -> Iterator[range]:
    done = 0
    for extent in sorted(extents, key=lambda extent: extent.start):
        if extent.start > done:
            yield range(done, extent.start)
        done = max(done, extent.stop)
    yield range(done, length)
