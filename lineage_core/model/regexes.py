"""Regular expressions that cost nothing until they are used."""

from __future__ import annotations

import re
from typing import AnyStr, cast


def lazy_regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    r"""As `re.compile`, but compiled on first use. It is for the constants of a module.

    The readers have hundreds of patterns, of which one run needs few, and compiling them all would take longer than
    reading a small workspace. Call the result's own methods: functions such as `re.sub` do not accept it, and a
    match's `re` is another object.

    >>> lazy_regex(r"\d+").findall("1 and 22")
    ['1', '22']
    """
    return cast("re.Pattern[AnyStr]", _LazyRegex(pattern, flags))


class _LazyRegex:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        """Python asks only for what the object lacks, so later calls go straight to the compiled pattern's method."""
        if name.startswith("_"):  # Such as the probes of `copy` and `doctest`.
            raise AttributeError(name)
        value = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, value)
        return value
