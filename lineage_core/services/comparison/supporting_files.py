"""Files that could bear on lineage although their content is not analysed, such as rows of data and settings."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lineage_core.model import Notice, Severity
from lineage_core.model.completeness import UNREAD_FILE
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.settings import SETTINGS_FILE
from lineage_core.readers import reader_named, tool_claims
from lineage_core.readers.catalog import FileRole
from lineage_core.readers.headers import HEAD_BYTES, header_of
from lineage_core.services.comparison.before_after import BeforeAfter
from lineage_core.services.refresh.inventory import take_inventory
from lineage_core.store import Skip, Store

_MOST_BYTES_HASHED = 100_000_000
_COMMENT_OR_BLANK = lazy_regex(rb"(?m)^[ \t\r]*(?:#.*)?(?:\n|\Z)")


class _Digest(NamedTuple):
    content: str
    header: str = ""
    """Of a table that no script names. Otherwise its header is compared as columns."""

    def differs_from(self, other: _Digest) -> bool:
        return self.content != other.content or bool(self.header and other.header and self.header != other.header)


_UNUSED, _NOT_KNOWN = _Digest("unused"), _Digest("not known")


@dataclass(frozen=True)
class SupportingFiles:
    """The digests of one side's supporting files."""

    digests: dict[str, _Digest]
    """By path. `_UNUSED` for a file that nothing on this side needs."""
    of_others: _Digest | None = None
    """The digest of any path that is not listed. None means that there is no such file."""

    @classmethod
    def of_store(cls, store: Store) -> SupportingFiles:
        """Those of a side that is only a store. It has hashes only of what may be code, which `UnreadCode` compares."""
        used = _used_names(store)
        data = (file.path for file in store.files() if _is_data(file.format) and PurePosixPath(file.path).name in used)
        code = (file.path for file in store.skipped.all() if file.sha256 and not _has_rules(file.path, used))
        return cls(dict.fromkeys(data, _NOT_KNOWN) | dict.fromkeys(code, _UNUSED), of_others=_NOT_KNOWN)

    @classmethod
    def at(cls, path: Path, store: Store) -> SupportingFiles:
        """Those of a side that is on disk at `path`. `store` holds its analysis."""
        if not path.is_dir():
            settings = _digest(path.parent / SETTINGS_FILE) if (path.parent / SETTINGS_FILE).is_file() else None
            return cls({SETTINGS_FILE: settings} if settings else {})
        used, digests = _used_names(store), {}
        left_alone = {file.path for file in store.files() if file.format and not _is_data(file.format)}
        left_alone.update(file.path for file in store.skipped.all() if file.reason is Skip.SECRETS)
        for entry in take_inventory([path], confined=True).entries:
            if entry.path in left_alone:
                continue
            digest = _digest(entry.location, is_table=_is_data(entry.format), is_used=entry.location.name in used)
            if digest:
                digests[entry.path] = digest
        return cls(digests)


def _has_rules(path: str, used: set[str]) -> bool:
    """Whether it counts here for its name alone, even if it names no asset."""
    name = PurePosixPath(path).name
    return name in used or _is_settings(name)


def _is_settings(name: str) -> bool:
    return name == SETTINGS_FILE or any(name in claims.settings_files for claims in tool_claims().values())


def _patterns_of_tools(suffix: str) -> list[re.Pattern[bytes]]:
    """What shows a file with this suffix to be one that a tool uses, as a dbt project does its YAML."""
    return [claims.supporting_files[suffix] for claims in tool_claims().values() if suffix in claims.supporting_files]


def _is_data(file_format: str) -> bool:
    reader = reader_named(file_format)
    return bool(reader and reader.role is FileRole.DATA)


def _used_names(store: Store) -> set[str]:
    """The names of the assets that are read, without folders, since a script may give another machine's."""
    read = (asset for asset in store.assets.all() if asset.dependants or store.operations.only_reading(asset, 1))
    return {PurePosixPath(asset.id).name for asset in read}


def _digest(file: Path, *, is_table: bool = False, is_used: bool = False) -> _Digest | None:
    """A table counts even if nothing names it, since a seed or a glob may mean it."""
    is_settings, patterns = _is_settings(file.name), _patterns_of_tools(file.suffix.lower())
    if not (is_table or is_used or is_settings or patterns):
        return _UNUSED
    try:
        stat = file.stat()
        if stat.st_size > _MOST_BYTES_HASHED:
            return _Digest(f"{stat.st_size}:{stat.st_mtime_ns}")
        content = file.read_bytes()
    except OSError:
        return _NOT_KNOWN
    if is_table:
        header = header_of(content[:HEAD_BYTES])
        # A list of columns has no header apart: all of it is analysed.
        if header is None:
            return _UNUSED
        return _Digest(_hash(content[len(header) :]), "" if is_used else _hash(header))
    if is_used:
        return _Digest(_hash(content))
    if is_settings or any(pattern.search(content) for pattern in patterns):
        return _Digest(_hash(_COMMENT_OR_BLANK.sub(b"", content)))
    return None


def content_digest(file: Path) -> str:
    """A hash that ignores the kind of line ends. It is empty if the file cannot be opened, or is too large."""
    try:
        return "" if file.stat().st_size > _MOST_BYTES_HASHED else _hash(file.read_bytes())
    except OSError:
        return ""


def _hash(content: bytes) -> str:
    """A checkout may have other line ends than its commit."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n").strip(b"\r\n")).hexdigest()


def supporting_file_gaps(files: BeforeAfter[SupportingFiles], names: BeforeAfter[str]) -> Iterator[Notice]:
    """A gap for each supporting file that differs or cannot be compared. `names` are those of the sides."""
    lone = files.against(_only_here)
    moved = lone.before & lone.after
    for path in sorted(files.before.digests.keys() | files.after.digests.keys()):
        before, after = (side.digests.get(path, side.of_others) for side in files)
        if _UNUSED in (before, after):
            continue
        if before and after:
            differs = before.differs_from(after)
        else:
            differs = (PurePosixPath(path).name, before or after) not in moved
        if _NOT_KNOWN in (before, after):
            message = "The file is not compared, because one side is a store or cannot open it."
        elif differs:
            message = "The file differs, and its content is not analysed, so what that affects is not traced."
        else:
            continue
        side = names.after if path in files.after.digests else names.before
        yield Notice(UNREAD_FILE, Severity.WARNING, message, side, path, 1, 1, "")


def _only_here(own: SupportingFiles, other: SupportingFiles) -> set[tuple[str, _Digest]]:
    """The name and digest of each file that the other side lacks at that path. A file keeps both when it is moved."""
    return {(PurePosixPath(path).name, digest) for path, digest in own.digests.items() if path not in other.digests}
