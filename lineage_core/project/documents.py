"""The results of `report`, `export` and `workbook`, which are files, and the graph for NetworkX."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from lineage_core.model import Notice
from lineage_core.model.wording import counted
from lineage_core.project.items import ITEM_COLUMNS, Item
from lineage_core.project.result import FrameRow, Result
from lineage_core.reports.records import JsonObject, completeness_record
from lineage_core.reports.selection import Selection
from lineage_core.services.overwriting import Inputs, save_result, text_as_bytes
from lineage_core.services.questions.exports import export_pieces
from lineage_core.services.workspace import PathLike

Content = TypeVar("Content", str, bytes)


@dataclass(frozen=True, repr=False, kw_only=True)
class FileResult(Result, Generic[Content]):
    """A file's content, with what it covers. Its frame lists that, and the gaps."""

    format: str
    content: Content
    """Text; or bytes, for a workbook."""
    covers: list[Item]
    """The assets of an export, or what a report or a workbook is about."""
    truncated: bool
    """A limit left something out."""
    warnings: list[str]
    """What its format cannot show, or what went wrong while it was made."""
    _inputs: Inputs

    _COLUMNS = ITEM_COLUMNS

    @property
    def sentence(self) -> str:
        """Such as "graphml of 12 assets or columns; 1 gap"."""
        covered = counted(len(self.covers), "asset or column", "assets or columns")
        return "; ".join([f"{self.format} of {covered}", *self.completeness.doubts])

    def save(self, path: PathLike) -> None:
        """Write the content, as `--output` does. Raises `UsageError` rather than replace code, a source or a store."""
        data = text_as_bytes(self.content) if isinstance(self.content, str) else self.content
        save_result(Path(path), [data], self._inputs)

    def _record(self) -> JsonObject:
        """A description of the document. The document itself is `content`."""
        described = {
            "format": self.format,
            "covers": [item.record() for item in self.covers],
            "warnings": self.warnings,
        }
        return described | {"truncated": self.truncated} | completeness_record(self.completeness)

    def _rows(self) -> Iterator[FrameRow]:
        return ({"row": "result"} | item.cells() for item in self.covers)

    def _lines(self) -> Iterator[str]:
        return (f"warning: {warning}" for warning in self.warnings)


class OpenExport:
    """An export that is worked out while it is written, so that it is never in memory as a whole.

    `Project.open_export` makes one. `complete`, `gaps` and `warnings` are as in `FileResult`.
    """

    def __init__(self, selection: Selection, export_format: str, inputs: Inputs) -> None:
        self._selection, self._format, self._inputs = selection, export_format, inputs
        self.complete: bool = selection.completeness.complete
        self.gaps: list[Notice] = list(selection.completeness.gaps)
        self.warnings = export_warnings(selection, export_format)

    def pieces(self) -> Iterator[bytes]:
        """The bytes that `lineage export` prints, a few kilobytes at a time for `json` and `openlineage`."""
        return map(text_as_bytes, export_pieces(self._selection, self._format))

    def save(self, path: PathLike) -> None:
        """As `FileResult.save`. After a failure, the file is as it was before."""
        save_result(Path(path), self.pieces(), self._inputs)


def export_warnings(selection: Selection, export_format: str) -> list[str]:
    """What a reader of the export would miss without being told."""
    warnings = ["The neighbourhood goes on past this export."] if selection.completeness.cut_short else []
    if export_format == "ldf":
        from lineage_core.reports.ldf import is_attribute  # Each format's module is imported on first use.

        undrawn = [edge for edge in selection.column_edges if is_attribute(edge)]
        if undrawn:
            warnings.append(
                f"LDF has no edge for a filter, a join or `*`. The export lists {counted(len(undrawn), 'such use')}"
                " in attributes, which other tools will not draw."
            )
    return warnings
