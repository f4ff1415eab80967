"""The text of sources, loaded only when something is shown."""

from __future__ import annotations

import sqlite3
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

from lineage_core.formats.openlineage_quotes import event_quote
from lineage_core.model import Excerpt, SourceId, StoreError
from lineage_core.model.listings import file_hash, kept_text, listing_in
from lineage_core.model.secrets import MOST_SEARCHED, Secrets
from lineage_core.model.text import Text
from lineage_core.store.packing import decompressed
from lineage_core.store.sql import AMONG, among

SNIPPET_LIMIT = 12_000
CUT_MARK = "\n… cut here; the original has the rest"

_BLOCK = 8_000
"""A file that is too large to be searched whole for credentials is searched in blocks of this many characters."""
_MARGIN = 4_000
"""A credential that straddles a cut is only recognised whole."""


def line_start(text: Text, line: int) -> int:
    """The offset of a line's first character."""
    return bisect_left(range(len(text.text)), line, key=text.line_at)


class Originals:
    """What `Store.originals` offers. The last few files stay decoded."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._decoded = lru_cache(maxsize=16)(lambda sha256, encoding: kept_text(self._kept(sha256), encoding))
        self._of_file = lru_cache(maxsize=32)(self._search_file)
        self._of_block = lru_cache(maxsize=64)(self._search_block)

    def forget(self) -> None:
        """The caches refer back to this object, so their texts would stay until the next full garbage collection."""
        for cache in (self._decoded, self._of_file, self._of_block):
            cache.cache_clear()

    def data(self, sha256: str) -> bytes:
        """A source's bytes, unmasked. Of a notebook that is saved as JSON, there is only the listing of its code."""
        kept = self._kept(sha256)
        listing = listing_in(kept)
        return listing.code.encode() if listing else kept

    def size(self, sha256: str) -> int:
        """How many bytes a source's file had."""
        kept = self._kept(sha256)
        listing = listing_in(kept)
        return listing.size if listing else len(kept)

    def _kept(self, sha256: str) -> bytes:
        """They are checked against their hash, so damage raises `StoreError`."""
        row = self._connection.execute("SELECT data, compressed FROM contents WHERE sha256 = ?", (sha256,)).fetchone()
        if row is None:
            raise StoreError(f"The store holds no source with the hash {sha256}.")
        kept = decompressed(row[0]) if row[1] else bytes(row[0])
        if file_hash(kept) != sha256:
            raise StoreError(
                f"The store is damaged: its copy of {sha256} has another hash. Delete it and analyse again."
            )
        return kept

    def sources(self, but_for: Iterable[str] = ()) -> list[SourceId]:
        """Every file that facts were read from, included ones too. `but_for` has labels of programs to leave out."""
        rows = self._connection.execute(
            "SELECT DISTINCT root, path, sha256, encoding FROM sources JOIN contents USING (sha256)"
            f" WHERE program > 0 AND program NOT IN (SELECT id FROM files WHERE label {AMONG}) ORDER BY 1, 2",
            (among(but_for),),
        )
        return [SourceId(*row) for row in rows]

    def text(self, excerpt: Excerpt) -> Text:
        """The whole file that an excerpt is from, with credentials unmasked."""
        return self._decoded(excerpt.sha256, excerpt.encoding)

    def masked(self, excerpt: Excerpt) -> Text:
        """The whole file that an excerpt is from, with credentials masked. Offsets are those of `text`."""
        return Text(self._of_file(excerpt.sha256, excerpt.encoding).masked, excerpt.encoding)

    def masked_part(self, excerpt: Excerpt, start: int, end: int) -> str:
        """Characters of the file that an excerpt is from. They are masked in view of what stands around them."""
        if len(self.text(excerpt).text) <= MOST_SEARCHED:
            return self._of_file(excerpt.sha256, excerpt.encoding).masked[start:end]
        pieces = []
        for block in range(start - start % _BLOCK, end, _BLOCK):
            offset = max(block - _MARGIN, 0)
            masked = self._of_block(excerpt.sha256, excerpt.encoding, block).masked
            pieces.append(masked[max(start, block) - offset : min(end, block + _BLOCK) - offset])
        return "".join(pieces)

    def masked_expansion(self, excerpt: Excerpt) -> str:
        """All that was generated at an excerpt, with credentials masked, including those that a variable put there."""
        return self.mask(excerpt, excerpt.text or "")

    def mask(self, excerpt: Excerpt, derived: str) -> str:
        """Mask text that was made from the code at an excerpt, such as a message about it."""
        if len(self.text(excerpt).text) <= MOST_SEARCHED:
            return self._of_file(excerpt.sha256, excerpt.encoding).mask(derived)
        start, _ = self._extent(excerpt)
        return self._of_block(excerpt.sha256, excerpt.encoding, start - start % _BLOCK).mask(derived)

    def snippet(self, excerpt: Excerpt) -> str:
        """The statement or expression alone, with credentials masked, in at most `SNIPPET_LIMIT` characters."""
        if excerpt.text is None:
            start, end = self._extent(excerpt)
            text = self.text(excerpt).text
            quote = event_quote(text[start:end]) if text.startswith("{", start) else None
            code = quote or self.masked_part(excerpt, start, min(end, start + SNIPPET_LIMIT + 1))
        else:
            code = self.mask(excerpt, excerpt.text[: SNIPPET_LIMIT + _MARGIN])
        return code if len(code) <= SNIPPET_LIMIT else code[: SNIPPET_LIMIT - len(CUT_MARK)] + CUT_MARK

    def unmasked_snippet(self, excerpt: Excerpt) -> str:
        """The whole of the code that `snippet` shows. It is for comparing, never for showing."""
        if excerpt.text is not None:
            return excerpt.text
        start, end = self._extent(excerpt)
        return self.text(excerpt).text[start:end]

    def _extent(self, excerpt: Excerpt) -> tuple[int, int]:
        if excerpt.end:
            return excerpt.start, excerpt.end
        text = self.text(excerpt)
        start = line_start(text, excerpt.start_line)
        return start, start + len(text.lines(excerpt.start_line, excerpt.end_line))

    def _search_file(self, sha256: str, encoding: str) -> Secrets:
        others = dict.fromkeys(source for program in self._programs.get(sha256, ()) for source in program)
        texts = (self._decoded(*other).text for other in others if other[0] != sha256)
        return Secrets(self._decoded(sha256, encoding).text, texts)

    def _search_block(self, sha256: str, encoding: str, start: int) -> Secrets:
        text = self._decoded(sha256, encoding).text
        # Scripts set their variables at the top.
        top = [text[:_MARGIN]] if start > _MARGIN else []
        return Secrets(text[max(start - _MARGIN, 0) : start + _BLOCK + _MARGIN], top)

    @cached_property
    def _programs(self) -> dict[str, list[list[tuple[str, str]]]]:
        """For each file that runs with others, its programs, each as the hashes and encodings of its files.

        A dbt manifest opens thousands of models, but no variable passes between those.
        """
        rows = self._connection.execute(
            "SELECT program, sha256, encoding FROM sources WHERE encoding != ''"
            " AND program IN (SELECT program FROM sources WHERE position = 1)"
            " AND program IN (SELECT program FROM sources WHERE position = 0 AND path NOT LIKE '%.json')"
        )
        files, programs = defaultdict[int, list[tuple[str, str]]](list), defaultdict(list)
        for program, sha256, encoding in rows:
            files[program].append((sha256, encoding))
            programs[sha256].append(files[program])
        return programs

    def excerpt(self, root: str, file: str, sha256: str, line: int = 1, end_line: int = 0) -> Excerpt | None:
        """Lines of a stored file, such as those of a diagnostic; None if its content was never stored."""
        row = self._connection.execute(
            "SELECT encoding FROM sources JOIN contents USING (sha256) WHERE sha256 = ? LIMIT 1", (sha256,)
        ).fetchone()
        return Excerpt(root, file, line, end_line or line, sha256, row[0]) if row else None
