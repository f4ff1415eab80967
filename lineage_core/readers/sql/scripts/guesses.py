"""The tables that a statement seems to touch, for a diagnostic where it cannot be read. A guess never draws an edge."""

from __future__ import annotations

import re

from lineage_core.model import Name, Severity
from lineage_core.readers.sql.grammar import UnparsableError
from lineage_core.readers.sql.scripts.code import Code
from lineage_core.readers.sql.scripts.lexis import form
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.session import Session

_WRITTEN = form(
    r"(?:\A|\)~)(?:(?:INSERT|REPLACE|MERGE)(?: OVERWRITE)?(?: INTO)?(?: TABLE)?|UPDATE|DELETE(?: FROM)?|COPY(?: INTO)?"
    r"|TRUNCATE(?: TABLE)?|(?:CREATE|ALTER)(?>\w+|\s+)*? (?:TABLE|VIEW)(?: IF(?: NOT)? EXISTS)?(?: ONLY)?)"
    r" (?!(?:SELECT|SET|ALL|FIRST|TOP|INTO|FROM|AS|IF)\b)<name>"
)
_SELECTED_INTO = form(r"\bINTO (?:TEMP(?:ORARY)? )?(?:TABLE )?<name>")
_ALIASED = form(r"\b(?:FROM|JOIN) <name>(?=(?: AS)? <alias>)")
_READ = form(r"(?:\b(?:FROM|JOIN|USING|TABLE|LIKE|CLONE) |,~)<name>")
_ONLY_READS = re.compile(r"[\s(]*(?:SELECT|WITH|IF|WHILE|RETURN|SET|DECLARE|PERFORM|OPEN|EXISTS|NOT|@)")
_CHANGES = re.compile(r"\b(?:INSERT|UPDATE|DELETE|MERGE|CREATE)\b")
_MOST_READS = 200


def guessed_writes(code: Code, session: Session) -> list[Name]:
    found = _WRITTEN.search(code.flat)
    if found is None and (into := _SELECTED_INTO.search(code.flat)):
        found = None if session.variables.get(code.group(into, "name").text) or "@" in into["name"] else into
    if found is None:
        return []
    aliased = next((each for each in _ALIASED.finditer(code.flat) if each["alias"] == found["name"]), None)
    return [session.table(code.group(aliased or found, "name").name())]


def guessed_reads(code: Code, session: Session) -> list[Name]:
    """Every name that could be a table. Those that match no asset are ignored later."""
    names = dict.fromkeys(tuple(code.group(match, "name").name()) for match in _READ.finditer(code.mask))
    held = [name for word in set(re.findall(r"[@\w]+", code.bare)) for name, _ in session.variable([word]) or ()]
    return [*map(session.table, list(names)[:_MOST_READS]), *sorted(held, key=repr)]


def report_unread(script: Script, code: Code, error: Exception, severity: Severity = Severity.WARNING) -> None:
    writes, reads = guessed_writes(code, script.session), guessed_reads(code, script.session)
    known = bool(writes) or (bool(_ONLY_READS.match(code.mask)) and not _CHANGES.search(code.mask))
    if isinstance(error, UnparsableError):
        line = f" on line {error.line}" if error.line and error.line != code.span.start_line else ""
        kind, message = "unreadable-statement", f"This cannot be read as {script.session.grammar.name}: {error}{line}."
    else:
        kind, message = "unsupported-statement", f"The lineage of this statement is left out: {error}."
    # A quote that is never closed may have swallowed other statements.
    anywhere = not known or ";" in code.bare.rstrip("; \n")
    script.gap(kind, message, code, writes, reads, anywhere=anywhere, severity=severity)
