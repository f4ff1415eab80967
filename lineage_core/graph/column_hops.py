"""The hops that lead from a column through the flows of the operations that touch it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache

from msgspec.structs import replace

from lineage_core.graph.nodes import Grain, Hop, Node, ScopePlace, joined_hops
from lineage_core.linking.flow_walk import FlowWalk, Position
from lineage_core.linking.folding import Move, fold_routes
from lineage_core.model import ALL, Asset, Certainty, Direction, Effect, Proof, StoreError
from lineage_core.model.effects import STRENGTH
from lineage_core.model.flow import Part, ProgramPosition, Use
from lineage_core.store import Store
from lineage_core.store.flow_rows import ROWS_KEY

_FILE_IDS = ("file:", "sha256:")
_LINKS_KEPT = 50_000


class _Walks(dict[int, FlowWalk]):
    """The flows that were loaded, by operation. It starts afresh once it has both many flows and many links."""

    def __init__(self, store: Store, most_flows: int) -> None:
        self._store, self._most_flows, self._links = store, most_flows, 0

    def __missing__(self, operation: int) -> FlowWalk:
        # A search may go through thousands of small statements again and again, or through hundreds of wide ones.
        if len(self) >= self._most_flows and self._links >= _LINKS_KEPT:
            self.clear()
            self._links = 0
        walk = self[operation] = FlowWalk(operation, self._store.columns.flow(operation), self._store.fold)
        self._links += 1 + len(walk.flow.links)
        return walk


class Flows:
    """Loads flows, and the assets that they name, as they are needed."""

    def __init__(self, store: Store, kept: int = 512) -> None:
        """`kept` flows stay in memory however wide they are."""
        self.store = store
        self.walk = _Walks(store, kept).__getitem__
        self._edges_without_columns = lru_cache(maxsize=512)(store.columns.edges_without_columns)
        self.asset = lru_cache(maxsize=4096)(self._load_asset)

    def _load_asset(self, asset_id: str) -> Asset:
        if (asset := self.store.assets.get(asset_id)) is None:
            raise StoreError(f"The store {self.store.path} is damaged. Delete it and analyse the sources again.")
        return asset

    def apart_from_others(self, asset: str, column: str | None) -> Collection[str]:
        """The keys of the columns that `ALL` does not stand for, since it is known to be a family such as `mark_*`."""
        if column != ALL:
            return ()
        layout = self.store.columns.layout(self.asset(asset))
        return () if layout.others is None else {self.store.fold(field.name) for field in layout.fields}

    def nodes_at(self, position: Position, program_position: ProgramPosition) -> Iterator[Node]:
        """One node, except where a write by position may have filled columns other than those assumed."""
        walk = self.walk(position.operation)
        relation, name = walk.relation(position), walk.name(position)
        if relation.part not in (Part.INPUT, Part.OUTPUT):
            owner = next(relation.name for relation in walk.flow.relations if relation.part is Part.OUTPUT)
            place = ScopePlace(
                relation.name, position.operation, position.slot, program_position, relation.part is Part.UNKNOWN
            )
            yield replace(self._column(self.asset(owner), name), scope=place)
            return
        asset, names = self.asset(relation.name), [name]
        if walk.is_fallback(position):
            names = [c.name for c in self.store.columns.of(asset) if not walk.has_slot_beside(position, c.name)]
        version = (
            replace(program_position, epoch=relation.epoch, exposed=relation.exposed) if relation.ordered else None
        )
        yield from (replace(self._column(asset, column_name), version=version) for column_name in names)

    def _column(self, asset: Asset, name: str | None) -> Node:
        return Node(asset, Grain.ROWS) if name is None else Node(asset, Grain.COLUMN, name, self.store.fold(name))

    def hops_without_columns(self, node: Node, direction: Direction) -> list[Hop]:
        """A step from file to file, such as a ledger's, has no flow. Any column of one may reach any of the other."""
        name = None if node.grain is Grain.ROWS else ALL
        return _merged(
            Hop(self._column(self.asset(neighbour), name), (proof,), Certainty.INFERRED)
            for neighbour, proof in self.edges_without_columns(node, direction)
        )

    def edges_without_columns(self, node: Node, direction: Direction) -> list[tuple[str, Proof]]:
        """A file's table edges that say nothing of columns, as ids with their proofs. Other nodes have none."""
        is_file = not node.scope and node.asset.id.startswith(_FILE_IDS)
        return self._edges_without_columns(node.asset, direction) if is_file else []

    def has_row_effects(self, rows: Position) -> bool:
        """Whether anything upstream may decide these rows. The rows of a plain source are not worth a hop."""
        walk = self.walk(rows.operation)
        pending, seen = [rows], {rows}
        for position in pending:
            relation = walk.relation(position)
            if relation.part is Part.INPUT and self._is_worked_on(self.asset(relation.name)):
                return True
            for move in walk.moves(position, Direction.UPSTREAM):
                if move.effect is not None:
                    return True
                if move.to not in seen:
                    seen.add(move.to)
                    pending.append(move.to)
        return False

    def _is_worked_on(self, asset: Asset) -> bool:
        if asset.sources or asset.upstream_gaps or asset.ambiguous:
            return True
        return bool(self.store.columns.uses(asset, [ROWS_KEY], [Use.CHANGE], 1))


class HopFinder:
    """Finds one node's hops, and notes what each operation gave."""

    def __init__(
        self, flows: Flows, node: Node, direction: Direction, effects: Collection[Effect], scopes: bool
    ) -> None:
        self._flows, self._direction, self._scopes = flows, direction, scopes
        self._upstream = direction is Direction.UPSTREAM
        self._is_rows = node.grain is Grain.ROWS and not node.scope
        self._takes_references = node.start or not self._upstream
        self._strongest = max((STRENGTH[effect] for effect in effects), default=0)
        self.leading_on: set[int] = set()
        """The operations that gave a hop."""
        self.copying: set[int] = set()
        """Those that only copy rows from a plain source."""
        self.narrowing: set[int] = set()
        """Those in which effects that were not asked for lead further."""

    def hops(self, entries: Mapping[Position, ProgramPosition]) -> list[Hop]:
        """The hops that lead on from a node. `entries` are its places in the flows that touch it."""
        program_positions = {position.operation: program_position for position, program_position in entries.items()}
        first = [move for position in entries for move in self._moves(position)]
        hops: list[Hop] = []
        plain_rows: list[Hop] = []
        for position, arrival in fold_routes(first, self._onward, self._direction).items():
            effects = frozenset(arrival.effects - {None} or arrival.effects)
            is_handed_on = effects == {None} and self._is_upstream_rows(position)
            is_plain = is_handed_on and not self._flows.has_row_effects(position)
            if is_plain and not self._is_rows:
                continue
            proofs = arrival.proofs or (Proof(position.operation),)
            for end in self._flows.nodes_at(position, program_positions[position.operation]):
                fields = frozenset([position.field] if position.field else [])
                end = replace(end, only_referenced=effects == {Effect.REFERENCE}, fields=fields)
                (plain_rows if is_plain else hops).append(Hop(end, proofs, arrival.certainty, effects))
                (self.copying if is_plain else self.leading_on).add(position.operation)
        # Rows that are only copied from a plain source would otherwise pass for a root.
        return _merged(hops or plain_rows)

    def _is_upstream_rows(self, position: Position) -> bool:
        return self._upstream and self._flows.walk(position.operation).name(position) is None

    def _onward(self, position: Position) -> list[Move[Position]] | None:
        relation = self._flows.walk(position.operation).relation(position)
        shown = self._scopes and relation.name and not self._only_hands_rows_on(position)
        return self._moves(position) if relation.part is Part.SCOPE and not shown else None

    def _only_hands_rows_on(self, position: Position) -> bool:
        walk = self._flows.walk(position.operation)
        return walk.name(position) is None and not any(m.effect for m in walk.moves(position, Direction.UPSTREAM))

    def _moves(self, position: Position) -> list[Move[Position]]:
        taken = []
        for move in self._flows.walk(position.operation).moves(position, self._direction):
            if move.effect is Effect.REFERENCE and not self._takes_references:
                continue
            # Upstream, rows that are handed on can lead to nothing but row effects.
            handed_on = move.effect is None and self._is_upstream_rows(move.to)
            if STRENGTH[Effect.FILTER if handed_on else move.effect] <= self._strongest:
                taken.append(move)
            elif not handed_on or self._is_rows or self._flows.has_row_effects(move.to):
                self.narrowing.add(position.operation)
        return taken


def _merged(hops: Iterable[Hop]) -> list[Hop]:
    """One hop for each node: values first, then conditions, row effects, and rows that are handed on."""
    by_node: dict[object, list[Hop]] = {}
    for hop in hops:
        column = replace(hop.node, fields=frozenset()).key if hop.node.fields else hop.node.key
        by_node.setdefault(column, []).append(hop)

    def place(hop: Hop) -> tuple[bool, int, str, str]:
        weakest = min(STRENGTH[effect] for effect in hop.effects)
        return not weakest, max(weakest, STRENGTH[Effect.AGGREGATION]), hop.node.label.casefold(), hop.node.asset.id

    return sorted(map(joined_hops, by_node.values()), key=place)
