"""An array is a list of other names for variables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from lineage_core.model import Match, Pattern
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.sas import lists
from lineage_core.readers.sas import tokens as t


@dataclass(frozen=True)
class Array:
    members: Sequence[str | Pattern]
    dimensions: Sequence[range] = ()
    """Empty where it is not known which member stands at which index."""
    is_temporary: bool = False
    implicit_index: str = "_i_"

    def bound(self, function: str) -> int | None:
        if not self.dimensions:
            return None
        first = self.dimensions[0]
        return {"dim": len(first), "lbound": first[0], "hbound": first[-1]}[function]

    def member(self, index: Sequence[int | None]) -> str | Pattern | None:
        position = 0
        if len(index) != len(self.dimensions) or not index:
            return None
        for value, dimension in zip(index, self.dimensions, strict=True):
            if value is None or value not in dimension:
                return None
            position = position * len(dimension) + dimension.index(value)
        return self.members[position]


def array_from(tokens: t.Tokens) -> Array:
    """What follows the word ARRAY."""
    name, end = tokens[0].name, t.closing(tokens, 1) if t.is_bracket(tokens, 1) else 0
    sizes, rest = t.split(tokens[2:end]), tokens[end + 1 :]
    rest = rest[: t.find(rest, "(")]
    dimensions = [_dimension(each) for each in sizes]
    known = [each for each in dimensions if each] if all(dimensions) else []
    count = prod(map(len, known)) if known else 0
    if any(token.key == "_temporary_" for token in rest):
        is_small = 0 < count <= lists.MOST_NUMBERED // 10
        return Array([f"{name}[{n}]" for n in range(1, count + 1 if is_small else 2)], known if is_small else [], True)
    members: list[str | Pattern] = [
        lists.as_pattern(m) if has_placeholder(str(m)) else m for m in lists.variable_list(rest)
    ]
    if not members:
        numbered = lists.numbered(f"{name}1", f"{name}{count}") if count and not name[-1].isdigit() else None
        members += (
            numbered
            or [f"{name}{n}" for n in range(1, min(count, lists.MOST_NUMBERED) + 1)]
            or [Pattern(Match.PREFIX, name)]
        )
    if not all(isinstance(member, str) for member in members):
        return Array(members)
    index = sizes[0][0].key if len(sizes) == 1 and sizes[0][0].kind == t.NAME else "_i_"
    if count != len(members):
        known = [range(1, len(members) + 1)] if len(sizes) < 2 else []
    return Array(members, known, False, index)


def _dimension(tokens: t.Tokens) -> range | None:
    bounds = ["".join(token.text for token in side) for side in t.split(tokens, ":")]
    if not bounds or not all(bound.removeprefix("-").isdecimal() and len(bound) < 10 for bound in bounds):
        return None
    return range(int(bounds[0]) if len(bounds) == 2 else 1, int(bounds[-1]) + 1)
