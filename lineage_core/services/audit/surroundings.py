"""The code that is no read or write of data, but may bear on a statement that is one.

A diff reports every edit to such code, as `other code`. A report takes the same code, and keeps for each statement:

- all of it in the statement's own program, with the files that this includes;
- from any other file, the parts that name one of its tables, or its routine, or a routine that calls that one;
- the triggers on its tables;
- the parts that define something which the statement or any of this code names, such as a function or a format.

A dbt model's macros and variables show in its expansion. Only if that has a gap are the files that hold them kept.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from lineage_core.model import Asset
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.routines import CALL
from lineage_core.model.words import words_of
from lineage_core.services.comparison.facts.divided_files import DividedFile, divided_files
from lineage_core.services.comparison.facts.side_code import CodePassage, is_script
from lineage_core.services.comparison.facts.side_facts import SideFacts
from lineage_core.services.comparison.facts.statements import ComparedStatement
from lineage_core.store.files import Location

_VARIABLE = lazy_regex(r"(?<!: )[@&:$] ?(?:[({] )?(\w+)")
"""As in `@n`, `&n`, `:n` and `$(n)`, in words that are joined by spaces."""
_FORMAT_WITH_WIDTH = lazy_regex(r"\b([^\W\d]\w*?)\d+\.\d*(?: |$)")


class SurroundingCode(NamedTuple):
    """The code that may bear on one statement."""

    before: list[CodePassage]
    """In its own program. What the other files of that hold counts as standing before it."""
    after: list[CodePassage]
    elsewhere: list[CodePassage]
    """In no order."""


@dataclass(frozen=True, eq=False)
class _ScriptPart:
    """A statement or definition that neither reads nor writes data. It is a `language.OtherCode` with its words."""

    script: _Script
    passage: CodePassage
    subjects: frozenset[str]
    steers: bool

    @cached_property
    def names(self) -> frozenset[str]:
        return _names_in([self.passage])


@dataclass(eq=False)
class _Script:
    """A file that has such code."""

    file: DividedFile
    parts: list[_ScriptPart] = field(default_factory=list)

    @cached_property
    def code(self) -> CodePassage:
        return self._joined(self.parts)

    @cached_property
    def steering(self) -> _ScriptPart:
        """All that decides whether and how its statements run, in order."""
        return _ScriptPart(self, self._joined(part for part in self.parts if part.steers), frozenset(), True)

    @cached_property
    def queries(self) -> list[CodePassage]:
        """The statements that write no permanent asset. One may be the condition of a call, or give it an argument."""
        facts = self.file.facts
        statements = map(facts.statement, self.file.starts)
        return [
            statement.passage for statement in statements if facts.keys.keys().isdisjoint(statement.operation.outputs)
        ]

    def _joined(self, parts: Iterable[_ScriptPart]) -> CodePassage:
        return self.file.outside.only(word for part in parts for word in part.passage.words)


class Surroundings:
    """An index of all such code in one store, by the names that it mentions, defines and assigns."""

    def __init__(self, facts: SideFacts) -> None:
        self._facts = facts
        self._scripts: dict[Location, _Script] = {}
        self._of_program: dict[str, list[_Script]] = defaultdict(list)
        self._naming: dict[str, list[_ScriptPart]] = defaultdict(list)
        self._defining: dict[str, list[_ScriptPart]] = defaultdict(list)
        self._assigning: dict[str, list[_ScriptPart]] = defaultdict(list)
        self._expanded_from: dict[str, list[DividedFile]] = defaultdict(list)
        self._callers = cache(self._callers_of)
        for file in divided_files(facts, filter(is_script, facts.code.with_included.values())).values():
            if file.language.acts_through_expansion:
                for label in facts.partly_expanded.intersection(file.programs):
                    self._expanded_from[label].append(file)
            elif file.outside.words:
                self._add(file)

    def _add(self, file: DividedFile) -> None:
        script, place = _Script(file), Location(file.state.root, file.state.path)
        self._scripts[place] = script
        for program in self._facts.code.scripts_opening(place):
            self._of_program[program.label].append(script)
        words = file.outside.words
        for found in file.language.other_code(words, file.outside_text, file.program.dialect):
            passage = file.outside.only(words[position] for position in found.positions)
            part = _ScriptPart(script, passage, frozenset(words_of(" ".join(found.subjects))), found.steers)
            script.parts.append(part)
            for name in part.names:
                self._naming[name].append(part)
            for name in part.subjects:
                self._defining[name].append(part)
            if part.steers:
                text = file.outside_text[passage.words[0].offset : passage.words[-1].offset + 1]
                for name, _ in file.language.assignments(text):
                    self._assigning[name.lstrip("@")].append(part)

    def of(self, statement: ComparedStatement) -> SurroundingCode:
        """The code before and after a statement in its program, and the code elsewhere that may bear on it."""
        own = self._own_scripts(statement)
        before, after = [], []
        for script in own:
            start = script.file.starts.get(statement.operation.row)
            if start is None:
                before.append(script.code)
            else:
                before.append(script.code.only(word for word in script.code.words if word.offset < start))
                after.append(script.code.only(word for word in script.code.words if word.offset >= start))
        templates = [file.whole for file in self._expanded_from.get(statement.program_label, ())]
        return SurroundingCode(before, after, self._elsewhere(statement, own) + templates)

    def _own_scripts(self, statement: ComparedStatement) -> list[_Script]:
        """Its program's files: first those that lead to it, then the rest in an order that ignores their names."""
        evidence = statement.operation.evidence
        excerpts = (*(call for _, call in evidence.via), evidence)
        program = self._facts.code.program(evidence)
        places = [Location(program.root, program.path), *(Location(excerpt.root, excerpt.file) for excerpt in excerpts)]
        leading = [self._scripts[place] for place in places if place in self._scripts]
        included = sorted(self._of_program.get(program.label, ()), key=lambda script: script.code.key)
        return list(dict.fromkeys(leading + included))

    def _elsewhere(self, statement: ComparedStatement, own: list[_Script]) -> list[CodePassage]:
        operation = statement.operation
        assets = [self._facts.by_id[asset] for asset in (*operation.inputs, *operation.outputs)]
        triggers = [trigger for asset in assets if not asset.temporary for trigger in self._triggers_on(asset)]
        code = [*statement.passages, *statement.as_written, *triggers]
        callers = self._callers(statement.operation.evidence.routine)
        acting = callers | {part for asset in assets if not asset.temporary for part in self._naming_asset(asset)}
        own_parts = {part for script in own for part in script.parts}
        found = own_parts | acting | {part.script.steering for part in acting}
        # A variable that its own program mentions is taken to be that program's.
        variables = set(_VARIABLE.findall(_text_of(code).casefold())).difference(*(part.names for part in own_parts))
        found.update(part for name in variables for part in self._assigning.get(name, ()))
        names = _names_in(code).union(*(words_of(asset.name) for asset in assets if asset.kind != "file"))
        found |= self._definitions(names.union(*(part.names for part in found)))
        # A statement that steers is counted with the others of its script.
        wholes = {part.script.steering if part.steers else part for part in found if part.script not in own}
        queries = [query for script in {part.script for part in callers}.difference(own) for query in script.queries]
        return [part.passage for part in wholes if part.passage.words] + queries + triggers

    def _triggers_on(self, asset: Asset) -> Iterator[CodePassage]:
        """A trigger that calls a function is an operation, but it bears on every write to its table, hop or no hop."""
        for row in self._facts.writers.get(asset.id, ()):
            if self._facts.operations[row].evidence.kind == CALL:
                yield self._facts.statement(row).passage

    def _naming_asset(self, asset: Asset) -> Iterator[_ScriptPart]:
        """The parts that have the last part of the asset's name, even inside a string."""
        last = PurePosixPath(asset.name).name if asset.kind == "file" else asset.name.rpartition(".")[2]
        words = words_of(last)
        candidates = self._naming.get(words[0], ()) if words else ()
        return (part for part in candidates if part.names.issuperset(words))

    def _callers_of(self, routine: str) -> set[_ScriptPart]:
        """The parts that name it, or that name a routine which does."""
        found: set[_ScriptPart] = set()
        pending = list(words_of(routine.rpartition(".")[2]))
        while pending:
            fresh = set(self._naming.get(pending.pop(), ())) - found
            found |= fresh
            pending += {name for part in fresh for name in part.subjects}
        return found

    def _definitions(self, names: Iterable[str]) -> set[_ScriptPart]:
        """The parts that define these, and those that define what such parts name."""
        found: set[_ScriptPart] = set()
        pending = set(self._defining.keys() & names)
        while pending:
            fresh = set(self._defining[pending.pop()]) - found
            found |= fresh
            pending.update(*(self._defining.keys() & part.names for part in fresh))
        return found


def _text_of(passages: Iterable[CodePassage]) -> str:
    return " ".join(word for passage in passages for word in passage.key)


def _names_in(passages: Iterable[CodePassage]) -> frozenset[str]:
    """A SAS format is also named with a width, as `age` is in `age12.`."""
    text = _text_of(passages)
    return frozenset(words_of(" ".join([text, *_FORMAT_WITH_WIDTH.findall(text)])))
