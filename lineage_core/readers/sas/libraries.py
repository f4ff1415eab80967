"""Librefs and filerefs, and so which asset a dataset's or a file's name means."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import PureWindowsPath
from typing import NamedTuple

from msgspec.structs import replace

from lineage_core.model import Description, Name, Space
from lineage_core.model.diagnostics import UnknownName
from lineage_core.model.letter_case import ANY_CASE, Case, LetterCase
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.servers import Server
from lineage_core.readers.catalog import located
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.placeholders import disguised, has_placeholder, revealed
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.databases import Database, database_of
from lineage_core.readers.sas.macros.random_text import is_random
from lineage_core.readers.sas.macros.symbols import unknown
from lineage_core.readers.sas.reach import (
    pattern_of,
)

WORK = "work"

_OF_VIEW = "view"
"""Stands for a view's own library where no libref does."""
_WORK_PATH = unknown("%sysfunc(pathname(work))")
_FILE_ENGINES = frozenset(
    {"", "base", "v6", "v8", "v9", "spde", "xport", "xlsx", "excel", "pcfiles", "xml", "xmlv2", "json"}
)
_FILE_OF_TABLES = lazy_regex(r"(?i)\.(?:xls[xmb]?|xpt|ssp|xml|json|mdb|accdb)\Z")
_RANGE_START = lazy_regex(rf"\d+(?={disguised('-')})")
_NO_FILES = frozenset({"log", "print", "_webout", "datalines", "cards", "datalines4", "cards4", "stdout", "stderr"})


class SasLibrary(NamedTuple):
    """What a libref points to. With no field set, nothing is known about it."""

    qualifier: tuple[str, ...] = ()
    """The folder or file that holds the members, or the schema that does. Empty where that is not known.

    A path keeps its unknown parts: `&root/raw` is one place, and `&root/hr` another.
    """
    engine: str = ""
    """Set for a database."""
    members_of: tuple[SasLibrary, ...] = ()
    scratch_file: Name | None = None
    """The temporary file that the members are read out of, as by the JSON engine."""
    database: Database | None = None
    keeps_case: bool = False
    """The path has the form of one on Unix, where `/data/A` is not `/data/a`."""

    def name(self, *parts: str, imported: bool = False) -> Name:
        """A name in this library, which says what tells the library from others of the same spelling."""
        server = self.database.server if self.database else None
        return Name(parts, imported=imported, letter_case=_letter_case([self]), connection=server)


def _letter_case(libraries: Iterable[SasLibrary]) -> LetterCase:
    """A member's own name ignores letter case on any system."""
    folders = [revealed(library.qualifier[0]) for library in libraries if library.keeps_case]
    return LetterCase(Case.LOWER, tuple(path for path in folders if path != path.lower())) if folders else ANY_CASE


_WORK = SasLibrary((WORK,))
_OWN_LIBRARIES = frozenset({WORK, "sashelp", "dictionary", "*"})
"""No program writes to those of SAS itself, and a libref that is unknown is no library to name."""


def _without_schema(libref: str, library: SasLibrary) -> str:
    """What stands before a member's name where no schema or folder is stated: the database, or else the libref."""
    server = library.database.server if library.database else None
    return server.database if server and server.database.isidentifier() else libref


def _places(libref: str, library: SasLibrary) -> list[str]:
    """Patterns for what stands before the name of a library's member."""
    if library is _WORK or library.scratch_file:
        return [WORK]
    if library.members_of:
        return [place for part in library.members_of for place in _places(libref, part)]
    places = [pattern_of(".".join(library.qualifier)).lower()] if library.qualifier else []
    if not places and _without_schema(libref, library) != libref:
        places.append(_without_schema(libref, library))
    if not revealed(libref).startswith(("&", "%")):
        places.append(pattern_of(libref).lower())
    return places or ["*"]


class Libraries:
    """The librefs and filerefs of one program, as they stand at the current statement.

    After `libname raw "/data/raw";` the dataset `raw.sales` is the asset `/data/raw.sales`, which another program
    may reach through another libref.
    """

    def __init__(self, lookup: Lookup, program: SourceFile) -> None:
        self._lookup, self._folder, self._program = lookup, program.folder, program.entry.label
        self._given = {name.lower(): self._setting(value) for name, value in lookup.settings.sas.librefs.items()}
        self._librefs = {WORK: _WORK}
        self.sides: Collection[tuple[int, int]] = ()
        """Of the unknown macro conditions that the current statement is under."""
        self._contested: dict[tuple[str, str], set[tuple[int, int]]] = {}
        """References that were moved under such conditions, and so point anywhere once those are left."""
        self.default = WORK
        self.filerefs: dict[str, str] = {}
        """An empty path is a temporary file, a pipe or some other device."""
        self._written: set[str] = set()
        self.descriptions: dict[tuple[Name, str], Description] = {}
        self.places: set[str] = set()
        """The librefs and the locations of the permanent libraries that the program has assigned or used."""
        self.other_names: dict[Name, tuple[str, UnknownName]] = {}
        """For each name that other programs may know differently: why, and what they may call it."""
        self._pointed_by_data: set[str] = set()

    def _setting(self, value: str) -> SasLibrary:
        """A value of `sas.librefs` is a path if it has a slash, and otherwise a schema."""
        return self._at(value) if "/" in value or "\\" in value else SasLibrary(tuple(value.split(".")), "database")

    def _at(self, path: str) -> SasLibrary:
        is_on_windows = "\\" in path
        path = path.strip().replace("\\", "/")
        if path == _WORK_PATH:
            return _WORK
        if is_random(path) or path.startswith(_WORK_PATH):
            return SasLibrary()
        place = posixpath.normpath(path) if has_placeholder(path[:1]) else located(path, self._folder)
        return SasLibrary((place,), keeps_case="/" in place and not (is_on_windows or PureWindowsPath(place).drive))

    def library(self, libref: str) -> SasLibrary:
        """What a libref in lower case points to. The settings win over the code."""
        if libref in self._given:
            return self._given[libref]
        return self._librefs.get(libref, SasLibrary()) if self._holds("libname", libref) else SasLibrary()

    def fileref(self, name: str) -> str | None:
        """The path of a fileref in lower case: empty for a device, and None if it is not known."""
        return self.filerefs.get(name) if self._holds("filename", name) else None

    def _holds(self, statement: str, reference: str) -> bool:
        """Whether the latest assignment of a libref or fileref is sure to have run on the way here."""
        return not self._contested or self._contested.get((statement, reference), set()).issubset(self.sides)

    def _moved(self, statement: str, reference: str, old: object, new: object) -> None:
        is_moved = old not in (None, new) or (statement, reference) in self._contested
        self._contested.pop((statement, reference), None)
        if is_moved and self.sides:
            self._contested[statement, reference] = set(self.sides)

    def path_of(self, reference: str) -> str | None:
        """What `%sysfunc(pathname(reference))` gives, if that is known."""
        library = self.library(reference)
        if library is _WORK:
            return _WORK_PATH
        return library.qualifier[0] if library.qualifier and not library.engine else self.fileref(reference) or None

    def assign(self, libref: str, path: str | None) -> None:
        """Point a libref at a path, as the LIBNAME function does. None is a path that only a run would tell."""
        self._librefs[libref] = SasLibrary() if path is None else self._at(path)
        self._note_place(libref, self._librefs[libref])
        if path is None:
            self._pointed_by_data.add(libref)

    def _note_place(self, libref: str, library: SasLibrary) -> None:
        self.places.update(place for place in _places(libref, library) if place not in _OWN_LIBRARIES)

    @property
    def librefs(self) -> list[str]:
        """The librefs that may be in force, WORK included."""
        return sorted({*self._librefs, *self._given, *(place for place in self.places if place.isidentifier())})

    def fitting(self, libref: str, member: str) -> list[UnknownName]:
        """The tables of a library that fit a pattern. Other programs may know it by its place or by this libref."""
        return [UnknownName(f"{place}.{member}") for place in _places(libref, self.library(libref.lower()))]

    def fitting_any(self) -> list[UnknownName]:
        """Every table of the libraries that are in use so far."""
        return [UnknownName(f"{place}.*") for place in sorted({WORK, *self.places})]

    def fitting_name(self, token: t.Token) -> list[UnknownName]:
        """The tables that a name with unknown parts may mean. One whose start is unknown may hold a libref too."""
        if token.kind == t.STRING:
            return [UnknownName(pattern_of(PureWindowsPath(token.value).stem))]
        *libref, member = token.parts
        if not libref and has_placeholder(member[:1]):
            return [UnknownName("*")]
        return self.fitting(libref[0] if libref else self.default, pattern_of(_RANGE_START.sub("", member)))

    @contextmanager
    def embedded(self, clauses: Iterable[t.Tokens], view: t.Token | None) -> Iterator[None]:
        """The LIBNAME clauses of a view hold for its query alone. A one-level name in it is in the view's library."""
        outer = dict(self._librefs), dict(self._contested), self.default
        if view and view.kind == t.STRING:
            self._librefs[_OF_VIEW] = self._at(PureWindowsPath(view.value).parent.as_posix())
            self.default = _OF_VIEW
        elif view and len(view.parts) > 1:
            self.default = view.parts[0]
        home = self.library(self.default.lower())
        for clause in clauses:
            self.libname(clause)
        if self.library(self.default.lower()) != home:  # A clause has taken the view's own libref for another place.
            self._librefs[_OF_VIEW], self.default = home, _OF_VIEW
        try:
            yield
        finally:
            self._librefs, self._contested, self.default = outer

    def is_assigned(self, reference: str) -> bool:
        """Whether the code has assigned this libref or fileref."""
        return reference in self._librefs or reference in self.filerefs

    def libname(self, tokens: t.Tokens) -> None:
        """Obey a LIBNAME statement, given its tokens after the keyword."""
        libref, rest = t.key_at(tokens, 0), tokens[1:]
        engine = rest[0].key if rest and rest[0].kind == t.NAME and t.key_at(rest, 1) != "=" else ""
        if engine == "list" or libref == WORK:
            return
        if not rest or engine == "clear":
            if libref == "_all_":
                self._librefs = {WORK: _WORK}
            self._librefs.pop(libref, None)
        else:
            library = self._located(libref, engine, rest[1:] if engine else rest)
            self._moved("libname", libref, self._librefs.get(libref), library)
            self._librefs[libref] = library
            self._note_place(libref, library)
        if libref == "user":
            self.default = libref if libref in self._librefs else WORK

    def _located(self, libref: str, engine: str, rest: t.Tokens) -> SasLibrary:
        if t.key_at(rest, 0) == "(":
            items = [item for item in t.unbracketed(rest) if item.key != ","]
            parts = [self._at(item.value) if item.kind == t.STRING else self._named(item.key) for item in items]
            return parts[0] if len(parts) == 1 else SasLibrary(members_of=tuple(parts))
        if rest and rest[0].kind == t.STRING:
            return self._at(rest[0].value)
        options = {name: value[0].value for name, value in t.settings(rest).items() if value}
        if engine in _FILE_ENGINES or has_placeholder(engine):
            fileref = (options.get("fileref") or options.get("xmlfileref") or libref).lower()
            path = options.get("path") or self.fileref(fileref)
            if path == "" or (path or "").startswith(_WORK_PATH):
                return SasLibrary(scratch_file=self.file(t.Token(t.NAME, fileref, fileref, 0, 0), writing=False))
            return self._at(path) if path else SasLibrary()
        database = database_of(engine, rest)
        if not database.schema and database.server and database.server == Server(database.server.engine):
            database = Database(engine)  # Nothing says where it leads, so only its libref tells it from others.
        return SasLibrary((database.schema,) if database.schema else (), engine, database=database)

    def _named(self, libref: str) -> SasLibrary:
        library = self.library(libref)
        return library if library.qualifier or library.members_of else SasLibrary((libref,), "unassigned")

    def dataset(self, token: t.Token, *, writing: bool) -> Name:
        """The asset that a dataset's name means: `sales`, `raw.sales` or `"/data/sales.sas7bdat"`."""
        if token.kind == t.STRING:
            path = PureWindowsPath(token.value)
            return self._member(self._at(path.parent.as_posix()), revealed(path.parent.name), path.stem, writing)
        *libref, member = token.parts
        return self.member(libref[0] if libref else self.default, member, writing=writing)

    def member(self, libref: str, member: str, *, writing: bool) -> Name:
        """The asset for a member of a library, which is described for the catalogue as a side effect."""
        return self._member(self.library(libref.lower()), revealed(libref), member, writing)

    def is_work(self, libref: str) -> bool:
        """Whether a libref is WORK, or points to WORK's folder."""
        return self.library(libref.lower()) is _WORK

    def file_behind(self, reference: str) -> Name | None:
        """The transport file, or the temporary one, that the members of a library are read out of."""
        key = reference.lower()
        library = self.library(key)
        if not any(library) and self.fileref(key):
            return self.file(t.Token(t.NAME, key, reference, 0, 0), writing=False)
        return library.scratch_file

    def members_now(self, reference: str) -> Callable[[str], Name]:
        """Names the members of a library or of a transport file, wherever the reference may point later."""
        library, file = self.library(reference.lower()), self.file_behind(reference)
        return lambda member: file or self._member(library, revealed(reference), member, False)

    def within(self, libref: str, prefix: str) -> Name:
        """What the names of a library's members start with. It describes no dataset."""
        library = self.library(libref.lower())
        parts = map(revealed, (*(library.qualifier or (_without_schema(libref, library),)), prefix))
        return replace(library.name(*parts), temporary=library is _WORK)

    def _member(self, library: SasLibrary, libref: str, member: str, writing: bool) -> Name:
        if library.members_of:
            return self._in_concatenation(library.members_of, libref, member, writing)
        is_wholly_unknown = has_placeholder(member) and not any(library) and libref.startswith(("&", "%"))
        is_scratch = library.scratch_file or is_random(member if library.qualifier else f"{libref}{member}")
        if library is _WORK or is_scratch or is_wholly_unknown:
            return Name((WORK if library is _WORK else libref, revealed(member)), temporary=True)
        self._note_place(libref, library)
        qualifier, label = tuple(map(revealed, library.qualifier)), f"{libref}.{revealed(member)}"
        if has_placeholder(member[:1]):
            # Two programs may mean quite different things by `&table`.
            own = Name((self._program, *(qualifier or (libref,)), revealed(member)))
            self.descriptions[own, ""] = Description(own, "", label, rank=-1)
            return own
        member = revealed(member)
        as_written = Name((libref, member), imported=True)
        if library.database and library.database.server:
            return self._in_database(library, library.database.server, libref, member)
        if not library.qualifier:
            details = {"library": f"Where {libref} points is not in the code. `sas.librefs` in lineage.toml can say."}
            self.descriptions[as_written, ""] = Description(as_written, details=details, rank=-1)
            if libref.lower() in self._pointed_by_data or not self._holds("libname", libref.lower()):
                self._note_unknown_place(as_written, f"the library {libref}", f"*.{member}")
            return as_written
        name = library.name(*qualifier, member, imported=library.engine == "unassigned")
        if has_placeholder(library.qualifier[0]):
            self._note_unknown_place(name, qualifier[0], f"{pattern_of(library.qualifier[0])}.{member}")
        elif not library.engine and _FILE_OF_TABLES.search(qualifier[0]):
            message = f"{qualifier[0]} is used as a library here, and is not linked to code that uses it as a file."
            self.other_names[name] = (
                message,
                UnknownName(qualifier[0].removeprefix(f"{self._folder}/"), Space.FILE, name),
            )
        if not library.engine and (writing or (name, libref) not in self.descriptions):
            details = {"location": qualifier[0]}
            rank = -1 if writing else -2  # The libref that writes a table gives its label.
            self.descriptions[name, libref] = Description(
                name, "", label, details=details, aliases=(as_written,), rank=rank
            )
        return name

    def _in_database(self, library: SasLibrary, server: Server, libref: str, member: str) -> Name:
        if library.qualifier:
            name = library.name(*library.qualifier, member)
        else:
            name = library.name(_without_schema(libref, library), member, imported=True)
        nickname = f"{libref}.{member}"
        nicknames = () if nickname.lower() == str(name).lower() else (nickname,)
        self.descriptions[name, libref] = Description(
            name, details={"server": str(server)}, nicknames=nicknames, rank=-1
        )
        return name

    def _in_concatenation(self, libraries: tuple[SasLibrary, ...], libref: str, member: str, writing: bool) -> Name:
        """A write goes to the first library, and a read to the first that is known to have the member."""
        if (
            writing
            or has_placeholder(member)
            or not all(library.qualifier and library is not _WORK for library in libraries)
        ):
            return self._member(libraries[0], libref, member, writing)
        contexts = tuple(tuple(map(revealed, library.qualifier)) for library in libraries)
        return Name((member,), contexts=contexts, letter_case=_letter_case(libraries))

    def filename(self, tokens: t.Tokens) -> None:
        """Obey a FILENAME statement, given its tokens after the keyword."""
        fileref, rest = t.key_at(tokens, 0), t.unbracketed(tokens[1:])
        device = rest[0].key if rest and rest[0].kind == t.NAME else ""
        path = next((token.value for token in rest[:2] if token.kind == t.STRING), "")
        if device == "clear" or not rest:
            self.filerefs.pop(fileref, None)
        elif device != "list":
            path = path if device in ("", "url", "ftp", "sftp", "zip", "disk") else ""
            self._moved("filename", fileref, self.filerefs.get(fileref), path)
            self.filerefs[fileref] = path

    def file(self, token: t.Token, *, writing: bool, member: str = "") -> Name | None:
        """The asset that a quoted path or a fileref means. The log, the listing and data lines have none."""
        if token.key in _NO_FILES:
            return None
        path = token.value if token.kind == t.STRING else self.fileref(token.key)
        if writing:
            self._written.update([token.key, path or token.key])
        if not path:
            return Name((f"fileref {revealed(token.key)}",), Space.FILE, temporary=path is not None)
        path = posixpath.join(path, member) if member else path
        if path.startswith(_WORK_PATH):
            return Name((f"WORK{revealed(path.removeprefix(_WORK_PATH))}",), Space.FILE, temporary=True)
        if is_random(path):
            return Name((revealed(path),), Space.FILE, temporary=True)
        name = self._lookup.file_name(revealed(path))
        return self._unplaced_file(name, path) if has_placeholder(path) or "*" in path else name

    def _unplaced_file(self, name: Name, path: str) -> Name:
        written, pattern = str(name), pattern_of(path.replace("\\", "/"))
        if posixpath.basename(pattern).startswith("*"):
            # Two programs may mean quite different things by `&file`.
            name = replace(name, owner=self._program)
        self._note_unknown_place(name, written, pattern)
        return name

    def _note_unknown_place(self, name: Name, place: str, pattern: str) -> None:
        message = f"What {place} stands for depends on the run."
        if "*" not in place:
            message += " `sas.macro_variables` or `sas.librefs` can say."
        self.other_names[name] = message, UnknownName(pattern, name.space, name)

    def was_written(self, fileref_or_path: str) -> bool:
        """Whether the program has written to this file so far."""
        return fileref_or_path in self._written or fileref_or_path.lower() in self._written
