"""A wend ledger. The last record for each path is an operation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from operator import attrgetter

from msgspec import Struct

from lineage_core.formats import json_text
from lineage_core.formats.wend.records import Links, checked, read_links
from lineage_core.model import InputError, Program
from lineage_core.model.recorded import FileRecord, RecordedFiles
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.secrets.locations import may_hold_credentials, without_credentials
from lineage_core.model.text import Text
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.stated import damaged, storable

RECORD = "ledger_record"

_REFORMATTED = lazy_regex(r"\s*(?:\[|\{[ \t\r]*\n)")


class _Positions(dict[str, int]):
    """Numbers each path as it is first met."""

    def __missing__(self, path: str) -> int:
        position = self[path] = len(self)
        return position


class _StandingRecord(Struct, gc=False):
    line: int
    sources: tuple[int, ...]
    digest: str
    source_digests: tuple[tuple[int, str], ...]
    """Only for the sources that had no record yet, since a file's own record says more."""


class _StandingRecords:
    """The last record of each path. It keeps no more than that, as a ledger may have hundreds of megabytes."""

    def __init__(self, records: Iterable[tuple[int, Links]]) -> None:
        self._positions, self._latest = _Positions(), dict[int, _StandingRecord]()
        self.count = 0
        """Of all records, including those that a later one replaced."""
        for line, links in records:
            self._add(line, links)

    def _add(self, line: int, links: Links) -> None:
        sources, source_digests = [], []
        for path, digest in links.inputs:
            source = self._positions[path]
            sources.append(source)
            if digest and source not in self._latest:
                source_digests.append((source, _sha256(digest)))
        record = _StandingRecord(line, tuple(sources), _sha256(links.digest), tuple(source_digests))
        self._latest[self._positions[links.path]] = record
        self.count += 1

    def recorded(self, last_lines: dict[int, int]) -> RecordedFiles:
        paths = tuple(without_credentials(path) if may_hold_credentials(path) else path for path in self._positions)
        records = [
            FileRecord(target, record.sources, record.line, last_lines.get(record.line, record.line))
            for target, record in self._latest.items()
        ]
        return RecordedFiles.of(RECORD, paths, self._digests(), records)

    def _digests(self) -> list[str | None]:
        """A file that has no record has the digest that it had when it was last used."""
        digests: list[str | None] = [None] * len(self._positions)
        for record in sorted(self._latest.values(), key=attrgetter("line")):
            for source, digest in reversed(record.source_digests):
                digests[source] = digest
        for target, record in self._latest.items():
            digests[target] = record.digest
        return digests


def read(source: SourceFile, lookup: Lookup) -> Program:
    """The ledger's standing records. A damaged line is a gap, and the rest is read."""
    errors: list[InputError] = []
    last_lines: dict[int, int] = {}
    first_line = next((line for line in source.lines() if not line.isspace()), "")
    if _REFORMATTED.match(first_line):
        records = _StandingRecords(_reformatted(source.text, last_lines, errors))
    else:
        records = _StandingRecords(read_links(source.lines(), errors))
    return Program(
        diagnostics=tuple(map(damaged, errors)),
        statements=records.count + len(errors),
        understood=records.count,
        recorded=records.recorded(last_lines),
    )


def _reformatted(text: Text, last_lines: dict[int, int], errors: list[InputError]) -> Iterator[tuple[int, Links]]:
    """A ledger that was rewritten as an array, or indented. `last_lines` gets each record's last line, by its first."""
    for value, start, end in json_text.values(text.text):
        span = text.span(start, end)
        try:
            fields = checked(value)
        except InputError as error:
            errors.append(InputError("This is not valid JSON." if value is None else error.cause, line=span.start_line))
            continue
        last_lines[span.start_line] = span.end_line
        yield span.start_line, Links(fields["path"], tuple(map(tuple, fields["inputs"])), fields.get("digest"))
    if not last_lines:
        raise InputError("This is not a wend ledger: it holds no record.", line=1)


def _sha256(digest: str | None) -> str:
    return storable(digest[7:]) if digest and digest.startswith("sha256:") else ""
