"""Reading many files in worker processes, each file with a hard deadline."""

from __future__ import annotations

import multiprocessing
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice

from lineage_core.model import Settings
from lineage_core.readers import Catalog, reader_named
from lineage_core.services.reading import Reading, failed_reading, read_file
from lineage_core.store import FileState

_QUEUED_PER_WORKER = 16

_catalog = Catalog(())
"""A worker's copy, sent once rather than with every file."""


def worker_count(jobs: int | None) -> int:
    """One for each core, unless a number is given."""
    return (os.cpu_count() or 1) if jobs is None else jobs


def _start_worker(catalog: Catalog) -> None:
    global _catalog
    _catalog = catalog


def _read_in_worker(state: FileState, settings: Settings) -> Reading:
    return read_file(_catalog, state, settings)


def read_files(
    catalog: Catalog, files: Sequence[tuple[FileState, Settings]], jobs: int
) -> Iterator[tuple[FileState, Reading]]:
    """In any order. With no jobs, files are read in this process, where nothing can stop one that hangs."""
    if not jobs or not files:
        return ((state, read_file(catalog, state, settings)) for state, settings in files)
    return _read_in_pool(catalog, files, min(jobs, len(files)))


def _read_in_pool(
    catalog: Catalog, files: Sequence[tuple[FileState, Settings]], jobs: int
) -> Iterator[tuple[FileState, Reading]]:
    from pebble import ProcessPool

    # Forking saves each worker its imports, but is safe only on Linux and without other threads.
    fork = sys.platform == "linux" and threading.active_count() == 1
    for reader in filter(None, map(reader_named, {state.format for state, _ in files} if fork else ())):
        reader.load()
    context = multiprocessing.get_context("fork" if fork else "spawn")
    pool = ProcessPool(jobs, initializer=_start_worker, initargs=[catalog], context=context)
    waiting = iter(sorted(files, key=lambda file: -file[0].size))
    running: dict[Future[Reading], tuple[FileState, Settings]] = {}
    try:
        while True:
            for file in islice(waiting, jobs * _QUEUED_PER_WORKER - len(running)):
                running[pool.schedule(_read_in_worker, list(file), timeout=file[1].limits.file_seconds)] = file
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                state, settings = running.pop(future)
                yield state, _outcome(future, state, settings)
    finally:
        pool.stop()  # type: ignore[no-untyped-call]
        pool.join()


def _outcome(future: Future[Reading], state: FileState, settings: Settings) -> Reading:
    from pebble import ProcessExpired

    try:
        return future.result()
    except TimeoutError:
        cause = f"Reading took more than {settings.limits.file_seconds:g} s."
        return failed_reading(
            state, "timed-out", f"{cause} Raise `limits.file_seconds` in lineage.toml to wait longer."
        )
    except (ProcessExpired, MemoryError):
        return failed_reading(state, "reader-failed", "The reader crashed on this file, or ran out of memory.")
