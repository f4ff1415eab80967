"""Which writes of a column a read can see. Inside a routine the order is known; between routines it is not."""

from __future__ import annotations

from collections.abc import Sequence

from lineage_core.model.flow import Moment, Use
from lineage_core.store.records import ColumnUse


def _together(first: Moment | None, second: Moment | None) -> bool:
    return bool(first and second and (first.program, first.routine) == (second.program, second.routine))


def _reaches(write: Moment | None, read: Moment | None) -> bool:
    """None stands for a write or a read in some other routine."""
    if write and read and _together(write, read):
        if write.ordinal < read.ordinal and write.epoch == read.epoch:
            return True
        if not read.unordered:
            return False
    return (write is None or write.exposed) and (read is None or read.exposed)


def sees(write: Moment | None, read: Moment | None, writes: Sequence[ColumnUse]) -> bool:
    """Whether the write's values can still be there for the read, given the column's other `writes`."""
    if not _reaches(write, read):
        return False
    for other in writes:
        between = other.moment
        if other.use is not Use.OVERWRITE or not _reaches(between, read) or (read and read.unordered):
            continue
        if write and _together(write, between):
            if write.ordinal < between.ordinal:
                return False
        elif _together(between, read):
            return False
    return True
