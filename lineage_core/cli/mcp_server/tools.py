"""The tools. Each asks the library one question. Its docstring is what an assistant reads about it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

import lineage_core
from lineage_core import services
from lineage_core.cli.mcp_server import replies, requests
from lineage_core.cli.mcp_server.replies import places_of, reply_head
from lineage_core.graph import Grain
from lineage_core.model import Completeness, UsageError
from lineage_core.model.regexes import lazy_regex
from lineage_core.project import AffectedItem, ImpactResult, Project, ProvenStep, TracedItem, TraceResult
from lineage_core.reports.check import Violation
from lineage_core.reports.diff import Change
from lineage_core.services.child_process import run_in_child
from lineage_core.services.git import Repository
from lineage_core.services.refresh.workers import worker_count
from lineage_core.store.files import Location

_PLACE = lazy_regex(r"(?P<file>.+):(?P<first>[1-9]\d{0,8})(?:-(?P<last>[1-9]\d{0,8}))?")
_MOST_QUOTED_PLACES = 5


class LineageTools:
    """Questions about one folder. No argument can name another folder, repository or store."""

    def __init__(self, folder: Path | None, *, store: Path | None, dialect: str | None, jobs: int | None) -> None:
        """Nothing is read until the first question, so that a large folder does not hold up the client's start."""
        paths = Project([folder] if folder else (), store=store, dialect=dialect, jobs=jobs).workspace.paths
        if len(paths) != 1 or not paths[0].is_dir():
            raise UsageError("Give --in one folder of code to serve.")
        self.folder, self._store, self._dialect, self._jobs = paths[0], store, dialect, jobs

    @cached_property
    def _project(self) -> Project:
        """It reads what has changed before each question."""
        return lineage_core.open(self.folder, store=self._store, dialect=self._dialect, jobs=self._jobs)

    @property
    def by_name(self) -> dict[str, Callable[[Any], replies.ToolReply]]:
        """Every tool."""
        questions = self.search, self.upstream, self.downstream, self.impact, self.route, self.evidence
        return {tool.__name__: tool for tool in (*questions, self.diff, self.check)}

    def search(self, request: requests.SearchRequest) -> replies.SearchReply:
        """Find tables, files and columns by words in their names."""
        found = self._project.search(request.text, limit=request.limit)
        results = [replies.NameEntry(item.address, "column" if item.column else item.kind) for item in found.results]
        return replies.SearchReply(results, **reply_head(found.sentence, found.completeness))

    def upstream(self, request: requests.TraceRequest) -> replies.TraceReply:
        """List what a table or column comes from, with the lines that prove each hop."""
        trace = self._project.upstream(request.name, depth=request.depth, effects=request.effects, follow_writers=True)
        return _trace_reply(trace)

    def downstream(self, request: requests.TraceRequest) -> replies.TraceReply:
        """List what is built from a table or column, with the lines that prove each hop."""
        return _trace_reply(self._project.downstream(request.name, depth=request.depth, effects=request.effects))

    def impact(self, request: requests.ImpactRequest) -> replies.TraceReply:
        """List all that a change to a table or column would affect, and how. Ask before you drop or rename one."""
        return _trace_reply(self._project.impact(request.name))

    def route(self, request: requests.RouteRequest) -> replies.RouteReply:
        """Show hop by hop how one table or column reaches another, shortest route first."""
        found = self._project.route(
            request.source, request.target, max_routes=request.max_routes, effects=request.effects
        )
        head = reply_head(found.sentence, found.completeness)
        head["truncated"] = found.truncated
        return replies.RouteReply([list(map(_hop_entry, steps)) for steps in found.routes], found.reversed, **head)

    def evidence(self, request: requests.EvidenceRequest) -> replies.EvidenceReply:
        """Quote the lines that another answer points at. Only files that the lineage was read from can be quoted."""
        place = _PLACE.fullmatch(request.place)
        if place is None or int(place["last"] or place["first"]) < int(place["first"]):
            raise UsageError("Give the place as FILE:LINE or FILE:FIRST-LAST, such as models/orders.sql:3-7.")
        file, first, last = place["file"], int(place["first"]), int(place["last"] or place["first"])
        with self._project.open_store() as store:
            # The text comes from the store, so no path that is given here is ever opened.
            stored = store.by_file.version(Location(str(self.folder), file))
            if stored is None or not (self.folder / file).resolve().is_relative_to(self.folder):
                raise UsageError(f"No lineage was read from {file}. Give a file as other answers do.")
            text = store.originals.text(stored)
            line_count = text.line_at(max(len(text.text) - 1, 0))
            if first > line_count:
                raise UsageError(f"{file} ends at line {line_count}.")
            first, last = max(first - request.context, 1), min(last + request.context, line_count)
            # One line more than fits is enough to show that the quote is cut.
            numbers = range(first, min(last, first + requests.MOST_LISTED) + 1)
            excerpts = (replace(stored, start_line=number, end_line=number) for number in numbers)
            lines = [f"{line.start_line}: {store.snippet(line).rstrip()}" for line in excerpts]
            completeness = Completeness(tuple(store.diagnostics.outdated()))
        return replies.EvidenceReply(lines, **reply_head(f"{file}, lines {first} to {last}", completeness))

    def diff(self, request: requests.DiffRequest) -> replies.DiffReply:
        """Show which tables and columns changed since a git revision, and everything downstream of them."""
        old, new = self._commit(request.old), self._commit(request.new) if request.new else self.folder
        with self._project.open_store() as store:
            dialect = store.options.dialect or None
        jobs = worker_count(self._jobs)
        task = partial(services.diff, old, new, within=self.folder, dialect=dialect, jobs=jobs)
        found = run_in_child(task, title="The comparison") if jobs else task()
        return replies.DiffReply(
            list(map(_change_entry, found.changes)),
            [replies.AffectedEntry(*cells) for cells in found.affected_cells],
            list(found.dbt_models),
            **reply_head(found.sentence, found.completeness),
        )

    def check(self, request: requests.CheckRequest) -> replies.CheckReply:
        """Apply the workspace's rules, as its CI does. After editing, give base HEAD to learn what the edit broke."""
        commit = self._commit(request.base) if request.base else None
        found = self._project.check(commit)
        summary = found.sentence.replace(commit, request.base) if commit and request.base else found.sentence
        violations = list(map(_violation_entry, found.violations))
        return replies.CheckReply(found.passed, found.rules, violations, **reply_head(summary, found.completeness))

    def _commit(self, revision: str) -> str:
        """The library would also take a path or `REV:path`, and either could lead out of the folder."""
        return Repository(self.folder).commit_named(revision)


def _trace_reply(found: TraceResult | ImpactResult) -> replies.TraceReply:
    uses = [(f"a query reads {query.reads.label}", query.evidence) for query in found.queries]
    uses += [(str(constraint), constraint.evidence) for constraint in found.constraints]
    return replies.TraceReply(
        len(found.results),
        list(map(_reached_entry, found.results)),
        [replies.UseEntry(what, *places_of([evidence])) for what, evidence in uses],
        **reply_head(found.sentence, found.completeness),
    )


def _reached_entry(item: TracedItem) -> replies.ReachedEntry:
    return replies.ReachedEntry(
        item.address,
        item.kind,
        item.distance,
        places_of(item.evidence),
        rows=item.node.grain is Grain.ROWS,
        effects=list(item.effects),
        how=list(item.how) if isinstance(item, AffectedItem) else [],
        boundary=item.boundary,
        inferred=item.inferred,
    )


def _hop_entry(step: ProvenStep) -> replies.HopEntry:
    places = places_of(step.evidence)
    return replies.HopEntry(step.source.label, step.target.label, places, list(step.effects), step.inferred)


def _change_entry(change: Change) -> replies.ChangeEntry:
    before, after = ([quote.place for quote in side[:_MOST_QUOTED_PLACES]] for side in (change.before, change.after))
    return replies.ChangeEntry(change.label, change.subject, change.verb, before, after, change.notes)


def _violation_entry(violation: Violation) -> replies.ViolationEntry:
    related = [replies.UseEntry(end.remark, end.place) for end in violation.related]
    return replies.ViolationEntry(violation.rule, violation.message, violation.at.place, related)
