"""Branches and loops."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from lineage_core.model import Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.shell import syntax
from lineage_core.readers.shell.conditions import fits_any
from lineage_core.readers.shell.state import Ending, Jump, ShellContext, ShellState, call_at
from lineage_core.readers.shell.values import ShellValue
from lineage_core.readers.shell.words import MOST_WORDS

if TYPE_CHECKING:
    from lineage_core.readers.shell.interpreter import ShellInterpreter

_ASSIGNED = lazy_regex(r"(?<![\w$-])([A-Za-z_]\w*)(?:[-+]?=|\+\+|--)|(?:\+\+|\bread(?: +-\w+)* +)([A-Za-z_]\w*)")
_READS_LINES = lazy_regex(r"(?:IFS=(?P<separators>' '|\S*) +)?read(?: +-r)?(?P<names>(?: +[A-Za-z_]\w*)+)")
_COUNTS = lazy_regex(
    r"for *\(\( *(?P<name>\w+) *= *(?P<first>\d{1,9}) *; *\$?(?P=name) *<(?P<or_equal>=?) *(?P<limit>[^\s;]+) *;"
    r" *(?:(?P=name)\+\+|\+\+(?P=name)) *\)\)"
)


def _perhaps(context: ShellContext, is_open: bool, condition: Span | None = None) -> ShellContext:
    """The context of a branch. If its condition `is_open`, it may not be taken."""
    if not is_open:
        return context
    return replace(context, conditional=True, under=(*context.under, condition) if condition else context.under)


def _split(endings: Sequence[Ending]) -> tuple[list[ShellState], list[ShellState], list[Ending]]:
    """The states after success, those after failure, and the endings that jump away. What is not known is in both."""
    going = [ending for ending in endings if ending.jump is Jump.NONE]
    return (
        [ending.state.copy() for ending in going if ending.succeeded is not False],
        [ending.state.copy() for ending in going if ending.succeeded is not True],
        [ending for ending in endings if ending.jump is not Jump.NONE],
    )


def _branch(
    shell: ShellInterpreter, body: syntax.ShellStatement, states: list[ShellState], context: ShellContext
) -> list[Ending]:
    return shell.from_each(
        shell.distinct(states, context.code(body.node)), partial(shell.follow, body, context=context)
    )


def follow_and_or(
    shell: ShellInterpreter, statement: syntax.AndOr, state: ShellState, context: ShellContext
) -> list[Ending]:
    """`a && b` and `a || b`."""
    succeeded, failed, left = _split(shell.follow(statement.left, state, context))
    going, skipping = (succeeded, failed) if statement.needs_success else (failed, succeeded)
    endings = _branch(shell, statement.right, going, _perhaps(context, bool(skipping)))
    return [*endings, *(Ending(state, not statement.needs_success) for state in skipping), *left]


def follow_if(
    shell: ShellInterpreter, statement: syntax.ShellIf, state: ShellState, context: ShellContext
) -> list[Ending]:
    """An `if`, with its `elif` and `else`."""
    succeeded, failed, left = _split(shell.follow(statement.condition, state, context))
    tests = [test.node for test in statement.condition.statements] or [statement.node]
    condition = call_at("", context.text.slice(tests[0].start_byte, tests[-1].end_byte)).span
    inside = _perhaps(context, bool(succeeded and failed), condition)
    endings = _branch(shell, statement.then, succeeded, inside)
    if statement.otherwise:
        return [*endings, *_branch(shell, statement.otherwise, failed, inside), *left]
    return [*endings, *(Ending(state, True) for state in failed), *left]


def follow_case(
    shell: ShellInterpreter, statement: syntax.ShellCase, state: ShellState, context: ShellContext
) -> list[Ending]:
    """Each arm of a `case` that may be taken."""
    words, endings = shell.words(state, context), list[Ending]()
    value, condition = words.value(statement.word), call_at("", context.code(statement.word)).span
    for patterns, body in statement.arms:
        fits = fits_any(value, map(words.value, patterns))
        if fits is not False:
            endings += shell.follow(body, state.copy(), _perhaps(context, fits is None or bool(endings), condition))
        if fits:
            return endings
    return [*endings, Ending(state, True)]


def follow_loop(
    shell: ShellInterpreter, loop: syntax.ShellLoop, state: ShellState, context: ShellContext
) -> list[Ending]:
    """A round for each known word or line. Any other loop is followed once, with what it changes unknown."""
    place = context.code(loop.node)
    rounds = _rounds(shell, loop, state, context)
    states, left = [state], list[Ending]()
    for values in [None] if rounds is None else rounds:
        is_open = values is None or not all(value.sureness for value in values.values())
        inside = _perhaps(context, is_open or any(ending.jump is not Jump.EXIT for ending in left))
        follow_round = partial(_round, shell, loop, values, is_open=is_open, context=inside)
        endings = shell.from_each(states, follow_round)
        left += [ending for ending in endings if ending.jump not in (Jump.NONE, Jump.CONTINUE)]
        states = shell.distinct([end.state for end in endings if end.jump in (Jump.NONE, Jump.CONTINUE)], place)
    after = [Ending(ending.state) if ending.jump is Jump.BREAK else ending for ending in left]
    return [*map(Ending, states), *after]


def _round(
    shell: ShellInterpreter,
    loop: syntax.ShellLoop,
    values: Mapping[str, ShellValue] | None,
    state: ShellState,
    *,
    is_open: bool,
    context: ShellContext,
) -> list[Ending]:
    place = context.code(loop.node)
    if is_open:
        forget_assigned(shell, place, state)
    for name, value in (values or {}).items():
        state.assign(name, value, place, shell.given)
    if loop.condition and values is None:
        states = [ending.state for ending in shell.follow(loop.condition, state, context)]
    else:
        states = [state]
    skipped = [Ending(state.copy()) for state in states] if is_open else []
    inside = replace(context, input=None) if loop.condition else context
    endings = _branch(shell, loop.body, states, inside)
    if not is_open:
        return endings
    # Any number of rounds may have run.
    going = [ending for ending in endings if ending.jump in (Jump.NONE, Jump.CONTINUE, Jump.BREAK)]
    return endings if going else endings + skipped


def _rounds(
    shell: ShellInterpreter, loop: syntax.ShellLoop, state: ShellState, context: ShellContext
) -> list[dict[str, ShellValue]] | None:
    """The values of the loop's variables in each round, or None if the loop goes by a condition."""
    if loop.variable:
        words = shell.words(state, context).fields(loop.words) if loop.words else list(state.arguments)
        if len(words) > MOST_WORDS:
            shell.lose(context.code(loop.node), words)
            words = [ShellValue.unknown("", context.code(loop.node), words)]
        return [{context.code(loop.variable).text: word} for word in words]
    if not loop.condition:
        return _counted_rounds(shell, loop, state, context)
    tests = loop.condition.statements
    reads = _READS_LINES.fullmatch(context.code(tests[0].node).text) if len(tests) == 1 else None
    if not reads or not context.input or not context.input.sureness or context.input.text.count("\n") > MOST_WORDS:
        return None
    shell.mark_reached(tests[0])
    names, separators = reads["names"].split(), state.separators
    if reads["separators"] is not None:
        separators = re.escape(reads["separators"].strip("$\"'").replace("\\t", "\t") or "\0")
    lines = context.input.matches(r"\S.*")
    return [dict(zip(names, line.fields(len(names), separators), strict=True)) for line in lines]


def _counted_rounds(
    shell: ShellInterpreter, loop: syntax.ShellLoop, state: ShellState, context: ShellContext
) -> list[dict[str, ShellValue]] | None:
    """Those of `for ((i = 0; i < n; i++))`, if its bounds are known and nothing else changes the counter."""
    place, words = context.code(loop.node), shell.words(state, context)
    found = _COUNTS.match(place.text)
    if not found or any(found["name"] in names for names in _ASSIGNED.findall(context.code(loop.body.node).text)):
        return None
    if counted := re.fullmatch(r"\$\{#(\w+)\[[@*]\]\}", found["limit"]):
        limit = str(len(words.keys(counted[1])) or "")
    else:
        limit = words.subscript(f"${found['limit']}" if found["limit"].isidentifier() else found["limit"], place).text
    if not re.fullmatch(r"\d{1,9}", limit):
        return None
    numbers = range(int(found["first"]), int(limit) + len(found["or_equal"]))
    if len(numbers) > MOST_WORDS:
        return None
    return [{found["name"]: ShellValue.of(place.standing_for(str(number)))} for number in numbers]


def forget_assigned(shell: ShellInterpreter, code: MappedText, state: ShellState) -> None:
    """Make unknown the variables that some code may change."""
    for found in _ASSIGNED.finditer(code.text):
        name = found[1] or found[2]
        if held := state.variables.get(name):
            shell.lose(code.slice(*found.span()), held)
            state.variables[name] = (ShellValue.unknown(name, code, held, is_list=len(held) != 1),)
