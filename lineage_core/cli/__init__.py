"""The `lineage` command. Each command reads its arguments, calls the library and prints the result."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from lineage_core import __version__
from lineage_core.cli.terminal import discard, emit, note
from lineage_core.model import LineageError, NameLookupError, UsageError
from lineage_core.services.refresh.garbage import tune_for_short_process

_CANDIDATES_SHOWN = 20
_INTERRUPTED = 130

_COMMANDS_BY_MODULE = {
    "launcher": ("explore",),
    "analysis": ("analyze",),
    "queries": ("upstream", "downstream", "chain", "tree"),
    "exports": ("paths", "export"),
    "answers": ("impact", "route", "picture", "findings"),
    "sensitive": ("sensitive",),
    "audit": ("report", "verify"),
    "diff": ("diff",),
    "check": ("check",),
    "mcp_server": ("mcp",),
    "formats": ("build", "latest", "ledger", "ldf"),
}
_MODULES = {command: module for module, commands in _COMMANDS_BY_MODULE.items() for command in commands}
_SERVERS = {"explore", "mcp"}


class _Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # A misspelt name loads them all, so that Click can suggest the nearest.
        for name in [cmd_name] if cmd_name in _MODULES else _MODULES:
            self.add_command(getattr(import_module(f"{__name__}.{_MODULES[name]}"), name))
        return super().get_command(ctx, cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # Click would exit 1, which `check` and `verify` keep for their verdicts.
            ctx.exit(_INTERRUPTED)


def _show_version(context: click.Context, flag: click.Parameter, asked: bool) -> None:
    if asked:
        emit(f"lineage-explorer {__version__}\n", None)
        context.exit()


@click.group(cls=_Commands, context_settings={"show_default": True})
@click.option("--version", is_flag=True, expose_value=False, callback=_show_version, help="Print the version.")
def app() -> None:
    """Where does this data come from, and what breaks if it changes? Every hop comes with its proof."""


def main(arguments: list[str] | None = None) -> None:
    """Exit 0: done. 1: failed. 2: bad usage. 3: an unknown or ambiguous name. 4: incomplete, under `--strict`."""
    if sys.stderr is None:  # It was closed, and `print` would send the notes to standard output instead.
        sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115 - open until the program ends
    if arguments is None and _SERVERS.isdisjoint(sys.argv[1:2]):
        tune_for_short_process()
    try:
        app(arguments, prog_name="lineage")
    except NameLookupError as error:
        _note_candidates(error)
        sys.exit(3)
    except LineageError as error:
        note(*f"error: {error}".split("\n"))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:  # Such as the help text meeting a full disk.
        if sys.stdout is not None:
            discard(sys.stdout)
        note(f"error: {error}")
        sys.exit(1)


def _note_candidates(error: NameLookupError) -> None:
    note(f"error: {error} Candidates:" if error.candidates else f"error: {error}")
    note(*(f"  {candidate}" for candidate in error.candidates[:_CANDIDATES_SHOWN]))
    if len(error.candidates) > _CANDIDATES_SHOWN:
        note(f"  and {len(error.candidates) - _CANDIDATES_SHOWN} more")
