"""The blocks of T-SQL, where a branch or a loop has one statement, and a routine has the rest of its batch."""

from __future__ import annotations

import re

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sql.scripts.blocks import routines
from lineage_core.readers.sql.scripts.blocks.control_flow import GuardedBranches, GuardedHandlers
from lineage_core.readers.sql.scripts.blocks.reader import TRANSACTION, BlockReader
from lineage_core.readers.sql.scripts.gaps.foreign_routines import report_foreign_routine
from lineage_core.readers.sql.scripts.statements.synonyms import note_instead_of
from lineage_core.readers.sql.scripts.text.masks import form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText

_ALTERED_TRIGGER = form(r"ALTER (?P<kind>TRIGGER) <name>")
_INLINE = form(r"\bRETURNS TABLE\b")
_ELSE = form(r"[\s;]*ELSE\b")
_CATCH = form(r"[\s;]*(BEGIN CATCH)\b")
_ATOMIC = form(r"ATOMIC WITH\b")
_AFTER_PARAMETERS = lazy_regex(r"(?<![@\w])(?:WITH|RETURNS|FOR)\b|\Z")
_NOT_THE_BODY = lazy_regex(r"(?:\bEXEC(?:UTE)?|@\w+)\s*\Z")


class TSqlReader(BlockReader):
    """Reads `IF c BEGIN ... END ELSE ...`, WHILE, TRY and CATCH, and routines."""

    def routine(self, match: re.Match[str]) -> None:
        """Read a routine, whose body runs to the end of the batch or to the next routine."""
        scanner, script, code = self.scanner, self.script, self.scanner.code
        target = scanner.match(routines.FIRES_ON) if match["kind"] == "TRIGGER" else None
        start = scanner.at
        # The AS of `@id AS INT` or `EXECUTE AS OWNER` does not start the body.
        while _NOT_THE_BODY.search(scanner.until({"AS", "BEGIN", "RETURN"}).mask) and scanner.accept("AS"):
            continue
        heading = self.since(start)
        scanner.accept("AS")
        with routines.routine(script, code.group(match, "name"), match["kind"], _parameters(heading), heading):
            if target:
                routines.fires_on(script, code.group(target, "table"), heading)
                note_instead_of(script, code.group(target, "table"), heading, scanner)
            if scanner.accept("EXTERNAL"):
                report_foreign_routine(script, scanner.statement(), match["kind"], ".NET", None)
                routines.leave_unread(script)
            # A RETURN and the query on its next line are taken for two statements.
            with script.within(queries_return=bool(_INLINE.search(heading.flat))):
                while (word := scanner.peek()) and not scanner.looks_at(routines.ROUTINE):
                    self.statement_or_rows(word)

    def structure(self, word: str) -> bool:
        """Read the block, IF or WHILE that starts with this word, if one does. A stray END or ELSE is passed over."""
        scanner = self.scanner
        if trigger := scanner.match(_ALTERED_TRIGGER):
            self.definition(trigger)
        elif word == "BEGIN" and not scanner.looks_at(TRANSACTION):
            self._block()
        elif word == "IF":
            self._if()
        elif word == "WHILE":
            start = scanner.at
            scanner.take()
            condition = scanner.statement("WHILE")
            self.loop(self.since(start), self.statement, condition)
        else:
            return scanner.accept("END", "ELSE")
        return True

    def _block(self) -> None:
        scanner = self.scanner
        scanner.take()
        handlers = GuardedHandlers(self.script) if scanner.accept("TRY") else None
        if scanner.match(_ATOMIC):
            scanner.bracketed()
        self.statements("END")
        scanner.accept("END")
        catch = scanner.match(_CATCH) if handlers and scanner.accept("TRY") else None
        if handlers and catch:
            heading = scanner.code.group(catch, 1)
            handlers.start(heading)
            with handlers.branch(heading):
                self.statements("END")
            handlers.close()
            scanner.accept("END")
            scanner.accept("CATCH")

    def _if(self) -> None:
        scanner, branches = self.scanner, GuardedBranches(self.script)
        start, exhaustive = scanner.at, False
        while not exhaustive:
            condition = scanner.statement("IF") if scanner.accept("IF") else None
            exhaustive = condition is None
            with branches.branch(self.since(start), condition):
                self.statement()
            otherwise = None if exhaustive else scanner.match(_ELSE)
            if otherwise is None:
                break
            start = otherwise.end() - len("ELSE")
        branches.close(exhaustive=exhaustive)


def _parameters(heading: SqlText) -> SqlText:
    """The list at the start of a routine's heading, which a procedure need not put in brackets."""
    after = _AFTER_PARAMETERS.search(heading.flat)
    listed = heading.cut(0, after.start() if after else 0).unwrapped()
    return listed if listed.mask.startswith("@") else heading.cut(0, 0)
