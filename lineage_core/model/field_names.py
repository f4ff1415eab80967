"""Which field of a struct a step of a path picks."""

from __future__ import annotations

import re
from collections.abc import Sequence

from lineage_core.model.names import Fold
from lineage_core.model.plan import NTH_FIELD
from lineage_core.model.regexes import lazy_regex

_BY_POSITION = lazy_regex(rf"{NTH_FIELD}([1-9][0-9]{{0,5}})", re.IGNORECASE)
_ENGINES_OWN = lazy_regex(r"(?:f|col)([1-9][0-9]{0,5})", re.IGNORECASE)


def field_position(step: str) -> int | None:
    """The position, counted from 0, that a step picks by its number. None if it is an ordinary name."""
    numbered = _BY_POSITION.fullmatch(step)
    return int(numbered[1]) - 1 if numbered else None


def field_at(names: Sequence[str], step: str, fold: Fold) -> int | None:
    """The position of the field that a step picks, if any. Engines call a field with no name `f2` or `col2`.

    >>> field_at(["a", "B"], "b", str.lower), field_at(["a", "b"], "_field_2", str.lower)
    (1, 1)
    >>> field_at(["a", "_field_2"], "f2", str.lower), field_at(["a", "b"], "f2", str.lower)
    (1, None)
    """
    keys = [fold(name) for name in names]
    engines_own = _ENGINES_OWN.fullmatch(step)
    for key in (step, f"{NTH_FIELD}{engines_own[1]}") if engines_own else (step,):
        if fold(key) in keys:
            return keys.index(fold(key))
    position = field_position(step)
    return position if position is not None and position < len(names) else None
