"""Flags that several commands share, and opening the project that they name."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, TypeAlias, TypedDict

import click

import lineage_core
from lineage_core import services
from lineage_core.cli.terminal import note, progress_bar
from lineage_core.model import Direction, RefreshAbortedError, UsageError
from lineage_core.model.wording import listed
from lineage_core.services.refresh.workers import worker_count

_Callback: TypeAlias = Callable[..., None]
_Decorator: TypeAlias = Callable[[_Callback], _Callback]

PATH = click.Path(path_type=Path)
DIRECTION = click.Choice(Direction, case_sensitive=False)
NAME_HELP = "An asset or TABLE.COLUMN: a name or its end, an id, a path or a sha256."

name = click.argument("name", help=NAME_HELP)
within = click.option(
    "--in",
    "within",
    type=PATH,
    multiple=True,
    metavar="PATH",
    help="A folder, file or store; repeatable. Default: the working folder.",
)
store = click.option("--store", type=PATH, metavar="FILE", help="Keep the store here, not in the cache folder.")
dialect = click.option("--dialect", metavar="NAME", help="The SQL dialect, remembered by the store; or `auto`.")
jobs = click.option(
    "--jobs", type=click.IntRange(0), metavar="N", help="Worker processes; 0 for none. Default: one for each core."
)
no_refresh = click.option("--no-refresh", is_flag=True, help="Answer from the store as it is.")
output = click.option("--output", "-o", type=PATH, metavar="FILE", help="Write the result here.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
plain = click.option("--plain", is_flag=True, help="Print tab-separated rows.")
strict = click.option("--strict", is_flag=True, help="Exit 4 if the answer is incomplete.")
simplified = click.option("--simplified", is_flag=True, help="Step over temporary tables, frames and variables.")
effects = click.option(
    "--effects",
    default="all",
    metavar="LIST",
    help="For a column: effects to keep, or the groups all, direct, values and rows.",
)
scopes = click.option("--scopes", is_flag=True, help="For a column: show each CTE, subquery and assignment as a step.")

_INCOMPLETE = 4


def max_nodes(default: int) -> _Decorator:
    """`--max-nodes`, with a command's own default."""
    return click.option(
        "--max-nodes", type=click.IntRange(1), default=default, metavar="N", help="Stop after this many results."
    )


def direction(default: Direction) -> _Decorator:
    """`--direction`, with a command's own default."""
    return click.option("--direction", type=DIRECTION, default=default.value, help="Which way to go.")


def view(command: _Callback) -> _Callback:
    """Add the flags that choose a view. The command gets them as `view`, which has the library's keywords."""

    @simplified
    @effects
    @scopes
    @click.option("--follow-writers", is_flag=True, help="For a column: go on where several programs supply it.")
    @click.option(
        "--writer", multiple=True, metavar="PROGRAM", help="For a column: follow just this program; repeatable."
    )
    @wraps(command)
    def with_view(
        simplified: bool, effects: str, scopes: bool, follow_writers: bool, writer: Sequence[str], **others: Any
    ) -> None:
        from lineage_core.project import ViewOptions  # `analyze` shares this module, and needs no views.
        from lineage_core.services.questions.views import parse_effects

        kept = parse_effects(effects)  # A misspelt effect is reported here, before a long refresh.
        chosen = ViewOptions(
            simplified=simplified, effects=kept, scopes=scopes, follow_writers=follow_writers or writer
        )
        command(view=chosen, **others)

    return with_view


class ProjectFlags(TypedDict):
    """What `project` gives a command, and `open_project` takes."""

    within: Sequence[Path]
    store: Path | None
    dialect: str | None
    jobs: int | None
    no_refresh: bool


def project(command: _Callback) -> _Callback:
    """Add the flags that say which project to ask, and how to refresh it first."""
    return within(store(dialect(jobs(no_refresh(command)))))


def open_project(
    within: Sequence[Path], store: Path | None, dialect: str | None, jobs: int | None, no_refresh: bool
) -> lineage_core.Project:
    """As `lineage_core.open`, with a progress bar.

    The command's main module is safe for workers to import, so it refreshes in its own process, which starts sooner.
    """
    opened = lineage_core.Project(within, store=store)
    if not opened.workspace.read_only and not no_refresh:
        try:
            with progress_bar() as progress:
                services.analyze(opened.workspace, dialect=dialect, jobs=worker_count(jobs), progress=progress)
        except RefreshAbortedError as error:
            note(*f"warning: {error}".split("\n"), "warning: This answer comes from the facts of the last good run.")
    return opened


def exit_if_incomplete(strict: bool, complete: bool) -> None:
    """Call it last, once the answer has been written."""
    if strict and not complete:
        raise click.exceptions.Exit(_INCOMPLETE)


def check_one_mode(**given: bool) -> None:
    """Refuse more than one of the flags that choose the form of the output. The keywords are their names."""
    if sum(given.values()) > 1:
        flags = [f"--{flag}" for flag in given]
        choice = f"{flags[0]} or {flags[1]}, not both" if len(flags) == 2 else f"only one of {listed(flags)}"
        raise UsageError(f"Give {choice}.")
