"""`lineage diff`."""

from __future__ import annotations

from pathlib import Path

import click

from lineage_core import services
from lineage_core.cli import options
from lineage_core.cli.terminal import aligned, emit, inert, note, note_diagnostics, plain_rows, progress_bar
from lineage_core.graph.traversal import DEFAULT_MAX_NODES
from lineage_core.model import UsageError
from lineage_core.reports.diff import Diff, change_lines, diff_json, diff_markdown
from lineage_core.services.refresh.workers import worker_count

_SIDE = "A folder, a file, a store, or a git REV or REV:path."


@click.command()
@click.argument("old", help=_SIDE)
@click.argument("new", help=_SIDE)
@click.option(
    "--in",
    "within",
    type=options.PATH,
    metavar="PATH",
    help="The repository, or the part of it to compare. Default: here.",
)
@options.as_json
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")
@click.option("--dbt-models", is_flag=True, help="Print only the dbt models that are reached, for dbt's --select.")
@click.option("--exit-code", is_flag=True, help="Exit 1 if anything changed.")
@options.strict
@click.option("--dialect", metavar="NAME", help="The SQL dialect of both sides.")
@options.max_nodes(DEFAULT_MAX_NODES)
@options.jobs
@options.output
def diff(
    old: str,
    new: str,
    within: Path | None,
    as_json: bool,
    markdown: bool,
    dbt_models: bool,
    exit_code: bool,
    strict: bool,
    dialect: str | None,
    max_nodes: int,
    jobs: int | None,
    output: Path | None,
) -> None:
    """Show what changed from OLD to NEW, and all that it affects. Each change has its lines before and after."""
    options.check_one_mode(json=as_json, markdown=markdown)
    if dbt_models and (as_json or markdown):
        raise UsageError("--dbt-models prints only names, so it cannot be combined with --json or --markdown.")
    with progress_bar() as progress:
        found = services.diff(
            old, new, within=within, dialect=dialect, max_nodes=max_nodes, jobs=worker_count(jobs), progress=progress
        )
    if as_json:
        emit(diff_json(found), output)
    elif markdown:
        emit("\n".join(map(inert, diff_markdown(found).split("\n"))), output)
    elif dbt_models:
        emit(plain_rows([name] for name in found.dbt_models), output)
        note(found.sentence)
        note_diagnostics(list(found.gaps))
    else:
        emit(_text(found), output)
        note_diagnostics(list(found.gaps))
    if found.truncated:
        note("warning: More is affected than is listed. Raise --max-nodes.")
    options.exit_if_incomplete(strict, found.complete)
    raise click.exceptions.Exit(1 if exit_code and found.changes else 0)


def _text(found: Diff) -> str:
    blocks = ["".join(f"{inert(line)}\n" for line in change_lines(change)) for change in found.changes]
    if cells := found.affected_cells:
        blocks.append(aligned([("Affected", "How", "Because of"), *cells]))
    return "\n".join([*blocks, f"{found.sentence}\n"])
