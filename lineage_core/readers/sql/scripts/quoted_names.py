"""Finds the names whose quotes keep their letter case, so that the rest of the reader can take names as plain text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.placeholders import revealed
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sql.spellings import Spellings

_QUOTED_NAME = lazy_regex(r'"_+"')
_QUOTED_IN_STRING = lazy_regex(r"""(?<=['.])"(\w+)"(?=['.])""")
_NAMING_STRING = lazy_regex(r"(?P<start>\b(?:IDENTIFIER\s*\(|SET\s+\w+\s*=)\s*)(?P<text>'_+')")
_WORD = lazy_regex(r"""(?<![\w"'$#])[A-Z_][\w$#]*""")


@contextmanager
def with_quoted_names(spellings: Spellings, code: SqlText) -> Iterator[SqlText]:
    """Read the code that this gives. Where PostgreSQL's has `Orders` as well as `"Orders"`, the first is `orders`."""
    outer = spellings.in_quotes
    if spellings.quotes_keep_case and '"' in code.text:
        spellings.in_quotes |= {name for name in _quoted_names(code) if spellings.columns.stored(name) != name}
    try:
        yield _without_lookalikes(spellings, code) if spellings.in_quotes else code
    finally:
        spellings.in_quotes = outer


def _quoted_names(code: SqlText) -> list[str]:
    """A placeholder's own spelling says nothing of the value that it will get."""
    inside = (code.text[match.start() + 1 : match.end() - 1] for match in _QUOTED_NAME.finditer(code.mask))
    names = [*(name.replace('""', '"') for name in inside), *_QUOTED_IN_STRING.findall(code.bare)]
    return [name for name in names if revealed(name) == name]


def _with_named_strings(code: SqlText) -> str:
    """The mask, but with the strings shown that may be names, as in `IDENTIFIER('orders')`."""
    if "IDENTIFIER" not in code.mask:
        return code.mask

    def shown(match: re.Match[str]) -> str:
        inside = code.text[match.start("text") + 1 : match.end() - 1]
        return f"{match['start']} {inside.encode('ascii', 'replace').upper().decode()} "

    return _NAMING_STRING.sub(shown, code.mask)


def _without_lookalikes(spellings: Spellings, code: SqlText) -> SqlText:
    """The text keeps its length and its origins, so every span stays as it is."""
    parts, done = list[str](), 0
    for word in _WORD.finditer(_with_named_strings(code)):
        written = code.text[word.start() : word.end()]
        if written in spellings.in_quotes:
            parts += code.text[done : word.start()], spellings.columns.stored(written)
            done = word.end()
    if not parts:
        return code
    text, pieces, start = "".join([*parts, code.text[done:]]), [], 0
    for piece in code.mapped.pieces:
        pieces.append(replace(piece, text=text[start : start + len(piece.text)]))
        start += len(piece.text)
    return SqlText(MappedText(pieces, code.mapped.shown), code.masker)
