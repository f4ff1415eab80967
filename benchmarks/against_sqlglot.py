"""`lineage analyze` of TPC-DS-sized statements on one core, beside compiled `sqlglot.lineage`: both whole processes."""

from __future__ import annotations

import json
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.commands import cost_of_first_run, cost_of_python
from benchmarks.measure import Figure
from benchmarks.reports import write_reports
from lineage_core.model import Direction
from lineage_core.store import Store

_PEER = Path(__file__).with_name("sqlglot_peer.py")


def run(scale: float, folder: Path | None) -> list[Figure]:
    with TemporaryDirectory() as name:
        scratch = Path(name)
        if folder:
            return _against_peer(folder, scratch)[1]
        statements = max(int(3_000 * scale), 10)
        write_reports(scratch / "small", statements // 10)
        write_reports(scratch / "large", statements)
        small = _our_seconds(scratch / "small", scratch / "store.db")
        large, figures = _against_peer(scratch / "large", scratch)
    return [*figures, Figure(f"{statements:,} statements over {statements // 10:,}", large / small, at_most=12)]


def _our_seconds(folder: Path, store: Path) -> float:
    return cost_of_first_run(folder, store, "--jobs", "1").cpu_seconds


def _against_peer(folder: Path, scratch: Path) -> tuple[float, list[Figure]]:
    """Our CPU seconds, and the figures. Runs alternate, so that a busy spell of the machine falls on both alike."""
    store_file, job_file = scratch / "store.db", scratch / "job.json"
    ours = _our_seconds(folder, store_file)
    with Store(store_file) as store:
        job = _job(folder, store)
    job_file.write_text(json.dumps(job), encoding="utf-8")
    theirs = cost_of_python(_PEER, "lineage", job_file).cpu_seconds
    ours = min(ours, _our_seconds(folder, store_file))
    theirs = min(theirs, cost_of_python(_PEER, "lineage", job_file).cpu_seconds)
    parsing = cost_of_python(_PEER, "parse", job_file).cpu_seconds
    detail = f"{len(job['files']):,} files; CPU s: ours {ours:.2f}, theirs {theirs:.2f}, parsing alone {parsing:.2f}"
    return ours, [
        Figure("our speed over sqlglot.lineage", theirs / ours, at_least=1.5, detail=detail),
        Figure("the floor: parsing alone over sqlglot.lineage", theirs / parsing),
    ]


def _job(folder: Path, store: Store) -> dict[str, Any]:
    """What the peer is told: the files, their commonest dialect, and the columns of the tables that they read."""
    files = [file for file in store.files() if file.dialect]
    dialect = Counter(file.dialect for file in files).most_common(1)[0][0]
    tables: dict[str, dict[str, dict[str, str]]] = {}
    for asset in store.assets.all():
        columns = [] if asset.temporary or not asset.neighbour_count(Direction.DOWNSTREAM) else store.columns.of(asset)
        if columns:
            # sqlglot needs all names to have the same number of parts.
            *_, schema, table = ["public", *asset.name.split(".")]
            tables.setdefault(schema, {})[table] = {column.name: "text" for column in columns}
    paths = [str(folder / file.path) for file in files]
    return {"files": paths, "dialect": "" if dialect == "generic" else dialect, "schema": tables}
