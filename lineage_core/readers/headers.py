"""Finding the header of a data file, so that its rows are never read further or stored."""

from __future__ import annotations

import re

from lineage_core.model.text import keywords_of

HEAD_BYTES = 262_144

COLUMN_LIST = re.compile(r"(?i)(?=[^\n]*\btable_name\b)(?=[^\n]*\bcolumn_name\b)")
"""The header of an export of information_schema.columns, whose rows are layouts and not data."""

_LONGEST_MARK = 3
_EXCEL_HINT = re.compile(r'\s*"?sep=(.)"?\n+', re.IGNORECASE)
_LINE_END = re.compile(rb"[\r\n]\0?")
_VALUE = re.compile(r'(?:\A|[,;\t|])"?\s*(?:[-+]?\d[\d.:/ T-]*|\S+@\S+\.\w+)\s*"?(?=[,;\t|]|\Z)')
_YEAR_OR_MONTH = re.compile(r"\b(?:19|20)\d\d(?:-\d\d)?\b(?![-./:\d])")


def dialect_of(text: str) -> tuple[str, str]:
    """The text without any hint from Excel, and its delimiter."""
    if hint := _EXCEL_HINT.match(text):
        return "\n" + text[hint.end() :], hint[1]
    first = re.sub(r'"[^"]*"', "", text[:HEAD_BYTES]).lstrip("\n").partition("\n")[0]
    return text, max(",;\t|", key=first.count)


def header_of(head: bytes) -> bytes | None:
    """The bytes up to the end of the first record; none if that looks like data. None for a column list."""
    for end in (*(match.end() for match in _LINE_END.finditer(head)), len(head)):
        text = keywords_of(head[:end])
        line = dialect_of(text)[0].strip()
        only_other_letters = end > _LONGEST_MARK and not head[_LONGEST_MARK:end].isascii() and "sep=" not in text
        if (line or only_other_letters) and not line.count('"') % 2:
            if COLUMN_LIST.match(line):
                return None
            is_data = _VALUE.search(_YEAR_OR_MONTH.sub("y", line)) or end == HEAD_BYTES
            # In big-endian UTF-16, the zero after a line end belongs to the next character.
            return b"" if is_data else head[: end - (end % 2 and head[end - 1 : end] == b"\0")]
    return b""
