"""The whole analysis of a ledger, store included, beside `json.loads` of its lines; and a very deep chain."""

from __future__ import annotations

import json
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.histories import ledger_lines, recorded_path, write_lines
from benchmarks.measure import Figure, cpu_seconds
from lineage_core import services
from lineage_core.formats.wend import Ledger
from lineage_core.model import Direction

_ROUNDS = 3


def run(scale: float, folder: Path | None) -> list[Figure]:
    with TemporaryDirectory() as scratch:
        return [
            _against_json(Path(scratch), max(int(100_000 * scale), 10)),
            _chain(Path(scratch), max(int(50_000 * scale), 10)),
        ]


def _against_json(scratch: Path, records: int) -> Figure:
    lines = list(ledger_lines(records, inputs=2))
    ledger, stores = write_lines(scratch / "ledger.jsonl", lines), (scratch / f"{number}.db" for number in count())

    def load() -> None:
        for line in lines:  # Nothing is kept, so the collector adds nothing to the baseline.
            json.loads(line)

    def analyse() -> None:
        services.analyze(ledger, store=next(stores))

    rounds = [(cpu_seconds(analyse), cpu_seconds(load, 3)) for _ in range(_ROUNDS)]
    ours, theirs = map(median, zip(*rounds, strict=True))
    detail = f"{records:,} records of two inputs; CPU s: analysis {ours:.2f}, json.loads {theirs:.2f}"
    return Figure("analysis over json.loads", median(a / b for a, b in rounds), at_most=15, detail=detail)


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
