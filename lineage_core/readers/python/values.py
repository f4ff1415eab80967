"""What a Python expression may be worth, as far as that can be told without running it.

`Value` lists everything that code can do to a value. Each hook has a cautious default, so a library's object overrides
only those that mean something for it.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import msgspec

from lineage_core.model import ALL, Effect, Name, Span
from lineage_core.model.secrets.keys import Promise, is_credential, looks_like_a_password, promise_of
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.placeholders import has_placeholder, revealed

if TYPE_CHECKING:
    from lineage_core.readers.python.sites import Invocation, Site

Assumptions: TypeAlias = frozenset[tuple[Hashable, int]]
"""Questions that only a run can answer, such as an `if` on an argument, each with the answer that is supposed."""

_NAMELESS = ("value", "element")


class Fetched(NamedTuple):
    """A column whose data has reached a Python variable, as through `fetchone`. It may be `ALL`."""

    asset: Name
    column: str | int
    only_decides: bool = False
    """The value is not worked out from it. It was tested or looked up, and so chose among other values."""
    tested_at: Span | None = None

    def effect(self, supplying: Effect) -> Effect:
        """Its effect on the value, given the one that it would have if it supplied that."""
        return Effect.CONDITIONAL if self.only_decides else supplying


class DataQuestion(msgspec.Struct, frozen=True, cache_hash=True):
    """A question of `Assumptions` that fetched data answers, as in `if row.state == "paid"`.

    It is hashed again at the end of every branch within, and may have hundreds of columns.
    """

    question: Hashable
    deciding: tuple[Fetched, ...]


class Value:
    """Anything that an expression gives. It never changes; what code can change in place is kept in a `Cell`."""

    label: str = "value"
    """What messages and placeholders call it."""
    data: tuple[Fetched, ...] = ()
    """The columns that a plain value was worked out from."""
    is_as_fetched: bool = False
    """It is a plain copy of its `data`."""
    binds_as_method: bool = False
    """In a class, it takes the object for its first argument, as a function does."""
    stands_for_many: bool = False
    """As an element of a list, it is all those of some kind, such as the names of a table's columns."""
    may_be_none: bool = False
    """It stands for something that a run may find to be None, as a fetched row does."""
    is_singleton: bool = False
    """It equals nothing but itself, as a class or a member of an enum does."""

    @property
    def holds_data(self) -> bool:
        """Whether any of its `data` supplies it, and does not only decide it."""
        return any(not source.only_decides for source in self.data)

    def attribute(self, name: str, site: Site) -> Value:
        """`value.name`."""
        return UnknownMember(self, name)

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        """`value.name = ...`."""

    def call(self, call: Invocation) -> Value:
        """`value(...)`."""
        return call.not_followed()

    def decorate(self, target: Value, site: Site) -> Value:
        """`@value` above a function or a class. A decorator that is not known leaves it as it is."""
        return target

    def item(self, key: Value, site: Site) -> Value:
        """`value[key]`. Several keys come as a tuple, and `a:b` as a `SliceValue`."""
        label = key.text if isinstance(key, String) and key.text.isidentifier() else self.label
        return Unknown(label, data_of([self, key]))

    def set_item(self, key: Value, value: Value, site: Site) -> None:
        """`value[key] = ...`."""

    def delete_item(self, key: Value, site: Site) -> None:
        """`del value[key]`."""

    def operator(self, symbol: str, other: Value, site: Site, *, reflected: bool = False) -> Value | None:
        """`value + other`, or `other + value` if `reflected`. None leaves it to the other side.

        `symbol` is as written: `+`, `&`, `>>`, `==`, `<`, `in`. In `a in b`, `b` is asked with `reflected`.
        `a += b` is offered as `+=` first, and then as `+`.
        """
        return None

    def unary(self, symbol: str, site: Site) -> Value:
        """`-value`, `+value`, `~value`, or `not value` where its truth is not known."""
        return Unknown(self.label, self.data)

    def truth(self) -> bool | None:
        """What `if value:` decides. With None, both branches are read."""
        return None

    def elements(self, site: Site) -> Sequence[Value] | None:
        """What a loop over it gives, or None if that is not known."""
        return None

    def any_element(self, site: Site) -> Value:
        """What stands for every element where `elements` are not known."""
        return Unknown(self.label, self.data)

    def enter(self, site: Site) -> Value:
        """What `with value as name` gives."""
        return self

    def leave(self, site: Site) -> None:
        """The end of its `with` block."""

    def join(self, other: Value, site: Site) -> Value | None:
        """One value that covers both, where branches meet at `site`. With None, both are kept in a `Choice`."""
        return None

    def decided_by(self, deciding: tuple[Fetched, ...], site: Site) -> Value:
        """It covers several values, and these columns decide which of them a run has."""
        return self

    def passed_to_unknown(self, call: Invocation) -> Value | None:
        """It is an argument of a call that is not followed. A frame answers with what that call may give."""
        return None

    def assigned(self, name: str, site: Site) -> Value:
        """What to store when it is assigned to a variable, an attribute or a key of this name."""
        return self

    def builtin(self, call: Invocation) -> Value | None:
        """It is an argument of the built-in `call.name`, such as `len`, `print`, `list`, `abs`, `round` or `max`."""
        return None

    def reordered(self, site: Site, *, by_text: bool = False) -> Value:
        """If it `stands_for_many`, what it stands for once its list is in another order, or sorted `by_text`."""
        return self

    def without(self, removed: Value, site: Site) -> Value:
        """If it `stands_for_many`, what it stands for once a value is removed from its list."""
        return self

    def settled(self, site: Site) -> Value:
        """What to keep when it is put into a list, under the conditions that are supposed there."""
        return self

    def as_text(self, site: Site) -> String | None:
        """What `str(value)` gives. With None, that is a placeholder."""
        return None

    def as_table(self, site: Site) -> Name | None:
        """For a frame: an asset with its present rows, which a query can read."""
        return None

    def narrowed(self, variable: Value, holds: bool, site: Site) -> Value | None:
        """As a condition that is not decided: what one of the variables in it is worth where it holds, or fails."""
        return None

    def arguments_for_subclass(self, call: Invocation) -> dict[str, Value]:
        """As a library's class: what it offers to the constructors of a subclass that is called in this way."""
        return {}

    def extended_by(self, owner: Value, site: Site) -> None:
        """It is what a library's class made for `owner`, an object of a subclass that was called at `site`."""

    def instance(self, label: str, site: Site) -> Value | None:
        """As an annotation: what stands for a parameter of this type, in a function that nothing calls."""
        return None


class Unknown(Value):
    """A value that only a run can tell. In a string, it shows as the placeholder `{label}`."""

    def __init__(self, label: str = "value", data: tuple[Fetched, ...] = ()) -> None:
        self.label, self.data = label, data

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        """What the object does with it is not followed."""
        site.run.loose_ends.note([value], site)

    @property
    def question(self) -> tuple[Hashable, bool]:
        """What `if value:` asks, and the answer that makes it true. Two tests with one question agree."""
        return self, True

    def decided_by(self, deciding: tuple[Fetched, ...], site: Site) -> Value:
        """They go wherever it goes."""
        return Unknown(self.label, tuple(dict.fromkeys((*self.data, *deciding))))

    def assigned(self, name: str, site: Site) -> Value:
        """A placeholder reads best under the name of the variable that holds it."""
        return Unknown(name, self.data) if type(self) is Unknown and self.label in _NAMELESS else self


class UnknownMember(Unknown):
    """An attribute that is not known, which may be a method."""

    def __init__(self, owner: Value, name: str) -> None:
        super().__init__(name, owner.data)
        self.owner = owner

    def call(self, call: Invocation) -> Value:
        """Its name and arguments may still show what it does, as in `cursor.execute("INSERT ...")`."""
        return call.site.run.call_unknown_method(self.owner, self.label, call)


class UnknownTest(Unknown):
    """The outcome of a comparison such as `mode == "full"`."""

    def __init__(self, question: Hashable, answer: bool, data: tuple[Fetched, ...] = ()) -> None:
        super().__init__("condition", data)
        self._question = question, answer

    @property
    def question(self) -> tuple[Hashable, bool]:
        """The same for every comparison of the same two values."""
        return self._question


class Constant(Value):
    """None, a truth value, a number or bytes."""

    def __init__(self, value: object, *, presumed: bool = False) -> None:
        self.value = value
        self.presumed = presumed
        """It is a default that a run may override, so it decides no branch."""

    def truth(self) -> bool | None:
        """As in Python."""
        return None if self.presumed else bool(self.value)


NONE, TRUE, FALSE = Constant(None), Constant(True), Constant(False)


class String(Value):
    """Text that knows where each character was written. Parts that are not known are disguised placeholders."""

    def __init__(self, mapped: MappedText, data: tuple[Fetched, ...] = (), *, presumed: bool = False) -> None:
        self.mapped, self.data = mapped, data
        self.presumed = presumed
        """As in `Constant`."""

    @property
    def text(self) -> str:
        """With each unknown part as `{name}`."""
        return revealed(self.mapped.text)

    @property
    def is_known(self) -> bool:
        """Whether it has no unknown part."""
        return not has_placeholder(self.mapped.text)

    def source_positions(self) -> set[int]:
        """The files that its text was written in, even where a template has included them."""
        return {piece.origin.span(piece.start, piece.end).source for piece in self.mapped.pieces}

    def assigned(self, name: str, site: Site) -> Value:
        """A credential is forgotten, so that it reaches no name, message or generated SQL."""
        return site.placeholder(Unknown(name)) if is_secret(name, self.text) else self

    def attribute(self, name: str, site: Site) -> Value:
        """A method."""
        return site.run.string_method(self, name, site) or super().attribute(name, site)

    def truth(self) -> bool | None:
        """As in Python."""
        return bool(self.mapped.text) if self.is_known and not self.presumed else None


class SliceValue(Value):
    """`start:stop:step`, with `NONE` for what is left out."""

    def __init__(self, start: Value, stop: Value, step: Value) -> None:
        self.start, self.stop, self.step = start, stop, step


class Possibility(NamedTuple):
    """One of the values of a `Choice`, and what must hold for it to be the one."""

    value: Value
    assumptions: Assumptions


class Choice(Value):
    """One of several values, after branches have met.

    The interpreter tries each in turn, so hooks and library functions meet a choice only inside a container.
    """

    def __init__(self, possibilities: Sequence[Possibility]) -> None:
        self.possibilities = tuple(possibilities)
        self.label, self.data = possibilities[0].value.label, data_of(value for value, _ in possibilities)

    def truth(self) -> bool | None:
        """Known if all its values agree."""
        truths = {value.truth() for value, _ in self.possibilities}
        return truths.pop() if len(truths) == 1 else None


def is_secret(name: str, text: str) -> bool:
    """Whether text that goes by this name is a credential. SQL about credentials is none.

    >>> is_secret("DB_PASSWORD", "hunter2"), is_secret("sort_key", "id"), is_secret("drop_secret", "DROP SECRET s")
    (True, False, False)
    """
    promise = promise_of(name)
    if promise is Promise.NONE or " " in text.strip() or "{" in text:
        return False
    return is_credential(text, promise) and (promise is not Promise.LIKELY or looks_like_a_password(text))


def alternatives(value: Value) -> list[Value]:
    """The values of a choice, or else the one value."""
    if isinstance(value, Choice):
        return list(dict.fromkeys(possibility.value for possibility in value.possibilities))
    return [value]


def data_of(values: Iterable[Value]) -> tuple[Fetched, ...]:
    """The columns that any of these values was worked out from."""
    return tuple(dict.fromkeys(column for value in values for column in value.data))


def as_deciding(data: Iterable[Fetched]) -> tuple[Fetched, ...]:
    """The columns of a condition or a key. That there is a row at all, as in `if row:`, depends on none of them."""
    return tuple(dict.fromkeys(source._replace(only_decides=True) for source in data if source.column != ALL))


def question_about(question: Hashable, data: Iterable[Fetched]) -> Hashable:
    """A question that remembers the columns which answer it, if there are any."""
    deciding = as_deciding(data)
    return DataQuestion(question, deciding) if deciding else question


@lru_cache(maxsize=16_384)
def _description(source: Fetched) -> str:
    """Columns are sorted by it wherever branches meet, and it is slow to make."""
    return repr(source)


def deciding_between(ways: Sequence[Assumptions]) -> tuple[Fetched, ...]:
    """The columns that decide which of some ways a run takes."""
    differing = frozenset.union(*ways) - frozenset.intersection(*ways)
    found = {source for question, _ in differing if isinstance(question, DataQuestion) for source in question.deciding}
    return tuple(sorted(found, key=_description))


def text_of(value: Value | None) -> str | None:
    """A string's text, if all of it is known."""
    return value.text if isinstance(value, String) and value.is_known else None


def integer_of(value: Value | None) -> int | None:
    """The whole number that a value is, if it is one."""
    return value.value if isinstance(value, Constant) and isinstance(value.value, int) else None


def is_none(value: Value | None) -> bool:
    """Whether an argument is missing or is Python's None."""
    return value is None or (isinstance(value, Constant) and value.value is None)


def key_of(value: Value) -> Hashable:
    """What two values have in common if they are certainly equal."""
    if isinstance(value, String):
        return value.mapped.text
    return value.value if isinstance(value, Constant) else value
