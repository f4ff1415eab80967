"""Linking a ledger's records. They have no order and no columns, so all that they need is their files' assets."""

from __future__ import annotations

from collections.abc import Callable

from lineage_core.linking.bindings import Binding
from lineage_core.model import Name, Operation, Space
from lineage_core.model.facts import recorded_operation
from lineage_core.model.recorded import RecordedFiles
from lineage_core.store.fact_writer import FactWriter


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
        """Write the operations and edges. `program` is the id of the ledger's file."""
        assets = (binding.asset for binding in self._bindings)
        inferred = {file for file, binding in enumerate(self._bindings) if binding.reason}
        facts.add_records(program, self._recorded, assets, inferred)
