"""Collects one operation's inputs, scopes and writes while its code is read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from lineage_core.model import (
    Combine,
    Diagnostic,
    Mode,
    Name,
    Operation,
    Output,
    Read,
    Reference,
    Scope,
    Selector,
    Severity,
    Span,
    Write,
    input_relation,
)


class Plan:
    def __init__(self, span: Span) -> None:
        self.span = span
        self.scopes: list[Scope] = []
        self.inputs: list[Read] = []
        self.writes: list[Write] = []
        self._relations: dict[tuple[Name, bool], int] = {}
        self._gaps: list[tuple[str, str, Span, bool]] = []
        self._placeholder = Scope("", self.span)

    def reserve(self) -> int:
        """A number for a scope whose contents need to refer to it."""
        return self.add(self._placeholder)

    def add(self, scope: Scope) -> int:
        self.scopes.append(scope)
        return len(self.scopes) - 1

    def read(self, name: Name, line: int = 0, *, in_place: bool = False) -> int:
        if (name, in_place) not in self._relations:
            self._relations[name, in_place] = input_relation(len(self.inputs))
            self.inputs.append(Read(name, line, in_place))
        return self._relations[name, in_place]

    def copy_of(self, relation: int, span: Span | None = None, *, implicit: bool = False) -> int:
        """A scope with all of a relation's columns and rows."""
        return self.add(
            Scope("", self.span, (relation,), (Selector((relation,), span or self.span),), implicit=implicit)
        )

    def renamed(self, relation: int, names: Sequence[str], label: str = "") -> int:
        return self.add(Scope(label, self.span, (relation,), (), (), Combine.BY_POSITION, tuple(names), implicit=True))

    def by_name(self, relations: Sequence[int]) -> int:
        if len(relations) == 1:
            return relations[0]
        return self.add(Scope("", self.span, tuple(relations), combine=Combine.BY_NAME, implicit=True))

    def stacked(self, relations: Sequence[int]) -> int:
        return self.add(Scope("", self.span, tuple(relations), combine=Combine.BY_POSITION, implicit=True))

    def change_in_place(self, table: Name, scope: int) -> None:
        """Some of the table's rows take the scope's columns, which may be worked out from those same rows."""
        self.inputs[:] = [replace(read, in_place=True) if read.name == table else read for read in self.inputs]
        self.writes.append(Write(table, Mode.UPDATE, scope=scope))

    def gap(self, code: str, message: str, span: Span, *, columns_only: bool = False) -> None:
        self._gaps.append((code, message, span, columns_only))

    def diagnostics(self) -> list[Diagnostic]:
        writes, reads = (tuple(each.name for each in side) for side in (self.writes, self.inputs))
        return [
            Diagnostic(code, Severity.WARNING, message, span, writes, reads * columns_only, columns_only=columns_only)
            for code, message, span, columns_only in self._gaps
        ]

    def operation(self, kind: str, *, unordered: bool = False) -> Operation:
        writes = self.writes
        if len(writes) > 1:
            # A write with no plan of its own may rest on any input.
            planned = (w.sources is None and w.scope is not None for w in writes)
            writes = [
                replace(w, sources=self.inputs_feeding(w.scope)) if p else w
                for w, p in zip(writes, planned, strict=True)
            ]
        return Operation(kind, self.span, tuple(self.inputs), tuple(writes), tuple(self.scopes), unordered=unordered)

    def inputs_feeding(self, scope: int | None) -> tuple[int, ...]:
        reached = [] if scope is None else [scope]
        seen = set(reached)
        for relation in reached:
            for other in _relations_used(self.scopes[relation]) if relation >= 0 else ():
                if other not in seen:
                    seen.add(other)
                    reached.append(other)
        return tuple(sorted(~relation for relation in reached if relation < 0))


def _relations_used(scope: Scope) -> Iterator[int]:
    yield from scope.sources
    references: list[Reference] = [*scope.rows]
    for item in scope.outputs:
        yield from () if isinstance(item, Output) else item.relations
        outputs = [item] if isinstance(item, Output) else item.replace
        references += [reference for output in outputs for reference in output.references]
    yield from (relation for reference in references for group in reference.places for relation in group)
