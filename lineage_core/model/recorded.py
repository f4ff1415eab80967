"""A log of which files were made from which, kept compactly, since a ledger may have a million records."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import msgspec

from lineage_core.model.record import Record
from lineage_core.model.spans import Span

_RECORDS_ON_A_PAGE = 2_000


class FileRecord(Record, frozen=True):
    """An operation that overwrites one file from others, in no order and with no column plan.

    Files are given by their positions in `RecordedFiles.paths`.
    """

    target: int
    sources: tuple[int, ...]
    start_line: int
    end_line: int

    @property
    def span(self) -> Span:
        """Its whole lines."""
        return Span(self.start_line, self.end_line)


class RecordedFiles(Record, frozen=True):
    """A ledger's records and their files. What is not needed all at once stays encoded until it is asked for."""

    kind: str
    """Of the operations."""
    paths: tuple[str, ...]
    encoded_digests: bytes
    encoded_pages: tuple[bytes, ...]

    @classmethod
    def of(
        cls, kind: str, paths: tuple[str, ...], digests: Sequence[str | None], records: Sequence[FileRecord]
    ) -> RecordedFiles:
        """`digests` has one for each path."""
        pages = (records[start : start + _RECORDS_ON_A_PAGE] for start in range(0, len(records), _RECORDS_ON_A_PAGE))
        return cls(kind, paths, msgspec.msgpack.encode(digests), tuple(map(msgspec.msgpack.encode, pages)))

    def digests(self) -> list[str | None]:
        """For each path, its sha256 as bare hex, or "" if its record has another or none. None if it is only named."""
        return msgspec.msgpack.decode(self.encoded_digests, type=list[str | None])

    def pages(self) -> Iterator[list[FileRecord]]:
        """The records, a few at a time."""
        return (msgspec.msgpack.decode(page, type=list[FileRecord]) for page in self.encoded_pages)

    def records(self) -> Iterator[FileRecord]:
        """The records, one at a time."""
        return (record for page in self.pages() for record in page)
