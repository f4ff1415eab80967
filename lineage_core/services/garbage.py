"""An analysis makes millions of small objects. Looking for cycles among them as usual is a third of its time."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

THRESHOLDS = (500_000, 1_000_000, 1_000_000)


@contextmanager
def rare_collections() -> Iterator[None]:
    usual = gc.get_threshold()
    gc.set_threshold(*THRESHOLDS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def collect_young() -> None:
    """Syntax trees are cycles. Freeing each file's while they are still in the processor's cache costs little."""
    gc.collect(0)
