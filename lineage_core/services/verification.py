"""Checking an audit report against the sources as they are now."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from itertools import takewhile
from pathlib import PurePath, PurePosixPath

from lineage_core.model import InputError
from lineage_core.model.text import decode
from lineage_core.model.wording import counted
from lineage_core.readers.lookup import load_bytes
from lineage_core.reports.audit.manifest import Lines, Quote, QuotedFile, ReadReport, read_report
from lineage_core.reports.places import line_range
from lineage_core.services.inventory import take_inventory
from lineage_core.services.reanalysis import lost_hops
from lineage_core.services.workspace import Workspace


class Standing(StrEnum):
    STANDS = "stands"
    MOVED = "moved"
    CHANGED = "changed"


@dataclass(frozen=True)
class QuoteCheck:
    status: Standing
    file: str
    start_line: int
    end_line: int
    remark: str = ""
    """Where the lines are now, or what became of them."""

    def __str__(self) -> str:
        return f"{self.file}:{line_range(self.start_line, self.end_line)} {self.remark}".rstrip()


@dataclass(frozen=True)
class HopCheck:
    number: int
    source: str
    target: str
    status: Standing
    quotes: list[QuoteCheck]


@dataclass(frozen=True)
class Verification:
    hops: list[HopCheck]
    edited_files: list[str]
    """Quoted files whose hash differs, whether or not their quoted lines do."""

    @property
    def passed(self) -> bool:
        return all(hop.status is not Standing.CHANGED for hop in self.hops)

    @property
    def worst_first(self) -> list[HopCheck]:
        return sorted(self.hops, key=lambda hop: -list(Standing).index(hop.status))

    @property
    def sentence(self) -> str:
        tally = Counter(hop.status for hop in self.hops)
        stand, moved, changed = (tally[status] for status in Standing)
        said = f"Of {counted(len(self.hops), 'hop')}: {stand:,} as quoted, {moved:,} moved, {changed:,} changed."
        edited = f"{counted(len(self.edited_files), 'quoted file')} edited since"
        return f"{said} {edited}; new lines and masked text are not checked." if self.edited_files else said


@dataclass(frozen=True)
class _Candidate:
    root: str
    path: str
    encoding: str
    load: Callable[[], bytes]

    @property
    def parts(self) -> tuple[str, ...]:
        return PurePath(self.root, self.path).parts


def verify(html: str, workspace: Workspace, name: str = "the report") -> Verification:
    """Compare each quote of a report with the workspace's files, or with a store's copies.

    If any quoted file was edited or moved, the workspace is analysed too, to see that its code still makes the hops.
    """
    report = read_report(html, name)
    quotes_of: dict[int, dict[int, Quote]] = defaultdict(dict)
    for number, quote in enumerate(report.manifest.quotes):
        quotes_of[quote.file][number] = quote
    checks, edited, touched = dict[int, QuoteCheck](), [], set[int]()
    with _candidates(workspace) as candidates:
        for number, file in enumerate(report.manifest.files):
            now = _FileNow(file, _locate(file, candidates))
            edited += [file.path] * now.edited
            touched.update(quotes_of[number] if now.edited or now.moved else ())
            checks |= {key: now.check(quote, report) for key, quote in quotes_of[number].items()}
    hops, lost = [], lost_hops(report.manifest, workspace) if touched else {}
    for number, hop in enumerate(report.manifest.hops, 1):
        quotes = [checks[key] for key in hop.quotes]
        if hop in lost and touched.intersection(hop.quotes) and Standing.CHANGED not in (q.status for q in quotes):
            quotes[0] = replace(quotes[0], status=Standing.CHANGED, remark=lost[hop])
        worst = max((each.status for each in quotes), key=list(Standing).index, default=Standing.STANDS)
        hops.append(HopCheck(number, hop.source, hop.target, worst, quotes))
    return Verification(hops, edited)


@contextmanager
def _candidates(workspace: Workspace) -> Iterator[list[_Candidate]]:
    if workspace.read_only:
        with workspace.open() as store:
            sources = store.originals.sources()
            yield [_Candidate(s.root, s.path, s.encoding, partial(store.original, s.sha256)) for s in sources]
        return
    inventory = take_inventory(workspace.paths, confined=workspace.confined)
    first = next(iter(inventory.settings.values()))
    entries = ((entry, inventory.settings.get(entry.root, first)) for entry in inventory.entries)
    yield [_Candidate(e.root, e.path, settings.encoding, partial(load_bytes, e, settings)) for e, settings in entries]


def _locate(file: QuotedFile, candidates: list[_Candidate]) -> _Candidate | None:
    """The file in its old place always wins, so that an unedited copy elsewhere cannot stand in for it."""
    parts = PurePosixPath(file.root.replace("\\", "/"), file.path).parts
    namesakes = [each for each in candidates if each.path.rpartition("/")[2] == parts[-1]]

    def likeness(candidate: _Candidate) -> tuple[bool, int, bool]:
        shared = takewhile(lambda pair: pair[0] == pair[1], zip(parts[::-1], candidate.parts[::-1], strict=False))
        return candidate.path == file.path, len(list(shared)), _digest(candidate) == file.sha256

    if namesakes:
        return max(namesakes, key=likeness)
    of_its_kind = (each for each in candidates if PurePosixPath(each.path).suffix == PurePosixPath(file.path).suffix)
    return next((each for each in of_its_kind if _digest(each) == file.sha256), None)


def _digest(candidate: _Candidate) -> str:
    try:
        return hashlib.sha256(candidate.load()).hexdigest()
    except InputError:
        return ""


class _FileNow:
    def __init__(self, file: QuotedFile, found: _Candidate | None) -> None:
        self._file, self._lines, self._trouble, self._new_path = file, None, "the file is gone", ""
        self.edited = False
        if found:
            old = PurePosixPath(file.path).parts
            self._new_path = "" if found.parts[-len(old) :] == old else found.path
            try:
                data = found.load()
                self.edited = hashlib.sha256(data).hexdigest() != file.sha256
                self._lines = Lines(decode(data, found.encoding).text)
            except InputError as error:
                self._trouble = f"cannot be read: {error.cause}"

    @property
    def moved(self) -> bool:
        return bool(self._new_path)

    def check(self, quote: Quote, report: ReadReport) -> QuoteCheck:
        status, remark = self._standing(quote, report)
        return QuoteCheck(status, self._file.path, quote.start_line, quote.end_line, remark)

    def _standing(self, quote: Quote, report: ReadReport) -> tuple[Standing, str]:
        if self._lines is None:
            return Standing.CHANGED, self._trouble
        starts = self._lines.find(quote)
        if quote.start_line not in starts and len(starts) < max(quote.occurrences, 1):
            return Standing.CHANGED, "no longer reads as quoted"
        shift = min((start - quote.start_line for start in starts), key=abs)
        for line in range(quote.start_line, quote.end_line + 1):
            if report.visible.get((quote.file, line), set()) - {self._lines.shown(line + shift)}:
                return Standing.CHANGED, f"was altered in the report itself, at line {line}"
        if not shift and not self._new_path:
            return Standing.STANDS, ""
        lines = line_range(quote.start_line + shift, quote.end_line + shift)
        return Standing.MOVED, f"is now {self._new_path or self._file.path}:{lines}"
