"""The queries that read something changed or affected and write nothing, so that no edge leads to them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from lineage_core.graph import ColumnLineage, Grain, Node
from lineage_core.model import Asset
from lineage_core.reports.diff import AffectedQuery
from lineage_core.services.comparison.edition import Edition


class Queries:
    """They are listed as the new side has them."""

    def __init__(self, new: Edition, most: int) -> None:
        self._new, self._most = new, most
        self._found: dict[int, AffectedQuery] = {}
        self._reading = cache(self._reading_any_of)
        self.truncated = False

    @property
    def listed(self) -> list[AffectedQuery]:
        return sorted(set(self._found.values()), key=lambda each: (each.file, each.start_line, each.reads))

    def add(self, edition: Edition, columns: ColumnLineage, node: Node, because: str) -> None:
        rows = self._reading(edition, node.asset)
        if rows and node.grain is not Grain.TABLE:
            using = {proof.operation for proof in columns.only_reading(node)}
            # A query whose columns are not known may use any.
            rows = [row for row in rows if row in using or not edition.statement(row).walk]
        reads = edition.label(node.asset.id) + f".{node.column}" * bool(node.column)
        for row in rows if edition is self._new else self._surviving(edition, node.asset, rows):
            evidence = self._new.operations[row].evidence
            query = AffectedQuery(evidence.file, evidence.start_line, evidence.end_line, reads, because)
            self._found.setdefault(row, query)

    def _reading_any_of(self, edition: Edition, asset: Asset) -> list[int]:
        proofs = edition.store.operations.only_reading(asset, self._most + 1)
        self.truncated |= len(proofs) > self._most
        return [proof.operation for proof in proofs[: self._most]]

    def _surviving(self, old: Edition, asset: Asset, rows: list[int]) -> Iterator[int]:
        if rows and (now := self._new.assets.get(old.keys.get(asset.id, ""))):
            keys = {old.statement(row).key for row in rows}
            yield from (row for row in self._reading(self._new, now) if self._new.statement(row).key in keys)
