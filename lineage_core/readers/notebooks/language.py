"""How `diff` and `verify` compare notebooks: each cell in its own language, and prose not at all."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import partial

from lineage_core.model.regexes import lazy_regex
from lineage_core.model.text import Text
from lineage_core.readers.language import Word
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.notebooks.cells import PROSE, cells_of, is_whole_notebook, platform_of, without_marks
from lineage_core.readers.notebooks.magics import SQL_MAGICS, Magic, cell_parts, is_sql
from lineage_core.readers.python.language import PythonLanguage
from lineage_core.readers.sql.language import SqlLanguage

_LINE = lazy_regex(r"\S(?:.*\S)?")
_MAGIC_LINE = lazy_regex(r"(?:#|--|//) MAGIC %")


class NotebookLanguage(SqlLanguage):
    """A statement is compared as SQL if it starts as one does, and otherwise as Python."""

    every_word_counts = True

    def words(self, text: str, dialect: str, columns: Collection[str] = ()) -> Iterable[Word]:
        r"""
        >>> text = "# Cell 1\nX = 1  # why\n\n# Cell 3\n%%sql\nSELECT A"
        >>> [word.text for word in NotebookLanguage().words(text, "postgres")]
        ['X', '=', '1', 'select', 'a']
        """
        file = MappedText.of(Text(text))
        as_sql = partial(super().words, dialect=dialect or "generic", columns=columns)
        if not is_whole_notebook(text) and not _MAGIC_LINE.match(text):
            code = without_marks(file)
            return _placed(as_sql(code.text) if is_sql(code.text) else PythonLanguage().words(code.text, ""), code)
        words: list[Word] = []
        for cell in cells_of(file):
            part = cell_parts(cell, platform_of(text))
            if not isinstance(part, Magic):
                words += _placed(PythonLanguage().words(f"{part.text}\n", ""), part)
            elif part.name in SQL_MAGICS:
                words += [*_lines(part.options), *_placed(as_sql(part.code.text), part.code)]
            elif part.name not in PROSE:
                words += _lines(cell.code)
        return words

    def words_outside(self, text: str, dialect: str, statements: Sequence[range]) -> Iterable[Word]:
        """Only the whole text shows which language a stretch is in."""
        covered = bytearray(len(text) + 1)
        for statement in statements:
            covered[statement.start : statement.stop] = b"\1" * len(statement)
        return [word for word in self.words(text, dialect) if not covered[word.offset] and word.text != self.terminator]

    def column_words(self, words: Sequence[str]) -> Iterable[int]:
        """In Python, `select` is a method, and any word may count."""
        return range(len(words)) if _is_python(words) else super().column_words(words)

    def words_deciding_no_rows(self, words: Sequence[str]) -> Iterable[int]:
        """In Python, none is known."""
        return () if _is_python(words) else super().words_deciding_no_rows(words)


def _is_python(words: Sequence[str]) -> bool:
    return not is_sql(" ".join(words[:8]))


def _lines(code: MappedText) -> list[Word]:
    """Each line is one word, since its spacing and case may count."""
    return _placed((Word(line[0], line.start()) for line in _LINE.finditer(code.text)), code)


def _placed(words: Iterable[Word], code: MappedText) -> list[Word]:
    """With offsets in the text that the code was taken from."""
    return [Word(word.text, code.span(word.offset, word.offset + 1).start) for word in words]
