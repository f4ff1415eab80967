"""Changes to finished operations: other names, more scopes, fewer inputs."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from lineage_core.model import ALL, Combine, Name, Operation, Output, Scope, Write, input_relation
from lineage_core.model.renumbering import Renumber, renumbered
from lineage_core.readers.plans import Plan, relations_behind

_STACKS = (Combine.BY_POSITION, Combine.BY_NAME)


def names_in(operation: Operation) -> list[Name]:
    """What it reads, and then what it writes."""
    return [*(read.name for read in operation.inputs), *(write.name for write in operation.outputs)]


def with_names(operation: Operation, names: Mapping[Name, Name]) -> Operation:
    """The operation with other assets in the place of some that it reads or writes."""
    if not any(name in names for name in names_in(operation)):
        return operation
    inputs = tuple(replace(read, name=names.get(read.name, read.name)) for read in operation.inputs)
    outputs = tuple(replace(write, name=names.get(write.name, write.name)) for write in operation.outputs)
    return replace(operation, inputs=inputs, outputs=outputs)


def feeders(operation: Operation, write: Write) -> list[Name]:
    """The inputs that feed one write."""
    positions = range(len(operation.inputs)) if write.sources is None else write.sources
    return [operation.inputs[position].name for position in positions]


class EditedPlan(Plan):
    """A finished operation's plan, opened again so that scopes and inputs can be added."""

    def __init__(self, operation: Operation) -> None:
        super().__init__(operation.span)
        self._operation = operation
        self.scopes, self.inputs = list(operation.derivations), list(operation.inputs)
        self._relations = {(read.name, read.in_place): input_relation(n) for n, read in enumerate(operation.inputs)}

    def whole(self, writes: Iterable[Write]) -> Operation:
        """The operation with the whole plan as it now is, and these writes."""
        return replace(
            self._operation, inputs=tuple(self.inputs), outputs=tuple(writes), derivations=tuple(self.scopes)
        )

    def part(self, writes: Sequence[Write]) -> Operation:
        """An operation with these writes, and only as much of the plan as they need."""
        return needed_part(self.whole(replace(write, sources=self.inputs_feeding(write.scope)) for write in writes))


def needed_part(operation: Operation) -> Operation:
    """The operation without the scopes and inputs that none of its writes uses."""
    scopes, count = operation.derivations, len(operation.inputs)
    reached = relations_behind(scopes, [write.scope for write in operation.outputs])
    for write in operation.outputs:
        reached.update(map(input_relation, range(count) if write.sources is None else write.sources))
    kept_scopes = [number for number in range(len(scopes)) if number in reached]
    kept_inputs = [position for position in range(count) if input_relation(position) in reached]
    if len(kept_scopes) == len(scopes) and len(kept_inputs) == count:
        return operation
    numbers = {old: new for new, old in enumerate(kept_scopes)} | _input_numbers(kept_inputs)
    moved = [renumbered(scopes[number], numbers.__getitem__, numbers.__getitem__) for number in kept_scopes]
    return _rebuilt(operation, moved, kept_inputs, numbers.__getitem__)


def without_inputs(operation: Operation, names: Collection[Name]) -> Operation:
    """The operation as if these inputs were constants."""
    kept = [position for position, read in enumerate(operation.inputs) if read.name not in names]
    if len(kept) == len(operation.inputs):
        return operation
    numbers, count = _input_numbers(kept), len(operation.derivations)
    # A reference finds any column in the first of these. As a source, the second adds none.
    constants = [Scope("", operation.span, (), outputs, implicit=True) for outputs in ((Output(ALL, None),), ())]

    def as_place(relation: int) -> int:
        return relation if relation >= 0 else numbers.get(relation, count)

    def as_source(relation: int) -> int:
        return relation if relation >= 0 else numbers.get(relation, count + 1)

    scopes = []
    for scope in operation.derivations:
        left = tuple(source for source in scope.sources if source >= 0 or source in numbers)
        scopes.append(replace(scope, sources=left) if left and scope.combine in _STACKS else scope)
    moved = [renumbered(scope, as_place, as_source) for scope in scopes]
    return _rebuilt(operation, [*moved, *constants] if scopes else [], kept, as_source)


def _input_numbers(kept: Sequence[int]) -> dict[int, int]:
    return {input_relation(old): input_relation(new) for new, old in enumerate(kept)}


def _rebuilt(operation: Operation, scopes: Sequence[Scope], kept: Sequence[int], renumber: Renumber) -> Operation:
    positions = {old: new for new, old in enumerate(kept)}
    outputs = tuple(
        replace(
            write,
            scope=None if write.scope is None else renumber(write.scope),
            sources=write.sources and tuple(positions[old] for old in write.sources if old in positions),
        )
        for write in operation.outputs
    )
    inputs = tuple(operation.inputs[position] for position in kept)
    return replace(operation, inputs=inputs, outputs=outputs, derivations=tuple(scopes))
