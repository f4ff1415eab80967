"""SQL as the words that give it meaning, so that two spellings of a statement compare equal."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from lineage_core.readers.sql.dialects import GENERIC
from lineage_core.readers.sql.grammar import grammar_for
from lineage_core.readers.sql.scripts.lexis import lexis_for

_WORD = re.compile(r"""'_*'|"_*"|[\w@#$]+|<>|[!<>]=|[^\s;\0]""")
_OPTIONAL = re.compile(r"AS\b|(?:INNER|OUTER)\s+JOIN\b")
_BODY = re.compile(r"(\$\w*\$)(.*)\1", re.DOTALL)
_TEMPLATE_COMMENT = re.compile(r"\{#\s.*?#\}", re.DOTALL)
_NO_COLUMN = frozenset({"constraint", "primary", "foreign", "unique", "check", "index", "like"})


def split_words(text: str, dialect: str) -> Iterator[tuple[str, int]]:
    """Each with its offset. Only strings keep their case and their quotes.

    >>> [word for word, _ in split_words('''SELECT "A" AS b -- note\\n FROM t WHERE c != 'X';''', "postgres")]
    ['select', 'a', 'b', 'from', 't', 'where', 'c', '<>', "'X'"]
    """
    plain = _TEMPLATE_COMMENT.sub(lambda comment: " " * len(comment[0]), text)
    mask, _ = lexis_for(grammar_for(dialect or GENERIC).family).mask(plain)
    previous = name = ""
    for match in _WORD.finditer(mask):
        start, written = match.start(), text[match.start() : match.end()]
        if previous in ("AS", "DO") and (body := _BODY.fullmatch(written)):
            yield from ((word, start + body.start(2) + at) for word, at in split_words(body[2], dialect))
        elif not (written.isalpha() and _OPTIONAL.match(mask, start)):
            word = written if match[0][0] == "'" else (written[1:-1] if match[0][0] == '"' else written).casefold()
            # In `t.a AS a` the alias says nothing.
            if word != name or word in ("not", "end") or not word.isidentifier():
                yield "<>" if word == "!=" else word, start
            name = word
        previous = match[0]


def declarations(statement: Sequence[str]) -> Iterator[tuple[str, Sequence[int]]]:
    """Each column that a CREATE TABLE lists, with the positions of its words.

    >>> list(declarations("create table t ( a int , b char ( 1 ) , unique ( a ) )".split()))
    [('a', range(4, 6)), ('b', range(7, 12))]
    """
    opening = statement.index("(") if "(" in statement else 0
    if not opening or statement[0] not in ("create", "declare") or "table" not in statement[:opening]:
        return
    if not {"select", "with"}.isdisjoint(statement[: opening + 2]):
        return
    depth, first = 0, opening + 1
    for position in range(opening, len(statement)):
        depth += (statement[position] == "(") - (statement[position] == ")")
        if not depth or (depth == 1 and statement[position] == ","):
            if position > first + 1 and statement[first] not in _NO_COLUMN:
                yield statement[first], range(first, position)
            first = position + 1
        if not depth:
            return
