"""What branches, error handlers and loops mean for the statements in them, whatever a dialect calls them.

`readers.branches` merges the values of the variables. This module adds what is particular to SQL: a condition that
reads data filters what is written under it, and an early exit does the same to what follows it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lineage_core.model import Name, Operation
from lineage_core.readers.branches import Alternatives, Handlers, perhaps
from lineage_core.readers.sql.scripts.guards import Conditions
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sql.scripts.values.assignments import fold_long_histories
from lineage_core.readers.sql.scripts.values.conditions import (
    ERROR,
    LOOP,
    Exits,
    add_exits,
    combined,
    end_exits,
    read_condition,
    record_choices,
)
from lineage_core.readers.sql.variables import VariableValue


class GuardedBranches:
    """The arms of an IF or a CASE. Afterwards a variable may hold what any of them left in it."""

    def __init__(self, script: Script, subject: SqlText | None = None) -> None:
        """`subject` is what a CASE compares."""
        self._script = script
        self._tested = Conditions(guards=read_condition(script, subject, subject).guards if subject else ())
        """The conditions so far. An arm is only reached if the earlier ones fail, so it depends on them all."""
        self._values = Alternatives(script.session.variables)
        self._exits_before = script.exits
        self._exits_inside: list[Exits] = []
        self._first_heading: SqlText | None = None
        self._trail_start = len(script.session.variables.trail)

    @contextmanager
    def branch(self, heading: SqlText, condition: SqlText | None = None) -> Iterator[None]:
        """Read one arm inside this. An arm shows its own heading, and an ELSE also shows those before it."""
        script = self._script
        self._first_heading = self._first_heading or heading
        with self._values.branch():
            self._tested = combined(script, heading, self._tested, read_condition(script, heading, condition))
            own = self._tested._replace(shown=(heading.span,)) if condition else self._tested
            with script.within(under=combined(script, heading, script.context.under, own), optional=True):
                yield
        # An exit in this arm does not bear on the next arm, only on the code after them all.
        before = self._exits_before
        self._exits_inside.append({kind: how for kind, how in script.exits.items() if how is not before.get(kind)})
        script.exits = before

    def close(self, *, exhaustive: bool) -> None:
        """Go on from whichever arm ran. `exhaustive` says that one of them must, because there is an ELSE."""
        self._values.close(exhaustive=exhaustive)
        if self._first_heading:
            record_choices(self._script, self._first_heading, self._tested.guards, self._trail_start)
            fold_long_histories(self._script, self._first_heading, self._trail_start)
            for exits in self._exits_inside:
                add_exits(self._script, self._first_heading, exits)


class GuardedHandlers(GuardedBranches):
    """Error handlers, which may be entered from any point of a block. Make this where the block starts."""

    def __init__(self, script: Script) -> None:
        super().__init__(script)
        self._values = self._handlers = Handlers(script.session.variables)
        self._first_create = len(script.change_log.plain_creates)

    def start(self, heading: SqlText) -> None:
        """Call this where the block ends, before reading the first handler."""
        script = self._script
        script.change_log.note_handled(self._first_create, heading.span)
        end_exits(script, ERROR, self._exits_before)
        self._exits_before = script.exits
        self._handlers.start(meanwhile=script.session.variables.given_since(self._trail_start))
        fold_long_histories(script, heading, self._trail_start)

    def close(self, *, exhaustive: bool = False) -> None:
        """Go on from any handler, or from the end of the block."""
        # That no error was met is not worth showing as a condition of all that follows.
        self._exits_inside.clear()
        super().close(exhaustive=exhaustive)


def read_loop(script: Script, heading: SqlText, read_body: Callable[[], None], condition: SqlText | None) -> None:
    """Read the body of a loop, and a second time if one round may leave data to the next.

    In `LOOP INSERT INTO log VALUES (v); SELECT a INTO v FROM t; END LOOP`, only the second round links t to log.
    """
    variables, is_outermost = script.session.variables, not script.context.looping
    exits_before, first_operation, first_assignment = script.exits, len(script.operations), len(variables.trail)

    def read_round() -> None:
        own = read_condition(script, heading, condition)
        trail_start = len(variables.trail)
        with script.within(under=combined(script, heading, script.context.under, own), looping=True):
            read_body()
        left_early = Conditions(guards=script.exits.get(LOOP, Conditions()).guards)
        record_choices(script, heading, own.and_then(left_early).guards, trail_start)
        end_exits(script, LOOP, exits_before)

    with perhaps(variables):
        read_round()
    # An inner loop is read again as a part of the outermost. Otherwise the cost would double with each level.
    if is_outermost and _temporaries_written(script.operations[first_operation:]):
        exits_after, script.exits = script.exits, exits_before
        _read_second_round(script, first_operation, read_round)
        script.exits = exits_after
    fold_long_histories(script, heading, first_assignment)


def _read_second_round(script: Script, first_operation: int, read_round: Callable[[], None]) -> None:
    """Keep only the operations that add to the first round's, and count no statement or diagnostic twice."""
    variables = script.session.variables
    after_first_round, trail_start = dict(variables.values), len(variables.trail)
    first_round, start = script.operations[first_operation:], script.position()
    with script.uncounted():
        read_round()
    del script.diagnostics[start.diagnostics :]
    second_round = script.operations_since(start)
    kept = _carried(first_round, second_round)
    script.operations[start.operations :] = kept
    dropped = _temporaries_written(second_round) - _temporaries_written(kept)

    def surviving(value: VariableValue) -> VariableValue:
        return value._replace(holders=tuple(holder for holder in value.holders if holder.name not in dropped))

    variables.trail[trail_start:] = [(name, surviving(value)) for name, value in variables.trail[trail_start:]]
    variables.merge([after_first_round, {name: surviving(value) for name, value in variables.values.items()}])


def _temporaries_written(operations: list[Operation]) -> set[Name]:
    return {write.name for operation in operations for write in operation.outputs if write.name.temporary}


def _carried(earlier: list[Operation], repeated: list[Operation]) -> list[Operation]:
    """The second round's operations that something from the first round reaches, with the variables that they use."""
    fresh, chosen = _temporaries_written(earlier), set()
    for number, operation in enumerate(repeated):
        if any(read.name in fresh and not read.in_place for read in operation.inputs):
            chosen.add(number)
            fresh |= _temporaries_written([operation])
        else:
            fresh -= _temporaries_written([operation])
    needed: set[Name] = set()
    for number, operation in reversed(list(enumerate(repeated))):
        if number in chosen or any(write.name in needed and write.kind == "variable" for write in operation.outputs):
            chosen.add(number)
            needed |= {read.name for read in operation.inputs}
    return [repeated[number] for number in sorted(chosen)]
