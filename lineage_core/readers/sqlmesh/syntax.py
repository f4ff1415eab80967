"""The parts of a SQLMesh file: its statements, the properties of a header, and the items of a list."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sql.scripts.text.sql_text import SqlText

_JINJA_START = lazy_regex(r"\bJINJA_(QUERY|STATEMENT)_BEGIN\s*;")
_JINJA_END = lazy_regex(r"(?i)\bJINJA_END\b\s*;?|\Z")
_HEADER = lazy_regex(r"(MODEL|AUDIT|METRIC)\s*\(")
_VIRTUAL_MARK = lazy_regex(r"ON_VIRTUAL_UPDATE_(?:BEGIN|END)")
_BRACKET_OR_COMMA = lazy_regex(r"[][(){},]")
_LIST = lazy_regex(r"(?:ARRAY\s*)?[\[(]")
_KEY = lazy_regex(r'\w+|"_*"')
_CALL = lazy_regex(r"([\w.]+)\s*(\()?")
_KEYWORD_ARGUMENT = lazy_regex(r"(\w+)\s*:=")

Properties = dict[str, SqlText]
"""By name in lower case."""


class MeshStatement(NamedTuple):
    """A statement, or a block of Jinja."""

    code: SqlText
    """Of a header, what is between its brackets."""
    form: str = ""
    """`MODEL`, `AUDIT` or `METRIC` for a header, and `QUERY` or `STATEMENT` for Jinja."""


def statements_of(file: SqlText) -> Iterator[MeshStatement]:
    """In the order in which they are written."""
    while start := _JINJA_START.search(file.mask):
        yield from _plain_statements(file.raw(0, start.start()))
        # Jinja has quotes of its own, so the mask cannot be trusted to show where it ends.
        end = next(_JINJA_END.finditer(file.text, start.end()))
        yield MeshStatement(file.raw(start.end(), end.start()), start[1])
        file = file.raw(end.end())
    yield from _plain_statements(file)


def _plain_statements(code: SqlText) -> Iterator[MeshStatement]:
    start = 0
    for end in re.finditer(r";|\Z", code.mask):
        statement, start = code.cut(start, end.start()), end.end()
        if header := _HEADER.match(statement.mask):
            close = closing_bracket(statement.mask, header.end() - 1)
            yield MeshStatement(statement.cut(header.end(), close), header[1])
            statement = statement.cut(close + 1)
        if statement and not _VIRTUAL_MARK.fullmatch(statement.mask):
            yield MeshStatement(statement)


def closing_bracket(mask: str, opening: int) -> int:
    """The offset of the bracket that closes the one at `opening`, or the end of the text.

    >>> closing_bracket("f([a], (b)) + c", 1)
    10
    """
    depth = 0
    for sign in _BRACKET_OR_COMMA.finditer(mask, opening):
        if sign[0] in "([{":
            depth += 1
        elif sign[0] != ",":
            depth -= 1
        if not depth:
            return sign.start()
    return len(mask)


def separated(code: SqlText) -> list[SqlText]:
    """The parts between the commas that stand outside brackets of any kind. Empty parts are left out."""
    parts, start, position = [], 0, 0
    while sign := _BRACKET_OR_COMMA.search(code.mask, position):
        position = sign.end()
        if sign[0] in "([{":
            position = closing_bracket(code.mask, sign.start())
        elif sign[0] == ",":
            parts.append(code.cut(start, sign.start()))
            start = position
    return [part for part in (*parts, code.cut(start)) if part]


def items_of(code: SqlText) -> list[SqlText]:
    """The items of `[a, b]`, of `(a, b)` or of `a, b`."""
    code = code.cut(0)
    opening = _LIST.match(code.mask)
    if opening and closing_bracket(code.mask, opening.end() - 1) == len(code.text) - 1:
        code = code.cut(opening.end(), -1)
    return separated(code)


def properties_of(code: SqlText) -> Properties:
    """Those of `name a.b, kind FULL`. An `=` or `:=` after a name is left out, and so is a name with no value."""
    properties = {}
    for part in separated(code):
        if key := _KEY.match(part.mask):
            value = part.cut(key.end())
            sign = re.match(":?=", value.mask)
            properties[part.group(key).name()[0].lower()] = value.cut(sign.end()) if sign else value
    return {name: value for name, value in properties.items() if value}


def named_part(code: SqlText) -> tuple[str, SqlText]:
    """Of `SEED (path 'a.csv')` or of `FULL`, the name in lower case and what the brackets hold."""
    call = _CALL.match(code.mask)
    if call is None:
        return "", code.cut(0, 0)
    inside = code.cut(call.end(), closing_bracket(code.mask, call.end() - 1)) if call[2] else code.cut(0, 0)
    return call[1].lower(), inside


def keyword_of(argument: SqlText) -> tuple[str, SqlText]:
    """Of `prefix := 'a'`, the name in lower case and the value. The name is empty for a plain argument."""
    keyword = _KEYWORD_ARGUMENT.match(argument.mask)
    return (keyword[1].lower(), argument.cut(keyword.end())) if keyword else ("", argument)


def plain_value(code: SqlText) -> str:
    """What a string, a name or a number says, without quotes."""
    code = code.cut(0)
    if code.mask.startswith('"'):
        return ".".join(code.name())
    return code.value() if re.fullmatch(r"\w?'_*'", code.mask) else code.bare
