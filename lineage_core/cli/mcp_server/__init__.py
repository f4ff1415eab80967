"""`lineage mcp`: the library's questions as tools for a coding assistant.

`requests` and `replies` hold the types that the schemas are made from, `tools` asks the library, and `protocol` alone
knows the SDK. The last three are imported only when the command runs.
"""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path

import click

from lineage_core.cli import options
from lineage_core.model import LineageError


@click.command()
@click.option(
    "--in", "folder", type=options.PATH, metavar="PATH", help="The folder to serve. Default: the working folder."
)
@options.store
@options.dialect
@options.jobs
def mcp(folder: Path | None, store: Path | None, dialect: str | None, jobs: int | None) -> None:
    """Answer a coding assistant's questions about one folder. It uses the Model Context Protocol on standard input."""
    if find_spec("mcp") is None:
        raise LineageError(
            "This command needs the MCP SDK, which is optional. Install lineage-explorer with its `mcp` extra:"
            ' in a checkout, pip install ".[mcp]"'
        )
    from lineage_core.cli.mcp_server.protocol import serve
    from lineage_core.cli.mcp_server.tools import LineageTools

    serve(LineageTools(folder, store=store, dialect=dialect, jobs=jobs))
