"""`lineage analyze`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import click

from lineage_core import services
from lineage_core.cli import options
from lineage_core.cli.terminal import aligned, emit, note_diagnostics, plain_rows, progress_bar
from lineage_core.model.wording import counted, listed
from lineage_core.project.surveys import SummaryResult, summary_result
from lineage_core.services.questions.overview import Overview
from lineage_core.services.refresh.workers import worker_count
from lineage_core.store import SkippedFile

_SKIPPED_SHOWN = 10


@click.command()
@click.argument("paths", type=options.PATH, nargs=-1, required=True, metavar="PATH...", help="Folders or files.")
@click.option("--only", multiple=True, metavar="GLOB", help="Read just these files; other changes stay pending.")
@click.option("--keep-going", is_flag=True, help="Accept new errors in files that could be read before.")
@click.option("--rebuild", is_flag=True, help="Read every file again, changed or not.")
@options.store
@options.dialect
@options.jobs
@options.output
@options.as_json
@options.plain
def analyze(
    paths: Sequence[Path],
    only: Sequence[str],
    keep_going: bool,
    rebuild: bool,
    store: Path | None,
    dialect: str | None,
    jobs: int | None,
    output: Path | None,
    as_json: bool,
    plain: bool,
) -> None:
    """Read what has changed, and bring the store up to date."""
    options.check_one_mode(json=as_json, plain=plain)
    with progress_bar() as progress:
        analysis = services.analyze(
            paths,
            store=store,
            dialect=dialect,
            only=only,
            keep_going=keep_going,
            rebuild=rebuild,
            jobs=worker_count(jobs),
            progress=progress,
        )
    with analysis.open() as opened:
        summary = summary_result(opened)
    if as_json:
        emit(summary.to_json(), output)
        return
    if plain:
        emit(plain_rows(_file_rows(summary)), output)
    else:
        emit(aligned(_summary_rows(analysis, summary.totals)) + _skipped_text(summary.skipped), output)
    note_diagnostics([diagnostic for diagnostic in summary.diagnostics if diagnostic.is_gap])


def _file_rows(summary: SummaryResult) -> list[tuple[str, str, str, str]]:
    rows = [(file.label, str(file.status), file.format, file.dialect) for file in summary.files]
    read = {file.label for file in summary.files}
    return rows + [(file.label, "skipped", str(file.reason), "") for file in summary.skipped if file.label not in read]


def _summary_rows(analysis: services.Analysis, summary: Overview) -> list[tuple[str, str]]:
    run = analysis.run
    work = {"parsed": run.parsed, "unchanged": run.reused, "removed": run.removed, "pending": run.pending}
    rows = {
        "Files": ", ".join(f"{n:,} {status}" for status, n in summary.files.items()) or "none of a known kind",
        "This run": ", ".join([*(f"{n:,} {what}" for what, n in work.items() if n), f"{run.seconds:.1f} s"]),
        "Skipped": "; ".join(f"{reason}: {n:,}" for reason, n in summary.skipped.items()),
        "Dialects": "; ".join(f"{choice}: {n:,}" for choice, n in list(summary.dialects.items())[:6]),
        "Statements": f"{summary.understood:,} of {summary.statements:,} understood",
        "Graph": listed(
            [
                counted(sum(summary.assets.values()), "asset"),
                counted(summary.columns, "column"),
                counted(summary.edges, "edge"),
            ]
        ),
        "Diagnostics": ", ".join(f"{severity}: {n:,}" for severity, n in summary.diagnostics.items()) or "none",
        "Store": str(analysis.store),
    }
    return [(label, text) for label, text in rows.items() if text]


def _skipped_text(skipped: list[SkippedFile]) -> str:
    if not skipped:
        return ""
    rows = aligned((f"  {file.label}", file.reason, file.outcome) for file in skipped[:_SKIPPED_SHOWN])
    if len(skipped) > _SKIPPED_SHOWN:
        rows += f"  ... and {len(skipped) - _SKIPPED_SHOWN:,} more; --plain and --json list them all\n"
    return f"\nSkipped:\n{rows}"
