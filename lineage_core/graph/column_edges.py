"""Every column edge of a workspace, with the scopes between assets folded into its proofs."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from operator import itemgetter
from tempfile import SpooledTemporaryFile
from typing import IO, TypeAlias

import msgspec

from lineage_core.graph.column_hops import Flows
from lineage_core.linking.flow_walk import FlowWalk, Position
from lineage_core.linking.folding import Move, RouteFolder
from lineage_core.model import ALL, Certainty, Direction, Effect, LineageError, Proof
from lineage_core.model.flow import Part
from lineage_core.store import Store

_SHELF_BYTES_IN_MEMORY = 4_000_000
_FLOWS_KEPT = 16
"""Where no asset is passed through, each flow is needed for a moment only, and a wide one takes megabytes."""


@dataclass
class ColumnEdge:
    """One asset's column bears on another asset's column, or on its rows."""

    source: str
    source_column: str
    """`ALL` stands for whole rows, or for all other columns."""
    target: str
    target_column: str | None
    """None for an effect on the table."""
    certainty: Certainty
    effects: set[Effect]
    proofs: tuple[Proof, ...]
    star_only: bool = False
    """Only a `*` takes the column in, and it reaches no output and decides no row. The statement runs without it,
    so this is no dependency, and no trace follows it."""


_Turn: TypeAlias = tuple[bool, int]
"""When an edge is listed: whether only a star makes it, and the first operation that does."""

_RankedEdge: TypeAlias = tuple[int, ColumnEdge]
"""An edge with its rank among those of its turn."""


def column_edges(
    store: Store, contracted: Collection[str] = frozenset(), operations: Collection[int] | None = None
) -> list[ColumnEdge]:
    """Of all operations, or of those given. `contracted` has the ids of temporary assets to pass through."""
    return list(ColumnEdges(store, contracted, operations))


class ColumnEdges:
    """As `column_edges`, but worked out as they are asked for. Only those into one asset are in memory at a time."""

    def __init__(
        self, store: Store, contracted: Collection[str] = frozenset(), operations: Collection[int] | None = None
    ) -> None:
        self._store, self._contracted = store, contracted
        self._flows = Flows(store) if contracted else Flows(store, _FLOWS_KEPT)
        self._walk = self._flows.walk
        self._operations = list(store.columns.operations_with_flows(operations))
        self._writers: dict[str, list[int]] = {}
        for operation in self._operations:
            relations = store.columns.relations(operation)
            for asset in dict.fromkeys(relation.name for relation in relations if relation.part is Part.OUTPUT):
                self._writers.setdefault(asset, []).append(operation)

    def __iter__(self) -> Iterator[ColumnEdge]:
        """In the order of the operations that first make them. Those that only a star makes come last."""
        first_written = defaultdict(list)
        for asset, writers in self._writers.items():
            first_written[writers[0]].append(asset)
        with _temporary_shelf() as shelf:
            for operation in self._operations:
                due = shelf.take((False, operation))
                for asset in first_written.pop(operation, ()):
                    by_turn = self._by_turn(asset)
                    due += by_turn.pop((False, operation), ())
                    for turn, edges in by_turn.items():
                        shelf.put(turn, edges)
                yield from _in_order(due)
            for operation in self._operations:
                yield from _in_order(shelf.take((True, operation)))

    def into(self, asset: str) -> list[ColumnEdge]:
        """Those whose target has this id, in the same order."""
        return [edge for edges in self._by_turn(asset).values() for _, edge in edges]

    def _by_turn(self, asset: str) -> dict[_Turn, list[_RankedEdge]]:
        """The edges into an asset. Where several operations make one, it has the effects and proofs of all."""
        by_turn: dict[_Turn, list[_RankedEdge]] = defaultdict(list)
        known: dict[tuple[str, str, str | None], ColumnEdge] = {}
        repeats: dict[tuple[str, str, str | None], list[ColumnEdge]] = defaultdict(list)
        fold = self._store.fold
        for operation, rank, edge in self._unmerged(asset):
            ends = edge.source, fold(edge.source_column), edge.target_column and fold(edge.target_column)
            first = known.setdefault(ends, edge)
            if first is edge:
                by_turn[edge.star_only, operation].append((rank, edge))
            elif first.star_only == edge.star_only:
                repeats[ends].append(edge)
        for ends, others in repeats.items():
            first, edges = known[ends], [known[ends], *others]
            first.effects = {effect for edge in edges for effect in edge.effects}
            first.proofs = tuple(dict.fromkeys(proof for edge in edges for proof in edge.proofs))
            first.certainty = min(edge.certainty for edge in edges)
        return by_turn

    def _unmerged(self, asset: str) -> Iterator[tuple[int, int, ColumnEdge]]:
        """Each with its operation and rank. Those of stars come last, so that a dependency takes their place."""
        if asset in self._contracted:
            return
        star_only: list[tuple[int, int, ColumnEdge]] = []
        for operation in self._writers.get(asset, ()):
            walk, folder = self._walk(operation), RouteFolder(self._onward, Direction.UPSTREAM)
            relations = enumerate(walk.flow.relations)
            outputs = {n for n, relation in relations if relation.part is Part.OUTPUT and relation.name == asset}
            for number, slot in enumerate(walk.flow.slots):
                if slot.relation in outputs and not walk.is_fallback(target := Position(operation, number)):
                    for edge in self._folded(folder, target, walk.moves(target, Direction.UPSTREAM)):
                        yield operation, number, edge
            star_only += ((operation, rank, edge) for rank, edge in self._star_only(walk, folder, asset))
        yield from star_only

    def _star_only(self, walk: FlowWalk, folder: RouteFolder[Position], asset: str) -> Iterator[_RankedEdge]:
        uses = ((taken.column, rows) for taken in walk.flow.star_only for rows in taken.rows)
        for rank, (slot, rows) in enumerate(uses):
            target = Position(walk.operation, rows)
            if walk.relation(target).name != asset:
                continue
            source, column = walk.flow.relations[slot.relation].name, slot.name or ALL
            proofs = walk.proofs(slot.span) or (Proof(walk.operation),)
            if source in self._contracted:
                first = [Move(at, Effect.REFERENCE, Certainty.STATED, proofs) for at in self._written(source, column)]
                yield from ((rank, replace(edge, star_only=True)) for edge in self._folded(folder, target, first))
            else:
                effects = {Effect.REFERENCE}
                yield rank, ColumnEdge(source, column, asset, None, Certainty.STATED, effects, proofs, star_only=True)

    def _folded(
        self, folder: RouteFolder[Position], target: Position, first: list[Move[Position]]
    ) -> Iterator[ColumnEdge]:
        walk = self._walk(target.operation)
        asset, column = walk.relation(target).name, walk.name(target)
        for position, arrival in folder.fold(first).items():
            source = self._walk(position.operation)
            relation, effects = source.relation(position), set(filter(None, arrival.effects))
            if effects and relation.part is Part.INPUT:
                proofs = arrival.proofs or (Proof(target.operation),)
                source_column = source.name(position) or ALL
                yield ColumnEdge(relation.name, source_column, asset, column, arrival.certainty, effects, proofs)

    def _onward(self, position: Position) -> list[Move[Position]] | None:
        walk = self._walk(position.operation)
        relation = walk.relation(position)
        if relation.part in (Part.SCOPE, Part.OUTPUT):
            return walk.moves(position, Direction.UPSTREAM)
        if relation.part is Part.INPUT and relation.name in self._contracted:
            written = self._written(relation.name, walk.name(position))
            return [Move(at._replace(field=position.field), None, Certainty.STATED, ()) for at in written]
        return None

    def _written(self, asset: str, column: str | None) -> Iterator[Position]:
        apart = self._flows.apart_from_others(asset, column)
        for writer in self._writers.get(asset, ()):
            yield from self._walk(writer).entries(Part.OUTPUT, asset, column, apart)


def _in_order(edges: Iterable[_RankedEdge]) -> list[ColumnEdge]:
    return [edge for _, edge in sorted(edges, key=itemgetter(0))]


class _Shelf:
    """Keeps edges in a file until their turn comes. Where each table has two writers, that is half of them."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._extents: dict[_Turn, list[tuple[int, int]]] = defaultdict(list)

    def put(self, turn: _Turn, edges: list[_RankedEdge]) -> None:
        start = self._file.seek(0, os.SEEK_END)
        self._extents[turn].append((start, self._file.write(msgspec.msgpack.encode(edges))))

    def take(self, turn: _Turn) -> list[_RankedEdge]:
        edges = []
        for start, size in self._extents.pop(turn, ()):
            self._file.seek(start)
            edges += msgspec.msgpack.decode(self._file.read(size), type=list[_RankedEdge])
        return edges


@contextmanager
def _temporary_shelf() -> Iterator[_Shelf]:
    """Its errors must not pass for those of the file to which the edges are written."""
    try:
        with SpooledTemporaryFile(_SHELF_BYTES_IN_MEMORY) as file:
            yield _Shelf(file)
    except OSError as error:
        advice = "Make room in the folder for temporary files, or set TMPDIR to another."
        raise LineageError(f"A temporary file cannot be written: {error.strerror}. {advice}") from None
