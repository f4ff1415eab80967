"""Column lineage: the index says which operations touch a column, and only their flows are loaded."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from msgspec.structs import replace

from lineage_core.graph.flow_walk import FlowWalk, Position
from lineage_core.graph.folding import Move, fold_routes
from lineage_core.graph.nodes import Branch, Grain, Hop, Node, ScopePlace, dead_end, page_of
from lineage_core.graph.order import sees
from lineage_core.graph.traversal import DEFAULT_MAX_NODES, Traversal, traverse
from lineage_core.model import ALL, Asset, Boundary, Certainty, Direction, Effect, Proof, StoreError
from lineage_core.model.effects import STRENGTH
from lineage_core.model.flow import Moment, Part, Use
from lineage_core.store import CatalogColumn, Store
from lineage_core.store.columns import ROWS_KEY
from lineage_core.store.records import ColumnUse

_WRITES = (Use.ADD, Use.CHANGE, Use.OVERWRITE)
_REFERENCE_ONLY = frozenset([Effect.REFERENCE])


def column_catalog(store: Store, asset: Asset) -> list[CatalogColumn]:
    """An asset's columns: those of its layout, in order, then any others that something reads or writes."""
    return store.columns.of(asset)


def column_node(store: Store, asset: Asset, column: str) -> Node:
    """Where a trace of this column starts."""
    return Node(asset, Grain.COLUMN, column, store.fold(column), start=True)


@dataclass
class ColumnLineage:
    store: Store
    effects: Collection[Effect] = frozenset(Effect)
    """Steps that would make a route stronger than all of these are not taken."""
    scopes: bool = False
    """Stop at each CTE, subquery and assignment, rather than folding them into the hop's evidence."""
    follow_writers: bool | Collection[str] = False
    """Where several programs supply a column: stop, follow all, or follow those with these labels."""
    max_operations: int = 2_000
    """How many operations one step may look into."""
    _strongest: int = field(init=False)

    def __post_init__(self) -> None:
        self._strongest = max((STRENGTH[effect] for effect in self.effects), default=0)
        self._walk = lru_cache(maxsize=512)(lambda op: FlowWalk(op, self.store.columns.flow(op), self.store.fold))
        self._asset = lru_cache(maxsize=4096)(self._load_asset)

    def _load_asset(self, asset_id: str) -> Asset:
        if (asset := self.store.assets.get(asset_id)) is None:
            raise StoreError(f"The store {self.store.path} is damaged. Delete it and analyse the sources again.")
        return asset

    def boundary(self, node: Node, direction: Direction) -> Boundary | None:
        if node.scope and node.scope.unknown:
            return Boundary.UNRESOLVED
        if node.only_referenced:
            return Boundary.TERMINAL
        if node.scope or node.start:
            return None
        uses, writers, _ = self._uses(node, direction)
        if uses:
            return None
        return Boundary.AMBIGUOUS if writers else self._dead_end(node, direction)

    def expand(self, node: Node, direction: Direction, offset: int = 0, limit: int | None = None) -> Branch:
        if node.only_referenced or (node.scope and node.scope.unknown):
            return Branch(boundary=self.boundary(node, direction))
        entries, writers, cut = self._entries(node, direction)
        if writers and not entries:
            return Branch(boundary=Boundary.AMBIGUOUS, writers=writers)
        if node.start and direction is Direction.UPSTREAM:
            rows = Node(node.asset, Grain.ROWS, start=True)
            entries += self._entries(rows, direction, [moment.program for _, moment in entries if writers])[0]
        hops, narrowed = self._hops(node, entries, direction)
        boundary = Boundary.LIMIT if cut or (narrowed and not hops) else None
        return Branch(
            *page_of(hops, offset, limit),
            boundary or (None if hops else self._dead_end(node, direction)),
            narrowed,
            writers,
        )

    def definitions(self, node: Node) -> list[Proof]:
        """The expressions that write a column, constants included, which draw no hop."""
        proofs: list[Proof] = []
        for position, _ in self._entries(node, Direction.UPSTREAM)[0]:
            walk = self._walk(position.operation)
            proofs += walk.proofs(walk.flow.slots[position.slot].span) or [Proof(position.operation)]
        return list(dict.fromkeys(proofs))

    def only_reading(self, node: Node) -> list[Proof]:
        """The queries that read a column and write nothing."""
        proofs: list[Proof] = []
        for position, _ in self._entries(node, Direction.DOWNSTREAM)[0]:
            walk = self._walk(position.operation)
            if all(relation.part is not Part.OUTPUT for relation in walk.flow.relations):
                proofs += walk.proofs(walk.flow.slots[position.slot].span) or [Proof(position.operation)]
        return list(dict.fromkeys(proofs))

    def _dead_end(self, node: Node, direction: Direction) -> Boundary:
        if node.scope:
            return Boundary.ROOT if direction is Direction.UPSTREAM else Boundary.TERMINAL
        # At a source whose layout is unknown, `*` still does not say which column is meant.
        unnamed = node.column == ALL and direction is Direction.UPSTREAM and not node.asset.ambiguous
        return Boundary.UNRESOLVED if unnamed else dead_end(node.asset, direction)

    def _uses(
        self, node: Node, direction: Direction, programs: Collection[str] = ()
    ) -> tuple[list[ColumnUse], tuple[str, ...], bool]:
        """The uses to follow from an asset's column; its writers, if several; and whether a budget cut the uses."""
        keys = [ROWS_KEY] if node.grain is Grain.ROWS else None if node.column == ALL else [node.column_key, ALL]
        query, most = self.store.columns.uses, self.max_operations
        found = query(node.asset, keys, _WRITES if direction is Direction.UPSTREAM else [Use.READ], most + 1)
        overwrites = query(node.asset, [node.column_key], [Use.OVERWRITE], most) if found and node.column else []
        if direction is Direction.DOWNSTREAM:
            reads = [use for use in found[:most] if node.start or sees(node.version, use.moment, overwrites)]
            return reads, (), len(found) > most
        writes = [use for use in found[:most] if sees(use.moment, node.version, overwrites)]
        supplying = [use for use in writes if node.grain is Grain.COLUMN or use.use is Use.ADD]
        writers = tuple(dict.fromkeys(use.moment.program for use in supplying))
        if len(writers) < 2:
            return writes, (), len(found) > most
        chosen = writers if self.follow_writers is True else {*(self.follow_writers or ()), *programs}
        passed_over = set(writers).difference(chosen)
        followed = (
            [] if len(passed_over) == len(writers) else [w for w in writes if w.moment.program not in passed_over]
        )
        return followed, writers, len(found) > most

    def _entries(
        self, node: Node, direction: Direction, programs: Collection[str] = ()
    ) -> tuple[list[tuple[Position, Moment]], tuple[str, ...], bool]:
        """As `_uses`, with each use as a position in its operation's flow."""
        if place := node.scope:
            named = self._walk(place.operation).flow.slots[place.slot].name
            return (
                [
                    (
                        Position(place.operation, place.slot, node.column if named == ALL != node.column else None),
                        place.moment,
                    )
                ],
                (),
                False,
            )
        uses, writers, cut = self._uses(node, direction, programs)
        if node.start and node.grain is Grain.ROWS and writers and not uses:
            # The column itself has one writer, so it is the table's other writers that the user is left to choose.
            uses = self._uses(node, direction, writers)[0]
        part = Part.OUTPUT if direction is Direction.UPSTREAM else Part.INPUT
        moments = {use.operation: use.moment for use in uses}
        entries = [
            (position, moment)
            for operation, moment in moments.items()
            for position in self._walk(operation).entries(part, node.asset.id, node.column)
        ]
        return entries, writers, cut

    def _hops(
        self, node: Node, entries: Sequence[tuple[Position, Moment]], direction: Direction
    ) -> tuple[list[Hop], bool]:
        upstream, narrowed = direction is Direction.UPSTREAM, []
        moments = {position.operation: moment for position, moment in entries}

        def moves(position: Position) -> list[Move[Position]]:
            walk, taken = self._walk(position.operation), []
            for move in walk.moves(position, direction):
                if move.effect is Effect.REFERENCE and upstream and not node.start:
                    continue
                # Upstream, rows that are handed on can lead to nothing but row effects.
                leads_to = Effect.FILTER if upstream and move.effect is None and not walk.name(move.to) else move.effect
                if STRENGTH[leads_to] <= self._strongest:
                    taken.append(move)
                elif leads_to is move.effect or self._has_row_effects(move.to):
                    narrowed.append(move)
            return taken

        def onward(position: Position) -> list[Move[Position]] | None:
            relation = self._walk(position.operation).relation(position)
            return moves(position) if relation.part is Part.SCOPE and not (self.scopes and relation.name) else None

        first = [move for position, _ in entries for move in moves(position)]
        hops = []
        for position, arrival in fold_routes(first, onward, direction).items():
            effects = frozenset(arrival.effects - {None} or arrival.effects)
            handed_on = upstream and effects == {None} and not self._walk(position.operation).name(position)
            if handed_on and not self._has_row_effects(position):
                continue
            end = self._node_at(position, moments[position.operation], effects == _REFERENCE_ONLY)
            hops.append(Hop(end, arrival.proofs or (Proof(position.operation),), arrival.certainty, effects))
        return _merged(hops), bool(narrowed)

    def _has_row_effects(self, rows: Position) -> bool:
        """Whether anything upstream may decide these rows. The rows of a plain source are not worth a hop."""
        walk = self._walk(rows.operation)
        pending, seen = [rows], {rows}
        for position in pending:
            relation = walk.relation(position)
            if relation.part is Part.INPUT and self._is_built(self._asset(relation.name)):
                return True
            for move in walk.moves(position, Direction.UPSTREAM):
                if move.effect is not None:
                    return True
                if move.to not in seen:
                    seen.add(move.to)
                    pending.append(move.to)
        return False

    def _is_built(self, asset: Asset) -> bool:
        changed = self.store.columns.uses(asset, [ROWS_KEY], [Use.CHANGE], 1) if not asset.sources else True
        return bool(changed or asset.upstream_gaps or asset.ambiguous)

    def _node_at(self, position: Position, moment: Moment, only_referenced: bool) -> Node:
        walk = self._walk(position.operation)
        relation, name = walk.relation(position), walk.name(position)
        grain, key = (Grain.ROWS, ROWS_KEY) if name is None else (Grain.COLUMN, self.store.fold(name))
        if relation.part in (Part.INPUT, Part.OUTPUT):
            version = replace(moment, epoch=relation.epoch, exposed=relation.exposed) if relation.ordered else None
            return Node(self._asset(relation.name), grain, name, key, None, version, only_referenced=only_referenced)
        owner = next(each.name for each in walk.flow.relations if each.part is Part.OUTPUT)
        place = ScopePlace(relation.name, position.operation, position.slot, moment, relation.part is Part.UNKNOWN)
        return Node(self._asset(owner), grain, name, key, place)


def _merged(hops: Iterable[Hop]) -> list[Hop]:
    """One hop for each node, the most direct first."""
    by_node: dict[object, Hop] = {}
    for hop in hops:
        if other := by_node.get(hop.node.key):
            proofs = tuple(dict.fromkeys(other.proofs + hop.proofs))
            hop = Hop(other.node, proofs, Certainty(min(other.certainty, hop.certainty)), other.effects | hop.effects)
        by_node[hop.node.key] = hop

    def place(hop: Hop) -> tuple[int, str, str]:
        weakest = min(max(STRENGTH[effect], STRENGTH[Effect.AGGREGATION]) if effect else 9 for effect in hop.effects)
        return weakest, hop.node.label.casefold(), hop.node.asset.id

    return sorted(by_node.values(), key=place)


def trace_columns(
    store: Store,
    asset: Asset,
    column: str,
    direction: Direction = Direction.UPSTREAM,
    *,
    effects: Collection[Effect] = frozenset(Effect),
    scopes: bool = False,
    follow_writers: bool | Collection[str] = False,
    max_depth: int | None = None,
    max_nodes: int = DEFAULT_MAX_NODES,
) -> Traversal:
    """Every column that a column comes from, or that it bears on, with the effects of the routes between them."""
    lineage = ColumnLineage(store, effects, scopes, follow_writers, max_nodes)
    found = traverse(lineage, column_node(store, asset, column), direction, max_depth=max_depth, max_nodes=max_nodes)
    return found.narrowed_to(effects)
