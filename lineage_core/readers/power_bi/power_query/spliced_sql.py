"""SQL into which a query joins values at run time, as an incremental refresh does with its dates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.frames.columns import Column
from lineage_core.readers.mapped_text import MappedText

_BEFORE_A_VALUE = lazy_regex(r"(?i)(?:[=<>]|\bin\s*\(|\btop\s*\(?|\blimit|\bbetween(?:\s+\S+\s+and)?)\s*\Z")
_STRING_OR_COMMENT = lazy_regex(r"--.*|/\*(?s:.*?)\*/|'[^']*+(?:'|(?P<open>\Z))")
_LOOK_BACK = 80


@dataclass(frozen=True)
class MSplicedText(Column):
    """Text of which some parts are not known. To all but native SQL, it is a computed value like any other."""

    parts: Sequence[MappedText | Column] = ()

    def as_sql(self) -> MappedText | None:
        """The SQL with a constant for each unknown part. None if one of them could be a name or a clause."""
        pieces: list[MappedText] = []
        before = ""
        for part in self.parts:
            if isinstance(part, Column) and not _takes_a_value(before):
                return None
            pieces.append(MappedText.at(part.span, "0") if isinstance(part, Column) else part)
            before += pieces[-1].text
        return MappedText.join(pieces)


def _takes_a_value(sql: str) -> bool:
    """
    >>> [_takes_a_value(sql) for sql in ("WHERE day >= '", "WHERE id IN (", "FROM sales_", "-- It's new.\\nFROM ")]
    [True, True, False, False]
    """
    is_in_string = any(found["open"] is not None for found in _STRING_OR_COMMENT.finditer(sql))
    return is_in_string or _BEFORE_A_VALUE.search(sql[-_LOOK_BACK:]) is not None
