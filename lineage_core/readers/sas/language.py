"""SAS, as a diff compares it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.language import OtherCode, Word
from lineage_core.readers.query_language import QueryLanguage
from lineage_core.readers.sas.words import split_words

_DATA_STATEMENT = lazy_regex(r"(?i)\b(?:datalines|cards|lines|parmcards)(4?)\s*;\Z")
_ROWS = lazy_regex(r"[^\n;]*\n((?:[^\n;]*+(?:\n|\Z))*+)")
_ROWS_WITH_SEMICOLONS = lazy_regex(r"(?ms)[^\n]*\n(.*?)(?:^;;;;|\Z)")
_LET = lazy_regex(r"(?i)%let\s+(\w+)\s*=[^;]*")
_DECLARING = frozenset({"length", "format", "informat", "label", "attrib"})
_NAME = lazy_regex(r"[^\W\d]\w*")

# These match a statement's words, joined by spaces.
_FORMAT = lazy_regex(r"^(?:value|invalue|picture) (?:\$ ?)?(\w+)")
_ROUTINE = lazy_regex(r"(?:^function|^subroutine|% macro) (\w+)")
_END_OF_ROUTINE = lazy_regex(r"(?:^endsub|^endfunc|% mend)\b")
_INERT = lazy_regex(r"(?:run|quit)$|(?:title\d*|footnote\d*|% put|proc contents)(?: |$)")
"""Statements that can change nothing for another."""


class SasLanguage(QueryLanguage):
    """Comments, spacing, letter case and the spelling of operators make no difference."""

    glue = frozenset({",", "(", ")", ";", "*", "then", "else", "do", "end", "run", "quit"})
    separators = frozenset({";", "run", "quit"})

    def words(self, text: str, dialect: str, columns: Collection[str] = ()) -> Iterator[Word]:
        """Only strings and lines of data keep their case."""
        return split_words(text)

    def inline_data(self, text: str, statement: range) -> range:
        """The rows that follow a step which ends in DATALINES. After DATALINES4, they may hold semicolons."""
        datalines = _DATA_STATEMENT.search(text, statement.start, statement.stop)
        if datalines is None:
            return range(0)
        pattern = _ROWS_WITH_SEMICOLONS if datalines[1] else _ROWS
        rows = pattern.match(text, statement.stop)
        return range(*rows.span(1)) if rows else range(0)

    def assignments(self, text: str) -> Iterator[tuple[str, range]]:
        """Each %LET."""
        return ((match[1].casefold(), range(*match.span())) for match in _LET.finditer(text))

    def declarations(self, words: Sequence[str]) -> Iterator[tuple[str, Sequence[int]]]:
        """The variables that LENGTH, FORMAT and their like name.

        The column flow describes KEEP, DROP, RENAME and assignments better, so their words come under an empty name.

        >>> list(SasLanguage().declarations("data t ; length a b 8 c 4 ;".split()))
        [('a', [3, 4, 6]), ('b', [3, 5, 6]), ('c', [3, 7, 8])]
        """
        for before, end in pairwise(position for position, word in enumerate(words) if word == ";"):
            keyword = before + 1
            if words[keyword] in ("keep", "drop", "rename") or _only_assigns(words[keyword:end]):
                yield "", range(keyword, end)
            elif words[keyword] in _DECLARING:
                yield from _declared(words, keyword, end)

    def other_code(self, words: Sequence[Word], text: str, dialect: str) -> Iterator[OtherCode]:
        """Macros and functions with their bodies, and single statements, apart from such harmless ones as TITLE.

        >>> text = "title 'a'; proc format; value $sex 'f'='female'; run;"
        >>> [(code.subjects, code.steers) for code in SasLanguage().other_code(list(split_words(text)), text, "")]
        [([], True), (['sex'], False)]
        """
        definition, depth = OtherCode([]), 0
        for positions in _statements(words):
            statement = " ".join(words[position].text for position in positions)
            if _INERT.match(statement):
                continue
            routines, formats = _ROUTINE.findall(statement), _FORMAT.findall(statement)
            if not routines and not depth:
                yield OtherCode(positions, formats, steers=not formats)
                continue
            # What a macro defines, it defines for others too.
            definition.positions += positions
            definition.subjects += routines + formats
            depth = max(depth + len(routines) - len(_END_OF_ROUTINE.findall(statement)), 0)
            if not depth:
                yield definition
                definition = OtherCode([])
        if depth:
            yield definition


def _statements(words: Sequence[Word]) -> Iterator[list[int]]:
    """The positions of each statement's words, without its semicolon."""
    positions: list[int] = []
    for position, word in enumerate(words):
        if word.text != ";":
            positions.append(position)
        elif positions:
            yield positions
            positions = []
    if positions:
        yield positions


def _only_assigns(statement: Sequence[str]) -> bool:
    """`IF a THEN DO` counts too: where its condition decides rows, the flow says so."""
    branches = (position + 1 for position, word in enumerate(statement) if word in ("then", "else", "otherwise"))
    action = statement[max(branches, default=0) :]
    return list(action) == ["do"] or (len(action) > 2 and action[1] in ("=", "+", "[", "{") and action[0] != "if")


def _declared(words: Sequence[str], keyword: int, end: int) -> Iterator[tuple[str, Sequence[int]]]:
    """In such a statement, each run of names is followed by the attributes that they all get."""
    names, attributes = list[int](), list[int]()
    for position in range(keyword + 1, end + 1):
        is_option = words[keyword] == "attrib" and words[position] in _DECLARING
        is_name = bool(_NAME.fullmatch(words[position])) and not is_option
        if position == end or (is_name and attributes):
            yield from ((words[name], [keyword, name, *attributes]) for name in names)
            names, attributes = [], []
        if is_name:
            names.append(position)
        else:
            attributes.append(position)
