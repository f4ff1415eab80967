"""What each variable of a script may hold at the current point."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from lineage_core.model import ALL, Name, Space
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.routines import VALUE
from lineage_core.readers.branches import merged
from lineage_core.readers.placeholders import revealed

if TYPE_CHECKING:
    from lineage_core.readers.sql.scripts.text.sql_text import SqlText

MOST_TEXTS = 8
"""A variable that may be more strings than this counts as unknown text."""
_COLLECTION_METHODS = frozenset({"first", "last", "count"})
_SCALAR_TYPE = lazy_regex(
    r"\s*(?:CONSTANT\s+)?(?:.*%TYPE|N?(?:VAR)?CHAR(?:2|ACTER)?|(?:BIG|SMALL|TINY|MEDIUM|BYTE)?INT\d*|(?:\w+_)?INTEGER"
    r"|(?:BIG)?NUMERIC|NUMBER|DEC|DECIMAL|FLOAT\d*|REAL|DOUBLE|(?:SMALL)?MONEY|DATE|(?:SMALL)?DATETIME\w*|TIME(?:TZ)?"
    r"|TIMESTAMP\w*|INTERVAL|\w*TEXT|STRING|BOOL|BOOLEAN|BIT|BYTE[AS]|(?:VAR)?BINARY|N?[BC]LOB|RAW|UUID|JSONB?|XML"
    r"|UNIQUEIDENTIFIER|SYSNAME|VARIANT|VOID|OID|NAME|REGCLASS)\b"
)


def is_scalar_type(declared: str) -> bool:
    """Whether a type, in upper case, is one that has no fields.

    >>> is_scalar_type("VARCHAR2(10)"), is_scalar_type("ORDERS.ID%TYPE"), is_scalar_type("ORDERS%ROWTYPE")
    (True, True, False)
    """
    return bool(_SCALAR_TYPE.match(declared))


class Holder(NamedTuple):
    """An asset whose data a variable may have: one assignment to it, or the table that a trigger fires on."""

    name: Name
    is_record: bool


class VariableValue(NamedTuple):
    """What one variable may hold. After branches, that is what any of them gave it."""

    holders: tuple[Holder, ...] = ()
    """Where its data may come from. A parameter or a constant has no holder, and so draws no edge."""
    texts: tuple[tuple[SqlText, ...], ...] = ()
    """The strings that it may be, each in pieces. It is empty if they are not known."""
    fetched: tuple[tuple[Holder, ...], int] | None = None
    """The cursor and the position that it was last fetched from."""
    partial: bool = False
    """For a field: it may still hold what its record was given as a whole."""

    def also(self, holders: Iterable[Holder]) -> VariableValue:
        """This value, which may also come from other holders."""
        return self._replace(holders=tuple(dict.fromkeys((*self.holders, *holders))), fetched=None)


class DeclaredCursor(NamedTuple):
    """A cursor's query, kept so that it can be read again with the values that variables have when it is opened."""

    statement: SqlText
    parameters: tuple[SqlText, ...]
    query: SqlText
    held: frozenset[Name] = frozenset()
    """The data that the query's variables had where it was declared."""
    rows: VariableValue | None = None
    """What the query gave with that data."""


class ScriptVariables:
    """The variables of one script or routine.

    They are kept by key: the name in lower case, without a leading `:` or `$`. A field that is set alone, as in
    `r.total := 0`, has a key of its own, `r.total`.
    """

    def __init__(self, routine: str = "") -> None:
        self.values: dict[str, VariableValue] = {}
        self.blocks = {routine.rpartition(".")[2].casefold()}
        """The labels that may qualify a variable's name."""
        self.cursors: dict[str, DeclaredCursor] = {}
        self.own: set[str] = set()
        """The names that this routine declares."""
        self.read_only: set[str] = set()
        """The routine's parameters that only come in."""
        self.types: dict[str, str] = {}
        """The declared type of each variable, in upper case."""
        self.tables: set[str] = set()
        """The table variables that have been written."""
        self.of_session: dict[str, None] = {}
        """The keys of the variables that the script names and that belong to the session, in order."""
        self.hidden_by_columns = False
        """In this routine, a name that is both a column and a variable means the column, whatever the dialect."""
        self.unknown: set[Name] = set()
        """The assets that stand for whatever a call may have put in its arguments."""
        self.choices: set[Name] = set()
        """The assets that have no value, only the conditions under which a variable was set."""
        self.trail: list[tuple[str, VariableValue]] = []
        """Every value that was given, in order."""
        self._routine = routine
        self._assignments: dict[str, int] = {}
        self._fields: dict[str, dict[str, None]] = {}
        """By record, the keys of the fields that have been set one by one."""
        self._hidden: list[dict[str, dict[str, VariableValue]]] = []
        """For each open block: the names that it declares, and the outer values that each hides."""

    def inside(self, routine: str) -> ScriptVariables:
        """The variables of a routine that is declared here. It starts with a copy of these."""
        inner = ScriptVariables(routine)
        inner.values, inner.cursors, inner._fields = dict(self.values), dict(self.cursors), self._fields
        inner.blocks |= self.blocks
        inner.of_session = self.of_session
        return inner

    @contextmanager
    def block(self) -> Iterator[None]:
        """Enter a block. The names that it introduces end with it, and the variables that they hid come back."""
        start = len(self.trail)
        hidden: dict[str, dict[str, VariableValue]] = {}
        self._hidden.append(hidden)
        try:
            yield
        finally:
            self._hidden.pop()
            for key, outer in hidden.items():
                self._forget(key)
                self.values |= outer
            if hidden:
                self.trail[start:] = [(key, value) for key, value in self.trail[start:] if record_of(key) not in hidden]

    def introduce(self, name: str) -> None:
        """Make a name the innermost block's own from here on. It keeps its value until it is given one."""
        key = _key(name)
        self.own.add(key)
        if self._hidden:
            keys = (key, *self._fields.get(key, ()))
            self._hidden[-1].setdefault(key, {outer: self.values[outer] for outer in keys if outer in self.values})

    def declare(self, name: str, value: VariableValue | None = None) -> None:
        """Give a variable a value, by default one with no data. Its fields that were set one by one are forgotten."""
        self._forget(_key(name))
        self.declare_again(name, value or VariableValue())

    def declare_again(self, name: str, value: VariableValue) -> None:
        """As `declare`, but the fields that were set one by one stay."""
        key = _key(name)
        self.values[key] = value
        self.trail.append((key, value))
        self._note_field(key)

    def add_holder(self, name: str, holder: Holder) -> None:
        """Note that the variable may have been given this data, or left as it was."""
        self.declare_again(name, (self.get(name) or VariableValue(partial=True)).also([holder]))

    def add_unknown(self, name: str, holder: Holder) -> None:
        """As `add_holder`, for data from nowhere known. It stands in for any earlier such data."""
        value = self.get(name) or VariableValue(partial=True)
        known = tuple(earlier for earlier in value.holders if earlier.name not in self.unknown)
        self.unknown.add(holder.name)
        self.declare_again(name, value._replace(holders=known).also([holder]))

    def is_assignable(self, name: str) -> bool:
        """Whether the name is a variable, and no parameter that only comes in."""
        return _key(name) in self.values and _key(name) not in self.read_only

    def _note_field(self, key: str) -> None:
        if "." in key:
            self._fields.setdefault(record_of(key), {})[key] = None

    def _forget(self, key: str) -> None:
        self.values.pop(key, None)
        for field in self._fields.get(key, ()):
            self.values.pop(field, None)

    def fields(self, record: str) -> dict[str, VariableValue]:
        """The fields of a record that were set one by one, by their names."""
        keys = self._fields.get(_key(record), ())
        return {key.partition(".")[2]: self.values[key] for key in keys if key in self.values}

    def set_since(self, start: int) -> list[str]:
        """The variables that have been given anything since the trail had this length."""
        return list(dict.fromkeys(key for key, _ in self.trail[start:] if key not in self.cursors))

    def given_since(self, start: int) -> dict[str, VariableValue]:
        """All that each variable has been given since the trail had this length."""
        holders: dict[str, dict[Holder, None]] = {}
        texts: dict[str, VariableValue] = {}
        for key, value in self.trail[start:]:
            holders.setdefault(key, {}).update(dict.fromkeys(value.holders))
            text = VariableValue((), value.texts)
            texts[key] = _either(texts.get(key, text), text)
        return {key: text.also(holders[key]) for key, text in texts.items()}

    def unqualified(self, parts: Sequence[str]) -> Sequence[str]:
        """A name without the label of its block or routine: `total` for `load.total`."""
        is_labelled = len(parts) > 1 and parts[0].casefold() in self.blocks and not self.get(parts[0])
        return parts[1:] if is_labelled and self.get(parts[1]) else parts

    def has_any(self) -> bool:
        """Whether there is any variable at this point."""
        return bool(self.values)

    def get(self, name: str) -> VariableValue | None:
        """What a variable, or a field such as `r.total`, may hold. None if there is no such variable."""
        return self.values.get(_key(name))

    def new_asset(self, name: str) -> Name:
        """The asset for a new assignment. Each has its own, so that a use can rest on those of several branches."""
        number = self._assignments.get(_key(name), 0) + 1
        self._assignments[_key(name)] = number
        return self.named_asset(name, str(number))

    def named_asset(self, name: str, mark: str) -> Name:
        """An asset of this routine, which the `mark` tells from the others of its name."""
        context = (self._routine, mark) if self._routine else (mark,)
        return Name((revealed(name).lstrip(":"),), Space.VARIABLE, True, (context,))

    def columns(self, parts: Sequence[str]) -> list[tuple[Name, str]] | None:
        """What a name in an expression reads, if it is a variable or a field of one."""
        if not self.values:
            return None
        parts = self.unqualified(parts)
        column = parts[1] if len(parts) > 1 and parts[1].lower() not in _COLLECTION_METHODS else ALL
        field = self.get(f"{parts[0]}.{column}")
        whole = None if field and not field.partial else self.get(parts[0])
        if whole is None and field is None:
            return None
        read = []
        if whole:
            read += [(holder.name, column if holder.is_record else VALUE) for holder in whole.holders]
        # The whole of a record includes the fields that were set one by one.
        set_fields = [field] if field else []
        if field is None and column == ALL:
            set_fields += self.fields(parts[0]).values()
        for value in set_fields:
            read += [(holder.name, ALL if holder.is_record else VALUE) for holder in value.holders]
        return read

    def merge(self, states: Sequence[dict[str, VariableValue]]) -> None:
        """Continue from whichever of these branches was taken."""
        self.values = merged(states, lambda _, first, second: _either(first, second))
        # A field that some branch did not set may still hold what its record was given as a whole.
        for keys in self._fields.values():
            for key in keys:
                if key in self.values and any(key not in state for state in states):
                    self.values[key] = self.values[key]._replace(partial=True)


def record_of(key: str) -> str:
    """The key of the variable itself: `r` for both `r` and `r.total`."""
    return key.partition(".")[0]


def _key(name: str) -> str:
    return name.lstrip(":$").casefold()


def _either(first: VariableValue, second: VariableValue) -> VariableValue:
    """A value that may be either one. Its strings are known only if those of both are."""
    texts = tuple(dict.fromkeys(first.texts + second.texts)) if first.texts and second.texts else ()
    holders, partial = tuple(dict.fromkeys(first.holders + second.holders)), first.partial or second.partial
    return VariableValue(holders, texts if len(texts) <= MOST_TEXTS else (), None, partial)
