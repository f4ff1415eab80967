"""Parses the Tabular Model Definition Language, in which indentation says what belongs to what."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from lineage_core.model import Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.power_bi.objects import NO_BEARING, ModelObject

_QUOTED = r"'(?:[^'\n]|'')*+'"
_LINE = lazy_regex(r"(?m)^(?P<indent>[ \t]*+)(?P<code>\S(?:.*\S)?)")
_DECLARATION = lazy_regex(
    rf"""(?:ref[ \t]++)?(?P<kind>[A-Za-z]\w*+)[ \t]*+
    (?: :[ \t]*+(?P<property>.*) | (?P<name>{_QUOTED}|[^\s=':]*+)[ \t]*+(?:=[ \t]*+(?P<expression>.*))? )""",
    re.VERBOSE,
)
_STARTS_PROPERTY = lazy_regex(
    r"\w+:|(?:annotation|extendedProperty|variation)\s|(?:changedProperty|\w+Definition)\s*=|(?:kpi|is[A-Z]\w+)\Z"
)
_QUALIFIED = lazy_regex(rf"({_QUOTED}|[^.']+)\.(.+)")
_NAMES_AN_OBJECT = frozenset({"sortbycolumn", "groupbycolumn", "column", "expressionsource", "datasource"})
_NAMES_TABLE_AND_COLUMN = frozenset({"fromcolumn", "tocolumn", "basecolumn"})
_FENCE = "```"
_LEVEL = 4


class TmdlDeclaration(NamedTuple):
    """A line that declares an object or a property, with any lines of its expression. The numbers are offsets."""

    kind: str
    """In lower case. It is empty if the line is not TMDL."""
    name: str
    depth: int
    start: int
    end: int
    value: range | None = None
    is_expression: bool = False


def declarations(text: str) -> Iterator[TmdlDeclaration]:
    """Those of a text, in order, without the kinds that have no bearing and all that lies beneath them."""
    skipped_depth = None
    position = 0
    while line := _LINE.search(text, position):
        position = line.end()
        if line["code"].startswith("//"):
            continue
        declared = _declaration(text, line)
        position = declared.end
        if skipped_depth is None or declared.depth <= skipped_depth:
            skipped_depth = declared.depth if declared.kind in NO_BEARING else None
            if skipped_depth is None:
                yield declared


def _depth(line: re.Match[str]) -> int:
    return len(line["indent"].expandtabs(_LEVEL))


def _declaration(text: str, line: re.Match[str]) -> TmdlDeclaration:
    (start, end), depth = line.span("code"), _depth(line)
    match = _DECLARATION.fullmatch(text, start, end)
    if not match:
        return TmdlDeclaration("", "", depth, start, end)
    declared = TmdlDeclaration(match["kind"].lower(), unquoted(match["name"] or ""), depth, start, end)
    if match["property"] is not None:
        return declared._replace(value=range(*match.span("property")))
    if match["expression"] is None:
        return declared
    value_start = match.start("expression")
    if match["expression"] == _FENCE:
        value_start, value_end = end, text.find(_FENCE, end)
        if value_end < 0:
            return declared._replace(kind="", end=len(text))
        end = value_end + len(_FENCE)
    elif match["expression"] and declared.kind not in ("measure", "column"):
        value_end = end
    else:
        value_end = end = _end_of_expression(text, end, depth)
    code = text[value_start:value_end]
    value_start += len(code) - len(code.lstrip())
    return declared._replace(end=end, value=range(value_start, value_start + len(code.strip())), is_expression=True)


def _end_of_expression(text: str, end: int, depth: int) -> int:
    """It should stand deeper than its object's properties, but people also write it level with them."""
    while (line := _LINE.search(text, end)) and _depth(line) > depth:
        if _depth(line) <= depth + _LEVEL and _STARTS_PROPERTY.match(line["code"]):
            break
        end = line.end()
    return end


def parse_tmdl(file: MappedText) -> tuple[list[ModelObject], list[Span]]:
    """The outermost objects of a file, and the lines that are not TMDL."""
    root, unreadable = ModelObject("", "", file.span()), []
    enclosing = [(-1, root)]
    for declared in declarations(file.text):
        span = file.span(declared.start, declared.end)
        if not declared.kind:
            unreadable.append(span)
            continue
        made = ModelObject(declared.kind, declared.name, span)
        if declared.value is not None:
            made.value = file.slice(declared.value.start, declared.value.stop)
            if not declared.is_expression:
                quote = "'" if declared.kind in _NAMES_AN_OBJECT else '"'
                made.value = made.value.standing_for(unquoted(made.value.text, quote))
        while enclosing[-1][0] >= declared.depth:
            enclosing.pop()
        enclosing[-1][1].children += _with_table(made)
        for _, outer in enclosing:
            outer.span = replace(outer.span, end_line=span.end_line, end=span.end)
        enclosing.append((declared.depth, made))
    return root.children, unreadable


def _with_table(made: ModelObject) -> list[ModelObject]:
    """`fromColumn: Sales.Day` becomes the two properties that `model.bim` has for it."""
    match = _QUALIFIED.fullmatch(made.value.text) if made.value and made.kind in _NAMES_TABLE_AND_COLUMN else None
    if not match:
        return [made]
    parts = {made.kind.replace("column", "table"): match[1], made.kind: match[2]}
    return [ModelObject(kind, "", made.span, MappedText.at(made.span, unquoted(name))) for kind, name in parts.items()]


def unquoted(name: str, quote: str = "'") -> str:
    """
    >>> unquoted("'Today''s sales'")
    "Today's sales"
    """
    return name[1:-1].replace(quote * 2, quote) if len(name) > 1 and name[0] == name[-1] == quote else name
