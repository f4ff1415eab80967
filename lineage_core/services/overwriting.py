"""Saving a command's result without destroying what the command is about."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from lineage_core.formats.whole_files import is_stream, write_pieces
from lineage_core.model import InputError, LineageError, UsageError
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.settings import SETTINGS_FILE
from lineage_core.model.text import decode_start
from lineage_core.readers import Reader, reader_for
from lineage_core.readers.catalog import FileRole
from lineage_core.readers.own_exports import has_mark, is_own_export
from lineage_core.reports.characters import spelt_out
from lineage_core.services.refresh.unread.kinds import Kind, is_code, kind_of
from lineage_core.services.workspace import Workspace, cache_folder
from lineage_core.store import Store, is_store

_HEAD_BYTES = 65_536
_PAGE_START = lazy_regex(r"\s*<!doctype html", re.IGNORECASE)
_STORE_COMPANION = lazy_regex(r"-(?:wal|shm|journal)\Z")
_KNOWN_BY_HEADING = ("csv", "cosmos index")
"""Readers of formats in which commands write results that have no room for a mark."""


@dataclass(frozen=True)
class Inputs:
    """What a command reads, as resolved paths."""

    paths: tuple[Path, ...] = ()
    store: Path | None = None

    @classmethod
    def of(cls, workspace: Workspace) -> Inputs:
        """A workspace's sources and its store. A store that was given as a PATH remembers what it was made from."""
        if workspace.paths or not is_store(workspace.store):
            return cls(workspace.paths, workspace.store)
        with workspace.open() as store:
            return cls(tuple(map(Path, store.options.paths)), workspace.store)


def text_as_bytes(text: str, *, on_screen: bool = False) -> bytes:
    """A result as UTF-8 with its own line ends, whatever the system's habits, and with control characters spelt out."""
    # An audit report quotes lines exactly, for `verify` to compare, and is meant for a browser.
    if on_screen or not _PAGE_START.match(text):
        text = spelt_out(text)
    return text.encode(errors="backslashreplace")


def save_result(output: Path, pieces: Iterable[bytes], inputs: Inputs) -> None:
    """Raises `UsageError` rather than replace a store, code, or a source of `inputs`, and `InputError` on a failure.

    The file is replaced only once the last piece has been written.
    """
    try:
        rest = iter(pieces)
        first = next(rest, b"")
        check_replaceable(output, inputs, first)
        write_pieces(output, chain([first], rest))
        if not is_stream(output) and _why_kept(output.resolve(), inputs, b""):
            _remember(output.resolve(), inputs)
    except OSError as error:
        raise InputError(f"The file cannot be written: {error.strerror}.", str(output)) from None


def check_replaceable(output: Path, inputs: Inputs, data: bytes = b"") -> None:
    """`data` is the start of what is to be written, if that is known. Raises `UsageError`, or `OSError`."""
    if is_stream(output):
        return
    file = output.resolve()
    if is_store(file) or is_store(file.with_name(_STORE_COMPANION.sub("", file.name) or file.name)):
        raise UsageError(f"{output} is a store, so it is not overwritten. Name another file.")
    if not file.exists():
        return
    if any(_is_same(file, path) for path in inputs.paths):
        raise UsageError(f"{output} is what this command reads, so it is not overwritten. Name another file.")
    if file.stat().st_size == 0:
        return
    reason = _why_kept(file, inputs, data)
    if reason and not _is_remembered(file, inputs):
        raise UsageError(f"{output} is {reason}, so it is not overwritten. Name another file, or delete it first.")


def _why_kept(file: Path, inputs: Inputs, data: bytes) -> str:
    """Empty if nothing speaks against replacing it."""
    folder = next((parent for parent in file.parents for path in inputs.paths if _is_same(parent, path)), None)
    kind = kind_of(file.relative_to(folder).as_posix()) if folder else Kind.NOT_CODE
    if kind is Kind.SECRETS and reader_for(file.name, str) is None:
        return "a file that holds secrets"
    with file.open("rb") as opened:
        head = decode_start(opened.read(_HEAD_BYTES))
    reader = reader_for(file.name, lambda: head)
    if reader and reader.role is FileRole.CODE:
        return "a script"
    if folder and reader:
        is_ours = is_own_export(head, file, inputs.paths) or _has_heading_of(data, head, reader)
        return "" if is_ours else "a source of this workspace"
    if folder and file.name in (SETTINGS_FILE, ".gitignore"):
        return "one of this workspace's settings"
    if _was_read(file, inputs.store):
        return "a source of this workspace"
    return "perhaps code of this workspace" if _may_be_code(file, kind, head) else ""


def _may_be_code(file: Path, kind: Kind, head: str) -> bool:
    if kind is Kind.NOT_CODE or has_mark(head):
        return False
    # A job may be defined in JSON, but only as an object or an array.
    if file.suffix.lower() == ".json" and not head.lstrip().startswith(("{", "[")):
        return False
    return is_code(kind, head)


def _is_same(first: Path, second: Path) -> bool:
    """Paths that differ may still be one file, where the file system ignores letter case."""
    try:
        return first.samefile(second)
    except OSError:
        return False


def _has_heading_of(data: bytes, head: str, reader: Reader) -> bool:
    """Whether the file starts as the new result does, such as with the header of `impact --csv`."""
    if reader.name not in _KNOWN_BY_HEADING:
        return False
    old, new = (re.search(r"\w.*", text) for text in (head, decode_start(data[:_HEAD_BYTES])))
    return old is not None and new is not None and old[0] == new[0]


def _was_read(file: Path, store: Path | None) -> bool:
    """A script may include a file of any name, and the settings may name one outside the workspace."""
    if store is None or not is_store(store):
        return False
    with suppress(LineageError), Store(store) as opened:
        name = file.name.lower()
        namesakes = (source for source in opened.originals.sources() if source.path.lower().endswith(name))
        return any(_is_same(file, Path(source.root, source.path)) for source in namesakes)
    return False


def _digest_file(file: Path, inputs: Inputs) -> Path:
    """Some results look like sources, as `--plain -o out.tsv` does. The cache folder has their digests."""
    key = hashlib.sha256(b"\0".join(map(os.fsencode, (file, *sorted(inputs.paths))))).hexdigest()
    return cache_folder() / "results" / key[:32]


def _remember(file: Path, inputs: Inputs) -> None:
    # The result is saved by now. Without its digest, the next run only asks for it to be deleted.
    with suppress(OSError):
        digest_file = _digest_file(file, inputs)
        digest_file.parent.mkdir(parents=True, exist_ok=True)
        digest_file.write_bytes(_digest_of(file))


def _is_remembered(file: Path, inputs: Inputs) -> bool:
    digest_file = _digest_file(file, inputs)
    return digest_file.is_file() and _digest_of(file) == digest_file.read_bytes()


def _digest_of(file: Path) -> bytes:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").digest()
