"""Queries about operations, and the evidence that they give."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import msgspec

from lineage_core.model import Asset, Evidence, Excerpt, Mode, Proof, Span
from lineage_core.model.ids import operation_id
from lineage_core.model.secrets import mask_secrets
from lineage_core.store.packing import unpacked
from lineage_core.store.records import READ, StoredOperation
from lineage_core.store.sql import AMONG, among, details_from

_SPAN = msgspec.msgpack.Decoder(Span)
_masked = lru_cache(maxsize=4096)(mask_secrets)


class OperationQueries:
    """What `Store.operations` offers."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._operation = lru_cache(maxsize=1024)(self._load_operation)
        self._source = lru_cache(maxsize=1024)(self._load_source)

    def _load_operation(self, row: int) -> Any:
        return self._connection.execute(
            "SELECT o.program, f.label, o.ordinal, o.kind, o.routine, o.run, o.span"
            " FROM operations o JOIN files f ON f.id = o.program WHERE o.row = ?",
            (row,),
        ).fetchone()

    def _load_source(self, program: int, position: int) -> Any:
        return self._connection.execute(
            "SELECT root, path, sha256, encoding FROM sources WHERE program = ? AND position = ?", (program, position)
        ).fetchone()

    def _place(self, program: int, span: Span) -> tuple[str, str, int, int, str, str, int, int, str | None, int]:
        root, path, sha256, encoding = self._source(program, span.source)
        return root, path, span.start_line, span.end_line, sha256, encoding, span.start, span.end, span.text, span.cell

    def evidence(self, proofs: Iterable[Proof]) -> list[Evidence]:
        """The file, lines and hash that each proof points to."""
        return [self._evidence(proof) for proof in proofs]

    def ids(self, rows: Iterable[int]) -> list[str]:
        """The ids of these operations, once each, in the order of programs and of statements within them."""
        places = sorted(self._operation(row)[1:3] for row in set(rows))
        return [operation_id(label, ordinal + 1) for label, ordinal in places]

    def _evidence(self, proof: Proof) -> Evidence:
        program, label, ordinal, kind, routine, run, encoded = self._operation(proof.operation)
        whole = _SPAN.decode(unpacked(encoded))
        span = proof.span or whole
        calls = span.via or whole.via
        # A macro condition inside a step bears on the step as a whole, but not on each of its other lines.
        outer = whole.under if span is whole else tuple(test for test in whole.under if not _is_inside(test, whole))
        return Evidence(
            *self._place(program, span),
            operation=operation_id(label, ordinal + 1),
            kind=kind,
            program=self._source(program, 0)[1],
            routine=_masked(routine),
            run=run,
            line=proof.line,
            via=tuple((_masked(call.label), Excerpt(*self._place(program, call.span))) for call in calls),
            under=tuple(Excerpt(*self._place(program, test)) for test in dict.fromkeys(outer + span.under)),
        )

    def all(self, *, masked: bool = True) -> Iterator[StoredOperation]:
        """Every operation with its inputs and outputs, in the order of programs and of statements within them."""
        members: dict[tuple[int, bool], dict[str, None]] = defaultdict(dict)
        memberships = "SELECT m.operation, m.mode, a.id FROM memberships m JOIN assets a ON a.row = m.asset ORDER BY 3"
        for operation, mode, asset in self._connection.execute(memberships):
            members[operation, mode == READ][asset] = None
        query = "SELECT o.row, o.details FROM operations o JOIN files f ON f.id = o.program ORDER BY f.label, o.ordinal"
        for row, details in self._connection.execute(query):
            inputs, outputs = list(members.pop((row, True), ())), list(members.pop((row, False), ()))
            attributes = details_from(details, masked=masked)
            yield StoredOperation(row, self._evidence(Proof(row)), inputs, outputs, attributes)

    def count(self) -> int:
        """How many operations are stored."""
        return int(self._connection.execute("SELECT count(*) FROM operations").fetchone()[0])

    def details(self, proof: Proof, *, masked: bool = True) -> dict[str, Any]:
        """Whatever else its source says about a proof's operation. Credentials are masked unless `masked` is false."""
        query = "SELECT details FROM operations WHERE row = ?"
        (details,) = self._connection.execute(query, (proof.operation,)).fetchone()
        return details_from(details, masked=masked)

    def writing(self, asset: Asset, limit: int = 100) -> list[tuple[Mode, Proof]]:
        """The operations that create, fill, change or drop an asset, including those that draw no edge."""
        rows = self._connection.execute(
            f"SELECT mode, operation FROM memberships WHERE asset = ? AND mode != '{READ}' ORDER BY operation LIMIT ?",
            (asset.row, limit),
        )
        return [(Mode(mode), Proof(operation)) for mode, operation in rows]

    def read_by_queries(self, assets: Iterable[Asset]) -> set[int]:
        """The rows of those assets that `only_reading` has anything for."""
        rows = self._connection.execute(
            "SELECT DISTINCT m.asset FROM memberships m JOIN operations o ON o.row = m.operation"
            f" WHERE m.asset {AMONG} AND m.mode = '{READ}' AND o.read_only",
            (among({asset.row for asset in assets}),),
        )
        return {row for (row,) in rows}

    def only_reading(self, asset: Asset, limit: int = 100) -> list[Proof]:
        """The queries that read an asset and write nothing."""
        rows = self._connection.execute(
            "SELECT m.operation FROM memberships m JOIN operations o ON o.row = m.operation"
            f" WHERE m.asset = ? AND m.mode = '{READ}' AND o.read_only LIMIT ?",
            (asset.row, limit),
        )
        return [Proof(operation) for (operation,) in rows]


def _is_inside(part: Span, whole: Span) -> bool:
    return part.source == whole.source and whole.start_line < part.start_line <= whole.end_line
