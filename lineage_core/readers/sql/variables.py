"""What each variable of a script may hold at the current point."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from lineage_core.model import ALL, Name, Space

if TYPE_CHECKING:
    from lineage_core.readers.sql.scripts.code import Code

VALUE = "value"
"""The one column of a variable that is no record."""

MOST_TEXTS = 8
_COLLECTION_METHODS = frozenset({"first", "last", "count"})


class Holder(NamedTuple):
    """An asset whose data a variable may have: one assignment to it, or the table that a trigger fires on."""

    name: Name
    is_record: bool


class Value(NamedTuple):
    holders: tuple[Holder, ...] = ()
    """None at all for a parameter or a constant, which then draws no edge."""
    texts: tuple[tuple[Code, ...], ...] = ()
    """The strings that it may be, each in pieces. None at all if that is not known."""
    fetched: tuple[tuple[Holder, ...], int] | None = None
    """The cursor and the position that it was last fetched from."""


class Variables:
    def __init__(self, routine: str = "") -> None:
        self.values: dict[str, Value] = {}
        self.blocks = {routine.rpartition(".")[2].casefold()}
        """The labels that may qualify a variable's name."""
        self._routine = routine
        self._assignments: dict[str, int] = {}

    def inside(self, routine: str) -> Variables:
        """For a routine, which sees the variables around it."""
        inner = Variables(routine)
        inner.values = dict(self.values)
        return inner

    def declare(self, name: str, value: Value | None = None) -> None:
        key = _key(name)
        self.values[key] = value or Value()
        # A whole record replaces the fields that were set one by one.
        if f"{key}." in self._assignments:
            self.values = {other: each for other, each in self.values.items() if not other.startswith(f"{key}.")}
        if "." in key:
            self._assignments.setdefault(key[: key.index(".") + 1], 0)

    def get(self, name: str) -> Value | None:
        return self.values.get(_key(name))

    def new_asset(self, name: str) -> Name:
        """Each assignment is an asset of its own, so that a use can rest on those of several branches."""
        number = self._assignments[_key(name)] = self._assignments.get(_key(name), 0) + 1
        context = (*filter(None, [self._routine]), str(number))
        return Name((name.lstrip(":"),), Space.VARIABLE, True, (context,))

    def columns(self, parts: Sequence[str]) -> list[tuple[Name, str]] | None:
        """What a name in an expression reads, if it is a variable or a field of one."""
        if not self.values:
            return None
        if len(parts) > 1 and parts[0].casefold() in self.blocks and self.get(parts[1]):
            parts = parts[1:]
        if len(parts) > 1 and (field := self.get(".".join(parts[:2]))):
            return [(holder.name, ALL if holder.is_record else VALUE) for holder in field.holders]
        if (value := self.get(parts[0])) is None:
            return None
        column = parts[1] if len(parts) > 1 and parts[1].lower() not in _COLLECTION_METHODS else ALL
        return [(holder.name, column if holder.is_record else VALUE) for holder in value.holders]

    def merge(self, branches: Iterable[dict[str, Value]]) -> None:
        """Continue from whichever of these branches was taken."""
        first, *others = branches
        merged = dict(first)
        for branch in others:
            for key, value in branch.items():
                if (known := merged.setdefault(key, value)) is not value:
                    merged[key] = _either(known, value)
        self.values = merged


def _key(name: str) -> str:
    return name.lstrip(":$").casefold()


def _either(first: Value, second: Value) -> Value:
    texts = tuple(dict.fromkeys(first.texts + second.texts)) if first.texts and second.texts else ()
    return Value(tuple(dict.fromkeys(first.holders + second.holders)), texts if len(texts) <= MOST_TEXTS else ())
