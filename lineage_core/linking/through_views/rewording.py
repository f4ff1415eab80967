"""Rewords one operation, so that it reads and writes the tables behind a view in place of the view."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence

from msgspec.structs import replace

from lineage_core.linking.column_spellings import named_references
from lineage_core.linking.locator import Locator
from lineage_core.linking.shapes import Shape
from lineage_core.linking.through_views.passages import BaseColumn, Passage
from lineage_core.model import (
    ALL,
    Combine,
    Effect,
    Layout,
    Mode,
    Name,
    Operation,
    Output,
    Read,
    Reference,
    Scope,
    Selector,
    Span,
    Write,
    all_but,
    input_relation,
)
from lineage_core.model.names import Fold
from lineage_core.model.renumbering import renumbered


class UntoldError(Exception):
    """It cannot be told where a write through a view goes. The message says why."""


def through_synonym(operation: Operation, position: int, reads: Collection[int], table: Name) -> Operation:
    """An operation with a table's name in one of its writes, and in the inputs at the positions `reads`."""
    inputs = [replace(read, name=table) if n in reads else read for n, read in enumerate(operation.inputs)]
    outputs = [replace(write, name=table) if n == position else write for n, write in enumerate(operation.outputs)]
    return replace(operation, inputs=tuple(inputs), outputs=tuple(outputs))


def use_of_view(operation: Operation, position: int, reads: Collection[int], layout: Layout, fold: Fold) -> Operation:
    """What the statement still needs of the view, as an operation that writes nothing. To drop that breaks it."""
    write, listed = operation.outputs[position], {fold(field.name) for field in layout.fields}
    relations = set(map(input_relation, reads))
    names = [ALL] if write.by_position else []
    if write.scope is not None and not write.by_position:
        layouts = [layout if n in reads else Layout() for n in range(len(operation.inputs))]
        names += [entry.name for entry in Locator(operation.derivations, layouts, fold).shape(write.scope).entries]
    for used in named_references(operation.derivations):
        holders = {relation for group in used.places for relation in group}
        if holders & relations and (holders <= relations or fold(str(used.column)) in listed):
            names.append(str(used.column))
    view = input_relation(0)
    references = tuple(Reference(name, ((view,),), Effect.REFERENCE, optional=True) for name in dict.fromkeys(names))
    scope = Scope("", operation.span, (view,), (), references)
    return Operation(
        "use_view",
        operation.span,
        (Read(write.name),),
        (),
        (scope,),
        operation.routine,
        letter_case=operation.letter_case,
    )


class Rewording:
    """One write of an operation on its way through one view."""

    def __init__(
        self,
        operation: Operation,
        position: int,
        reads: Collection[int],
        view: Passage,
        quoted: Callable[[Span], Span],
        fold: Fold,
    ) -> None:
        """`position` is the write's among the outputs, and `reads` has those of the inputs that are the view.

        `quoted` turns a span of the view's program into one of the operation's.
        """
        self._operation, self._position, self._reads = operation, position, reads
        self._view, self._quoted, self._fold = view, quoted, fold
        self._write = operation.outputs[position]
        self._scopes, self._inputs = list(operation.derivations), list(operation.inputs)
        self._names = {fold(name): name for name in view.columns}

    def reworded(self, layout_of: Callable[[Name], Layout], generated: Collection[str]) -> Operation:
        """The operation with a write to the view's table in that place. Raises `UntoldError`.

        `generated` has the view's columns that the engine fills, which a write by position may pass over.
        """
        write, view = self._write, self._view
        scope, shape = self._under_view_names(layout_of, generated)
        stored = {entry.name: self._stored(entry.name) for entry in shape.entries} if scope is not None else {}
        table = self._table({origin.table for origin in stored.values()}, is_open=shape.open)

        stand_ins = {input_relation(read): self._read_behind(read, table) for read in self._reads}
        count = len(self._operation.derivations)
        self._scopes[:count] = [_reading(scope, stand_ins) for scope in self._scopes[:count]]
        # The view's conditions decide which of the table's rows an update or a delete can reach.
        deciding = [stand_ins[input_relation(read)] for read in self._reads if self._inputs[read].in_place]
        keeps_positions = write.by_position and scope == write.scope
        if write.scope is not None:
            columns = self._under_table_names(scope, shape, stored) if not keeps_positions else None
            written = write.scope if scope is None else scope
            outputs = (Selector((written,), None),) if columns is None else columns
            scope = self._add(Scope("", self._operation.span, (written, *deciding), outputs, implicit=True))

        has_all_rows = not view.rows and len(view.joined) == 1
        mode = write.mode if has_all_rows else _ON_SOME_ROWS.get(write.mode, write.mode)
        passed = replace(write, name=view.tables[table], mode=mode, scope=scope, by_position=keeps_positions)
        outputs_now = [*self._operation.outputs]
        outputs_now[self._position] = replace(passed, every_row=write.every_row and has_all_rows)
        return replace(
            self._operation,
            inputs=tuple(self._inputs),
            outputs=tuple(map(self._with_sources, outputs_now)),
            derivations=tuple(self._scopes),
        )

    def _add(self, scope: Scope) -> int:
        self._scopes.append(scope)
        return len(self._scopes) - 1

    def _under_view_names(
        self, layout_of: Callable[[Name], Layout], generated: Collection[str]
    ) -> tuple[int | None, Shape]:
        """The scope that is written, and its columns. They are none where it must stay a write by position."""
        write, view = self._write, self._view
        if write.scope is None:
            return None, Shape()
        layouts = [view.layout if n in self._reads else layout_of(read.name) for n, read in enumerate(self._inputs)]
        shape = Locator(self._scopes, layouts, self._fold).shape(write.scope)
        if not write.by_position:
            return write.scope, shape
        if list(view.columns) == [ALL] and len(view.joined) == 1:
            return write.scope, Shape()
        if view.layout.open:
            raise UntoldError("the columns are written by position, and the view's are not all known")
        names = [field.name for field in view.layout.fields]
        if not shape.open and len(shape.entries) < len(names):
            names = [name for name in names if name not in generated][: len(shape.entries)]
        span = self._operation.span
        named = self._add(Scope("", span, (write.scope,), (), (), Combine.BY_POSITION, tuple(names), implicit=True))
        return named, Locator(self._scopes, layouts, self._fold).shape(named)

    def _stored(self, name: str) -> BaseColumn:
        exact = self._operation.letter_case.of(name).key(name)
        origin = self._view.stored(self._names.get(exact) or self._names.get(self._fold(name), name))
        if origin is None:
            raise UntoldError(f"its column {name} is not known to be a column of one table")
        return origin

    def _table(self, holders: Collection[int], *, is_open: bool) -> int:
        """Every engine that writes through a join lets one statement change only one of the tables."""
        tables = self._view.joined if is_open or not holders else holders
        if len(tables) != 1:
            raise UntoldError("it joins tables, and the statement does not single out one of them")
        return min(tables)

    def _under_table_names(
        self, scope: int | None, shape: Shape, stored: Mapping[str, BaseColumn]
    ) -> tuple[Output | Selector, ...]:
        if scope is None:
            return ()
        if shape.open:
            origins = {name: self._view.stored(name) for name in self._view.columns if name != ALL}
            renames = tuple((name, at.column) for name, at in origins.items() if at and at.column != name)
            return (Selector((scope,), None, rename=renames),)
        return tuple(
            Output(stored[entry.name].column, entry.span, (Reference(entry.name, ((scope,),), Effect.IDENTITY),))
            for entry in shape.entries
        )

    def _read_behind(self, position: int, target: int) -> int:
        """A scope with the view's columns and rows, read from its tables."""
        view, read = self._view, self._inputs[position]
        relations = [input_relation(len(self._inputs) + table) for table in range(len(view.tables))]
        self._inputs += [Read(table, read.line, read.in_place) for table in view.tables]

        def references(origins: Sequence[BaseColumn]) -> tuple[Reference, ...]:
            # A formula or a condition of the view is now a part of this statement. A plain copy adds nothing.
            return tuple(
                Reference(at.column, ((relations[at.table],),), at.effect, span, certainty=at.certainty)
                for at in origins
                for span in (None, *map(self._quoted, () if at.effect is Effect.IDENTITY else at.spans))
            )

        listed = {name: origins for name, origins in view.columns.items() if name != ALL}
        outputs: list[Output | Selector] = [Output(name, None, references(origins)) for name, origins in listed.items()]
        if starred := tuple(dict.fromkeys(relations[at.table] for at in view.columns.get(ALL, ()))):
            outputs.append(Selector(starred, None, all_but(list(listed))))
        # The rows that are changed are there already, so only the other tables hand theirs on.
        sources = tuple(relations[table] for table in view.joined if table != target or not read.in_place)
        return self._add(Scope("", self._operation.span, sources, tuple(outputs), references(view.rows), implicit=True))

    def _with_sources(self, write: Write) -> Write:
        """The view stays among the inputs, but the tables behind it feed what it fed."""
        count, width = len(self._operation.inputs), len(self._view.tables)
        old = range(count) if write.sources is None else write.sources
        starts = [count + n * width for n, read in enumerate(self._reads) if read in old]
        behind = [position for start in starts for position in range(start, start + width)]
        return replace(write, sources=(*(position for position in old if position not in self._reads), *behind))


_ON_SOME_ROWS = {Mode.CLEAR: Mode.DELETE, Mode.OVERWRITE: Mode.APPEND}


def _reading(scope: Scope, stand_ins: Mapping[int, int]) -> Scope:
    """A scope that reads other relations in the place of some."""

    def stand_in(relation: int) -> int:
        return stand_ins.get(relation, relation)

    # Only an input can be a holder, and a stand-in is none.
    outputs = tuple(replace(item, holders=()) if isinstance(item, Output) else item for item in scope.outputs)
    return renumbered(replace(scope, outputs=outputs), stand_in, stand_in)
