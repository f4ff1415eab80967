"""The results of `search`, `findings` and `summary`, which look at the whole project."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from lineage_core import services
from lineage_core.graph import Gaps
from lineage_core.model import Completeness, Notice, Severity, UsageError
from lineage_core.model.completeness import UNREAD_FILE
from lineage_core.model.secrets import without_credentials
from lineage_core.model.wording import counted
from lineage_core.model.words import words_of
from lineage_core.project.items import ITEM_COLUMNS, Item
from lineage_core.project.result import FrameRow, Result, why_cut_short
from lineage_core.reports.records import JsonObject, completeness_record, node_record, notice_record, skipped_record
from lineage_core.services.questions.overview import Overview, overview
from lineage_core.store import FileState, Run, SkippedFile, Store

if TYPE_CHECKING:
    from lineage_core.services.questions.findings import Finding

_FILE_COLUMNS = ("format", "status", "dialect", "dialect_reason", "statements", "understood")


@dataclass(frozen=True, repr=False, kw_only=True)
class SearchResult(Result):
    """The assets and columns whose names hold some words. Any gap of the project could hide another."""

    text: str
    results: list[Item]
    """Exact names come first, then assets, then columns."""

    _COLUMNS = ITEM_COLUMNS

    @property
    def sentence(self) -> str:
        """Such as "3 names match 'orders'; 1 gap"."""
        count = counted(len(self.results), "name matches", "names match")
        return "; ".join([f"{count} {self.text!r}", *self.completeness.doubts])

    def _record(self) -> JsonObject:
        results = [item.record() for item in self.results]
        found = {"text": self.text, "count": len(results), "results": results, "truncated": self.completeness.cut_short}
        return found | completeness_record(self.completeness)

    def _rows(self) -> Iterator[FrameRow]:
        return ({"row": "result"} | item.cells() for item in self.results)

    def _lines(self) -> Iterator[str]:
        return (item.label for item in self.results)

    def _why_cut_short(self) -> str:
        return why_cut_short(truncated=True, limits="limit")


@dataclass(frozen=True, repr=False, kw_only=True)
class FindingsResult(Result):
    """What a reviewer would want to look at: unread tables and columns, cycles, several writers, ambiguous names."""

    findings: dict[str, Finding]
    """By code, such as `never-read-tables`. Each has its own `completeness`."""
    totals: Overview

    _COLUMNS = ("finding", *ITEM_COLUMNS)

    @property
    def sentence(self) -> str:
        """How much of the code was understood, such as "Understood: 30 of 30 statements (100%)"."""
        return f"Understood: {self.totals.understanding}"

    def _record(self) -> JsonObject:
        lists = {
            code: [node_record(node) | {"remark": remark} for node, remark in finding.items]
            for code, finding in self.findings.items()
        }
        counts = {name: getattr(self.totals, name) for name in ("statements", "understood", "unsettled")}
        return {"command": "lineage findings", **counts, "findings": lists, **completeness_record(self.completeness)}

    def _rows(self) -> Iterator[FrameRow]:
        for code, finding in self.findings.items():
            for node, remark in finding.items:
                yield {"row": "result", "finding": code, "note": remark or None} | Item(node).cells()

    def _lines(self) -> Iterator[str]:
        return (finding.heading for finding in self.findings.values())


@dataclass(frozen=True, repr=False, kw_only=True)
class SummaryResult(Result):
    """What was read and what was not. Its JSON is that of `lineage analyze`."""

    store: Path
    run: Run | None
    """The latest refresh, whether or not it succeeded."""
    totals: Overview
    files: list[FileState]
    skipped: list[SkippedFile]
    diagnostics: list[Notice]
    """All of them, with those that are no gaps."""

    _COLUMNS = _FILE_COLUMNS

    @property
    def sentence(self) -> str:
        """Such as "12 files; understood: 30 of 30 statements (100%)"."""
        read = f"{counted(len(self.files), 'file')}; understood: {self.totals.understanding}"
        return "; ".join([read, *self.completeness.doubts])

    def _record(self) -> JsonObject:
        shown = ("root", "path", *_FILE_COLUMNS, "sha256")
        return {
            "command": "lineage analyze",
            "store": str(self.store),
            "run": self.run,
            "totals": msgspec.structs.asdict(self.totals),
            "files": [{name: getattr(file, name) for name in shown} for file in self.files],
            "skipped": list(map(skipped_record, self.skipped)),
            "complete": self.complete,
            "diagnostics": list(map(notice_record, self.diagnostics)),
        }

    def _rows(self) -> Iterator[FrameRow]:
        for file in self.files:
            yield {"row": "result", "file": file.label} | {name: getattr(file, name) for name in _FILE_COLUMNS}
        for skipped in self.skipped:
            yield {"row": "skipped", "file": skipped.label, "note": skipped.reason}

    def _lines(self) -> Iterator[str]:
        return (f"{name}: {counted(count, 'file')}" for name, count in self.totals.formats.items())


def search_result(store: Store, text: str, limit: int) -> SearchResult:
    """Search, and judge what the search may have missed."""
    if limit < 1:
        raise UsageError(f"A search needs room for at least 1 result, not {limit}.")
    text = without_credentials(text)
    has_more = len(services.search(store, text, limit + 1)) > limit
    # A file with no reader is a gap of the project only if it names a known asset. It may still define this name.
    words = words_of(text)
    unread = [
        Notice(UNREAD_FILE, Severity.WARNING, file.naming(text), file.root, file.path, 1, 1, file.sha256)
        for file in (store.skipped.holding(words) if words else ())
    ]
    return SearchResult(
        completeness=Gaps(store).judge_workspace() | Completeness(tuple(unread), cut_short=has_more),
        text=text,
        results=[Item(node) for node in services.search(store, text, limit)],
    )


def findings_result(store: Store) -> FindingsResult:
    """Gather the findings of a store."""
    findings = services.findings(store)
    return FindingsResult(
        completeness=reduce(or_, (finding.completeness for finding in findings)),
        findings={finding.code: finding for finding in findings},
        totals=overview(store),
    )


def summary_result(store: Store) -> SummaryResult:
    """Gather the figures and the files of a store."""
    return SummaryResult(
        completeness=Gaps(store).judge_workspace(),
        store=store.path,
        run=next(iter(store.runs(1)), None),
        totals=overview(store),
        files=store.files(),
        skipped=store.skipped.all(),
        diagnostics=store.diagnostics.all(),
    )
