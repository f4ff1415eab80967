"""Seeded damage to sound documents: JSON values of the wrong shape, and text that is cut and spliced."""

import copy
import re

WRONG_VALUES = (
    *(None, True, 0, -1, 1.5, 10**30, float("nan")),
    *("", " ", ".", "*", "a\0b\n", "\ud800", "9999-12-31T23:59:59-23:00", "0001-01-01T00:00:00+23:00"),
    *([], [None], [[]], ["x", 1], [{}], {}, {"x": None}, {"x": [1]}, {"": {}}),
)

_PIECE = re.compile(r"\w+|\s+|.")


def places(value, path=()):
    """The path of keys and positions to every value inside."""
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield (*path, key)
        yield from places(child, (*path, key))


def with_value(document, path, value):
    changed = holder = copy.deepcopy(document)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    return changed


def misshapen(document, chance):
    """Values near the top are few but matter most, so the depth is drawn first."""
    paths = list(places(document))
    depth = chance.choice(sorted(set(map(len, paths))))
    path = chance.choice([path for path in paths if len(path) == depth])
    return with_value(document, path, chance.choice(WRONG_VALUES))


def spliced(text, chance, signs):
    """With a few words dropped, repeated, moved, or replaced by some of the `signs` of its syntax."""
    pieces = _PIECE.findall(text)
    for _ in range(chance.randint(1, 4)):
        at, other = chance.randrange(len(pieces) + 1), chance.randrange(len(pieces) + 1)
        new = chance.choice([[], [chance.choice(signs)], [f" {chance.choice(signs)} "], pieces[other : other + 6]])
        pieces[at : at + chance.choice([0, 0, 1, 1, 5, len(pieces)])] = new
    return "".join(pieces)
