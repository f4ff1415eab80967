"""%IF, %DO and %GOTO. Where a condition is not known, every way on is taken."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from lineage_core.model import Severity, Span
from lineage_core.readers.placeholders import has_placeholder, revealed
from lineage_core.readers.sas.macros import nodes as n
from lineage_core.readers.sas.macros.arithmetic import evaluate
from lineage_core.readers.sas.macros.choices import Choice
from lineage_core.readers.sas.macros.symbols import Changes, Table, unknown
from lineage_core.readers.sas.session import Session
from lineage_core.readers.sas.statements import MOST_CONDITIONS, StatementBuilder

if TYPE_CHECKING:
    from lineage_core.readers.sas.macros.expander import Expander

MOST_ROUNDS = 2_000
RETURN = ""

_MOST_DOUBTS = 40
_ASKED_FOR = re.compile(r"%symexist\((\w+)\)")


class JumpError(Exception):
    """To a label, or with none, out of the macro."""

    def __init__(self, label: str) -> None:
        self.label = label


class LimitError(Exception):
    pass


class _Exit(NamedTuple):
    """A jump that may have been taken."""

    label: str
    condition: Span
    tables: list[Table]


class _Outcome(NamedTuple):
    changes: Changes
    jump: JumpError | None
    text: str


class Branching:
    def __init__(self, expander: Expander, session: Session, builder: StatementBuilder) -> None:
        self._expander, self._session, self._symbols, self._builder = expander, session, session.symbols, builder
        self.doubts = 0
        """How many unknown conditions the code is running under."""
        self._exits: list[_Exit] = []
        self._forks = 0
        self._tests: dict[str, int] = {}

    def body(self, nodes: n.Nodes) -> None:
        """Of a macro."""
        rest, outer, self._exits = nodes, self._exits, []
        try:
            for _ in range(MOST_ROUNDS):
                try:
                    self._expander.run(rest)
                    break
                except JumpError as jump:
                    if not (rest := _from_label(nodes, jump.label) or []):
                        break
            else:
                raise LimitError(f"a %goto loops more than {MOST_ROUNDS:,} times")
            # What a jump that may have been taken leads to has been passed over, if this run returned before it.
            for label in dict.fromkeys(each.label for each in self._exits):
                self._catch_up(nodes, label)
            for each in self._exits:
                self._symbols.rejoin(each.tables[:-1])
        finally:
            self._exits = outer

    def _catch_up(self, nodes: n.Nodes, label: str) -> None:
        taken = next((each for each in self._exits if each.label == label), None)
        if taken and (rest := _from_label(nodes, label)) and rest[0].start > taken.condition.start:
            self._either(taken.condition, [rest[1:], []], loosely=True)

    def run_if(self, node: n.If) -> None:
        doubt = None
        while True:
            test = self._expander.value_of(node.condition)
            if (truth := self._truth(test)) is None:
                doubt = self._session.origin.place(node.start, node.end)
                if self.doubts < _MOST_DOUBTS:
                    self._either(doubt, [node.then, node.otherwise], test)
                    return
                # The rest of a very long chain is read link by link, and not each link inside the last.
                self._either(doubt, [node.then, []], loosely=True)
            rest = node.then if truth else node.otherwise
            if truth or len(rest) != 1 or not isinstance(rest[0], n.If):
                break
            node = rest[0]
        if doubt:
            self._either(doubt, [rest, []], loosely=True)
        elif rest:
            self._expander.run(rest)

    def _truth(self, test: str) -> bool | None:
        if test.isascii():
            return None if (value := evaluate(test)) is None else bool(value)
        return {"True": True, "False": False}.get(self._session.choices.apply(_verdict, [test]))

    def _either(self, condition: Span, branches: Sequence[n.Nodes], test: str = "", *, loosely: bool = False) -> None:
        """Both are kept. One that jumps away has no say in what the variables hold until the ways meet again.

        `loosely` is for code that may run any number of times, so that its two ways are not all there are.
        """
        origin, captured, exits = self._session.origin, self._expander.captured, len(self._exits)
        outcomes = self._try(condition, branches, loosely)
        going_on = [each for each in outcomes if each.jump is None]
        jumps = [each.jump for each in outcomes if each.jump]
        onward = None if going_on else max(jumps, key=lambda jump: bool(jump.label))
        self._exits += [
            _Exit(each.jump.label, condition, self._symbols.after(each.changes))
            for each in outcomes
            if each.jump and each.jump is not onward
        ]
        # The same test gives the same answer, so the values that it chose go together.
        fork = self._tests.setdefault(test.strip(), -1 - len(self._tests))

        def either(written: str, values: Sequence[str]) -> str:
            choice = Choice(written, fork, condition, tuple(values))
            return unknown(written) if loosely else self._session.choices.mark(choice)

        staying = [each.changes for each in outcomes if each.jump is onward]
        self._report_defaults(test, staying, condition)
        self._symbols.merge(staying, either)
        if captured is not None and any(texts := [each.text.strip() for each in outcomes]):
            # One round of a loop can stand for them all where its text is visibly unknown.
            if len(set(texts)) == 1 or (loosely and has_placeholder(texts[0])):
                captured.append(outcomes[0].text)
            else:
                written = revealed(self._session.fresh("%if"))
                captured.append(unknown(written) if jumps else either(written, texts))
        if onward:
            raise onward
        # What follows runs only if no such jump was taken.
        if len(self._exits) > exits and captured is None:
            self._session.origin = replace(origin, under=(*origin.under, self._exits[-1].condition)[-MOST_CONDITIONS:])

    def _try(self, condition: Span, branches: Sequence[n.Nodes], loosely: bool) -> list[_Outcome]:
        session, expander, builder = self._session, self._expander, self._builder
        origin, captured, outcomes = session.origin, expander.captured, []
        under = (*origin.under, condition)[-MOST_CONDITIONS:]
        self._forks, self.doubts = self._forks + 1, self.doubts + 1
        fork, begun = self._forks, builder.begun() if captured is None and not loosely else []
        splits = bool(begun) and (all(branches) or builder.is_inside_word)
        try:
            for side, branch in enumerate(branches):
                sides = origin.branches if loosely else (*origin.branches, (fork, side))
                session.origin = replace(origin, under=under, branches=sides)
                expander.captured, jump = None if captured is None else [], None
                if splits:
                    builder.start_side(begun, session.origin, condition.start)
                with self._symbols.trial() as changes:
                    try:
                        expander.run(branch)
                    except JumpError as error:
                        jump = error
                outcomes.append(_Outcome(changes, jump, "".join(expander.captured or ())))
        finally:
            self.doubts, expander.captured, session.origin = self.doubts - 1, captured, origin
        return outcomes

    def _report_defaults(self, test: str, outcomes: Sequence[Changes], condition: Span) -> None:
        made = {name for changes in outcomes for (_, name), value in changes.items() if value}
        for name in sorted(made.intersection(_ASKED_FOR.findall(revealed(test).lower()))) if made else ():
            message = f"&{name} is taken to have the default that it gets here. `sas.macro_variables` can give another."
            self._session.gap("macro-default", message, condition, severity=Severity.INFO)

    def reach_label(self, node: n.Label) -> None:
        reached = [each for each in self._exits if each.label == node.name]
        self._exits = [each for each in self._exits if each.label != node.name]
        for each in reached:
            self._symbols.rejoin(each.tables)
        origin, conditions = self._session.origin, [each.condition for each in reached]
        self._session.origin = replace(origin, under=tuple(each for each in origin.under if each not in conditions))

    def run_do(self, node: n.Do) -> None:
        expander, session = self._expander, self._session
        if not node.kind:
            expander.run(node.body)
            return
        rounds = self._counted(node) if node.kind == "to" else self._tested(node)
        exits = len(self._exits)
        for count, is_known in enumerate(rounds):
            # A search for a value, which any round may end: further rounds would only add to an unknown.
            if expander.captured and len(self._exits) > exits and has_placeholder("".join(expander.captured)):
                raise JumpError(self._exits[-1].label)
            if not is_known:
                for name in _counters(node.body):
                    self._symbols.let(name, unknown(f"&{name}"))
                self._either(session.origin.place(node.start, node.end), [node.body, []], loosely=True)
                return
            if count == MOST_ROUNDS:
                span = session.origin.span(node.start, node.end)
                session.gap("macro-limit", f"Only {MOST_ROUNDS:,} rounds of this loop are read.", span, anywhere=True)
                return
            expander.run(node.body)

    def _counted(self, node: n.Do) -> Iterator[bool]:
        """Yields for each round whether it is known to happen."""
        index, _, first = self._expander.text_of(node.heading[0]).partition("=")
        name, bounds = index.strip().lower(), [first, *map(self._expander.text_of, node.heading[1:]), "1"]
        value, last, step = map(evaluate, bounds[:3])
        while value is not None and last is not None and step:
            self._symbols.let(name, written := str(value))
            if (value - last) * step > 0:
                return
            yield True
            now = self._symbols.get(name)
            value = value + step if now == written else evaluate(f"{now} + {step}")
        self._symbols.let(name, unknown(f"&{name}"))
        yield False

    def _tested(self, node: n.Do) -> Iterator[bool]:
        if node.kind == "until":
            yield True
        while (truth := self._truth(self._expander.value_of(node.heading[0]))) is not None:
            if truth == (node.kind == "until"):
                return
            yield True
        # Unless it counts, a further round of an %UNTIL would only repeat the first.
        if node.kind == "while" or any(_counters(node.body)):
            yield False


def _verdict(test: Sequence[str]) -> str:
    value = evaluate(test[0])
    return "" if value is None else str(bool(value))


def _counters(nodes: n.Nodes) -> Iterator[str]:
    """The variables that are worked out from themselves, and so differ from round to round."""
    for node in nodes:
        if isinstance(node, n.MacroStatement) and node.word == "let" and node.text:
            name = first.text.partition("=")[0].strip().lower() if isinstance(first := node.text[0], n.Text) else ""
            yield from [name] * (f"&{name}" in _references(node.text))
        for block in n.blocks(node):
            yield from _counters(block)


def _references(nodes: n.Nodes) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, n.Variable):
            yield node.text.lower().rstrip(".")
        for argument in node.arguments or () if isinstance(node, n.MacroCall) else ():
            yield from _references(argument)


def _from_label(nodes: n.Nodes, label: str) -> n.Nodes | None:
    """A label, which may stand inside blocks, and what runs after it."""
    for index, node in enumerate(nodes if label else ()):
        if isinstance(node, n.Label) and (node.name == label or has_placeholder(label)):
            return nodes[index:]
        for block in n.blocks(node):
            if (rest := _from_label(block, label)) is not None:
                return [*rest, *nodes[index + 1 :]]
    return None
