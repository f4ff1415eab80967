"""Encoding a span once where many scopes of an operation have it, or many names of a list.

A span holds all the text that macros generated for it, and the calls that led there. In memory they share one
object, but an encoding would repeat it for each of them.
"""

from __future__ import annotations

from itertools import pairwise

from msgspec.structs import replace

from lineage_core.model.facts import Operation, Program
from lineage_core.model.plan import Scope, Selector
from lineage_core.model.spans import Span

_NO_LINE = -1
"""A span that starts at this line is a reference. It ends at a scope's number, or at `_OPERATION`."""
_OPERATION = -1
_AS_BEFORE = Span(_NO_LINE, 0)
"""In `Selector.named_at`: the span of the name before, as for all but the first in `KEEP &variables`."""


def with_spans_shared(program: Program) -> Program:
    """The program as it is cached. Until `with_spans_restored`, the spans of its scopes must not be used.

    >>> from lineage_core.model import Scope
    >>> step = Span(3, 9, text="data b; set a; run;")
    >>> program = Program((Operation("data_step", step, derivations=(Scope("", step), Scope("", step))),))
    >>> repr(with_spans_shared(program)).count("set a"), with_spans_restored(with_spans_shared(program)) == program
    (1, True)
    """
    return replace(program, operations=tuple(map(_shared, program.operations)))


def _shared(operation: Operation) -> Operation:
    first_at, scopes = {operation.span: _OPERATION}, list(map(_list_shared, operation.derivations))
    for number, scope in enumerate(scopes):
        if scope.span.text and (first := first_at.setdefault(scope.span, number)) != number:
            scopes[number] = replace(scope, span=Span(_NO_LINE, first))
    return replace(operation, derivations=tuple(scopes))


def with_spans_restored(program: Program) -> Program:
    """A cached program as its reader made it."""
    return replace(program, operations=tuple(map(_restored, program.operations)))


def _restored(operation: Operation) -> Operation:
    scopes = list(map(_list_restored, operation.derivations))
    for number, scope in enumerate(scopes):
        if scope.span.start_line == _NO_LINE:
            first = scope.span.end_line
            scopes[number] = replace(scope, span=operation.span if first == _OPERATION else scopes[first].span)
    return replace(operation, derivations=tuple(scopes))


def _listing(scope: Scope) -> Selector | None:
    """The selector of a scope that only keeps or renames a list of columns."""
    selector = scope.outputs[0] if len(scope.outputs) == 1 else None
    return selector if isinstance(selector, Selector) and selector.named_at else None


def _list_shared(scope: Scope) -> Scope:
    selector = _listing(scope)
    if selector is None:
        return scope
    rest = [(name, _AS_BEFORE if span is before else span) for (_, before), (name, span) in pairwise(selector.named_at)]
    return replace(scope, outputs=(replace(selector, named_at=(selector.named_at[0], *rest)),))


def _list_restored(scope: Scope) -> Scope:
    selector = _listing(scope)
    if selector is None:
        return scope
    named_at: list[tuple[str, Span]] = []
    for name, span in selector.named_at:
        named_at.append((name, named_at[-1][1] if span == _AS_BEFORE else span))
    return replace(scope, outputs=(replace(selector, named_at=tuple(named_at)),))
