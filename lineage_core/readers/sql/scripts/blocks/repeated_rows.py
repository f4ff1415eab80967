"""A dump's INSERTs of constants, of which all but the first few say nothing new and need no parser.

    INSERT INTO orders VALUES (1, 'open', CAST('2024-01-01' AS date));
    INSERT INTO refunds VALUES (1, 9.50);
    INSERT INTO orders VALUES (2, NULL, CAST('2024-01-02' AS date));

The third repeats the first: it has the same heading, as many values, and no word that the first has not shown to be
free of data. So it only makes the first one's operation end at line 3, as a further row of that statement would.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from lineage_core.model import Mode, Operation
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.text.masks import BATCH_END, form
from lineage_core.readers.sql.scripts.text.scanner import Scanner
from lineage_core.readers.sql.scripts.text.sql_text import SqlText

READ_SINGLY = 100
"""This many INSERTs of values in a file are always operations of their own, so only a dump's are ever joined."""

_MOST_NESTED = 5
_BRACKETED = r"\([^();]*+\)"
for _ in range(_MOST_NESTED):
    _BRACKETED = rf"\((?:[^();]++|{_BRACKETED})*+\)"

_HEADING = (
    r"(?:INSERT|REPLACE)(?: OR \w+| IGNORE)?(?: INTO)? <table>~(?P<columns>\([^();]*+\))?"
    r"~(?:OVERRIDING \w+ VALUE )?VALUES~"
)
_INSERT = (
    rf"(?P<heading>{_HEADING})(?P<rows>(?P<first>{_BRACKETED})(?:~,~{_BRACKETED})*+)"
    r"(?P<ending>(?: ON CONFLICT DO NOTHING)?)"
)
_INNER_LIST = form(rf"{_BRACKETED}|\[[^\[\]]*+\]")
_CONSTANT = r"(?:N?'_*+'|NULL\b|-?\d[\d.]*+(?:X\w*+|E\d*+|[LFD])?+(?![\w.]))(?!\s*+['\d])"
"""Not `2nd_price`, which MySQL takes for a name, and not one that lacks the comma before the next."""
_NEXT_WORD = form(rf"""(?:[\s,()]++|{_CONSTANT})*+(?P<word>(?:"_*+"|[\w@#$:.])++(?:\s*+\()?|.|\Z)""")
"""Passes over constants to a name, with its bracket if it is called, or to an operator."""
_DEPENDS_ON_THE_REST = lazy_regex(r"(?i)\b(?:select|sel|from|table|with|identifier|getvariable|columns|dblink\w*)\b")
"""Words that bring no data in one row and may in the next, given other strings or another order."""


class _RowKind(NamedTuple):
    """What the INSERTs that repeat one another have in common."""

    heading: str
    commas: int
    ending: str
    piece: int
    """Which piece of the mapped text they stand in, so that one span can cover them."""


class _FirstInsert(NamedTuple):
    position: int
    """That of its operation among the script's."""
    plain_words: set[str]


class RepeatedRows:
    """Reads the INSERTs of one text, and remembers those of constants until something else happens."""

    def __init__(self, script: Script, scanner: Scanner) -> None:
        self._script, self._scanner = script, scanner
        self._read_singly = 0
        self._firsts: dict[_RowKind, _FirstInsert] = {}
        self._state: tuple[object, ...] = ()
        self._reached = 0

    def read(self, read_statement: Callable[[], None], *, ends_batches: bool) -> None:
        """Pass over the repeats that come next, or else call `read_statement` once.

        `ends_batches` says that no block or routine is open, so that a GO between two rows can be passed over too.
        """
        script, scanner = self._script, self._scanner
        # The body of a loop may be read a second time.
        if scanner.at < self._reached or self._state != self._current_state():
            self._firsts.clear()
        has_nothing_to_end = not script.session.variables.values and not script.exits
        pattern = _whole_insert(script.dialect.optional_semicolons, ends_batches and has_nothing_to_end)
        insert = scanner.looks_at(pattern)
        if insert is None:
            read_statement()
        elif self._pass_repeats(insert) or self._read_first(insert, read_statement):
            self._state, self._reached = self._current_state(), scanner.at

    def _current_state(self) -> tuple[object, ...]:
        """While this stays the same, nothing has been written or assigned, and the conditions are the same."""
        script, assignments = self._script, len(self._script.session.variables.trail)
        return script.position(), script.operations[-1:], assignments, script.context, script.exits, self._scanner.code

    def _read_first(self, insert: re.Match[str], read_statement: Callable[[], None]) -> bool:
        """Read an INSERT in full, and say whether later ones may repeat it."""
        script, code, start = self._script, self._scanner.code, self._script.position()
        read_statement()
        self._read_singly += 1
        if self._read_singly <= READ_SINGLY:
            return False
        operations, words = script.operations_since(start), _words(code, insert)
        is_plain = len(operations) == 1 and _adds_constants(operations[0]) and not script.diagnostics_since(start)
        if not is_plain or any(has_placeholder(word) or _DEPENDS_ON_THE_REST.search(word) for word in words):
            return False
        kind = _kind(code, insert)
        if kind in self._firsts:
            words |= self._firsts[kind].plain_words
        self._firsts[kind] = _FirstInsert(start.operations, words)
        return True

    def _pass_repeats(self, start: re.Match[str]) -> bool:
        """Move past this INSERT and those after it for as long as they are repeats, and say whether any was."""
        script, scanner, code = self._script, self._scanner, self._scanner.code
        latest: dict[_RowKind, re.Match[str]] = {}
        insert: re.Match[str] | None = start
        while insert and self._firsts:
            kind = _kind(code, insert)
            first = self._firsts.get(kind)
            if first is None or not _words(code, insert) <= first.plain_words:
                break
            if kind not in latest and not self._means_same_table(insert, first):
                break
            latest[kind], scanner.at = insert, insert.end()
            script.statements += 1
            script.understood += 1
            insert = start.re.match(code.mask, scanner.at)
        for kind, last in latest.items():
            self._extend(self._firsts[kind].position, last)
        return bool(latest)

    def _means_same_table(self, insert: re.Match[str], first: _FirstInsert) -> bool:
        """A USE or the like may have come between the two."""
        table = self._script.session.table(self._scanner.code.group(insert, "table").name())
        return table == self._script.operations[first.position].outputs[0].name

    def _extend(self, position: int, last: re.Match[str]) -> None:
        operation = self._script.operations[position]
        end = self._scanner.code.mapped.span(last.start(), last.end("ending"))
        span = replace(operation.span, end_line=end.end_line, end=end.end)
        self._script.operations[position] = replace(operation, span=span)


def _whole_insert(optional_semicolons: bool, with_batch_ends: bool) -> re.Pattern[str]:
    """An INSERT of values, with all that lies between it and the next statement."""
    end = r"[;\s]*+(?=INSERT\b)|\s*+;" if optional_semicolons else r"\s*+;"
    between = rf"[\s;{BATCH_END}]*+" if with_batch_ends else r"[\s;]*+"
    return form(rf"{_INSERT}(?:{end}|\s*+\Z){between}")


def _kind(code: SqlText, insert: re.Match[str]) -> _RowKind:
    values = "" if insert["columns"] else insert["first"][1:]
    if "(" in values or "[" in values:
        values = _INNER_LIST.sub("", values)
    heading = code.bare[insert.start() : insert.end("heading")]
    return _RowKind(heading, values.count(","), insert["ending"], code.mapped.index_at(insert.end("ending") - 1))


def _words(code: SqlText, insert: re.Match[str]) -> set[str]:
    """All in its rows that is no constant, as it is written."""
    bare = code.bare
    found = _NEXT_WORD.finditer(insert.string, *insert.span("rows"))
    return {bare[match.start("word") : match.end()] for match in found}


def _adds_constants(operation: Operation) -> bool:
    """Text that was generated is left alone, since its span holds a copy of it."""
    is_append = len(operation.outputs) == 1 and operation.outputs[0].mode is Mode.APPEND
    return is_append and not operation.inputs and not operation.calls and operation.span.text is None
