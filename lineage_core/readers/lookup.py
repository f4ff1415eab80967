"""A reader's only way to other files. It records every request, misses too, so that the result can be cached."""

from __future__ import annotations

import io
import os
import posixpath
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from lineage_core.model import Description, InputError, Name, Program, Settings, SourceId, Space
from lineage_core.model.listings import file_hash, kept_text, listing_in
from lineage_core.model.text import CODE_PAGES, Text, decode_lines, encoding_of_start, lines_of
from lineage_core.readers.catalog import Catalog, Entry, FileRole, Request, RequestKind, located
from lineage_core.readers.excerpts import excerpt_note
from lineage_core.readers.headers import HEAD_BYTES, header_of
from lineage_core.readers.notebooks.claims import JUPYTER_SUFFIX, SYNAPSE, is_saved_as_json
from lineage_core.readers.notebooks.jupyter import listing_of
from lineage_core.readers.stated import storable
from lineage_core.readers.statement_cache import StatementCache

_MEGABYTE = 1_000_000


def load_bytes(entry: Entry, settings: Settings) -> bytes:
    """The file's content. Of a data file, only the header, and of a notebook in JSON, only a listing of its code."""
    has_outputs = entry.format == SYNAPSE or entry.path.lower().endswith(JUPYTER_SUFFIX)
    setting = "script_mb" if entry.role is FileRole.CODE and not has_outputs else "lineage_file_mb"
    data = _read_bytes(entry, settings, setting)
    if listing_in(data):  # It would pass for the file whose hash it carries.
        raise InputError("This is not a text file.", entry.path)
    if not has_outputs and not is_saved_as_json(entry.path, data):
        return data
    listing = listing_of(data)
    _check_size(len(listing.code), entry, settings, "script_mb")
    return listing.packed()


def _check_size(size: int, entry: Entry, settings: Settings, setting: str) -> None:
    limit = getattr(settings.limits, setting)
    if size / _MEGABYTE > limit:
        cause = f"The file has {size / _MEGABYTE:,.1f} MB, past the limit of {limit:g} MB."
        raise InputError(f"{cause} Raise `limits.{setting}` in lineage.toml to read it.", entry.path)


def _read_bytes(entry: Entry, settings: Settings, setting: str) -> bytes:
    """A file that is past the limit of this name is refused unread."""
    try:
        with io.FileIO(entry.file) as file:
            header = header_of(file.read(HEAD_BYTES), settings.encoding) if entry.role is FileRole.DATA else None
            if header is not None:
                return header
            file.seek(0)
            _check_size(os.fstat(file.fileno()).st_size, entry, settings, setting)
            return file.readall()
    except OSError as error:
        raise InputError(f"The file cannot be opened: {error.strerror}.", entry.path) from None
    except MemoryError:
        raise InputError("The file does not fit in the memory that is free.", entry.path) from None


def holds_data(entry: Entry) -> bool:
    """Whether a file has rows of data, and so says nothing about any other asset. A column list does not."""
    if entry.role is not FileRole.DATA:
        return False
    try:
        with io.FileIO(entry.file) as file:
            return header_of(file.read(HEAD_BYTES)) is not None
    except OSError:
        return True


def name_of_file(entry: Entry) -> Name:
    """The name that a file of the workspace has as an asset."""
    return Name((entry.location.as_posix(),), Space.FILE)


class EnteredFunction(NamedTuple):
    """A function of another Python module that a reading went into. A mark tells a function within its module."""

    start: str
    """The mark of the program's own function that was being read as uncalled; empty for its top level."""
    module: str
    mark: str


class SourceFile:
    """An open file. `position` is what its spans carry as `Span.source`."""

    def __init__(self, entry: Entry, data: bytes, position: int = 0, encoding: str = "") -> None:
        self.entry, self.data, self.position = entry, data, position
        self._encoding, self._encoding_of_lines = encoding, ""

    @cached_property
    def text(self) -> Text:
        """The decoded content. Raises `InputError` if the file is not text."""
        return kept_text(self.data, self._encoding)

    def lines(self) -> Iterator[str]:
        """The lines of `text`, each with its line feed. The whole is decoded only if its encoding is in doubt."""
        found = self._encoding or encoding_of_start(self.data)
        if not found or found in CODE_PAGES:
            return lines_of(self.text.text)
        self._encoding_of_lines = found
        return decode_lines(self.data, found)

    def close(self) -> None:
        """Let go of the content, which may be large."""
        self.data = b""
        vars(self).pop("text", None)

    @property
    def encoding_is_guessed(self) -> bool:
        """Whether the file was decoded from a code page that no setting named."""
        return not self._encoding and "text" in vars(self) and self.text.encoding in CODE_PAGES

    @cached_property
    def id(self) -> SourceId:
        """What the store knows this version of the file by."""
        # A reader that takes the bytes as they are leaves detection to whoever shows the file.
        encoding = self.text.encoding if "text" in vars(self) else self._encoding or self._encoding_of_lines
        return SourceId(self.entry.root, self.entry.path, file_hash(self.data), encoding)

    @cached_property
    def folder(self) -> str:
        """The absolute path of the folder that it is in, with forward slashes."""
        return posixpath.dirname(self.entry.file.replace(os.sep, "/"))


def opened_as_text(entry: Entry, settings: Settings) -> SourceFile | None:
    """The file, decoded so that its id has the encoding. None if it cannot be read as text."""
    try:
        source = SourceFile(entry, load_bytes(entry, settings), encoding=settings.encoding)
        _ = source.text
    except InputError:
        return None
    return source


class Lookup:
    """What the reading of one program has asked for and opened. Each `near` is the program unless it is given."""

    def __init__(self, catalog: Catalog, program: SourceFile, settings: Settings) -> None:
        self.settings = settings
        self.sources = {program.entry.label: program}
        self.requests: dict[Request, tuple[str, ...]] = {}
        self.included: set[str] = set()
        self.allow_time: Callable[[int, FileRole], None] = lambda size, role: None
        """Moves the deadline, if there is one. Call it with the size of any text that is read and is no new file."""
        self.excerpts: dict[str, dict[str, None]] = {}
        """By label, what was taken from each source that the facts depend on only in part."""
        self.entered: set[EnteredFunction] = set()
        """The functions of other Python modules that this program calls, and so reports."""
        self.called: tuple[str, ...] | None = None
        """What `called_elsewhere` answered, if it was asked."""
        self._catalog, self._program = catalog, program
        self._data_files: dict[Name, Entry] = {}
        self._working_folders: tuple[str, ...] = ()

    @property
    def program(self) -> SourceFile:
        """The file that is being read."""
        return self._program

    @cached_property
    def statement_cache(self) -> StatementCache:
        """What the statements of the SQL files that the program runs gave before."""
        return self._catalog.statement_cache(next(iter(self.sources)))

    @contextmanager
    def running(self, file: SourceFile | None, settings: Settings, folder: str = "") -> Iterator[None]:
        """Inside, a file that the program runs takes its place, with its own settings and a working folder."""
        before = self._program, self.settings, self._working_folders
        self._program, self.settings = file or self._program, settings
        self._working_folders = (folder,) if folder else ()
        try:
            yield
        finally:
            self._program, self.settings, self._working_folders = before

    def file_name(self, path: str, near: SourceFile | None = None) -> Name:
        """The name of a data file that the code reads or writes.

        A path that leads to a file of the workspace, from the script's folder or its root, is keyed by where that
        file is. Any other stays as written, so a bare file name never links to a file somewhere else.
        """
        if "://" in path or not path:
            return Name((path,), Space.FILE)
        written, script = posixpath.normpath(path.replace("\\", "/")), near or self._program
        for folder in (*self._working_folders, script.folder, Path(script.entry.root).as_posix()):
            found = self._entries(Request(RequestKind.LOCATION, located(written, folder)))
            if found:
                name = name_of_file(found[0])
                self._data_files[name] = found[0]
                return name
        return Name((written,), Space.FILE)

    def has_header(self, file: Name) -> bool:
        """Whether a name from `file_name` is a file of the workspace whose first line names its columns."""
        return file in self._data_files and bool(self._entries(Request(RequestKind.HEADED, file.parts[0])))

    def describe_data_files(self, program: Program) -> Program:
        """Add what the workspace knows of the files that `file_name` found and the program went on to use."""
        if not self._data_files:
            return program
        used = {access.name for operation in program.operations for access in operation.inputs}
        used |= {access.name for operation in program.operations for access in operation.outputs}
        added = [Description(name, label=entry.label) for name, entry in self._data_files.items() if name in used]
        return replace(program, descriptions=(*program.descriptions, *added))

    def find(self, path: str, near: SourceFile | None = None) -> list[Entry]:
        """The files that a path in the code may mean. More than one is a tie, which the reader should report."""
        return self._entries(Request(RequestKind.PATH, path, (near or self._program).folder))

    def find_noted(self, note: str, near: SourceFile | None = None) -> list[Entry]:
        """The nearest files whose survey made this note. More than one is a tie."""
        return self._entries(Request(RequestKind.NOTE, note, (near or self._program).folder))

    def all_noted(self, note: str) -> list[Entry]:
        """Every file whose survey made this note, in the order of their labels."""
        return self._entries(Request(RequestKind.NOTED, note))

    def all_named(self, file_name: str) -> list[Entry]:
        """Every file of this name in any letter case, in the order of their labels."""
        return self._entries(Request(RequestKind.NAMED, file_name.casefold()))

    def all_within(self, folder: str) -> list[Entry]:
        """Every file beneath an absolute folder, in the order of their labels."""
        return self._entries(Request(RequestKind.WITHIN, folder))

    def notes_of(self, entry: Entry, prefix: str) -> list[str]:
        """What follows a prefix in a file's notes. Unlike opening the file, this outlasts edits that keep them."""
        return [note.removeprefix(prefix) for note in self._ask(Request(RequestKind.NOTES, prefix, entry.file))]

    def reaches_data_library(self, entry: Entry | None = None) -> bool:
        """Whether a file, by default the program, uses a library that moves data, itself or through its imports."""
        return bool(self._ask(Request(RequestKind.REACHES_DATA, (entry or self._program.entry).label)))

    def is_imported(self) -> bool:
        """Whether another file imports the program."""
        return bool(self._ask(Request(RequestKind.IMPORTED, self._program.entry.label)))

    def called_elsewhere(self) -> tuple[str, ...]:
        """The marks of the program's functions that others have in `entered`. If those change, it is read again."""
        self.called = self._catalog.called.get(self._program.entry.label, ())
        return self.called

    def at(self, location: str) -> Entry | None:
        """The file at exactly this absolute path."""
        return next(iter(self._entries(Request(RequestKind.LOCATION, posixpath.normpath(location)))), None)

    def first_of_format(self, name: str) -> Entry | None:
        """The first of a reader's files by label. Unlike `all_of_format`, adding a later one keeps the cache valid."""
        return next(iter(self._entries(Request(RequestKind.FIRST, name))), None)

    def all_of_format(self, name: str) -> list[Entry]:
        """Every file that the reader of this name takes, in the order of their labels."""
        return self._entries(Request(RequestKind.FORMAT, name))

    def majority(self, prefix: str, folder: str = "") -> tuple[str, ...]:
        """The commonest notes with this prefix around a folder, by default the program's. More than one is a tie."""
        return self._ask(Request(RequestKind.MAJORITY, prefix, folder or self._program.folder))

    def open(self, entry: Entry, *, include: bool = False) -> SourceFile:
        """Open a file that was found. An included file is no longer a program of its own. Raises `InputError`."""
        if entry.label not in self.sources:
            data = load_bytes(entry, self.settings)
            self.allow_time(len(data), entry.role)
            self.sources[entry.label] = SourceFile(entry, data, len(self.sources), self.settings.encoding)
        if include and entry.label != self._program.entry.label:
            self.included.add(entry.label)
        self.excerpts.pop(entry.label, None)
        return self.sources[entry.label]

    @contextmanager
    def excerpting(self, entry: Entry) -> Iterator[list[str]]:
        """Open a file inside, and add to the list the parts that are used, each as the file's survey made it.

        The reading then depends on those parts, and not on the rest of the file or on its lines. That ends if the file
        is also opened outside this, or if the list stays empty.
        """
        earlier = self.excerpts.get(entry.label, None if entry.label in self.sources else {})
        taken: list[str] = []
        yield taken
        if earlier is None or not taken or self.sources[entry.label].encoding_is_guessed:
            return
        if all(entry in self.all_noted(excerpt_note(excerpt)) for excerpt in taken):
            earlier.update(dict.fromkeys(taken))
            self.excerpts[entry.label] = earlier

    def _entries(self, request: Request) -> list[Entry]:
        return [self._catalog.entries[label] for label in self._ask(request)]

    def _ask(self, request: Request) -> tuple[str, ...]:
        if request not in self.requests:
            request = replace(request, argument=storable(request.argument))
            self.requests[request] = self._catalog.answer(request)
        return self.requests[request]
