"""Writing an audit report."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from lineage_core.graph import Node
from lineage_core.model import VALUE_EFFECTS, Direction
from lineage_core.reports.audit.manifest import Question, QuotedFile
from lineage_core.reports.audit.page import AuditReport, Commit, Subject, to_html
from lineage_core.reports.audit.quoting import Quoter
from lineage_core.reports.picture import to_svg
from lineage_core.services.git import Repository
from lineage_core.services.limits import REPORT_NODES
from lineage_core.services.pictures import picture
from lineage_core.services.quotations import own_proofs, quote_definition, quote_side
from lineage_core.services.views import View
from lineage_core.store import Store

__all__ = ["REPORT_NODES", "audit_report", "own_proofs"]

_PICTURE_NODES = 40
"""More would not be legible on a printed page."""


def audit_report(
    store: Store,
    starts: Sequence[Node],
    directions: Iterable[Direction] = tuple(Direction),
    *,
    simplified: bool = False,
    max_nodes: int = REPORT_NODES,
    git: bool = True,
) -> str:
    """Self-contained HTML. Every effect and writer is followed. Without `git`, the sources' folders are not opened."""
    quoter, sides = Quoter(store), list(directions)
    subjects = [
        Subject(
            start,
            to_svg(picture(store, start, View(simplified, VALUE_EFFECTS), max_nodes=_PICTURE_NODES)),
            quote_definition(store, quoter, start),
            [quote_side(store, quoter, start, side, simplified, max_nodes) for side in sides],
        )
        for start in starts
    ]
    questions = [Question(s.address, s.label, side, simplified, max_nodes) for s in starts for side in sides]
    manifest, runs = replace(quoter.manifest(), questions=questions, dialect=store.options.dialect), store.runs()
    analysed = next((_moment(datetime.fromisoformat(run.started)) for run in runs if run.succeeded), "never")
    warnings = [
        f"The last refresh failed, so these are earlier facts. {r.message}" for r in runs[:1] if not r.succeeded
    ]
    commits = _commits(store, manifest.files) if git else {}
    return to_html(AuditReport(subjects, manifest, _moment(datetime.now(UTC)), analysed, commits, warnings))


def _moment(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"


def _commits(store: Store, files: Iterable[QuotedFile]) -> dict[str, Commit]:
    by_root = defaultdict(list)
    for file in files:
        by_root[file.root].append(file)
    found = {root: _commit(store, Repository(Path(root)), quoted) for root, quoted in by_root.items()}
    return {root: commit for root, commit in found.items() if commit}


def _commit(store: Store, repository: Repository, files: list[QuotedFile]) -> Commit | None:
    """A folder that merely lies inside some repository, with none of its files tracked, has no commit."""
    if not (commit := repository.commit()) or not (blobs := repository.files(commit)):
        return None
    tracked = [file for file in files if file.path in blobs]
    contents = repository.contents([blobs[file.path] for file in tracked])
    same = {
        file
        for file, content in zip(tracked, contents, strict=True)
        if content is not None and content.splitlines() == store.original(file.sha256).splitlines()
    }
    return Commit(commit, [file.path for file in files if file not in same])
