"""`lineage explore`: analyse, then serve the pages on loopback."""

from __future__ import annotations

import socket
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import click

from lineage_core import services
from lineage_core.cli import options
from lineage_core.cli.terminal import note
from lineage_core.model import LineageError, UsageError
from lineage_core.services.workspace import Workspace, app_folder

_HOST = "127.0.0.1"
_USUAL_PORTS = range(8501, 8601)

# The environment overrides .streamlit/config.toml, and flags override both.
_SAFE_FLAGS = (
    f"--server.address={_HOST}",
    f"--server.allowedHosts={_HOST}",
    "--server.allowedHosts=localhost",
    "--server.enableCORS=true",
    "--server.enableXsrfProtection=true",
    "--server.headless=true",
    "--browser.gatherUsageStats=false",
    "--global.developmentMode=false",
    "--logger.hideWelcomeMessage=true",
    "--logger.level=warning",
)


@dataclass(frozen=True)
class Launch:
    """What the explorer was started on, and with which flags."""

    workspace: Workspace
    dialect: str | None
    jobs: int | None
    no_refresh: bool
    """The user wants nothing refreshed unasked."""
    refreshed: bool
    """The first refresh was done before the pages were served."""


_launched: Launch | None = None
"""`explore` serves the pages from its own process, so they find its flags here."""


@click.command()
@click.argument(
    "paths", type=options.PATH, nargs=-1, metavar="[PATH]...", help="Folders, files or a store. Default: an example."
)
@click.option("--port", type=click.IntRange(1, 65535), metavar="N", help="Default: the first free one from 8501.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.store
@options.dialect
@options.jobs
@options.no_refresh
def explore(
    paths: Sequence[Path],
    port: int | None,
    no_browser: bool,
    store: Path | None,
    dialect: str | None,
    jobs: int | None,
    no_refresh: bool,
) -> None:
    """Open the explorer in a browser."""
    global _launched
    port = _free_port([port] if port else _USUAL_PORTS)
    paths = _or_example(paths, store)
    workspace = options.open_project(paths, store, dialect, jobs, no_refresh).workspace
    workspace.open().close()  # A missing or foreign store is reported here, and not in the browser.
    _launched = Launch(workspace, dialect, jobs, no_refresh, refreshed=not no_refresh)
    threading.Thread(target=_announce, args=(port, not no_browser), daemon=True).start()
    _serve(port)


def launch() -> Launch:
    """The flags of `lineage explore`, or those after the `--` of `streamlit run app.py -- PATH`."""
    return _launched or _parse_flags(tuple(sys.argv[1:]))


@cache
def _parse_flags(words: tuple[str, ...]) -> Launch:
    """Parse with `explore`'s own parser, without running the command."""
    try:
        given = explore.make_context("streamlit run app.py --", list(words), help_option_names=[]).params
    except click.ClickException as error:
        raise UsageError(error.format_message()) from None
    workspace = Workspace.locate(_or_example(given["paths"], given["store"]), given["store"])
    return Launch(workspace, given["dialect"], given["jobs"], given["no_refresh"], refreshed=False)


def _or_example(paths: Sequence[Path], store: Path | None) -> list[Path]:
    """With neither paths nor a store, the explorer opens the bundled example."""
    if paths or store:
        return list(paths)
    return [services.example_path()]


def _is_listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection((_HOST, port), timeout=1):
        return True
    return False


def _free_port(candidates: list[int] | range) -> int:
    for port in candidates:
        with suppress(OSError), socket.create_server((_HOST, port)):
            return port
    raise LineageError(f"Port {candidates[0]} is in use or not allowed. Choose another with --port.")


def _announce(port: int, open_browser: bool) -> None:
    import webbrowser

    while not _is_listening(port):
        time.sleep(0.05)
    note(f"Lineage Explorer is at http://{_HOST}:{port} (Ctrl+C stops it).")
    if open_browser:
        webbrowser.open(f"http://{_HOST}:{port}")


def _serve(port: int) -> None:
    from streamlit import net_util
    from streamlit.web import cli

    # On a connection from a foreign origin, Streamlit would ask the internet for this machine's address. No option
    # stops that, short of accepting every origin. tests/pages/test_launcher.py fails if this stops taking effect.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    app = app_folder() / "app.py"
    cli.main(["run", str(app), f"--server.port={port}", *_SAFE_FLAGS], prog_name="streamlit")
