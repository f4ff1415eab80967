"""A side's source as words, which is what gets compared."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from types import ModuleType
from typing import NamedTuple

from lineage_core.model import Evidence, Excerpt
from lineage_core.readers import reader_named
from lineage_core.store import FileState, Store, StoredOperation


class Word(NamedTuple):
    text: str
    offset: int
    """In its file, or in the generated text that it is from."""


@dataclass(frozen=True, eq=False)
class Passage:
    """Some or all of the words of an excerpt."""

    excerpt: Excerpt
    words: Sequence[Word]
    is_written: bool = True
    """The excerpt's lines are code that a person wrote, rather than a tool's record."""
    is_sparse: bool = False
    """The words are spread over the excerpt, so only those that differ are worth quoting."""

    @cached_property
    def key(self) -> tuple[str, ...]:
        return tuple(word.text for word in self.words)

    def only(self, words: Iterable[Word]) -> Passage:
        return Passage(self.excerpt, list(words), self.is_written, True)


class Code:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.files = {file.label: file for file in store.files()}
        self._records = {(file.root, file.path) for file in self.files.values() if not is_script(file)}
        self.passage = cache(self._passage)

    def program(self, evidence: Evidence) -> FileState:
        return self.files[evidence.operation.rpartition("#")[0]]

    def fingerprint(self, operation: StoredOperation) -> Hashable:
        """Operations that share one have the same words, which then need not be read."""
        evidence = operation.evidence
        if not self.is_written(evidence):
            return generated_text(operation)
        return tuple((each.sha256, each.start_line, each.start, each.text) for each in (evidence, *evidence.under))

    def is_written(self, excerpt: Excerpt) -> bool:
        return (excerpt.root, excerpt.file) not in self._records

    def extent(self, excerpt: Excerpt) -> range:
        """The offsets of an excerpt in its file."""
        if excerpt.end:
            return range(excerpt.start, excerpt.end)
        text = self.store.originals.text(excerpt)
        start = len(text.lines(1, excerpt.start_line - 1)) + 1 if excerpt.start_line > 1 else 0
        return range(start, start + len(text.lines(excerpt.start_line, excerpt.end_line)))

    def lines(self, passage: Passage) -> list[str]:
        """The whole lines that it is written on, without their indentation."""
        if not passage.is_written:
            return []
        excerpt = passage.excerpt
        text = self.store.originals.text(excerpt).lines(excerpt.start_line, excerpt.end_line)
        return [line.strip() for line in text.split("\n")]

    def _passage(self, excerpt: Excerpt, program: FileState) -> Passage:
        """A record has no words, except for the code that it holds."""
        is_written, start, text = self.is_written(excerpt), 0, excerpt.text
        if text is None and is_written:
            extent = self.extent(excerpt)
            start, text = extent.start, self.store.originals.text(excerpt).text[extent.start : extent.stop]
        return Passage(excerpt, words_of(text, program, start) if text else (), is_written)


def generated_text(operation: StoredOperation) -> str | None:
    """A dbt manifest that was never compiled still has each model's source."""
    held = operation.details.get("model source")
    return held if operation.evidence.text is None and isinstance(held, str) else operation.evidence.text


def is_script(file: FileState) -> bool:
    reader = reader_named(file.format)
    return bool(reader and reader.script)


def language(program: FileState) -> ModuleType:
    """The module with `split_words` and `declarations`. The code that other formats hold is SQL."""
    modules = (reader.load() for name in (program.format, "sql") if (reader := reader_named(name)))
    return next(module for module in modules if hasattr(module, "split_words"))


def words_of(text: str, program: FileState, start: int = 0) -> list[Word]:
    return [Word(word, start + offset) for word, offset in language(program).split_words(text, program.dialect)]
