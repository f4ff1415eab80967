"""Cuts a template into stretches that can be compiled apart and rendered one after another.

Few models have the same shape as a whole, but most are made of the same few tags and blocks: `{{ ref('...') }}`,
`{% if is_incremental() %} ... {% endif %}`. Each of those is then compiled once for a whole project.
"""

from __future__ import annotations

from itertools import pairwise

from lineage_core.readers.templates.tokens import TAG_CLOSINGS, TemplateShape, TemplateTokens

_OPENING = ("if", "for")
_NEUTRAL = ("elif", "else", "do", "break", "continue")
_DEFINING = ("set", "macro", "import", "as")
_INHERITANCE = frozenset({("name", "extends"), ("name", "block")})


def stretches_of(tokens: TemplateTokens) -> list[TemplateTokens]:
    """No stretch but the last gives a name a value, so none can tell that the others are not part of it.

    >>> from jinja2 import Environment
    >>> from lineage_core.readers.templates.tokens import tokens_of
    >>> text = "a {{ b }} {% if c %}{{ d }}{% endif %} {% set e = 1 %}{{ e }}"
    >>> [text[part.ranges[1][0] : part.ranges[-1][1]] for part in stretches_of(tokens_of(Environment(), text))]
    ['a {{ b }}', ' {% if c %}{{ d }}{% endif %}', ' {% set e = 1 %}{{ e }}']
    """
    shape, ranges, strings = tokens
    cuts = [cut for cut in _cuts(shape) if cut < len(shape)] if _INHERITANCE.isdisjoint(shape) else []
    if not cuts:
        return [tokens]
    # Token 0 only marks the start, and each stretch has its own.
    return [
        TemplateTokens(
            (shape[0], *shape[start:end]),
            [ranges[0], *ranges[start:end]],
            {number - start + 1: strings[number] for number in range(start, end) if number in strings},
        )
        for start, end in pairwise([1, *cuts, len(shape)])
    ]


def _cuts(shape: TemplateShape) -> list[int]:
    """The tokens that follow an outermost tag or block, up to the first that may define a name or is not in order."""
    defined = {name for (_, word), name in pairwise(shape) if word in _DEFINING and name[0] == "name"}
    cuts, open_blocks = [], list[str]()
    for number, (kind, word) in enumerate(shape):
        if (kind, word) in defined:  # Jinja treats such a name as the template's own even above its definition.
            break
        if kind in TAG_CLOSINGS and not open_blocks:
            cuts.append(number + 1)
        elif shape[number - 1][0] != "block_begin" or word in _NEUTRAL:
            continue
        elif word in _OPENING:
            open_blocks.append(word)
        elif open_blocks and word == f"end{open_blocks[-1]}":
            open_blocks.pop()
        else:
            break
    return cuts
