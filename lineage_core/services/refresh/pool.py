"""The worker processes, which give each file a hard deadline."""

from __future__ import annotations

import multiprocessing
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from importlib import import_module
from itertools import count
from typing import TYPE_CHECKING

from pebble import CONSTS, ProcessExpired, ProcessPool

from lineage_core.model import LineageError, Settings
from lineage_core.readers import Catalog, Entry, reader_named
from lineage_core.services.refresh.cached_readings import Reading
from lineage_core.services.refresh.deadlines import BatchTimer, Deadlines
from lineage_core.services.refresh.garbage import tune_for_worker
from lineage_core.services.refresh.reading import failed_reading, read_batch
from lineage_core.store import FileState

if TYPE_CHECKING:
    from multiprocessing.context import ForkContext, SpawnContext

_File = tuple[FileState, Settings]

_QUEUED_PER_WORKER = 3
_SURVEYED_AT_ONCE = 100
_SECONDS_BETWEEN_LOOKS = 0.05
_CRASHED = "The reader crashed on this file, or ran out of memory."

# A pool that is stopped sleeps out its last look at the workers. Pebble's 0.1 s is as long as reading a few files.
CONSTS.sleep_unit = 0.02

_catalog = Catalog(())
"""A worker's copy, sent once rather than with every file."""
_deadlines: Deadlines


def can_fork() -> bool:
    """Forking saves each worker its imports, but is safe only on Linux and without other threads."""
    return sys.platform == "linux" and threading.active_count() == 1


def process_context(formats: Iterable[str]) -> ForkContext | SpawnContext:
    """For starting processes that read files of these formats. Before a fork, their readers are imported."""
    if not can_fork():
        return multiprocessing.get_context("spawn")
    for reader in filter(None, map(reader_named, formats)):
        reader.load()
    return multiprocessing.get_context("fork")


@contextmanager
def _pool(jobs: int, formats: set[str], catalog: Catalog, deadlines: Deadlines) -> Iterator[ProcessPool]:
    """Workers for files of these formats. They are stopped on leaving, whatever they are doing."""
    pool = ProcessPool(jobs, initializer=_start_worker, initargs=[catalog, deadlines], context=process_context(formats))
    try:
        yield pool
    finally:
        pool.stop()  # type: ignore[no-untyped-call]
        pool.join()


def _start_worker(catalog: Catalog, deadlines: Deadlines) -> None:
    global _catalog, _deadlines
    _catalog, _deadlines = catalog, deadlines
    tune_for_worker()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A refresh that is killed cannot stop its workers, and a forked one would keep the store's files open."""
    parent = multiprocessing.parent_process()
    if parent:
        parent.join()
        os._exit(1)


def _read_in_worker(batch: Sequence[_File], number: int) -> list[Reading]:
    timer = BatchTimer(_deadlines, number)
    try:
        return read_batch(_catalog, batch, timer)
    finally:
        timer.stop()


def read_in_pool(
    catalog: Catalog, batches: Sequence[list[_File]], jobs: int
) -> Iterator[tuple[list[_File], list[Reading]]]:
    """Yield each batch with its readings, as they are done. A batch that fails comes back as single files."""
    waiting = deque(batches)
    # Each file may be tried a second time, alone.
    deadlines, numbers = Deadlines(len(batches) + sum(map(len, batches))), count()
    running: dict[Future[list[Reading]], tuple[int, list[_File]]] = {}
    with _pool(jobs, {state.format for batch in batches for state, _ in batch}, catalog, deadlines) as pool:
        while waiting or running:
            while waiting and len(running) < jobs * _QUEUED_PER_WORKER:
                number, batch = next(numbers), waiting.popleft()
                running[pool.schedule(_read_in_worker, [batch, number])] = number, batch
            import_module(f"{__package__}.relinking")  # It is needed next, and this process would only wait.
            for future in wait(running, _SECONDS_BETWEEN_LOOKS, FIRST_COMPLETED).done:
                _, batch = running.pop(future)
                try:
                    yield batch, future.result()
                except (ProcessExpired, MemoryError, SystemExit):
                    if len(batch) == 1:
                        yield batch, [failed_reading(batch[0][0], "reader-failed", _CRASHED)]
                    else:  # Each is tried alone, to find the one at fault.
                        waiting.extendleft([file] for file in batch)
            for future, (number, batch) in list(running.items()):
                overrun = deadlines.overrun(number)
                if overrun and future.cancel():  # Pebble ends the worker.
                    del running[future]
                    late = batch[overrun.position]
                    waiting.extendleft([file] for file in batch if file is not late)
                    yield [late], [_timed_out(*late, overrun.seconds)]


def survey_in_pool(
    survey: Callable[[Entry, Settings, FileState], FileState],
    files: Sequence[tuple[Entry, Settings, FileState]],
    jobs: int,
) -> Iterator[FileState]:
    """Yield what `survey` makes of each file, in order. It is a function that a worker can import."""
    with _pool(jobs, {entry.format for entry, _, _ in files}, Catalog(()), Deadlines(0)) as pool:
        try:
            yield from pool.map(survey, *zip(*files, strict=True), chunksize=_SURVEYED_AT_ONCE).result()
        except ProcessExpired as error:
            raise LineageError(f"A worker stopped with exit code {error.exitcode} while checking the files.") from None


def _timed_out(state: FileState, settings: Settings, seconds: float) -> Reading:
    cause = f"Reading took more than {settings.limits.file_seconds or round(seconds):g} s."
    return failed_reading(state, "timed-out", f"{cause} Raise `limits.file_seconds` in lineage.toml to wait longer.")
