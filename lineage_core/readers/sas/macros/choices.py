"""A value that is one of two, because an unknown %IF set it. A mark stands for it until a statement uses it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from lineage_core.model import Span
from lineage_core.readers.sas.deciders import Deciders, joined
from lineage_core.readers.sas.macros.symbols import unknown

MOST_VALUES = 6
_OPENING = "\ue001"
_MARK = re.compile(f"{_OPENING}(\\d{{1,9}})\ue002")


class Choice(NamedTuple):
    written: str
    """What to show where the values cannot be followed."""
    fork: int
    condition: Span
    values: tuple[str, ...]
    deciders: Deciders = ()
    size: int = 0


class Choices:
    def __init__(self) -> None:
        self._made: dict[str, Choice] = {}

    def mark(self, choice: Choice) -> str:
        if len(set(choice.values)) == 1:
            return choice.values[0]
        size = sum(map(self._size, choice.values))
        if size > MOST_VALUES or any(";" in value or "\ue13b" in value for value in choice.values):
            return unknown(choice.written)
        mark = f"{_OPENING}{len(self._made)}\ue002"
        self._made[mark] = choice._replace(size=size)
        return mark

    def _size(self, text: str) -> int:
        size = 1
        for found in _MARK.finditer(text) if _OPENING in text else ():
            size *= self._made[found[0]].size if found[0] in self._made else 1
        return size

    def split(self, text: str) -> tuple[str, Choice, str] | None:
        """Around the first choice."""
        found = _MARK.search(text) if _OPENING in text else None
        choice = found and self._made.get(found[0])
        return (text[: found.start()], choice, text[found.end() :]) if found and choice else None

    def deciders_in(self, text: str) -> Deciders:
        choices = [self._made[mark[0]] for mark in _MARK.finditer(text) if mark[0] in self._made]
        return joined(*(found for each in choices for found in (each.deciders, *map(self.deciders_in, each.values))))

    def plain(self, text: str) -> str:
        """With each choice as a mere unknown."""
        if _OPENING not in text:
            return text
        return _MARK.sub(lambda mark: unknown(self._made[mark[0]].written) if mark[0] in self._made else "", text)

    def apply(self, function: Callable[[Sequence[str]], str], arguments: Sequence[str]) -> str:
        """The function's result for each value of the choices in its arguments, as a choice again."""
        joined = "".join(arguments)
        if (parts := self.split(joined)) is None:
            return function(arguments)
        if self._size(joined) > MOST_VALUES:
            return function(list(map(self.plain, arguments)))
        choice = parts[1]
        results = (self.apply(function, [self._on(choice.fork, side, each) for each in arguments]) for side in (0, 1))
        return self.mark(choice._replace(values=tuple(results)))

    def _on(self, fork: int, side: int, text: str) -> str:
        def settled(mark: re.Match[str]) -> str:
            choice = self._made.get(mark[0])
            return choice.values[side] if choice and choice.fork == fork else mark[0]

        return _MARK.sub(settled, text)
