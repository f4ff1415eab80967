"""`PythonFacts`, to which libraries add what the code does to data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from dataclasses import replace as changed
from typing import Any

from msgspec.structs import replace

from lineage_core.model import Diagnostic, Name, Operation, Program, Severity, Space, Span
from lineage_core.readers.lookup import Lookup
from lineage_core.readers.placeholders import disguised, is_unknown_path
from lineage_core.readers.plans import Plan
from lineage_core.readers.python.values import Fetched, String, Value
from lineage_core.readers.python.write_guards import WriteGuards


@dataclass(frozen=True)
class Circumstances:
    """What holds for the operations that are added next. `PythonFacts.within` changes it."""

    routine: str = ""
    """The task or function that they belong to, where its order among the others is not known."""
    under: tuple[Span, ...] = ()
    """The conditions of the branches around them."""
    optional: bool = False
    """They may be skipped."""
    looping: bool = False
    """They are in a loop whose rounds are not known."""
    importing: bool = False
    """They run because a module is imported. That module is a program of its own, and reports them itself."""
    uncalled: bool = False
    """They are reached only from a function that nothing calls."""
    details: dict[str, Any] | None = None
    """What to say about each of them, such as the task that runs it."""


class PythonFacts:
    """The operations and diagnostics of one program, as they are gathered."""

    def __init__(self, lookup: Lookup, on_operation: Callable[[Operation], None], guards: WriteGuards) -> None:
        self._lookup, self._on_operation, self.guards = lookup, on_operation, guards
        self.guards_by_operation: dict[int, tuple[Name, ...]] = {}
        """By the `id` of an operation, the guards that it runs under. Only the end shows which of them hold data."""
        self.circumstances = Circumstances()
        self.operations: list[Operation] = []
        self.diagnostics: list[Diagnostic] = []
        self.parts: list[Program] = []
        """What embedded SQL gave besides operations and diagnostics."""
        self.finishers: list[Callable[[], None]] = []
        """What libraries want done after all the code has been read, such as adding their operations."""
        self.placeholders: dict[str, tuple[Fetched, ...]] = {}
        """By its text, the columns that a placeholder in a string may stand for."""
        self._placeholder_uses: dict[str, set[bool]] = {}
        self._temporaries = 0

    @contextmanager
    def within(self, **changes: Any) -> Iterator[None]:
        """Change some fields of `circumstances` for the code that is read inside."""
        outer, self.circumstances = self.circumstances, changed(self.circumstances, **changes)
        try:
            yield
        finally:
            self.circumstances = outer

    def placeholder(self, value: Value) -> str:
        """The text that stands for a value, in disguise."""
        shown = f"{{{value.label}}}"
        self._placeholder_uses.setdefault(shown, set()).add(self.circumstances.uncalled)
        text = disguised(shown)
        if value.data:
            self.placeholders[text] = tuple(dict.fromkeys((*self.placeholders.get(text, ()), *value.data)))
        return text

    @property
    def placeholders_from_outside(self) -> set[str]:
        """Those that only occur under functions that nothing calls."""
        return {shown for shown, uses in self._placeholder_uses.items() if uses == {True}}

    def temporary(self, label: str, space: Space = Space.TABLE) -> Name:
        """A name for a frame or a fetched value, which no other has even if its label is the same."""
        self._temporaries += 1
        return Name((label,), space, temporary=True, contexts=((f"python {self._temporaries}",),))

    def file(self, path: String) -> Name:
        """The file that a path means. One of which nothing is known is a placeholder of this program."""
        name = self._lookup.file_name(path.text)
        return replace(name, owner=next(iter(self._lookup.sources))) if is_unknown_path(str(name)) else name

    def add(self, operation: Operation, guards: tuple[Name, ...] | None = None) -> None:
        """Add an operation, marked with the circumstances. A write to a temporary is never made conditional.

        One that is added after its time brings the `guards` of that time.
        """
        self._on_operation(operation)
        now = self.circumstances
        if now.importing and not (operation.outputs and all(write.name.temporary for write in operation.outputs)):
            return
        outputs = operation.outputs
        if now.optional:
            outputs = tuple(
                write if is_python_temporary(write.name) else replace(write, conditional=True) for write in outputs
            )
        may_recur = now.looping and not any(name.temporary for name in names_in(operation))
        self.operations.append(
            replace(
                operation,
                span=replace(operation.span, under=(*now.under, *operation.span.under)),
                outputs=outputs,
                unordered=operation.unordered or may_recur,
                routine=operation.routine or now.routine,
                details={**now.details, **(operation.details or {})} if now.details else operation.details,
            )
        )
        if operation.calls or not all(write.kind == "frame" or is_python_temporary(write.name) for write in outputs):
            in_force = self.guards.in_force(operation.inputs) if guards is None else guards
            self.guards_by_operation[id(self.operations[-1])] = in_force

    def add_plan(self, plan: Plan, kind: str) -> None:
        """Add a plan's operation and its gaps."""
        self.add(plan.operation(kind))
        self.report(*plan.diagnostics())

    def add_program(self, program: Program) -> None:
        """Add all that a piece of embedded SQL gave."""
        for operation in program.operations:
            self.add(operation)
        self.report(*program.diagnostics)
        if not self.circumstances.importing:
            self.parts.append(program)

    def report(self, *diagnostics: Diagnostic) -> None:
        """Add diagnostics. One that is reported twice is kept once."""
        self.diagnostics += diagnostics

    def gap(self, code: str, message: str, span: Span, writes: Iterable[Name] = (), reads: Iterable[Name] = ()) -> None:
        """Report code that is not followed, with the assets that it concerns."""
        self.report(Diagnostic(code, Severity.WARNING, message, span, tuple(writes), tuple(reads)))

    def program(self) -> Program:
        """The facts of all that has been read."""
        diagnostics = _said_once(self.diagnostics)
        gaps = len({diagnostic.span for diagnostic in diagnostics if diagnostic.is_gap})
        statements = max(len(self.operations), gaps)
        return Program(
            tuple(self.operations),
            diagnostics,
            tuple(description for part in self.parts for description in part.descriptions),
            statements,
            statements - gaps,
            next((part.dialect for part in self.parts), ""),
            "by its driver" if self.parts else "",
            constraints=tuple(constraint for part in self.parts for constraint in part.constraints),
            routines=tuple(routine for part in self.parts for routine in part.routines),
        )


def _said_once(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    """A call that is not followed may feed many operations. Its gap is reported once, for the assets of them all."""
    alike: dict[tuple[Diagnostic, bool], list[Diagnostic]] = {}
    for gap in diagnostics:
        common = replace(gap, writes=(), reads=()) if gap.code == "unknown-method" else gap
        alike.setdefault((common, bool(gap.writes)), []).append(gap)
    return tuple(
        replace(
            first,
            writes=tuple(dict.fromkeys(name for gap in (first, *others) for name in gap.writes)),
            reads=tuple(dict.fromkeys(name for gap in (first, *others) for name in gap.reads)),
        )
        for first, *others in alike.values()
    )


def names_in(operation: Operation) -> list[Name]:
    """What an operation reads and writes."""
    return [*(read.name for read in operation.inputs), *(write.name for write in operation.outputs)]


def is_python_temporary(name: Name) -> bool:
    """Whether a name is from `PythonFacts.temporary`, and so is written just once."""
    return name.temporary and bool(name.contexts) and name.contexts[0][0].startswith("python ")
