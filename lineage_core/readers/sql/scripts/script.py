"""The facts of a script as they are gathered, and the routine and conditions that the next statement stands in."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from dataclasses import replace as changed

from msgspec.structs import replace
from sqlglot import exp

from lineage_core.model import Call, Description, Diagnostic, Name, Operation, Program, Severity, Span
from lineage_core.readers.sql.grammar import UnparsableError
from lineage_core.readers.sql.plan_builder import PlanBuilder
from lineage_core.readers.sql.scripts.code import Code
from lineage_core.readers.sql.scripts.repairs import repaired
from lineage_core.readers.sql.segments import Segments
from lineage_core.readers.sql.session import Session


@dataclass(frozen=True)
class Context:
    routine: str = ""
    procedural: bool = False
    """Inside a block, where `SELECT ... INTO` fills variables and a bare name may be a call."""
    under: tuple[Span, ...] = ()
    optional: bool = False
    """The statement may be skipped."""
    looping: bool = False
    via: tuple[Call, ...] = ()
    function: Name | None = None
    """The asset that stands for what the routine returns."""
    result_columns: tuple[str, ...] = ()
    queries_return: bool = False
    """In a function written in plain SQL, a query is the result."""


class Script:
    def __init__(self, session: Session, reader: Callable[[Script, Code], None]) -> None:
        self.session, self.family, self._reader = session, session.grammar.family, reader
        self.context = _TOP
        self.operations: list[Operation] = []
        self.diagnostics: list[Diagnostic] = []
        self.descriptions: list[Description] = []
        self.statements = self.understood = 0
        self.reported_calls: set[str] = set()

    def read(self, code: Code) -> None:
        """Statements, such as a routine's body or a string that is executed."""
        self._reader(self, code)

    def program(self) -> Program:
        found = tuple(self.operations), tuple(dict.fromkeys(self.diagnostics)), tuple(self.descriptions)
        return Program(*found, self.statements, self.understood)

    @contextmanager
    def within(self, **changes: object) -> Iterator[None]:
        outer, self.context = self.context, changed(self.context, **changes)  # type: ignore[arg-type]
        try:
            yield
        finally:
            self.context = outer

    def plan(self, statement: Code) -> PlanBuilder:
        """For a statement that is read without the parser."""
        return PlanBuilder(self.session, Segments((), statement.span_at, statement.span))

    def parse(self, code: Code, statement: Code | None = None) -> tuple[exp.Expr, Segments]:
        """`code` is the part of `statement` that the parser is to see. Raises `UnparsableError`."""
        whole = (statement or code).span
        try:
            tokens, tree = self.session.grammar.parse(code.bare)
        except UnparsableError as first:
            first.line = code.span_at(first.offset, first.offset + 1).start_line
            if (code := repaired(given := code)) is given:
                raise
            try:
                tokens, tree = self.session.grammar.parse(code.bare)
            except UnparsableError as second:
                second.line = code.span_at(second.offset, second.offset + 1).start_line
                raise second from None
        return tree, Segments(tokens, code.span_at, whole)

    def add_plan(self, plan: PlanBuilder, kind: str, *, unordered: bool = False) -> None:
        self.add([plan.operation(kind, unordered=unordered)] * bool(plan.inputs or plan.writes), plan.diagnostics())

    def add(self, operations: Iterable[Operation], diagnostics: Iterable[Diagnostic] = ()) -> None:
        self.operations += operations if self.context is _TOP else map(self._placed, operations)
        self.diagnostics += diagnostics

    def _placed(self, operation: Operation) -> Operation:
        context, span, outputs = self.context, operation.span, operation.outputs
        if context.optional:
            outputs = tuple(replace(write, conditional=True) for write in outputs)
        return replace(
            operation,
            span=replace(span, under=(*span.under, *context.under), via=(*context.via, *span.via)),
            outputs=outputs,
            routine=context.routine,
            unordered=operation.unordered or context.looping,
        )

    def gap(
        self,
        code: str,
        message: str,
        statement: Code,
        writes: Iterable[Name] = (),
        reads: Iterable[Name] = (),
        *,
        anywhere: bool = False,
        severity: Severity = Severity.WARNING,
    ) -> None:
        self.diagnostics.append(
            Diagnostic(code, severity, message, statement.span, tuple(writes), tuple(reads), anywhere)
        )


_TOP = Context()
