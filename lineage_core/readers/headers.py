"""Finding the header of a data file, so that its rows are never read further or stored."""

from __future__ import annotations

import re
from itertools import chain, islice

from lineage_core.model.regexes import lazy_regex
from lineage_core.model.text import decode_start, encoding_of_start
from lineage_core.readers.column_lists import is_column_list
from lineage_core.readers.tag_lists import is_tag_list

HEAD_BYTES = 262_144

_MOST_LINE_ENDS = 200
_EXCEL_HINT = lazy_regex(r'\s*+"?sep=(.)"?\n+', re.IGNORECASE)
_LINE_END = lazy_regex(rb"[\r\n]\0?")
_DELIMITER, _CELL, _QUOTE = r"[,;\t|]", r"[^,;\t|\n]", r'"(?:[^"]|"")*+'
_TITLE = rf"{_CELL}*+{_DELIMITER}++|(?:#|```){_CELL}*+|{_CELL}++(?=\n\n)"
_TITLES = lazy_regex(rf"\n*+(?:(?:{_TITLE})\n++){{1,10}}(?={_DELIMITER}*+{_CELL}++{_DELIMITER}++{_CELL})")
"""Lines of one cell above a line of several. Each must show that it is no header of a file with one column."""
_INSIDE_QUOTES = lazy_regex(rf'(?:(?:{_QUOTE}"|(?!")){_CELL}*+{_DELIMITER})*+{_QUOTE}')
_VALUE = lazy_regex(
    rf'(?:\A|{_DELIMITER})"? *+(?:[-+]?\d[\d.:/ T-]*+|[^\s@,;|]++@[^\s@,;|]+\.\w+) *+"?(?={_DELIMITER}|\Z)'
)
_YEAR_OR_MONTH = lazy_regex(r"\b(?:19|20)\d\d(?:-\d\d)?\b(?![-./:\d])")


def dialect_of(text: str) -> tuple[str, str]:
    """The text with any hint from Excel and any titles blanked, and its delimiter."""
    if hint := _EXCEL_HINT.match(text):
        return _blanked(text, hint), hint[1]
    if titles := _TITLES.match(text):
        text = _blanked(text, titles)
    first = re.sub(r'"[^"]*"', "", text[:HEAD_BYTES]).lstrip("\n").partition("\n")[0]
    return text, max(",;\t|", key=first.count)


def _blanked(text: str, start: re.Match[str]) -> str:
    return "\n" * start[0].count("\n") + text[start.end() :]


def header_of(head: bytes, encoding: str = "") -> bytes | None:
    r"""The bytes up to the end of the header; none if that looks like data. None for a column list.

    >>> header_of(b"id,name\n1,Ann\n"), header_of(b"1,Ann\n"), header_of(b"table_name,column_name\nt,id\n")
    (b'id,name\n', b'', None)
    """
    # Binary values in the rows do not spoil a header. Whether that is text shows when it is read.
    encoding = encoding or encoding_of_start(head) or "ascii"
    has_titles = bool(_TITLES.match(decode_start(head, encoding)))
    ends = chain((match.end() for match in _LINE_END.finditer(head)), [len(head)])
    for end in islice(ends, _MOST_LINE_ENDS):
        text = decode_start(head[:end], encoding)
        if end < len(head) and not text.endswith("\n"):  # In UTF-16, that byte was half of a letter.
            continue
        blanked, delimiter = dialect_of(text)
        line = blanked.strip()
        if not line or (has_titles and not _TITLES.match(text)) or _INSIDE_QUOTES.fullmatch(line):
            continue
        if is_column_list(line.split(delimiter)) or is_tag_list(line.split(delimiter)):
            return None
        is_data = _VALUE.search(_YEAR_OR_MONTH.sub("y", line)) or end == HEAD_BYTES
        # In big-endian UTF-16, the zero after a line end belongs to the next character.
        return b"" if is_data else head[: end - (end % 2 and head[end - 1 : end] == b"\0")]
    return b""
