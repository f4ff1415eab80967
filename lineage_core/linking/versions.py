"""Order inside one program: each write makes a version, and each read binds to the latest."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import replace

from lineage_core.linking.bindings import Binding
from lineage_core.linking.names import plain_id
from lineage_core.model import Diagnostic, Mode, Name, Operation, Read, Severity, Space, UnknownName, Write
from lineage_core.model.facts import DISCARDING, SUPPLYING
from lineage_core.model.ids import temporary_id
from lineage_core.model.names import Fold
from lineage_core.model.record import Record
from lineage_core.model.wording import listed

_SIMILAR = "similar-name"
FORMER = "dropped table"
"""The kind of a table or view that data passed through before a later migration dropped or replaced it."""


class Temporary(Record, frozen=True):
    """One version of a temporary name."""

    id: str
    key: str
    """The same for all its versions."""
    name: str
    kind: str
    defined: bool


class History(Struct, gc=False):
    """What one routine has done to one asset so far. An epoch ends when the routine discards the asset's rows."""

    epoch: int = 0
    supplied_in: int = -1
    accesses: int = 0
    written: bool = False


class Access(Struct, gc=False):
    """One read or write, bound to its asset."""

    asset: str
    inferred: bool
    history: History
    epoch: int = 0
    exposed: bool = True
    """For a read: it may see other routines' writes. For a write: its values are those that the routine leaves."""
    previous: Access | None = None
    """For a write to a temporary asset: the version whose rows it keeps."""
    layout_from: str = ""
    """The asset whose layout it starts from. For a view that follows a rename, that is the one with the old name."""

    @property
    def ordered(self) -> bool:
        """Whether the routine writes the asset and also uses it elsewhere, so that the order matters."""
        return self.history.written and self.history.accesses > 1


class BoundOperation(Struct, gc=False):
    """An operation, with the asset that each of its inputs and outputs means."""

    operation: Operation
    inputs: list[Access]
    outputs: list[Access | None]
    """None where it drops a temporary asset that does not exist."""

    @property
    def assets(self) -> tuple[str, ...]:
        """All that it reads or writes, and the versions whose rows it keeps."""
        accesses = [*self.inputs, *filter(None, self.outputs)]
        accesses += [access.previous for access in accesses if access.previous]
        return tuple(access.asset for access in accesses)

    def as_stored(self) -> BoundOperation:
        """One that a later migration undid keeps only its place in its file."""
        if not self.operation.superseded:
            return self
        kind = self.operation.kind if self.operation.kind == "drop" else f"superseded_{self.operation.kind}"
        return BoundOperation(replace(self.operation, kind=kind, inputs=(), outputs=()), [], [])

    def edges(self) -> Iterator[tuple[str, str, int, bool]]:
        """Source, target, the line that names the source, and whether the edge is inferred."""
        operation = self.operation
        for write, target in zip(operation.outputs, self.outputs, strict=True):
            if target is None:
                continue
            if target.previous:
                yield target.previous.asset, target.asset, 0, operation.inferred
            for position in range(len(self.inputs)) if write.sources is None else write.sources:
                read, source = operation.inputs[position], self.inputs[position]
                if not (read.in_place and source.asset == target.asset):
                    yield (
                        source.asset,
                        target.asset,
                        read.line,
                        source.inferred or target.inferred or operation.inferred,
                    )


class _Latest(Struct, gc=False):
    temporary: Temporary
    has_rows: bool


@dataclass
class Timeline:
    """Binds a program's operations, which must be given in order."""

    label: str
    bind_name: Callable[[Name], Binding]
    fold: Fold
    temporaries: list[Temporary] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    _histories: dict[str, dict[str, History]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(History)))
    """By routine and asset."""
    _latest: dict[str, _Latest] = field(default_factory=dict)
    _versions: dict[str, int] = field(default_factory=dict)
    _former: dict[int, Temporary] = field(default_factory=dict)
    _unused: set[str] = field(default_factory=set)
    """The ids of the former tables that only superseded operations have touched so far."""
    _followers: dict[str, list[Access]] = field(default_factory=lambda: defaultdict(list))
    """By asset, the reads of the views that stay with it when it is renamed."""
    _doubted: set[tuple[Name, bool]] = field(default_factory=set)

    def bind(self, operations: tuple[Operation, ...]) -> list[BoundOperation]:
        """Bind all of a program's operations."""
        bound = list(map(self._bind, operations))
        self.temporaries = [temporary for temporary in self.temporaries if temporary.id not in self._unused]
        for operation in bound:
            for write, access in zip(operation.operation.outputs, operation.outputs, strict=True):
                if access:
                    access.exposed = write.meets_call or access.epoch >= access.history.supplied_in
        return bound

    def _bind(self, operation: Operation) -> BoundOperation:
        reported, made = len(self.diagnostics), len(self.temporaries)
        inputs = [self._read(operation, read) for read in operation.inputs]
        bound = BoundOperation(operation, inputs, [self._write(operation, write) for write in operation.outputs])
        if operation.superseded:
            self._unused.update(temporary.id for temporary in self.temporaries[made:])
            del self.diagnostics[reported:]
            return bound
        if self._unused:
            self._unused.difference_update(bound.assets)
        self._keep_views_attached(bound)
        return bound

    def _keep_views_attached(self, bound: BoundOperation) -> None:
        """When a table is renamed, the views that are pinned to it come to read the asset with the new name."""
        operation = bound.operation
        renamed = bound.outputs[0] if operation.kind == "rename" and bound.inputs else None
        if renamed and not operation.outputs[0].conditional and not operation.routine:
            followers = self._followers.pop(bound.inputs[0].asset, [])
            for access in followers:
                access.asset, access.history, access.epoch = renamed.asset, renamed.history, renamed.epoch
                renamed.history.accesses += 1
            self._followers[renamed.asset] = followers
            return
        for write, target in zip(operation.outputs, bound.outputs, strict=True):
            if target and write.mode is Mode.DROP and not write.conditional:
                self._followers.pop(target.asset, None)
        for read, access in zip(operation.inputs, bound.inputs, strict=True):
            if read.pinned and not read.name.temporary:
                self._followers[access.asset].append(access)

    def _bind_former(self, name: Name) -> Binding:
        if name.former not in self._former:
            key = plain_id(name, self.fold)
            number = self._versions[key] = self._versions.get(key, 0) + 1
            label = f"{name} (dropped)"
            self._former[name.former] = Temporary(temporary_id(key, self.label, number), key, label, FORMER, True)
            self.temporaries.append(self._former[name.former])
        return Binding(self._former[name.former].id)

    def _permanent(self, operation: Operation, name: Name) -> Access:
        binding = self._bind_former(name) if name.former else self.bind_name(name)
        history = self._histories[operation.routine][binding.asset]
        history.accesses += 1
        return Access(binding.asset, bool(binding.reason), history, history.epoch, True, None, binding.asset)

    def _note_lookalikes(self, operation: Operation, name: Name, *, reads: bool) -> None:
        """Once for its reads and once for its writes."""
        others = () if name.former else self.bind_name(name).may_be
        if not others or (name, reads) in self._doubted:
            return
        self._doubted.add((name, reads))
        shown = f"any of {listed(others)}" if len(others) > 1 else others[0]
        if name.space is Space.FILE:
            # Files are often read by position, so their columns' names rule nothing out.
            files = tuple(Name((path,), Space.FILE) for path in others)
            message = f"{name} may be, or may hold, {shown}. They are kept apart."
            written, read = ((name,), files) if reads else (files, (name,))
            gap = Diagnostic(_SIMILAR, Severity.WARNING, message, operation.span, written, read)
        else:
            tables = tuple(UnknownName(other.replace('"', ""), stand_in=name) for other in others)
            gap = Diagnostic(_SIMILAR, Severity.WARNING, f"{name} may be {shown}. They are kept apart.", operation.span)
            gap = replace(gap, may_read=tables) if reads else replace(gap, may_write=tables)
        self.diagnostics.append(gap)

    def _read(self, operation: Operation, read: Read) -> Access:
        if read.name.temporary and not read.name.former:
            latest = self._latest.get(plain_id(read.name, self.fold)) or self._from_outside(operation, read.name)
            return Access(latest.temporary.id, False, History())
        access = self._permanent(operation, read.name)
        self._note_lookalikes(operation, read.name, reads=True)
        # A table that the routine emptied and did not fill was presumably filled by something that it called.
        is_refilled = 0 < access.epoch == access.history.supplied_in
        access.exposed = operation.unordered or read.meets_call or not is_refilled
        return access

    def _write(self, operation: Operation, write: Write) -> Access | None:
        if write.name.temporary and not write.name.former:
            return self._write_temporary(write)
        access = self._permanent(operation, write.name)
        if write.mode in SUPPLYING or (write.mode is Mode.DELETE and operation.inputs):
            self._note_lookalikes(operation, write.name, reads=False)
        history = access.history
        history.written = True
        if write.mode in DISCARDING and not write.conditional:
            access.epoch = history.epoch = history.epoch + 1
        if write.mode in SUPPLYING:
            history.supplied_in = history.epoch
        return access

    def _write_temporary(self, write: Write) -> Access | None:
        before = self._latest.get(plain_id(write.name, self.fold))
        if write.mode is Mode.DROP:
            if before and not write.conditional:
                del self._latest[before.temporary.key]
            return Access(before.temporary.id, False, History()) if before else None
        kept = before if before and before.has_rows and (write.conditional or write.mode not in DISCARDING) else None
        kind = write.kind or (before.temporary.kind if before else "")
        version = self._new_version(write.name, kind, defined=True, has_rows=bool(kept) or write.mode in SUPPLYING)
        previous = Access(kept.temporary.id, False, History()) if kept else None
        layout_from = before.temporary.id if before else ""
        return Access(version.temporary.id, False, History(), previous=previous, layout_from=layout_from)

    def _from_outside(self, operation: Operation, name: Name) -> _Latest:
        """A temporary asset that is read before any write. For a variable that is normal: it may be a parameter."""
        if name.space is not Space.VARIABLE:
            message = f"Nothing before this point creates {name}, and it is linked to no other program. A caller may."
            self.diagnostics.append(
                Diagnostic("undefined-temporary", Severity.WARNING, message, operation.span, writes=(name,))
            )
        return self._new_version(name, "", defined=False, has_rows=True)

    def _new_version(self, name: Name, kind: str, *, defined: bool, has_rows: bool) -> _Latest:
        key = plain_id(name, self.fold)
        number = self._versions[key] = self._versions.get(key, 0) + 1
        temporary = Temporary(temporary_id(key, self.label, number), key, str(name), kind or name.space.value, defined)
        self.temporaries.append(temporary)
        self._latest[key] = _Latest(temporary, has_rows)
        return self._latest[key]
