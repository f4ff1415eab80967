"""A wend ledger. The last record for each path is an operation."""

from __future__ import annotations

from lineage_core.formats.wend.records import read_links
from lineage_core.model import Description, InputError, Mode, Name, Operation, Program, Read, Space, Span, Write
from lineage_core.readers.lookup import Lookup, Source
from lineage_core.readers.stated import damaged

RECORD = "ledger_record"


class _Names(dict[str, Name]):
    def __missing__(self, path: str) -> Name:
        name = self[path] = Name((path,), Space.FILE)
        return name


def read(source: Source, lookup: Lookup) -> Program:
    errors: list[InputError] = []
    latest, records = {}, 0
    for line, links in read_links(source.text.text, errors):
        latest[links.path] = line, links.inputs, links.digest
        records += 1
    names, operations, descriptions, overwrite = _Names(), [], [], Mode.OVERWRITE
    sources: dict[str, tuple[int, str | None]] = {}
    for path, (line, inputs, digest) in latest.items():
        reads = tuple([Read(names[each], line) for each, _ in inputs])
        operations.append(Operation(RECORD, Span(line, line), reads, (Write(names[path], overwrite),), unordered=True))
        descriptions.append(Description(names[path], digest=_sha256(digest), line=line))
        for each, its_digest in inputs:
            if each not in latest and its_digest and line > sources.get(each, (0,))[0]:
                sources[each] = line, its_digest
    descriptions += [Description(names[path], digest=_sha256(d), line=line) for path, (line, d) in sources.items()]
    return Program(tuple(operations), tuple(map(damaged, errors)), tuple(descriptions), records + len(errors), records)


def _sha256(digest: str | None) -> str:
    return digest[7:] if digest and digest.startswith("sha256:") else ""
