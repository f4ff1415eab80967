"""Tables of WORK that are numbered by a loop whose end is unknown: `arm&i`, `arm&s` and `arm1` may all be one."""

from __future__ import annotations

import re
from collections import defaultdict

from msgspec.structs import replace

from lineage_core.model import Mode, Name, Operation, Space, Span, Write
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.plans import Plan
from lineage_core.readers.sas.libraries import WORK
from lineage_core.readers.sas.macros.symbols import Symbols
from lineage_core.readers.sas.tables import Key, Tables, key_of

_REFERENCE = lazy_regex(r"&(\w+)")
_RANGE = lazy_regex(r"(\w*?)\d+-\1[&%].*")
_NUMBER = lazy_regex(r"[\d#]+")


class LoopNames:
    """Links the tables by the shapes of their names, with `#` for each index: `arm&i` has the shape `arm#`."""

    def __init__(self, tables: Tables, symbols: Symbols) -> None:
        self._tables, self._symbols = tables, symbols
        self._families: dict[str, dict[Key, tuple[Name, str]]] = defaultdict(dict)
        """The tables with their shapes, by what is left of a shape without its numbers."""
        self._gathered_at: dict[Key, int] = {}

    def is_numbered(self, name: Name) -> bool:
        """Whether it has unknown parts, and each is a loop's index or the end of a range."""
        return "#" in self._shape(name)[0]

    def _shape(self, name: Name) -> tuple[str, int]:
        """A name's shape, and how many operations came before its innermost loop. Only tables of WORK have a shape."""
        if not name.temporary or name.space is not Space.TABLE or name.parts[0] != WORK:
            return "", 0
        member, starts = name.parts[-1].lower(), [0]
        if "&" not in member and "%" not in member:
            return ("" if "#" in member else member), 0
        if numbered := _RANGE.fullmatch(member):
            return f"{numbered[1]}#", len(self._tables.operations)

        def masked(reference: re.Match[str]) -> str:
            index = self._symbols.index_starting(reference[1])
            if index is None:
                return reference[0]
            starts.append(self._symbols.indexes[index])
            return f"#{reference[1].removeprefix(index)}"

        shape = _REFERENCE.sub(masked, member)
        return shape if re.fullmatch(r"\w[\w#]*", shape) else "", max(starts)

    def note_writes(self, operation: Operation) -> None:
        """Remember the tables that an operation fills, for `gather` to find."""
        for write in operation.outputs:
            if write.mode is not Mode.DROP and (shape := self._shape(write.name)[0]):
                self._families[_NUMBER.sub("#", shape)][key_of(write.name)] = write.name, shape

    def gather(self, name: Name, span: Span) -> None:
        """Before a table is read, let it take in those that may be the same table under another index."""
        shape, loop_start = self._shape(name)
        if not shape or (not self._symbols.has_looped and "#" not in shape):
            return
        tables, key = self._tables, key_of(name)
        exists, family = tables.exists(name), self._families.get(_NUMBER.sub("#", shape), {})
        own = tables.written_at(name) if exists else 0
        if "#" in shape and own > loop_start:
            return
        since = self._gathered_at.get(key, 0) if exists and "#" in shape else own
        others = [
            other
            for other_key, (other, its_shape) in family.items()
            if other_key != key
            and _may_be_same(shape, its_shape)
            and tables.written_at(other) > since
            and tables.exists(other)
        ]
        if others:
            plan = Plan(span)
            scope = plan.by_name([plan.copy_of(plan.read(other), implicit=True) for other in others])
            plan.writes.append(Write(name, Mode.REPLACE, scope=scope, conditional=exists))
            tables.add(replace(plan.operation("same_table"), inferred=True))
            self._gathered_at[key] = len(tables.operations)


def _may_be_same(first: str, second: str) -> bool:
    """
    >>> _may_be_same("t#_1", "t2_#"), _may_be_same("t#_1", "t#_2")
    (True, False)
    """
    return ("#" in first or "#" in second) and all(
        _covers(ours, theirs) or _covers(theirs, ours)
        for ours, theirs in zip(_NUMBER.findall(first), _NUMBER.findall(second), strict=True)
    )


def _covers(shape: str, number: str) -> bool:
    if "#" not in shape:
        return shape == number
    return number.startswith(shape.partition("#")[0]) and number.endswith(shape.rpartition("#")[2])
