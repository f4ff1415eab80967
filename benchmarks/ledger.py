"""A whole `lineage analyze` of a ledger, beside `json.loads` and the size of the file; and a very deep chain."""

from __future__ import annotations

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import cost_of_first_run
from benchmarks.histories import ledger_lines, recorded_path, write_lines
from benchmarks.measure import Figure, cpu_seconds
from lineage_core import services
from lineage_core.formats.wend import Ledger
from lineage_core.model import Direction

_RECORDS = 500_000
"""They take 260 MB. With far fewer, the interpreter and SQLite's cache would decide the memory."""


def run(scale: float, folder: Path | None) -> list[Figure]:
    with TemporaryDirectory() as scratch:
        return [
            *_against_json(Path(scratch), max(int(_RECORDS * scale), 100)),
            _chain(Path(scratch), max(int(50_000 * scale), 10)),
        ]


def _against_json(scratch: Path, records: int) -> list[Figure]:
    lines = list(ledger_lines(records, inputs=2))
    small, large = (write_lines(scratch / f"{count}.jsonl", lines[:count]) for count in (records // 10, records))

    def load() -> None:
        for line in lines:  # Nothing is kept, so the collector adds nothing to the baseline.
            json.loads(line)

    tenth = cost_of_first_run(small, scratch / "ledger.db")
    load_before = cpu_seconds(load)
    whole = cost_of_first_run(large, scratch / "ledger.db")
    loading = (load_before + cpu_seconds(load)) / 2
    megabytes = large.stat().st_size / 1e6
    return [
        Figure(
            "analysis over json.loads",
            whole.cpu_seconds / loading,
            at_most=15,
            detail=f"{records:,} records of two inputs; CPU s: analysis {whole.cpu_seconds:.2f}, loads {loading:.2f}",
        ),
        Figure(
            "peak memory over the file's size",
            whole.megabytes / megabytes,
            at_most=3,
            detail=f"MB: {whole.megabytes:,.0f} and {megabytes:,.0f}",
        ),
        Figure(
            f"{records:,} records over {records // 10:,}",
            whole.cpu_seconds / tenth.cpu_seconds,
            at_most=12,
            detail=f"CPU s: {tenth.cpu_seconds:.2f} and {whole.cpu_seconds:.2f}",
        ),
    ]


def _chain(scratch: Path, depth: int) -> Figure:
    ledger = write_lines(scratch / "chain.jsonl", ledger_lines(depth, inputs=1, recent=1))
    ends = {Direction.UPSTREAM: recorded_path(depth), Direction.DOWNSTREAM: recorded_path(0)}
    reached = [len(Ledger(ledger).upstream(ends[Direction.UPSTREAM]))]
    with services.analyze(ledger, store=scratch / "chain.db").open() as store:

        def walk() -> None:
            for direction, end in ends.items():
                found = services.answer(store, services.find(store, end), direction, max_nodes=depth + 1)
                reached.append(found.results[-1].distance)

        seconds = cpu_seconds(walk) / len(ends)
    detail = f"CPU s for one answer from end to end: {seconds:.2f}"
    return Figure("depth reached on a chain", min(reached), "steps", at_least=depth, detail=detail)
