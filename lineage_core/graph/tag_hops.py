"""What the statements that read a column do with its value, with each way through them kept apart.

An ordinary hop sums up all the ways from one column to another. That would not do here: `sha256(email) || email` has
one way that masks and one that does not, and only the second says what the result holds.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from lineage_core.graph.columns import ColumnLineage
from lineage_core.graph.nodes import Grain, Hop, Node
from lineage_core.linking.flow_walk import Position
from lineage_core.model import ALL, Asset, Certainty, Direction, Effect, Proof, compose
from lineage_core.model.flow import Part, ProgramPosition
from lineage_core.model.regexes import lazy_regex
from lineage_core.store import Store


class Exposure(StrEnum):
    """How a tagged value arrives, the most revealing first. A route is as late in this order as its latest step."""

    COPIED = "copied"
    TRANSFORMED = "transformed"
    UNKNOWN = "unknown"
    """Through a step that does not say which columns it takes, so the value may or may not be there."""
    AGGREGATED = "aggregated"
    MASKED = "masked"

    def then(self, later: Exposure) -> Exposure:
        """Of two steps in a row.

        >>> Exposure.MASKED.then(Exposure.COPIED).value
        'masked'
        """
        return later if _ORDER[later] > _ORDER[self] else self


_UNMASKING = lazy_regex(r"decrypt|decipher|detoken|unmask|unprotect|re_?identif|de_?anonym|de_?pseudonym")
"""In the name of a function that gives back what another has hidden."""
_ORDER = {exposure: position for position, exposure in enumerate(Exposure)}
_EXPOSURES = {
    None: Exposure.UNKNOWN,
    Effect.IDENTITY: Exposure.COPIED,
    Effect.TRANSFORMATION: Exposure.TRANSFORMED,
    Effect.AGGREGATION: Exposure.AGGREGATED,
}


class ValueHop(NamedTuple):
    """One way in which a statement puts a column's value into another column."""

    hop: Hop
    exposure: Exposure
    functions: tuple[str, ...] = ()
    """Those on the way, in the order that they are applied."""
    unmasks: bool = False
    """One of them, such as `aes_decrypt`, undoes any mask before it."""

    def after(self, earlier: Exposure) -> Exposure:
        """How a value leaves this hop, given how it arrived."""
        is_revealed = self.unmasks and earlier is Exposure.MASKED
        return (Exposure.TRANSFORMED if is_revealed else earlier).then(self.exposure)


class ValueUses(NamedTuple):
    """All that is done with one column."""

    values: list[ValueHop]
    deciding: list[Hop]
    """To the rows that it filters, joins, groups or sorts, and the values that it only chooses."""
    queries: list[Proof]
    """Those that read it and write nothing."""
    cut_short: bool
    reads: int
    """How many places that read it were looked into."""


class _Way(NamedTuple):
    position: Position
    effect: Effect | None
    is_masked: bool
    unmasks: bool
    certainty: Certainty
    proofs: tuple[Proof, ...]
    functions: tuple[str, ...]


class TagHops:
    """Finds and keeps each column's uses, so that several tags share the work."""

    def __init__(self, store: Store, masking: Collection[str], max_operations: int) -> None:
        """`masking` has names and globs of functions, in lower case."""
        self._store = store
        self._lineage = ColumnLineage(store, follow_writers=True, max_operations=max_operations)
        self._flows = self._lineage.flows
        # A call is known by its own name, whichever schema or module it is in.
        globs = [name.rpartition(".")[2] for name in masking]
        self.masks = cache(lambda function: any(fnmatchcase(function, glob) for glob in globs))
        self._known: dict[Hashable, ValueUses] = {}
        self._taken_whole = cache(self._load_taken_whole)
        self._namesakes = cache(self._load_namesakes)

    def uses(self, node: Node) -> ValueUses:
        """What is done with a column. Where a name could mean its table, that counts too, marked ambiguous."""
        if node.followed:
            return self._find_with_namesakes(node)
        key = node.key, node.start
        if key not in self._known:
            self._known[key] = self._find_with_namesakes(node)
        return self._known[key]

    def _find_with_namesakes(self, node: Node) -> ValueUses:
        found = self._find(node, Certainty.STATED)
        for asset in self._namesakes(node.asset) if node.asset.ambiguous or node.asset.downstream_gaps else ():
            more = self._find(replace(node, asset=asset, version=None, followed=None), Certainty.AMBIGUOUS)
            lists = found.values + more.values, found.deciding + more.deciding, found.queries + more.queries
            found = ValueUses(*lists, found.cut_short or more.cut_short, found.reads + more.reads)
        return found

    def _find(self, node: Node, certainty: Certainty) -> ValueUses:
        entries, cut_short = self._lineage.reads(node)
        found = ValueUses([], [], [], cut_short, len(entries))
        for entry, program_position in entries.items():
            walk = self._flows.walk(entry.operation)
            # A table's known columns are tagged one by one, so that each can be cleared.
            if node.start and node.column == ALL != walk.name(entry):
                continue
            if walk.writes:
                self._add_ways(found, entry, program_position, certainty)
            else:
                found.queries.append(walk.place(entry))
        for neighbour, proof in self._taken_whole(node.asset) if node.asset.dependants else ():
            whole = Node(self._flows.asset(neighbour), Grain.COLUMN, ALL, ALL)
            found.values.append(ValueHop(Hop(whole, (proof,), max(certainty, Certainty.INFERRED)), Exposure.UNKNOWN))
        return found

    def _add_ways(self, found: ValueUses, entry: Position, where: ProgramPosition, certainty: Certainty) -> None:
        for way in self._ways_out(entry, certainty):
            proofs = tuple(dict.fromkeys(way.proofs)) or (Proof(entry.operation),)
            for end in self._flows.nodes_at(way.position, where):
                target = replace(end, fields=frozenset([way.position.field])) if way.position.field else end
                hop = Hop(target, proofs, way.certainty, frozenset([way.effect]))
                if end.grain is Grain.ROWS or way.effect not in _EXPOSURES:
                    found.deciding.append(hop)
                else:
                    exposure = Exposure.MASKED if way.is_masked else _EXPOSURES[way.effect]
                    if exposure is Exposure.UNKNOWN:  # That already says that any column may be the one.
                        hop = replace(hop, certainty=max(certainty, Certainty.INFERRED))
                    found.values.append(ValueHop(hop, exposure, way.functions, way.unmasks))

    def _ways_out(self, entry: Position, certainty: Certainty) -> Iterator[_Way]:
        """The shortest way of each kind to each output. There are few kinds, however many ways there are."""
        walk = self._flows.walk(entry.operation)
        ways, seen = [_Way(entry, None, False, False, certainty, (), ())], set()
        for way in ways:
            for move in walk.moves(way.position, Direction.DOWNSTREAM):
                is_masked, unmasks = way.is_masked, way.unmasks
                for function in move.functions:
                    if _UNMASKING.search(function):
                        is_masked, unmasks = False, True
                    elif self.masks(function):
                        is_masked = True
                effect = compose(way.effect, move.effect)
                kind = move.to, effect, is_masked, unmasks, max(way.certainty, move.certainty)
                if kind in seen or move.effect is Effect.REFERENCE:
                    continue
                seen.add(kind)
                further = _Way(*kind, way.proofs + move.proofs, way.functions + move.functions)
                if walk.relation(move.to).part is Part.OUTPUT:
                    yield further
                else:
                    ways.append(further)

    def _load_taken_whole(self, asset: Asset) -> list[tuple[str, Proof]]:
        """What is made from an asset by steps with no column facts, such as a dashboard's or a ledger's."""
        return self._store.columns.edges_without_columns(asset, Direction.DOWNSTREAM)

    def _load_namesakes(self, asset: Asset) -> list[Asset]:
        """The ambiguous names that could mean a table, or the tables that an ambiguous name could mean."""
        pairs = (
            (other, *sorted((asset, other), key=lambda side: not side.ambiguous))
            for other in self._store.assets.ending_like(asset.name)
            if other.ambiguous != asset.ambiguous and not (other.temporary or asset.temporary)
        )
        fold = self._store.fold
        return [other for other, short, full in pairs if fold(f".{full.name}").endswith(fold(f".{short.name}"))]
