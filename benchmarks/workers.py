"""Two workers against one core, in the cold analysis of a warehouse of 10,000 files."""

from __future__ import annotations

from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import cost_of_first_run
from benchmarks.estates import write_warehouse
from benchmarks.measure import Figure


def run(scale: float, folder: Path | None) -> list[Figure]:
    with TemporaryDirectory() as scratch:
        warehouse, store = Path(scratch, "warehouse"), Path(scratch, "warehouse.db")
        if folder is None:
            write_warehouse(warehouse, max(int(10_000 * scale), 4))
        # Runs alternate, so that a busy spell of the machine falls on both alike.
        runs = [cost_of_first_run(folder or warehouse, store, "--jobs", jobs) for jobs in ("0", "2", "0", "2")]
    one, two = (min(costs, key=attrgetter("wall_seconds")) for costs in (runs[::2], runs[1::2]))
    detail = (
        f"wall s: {one.wall_seconds:.2f} and {two.wall_seconds:.2f}; "
        f"CPU s: {one.cpu_seconds:.2f} and {two.cpu_seconds:.2f}"
    )
    return [
        Figure("speed of two workers over one core", one.wall_seconds / two.wall_seconds, at_least=1.7, detail=detail)
    ]
