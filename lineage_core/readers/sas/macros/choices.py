"""A value that is one of two, because an unknown %IF set it. A mark stands for it until a statement uses it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lineage_core.model import Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sas.deciders import Deciders, joined
from lineage_core.readers.sas.macros.symbols import unknown

_MOST_VALUES = 6
_OPENING = "\ue001"
_MARK = lazy_regex(f"{_OPENING}(\\d{{1,9}})\ue002")


class MacroChoice(NamedTuple):
    """The values that the two sides of an unknown condition gave."""

    written: str
    """What to show where the values cannot be followed."""
    fork: int
    """The number of the test. Choices with the same number take the same side."""
    condition: Span
    values: tuple[str, ...]
    deciders: Deciders = ()
    size: int = 0
    """How many texts it may give, with the choices inside its values."""


class Choices:
    """The choices of one program, by the marks that stand for them in macro text."""

    def __init__(self) -> None:
        self._made: dict[str, MacroChoice] = {}

    def mark(self, choice: MacroChoice) -> str:
        """Text that stands for the choice: its one value if both are the same, and an unknown if it has too many."""
        if len(set(choice.values)) == 1:
            return choice.values[0]
        size = sum(map(self._size, choice.values))
        if size > _MOST_VALUES or any(";" in value or "\ue13b" in value for value in choice.values):
            return unknown(choice.written)
        mark = f"{_OPENING}{len(self._made)}\ue002"
        self._made[mark] = choice._replace(size=size)
        return mark

    def _size(self, text: str) -> int:
        size = 1
        for mark in _MARK.finditer(text):
            if mark[0] in self._made:
                size *= self._made[mark[0]].size
        return size

    def split(self, text: str) -> tuple[str, MacroChoice, str] | None:
        """The text before the first choice, that choice, and the text after it. None if there is no choice."""
        found = _MARK.search(text) if _OPENING in text else None
        choice = found and self._made.get(found[0])
        return (text[: found.start()], choice, text[found.end() :]) if found and choice else None

    def deciders_in(self, text: str) -> Deciders:
        """The data behind the choices in a text, and behind those inside their values."""
        choices = [self._made[mark[0]] for mark in _MARK.finditer(text) if mark[0] in self._made]
        return joined(
            *(found for choice in choices for found in (choice.deciders, *map(self.deciders_in, choice.values)))
        )

    def plain(self, text: str) -> str:
        """The text with an unknown value in the place of each choice."""
        if _OPENING not in text:
            return text
        return _MARK.sub(lambda mark: unknown(self._made[mark[0]].written) if mark[0] in self._made else "", text)

    def apply(self, function: Callable[[Sequence[str]], str], arguments: Sequence[str]) -> str:
        """The function's result for each value of the choices in its arguments, as a choice again."""
        text = "".join(arguments)
        parts = self.split(text)
        if parts is None:
            return function(arguments)
        if self._size(text) > _MOST_VALUES:
            return function(list(map(self.plain, arguments)))
        choice = parts[1]
        results = [self.apply(function, [self._on(choice.fork, side, given) for given in arguments]) for side in (0, 1)]
        return self.mark(choice._replace(values=tuple(results)))

    def _on(self, fork: int, side: int, text: str) -> str:
        def settled(mark: re.Match[str]) -> str:
            choice = self._made.get(mark[0])
            return choice.values[side] if choice and choice.fork == fork else mark[0]

        return _MARK.sub(settled, text)
