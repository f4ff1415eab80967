"""SAS programs. Macros are expanded first, and the steps that they produce are lowered to the common column plan."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lineage_core.model import Program, Settings, Severity
from lineage_core.model.wording import listed
from lineage_core.readers.catalog import located
from lineage_core.readers.lookup import Lookup, Source
from lineage_core.readers.sas.formats import format_notes
from lineage_core.readers.sas.macros.expander import Expander
from lineage_core.readers.sas.macros.library import MACRO
from lineage_core.readers.sas.session import Session
from lineage_core.readers.sas.statements import StatementBuilder
from lineage_core.readers.sas.steps import Steps
from lineage_core.readers.table import INCLUDES

_DEFINITION = re.compile(r"%macro\s+(\w+)")


def survey(text: str, settings: Settings) -> Iterator[str]:
    lowered = text.lower()
    if "%inc" in lowered or settings.sas.autoexec:
        yield INCLUDES
    yield from (MACRO + name for name in dict.fromkeys(_DEFINITION.findall(lowered)))
    yield from format_notes(lowered)


def read(source: Source, lookup: Lookup) -> Program:
    session = Session(source, lookup)
    steps = Steps(session)
    builder = StatementBuilder(steps.take, steps.step_starts)
    expander = Expander(session, builder)
    autoexec = lookup.settings.sas.autoexec and lookup.at(located(lookup.settings.sas.autoexec, session.root))
    if autoexec and autoexec != source.entry:
        expander.run_file(lookup.open(autoexec, include=True))
    expander.run_file(source)
    end = len(source.text.text.rstrip())
    builder.end(session.origin, end, end)
    steps.close()
    _list_uncalled(session, expander)
    descriptions = tuple(session.libraries.descriptions.values())
    diagnostics = tuple(dict.fromkeys(session.diagnostics))
    return Program(tuple(session.tables.in_order()), diagnostics, descriptions, session.steps, session.understood)


def _list_uncalled(session: Session, expander: Expander) -> None:
    macros = [
        each for found in expander.library.macros.values() for each in found[-1:] if each.source is session.program
    ]
    if uncalled := [macro.definition for macro in macros if macro.definition.name not in expander.called]:
        names = listed([f"%{each.name}" for each in uncalled])
        message = f"This file defines {names} without calling {'it' if len(uncalled) == 1 else 'them'}."
        span = session.program.text.span(uncalled[0].start, uncalled[0].end)
        session.gap("macro-library", f"{message} A macro has lineage where it is called.", span, severity=Severity.INFO)
