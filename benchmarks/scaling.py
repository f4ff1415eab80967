"""A warehouse of 1,000 and of 10,000 files: growth, memory and refreshes."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.estates import write_warehouse
from benchmarks.measure import Figure, cpu_seconds, in_new_process, memory_figures, peak_megabytes
from lineage_core import services
from lineage_core.readers import READERS

_SETTLING_SECONDS = 2.1
"""A younger file is hashed again by every refresh, since its time cannot be trusted yet."""


def run(scale: float, folder: Path | None) -> list[Figure]:
    size = max(int(1_000 * scale), 4)
    with TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        write_warehouse(small, size)
        files = write_warehouse(large, 10 * size)
        time.sleep(_SETTLING_SECONDS * min(scale, 1))
        short = min(_cold(small)[0] for _ in range(3))
        long, megabytes = _cold(large)
        store = large.with_suffix(".db")
        grown = f"CPU s: {short:.2f} and {long:.2f}; the store has {store.stat().st_size / 1e6:,.0f} MB"
        return [
            Figure(f"{len(files):,} files over {size:,}", long / short, at_most=12, detail=grown),
            *memory_figures("peak memory on one core", megabytes, at_most=1_000),
            *_refreshes(large, store, files[len(files) // 2], long),
        ]


def _cold(folder: Path) -> tuple[float, float | None]:
    """CPU seconds and peak memory, imports left out."""
    return in_new_process(partial(_analyse, folder))


def _analyse(folder: Path) -> tuple[float, float | None]:
    store = folder.with_suffix(".db")
    store.unlink(missing_ok=True)
    READERS["sql"].load()
    seconds = cpu_seconds(lambda: services.analyze(folder, store=store, dialect="postgres"))
    return seconds, peak_megabytes(os.getpid())


def _refreshes(folder: Path, store: Path, file: Path, cold: float) -> list[Figure]:
    analyses = []

    def refresh() -> None:
        analyses.append(services.analyze(folder, store=store))

    def edit_and_refresh() -> None:
        with file.open("a", encoding="utf-8") as script:
            script.write(f"CREATE VIEW core.extra_{len(analyses)} AS SELECT id FROM core.elsewhere;\n")
        refresh()

    def share(name: str, work: Callable[[], None], parsed: int, at_most: float) -> Figure:
        seconds = cpu_seconds(work, 5)
        assert len(analyses[-1].parsed) == parsed
        detail = f"CPU s: {seconds:.2f}; programs linked again: {analyses[-1].linked}"
        return Figure(name, 100 * seconds / cold, "% of a cold run", at_most, detail=detail)

    return [
        share("refresh, nothing changed", refresh, 0, 3),
        share("refresh, one file changed", edit_and_refresh, 1, 10),
    ]
