"""Takes the code out of a notebook that is saved as JSON. All else is passed over, outputs above all."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from lineage_core.model import InputError
from lineage_core.model.listings import Listing
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.text import decode
from lineage_core.readers.notebooks.cells import PYTHON, heading, is_heading, language_named
from lineage_core.readers.stated import storable

_DECODER = json.JSONDecoder(strict=False)
_SPACE = lazy_regex(r"\s*+")
_LINE = lazy_regex(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_LEAD_TO_CELLS = frozenset({"properties", "worksheets"})
"""Synapse wraps its notebooks in the first, and version 3 of the format has the second."""
_DATABRICKS = "application/vnd.databricks.v1+notebook"
_PLATFORMS = {
    _DATABRICKS: "databricks",
    "lastEditStatus": "snowflake",
    **dict.fromkeys(("microsoft", "synapse_widget", "a365ComputeOptions", "saveOutput", "trident"), "fabric"),
}
"""By a key that it puts in a notebook's metadata."""
_KERNEL_PLATFORMS = {"streamlit": "snowflake", "synapse_pyspark": "fabric", "sqldatawarehouse": "tsql"}

_Pieces = list[tuple[int, str]]
"""The strings that a cell's code is saved as, each after its line in the file."""


def listing_of(data: bytes) -> Listing:
    """The code cells of a notebook's bytes, each under a heading with its number. Raises `InputError`."""
    walk = _NotebookWalk(decode(data).text if data.strip() else "")
    walk.read()
    rows: list[tuple[int, str]] = []
    for number, (fields, opening, pieces) in enumerate(walk.cells, 1):
        code = _rows_of(pieces) if fields.get("cell_type") == "code" else []
        if any(row.strip() for _, row in code):
            tags, name = _at(fields, "metadata", "tags"), _at(fields, "metadata", "name")
            language = _language_of(fields, walk.metadata)
            result = name if language == "sql" and isinstance(name, str) and name.isidentifier() else ""
            has_parameters = isinstance(tags, list) and "parameters" in tags
            if rows:
                rows.append((max(rows[-1][0], opening - 1), ""))
            rows += [(opening, heading(number, language, result, has_parameters)), *code]
    rows = rows or [(1, heading(1, PYTHON))]
    text = storable("".join(f"{row}\n" for _, row in rows))
    lines = tuple(line for line, _ in rows)
    return Listing(text, lines, hashlib.sha256(data).hexdigest(), len(data), _platform_of(walk.metadata))


def _rows_of(pieces: _Pieces) -> list[tuple[int, str]]:
    """A string may hold several lines of code, or only a part of one."""
    rows: list[tuple[int, str]] = []
    is_open = False
    for line, piece in pieces:
        for part in _LINE.findall(piece):
            first_line, start = rows.pop() if is_open else (line, "")
            rows.append((first_line, start + part.rstrip("\r\n")))
            is_open = not part.endswith(("\r", "\n"))
    # A comment of the user's must not pass for one of our headings.
    return [(line, f"{row} " if is_heading(row) else row) for line, row in rows]


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _language_of(cell: dict[str, Any], notebook: Any) -> str:
    stated = (
        _at(cell, "metadata", "language"),
        _at(cell, "metadata", "polyglot_notebook", "kernelName"),
        _at(notebook, _DATABRICKS, "language"),
        _at(notebook, "language_info", "name"),
        _at(notebook, "kernelspec", "language"),
        _at(notebook, "kernelspec", "name"),
    )
    return next((language_named(name) for name in stated if name and isinstance(name, str)), PYTHON)


def _platform_of(notebook: Any) -> str:
    kernel = str(_at(notebook, "kernelspec", "name") or _at(notebook, "kernel_info", "name"))
    marked = (platform for key, platform in _PLATFORMS.items() if _at(notebook, key) is not None)
    return _KERNEL_PLATFORMS.get(kernel) or next(marked, "")


class _NotebookWalk:
    """One pass over the JSON, which notes the lines that a parser would forget."""

    def __init__(self, text: str) -> None:
        self._text, self._offset = text, 0
        self._line, self._counted = 1, 0
        self._has_cells = False
        self.cells: list[tuple[dict[str, Any], int, _Pieces]] = []
        """Each with its type and metadata, and the line at which its code opens."""
        self.metadata: Any = None

    def read(self) -> None:
        """An empty file is a notebook that has not been saved yet."""
        if not self._next():
            return
        try:
            self._notebook()
            if self._next():
                raise json.JSONDecodeError("Extra data", self._text, self._offset)
        except json.JSONDecodeError as error:
            raise InputError(f"This notebook is not valid JSON: {error.msg}.", line=error.lineno) from None
        except (RecursionError, ValueError):
            raise InputError("This notebook is nested too deeply, or has a number that is too long.") from None
        if not self._has_cells:
            raise InputError("This is not a notebook: it has no list of cells.", line=1)

    def _notebook(self) -> None:
        for key in self._keys():
            if key == "cells" and self._next() == "[":
                self._has_cells = True
                self.cells += [self._cell() for _ in self._members("[", "]")]
            elif key in _LEAD_TO_CELLS and self._next() == "[":
                for _ in self._members("[", "]"):
                    self._notebook()
            elif key in _LEAD_TO_CELLS and self._next() == "{":
                self._notebook()
            elif key == "metadata":
                self.metadata = self._value() or self.metadata
            else:
                self._value()

    def _cell(self) -> tuple[dict[str, Any], int, _Pieces]:
        fields, opening, pieces = dict[str, Any](), 0, _Pieces()
        for key in self._keys():
            if key in ("source", "input"):
                opening = self._line_here()
                strings = self._members("[", "]") if self._next() == "[" else [None]
                found = [(self._line_here(), self._value()) for _ in strings]
                pieces = [(line, piece) for line, piece in found if isinstance(piece, str)]
            elif key in ("cell_type", "metadata"):
                fields[key] = self._value()
            else:
                self._value()
        return fields, opening, pieces

    def _keys(self) -> Iterator[str]:
        """The caller takes each key's value."""
        for _ in self._members("{", "}"):
            key = str(self._value())
            self._expect(":")
            yield key

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        if self._next() != closing:
            yield
            while self._next() == ",":
                self._expect(",")
                yield
        self._expect(closing)

    def _expect(self, sign: str) -> None:
        if self._next() != sign:
            raise json.JSONDecodeError(f"Expecting '{sign}'", self._text, self._offset)
        self._offset += 1

    def _value(self) -> Any:
        self._next()
        value, self._offset = _DECODER.raw_decode(self._text, self._offset)
        return value

    def _next(self) -> str:
        """Go to the next character that is not space, and give it."""
        space = _SPACE.match(self._text, self._offset)
        self._offset = space.end() if space else self._offset
        return self._text[self._offset : self._offset + 1]

    def _line_here(self) -> int:
        self._next()
        self._line += self._text.count("\n", self._counted, self._offset)
        self._counted = self._offset
        return self._line
