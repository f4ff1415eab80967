"""Linking one program, given what the rest of the workspace says about its names and layouts."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import msgspec

from lineage_core.linking import transformations
from lineage_core.linking.binder import NameBinder
from lineage_core.linking.calls.bodies import is_shared
from lineage_core.linking.calls.plans import names_in
from lineage_core.linking.calls.workspace import FollowedCalls
from lineage_core.linking.grown_views import grown_view_gaps
from lineage_core.linking.recorded import BoundRecords
from lineage_core.linking.transformations import ColumnPass, ResolvedOperation
from lineage_core.linking.versions import BoundOperation, History, Temporary, Timeline
from lineage_core.model import Diagnostic, Layout, Program
from lineage_core.model.names import Fold
from lineage_core.model.record import Record
from lineage_core.store.fact_writer import FactWriter
from lineage_core.store.records import READ


class LinkSummary(Record, frozen=True):
    """What is kept of a linked program, so that it is linked again only when something that it consulted changes."""

    consulted: str
    """A digest of its facts, and of the bindings and layouts that it looked up."""
    layouts: dict[str, Layout]
    temporaries: tuple[Temporary, ...]
    diagnostics: tuple[Diagnostic, ...]
    calls: FollowedCalls | None = None
    concerned: dict[int, tuple[str, ...]] = msgspec.field(default_factory=dict)
    """For a diagnostic of one operation, by its position, the assets of that operation."""


@dataclass
class LinkedProgram:
    """A program whose names are bound to assets, and whose column plans are resolved."""

    operations: list[BoundOperation]
    resolved: list[ResolvedOperation]
    summary: LinkSummary
    records: BoundRecords | None = None

    def store(self, facts: FactWriter, program: int, fold: Fold) -> None:
        """Write its operations, edges and flows. `program` is the id of its file."""
        if self.records:
            self.records.store(facts, program)
        first = facts.add_operations(program, [bound.operation for bound in self.operations])
        facts.add_memberships(self._memberships(first))
        facts.add_edges(
            (source, target, row, line, inferred)
            for row, bound in enumerate(self.operations, first)
            for source, target, line, inferred in bound.edges()
        )
        transformations.materialize_columns(facts, first, self.resolved, fold, self._own_layouts())

    def _own_layouts(self) -> dict[str, Layout]:
        """Those of its temporary tables. A variable may be a routine's, which other programs write too."""
        layouts = self.summary.layouts
        tables = (temporary.id for temporary in self.summary.temporaries if temporary.kind != "variable")
        return {asset: layouts[asset] for asset in tables if asset in layouts}

    def _memberships(self, first: int) -> Iterator[tuple[str, str, int]]:
        for row, bound in enumerate(self.operations, first):
            for read in bound.inputs:
                yield read.asset, READ, row
            for write, access in zip(bound.operation.outputs, bound.outputs, strict=True):
                if access:
                    yield access.asset, write.mode, row
                if access and access.previous:
                    yield access.previous.asset, READ, row


def link_program(
    label: str, program: Program, names: NameBinder, layout_of: Callable[[str], Layout], fold: Fold, consulted: str
) -> LinkedProgram:
    """Bind a program's names in order, then resolve its column plans against the layouts in force."""
    timeline = Timeline(label, names.bind, fold)
    operations = timeline.bind(program.operations)
    records = BoundRecords(program.recorded, names.bind) if program.recorded else None
    if records:
        timeline.bind(records.doubted())  # Only for what it reports.
    shared = _shared_assets(program, operations, names)
    columns = ColumnPass(layout_of, fold, names.twin_columns, replayed=program.replayed)
    resolved = columns.resolve(operations)
    operations = [bound.as_stored() for bound in operations]
    diagnostics = (*timeline.diagnostics, *columns.diagnostics, *grown_view_gaps(operations))
    concerned = {len(timeline.diagnostics) + position: assets for position, assets in columns.concerned.items()}
    temporaries = (*timeline.temporaries, *shared)
    summary = LinkSummary(consulted, columns.layouts, temporaries, diagnostics, concerned=concerned)
    return LinkedProgram(operations, resolved, summary, records)


def _shared_assets(program: Program, operations: list[BoundOperation], names: NameBinder) -> list[Temporary]:
    """The parameters and results of routines that a program uses. Any call may feed one, so they have no order."""
    used = dict.fromkeys(name for gap in program.diagnostics for name in gap.writes if is_shared(name))
    for bound in operations:
        for name, access in zip(names_in(bound.operation), [*bound.inputs, *bound.outputs], strict=True):
            if access and is_shared(name):
                access.history, used[name] = History(), None
    ids = {names.bind(name).asset: name for name in used}
    return [Temporary(asset, asset, str(name), "variable", defined=True) for asset, name in ids.items()]
