"""`Script`, to which every reader in this package adds what it finds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from dataclasses import replace as changed
from typing import Any, NamedTuple

from msgspec.structs import replace
from sqlglot import exp

from lineage_core.model import Call, Description, Diagnostic, Name, Operation, Program, Severity, Span
from lineage_core.model.routines import Parameter, ResultKind, Routine
from lineage_core.readers.sql.change_log import ChangeLog
from lineage_core.readers.sql.connection.implied_commits import with_implied_commits_settled
from lineage_core.readers.sql.connection.private_rows import with_private_rows
from lineage_core.readers.sql.connection.search_order import in_search_order
from lineage_core.readers.sql.constraints.history import ConstraintChange, standing
from lineage_core.readers.sql.grammar import UnparsableError
from lineage_core.readers.sql.plan_builder import PlanBuilder
from lineage_core.readers.sql.routine_calls import restore_own_functions
from lineage_core.readers.sql.scripts.affected import NOWHERE, AffectedAssets, affected_by
from lineage_core.readers.sql.scripts.client_streams import NO_STREAMS
from lineage_core.readers.sql.scripts.constant_names import with_constant_names
from lineage_core.readers.sql.scripts.constant_placeholders import settle_constants
from lineage_core.readers.sql.scripts.guards import Conditions, guarded, without_idle_guards
from lineage_core.readers.sql.scripts.quoted_names import with_quoted_names
from lineage_core.readers.sql.scripts.remote_queries import RemoteQueries
from lineage_core.readers.sql.scripts.text.repairs import repaired
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sql.scripts.unknown_names import name_parameters, unknown_name_gaps, with_wildcards
from lineage_core.readers.sql.scripts.unread_lines import UnreadLines
from lineage_core.readers.sql.segments import Segments
from lineage_core.readers.sql.session import SqlSession
from lineage_core.readers.sql.variables import Holder, ScriptVariables
from lineage_core.readers.statement_cache import StatementCache

_ALWAYS = Conditions()


class DeclaredParameter(NamedTuple):
    """A parameter, with its name where it is written."""

    written: SqlText
    parameter: Parameter
    only_changes: bool = False
    """Only the fields that the routine sets go out, as of a trigger's NEW."""


@dataclass
class OpenRoutine:
    """The procedure or function whose body is being read."""

    result: Name
    """What its RETURN statements write."""
    form: ResultKind = ResultKind.VALUE
    gives_rows: bool = False
    columns: tuple[str, ...] = ()
    """The columns of its result, if its heading declares them."""
    row_type: tuple[str, ...] = ()
    """The table or type in `RETURNS SETOF orders`, whose columns name those of the result."""
    result_variables: tuple[SqlText, ...] = ()
    """The OUT parameters that are those columns."""
    result_table: SqlText | None = None
    """The variable in `RETURNS @rows TABLE (...)`."""
    parameters: list[DeclaredParameter] = field(default_factory=list)
    is_read: bool = True
    """As in `Routine`."""


@dataclass(frozen=True)
class StatementContext:
    """Where the next statement stands: in which routine, and under which conditions. `Script.within` changes it."""

    routine: str = ""
    """The routine's full name, or empty outside any."""
    procedural: bool = False
    """Inside a block, where `SELECT ... INTO` fills variables and a bare name may be a call."""
    under: Conditions = _ALWAYS
    """The conditions of the branches and loops around it."""
    optional: bool = False
    """The statement may be skipped."""
    looping: bool = False
    """It is in a loop, so it may also run after the statements below it."""
    via: tuple[Call, ...] = ()
    """The statements that executed this one as a string."""
    function: Name | None = None
    """The asset that stands for what the function returns."""
    definition: OpenRoutine | None = None
    sends_rows: bool = False
    """The rows of a query may go to a caller that stores them."""
    queries_return: bool = False
    """In a function written in plain SQL, a query is the result."""


@dataclass
class SharedScope:
    """A package or a block, whose variables the routines that it declares have in common."""

    owner: str
    variables: ScriptVariables
    members: set[str] = field(default_factory=set)
    """The names of its routines."""
    words: set[str] = field(default_factory=set)
    """The words in the text of its routines, which tell what variables they may use."""
    assets: dict[str, Holder] = field(default_factory=dict)
    """By variable, the asset that has all the data that any of them gives it."""


@dataclass
class ClientFiles:
    """The files that the client's commands have opened."""

    output: Name | None = None
    """Where the results of queries go, after SPOOL and the like."""
    output_once: bool = False
    """Only the next query goes there."""
    input: Name | None = None
    """The file whose rows BTEQ's USING reads."""


class ScriptPosition(NamedTuple):
    """How many operations and diagnostics a script had at some point, so that the later ones can be found."""

    operations: int
    diagnostics: int


class Script:
    """The facts of one script as they are gathered, with what is known at the statement that is being read.

    A statement's reader gets a plan from `parse` or `plan`, and hands it in with `add` or `add_plan`. Those mark the
    operation with its routine and conditions, so the reader need not know of them. What it cannot follow goes to
    `gap`. What names and variables mean at this point is kept in `session`.
    """

    def __init__(self, session: SqlSession, reader: Callable[[Script, SqlText], None]) -> None:
        self.session, self.dialect, self._reader = session, session.dialect, reader
        self.context = _TOP
        self.operations: list[Operation] = []
        self.diagnostics: list[Diagnostic] = []
        self.descriptions: list[Description] = []
        self.routines: list[Routine] = []
        self.constraint_changes: list[ConstraintChange] = []
        self.change_log = ChangeLog()
        self.statements = self.understood = 0
        self.unread = UnreadLines()
        self.reported_calls: dict[str, None] = {}
        """The routines that have been reported as missing, in order."""
        self.exits: dict[str, Conditions] = {}
        """The conditions of the early exits that the next statement comes after, by what they leave.

        It is replaced and never changed in place, so that a reader can keep the old one and put it back.
        """
        self.shared_scopes: list[SharedScope] = []
        """The packages and blocks around the next statement, outermost first."""
        self.is_migration = False
        """A later file may replace its routines, so a trigger stays apart from the function that it runs."""
        self.client_files = ClientFiles()
        self.streams = NO_STREAMS
        self.statement_cache: StatementCache | None = None
        self.remote_queries = RemoteQueries(session)
        self._lasting: dict[Diagnostic, tuple[int, str]] = {}
        """For a gap that lasts: the first operation after it, and its routine."""

    def read(self, code: SqlText) -> None:
        """Read any number of statements, such as a file, a routine's body or a string that is executed."""
        exits = self.exits
        with with_quoted_names(self.session.spellings, code) as respelled:
            self._reader(self, respelled)
        self.exits = exits

    def position(self) -> ScriptPosition:
        """Take this before reading something, to learn afterwards what that added."""
        return ScriptPosition(len(self.operations), len(self.diagnostics))

    def operations_since(self, start: ScriptPosition) -> list[Operation]:
        """The operations that were added after a position."""
        return self.operations[start.operations :]

    def diagnostics_since(self, start: ScriptPosition) -> list[Diagnostic]:
        """The diagnostics that were added after a position."""
        return self.diagnostics[start.diagnostics :]

    @contextmanager
    def uncounted(self) -> Iterator[None]:
        """What is read inside is left out of the numbers of statements, as a loop's second round must be."""
        counts = self.statements, self.understood
        yield
        self.statements, self.understood = counts

    def checkpoint(self) -> Callable[[], None]:
        """Returns a function that takes back whatever has been read since."""
        variables = self.session.variables
        lists: tuple[list[Any], ...] = (
            self.operations,
            self.diagnostics,
            self.descriptions,
            self.routines,
            self.constraint_changes,
            variables.trail,
        )
        lengths, reported, values = [*map(len, lists)], len(self.reported_calls), dict(variables.values)
        state = self.statements, self.understood, self.exits

        def rewind() -> None:
            for items, length in zip(lists, lengths, strict=True):
                del items[length:]
            while len(self.reported_calls) > reported:
                self.reported_calls.popitem()
            self.statements, self.understood, self.exits = state
            variables.values = dict(values)

        return rewind

    def program(self) -> Program:
        """The facts of all that has been read."""
        operations = without_idle_guards(self.operations, (name for gap in self.diagnostics for name in gap.reads))
        gaps = map(self._with_later_statements, self.diagnostics) if self._lasting else self.diagnostics
        operations, emptied_reads = with_implied_commits_settled(operations)
        diagnostics = tuple(dict.fromkeys([*gaps, *emptied_reads, *unknown_name_gaps(operations)]))
        operations = in_search_order(operations, self.session)
        operations, diagnostics = with_private_rows(operations, diagnostics, self.session)
        constraints = standing(self.constraint_changes, self.operations, self.session.fold)
        return Program(
            operations,
            diagnostics,
            tuple(self.descriptions),
            self.statements,
            self.understood,
            constraints=constraints,
            routines=tuple(self.routines),
        )

    def prolong_last_gap(self) -> None:
        """Make the last gap also concern the rest of its routine or script, because it leaves variables unknown."""
        self._lasting[self.diagnostics[-1]] = len(self.operations), self.context.routine

    def replace_gap(self, number: int, gap: Diagnostic) -> None:
        """Put a gap in the place of an earlier diagnostic. It lasts if that one did."""
        if lasting := self._lasting.get(self.diagnostics[number]):
            self._lasting[gap] = lasting
        self.diagnostics[number] = gap

    def _with_later_statements(self, gap: Diagnostic) -> Diagnostic:
        if gap not in self._lasting:
            return gap
        first, routine = self._lasting[gap]
        later = affected_by(operation for operation in self.operations[first:] if operation.routine == routine)
        return replace(gap, writes=(*gap.writes, *later.writes), reads=(*gap.reads, *later.reads))

    @contextmanager
    def within(self, **changes: object) -> Iterator[None]:
        """Change some fields of `context` for the statements that are read inside."""
        outer, self.context = self.context, changed(self.context, **changes)  # type: ignore[arg-type]
        try:
            yield
        finally:
            self.context = outer

    @contextmanager
    def unconditional(self) -> Iterator[None]:
        """What is read inside does not depend on the early exits before it."""
        exits, self.exits = self.exits, {}
        yield
        self.exits = exits

    def plan(self, statement: SqlText) -> PlanBuilder:
        """An empty plan, for a statement that is read without the parser."""
        return PlanBuilder(self.session, Segments((), statement.mapped.span, statement.span))

    def parse(self, code: SqlText, statement: SqlText | None = None) -> tuple[exp.Expr, Segments]:
        """The tree of some SQL, and the spans of its parts. Raises `UnparsableError`.

        `code` is the part or the rewording of `statement` that the parser is to see.
        """
        whole, code = (statement or code).span, with_constant_names(code, self.session.variables)
        try:
            return self._parse_as_it_is(code, whole)
        except UnparsableError:
            reworded = repaired(code)
            if reworded is code:
                raise
        return self._parse_as_it_is(reworded, whole)

    def _parse_as_it_is(self, code: SqlText, whole: Span) -> tuple[exp.Expr, Segments]:
        try:
            tokens, tree = self.session.grammar.parse(code.bare)
        except UnparsableError as error:
            error.line = code.mapped.span(error.offset, error.offset + 1).start_line
            raise
        name_parameters(tree, code.bare, code.mask, self.dialect)
        settle_constants(tree, code)
        restore_own_functions(tree, code.bare, self.session)
        self.remote_queries.attach(tree, code)
        return tree, Segments(tokens, code.mapped.span_maker(), whole, code.text)

    def add_plan(self, plan: PlanBuilder, kind: str, *, unordered: bool = False) -> None:
        """Add a plan's diagnostics, and its operation if it reads or writes anything."""
        operations = [plan.operation(kind, unordered=unordered)] if plan.may_have_data or plan.writes else []
        self.add(operations, plan.diagnostics())

    def add(self, operations: Sequence[Operation], diagnostics: Iterable[Diagnostic] = ()) -> None:
        """Add what one statement gave, marked with the routine and the conditions that it stands in."""
        if self.dialect.table_variables:
            written = (
                write.name for operation in operations for write in operation.outputs if write.kind != "variable"
            )
            self.session.variables.tables.update(str(name).casefold() for name in written if str(name).startswith("@"))
        if self.context is _TOP and not self.exits:
            self.operations += operations
        else:
            self.operations += map(self._in_context, operations)
        for diagnostic in diagnostics:
            is_about_wildcards = diagnostic.code == "table-pattern"
            self.diagnostics.append(with_wildcards(diagnostic, operations) if is_about_wildcards else diagnostic)

    @property
    def conditions(self) -> Conditions:
        """The conditions around the next statement, and those of the early exits before it."""
        under = self.context.under
        for passed in self.exits.values():
            under = passed.and_then(under)
        return under

    def _in_context(self, operation: Operation) -> Operation:
        context, under = self.context, self.conditions
        if under.guards:
            operation = guarded(operation, under.guards)
        span, outputs = operation.span, operation.outputs
        if context.optional:
            outputs = tuple(replace(write, conditional=True) for write in outputs)
        return replace(
            operation,
            span=replace(span, under=(*span.under, *under.shown), via=(*context.via, *span.via)),
            outputs=outputs,
            routine=context.routine,
            unordered=operation.unordered or context.looping,
        )

    def gap(
        self,
        code: str,
        message: str,
        statement: SqlText,
        writes: Iterable[Name] = (),
        reads: Iterable[Name] = (),
        *,
        affected: AffectedAssets = NOWHERE,
        severity: Severity = Severity.WARNING,
        line: int = 0,
    ) -> None:
        """Report code that is not followed. It concerns `writes`, `reads` and whatever else is `affected`.

        `code` is the kind of diagnostic. `line` is where the parser stopped, if it did.
        """
        affected |= AffectedAssets(tuple(writes), tuple(reads))
        self.diagnostics.append(replace(affected.diagnostic(code, message, statement.span, severity), line=line))


_TOP = StatementContext()
