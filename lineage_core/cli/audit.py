"""`lineage report` and `verify`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import click

from lineage_core import services
from lineage_core.cli import options
from lineage_core.cli.terminal import aligned, emit, note
from lineage_core.model import Direction
from lineage_core.model.text import read_text
from lineage_core.reports.records import to_json
from lineage_core.services.questions.impacts import REPORT_NODES
from lineage_core.services.refresh.workers import worker_count

_QUOTES_NAMED = 2


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...", help="Assets, or columns as TABLE.COLUMN.")
@click.option("--direction", type=options.DIRECTION, help="Only this way. Default: both.")
@options.max_nodes(REPORT_NODES)
@options.simplified
@options.project
@options.output
def report(
    names: Sequence[str],
    direction: Direction | None,
    max_nodes: int,
    simplified: bool,
    output: Path | None,
    **flags: Unpack[options.ProjectFlags],
) -> None:
    """Write an audit report. It is one HTML file with the answer, a picture, and the quoted lines of every hop."""
    project = options.open_project(**flags)
    document = project.report(*names, direction=direction, simplified=simplified, max_nodes=max_nodes)
    note(*(f"warning: {warning}" for warning in document.warnings))
    emit(document.content, output)


@click.command()
@click.argument("report", type=options.PATH, help="A file that `lineage report` wrote.")
@options.within
@options.jobs
@options.output
@options.as_json
def verify(report: Path, within: Sequence[Path], jobs: int | None, output: Path | None, as_json: bool) -> None:
    """Check whether today's code still gives a report's answer. Exit 1 if it does not."""
    workspace = services.Workspace.locate(within)
    found = services.verify(read_text(report), workspace, str(report), jobs=worker_count(jobs))
    if as_json:
        emit(to_json({"command": "lineage verify", "passed": found.passed, **vars(found)}), output)
    else:
        rows = [("-", difference.kind, difference.subject, difference.remark) for difference in found.differences]
        rows += [("-", "new gap", f"{gap.file}:{gap.start_line}", gap.message) for gap in found.new_gaps]
        for hop in found.worst_first:
            telling = hop.telling_quotes
            where = "; ".join(telling[:_QUOTES_NAMED])
            if len(telling) > _QUOTES_NAMED:
                where += f" (+{len(telling) - _QUOTES_NAMED})"
            rows.append((str(hop.number), hop.status, f"{hop.source} -> {hop.target}", where))
        emit(aligned(rows), output)
        note(found.sentence)
    raise click.exceptions.Exit(0 if found.passed else 1)
