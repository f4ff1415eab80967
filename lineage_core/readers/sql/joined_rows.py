"""Telling apart the INSERTs in the span of one operation, which covers all of a dump's rows for its table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

_STARTS = ("insert", "replace")
_AFTER_ROWS = frozenset({",", ";", "go", "on", "conflict", "do", "nothing"})


def rows_of_other_tables(words: Sequence[str]) -> set[int]:
    """The positions of the INSERTs of values whose heading is not that of the first.

    >>> words = "insert a values ( 1 ) ; insert b values ( 2 ) ; commit ; insert a values ( 3 )".split()
    >>> " ".join(words[position] for position in sorted(rows_of_other_tables(words)))
    'insert b values ( 2 ) ;'
    >>> rows_of_other_tables("insert a values ( 1 ) on duplicate key update s = replace ( values ( s ) , 1 )".split())
    set()
    """
    if not words or words[0] not in _STARTS or "values" not in words:
        return set()
    own, inserts = words[: words.index("values")], list(_inserts(words))
    # Joined rows end with one of their own. Anything else is one statement, as with `SET a = replace(values(a), ...)`.
    if not inserts or inserts[-1][0] != own:
        return set()
    return {position for heading, whole in inserts if heading != own for position in whole}


def _inserts(words: Sequence[str]) -> Iterator[tuple[Sequence[str], range]]:
    """The words before each VALUES that follows an INSERT, and the positions of that whole statement."""
    start, position = None, 0
    while position < len(words):
        word = words[position]
        if word == "values" and start is not None:
            end = _end_of_rows(words, position + 1)
            yield words[start:position], range(start, end)
            start, position = None, end
            continue
        if word == "insert" or (word == "replace" and start is None):
            start = position
        elif word in (";", "select"):
            start = None
        position += 1


def _end_of_rows(words: Sequence[str], start: int) -> int:
    depth = 0
    for position in range(start, len(words)):
        if words[position] == "(":
            depth += 1
        elif words[position] == ")":
            depth -= 1
        elif not depth and words[position] not in _AFTER_ROWS:
            return position
    return len(words)
