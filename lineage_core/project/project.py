"""Opening a folder of code, and asking it questions by name.

A command asks one question, so each method imports what only its own kind of question needs.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias, Unpack

from lineage_core import services
from lineage_core.graph import Grain, Node, build_tree
from lineage_core.graph.traversal import DEFAULT_MAX_NODES
from lineage_core.model import Direction, Excerpt, RefreshAbortedError, UsageError
from lineage_core.project.arrangement import arrangement_for
from lineage_core.project.documents import FileResult, OpenExport, export_warnings
from lineage_core.project.items import Item
from lineage_core.project.options import ViewOptions, view_of
from lineage_core.project.traces import ImpactResult, TraceResult, TreeResult, impact_result, trace_result, tree_result
from lineage_core.reports.path_reports import TracedPaths
from lineage_core.reports.selection import Selection
from lineage_core.services.overwriting import Inputs
from lineage_core.services.questions.exports import check_export, effects_left_out, export_pieces, trace_paths
from lineage_core.services.questions.impacts import REPORT_NODES
from lineage_core.services.refresh.workers import worker_count
from lineage_core.services.workspace import PathLike, Workspace
from lineage_core.store import Store

if TYPE_CHECKING:
    import networkx as nx

    from lineage_core.project.checks import CheckResult
    from lineage_core.project.following import FileFollower
    from lineage_core.project.paths import PathsResult, RouteResult
    from lineage_core.project.surveys import FindingsResult, SearchResult, SummaryResult
    from lineage_core.project.tags import SensitiveResult

Subject: TypeAlias = str | os.PathLike[str] | Item
"""What a question is about: a name, the path of a file, or an item of an earlier result."""


def open(
    path: PathLike | Iterable[PathLike] | None = None,
    *,
    store: PathLike | None = None,
    dialect: str | None = None,
    jobs: int | None = None,
    refresh: bool = True,
    keep_going: bool = False,
) -> Project:
    """Read what has changed under `path`, and return a project to ask.

    `path` is a folder, a file, a list of those, or a store. The default is the working folder. The facts are kept in
    the user's cache folder, unless `store` names a file. Before each question, the project reads any file that has
    changed. With `refresh=False` nothing is read, and the store answers as it is.
    `dialect`, `jobs` and `keep_going` are as in `Project` and `Project.refresh`.

    If a file that could be read before has a new error, this warns and keeps the earlier facts. Every result then
    has that among its gaps.
    """
    project = Project(_listed_paths(path), store=store, dialect=dialect, jobs=jobs)
    if refresh and not project.workspace.read_only:
        project._follow_files(keep_going)
    # A missing or foreign store is reported here, and not at the first question.
    with project.workspace.open() as opened:
        _check_store(project.workspace, opened)
    return project


def _check_store(workspace: Workspace, store: Store) -> None:
    made_from = store.options.paths
    if workspace.paths and set(map(Path, made_from)) != set(workspace.paths):
        raise UsageError(f"{store.path} was made from {', '.join(made_from)}. Open the store alone, or refresh it.")
    if not store.files():
        warnings.warn("No file of a known kind was found, so this project has no lineage.", stacklevel=3)


def _listed_paths(path: PathLike | Iterable[PathLike] | None) -> list[PathLike]:
    if path is None:
        return []
    paths = [path] if isinstance(path, str | os.PathLike) else list(path)
    # A glob that matched nothing must not come to mean the whole working folder.
    if not paths:
        raise UsageError("The list of paths is empty. Give a folder, a file or a store.")
    # Nor must a variable that was never set.
    if "" in paths:
        raise UsageError('A path is empty. Give a folder, a file or a store; the working folder is ".".')
    return paths


class Project:
    """A folder of code and the store of its facts. `lineage_core.open` makes one and refreshes it.

    A name is an asset or `TABLE.COLUMN`: a full name or its end, an id, a path or a sha256. One that means nothing
    or several things raises `NameLookupError`, which has the `candidates`.

    Each question opens the store for itself. So an idle project holds up no refresh, and threads can share one.
    """

    def __init__(
        self,
        paths: Sequence[PathLike] = (),
        *,
        store: PathLike | None = None,
        dialect: str | None = None,
        jobs: int | None = None,
    ) -> None:
        """Locate the project without reading it.

        `dialect` names the SQL dialect, which is otherwise detected. `jobs` is the number of worker processes, by
        default one for each core. With 0, files are read in this process, where no deadline can stop one that hangs.
        """
        from lineage_core.readers.dialects.table import check_dialects

        if jobs is not None and jobs < 0:
            raise UsageError(f"The number of jobs cannot be {jobs}. Give 0 for no workers, or None for one a core.")
        if dialect and dialect != "auto":
            check_dialects([dialect], from_flag=dialect)
        self.workspace = Workspace.locate(paths, store)
        self._given_paths = [Path(path) for path in paths]
        self._dialect, self._jobs = dialect, jobs
        self._closed = False
        self._follower: FileFollower | None = None

    def __repr__(self) -> str:
        return f"<Project {', '.join(map(str, self._given_paths or self.workspace.paths or [self.workspace.store]))}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Refuse further questions. The results that were returned stay usable."""
        self._closed = True

    def refresh(self, *, keep_going: bool = False) -> services.Analysis:
        """Read the files that have changed since the project was opened.

        A new error in a file that could be read before raises `RefreshAbortedError` and keeps the earlier facts.
        With `keep_going`, the error is accepted and becomes a gap.
        """
        from lineage_core.services.child_process import run_in_child  # No command needs it.

        self._check_open()
        jobs = worker_count(self._jobs)
        task = partial(services.analyze, self.workspace, dialect=self._dialect, keep_going=keep_going, jobs=jobs)
        # Workers that were started from here could run the caller's script again.
        return run_in_child(task, title="The refresh") if jobs else task()

    def _follow_files(self, keep_going: bool) -> None:
        """Refresh now, and again before any question that finds the files changed."""
        from lineage_core.project.following import FileFollower

        def refresh() -> None:
            try:
                self.refresh(keep_going=keep_going)
            except RefreshAbortedError as error:
                advice = "Answers come from the facts of the last good run. `keep_going=True` accepts the error."
                warnings.warn(f"{error}\n{advice}", stacklevel=4)

        refresh()
        self._follower = FileFollower(self.workspace, refresh)

    def open_store(self) -> Store:
        """The store, for the functions of `lineage_core.services` and `lineage_core.graph`. Use it in a `with`."""
        self._check_open()
        if self._follower:
            self._follower.catch_up()
        return self.workspace.open()

    def _check_open(self) -> None:
        if self._closed:
            raise UsageError("This project is closed. Open it again to ask another question.")

    def upstream(
        self,
        name: Subject,
        *,
        depth: int | None = None,
        max_nodes: int = DEFAULT_MAX_NODES,
        **view: Unpack[ViewOptions],
    ) -> TraceResult:
        """Everything that an asset or column comes from, as in `project.upstream("orders.net", effects="values")`.

        The other keywords are `simplified`, `effects`, `scopes` and `follow_writers`, as in `ViewOptions`.
        """
        return self._trace("upstream", name, [Direction.UPSTREAM], depth, max_nodes, view)

    def downstream(
        self,
        name: Subject,
        *,
        depth: int | None = None,
        max_nodes: int = DEFAULT_MAX_NODES,
        **view: Unpack[ViewOptions],
    ) -> TraceResult:
        """Everything that depends on an asset or column. The keywords are those of `upstream`."""
        return self._trace("downstream", name, [Direction.DOWNSTREAM], depth, max_nodes, view)

    def chain(
        self,
        name: Subject,
        *,
        depth: int | None = None,
        max_nodes: int = DEFAULT_MAX_NODES,
        **view: Unpack[ViewOptions],
    ) -> TraceResult:
        """An asset or column with everything on both sides of it. The limits hold for each side."""
        return self._trace("chain", name, list(Direction), depth, max_nodes, view)

    def _trace(
        self,
        command: str,
        name: Subject,
        sides: list[Direction],
        depth: int | None,
        max_nodes: int,
        options: ViewOptions,
    ) -> TraceResult:
        view = view_of(**options)
        with self.open_store() as store:
            start = _find(store, name)
            answers = [
                services.answer(store, start, side, view, max_depth=depth, max_nodes=max_nodes) for side in sides
            ]
            return trace_result(store, command, answers, arrangement_for(store, start, self._given_paths))

    def tree(
        self,
        name: Subject,
        *,
        direction: str = "upstream",
        depth: int = 100,
        max_nodes: int = 5_000,
        **view: Unpack[ViewOptions],
    ) -> TreeResult:
        """The sources or the dependants of an asset or column, nested."""
        chosen, side = view_of(**view), Direction(direction)
        with self.open_store() as store:
            start = _find(store, name)
            root = build_tree(
                chosen.lineage(store, start, max_nodes), start, side, max_depth=depth, max_nodes=max_nodes
            )
            arrangement = arrangement_for(store, start, self._given_paths)
            return tree_result(store, root, side, arrangement, effects_left_out(start, chosen))

    def impact(
        self,
        name: Subject,
        *,
        direction: str = "downstream",
        simplified: bool = False,
        max_nodes: int = DEFAULT_MAX_NODES,
    ) -> ImpactResult:
        """All that a change to an asset or column would affect, and how. Every effect and every writer counts."""
        with self.open_store() as store:
            start = _find(store, name)
            found = services.impact(store, start, Direction(direction), simplified=simplified, max_nodes=max_nodes)
            return impact_result(store, found)

    def route(
        self,
        source: Subject,
        target: Subject,
        *,
        max_routes: int = 10,
        max_nodes: int = DEFAULT_MAX_NODES,
        simplified: bool = False,
        effects: str | Iterable[str] = "all",
        scopes: bool = False,
    ) -> RouteResult:
        """The shortest routes from `source` to `target`. If there is none, those the other way, marked `reversed`."""
        from lineage_core.project.paths import route_result

        view = view_of(simplified=simplified, effects=effects, scopes=scopes)
        with self.open_store() as store:
            first, last = _find(store, source), _find(store, target)
            found = services.route(store, first, last, view, max_routes=max_routes, max_nodes=max_nodes)
            return route_result(store, found, effects_left_out(first, view) or effects_left_out(last, view))

    def paths(
        self,
        name: Subject,
        *,
        direction: str = "upstream",
        max_paths: int = 100,
        depth: int = 15,
        **view: Unpack[ViewOptions],
    ) -> PathsResult:
        """Each path from an asset or column to the ends of its lineage, with the evidence for every step."""
        from lineage_core.project.paths import paths_result

        with self.open_store() as store:
            return paths_result(store, _trace_paths(store, name, direction, max_paths, depth, view))

    def workbook(
        self,
        name: Subject,
        *,
        direction: str = "upstream",
        max_paths: int = 100,
        depth: int = 15,
        **view: Unpack[ViewOptions],
    ) -> FileResult[bytes]:
        """The same as `paths`, as an Excel file that also quotes the code of each step."""
        from lineage_core.reports.path_workbook import paths_xlsx

        with self.open_store() as store:
            traced = _trace_paths(store, name, direction, max_paths, depth, view)
            return FileResult(
                completeness=traced.completeness,
                format="xlsx",
                content=paths_xlsx(store, traced),
                covers=[Item(traced.report.start)],
                truncated=traced.report.truncated,
                warnings=[],
                _inputs=Inputs.of(self.workspace),
            )

    def sensitive(self, tag: str | None = None, *, max_nodes: int = DEFAULT_MAX_NODES) -> SensitiveResult:
        """Each place that the columns with a tag reach, and whether they arrive masked.

        Without `tag`, every tag is followed and likely columns are suggested. An unknown tag raises `NameLookupError`.
        """
        from lineage_core.project.tags import sensitive_result

        with self.open_store() as store:
            return sensitive_result(store, services.sensitive(store, tag, suggest=tag is None, max_nodes=max_nodes))

    def sensitive_workbook(self, tag: str | None = None, *, max_nodes: int = DEFAULT_MAX_NODES) -> FileResult[bytes]:
        """The same as `sensitive`, as an Excel file that also quotes the code of each step."""
        from lineage_core.services.questions.sensitive.tables import tags_workbook

        with self.open_store() as store:
            answer = services.sensitive(store, tag, suggest=tag is None, max_nodes=max_nodes)
            return FileResult(
                completeness=answer.completeness,
                format="xlsx",
                content=tags_workbook(store, answer),
                covers=[Item(column.node) for spread in answer.tags for column in spread.tagged],
                truncated=answer.completeness.cut_short,
                warnings=list(map(str, answer.unmatched)),
                _inputs=Inputs.of(self.workspace),
            )

    def sensitive_report(self, tag: str | None = None, *, max_nodes: int = DEFAULT_MAX_NODES) -> FileResult[str]:
        """The same as `sensitive`, as an audit report that `verify` can check."""
        from lineage_core.reports.audit.page import to_html  # As in `report`.
        from lineage_core.services.audit.writing import gather_tag_report

        troubles: list[str] = []
        with self.open_store() as store:
            report = gather_tag_report(store, tag, max_nodes=max_nodes, git=True, warn=troubles.append)
            return FileResult(
                completeness=report.completeness,
                format="html",
                content=to_html(report),
                covers=[Item(node) for section in report.tags for node in section.tagged],
                truncated=report.completeness.cut_short,
                warnings=troubles,
                _inputs=Inputs.of(self.workspace),
            )

    def search(self, text: str, *, limit: int = 20) -> SearchResult:
        """The assets and columns whose names hold every word of `text`."""
        from lineage_core.project.surveys import search_result

        with self.open_store() as store:
            return search_result(store, text, limit)

    def findings(self) -> FindingsResult:
        """Tables and columns that nothing reads, cycles, tables with several writers, and ambiguous names."""
        from lineage_core.project.surveys import findings_result

        with self.open_store() as store:
            return findings_result(store)

    def check(self, base: PathLike | None = None) -> CheckResult:
        """The violations of the rules in `lineage.toml`. With a git revision, folder or store, only the new ones."""
        from lineage_core.project.checks import check_result
        from lineage_core.services.child_process import run_in_child

        self.open_store().close()  # This brings the store up to date.
        jobs = worker_count(self._jobs)
        task = partial(services.check, self.workspace, base, dialect=self._dialect, jobs=jobs)
        return check_result(run_in_child(task, title="The check") if jobs else task())

    def summary(self) -> SummaryResult:
        """The files that were read and skipped, the size of the graph, and every diagnostic."""
        from lineage_core.project.surveys import summary_result

        with self.open_store() as store:
            return summary_result(store)

    def report(
        self, *names: Subject, direction: str | None = None, simplified: bool = False, max_nodes: int = REPORT_NODES
    ) -> FileResult[str]:
        """An audit report: one HTML page that quotes the lines of every hop. It covers both directions by default."""
        # Importing these would add a quarter to the time that every query takes to start.
        from lineage_core.reports.audit.page import to_html
        from lineage_core.services.audit.writing import gather_report

        if not names:
            raise UsageError("Name at least one asset or column to report on.")
        sides = [Direction(direction)] if direction else list(Direction)
        troubles: list[str] = []
        with self.open_store() as store:
            starts = list(dict.fromkeys(_find(store, name) for name in names))
            report = gather_report(
                store, starts, sides, simplified=simplified, max_nodes=max_nodes, git=True, warn=troubles.append
            )
            return FileResult(
                completeness=report.completeness,
                format="html",
                content=to_html(report),
                covers=list(map(Item, starts)),
                truncated=report.completeness.cut_short,
                warnings=troubles,
                _inputs=Inputs.of(self.workspace),
            )

    def export(
        self,
        format: str = "json",
        *,
        around: Subject | None = None,
        depth: int | None = None,
        simplified: bool = False,
        namespace: str | None = None,
    ) -> FileResult[str]:
        """The graph as `json`, `ldf`, `openlineage`, `graphml` or `mermaid`.

        With `around`, it has only what lies on either side of that asset, within `depth` steps. `namespace` is the
        one that OpenLineage events give to tables.
        """
        check_export(format, namespace)
        with self.open_store() as store:
            selection = _select(store, around, depth, simplified, namespace)
            return FileResult(
                content="".join(export_pieces(selection, format)),
                completeness=selection.completeness,
                format=format,
                covers=[Item(Node(asset)) for asset in selection.assets.values()],
                truncated=selection.completeness.cut_short,
                warnings=export_warnings(selection, format),
                _inputs=Inputs.of(self.workspace),
            )

    @contextmanager
    def open_export(
        self,
        format: str = "json",
        *,
        around: Subject | None = None,
        depth: int | None = None,
        simplified: bool = False,
        namespace: str | None = None,
    ) -> Iterator[OpenExport]:
        """As `export`, for a graph whose text is too large to hold. Write it before the `with` block ends."""
        check_export(format, namespace)
        with self.open_store() as store:
            yield OpenExport(_select(store, around, depth, simplified, namespace), format, Inputs.of(self.workspace))

    def to_networkx(
        self,
        *,
        columns: bool = False,
        around: Subject | None = None,
        depth: int | None = None,
        simplified: bool = False,
    ) -> nx.DiGraph[Any]:
        """The graph for NetworkX, with edges in the direction that data flows and `evidence` on each.

        Nodes are asset ids; with `columns`, they are `(asset id, column)`. The graph's own attributes, in
        `graph.graph`, are `complete`, `gaps` and `cut_short`. The other keywords are those of `export`.
        """
        from lineage_core.project.networks import column_graph, table_graph

        with self.open_store() as store:
            if around and _find(store, around).grain is not Grain.TABLE:
                raise UsageError("`around` takes a table or a file. For all that a column reaches, ask `chain`.")
            selection = _select(store, around, depth, simplified)
            return column_graph(selection) if columns else table_graph(selection)

    def snippet(self, evidence: Excerpt) -> str:
        """The code that a piece of evidence points at, as it was when it was read, with credentials masked."""
        self._check_open()
        # No refresh comes first, since it would drop the version of an edited file that the evidence is about.
        with self.workspace.open() as store:
            return store.snippet(evidence)


def _find(store: Store, subject: Subject) -> Node:
    if isinstance(subject, Item):
        return services.find(store, subject.address)
    if not isinstance(subject, str | os.PathLike):
        raise UsageError(f"Ask about one name, path or item of a result, and not a {type(subject).__name__}.")
    return services.find(store, subject if isinstance(subject, str) else Path(subject).as_posix())


def _trace_paths(
    store: Store, name: Subject, direction: str, max_paths: int, depth: int, view: ViewOptions
) -> TracedPaths:
    start = _find(store, name)
    return trace_paths(store, start, Direction(direction), view_of(**view), max_paths=max_paths, max_depth=depth)


def _select(
    store: Store, around: Subject | None, depth: int | None, simplified: bool, namespace: str | None = None
) -> Selection:
    if depth is not None and not around:
        raise UsageError("A depth needs an asset to count from. Give `around` too.")
    centre = _find(store, around).asset if around else None
    return Selection(store, simplified=simplified, around=centre, depth=depth, namespace=namespace)
