"""The columns of a relation, for a template that loops over them although no warehouse is there to list them.

The list starts as one stand-in for all the columns. A template often treats some apart:

    {% for column in columns if column.name != 'email' %}

So a stand-in notes each test of its name, and fails it. The model is then expanded again, with one entry for `email`
and one for all the other columns, and each of them passes or fails the test for all that it stands for.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from msgspec.structs import replace

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dbt.relations import DbtRelation
from lineage_core.readers.stand_ins import NameTest, StandIn, has_stand_in
from lineage_core.readers.templates import Unknown, current_rendering
from lineage_core.readers.templates.assumptions import Basis

_MOST_TESTS = 4
"""Each test of part of a name doubles the number of stand-ins."""
_MOST_EXPANSIONS = 4
_ABOUT_THE_TYPE = frozenset(
    {"char_size", "data_type", "dtype", "fields", "is_float", "is_integer", "is_number", "is_numeric", "is_string"}
    | {"mode", "numeric_precision", "numeric_scale", "string_size"}
)
_NOT_WORKED_OUT = "A relation's columns are picked or renamed here in a way that is not worked out."
_NAME_PART = lazy_regex(r'"((?:[^"]|"")*)"|\[([^]]*)\]|([^.`\s]+)')


def table_of(relation: object) -> tuple[str, ...]:
    """The parts of a relation's name.

    >>> table_of('"a b".shop.pay'), table_of("`my-project.shop`.`pay`")
    (('a b', 'shop', 'pay'), ('my-project', 'shop', 'pay'))
    """
    if isinstance(relation, DbtRelation):
        return relation.parts
    return tuple("".join(groups).replace('""', '"') for groups in _NAME_PART.findall(str(relation)))


@dataclass
class _Distinctions:
    """What a template tells one relation's columns apart by."""

    names: dict[str, str] = field(default_factory=dict)
    """By their lower case."""
    tests: list[NameTest] = field(default_factory=list)
    is_settled: bool = False
    """The model is not expanded again, so it is too late to note anything."""

    def note_name(self, name: str) -> None:
        if name.lower() in self.names:
            return
        if self.is_settled:
            _give_up()
        else:
            self.names[name.lower()] = name

    def note_test(self, test: NameTest) -> None:
        if test in self.tests:
            return
        if self.is_settled or len(self.tests) == _MOST_TESTS:
            _give_up()
        else:
            self.tests.append(test)


def _give_up() -> None:
    current_rendering().gap(_NOT_WORKED_OUT)


class ColumnName(str):
    """The name of the columns that a stand-in covers. It answers for all of them, or notes that it cannot."""

    __slots__ = ("_noted", "stand_in")
    stand_in: StandIn
    _noted: _Distinctions

    def __new__(cls, stand_in: StandIn, noted: _Distinctions) -> ColumnName:
        """As text, it is the stand-in."""
        name = super().__new__(cls, str(stand_in))
        name.stand_in, name._noted = stand_in, noted
        return name

    def __str__(self) -> str:
        # Jinja's filters call str() first, and must still reach the methods below.
        return self

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, str) or has_stand_in(other):
            return str.__eq__(self, other) is True
        if self.stand_in.edits:
            _give_up()
        else:
            self._noted.note_name(other)
        return False

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        # It is looked up in a dict, whose keys it never gets to see.
        _give_up()
        return str.__hash__(self)

    def passes(self, kind: str, text: object) -> bool:
        """Whether the names start with, end with or contain a text, or any of a tuple of texts."""
        if isinstance(text, tuple):
            # Every choice must be noted, so none is skipped.
            outcomes = [self.passes(kind, choice) for choice in text]
            return any(outcomes)
        test = NameTest(kind, str(text).lower())
        if self.stand_in.edits:
            _give_up()
        elif test.text:
            self._noted.note_test(test)
        return not test.text or test in self.stand_in.passed

    def __contains__(self, text: object) -> bool:
        return self.passes("containing", text)

    def startswith(self, prefix: Any, *bounds: Any) -> bool:
        """As for any text."""
        return self.passes("starting", prefix)

    def endswith(self, suffix: Any, *bounds: Any) -> bool:
        """As for any text."""
        return self.passes("ending", suffix)

    def __getitem__(self, part: Any) -> str:
        if isinstance(part, slice) and part.step is None and not self.stand_in.edits:
            start, stop = part.start or 0, part.stop
            if start >= 0 and (stop is None or stop < 0):
                return self._edited(dropped=(start, -(stop or 0)))
            if start == 0 or (start < 0 and stop is None):
                return _NameEnd(self, "ending" if start else "starting")
        _give_up()
        return self

    def replace(self, old: str, new: str, count: Any = -1) -> str:
        """As for any text."""
        return self._edited(replaced=(*self.stand_in.replaced, (old, new))) if old else self

    def removeprefix(self, prefix: str) -> str:
        """As for any text."""
        return self[len(prefix) :] if self.startswith(prefix) else self

    def removesuffix(self, suffix: str) -> str:
        """As for any text."""
        return self[: -len(suffix)] if suffix and self.endswith(suffix) else self

    def _edited(self, **changes: Any) -> ColumnName:
        return ColumnName(replace(self.stand_in, **changes), self._noted)

    def _unchanged(self, *characters: Any) -> str:
        return self

    def _unfollowed(self, *arguments: Any, **named: Any) -> Any:
        _give_up()
        return (self,)

    lower = upper = casefold = title = capitalize = strip = _unchanged
    split = rsplit = _unfollowed


class _NameEnd(str):
    """The first or last characters of a name, as in `name[:3] == 'is_'`."""

    __slots__ = ("_kind", "_name")
    _name: ColumnName
    _kind: str

    def __new__(cls, name: ColumnName, kind: str) -> _NameEnd:
        end = super().__new__(cls, name)
        end._name, end._kind = name, kind
        return end

    def __str__(self) -> str:
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and self._name.passes(self._kind, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__
    lower = upper = __str__


class _OneName(str):
    """A name that the template mentions. As text it is a stand-in too, since the relation may have no such column."""

    __slots__ = ("_name", "_table")
    _name: str
    _table: tuple[str, ...]

    def __new__(cls, name: str, table: tuple[str, ...]) -> _OneName:
        one = super().__new__(cls, str(StandIn(table, (name,))))
        one._name, one._table = name, table
        return one

    def __getattribute__(self, attribute: str) -> Any:
        if attribute in ("lower", "upper", "strip"):
            return lambda: _OneName(getattr(self._name, attribute)(), self._table)
        return super().__getattribute__(attribute) if attribute.startswith("_") else getattr(self._name, attribute)

    def __str__(self) -> str:
        return self

    def __eq__(self, other: object) -> bool:
        # The letter case in which the warehouse would give the name is not known.
        other = other._name if isinstance(other, _OneName) else other
        is_same = isinstance(other, str) and str.lower(other) == self._name.lower()
        if is_same:
            current_rendering().assume(Basis.GUESSED)
        return is_same

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self._name)

    def __contains__(self, text: object) -> bool:
        return str(text).lower() in self._name.lower()

    def __getitem__(self, part: Any) -> str:
        return self._name[part]


class _UnknownType(Unknown):
    """Many dialects parse only their own types in a CAST, so it is written as one that they all have."""

    def __str__(self) -> str:
        return "varchar"


class ListedColumn:
    """What a template sees of dbt's `Column`. All but its name, such as `dtype` and `is_string()`, is unknown."""

    def __init__(self, name: str) -> None:
        self.name = self.column = self.quoted = name

    def __getattr__(self, attribute: str) -> Unknown:
        if attribute not in _ABOUT_THE_TYPE:
            raise AttributeError(attribute)
        return (_UnknownType if attribute in ("data_type", "dtype") else Unknown)(f"column.{attribute}")


class ColumnLists:
    """Makes the lists of one model, and remembers between its expansions what it tells their columns apart by."""

    def __init__(self) -> None:
        self._noted: dict[tuple[str, ...], _Distinctions] = {}
        self._used: dict[tuple[str, ...], tuple[tuple[str, ...], tuple[NameTest, ...]]] = {}
        self._expansions = 1

    def of(self, relation: object) -> list[ListedColumn]:
        """The columns of a relation."""
        return [ListedColumn(name) for name in self.names(relation)]

    def names(self, relation: object, leaving_out: tuple[str, ...] = ()) -> Iterator[str]:
        """The names of a relation's columns."""
        table = table_of(relation)
        noted = self._noted.setdefault(table, _Distinctions())
        names, tests = self._used.get(table, ((), ()))
        left_out = {name.lower() for name in leaving_out}
        kept = tuple(name for name in names if name.lower() not in left_out)
        if kept or tests:
            current_rendering().moves_columns = True
        yield from (_OneName(name, table) for name in kept)
        for outcomes in product((True, False), repeat=len(tests)):
            passed = tuple(test for test, outcome in zip(tests, outcomes, strict=True) if outcome)
            failed = tuple(test for test in tests if test not in passed)
            if _can_both_hold(passed, failed):
                yield ColumnName(StandIn(table, (), (*leaving_out, *kept), passed, failed), noted)

    def learned_more(self) -> bool:
        """Whether the last expansion made a test that its lists could not answer. The next lists then can."""
        needed = {
            table: (tuple(noted.names.values()), tuple(noted.tests))
            for table, noted in self._noted.items()
            if noted.names or noted.tests
        }
        if needed == self._used:
            return False
        self._used = needed
        self._expansions += 1
        for noted in self._noted.values():
            noted.is_settled = self._expansions >= _MOST_EXPANSIONS
        return True


def _can_both_hold(passed: tuple[NameTest, ...], failed: tuple[NameTest, ...]) -> bool:
    """No name starts with both `is_` and `has_`, or starts with `is_` and not with `i`."""
    for kind, fits in (("starting", str.startswith), ("ending", str.endswith)):
        texts = [test.text for test in passed if test.kind == kind]
        longest = max(texts, key=len, default="")
        if not all(fits(longest, text) for text in texts):
            return False
        if any(test.kind == kind and fits(longest, test.text) for test in failed):
            return False
    return True
