"""Finds the named blocks of a file without compiling it, so that a fault in one block costs no other."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText

_TAG = lazy_regex(
    r"""\{\#.*?(?:\#\}|\Z)
    |\{%[-+]?\s*raw\s*[-+]?%\}.*?(?:\{%[-+]?\s*endraw\s*[-+]?%\}|\Z)
    |\{\{(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|(?!\}\}).)*+
    |\{%[-+]?\s*+(?P<tag>\w++)\s*+(?P<name>\w*+)(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|(?!%\}).)*+(?:%\})?""",
    re.DOTALL | re.VERBOSE,
)


class TemplateBlock(NamedTuple):
    """`{% tag name ... %} body {% endtag %}`."""

    tag: str
    name: str
    whole: MappedText
    body: MappedText


def blocks_in(file: MappedText, *tags: str) -> list[TemplateBlock]:
    """The outermost blocks with any of these tags, which need not be Jinja's own.

    >>> from lineage_core.model.text import Text
    >>> (block,) = blocks_in(MappedText.of(Text("{% snapshot daily %}SELECT 1{% endsnapshot %}")), "snapshot")
    >>> block.name, block.body.text
    ('daily', 'SELECT 1')
    """
    return [
        TemplateBlock(
            opening["tag"],
            opening["name"],
            file.slice(opening.start(), closing.end()),
            file.slice(opening.end(), closing.start()),
        )
        for opening, closing in _tag_pairs(file.text, tags)
    ]


@lru_cache(maxsize=2048)
def _tag_pairs(text: str, tags: tuple[str, ...]) -> list[tuple[re.Match[str], re.Match[str]]]:
    pairs, opened = [], list[re.Match[str]]()
    for match in _TAG.finditer(text):
        if match["tag"] in tags:
            opened.append(match)
        elif opened and match["tag"] == f"end{opened[-1]['tag']}":
            opening = opened.pop()
            if not opened:
                pairs.append((opening, match))
    return pairs
