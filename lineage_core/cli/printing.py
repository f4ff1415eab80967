"""The library's results as tables for people, or as rows for scripts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from lineage_core.cli.terminal import aligned, inert, plain_rows
from lineage_core.graph import Grain
from lineage_core.model import Boundary, Certainty, Effect, Evidence
from lineage_core.model.ids import split_temporary_id
from lineage_core.model.wording import listed
from lineage_core.reports.impact import IMPACT_HEADER
from lineage_core.reports.places import in_cell, in_task, places

if TYPE_CHECKING:
    from lineage_core.project import FindingsResult, ImpactResult, Item, ProvenStep, TracedItem, TraceResult, TreeItem

_FINDINGS_SHOWN = 20
_DOUBTS = {Certainty.INFERRED: "inferred", Certainty.AMBIGUOUS: "one of several"}


def plain_items(items: Iterable[TracedItem]) -> str:
    """For `--plain`: the key, kind and name of each, separated by tabs."""
    return plain_rows(map(_plain_row, items))


def _plain_row(item: TracedItem) -> tuple[str, str, str]:
    if item.artefact:
        return item.artefact.sha256, item.artefact.stage, item.artefact.id
    return item.address, item.kind if item.node.grain is Grain.TABLE else item.node.grain, item.label


def trace_table(trace: TraceResult) -> str:
    """A row for each result, query and constraint: its distance, its name, how it is reached, and where."""
    rows = []
    for item in trace.results:
        side = f"{item.direction or 'start'} " if trace.command == "chain" else ""
        marks = _marks(item.certainty, item.boundary)
        rows.append((f"{side}{item.distance}", _title(item), _how(item, item.effects), marks, _place(item.evidence)))
    rows += [(str(query.distance), "(query)", "", "", _place([query.evidence])) for query in trace.queries]
    for constraint in trace.constraints:
        place = f"{constraint.evidence.file}:{constraint.evidence.start_line}"
        rows.append(("1", f"({constraint})", "", "inferred" if constraint.inferred else "", place))
    return aligned(rows)


def trace_stops(trace: TraceResult) -> Iterator[str]:
    """A line for each place where the trace stops though the lineage goes on."""
    for label in trace.unindexed_sources:
        yield f"note: {label} is a source too, but has no sidecar."
    for item in trace.stops:
        yield f"note: {item.label} is supplied by {listed(item.writers)}. Go on with --follow-writers or --writer."


def impact_table(impact: ImpactResult) -> str:
    """The CSV's columns but for its last, which only gaps fill. With nothing to list there is no header either."""
    if not impact.table:
        return ""
    return aligned([IMPACT_HEADER[:-1], *(map(str, row) for row in impact.table)])


def route_table(steps: Sequence[ProvenStep]) -> str:
    """The source, and then a row for each step."""
    rows = [(f"  -> {step.target.label}", ", ".join(step.effects), places(step.evidence)) for step in steps]
    return aligned([(steps[0].source.label, "", ""), *rows])


def findings_text(result: FindingsResult) -> str:
    """How much was understood, and then each finding with its first few items."""
    parts = [f"{result.sentence}.\n"]
    for finding in result.findings.values():
        parts.append(f"\n{finding.heading}\n")
        if finding.items:
            parts.append(f"{inert(finding.meaning)}\n")
        parts.append(aligned((f"  {node.label}", remark) for node, remark in finding.items[:_FINDINGS_SHOWN]))
        if len(finding.items) > _FINDINGS_SHOWN:
            parts.append("  ... --json lists them all\n")
    return "".join(parts)


def plain_tree(root: TreeItem) -> str:
    """The rows of `plain_items`, indented by their depth."""
    return "".join("  " * item.distance + plain_items([item]) for item in root.walk())


def drawn_tree(root: TreeItem) -> str:
    """The tree with lines that join each row to its parent."""
    return "".join(inert(line) + "\n" for line in _tree_lines(root, joint="", rails=""))


def _tree_lines(item: TreeItem, joint: str, rails: str) -> Iterator[str]:
    """`joint` is drawn before this row, and `rails` before all the rows below it."""
    yield "  ".join(filter(None, [joint + _title(item), *_tree_facts(item)]))
    for child in item.children[:-1]:
        yield from _tree_lines(child, f"{rails}├─ ", f"{rails}│  ")
    if item.children:
        yield from _tree_lines(item.children[-1], f"{rails}└─ ", f"{rails}   ")


def _tree_facts(item: TreeItem) -> Iterator[str]:
    """A row tells of its own step, since the rest of its route is drawn above it."""
    step = item.step
    if step:
        if item.node.grain is not Grain.TABLE:
            yield _how(item, step.effects)
        if step.through:
            yield f"via {listed(step.through, 3)}"
        yield _place(step.evidence)
    marks = _marks(step.certainty if step else Certainty.STATED, item.boundary)
    if marks:
        yield f"[{marks}]"
    yield from (f"#{tag}" for tag in item.tags)


def _title(item: Item) -> str:
    """A temporary name repeats, so its version is shown too."""
    if item.temporary and not item.node.scope:
        return f"{item.label} (v{split_temporary_id(item.id).version})"
    return item.label


def _how(item: Item, effects: Sequence[Effect]) -> str:
    if item.node.grain is Grain.TABLE:
        return f"temporary {item.kind}" if item.temporary else item.kind
    if effects:
        return ", ".join(effects)
    return "rows" if item.node.grain is Grain.ROWS else "unknown"


def _marks(certainty: Certainty, boundary: Boundary | None) -> str:
    return ", ".join(filter(None, [boundary, _DOUBTS.get(certainty)]))


def _place(evidence: Sequence[Evidence]) -> str:
    """The first place and how many follow, such as `load.sql:7 (+2)`."""
    if not evidence:
        return ""
    first, *others = evidence
    more = f" (+{len(others)})" if others else ""
    return f"{first.file}:{first.line or first.start_line}{in_cell(first)}{in_task(first)}{more}"
