"""One DATA step: its inputs and outputs, what its expressions read, and the conditions around the current statement."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from msgspec.structs import replace

from lineage_core.model import Effect, Mode, Output, Pattern, Reference, Scope, Selector, Sieve, Span, compose
from lineage_core.readers.branches import Jumps
from lineage_core.readers.function_roles import passed_through
from lineage_core.readers.placeholders import has_placeholder, revealed
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.data_step.arrays import Array
from lineage_core.readers.sas.data_step.generated import text_of
from lineage_core.readers.sas.data_step.survey import survey
from lineage_core.readers.sas.data_step.vector import DataVector, Snapshot, Versions
from lineage_core.readers.sas.datasets import ColumnEdit, Dataset, StepPlan, datasets_in
from lineage_core.readers.sas.expressions import uses
from lineage_core.readers.sas.macros.arithmetic import evaluate
from lineage_core.readers.sas.overlooked import report_overlooked
from lineage_core.readers.sas.session import SasSession
from lineage_core.readers.sas.statements import MOST_CONDITIONS, Statement

_MOST_BREAKS = 50
_GIVING_ROWS = frozenset({"set", "merge", "update", "modify", "input", "output", "do", "if"})


class BranchTest(NamedTuple):
    """The test of an IF, a WHEN or a loop: where it is written, and the columns that it reads."""

    span: Span
    references: Sequence[Reference]
    failed: tuple[Span, ...] = ()
    """The tests before it in a chain of ELSE IF or WHEN."""


class LoopExits(NamedTuple):
    """The LEAVE and CONTINUE statements that have been met in the innermost loop."""

    jumps: Jumps[Versions]
    conditions: list[BranchTest]


class _Capture(NamedTuple):
    """The variables as they stood where a row is written."""

    snapshot: Snapshot
    span: Span
    rows: list[Reference]
    targets: list[str]
    """The tables that it writes to. With none listed, it writes to all."""


class DataStep:
    """The state that all the statements of one step share while they are read."""

    def __init__(self, session: SasSession, statements: Sequence[Statement]) -> None:
        self.session, self.plan, self._heading = session, StepPlan(session, statements), statements[0]
        self._statements = statements
        written = survey(statements[1:])
        self.vector = DataVector(self.plan, written.assigned)
        self.vector.retained |= written.retained
        self.vector.hidden |= written.hidden
        self.vector.ordered = written.ordered
        self.vector.never_replaces = written.has_jumps
        self.assigned_arrays = written.arrays
        self.statement = statements[0]
        self.arrays: dict[str, Array] = {}
        self.objects: dict[str, Callable[[str, t.Tokens, Effect], list[Reference]]] = {}
        """For each hash object: what calls one of its methods, and gives what the result rests on."""
        self.constants: dict[str, int] = {}
        """The indexes of the loops that are being unrolled."""
        self.first_values: dict[str, tuple[Versions, t.Tokens]] = {}
        """The expression that each variable started with, and the versions that it holds for."""
        self.flags: dict[str, Reference] = {}
        """The variables of IN= and NOBS=, which stand for an input's rows."""
        self.counters: set[str] = set()
        """The variables of sum statements and the indexes of loops."""
        self.by: list[str] = []
        self.conditions: list[BranchTest] = []
        """Those around the statement that is being read, outermost first."""
        self.breaks = LoopExits(Jumps(self.vector), [])
        self.rows: list[Reference] = []
        """What decides whether a row gets as far as the statement that is being read."""
        self.edits: list[ColumnEdit] = []
        self.on_finish: list[Callable[[], None]] = []
        self.modified = ""
        """The table that MODIFY changes in place."""
        self._has_output = False
        self._generated: list[tuple[Span, str]] = []
        words = {statement.word for statement in statements}
        self._has_rows = "stop" not in words or not words.isdisjoint(_GIVING_ROWS)
        """`data t; length a 8; stop; run;` only defines a layout."""
        self._captures: list[_Capture] = []
        self._implicit: list[_Capture] = []
        self._early_ends = Jumps(self.vector)

    def span_of(self, tokens: t.Tokens) -> Span:
        """Where some tokens of the current statement are written, with the conditions that they stand under."""
        span = self.statement.span_of(tokens)
        tests = [
            test for condition in self.conditions[-MOST_CONDITIONS:] for test in (*condition.failed, condition.span)
        ]
        shown = (replace(test, via=(), under=()) for test in tests[-MOST_CONDITIONS:])
        return replace(span, under=(*span.under, *shown)) if self.conditions else span

    @property
    def is_certain(self) -> bool:
        """Whether the current statement runs in every round of the step that gets this far."""
        is_always_written = all(condition in self.plan.span.under for condition in self.statement.under)
        return is_always_written and not (self.conditions or self.breaks.conditions or self.vector.never_replaces)

    def deciding(self, effect: Effect) -> list[Reference]:
        """The columns that decide whether the current statement runs, each given this effect."""
        conditions = (*self.conditions, *self.breaks.conditions) if self.breaks.conditions else self.conditions
        written = [replace(reference, effect=effect) for condition in conditions for reference in condition.references]
        return written + self.plan.decided(self.statement, effect)

    @contextmanager
    def under(self, condition: BranchTest) -> Iterator[None]:
        """Read statements that run only if this test allows it."""
        self.conditions.append(condition)
        yield
        self.conditions.pop()

    def condition(self, shown: t.Tokens, test: t.Tokens) -> BranchTest:
        """Read a test. `shown` is the part of the statement that proves it, such as `if a > 0`."""
        span = self.statement.span_of(shown)
        tested = self.read(test, Effect.CONDITIONAL, span)
        return BranchTest(span, tested + self.plan.decided(self.statement, Effect.CONDITIONAL, shown))

    def read(self, tokens: t.Tokens, effect: Effect = Effect.IDENTITY, span: Span | None = None) -> list[Reference]:
        """What an expression's value may come from at this point of the step."""
        found: list[Reference] = []
        for what, how, subscript, is_listed, functions in uses(tokens, effect, self._takes_brackets):
            if isinstance(what, t.Token):
                read = self.plan.behind(what, how, span, alone=len(tokens) == 1, is_listed=is_listed)
            elif isinstance(what, Pattern):
                read = self.vector.matching(what, how, span)
            elif what.lower() in self.arrays:
                read = self._elements(what.lower(), subscript, how, span)
            else:
                read = self._named(what, subscript, how, span)
            found += passed_through(read, *functions)
        return found

    def _takes_brackets(self, key: str) -> bool:
        return key in self.arrays or "." in key

    def _named(self, name: str, arguments: t.Tokens | None, effect: Effect, span: Span | None) -> list[Reference]:
        key = name.lower()
        owner, dot, member = key.partition(".")
        if dot and owner in ("first", "last"):  # It changes whenever this key of BY, or an earlier one, does.
            keys = self.by[: self.by.index(member) + 1] if member in self.by else [member]
            framing = compose(Effect.WINDOW, effect)
            return [reference for by in keys for reference in self.vector.references(by, framing, span)]
        if dot and owner in self.objects:
            result = self.objects[owner](member, arguments or (), effect)
            return [replace(reference, span=reference.span or span) for reference in result]
        if key in self.flags:
            return [replace(self.flags[key], effect=compose(self.flags[key].effect, effect), span=span)]
        if key in self.vector.hidden and key not in self.vector.assigned:
            return []
        return self.read(arguments or (), effect, span) if dot else self.vector.references(name, effect, span)

    def number(self, tokens: t.Tokens) -> int | None:
        """The value of a whole-number expression, if it is the same in every run."""
        words, index = [], 0
        while index < len(tokens):
            key, array = tokens[index].key, self.arrays.get(t.key_at(tokens, index + 2))
            if key in ("dim", "hbound", "lbound") and array and t.key_at(tokens, index + 3) == ")":
                words.append(str(array.bound(key)))
                index += 4
            else:
                words.append(str(self.constants.get(key, key)))
                index += 1
        value = evaluate(" ".join(words), decimals=True) if all(not word[0].isalpha() for word in words) else None
        return int(value) if value is not None and value == int(value) else None

    def members(self, array: str, subscript: t.Tokens | None) -> tuple[Sequence[str | Pattern], bool]:
        """The members that a subscript may pick, and whether it is known to pick exactly one."""
        found = self.arrays[array]
        if subscript is None:
            index = [self.constants.get(found.implicit_index)]
        else:
            index = list(map(self.number, t.split(subscript)))
        member = found.member(index)
        return ([member], True) if member else (found.members, False)

    def _elements(self, array: str, subscript: t.Tokens | None, effect: Effect, span: Span | None) -> list[Reference]:
        members, exact = self.members(array, subscript)
        found = [] if exact else self.read(subscript or (), compose(Effect.CONDITIONAL, effect), span)
        for member in members:
            if isinstance(member, str):
                found += self.vector.references(member, effect, span)
            else:
                found += self.vector.matching(member, effect, span)
        return found

    def assign(self, target: t.Tokens, span: Span, references: Sequence[Reference], *, replaces: bool = True) -> None:
        """Set a variable, an array's element, or a part of either. Without `replaces`, the old value may stay."""
        first, inside = target[0], target[2:-1] if t.is_bracket(target, 1) else None
        references = [*references, *self.deciding(Effect.CONDITIONAL)]
        # A statement that a macro may leave out replaces nothing for certain.
        replaces = replaces and all(condition in self.plan.span.under for condition in self.statement.under)
        if has_placeholder(first.text):
            self._set_unknown(revealed(first.text), span, references)
        elif first.key in self.arrays:
            members, exact = self.members(first.key, inside)
            choosing = [] if exact else self.read(inside or (), Effect.CONDITIONAL)
            for member in members:
                self._set(member, span, [*references, *choosing], replaces and exact)
        elif inside:  # `substr(a, 1, 2) = b` changes a part of `a`.
            whole, *others = t.split(inside)
            kept = [used for argument in (whole, *others) for used in self.read(argument, Effect.TRANSFORMATION)]
            new = (replace(used, effect=compose(Effect.TRANSFORMATION, used.effect)) for used in references)
            self.assign(whole, span, [*new, *kept])
        elif first.kind == t.NAME and "." not in first.name:
            self.vector.assign(first.name, span, references, replaces=replaces)

    def _set(self, member: str | Pattern, span: Span, references: Sequence[Reference], replaces: bool) -> None:
        if isinstance(member, str):
            self.vector.assign(member, span, references, replaces=replaces)
            return
        # An array over a list that needs a layout is nearly always changed in place, member by member.
        own = self.vector.own_matching(member)
        others = [
            reference
            for reference in references
            if reference.column != member and str(reference.column).lower() not in own
        ]
        self.vector.change_in_place(Selector((), span, Sieve((member,)), effect=Effect.TRANSFORMATION))
        for key in own:
            self.vector.assign(key, span, self.vector.references(key, Effect.TRANSFORMATION))
        if any(reference.effect is not Effect.CONDITIONAL for reference in others):
            self._set_unknown("this array", span, others)

    def _set_unknown(self, what: str, span: Span, references: Sequence[Reference]) -> None:
        message = (
            f"Which variables {what} stands for is not known, so what is put in them is shown as bearing on the rows."
        )
        self.plan.gap("unknown-variables", message, span, columns_only=True)
        self.rows += [replace(reference, effect=Effect.FILTER, span=span) for reference in references]

    def generated_code(self, span: Span, code: t.Tokens) -> None:
        """Note an expression whose text is run as code, as by CALL EXECUTE."""
        self._generated.append((span, text_of(code)))

    def system_command(self, span: Span, command: t.Tokens) -> None:
        """A command that is held in a variable may have been given its text anywhere in the step."""
        text = text_of(command)
        if has_placeholder(text):
            text += " " + " ".join(self._strings)
        self.session.system_command(text, span)

    @property
    def _strings(self) -> list[str]:
        return [token.value for statement in self._statements for token in statement.tokens if token.kind == t.STRING]

    def _report_generated(self) -> None:
        """One statement may be built by several calls, so the step has one gap for them all."""
        message = "This builds code from data and runs it. What that code reads and writes is not followed."
        code = " ".join(text for _, text in self._generated)
        self.session.generated_code(message, code, self._generated[0][0], [read.name for read in self.plan.inputs])

    def output(self, targets: Sequence[str], span: Span) -> None:
        """Write a row to these tables, or to all if none is listed. The step then writes none at its end."""
        self._has_output = True
        self._captures.append(
            _Capture(self.vector.snapshot(), span, [*self.rows, *self.deciding(Effect.FILTER)], [*targets])
        )

    def break_loop(self) -> None:
        """Read a LEAVE or a CONTINUE. Its test also decides the statements after it in the loop."""
        self.breaks.jumps.jump()
        self.breaks.conditions.extend(self.conditions[-1:])
        del self.breaks.conditions[:-_MOST_BREAKS]

    def end_round(self, *, outputs: bool) -> None:
        """Read a DELETE, a RETURN or a STOP. Only RETURN `outputs` the row."""
        self._early_ends.jump()
        if outputs:
            self._implicit.append(_Capture(self.vector.snapshot(), self.plan.span, list(self.rows), []))
        self.rows += self.deciding(Effect.FILTER)

    def gather(self, name: str, references: Sequence[Reference], span: Span) -> int:
        """A scope with one column, whose value rests on the rows that the step has got to as well."""
        rows = [
            Reference(None, ((self.vector.inputs,),), Effect.FILTER),
            *self.rows,
            *self.deciding(Effect.CONDITIONAL),
        ]
        return self.plan.add(Scope("", span, (), (Output(name, span, (*references, *rows)),)))

    def finish(self) -> None:
        """Write the tables, now that every variable is known, and add the operation to the session."""
        plan, heading = self.plan, self._heading.tokens[1:]
        self._implicit.append(_Capture(self.vector.snapshot(), plan.span, self.rows, []))
        captures = self._captures if self._has_output else self._implicit
        datasets = list(datasets_in(self._heading, heading))
        if not heading:
            datasets = [Dataset(replace(self._heading.tokens[0], key="_data_"), {}, self._heading)]
        view = t.settings(heading[t.find(heading, "/") :]).get("view")
        for dataset in datasets:
            if dataset.token.key != "_null_":
                self._write(dataset, captures, is_view=bool(view and view[0].key == dataset.token.key))
        for finish in self.on_finish:
            finish()
        if self._generated:
            self._report_generated()
        self.vector.close(self._early_ends.states)
        if not plan.writes:
            plan.add(Scope("", plan.span, (self.vector.inputs,), (), tuple(self.rows)))
        report_overlooked(plan, self._statements)
        plan.finish("data_step", is_view=bool(view))

    def _write(self, dataset: Dataset, captures: Sequence[_Capture], *, is_view: bool) -> None:
        member = dataset.token.key.removeprefix("work.")
        own = [capture for capture in captures if not capture.targets or member in capture.targets]
        rows = [
            self.vector.row(capture.snapshot, capture.span, [*capture.rows, *self.vector.order])
            for capture in own or [_NO_ROWS]
        ]
        relation = self.plan.sifted(self.plan.by_name(rows), self.edits)
        mode = Mode.REPLACE if self._has_rows else Mode.DEFINE
        if member != self.modified:
            self.plan.output(dataset, relation, mode, "view" if is_view else "")
        elif self.plan.output(dataset, relation, Mode.APPEND):
            self.plan.writes[-1] = replace(self.plan.writes[-1], within_layout=True)


_NO_ROWS = _Capture(Snapshot({}, 0), Span(1, 1), [], [])
