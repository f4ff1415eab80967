"""Runs macro nodes, and hands the text that they produce to the steps, which run as they are completed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

from msgspec.structs import replace

from lineage_core.model import Call
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.lookup import SourceFile
from lineage_core.readers.placeholders import revealed
from lineage_core.readers.sas.deciders import joined
from lineage_core.readers.sas.macros import functions, opened
from lineage_core.readers.sas.macros import nodes as n
from lineage_core.readers.sas.macros.arithmetic import evaluate
from lineage_core.readers.sas.macros.branching import RETURN, Branching, JumpError, LimitError, UnknownCondition
from lineage_core.readers.sas.macros.built_in import QUOTING, function_named
from lineage_core.readers.sas.macros.includes import IncludeFinder
from lineage_core.readers.sas.macros.library import Macro, MacroLibrary
from lineage_core.readers.sas.macros.loops import MacroLoops
from lineage_core.readers.sas.macros.parser import parse
from lineage_core.readers.sas.macros.quoting import unmasked
from lineage_core.readers.sas.macros.random_text import shown
from lineage_core.readers.sas.macros.symbols import unknown
from lineage_core.readers.sas.reach import (
    PROGRAM,
)
from lineage_core.readers.sas.session import SasSession
from lineage_core.readers.sas.statements import MOST_CONDITIONS, SasOrigin, StatementBuilder

_MOST_NESTED = 40
MOST_WORK = 2_000_000
"""What one statement of open code may cost, in nodes that are run. A program may cost `_PROGRAM_SHARES` times that."""

_PROGRAM_SHARES = 2
_LONGEST_TEXT = 200_000
_WORK_OF_A_STEP, _CHARACTERS_PER_WORK = 100, 10
_MOST_RESCANS = 20
_REFERENCE = lazy_regex(r"&&|&([^\W\d][\w\ue000-\ue07f]*)\.?")
_TRIGGER = lazy_regex(r"[&%][^\W\d]")
_KEYWORD_ARGUMENT = lazy_regex(r"\s*(\w+)\s*=(.*)", re.DOTALL)

_parsed_value = lru_cache(maxsize=1024)(lambda text: parse(text, is_value=True)[0])


class Expander:
    """The macro processor. A value that only a run would give becomes a placeholder, and expansion goes on."""

    def __init__(self, session: SasSession, builder: StatementBuilder) -> None:
        self._session, self._symbols, self._builder = session, session.symbols, builder
        self.library = MacroLibrary(session)
        session.unfollowed.macro_text = self.library.text_of
        self.captured: list[str] | None = None
        """Where text goes while it is wanted as a value, and not as code."""
        self._choices, self._includes = session.choices, IncludeFinder(session)
        self._branching = branching = Branching(self, session, builder)
        self._running: list[tuple[object, int]] = []
        """The macros and files that are running, each with how many unknown conditions it started under."""
        self._rescans = self._work = self._work_allowed = 0
        self._runners: dict[type, Callable[[Any], None]] = {
            n.PlainText: self._text,
            n.Semicolon: self._semicolon,
            n.Variable: self._variable,
            n.MacroCall: self._call,
            n.MacroStatement: self._statement,
            n.Definition: self.library.define,
            n.Action: lambda node: node.run(),
            n.If: branching.run_if,
            n.Do: MacroLoops(self, session, branching).run_do,
            n.Label: branching.reach_label,
        }

    def run_file(self, source: SourceFile) -> None:
        """Run a file's open code. Whatever goes wrong costs only one statement of it."""
        session = self._session
        for node in self.library.nodes_of(source):
            session.origin = session.origin if session.origin.source is source else SasOrigin(source)
            # Once the program's share is spent, each further statement gets a little, so plain steps are still read.
            spent = self._work > MOST_WORK * _PROGRAM_SHARES
            self._work_allowed = self._work + MOST_WORK // (100 if spent else 1)
            try:
                self._runners[type(node)](node)
            except JumpError:
                continue
            except (LimitError, RecursionError) as error:
                cause = str(error) if isinstance(error, LimitError) else "it is nested too deeply"
                reach = PROGRAM | session.unfollowed.macro(source.text.text[node.start : n.last_offset(node)])
                span = session.origin.span(node.start, node.end)
                session.gap("macro-limit", f"Expansion stops here: {cause}.", span, reach)
                self._builder.discard()

    def run(self, nodes: n.Nodes) -> None:
        """Run nodes, and give out the text that they produce. Raises `JumpError` and `LimitError`."""
        self._work += len(nodes) + 1
        if self._work > self._work_allowed:
            raise LimitError("it takes too much work")
        for node in nodes:
            self._runners[type(node)](node)

    def text_of(self, nodes: n.Nodes) -> str:
        """The text that nodes produce, with an unknown value in the place of each choice."""
        return self._choices.plain(self.value_of(nodes))

    def value_of(self, nodes: n.Nodes) -> str:
        """The text that nodes produce, which may have the marks of choices in it."""
        if len(nodes) == 1 and type(nodes[0]) is n.PlainText:
            return nodes[0].text
        outer, self.captured = self.captured, []
        try:
            self.run(nodes)
            text = "".join(self.captured)
        finally:
            self.captured = outer
        if len(text) > _LONGEST_TEXT:
            raise LimitError(f"a value grows past {_LONGEST_TEXT:,} characters")
        return text

    @contextmanager
    def _from(self, **changes: Any) -> Iterator[None]:
        outer = self._session.origin
        self._session.origin = replace(outer, **changes)
        try:
            yield
        finally:
            self._session.origin = outer

    def _text(self, node: n.PlainText) -> None:
        self._work += len(node.text) // _CHARACTERS_PER_WORK
        if self.captured is not None:
            self.captured.append(node.text)
        else:
            self._builder.add(node.text, self._session.origin, node.start, node.end, node.verbatim)

    def _semicolon(self, node: n.Semicolon) -> None:
        if self.captured is not None:
            self.captured.append(";")
        else:
            steps = self._session.steps
            self._builder.end(self._session.origin, node.start, node.end)
            self._work += 1 + _WORK_OF_A_STEP * (self._session.steps - steps)

    def _produce(self, value: str, node: n.Variable | n.MacroCall) -> None:
        """Give out the value of a variable or call, after running any macro triggers in it."""
        self._work += len(value) // _CHARACTERS_PER_WORK
        if self._rescans < _MOST_RESCANS and _TRIGGER.search(value):
            self._rescans += 1
            try:
                with self._from(fixed=self._session.origin.fixed or (node.start, node.end)):
                    value = self.value_of(_parsed_value(value))
            finally:
                self._rescans -= 1
        if self.captured is not None:
            self.captured.append(value)
        else:
            self._emit(self._choices.plain(value) if node.quoted else value, self._session.origin, node)

    def _emit(self, value: str, origin: SasOrigin, node: n.Variable | n.MacroCall) -> None:
        """Each value of a choice goes into the statement, as one side of a fork."""
        while parts := self._choices.split(value):
            before, choice, value = parts
            self._builder.add_value(unmasked(before), origin, node.start, node.end, quoted=False)
            under = (*origin.under, choice.condition)[-MOST_CONDITIONS:]
            decided = replace(origin, deciders=joined(origin.deciders, choice.deciders))
            for side, alternative in enumerate(choice.values):
                if (choice.fork, 1 - side) not in origin.branches:
                    self._emit(alternative, decided.on([(choice.fork, side)], under), node)
        self._builder.add_value(unmasked(value), origin, node.start, node.end, quoted=node.quoted)

    def _variable(self, node: n.Variable) -> None:
        """`&&a&i` takes two passes: the first makes it `&a1`."""
        text = node.text
        while True:
            is_last_pass = "&&" not in text or len(text) >= _LONGEST_TEXT
            text = _REFERENCE.sub(self._resolved, text)
            self._work += 1
            if is_last_pass or self._work >= self._work_allowed:
                break
        self._produce(text, node)

    def _resolved(self, reference: re.Match[str]) -> str:
        if reference[1] is None:
            return "&"
        value = self._session.variable(reference[1].lower())
        return self._symbols.missing(revealed(self._choices.plain(reference[1]))) if value is None else value

    def _call(self, node: n.MacroCall) -> None:
        session, name = self._session, node.name
        if "&" in name:  # `%load_&kind` calls the macro that a variable helps to name.
            name = revealed(self.text_of([n.Variable(node.start, node.end, name, False)])).strip().lower()
            node = replace(node, name=name)
        session.at = node.start, node.end
        if node.arguments is not None and (plain := function_named(name)):
            self._function(plain, [self.value_of(argument) for argument in node.arguments], node)
        elif macros := self.library.definitions(name):
            if node.quoted or self.captured is not None or self._is_part_of_word(node):
                self._produce(self._result(macros, node), node)
            else:
                self._invoke_any(macros, node)
        elif node.quoted and node.arguments is None:
            self._text(n.PlainText(node.start, node.end, f"%{name}"))
        else:
            arguments = ",".join(self.text_of(argument) for argument in node.arguments or ())
            session.at = node.start, node.end
            session.missing_macro(name, shown(unmasked(arguments)))
            if self.captured is not None or not self._builder.is_empty:
                self._produce(unknown(f"%{name}"), node)

    def _is_part_of_word(self, node: n.MacroCall) -> bool:
        builder, text = self._builder, self._session.origin.source.text.text
        return not builder.is_empty and (builder.is_inside_word or text.startswith((".", "_"), node.end))

    def _result(self, macros: Sequence[Macro], node: n.MacroCall) -> str:
        """Used as a function, a macro gives none of the blanks that lay out its code."""
        outer, self.captured = self.captured, []
        try:
            self._invoke_any(macros, node)
            return "".join(self.captured).strip()
        finally:
            self.captured = outer

    def _function(self, plain: str, arguments: list[str], node: n.MacroCall) -> None:
        session = self._session
        session.at = node.start, node.end
        parts = functions.code_chosen_by_ifc(arguments[0]) if plain == "sysfunc" else None
        if parts and evaluate(parts[0]) is None:
            place = session.origin.fixed or session.at
            then, otherwise = (_parsed_value(unmasked(code)) for code in parts[1:])
            with self._from(fixed=place):
                self._branching.run_if(n.If(*place, [n.PlainText(*place, parts[0])], then, otherwise))
        elif plain in QUOTING:
            self._produce(functions.call(session, node.name, plain, arguments), node)
        else:
            self._produce(self._choices.apply(partial(functions.call, session, node.name, plain), arguments), node)

    def _invoke_any(self, macros: Sequence[Macro], node: n.MacroCall) -> None:
        """Where unknown conditions leave several definitions, each is one side of the call."""
        origin = macros[0].origin
        if len(macros) == 1 or origin is None:
            self._invoke(macros[0], node)
            return
        sides = (partial(self._invoke_any, definitions, node) for definitions in (macros[:1], macros[1:]))
        condition = UnknownCondition(origin.under[-1], f"%{node.name} {origin.branches}", origin.deciders)
        self._branching.either(condition, [[n.Action(node.start, node.end, side)] for side in sides])

    def _invoke(self, macro: Macro, node: n.MacroCall) -> None:
        definition, session = macro.definition, self._session
        # A comma that comes out of a variable parts arguments too.
        arguments = [
            part for argument in node.arguments or () for part in functions.split_arguments(self.value_of(argument))
        ]
        if not self._may_enter(definition, f"%{node.name}"):
            return
        session.called_macros.add(node.name)
        call = Call(f"%{node.name}", session.origin.place(node.start, node.end))
        self._symbols.tables.append(self._parameters(definition, arguments))
        self._running.append((definition, self._branching.doubts))
        try:
            with self._from(source=macro.source, via=(*session.origin.via, call), fixed=None):
                self._branching.run_body(definition.body)
        finally:
            self._symbols.tables.pop()
            self._running.pop()
        # After a macro that has no parameters, the brackets are ordinary text.
        if definition.parameters is None and node.arguments is not None and not definition.takes_any:
            self._produce(f"({','.join(arguments)})", node)

    def _may_enter(self, code: object, name: str) -> bool:
        if len(self._running) == _MOST_NESTED:
            raise LimitError(f"{name} is called {_MOST_NESTED} deep")
        if any(running is code and doubts < self._branching.doubts for running, doubts in self._running):
            message = f"{name} calls itself until something that only a run would tell."
            self._session.gap("macro-limit", message, reach=PROGRAM)
            return False
        return True

    def _parameters(self, definition: n.Definition, arguments: list[str]) -> dict[str, str]:
        table, positional = {}, []
        for parameter in definition.parameters or ():
            written = "".join(node.text for node in parameter if isinstance(node, n.PlainText))
            name = written.partition("=")[0].strip().lower()
            table[name] = self.text_of(parameter).partition("=")[2].strip() if "=" in written else ""
            if "=" not in written:
                positional.append(name)
        unnamed = iter(positional)
        for argument in arguments:
            keyword = _KEYWORD_ARGUMENT.match(argument)
            if keyword and keyword[1].lower() in table:
                table[keyword[1].lower()] = keyword[2].strip()
            elif slot := next(unnamed, None):
                table[slot] = argument.strip()
        table.pop("", None)
        if definition.takes_any:
            table["syspbuff"] = f"({','.join(arguments)})" if arguments else ""
        return table

    def _statement(self, node: n.MacroStatement) -> None:
        if node.word in ("put", "abort", "window", "display", "list", "run", "copy", "sysrput", "sysmacdelete"):
            return
        symbols = self._symbols
        text = self.value_of(node.text) if node.word == "let" else self.text_of(node.text)
        self._session.at = node.start, node.end
        match node.word:
            case "let" | "syslput":
                name, _, value = text.partition("=")
                symbols.let(self._choices.plain(name).strip().lower(), value.strip())
            case "global" | "local":
                self._declare(text, local=node.word == "local")
            case "include" | "inc" if not self._session.has_ended:
                self._include(shown(unmasked(text)), node)
            case "goto" | "return":
                raise JumpError(text.strip().lower() if node.word == "goto" else RETURN)
            case "symdel":
                for name in text.partition("/")[0].lower().split():
                    symbols.put(0, name, None)
            case "syscall" if re.match(r"(?i)\s*set\b", text):
                symbols.forget_empty([len(symbols.tables) - 1])
                opened.report_set(self._session)
            case "sysexec":
                self._session.system_command(shown(unmasked(text)))

    def _declare(self, text: str, *, local: bool) -> None:
        names, equals, value = re.sub(r"(?i)\s*/\s*readonly", "", text).partition("=")
        for name in names.lower().split():
            self._symbols.declare(name, local=local)
            if equals:
                self._symbols.let(name, value.strip())

    def _include(self, text: str, node: n.MacroNode) -> None:
        origin = self._session.origin
        self._session.libraries.sides = origin.branches
        for source in self._includes.files(text, origin.source):
            if any(running is source for running, _ in self._running) or source is self._session.program:
                self._session.gap("include-cycle", f"{source.entry.path} includes itself.", reach=PROGRAM)
            elif self._may_enter(source, source.entry.path):
                call = Call(f"%include {source.entry.path}", origin.place(node.start, node.end))
                self._running.append((source, self._branching.doubts))
                try:
                    with self._from(source=source, via=(*origin.via, call), fixed=None):
                        self.run(self.library.nodes_of(source))
                finally:
                    self._running.pop()
