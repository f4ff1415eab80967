"""`lineage upstream`, `downstream`, `chain` and `tree`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Unpack

import click

from lineage_core.cli import options, printing
from lineage_core.cli.terminal import emit, note, note_diagnostics
from lineage_core.graph.traversal import DEFAULT_MAX_NODES
from lineage_core.graph.tree import MAX_TREE_DEPTH
from lineage_core.model import Direction
from lineage_core.project import Project, TraceResult, TreeResult, ViewOptions


def _trace_command(ask: Callable[..., TraceResult], summary: str) -> click.Command:
    """The command for one of three methods of `Project`, which take the same flags."""

    @click.command(ask.__name__, help=summary)
    @options.name
    @click.option("--depth", type=click.IntRange(1), metavar="N", help="Stop after this many steps.")
    @options.max_nodes(DEFAULT_MAX_NODES)
    @options.view
    @options.project
    @options.output
    @options.as_json
    @options.plain
    @options.strict
    def run(
        name: str,
        depth: int | None,
        max_nodes: int,
        view: ViewOptions,
        output: Path | None,
        as_json: bool,
        plain: bool,
        strict: bool,
        **flags: Unpack[options.ProjectFlags],
    ) -> None:
        options.check_one_mode(json=as_json, plain=plain)
        project = options.open_project(**flags)
        trace = ask(project, name, depth=depth, max_nodes=max_nodes, **view)
        if as_json:
            emit(trace.to_json(), output)
        else:
            if plain:
                emit(printing.plain_items(trace.results), output)
            else:
                note(*(f"{sentence}." for sentence in trace.sentences))
                emit(printing.trace_table(trace), output)
            note(*printing.trace_stops(trace))
            _note_caveats(trace)
        options.exit_if_incomplete(strict, trace.complete)

    return run


upstream = _trace_command(Project.upstream, "List everything that an asset or column comes from.")
downstream = _trace_command(Project.downstream, "List everything that depends on an asset or column.")
chain = _trace_command(Project.chain, "List everything on both sides of an asset or column.")


@click.command()
@options.name
@options.direction(Direction.UPSTREAM)
@click.option(
    "--depth", type=click.IntRange(1, MAX_TREE_DEPTH), default=100, metavar="N", help="Stop after this many steps."
)
@options.max_nodes(5_000)
@options.view
@options.project
@options.output
@options.as_json
@options.plain
@options.strict
def tree(
    name: str,
    direction: Direction,
    depth: int,
    max_nodes: int,
    view: ViewOptions,
    output: Path | None,
    as_json: bool,
    plain: bool,
    strict: bool,
    **flags: Unpack[options.ProjectFlags],
) -> None:
    """Show the sources or the dependants of something as a tree."""
    options.check_one_mode(json=as_json, plain=plain)
    project = options.open_project(**flags)
    result = project.tree(name, direction=direction, depth=depth, max_nodes=max_nodes, **view)
    if as_json:
        emit(result.to_json(), output)
    else:
        emit(printing.plain_tree(result.root) if plain else printing.drawn_tree(result.root), output)
        _note_caveats(result)
    options.exit_if_incomplete(strict, result.complete)


def _note_caveats(result: TraceResult | TreeResult) -> None:
    if result.truncated:
        note("warning: The answer was cut short. Raise --depth or --max-nodes to see more.")
    note_diagnostics(result.gaps)
