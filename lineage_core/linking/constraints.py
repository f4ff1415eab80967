"""From the constraints that programs declare to the assets and columns that each concerns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lineage_core.linking.binder import NameBinder
from lineage_core.linking.names import plain_id
from lineage_core.linking.versions import Temporary
from lineage_core.model import ALL, Evidence, Excerpt, Name, SourceId, Span
from lineage_core.model.constraints import Constraint, ConstraintKind, DeclaredConstraint
from lineage_core.model.letter_case import Case
from lineage_core.model.names import Fold
from lineage_core.model.secrets import mask_secrets
from lineage_core.store.constraints import WHOLE_TABLE


class _Linked(NamedTuple):
    declared: DeclaredConstraint
    evidence: Evidence
    tables: dict[str, bool]
    targets: dict[str, bool]
    """The assets that its two names may mean, each with whether that is a guess."""


class Constraints:
    """The primary keys of all programs are noted first, since a foreign key may rest on another file's."""

    def __init__(self, names: NameBinder, primary_keys: dict[str, dict[str, None]], fold: Fold) -> None:
        self._names, self._fold = names, fold
        self.primary_keys = primary_keys
        """By asset, the columns of those that have been noted."""

    def note_primary_keys(self, constraints: Sequence[DeclaredConstraint], temporaries: Sequence[Temporary]) -> None:
        """Take in those among one program's constraints."""
        for declared in constraints:
            if declared.kind is ConstraintKind.PRIMARY_KEY:
                for table in self._assets(declared.table, temporaries):
                    self.primary_keys.setdefault(table, {}).update(dict.fromkeys(declared.columns))

    def rows(
        self, constraints: Sequence[DeclaredConstraint], sources: Sequence[SourceId], temporaries: Sequence[Temporary]
    ) -> Iterator[tuple[str, str, Constraint]]:
        """An asset, a column's key, and one of a program's constraints that names that column."""
        for declared in constraints:
            tables = self._assets(declared.table, temporaries)
            targets = self._assets(declared.references, temporaries) if declared.references else {}
            linked = _Linked(declared, _evidence(declared, sources), tables, targets)
            pointed_at = {
                target: declared.referenced_columns or tuple(self.primary_keys.get(target, ()))
                for target in linked.targets
            }
            for table, is_guess in linked.tables.items():
                constraint = _listed(linked, next(iter(pointed_at.values()), ()), inferred=is_guess)
                yield from ((table, self._key(table, column, declared), constraint) for column in declared.columns)
            for target, is_guess in linked.targets.items():
                columns = pointed_at[target]
                constraint = _listed(linked, columns, inferred=is_guess)
                yield from ((target, self._key(target, column, declared), constraint) for column in columns)
                if not columns:
                    # It points at a primary key that nothing declares, which could be any column.
                    yield target, ALL, _listed(linked, columns, inferred=True)
                if target not in linked.tables:
                    yield target, WHOLE_TABLE, constraint

    def _key(self, asset: str, column: str, declared: DeclaredConstraint) -> str:
        """Where a table has both `"Id"` and `id`, a spelling that the engine would change means the first."""
        case = declared.table.letter_case.plain
        if self._fold(column) not in self._names.twin_columns(asset):
            return self._fold(column)
        return (case if case.stored(column) == column else Case.QUOTED).key(column)

    def _assets(self, name: Name, temporaries: Sequence[Temporary]) -> dict[str, bool]:
        if name.temporary:
            key = plain_id(name, self._fold)
            return {temporary.id: False for temporary in temporaries if temporary.key == key}
        binding = self._names.bind(name)
        others = [*binding.candidates, binding.lookalike] if binding.lookalike else binding.candidates
        return {binding.asset: bool(binding.reason), **dict.fromkeys(others, True)}


def _listed(linked: _Linked, referenced_columns: tuple[str, ...], *, inferred: bool) -> Constraint:
    own = linked.declared
    references = str(own.references) if own.references else ""
    return Constraint(
        own.kind, own.name, str(own.table), own.columns, linked.evidence, references, referenced_columns, inferred
    )


def _evidence(declared: DeclaredConstraint, sources: Sequence[SourceId]) -> Evidence:
    def place(span: Span) -> tuple[str, str, int, int, str, str, int, int, str | None]:
        source = sources[span.source]
        lines = span.start_line, span.end_line
        return source.root, source.path, *lines, source.sha256, source.encoding, span.start, span.end, span.text

    return Evidence(
        *place(declared.span),
        operation="",
        kind=declared.kind.value,
        program=sources[0].path,
        routine=mask_secrets(declared.routine),
        run=0,
        via=tuple((mask_secrets(call.label), Excerpt(*place(call.span))) for call in declared.span.via),
    )
