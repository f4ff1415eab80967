"""Giving other numbers to the relations that a scope refers to."""

from __future__ import annotations

from collections.abc import Callable

from msgspec.structs import replace

from lineage_core.model.plan import Output, Reference, Scope, Selector

Renumber = Callable[[int], int]


def renumbered(scope: Scope, as_place: Renumber, as_source: Renumber) -> Scope:
    """`as_place` numbers the relations in which a name is looked up, and `as_source` those that give rows."""

    def reference(old: Reference) -> Reference:
        places = tuple(tuple(map(as_place, group)) for group in old.places)
        return replace(old, places=places, otherwise=old.otherwise and reference(old.otherwise))

    def output(old: Output) -> Output:
        return replace(old, references=tuple(map(reference, old.references)), holders=tuple(map(as_place, old.holders)))

    def selector(old: Selector) -> Selector:
        return replace(
            old,
            relations=tuple(map(as_source, old.relations)),
            replace=tuple(map(output, old.replace)),
            fields_of=old.fields_of and reference(old.fields_of),
            formula=tuple(map(reference, old.formula)),
        )

    return replace(
        scope,
        sources=tuple(map(as_source, scope.sources)),
        outputs=tuple(output(item) if isinstance(item, Output) else selector(item) for item in scope.outputs),
        rows=tuple(map(reference, scope.rows)),
        names_of=None if scope.names_of is None else as_place(scope.names_of),
    )
