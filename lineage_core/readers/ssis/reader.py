"""The entry points for packages, and for the files of their projects."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lineage_core.model import Diagnostic, Operation, Program, Settings, Space
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.sql.scripts.affected import AffectedAssets, pattern_of
from lineage_core.readers.sql.scripts.unknown_names import unknown_name_gaps
from lineage_core.readers.ssis.connections import without_idle_hosts
from lineage_core.readers.ssis.control_flow import PackageReader
from lineage_core.readers.ssis.elements import parse_xml
from lineage_core.readers.ssis.package import MANAGER_NOTE

_MANAGER_ID = lazy_regex(r"""DTSID\s*=\s*["']([^"']*)""")


def read_package(source: SourceFile, lookup: Lookup) -> Program:
    """The facts of a package and of the packages that it runs."""
    flow = PackageReader(lookup)
    flow.read_package(source)
    facts = flow.facts
    gaps = (*facts.diagnostics, *unknown_name_gaps(facts.operations), *_wildcard_gaps(facts.operations))
    program = Program(
        tuple(facts.operations),
        tuple(dict.fromkeys(gaps)),
        tuple(facts.descriptions),
        facts.statements,
        facts.understood,
        routines=tuple(facts.routines),
    )
    return without_idle_hosts(program)


def _wildcard_gaps(operations: Sequence[Operation]) -> Iterator[Diagnostic]:
    first_reads = {read.name: operation for operation in reversed(operations) for read in operation.inputs}
    for name, operation in first_reads.items():
        if name.space is Space.FILE and not name.owner and "*" in str(name):
            message = f"{name} stands for every file that it matches, and is linked to none."
            affected = AffectedAssets((name,), may_read=(pattern_of(name),))
            yield affected.diagnostic("table-pattern", message, operation.span)


def read_support_file(source: SourceFile, lookup: Lookup) -> Program:
    """A `.conmgr` file or Project.params has no facts of its own. The packages that use it open it."""
    parse_xml(MappedText.of(source.text), source.entry.path)
    return Program()


def survey_support_file(text: str, settings: Settings) -> list[str]:
    """Tasks know a project's connection manager only by its id."""
    return [MANAGER_NOTE + guid.lower() for guid in _MANAGER_ID.findall(text)[:1]]
