"""Column facts that a document states outright, as the same plan that code is lowered to."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from lineage_core.model import (
    ALL,
    Diagnostic,
    Effect,
    InputError,
    Name,
    Output,
    Program,
    Reference,
    Scope,
    Selector,
    Severity,
    Span,
    all_but,
    input_relation,
)


class ColumnFact(NamedTuple):
    source: Name
    source_column: str
    """`ALL` is the source's rows; or, into a target column `ALL`, its other columns."""
    target_column: str | None
    """None for an effect on the table."""
    effect: Effect
    others_of: tuple[str, ...] = ()
    """Where other columns pass through: the source's columns that do not."""


def scope_of(facts: Iterable[ColumnFact], inputs: Sequence[Name], span: Span) -> Scope:
    relations = {name: input_relation(position) for position, name in enumerate(inputs)}
    by_target: dict[str | None, list[Reference]] = {}
    passed = []
    for source, column, target, effect, others_of in facts:
        if column == target == ALL:
            passed.append(Selector((relations[source],), span, all_but(others_of), effect=effect))
        else:
            reference = Reference(None if column == ALL else column, ((relations[source],),), effect)
            by_target.setdefault(target, []).append(reference)
    rows = tuple(by_target.pop(None, ()))
    outputs = (Output(name or ALL, span, tuple(references)) for name, references in by_target.items())
    return Scope("", span, tuple(relations.values()), (*outputs, *passed), rows, implicit=True)


def damaged(error: InputError, source: int = 0, span: Span | None = None) -> Diagnostic:
    """A record that is passed over may have said anything. It is a warning, so that the rest still loads."""
    line = max(error.line, 1)
    span = span or Span(line, line, source=source)
    return Diagnostic("damaged-record", Severity.WARNING, error.cause, span, anywhere=True)


def storable(text: object) -> str:
    """JSON can spell half of a surrogate pair, which is no character."""
    text = str(text)
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def storable_program(program: Program) -> Program:
    """With each value that JSON can spell and the store cannot hold turned into text that it can."""
    return msgspec.convert(_storable_value(msgspec.to_builtins(program)), Program)


def _storable_value(value: object) -> object:
    if isinstance(value, dict):
        return {storable(key): _storable_value(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_storable_value, value))
    return storable(value) if isinstance(value, str) or (isinstance(value, int) and abs(value) >> 63) else value
