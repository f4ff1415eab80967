"""Layouts across programs: who defines each, who alters it, and so in which order programs are linked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from lineage_core.linking.binder import NameBinder
from lineage_core.linking.components import components_in_order
from lineage_core.linking.outline import ALTERS, CREATES, DROPS, READS_EARLY, SOURCE, SWAPPED, WRITES, ProgramOutline
from lineage_core.model import ALL, Field, Layout, Space, Write
from lineage_core.model.names import Fold
from lineage_core.model.record import Record

UNKNOWN = Layout()


def merged(layouts: Iterable[Layout], fold: Fold) -> Layout:
    """What rival definitions agree on. If they differ, no column is ruled out and no position is trusted."""
    known = [layout for layout in layouts if layout != UNKNOWN]
    if len(known) < 2:
        return known[0] if known else UNKNOWN
    spellings = {tuple(fold(field.name) for field in layout.fields) for layout in known}
    fields: dict[str, Field] = {}
    for layout in known:
        for field in layout.fields:
            fields.setdefault(fold(field.name), field)
    return Layout(tuple(fields.values()), len(spellings) > 1 or any(layout.open for layout in known))


def _without_excerpts(layouts: Collection[Layout], fold: Fold) -> list[Layout]:
    """A list of some of a table's columns does not contradict a whole layout that has them."""
    in_whole_ones = {fold(field.name) for layout in layouts if not layout.open for field in layout.fields}
    return [
        layout
        for layout in layouts
        if not layout.open or any(fold(field.name) not in in_whole_ones for field in layout.fields)
    ]


def altered(layout: Layout, write: Write, added: Iterable[Field], fold: Fold) -> Layout:
    """A layout after an ALTER: its drops and renames, then its new columns, then its moves.

    Dropping `ALL` leaves the layout open, since REPLACE COLUMNS keeps the columns that a table is partitioned by.
    """
    if ALL in write.drops:
        layout = UNKNOWN
    dropped, renamed = set(map(fold, write.drops)), {fold(old): new for old, new in write.renames}
    kept = [replace(f, name=renamed.get(fold(f.name), f.name)) for f in layout.fields if fold(f.name) not in dropped]
    names = {fold(field.name) for field in kept}
    fields = [*kept, *(field for field in added if fold(field.name) not in names)]
    for name, leader in write.moves:
        keys = [fold(field.name) for field in fields]
        if fold(name) in keys and (not leader or fold(leader) in set(keys) - {fold(name)}):
            moved = fields.pop(keys.index(fold(name)))
            keys.remove(fold(name))
            fields.insert(keys.index(fold(leader)) + 1 if leader else 0, moved)
    return Layout(tuple(fields), layout.open)


class LayoutGivers(Record, frozen=True):
    """Programs that create an asset give its layout; those that only alter it follow, in the order of their names.

    A program that swaps another table into an asset's place counts as altering it, unless several do.
    """

    roles: dict[str, dict[str, int]]
    """By program, for the assets that have a layout and for routines' parameters. The other fields are by asset."""
    creators: dict[str, list[str]]
    alterers: dict[str, list[str]]
    swappers: dict[str, list[str]]
    described: dict[str, list[Layout]]

    @classmethod
    def of(cls, outlines: Mapping[str, ProgramOutline], names: NameBinder) -> LayoutGivers:
        """Those of a whole workspace."""
        givers = cls({}, defaultdict(list), defaultdict(list), defaultdict(list), _described(outlines.values(), names))
        for label, outline in outlines.items():
            shaping: dict[str, int] = defaultdict(int)
            for mention in outline.mentions:
                if mention.roles & (CREATES | ALTERS):
                    shaping[names.bind(mention.name).asset] |= mention.roles
            for asset, role in shaping.items():
                (givers.creators if role & CREATES else givers.alterers)[asset].append(label)
                if role & SWAPPED:
                    givers.swappers[asset].append(label)
        for asset, swappers in givers.swappers.items():
            if len(swappers) == 1:
                givers.creators[asset].remove(swappers[0])
                givers.alterers[asset] = sorted([*givers.alterers[asset], *swappers])
        with_layouts = {*givers.creators, *givers.alterers, *givers.described}
        for label, outline in outlines.items():
            roles = givers.roles[label] = defaultdict(int)
            for mention in outline.mentions:
                asset = names.bind(mention.name).asset
                if asset in with_layouts or mention.name.space is Space.VARIABLE:
                    roles[asset] |= mention.roles
        return givers


def _described(outlines: Iterable[ProgramOutline], names: NameBinder) -> dict[str, list[Layout]]:
    described: dict[str, list[Layout]] = defaultdict(list)
    documented: dict[str, list[Layout]] = defaultdict(list)
    for outline in outlines:
        for description in outline.descriptions:
            if description.layout:
                layouts = documented if description.kind == SOURCE else described
                layouts[names.bind(description.name).asset].append(description.layout)
    # Documentation may be out of date, so it does not add to a whole layout, such as a catalog's.
    for asset, in_documents in documented.items():
        if all(layout.open for layout in described[asset]):
            described[asset] += in_documents
    return described


class Layouts:
    """The layout of each asset, as each program finds it."""

    def __init__(self, givers: LayoutGivers, given: dict[str, Mapping[str, Layout]], fold: Fold) -> None:
        self.givers, self._fold = givers, fold
        self._roles, self._described = givers.roles, givers.described
        self._creators, self._alterers, self._swappers = givers.creators, givers.alterers, givers.swappers
        self.given = given
        """By program, the layouts that it leaves its assets with. It has a default for one that is not yet linked."""

    def assets(self) -> Collection[str]:
        """The ids of the assets that something creates, alters or describes."""
        return {*self._creators, *self._alterers, *self._described}

    def of(self, asset: str, seen_by: str = "") -> Layout:
        """The layout that a program finds before its own statements change it; with no program, the last one."""
        if not self.has_layout(asset):
            return UNKNOWN
        creators, alterers = self._givers(asset, seen_by)
        if self._may_fill_before_swap(asset, seen_by):
            creators, alterers = [*creators, *alterers], []
        for label in reversed(alterers):
            if layout := self.given[label].get(asset):
                return layout
        layout = merged([self.given[label].get(asset, UNKNOWN) for label in creators], self._fold)
        if not layout.open or asset not in self._described:
            return layout
        described = merged(_without_excerpts(self._described[asset], self._fold), self._fold)
        return merged((described, layout), self._fold) if described.open else described

    def _may_fill_before_swap(self, asset: str, label: str) -> bool:
        """A program that loads a table may run before another swaps it or after, so either layout may hold."""
        swappers = self._swappers.get(asset)
        return bool(swappers and label and label not in swappers and self._roles[label].get(asset, 0) & WRITES)

    def _givers(self, asset: str, label: str) -> tuple[list[str], list[str]]:
        role = self._roles[label].get(asset, 0) if label else 0
        if role == DROPS or (role & CREATES and not role & READS_EARLY):
            return [], []
        alterers = self._alterers.get(asset, [])
        return self._creators.get(asset, []), alterers[: alterers.index(label)] if label in alterers else alterers

    def consulted_by(self, label: str) -> list[tuple[str, Layout]]:
        """The layouts that a program finds. If one of them changes, it must be linked again."""
        return [(asset, self.of(asset, label)) for asset in self._roles[label] if self.has_layout(asset)]

    def has_layout(self, asset: str) -> bool:
        """Whether something creates, alters or describes the asset."""
        return asset in self._creators or asset in self._alterers or asset in self._described

    def linking_order(self) -> list[tuple[list[str], bool]]:
        """Groups of programs, each after those whose layouts it needs, and whether its members need each other's."""
        needs = {
            label: {
                giver for asset in roles if self.has_layout(asset) for x in self._givers(asset, label) for giver in x
            }
            for label, roles in self._roles.items()
        }
        users: dict[str, list[str]] = {label: [] for label in needs}
        for label, givers in needs.items():
            for giver in givers:
                users[giver].append(label)
        return [(sorted(group), len(group) > 1 or group[0] in needs[group[0]]) for group in components_in_order(users)]
