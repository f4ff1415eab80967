"""Whether the code still makes a report's hops. Quoted lines can stand and mean something else, or nothing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from lineage_core.graph import Node
from lineage_core.model import NameLookupError
from lineage_core.reports.audit.manifest import Manifest, Question, QuotedHop
from lineage_core.reports.audit.quoting import Quoter
from lineage_core.services.analysis import analyze
from lineage_core.services.finding import find
from lineage_core.services.quotations import quote_definition, quote_side
from lineage_core.services.workspace import Workspace
from lineage_core.store import Store


def lost_hops(manifest: Manifest, workspace: Workspace) -> dict[QuotedHop, str]:
    """Each with what became of it. A report that does not record its questions loses none."""
    if not manifest.questions:
        return {}
    with _analysed(workspace, manifest.dialect) as store:
        quoter, cut_short = Quoter(store), False
        for question in manifest.questions:
            if start := _subject(store, question):
                quote_definition(store, quoter, start)
                side = quote_side(store, quoter, start, question.direction, question.simplified, question.max_nodes)
                cut_short |= side.truncated
        now: dict[tuple[str, str], set[str]] = defaultdict(set)
        for hop in quoter.manifest().hops:
            now[hop.source, hop.target].update(hop.code)
    lost = {}
    for hop in manifest.hops:
        if (code := now.get((hop.source, hop.target))) is None:
            if not cut_short:
                lost[hop] = "stands, but no longer makes this hop"
        elif not code.issuperset(hop.code):
            lost[hop] = "stands, but its statement or a value in it has changed"
    return lost


def _subject(store: Store, question: Question) -> Node | None:
    """An id holds the folder of a file, which may have moved."""
    for name in (question.address, question.name):
        with suppress(NameLookupError):
            return find(store, name)
    return None


@contextmanager
def _analysed(workspace: Workspace, dialect: str) -> Iterator[Store]:
    if workspace.read_only:
        with workspace.open() as store:
            yield store
        return
    with TemporaryDirectory(prefix="lineage-verify-") as scratch:
        path = Path(scratch, "store.db")
        with analyze(workspace.paths, store=path, dialect=dialect, confined=workspace.confined).open() as store:
            yield store
