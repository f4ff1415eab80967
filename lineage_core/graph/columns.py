"""Column lineage: the index says which operations touch a column, and only their flows are loaded."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from lineage_core.graph.column_hops import Flows, HopFinder
from lineage_core.graph.column_order import OrderedUses, Uses, uses_to_follow
from lineage_core.graph.gaps import Gaps
from lineage_core.graph.nodes import Branch, Grain, Node, page_of
from lineage_core.graph.traversal import DEFAULT_MAX_NODES, Traversal, traverse
from lineage_core.linking.flow_walk import Position
from lineage_core.model import ALL, Asset, Boundary, Direction, Effect, Proof
from lineage_core.model.flow import Part, ProgramPosition
from lineage_core.store import CatalogColumn, Store
from lineage_core.store.flow_rows import ROWS_KEY

_NO_USES = Uses(OrderedUses([], []))


def column_catalog(store: Store, asset: Asset) -> list[CatalogColumn]:
    """An asset's columns: those of its layout, in order, then any others that something reads or writes."""
    return store.columns.of(asset)


def column_node(store: Store, asset: Asset, column: str) -> Node:
    """Where a trace of this column starts."""
    return Node(asset, Grain.COLUMN, column, store.fold(column), start=True)


@dataclass
class ColumnLineage:
    """A `Lineage` whose nodes are columns, read from a store one hop at a time."""

    store: Store
    effects: Collection[Effect] = frozenset(Effect)
    """Steps that would make a route stronger than all of these are not taken."""
    scopes: bool = False
    """Stop at each CTE, subquery and assignment, rather than folding them into the hop's evidence."""
    follow_writers: bool | Collection[str] = False
    """Where several programs supply a column: stop, follow all, or follow those with these labels."""
    max_operations: int = DEFAULT_MAX_NODES
    """How many operations one step may look into."""

    def __post_init__(self) -> None:
        self.effects = frozenset(map(Effect, self.effects))
        self.flows, self._gaps = Flows(self.store), Gaps(self.store)
        self._ordered_uses = lru_cache(maxsize=256)(partial(OrderedUses.load, self.store, most=self.max_operations))

    def boundary(self, node: Node, direction: Direction) -> Boundary | None:
        """Why a node has no hops, where that shows without loading any. None if it may have some."""
        direction = Direction(direction)
        if node.only_referenced:
            return Boundary.TERMINAL
        if node.scope or node.start:
            return Boundary.UNRESOLVED if node.scope and node.scope.unknown else None
        uses = self._uses(node, direction)
        if uses.chosen or self.flows.edges_without_columns(node, direction):
            return None
        return Boundary.AMBIGUOUS if uses.rivals else self._gaps.dead_end(node, direction)

    def expand(self, node: Node, direction: Direction, offset: int = 0, limit: int | None = None) -> Branch:
        """One page of the hops that are one step from a column."""
        direction = Direction(direction)
        if node.only_referenced or (node.scope and node.scope.unknown):
            return Branch(boundary=self.boundary(node, direction))
        uses = _NO_USES if node.scope else self._uses(node, direction)
        if uses.rivals and not uses.chosen:
            return Branch(boundary=Boundary.AMBIGUOUS, writers=uses.writers, passes_over=True)
        followed = node.followed
        if followed:
            uses = uses.new_to(followed)
        entries, cut_short = _in_fields(self._entries(node, direction, uses), node), uses.among.cut_short
        if node.start and direction is Direction.UPSTREAM:
            rows = Node(node.asset, Grain.ROWS)
            deciding = self._uses_deciding(rows, uses)
            entries |= self._entries(rows, direction, deciding)
            cut_short |= deciding.among.cut_short
        finder = HopFinder(self.flows, node, direction, self.effects, self.scopes)
        hops = finder.hops(entries) + self.flows.hops_without_columns(node, direction)
        narrowed = bool(finder.narrowing)
        boundary = None if hops else self._gaps.dead_end(node, direction)
        # Downstream, `terminal` would be an all-clear. Upstream, a value with no source is a root whatever its rows.
        hides_more = narrowed and (boundary is Boundary.TERMINAL or (not hops and node.grain is Grain.ROWS))
        if cut_short or hides_more:
            boundary = Boundary.LIMIT
        in_doubt = not node.scope and self._gaps.concern(node, direction)
        page, more = page_of(hops, offset, limit)
        writers = () if followed and followed.has_writers else uses.writers
        if followed:
            uses.note_in(followed, finder)
            followed.has_writers |= bool(writers)
        return Branch(page, more, boundary, narrowed, writers, uses.passes_over, in_doubt, uses.chosen.bit_count())

    def definitions(self, node: Node) -> list[Proof]:
        """The expressions that write a column, constants included, which draw no hop."""
        return self._places(self._entries(node, Direction.UPSTREAM, self._uses(node, Direction.UPSTREAM)))

    def constants(self, node: Node) -> list[Proof]:
        """The expressions behind a column, within the operations that write it, that read no column."""
        reached = list(self._entries(node, Direction.UPSTREAM, self._uses(node, Direction.UPSTREAM)))
        seen, found = set(reached), []
        for position in reached:
            walk = self.flows.walk(position.operation)
            before = dict.fromkeys(move.to for move in walk.moves(position, Direction.UPSTREAM))
            is_written = walk.relation(position).part is not Part.INPUT and walk.place(position).span
            if not before and is_written and walk.name(position) not in (None, ALL):
                found.append(position)
            reached += [earlier for earlier in before if earlier not in seen]
            seen.update(before)
        return self._places(found)

    def only_reading(self, node: Node) -> list[Proof]:
        """The queries that read a column and write nothing."""
        reads = self._entries(node, Direction.DOWNSTREAM, self._uses(node, Direction.DOWNSTREAM))
        known = self._places(read for read in reads if not self.flows.walk(read.operation).writes)
        return known + self.store.columns.queries_without_columns(node.asset, self.max_operations + 1)

    def reads(self, node: Node) -> tuple[dict[Position, ProgramPosition], bool]:
        """Where operations read a column, and whether there are more of them than one step may look into."""
        uses = self._uses(node, Direction.DOWNSTREAM)
        if node.followed:
            uses = replace(uses, chosen=uses.chosen & ~node.followed.uses)
            node.followed.uses |= uses.chosen
        return _in_fields(self._entries(node, Direction.DOWNSTREAM, uses), node), uses.among.cut_short

    def _places(self, positions: Iterable[Position]) -> list[Proof]:
        return list(dict.fromkeys(self.flows.walk(position.operation).place(position) for position in positions))

    def _uses(self, node: Node, direction: Direction) -> Uses:
        key = ROWS_KEY if node.grain is Grain.ROWS else node.column_key
        return uses_to_follow(self._ordered_uses(node.asset, key, direction), node, direction, self.follow_writers)

    def _entries(self, node: Node, direction: Direction, uses: Uses) -> dict[Position, ProgramPosition]:
        """Where the node stands in each flow that is to be followed."""
        if place := node.scope:
            own = Position(place.operation, place.slot)
            carried = self.flows.walk(place.operation).name(own) == ALL != node.column
            return {own._replace(carried=node.column) if carried else own: place.program_position}
        part = Part.OUTPUT if direction is Direction.UPSTREAM else Part.INPUT
        apart = () if node.start else self.flows.apart_from_others(node.asset.id, node.column)
        return {
            position: use.program_position
            for use in uses.followed
            for position in self.flows.walk(use.operation).entries(part, node.asset.id, node.column, apart)
        }

    def _uses_deciding(self, rows: Node, of_column: Uses) -> Uses:
        """What decides a table's rows bears on each column. Only a choice among the column's writers narrows it."""
        follow = self.follow_writers if of_column.rivals else True
        writes = self._ordered_uses(rows.asset, ROWS_KEY, Direction.UPSTREAM)
        return uses_to_follow(writes, rows, Direction.UPSTREAM, follow)


def _in_fields(entries: dict[Position, ProgramPosition], node: Node) -> dict[Position, ProgramPosition]:
    """The same places, for just those fields of a structured column that were reached."""
    if not node.fields:
        return entries
    return {at._replace(field=field): entries[at] for at in entries for field in sorted(node.fields)}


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
