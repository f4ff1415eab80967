"""Names that may be misspelt here, because they are not ASCII and their file's encoding is a guess."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from lineage_core.model import Diagnostic, Name, Operation, Output, Program, Severity, Span, UnknownName
from lineage_core.model.facts import recorded_operation
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.text import CODE_PAGES
from lineage_core.model.wording import listed
from lineage_core.readers.lookup import SourceFile

GUESSED_ENCODING = "guessed-encoding"

_NOT_ASCII = lazy_regex(r"[^\0-\x7f]+")


class _Use(NamedTuple):
    text: str
    """The name of an asset or of a column."""
    span: Span
    assets: tuple[Name, ...]
    """The asset itself, or those that may have the column."""


def with_guesses_reported(program: Program, sources: Iterable[SourceFile]) -> Program:
    """For each file with such names, one warning about assets and one about columns. Comments and values get none."""
    added = []
    for source in sources:
        if not source.encoding_is_guessed:
            continue
        written = set(_NOT_ASCII.findall(source.text.text.lower()))
        if assets := _written_in(written, _asset_uses(program)):
            added.append(_warning(source, assets, columns_only=False))
        if columns := _written_in(written, _column_uses(program)):
            added.append(_warning(source, columns, columns_only=True))
    return replace(program, diagnostics=(*program.diagnostics, *added)) if added else program


def _written_in(written: set[str], uses: Iterable[_Use]) -> list[_Use]:
    """A name's letters may come from elsewhere: an included file, a setting, the folder that a path leads to."""
    return [use for use in uses if not written.isdisjoint(_NOT_ASCII.findall(use.text.lower()))]


def _asset_uses(program: Program) -> Iterator[_Use]:
    recorded = program.recorded
    records = [recorded_operation(recorded, record) for record in recorded.records()] if recorded else []
    for operation in (*program.operations, *records):
        for name in _assets_of(operation):
            yield _Use(str(name), operation.span, (name,))
    for description in program.descriptions:
        if not description.lends:
            yield _Use(
                description.label or str(description.name),
                Span(description.line, description.line),
                (description.name,),
            )


def _column_uses(program: Program) -> Iterator[_Use]:
    for operation in program.operations:
        assets = _assets_of(operation)
        for column in _columns_of(operation):
            yield _Use(column, operation.span, assets)
    for description in program.descriptions:
        for field in description.layout.fields if description.layout else ():
            yield _Use(field.name, Span(description.line, description.line), (description.name,))


def _assets_of(operation: Operation) -> tuple[Name, ...]:
    return (*(read.name for read in operation.inputs), *(write.name for write in operation.outputs))


def _columns_of(operation: Operation) -> Iterator[str]:
    for write in operation.outputs:
        yield from write.drops
        yield from (name for pair in write.renames for name in pair)
    for scope in operation.derivations:
        yield from (*scope.names, *(scope.keys or ()))
        outputs = []
        for item in scope.outputs:
            if isinstance(item, Output):
                outputs.append(item)
                continue
            outputs += item.replace
            yield from (name for pair in item.rename for name in pair)
            yield from (pattern.first for pattern in (*(item.sieve.include or ()), *item.sieve.exclude))
        yield from (output.name for output in outputs)
        references = (*scope.rows, *(reference for output in outputs for reference in output.references))
        yield from (reference.column for reference in references if isinstance(reference.column, str))


def _warning(source: SourceFile, uses: list[_Use], *, columns_only: bool) -> Diagnostic:
    encoding = source.text.encoding
    names = list(dict.fromkeys(use.text for use in uses))
    message = (
        f"The file's encoding was guessed to be {encoding}, so {listed(names, most=3)} may be spelt wrongly and "
        "fail to meet other files' names. Set `encoding` in lineage.toml, or save the file as UTF-8."
    )
    assets = tuple(dict.fromkeys(name for use in uses for name in use.assets))
    line = next((use.span.start_line for use in uses if use.span.source == source.position), 1)
    span = Span(line, line, source=source.position)
    warning = Diagnostic(GUESSED_ENCODING, Severity.WARNING, message, span, assets, assets, columns_only=columns_only)
    if columns_only:
        return warning
    # If the guess is wrong, the asset with the true name lacks this file's edges.
    others = tuple(dict.fromkeys(other for name in assets for other in _other_readings(name, encoding)))
    return replace(warning, may_write=others, may_read=others)


def _other_readings(name: Name, encoding: str) -> Iterator[UnknownName]:
    """The name as each other code page would have given it."""
    for other in () if name.temporary else CODE_PAGES:
        with suppress(UnicodeError):
            if (reading := str(name).encode(encoding).decode(other)) != str(name):
                yield UnknownName(reading, name.space)
