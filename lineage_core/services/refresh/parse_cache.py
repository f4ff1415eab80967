"""Bringing the parse cache up to date: which files to read again, and which are programs of their own."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from lineage_core.model import InputError, SourceId, UsageError
from lineage_core.model.listings import file_hash
from lineage_core.readers import INCLUDES, Catalog, Entry, reader_named
from lineage_core.readers.catalog import FileRole
from lineage_core.readers.lookup import load_bytes
from lineage_core.services.refresh.cached_readings import (
    LARGE_FILE_BYTES,
    UNREADABLE_FILE,
    Reading,
    ReadingSummary,
    included_files,
)
from lineage_core.services.refresh.callers import called_functions, with_other_callers
from lineage_core.services.refresh.drivers import Drivers, helped
from lineage_core.services.refresh.file_states import Surveyor
from lineage_core.services.refresh.inventory import Inventory
from lineage_core.services.refresh.listing import glob_matcher
from lineage_core.services.refresh.new_errors import NewErrors
from lineage_core.services.refresh.replaying import digest_of_series, joined_reading, series_among
from lineage_core.services.refresh.workers import read_files
from lineage_core.store import FileState, FileStatus, Skip, SkippedFile
from lineage_core.store.cache_writer import CacheWriter

Progress = Callable[[str, int, int], None]
"""Called with the stage's name, how much of it is done, and its size."""

_SUMMARY = msgspec.msgpack.Decoder(ReadingSummary)
_MEGABYTE = 1_000_000


@dataclass
class CacheRefresh:
    """One refresh of the parse cache. After `run`, its fields say what was done, by the files' labels."""

    cache: CacheWriter
    inventory: Inventory
    surveyor: Surveyor
    progress: Progress
    summaries: dict[str, ReadingSummary] = field(default_factory=dict)
    programs: list[str] = field(default_factory=list)
    """The files whose facts are to be linked."""
    parsed: list[str] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)
    """The files that are out of date, but that `only` left out."""
    removed: list[str] = field(default_factory=list)
    new_errors: NewErrors = field(default_factory=NewErrors)
    statuses_changed: bool = False
    catalog_digest: str = ""
    _outdated: set[str] = field(default_factory=set)
    """The files that so far have no reading that holds."""

    def run(self, only: Sequence[str], jobs: int, last_catalog: str, *, rebuild: bool) -> None:
        """Read the files whose cached reading no longer holds, or with `rebuild` all.

        `only` has globs of files. `last_catalog` is the `catalog_digest` of the last refresh.
        """
        before = dict(self.cache.states)
        states = self._survey(before, jobs)
        self._catalog = Catalog(self._with_notes(entry, states) for entry in self.inventory.entries)
        self._states, self._other_hashes = states, dict[str, str]()
        self.catalog_digest = self._catalog.digest()
        self._answered = _up_to_date(before) if self.catalog_digest == last_catalog else set()
        self.removed = sorted(before.keys() - states.keys())
        self.new_errors.add_closed_folders(self.inventory.unlisted, [before[label] for label in self.removed])
        self.cache.remove_files(self.removed)
        self.cache.put_files(state for label, state in states.items() if label not in before)
        self.summaries = {label: _SUMMARY.decode(data) for label, data in self.cache.summaries().items()}

        stale = [label for label in states if rebuild or not self._holds(label)]
        self._outdated, selected = set(stale), _select(states.values(), only)
        wanted = [label for label in stale if label in selected]
        if not rebuild:
            wanted = self._carry_over(wanted)
        self._total = len(wanted)
        earlier = dict(self.summaries)
        self._catalog.called = called_functions(self.summaries, ()) if wanted else {}
        # Files that may include others go first, so that an included file is not read as a program too.
        self._read_includers([label for label in wanted if INCLUDES in states[label].notes], jobs, rebuild=rebuild)
        plain = [label for label in wanted if INCLUDES not in states[label].notes]
        self._read(plain, jobs, skip=included_files(self.summaries, left_out=set(plain)))

        included = self._read_passed_over(selected, jobs)
        self._read_called_modules(included, jobs)
        replayed = self._join_migrations(included, jobs)
        for label in self.parsed:  # A file may be read twice in one refresh. Only the reading that stays counts.
            self.new_errors.compare(earlier.get(label), self.summaries[label])
        waiting = self._outdated - included
        self.pending = [label for label in states if label in waiting]
        in_others = included | replayed
        self.programs = [label for label in states if label in self.summaries and label not in in_others]
        after = [self._finished(state, label in included, label in waiting) for label, state in states.items()]
        self.statuses_changed = any(state.status != before.get(state.label, state).status for state in after)
        self.statuses_changed |= not states.keys() <= before.keys()
        self.cache.put_files(after)

    def _survey(self, before: dict[str, FileState], jobs: int) -> dict[str, FileState]:
        entries = [entry for entry in self.inventory.entries if entry.format]
        states: dict[str, FileState] = {}
        for state in self.surveyor.look_at_all(entries, before, jobs):
            self.progress("Checking files", len(states), len(entries))
            states[state.label] = state
        return states

    @staticmethod
    def _with_notes(entry: Entry, states: dict[str, FileState]) -> Entry:
        return replace(entry, notes=states[entry.label].notes) if entry.format else entry

    def _holds(self, label: str, but_for: Collection[str] = ()) -> bool:
        """Whether the cached reading is what a new one would give, if the sources in `but_for` have not changed."""
        state, summary = self._states[label], self.summaries.get(label)
        if summary is None or not self._is_read_alike(label) or summary.sources[0].root != state.root:
            return False
        if any(source not in but_for for source in self._changed_sources(summary)):
            return False
        if label in self._answered:
            return True
        return all(self._catalog.answer(request) == answer for request, answer in summary.requests)

    def _changed_sources(self, summary: ReadingSummary) -> Iterator[str]:
        sources = zip(summary.labels, summary.sources, strict=True)
        return (label for label, file in sources if self._hash(label) != file.sha256)

    def _carry_over(self, wanted: list[str]) -> list[str]:
        """Keep the readings that took only unchanged excerpts from the edited files. Returns the other labels."""
        excerpting = [label for label in wanted if label in self.summaries and self.summaries[label].excerpted]
        if not excerpting:
            return wanted
        from lineage_core.services.refresh.carrying import Carrier  # Only dbt projects need it.

        carrier, edited = Carrier(self.cache, self._catalog, self.surveyor), set(wanted)
        carried: dict[str, Reading] = {}
        for label in excerpting:
            summary = self.summaries[label]
            if self._holds(label, but_for=edited.intersection(summary.excerpted)):
                hashes = {source: self._hash(source) for source in self._changed_sources(summary)}
                if reading := carrier.carried(label, summary, hashes):
                    carried[label], self.summaries[label] = reading, reading.summary
        self._put([(self._states[label], reading) for label, reading in carried.items()])
        return [label for label in wanted if label not in carried]

    def _hash(self, label: str) -> str | None:
        if label in self._states:
            return self._states[label].sha256
        if label not in self._other_hashes and label in self._catalog.entries:
            self._other_hashes[label] = self.surveyor.look_at(self._catalog.entries[label], None).sha256
        return self._other_hashes.get(label)

    def _join_migrations(self, included: Collection[str], jobs: int) -> set[str]:
        """Make each series of migrations the program of its first file. Returns the labels of its other files."""
        entries = self._catalog.entries.values()
        usable = (e for e in entries if e.label not in included and (e.label in self.summaries or not e.format))
        all_series = series_among(usable, self.inventory.settings)
        firsts = {series.first.label for series in all_series}
        # A joined reading has taken the place of the file's own, which is needed to join it anew.
        joined = {label for label, summary in self.summaries.items() if summary.series and label not in included}
        self._read(sorted(joined - firsts), jobs)
        for series in all_series:
            label, digest = series.first.label, digest_of_series(series, self.summaries, self._hash)
            if self.summaries[label].series == digest:
                continue
            self._read([label] if label in joined else [], jobs)
            reading = joined_reading(series, self.summaries, self.cache.facts, self.surveyor.settings(series.first))
            reading = replace(reading, summary=replace(reading.summary, series=digest))
            self.summaries[label] = reading.summary
            self.cache.put_contents(reading.contents)
            self.cache.put_readings([_cache_row(self._states[label], reading)])
            self.parsed.append(label)
        self.parsed = list(dict.fromkeys(self.parsed))
        return {label for series in all_series for label in series.labels} - firsts

    def _read_passed_over(self, selected: set[str], jobs: int) -> set[str]:
        """Read the files that were left to an includer in vain. Returns those that are included in the end.

        The includer may turn out to be run by another program, with values that make it include other files.
        """
        included = included_files(self.summaries)
        while passed_over := (self._outdated & selected) - included:
            self._total += len(passed_over)
            self._read(sorted(passed_over), jobs)
            included = included_files(self.summaries)
        return included

    def _read_called_modules(self, included: set[str], jobs: int) -> None:
        """Read again the Python modules whose functions have gained a first caller, or lost their last."""
        self._catalog.called = called_functions(self.summaries, included)
        self._read(with_other_callers(self.summaries, self._catalog.called), jobs, skip=included | self._outdated)

    def _read_includers(self, wanted: Sequence[str], jobs: int, *, rebuild: bool) -> None:
        """The outermost go first, so that a driver that another one runs is not also read alone."""
        if not wanted:
            return
        drivers = Drivers(self._states)
        nested = drivers.nested()
        self._read_drivers([label for label in wanted if label not in nested], drivers, jobs, rebuild=rebuild)
        of_drivers = {label: summary for label, summary in self.summaries.items() if label in drivers}
        covered = nested & included_files(of_drivers, left_out=nested)
        # A cold run has no reading of these, so one that is left from the time when they stood alone must go.
        self.cache.forget(covered & self.summaries.keys())
        for label in covered:
            self.summaries.pop(label, None)
        self._outdated |= covered
        alone = nested - covered
        self._read_drivers([label for label in wanted if label in alone], drivers, jobs, rebuild=rebuild)

    def _read_drivers(self, labels: Sequence[str], drivers: Drivers, jobs: int, *, rebuild: bool) -> None:
        """Each starts from the statements of its last reading. One that has much else to parse gets helpers."""
        catalog = self._catalog
        catalog.earlier_statements = {} if rebuild else self.cache.statements(filter(self._is_read_alike, labels))
        large = [label for label in labels if drivers.needs_help(label, self._kept_files(label))] if jobs else []
        with helped(catalog, [(label, self.surveyor.settings(catalog.entries[label])) for label in large], jobs):
            self._read(labels, jobs)
        catalog.earlier_statements = {}

    def _kept_files(self, driver: str) -> set[str]:
        """Those whose statements a driver should find cached. An edit of the driver itself moves the calls of them."""
        if driver not in self._catalog.earlier_statements:
            return set()
        summary = self.summaries[driver]
        unchanged = set(summary.labels).difference(self._changed_sources(summary))
        return unchanged if driver in unchanged else set()

    def _is_read_alike(self, label: str) -> bool:
        """Whether there is a cached reading, made by today's reader with today's settings."""
        state, summary = self._states[label], self.summaries.get(label)
        return summary is not None and (summary.settings, summary.reader) == (state.settings, state.reader)

    def _read(self, labels: Iterable[str], jobs: int, skip: Collection[str] = ()) -> None:
        entries = (self._catalog.entries[label] for label in labels if label not in skip)
        files = [(self._state_to_read(entry), self.surveyor.settings(entry)) for entry in entries]
        for batch in read_files(self._catalog, files, jobs):
            for state, reading in batch:
                self.summaries[state.label] = reading.summary
                self.parsed.append(state.label)
            self._put(batch)
            self.progress("Reading", min(len(self.parsed), self._total), self._total)

    def _put(self, batch: Sequence[tuple[FileState, Reading]]) -> None:
        self._outdated.difference_update(state.label for state, _ in batch)
        self.cache.put_contents({sha256: data for _, reading in batch for sha256, data in reading.contents.items()})
        self.cache.put_readings([_cache_row(state, reading) for state, reading in batch])
        self.cache.put_statements({state.label: reading.statements for state, reading in batch})

    def _state_to_read(self, entry: Entry) -> FileState:
        """A large file goes into the store first. Its state then has the hash of that copy, as it may have grown."""
        state = self._states[entry.label]
        if state.size <= LARGE_FILE_BYTES:
            return state
        try:
            data = load_bytes(entry, self.surveyor.settings(entry))
        except InputError:  # Its reading meets this again, and reports it.
            return replace(state, sha256="")
        sha256 = file_hash(data)
        self.cache.put_large_content(sha256, data)
        return replace(state, sha256=sha256)

    def _finished(self, state: FileState, included: bool, pending: bool) -> FileState:
        summary = self.summaries.get(state.label)
        if included or summary is None:
            status = FileStatus.INCLUDED if included else FileStatus.PENDING
            return replace(state, status=status, dialect="", dialect_reason="", statements=0, understood=0)
        status = FileStatus.READ
        if summary.understood < summary.statements:
            status = FileStatus.PARTIAL if summary.understood or not summary.errors else FileStatus.FAILED
        return replace(
            state,
            status=FileStatus.PENDING if pending else status,
            dialect=summary.dialect,
            dialect_reason=summary.dialect_reason,
            statements=summary.statements,
            understood=summary.understood,
        )

    def skipped_files(self) -> list[SkippedFile]:
        """The inventory's skipped files that no program went on to include, and those too large for their reader."""
        included = included_files(self.summaries)
        # A reader that opens a file accounts for it, as dbt's manifest does for the YAML that it was made from.
        opened = {label for program in self.programs for label in self.summaries[program].labels}
        skipped = [
            replace(file, may_be_code=False, stamp="") if file.label in opened else file
            for file in self.inventory.skipped
            if file.label not in included
        ]
        for state in self._states.values():
            if not state.sha256 and state.size > self._size_limit(state):
                skipped.append(SkippedFile(state.label, state.root, state.path, Skip.TOO_LARGE))
        return skipped

    def _size_limit(self, state: FileState) -> float:
        reader, limits = reader_named(state.format), self.inventory.settings[state.root].limits
        return _MEGABYTE * (limits.script_mb if reader and reader.role is FileRole.CODE else limits.lineage_file_mb)

    def refuse_unreadable_named_files(self) -> None:
        """Raise `InputError` if a file that the user named cannot be read. In a folder, it is only a diagnostic."""
        for label in sorted(self.inventory.named & self.summaries.keys()):
            for error in self.summaries[label].errors:
                if error.identity.startswith(UNREADABLE_FILE):
                    raise InputError(error.message, error.file, error.line)


def _cache_row(state: FileState, reading: Reading) -> tuple[str, bytes, bytes, bytes, tuple[SourceId, ...]]:
    return state.label, msgspec.msgpack.encode(reading.summary), reading.outline, reading.facts, reading.summary.sources


def _up_to_date(states: Mapping[str, FileState]) -> set[str]:
    """The files whose readings held at the end of the refresh that left these states."""
    left_alone = {FileStatus.PENDING, FileStatus.INCLUDED}
    return {label for label, state in states.items() if state.status not in left_alone}


def _select(states: Collection[FileState], only: Sequence[str]) -> set[str]:
    if not only:
        return {state.label for state in states}
    globs = glob_matcher([glob.removeprefix("./") for glob in only])
    selected = {state.label for state in states if globs.match_file(state.path) or globs.match_file(state.label)}
    if not selected:
        raise UsageError(f"No file matches --only {' '.join(only)}. Globs are relative to the folder that is analysed.")
    return selected
