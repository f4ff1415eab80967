"""The text of sources, loaded only when something is shown."""

from __future__ import annotations

import hashlib
import sqlite3
from functools import lru_cache

from lineage_core.model import Excerpt, SourceId, StoreError
from lineage_core.model.secrets import mask_secrets
from lineage_core.model.text import Text, decode

SNIPPET_LIMIT = 12_000
CUT_MARK = "\n… cut here; the original has the rest"

# A credential that straddles the cut is only recognised whole.
_MASK_MARGIN = 2_000


class Originals:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._decoded = lru_cache(maxsize=16)(lambda sha256, encoding: decode(self.data(sha256), encoding))

    def data(self, sha256: str) -> bytes:
        row = self._connection.execute("SELECT data FROM contents WHERE sha256 = ?", (sha256,)).fetchone()
        if row is None:
            raise StoreError(f"The store holds no source with the hash {sha256}.")
        if hashlib.sha256(row[0]).hexdigest() != sha256:
            raise StoreError(
                f"The store is damaged: its copy of {sha256} has another hash. Delete it and analyse again."
            )
        return bytes(row[0])

    def sources(self) -> list[SourceId]:
        """Every file that facts were read from, included ones too."""
        query = "SELECT DISTINCT root, path, sha256, encoding FROM sources JOIN contents USING (sha256) ORDER BY 1, 2"
        return [SourceId(*row) for row in self._connection.execute(query)]

    def text(self, excerpt: Excerpt) -> Text:
        """The whole file that an excerpt is from, with credentials unmasked."""
        return self._decoded(excerpt.sha256, excerpt.encoding)

    def snippet(self, excerpt: Excerpt) -> str:
        """The statement or expression alone, with credentials masked, in at most `SNIPPET_LIMIT` characters."""
        if excerpt.text is not None:
            code = excerpt.text
        elif excerpt.end:
            code = self.text(excerpt).text[excerpt.start : excerpt.end]
        else:
            code = self.text(excerpt).lines(excerpt.start_line, excerpt.end_line)
        code = mask_secrets(code[: SNIPPET_LIMIT + _MASK_MARGIN])
        return code if len(code) <= SNIPPET_LIMIT else code[: SNIPPET_LIMIT - len(CUT_MARK)] + CUT_MARK

    def excerpt(self, root: str, file: str, sha256: str, line: int = 1, end_line: int = 0) -> Excerpt | None:
        """Lines of a stored file, such as those of a diagnostic; None if its content was never stored."""
        row = self._connection.execute(
            "SELECT encoding FROM sources JOIN contents USING (sha256) WHERE sha256 = ? LIMIT 1", (sha256,)
        ).fetchone()
        return Excerpt(root, file, line, end_line or line, sha256, row[0]) if row else None
