"""Walking a script down to its single statements, in the ways that all dialects share."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import pairwise

from lineage_core.model import Severity
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sql.grammar import UnparsableError
from lineage_core.readers.sql.plan_builder import UnsupportedError
from lineage_core.readers.sql.scripts.blocks import routines
from lineage_core.readers.sql.scripts.blocks.control_flow import read_loop
from lineage_core.readers.sql.scripts.blocks.object_changes import note_definition, note_statement
from lineage_core.readers.sql.scripts.blocks.repeated_rows import RepeatedRows
from lineage_core.readers.sql.scripts.gaps.code_arguments import report_code_arguments
from lineage_core.readers.sql.scripts.gaps.other_languages import affected_by_text
from lineage_core.readers.sql.scripts.gaps.placeholders import report_placeholders
from lineage_core.readers.sql.scripts.gaps.unreadable import report_unread
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.statements.dispatch import read_statement
from lineage_core.readers.sql.scripts.text.boundaries import run_on_starts, statement_end
from lineage_core.readers.sql.scripts.text.masks import form
from lineage_core.readers.sql.scripts.text.scanner import Scanner
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sql.scripts.values import session_variables
from lineage_core.readers.sql.scripts.values.conditions import record_exit

TRANSACTION = form(
    r"BEGIN~(?:;|\Z|(?:TRAN|TRANSACTION|WORK|ISOLATION|READ|DEFERRED|IMMEDIATE|EXCLUSIVE|DISTRIBUTED|NAME|DIALOG)\b)"
)
_LABEL = form(
    r"<<~(?P<label>\w+)~>>|(?!(?:IF|WHILE|RETURN|CASE|EXEC|CALL|SELECT|FETCH|OPEN|PRINT|BEGIN)\b)\w+~:(?![:=])"
)
_NEXT_STATEMENT = lazy_regex(
    r";[ \t]*\n(?=\s*(?:--.*\n\s*)*(?:CREATE|INSERT|UPDATE|DELETE|MERGE|DROP|SELECT|WITH)\b)", re.I
)
_TOO_DEEP = UnsupportedError("it is nested too deeply")
_MOST_RECOVERIES = 50
_MOST_READ_APART = 1_000
_PARSED = ("SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE")


class BlockReader(ABC):
    """Walks through some SQL, and hands each single statement to `dispatch`.

    A subclass knows the syntax of routines, blocks, branches and loops in a group of dialects.
    """

    def __init__(self, script: Script, code: SqlText) -> None:
        self.script, self.scanner, self.whole = script, Scanner(code), code
        self._rows = RepeatedRows(script, self.scanner)
        self._recoveries = 0

    def batches(self) -> None:
        """Read all of the text, batch by batch."""
        script, outermost = self.script, not self.script.context.via and not self.script.context.routine
        session_variables.note_names(script, self.whole)
        while True:
            try:
                while word := self.scanner.peek():
                    self.statement_or_rows(word, ends_batches=True)
                    if outermost and script.unread.are_too_many(script.diagnostics):
                        return
            except RecursionError:
                message = "The blocks are nested too deeply to read from here on."
                rest = self.scanner.code.cut(self.scanner.at)
                script.gap(
                    "unreadable-statement", message, rest, affected=affected_by_text(rest.bare), severity=Severity.ERROR
                )
                script.statements += 1
                return
            if not self.scanner.next_batch():
                return
            if outermost and script.dialect.variables_end_with_batch:
                script.session.variables.values, script.exits = {}, {}

    def statements(self, *stops: str) -> None:
        """Read statements up to one that starts with any of these words, or to the end of the batch."""
        while (word := self.scanner.peek()) and word not in stops:
            self.statement_or_rows(word)

    def statement_or_rows(self, word: str, *, ends_batches: bool = False) -> None:
        """Read the statement that starts with this word, or all of the next INSERTs that only repeat earlier ones."""
        if word in ("INSERT", "REPLACE"):
            self._rows.read(self.statement, ends_batches=ends_batches)
        else:
            self.statement()

    def statement(self) -> None:
        """Read the next statement, which may be a whole routine, block, branch or loop."""
        scanner = self.scanner
        if scanner.accept(";"):
            return
        if label := scanner.match(_LABEL):
            self.script.session.variables.blocks.add((label["label"] or "").casefold())
            return
        word = scanner.peek()
        if heading := scanner.match(routines.ROUTINE):
            self.definition(heading)
        elif not self.structure(word):
            # Taking a word where there is no statement keeps the walk moving.
            statement = scanner.statement() or scanner.take()
            starts = [] if word in _PARSED else run_on_starts(statement.flat)
            pieces = _cut_at(statement, [0, *starts, len(statement.text)]) if starts else [statement]
            for piece in pieces:
                self.read_single(piece)
                record_exit(self.script, piece)

    def definition(self, heading: re.Match[str]) -> None:
        """Read the rest of a statement that defines a routine, and note that it does."""
        code = self.scanner.code
        self.routine(heading)
        note_definition(self.script, code, heading, self.scanner.at if self.scanner.code is code else len(code.text))

    @abstractmethod
    def routine(self, match: re.Match[str]) -> None:
        """Read the rest of the routine whose kind and name were matched."""

    @abstractmethod
    def structure(self, word: str) -> bool:
        """Read the block, branch or loop that starts with this word, if one does."""

    def since(self, start: int) -> SqlText:
        """The text from an offset up to the scanner's position."""
        return self.scanner.code.cut(start, self.scanner.at)

    def read_single(self, statement: SqlText, read: Callable[[], None] | None = None) -> None:
        """Read and count one statement, with `read` if that is given. Whatever goes wrong costs only this statement."""
        if not statement:
            return
        script, start = self.script, self.script.position()
        try:
            if read:
                read()
            else:
                read_statement(script, statement)
            note_statement(script, statement, start)
            report_placeholders(script, statement, start)
            report_code_arguments(script, statement, start)
        except UnparsableError as error:
            if read is None and self._read_apart(statement):
                return
            shorter = self._cut_short(statement) if read is None else None
            if shorter:
                report_unread(script, shorter, UnparsableError("a quote is never closed", 0), Severity.ERROR)
            else:
                report_unread(script, statement, error, Severity.ERROR)
        except UnsupportedError as error:
            report_unread(script, statement, error)
        except RecursionError:
            report_unread(script, statement, _TOO_DEEP)
        except (AttributeError, LookupError, TypeError) as error:  # Such as `EXIT WHEN` with no condition.
            cause = f"a part seems to be missing, and the reader failed on it ({type(error).__name__})"
            report_unread(script, statement, UnsupportedError(cause))
        script.statements += 1
        if all(diagnostic.severity is Severity.INFO for diagnostic in script.diagnostics_since(start)):
            script.understood += 1

    def _read_apart(self, statement: SqlText) -> bool:
        """Try to read it as several statements that lack semicolons, each on lines of its own. Say if that worked."""
        cuts = [0]
        while cuts[-1] < len(statement.text) and len(cuts) < _MOST_READ_APART:
            cuts.append(max(statement_end(statement.mask, cuts[-1]), cuts[-1] + 1))
        inner_cuts = cuts[1:-1]
        if not inner_cuts or cuts[-1] < len(statement.text):
            return False
        if any(statement.mask[cut - 1] != "\n" for cut in inner_cuts):
            return False
        pieces = _cut_at(statement, cuts)
        try:
            for piece in pieces:
                self.script.parse(piece)
        except UnparsableError:
            return False
        for piece in pieces:
            self.read_single(piece)
        return True

    def _cut_short(self, statement: SqlText) -> SqlText | None:
        """If an open quote has swallowed later statements, go back to read those, and return what comes before them."""
        scanner, swallowed = self.scanner, _NEXT_STATEMENT.search(statement.text)
        start = scanner.code.text.rfind(statement.text, 0, scanner.at) if swallowed else -1
        if swallowed is None or start < 0 or self._recoveries == _MOST_RECOVERIES or self.script.context.procedural:
            return None
        self._recoveries += 1
        scanner.restart(start + swallowed.end())
        return statement.raw(0, swallowed.start())

    def loop(self, heading: SqlText, read_body: Callable[[], None], condition: SqlText | None = None) -> None:
        """Read the body of a loop, which starts at the scanner's position."""
        read_loop(self.script, heading, self.from_here(read_body), condition)

    def from_here(self, read: Callable[[], None]) -> Callable[[], None]:
        """A function that moves the scanner back to where it is now, and then calls `read`."""
        code, start = self.scanner.code, self.scanner.at

        def again() -> None:
            self.scanner.code, self.scanner.at = code, start
            read()

        return again


def _cut_at(text: SqlText, offsets: list[int]) -> list[SqlText]:
    return [text.cut(start, end) for start, end in pairwise(offsets)]
