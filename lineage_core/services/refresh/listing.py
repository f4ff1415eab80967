"""Listing a folder: its files, and what is passed over by its name or place alone. No source is opened."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from lineage_core.model import InputError
from lineage_core.model.text import decode
from lineage_core.readers import tool_claims
from lineage_core.readers.claims import Claims
from lineage_core.store import Skip

_TOOL_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".tox", ".nox", ".venv", "__pycache__", "node_modules", "site-packages", ".terraform"}
    | {".ipynb_checkpoints", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".idea", ".vs", ".vscode", ".gradle"}
)
_GITIGNORE = ".gitignore"
_MARKS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_OUTPUT_FOLDERS = frozenset({"target", "build", "dist", "out", "bin", "obj", "site", "_build", "htmlcov"})
_BUILD_FILES = (
    *("pom.xml", "build.gradle", "build.gradle.kts", "build.sbt", "Cargo.toml", "package.json", "mkdocs.yml"),
    *("pyproject.toml", "setup.py", "conf.py", ".csproj", ".sqlproj", ".dtproj", ".dwproj", ".smproj", ".rptproj"),
)


class _IgnoreFile:
    """A .gitignore. Its patterns are compiled on first use, which a refresh of unchanged files may never come to."""

    def __init__(self, content: bytes) -> None:
        self._content = content

    @cached_property
    def rules(self) -> GitIgnoreSpec:
        """Like git, this passes over a line that is no pattern and a file that is not text."""
        try:
            lines = decode(self._content).text.split("\n")
        except InputError:
            lines = []
        return glob_matcher([line for line in lines if _is_glob(line)])


_Ignores = tuple[tuple[str, _IgnoreFile], ...]
"""Each .gitignore above a folder, outermost first, with the path of the folder that it stands in."""


class ListedFile(NamedTuple):
    """A file that was found, with what the folders above it say about it."""

    path: str
    ignores: _Ignores
    is_build_output: bool

    @property
    def is_ignored(self) -> bool:
        """Whether a .gitignore covers it. Matching is slow, so it is done only for the files where it matters."""
        return _ignored(self.path, self.ignores)


@dataclass
class FolderListing:
    """All that is under one folder. Paths are relative to it, and those of folders end in a slash."""

    files: list[ListedFile] = field(default_factory=list)
    skipped: list[tuple[str, Skip]] = field(default_factory=list)
    unlisted: list[tuple[str, str]] = field(default_factory=list)
    """Folders that could not be listed, with the cause."""
    projects: dict[str, list[str]] = field(default_factory=dict)
    """By the name of a reader that has `claims`: the folders that are its tool's projects, each before those in it."""
    layout_files: dict[str, bytes] = field(default_factory=dict)
    """By path, the content of each .gitignore and of each project's `Claims.layout_file`."""


def glob_matcher(globs: Sequence[str]) -> GitIgnoreSpec:
    """Every glob in settings and flags is read as a line of .gitignore is."""
    try:
        return GitIgnoreSpec.from_lines(globs)
    except ValueError as error:
        raise InputError(f"This glob cannot be used: {error}") from None


def list_folder(root: Path, exclude: Sequence[str]) -> FolderListing:
    """Walk a folder, without following links. `exclude` has the globs of the settings."""
    listing, excluded, tools = FolderListing(), glob_matcher(exclude), tool_claims()
    pending: list[tuple[str, _Ignores, bool]] = [("", (), False)]
    while pending:
        inside, ignores, is_output = pending.pop()
        try:
            items = list(os.scandir(root / inside))
        except OSError as error:
            listing.unlisted.append((inside or ".", error.strerror or str(error)))
            continue
        beside = {item.name for item in items}
        if inside and not beside.isdisjoint(_MARKS_OF_AN_ENVIRONMENT):
            listing.skipped.append((inside, Skip.TOOL_FOLDER))
            continue
        for item in items:
            if item.name == _GITIGNORE:
                listing.layout_files[inside + item.name] = rules = b"" if item.is_symlink() else _content(item.path)
                ignores += ((inside, _IgnoreFile(rules)),)
        for name, claims in tools.items():
            if claims.is_project(beside):
                listing.projects.setdefault(name, []).append(inside)
                if claims.layout_file and inside + claims.layout_file not in listing.layout_files:
                    listing.layout_files[inside + claims.layout_file] = _content(f"{root}/{inside}{claims.layout_file}")
        for item in items:
            is_folder = os.path.isdir(item) if item.is_symlink() else item.is_dir()  # noqa: PTH112 - links can loop
            path = f"{inside}{item.name}/" if is_folder else inside + item.name
            reason = _reason_to_skip(item, path, excluded, beside, tools.values())
            if reason:
                listing.skipped.append((path, reason))
            elif is_folder:
                pending.append((path, ignores, is_output or _is_build_output(item.name, path, beside, ignores)))
            else:
                listing.files.append(ListedFile(path, ignores, is_output))
    return listing


def _reason_to_skip(
    item: os.DirEntry[str], path: str, excluded: GitIgnoreSpec, beside: Collection[str], tools: Iterable[Claims]
) -> Skip | None:
    if item.name in _TOOL_FOLDERS:
        return Skip.TOOL_FOLDER
    if excluded.patterns and excluded.match_file(path):
        return Skip.EXCLUDED
    if path.endswith("/") and any(claims.is_generated_folder(item.name, beside) for claims in tools):
        return Skip.GENERATED
    if item.is_symlink():
        return Skip.LINK
    if not item.is_dir() and not item.is_file():
        return Skip.DEVICE
    if not item.name.isascii() and item.name != item.name.encode(errors="replace").decode():
        return Skip.BAD_NAME
    return None


def _is_build_output(folder: str, path: str, beside: Collection[str], ignores: _Ignores) -> bool:
    """People keep scripts in `bin` and `build` too, so it takes a build tool beside it, and git ignoring it."""
    return folder in _OUTPUT_FOLDERS and any(name.endswith(_BUILD_FILES) for name in beside) and _ignored(path, ignores)


def _content(file: str) -> bytes:
    """Nothing, if it is no plain file or cannot be read."""
    try:
        return Path(file).read_bytes() if Path(file).is_file() else b""
    except OSError:
        return b""


def _is_glob(line: str) -> bool:
    try:
        glob_matcher([line])
    except InputError:
        return False
    return True


def _ignored(path: str, ignores: _Ignores) -> bool:
    """The innermost .gitignore that has an opinion decides."""
    verdicts = (file.rules.check_file(path.removeprefix(folder)).include for folder, file in reversed(ignores))
    return next((verdict for verdict in verdicts if verdict is not None), False)
