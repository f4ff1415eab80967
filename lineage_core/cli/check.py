"""`lineage check`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from lineage_core import services
from lineage_core.cli import options
from lineage_core.cli.terminal import emit, inert, note, note_diagnostics, progress_bar
from lineage_core.model import RefreshAbortedError
from lineage_core.project.checks import CheckResult, check_result
from lineage_core.reports.check import violation_lines
from lineage_core.services.refresh.workers import worker_count


@click.command()
@options.within
@click.option("--base", metavar="REV", help="Fail only on what is new since this revision, folder or store.")
@options.as_json
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")
@click.option("--sarif", is_flag=True, help="Print SARIF 2.1.0, for code scanning.")
@click.option("--strict", is_flag=True, help="Exit 4 if a gap could hide a violation.")
@options.store
@options.dialect
@options.jobs
@options.output
def check(
    within: Sequence[Path],
    base: str | None,
    as_json: bool,
    markdown: bool,
    sarif: bool,
    strict: bool,
    store: Path | None,
    dialect: str | None,
    jobs: int | None,
    output: Path | None,
) -> None:
    """Fail if the code, or a change to it, breaks a rule.

    Some rules need no settings, such as that no column is removed while it is read, which --base checks. Add your own
    in lineage.toml. A violation exits 1.
    """
    options.check_one_mode(json=as_json, markdown=markdown, sarif=sarif)
    workspace, workers = services.Workspace.locate(within, store), worker_count(jobs)
    with progress_bar() as progress:
        if base is None and not workspace.read_only:
            with suppress(RefreshAbortedError):  # The check then reads the files as they are, errors included.
                services.analyze(workspace, dialect=dialect, jobs=workers, progress=progress)
        result = check_result(services.check(workspace, base, dialect=dialect, jobs=workers, progress=progress))
    if as_json:
        emit(result.to_json(), output)
    elif sarif:
        emit(result.to_sarif(), output)
    elif markdown:
        emit("\n".join(map(inert, result.to_markdown().split("\n"))), output)
    else:
        emit(_text(result), output)
        note_diagnostics(result.gaps)
    if output:
        note(f"{result.sentence}.")
    if not result.passed:
        raise click.exceptions.Exit(1)
    options.exit_if_incomplete(strict, result.complete)


def _text(result: CheckResult) -> str:
    blocks = ["".join(f"{inert(line)}\n" for line in violation_lines(violation)) for violation in result.violations]
    return "\n".join([*blocks, f"{inert(result.sentence)}.\n"])
