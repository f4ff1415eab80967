"""What branches and loops mean for the statements in them, whatever a dialect calls them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lineage_core.model import Name, Operation, Span
from lineage_core.readers.sql.scripts.assignments import gather, read_only
from lineage_core.readers.sql.scripts.code import Code
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.variables import Value

_MOST_CONDITIONS = 8
"""Of a long chain of ELSE IF, a statement shows the nearest."""


class Branches:
    """Alternatives, of which one is taken. Afterwards a variable may hold what any of them left in it."""

    def __init__(self, script: Script) -> None:
        self._script = script
        self._before = script.session.variables.values
        self._outcomes: list[dict[str, Value]] = []
        self._passed: list[Span] = []
        self._heading: Code | None = None

    @contextmanager
    def branch(self, heading: Code, condition: Code | None = None) -> Iterator[None]:
        """An ELSE shows the conditions that it comes after, and then itself."""
        script, variables = self._script, self._script.session.variables
        variables.values = dict(self._before)
        self._heading = self._heading or heading
        if condition:
            read_only(script, heading, condition, "condition")
        shown = [heading.span] if condition else [*self._passed, heading.span]
        self._passed = [*self._passed, heading.span][-_MOST_CONDITIONS:]
        with script.within(under=(*script.context.under, *shown)[-_MOST_CONDITIONS:], optional=True):
            yield
        self._outcomes.append(script.session.variables.values)

    def close(self, *, exhaustive: bool) -> None:
        self._script.session.variables.merge([*self._outcomes, *[self._before] * (not exhaustive)] or [self._before])
        if self._heading:
            gather(self._script, self._heading)


def loop(script: Script, heading: Code, read_body: Callable[[], None]) -> None:
    """A body is read a second time if it uses something that it only sets further down."""
    variables, outermost = script.session.variables, not script.context.looping
    before, first = dict(variables.values), len(script.operations)
    with script.within(under=(*script.context.under, heading.span)[-_MOST_CONDITIONS:], looping=True):
        read_body()
        body = script.operations[first:]
        variables.merge([variables.values, before])
        if outermost and any(write.name.temporary for operation in body for write in operation.outputs):
            _second_round(script, first, read_body)
    gather(script, heading)


def _second_round(script: Script, first: int, read_body: Callable[[], None]) -> None:
    variables = script.session.variables
    second, after = len(script.operations), dict(variables.values)
    counts = script.statements, script.understood, len(script.diagnostics)
    read_body()
    script.statements, script.understood = counts[:2]
    del script.diagnostics[counts[2] :]
    repeated = script.operations[second:]
    script.operations[second:] = kept = _carried(script.operations[first:second], repeated)
    dropped = _written(repeated) - _written(kept)
    again = {
        name: value._replace(holders=tuple(holder for holder in value.holders if holder.name not in dropped))
        for name, value in variables.values.items()
    }
    variables.merge([after, again])


def _written(operations: list[Operation]) -> set[Name]:
    return {write.name for operation in operations for write in operation.outputs if write.name.temporary}


def _carried(earlier: list[Operation], repeated: list[Operation]) -> list[Operation]:
    """The second round's operations that something from the first round reaches, with the variables that they use."""
    fresh, chosen = _written(earlier), set()
    for number, operation in enumerate(repeated):
        if any(read.name in fresh and not read.in_place for read in operation.inputs):
            chosen.add(number)
            fresh |= _written([operation])
        else:
            fresh -= _written([operation])
    needed: set[Name] = set()
    for number, operation in reversed(list(enumerate(repeated))):
        if number in chosen or any(write.name in needed and write.kind == "variable" for write in operation.outputs):
            chosen.add(number)
            needed |= {read.name for read in operation.inputs}
    return [repeated[number] for number in sorted(chosen)]
