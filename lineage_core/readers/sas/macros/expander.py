"""Runs macro nodes, and hands the text that they produce to the steps, which run as they are completed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from lineage_core.model import Call, Severity, Span
from lineage_core.readers.lookup import Source
from lineage_core.readers.placeholders import has_placeholder, revealed
from lineage_core.readers.sas.macros import functions
from lineage_core.readers.sas.macros import nodes as n
from lineage_core.readers.sas.macros.arithmetic import evaluate
from lineage_core.readers.sas.macros.library import Library, Macro
from lineage_core.readers.sas.macros.parser import parse
from lineage_core.readers.sas.macros.quoting import unmasked
from lineage_core.readers.sas.macros.symbols import Changes, unknown
from lineage_core.readers.sas.session import Session
from lineage_core.readers.sas.statements import Origin, StatementBuilder

MOST_NESTED = 40
MOST_ROUNDS = 2_000
MOST_WORK = 1_000_000
"""Nodes that one statement of open code may run. A whole program may run `_PROGRAM_SHARES` times as many."""

_PROGRAM_SHARES = 4
_LONGEST_VALUE = 65_534
_MOST_RESCANS = 20
_MOST_CONDITIONS = 6
_REFERENCE = re.compile(r"&&|&([^\W\d][\w\ue000-\ue07f]*)\.?")
_TRIGGER = re.compile(r"[&%][^\W\d]")
_KEYWORD_ARGUMENT = re.compile(r"\s*(\w+)\s*=(.*)", re.DOTALL)
_RETURN = ""

_parsed_value = lru_cache(maxsize=1024)(lambda text: parse(text, is_value=True)[0])


class _JumpError(Exception):
    """To a label, or with none, out of the macro."""

    def __init__(self, label: str) -> None:
        self.label = label


class _LimitError(Exception):
    pass


class Expander:
    def __init__(self, session: Session, builder: StatementBuilder) -> None:
        self._session, self._symbols, self._builder = session, session.symbols, builder
        self.library, self.called = Library(session), set[str]()
        self._captured: list[str] | None = None
        self._running: list[tuple[object, int]] = []
        """The macros and files that are running, each with how many unknown conditions it started under."""
        self._exits: list[tuple[str, Span]] = []
        """The jumps that the running macro may have taken, each with its condition."""
        self._forks = self._doubts = self._rescans = self._work = self._work_allowed = 0

    def run_file(self, source: Source) -> None:
        """Whatever goes wrong costs only one statement of open code."""
        session = self._session
        for node in self.library.nodes_of(source):
            session.origin = session.origin if session.origin.source is source else Origin(source)
            spent = self._work > MOST_WORK * _PROGRAM_SHARES
            self._work_allowed = self._work + MOST_WORK // (100 if spent else 1)
            try:
                _RUNNERS[type(node)](self, node)
            except _JumpError:
                continue
            except (_LimitError, RecursionError) as error:
                cause = str(error) if isinstance(error, _LimitError) else "it is nested too deeply"
                session.gap(
                    "macro-limit",
                    f"Expansion stops here: {cause}.",
                    session.origin.span(node.start, node.end),
                    anywhere=True,
                )
                self._builder.end(session.origin, node.end, node.end)

    def run(self, nodes: n.Nodes) -> None:
        self._work += len(nodes) + 1
        if self._work > self._work_allowed:
            raise _LimitError(f"it takes more than {MOST_WORK:,} steps")
        for node in nodes:
            _RUNNERS[type(node)](self, node)

    def text_of(self, nodes: n.Nodes) -> str:
        if len(nodes) == 1 and type(only := nodes[0]) is n.Text:
            return only.text
        outer, self._captured = self._captured, []
        try:
            self.run(nodes)
            text = "".join(self._captured)
        finally:
            self._captured = outer
        return text if len(text) <= _LONGEST_VALUE else unknown("a value that is too long")

    @contextmanager
    def _from(self, **changes: Any) -> Iterator[None]:
        outer = self._session.origin
        self._session.origin = replace(outer, **changes)
        try:
            yield
        finally:
            self._session.origin = outer

    def _text(self, node: n.Text) -> None:
        if self._captured is not None:
            self._captured.append(node.text)
        else:
            self._builder.add(node.text, self._session.origin, node.start, node.end, node.verbatim)

    def _semicolon(self, node: n.Semicolon) -> None:
        if self._captured is not None:
            self._captured.append(";")
        else:
            self._builder.end(self._session.origin, node.start, node.end)

    def _produce(self, value: str, node: n.Variable | n.MacroCall) -> None:
        """A value may hold macro triggers of its own."""
        if self._rescans < _MOST_RESCANS and _TRIGGER.search(value):
            self._rescans += 1
            try:
                with self._from(fixed=self._session.origin.fixed or (node.start, node.end)):
                    value = self.text_of(_parsed_value(value))
            finally:
                self._rescans -= 1
        if self._captured is not None:
            self._captured.append(value)
        else:
            self._builder.add_value(unmasked(value), self._session.origin, node.start, node.end, quoted=node.quoted)

    def _variable(self, node: n.Variable) -> None:
        text, again = node.text, True
        while again:
            text, again = _REFERENCE.sub(self._resolved, text), "&&" in text and len(text) < _LONGEST_VALUE
            self._work += 1
            again = again and self._work < self._work_allowed
        self._produce(text, node)

    def _resolved(self, reference: re.Match[str]) -> str:
        if reference[1] is None:
            return "&"
        value = self._session.variable(reference[1].lower())
        return unknown(f"&{revealed(reference[1])}") if value is None else value

    def _call(self, node: n.MacroCall) -> None:
        session, name = self._session, node.name
        if name.startswith("&"):  # `%&name` calls the macro that a variable names.
            name = revealed(self.text_of([n.Variable(node.start, node.end, name, False)])).strip().lower()
            node = replace(node, name=name)
        session.at = node.start, node.end
        if node.arguments is not None and (plain := functions.function_named(name)):
            arguments = [self.text_of(each) for each in node.arguments]
            self._produce(functions.call(session, name, plain, arguments), node)
        elif macro := self.library.macro(name):
            if node.quoted and self._captured is None:
                self._produce(self.text_of([node]), node)
            else:
                self._invoke(macro, node)
        elif node.quoted and node.arguments is None:
            self._text(n.Text(node.start, node.end, f"%{name}"))
        else:
            session.missing_macro(name)
            if self._captured is not None or not self._builder.is_empty:
                self._produce(unknown(f"%{name}"), node)

    def _invoke(self, macro: Macro, node: n.MacroCall) -> None:
        definition, session = macro.definition, self._session
        arguments = [self.text_of(each) for each in node.arguments or ()]
        if not self._may_enter(definition, f"%{node.name}"):
            return
        self.called.add(node.name)
        call = Call(f"%{node.name}", session.origin.place(node.start, node.end))
        self._symbols.tables.append(self._parameters(definition, arguments))
        self._running.append((definition, self._doubts))
        exits, self._exits = self._exits, []
        try:
            with self._from(source=macro.source, via=(*session.origin.via, call), fixed=None):
                self._body(definition.body)
        finally:
            self._exits = exits
            self._symbols.tables.pop()
            self._running.pop()
        if definition.parameters is None and node.arguments is not None and not definition.takes_any:
            self._produce(f"({','.join(arguments)})", node)

    def _may_enter(self, code: object, name: str) -> bool:
        if len(self._running) == MOST_NESTED:
            raise _LimitError(f"{name} is called {MOST_NESTED} deep")
        if any(running is code and doubts < self._doubts for running, doubts in self._running):
            self._session.gap("macro-limit", f"{name} calls itself until something that only a run would tell.")
            return False
        return True

    def _parameters(self, definition: n.Definition, arguments: list[str]) -> dict[str, str]:
        table, positional = {}, []
        for parameter in definition.parameters or ():
            written = "".join(each.text for each in parameter if isinstance(each, n.Text))
            name = written.partition("=")[0].strip().lower()
            table[name] = self.text_of(parameter).partition("=")[2].strip() if "=" in written else ""
            positional += [name] * ("=" not in written)
        unnamed = iter(positional)
        for argument in arguments:
            keyword = _KEYWORD_ARGUMENT.match(argument)
            if keyword and keyword[1].lower() in table:
                table[keyword[1].lower()] = keyword[2].strip()
            elif slot := next(unnamed, None):
                table[slot] = argument.strip()
        table.pop("", None)
        return table | ({"syspbuff": f"({','.join(arguments)})" * bool(arguments)} if definition.takes_any else {})

    def _body(self, nodes: n.Nodes) -> None:
        rest = nodes
        for _ in range(MOST_ROUNDS):
            try:
                self.run(rest)
                return
            except _JumpError as jump:
                if (rest := _after_label(nodes, jump.label) or []) == []:
                    return
        raise _LimitError(f"a %goto loops more than {MOST_ROUNDS:,} times")

    def _if(self, node: n.If) -> None:
        while True:
            test = evaluate(self.text_of(node.condition))
            if test is None:
                self._either(node, node.then, node.otherwise)
            elif test:
                self.run(node.then)
            elif len(node.otherwise) == 1 and isinstance(following := node.otherwise[0], n.If):
                node = following
                continue
            else:
                self.run(node.otherwise)
            return

    def _either(self, node: n.Node, *branches: n.Nodes) -> None:
        """All are kept. One that jumps away has no say in what the variables hold afterwards."""
        origin, captured = self._session.origin, self._captured
        condition, exits = origin.place(node.start, node.end), len(self._exits)
        under = (*origin.under, condition)[-_MOST_CONDITIONS:]
        self._forks += 1
        fork = self._forks
        outcomes: list[tuple[Changes, _JumpError | None, str]] = []
        self._doubts += 1
        try:
            for side, branch in enumerate(branches):
                sides = (*origin.branches, (fork, side)) if all(branches) else origin.branches
                self._captured, jump = None if captured is None else [], None
                with self._symbols.trial() as changes, self._from(under=under, branches=sides):
                    try:
                        self.run(branch)
                    except _JumpError as error:
                        jump = error
                outcomes.append((changes, jump, "".join(self._captured or ())))
        finally:
            self._doubts, self._captured = self._doubts - 1, captured
        going_on = [outcome for outcome in outcomes if outcome[1] is None]
        self._symbols.merge([changes for changes, _, _ in going_on or outcomes])
        if captured is not None and (texts := {text.strip() for _, _, text in outcomes}) != {""}:
            captured.append(outcomes[0][2] if len(texts) == 1 else self._session.fresh("%if"))
        if not going_on and (jump := max((each[1] for each in outcomes), key=lambda j: bool(j and j.label))):
            raise jump
        self._exits += [(jump.label, condition) for _, jump, _ in outcomes if jump]
        # What follows runs only if no such jump was taken.
        if len(self._exits) > exits and captured is None:
            self._session.origin = replace(origin, under=(*origin.under, self._exits[-1][1])[-_MOST_CONDITIONS:])

    def _label(self, node: n.Label) -> None:
        reached = [condition for label, condition in self._exits if label == node.name]
        self._exits = [each for each in self._exits if each[0] != node.name]
        origin = self._session.origin
        self._session.origin = replace(origin, under=tuple(each for each in origin.under if each not in reached))

    def _do(self, node: n.Do) -> None:
        if not node.kind:
            self.run(node.body)
            return
        rounds = self._counted(node) if node.kind == "to" else self._tested(node)
        exits = len(self._exits)
        for count, is_known in enumerate(rounds):
            # A search for a value, which any round may end: further rounds would only add to an unknown.
            if (
                self._captured
                and len(self._exits) - exits > _MOST_CONDITIONS
                and has_placeholder("".join(self._captured))
            ):
                return
            if not is_known:
                self._either(node, node.body, [])
                return
            if count == MOST_ROUNDS:
                span = self._session.origin.span(node.start, node.end)
                self._session.gap(
                    "macro-limit", f"Only {MOST_ROUNDS:,} rounds of this loop are read.", span, anywhere=True
                )
                return
            self.run(node.body)

    def _counted(self, node: n.Do) -> Iterator[bool]:
        """Yields for each round whether it is known to happen."""
        index, _, first = self.text_of(node.heading[0]).partition("=")
        name, bounds = index.strip().lower(), [first, *map(self.text_of, node.heading[1:]), "1"]
        value, last, step = map(evaluate, bounds[:3])
        while value is not None and last is not None and step:
            self._symbols.let(name, str(value))
            if (value - last) * step > 0:
                return
            yield True
            value = evaluate(f"{self._symbols.get(name)} + {step}")
        self._symbols.let(name, unknown(f"&{name}"))
        yield False

    def _tested(self, node: n.Do) -> Iterator[bool]:
        if node.kind == "until":
            yield True
        while (test := evaluate(self.text_of(node.heading[0]))) is not None:
            if bool(test) == (node.kind == "until"):
                return
            yield True
        # After a first round, what is read of an %UNTIL is as much as is known.
        if node.kind == "while":
            yield False

    def _define(self, node: n.Definition) -> None:
        self.library.macros[node.name] = Macro(node, self._session.origin.source)

    def _statement(self, node: n.MacroStatement) -> None:
        if node.word in ("put", "abort", "window", "display", "list", "run", "copy", "sysrput", "sysmacdelete"):
            return
        text, symbols = self.text_of(node.text), self._symbols
        self._session.at = node.start, node.end
        match node.word:
            case "let" | "syslput":
                name, _, value = text.partition("=")
                symbols.let(name.strip().lower(), value.strip())
            case "global" | "local":
                self._declare(text, local=node.word == "local")
            case "include" | "inc":
                self._include(unmasked(text), node)
            case "goto" | "return":
                raise _JumpError(text.strip().lower() if node.word == "goto" else _RETURN)
            case "symdel":
                for name in text.partition("/")[0].lower().split():
                    symbols.put(0, name, None)
            case "syscall" if re.match(r"(?i)\s*set\b", text):
                for name in [each for each, value in symbols.tables[-1].items() if not value]:
                    symbols.let(name, unknown(f"&{name}"))
            case "sysexec":
                self._session.gap("system-command", "A command of the system is run here.", severity=Severity.INFO)

    def _declare(self, text: str, *, local: bool) -> None:
        names, equals, value = re.sub(r"(?i)\s*/\s*readonly", "", text).partition("=")
        for name in names.lower().split():
            self._symbols.declare(name, local=local)
            if equals:
                self._symbols.let(name, value.strip())

    def _include(self, text: str, node: n.Node) -> None:
        origin = self._session.origin
        for source in self.library.included(text, origin.source):
            if any(running is source for running, _ in self._running) or source is self._session.program:
                self._session.gap("include-cycle", f"{source.entry.path} includes itself.", severity=Severity.INFO)
            elif self._may_enter(source, source.entry.path):
                call = Call(f"%include {source.entry.path}", origin.place(node.start, node.end))
                self._running.append((source, self._doubts))
                try:
                    with self._from(source=source, via=(*origin.via, call), fixed=None):
                        self.run(self.library.nodes_of(source))
                finally:
                    self._running.pop()


def _after_label(nodes: n.Nodes, label: str) -> n.Nodes | None:
    """What runs after a jump to a label, which may stand inside blocks."""
    for index, node in enumerate(nodes if label else ()):
        if isinstance(node, n.Label) and (node.name == label or has_placeholder(label)):
            return nodes[index + 1 :]
        blocks = (
            [node.body] if isinstance(node, n.Do) else [node.then, node.otherwise] if isinstance(node, n.If) else []
        )
        for block in blocks:
            if (rest := _after_label(block, label)) is not None:
                return [*rest, *nodes[index + 1 :]]
    return None


_RUNNERS: dict[type, Callable[[Expander, Any], None]] = {
    n.Text: Expander._text,
    n.Semicolon: Expander._semicolon,
    n.Variable: Expander._variable,
    n.MacroCall: Expander._call,
    n.MacroStatement: Expander._statement,
    n.If: Expander._if,
    n.Do: Expander._do,
    n.Definition: Expander._define,
    n.Label: Expander._label,
}
