"""What every query walks: nodes, the hops between them, and the reasons to stop."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

import msgspec
from msgspec.structs import force_setattr, replace

from lineage_core.model import Asset, Bearing, Boundary, Certainty, Direction, Effect, Proof
from lineage_core.model.flow import ProgramPosition

_EFFECTS = tuple(Effect)
"""An enumeration is slow to go through."""


class Grain(StrEnum):
    """What a node stands for: a whole asset, one of its columns, or its rows."""

    TABLE = "table"
    COLUMN = "column"
    ROWS = "rows"
    """Which rows an asset has, and their order."""


class ScopePlace(msgspec.Struct, frozen=True):
    """A column inside an operation, between its inputs and its outputs."""

    label: str
    operation: int
    slot: int
    program_position: ProgramPosition
    unknown: bool = False
    """The column is named in the operation, but no source is known to have it."""


@dataclass(eq=False)
class Followed:
    """What a search has followed from one column, over all its versions. Each number has a bit for each use."""

    uses: int = 0
    leading_on: int = 0
    """Those that gave a hop, other than to rows that they only copy from a plain source."""
    idle: int = 0
    """Those that were followed from a version with no such hop. Only then do the copied rows have hops."""
    copying: int = 0
    """Those of `idle` that gave one."""
    narrowing: int = 0
    """Those of `idle` that lead on only by effects that were not asked for."""
    has_writers: bool = False
    """The search has been told which programs supply the column."""


class Node(msgspec.Struct, frozen=True):
    """A place in a lineage: an asset, one of its columns, its rows, or a column inside a statement."""

    asset: Asset
    """For a node in a scope, the asset that the operation writes."""
    grain: Grain = Grain.TABLE
    column: str | None = None
    column_key: str = ""
    scope: ScopePlace | None = None
    version: ProgramPosition | None = None
    """The read or write by which it was reached, where its program's order matters."""
    start: bool = False
    """The user asked about this column, so its table's row effects count as its own."""
    only_referenced: bool = False
    """It was reached by a `reference`, which goes no further."""
    fields: frozenset[tuple[str, ...]] = frozenset()
    """The fields of a structured column that were reached. Empty for the whole column."""
    followed: Followed | None = None
    """Set by a search that only wants the hops that it has not had from other versions. See `graph.revisits`."""

    def __post_init__(self) -> None:
        if type(self.grain) is not Grain:
            force_setattr(self, "grain", Grain(self.grain))

    @property
    def subject(self) -> Hashable:
        """What it is to a user, whichever version is meant."""
        scope = self.scope and (self.scope.operation, self.scope.slot)
        return self.asset.id, self.grain, self.column_key, scope

    @property
    def key(self) -> Hashable:
        """A route that comes back to a key is a cycle."""
        return self.subject, self.version, self.only_referenced, self.fields

    @property
    def label(self) -> str:
        """What people call it, such as `sales.orders.total` or `rows of sales.orders`."""
        owner = self.scope.label if self.scope else self.asset.name
        if self.grain is Grain.ROWS:
            return f"rows of {owner}"
        return owner if self.column is None else f"{owner}.{self.column}"

    @property
    def address(self) -> str:
        """A name that finds this asset or column again."""
        return f"{self.asset.id}.{self.column}" if self.column and not self.scope else self.asset.id


class Hop(msgspec.Struct, frozen=True):
    """A step to a neighbouring node, with its effects and its proof."""

    node: Node
    proofs: tuple[Proof, ...]
    """In the order that data flows."""
    certainty: Certainty = Certainty.STATED
    effects: frozenset[Effect | None] = frozenset([None])
    """None alone for a hop between tables, for rows that are handed on, and where the effect is unknown."""
    through: tuple[str, ...] = ()
    """The temporary assets that were contracted into it."""

    def joined(self, other: Hop) -> Hop:
        """Two ways to one node as one hop, which is as certain as the better."""
        return joined_hops([self, other])


def joined_hops(hops: Sequence[Hop]) -> Hop:
    """As `Hop.joined`, for any number. To join them two at a time would cost the square of that."""
    if len(hops) == 1:
        return hops[0]
    node = hops[0].node
    if any(hop.node.fields != node.fields for hop in hops):
        are_parts = all(hop.node.fields for hop in hops)
        fields = frozenset(field for hop in hops for field in hop.node.fields) if are_parts else frozenset()
        node = replace(node, fields=fields)
    return Hop(
        node,
        tuple(dict.fromkeys(proof for hop in hops for proof in hop.proofs)),
        min(hop.certainty for hop in hops),
        frozenset(effect for hop in hops for effect in hop.effects),
        tuple(dict.fromkeys(name for hop in hops for name in hop.through)),
    )


class Step(msgspec.Struct, frozen=True):
    """A hop with both of its ends, in the order that data flows."""

    source: Node
    target: Node
    hop: Hop

    @classmethod
    def taken(cls, near: Node, hop: Hop, direction: Direction) -> Step:
        """The step that a hop from `near` stands for, turned so that data flows from source to target."""
        return cls(hop.node, near, hop) if Direction(direction) is Direction.UPSTREAM else cls(near, hop.node, hop)


class Branch(msgspec.Struct, frozen=True):
    """One page of a node's hops."""

    hops: tuple[Hop, ...] = ()
    more: int = 0
    """How many follow this page."""
    boundary: Boundary | None = None
    """Set if the node has no hops; or `limit`, beside hops, if a budget cut them short."""
    narrowed: bool = False
    """It has hops with effects that were not asked for."""
    writers: tuple[str, ...] = ()
    """The programs that supply the column, if there are several."""
    passes_over: bool = False
    """Some of those programs were not followed."""
    in_doubt: bool = False
    """A gap that concerns this node in particular may hide more hops."""
    uses: int = 0
    """How many reads or writes of a column were looked into."""


class Lineage(Protocol):
    """Anything that can be walked one hop at a time: tables or columns, in a store or in memory."""

    def expand(self, node: Node, direction: Direction, offset: int = 0, limit: int | None = None) -> Branch:
        """The hops one step from a node, in a stable order."""

    def boundary(self, node: Node, direction: Direction) -> Boundary | None:
        """Why a node has no hops, where that shows without loading any. None if it may have some."""


def merged_steps(steps: Iterable[Step]) -> list[Step]:
    """One for each pair of ends, whichever of their versions are meant."""
    by_ends: dict[Hashable, list[Step]] = {}
    for step in steps:
        by_ends.setdefault((step.source.subject, step.target.subject), []).append(step)
    return list(map(joined_steps, by_ends.values()))


def joined_steps(steps: Sequence[Step]) -> Step:
    """Steps between the same ends as one."""
    return replace(steps[0], hop=joined_hops([step.hop for step in steps]))


def named_effects(effects: Iterable[Effect | None]) -> tuple[Effect, ...]:
    """The known effects among these, once each and always in the same order."""
    return tuple(filter(set(effects).__contains__, _EFFECTS))


def bearings(effects: Iterable[Effect | None], *ends: Node) -> tuple[Bearing, ...]:
    """Rows that are only handed on have no effect of their own, so a route's `ends` count too."""
    present = {Bearing.of(effect) for effect in effects if effect}
    if not present and any(end.grain is Grain.ROWS for end in ends):
        return (Bearing.ROWS,)
    return tuple(bearing for bearing in Bearing if bearing in present)


def page_of(hops: list[Hop], offset: int, limit: int | None) -> tuple[tuple[Hop, ...], int]:
    """A page, and how many hops follow it."""
    end = len(hops) if limit is None else offset + limit
    return tuple(hops[offset:end]), max(0, len(hops) - end)
