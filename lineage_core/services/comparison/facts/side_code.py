"""The source code of one side as words, which are what a diff compares."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from msgspec.structs import replace

from lineage_core.model import Evidence, Excerpt
from lineage_core.model.ids import split_operation_id
from lineage_core.model.letter_case import fold_case, unquoted
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers import reader_named
from lineage_core.readers.catalog import FileRole
from lineage_core.readers.language import Language, Word
from lineage_core.store import FileState, FileStatus, Store, StoredOperation
from lineage_core.store.files import Location

_ROW = lazy_regex(r"(?m)^.*\S")


@dataclass(frozen=True, eq=False)
class CodePassage:
    """Some or all of the words of an excerpt. Their offsets count in its file, or in its generated text."""

    excerpt: Excerpt
    words: Sequence[Word]
    is_written: bool = True
    """The excerpt's lines are code that a person wrote, rather than a tool's record."""
    is_sparse: bool = False
    """The words are spread over the excerpt, so only those that differ are worth quoting."""

    @cached_property
    def key(self) -> tuple[str, ...]:
        """The texts of its words. Passages with equal keys mean the same."""
        return tuple(word.text for word in self.words)

    def only(self, words: Iterable[Word]) -> CodePassage:
        """A passage of the same excerpt with just these words."""
        return CodePassage(self.excerpt, list(words), self.is_written, is_sparse=True)


class SideCode:
    """Reads the files of one store as passages."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.files = {file.label: file for file in store.files()}
        self._records = {(file.root, file.path) for file in self.files.values() if not is_script(file)}
        self.passage = cache(self._passage)

    @cached_property
    def with_included(self) -> dict[str, FileState]:
        """`files`, and those that are only read because a script includes them, such as `setup.inc`."""
        files, known = dict(self.files), {(file.root, file.path) for file in self.files.values()}
        for source in self.store.originals.sources():
            place = Location(source.root, source.path)
            scripts = self.scripts_opening(place) if source.encoding and place not in known else []
            if scripts:
                label, script = self.store.by_file.label(*place), scripts[0]
                files[label] = FileState(
                    label,
                    *place,
                    script.format,
                    sha256=source.sha256,
                    status=FileStatus.INCLUDED,
                    dialect=script.dialect,
                )
        return files

    def scripts_opening(self, place: Location) -> list[FileState]:
        """The scripts whose reading opened a file. A dbt manifest is no script: its models do not run as one."""
        return [self.files[label] for label in self.store.by_file.opened_by(place) if is_script(self.files[label])]

    def program(self, evidence: Evidence) -> FileState:
        """The file whose run performs an operation. In a macro or an include, that is not the file it is written in."""
        return self.files[split_operation_id(evidence.operation).program]

    def fingerprint(self, operation: StoredOperation) -> Hashable:
        """A value that is cheap to get. Operations that share it have the same words, which then need not be read."""
        evidence = operation.evidence
        if not self.is_written(evidence):
            return generated_text(operation)
        excerpts = evidence, *evidence.under, *(call for _, call in evidence.via)
        return tuple((excerpt.sha256, excerpt.start_line, excerpt.start, excerpt.text) for excerpt in excerpts)

    def is_written(self, excerpt: Excerpt) -> bool:
        """Whether it lies in code that a person wrote, rather than in a tool's record."""
        return (excerpt.root, excerpt.file) not in self._records

    def extent(self, excerpt: Excerpt) -> range:
        """The offsets of an excerpt in its file."""
        if excerpt.end:
            return range(excerpt.start, excerpt.end)
        text = self.store.originals.text(excerpt)
        start = len(text.lines(1, excerpt.start_line - 1)) + 1 if excerpt.start_line > 1 else 0
        return range(start, start + len(text.lines(excerpt.start_line, excerpt.end_line)))

    def lines(self, passage: CodePassage) -> list[str]:
        """The whole lines that a passage is written on, without their indentation."""
        if not passage.is_written:
            return []
        excerpt = passage.excerpt
        text = self.store.originals.text(excerpt).lines(excerpt.start_line, excerpt.end_line)
        return [line.strip() for line in text.split("\n")]

    def inline_data(self, evidence: Evidence) -> CodePassage | None:
        """The rows that follow a statement in its script. Each is one word, since its spacing and case count."""
        if not self.is_written(evidence):
            return None
        text = self.store.originals.text(evidence)
        rows = language_of(self.program(evidence)).inline_data(text.text, self.extent(evidence))
        words = [Word(row[0], row.start()) for row in _ROW.finditer(text.text, rows.start, rows.stop)]
        if not words:
            return None
        first, last = text.line_at(words[0].offset), text.line_at(words[-1].offset)
        excerpt = replace(evidence, start_line=first, end_line=last, start=rows.start, end=rows.stop, text=None)
        return CodePassage(excerpt, words, is_sparse=True)

    def _passage(self, excerpt: Excerpt, program: FileState, columns: frozenset[str]) -> CodePassage:
        """A record has no words, except for the code that it holds."""
        is_written, start, text = self.is_written(excerpt), 0, excerpt.text
        if text is None and is_written:
            extent = self.extent(excerpt)
            start, text = extent.start, self.store.originals.text(excerpt).text[extent.start : extent.stop]
        language = language_of(program)
        split = language.words if excerpt.text is None else language.generated_words
        words = split(text, program.dialect, columns) if text else ()
        return CodePassage(excerpt, [Word(word.text, start + word.offset) for word in words], is_written)


def generated_text(operation: StoredOperation) -> str | None:
    """The code of an operation where its file's lines are not that, as after a macro's expansion or in a record."""
    # A dbt manifest that was never compiled still has each model's source.
    held = operation.details.get("model source")
    return held if operation.evidence.text is None and isinstance(held, str) else operation.evidence.text


def is_script(file: FileState) -> bool:
    """Whether the file is code that a person wrote."""
    reader = reader_named(file.format)
    return bool(reader and reader.role is FileRole.CODE)


def language_of(program: FileState) -> Language:
    """How the code of a program is compared. If its reader is not known, it is compared as exact text."""
    reader = reader_named(program.format)
    return reader.language() if reader else Language()


def name_in(word: str) -> str:
    """What a word, or a column's name, is looked up by. Either has quotes only where its letter case matters.

    >>> name_in('"Total"'), name_in("net")
    ('total', 'net')
    """
    return fold_case(unquoted(word))
