"""SQL scripts. sqlglot is the parser; what a statement means for lineage is worked out here."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from lineage_core.model import Program, Settings
from lineage_core.readers.lookup import Lookup, Source
from lineage_core.readers.sql.dialects import dialect_notes, dialects_to_try
from lineage_core.readers.sql.script import read_script


def survey(text: str, settings: Settings) -> Iterator[str]:
    if not settings.dialect:
        yield from dialect_notes(text)


def read(source: Source, lookup: Lookup) -> Program:
    """The first dialect that reads every statement is taken; failing that, the one that leaves the fewest unread."""
    best: Program | None = None
    for dialect, reason in dialects_to_try(source, lookup):
        program = read_script(source.text.text, source.text.span, dialect, lookup.settings)
        if best is None or _errors(program) < _errors(best):
            best = replace(program, dialect=dialect, dialect_reason=reason)
        if not _errors(best):
            break
    return best or Program()


def _errors(program: Program) -> int:
    return sum(diagnostic.severity == "error" for diagnostic in program.diagnostics)
