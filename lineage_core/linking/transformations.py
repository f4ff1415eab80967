"""Resolves each operation's column plan against the layouts in force at that point, and stores the result."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from lineage_core.linking.bystanders import NO_BYSTANDERS, bystanders_of
from lineage_core.linking.renames import Renames
from lineage_core.linking.resolver import Resolver
from lineage_core.linking.shapes import Feed
from lineage_core.linking.twin_columns import CasedOperation
from lineage_core.linking.versions import Access, BoundOperation
from lineage_core.linking.writes import Target
from lineage_core.model import (
    ALL,
    Certainty,
    Diagnostic,
    Layout,
    Mode,
    Operation,
    Output,
    Severity,
    Space,
    Span,
    Write,
    input_relation,
)
from lineage_core.model.facts import ADDING_ROWS, DEFINING, SUPPLYING
from lineage_core.model.flow import Flow, Part, Relation, Use
from lineage_core.model.flow_runs import spelled_out
from lineage_core.model.names import Fold
from lineage_core.store.fact_writer import FactWriter
from lineage_core.store.flow_rows import OperationFlow

_WITHOUT_COLUMNS = frozenset({Space.FILE, Space.DIGEST})

MISSING_COLUMN = "No source of this statement is known to have a column "
"""How the diagnostic of such a column starts. Its name and a full stop follow."""


@dataclass(slots=True)
class ResolvedOperation:
    """The column flow of a program's operation number `ordinal`, counted from 0."""

    ordinal: int
    short_flow: Flow
    """As it is stored, which may be with runs of columns."""
    uses: dict[int, Use]
    """For each of the flow's inputs and outputs, by its position among the relations."""

    @property
    def flow(self) -> Flow:
        """With a slot for every column."""
        return spelled_out(self.short_flow)


@dataclass
class ColumnPass:
    """Walks one program in order, keeping track of its layouts."""

    found_layout: Callable[[str], Layout]
    fold: Fold
    twin_columns: Callable[[str], Collection[str]] = lambda asset: ()
    layouts: dict[str, Layout] = field(default_factory=dict)
    """Those that the program has set, of permanent and temporary assets."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    concerned: dict[int, tuple[str, ...]] = field(default_factory=dict)
    """For a diagnostic of one operation, by its position, the assets of that operation."""
    replayed: bool = False
    """As in `Program`."""

    def resolve(self, operations: Sequence[BoundOperation]) -> list[ResolvedOperation]:
        """Resolve a program's operations in order, so that each sees the layouts that the earlier ones left."""
        resolved = []
        for ordinal, bound in enumerate(operations):
            if not _has_columns(bound.operation):
                continue
            reported = len(self.diagnostics)
            try:
                resolved.append(self._resolve(ordinal, bound, planned=bool(bound.operation.derivations)))
            except RecursionError:
                message = "The statement is nested too deeply to follow its columns."
                self._report(bound.operation, "columns-unread", Severity.WARNING, message, bound.operation.span)
                resolved.append(self._resolve(ordinal, bound, planned=False))
            if bound.operation.superseded:
                del resolved[-1], self.diagnostics[reported:]
            for position in range(reported, len(self.diagnostics)):
                self.concerned[position] = bound.assets
        self._carry_renames_back(operations, resolved)
        return resolved

    def _carry_renames_back(self, operations: Sequence[BoundOperation], resolved: list[ResolvedOperation]) -> None:
        if not self.replayed and not any(read.pinned for bound in operations for read in bound.operation.inputs):
            return
        renames = Renames(self._layout, self.fold, replayed=self.replayed)
        by_ordinal = {operation.ordinal: operation for operation in resolved}
        for ordinal in reversed(range(len(operations))):
            if operation := by_ordinal.get(ordinal):
                carried = renames.carried_back(operations[ordinal], operation.flow)
                operation.short_flow = carried or operation.short_flow
            else:
                renames.carried_back(operations[ordinal], None)
        self.diagnostics += reversed(renames.diagnostics)

    def _layout(self, asset: str) -> Layout:
        return self.layouts.get(asset) or self.found_layout(asset)

    def _resolve(self, ordinal: int, bound: BoundOperation, *, planned: bool) -> ResolvedOperation:
        then = {access.asset: access.layout_from for access in bound.inputs if access.layout_from}
        cased = CasedOperation(bound, lambda asset: self._layout(then.get(asset, asset)), self.twin_columns)
        operation = cased.operation
        scopes = operation.derivations if planned else ()
        outputs = [
            (w, a) for w, a in zip(operation.outputs, bound.outputs, strict=True) if a and w.mode is not Mode.DROP
        ]
        inputs = [*bound.inputs, *(access.previous for _, access in outputs if access.previous)]
        layouts = [cased.input(access.asset) for access in inputs]
        is_plain = scopes and not cased.has_twins and len(inputs) == len(bound.inputs)
        bystanders = bystanders_of(operation, layouts) if is_plain else NO_BYSTANDERS
        relations = [
            (_relation(Part.INPUT, access), bystanders.narrowed(layout))
            for access, layout in zip(inputs, layouts, strict=True)
        ]
        resolver = Resolver(scopes, relations, self.fold)
        uses = {len(scopes) + n: Use.READ for n in range(len(inputs))}
        guessed = {len(scopes) + n for n, access in enumerate(inputs) if access.inferred}
        row_slots, changed = [], {}
        kept = iter(range(len(bound.inputs), len(inputs)))
        for write, access in outputs:
            before = cased.target(access, write.mode)
            target = Target(resolver, write, before, operation.span, self.fold, planned=planned)
            previous = input_relation(next(kept)) if access.previous else None
            after = target.link(_relation(Part.OUTPUT, access), previous)
            if write.scope is None or not planned:
                sources = range(len(bound.inputs)) if write.sources is None else write.sources
                _link_blindly(target, sources, has_plan=bool(scopes))
            if write.name.temporary or write.mode in DEFINING or write.mode is Mode.ALTER:
                changed[access.asset] = cased.layout(access.asset, bystanders.widened(after))
            if target.doubt:
                message = f"Columns are written to {write.name} by position, but {target.doubt}."
                self._report(operation, "unknown-layout", Severity.WARNING, message, operation.span)
            is_doubted = planned and self._doubts_target(operation, write, resolver)
            if operation.kind == "update" and not is_doubted and (strangers := target.unlisted()):
                message = f"{write.name} has no column {strangers[0]}. Qualify it, if another table's is meant."
                self._report(operation, "unknown-column", Severity.WARNING, message, operation.span)
            uses[target.relation] = _use_of(write)
            if access.inferred:
                guessed.add(target.relation)
            row_slots.append((target.rows, write.sources))
        flow = cased.flow(resolver.finish(row_slots), changed)
        bound.operation = cased.settled(bound.operation, changed)
        if operation.inferred:
            guessed.update(uses)
        if guessed:
            flow = _inferred_at(flow, guessed)
        self.layouts |= changed
        for name, span in resolver.missing.items():
            self._report(operation, "unknown-column", Severity.WARNING, f"{MISSING_COLUMN}{name}.", span)
        return ResolvedOperation(ordinal, replace(flow, runs=bystanders.names), uses)

    def _doubts_target(self, operation: Operation, write: Write, resolver: Resolver) -> bool:
        """Report the columns that an update of joined tables may set in another table than the one that it writes.

        MySQL's `UPDATE a JOIN b ON ... SET fee = 0` changes whichever table has `fee`.
        """
        if write.mode is not Mode.UPDATE or write.scope is None:
            return False
        doubted = False
        for output in operation.derivations[write.scope].outputs:
            if not isinstance(output, Output) or not output.holders:
                continue
            holders = resolver.locator.possible_holders(output.holders, output.name)
            others = tuple(operation.inputs[~holder].name for holder in holders if holder != output.holders[0])
            if others:
                message = (
                    f"{output.name} is taken for a column of {write.name}, but it may be set in"
                    f" {' or '.join(map(str, others))}. Qualify it with its table."
                )
                writes, reads = (write.name, *others), tuple(read.name for read in operation.inputs)
                span = output.span or operation.span
                self.diagnostics.append(Diagnostic("unknown-column", Severity.WARNING, message, span, writes, reads))
                doubted = True
        return doubted

    def _report(self, operation: Operation, code: str, severity: Severity, message: str, span: Span) -> None:
        writes, reads = (tuple(access.name for access in side) for side in (operation.outputs, operation.inputs))
        self.diagnostics.append(Diagnostic(code, severity, message, span, writes, reads, columns_only=True))


def _relation(part: Part, access: Access) -> Relation:
    return Relation(part, access.asset, access.ordered, access.epoch, access.exposed)


def _inferred_at(flow: Flow, relations: set[int]) -> Flow:
    """A column's hop is no surer than the link to its table, as where `orders` was taken for `sales.orders`."""
    links = []
    for link in flow.links:
        is_guess = flow.slots[link.source].relation in relations or flow.slots[link.target].relation in relations
        links.append(replace(link, certainty=max(link.certainty, Certainty.INFERRED)) if is_guess else link)
    return replace(flow, links=tuple(links))


def _has_columns(operation: Operation) -> bool:
    if operation.derivations:
        return True
    written = [write for write in operation.outputs if write.mode is not Mode.DROP]
    if operation.outputs and not written:
        return False
    return not {access.name.space for side in (written, operation.inputs) for access in side} <= _WITHOUT_COLUMNS


def _link_blindly(target: Target, inputs: Sequence[int], *, has_plan: bool) -> None:
    """With no plan to go by, any input column may reach any output column. Saying nothing would be an all-clear."""
    if target.write.mode not in SUPPLYING and not inputs:
        return
    anything = target.slot(ALL, target.span)
    for position in inputs:
        relation = input_relation(position)
        target.resolver.feed(anything, Feed(relation, ALL, Certainty.AMBIGUOUS), None, target.span)
        # The rest of a plan, such as a WHERE, gives the columns that it names slots of their own, which are not ALL.
        listed = target.resolver.locator.shapes[relation].entries if has_plan else []
        for column in range(len(listed)):
            target.resolver.feed(anything, Feed(relation, column, Certainty.AMBIGUOUS), None, target.span)
        target.resolver.feed(target.rows, Feed(relation, None), None)


def _use_of(write: Write) -> Use:
    if write.mode in ADDING_ROWS:
        return Use.ADD
    # Each version of a temporary asset is an asset of its own, so no write hides another.
    has_versions = write.name.temporary and not write.name.former
    replaces_values = write.every_row and not write.conditional and not has_versions
    return Use.OVERWRITE if replaces_values else Use.CHANGE


def materialize_columns(
    facts: FactWriter,
    first_row: int,
    resolved: Sequence[ResolvedOperation],
    fold: Fold,
    temporaries: Mapping[str, Layout],
) -> None:
    """Store a program's column flows, and index them by column, inside the refresh's transaction.

    `temporaries` has the layouts of the temporary assets that are the program's own.
    """
    flows = []
    for operation in resolved:
        flow = operation.short_flow
        if flow.links or flow.star_only or any(slot.name for slot in flow.slots):
            flows.append(OperationFlow(first_row + operation.ordinal, flow, operation.uses))
    facts.add_flows(flows, temporaries, fold)
