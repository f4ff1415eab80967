"""Sharing out the files that are to be read, in batches, among worker processes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lineage_core.model import Settings
from lineage_core.readers import Catalog
from lineage_core.services.refresh.cached_readings import Reading
from lineage_core.store import FileState

_File = tuple[FileState, Settings]

EVERY_CORE = -1
"""As a number of jobs: one for each core that this process may use."""

_BATCH_FILES = 32
_BATCH_BYTES = 200_000
"""Small files travel together, since a trip to a worker costs about as much as reading one."""


def worker_count(jobs: int | None) -> int:
    """The number that was given, or else `EVERY_CORE`."""
    return EVERY_CORE if jobs is None else jobs


def usable_jobs(jobs: int) -> int:
    """`jobs`, or for `EVERY_CORE` their number. Unlike `os.cpu_count`, this heeds a container's quota and affinity."""
    if jobs != EVERY_CORE:
        return jobs
    from loky import cpu_count  # Slow to import, so cores are counted only when there are files to share out.

    return int(cpu_count())


def read_files(catalog: Catalog, files: Sequence[_File], jobs: int) -> Iterator[list[tuple[FileState, Reading]]]:
    """Yield the readings in batches, in any order.

    With no jobs, files are read in this process, where nothing can stop one that hangs.
    """
    if not files:
        return
    jobs = 1 if jobs and len(files) == 1 else usable_jobs(jobs)
    # Each worker should get several batches, so that they all finish at about the same time.
    batch_size = min(_BATCH_FILES, 1 + len(files) // (4 * jobs)) if jobs else _BATCH_FILES
    batches = _batches(files, batch_size)
    for batch, readings in _read_batches(catalog, batches, min(jobs, len(batches))):
        yield [(state, reading) for (state, _), reading in zip(batch, readings, strict=True)]


def _read_batches(
    catalog: Catalog, batches: Sequence[list[_File]], jobs: int
) -> Iterator[tuple[list[_File], list[Reading]]]:
    # A query on unchanged files reads none, and so needs neither of these imports.
    if jobs:
        from lineage_core.services.refresh.pool import read_in_pool

        yield from read_in_pool(catalog, batches, jobs)
    else:
        from lineage_core.services.refresh.reading import read_batch

        yield from ((batch, read_batch(catalog, batch)) for batch in batches)


def _batches(files: Sequence[_File], most: int) -> list[list[_File]]:
    """Large files first, so that none is left to hold up the end."""
    batches: list[list[_File]] = []
    size = _BATCH_BYTES
    for file in sorted(files, key=lambda file: file[0].size < _BATCH_BYTES):
        if size + file[0].size >= _BATCH_BYTES or len(batches[-1]) == most:
            batches.append([])
            size = 0
        batches[-1].append(file)
        size += file[0].size
    return batches
