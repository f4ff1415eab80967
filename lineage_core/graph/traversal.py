"""Breadth-first traversal within budgets."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field, replace

from lineage_core.graph.nodes import Branch, Grain, Hop, Lineage, Node, Step, named_effects
from lineage_core.graph.revisits import Revisits
from lineage_core.linking.folding import extend
from lineage_core.model import Boundary, Certainty, Direction, Effect, Proof, UsageError

DEFAULT_MAX_NODES = 100_000


@dataclass(slots=True)
class Reached:
    """A node, summed up over all the routes that were found to it."""

    node: Node
    distance: int
    certainty: Certainty
    """That of the best route."""
    routes: set[Effect | None] = field(default_factory=set)
    hops: dict[Hop, None] = field(default_factory=dict)
    """The last hop of each route, nearest first."""
    parent: Reached | None = field(default=None, repr=False)
    """The node before it on a shortest route; None next to the start."""
    boundary: Boundary | None = None
    writers: tuple[str, ...] = ()

    @property
    def effects(self) -> tuple[Effect, ...]:
        """The effects of the routes that lead here from the start."""
        return named_effects(self.routes)

    @property
    def proofs(self) -> tuple[Proof, ...]:
        """The proofs of the hops that arrive here, once each."""
        return tuple(dict.fromkeys(proof for hop in self.hops for proof in hop.proofs))


@dataclass
class Traversal:
    """All that was reached from one node, and whether a limit ended the search."""

    start: Reached
    results: list[Reached]
    """Nearest first. The start is among them only if a route leads back to it."""
    truncated: bool
    narrowed: bool
    """Effects that were not asked for lead further."""
    steps: list[Step] = field(default_factory=list)
    """Every hop that was followed, nearest first."""
    passed_over_writers: bool = False
    revisited: frozenset[Hashable] = frozenset()
    """The subjects with so many versions that `steps` has a hop from some of them only. See `graph.revisits`."""

    @property
    def nodes(self) -> list[Node]:
        """The start and all that was reached."""
        return [self.start.node, *(reached.node for reached in self.results)]

    @property
    def cut_short(self) -> bool:
        """A limit stopped it, or it passed over programs that supply a column."""
        return self.truncated or self.passed_over_writers

    def narrowed_to(self, effects: Collection[Effect]) -> Traversal:
        """Leave out the columns that were passed on the way, but that no route of a wanted effect ends at."""

        def wanted(reached: Reached) -> bool:
            if reached.node.grain is Grain.TABLE or not set(effects).isdisjoint(reached.routes):
                return True
            # A route of unknown effect could have any, and a doubt or a cut must show.
            unknown = None in reached.routes and reached.node.grain is Grain.COLUMN
            return unknown or reached.boundary in (Boundary.AMBIGUOUS, Boundary.UNRESOLVED, Boundary.DEPTH)

        return replace(self, results=list(filter(wanted, self.results)))


def traverse(
    lineage: Lineage,
    start: Node,
    direction: Direction,
    *,
    max_depth: int | None = None,
    max_nodes: int = DEFAULT_MAX_NODES,
    versions_in_full: int = 1,
) -> Traversal:
    """Visit each node that can be reached from `start` once, nearest first. `versions_in_full` is as in `Revisits`."""
    if max_nodes < 1 or (max_depth is not None and max_depth < 1):
        raise UsageError("The limits on depth and on nodes must be at least 1.")
    return _Search(lineage, start, Direction(direction), max_depth, max_nodes, Revisits(versions_in_full)).run()


class _Search:
    """A state is a node with the effect and certainty of a route to it, so there are only a few for each node."""

    def __init__(
        self, lineage: Lineage, start: Node, direction: Direction, depth: int | None, nodes: int, revisits: Revisits
    ) -> None:
        self._lineage, self._direction, self._max_depth, self._max_nodes = lineage, direction, depth, nodes
        self._start = Reached(start, 0, Certainty.STATED)
        self._found: dict[Hashable, Reached] = {}
        self._branches: dict[Hashable, Branch] = {}
        self._seen: set[Hashable] = {(start.key, None, Certainty.STATED)}
        self._open: set[int] = set()
        self._queue = deque([(start, self._start, 0, _NO_EFFECT, Certainty.STATED)])
        self._steps: list[Step] = []
        self._revisits = revisits
        self._revisited: set[Hashable] = set()
        self._truncated = self._narrowed = self._overflowed = False

    def run(self) -> Traversal:
        while self._queue:
            self._visit(*self._queue.popleft())
        if again := self._found.get(self._start.node.subject):
            again.boundary = again.boundary or (None if again.node.version else Boundary.CYCLE)
        results, passed_over = list(self._found.values()), any(b.passes_over for b in self._branches.values())
        revisited = frozenset(self._revisited)
        # A version whose hops are thinned is expanded once for each kind of route, so its steps may repeat.
        steps = list(dict.fromkeys(self._steps)) if revisited else self._steps
        return Traversal(self._start, results, self._truncated, self._narrowed, steps, passed_over, revisited)

    def _visit(self, node: Node, reached: Reached, depth: int, route: Effect | None, certainty: Certainty) -> None:
        at_depth = depth == self._max_depth
        asked = self._revisits.marked(node, (route, certainty))
        branch = None if asked.followed else self._branches.get(node.key)
        is_new = branch is None
        if branch is None:
            branch = self._branches[node.key] = self._expand(asked, 1 if at_depth else self._max_nodes + 1)
            self._revisits.note(asked, branch.uses)
            if asked.followed:
                self._revisited.add(node.subject)
            self._narrowed |= branch.narrowed
            reached.writers = reached.writers or branch.writers
            cut = bool(branch.hops and (branch.more or branch.boundary))
            self._truncated |= cut or (at_depth and bool(branch.hops))
            self._note(reached, Boundary.DEPTH if at_depth and branch.hops else self._stop(node, reached, branch, cut))
        if not at_depth:
            for hop in branch.hops:
                self._follow(hop, reached, depth + 1, route, certainty)
                if is_new and hop.node.subject in self._found:
                    self._steps.append(Step.taken(node, hop, self._direction))

    def _expand(self, node: Node, limit: int) -> Branch:
        """Once there is no room for more nodes, those that wait are only marked."""
        if self._overflowed:
            return Branch(boundary=self._lineage.boundary(node, self._direction) or Boundary.LIMIT)
        return self._lineage.expand(node, self._direction, limit=limit)

    def _stop(self, node: Node, reached: Reached, branch: Branch, cut: bool) -> Boundary | None:
        if cut or not branch.hops:
            return Boundary.LIMIT if cut else branch.boundary
        if node.grain is Grain.TABLE and not node.asset.cycle:
            return None
        if any(hop.node.key not in self._branches for hop in branch.hops):
            return None
        ahead = {hop.node.key for hop in branch.hops}
        if self._start.node.key in ahead:
            return Boundary.CYCLE
        # To go all the way back from each node would make a long chain cost the square of its length.
        nearest = min(self._found.get(hop.node.subject, reached).distance for hop in branch.hops)
        ancestor: Reached | None = reached
        while ancestor and ancestor.distance >= nearest:
            if ancestor.node.key in ahead:
                return Boundary.CYCLE
            ancestor = ancestor.parent
        return None

    def _note(self, reached: Reached, boundary: Boundary | None) -> None:
        """One version of a column may be a root while another goes on. A doubt or a cut always shows."""
        if boundary is None:
            self._open.add(id(reached))
        if reached.boundary in (None, *_NATURAL_ENDS):
            reached.boundary = None if boundary in _NATURAL_ENDS and id(reached) in self._open else boundary

    def _follow(self, hop: Hop, parent: Reached, depth: int, route: Effect | None, certainty: Certainty) -> None:
        node, certainty = hop.node, max(certainty, hop.certainty)
        if (reached := self._found.get(node.subject)) is None:
            if len(self._found) >= self._max_nodes:
                self._truncated, self._overflowed, parent.boundary = True, True, Boundary.LIMIT
                return
            reached = self._found[node.subject] = Reached(node, depth, certainty)
            reached.parent = None if parent is self._start else parent
        reached.hops[hop] = None
        reached.certainty = min(reached.certainty, certainty)
        for step in hop.effects:
            effect = extend(route, step, self._direction)
            reached.routes.add(effect)
            if (state := (node.key, effect, certainty)) not in self._seen:
                self._seen.add(state)
                self._queue.append((node, reached, depth, effect, certainty))


_NO_EFFECT: Effect | None = None
_NATURAL_ENDS = (Boundary.ROOT, Boundary.TERMINAL)
