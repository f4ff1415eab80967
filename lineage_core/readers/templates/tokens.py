"""Splits a template into its shape and its content.

Compiling takes most of the time, and a project's templates are much alike once their SQL and their strings are taken
out: `... {{ ref('...') }} ...`. So only the shape is compiled, and all templates of one shape share the code.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from jinja2 import Environment, TemplateSyntaxError
from jinja2.lexer import ignored_tokens

from lineage_core.readers.template_tags import without_lookalikes

TemplateShape: TypeAlias = tuple[tuple[str, str], ...]
"""The kind and the text of each token. A token's position here is its number."""

ANY_STRING = "?"
"""In a shape, the value of a string that is looked up by its token's number."""

TAG_OPENINGS = ("variable_begin", "block_begin")
TAG_CLOSINGS = ("variable_end", "block_end")
_WITHOUT_TEXT = frozenset({"data", "raw_begin", "raw_end", *TAG_OPENINGS, *TAG_CLOSINGS})


class TemplateTokens(NamedTuple):
    """A template's shape, and by the number of each token what the shape leaves out."""

    shape: TemplateShape
    ranges: list[tuple[int, int]]
    strings: dict[int, str]


def tokens_of(environment: Environment, text: str) -> TemplateTokens:
    """Raises `TemplateSyntaxError`, whose `lineno` is then an offset in the text."""
    text = without_lookalikes(text).replace("\r", " ")
    shape, ranges, strings, end = [("initial", "")], [(0, 0)], {}, 0
    try:
        for _, kind, value in environment.lexer.tokeniter(text, None):
            # Only white space that a tag strips is missing between two tokens.
            start = text.index(value, end)
            end = start + len(value)
            if kind in ignored_tokens:
                continue
            if kind == "string":
                strings[len(shape)] = _value_of(environment, value)
            ranges.append((start, start + len(value.rstrip()) if kind in TAG_CLOSINGS else end))
            shape.append((kind, kind if kind in _WITHOUT_TEXT else value))
    except TemplateSyntaxError as error:
        error.lineno = ranges[-1][0]
        raise
    for number in strings:
        # The parser joins strings that stand side by side, and an include is labelled with its path.
        if number - 1 not in strings and number + 1 not in strings and shape[number - 1] != ("name", "include"):
            shape[number] = "string", repr(ANY_STRING)
    return TemplateTokens(tuple(shape), ranges, strings)


def _value_of(environment: Environment, string: str) -> str:
    """What a string in quotes says. Few have an escape for Jinja to decode."""
    return next(environment.lexer.wrap([(0, "string", string)])).value if "\\" in string else string[1:-1]
