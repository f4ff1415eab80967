"""How the files on disk differ from those that a store's facts were made of. Nothing is written."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from lineage_core.model import InputError, Notice, Severity
from lineage_core.model.completeness import CHANGED_ON_DISK
from lineage_core.model.settings import SETTINGS_FILE, load_settings
from lineage_core.model.wording import listed
from lineage_core.services.refresh.file_states import Surveyor
from lineage_core.services.refresh.inventory import Inventory, Remembered, take_inventory
from lineage_core.services.refresh.listing import list_folder
from lineage_core.services.refresh.stamps import is_settled, text_of
from lineage_core.services.refresh.unread.refresh import UnreadSurveyor
from lineage_core.services.workspace import Workspace
from lineage_core.store import FileState, FileStatus, Skip, SkippedFile, Store

_NAMED = 3
_LOG_ENDINGS = (".log", ".lst", ".out", ".swp")
_STORE_ENDINGS = ("", "-wal", "-shm", "-journal")


class WatchedFile(NamedTuple):
    """Where a file is: the folder that was analysed, and the path within it."""

    root: str
    path: str


Contents: TypeAlias = Mapping[WatchedFile, str]
"""Each file that bears on an answer, with a text that differs whenever the file, or the way that it is read, does."""


class FileChange(NamedTuple):
    """What has happened to one file since the last refresh."""

    place: WatchedFile
    verb: Literal["added", "edited", "deleted"]


class Stamps(NamedTuple):
    """The stamp of each file of a workspace, by absolute path. While these are equal, nothing has changed."""

    by_file: dict[str, str]
    settled: bool
    """If not, a file is so young that it could change again and keep its stamp."""

    @property
    def without_logs(self) -> dict[str, str]:
        """`by_file` without logs and swap files, which a running job or an open editor changes all the time."""
        return {file: stamp for file, stamp in self.by_file.items() if not file.endswith(_LOG_ENDINGS)}


def stamps_on_disk(workspace: Workspace, also: Iterable[WatchedFile] = ()) -> Stamps:
    """A cheap look at the workspace, which opens no source. `also` has files that may lie outside the folders."""
    files = {f"{place.root}/{place.path}" for place in also}
    stamps: dict[str, str] = {}
    for path in workspace.paths:
        if not os.path.isdir(path):  # noqa: PTH112 - the method raises in a closed folder
            files |= {str(path), str(path.parent / SETTINGS_FILE)}
            continue
        files.add(str(path / SETTINGS_FILE))
        with suppress(InputError):  # The stamp of the settings will tell when they have been mended.
            listing = list_folder(path, load_settings(path).exclude)
            files.update(f"{path}/{file.path}" for file in listing.files)
            stamps |= {f"{path}/{name}": str(reason) for name, reason in (*listing.skipped, *listing.unlisted)}
    settled = True
    for file in set(map(os.path.normpath, files)) - _files_of_store(workspace):
        try:
            stat = os.stat(file)  # noqa: PTH116 - a `Path` for each file would cost more than the call
        except OSError:
            continue
        stamps[file] = text_of(stat)
        settled = settled and is_settled(stat)
    return Stamps(stamps, settled)


class StoredFiles:
    """What a store knows of the files that it was made of."""

    def __init__(self, workspace: Workspace, store: Store) -> None:
        self._workspace, self._options = workspace, store.options
        self._read = {state.label: state for state in store.files()}
        self._skipped = {file.label: file for file in store.skipped.all()}
        read = _of_read_files(self._read.values())
        # Programs include and open files that have no reader of their own.
        # A file that is included now may keep an old reading from when it was a program, which no refresh renews.
        retired = [label for label, state in self._read.items() if state.status is FileStatus.INCLUDED]
        sources = {WatchedFile(file.root, file.path): file.sha256 for file in store.originals.sources(but_for=retired)}
        self._included = {place: sha256 for place, sha256 in sources.items() if place not in read}
        self.contents = self._together(self._skipped.values(), self._included, read, self._options.sorted_by)

    def today(self) -> Contents:
        """As `contents`, from the disk. Only files whose stamps have changed are opened, and included ones."""
        formats = {label: (file.stamp, "") for label, file in self._skipped.items()}
        formats |= {label: (state.stamp, state.format) for label, state in self._read.items()}
        try:
            inventory = take_inventory(self._workspace.paths, remembered=Remembered(self._options, formats))
            return self._surveyed(inventory)
        except InputError as error:
            # The settings are broken, or a path has gone. A refresh will say so.
            culprit = Path(error.file or self._workspace.paths[0] / SETTINGS_FILE)
            return {**self.contents, WatchedFile(str(culprit.parent), culprit.name): str(error)}

    def _surveyed(self, inventory: Inventory) -> Contents:
        surveyor, unread = Surveyor(inventory, self._options.dialect), UnreadSurveyor(inventory.settings)
        read, included = [], {}
        for entry in inventory.entries:
            place = WatchedFile(entry.root, entry.path)
            if entry.format:
                read.append(surveyor.look_at(entry, self._read.get(entry.label)))
            elif place in self._included:
                included[place] = surveyor.look_at(entry, None).sha256
        own = _files_of_store(self._workspace)
        others = (file for file in inventory.skipped if os.path.normpath(f"{file.root}/{file.path}") not in own)
        skipped = [unread.look_at(file, self._skipped.get(file.label)) for file in others]
        # `sorted_by` covers the readers too. That another version made the store is no edit of the settings.
        is_other_version = any(state.reader != self._read.get(state.label, state).reader for state in read)
        settings = self._options.sorted_by if is_other_version else inventory.sorted_by
        return self._together(skipped, included, _of_read_files(read), settings)

    def _together(self, skipped: Iterable[SkippedFile], included: Contents, read: Contents, settings: str) -> Contents:
        own = _files_of_store(self._workspace)
        unread = {
            WatchedFile(file.root, file.path): f"{file.reason} {file.sha256} {file.obstacle}"
            for file in skipped
            if file.may_be_code or file.reason is Skip.UNLISTED
            if os.path.normpath(f"{file.root}/{file.path}") not in own
        }
        first = self._workspace.paths[0]
        root = first.parent if os.path.isfile(first) else first  # noqa: PTH113
        return {**unread, **included, **read, WatchedFile(str(root), SETTINGS_FILE): settings}


def _of_read_files(states: Iterable[FileState]) -> Contents:
    return {WatchedFile(state.root, state.path): f"{state.format} {state.sha256}" for state in states}


def _files_of_store(workspace: Workspace) -> set[str]:
    """The store may lie in the folder, and each refresh changes it."""
    return {f"{workspace.store}{ending}" for ending in _STORE_ENDINGS}


def changes_between(before: Contents, after: Contents) -> tuple[FileChange, ...]:
    """The files that were added, edited or deleted, in the order of their places."""
    changes = []
    for place in before.keys() | after.keys():
        if place not in before:
            changes.append(FileChange(place, "added"))
        elif place not in after:
            changes.append(FileChange(place, "deleted"))
        elif before[place] != after[place]:
            changes.append(FileChange(place, "edited"))
    return tuple(sorted(changes))


def described(changes: Sequence[FileChange]) -> str:
    """The first few changes, for use in a sentence.

    >>> described([FileChange(WatchedFile("/etl", "a.sql"), "edited"), FileChange(WatchedFile("/etl", "b.R"), "added")])
    'a.sql edited and b.R added'
    """
    return listed([f"{change.place.path} {change.verb}" for change in changes], _NAMED)


def as_gaps(changes: Sequence[FileChange]) -> tuple[Notice, ...]:
    """One gap for all of them, if there are any. An edit may touch any asset."""
    if not changes:
        return ()
    root, path = changes[0].place
    message = f"The facts are behind the files on disk: {described(changes)} since the last refresh."
    return (Notice(CHANGED_ON_DISK, Severity.WARNING, message, root, path, 1, 1, "", anywhere=True),)
