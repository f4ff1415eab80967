"""Which migrations run together, and in which order."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.catalog import Entry
from lineage_core.readers.migrations.changelogs import Changelogs
from lineage_core.readers.migrations.file_names import (
    MIGRATIONS_FOLDER,
    Migration,
    Phase,
    Scheme,
    as_migration,
    may_be_migration,
    vendor_of,
)

_RELEASE_FOLDER = lazy_regex(r"(?i)(?:v|r|rel|release|version|sprint)?[-_ ]?\d[\dx._-]*|up|down|undo|rollbacks?|revert")
_UNDO_WORD = lazy_regex(r"(?i)[-_](?:down\Z|(?:undo|rollback|revert)(?![a-z]))|\A[\d._-]+down(?![a-z])")


@dataclass(frozen=True)
class Series:
    """The migrations that build one database."""

    run: Sequence[Migration]
    """In their order. At least one is SQL."""
    not_run: Sequence[Migration]
    """Those that undo others, and those that a baseline takes the place of."""

    @property
    def first(self) -> Entry:
        """The first SQL file. The series is stored as this file's program."""
        return next(migration.entry for migration in self.run if migration.is_sql)

    @property
    def is_assumed(self) -> bool:
        """Only the name of its folder shows that it is not a row of plain scripts."""
        return not self.not_run and all(migration.is_assumed for migration in self.run)

    @property
    def labels(self) -> list[str]:
        """Of all its files."""
        return [migration.entry.label for migration in (*self.run, *self.not_run)]


def find_series(
    entries: Collection[Entry], named_folder: Callable[[Entry], str], text_of: Callable[[Entry], str]
) -> list[Series]:
    """The series among a workspace's files. `named_folder` gives the folder above a file that the settings name."""
    found = [
        Series([m for m in listed if m.stage < Phase.UNDO], [m for m in listed if m.stage >= Phase.UNDO])
        for listed in Changelogs([entry for entry in entries if not named_folder(entry)], text_of).series()
    ]
    taken = {label for series in found for label in series.labels}
    found += map(_in_order, _by_place((entry for entry in entries if entry.label not in taken), named_folder))
    return [series for series in found if any(migration.is_sql for migration in series.run)]


def _by_place(entries: Iterable[Entry], named_folder: Callable[[Entry], str]) -> list[list[Migration]]:
    """The groups of files whose names and folders show that they run together."""
    groups: dict[tuple[Scheme, str], list[Migration]] = defaultdict(list)
    shown: set[Entry] = set()
    for entry in filter(may_be_migration, entries):
        found = as_migration(entry)
        if folder := named_folder(entry):
            stage = found[0].stage if found else Phase.VERSIONED
            groups[Scheme.SET, folder].append(Migration(entry, Scheme.SET, stage, found[0].version if found else ()))
            shown.add(entry)
        elif found:
            migration, is_shown = found
            groups[migration.scheme, migration.folder].append(migration)
            if is_shown:
                shown.add(entry)
    _merge_subfolders(groups)
    in_sql = {place: group for place, group in groups.items() if any(m.is_sql and m.entry in shown for m in group)}
    for (scheme, folder), group in groups.items():
        if scheme is Scheme.FLYWAY and (scheme, folder) not in in_sql:
            for place in _of_same_module(folder, in_sql):
                in_sql[place] += [migration for migration in group if not migration.is_sql]
    return list(in_sql.values())


def _merge_subfolders(groups: dict[tuple[Scheme, str], list[Migration]]) -> None:
    """Join folders to their parents where the tool looks into both, deepest first."""
    depth = max((folder.count("/") for _, folder in groups), default=0)
    for level in range(depth, 0, -1):
        children: dict[tuple[Scheme, str], list[str]] = defaultdict(list)
        for (scheme, folder), group in groups.items():
            parent = scheme, posixpath.dirname(folder)
            if folder.count("/") == level and _joins_parent(folder, group, parent in groups):
                children[parent].append(folder)
        for (scheme, parent_folder), folders in children.items():
            joined = [*groups.get((scheme, parent_folder), ()), *(m for f in folders for m in groups[scheme, f])]
            # Folders that use the same versions cannot be for one database, unless each is a release.
            if _share_versions(joined) and (scheme is Scheme.FLYWAY or not all(map(_is_release, folders))):
                continue
            groups[scheme, parent_folder] = joined
            for folder in folders:
                del groups[scheme, folder]


def _joins_parent(folder: str, group: Sequence[Migration], parent_has_some: bool) -> bool:
    scheme, root = group[0].scheme, group[0].entry.root.replace("\\", "/")
    name = posixpath.basename(folder).lower()
    if len(folder) <= len(root) or vendor_of(name) or scheme in (Scheme.SET, Scheme.FOLDERS):
        return False
    if _is_release(folder):
        return True
    if scheme is not Scheme.FLYWAY or MIGRATIONS_FOLDER.fullmatch(name):
        return False
    above = posixpath.dirname(folder)[len(posixpath.dirname(root)) :].split("/")
    if any(map(MIGRATIONS_FOLDER.fullmatch, above)):
        return True
    return parent_has_some or name == "versioned" or not any(m.stage is Phase.VERSIONED for m in group)


def _is_release(folder: str) -> bool:
    return bool(_RELEASE_FOLDER.fullmatch(posixpath.basename(folder)))


def _share_versions(migrations: Iterable[Migration]) -> bool:
    folders: dict[tuple[int, ...], str] = {}
    versioned = (migration for migration in migrations if migration.stage is Phase.VERSIONED and migration.version)
    return any(folders.setdefault(m.version, m.folder) != m.folder for m in versioned)


def _of_same_module(folder: str, places: Iterable[tuple[Scheme, str]]) -> list[tuple[Scheme, str]]:
    """Flyway's classes lie under `src/main/java`, and the SQL that they run with under `src/main/resources`."""
    module = re.match(r".*/src/[^/]+/", folder)
    return [place for place in places if module and place[0] is Scheme.FLYWAY and place[1].startswith(module[0])]


def _in_order(migrations: list[Migration]) -> Series:
    """A new database starts from the last baseline, and runs only the versions after it."""
    ordered = sorted(_with_undo_twins(migrations), key=_place)
    baselines = [migration for migration in ordered if migration.stage is Phase.BASELINE]
    run, not_run = [], []
    for migration in ordered:
        is_covered = (
            baselines
            and migration is not baselines[-1]
            and migration.stage in (Phase.BASELINE, Phase.VERSIONED)
            and migration.version <= baselines[-1].version
        )
        if is_covered or migration.stage is Phase.UNDO:
            not_run.append(migration)
        else:
            run.append(migration)
    return Series(run, not_run)


def _with_undo_twins(migrations: list[Migration]) -> list[Migration]:
    """`3_users_down.sql` undoes another file with the number 3. If there is none, it is like `3_scale_down.sql`."""

    def may_undo(migration: Migration) -> bool:
        stem = posixpath.splitext(posixpath.basename(migration.entry.path))[0]
        return migration.scheme is not Scheme.FLYWAY and bool(migration.version and _UNDO_WORD.search(stem))

    others = {m.version for m in migrations if m.stage is Phase.VERSIONED and not may_undo(m)}
    return [m._replace(stage=Phase.UNDO) if may_undo(m) and m.version in others else m for m in migrations]


def _place(migration: Migration) -> tuple[object, ...]:
    if migration.scheme in (Scheme.FLYWAY, Scheme.FOLDERS):
        return migration.stage, migration.version, migration.description, migration.entry.path
    if migration.scheme is Scheme.NUMBERED:
        return migration.stage, _natural(migration.folder), migration.version, _natural(migration.description)
    folder, name = posixpath.split(migration.entry.path)
    return migration.stage, _natural(folder), migration.version, _natural(name)


def _natural(text: str) -> list[tuple[str, int]]:
    """A key that compares the numbers in a text as numbers.

    >>> sorted(["v10/a", "v2/b"], key=_natural)
    ['v2/b', 'v10/a']
    """
    return [(letters, int(number or -1)) for letters, number in re.findall(r"(\D*)(\d*)", text)]
