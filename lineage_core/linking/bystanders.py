"""The columns of a wide table that an operation does not name. Whatever becomes of one of them becomes of them all.

`data b; set a; net = gross - fee; run;` names three columns of `a`, and may pass hundreds on. The resolver is shown
only the first of each run of those, so its work and the flow that is stored do not grow with the width of the table.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby

from msgspec.structs import replace

from lineage_core.model import ALL, Combine, Field, Layout, Match, Operation, Output, Pattern, Reference, Scope, Write
from lineage_core.model.facts import DEFINING
from lineage_core.model.letter_case import fold_case

NARROWEST = 24
"""With fewer columns than this, looking for runs costs more than it saves."""

_JOINS = (Combine.JOIN_LEFT, Combine.JOIN_RIGHT, Combine.JOIN_BOTH)


class Bystanders:
    """Runs of columns that stand together in every input that has them, each by the name of its first."""

    def __init__(self, runs: Iterable[Sequence[Field]] = ()) -> None:
        self._runs = {run[0].name: run for run in runs}
        self._left_out = {field.name for run in self._runs.values() for field in run[1:]}

    @property
    def names(self) -> tuple[tuple[str, ...], ...]:
        """As in `Flow.runs`."""
        return tuple(tuple([field.name for field in run]) for run in self._runs.values())

    def narrowed(self, layout: Layout) -> Layout:
        """An input's layout, with only the first column of each run."""
        if not self._runs:
            return layout
        return replace(layout, fields=tuple([field for field in layout.fields if field.name not in self._left_out]))

    def widened(self, layout: Layout) -> Layout:
        """An output's layout, with the whole run in the place of each first column."""
        if not self._runs:
            return layout
        fields: list[Field] = []
        for field in layout.fields:
            run = self._runs.get(field.name, (field,))
            # What an engine makes of a name's letter case is noted anew for each table.
            fields += [Field(column.name, column.type) if column.case else column for column in run]
        return replace(layout, fields=tuple(fields))


NO_BYSTANDERS = Bystanders()


def bystanders_of(operation: Operation, layouts: Sequence[Layout]) -> Bystanders:
    """Those among the inputs' layouts. There are none if a column's place could matter, as it does in a UNION."""
    if all(len(layout.fields) < NARROWEST for layout in layouts):
        return NO_BYSTANDERS
    if not all(map(_takes_columns_as_they_come, operation.outputs)):
        return NO_BYSTANDERS
    mentions = _Mentions()
    if not all(map(mentions.add_scope, operation.derivations)):
        return NO_BYSTANDERS
    keys = [[fold_case(field.name) for field in layout.fields] for layout in layouts]
    for layout, own_keys in zip(layouts, keys, strict=True):
        if len(set(own_keys)) < len(own_keys) or any(field.structure for field in layout.fields):
            return NO_BYSTANDERS
        mentions.add_patterns(layout.others or ())
    apart = mentions.keys_among(layouts)
    return Bystanders(_runs(layouts, keys, apart))


def _takes_columns_as_they_come(write: Write) -> bool:
    """Whether the table's earlier layout has no say in what is written."""
    if write.scope is None or write.scope < 0 or write.mode not in DEFINING:
        return False
    return not (write.by_position or write.conditional or write.within_layout or write.fixed)


def _runs(layouts: Sequence[Layout], keys: Sequence[list[str]], apart: set[str]) -> list[Sequence[Field]]:
    """`keys` has those of each layout's fields, and `apart` those that may be in no run."""
    if len(layouts) > 1:
        apart = apart | _differing(layouts, keys)
    runs: list[Sequence[Field]] = []
    for layout, own_keys in zip(layouts, keys, strict=True):
        start = 0
        for is_apart, group in groupby(own_keys, apart.__contains__):
            end = start + len(list(group))
            if not is_apart and end - start > 1:
                runs.append(layout.fields[start:end])
            start = end
    return runs


def _differing(layouts: Sequence[Layout], keys: Sequence[list[str]]) -> set[str]:
    """The keys that several layouts have, but with another definition or other neighbours."""
    surroundings: dict[str, tuple[str, Field, str]] = {}
    differing: set[str] = set()
    for layout, own_keys in zip(layouts, keys, strict=True):
        around = zip(["", *own_keys], layout.fields, [*own_keys[1:], ""], strict=False)
        own = dict(zip(own_keys, around, strict=False))
        differing.update(key for key in own.keys() & surroundings.keys() if own[key] != surroundings[key])
        surroundings |= own
    return differing


class _Mentions:
    """What a plan says about single columns. A method that gives False has met a part that needs every column."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._patterns: set[Pattern] = set()

    def keys_among(self, layouts: Sequence[Layout]) -> set[str]:
        """The keys of the columns that are mentioned, or that a star treats in a way of their own."""
        names = list(self._names)
        for layout in layouts:
            names += [field.name for field in layout.fields if field.hidden or field.computed or field.generated]
            for pattern in self._patterns:
                names += [field.name for field in layout.fields if pattern.matches_name(field.name) is not False]
        return set(map(fold_case, names))

    def add_patterns(self, patterns: Iterable[Pattern]) -> None:
        for pattern in patterns:
            if pattern.match is Match.NAME:
                self._names.append(pattern.first)
            else:
                self._patterns.add(pattern)

    def add_scope(self, scope: Scope) -> bool:
        if scope.combine is Combine.BY_POSITION:
            return False
        if scope.combine in _JOINS and (scope.keys is None or scope.suffixes or not scope.keys_lead):
            return False
        self._names += scope.keys or ()
        outputs = []
        for item in scope.outputs:
            if isinstance(item, Output):
                outputs.append(item)
            elif item.fields_of or item.formula or item.repetition or item.sorts_names:
                return False
            else:
                outputs += item.replace
                self._names += [name for pair in item.rename for name in pair]
                self._names += [name for name, _ in item.named_at]
                self.add_patterns((*(item.sieve.include or ()), *item.sieve.exclude))
        return all(map(self._add_output, outputs)) and all(map(self._add_reference, scope.rows))

    def _add_output(self, output: Output) -> bool:
        if output.name == ALL or output.structure or output.fields:
            return False
        self._names.append(output.name)
        return all(map(self._add_reference, output.references))

    def _add_reference(self, reference: Reference) -> bool:
        column = reference.column
        if isinstance(column, int) or reference.path or reference.into or reference.keeps_fields:
            return False
        if column == ALL and any(relation < 0 for group in reference.places for relation in group):
            return False  # It reaches an input's columns in another order than `spelled_out` gives them.
        if isinstance(column, str):
            self._names.append(column)
        elif column is not None:
            self.add_patterns([column])
        return reference.otherwise is None or self._add_reference(reference.otherwise)
