"""Encoding a span once where many scopes of an operation have it.

A span holds all the text that macros generated for it, and the calls that led there. In memory the scopes share one
object, but an encoding would repeat it for each of them.
"""

from __future__ import annotations

from msgspec.structs import replace

from lineage_core.model.facts import Operation, Program
from lineage_core.model.spans import Span

_NO_LINE = -1
"""A span that starts at this line is a reference. It ends at a scope's number, or at `_OPERATION`."""
_OPERATION = -1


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
    first_at, scopes = {operation.span: _OPERATION}, list(operation.derivations)
    for number, scope in enumerate(scopes):
        if scope.span.text and (first := first_at.setdefault(scope.span, number)) != number:
            scopes[number] = replace(scope, span=Span(_NO_LINE, first))
    return replace(operation, derivations=tuple(scopes))


def with_spans_restored(program: Program) -> Program:
    """A cached program as its reader made it."""
    return replace(program, operations=tuple(map(_restored, program.operations)))


def _restored(operation: Operation) -> Operation:
    scopes = list(operation.derivations)
    references = [number for number, scope in enumerate(scopes) if scope.span.start_line == _NO_LINE]
    for number in references:
        first = scopes[number].span.end_line
        scopes[number] = replace(scopes[number], span=operation.span if first == _OPERATION else scopes[first].span)
    return replace(operation, derivations=tuple(scopes)) if references else operation
