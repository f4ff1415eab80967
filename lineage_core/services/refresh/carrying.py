"""Carrying a cached reading over to a new version of a file from which it took only excerpts that are still there."""

from __future__ import annotations

from msgspec.structs import replace

from lineage_core.model import SourceId
from lineage_core.readers import Catalog, SourceFile
from lineage_core.readers.lookup import opened_as_text
from lineage_core.services.refresh.cached_readings import Reading, ReadingSummary, digest_of_facts
from lineage_core.services.refresh.file_states import Surveyor
from lineage_core.store.cache_writer import CacheWriter


class Carrier:
    """Makes what a new reading would give: the same facts, with today's versions among their sources."""

    def __init__(self, cache: CacheWriter, catalog: Catalog, surveyor: Surveyor) -> None:
        self._cache, self._catalog, self._surveyor = cache, catalog, surveyor
        self._opened: dict[str, SourceFile | None] = {}

    def carried(self, label: str, summary: ReadingSummary, hashes: dict[str, str | None]) -> Reading | None:
        """`hashes` has the new hash of each source that has changed. None if one is not as the reading needs it."""
        sources: dict[str, SourceId] = dict(zip(summary.labels, summary.sources, strict=True))
        contents = {}
        for changed, sha256 in hashes.items():
            file = self._open(changed)
            if file is None or file.id.sha256 != sha256 or file.id != replace(sources[changed], sha256=sha256):
                return None
            sources[changed], contents[file.id.sha256] = file.id, file.data
        facts, ids = self._cache.facts(label), tuple(sources.values())
        summary = replace(summary, sources=ids, facts=digest_of_facts(facts, ids))
        return Reading(summary, self._cache.outline(label), facts, contents)

    def _open(self, label: str) -> SourceFile | None:
        if label not in self._opened:
            entry = self._catalog.entries[label]
            self._opened[label] = opened_as_text(entry, self._surveyor.settings(entry))
        return self._opened[label]
