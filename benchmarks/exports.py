"""The JSON export of wide SAS jobs, at a size and at ten times it. Its memory must not follow its length."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import Cost, cost_of_first_run, cost_of_lineage
from benchmarks.measure import Figure
from benchmarks.wide_sas import write_wide_jobs

_SECTIONS = 5


def _exported(folder: Path, jobs: int) -> tuple[Cost, Cost, float]:
    """The cost of an export to a file and of one to standard output, and its megabytes."""
    store, output = folder.with_suffix(".db"), folder.with_suffix(".json")
    cost_of_first_run(write_wide_jobs(folder, jobs, _SECTIONS), store)
    to_file = cost_of_lineage("export", "--in", store, "--output", output)
    return to_file, cost_of_lineage("export", "--in", store), output.stat().st_size / 1e6


def run(scale: float, folder: Path | None) -> list[Figure]:
    jobs = max(int(2 * scale), 1)
    with TemporaryDirectory() as scratch:
        short, short_printed, few_megabytes = _exported(Path(scratch, "few"), jobs)
        long, long_printed, many_megabytes = _exported(Path(scratch, "many"), 10 * jobs)
    times = f"{few_megabytes:.0f} MB in {short.cpu_seconds:.2f} CPU s, {many_megabytes:.0f} in {long.cpu_seconds:.2f}"

    def memory(name: str, small: Cost, large: Cost) -> Figure:
        detail = f"peaks of {small.megabytes:.0f} and {large.megabytes:.0f} MB"
        return Figure(name, large.megabytes / small.megabytes, at_most=1.5, detail=detail)

    return [
        Figure("the time of ten times the output", long.cpu_seconds / short.cpu_seconds, at_most=12, detail=times),
        memory("its memory, to a file", short, long),
        memory("its memory, to standard output", short_printed, long_printed),
    ]
