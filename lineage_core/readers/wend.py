"""A wend ledger. The last record for each path is an operation."""

from __future__ import annotations

from collections.abc import Iterator

from lineage_core.formats import json_text
from lineage_core.formats.wend.records import Links, checked, read_links
from lineage_core.model import Description, InputError, Mode, Name, Operation, Program, Read, Space, Span, Write
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.text import Text
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.stated import damaged

RECORD = "ledger_record"

_REFORMATTED = lazy_regex(r"\s*(?:\[|\{[ \t\r]*\n)")


class _Names(dict[str, Name]):
    def __missing__(self, path: str) -> Name:
        name = self[path] = Name((path,), Space.FILE)
        return name


def read(source: SourceFile, lookup: Lookup) -> Program:
    """The ledger's standing records. A damaged line is a gap, and the rest is read."""
    errors: list[InputError] = []
    latest, records = {}, 0
    text, last_lines = source.text, dict[int, int]()
    is_reformatted = _REFORMATTED.match(text.text)
    for line, links in _reformatted(text, last_lines, errors) if is_reformatted else read_links(text.text, errors):
        latest[links.path] = line, links.inputs, links.digest
        records += 1
    names, operations, descriptions, overwrite = _Names(), [], [], Mode.OVERWRITE
    sources: dict[str, tuple[int, str | None]] = {}
    for path, (line, inputs, digest) in latest.items():
        reads = tuple([Read(names[source_path], line) for source_path, _ in inputs])
        span = Span(line, last_lines.get(line, line))
        operations.append(Operation(RECORD, span, reads, (Write(names[path], overwrite),), unordered=True))
        descriptions.append(Description(names[path], digest=_sha256(digest), line=line))
        for source_path, its_digest in inputs:
            if source_path not in latest and its_digest and line > sources.get(source_path, (0,))[0]:
                sources[source_path] = line, its_digest
    descriptions += [Description(names[path], digest=_sha256(d), line=line) for path, (line, d) in sources.items()]
    return Program(tuple(operations), tuple(map(damaged, errors)), tuple(descriptions), records + len(errors), records)


def _reformatted(text: Text, last_lines: dict[int, int], errors: list[InputError]) -> Iterator[tuple[int, Links]]:
    """A ledger that was rewritten as an array, or indented. `last_lines` gets each record's last line, by its first."""
    for value, start, end in json_text.values(text.text):
        span = text.span(start, end)
        try:
            fields = checked(value)
        except InputError as error:
            errors.append(InputError("This is not valid JSON." if value is None else error.cause, line=span.start_line))
            continue
        last_lines[span.start_line] = span.end_line
        yield span.start_line, Links(fields["path"], tuple(map(tuple, fields["inputs"])), fields.get("digest"))
    if not last_lines:
        raise InputError("This is not a wend ledger: it holds no record.", line=1)


def _sha256(digest: str | None) -> str:
    return digest[7:] if digest and digest.startswith("sha256:") else ""
