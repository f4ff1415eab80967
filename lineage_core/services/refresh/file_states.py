"""The state of each file on disk, looked at no more closely than is needed to tell whether it changed."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache

import msgspec

from lineage_core import __version__
from lineage_core.formats.tlc.urls import aliases_in_environment
from lineage_core.model import InputError, Settings
from lineage_core.model.check_settings import CheckSettings
from lineage_core.model.listings import file_hash, kept_text
from lineage_core.model.settings import SensitiveSettings
from lineage_core.readers import Entry, reader_named
from lineage_core.readers.lookup import load_bytes
from lineage_core.readers.run_values import with_values_settled
from lineage_core.readers.spaces import with_plain_spaces
from lineage_core.services.refresh.inventory import Inventory
from lineage_core.services.refresh.listing import glob_matcher
from lineage_core.services.refresh.stamps import stamp_of
from lineage_core.services.refresh.workers import usable_jobs
from lineage_core.store import FileState

AUTO_DIALECT = "auto"
"""In place of a dialect's name: each file's own is detected."""

LEAST_FILES_TO_SHARE = 500
"""Fewer are surveyed in about the time that it takes to start and stop the workers."""


class Surveyor:
    """Works out the state of the files that have a reader. `dialect` is the one that the command gave, if any."""

    def __init__(self, inventory: Inventory, dialect: str) -> None:
        self._settings, self._stamps, self._flag = inventory.settings, inventory.stamps, dialect
        self._dialects = {
            root: [(glob_matcher([glob]), name) for glob, name in settings.dialects.items()]
            for root, settings in inventory.settings.items()
        }
        self._variables = {
            root: {glob: glob_matcher([glob]) for glob in settings.variables_by_glob}
            for root, settings in inventory.settings.items()
        }
        self._variant = cache(self._make_variant)

    def settings(self, entry: Entry) -> Settings:
        """The settings of one file, with its variables, and its dialect as far as flag and settings give one."""
        return self._applying(entry)[0]

    def _applying(self, entry: Entry) -> tuple[Settings, str]:
        """The file's settings and a digest of them."""
        if entry.root not in self._settings:  # The settings named it, elsewhere.
            return Settings(), ""
        if not self._dialects[entry.root] and not self._variables[entry.root]:
            return self._variant(entry.root, self._flag or self._settings[entry.root].dialect, ())
        by_glob = [name for globs, name in self._dialects[entry.root] if globs.match_file(entry.path)]
        from_settings = by_glob[-1] if by_glob else self._settings[entry.root].dialect
        matching = tuple(glob for glob, files in self._variables[entry.root].items() if files.match_file(entry.path))
        return self._variant(entry.root, self._flag or from_settings, matching)

    def _make_variant(self, root: str, dialect: str, variable_globs: tuple[str, ...]) -> tuple[Settings, str]:
        aliases = aliases_in_environment() | self._settings[root].aliases
        dialect = "" if dialect == AUTO_DIALECT else dialect
        settings = with_values_settled(self._settings[root], variable_globs)
        settings = msgspec.structs.replace(
            settings,
            dialect=dialect,
            dialects={},
            exclude=(),
            ledger_roots={},
            aliases=aliases,
            sensitive=SensitiveSettings(),
            check=CheckSettings(),
        )
        return settings, hashlib.sha256(msgspec.json.encode(settings, order="sorted")).hexdigest()[:16]

    def look_at(self, entry: Entry, known: FileState | None) -> FileState:
        """The file's state today. It is opened only if its stamp differs from `known`, its state at the last look."""
        settings, state = self._unopened(entry)
        if known and (known.root, known.settings, known.reader) != (state.root, state.settings, state.reader):
            known = None
        if known and state.stamp and known.stamp == state.stamp:
            return known
        return _opened(entry, settings, state, known)

    def look_at_all(self, entries: Sequence[Entry], known: Mapping[str, FileState], jobs: int) -> Iterator[FileState]:
        """As `look_at` each, in order. At the first look every file must be opened, so workers share a large one."""
        workers = usable_jobs(jobs) if not known and len(entries) >= LEAST_FILES_TO_SHARE else 0
        if workers < 2:
            return (self.look_at(entry, known.get(entry.label)) for entry in entries)
        from lineage_core.services.refresh.pool import survey_in_pool  # A query on unchanged files needs no pool.

        return survey_in_pool(_opened, [(entry, *self._unopened(entry)) for entry in entries], workers)

    def _unopened(self, entry: Entry) -> tuple[Settings, FileState]:
        """The file's settings, and its state without a hash or notes."""
        settings, digest = self._applying(entry)
        reader = reader_named(entry.format)
        version = f"{__version__}/{entry.format}/{reader.version if reader else 0}"
        stamp, size = self._stamps.get(entry.label) or stamp_of(entry.file)
        return settings, FileState(entry.label, entry.root, entry.path, entry.format, stamp, "", size, digest, version)


def _opened(entry: Entry, settings: Settings, state: FileState, known: FileState | None = None) -> FileState:
    """The state with the file's hash and notes. Those of `known` serve if the content is the same."""
    # A file that cannot be opened gets its diagnostic when it is read.
    with suppress(InputError):
        data = load_bytes(entry, settings)
        state = msgspec.structs.replace(state, sha256=file_hash(data))
        if known and known.sha256 == state.sha256:
            return msgspec.structs.replace(known, stamp=state.stamp, size=state.size)  # A data file may have new rows.
        reader = reader_named(entry.format)
        survey = reader.load().survey if reader else None
        if survey:
            with suppress(Exception):  # Notes are only hints. What breaks the survey is reported by the reading.
                text = with_plain_spaces(kept_text(data, settings.encoding).text)
                return msgspec.structs.replace(state, notes=tuple(survey(text, settings)))
    return state
