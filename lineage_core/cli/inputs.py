"""What the running command reads, so that its `--output` can be kept from destroying any of that."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import click

from lineage_core.services.overwriting import Inputs
from lineage_core.services.workspace import Workspace


def current_inputs() -> Inputs:
    """The sources, the store and any other file that the running command's arguments name."""
    arguments = click.get_current_context().params
    if "old" in arguments:
        # A side of a diff that is not on disk is a revision of the folder that `--in` names.
        places = [arguments["old"], arguments["new"]]
        on_disk = [place for place in places if os.path.exists(os.path.expanduser(place))]  # noqa: PTH110, PTH111
        if len(on_disk) < len(places):
            on_disk.append(arguments["within"] or Path.cwd())
        return Inputs(_resolved(on_disk))
    workspace = Workspace.locate(arguments.get("within") or arguments.get("paths") or (), arguments.get("store"))
    inputs = Inputs.of(workspace)
    if "report" in arguments:
        return Inputs(inputs.paths + _resolved([arguments["report"]]), inputs.store)
    return inputs


def _resolved(paths: list[Any]) -> tuple[Path, ...]:
    return tuple(Path(path).expanduser().resolve() for path in paths)
