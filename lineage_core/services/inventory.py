"""Which files a workspace has, which reader takes each, and how many were passed over."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from pathspec import GitIgnoreSpec

from lineage_core.model import InputError, Settings
from lineage_core.model.settings import SETTINGS_FILE, load_settings
from lineage_core.model.text import decode, keywords_of
from lineage_core.readers import READERS, Entry, reader_for
from lineage_core.readers.table import DBT_MODEL

_TOOL_FOLDERS = frozenset({".git", ".hg", ".svn", ".tox", ".venv", "__pycache__", "node_modules", "site-packages"})
UNLISTED = "folders that cannot be listed"

_DBT_FOLDERS = ("models/", "macros/", "snapshots/", "tests/", "analyses/")
_DBT_CALL = re.compile(r"\{\{-?\s*(?:ref|source|config)\s*\(|\{%-?\s*macro\b")
_HEAD_BYTES = 65_536
_NOT_SOURCES = (SETTINGS_FILE, ".gitignore")

_Ignores = tuple[tuple[str, GitIgnoreSpec], ...]
"""Each .gitignore above a folder, outermost first, with the path of the folder that it stands in."""


@dataclass
class Inventory:
    entries: list[Entry] = field(default_factory=list)
    """Files with no format are here too, since a program may include them."""
    settings: dict[str, Settings] = field(default_factory=dict)
    """By root."""
    skipped: Counter[str] = field(default_factory=Counter)
    named: set[str] = field(default_factory=set)
    """The labels of the files that were given one by one."""
    unlisted: list[tuple[Entry, str]] = field(default_factory=list)
    """Folders that could not be listed, with the cause."""


def glob_matcher(globs: Sequence[str]) -> GitIgnoreSpec:
    """Every glob in settings and flags is read as a line of .gitignore is."""
    try:
        return GitIgnoreSpec.from_lines(globs)
    except ValueError as error:
        raise InputError(f"This glob cannot be used: {error}") from None


def take_inventory(paths: Sequence[Path], *, confined: bool = False) -> Inventory:
    """`paths` must be resolved. A file under two of them counts once, under the first.

    Unless `confined`, the SAS files that the settings name elsewhere can be included too.
    """
    inventory = Inventory()
    roots = [path if path.is_dir() else path.parent for path in paths]
    prefixes = _label_prefixes(roots)
    seen: set[str] = set()
    for path, root in zip(paths, roots, strict=True):
        if str(root) not in inventory.settings:
            inventory.settings[str(root)] = load_settings(root)
        scan = _Scan(inventory, root, prefixes[root])
        for entry in scan.folder() if path == root else [scan.named_file(path)]:
            if (location := os.path.normpath(f"{entry.root}/{entry.path}")) not in seen:
                seen.add(location)
                inventory.entries.append(entry)
                inventory.named.update([entry.label] * (path != root))
    for folder, settings in () if confined else inventory.settings.items():
        elsewhere = (path for path in _sas_files(Path(folder), settings) if str(path) not in seen)
        inventory.entries += [Entry(path.as_posix(), str(path.parent), path.name) for path in dict.fromkeys(elsewhere)]
    inventory.entries.sort(key=lambda entry: entry.label)
    return inventory


def _sas_files(root: Path, settings: Settings) -> Iterator[Path]:
    for written in filter(None, [*settings.sas.autocall, settings.sas.autoexec]):
        path = Path(os.path.normpath(root / written))
        if not path.exists():
            raise InputError(f"There is no file or folder at {written}.", str(root / SETTINGS_FILE))
        yield from filter(Path.is_file, sorted(path.glob("*.[sS][aA][sS]")) if path.is_dir() else [path])


def _label_prefixes(roots: Sequence[Path]) -> dict[Path, str]:
    """Nothing for a single root; otherwise as much of the end of each root's path as tells them apart."""
    if len(set(roots)) == 1:
        return {roots[0]: ""}
    length = 1
    while len({root.parts[-length:] for root in roots}) < len(set(roots)):
        length += 1
    return {root: "/".join(root.parts[-length:]).lstrip("/") + "/" for root in roots}


def _head(path: str | Path) -> str:
    try:
        with Path(path).open("rb") as file:
            return keywords_of(file.read(_HEAD_BYTES))
    except OSError:
        return ""


class _Scan:
    def __init__(self, inventory: Inventory, root: Path, prefix: str) -> None:
        self._inventory, self._root, self._prefix = inventory, root, prefix
        self._dbt_projects: list[str] = []
        self._excluded = glob_matcher(inventory.settings[str(root)].exclude)

    def _entry(self, path: str, file_format: str = "") -> Entry:
        return Entry(self._prefix + path, str(self._root), path, file_format)

    def named_file(self, path: Path) -> Entry:
        if not path.is_file():
            raise InputError("This is neither a file nor a folder.", str(path))
        if (reader := reader_for(path.name, cache(partial(_head, path)), named_by_user=True)) is None:
            kinds = ", ".join(reader.name for reader in READERS)
            raise InputError(f"This is neither a store nor a file of a known kind ({kinds}).", str(path))
        return self._entry(path.name, reader.name)

    def folder(self) -> Iterator[Entry]:
        pending: list[tuple[str, _Ignores]] = [("", ())]
        while pending:
            inside, ignores = pending.pop()
            try:
                items = list(os.scandir(self._root / inside))
            except OSError as error:
                self._inventory.unlisted.append((self._entry(inside or "."), error.strerror or str(error)))
                self._inventory.skipped[UNLISTED] += 1
                continue
            ignores += tuple((inside, _ignore_rules(item)) for item in items if item.name == ".gitignore")
            beside = {item.name for item in items}
            self._dbt_projects += [inside] * ("dbt_project.yml" in beside)
            for item in items:
                path = inside + item.name
                if reason := self._reason_to_skip(item, path) or _made_by_dbt(item, beside):
                    self._inventory.skipped[reason] += 1
                elif item.is_dir():
                    pending.append((f"{path}/", ignores))
                else:
                    yield self._file(item, path, ignores)

    def _reason_to_skip(self, item: os.DirEntry[str], path: str) -> str:
        if item.is_symlink():
            return "links, which are not followed"
        if not item.is_dir() and not item.is_file():
            return "devices and pipes"
        if item.name != item.name.encode(errors="replace").decode():
            return "names that are not valid Unicode"
        if item.name in _TOOL_FOLDERS:
            return "tool folders"
        if self._excluded.patterns and self._excluded.match_file(f"{path}/" if item.is_dir() else path):
            return "excluded by lineage.toml"
        return ""

    def _file(self, item: os.DirEntry[str], path: str, ignores: _Ignores) -> Entry:
        reader = reader_for(item.name, cache(partial(_head, item.path)))
        if reader and reader.script and _ignored(path, ignores):
            self._inventory.skipped["scripts ignored by .gitignore"] += 1
        elif reader:
            return self._entry(
                path, DBT_MODEL if reader.name == "sql" and self._is_dbt_code(item, path) else reader.name
            )
        elif item.name not in _NOT_SOURCES:
            self._inventory.skipped["files of no known kind"] += 1
        return self._entry(path)

    def _is_dbt_code(self, item: os.DirEntry[str], path: str) -> bool:
        inside = [path.removeprefix(project) for project in self._dbt_projects if path.startswith(project)]
        return bool(inside) and (inside[-1].startswith(_DBT_FOLDERS) or bool(_DBT_CALL.search(_head(item.path))))


def _made_by_dbt(item: os.DirEntry[str], beside: Collection[str]) -> str:
    """Compiled copies and installed packages, all of which the manifest has already."""
    is_copy = item.name in ("compiled", "run") and not {"manifest.json", "partial_parse.msgpack"}.isdisjoint(beside)
    is_package = item.name in ("dbt_packages", "dbt_modules", "logs") and "dbt_project.yml" in beside
    return "folders that dbt generates" * ((is_copy or is_package) and item.is_dir())


def _ignore_rules(item: os.DirEntry[str]) -> GitIgnoreSpec:
    """Like git, this passes over a line that is no pattern and a file that cannot be read."""
    try:
        lines = decode(Path(item).read_bytes()).text.split("\n") if item.is_file(follow_symlinks=False) else []
    except (OSError, InputError):
        lines = []
    return glob_matcher([line for line in lines if _is_glob(line)])


def _is_glob(line: str) -> bool:
    try:
        glob_matcher([line])
    except InputError:
        return False
    return True


def _ignored(path: str, ignores: _Ignores) -> bool:
    """The innermost .gitignore that has an opinion decides."""
    verdicts = (rules.check_file(path.removeprefix(folder)).include for folder, rules in reversed(ignores))
    return next((verdict for verdict in verdicts if verdict is not None), False)
