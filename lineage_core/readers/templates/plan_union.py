"""Joins the plans that two variants of a template give for one statement.

A step that both have is kept once, also where one of them filters its rows further. Steps that differ in their sources
or columns stay apart, so that no route leads from one variant into the other.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import TypeVar

from msgspec.structs import replace

from lineage_core.model import Mode, Operation, Output, Reference, Scope, Span, Write
from lineage_core.model.letter_case import LetterCase
from lineage_core.model.plan import Combine, input_relation
from lineage_core.model.plan_names import column_names
from lineage_core.model.renumbering import renumbered
from lineage_core.model.routines import Argument, RoutineCall

_Item = TypeVar("_Item")
_Record = TypeVar("_Record", Argument, RoutineCall)
_JOINED_BY_COLUMN = frozenset({Mode.DEFINE, Mode.REPLACE, Mode.OVERWRITE, Mode.APPEND})


def place_of(span: Span) -> Hashable:
    """Where a span starts, with the calls that led there."""
    return span.source, span.start_line, span.start, tuple(place_of(call.span) for call in span.via)


def numbered(keys: Iterable[_Item]) -> Iterator[tuple[_Item, int]]:
    """Each key with how often it came before, so that equal ones can be told apart."""
    seen: Counter[_Item] = Counter()
    for key in keys:
        yield key, seen[key]
        seen[key] += 1


def united(first: Operation, second: Operation) -> Operation | None:
    """One operation that does what either does, or None if they cannot be joined. Both have the same targets."""
    if first == second:
        return first
    letter_case = _letter_case(first, second)
    if letter_case is None:
        return None
    inputs = {key: position for position, key in enumerate(numbered(first.inputs))}
    positions = [inputs.setdefault(key, len(inputs)) for key in numbered(second.inputs)]
    relations = {input_relation(old): input_relation(new) for old, new in enumerate(positions)}
    scopes = _united_scopes(first, second, relations)
    writes = []
    for own, other in zip(first.outputs, second.outputs, strict=True):
        is_same_scope = own.scope == _moved(other.scope, relations)
        if _without_plan(own) != _without_plan(other) or not (is_same_scope or own.mode in _JOINED_BY_COLUMN):
            return None
        sources = None
        if own.sources is not None and other.sources is not None:
            sources = tuple(sorted({*own.sources, *(positions[source] for source in other.sources)}))
        if own.mode is Mode.DEFINE and not is_same_scope and own.scope is not None and other.scope is not None:
            scope: int | None = _both_layouts(own.scope, relations[other.scope], scopes)
        else:
            scope = _either(own.scope, other.scope, relations, scopes, by_position=own.by_position)
        writes.append(replace(own, scope=scope, sources=sources))
    result = _either(first.result, second.result, relations, scopes, by_position=False)
    reads = tuple(read for read, _ in inputs)
    calls = tuple(dict.fromkeys([*first.calls, *(_renumbered_call(call, relations) for call in second.calls)]))
    both = replace(first, inputs=reads, outputs=tuple(writes), derivations=tuple(scopes))
    return replace(both, calls=calls, result=result, letter_case=letter_case)


def _letter_case(first: Operation, second: Operation) -> LetterCase | None:
    """The quoted names of both. There is none if one has `"tag"` and the other a bare `tag`, which differ."""
    for own, other in ((first, second), (second, first)):
        only_own = set(own.letter_case.quoted) - set(other.letter_case.quoted)
        if only_own and not only_own.isdisjoint(column_names((other.derivations, other.outputs))):
            return None
    quoted = dict.fromkeys((*first.letter_case.quoted, *second.letter_case.quoted))
    return replace(first.letter_case, quoted=tuple(quoted))


def _moved(relation: int | None, relations: dict[int, int]) -> int | None:
    return None if relation is None else relations[relation]


def _renumbered_call(call: RoutineCall, relations: dict[int, int]) -> RoutineCall:
    def renumbered(record: _Record, *fields: str) -> _Record:
        return replace(record, **{field: _moved(getattr(record, field), relations) for field in fields})

    arguments = tuple(renumbered(argument, "scope", "row", "filled") for argument in call.arguments)
    return renumbered(replace(call, arguments=arguments), "result", "result_sets", "query", "deciding")


def _both_layouts(own: int, other: int, scopes: list[Scope]) -> int:
    """A scope with the columns that either definition of a table has. Unlike a union, it keeps their types."""
    names = {item.name for item in scopes[own].outputs if isinstance(item, Output)}
    more = (item for item in scopes[other].outputs if not isinstance(item, Output) or item.name not in names)
    scopes.append(replace(scopes[own], outputs=tuple(dict.fromkeys([*scopes[own].outputs, *more]))))
    return len(scopes) - 1


def _without_plan(write: Write) -> Write:
    return replace(write, scope=None, sources=None, conditional=False)


def _either(
    own: int | None, other: int | None, relations: dict[int, int], scopes: list[Scope], *, by_position: bool
) -> int | None:
    """The scope that has the rows of both. It is added to `scopes` if they differ."""
    if own is None or other is None:
        return own if other is None else relations[other]
    if own == relations[other]:
        return own
    combine = Combine.BY_POSITION if by_position else Combine.BY_NAME
    scopes.append(Scope("", scopes[max(own, 0)].span, (own, relations[other]), combine=combine, implicit=True))
    return len(scopes) - 1


def _united_scopes(own: Operation, other: Operation, relations: dict[int, int]) -> list[Scope]:
    """The scopes of both plans. `relations` gets the new number of each scope of the second."""
    first, second = own.derivations, other.derivations
    own_used, other_used = _used_scopes(own), _used_scopes(other)

    def is_same_step(number: int, twin: int) -> bool:
        scope = _renumbered(second[number], relations)
        # A filter of a CTE that its own variant does not read must not reach the result through the other.
        if twin in own_used and number in other_used:
            return _shape(scope) == _shape(first[twin])
        return _shape(scope) == _shape(first[twin]) and scope.rows == first[twin].rows

    candidates: dict[Hashable, list[int]] = {}
    for number, scope in enumerate(first):
        candidates.setdefault((scope.label, place_of(scope.span)), []).append(number)
    twins = {
        number: list(candidates.get((scope.label, place_of(scope.span)), ())) for number, scope in enumerate(second)
    }
    # Scopes may refer to later ones. So each is taken for its first twin, until a comparison shows otherwise.
    is_settled = False
    while not is_settled:
        is_settled = True
        relations |= {number: found[0] if found else len(first) + number for number, found in twins.items()}
        for number, found in twins.items():
            while found and not is_same_step(number, found[0]):
                found.pop(0)
                relations[number], is_settled = found[0] if found else len(first) + number, False
    added = [number for number, found in twins.items() if not found]
    relations |= {number: len(first) + position for position, number in enumerate(added)}
    scopes = [*first, *(_renumbered(second[number], relations) for number in added)]
    for number, found in twins.items():
        if found:
            kept = scopes[found[0]]
            rows = {_bare(row): row for row in (*_renumbered(second[number], relations).rows, *kept.rows)}
            scopes[found[0]] = replace(kept, rows=tuple(rows.values()))
    return scopes


def _used_scopes(operation: Operation) -> set[int]:
    """Those whose rows or columns may reach a target or the result."""
    ends = (operation.result, *(write.scope for write in operation.outputs))
    waiting, used = [number for number in ends if number is not None], set[int]()
    while waiting:
        number = waiting.pop()
        if number >= 0 and number not in used:
            used.add(number)
            scope = operation.derivations[number]
            outputs = [item for item in scope.outputs if isinstance(item, Output)]
            references = [*scope.rows, *(reference for output in outputs for reference in output.references)]
            waiting += scope.sources
            waiting += (relation for reference in references for group in reference.places for relation in group)
    return used


def _shape(scope: Scope) -> Scope:
    """What two scopes must share to be one step: all but their extent and their filters."""
    return replace(scope, span=Span(1, 1), rows=())


def _bare(reference: Reference) -> Reference:
    """The same filter in a clause that one variant makes longer."""
    span = reference.span
    return replace(reference, span=span and replace(span, text=None, end=0, end_line=0))


def _renumbered(scope: Scope, relations: dict[int, int]) -> Scope:
    return renumbered(scope, relations.__getitem__, relations.__getitem__)
