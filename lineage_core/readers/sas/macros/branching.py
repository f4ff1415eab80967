"""%IF and %GOTO. Where a condition is not known, every way on is taken."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from lineage_core.model import Name, Severity, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.placeholders import has_placeholder, revealed
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.deciders import Deciders, joined
from lineage_core.readers.sas.libraries import WORK
from lineage_core.readers.sas.macros import nodes as n
from lineage_core.readers.sas.macros.arithmetic import evaluate
from lineage_core.readers.sas.macros.choices import MacroChoice
from lineage_core.readers.sas.macros.symbols import Changes, Table, unknown
from lineage_core.readers.sas.session import SasSession
from lineage_core.readers.sas.statements import MOST_CONDITIONS, StatementBuilder

MOST_ROUNDS = 2_000
RETURN = ""
"""The label that a %RETURN jumps to."""

_MOST_DOUBTS = 40
_EXISTENCE_TEST = lazy_regex(r"\(?%sysfunc\(exist\(([\w.]+)(?:,\w+)?\)\)\)?(?:=1|eq1|>0|gt0|ne0)?")
_ASKED_FOR = lazy_regex(r"%symexist\((\w+)\)")


class NodeRunner(Protocol):
    """What branches and loops need of the expander, which calls them in turn."""

    captured: list[str] | None
    """Where text goes while it is wanted as a value, and not as code."""

    def run(self, nodes: n.Nodes) -> None:
        """Run nodes, and give out the text that they produce."""

    def value_of(self, nodes: n.Nodes) -> str:
        """Run nodes, and return the text that they produce."""


class JumpError(Exception):
    """Unwinds to the running macro's body for a %GOTO or a %RETURN."""

    def __init__(self, label: str) -> None:
        self.label = label


class LimitError(Exception):
    """Expansion has gone too far. The message completes "Expansion stops here: ..."."""


class UnknownCondition(NamedTuple):
    """A macro condition that only a run would settle: its place, its expanded text, and the data behind it."""

    span: Span
    test: str
    deciders: Deciders


class PossibleJump(NamedTuple):
    """A jump on one side of an unknown condition, with the macro variables as they stood there."""

    label: str
    condition: UnknownCondition
    tables: list[Table]


class _Outcome(NamedTuple):
    """What one side of a condition did: the variables that it set, any jump, and the text that it gave as a value."""

    changes: Changes
    jump: JumpError | None
    text: str


class Branching:
    """Runs conditions and jumps.

    With `&x` unknown, `%if &x %then %let t = a; %else %let t = b;` runs both sides from the same variables, and
    leaves `&t` as a choice between `a` and `b`.
    """

    def __init__(self, runner: NodeRunner, session: SasSession, builder: StatementBuilder) -> None:
        self._runner, self._session, self._symbols, self._builder = runner, session, session.symbols, builder
        self.doubts = 0
        """How many unknown conditions the code is running under."""
        self.possible_jumps: list[PossibleJump] = []
        """The jumps of the running macro that may have been taken, and whose labels have not been reached."""
        self._forks = 0
        self._tests: dict[str, int] = {}

    def run_body(self, nodes: n.Nodes) -> None:
        """Run the body of a macro, and follow the jumps inside it."""
        rest, outer, self.possible_jumps = nodes, self.possible_jumps, []
        try:
            for _ in range(MOST_ROUNDS):
                try:
                    self._runner.run(rest)
                    break
                except JumpError as jump:
                    rest = _from_label(nodes, jump.label) or []
                    if not rest:
                        break
            else:
                raise LimitError(f"a %goto loops more than {MOST_ROUNDS:,} times")
            # What a jump that may have been taken leads to has been passed over, if this run returned before it.
            for label in dict.fromkeys(possible.label for possible in self.possible_jumps):
                self._catch_up(nodes, label)
            for possible in self.possible_jumps:
                self._symbols.rejoin(possible.tables[:-1])
        finally:
            self.possible_jumps = outer

    def _catch_up(self, nodes: n.Nodes, label: str) -> None:
        taken = next((jump for jump in self.possible_jumps if jump.label == label), None)
        rest = _from_label(nodes, label)
        if taken and rest and rest[0].start > taken.condition.span.start:
            self.either(taken.condition, [rest[1:], []], loosely=True)

    def run_if(self, node: n.If) -> None:
        """Run the side that the condition picks, or both if it is not known."""
        doubt = None
        while True:
            test = self._runner.value_of(node.condition)
            truth = self.truth(test)
            if truth is None:
                doubt = self.unknown_condition(node, test)
                if self.doubts < _MOST_DOUBTS:
                    self.either(doubt, [node.then, node.otherwise])
                    return
                # The rest of a very long chain is read link by link, and not each link inside the last.
                self.either(doubt, [node.then, []], loosely=True)
            rest = node.then if truth else node.otherwise
            if truth or len(rest) != 1 or not isinstance(rest[0], n.If):
                break
            node = rest[0]
        if doubt:
            self.either(doubt, [rest, []], loosely=True)
        elif rest:
            self._runner.run(rest)

    def unknown_condition(self, node: n.MacroNode, test: str) -> UnknownCondition:
        """The record of a test that is not known. One that asks whether a WORK table exists is noted as such."""
        session = self._session
        span = session.origin.place(node.start, node.end)
        if asked := _EXISTENCE_TEST.fullmatch("".join(revealed(test).lower().split())):
            table = t.Token(t.NAME, asked[1], asked[1], 0, 0)
            if table.parts[:-1] in ([], [WORK]):
                session.tables.existence_tests[span] = Name((WORK, table.parts[-1]), temporary=True)
        return UnknownCondition(span, test, session.deciders_of(test, span))

    def truth(self, test: str) -> bool | None:
        """Whether an expanded test holds. With choices in it, that is known only if all their values agree."""
        if test.isascii():
            value = evaluate(test)
            return None if value is None else bool(value)
        return {"True": True, "False": False}.get(self._session.choices.apply(_verdict, [test]))

    def either(self, condition: UnknownCondition, branches: Sequence[n.Nodes], *, loosely: bool = False) -> None:
        """Run each branch from the same variables, and go on from what any of them may leave.

        A branch that jumps away has no say in what the variables hold until the ways meet again. `loosely` is for
        code that may run any number of times, so that its two ways are not all there are.
        """
        origin, captured, earlier_jumps = self._session.origin, self._runner.captured, len(self.possible_jumps)
        outcomes = self._try(condition, branches, loosely)
        going_on = [outcome for outcome in outcomes if outcome.jump is None]
        jumps = [outcome.jump for outcome in outcomes if outcome.jump]
        # If every side jumps, the run follows one of them, a %GOTO before a %RETURN, and remembers the others.
        onward = None if going_on else max(jumps, key=lambda jump: bool(jump.label))
        for outcome in outcomes:
            if outcome.jump and outcome.jump is not onward:
                tables = self._symbols.after(outcome.changes)
                self.possible_jumps.append(PossibleJump(outcome.jump.label, condition, tables))
        # The same test gives the same answer, so the values that it chose go together.
        fork = self._tests.setdefault(condition.test.strip(), -1 - len(self._tests))

        def either_value(written: str, values: Sequence[str]) -> str:
            choice = MacroChoice(written, fork, condition.span, tuple(values), condition.deciders)
            if self._session.has_deciders:
                earlier = (found for value in values for found in self._session.deciders_of(value, condition.span))
                self._session.chosen_by[written[1:]] = joined(condition.deciders, earlier)
            return unknown(written) if loosely else self._session.choices.mark(choice)

        staying = [outcome.changes for outcome in outcomes if outcome.jump is onward]
        self._report_defaults(condition.test, staying, condition.span)
        self._symbols.merge(staying, either_value)
        texts = [outcome.text.strip() for outcome in outcomes]
        if captured is not None and any(texts):
            # One round of a loop can stand for them all where its text is visibly unknown.
            if len(set(texts)) == 1 or (loosely and has_placeholder(texts[0])):
                captured.append(outcomes[0].text)
            else:
                written = revealed(self._session.fresh("%if"))
                captured.append(unknown(written) if jumps else either_value(written, texts))
        if onward:
            raise onward
        # What follows runs only if no such jump was taken.
        if len(self.possible_jumps) > earlier_jumps and captured is None:
            under = (*origin.under, self.possible_jumps[-1].condition.span)[-MOST_CONDITIONS:]
            new_jumps = self.possible_jumps[earlier_jumps:]
            deciders = joined(origin.deciders, *(jump.condition.deciders for jump in new_jumps))
            self._session.origin = replace(origin, under=under, deciders=deciders)

    def _try(self, condition: UnknownCondition, branches: Sequence[n.Nodes], loosely: bool) -> list[_Outcome]:
        """Run each branch under the condition, and undo what it does to the variables."""
        session, runner, builder = self._session, self._runner, self._builder
        origin, captured, outcomes = session.origin, runner.captured, []
        under = (*origin.under, condition.span)[-MOST_CONDITIONS:]
        deciders = joined(origin.deciders, condition.deciders) if condition.deciders else origin.deciders
        self._forks, self.doubts = self._forks + 1, self.doubts + 1
        fork = self._forks
        # In `set %if &x %then a; %else b; c;` both sides go on with the statement that was begun.
        begun = builder.begun() if captured is None and not loosely else []
        splits = bool(begun) and (all(branches) or builder.is_inside_word)
        try:
            for side, branch in enumerate(branches):
                sides = origin.branches if loosely else (*origin.branches, (fork, side))
                session.origin = replace(origin, under=under, branches=sides, deciders=deciders)
                runner.captured = None if captured is None else []
                jump = None
                if splits:
                    builder.start_side(begun, session.origin, condition.span.start)
                with self._symbols.trial() as changes:
                    try:
                        runner.run(branch)
                    except JumpError as error:
                        jump = error
                outcomes.append(_Outcome(changes, jump, "".join(runner.captured or ())))
        finally:
            self.doubts, runner.captured, session.origin = self.doubts - 1, captured, origin
        return outcomes

    def _report_defaults(self, test: str, outcomes: Sequence[Changes], condition: Span) -> None:
        """Tell the user of a default such as `%if not %symexist(env) %then %let env = dev;`, which is taken."""
        made = {name for changes in outcomes for (_, name), value in changes.items() if value}
        if not made:
            return
        for name in sorted(made.intersection(_ASKED_FOR.findall(revealed(test).lower()))):
            message = f"&{name} is taken to have the default that it gets here. `sas.macro_variables` can give another."
            self._session.gap("macro-default", message, condition, severity=Severity.INFO)

    def reach_label(self, node: n.Label) -> None:
        """The jumps that may have led here rejoin the run, so their conditions no longer bear on what follows."""
        reached = [jump for jump in self.possible_jumps if jump.label == node.name]
        self.possible_jumps = [jump for jump in self.possible_jumps if jump.label != node.name]
        for jump in reached:
            self._symbols.rejoin(jump.tables)
        origin, conditions = self._session.origin, [jump.condition.span for jump in reached]
        under = tuple(condition for condition in origin.under if condition not in conditions)
        deciders = tuple(decider for decider in origin.deciders if decider.condition not in conditions)
        self._session.origin = replace(origin, under=under, deciders=deciders)


def _verdict(test: Sequence[str]) -> str:
    value = evaluate(test[0])
    return "" if value is None else str(bool(value))


def _from_label(nodes: n.Nodes, label: str) -> n.Nodes | None:
    """A label, which may stand inside blocks, and what runs after it."""
    if label == RETURN:
        return None
    for index, node in enumerate(nodes):
        if isinstance(node, n.Label) and (node.name == label or has_placeholder(label)):
            return nodes[index:]
        for block in n.blocks(node):
            rest = _from_label(block, label)
            if rest is not None:
                return [*rest, *nodes[index + 1 :]]
    return None
