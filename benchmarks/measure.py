"""What every benchmark measures with, and what it reports."""

from __future__ import annotations

import gc
import os
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str = "x"
    at_most: float | None = None
    at_least: float | None = None
    detail: str = ""
    """The raw measurements behind a ratio."""

    @property
    def missed(self) -> bool:
        too_high = self.at_most is not None and self.value > self.at_most
        return too_high or (self.at_least is not None and self.value < self.at_least)


def cpu_ratio(name: str, first: float, second: float, at_most: float | None = None) -> Figure:
    return Figure(name, first / second, at_most=at_most, detail=f"CPU s: {first:.2f} and {second:.2f}")


def cpu_seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The least CPU time that `work` takes, with that of the child processes that it waits for."""
    return _least(work, repeats, lambda: time.process_time() + sum(os.times()[2:4]))


def wall_seconds(work: Callable[[], object], repeats: int = 1) -> float:
    return _least(work, repeats, time.perf_counter)


def _least(work: Callable[[], object], repeats: int, clock: Callable[[], float]) -> float:
    times = []
    for _ in range(repeats):
        gc.collect()
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def peak_megabytes(process: int) -> float | None:
    """The most memory that a running process has held. Only Linux tells."""
    status = Path(f"/proc/{process}/status")
    found = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    return int(found[1]) * 1024 / 1e6 if found else None


def memory_figures(name: str, megabytes: float | None, at_most: float | None = None) -> list[Figure]:
    return [] if megabytes is None else [Figure(name, megabytes, "MB", at_most)]


def in_new_process(work: Callable[[], T]) -> T:
    """So that its memory is its own, and is given back afterwards."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work).result()
