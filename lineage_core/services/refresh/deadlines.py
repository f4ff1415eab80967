"""How long a file may take to read. A worker keeps that up to date, and the process that started it enforces it.

The time is not known beforehand, since a small script may include or generate any amount of code.
"""

from __future__ import annotations

import time
from multiprocessing import RawArray
from typing import NamedTuple

from lineage_core.model import Settings
from lineage_core.readers.catalog import FileRole

BASE_SECONDS = 60.0
SECONDS_PER_MB_OF_CODE = 60.0
SECONDS_PER_MB_OF_RECORDS = 10.0
"""With no `file_seconds`, a file gets the sum of these. Dense input takes up to a fifth of that."""


class Overrun(NamedTuple):
    """A file that has used up its time."""

    position: int
    """In its batch."""
    seconds: float


class Deadlines:
    """When the file that is being read of each batch must be done, in memory that the workers share."""

    def __init__(self, batches: int) -> None:
        self.positions = RawArray("i", batches)
        self.starts = RawArray("d", batches)
        self.ends = RawArray("d", batches)
        """0 while no file of the batch is being read."""

    def overrun(self, batch: int) -> Overrun | None:
        """The file of the batch with this number that is past its deadline, if one is."""
        # The end is read last, so that a worker which moves on meanwhile is seen to have time again.
        position, start, end = self.positions[batch], self.starts[batch], self.ends[batch]
        return Overrun(position, end - start) if 0 < end < time.monotonic() else None


class BatchTimer:
    """A worker's side of the deadlines of one batch."""

    def __init__(self, deadlines: Deadlines, batch: int) -> None:
        self._deadlines, self._batch = deadlines, batch
        self._is_fixed = False

    def start(self, position: int, settings: Settings) -> None:
        """Begin on the file at this position of the batch, with no time yet for its size."""
        deadlines, now, seconds = self._deadlines, time.monotonic(), settings.limits.file_seconds
        self._is_fixed = seconds is not None
        deadlines.ends[self._batch] = 0
        deadlines.positions[self._batch], deadlines.starts[self._batch] = position, now
        deadlines.ends[self._batch] = now + (seconds or BASE_SECONDS)

    def extend(self, size: int, role: FileRole) -> None:
        """Allow for this many more bytes, unless the settings fix the time."""
        if not self._is_fixed:
            rate = SECONDS_PER_MB_OF_CODE if role is FileRole.CODE else SECONDS_PER_MB_OF_RECORDS
            self._deadlines.ends[self._batch] += rate * size / 1e6

    def stop(self) -> None:
        """All of the batch has been read."""
        self._deadlines.ends[self._batch] = 0
