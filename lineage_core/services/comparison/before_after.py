"""One thing for each side of a comparison."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")
U = TypeVar("U")
V = TypeVar("V")


class BeforeAfter(NamedTuple, Generic[T]):
    before: T
    after: T

    def map(self, make: Callable[[T], U]) -> BeforeAfter[U]:
        return BeforeAfter(make(self.before), make(self.after))

    def map_with(self, other: BeforeAfter[U], make: Callable[[T, U], V]) -> BeforeAfter[V]:
        """`make` is given what each pair has for the same side."""
        return BeforeAfter(make(self.before, other.before), make(self.after, other.after))

    def against(self, make: Callable[[T, T], U]) -> BeforeAfter[U]:
        """`make` is given each side, then the opposite one."""
        return BeforeAfter(make(self.before, self.after), make(self.after, self.before))
