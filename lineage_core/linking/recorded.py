"""Linking a ledger's records. They have no order and no columns, so all that they need is their files' assets."""

from __future__ import annotations

from collections.abc import Callable

from lineage_core.linking.bindings import Binding
from lineage_core.model import Mode, Name, Operation, Space, Write
from lineage_core.model.facts import recorded_operation
from lineage_core.model.recorded import FileRecord, RecordedFiles
from lineage_core.store.fact_writer import FactWriter
from lineage_core.store.records import READ

_SOME_FILE = (Write(Name(("",), Space.FILE), Mode.OVERWRITE),)
"""An operation's row only says whether it writes. What it writes is in its memberships."""


class BoundRecords:
    """Gives the rows that each record's `recorded_operation` would, and binds each path only once."""

    def __init__(self, recorded: RecordedFiles, bind: Callable[[Name], Binding]) -> None:
        self._recorded = recorded
        self._bindings = [bind(Name((path,), Space.FILE)) for path in recorded.paths]

    def doubted(self) -> tuple[Operation, ...]:
        """The records of paths that may turn out to be other files, as `/data/*.csv` may."""
        recorded = self._recorded
        files = {file for file, binding in enumerate(self._bindings) if binding.may_be}
        return tuple(
            recorded_operation(recorded, record)
            for record in (recorded.records() if files else ())
            if record.target in files or not files.isdisjoint(record.sources)
        )

    def store(self, facts: FactWriter, program: int) -> None:
        """Write the operations and edges, a few at a time. `program` is the id of the ledger's file."""
        stored = 0
        for records in self._recorded.pages():
            kind = self._recorded.kind
            operations = [Operation(kind, record.span, (), _SOME_FILE, unordered=True) for record in records]
            self._store_links(facts, records, facts.add_operations(program, operations, stored))
            stored += len(records)
            facts.flush_if_full()

    def _store_links(self, facts: FactWriter, records: list[FileRecord], first_row: int) -> None:
        bindings, written = self._bindings, Mode.OVERWRITE.value
        memberships, edges = [], []
        for row, record in enumerate(records, first_row):
            target = bindings[record.target]
            for file in record.sources:
                source = bindings[file]
                memberships.append((source.asset, READ, row))
                edges.append((source.asset, target.asset, row, record.start_line, bool(source.reason or target.reason)))
            memberships.append((target.asset, written, row))
        facts.add_memberships(memberships)
        facts.add_edges(edges)
