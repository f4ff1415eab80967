"""Findings: what a reviewer of the whole workspace would want to look at."""

from __future__ import annotations

from dataclasses import dataclass

from lineage_core.graph import Node, column_node
from lineage_core.model import Asset, Direction, Severity
from lineage_core.model.wording import counted, listed
from lineage_core.reports.spreadsheet import to_csv
from lineage_core.store import Store


@dataclass(frozen=True)
class Finding:
    code: str
    title: str
    meaning: str
    items: list[tuple[Node, str]]
    """Each with a remark, which may be empty."""


def findings(store: Store) -> list[Finding]:
    usage = store.usage
    hiding = [n for n in store.diagnostics.bearing_on([], Direction.DOWNSTREAM) if n.severity is not Severity.INFO]
    caveat = "Readers outside this workspace are not seen."
    if hiding:
        caveat += f" {counted(len(hiding), 'gap')} could hide a reader of anything."
    return [
        Finding(
            "never-read-tables",
            "Never-read tables",
            f"Made or defined here, and read by nothing: end products, or dead weight. {caveat}",
            [(Node(asset), asset.kind) for asset in usage.unread_assets()],
        ),
        Finding(
            "never-read-columns",
            "Never-read columns",
            f"Their table is read, but they are not. Tables with a reader that is in doubt are left out. {caveat}",
            [(column_node(store, asset, name), "") for asset, name in usage.unread_columns()],
        ),
        Finding(
            "cycles",
            "Cycles",
            "Groups of assets that feed one another, other than a table and its partitions.",
            [
                (Node(first), f"with {listed([each.name for each in others])}" if others else "feeds itself")
                for first, *others in store.assets.cycles()
                if not _is_partitioning(store, [first, *others])
            ],
        ),
        Finding(
            "several-writers",
            "Several writers",
            "More than one program puts data into these, in an order that the code does not state.",
            [(Node(asset), listed(programs)) for asset, programs in usage.several_writers()],
        ),
        Finding(
            "ambiguous-names",
            "Ambiguous names",
            "Each could mean several assets, so it is linked to none. Qualify it, or add an alias to lineage.toml.",
            [(Node(asset), "") for asset in usage.ambiguous()],
        ),
    ]


def _is_partitioning(store: Store, cycle: list[Asset]) -> bool:
    members, kinds = {asset.row for asset in cycle}, set[str]()
    for asset in cycle:
        for source, proofs, _ in store.assets.neighbours(asset, Direction.UPSTREAM):
            kinds.update(each.kind for each in store.evidence(proofs if source.row in members else ()))
    return kinds == {"create_table", "move_rows"}


def findings_csv(store: Store) -> str:
    rows = [
        (finding.title, node.asset.name, node.column or "", remark, finding.meaning)
        for finding in findings(store)
        for node, remark in finding.items
    ]
    return to_csv(("finding", "name", "column", "remark", "meaning"), rows)
