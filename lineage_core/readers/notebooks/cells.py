"""Divides the text of a notebook into its cells of code. The text alone shows which form it is in."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText, Shown
from lineage_core.readers.notebooks.claims import JUPYTEXT_HEADER, PLATFORM_LINE

PYTHON, SQL = "python", "sql"
PROSE = frozenset({"md", "md-sandbox", "markdown", "html", "latex", "svg", "raw", "skip"})
"""The languages of cells that hold no code."""

_HEADING = lazy_regex(
    r"(?m)^# Cell (?P<number>\d{1,9})"
    r"(?: \((?P<language>[\w#+-]+)(?: as (?P<result>\w+))?(?P<parameters>, parameters)?\))?$"
)
_SEPARATOR = lazy_regex(
    r"(?m)^(?:#|--|//) (?:COMMAND -{5,}|(?P<kind>CELL|MARKDOWN|METADATA|PARAMETERS CELL) \*{5,})[ \t]*$"
)
_COMMENT_SIGN = lazy_regex(r"(?m)^(#|--|//) ?(?:MAGIC\b|COMMAND -|[\w ]+ notebook source)")
_LANGUAGE_BY_COMMENT = {"#": PYTHON, "--": SQL, "//": "scala"}
_MAGIC_MARK = lazy_regex(r"(?m)^(?:#|--|//)[ \t]*MAGIC\b ?")
_TITLE = lazy_regex(r"(?:\s*\n)?(?:(?:#|--|//) DBTITLE.*\n?)?(?:[ \t]*\n)*")
_WAREHOUSE = lazy_regex(r'(?m)^-- META .*"sqldatawarehouse"')

_JUPYTEXT_MARK = lazy_regex(r"(?m)^# (?:%%|\+|-)(?: (?P<options>.*))?$")
_JUPYTEXT_MAGIC = lazy_regex(r"(?m)^[ \t]*(# )(?=(?:\w+ = )?(?:%%?|!)[A-Za-z])")
_JUPYTEXT_OPTION = lazy_regex(r'(\w+)="([^"]*)"')
_COMMENT_MARK = lazy_regex(r"(?m)^# ?")


@dataclass(frozen=True)
class NotebookCell:
    """One cell, without the marks that its file puts on it."""

    number: int
    """Cells of prose count too, as they do on the screen."""
    language: str
    """The notebook's, unless the file gives the cell its own. A magic in the code may still choose another."""
    code: MappedText
    has_parameters: bool = False
    """A run may give its variables other values."""
    result: str = ""
    """The variable in which Python finds its rows."""


def language_named(name: str) -> str:
    """
    >>> [language_named(name) for name in ("python3", "pyspark", "SQL", "sql-warehouse", "ir", "C#")]
    ['python', 'python', 'sql', 'sql', 'ir', 'c#']
    """
    lowered = name.lower()
    if "py" in lowered or lowered == "streamlit":
        return PYTHON
    if "sql" in lowered or lowered in ("duckdb", "postgres"):
        return SQL
    return re.sub(r"[^\w#+-]", "", lowered)[:20] or PYTHON


def heading(number: int, language: str, result: str = "", has_parameters: bool = False) -> str:
    """The line above a cell in a listing.

    >>> heading(2, "python"), heading(3, "sql", "totals")
    ('# Cell 2', '# Cell 3 (sql as totals)')
    """
    about = language + (f" as {result}" if result else "") + (", parameters" if has_parameters else "")
    return f"# Cell {number}" if about == PYTHON else f"# Cell {number} ({about})"


def is_heading(line: str) -> bool:
    """Whether a line reads as one that `heading` gives."""
    return _HEADING.fullmatch(line) is not None


def is_whole_notebook(text: str) -> bool:
    """Whether text is more than a piece of one cell."""
    marks = (
        _HEADING.match(text),
        PLATFORM_LINE.match(text),
        _SEPARATOR.search(text),
        JUPYTEXT_HEADER.search(text, 0, 1_000),
    )
    return any(marks)


def platform_of(text: str) -> str:
    """What runs a source notebook: "databricks", "fabric", or "tsql" for Fabric's warehouse. Jupyter has no name."""
    if _HEADING.match(text) or JUPYTEXT_HEADER.search(text, 0, 1_000):
        return ""
    first_line = PLATFORM_LINE.match(text)
    if first_line is None or first_line[1] == "Databricks":
        return "databricks"
    return "tsql" if _WAREHOUSE.search(text) else "fabric"


def cells_of(file: MappedText, language: str = "") -> list[NotebookCell]:
    r"""The cells that have any text. `language` is the notebook's, if its sign for comments does not tell that.

    >>> from lineage_core.model.text import Text
    >>> text = "-- MAGIC %python\n-- MAGIC x = 1\n\n-- COMMAND ----------\n\nSELECT 1\n"
    >>> [(cell.number, cell.language, cell.code.text) for cell in cells_of(MappedText.of(Text(text)))]
    [(1, 'sql', '%python\nx = 1'), (2, 'sql', 'SELECT 1')]
    """
    if _HEADING.match(file.text):
        cells = _listed_cells(file)
    elif JUPYTEXT_HEADER.search(file.text, 0, 1_000):
        cells = _jupytext_cells(file)
    else:
        sign = _COMMENT_SIGN.search(file.text)
        cells = _source_cells(file, language or _LANGUAGE_BY_COMMENT[sign[1] if sign else "#"])
    return [replace(cell, code=_trimmed(cell.code)) for cell in cells if cell.code.text.strip()]


def without_marks(code: MappedText, marks: re.Pattern[str] = _MAGIC_MARK) -> MappedText:
    """Code without the marks that make comments of its lines. If the pattern has a group, that is the mark."""
    parts, done = [], 0
    for mark in marks.finditer(code.text):
        start, end = mark.span(marks.groups)
        parts.append(code.slice(done, start))
        done = end
    return MappedText.join([*parts, code.slice(done)], Shown.ACROSS_PIECES)


def _trimmed(code: MappedText) -> MappedText:
    """Without the blank lines around it, and without the title that Databricks keeps above it."""
    title = _TITLE.match(code.text)
    return code.slice(title.end() if title else 0, len(code.text.rstrip()))


def _divided(file: MappedText, marks: re.Pattern[str]) -> Iterator[tuple[re.Match[str] | None, MappedText]]:
    """Each stretch between marks, with the mark before it."""
    before, start = None, 0
    for mark in marks.finditer(file.text):
        yield before, file.slice(start, mark.start())
        before, start = mark, mark.end()
    yield before, file.slice(start)


def _listed_cells(file: MappedText) -> Iterator[NotebookCell]:
    for mark, code in _divided(file, _HEADING):
        if mark:
            language = mark["language"] or PYTHON
            yield NotebookCell(int(mark["number"]), language, code, bool(mark["parameters"]), mark["result"] or "")


def _source_cells(file: MappedText, language: str) -> Iterator[NotebookCell]:
    """Databricks puts a line between two cells. Fabric puts one above each, and above its metadata."""
    first_line = PLATFORM_LINE.match(file.text)
    number = 0
    for mark, code in _divided(file.slice(first_line.end() if first_line else 0), _SEPARATOR):
        kind = mark["kind"] if mark else None
        if kind == "METADATA" or (mark is None and first_line and first_line[1] != "Databricks"):
            continue
        number += 1
        if kind != "MARKDOWN":
            for part in _marked_and_plain(code):
                yield NotebookCell(number, language, without_marks(part), kind == "PARAMETERS CELL")


def _marked_and_plain(code: MappedText) -> Iterator[MappedText]:
    """A file that was edited by hand may have plain code in one cell with marked lines. None of it is to be lost."""
    start, offset, was_marked = 0, 0, False
    for line in code.text.split("\n") if "MAGIC" in code.text else ():
        is_marked = _MAGIC_MARK.match(line) is not None
        if is_marked != was_marked and (is_marked or line.strip()):
            yield code.slice(start, offset)
            start, was_marked = offset, is_marked
        offset += len(line) + 1
    yield code.slice(start)


def _jupytext_cells(file: MappedText) -> Iterator[NotebookCell]:
    """jupytext makes comments of magics, and of whole cells in other languages."""
    marked = ((mark, code) for mark, code in _divided(file, _JUPYTEXT_MARK) if mark or _has_code(code.text))
    for number, (mark, code) in enumerate(marked, 1):
        written = (mark["options"] or "") if mark else ""
        options = dict(_JUPYTEXT_OPTION.findall(written))
        if "language" in options:
            code = _trimmed(without_marks(code, _COMMENT_MARK))
            magic = code.standing_for(f"%%{options['language']} {options.get('magic_args', '')}\n", 0, 0)
            yield NotebookCell(number, PYTHON, MappedText.join([magic, code]))
        elif not re.search(r"\[(?:markdown|md|raw)\]", written):
            yield NotebookCell(number, PYTHON, without_marks(code, _JUPYTEXT_MAGIC), '"parameters"' in written)


def _has_code(text: str) -> bool:
    return re.search(r"(?m)^[^#\s]", text) is not None
