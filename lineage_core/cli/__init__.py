"""The `lineage` command. Each command reads its arguments, calls a service and prints the result."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from lineage_core import __version__
from lineage_core.cli import analysis, answers, audit, diff, exports, formats, launcher, queries
from lineage_core.cli.terminal import note
from lineage_core.model import LineageError, NameLookupError, UsageError

_CANDIDATES_SHOWN = 20

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

app.command()(launcher.explore)
app.command()(analysis.analyze)
app.command()(queries.upstream)
app.command()(queries.downstream)
app.command()(queries.chain)
app.command()(queries.tree)
app.command()(exports.paths)
app.command()(exports.export)
app.command()(answers.impact)
app.command()(answers.route)
app.command()(answers.picture)
app.command()(answers.findings)
app.command()(audit.report)
app.command()(audit.verify)
app.command()(diff.diff)
app.add_typer(formats.commands)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"lineage-explorer {__version__}")
        raise typer.Exit


@app.callback()
def _lineage(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Where does this data come from, and what breaks if it changes? Every hop comes with its proof."""


def main(arguments: list[str] | None = None) -> None:
    """Exit 0: done. 1: failed. 2: bad usage. 3: an unknown or ambiguous name."""
    try:
        app(arguments, prog_name="lineage")
    except NameLookupError as error:
        shown = [f"  {candidate}" for candidate in error.candidates[:_CANDIDATES_SHOWN]]
        more = [f"  and {len(error.candidates) - len(shown)} more"] * (len(error.candidates) > len(shown))
        note(f"error: {error}{' Candidates:' * bool(shown)}", *shown, *more)
        sys.exit(3)
    except LineageError as error:
        note(*f"error: {error}".split("\n"))
        sys.exit(2 if isinstance(error, UsageError) else 1)
