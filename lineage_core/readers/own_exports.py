"""Telling a workspace's own exports from those of others.

An export that is read back beside the code that it describes keeps every edge alive after the code has dropped it. So
each export carries a mark that describes the folders it was made from. A folder is recognised if it is still in the
same place, or if it has most of the mark's landmarks, as it does after a move or a clone. Where neither holds, the
export is read: to skip another workspace's export would lose lineage.
"""

from __future__ import annotations

import base64
import hashlib
import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from lineage_core.model import InputError
from lineage_core.model.record import Record
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.text import decode, read_text
from lineage_core.readers.catalog import FileRole
from lineage_core.readers.table import reader_for

_PREFIX = "urn:lineage-explorer:workspace:"
_MARK = lazy_regex(rf"{_PREFIX}(?P<id>[0-9a-f]+):(?P<folders>[\w-]+)")
_DIGEST_LENGTH = 12


class Landmark(Record, frozen=True):
    """A file of the workspace, and what tells it from another workspace's file of the same name."""

    file: str
    """Relative to the folder."""
    words: str = ""
    """The words with which it writes a table, such as `insert into mart orders`. Most edits leave them as they are."""
    digest: str = ""
    """For a file with no such words, the start of its sha256."""


class Folder(Record, frozen=True):
    """One of the folders that an export was made from, and the files by which it is known again after a move."""

    place: str
    """As `place_of` gives it."""
    landmarks: tuple[Landmark, ...] = ()


def place_of(folder: str | Path) -> str:
    """A digest, so that no local path leaves. The machine counts too, as many containers keep their code at `/src`."""
    return _digest(os.fsencode(f"{platform.node()}\0{folder}"))


def in_words(code: str) -> str:
    """
    >>> in_words('INSERT INTO\\n  "Mart".orders (')
    'insert into mart orders'
    """
    return " ".join(re.findall(r"\w+", code.casefold()))


def short_mark(folders: Sequence[Folder]) -> str:
    """Names the workspace, but is not enough to recognise it by."""
    return _PREFIX + _digest(" ".join(folder.place for folder in folders).encode())


def full_mark(folders: Sequence[Folder]) -> str:
    """A URI that starts with the short mark, in characters that no format has to escape."""
    encoded = base64.urlsafe_b64encode(msgspec.json.encode(folders)).decode().rstrip("=")
    return f"{short_mark(folders)}:{encoded}"


def has_mark(head: str) -> bool:
    """Whether a file that starts so is an export, of whichever workspace."""
    return _PREFIX in head


def is_own_export(head: str, location: Path, roots: Sequence[Path]) -> bool:
    """Whether the file at `location`, which starts with `head`, was exported from the folders `roots`.

    It also counts if it was exported from a folder within them, and lies in that folder.
    """
    mark = _MARK.search(head)
    if mark is None:
        return False
    try:
        makers = msgspec.json.decode(base64.urlsafe_b64decode(mark["folders"] + "=="), type=list[Folder])
    except (ValueError, msgspec.DecodeError):
        return False
    within = [parent for parent in location.parents if any(root in parent.parents for root in roots)]
    recognised = [any(_is_at(maker, folder) for folder in (*roots, *within)) for maker in makers]
    return bool(recognised) and all(recognised) and not _has_events_of_others(location, mark["id"])


def _is_at(maker: Folder, folder: Path) -> bool:
    if maker.place == place_of(folder):
        return True
    found = sum(_has_landmark(folder, landmark) for landmark in maker.landmarks)
    return found > len(maker.landmarks) / 2


def _has_landmark(folder: Path, landmark: Landmark) -> bool:
    try:
        # Anyone can write a mark, so it must not lead outside the folder, nor to a kind of file that we never open.
        file = (folder / landmark.file).resolve()
        if not file.is_relative_to(folder.resolve()) or not file.is_file() or not may_be_landmark(file.name):
            return False
        data = file.read_bytes()
        if landmark.words:
            return f" {landmark.words} " in f" {in_words(decode(data).text)} "
    except (OSError, ValueError, RuntimeError, InputError):  # RuntimeError is a loop of links.
        return False
    return landmark.digest == _digest(data)


def may_be_landmark(file_name: str) -> bool:
    """Code and records of runs. Data is left out, as it is large and says little about whose it is."""
    reader = reader_for(file_name, str)
    if reader is None:
        return file_name.lower().endswith((".json", ".jsonl", ".ndjson"))
    return reader.role is not FileRole.DATA


def landmark_by_digest(file: str, sha256: str) -> Landmark:
    """A file that is known again by its content."""
    return Landmark(file, digest=sha256[:_DIGEST_LENGTH])


def _has_events_of_others(location: Path, workspace_id: str) -> bool:
    """OpenLineage events are often appended to one log. Each of ours has the mark, so any surplus is someone else's."""
    try:
        text = read_text(location)
    except InputError:
        return True
    return len(re.findall(r'"eventTime"\s*:\s*"', text)) > text.count(_PREFIX + workspace_id)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:_DIGEST_LENGTH]
