"""An analysis makes millions of small objects. Looking for cycles among them as usual is a third of its time."""

from __future__ import annotations

import atexit
import gc
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

THRESHOLDS = (500_000, 1_000_000, 1_000_000)


def tune_for_short_process() -> None:
    """For a process that does one job and ends: collect seldom, and leave what remains at the end to the system."""
    gc.set_threshold(*THRESHOLDS)
    atexit.register(gc.freeze)


def tune_for_worker() -> None:
    """Collect seldom, and never among what the worker inherits: looking at a forked page would copy it."""
    gc.set_threshold(*THRESHOLDS)
    gc.freeze()


def rare_collections() -> AbstractContextManager[None]:
    """Within this context, the garbage collector seldom runs."""
    return _thresholds(*THRESHOLDS)


def no_collections() -> AbstractContextManager[None]:
    """Within this context, the garbage collector does not run. It is for work that makes no cycles."""
    return _thresholds(0)


@contextmanager
def _thresholds(*thresholds: int) -> Iterator[None]:
    usual = gc.get_threshold()
    gc.set_threshold(*thresholds)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def collect_young() -> None:
    """Syntax trees are cycles. Freeing each file's while they are still in the processor's cache costs little."""
    gc.collect(0)
