"""Joining the cached readings of each series of migrations into the reading of its first file."""

from __future__ import annotations

import hashlib
import posixpath
from collections.abc import Callable, Iterable, Mapping
from functools import cache

import msgspec
from msgspec.structs import replace

from lineage_core.model import Program, Settings, SourceId
from lineage_core.model.names import name_folding
from lineage_core.readers import Entry
from lineage_core.readers.lookup import opened_as_text
from lineage_core.readers.migrations.series import Series, find_series
from lineage_core.services.refresh.cached_readings import Reading, ReadingSummary, digest_of_facts
from lineage_core.services.refresh.listing import glob_matcher

_PROGRAM = msgspec.msgpack.Decoder(Program)


def series_among(entries: Iterable[Entry], settings: Mapping[str, Settings]) -> list[Series]:
    """The series of migrations among some files. `settings` has those of each root."""
    ignored = {root: glob_matcher(given.migrations.ignore) for root, given in settings.items()}
    named = {root: glob_matcher(given.migrations.folders) for root, given in settings.items()}

    @cache
    def outermost_named(root: str, folder: str) -> str:
        if not folder:
            return root if "." in settings[root].migrations.folders else ""
        above = outermost_named(root, posixpath.dirname(folder))
        return above or (f"{root}/{folder}" if named[root].match_file(f"{folder}/") else "")

    def text_of(entry: Entry) -> str:
        source = opened_as_text(entry, settings[entry.root])
        return source.text.text if source else ""

    def named_folder(entry: Entry) -> str:
        has_names = settings[entry.root].migrations.folders
        return outermost_named(entry.root, posixpath.dirname(entry.path)) if has_names else ""

    usable = [entry for entry in entries if entry.root in settings]
    if any(given.migrations.ignore for given in settings.values()):
        usable = [entry for entry in usable if not ignored[entry.root].match_file(entry.path)]
    return find_series(usable, named_folder, text_of)


def digest_of_series(
    series: Series, summaries: Mapping[str, ReadingSummary], hash_of: Callable[[str], str | None]
) -> str:
    """A digest of all that the series' reading is made from, apart from its first file."""
    parts = [
        (label, summaries[label].facts if label in summaries and label != series.first.label else hash_of(label))
        for label in series.labels
    ]
    skippable = [migration.may_be_skipped for migration in series.run]
    return hashlib.sha256(msgspec.msgpack.encode([skippable, series.is_assumed, parts])).hexdigest()


def joined_reading(
    series: Series, summaries: Mapping[str, ReadingSummary], facts_of: Callable[[str], bytes], settings: Settings
) -> Reading:
    """The reading of a whole series. Each of its SQL files must have a reading of its own in the cache."""
    # These load the SQL parser and the linker, which a refresh with no change must not.
    from lineage_core.linking.outline import outline_of
    from lineage_core.readers.migrations.joining import joined, merely_in_order, renumber_sources

    sources: dict[str, SourceId] = {}
    texts, contents = dict[str, str](), dict[str, bytes]()
    for entry in (series.first, *(migration.entry for migration in (*series.run, *series.not_run))):
        if entry.format == "sql":
            sources |= zip(summaries[entry.label].labels, summaries[entry.label].sources, strict=True)
        elif source := opened_as_text(entry, settings):
            texts[entry.label], sources[entry.label] = source.text.text, source.id
            contents[source.id.sha256] = source.data
        else:
            texts[entry.label], sources[entry.label] = "", SourceId(entry.root, entry.path, "", "")
    positions = {label: position for position, label in enumerate(sources)}
    programs = {m.entry.label: _PROGRAM.decode(facts_of(m.entry.label)) for m in series.run if m.is_sql}
    for label, program in programs.items():
        renumber_sources(program, [positions[opened] for opened in summaries[label].labels])
    try:
        program = joined(series, programs, texts, positions, name_folding(settings.case_sensitive))
    except Exception as error:  # As with a reader, one series must not take the others down.
        program = merely_in_order(list(programs.values()), f"{type(error).__name__}: {error}")
    facts, ids = msgspec.msgpack.encode(program), tuple(sources.values())
    summary = replace(
        summaries[series.first.label], labels=tuple(sources), sources=ids, facts=digest_of_facts(facts, ids)
    )
    return Reading(summary, msgspec.msgpack.encode(outline_of(program)), facts, contents)
