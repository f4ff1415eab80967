"""Finds the writes that go through views and synonyms, and gives their programs as the engine runs them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from lineage_core.linking.names import NameIndex
from lineage_core.linking.outline import PASSING_KINDS, WRITES, InsteadOf, ProgramOutline
from lineage_core.linking.through_views.definitions import AssetDefinition, ViewDefinitions
from lineage_core.linking.through_views.passages import Passage, after_renamings, passage_of
from lineage_core.linking.through_views.rewording import Rewording, UntoldError, through_synonym, use_of_view
from lineage_core.model import Call, Diagnostic, Mode, Name, Operation, Program, Severity, SourceId, Span, Write
from lineage_core.model.names import Fold
from lineage_core.readers.dialects import DIALECTS

_EVENTS = {
    Mode.APPEND: {"insert"},
    Mode.OVERWRITE: {"insert"},
    Mode.UPDATE: {"update"},
    Mode.DELETE: {"delete"},
    Mode.CLEAR: {"delete"},
}
_MOST_VIEWS = 32
"""In a row. SQL Server allows no more."""


class RewordedProgram(NamedTuple):
    """A program whose writes name the tables that they reach."""

    program: Program
    sources: Sequence[SourceId]
    """Its own, and then the files whose views prove where its writes go."""


def through_views(
    outlines: Mapping[str, ProgramOutline],
    load: Callable[[str], Program],
    sources: Mapping[str, Sequence[SourceId]],
    names: NameIndex,
    fold: Fold,
) -> dict[str, RewordedProgram]:
    """By label, the programs that write to a view or a synonym. No other is loaded unless it defines what they use."""
    views = {names.bind(view).asset for outline in outlines.values() for view in outline.views if not view.temporary}
    writers = [
        label
        for label, outline in outlines.items()
        if outline.writes_temporary_view
        or (views and any(m.roles & WRITES and names.bind(m.name).asset in views for m in outline.mentions))
    ]
    if not writers:
        return {}
    workspace = _Views(outlines, ViewDefinitions(outlines, load, names, fold), sources, fold)
    return {label: _Writer(label, workspace).reworded() for label in writers}


class _Views:
    """What the whole workspace says about its views."""

    def __init__(
        self,
        outlines: Mapping[str, ProgramOutline],
        definitions: ViewDefinitions,
        sources: Mapping[str, Sequence[SourceId]],
        fold: Fold,
    ) -> None:
        self.definitions, self.sources, self.fold = definitions, sources, fold
        self.all = {definitions.identity(view, label) for label, outline in outlines.items() for view in outline.views}
        self.triggers: dict[Hashable, list[tuple[str, InsteadOf]]] = defaultdict(list)
        for label, outline in outlines.items():
            for trigger in outline.instead_of:
                self.triggers[definitions.identity(trigger.view, label)].append((label, trigger))
        self._passages: dict[tuple[str, int], Passage] = {}
        self._generated: dict[tuple[str, int], set[str]] = {}

    def _passage(self, definition: AssetDefinition) -> Passage:
        key = definition.place
        if key not in self._passages:
            flow, layout = self.definitions.resolved(definition)
            if flow is None or definition.write.scope is None:
                raise UntoldError("its columns were not read")
            self._passages[key] = passage_of(definition.operation, definition.write.scope, flow, layout, self.fold)
        return self._passages[key]

    def passage(self, definition: AssetDefinition) -> Passage:
        """Raises `UntoldError` for a view that passes no write on."""
        passage = self._passage(definition)
        allowed = DIALECTS[self.definitions.program(definition.program).dialect].view_writes
        if allowed == "never":
            raise UntoldError("its engine writes through no view, and no trigger is known to take the write")
        if not passage.joined:
            raise UntoldError("its rows are not those of one table")
        if len(passage.joined) > 1 and allowed != "joins":
            raise UntoldError("it joins tables, and no trigger is known to take the write")
        return passage

    def generated(self, definition: AssetDefinition, steps: int = _MOST_VIEWS) -> set[str]:
        """The columns of a view that stand for one that the engine fills, such as an identity column."""
        found: list[set[str]] = []
        for read in definition.operation.inputs:
            behind = self.definitions.of(read.name, definition.program)
            if behind and behind[-1].write.kind in PASSING_KINDS:
                key = behind[-1].place
                if key not in self._generated:
                    self._generated[key] = set()  # Views may lead round in a circle.
                    self._generated[key] = self.generated(behind[-1], steps - 1) if steps else set()
                found.append(self._generated[key])
            else:
                found.append({field.name for field in self.definitions.layout(read.name).fields if field.generated})
        if definition.write.kind == "synonym" or not any(found):
            return set().union(*found)
        passage = self._passage(definition)
        stored = {name: passage.stored(name) for name in passage.columns}
        return {name for name, origin in stored.items() if origin and origin.column in found[origin.table]}


class _Writer:
    """Rewords one program."""

    def __init__(self, label: str, views: _Views) -> None:
        self._label, self._views, self._definitions = label, views, views.definitions
        self._program = views.definitions.program(label)
        self._sources = list(views.sources[label])
        self._gaps: list[Diagnostic] = []
        self._uses: list[Operation] = []

    def reworded(self) -> RewordedProgram:
        """The program, followed by an operation for each view that it needs in order to reach a table."""
        operations = tuple(map(self._operation, range(len(self._program.operations))))
        # A temporary view may be gone by the end, and only its own script could depend on it.
        operations += tuple(use for use in self._uses if not use.inputs[0].name.temporary)
        diagnostics = (*map(self._reaching_tables, self._program.diagnostics), *self._gaps)
        return RewordedProgram(replace(self._program, operations=operations, diagnostics=diagnostics), self._sources)

    def _identity(self, name: Name) -> Hashable:
        return self._definitions.identity(name, self._label)

    def _operation(self, ordinal: int) -> Operation:
        operation = self._program.operations[ordinal]
        if operation.kind == "external_table":
            return operation  # It says which files a view shows, and is no write.
        for position, write in enumerate(operation.outputs):
            if write.mode in _EVENTS and self._identity(write.name) in self._views.all:
                operation = self._passed_on(operation, position, ordinal)
        return operation

    def _passed_on(self, operation: Operation, position: int, ordinal: int) -> Operation:
        """The operation after its write has gone through each view or synonym in turn."""
        written, passed = operation, list[Hashable]()
        while True:
            write = operation.outputs[position]
            asset = self._identity(write.name)
            found = self._in_force(write.name, ordinal) if asset in self._views.all else []
            if not any(map(self._passes_writes, found)):
                return operation
            try:
                if asset in passed or len(passed) == _MOST_VIEWS:
                    operation = written
                    raise UntoldError("its definition leads round in a circle")
                if self._is_taken_over(operation, write):
                    return operation
                operation = self._through_rivals(operation, position, ordinal, found)
            except UntoldError as error:
                self._report(operation, write, found, str(error))
                return operation
            passed.append(asset)

    def _in_force(self, name: Name, ordinal: int) -> list[AssetDefinition]:
        """Where a schema is kept for two engines, the definitions for this program's own engine are the ones."""
        found = self._definitions.in_force(name, self._label, ordinal)
        own = [d for d in found if self._definitions.program(d.program).dialect == self._program.dialect]
        return own or found

    def _passes_writes(self, definition: AssetDefinition) -> bool:
        """A view that a catalogue or another language defines is left alone."""
        return definition.write.kind in PASSING_KINDS and bool(self._definitions.program(definition.program).dialect)

    def _is_taken_over(self, operation: Operation, write: Write) -> bool:
        triggers = self._views.triggers.get(self._identity(write.name), ())
        taken, events = set[str](), _EVENTS[write.mode]
        for label, trigger in triggers:
            is_in_order = (
                label == self._label and not operation.routine and trigger.span.source == operation.span.source
            )
            if is_in_order and operation.span.start_line < trigger.span.start_line:
                continue
            if trigger.dropped is None:
                taken.update(trigger.events)
            elif label == self._label and events.intersection(trigger.events):
                if not is_in_order or trigger.dropped.source != operation.span.source:
                    raise UntoldError("a trigger takes such writes until it is dropped")
                if operation.span.start < trigger.dropped.start:
                    taken.update(trigger.events)
        if operation.kind == "merge" and write.mode is Mode.APPEND and "update" in taken and "insert" not in taken:
            raise UntoldError("a trigger takes its updates, but not its inserts")
        return events <= taken

    def _through_rivals(
        self, operation: Operation, position: int, ordinal: int, found: list[AssetDefinition]
    ) -> Operation:
        """Several definitions will do if they all send the write to the same place."""
        if not all(map(self._passes_writes, found)):
            raise UntoldError("it is also defined as a table")
        outcomes = [self._through(operation, position, ordinal, definition) for definition in found]
        if len({self._destination(outcome, position) for outcome in outcomes}) > 1:
            raise UntoldError("it has several definitions, which differ")
        view = operation.outputs[position].name
        layout = self._definitions.resolved(found[-1])[1]
        self._uses.append(use_of_view(operation, position, self._reads_of(view, operation), layout, self._views.fold))
        return self._proved(outcomes[-1], view, found[-1])

    def _reads_of(self, view: Name, operation: Operation) -> list[int]:
        asset = self._identity(view)
        return [n for n, read in enumerate(operation.inputs) if self._identity(read.name) == asset]

    def _destination(self, operation: Operation, position: int) -> Hashable:
        write = operation.outputs[position]
        outputs = operation.derivations[write.scope].outputs if write.scope is not None else ()
        return self._identity(write.name), tuple(self._views.fold(getattr(item, "name", "")) for item in outputs)

    def _through(self, operation: Operation, position: int, ordinal: int, definition: AssetDefinition) -> Operation:
        reads = self._reads_of(operation.outputs[position].name, operation)
        defining = definition.operation
        if definition.program != self._label and any(read.name.temporary for read in defining.inputs):
            raise UntoldError("it reads a temporary table of another script")
        if definition.write.kind == "synonym":
            return through_synonym(operation, position, reads, defining.inputs[0].name)
        renamings = self._definitions.renamings(definition, self._label, ordinal)
        identity = partial(self._definitions.identity, program=definition.program)
        passage = after_renamings(self._views.passage(definition), defining, renamings, identity, self._views.fold)
        rewording = Rewording(operation, position, reads, passage, partial(self._quoted, definition), self._views.fold)
        quoted = tuple(sorted({*operation.letter_case.quoted, *defining.letter_case.quoted}))
        reworded = rewording.reworded(self._definitions.layout, self._views.generated(definition))
        return replace(reworded, letter_case=replace(operation.letter_case, quoted=quoted))

    def _quoted(self, definition: AssetDefinition, span: Span) -> Span:
        """A span of a view's program as one of this program's, whose sources get the view's file."""
        source = self._views.sources[definition.program][span.source]
        if source not in self._sources:
            self._sources.append(source)
        return replace(span, source=self._sources.index(source), via=(), under=(), text=None)

    def _proved(self, operation: Operation, view: Name, definition: AssetDefinition) -> Operation:
        """With the view's definition in its proof."""
        place = self._quoted(definition, definition.operation.span)
        return replace(operation, span=replace(operation.span, via=(*operation.span.via, Call(str(view), place))))

    def _report(self, operation: Operation, write: Write, found: list[AssetDefinition], cause: str) -> None:
        kind = next(definition.write.kind for definition in found if self._passes_writes(definition))
        message = f"The write to the {kind} {write.name} is not followed to a table: {cause}."
        reads = tuple(read.name for read in operation.inputs)
        behind = (write.name, *self._tables_behind(write.name))
        self._gaps.append(Diagnostic("write-through-view", Severity.WARNING, message, operation.span, behind, reads))

    def _reaching_tables(self, gap: Diagnostic) -> Diagnostic:
        """What a statement that was not followed may write to a view, it may write to the view's tables."""
        views = [name for name in gap.writes if gap.is_gap and not self._defines(gap, name)]
        behind = [table for name in views for table in self._tables_behind(name)]
        return replace(gap, writes=tuple(dict.fromkeys((*gap.writes, *behind)))) if behind else gap

    def _defines(self, gap: Diagnostic, name: Name) -> bool:
        spans = (
            found.operation.span for found in self._definitions.of(name, self._label) if found.program == self._label
        )
        return any(
            span.source == gap.span.source and span.start_line <= gap.span.start_line <= span.end_line for span in spans
        )

    def _tables_behind(self, view: Name) -> Iterator[Name]:
        """All that a view reads, and what those read in turn if they are views."""
        reached, seen = [view], {self._identity(view)}
        for name in reached:
            found = self._definitions.of(name, self._label) if self._identity(name) in self._views.all else []
            for definition in filter(self._passes_writes, found):
                for read in definition.operation.inputs:
                    is_visible = definition.program == self._label or not read.name.temporary
                    if is_visible and self._identity(read.name) not in seen:
                        seen.add(self._identity(read.name))
                        reached.append(read.name)
                        yield read.name
