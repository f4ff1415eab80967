"""Functions that nothing in a program calls. Something outside may, so each is read with unknown arguments."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Container, Mapping
from functools import partial

from lineage_core.readers.python.classes import Descriptor
from lineage_core.readers.python.containers import leaves
from lineage_core.readers.python.functions import UserFunction
from lineage_core.readers.python.interpreter import Interpreter
from lineage_core.readers.python.libraries.table import AMBIENT_NAMES, TELLING_METHODS
from lineage_core.readers.python.limits import MOST_GUESSING_MODULES, MOST_GUESSING_STEPS
from lineage_core.readers.python.sites import Invocation
from lineage_core.readers.python.survey import is_data_library, is_frame_library, names_frame_access
from lineage_core.readers.python.values import String, Value


def read_uncalled(run: Interpreter, left_out: Container[ast.AST] = ()) -> list[ast.AST]:
    """Read the program's own functions that have not been entered, and say which those were.

    Those that the others mention come last, since they are likely to be reached with real arguments before then.
    """
    tried: dict[ast.AST, None] = {}

    def is_own(function: UserFunction) -> bool:
        source = function.site.activation.code.source
        return source is run.modules.program or source.entry.label in run.lookup.included

    def waits(function: UserFunction) -> bool:
        node = function.node
        return is_own(function) and node not in run.entered and node not in tried and node not in left_out

    guessing_steps = MOST_GUESSING_STEPS

    def guess(function: UserFunction) -> None:
        nonlocal guessing_steps
        start, uses = run.steps_left, run.data_uses
        if guessing_steps == MOST_GUESSING_STEPS:
            run.modules.allow_loads(MOST_GUESSING_MODULES)
        steps = min(guessing_steps, MOST_GUESSING_STEPS // 2)
        if steps <= 0 or not run.within_allowance(steps, partial(_read_from_outside, function)):
            run.loose_ends.note(function.literals(), function.site)
        if run.data_uses == uses:
            guessing_steps -= start - run.steps_left

    while waiting := list(filter(waits, run.defined.values())):
        names = {function: _names_in(function.node) for function in run.defined.values() if is_own(function)}
        promising = _promising(names)
        for function in sorted(_callers_first(waiting, names), key=lambda function: function not in promising):
            if waits(function):
                tried[function.node], run.start = None, function.node
                with run.facts.within(uncalled=True, optional=True, routine=_routine_name(function)):
                    read = _read_from_outside if function in promising else guess
                    run.guarded(function.site, partial(read, function))
                run.finish_top_level()  # It may have made tasks.
    return list(tried)


def _routine_name(function: UserFunction) -> str:
    """Such functions may be called in any order, so each is a routine of its own."""
    return f"{function.owner.label}.{function.label}" if function.owner else function.label


def _promising(names: Mapping[UserFunction, set[str]]) -> set[UserFunction]:
    """The functions that name a way to a file or a table, or a function that does. `names` has the names in each."""
    signs = {*AMBIENT_NAMES, *TELLING_METHODS}
    for code in {function.site.activation.code for function in names}:
        signs |= code.names_from(lambda dotted: is_data_library(dotted) and not is_frame_library(dotted))
        if code.names_from(is_frame_library):
            signs.update(name for name in set().union(*names.values()) if names_frame_access(f"frame.{name}(path)"))
    found: set[UserFunction] = set()
    while new := [function for function, used in names.items() if function not in found and not signs.isdisjoint(used)]:
        found.update(new)
        signs.update(function.label for function in new)
    return found


def _callers_first(functions: list[UserFunction], names: Mapping[UserFunction, set[str]]) -> list[UserFunction]:
    """Each function after those that mention it or its class, as far as that can be."""
    mentioned = {function: names[function] - _names_of(function) for function in functions}
    mentions = Counter(name for names in mentioned.values() for name in names)
    ordered, waiting = list[UserFunction](), functions
    while waiting:
        free = [function for function in waiting if not any(mentions[name] for name in _names_of(function))]
        taken = dict.fromkeys(free or waiting[:1])
        for function in taken:
            mentions.subtract(mentioned[function])
        ordered += taken
        waiting = [function for function in waiting if function not in taken]
    return ordered


def _names_of(function: UserFunction) -> set[str]:
    return {function.label, function.owner.label} if function.owner else {function.label}


def _names_in(node: ast.AST) -> set[str]:
    return {getattr(inner, "id", None) or getattr(inner, "attr", "") for inner in ast.walk(node)}


def _read_from_outside(function: UserFunction) -> bool:
    """What it returns goes to code that we do not have, unless another file imports this one and follows it."""
    run, returned = function.site.run, leaves([_call_from_outside(function)])
    if any(isinstance(value, String) for value in returned) and not run.lookup.is_imported():
        run.loose_ends.note(returned, function.site)
    return True


def _call_from_outside(function: UserFunction) -> Value:
    site, owner = function.site, function.owner
    call = Invocation(site, function.label, is_open=True)
    if owner is None:
        return function.call(call)
    member = owner.namespace.get(function.label)
    if function.label == "__init__":
        return owner.call(call)
    if isinstance(member, Descriptor) and member.kind != "property":
        return site.run.call(owner.attribute(function.label, site), call)
    return function.call(Invocation(site, function.label, [owner.instance("self", site)], is_open=True))
