"""The results of `upstream`, `downstream`, `chain`, `impact` and `tree`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Generic, TypeVar

from msgspec.structs import replace

from lineage_core.graph import Gaps, Node, Reached, Step, TreeNode
from lineage_core.graph.nodes import named_effects
from lineage_core.model import Boundary, Certainty, Direction, Effect
from lineage_core.model.constraints import Constraint
from lineage_core.model.wording import counted, listed
from lineage_core.project.arrangement import Arrangement
from lineage_core.project.items import (
    TRACED_COLUMNS,
    AffectedItem,
    Item,
    ProvenStep,
    ReadingQuery,
    TracedItem,
    TreeItem,
    evidence_cells,
    evidence_json,
    load_evidence,
    without_text,
)
from lineage_core.project.result import FrameRow, Result, not_shown_row, why_cut_short
from lineage_core.reports.impact import impact_csv
from lineage_core.reports.places import places
from lineage_core.reports.records import JsonObject, completeness_record, constraint_record
from lineage_core.services.questions.answers import Answer, uses_without_edges
from lineage_core.services.questions.impacts import Impact
from lineage_core.store import Store

ListedItem = TypeVar("ListedItem", bound=TracedItem)


@dataclass(frozen=True, repr=False, kw_only=True)
class _ListResult(Result, Generic[ListedItem]):
    """What a trace and an impact list share."""

    command: str
    root: TracedItem
    """What was asked about."""
    results: list[ListedItem]
    """Nearest first."""
    truncated: bool
    """A limit left some out."""
    queries: list[ReadingQuery]
    """Downstream: the queries that read the root or a result, and write nothing."""
    constraints: list[Constraint]
    """Downstream: the keys, indexes and constraints that name the column, or the foreign keys to the table."""
    sentences: list[str]
    """One for each direction."""

    @property
    def sentence(self) -> str:
        """The sentences of its directions, joined."""
        return ". ".join(self.sentences)

    def _envelope(self, results: list[JsonObject], further: JsonObject) -> JsonObject:
        return {
            "command": f"lineage {self.command}",
            "root": self.root.record(),
            "count": len(results),
            "results": results,
            "truncated": self.truncated,
            **further,
            "queries": evidence_json(query.evidence for query in self.queries),
            "constraints": list(map(constraint_record, self.constraints)),
            **completeness_record(self.completeness),
        }

    def _rows(self) -> Iterator[FrameRow]:
        for item in self.results:
            yield {"row": "result", "direction": item.direction} | item.cells()
        for query in self.queries:
            yield query.cells()
        for constraint in self.constraints:
            what = {"row": "constraint", "distance": 1, "inferred": constraint.inferred, "note": str(constraint)}
            yield what | evidence_cells([constraint.evidence])

    def _lines(self) -> Iterator[str]:
        for item in self.results:
            yield f"{item.distance}  {item.describe()}"
        for query in self.queries:
            yield f"{query.distance}  (query)  {places([query.evidence])}"
        for constraint in self.constraints:
            yield f"1  ({constraint})  {places([constraint.evidence])}"


@dataclass(frozen=True, repr=False, kw_only=True)
class TraceResult(_ListResult[TracedItem]):
    """All that something comes from, or that depends on it. A chain has both, with the root among the results."""

    stops: list[TracedItem]
    """The columns at which the trace stops because several `writers` supply them."""
    left_out: list[Item]
    """What only the effects that were not asked for lead to."""
    unindexed_sources: list[str]
    """About a Cosmos artefact: the sources that have no sidecar, which Cosmos does not list."""

    _COLUMNS = (*TRACED_COLUMNS, "direction")

    def _record(self) -> JsonObject:
        results = [item.record() | {"direction": item.direction} for item in self.results]
        return self._envelope(results, {"unindexed_sources": self.unindexed_sources} if self.unindexed_sources else {})

    def _rows(self) -> Iterator[FrameRow]:
        yield from super()._rows()
        if self.left_out:
            yield not_shown_row(f"Other effects lead to {listed([item.label for item in self.left_out])}.")
        for label in self.unindexed_sources:
            yield not_shown_row(f"{label} is a source too, but has no sidecar.")

    def _why_cut_short(self) -> str:
        return why_cut_short(truncated=self.truncated, limits="depth or max_nodes")


@dataclass(frozen=True, repr=False, kw_only=True)
class ImpactResult(_ListResult[AffectedItem]):
    """All that a change would affect, by every effect and every writer."""

    table: list[tuple[object, ...]]
    """The results, queries and constraints as the cells that `lineage impact` prints."""

    _COLUMNS = (*TRACED_COLUMNS, "how", "through")

    def to_csv(self) -> str:
        """What `lineage impact --csv` prints. Gaps are rows, and no cell can act as a spreadsheet formula."""
        cells = (tuple(map(str, row)) for row in self.table)
        return impact_csv((), cells, self.gaps, self.truncated)

    def _record(self) -> JsonObject:
        return self._envelope([item.record() for item in self.results], {})

    def _why_cut_short(self) -> str:
        return why_cut_short(truncated=self.truncated, limits="max_nodes")


@dataclass(frozen=True, repr=False, kw_only=True)
class TreeResult(Result):
    """A lineage unfolded as a tree, in which an asset or column appears once for each route to it."""

    root: TreeItem
    direction: Direction
    truncated: bool
    """A limit left some branches out."""
    effects_left_out: tuple[Effect, ...]
    """Steps with these effects were not followed, as was asked."""
    other_uses: str
    """Downstream: a sentence about the queries and constraints that use the root, if any do. They are no branches."""

    _COLUMNS = (*TRACED_COLUMNS, "parent")

    @property
    def sentence(self) -> str:
        """Such as "The upstream tree of mart.orders has 5 rows below it; 1 gap"."""
        below = counted(len(list(self.root.walk())) - 1, "row")
        size = f"The {self.direction} tree of {self.root.label} has {below} below it"
        return "; ".join([size, *self.completeness.doubts])

    def _record(self) -> JsonObject:
        record = {"command": "lineage tree", "tree": self._nested(self.root), "truncated": self.truncated}
        return record | completeness_record(self.completeness)

    def _nested(self, item: TreeItem) -> JsonObject:
        key = "sources" if self.direction is Direction.UPSTREAM else "dependants"
        return item.record() | {key: [self._nested(child) for child in item.children]}

    def _rows(self) -> Iterator[FrameRow]:
        for item in self.root.walk():
            if item.step:
                parent = item.step.target if self.direction is Direction.UPSTREAM else item.step.source
                yield {"row": "result", "parent": parent.label} | item.cells()
        yield from effects_not_shown(self.effects_left_out)
        if self.other_uses:
            yield not_shown_row(self.other_uses)

    def _lines(self) -> Iterator[str]:
        if self.other_uses:
            yield self.other_uses
        yield from ("  " * item.distance + item.describe() for item in self.root.walk())

    def _why_cut_short(self) -> str:
        return why_cut_short(truncated=self.truncated, limits="depth or max_nodes")


def uses_not_shown(store: Store, start: Node, direction: Direction) -> str:
    """A sentence about the uses of `start` that a tree or a path has no step for; empty if there are none."""
    if direction is Direction.UPSTREAM:
        return ""
    queries, constraints = uses_without_edges(store, start)
    uses = []
    if queries:
        uses.append(counted(len(queries), "query that writes nothing", "queries that write nothing"))
    if constraints:
        uses.append(counted(len(constraints), "key, index or constraint", "keys, indexes or constraints"))
    return f"{start.label} is also used by {' and '.join(uses)}. Ask `impact` for those." if uses else ""


def effects_not_shown(effects: Sequence[Effect]) -> list[FrameRow]:
    """A row that names the effects which a question did not follow, if there are any."""
    return [not_shown_row(f"These effects were not followed: {', '.join(effects)}.")] if effects else []


def trace_result(store: Store, command: str, answers: Sequence[Answer], arrangement: Arrangement) -> TraceResult:
    """Load the evidence of one answer, or of the two that make a chain."""

    def item(reached: Reached, direction: Direction | None) -> TracedItem:
        return _traced_item(store, reached, direction, arrangement)

    start = answers[0].start
    found: list[tuple[Reached, Direction | None]] = [(start, None)] if len(answers) > 1 else []
    found += [(reached, answer.direction) for answer in answers for reached in answer.results]
    # What lies on a cycle is on both sides of a chain. It is listed once, on the nearer side.
    nearest: dict[object, tuple[Reached, Direction | None]] = {}
    for reached, direction in sorted(found, key=lambda pair: arrangement.order(pair[0])):
        nearest.setdefault(reached.node.subject, (reached, direction))
    stops = [
        item(reached, answer.direction)
        for answer in answers
        for reached in (answer.start, *answer.results)
        if reached.writers and reached.boundary is Boundary.AMBIGUOUS
    ]
    return TraceResult(
        completeness=reduce(or_, (answer.completeness for answer in answers)),
        command=command,
        root=item(start, None),
        results=[
            item(reached, direction) for reached, direction in nearest.values() if arrangement.lists(reached.node)
        ],
        truncated=any(answer.truncated for answer in answers),
        queries=[query for answer in answers for query in _queries(store, answer)],
        constraints=[constraint for answer in answers for constraint in _constraints(answer)],
        sentences=[f"{start.node.label} {answer.sentence}" for answer in answers],
        stops=stops,
        left_out=[Item(reached.node) for answer in answers for reached in answer.left_out],
        unindexed_sources=[
            reached.node.label for reached, _ in nearest.values() if not arrangement.lists(reached.node)
        ],
    )


def impact_result(store: Store, impact: Impact) -> ImpactResult:
    """Load the evidence of an impact list."""
    answer, arrangement = impact.answer, Arrangement()
    results = []
    for row in impact.rows:
        traced = _traced_item(store, row.reached, answer.direction, arrangement)
        results.append(AffectedItem(**vars(traced), how=row.how, through=row.through))
    return ImpactResult(
        completeness=answer.completeness,
        command="impact",
        root=_traced_item(store, answer.start, None, arrangement),
        results=results,
        truncated=answer.truncated,
        queries=_queries(store, answer),
        constraints=_constraints(answer),
        sentences=[f"{answer.start.node.label} {answer.sentence}"],
        table=[*(row.cells for row in impact.rows), *impact.further_rows],
    )


def tree_result(
    store: Store, root: TreeNode, direction: Direction, arrangement: Arrangement, effects_left_out: tuple[Effect, ...]
) -> TreeResult:
    """Load the evidence of a tree."""
    from lineage_core.services.questions.sensitive.badges import TagBadges  # Only a tree shows tags.

    # Completeness is judged on all that was walked, before the arrangement drops any of it.
    walked = list(root.walk())
    truncated = any(row.cut_short for row in walked)
    cut_short = truncated or any(row.passes_over for row in walked)
    completeness = Gaps(store).judge((row.node for row in walked), direction, cut_short=cut_short)
    arrangement.arrange_tree(root, direction)
    badges = TagBadges(store)

    def item(row: TreeNode, step: ProvenStep | None, certainty: Certainty) -> TreeItem:
        children = []
        for child in row.children:
            assert child.hop
            below = ProvenStep.load(store, Step.taken(row.node, child.hop, direction))
            children.append(item(child, below, max(certainty, below.certainty)))
        return TreeItem(
            row.node,
            distance=row.depth,
            effects=named_effects(row.routes),
            boundary=row.boundary,
            certainty=certainty,
            writers=row.writers,
            evidence=step.evidence if step else (),
            direction=direction if step else None,
            artefact=arrangement.artefact(row.node),
            step=step,
            children=tuple(children),
            tags=badges.labels(row.node),
        )

    return TreeResult(
        completeness=completeness,
        root=item(root, None, Certainty.STATED),
        direction=direction,
        truncated=truncated,
        effects_left_out=effects_left_out,
        other_uses=uses_not_shown(store, root.node, direction),
    )


def _traced_item(store: Store, reached: Reached, direction: Direction | None, arrangement: Arrangement) -> TracedItem:
    return TracedItem(
        reached.node,
        distance=reached.distance,
        effects=reached.effects,
        boundary=reached.boundary,
        certainty=reached.certainty,
        writers=reached.writers,
        evidence=load_evidence(store, reached.proofs),
        direction=direction,
        artefact=arrangement.artefact(reached.node),
    )


def _queries(store: Store, answer: Answer) -> list[ReadingQuery]:
    reading = [*((answer.start, proof) for proof in answer.queries), *answer.later_queries]
    evidence = load_evidence(store, (proof for _, proof in reading))
    return [
        ReadingQuery(Item(reads.node), reads.distance + 1, lines)
        for (reads, _), lines in zip(reading, evidence, strict=True)
    ]


def _constraints(answer: Answer) -> list[Constraint]:
    return [replace(constraint, evidence=without_text(constraint.evidence)) for constraint in answer.constraints]
