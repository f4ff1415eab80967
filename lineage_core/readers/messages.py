"""A reader's messages quote code, where a credential may stand without the name that shows it to be one."""

from __future__ import annotations

import hashlib
from contextlib import suppress
from functools import lru_cache

from msgspec.structs import replace

from lineage_core.model import Diagnostic, InputError, Program
from lineage_core.model.secrets import MOST_SEARCHED, Secrets
from lineage_core.model.secrets.masking import touches_credentials
from lineage_core.model.text import Text
from lineage_core.readers.lookup import Lookup


def with_masked_messages(program: Program, lookup: Lookup) -> Program:
    """`... does not parse at 'hunter2'` becomes `... does not parse at '*******'`."""
    if not program.diagnostics:
        return program
    texts: dict[int, Text] = {}
    for source in lookup.sources.values():
        with suppress(InputError):
            texts[source.position] = source.text
    # A message can quote no more of a file than the reading took from it.
    taken = {lookup.sources[label].position: "\n".join(excerpts) for label, excerpts in lookup.excerpts.items()}
    quotable = [taken.get(position, content.text) for position, content in texts.items()]
    together = None
    if sum(map(len, quotable)) <= MOST_SEARCHED:
        has_none = len(quotable) > 1 and all(_is_plain(text, lookup) for text in quotable)
        together = Secrets("", () if has_none else quotable)

    def masked(diagnostic: Diagnostic) -> Diagnostic:
        secrets = together or Secrets(_code_of(diagnostic, texts.get(diagnostic.span.source, Text(""))))
        return replace(diagnostic, message=secrets.mask(diagnostic.message))

    return replace(program, diagnostics=tuple(map(masked, program.diagnostics)))


def _is_plain(text: str, lookup: Lookup) -> bool:
    """Whether a file has nothing to do with credentials. A driver keeps the answer, so an edit searches one file."""
    if not lookup.included:
        return not _touches_credentials(text)
    key = f"plain-{hashlib.sha256(text.encode(errors='surrogatepass')).hexdigest()[:32]}"
    if lookup.statement_cache.get(key) is None:
        if _touches_credentials(text):
            return False
        lookup.statement_cache.put(key, b"")
    return True


_touches_credentials = lru_cache(maxsize=64)(touches_credentials)
"""Many programs share a few files, such as those of macros."""


def _code_of(diagnostic: Diagnostic, text: Text) -> str:
    span = diagnostic.span
    code = text.text[span.start : span.end] if span.end else text.lines(span.start_line, span.end_line)
    return (span.text or code)[:MOST_SEARCHED]
