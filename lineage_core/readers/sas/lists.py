"""Lists of variables and of datasets: names, numbered ranges, prefixes, ranges by position, and types."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lineage_core.model import Match, Pattern
from lineage_core.model.plan import CHARACTER, NUMERIC
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.sas import tokens as t

MOST_NUMBERED = 5_000

EVERY_VARIABLE = Pattern(Match.PREFIX, "")
_KEYWORDS = {
    "_all_": EVERY_VARIABLE,
    "_numeric_": Pattern(Match.TYPE, NUMERIC),
    "_character_": Pattern(Match.TYPE, CHARACTER),
    "_char_": Pattern(Match.TYPE, CHARACTER),
}
_NUMBERED = lazy_regex(r"(.*?)(\d{1,9})")


def numbered(first: str, last: str) -> list[str] | None:
    """The names in a range such as `x1-x3`, or None if these two make no range of a bearable size.

    >>> numbered("x08", "x10")
    ['x08', 'x09', 'x10']
    """
    low, high = _NUMBERED.fullmatch(first), _NUMBERED.fullmatch(last)
    if not low or not high or low[1].lower() != high[1].lower() or abs(int(high[2]) - int(low[2])) > MOST_NUMBERED:
        return None
    step, width = 1 if int(low[2]) <= int(high[2]) else -1, min(len(low[2]), len(high[2]))
    return [f"{low[1]}{number:0{width}}" for number in range(int(low[2]), int(high[2]) + step, step)]


def variable_list(tokens: t.Tokens) -> Iterator[str | Pattern]:
    """The names in a list, with a pattern for each part that needs a layout. Lengths and the like are passed over."""
    index = 0
    while index < len(tokens):
        token, sign, after = tokens[index], t.key_at(tokens, index + 1), tokens[index + 2 : index + 5]
        index += 1
        if token.kind != t.NAME:
            continue
        if sign == ":":
            yield Pattern(Match.PREFIX, token.name)
        elif sign == "--" and after:
            yield Pattern(Match.RANGE, token.name, after[0].name)
            index += 2
        elif sign == "-" and len(after) == 3 and after[0].key in (NUMERIC, CHARACTER, "char") and after[1].key == "-":
            yield Pattern(Match.RANGE, token.name, after[2].name)
            index += 4
        elif sign == "-" and after and after[0].kind == t.NAME:
            names = numbered(token.name, after[0].name)
            if names:
                yield from names
            else:
                yield Pattern(Match.PREFIX, token.name.rstrip("0123456789"))
            index += 2
        else:
            yield _KEYWORDS.get(token.key, token.name)


def names_in(tokens: t.Tokens) -> list[str]:
    """The variables of a list that can be named without a layout or a run.

    >>> names_in(t.tokenize("id x1-x3 visit:"))
    ['id', 'x1', 'x2', 'x3']
    """
    return [item for item in variable_list(tokens) if isinstance(item, str) and not has_placeholder(item)]


def as_pattern(item: str | Pattern) -> Pattern:
    """A name with an unknown part may be any that starts as it does."""
    if isinstance(item, Pattern):
        return item
    if has_placeholder(item):
        return Pattern(Match.PREFIX, re.split("[\ue000-\ue07f]", item)[0])
    return Pattern(Match.NAME, item)


def renamings(tokens: t.Tokens) -> list[tuple[str, str]]:
    """The old and new names in a RENAME list.

    >>> renamings(t.tokenize("a=b x1-x2=y1-y2"))
    [('a', 'b'), ('x1', 'y1'), ('x2', 'y2')]
    """
    pairs: list[tuple[str, str]] = []
    for at in (index for index, token in enumerate(tokens) if token.key == "=" and index):
        old = tokens[at - 3 if t.key_at(tokens, at - 2) == "-" else at - 1 : at]
        new = tokens[at + 1 : at + 4 if t.key_at(tokens, at + 2) == "-" else at + 2]
        pairs += zip(names_in(old), names_in(new), strict=False)
    return pairs
