"""`lineage impact`, `route`, `picture` and `findings`."""

from __future__ import annotations

from pathlib import Path
from typing import Unpack

import click

from lineage_core import services
from lineage_core.cli import options, printing
from lineage_core.cli.terminal import emit, note, note_diagnostics
from lineage_core.graph.traversal import DEFAULT_MAX_NODES
from lineage_core.model import Direction, UsageError
from lineage_core.services.questions.pictures import MOST_NODES, USUAL_NODES
from lineage_core.services.questions.routes import MOST_ROUTES
from lineage_core.services.questions.views import parse_effects


@click.command()
@options.name
@options.direction(Direction.DOWNSTREAM)
@options.max_nodes(DEFAULT_MAX_NODES)
@options.simplified
@options.project
@options.output
@options.as_json
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, with the gaps as rows.")
@options.plain
@options.strict
def impact(
    name: str,
    direction: Direction,
    max_nodes: int,
    simplified: bool,
    output: Path | None,
    as_json: bool,
    as_csv: bool,
    plain: bool,
    strict: bool,
    **flags: Unpack[options.ProjectFlags],
) -> None:
    """List what a change to an asset or column would affect.

    Each row says how, how far away and through which lines. With --direction upstream, it lists what the asset or
    column depends on.
    """
    options.check_one_mode(json=as_json, csv=as_csv, plain=plain)
    project = options.open_project(**flags)
    result = project.impact(name, direction=direction, simplified=simplified, max_nodes=max_nodes)
    if as_json:
        emit(result.to_json(), output)
    else:
        note(f"{result.sentence}.")
        if as_csv:
            emit(result.to_csv(), output)
        elif plain:
            emit(printing.plain_items(result.results), output)
        else:
            emit(printing.impact_table(result), output)
        if result.truncated:
            note("warning: The list was cut short. Raise --max-nodes to see more.")
        note_diagnostics(result.gaps)
    options.exit_if_incomplete(strict, result.complete)


@click.command()
@click.argument("source", help=options.NAME_HELP)
@click.argument("target", help=options.NAME_HELP)
@click.option(
    "--max-routes", type=click.IntRange(1, MOST_ROUTES), default=10, metavar="N", help="The shortest this many."
)
@options.max_nodes(DEFAULT_MAX_NODES)
@options.simplified
@options.effects
@options.scopes
@options.project
@options.output
@options.as_json
@options.strict
def route(
    source: str,
    target: str,
    max_routes: int,
    max_nodes: int,
    simplified: bool,
    effects: str,
    scopes: bool,
    output: Path | None,
    as_json: bool,
    strict: bool,
    **flags: Unpack[options.ProjectFlags],
) -> None:
    """Show how one asset or column reaches another. The shortest route comes first."""
    kept = parse_effects(effects)
    project = options.open_project(**flags)
    result = project.route(
        source, target, max_routes=max_routes, max_nodes=max_nodes, simplified=simplified, effects=kept, scopes=scopes
    )
    if as_json:
        emit(result.to_json(), output)
    else:
        if result.reversed:
            note("The data flows the other way.")
        note(f"{result.sentence}.")
        emit("\n".join(map(printing.route_table, result.routes)), output)
        if result.completeness.cut_short:
            note("warning: The search was cut short. Raise --max-nodes to see more.")
        note_diagnostics(result.gaps)
    options.exit_if_incomplete(strict, result.complete)


@click.command()
@options.name
@click.option(
    "--max-nodes", type=click.IntRange(1, MOST_NODES), default=USUAL_NODES, metavar="N", help="Draw this many."
)
@options.simplified
@options.effects
@options.project
@options.output
def picture(
    name: str,
    max_nodes: int,
    simplified: bool,
    effects: str,
    output: Path | None,
    **flags: Unpack[options.ProjectFlags],
) -> None:
    """Draw the neighbourhood of an asset or column, as SVG."""
    from lineage_core.reports.picture import to_svg

    if output and output.suffix.lower() in (".png", ".jpg", ".jpeg", ".pdf"):
        raise UsageError(f"A picture is written as SVG. Name the file {output.stem}.svg.")
    view = services.View(simplified, parse_effects(effects))
    with options.open_project(**flags).open_store() as opened:
        drawn = services.picture(opened, services.find(opened, name), view, max_nodes=max_nodes)
    emit(to_svg(drawn), output)
    note(f"{drawn.sentence}.")


@click.command()
@options.project
@options.output
@options.as_json
@options.strict
def findings(output: Path | None, as_json: bool, strict: bool, **flags: Unpack[options.ProjectFlags]) -> None:
    """List unread tables and columns, cycles and other findings.

    The others are tables with several writers, ambiguous names, and how much of the code was understood.
    """
    result = options.open_project(**flags).findings()
    if as_json:
        emit(result.to_json(), output)
    else:
        emit(printing.findings_text(result), output)
        note_diagnostics(result.gaps)
    options.exit_if_incomplete(strict, result.complete)
