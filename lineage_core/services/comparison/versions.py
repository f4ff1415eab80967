"""An asset as one side has it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property

from lineage_core.graph import Grain, Node, column_node
from lineage_core.model import Asset
from lineage_core.model.flow import Part
from lineage_core.services.comparison.code import Passage
from lineage_core.services.comparison.differences import Seed
from lineage_core.services.comparison.edition import Edition
from lineage_core.services.comparison.recipes import Piece
from lineage_core.store import CatalogColumn


class Version:
    def __init__(self, edition: Edition, asset: Asset) -> None:
        self.edition, self.asset = edition, asset
        self.statements = list(map(edition.statement, sorted(edition.making(asset))))
        self.writers = list(map(edition.statement, edition.writers.get(asset.id, ())))
        fold, columns = edition.store.fold, edition.store.columns.of(asset)
        self.declared: dict[str, CatalogColumn] = {fold(each.name): each for each in columns if each.declared}
        self.columns = {fold(name): name for name in (*(c.name for c in self.declared.values()), *self._written())}

    @property
    def name(self) -> str:
        return self.edition.label(self.asset.id)

    def _written(self) -> Iterator[str]:
        for flow in (each.walk.flow for each in self.writers if each.walk):
            for slot in flow.slots:
                relation = flow.relations[slot.relation]
                if slot.name and not slot.assumed and (relation.part, relation.name) == (Part.OUTPUT, self.asset.id):
                    yield slot.name

    def seed(self, because: str, grain: Grain = Grain.TABLE, column: str | None = None) -> Seed:
        node = column_node(self.edition.store, self.asset, column) if column else Node(self.asset, grain, start=True)
        return Seed(self.edition, node, because)

    def source_columns(self, pieces: Iterable[Piece]) -> dict[Hashable, tuple[str, str]]:
        """The asset's id and the name of each column that the pieces read, by a key that both sides share."""
        sources = ((asset, column) for piece in pieces for asset, column, _ in piece.sources if column)
        return {(self.edition.keys[a], self.edition.store.fold(column)): (a, column) for a, column in sources}

    @cached_property
    def _lines(self) -> set[str]:
        return {line for each in self.statements for line in self.edition.code.lines(each.passage)}

    def without_lines_of(self, other: Version, pieces: Iterable[Piece]) -> list[Piece]:
        def stands(passage: Passage) -> bool:
            return passage.excerpt.text is None and other._lines.issuperset(self.edition.code.lines(passage))

        return [piece for piece in pieces if not all(stands(p) and not p.is_sparse for p in piece.passages)]
