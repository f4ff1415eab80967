"""Which files a workspace has, which reader takes each, and which are passed over."""

from __future__ import annotations

import hashlib
import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from lineage_core import __version__
from lineage_core.model import InputError, Settings
from lineage_core.model.settings import SETTINGS_FILE, load_settings
from lineage_core.readers import READERS, Entry, Reader, reader_for, reader_named, tool_claims
from lineage_core.readers.catalog import FileRole
from lineage_core.readers.claims import Claim, FileInProjects
from lineage_core.readers.own_exports import is_own_export
from lineage_core.services.refresh.file_starts import FileStart, reader_by_name_and_start
from lineage_core.services.refresh.listing import FolderListing, ListedFile, list_folder
from lineage_core.services.refresh.stamps import stamp_of
from lineage_core.services.refresh.unread.kinds import Kind, kind_of
from lineage_core.store import Skip, SkippedFile
from lineage_core.store.records import Options

_NOT_SOURCES = (SETTINGS_FILE, ".gitignore")


class Remembered(NamedTuple):
    """What the last inventory made of each file. While a file's stamp is the same, it need not be opened again."""

    options: Options
    """They have the digests of what its verdicts rested on."""
    formats: Mapping[str, tuple[str, str]]
    """By label: the file's stamp, and its format or nothing."""


@dataclass
class Inventory:
    """Every file of a workspace, sorted into those that a reader takes and those that are skipped."""

    entries: list[Entry] = field(default_factory=list)
    """Files with no format are here too, since a program may include them."""
    settings: dict[str, Settings] = field(default_factory=dict)
    """By root."""
    skipped: list[SkippedFile] = field(default_factory=list)
    named: set[str] = field(default_factory=set)
    """The labels of the files that were given one by one."""
    unlisted: list[tuple[Entry, str]] = field(default_factory=list)
    """Folders that could not be listed, with the cause."""
    sorted_by: str = ""
    """A digest of all that decides what becomes of a file, besides the file itself."""
    laid_out_by: str = ""
    """With it, a digest of the paths and of the files that say which others are read, such as each .gitignore."""
    stamps: dict[str, tuple[str, int]] = field(default_factory=dict)
    """By label, the `stamp_of` each file that has been looked at, so that nobody need ask the system again."""


def take_inventory(paths: Sequence[Path], *, confined: bool = False, remembered: Remembered | None = None) -> Inventory:
    """List and sort the files at `paths`, which must be resolved. A file under two of them counts under the first.

    Unless `confined`, the SAS files that the settings name elsewhere can be included too.
    """
    roots = [path if path.is_dir() else path.parent for path in paths]
    inventory = Inventory(settings={str(root): load_settings(root) for root in dict.fromkeys(roots)})
    listings = {path: list_folder(path, inventory.settings[str(path)].exclude) for path in paths if path in roots}
    inventory.sorted_by = _digest_of_rules(inventory.settings, listings)
    inventory.laid_out_by = _digest_of_layout(paths, listings)
    formats = remembered.formats if remembered and _is_sorted_alike(inventory, remembered.options) else {}
    prefixes = _label_prefixes(roots)
    entries: dict[str, Entry] = {}
    skipped: dict[str, SkippedFile] = {}
    for path, root in zip(paths, roots, strict=True):
        sorter = _Sorter(root, prefixes[root], list(listings), formats, inventory.stamps)
        if path in listings:
            sorter.sort(listings[path])
            inventory.unlisted += [(sorter.entry(folder), cause) for folder, cause in listings[path].unlisted]
        else:
            inventory.named.add(sorter.add_named_file(path).label)
        for entry in sorter.entries:
            location = os.path.normpath(entry.file)
            if location not in entries or (entry.format and not entries[location].format):
                entries[location] = entry
        for file in sorter.skipped:
            skipped.setdefault(os.path.normpath(f"{file.root}/{file.path}"), file)
    inventory.skipped = [file for place, file in skipped.items() if place not in entries or not entries[place].format]
    if not confined:
        for path in _files_named_in(inventory.settings):
            entries.setdefault(str(path), Entry(path.as_posix(), str(path.parent), path.name))
    inventory.entries = sorted(entries.values(), key=lambda entry: entry.label)
    return inventory


def _digest_of_rules(settings: Mapping[str, Settings], listings: Mapping[Path, FolderListing]) -> str:
    readers = [(reader.name, reader.version, reader.suffixes, reader.signature) for reader in READERS.values()]
    projects = [
        (str(root), name, sorted(folders))
        for root, listing in listings.items()
        for name, folders in sorted(listing.projects.items())
    ]
    return hashlib.sha256(msgspec.json.encode([__version__, readers, settings, projects])).hexdigest()[:16]


def _digest_of_layout(paths: Sequence[Path], listings: Mapping[Path, FolderListing]) -> str:
    files = [sorted(listing.layout_files.items()) for listing in listings.values()]
    return hashlib.sha256(repr([paths, files]).encode(errors="replace")).hexdigest()[:16]


def _is_sorted_alike(inventory: Inventory, before: Options) -> bool:
    return (inventory.sorted_by, inventory.laid_out_by) == (before.sorted_by, before.laid_out_by)


def _files_named_in(settings_by_root: Mapping[str, Settings]) -> Iterator[Path]:
    """SAS's autoexec file and the files in its autocall folders, which may lie outside the workspace."""
    for root, settings in settings_by_root.items():
        for written in filter(None, [*settings.sas.autocall, settings.sas.autoexec]):
            path = Path(os.path.normpath(Path(root, written)))
            if not path.exists():
                raise InputError(f"There is no file or folder at {written}.", str(Path(root, SETTINGS_FILE)))
            yield from filter(Path.is_file, sorted(path.glob("*.[sS][aA][sS]")) if path.is_dir() else [path])


def _label_prefixes(roots: Sequence[Path]) -> dict[Path, str]:
    """Nothing for a single root; otherwise as much of the end of each root's path as tells them apart."""
    if len(set(roots)) == 1:
        return {roots[0]: ""}
    length = 1
    while len({root.parts[-length:] for root in roots}) < len(set(roots)):
        length += 1
    return {root: "/".join(root.parts[-length:]).lstrip("/") + "/" for root in roots}


class _Sorter:
    """Sorts the files under one root into those that a reader takes and those that are skipped."""

    def __init__(
        self,
        root: Path,
        prefix: str,
        folders: list[Path],
        formats: Mapping[str, tuple[str, str]],
        stamps: dict[str, tuple[str, int]],
    ) -> None:
        self._root, self._prefix, self._folders, self._formats = root, prefix, folders, formats
        self._top, self._stamps = str(root), stamps
        self._tools = tool_claims()
        self._projects: Mapping[str, list[str]] = {}
        self.entries: list[Entry] = []
        self.skipped: list[SkippedFile] = []

    def entry(self, path: str, reader: Reader | None = None) -> Entry:
        if reader is None:
            return Entry(self._prefix + path, self._top, path)
        return Entry(self._prefix + path, self._top, path, reader.name, role=reader.role)

    def add_named_file(self, path: Path) -> Entry:
        if not path.is_file():
            raise InputError("This is neither a file nor a folder.", str(path))
        reader = reader_for(path.name, FileStart(self.entry(path.name), {}).text, named_by_user=True)
        if reader is None:
            kinds = ", ".join(READERS)
            raise InputError(f"This is neither a store nor a file of a known kind ({kinds}).", str(path))
        self.entries.append(self.entry(path.name, reader))
        return self.entries[-1]

    def sort(self, listing: FolderListing) -> None:
        self._projects = listing.projects
        for path, _ in listing.unlisted:
            self._skip(path, Skip.UNLISTED)
        for path, reason in listing.skipped:
            obstacle = self._obstacle(path, reason)
            self._skip(path, reason, may_be_code=bool(obstacle), obstacle=obstacle)
        for file in listing.files:
            self.entries.append(self.entry(file.path, self._same_reader(file.path) or self._take(file)))

    def _same_reader(self, path: str) -> Reader | None:
        """The reader that took the file last time, if the file is as it was then."""
        label = self._prefix + path
        stamp, file_format = self._formats.get(label, ("", ""))
        if not stamp or not file_format:
            return None
        self._stamps[label] = stamp_of(f"{self._top}/{path}")
        return reader_named(file_format) if self._stamps[label][0] == stamp else None

    def _skip(self, path: str, reason: Skip, **known: Any) -> None:
        path = path.encode(errors="replace").decode()
        self.skipped.append(SkippedFile(self._prefix + path, self._top, path, reason, **known))

    def _obstacle(self, path: str, reason: Skip) -> str:
        """What keeps us from something that may hold code. A link to another place in the workspace hides nothing."""
        if reason not in (Skip.LINK, Skip.BAD_NAME) or kind_of(path) in (Kind.NOT_CODE, Kind.SECRETS):
            return ""
        if reason is Skip.BAD_NAME:
            return "its name is not valid Unicode"
        target = os.path.realpath(self._root / path)
        if not os.path.exists(target) or any(map(Path(target).is_relative_to, self._folders)):  # noqa: PTH110
            return ""
        return "it is a link that leads out of the workspace"

    def _take(self, file: ListedFile) -> Reader | None:
        """The reader that is to read the file. If there is none, the file is listed as skipped."""
        name = posixpath.basename(file.path)
        if name in _NOT_SOURCES:
            return None
        start = FileStart(self.entry(file.path), self._formats)
        is_installed = self._is_installed(file.path)
        usual = None if is_installed else reader_by_name_and_start(file.path, start)
        reader = self._claimant(file.path, usual, start) or usual
        if reader is None:
            self._skip_unread(file, Skip.NO_READER, start)
        elif reader.role is FileRole.CODE and not is_installed and file.is_ignored:
            self._skip_unread(file, Skip.IGNORED, start)
        elif reader.role is FileRole.RECORDS and self._is_own_export(file, start):
            self._skip(file.path, Skip.OWN_EXPORT)
        else:
            return reader
        return None

    def _claimant(self, path: str, usual: Reader | None, start: FileStart) -> Reader | None:
        """The first reader that claims the file for where it lies."""
        in_no_project, usual_format = FileInProjects(self._root, path, ()), usual.name if usual else ""
        for name, claims in self._tools.items():
            file = self._in_projects_of(name, path) if name in self._projects else in_no_project
            claim = claims.claim(file, usual_format)
            if claim is Claim.BY_CONTENT and (usual or kind_of(path) is Kind.CODE):
                known = start.known_format()
                is_claimed = claims.recognises(start.text()) if known is None else known == name
            else:
                is_claimed = claim is Claim.YES
            if is_claimed:
                return READERS[name]
        return None

    def _in_projects_of(self, reader: str, path: str) -> FileInProjects:
        projects = self._projects.get(reader, ())
        within = [path.removeprefix(top) for top in projects if path.startswith(top)]
        return FileInProjects(self._root, path, within, projects)

    def _is_installed(self, path: str) -> bool:
        return any(self._tools[name].is_installed(self._in_projects_of(name, path)) for name in self._projects)

    def _is_own_export(self, file: ListedFile, start: FileStart) -> bool:
        return not start.known_format() and is_own_export(start.text(), self._root / file.path, self._folders)

    def _skip_unread(self, file: ListedFile, reason: Skip, start: FileStart) -> None:
        kind, stamp = kind_of(file.path), start.stamp
        if kind is Kind.SECRETS:
            self._skip(file.path, Skip.SECRETS)
        elif kind is Kind.NOT_CODE:
            self._skip(file.path, reason, stamp=stamp)
        elif file.is_build_output or self._is_generated(file.path):
            self._skip(file.path, Skip.GENERATED, stamp=stamp)
        else:
            self._skip(file.path, reason, may_be_code=True, stamp=stamp, encoding=start.encoding)

    def _is_generated(self, path: str) -> bool:
        return any(claims.is_generated_file(self._in_projects_of(name, path)) for name, claims in self._tools.items())
