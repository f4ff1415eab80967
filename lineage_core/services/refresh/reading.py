"""Reading files into what the parse cache keeps of them. This is all that a worker process does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

import msgspec

from lineage_core.linking.outline import outline_of
from lineage_core.model import Diagnostic, InputError, Program, Settings, Severity, SourceId, Span
from lineage_core.readers import Catalog, Entry, Lookup, SourceFile, reader_named
from lineage_core.readers.catalog import FileRole
from lineage_core.readers.guessed_names import with_guesses_reported
from lineage_core.readers.lookup import holds_data, load_bytes, name_of_file
from lineage_core.readers.messages import with_masked_messages
from lineage_core.readers.placeholders import with_placeholders_revealed
from lineage_core.readers.stated import storable_program
from lineage_core.services.refresh.cached_readings import (
    LARGE_FILE_BYTES,
    UNREADABLE_FILE,
    KnownError,
    Reading,
    ReadingSummary,
    digest_of_facts,
)
from lineage_core.services.refresh.deadlines import BatchTimer
from lineage_core.services.refresh.garbage import collect_young
from lineage_core.store import FileState


def read_batch(
    catalog: Catalog, files: Sequence[tuple[FileState, Settings]], timer: BatchTimer | None = None
) -> list[Reading]:
    """One reading for each file, in order. A file that fails gets a reading that holds its error."""

    def in_turn() -> Iterator[tuple[FileState, Settings]]:
        for position, (state, settings) in enumerate(files):
            if timer:
                timer.start(position, settings)
                timer.extend(state.size, catalog.entries[state.label].role)
            yield state, settings

    # All are decoded before any is read: taking turns, the two would push each other out of the processor's cache.
    opened = [_open(catalog, state, settings) for state, settings in in_turn()]
    return [
        _read(catalog, state, settings, source, timer) if isinstance(source, SourceFile) else source
        for (state, settings), source in zip(in_turn(), opened, strict=True)
    ]


def _open(catalog: Catalog, state: FileState, settings: Settings) -> SourceFile | Reading:
    entry = catalog.entries[state.label]
    try:
        source = SourceFile(entry, load_bytes(entry, settings), encoding=settings.encoding)
    except InputError as error:
        return failed_reading(state, UNREADABLE_FILE, error.cause, error.line)
    reader = reader_named(entry.format)
    if not (reader and reader.by_line):
        with suppress(InputError):  # Its reader meets this again, and reports it.
            _ = source.text
    return source


def _read(
    catalog: Catalog, state: FileState, settings: Settings, source: SourceFile, timer: BatchTimer | None
) -> Reading:
    entry, lookup = source.entry, Lookup(catalog, source, settings)
    if timer:
        lookup.allow_time = timer.extend
    try:
        reader = reader_named(entry.format)
        program = lookup.describe_data_files(reader.load().read(source, lookup)) if reader else Program()
        if entry.role is FileRole.CODE:
            program = with_placeholders_revealed(program)
        program = with_guesses_reported(program, lookup.sources.values())
        if not (reader and reader.by_line):
            program = with_masked_messages(program, lookup)
    except InputError as error:
        program = _failure(entry, UNREADABLE_FILE, error.cause, error.line)
    except MemoryError:
        program = _failure(entry, "reader-failed", "The reader ran out of memory on this file.")
    except RecursionError:
        program = _failure(entry, "reader-failed", "The file is nested too deeply to be read.")
    except Exception as error:  # One file must not take the others down, whatever it does to a reader.
        cause = f"The reader failed on this file ({type(error).__name__}: {error})."
        program = _failure(entry, "reader-failed", cause)
    collect_young()
    sources = {label: file.id for label, file in lookup.sources.items()}
    contents = {file.id.sha256: file.data for file in lookup.sources.values()}
    if state.size > LARGE_FILE_BYTES:
        contents.pop(state.sha256, None)
        source.close()
    try:
        with suppress(UnicodeError, OverflowError):
            return _pack(state, program, sources, contents, lookup)
        return _pack(state, storable_program(program), sources, contents, lookup)
    except RecursionError:
        unstorable = _failure(entry, UNREADABLE_FILE, "The file has a value that is nested too deeply to be stored.")
        return _pack(state, unstorable, sources, contents, lookup)


def failed_reading(state: FileState, code: str, cause: str, line: int = 0) -> Reading:
    """The reading of a file that never reached its reader, or never came back."""
    sources = {state.label: SourceId(state.root, state.path, state.sha256, "")}
    reader = reader_named(state.format)
    entry = Entry(state.label, state.root, state.path, state.format, role=reader.role if reader else FileRole.CODE)
    return _pack(state, _failure(entry, code, cause, line), sources, {}, None)


def _failure(entry: Entry, code: str, cause: str, line: int = 0) -> Program:
    """Code and lineage records could have said anything about any asset. A data file says only what its columns are."""
    span = Span(line or 1, line or 1)
    if holds_data(entry):
        itself = (name_of_file(entry),)
        diagnostic = Diagnostic(code, Severity.ERROR, cause, span, writes=itself, reads=itself)
    else:
        diagnostic = Diagnostic(code, Severity.ERROR, cause, span, anywhere=True)
    return Program(diagnostics=(diagnostic,), statements=1)


def _known_error(error: Diagnostic, source: SourceId) -> KnownError:
    identity = f"{error.code} {sorted(map(str, error.writes))}".casefold()
    return KnownError(identity, source.path, error.line or error.span.start_line, error.message, source.root)


def _pack(
    state: FileState, program: Program, sources: dict[str, SourceId], contents: dict[str, bytes], lookup: Lookup | None
) -> Reading:
    facts, ids = msgspec.msgpack.encode(program), tuple(sources.values())
    errors = tuple(
        _known_error(diagnostic, ids[diagnostic.span.source])
        for diagnostic in program.diagnostics
        if diagnostic.severity is Severity.ERROR
    )
    summary = ReadingSummary(
        state.settings,
        state.reader,
        tuple(sources),
        ids,
        tuple(lookup.requests.items()) if lookup else (),
        tuple(sorted(lookup.included)) if lookup else (),
        digest_of_facts(facts, ids),
        errors,
        program.dialect,
        program.dialect_reason,
        program.statements,
        program.understood,
        unfollowed=program.unfollowed,
        entered=tuple(sorted(lookup.entered)) if lookup else (),
        called=lookup.called if lookup else None,
        excerpted=tuple(sorted(lookup.excerpts)) if lookup else (),
    )
    statements = lookup.statement_cache.packed() if lookup else b""
    return Reading(summary, msgspec.msgpack.encode(outline_of(program)), facts, contents, statements)
