"""Following one tag downstream from all its columns at once."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from lineage_core.graph import Gaps, Hop, Node, Step
from lineage_core.graph.nodes import named_effects
from lineage_core.graph.revisits import Revisits
from lineage_core.graph.tag_hops import Exposure, TagHops, ValueHop, ValueUses
from lineage_core.model import Certainty, Completeness, Direction, Effect, Proof
from lineage_core.model.tags import TagRule
from lineage_core.model.wording import counted
from lineage_core.services.questions.sensitive.rules import TaggedColumn, Tagging

_MOST_STEPS = 50
"""With whole routes, the answer for a long chain would grow with the square of its length."""
_OUTLET_KINDS = ("file", "exposure", "dashboard", "report", "topic")


@dataclass(frozen=True, eq=False)
class TagStep:
    """The last step of a route from a tagged column."""

    source: Node
    hop: Hop
    exposure: Exposure
    """What this step alone does to the value."""
    functions: tuple[str, ...]
    before: TagStep | None = field(repr=False)

    @property
    def step(self) -> Step:
        """The same as an ordinary step, for reports and pages."""
        return Step(self.source, self.hop.node, self.hop)


@dataclass
class TagPlace:
    """A column that a tagged value reaches. Its route is the shortest that does not mask, if there is such a one."""

    node: Node
    origin: TaggedColumn
    last: TagStep
    distance: int
    exposure: Exposure
    certainty: Certainty
    """These five are of that route. Of two such routes, one that the code states comes before a shorter guess."""
    exposures: set[Exposure]
    """Of all its routes."""

    @property
    def is_masked(self) -> bool:
        """True only if every route passes a masking function."""
        return self.exposure is Exposure.MASKED

    @property
    def is_outlet(self) -> bool:
        """Whether the data leaves the database here: it is a file, a dashboard or the like."""
        asset = self.node.asset
        return asset.id.startswith(("file:", "sha256:")) or any(kind in asset.kind.lower() for kind in _OUTLET_KINDS)

    @property
    def how(self) -> list[Exposure]:
        """The ways in which it arrives, the most revealing first. A mask counts only if no route goes round it."""
        unmasked = [exposure for exposure in Exposure if exposure in self.exposures - {Exposure.MASKED}]
        return unmasked or [Exposure.MASKED]

    @property
    def route(self) -> list[TagStep]:
        """From the tagged column to here. Of a very long one, only the last steps."""
        steps = [self.last]
        while steps[-1].before and len(steps) < _MOST_STEPS:
            steps.append(steps[-1].before)
        return steps[::-1]


@dataclass(frozen=True)
class TagUse:
    """A use of a tagged value that passes no tag on: it filters, joins or chooses, or a query reads it."""

    source: Node
    target: Node | None
    """None for a query that writes nothing."""
    effects: tuple[Effect, ...]
    proofs: tuple[Proof, ...]
    is_masked: bool
    """The source has the value only in masked form."""


@dataclass(frozen=True)
class TagSpread:
    """All that became of one tag."""

    tag: str
    tagged: list[TaggedColumn]
    places: list[TagPlace]
    """Files and dashboards, then tables, then temporary assets. Within each: unmasked first, and nearest first."""
    cleared: list[tuple[Node, TagRule]]
    """Where a setting ended the tag. These are not among `tagged` and `places`."""
    uses: list[TagUse]
    steps: list[Step]
    """Every hop that was followed."""
    completeness: Completeness

    @property
    def unmasked(self) -> list[TagPlace]:
        """The places that some route reaches without passing a masking function."""
        return [place for place in self.places if not place.is_masked]

    @property
    def sentence(self) -> str:
        """Such as "pii is on 1 column and reaches 5 columns in 3 tables; 1 masked"."""
        start = f"{self.tag} is on {counted(len(self.tagged), 'column')}"
        if not self.places:
            clauses = [f"{start} and reaches no {'other' if self.completeness.complete else 'known'} column"]
        else:
            at_least = "at least " if self.completeness.cut_short else ""
            assets = counted(len({place.node.asset.id for place in self.places}), "asset")
            clauses = [f"{start} and reaches {at_least}{counted(len(self.places), 'column')} in {assets}"]
        outlets = len({place.node.asset.id for place in self.unmasked if place.is_outlet})
        if outlets:
            clauses.append(f"unmasked in {counted(outlets, 'file or dashboard', 'files or dashboards')}")
        counts = {"masked": len(self.places) - len(self.unmasked), "cleared": len(self.cleared)}
        clauses += [f"{count:,} {what}" for what, count in counts.items() if count]
        if self.uses:
            clauses.append(counted(len(self.uses), "other use"))
        return "; ".join([*clauses, *self.completeness.doubts])


class _Visit(NamedTuple):
    node: Node
    origin: TaggedColumn
    last: TagStep | None
    distance: int
    exposure: Exposure
    certainty: Certainty


def spread(tagging: Tagging, hops: TagHops, gaps: Gaps, max_nodes: int) -> TagSpread:
    """Every writer and every reading of an ambiguous name is followed. `max_nodes` limits the places."""
    return _Spreading(tagging, hops, max_nodes).run(gaps)


class _Spreading:
    """A breadth-first search, in which a column is visited once for each way that a value can arrive."""

    def __init__(self, tagging: Tagging, hops: TagHops, max_nodes: int) -> None:
        self._tagging, self._hops, self._max_nodes = tagging, hops, max_nodes
        self._places: dict[Hashable, TagPlace] = {}
        self._cleared: dict[Hashable, tuple[Node, TagRule]] = {}
        self._expanded: dict[Hashable, Node] = {}
        self._revisits = Revisits()
        self._found: list[tuple[Node, ValueUses]] = []
        self._seen: set[Hashable] = set()
        self._steps: list[Step] = []
        self._cut_short = False
        self._tagged = {c.node.subject: c for c in tagging.columns if not self._ends_at(c.node)}
        self._queue = deque(
            _Visit(column.node, column, None, 0, Exposure.COPIED, Certainty.STATED) for column in self._tagged.values()
        )

    def run(self, gaps: Gaps) -> TagSpread:
        while self._queue:
            self._visit(self._queue.popleft())
        # A column that has the tag itself is not made safe by what is hashed into it.
        places = [place for key, place in self._places.items() if not (place.is_masked and key in self._tagged)]
        places.sort(key=_urgency)
        passed = gaps.judge(self._expanded.values(), Direction.DOWNSTREAM, cut_short=self._cut_short)
        return TagSpread(
            self._tagging.tag,
            list(self._tagged.values()),
            places,
            list(self._cleared.values()),
            self._other_uses(),
            self._steps,
            Completeness(tuple(self._tagging.unmatched)) | passed,
        )

    def _ends_at(self, node: Node) -> bool:
        if clearance := self._tagging.clearances.get(node.subject):
            self._cleared[node.subject] = node, clearance
        return clearance is not None

    def _visit(self, visit: _Visit) -> None:
        asked = self._revisits.marked(visit.node, (visit.exposure, visit.certainty))
        uses = self._hops.uses(asked)
        key = visit.node.key, visit.node.start
        if asked.followed or key not in self._expanded:
            self._expanded.setdefault(key, visit.node)
            self._found.append((visit.node, uses))
            self._revisits.note(asked, uses.reads)
            self._cut_short |= uses.cut_short
            self._steps += [Step(visit.node, value.hop.node, value.hop) for value in uses.values]
        for value in uses.values:
            if not self._ends_at(value.hop.node):
                self._follow(visit, value)

    def _follow(self, visit: _Visit, value: ValueHop) -> None:
        node, exposure = value.hop.node, value.after(visit.exposure)
        certainty = max(visit.certainty, value.hop.certainty)
        if (state := (node.key, exposure, certainty)) in self._seen:
            return
        self._seen.add(state)
        last = TagStep(visit.node, value.hop, value.exposure, value.functions, visit.last)
        arrival = _Visit(node, visit.origin, last, visit.distance + 1, exposure, certainty)
        known = self._places.get(node.subject)
        if known is None and len(self._places) >= self._max_nodes:
            self._cut_short = True
            return
        exposures = known.exposures if known else set()
        exposures.add(exposure)
        if known is None or (exposure is Exposure.MASKED, certainty) < (known.is_masked, known.certainty):
            place = TagPlace(node, visit.origin, last, arrival.distance, exposure, certainty, exposures)
            self._places[node.subject] = place
        self._queue.append(arrival)

    def _other_uses(self) -> list[TagUse]:
        by_ends: dict[Hashable, list[TagUse]] = defaultdict(list)
        for node, uses in self._found:
            if not (uses.deciding or uses.queries):
                continue
            is_masked = node.subject not in self._tagged and self._places[node.subject].is_masked
            filled = {value.hop.node.subject for value in uses.values}
            for hop in uses.deciding:
                if hop.node.subject not in filled:
                    use = TagUse(node, hop.node, named_effects(hop.effects), hop.proofs, is_masked)
                    by_ends[node.subject, hop.node.subject].append(use)
            for query in uses.queries:
                by_ends[node.subject, query.operation].append(TagUse(node, None, (), (query,), is_masked))
        return sorted(map(_as_one, by_ends.values()), key=lambda use: (use.target is not None, use.is_masked))


def _urgency(place: TagPlace) -> tuple[bool, bool, bool, int, str]:
    return not place.is_outlet, place.node.asset.temporary, place.is_masked, place.distance, place.node.label


def _as_one(uses: list[TagUse]) -> TagUse:
    """Of the uses between one pair of ends."""
    effects = named_effects(effect for use in uses for effect in use.effects)
    return replace(
        uses[-1], effects=effects, proofs=tuple(dict.fromkeys(proof for use in uses for proof in use.proofs))
    )
