"""A reader's messages quote code, where a credential may stand without the name that shows it to be one."""

from __future__ import annotations

from contextlib import suppress

from msgspec.structs import replace

from lineage_core.model import Diagnostic, InputError, Program
from lineage_core.model.secrets import MOST_SEARCHED, Secrets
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
    together = Secrets("", quotable) if sum(map(len, quotable)) <= MOST_SEARCHED else None

    def masked(diagnostic: Diagnostic) -> Diagnostic:
        secrets = together or Secrets(_code_of(diagnostic, texts.get(diagnostic.span.source, Text(""))))
        return replace(diagnostic, message=secrets.mask(diagnostic.message))

    return replace(program, diagnostics=tuple(map(masked, program.diagnostics)))


def _code_of(diagnostic: Diagnostic, text: Text) -> str:
    span = diagnostic.span
    code = text.text[span.start : span.end] if span.end else text.lines(span.start_line, span.end_line)
    return (span.text or code)[:MOST_SEARCHED]
