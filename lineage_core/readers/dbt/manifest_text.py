"""Where a manifest's nodes and their templates stand in its JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cached_property

from lineage_core.formats import json_text
from lineage_core.model import Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.text import Text
from lineage_core.readers.dbt.manifest_nodes import NODE_SECTIONS, TEMPLATE_FIELDS, ManifestNode
from lineage_core.readers.mapped_text import FileOrigin, MappedText, Piece, Shown

_RUN = lazy_regex(r"[^\\]+|(?:\\u[0-9a-fA-F]{4})+|\\r\\n|\\.")


class ManifestText:
    """The text of a manifest that is known to be valid JSON."""

    def __init__(self, text: Text) -> None:
        self._text = text

    @cached_property
    def _extents(self) -> dict[str, tuple[int, int]]:
        sections = json_text.members(self._text.text)
        listed = [sections[name] for name in (*NODE_SECTIONS, "macros") if name in sections]
        return {
            key: (start, end)
            for section in listed
            if isinstance(section.value, dict)
            for key, (_, start, end) in json_text.members(self._text.text, section.start).items()
        }

    def span_of(self, node: ManifestNode) -> Span:
        """The whole of a node's entry."""
        return self._text.span(*self._extents[node.key])

    def template_of(self, node: ManifestNode) -> MappedText:
        """The template of a node that has one, with each character placed in its JSON string."""
        fields = json_text.members(self._text.text, self._extents[node.key][0])
        string = next(fields[key] for key in TEMPLATE_FIELDS if key in fields and isinstance(fields[key].value, str))
        pieces = list(self._pieces(string.start + 1, string.end - 1))
        return MappedText(pieces, Shown.ALWAYS) if pieces else MappedText.at(self.span_of(node), "")

    def _pieces(self, start: int, end: int) -> Iterator[Piece[FileOrigin]]:
        origin = FileOrigin(self._text)
        for run in _RUN.finditer(self._text.text, start, end):
            text = json.loads(f'"{run[0]}"').replace("\r\n", "\n") if run[0].startswith("\\") else run[0]
            yield Piece(text, origin, *run.span(), True)
