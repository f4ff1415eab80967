"""Loops and comprehensions. One over known values is read for each of them, and any other once."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from lineage_core.readers.python.activations import JumpTarget, Namespace
from lineage_core.readers.python.assignments import assign
from lineage_core.readers.python.conditions import narrowing, outcomes
from lineage_core.readers.python.containers import Dictionary, Items, data_tested
from lineage_core.readers.python.limits import MOST_WHILE_ROUNDS
from lineage_core.readers.python.sites import Site
from lineage_core.readers.python.values import NONE, Choice, Constant, Fetched, Unknown, Value
from lineage_core.readers.python.write_guards import WriteGuard

_Loop = ast.For | ast.AsyncFor | ast.While


def read_for(node: ast.For | ast.AsyncFor, site: Site) -> bool:
    """A `for` statement."""
    run, sequence = site.run, site.evaluate(node.iter)

    def over(chosen: Value) -> Value | None:
        return NONE if _loop(node, site, partial(_rounds_over, chosen, node, site)) else None

    options = run.possibilities(sequence)
    if isinstance(sequence, Choice) and len(options) > 1:
        return run.branch(site, [(supposed, partial(over, option)) for option, supposed in options]) is not None
    return over(options[0].value) is not None


def read_while(node: ast.While, site: Site) -> bool:
    """A `while` statement."""
    return _loop(node, site, partial(_rounds_while, node, site))


def _loop(node: _Loop, site: Site, rounds: Callable[[], bool]) -> bool:
    activation, end = site.activation, JumpTarget(site.run)
    activation.loops.append(end)
    try:
        goes_on = rounds()
    finally:
        activation.loops.pop()
    goes_on = goes_on and site.run.read_block(activation, node.orelse)
    return end.arrive(site, from_above=goes_on) is not None


def _round(node: _Loop, site: Site) -> bool:
    activation, end = site.activation, JumpTarget(site.run)
    activation.loops.append(end)
    try:
        goes_on = site.run.read_block(activation, node.body)
    finally:
        activation.loops.pop()
    return end.arrive(site, from_above=goes_on) is not None


def _rounds_over(sequence: Value, node: ast.For | ast.AsyncFor, site: Site) -> bool:
    elements, is_exact = site.run.elements(sequence, site.at(node.iter))

    def with_element(element: Value) -> bool:
        site.activation.statement = node
        assign(node.target, element, site.activation)
        return _round(node, site)

    for element in elements:
        if is_exact or element.stands_for_many:
            if not with_element(element):
                return False
        elif isinstance(element, Unknown) or len(elements) == 1:
            guard = site.run.facts.guards.add_loop(data_tested(sequence, site.at(node.iter)), site.at(node.iter))
            _any_number_of_rounds(node, site, partial(with_element, element), guard)
        else:
            _round_that_may_be_absent(site, partial(with_element, element))
    return True


def _round_that_may_be_absent(site: Site, read_round: Callable[[], bool]) -> None:
    """It is taken to happen, or a list with ten such elements would make a thousand ways."""
    mark = site.run.heap.mark()
    if site.run.branch(site, [(frozenset(), lambda: NONE if read_round() else None)]) is None:
        site.run.heap.go_back(mark)


def _rounds_while(node: ast.While, site: Site) -> bool:
    if not isinstance(node.test, ast.Constant):
        for _ in range(MOST_WHILE_ROUNDS):
            possible = outcomes(site.evaluate(node.test), site)
            if True not in possible:
                return True
            if False in possible:
                break
            if not _round(node, site):
                return False
            if site.activation.may_have_left:  # Such as a loop that tries again after a failure.
                return True
    elif node.test.value:
        _forget_counters(node, site)
        with site.run.facts.within(looping=True):
            return _round(node, site) and not site.activation.loops[-1].jumps
    _any_number_of_rounds(node, site, partial(_round, node, site))
    return True


def _any_number_of_rounds(
    node: _Loop, site: Site, read_round: Callable[[], bool], guard: WriteGuard | None = None
) -> None:
    _forget_counters(node, site)
    question = guard or object()
    ways: list[Callable[[], Value | None]] = [lambda: NONE if read_round() else None, lambda: NONE]
    with site.run.facts.within(looping=True):
        site.run.branch(site, [(frozenset({(question, arm)}), way) for arm, way in enumerate(ways)])


def _forget_counters(node: _Loop, site: Site) -> None:
    """A number that the loop changes is not known in the one round that stands for them all."""
    namespace = site.activation.namespace
    for inner in ast.walk(node):
        match inner:
            case ast.AugAssign(target=ast.Name(name)) | ast.Assign([ast.Name(name)], ast.BinOp()):
                value = namespace.get(name)
                if isinstance(value, Constant) and value.value is not None:
                    namespace.set(name, Unknown(name))


def comprehension(node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp, site: Site) -> Value:
    """An element under a condition that is not decided is kept, as one that the result may have."""
    outer = site.activation
    inner = Site(replace(outer, namespace=Namespace(site.run.heap, outer.namespace)), node)
    made = _Comprehension([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt], inner)
    made.read(node.generators)
    if isinstance(node, ast.DictComp):
        return Dictionary(site, [(key, value) for key, value in made.rows], exact=made.is_exact)
    kind = "set" if isinstance(node, ast.SetComp) else "list"
    items = site.items([value for (value,) in made.rows], kind, exact=made.is_exact)  # type: ignore[arg-type]
    return items.filtered_by(made.tested)


class _Comprehension:
    def __init__(self, results: Sequence[ast.expr], site: Site) -> None:
        self._results, self._site = results, site
        self.rows: list[list[Value]] = []
        self.is_exact = True
        self.tested: list[Fetched] = []

    def read(self, generators: Sequence[ast.comprehension]) -> None:
        site = self._site
        if not generators:
            self.rows.append([site.evaluate(result).settled(site) for result in self._results])
            return
        first = generators[0]
        sequence = site.evaluate(first.iter)
        elements, is_exact = site.run.elements(sequence, site.at(first.iter))
        self.tested += sequence.deciding if isinstance(sequence, Items) else ()
        self.is_exact &= is_exact
        for element in elements:
            site.run.step()
            assign(first.target, element, site.activation)
            self._read_if(first.ifs, generators[1:])

    def _read_if(self, tests: Sequence[ast.expr], generators: Sequence[ast.comprehension]) -> None:
        if not tests:
            self.read(generators)
            return
        test = self._site.at(tests[0])
        condition = test.evaluate(tests[0])
        possible = outcomes(condition, test)
        if len(possible) > 1:
            self.is_exact = False
            self.tested += data_tested(condition, test)
            heap = test.run.heap
            assumed = heap.assumed
            heap.assume(possible[True] | {(object(), 1)})
            with narrowing(condition, test, True):
                self._read_if(tests[1:], generators)
            heap.assumed = assumed
        elif True in possible:
            self._read_if(tests[1:], generators)
