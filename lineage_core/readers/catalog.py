"""The files of a workspace, and the questions that a reader may ask about them."""

from __future__ import annotations

import hashlib
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath, PureWindowsPath

import msgspec

from lineage_core.model.paths import path_key
from lineage_core.model.record import Record
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.import_graph import ImportGraph
from lineage_core.readers.statement_cache import StatementCache, StatementShare

HEADER = "header"
"""The note of a data file whose first line names its columns."""

INCLUDES = "includes"
"""The note of a file that may include others. Such files are read first, so that what they include is read once."""

RUNS = "runs:"
"""Followed by the name of a SQL file, in lower case, that such a file has in its text. It may hold `*`."""

_SQL_FILE = lazy_regex(r"(?<![\w*.-])[\w*.-]{1,200}+(?<=\.sql)")


class FileRole(StrEnum):
    """What a file holds. This decides how much of it is loaded."""

    CODE = "code"
    """What people write. `.gitignore` and the size limit for scripts apply to it."""
    RECORDS = "records"
    """Lineage that a tool has written down."""
    DATA = "data"
    """Rows, of which only the header is read and stored."""


class Entry(Record, frozen=True):
    """One file of a workspace."""

    label: str
    """Its path, prefixed with its root's name where there are several roots. Unique in a workspace."""
    root: str
    path: str
    format: str = ""
    """The name of its reader, if it has one."""
    notes: tuple[str, ...] = ()
    """What its reader's survey found."""
    role: FileRole = FileRole.CODE
    """A file with no reader counts as code, since it is only loaded when a script includes it."""

    @property
    def file(self) -> str:
        """Its location as plain text, which is several times cheaper where every file is touched."""
        return f"{self.root}/{self.path}"

    @property
    def location(self) -> Path:
        """Where it is on disk."""
        return Path(self.root, self.path)


class RequestKind(StrEnum):
    """What a reader can ask about the workspace. Each docstring says what the request's `argument` is."""

    PATH = "path"
    """A path as code writes it, for the files that it may mean."""
    LOCATION = "location"
    """An absolute path, for the file that is there."""
    HEADED = "headed"
    """An absolute path, for the file that is there if it has a header."""
    NOTE = "note"
    """A note, for the nearest files that have it."""
    NOTED = "noted"
    """A note, for all the files that have it."""
    NAMED = "named"
    """A file name in lower case, for all the files that have it."""
    WITHIN = "within"
    """An absolute folder, for all the files beneath it."""
    NOTES = "notes"
    """A prefix, for the notes that start with it of one file, whose location is the request's `folder`."""
    REACHES_DATA = "reaches data"
    """A label, for that same file if it uses a data library, itself or through its imports."""
    IMPORTED = "imported"
    """A label, for that same file if another imports it."""
    FORMAT = "format"
    """A reader's name, for all its files."""
    FIRST = "first"
    """A reader's name, for the first of its files."""
    MAJORITY = "majority"
    """A prefix, for the commonest notes nearby that start with it."""


class Request(Record, frozen=True):
    """One question to the catalog. The parse cache keeps it with its answer."""

    kind: RequestKind
    argument: str
    folder: str = ""
    """The absolute folder that nearness is measured from."""


class Catalog:
    """The files of a workspace, by label.

    Answers depend on nothing but the entries, so asking again shows whether a cached reading still holds.
    """

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = {entry.label: entry for entry in entries}
        self._answers: dict[Request, tuple[str, ...]] = {}
        self._counted: dict[str, dict[PurePosixPath, Counter[str]]] = {}
        self.earlier_statements: dict[str, bytes] = {}
        """The packed `StatementCache` of each driver that is about to be read again."""
        self.shares: dict[str, StatementShare] = {}
        """This process's share of each driver that has helpers."""
        self.called: dict[str, tuple[str, ...]] = {}
        """By a Python module's label, the marks of its functions that other programs are so far known to call."""

    def statement_cache(self, label: str) -> StatementCache:
        """A new one, for a reading of this file. It saves work, and has no bearing on the facts."""
        return StatementCache(self.earlier_statements.get(label, b""), self.shares.get(label))

    def digest(self) -> str:
        """While it stays the same, so does every answer."""
        return hashlib.sha256(msgspec.msgpack.encode(list(self.entries.values()))).hexdigest()

    def answer(self, request: Request) -> tuple[str, ...]:
        """The labels of the files that fit; for `RequestKind.MAJORITY` and `RequestKind.NOTES`, notes."""
        if request not in self._answers:
            self._answers[request] = tuple(self._work_out(request))
        return self._answers[request]

    def _work_out(self, request: Request) -> Iterable[str]:
        match request.kind:
            case RequestKind.PATH:
                return self._by_path(request.argument, request.folder)
            case RequestKind.LOCATION | RequestKind.HEADED | RequestKind.WITHIN:
                return self._by_place(request)
            case RequestKind.NOTE:
                return _nearest(self._by_note.get(request.argument, ()), request.folder)
            case RequestKind.NOTED:
                return sorted({entry.label for entry in self._by_note.get(request.argument, ())})
            case RequestKind.NAMED:
                return sorted(entry.label for entry in self._by_file_name.get(request.argument, ()))
            case RequestKind.NOTES:
                notes = (note for label in self._at(request.folder) for note in self.entries[label].notes)
                return [note for note in notes if note.startswith(request.argument)]
            case RequestKind.REACHES_DATA | RequestKind.IMPORTED:
                return self._by_imports(request)
            case RequestKind.FORMAT:
                return sorted(label for label, entry in self.entries.items() if entry.format == request.argument)
            case RequestKind.FIRST:
                return self.answer(Request(RequestKind.FORMAT, request.argument))[:1]
            case RequestKind.MAJORITY:
                return self._majority(request.argument, request.folder)

    def _by_place(self, request: Request) -> list[str]:
        if request.kind is RequestKind.WITHIN:
            top = path_key(request.argument).rstrip("/") + "/"
            return sorted(label for location, label in self._by_location.items() if location.startswith(top))
        labels = self._at(request.argument)
        if request.kind is RequestKind.HEADED:
            return [label for label in labels if HEADER in self.entries[label].notes]
        return labels

    def _by_imports(self, request: Request) -> Iterable[str]:
        if request.kind is RequestKind.REACHES_DATA:
            return self._imports.reaching_data & {request.argument}
        return [request.argument] if self._imports.is_imported(request.argument) else []

    def _at(self, location: str) -> list[str]:
        label = self._by_location.get(path_key(location))
        return [label] if label else []

    @cached_property
    def _imports(self) -> ImportGraph:
        return ImportGraph(self.entries.values())

    @cached_property
    def _by_location(self) -> dict[str, str]:
        return {path_key(entry.file): label for label, entry in self.entries.items()}

    def _by_path(self, written: str, folder: str) -> list[str]:
        """The file that the path leads to from `folder`; else the longest matching tail, then the nearest folder."""
        path = written.replace("\\", "/")
        parts = PurePosixPath(path.casefold()).parts[::-1]
        named = self._by_file_name.get(parts[0], []) if parts else []
        exact = self._at(located(path, folder))
        if exact:
            return exact
        tails = [_common(parts, _parts_of(entry.file.casefold())[::-1]) for entry in named]
        longest = max(tails, default=0)
        return _nearest([entry for entry, tail in zip(named, tails, strict=True) if tail == longest], folder)

    def _majority(self, prefix: str, folder: str) -> list[str]:
        """The commonest notes that start with `prefix`, in the nearest folder that has any beneath it."""
        if prefix not in self._counted:
            self._counted[prefix] = self._notes_beneath(prefix)
        for ancestor in (PurePosixPath(folder), *PurePosixPath(folder).parents):
            counts = self._counted[prefix].get(ancestor)
            if counts:
                return sorted(note for note, count in counts.items() if count == max(counts.values()))
        return []

    @cached_property
    def _by_file_name(self) -> dict[str, list[Entry]]:
        index = defaultdict(list)
        for entry in self.entries.values():
            index[posixpath.basename(entry.path).casefold()].append(entry)
        return index

    @cached_property
    def _by_note(self) -> dict[str, list[Entry]]:
        index = defaultdict(list)
        for entry in self.entries.values():
            for note in entry.notes:
                index[note].append(entry)
        return index

    def _notes_beneath(self, prefix: str) -> dict[PurePosixPath, Counter[str]]:
        within: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for note, entries in self._by_note.items():
            for entry in entries if note.startswith(prefix) else ():
                within[entry.root, entry.path.rpartition("/")[0]][note] += 1
        beneath: dict[PurePosixPath, Counter[str]] = defaultdict(Counter)
        for (root, inside), notes in within.items():
            folder = PurePosixPath(Path(root, inside).as_posix())
            for ancestor in (folder, *folder.parents):
                beneath[ancestor].update(notes)
        return beneath


def driver_notes(lowered: str) -> list[str]:
    r"""The notes of a script that may run SQL files, given its text in lower case.

    >>> driver_notes(r"\i staging/orders.sql")
    ['includes', 'runs:orders.sql']
    """
    return [INCLUDES, *(RUNS + name for name in dict.fromkeys(_SQL_FILE.findall(lowered)))]


def located(path: str, folder: str) -> str:
    """Where a path with forward slashes leads from `folder`, going by its text alone."""
    return posixpath.normpath(path if PureWindowsPath(path).drive else posixpath.join(folder, path))


def _common(first: Sequence[str], second: Sequence[str]) -> int:
    """The length of the start that two sequences share."""
    length = 0
    for one, other in zip(first, second, strict=False):
        if one != other:
            break
        length += 1
    return length


@lru_cache(maxsize=16_384)
def _parts_of(file: str) -> tuple[str, ...]:
    """Thousands of files may share a name such as `__init__.py`, and each request for it looks at them all."""
    return PurePosixPath(Path(file).as_posix()).parts


def _nearest(entries: Sequence[Entry], folder: str) -> list[str]:
    """Those that take the fewest steps up from `folder`, and then the fewest down."""
    here = PurePosixPath(folder).parts

    def steps(entry: Entry) -> tuple[int, int]:
        there = _parts_of(entry.file)[:-1]
        return -_common(here, there), len(there)

    distances = {entry.label: steps(entry) for entry in entries}
    fewest = min(distances.values(), default=None)
    return sorted(label for label, distance in distances.items() if distance == fewest)
