"""Whole graphs and path reports, as text or as a workbook."""

from __future__ import annotations

from collections.abc import Iterator

from lineage_core.graph import Gaps, Grain, Node, path_report
from lineage_core.model import Asset, Direction, Effect, UsageError
from lineage_core.model.effects import STRENGTH
from lineage_core.reports.path_reports import TracedPaths, paths_csv, paths_record
from lineage_core.reports.path_workbook import paths_xlsx
from lineage_core.reports.records import JsonObject, to_json
from lineage_core.reports.selection import Selection
from lineage_core.services.questions.views import View
from lineage_core.store import Store

EXPORT_FORMATS = {
    "json": "the whole graph, with its evidence",
    "ldf": "compact text for a language model",
    "openlineage": "events, one to a line",
    "graphml": "a drawing for tools such as yEd and Gephi",
    "mermaid": "a flowchart for Markdown",
}
"""Each format's name, and what it is."""

PATH_FORMATS = {"csv": paths_csv, "json": to_json}


def check_export(export_format: str, namespace: str | None = None) -> None:
    """Raise `UsageError` for an unknown format, or for a namespace that the format would ignore."""
    if export_format not in EXPORT_FORMATS:
        raise UsageError(f"There is no export format {export_format!r}. Choose from: {', '.join(EXPORT_FORMATS)}.")
    if namespace is not None and export_format != "openlineage":
        raise UsageError("--namespace only applies to --format openlineage.")


def export(
    store: Store,
    export_format: str = "json",
    *,
    simplified: bool = False,
    around: Asset | None = None,
    depth: int | None = None,
    namespace: str | None = None,
) -> str:
    """The whole workspace, or what lies within `depth` steps on either side of the asset `around`."""
    selection = Selection(store, simplified=simplified, around=around, depth=depth, namespace=namespace)
    return "".join(export_pieces(selection, export_format))


def export_pieces(selection: Selection, export_format: str) -> Iterator[str]:
    """The text of `export`. JSON and events come in small pieces, which are worked out as they are asked for."""
    from lineage_core.reports import graph_json, graphml, ldf, mermaid, openlineage  # No query needs them.

    check_export(export_format)
    in_pieces = {"json": graph_json.pieces, "openlineage": openlineage.pieces}
    whole = {"ldf": ldf.render, "graphml": graphml.render, "mermaid": mermaid.render}
    if export_format in in_pieces:
        yield from in_pieces[export_format](selection)
    else:
        yield whole[export_format](selection)


def paths(
    store: Store,
    start: Node,
    direction: Direction = Direction.UPSTREAM,
    view: View | None = None,
    *,
    max_paths: int = 100,
    max_depth: int = 15,
) -> JsonObject:
    """A path report with its evidence, the effects that it leaves out, and the diagnostics that could change it."""
    return paths_record(store, trace_paths(store, start, direction, view, max_paths=max_paths, max_depth=max_depth))


def paths_workbook(
    store: Store,
    start: Node,
    direction: Direction = Direction.UPSTREAM,
    view: View | None = None,
    *,
    max_paths: int = 100,
    max_depth: int = 15,
) -> bytes:
    """The same report as an Excel file, which also quotes each hop's code, with credentials masked.

    To save it: `Path("net.xlsx").write_bytes(paths_workbook(store, find(store, "mart.orders.net")))`.
    """
    return paths_xlsx(store, trace_paths(store, start, direction, view, max_paths=max_paths, max_depth=max_depth))


def trace_paths(
    store: Store, start: Node, direction: Direction, view: View | None, *, max_paths: int, max_depth: int
) -> TracedPaths:
    """The paths themselves, before they become a record or a workbook."""
    view = view or View()
    lineage = view.full_lineage(store, start)
    report = path_report(
        lineage, start, direction, max_paths=max_paths, max_depth=max_depth, simplified=view.simplified
    )
    nodes = [start, *(hop.node for path in report.paths for hop in path.hops)]
    cut_short = report.truncated or report.passed_over_writers
    return TracedPaths(report, Gaps(store).judge(nodes, direction, cut_short=cut_short), effects_left_out(start, view))


def effects_left_out(start: Node, view: View) -> tuple[Effect, ...]:
    """A path takes any step that is no stronger than an effect of the view. Between tables it takes every step."""
    if start.grain is Grain.TABLE:
        return ()
    strongest = max((STRENGTH[effect] for effect in view.effects), default=0)
    return tuple(effect for effect in Effect if STRENGTH[effect] > strongest)


def export_paths(report: JsonObject, report_format: str) -> str:
    """What `paths` returned, as `csv` or `json`."""
    if report_format not in PATH_FORMATS:
        hint = " `paths_workbook` makes a workbook." if report_format == "xlsx" else ""
        raise UsageError(f"A path report can be {' or '.join(PATH_FORMATS)}, not {report_format!r}.{hint}")
    return PATH_FORMATS[report_format](report)
