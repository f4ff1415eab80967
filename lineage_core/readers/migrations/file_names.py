"""What a file's path says about it as a migration: its tool, its version, and whether it runs at all."""

from __future__ import annotations

import posixpath
import re
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.catalog import Entry
from lineage_core.readers.dialects.table import GENERIC, dialect_of_product
from lineage_core.readers.migrations.marks import IN_PARTS, LIQUIBASE


class Scheme(Enum):
    """A way of naming and ordering migrations. Files of two schemes never run as one series."""

    FLYWAY = auto()
    NUMBERED = auto()
    """A number starts each file's name, as for golang-migrate, goose and dbmate."""
    FOLDERS = auto()
    """Each has a folder, as for Prisma and Diesel. The folders' names are compared as text."""
    LIQUIBASE = auto()
    SET = auto()
    """The settings name the folder."""


class Phase(IntEnum):
    """When a file runs, in order."""

    BEFORE = auto()
    BASELINE = auto()
    VERSIONED = auto()
    REPEATABLE = auto()
    AFTER = auto()
    UNDO = auto()
    """It runs only to take a migration back."""
    IGNORED = auto()
    """Its changelog says not to run it."""


class Migration(NamedTuple):
    """One file of a series."""

    entry: Entry
    scheme: Scheme
    stage: Phase
    version: tuple[int, ...] = ()
    description: str = ""
    """It orders the files that have no version, or the same one."""
    may_be_skipped: bool = False
    """Its changelog runs it only in some contexts, on some databases or under a precondition."""
    is_assumed: bool = False
    """No tool's name or mark is on it."""

    @property
    def is_sql(self) -> bool:
        """Otherwise it is in a language that no reader follows."""
        return self.entry.format == "sql"

    @property
    def folder(self) -> str:
        """The absolute path of the folder that holds it, or that holds its own folder."""
        folder = posixpath.dirname(self.entry.file.replace("\\", "/"))
        return posixpath.dirname(folder) if self.scheme is Scheme.FOLDERS else folder


MIGRATIONS_FOLDER = lazy_regex(r"(?i)(?:(?:db|sql|schema|database)[-_.]?)?migrat(?:e|ions?)")
"""The name of a folder in which a number is enough to make a file a migration."""

_FLYWAY = lazy_regex(r"(?P<prefix>[VUB])(?P<version>\d+(?:[._]\d+)*)(?:__(?P<description>.*))?|R__(?P<repeated>.*)")
_JAVA_CLASS = lazy_regex(r"(?P<prefix>V)(?P<version>\d+(?:_\d+)*)_(?P<description>[A-Za-z].*)")
"""A class that states its own version may be named more freely."""
_CALLBACK = lazy_regex(r"(?P<when>before|after)Migrate(?:Applied)?(?:__.*)?")
_FLYWAY_STAGES = {"V": Phase.VERSIONED, "U": Phase.UNDO, "B": Phase.BASELINE, None: Phase.REPEATABLE}
_NUMBER = lazy_regex(r"[vV]?(\d+(?:[-._]\d+)*)(?![^\W_])")
_DIRECTION = lazy_regex(r"(?i)\.(?:(?P<up>up|do)|down|undo|rollback)(?:\.|\Z)")
_TELLING_START = lazy_regex(r"[VvUB]?\d|R__|(?:before|after)Migrate|migration|up|down")
"""How the name of a migration starts, unless it has one of the `_MARKS`. Every refresh asks about every file."""
_MARKS = frozenset({LIQUIBASE, IN_PARTS})
_UNDO_FOLDERS = frozenset({"down", "undo", "rollback", "rollbacks", "revert"})
_OTHER_LANGUAGES = frozenset(
    {".java", ".kt", ".scala", ".groovy", ".go", ".py", ".rb", ".js", ".mjs", ".cjs", ".ts", ".php", ".cs", ".rs"}
    | {".exs", ".sh", ".bash", ".ps1", ".bat", ".cmd", ".fizz"}
)
_OTHER_VENDORS = frozenset(
    {"h2", "hsql", "hsqldb", "derby", "db2", "pg", "pgsql", "sqlite3", "cockroach", "cockroachdb", "firebird", "hana"}
    | {"informix", "sybase", "spanner", "tidb", "yugabytedb"}
)
_CHANGELOGS = frozenset({".xml", ".yaml", ".yml", ".json"})


def version_of(text: str) -> tuple[int, ...]:
    """The numbers of a version. As in Flyway, zeros at its end do not count.

    >>> version_of("1_10") > version_of("1.9"), version_of("2.0") == version_of("002")
    (True, True)
    """
    numbers = [int(number) for number in re.findall(r"\d+", text)]
    while len(numbers) > 1 and not numbers[-1]:
        numbers.pop()
    return tuple(numbers)


def vendor_of(folder: str) -> str:
    """The database that a folder is named after, or nothing.

    >>> vendor_of("PostgreSQL"), vendor_of("views")
    ('postgresql', '')
    """
    name = folder.lower()
    return name if name in _OTHER_VENDORS or dialect_of_product(name) != GENERIC else ""


def is_migration(entry: Entry) -> bool:
    """Whether the file itself shows that it is one."""
    found = as_migration(entry)
    return found is not None and found[1]


def may_be_migration(entry: Entry) -> bool:
    """Whether the file is SQL, or is in a language that migrations are written in."""
    return entry.format == "sql" or posixpath.splitext(entry.path)[1] in _OTHER_LANGUAGES


def is_changelog(entry: Entry) -> bool:
    """Whether the file is of a kind that Liquibase takes for a changelog, other than SQL."""
    return not entry.format and posixpath.splitext(entry.path)[1] in _CHANGELOGS


def as_migration(entry: Entry) -> tuple[Migration, bool] | None:
    """What a file would be as a migration, and whether it shows that it is one. If not, its neighbours may."""
    name = entry.path.replace("\\", "/").rpartition("/")[2]
    if not _TELLING_START.match(name) and _MARKS.isdisjoint(entry.notes):
        return None
    folders = entry.file.replace("\\", "/").split("/")[:-1]
    stem = posixpath.splitext(name)[0]
    # Folders above the workspace say nothing about it.
    nearby = folders[-min(2, entry.path.count("/") + 1) :]
    is_at_home = any(map(MIGRATIONS_FOLDER.fullmatch, nearby))
    if flyway := _as_flyway(entry, stem):
        return flyway, is_at_home or "__" in stem
    if LIQUIBASE in entry.notes:
        return Migration(entry, Scheme.LIQUIBASE, Phase.VERSIONED), True
    if stem in ("migration", "up", "down") and _NUMBER.match(folders[-1]):
        stage = Phase.UNDO if stem == "down" else Phase.VERSIONED
        return Migration(entry, Scheme.FOLDERS, stage, description=folders[-1]), True
    number, direction = _NUMBER.match(stem), _DIRECTION.search(stem)
    if number is None:
        is_marked = IN_PARTS in entry.notes
        return (Migration(entry, Scheme.NUMBERED, Phase.REPEATABLE, description=stem), True) if is_marked else None
    is_undo = (direction and not direction["up"]) or folders[-1].lower() in _UNDO_FOLDERS
    is_marked = IN_PARTS in entry.notes or bool(direction)
    # For goose and golang-migrate, the version ends at the first underscore.
    version = version_of(number[1].partition("_")[0] if is_marked else number[1])
    stage = Phase.UNDO if is_undo else Phase.VERSIONED
    return Migration(entry, Scheme.NUMBERED, stage, version, stem, is_assumed=not is_marked), is_at_home or is_marked


def _as_flyway(entry: Entry, stem: str) -> Migration | None:
    if callback := _CALLBACK.fullmatch(stem):
        stage = Phase.BEFORE if callback["when"] == "before" else Phase.AFTER
        return Migration(entry, Scheme.FLYWAY, stage, description=stem)
    match = _FLYWAY.fullmatch(stem) or (None if entry.format else _JAVA_CLASS.fullmatch(stem))
    if match is None:
        return None
    description = match["description"] or match.groupdict().get("repeated") or ""
    stage, version = _FLYWAY_STAGES[match["prefix"]], version_of(match["version"] or "")
    return Migration(entry, Scheme.FLYWAY, stage, version, description.replace("_", " "))
