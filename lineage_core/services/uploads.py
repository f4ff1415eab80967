"""Files that arrive through a browser become a workspace in a private folder, which lasts as long as the process."""

from __future__ import annotations

import re
import secrets
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from lineage_core.model import InputError, UsageError
from lineage_core.services.workspace import Workspace
from lineage_core.store import is_store

_workspaces: dict[str, Workspace] = {}


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="lineage-uploads-", ignore_cleanup_errors=True)


def save_upload(files: Iterable[tuple[str, bytes]]) -> str:
    """Each file is its name, with any folders, and its content. Returns the token that finds the workspace."""
    token = secrets.token_hex(12)
    home = Path(_scratch().name, token).resolve()
    saved = [_save(home / "upload", name, content) for name, content in files]
    if not saved:
        raise UsageError("Choose at least one file.")
    tops = list((home / "upload").iterdir())
    if len(saved) == 1 and is_store(saved[0]):
        _workspaces[token] = Workspace((), saved[0], confined=True)
    else:
        root = tops[0] if len(tops) == 1 and tops[0].is_dir() else home / "upload"
        _workspaces[token] = Workspace((root,), home / "store.db", confined=True)
    return token


def uploaded_workspace(token: str) -> Workspace | None:
    return _workspaces.get(token)


def _save(folder: Path, name: str, content: bytes) -> Path:
    parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]
    if not parts or ".." in parts or not folder.joinpath(*parts).is_relative_to(folder):
        raise InputError("This name leads outside the upload's folder.", name)
    path = folder.joinpath(*parts)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        raise InputError("Two of the files have this name. Upload their folder instead.", name) from None
    except (OSError, ValueError) as error:
        raise InputError(f"The file cannot be saved ({error}).", name) from None
    return path
