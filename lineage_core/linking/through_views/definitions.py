"""The statements that define an asset, and the columns that they give it, before any program is linked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from lineage_core.linking.layouts import UNKNOWN, merged
from lineage_core.linking.names import NameIndex, plain_id
from lineage_core.linking.outline import ALTERS, CREATES, ProgramOutline
from lineage_core.linking.transformations import ColumnPass
from lineage_core.linking.versions import Timeline
from lineage_core.model import Layout, Mode, Name, Operation, Program, Write
from lineage_core.model.facts import DEFINING
from lineage_core.model.flow import Flow
from lineage_core.model.names import Fold

_MOST_STEPS = 8
"""How far back through other tables and views the columns of a star are looked for."""


class AssetDefinition(NamedTuple):
    """A statement that creates or alters an asset."""

    program: str
    ordinal: int
    operation: Operation
    write: Write

    @property
    def place(self) -> tuple[str, int]:
        """A key for it."""
        return self.program, self.ordinal


class ViewDefinitions:
    """Loads only the programs that are asked about, and each of them once."""

    def __init__(
        self, outlines: Mapping[str, ProgramOutline], load: Callable[[str], Program], names: NameIndex, fold: Fold
    ) -> None:
        self.program, self._names, self._fold = cache(load), names, fold
        self._in_program = cache(self._index)
        self._renamings = cache(self._find_renamings)
        self._layouts: dict[Hashable, Layout] = {}
        self._resolved: dict[tuple[str, int], tuple[Flow | None, Layout]] = {}
        self._programs: dict[Hashable, list[str]] = defaultdict(list)
        for label, outline in outlines.items():
            defined = (mention.name for mention in outline.mentions if mention.roles & (CREATES | ALTERS))
            for asset in dict.fromkeys(names.bind(name).asset for name in defined):
                self._programs[asset].append(label)

    def identity(self, name: Name, program: str) -> Hashable:
        """The same for all the names of one asset, and for all the versions of a temporary one."""
        return (program, plain_id(name, self._fold), name.former) if name.temporary else self._names.bind(name).asset

    def _index(self, label: str) -> dict[Hashable, list[AssetDefinition]]:
        found = defaultdict(list)
        for ordinal, operation in enumerate(self.program(label).operations):
            for write in operation.outputs:
                if write.mode in DEFINING or write.mode is Mode.ALTER:
                    found[self.identity(write.name, label)].append(AssetDefinition(label, ordinal, operation, write))
        return found

    def _find_renamings(self, label: str) -> list[tuple[int, Operation]]:
        return [
            (ordinal, operation)
            for ordinal, operation in enumerate(self.program(label).operations)
            if not operation.routine
            and ((operation.kind == "rename" and operation.inputs) or any(write.renames for write in operation.outputs))
        ]

    def of(self, name: Name, program: str) -> list[AssetDefinition]:
        """Every statement that creates what a name of this program means."""
        asset = self.identity(name, program)
        labels = [program] if name.temporary else self._programs.get(asset, [])
        found = (definition for label in labels for definition in self._in_program(label).get(asset, ()))
        return [definition for definition in found if definition.write.mode in DEFINING]

    def in_force(self, name: Name, program: str, ordinal: int) -> list[AssetDefinition]:
        """What a name may be defined by at one of a program's operations. In a routine, no order is known."""
        found = self.of(name, program)
        earlier = [definition for definition in found if definition.program == program and definition.ordinal < ordinal]
        routine = self.program(program).operations[ordinal].routine
        if earlier and (name.temporary or earlier[-1].operation.routine == routine):
            standing = _standing(earlier)
        else:
            by_program = groupby((d for d in found if not d.operation.superseded), attrgetter("program"))
            standing = [definition for _, its_own in by_program for definition in _standing(its_own)]
        return list(map(self._before_renaming, standing))

    def _before_renaming(self, definition: AssetDefinition) -> AssetDefinition:
        """A view that was renamed is still defined by the statement that created it."""
        while definition.operation.kind == "rename" and definition.operation.inputs:
            found = self.of(definition.operation.inputs[0].name, definition.program)
            earlier = [d for d in found if d.program == definition.program and d.ordinal < definition.ordinal]
            if not earlier:
                break
            definition = earlier[-1]
        return definition

    def renamings(self, definition: AssetDefinition, program: str, ordinal: int) -> list[Operation]:
        """The statements that rename a table or a column between a definition and an operation that rests on it."""
        is_ordered = program == definition.program and not self.program(program).operations[ordinal].routine
        end = ordinal if is_ordered and ordinal > definition.ordinal else None
        return [
            operation
            for at, operation in self._renamings(definition.program)
            if definition.ordinal < at and (end is None or at < end)
        ]

    def resolved(self, definition: AssetDefinition) -> tuple[Flow | None, Layout]:
        """The column flow of a view's definition, and the view's layout."""
        if definition.place not in self._resolved:
            self._resolved[definition.place] = self._resolve([definition], _MOST_STEPS)
        return self._resolved[definition.place]

    def layout(self, name: Name) -> Layout:
        """A table's columns, as far as the statements that define it show."""
        return UNKNOWN if name.temporary else self._layout(self._names.bind(name).asset, _MOST_STEPS)

    def _layout(self, asset: str, steps: int) -> Layout:
        if (asset, steps) not in self._layouts:
            programs = [self._in_program(label).get(asset, []) for label in self._programs.get(asset, ()) if steps]
            creators = [found for found in programs if any(d.write.mode in DEFINING for d in found)]
            alterations = [definition for found in programs if found not in creators for definition in found]
            rivals = [self._resolve([*found, *alterations], steps - 1)[1] for found in creators]
            self._layouts[asset, steps] = merged(rivals, self._fold)
        return self._layouts[asset, steps]

    def _layout_before(self, name: Name, user: AssetDefinition, steps: int) -> Layout:
        """The layout that a statement finds: what its own program has made so far, or else what the others make."""
        asset = self.identity(name, user.program)
        earlier = [found for found in self._in_program(user.program).get(asset, ()) if found.ordinal < user.ordinal]
        if not steps or not any(found.write.mode in DEFINING for found in earlier):
            return self._layout(asset, steps) if isinstance(asset, str) else UNKNOWN
        key = earlier[-1].place, asset, steps
        if key not in self._layouts:
            self._layouts[key] = self._resolve(earlier, steps - 1)[1]
        return self._layouts[key]

    def _resolve(self, definitions: list[AssetDefinition], steps: int) -> tuple[Flow | None, Layout]:
        """The flow of the last of these statements, and the layout that it leaves."""
        last = definitions[-1]
        bound = Timeline("", self._names.bind, self._fold).bind(tuple(found.operation for found in definitions))
        found = {
            access.asset: self._layout_before(read.name, definition, steps)
            for definition, operation in zip(definitions[::-1], bound[::-1], strict=True)
            for read, access in zip(definition.operation.inputs, operation.inputs, strict=True)
            if not read.in_place
        }
        columns = ColumnPass(lambda asset: found.get(asset, UNKNOWN), self._fold, self._names.twin_columns)
        resolved = columns.resolve(bound)
        written = bound[-1].outputs[last.operation.outputs.index(last.write)]
        layout = columns.layouts.get(written.asset, UNKNOWN) if written else UNKNOWN
        return (resolved[-1].flow if resolved else None), layout


def _standing(definitions: Iterable[AssetDefinition]) -> list[AssetDefinition]:
    """Of one program's definitions: the last, and those that a skipped one, or one in a routine, would leave."""
    standing: list[AssetDefinition] = []
    for definition in definitions:
        may_not_run = definition.write.conditional or definition.operation.routine
        standing = [*standing, definition] if may_not_run else [definition]
    return standing
