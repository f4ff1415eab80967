"""`lineage paths` and `lineage export`."""

from __future__ import annotations

from pathlib import Path
from typing import Unpack

import click

from lineage_core.cli import options
from lineage_core.cli.terminal import emit, emit_bytes, emit_pieces, is_on_screen, note, note_diagnostics
from lineage_core.graph.paths import MAX_PATH_DEPTH, MAX_PATHS
from lineage_core.model import Direction, UsageError
from lineage_core.model.wording import counted
from lineage_core.project import FileResult, PathsResult, ViewOptions
from lineage_core.services.questions.exports import EXPORT_FORMATS, PATH_FORMATS, check_export
from lineage_core.services.refresh.garbage import rare_collections


@click.command()
@options.name
@click.option(
    "--format",
    "report_format",
    default="csv",
    metavar="csv|json|xlsx",
    help="Flat, nested, or an Excel workbook with snippets.",
)
@options.direction(Direction.UPSTREAM)
@click.option("--max-paths", type=click.IntRange(1, MAX_PATHS), default=100, metavar="N", help="Stop after this many.")
@click.option("--depth", type=click.IntRange(1, MAX_PATH_DEPTH), default=15, metavar="N", help="The longest path.")
@options.view
@options.project
@options.output
@options.as_json
@options.strict
def paths(
    name: str,
    report_format: str,
    direction: Direction,
    max_paths: int,
    depth: int,
    view: ViewOptions,
    output: Path | None,
    as_json: bool,
    strict: bool,
    **flags: Unpack[options.ProjectFlags],
) -> None:
    """Write each path from an asset or column to its ends. Every hop comes with its evidence."""
    report_format = "json" if as_json else report_format
    if report_format not in (*PATH_FORMATS, "xlsx"):
        raise UsageError(f"A path report can be {', '.join(PATH_FORMATS)} or xlsx, not {report_format!r}.")
    if report_format == "xlsx" and output is None and is_on_screen():
        raise UsageError("A workbook cannot be shown in a terminal. Name a file with --output.")
    project = options.open_project(**flags)
    result: PathsResult | FileResult[bytes]
    if report_format == "xlsx":
        result = project.workbook(name, direction=direction, max_paths=max_paths, depth=depth, **view)
        emit_bytes(result.content, output)
    else:
        result = project.paths(name, direction=direction, max_paths=max_paths, depth=depth, **view)
        emit(result.to_csv() if report_format == "csv" else result.to_json(), output)
    if result.truncated:
        note("warning: The report was cut short. Raise --max-paths or --depth to see more.")
    note_diagnostics(result.gaps, "--format json lists them all")
    options.exit_if_incomplete(strict, result.complete)


@click.command()
@click.option("--format", "export_format", default="json", metavar="NAME", help=f"One of: {', '.join(EXPORT_FORMATS)}.")
@click.option("--around", metavar="NAME", help="Only what lies on either side of this.")
@click.option("--depth", type=click.IntRange(1), metavar="N", help="With --around: this many steps.")
@click.option(
    "--namespace", metavar="URI", help="For OpenLineage: the namespace of tables, such as postgres://db:5432."
)
@options.simplified
@options.project
@options.output
@options.strict
def export(
    export_format: str,
    around: str | None,
    depth: int | None,
    namespace: str | None,
    simplified: bool,
    output: Path | None,
    strict: bool,
    **flags: Unpack[options.ProjectFlags],
) -> None:
    """Write the whole graph, or the neighbourhood of one asset."""
    check_export(export_format, namespace)  # Before a long refresh.
    project = options.open_project(**flags)
    opening = project.open_export(export_format, around=around, depth=depth, simplified=simplified, namespace=namespace)
    with rare_collections(), opening as document:
        emit_pieces(document.pieces(), output)
    note(*(f"warning: {warning}" for warning in document.warnings))
    if document.gaps:
        note(f"warning: The graph has {counted(len(document.gaps), 'gap')}; --format json lists the diagnostics.")
    options.exit_if_incomplete(strict, document.complete)
