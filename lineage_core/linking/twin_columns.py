"""Columns whose names differ only by letter case, as `"Amt"` and `amt` do in PostgreSQL.

The resolver ignores letter case, except in a name that is in quotes. So where two spellings meet in one statement, the
unusual one gets quotes before the plan is resolved. Afterwards it keeps them only in a table that has both.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

from msgspec.structs import replace

from lineage_core.linking.column_spellings import folded_name, named_references, rivals_among
from lineage_core.linking.versions import Access, BoundOperation
from lineage_core.model import Certainty, Field, Layout, Mode, Operation
from lineage_core.model.flow import Flow, Link, Part, Slot
from lineage_core.model.letter_case import Case, fold_case, is_quoted, unquoted
from lineage_core.model.plan_names import column_names, respelled

_KEEPING = (Case.KEPT, Case.QUOTED)


def _key_of(field: Field) -> str:
    return field.name if is_quoted(field.name) else field.case.key(field.name)


class CasedOperation:
    """Takes one operation and its layouts to the resolver, and the results back."""

    def __init__(
        self, bound: BoundOperation, layout_of: Callable[[str], Layout], twins_of: Callable[[str], Collection[str]]
    ) -> None:
        """`twins_of` gives an asset's `Binding.twin_columns`."""
        self.operation = operation = bound.operation
        self._case, self._layout_of, self._twins_of = operation.letter_case, layout_of, twins_of
        self._inputs = {access.asset: layout_of(access.asset) for access in bound.inputs}
        self._layouts = self._inputs | {a.asset: layout_of(a.layout_from) for a in bound.outputs if a}
        self._keys: dict[str, str] = {}
        """By each column name that the statement has."""
        self._contested: set[str] = set()
        self._lent: dict[tuple[str, str], Field] = {}
        """By asset and key: a column that is spelt otherwise, but is the only one that the statement can mean."""
        fields = [field for layout in self._layouts.values() for field in layout.fields]
        known_twins = {name for asset in self._layouts for name in twins_of(asset)}
        keeps_case = self._case.quoted or self._case.plain is Case.KEPT or any(f.case in _KEEPING for f in fields)
        if not keeps_case and not known_twins:
            return
        names = set(column_names((operation.derivations, operation.outputs)))
        listed_twins = {field.name for field in fields if is_quoted(field.name)}
        self._keys = {name: self._key(name, listed_twins) for name in names}
        # An engine that ignores case can only be in doubt between the twins of one table.
        held = map(_key_of, fields) if self._case.plain else ()
        self._contested = (
            rivals_among([*self._keys.values(), *held]) | known_twins | set(map(folded_name, listed_twins))
        )
        quoted = {
            name: key for name, key in self._keys.items() if is_quoted(key) and folded_name(key) in self._contested
        }
        if quoted:
            derivations, outputs = respelled((operation.derivations, operation.outputs), quoted)
            self.operation = replace(operation, derivations=derivations, outputs=outputs)

    @property
    def has_twins(self) -> bool:
        """Whether two spellings of some column's name meet here."""
        return bool(self._contested)

    def _key(self, name: str, listed_twins: Collection[str]) -> str:
        if not self._case.plain and Case.QUOTED.key(name) in listed_twins:
            return Case.QUOTED.key(name)
        return self._case.of(name).key(name)

    def input(self, asset: str) -> Layout:
        """An input's layout, as the resolver is to see it."""
        layout = self._layout_of(asset)
        if not self._contested:
            return layout
        held = {_key_of(field) for other in self._inputs.values() for field in other.fields}
        asked = {fold_case(str(reference.column)) for reference in named_references(self.operation.derivations)}
        return self._respelled(asset, layout, asked, asked - held)

    def target(self, access: Access, mode: Mode) -> Layout:
        """The layout that a write finds, as the resolver is to see it. A column that an ALTER adds is a new one."""
        layout = self._layout_of(access.layout_from)
        if not self._contested:
            return layout
        asked = set(self._keys.values())
        if mode is Mode.ALTER:
            olds = (old for write in self.operation.outputs for old in (*write.drops, *dict(write.renames)))
            asked = set(map(fold_case, olds))
        return self._respelled(access.asset, layout, asked, asked)

    def _respelled(self, asset: str, layout: Layout, asked: Collection[str], unmatched: Collection[str]) -> Layout:
        twins = rivals_among(map(_key_of, layout.fields))
        wanted = {folded_name(key): key for key in sorted(unmatched)}
        fields = []
        for field in layout.fields:
            key = _key_of(field)
            folded = folded_name(key)
            if folded in self._contested and folded not in twins:
                if key not in asked and folded in wanted and not (layout.open and folded in self._twins_of(asset)):
                    key = wanted[folded]
                self._lent[asset, key] = field
                field = replace(field, name=key if is_quoted(key) else unquoted(field.name))
            fields.append(field)
        return replace(layout, fields=tuple(fields))

    def layout(self, asset: str, layout: Layout) -> Layout:
        """The layout that a write leaves. Each new column notes how its engine reads its name."""
        if not self._case.plain and not self._contested:
            return layout
        copied = {field.name: field.case for found in self._layouts.values() for field in found.fields}
        twins = {*rivals_among(fold_case(field.name) for field in layout.fields), *self._twins_of(asset)}
        if asset in self._layouts and any(write.mode is Mode.ALTER for write in self.operation.outputs):
            # Earlier flows have a twin's quotes, so it keeps them when the other twin is renamed or dropped.
            twins.update(folded_name(field.name) for field in self._layouts[asset].fields if is_quoted(field.name))
        fields = []
        for field in layout.fields:
            name, key = unquoted(field.name), fold_case(field.name)
            if kept := self._lent.get((asset, key)):
                name, case = unquoted(kept.name), kept.case
            elif name in self._keys and (self._keys[name] == key or folded_name(key) not in self._contested):
                case = self._case.of(name)
            elif is_quoted(key):
                case = Case.KEPT if self._case.plain is Case.KEPT else Case.QUOTED
            else:
                case = copied.get(name, self._case.plain)
            is_marked = folded_name(key) in twins and is_quoted(key)
            fields.append(replace(field, name=key if is_marked else name, case=case))
        return replace(layout, fields=tuple(fields))

    def settled(self, written: Operation, after: Mapping[str, Layout]) -> Operation:
        """The operation as it was written, but with the columns that it renames or drops called as flows call them."""
        if not self._contested or all(write.mode is not Mode.ALTER for write in written.outputs):
            return written
        fields = (field for layout in (*self._layouts.values(), *after.values()) for field in layout.fields)
        twins = {field.name for field in fields if is_quoted(field.name)}
        quoted = {name: key for name, key in self._keys.items() if key in twins}
        return replace(written, outputs=respelled(written.outputs, quoted))

    def flow(self, flow: Flow, after: Mapping[str, Layout]) -> Flow:
        """The flow with quotes left only on twins. A link that the engine would not make is marked inferred."""
        if not self._contested:
            return flow
        assets = [None if relation.part is Part.SCOPE else relation.name for relation in flow.relations]
        twins = self._twins_by_relation(flow, assets, after)

        def named(slot: Slot) -> Slot:
            if slot.name is None or folded_name(slot.name) in twins[slot.relation]:
                return slot
            field = self._lent.get((assets[slot.relation] or "", fold_case(slot.name)))
            return replace(slot, name=field.name if field else unquoted(slot.name))

        guessed = {
            number
            for number, slot in enumerate(flow.slots)
            if self._is_guess(assets[slot.relation], slot.name, twins[slot.relation])
        }
        links = [link if guessed.isdisjoint((link.source, link.target)) else _inferred(link) for link in flow.links]
        star_only = [replace(taken, column=named(taken.column)) for taken in flow.star_only]
        return replace(flow, slots=tuple(map(named, flow.slots)), links=tuple(links), star_only=tuple(star_only))

    def _twins_by_relation(self, flow: Flow, assets: list[str | None], after: Mapping[str, Layout]) -> list[set[str]]:
        keys: dict[int, list[str]] = defaultdict(list)
        for slot in flow.slots:
            keys[slot.relation].append(fold_case(slot.name or ""))
        twins = [rivals_among(keys[relation]) for relation in range(len(assets))]
        for found, asset in zip(twins, assets, strict=True):
            if asset and asset in self._layouts:
                fields = (*self._layouts[asset].fields, *after.get(asset, Layout()).fields)
                found.update(folded_name(field.name) for field in fields if is_quoted(field.name))
                found.update(self._twins_of(asset))
        return twins

    def _is_guess(self, asset: str | None, name: str | None, twins: Collection[str]) -> bool:
        if asset is None or name is None:
            return False
        key = fold_case(name)
        if not self._case.plain:
            return folded_name(name) in twins and key in self._keys.values()
        field = self._lent.get((asset, key))
        if field is None or not field.case or _key_of(field) == key:
            return False
        return field.case.stored(field.name) != (unquoted(key) if is_quoted(key) else self._case.plain.stored(key))


def _inferred(link: Link) -> Link:
    return replace(link, certainty=max(link.certainty, Certainty.INFERRED))
