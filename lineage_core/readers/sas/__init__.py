"""SAS programs. Macros are expanded first, and the steps that they produce are lowered to the common column plan."""

from __future__ import annotations

from collections.abc import Iterator

from lineage_core.model import Program, Settings
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.shared_spans import with_spans_shared
from lineage_core.readers.catalog import INCLUDES, located
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.sas.formats import format_notes
from lineage_core.readers.sas.macros.expander import Expander
from lineage_core.readers.sas.macros.library import MACRO
from lineage_core.readers.sas.macros.uncalled import call_notes, report_uncalled
from lineage_core.readers.sas.places import report_unknown_places
from lineage_core.readers.sas.session import SasSession
from lineage_core.readers.sas.statements import StatementBuilder
from lineage_core.readers.sas.steps import Steps

_DEFINITION = lazy_regex(r"%macro\s+(\w+)")


def survey(text: str, settings: Settings) -> Iterator[str]:
    """What other files need to know of this one before any is read: its macros, calls, formats and includes."""
    lowered = text.lower()
    if "%inc" in lowered or settings.sas.autoexec:
        yield INCLUDES
    defined = dict.fromkeys(_DEFINITION.findall(lowered))
    yield from (MACRO + name for name in defined)
    if "%" in lowered:
        yield from call_notes(lowered, defined)
    yield from format_notes(lowered)


def read(source: SourceFile, lookup: Lookup) -> Program:
    """Run a program's macros, after those of any autoexec file, and return the facts of the steps that they give."""
    session = SasSession(source, lookup)
    steps = Steps(session)
    builder = StatementBuilder(steps.take, steps.step_starts)
    expander = Expander(session, builder)
    autoexec = lookup.settings.sas.autoexec and lookup.at(located(lookup.settings.sas.autoexec, session.root))
    if autoexec and autoexec != source.entry:
        expander.run_file(lookup.open(autoexec, include=True))
    expander.run_file(source)
    end = len(source.text.text.rstrip())
    # The last statement of a file needs no semicolon.
    builder.end(session.origin, end, end)
    steps.close()
    report_uncalled(session, expander.library)
    report_unknown_places(session)
    descriptions = tuple(session.libraries.descriptions.values())
    diagnostics = session.placed_diagnostics()
    program = Program(tuple(session.operations()), diagnostics, descriptions, session.steps, session.understood)
    return with_spans_shared(program)
