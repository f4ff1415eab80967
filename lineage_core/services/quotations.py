"""All that an audit report quotes about a subject. Writing a report and verifying one both ask for it here."""

from __future__ import annotations

from lineage_core.graph import ColumnLineage, Grain, Node
from lineage_core.model import Direction, Mode, Proof
from lineage_core.reports.audit.page import Side
from lineage_core.reports.audit.quoting import Group, Quoter
from lineage_core.services.answers import Answer
from lineage_core.services.impacts import impact
from lineage_core.store import Store

_WITHOUT_VALUES = (Mode.DEFINE, Mode.DROP)


def own_proofs(store: Store, node: Node) -> list[Proof]:
    """The code that writes an asset or column, including what draws no hop, such as DDL and constants."""
    if node.grain is not Grain.TABLE:
        return ColumnLineage(store, follow_writers=True).definitions(node)
    writes = sorted(store.operations.writing(node.asset), key=lambda write: write[0] in ("drop", "clear"))
    return list(dict.fromkeys(proof for _, proof in writes))


def quote_definition(store: Store, quoter: Quoter, start: Node) -> Group | None:
    proofs = own_proofs(store, start)
    return quoter.group(start, [("(its code)", "writes it", store.evidence(proofs))]) if proofs else None


def quote_side(store: Store, quoter: Quoter, start: Node, direction: Direction, simplified: bool, most: int) -> Side:
    found = impact(store, start, direction, simplified=simplified, max_nodes=most)
    answer, groups = found.answer, quoter.groups(found.answer.steps)
    if direction is Direction.UPSTREAM:
        source, how, unlinked = "(no source)", "sets a value", _without_source(store, answer)
    else:
        source, how, unlinked = "(a query)", "reads it", {start: answer.queries}
        for reached, query in answer.later_queries:
            unlinked.setdefault(reached.node, []).append(query)
    groups += [quoter.group(node, [(source, how, store.evidence(each))]) for node, each in unlinked.items() if each]
    return Side(direction, answer.sentence, found.rows, groups, answer.gaps, answer.truncated)


def _without_source(store: Store, answer: Answer) -> dict[Node, list[Proof]]:
    """Constants, and statements that read nothing, draw no hop. Yet a value may come from them."""
    nodes = [answer.start.node, *(each.node for each in answer.results if not each.node.only_referenced)]
    if answer.start.node.grain is not Grain.TABLE:
        columns = ColumnLineage(store, follow_writers=True)
        return {node: columns.constants(node) for node in nodes}
    quoted = {proof.operation for step in answer.steps for proof in step.hop.proofs}
    writes = {node: store.operations.writing(node.asset) for node in nodes[1:]}
    return {
        node: [proof for mode, proof in each if mode not in _WITHOUT_VALUES and proof.operation not in quoted]
        for node, each in writes.items()
    }
