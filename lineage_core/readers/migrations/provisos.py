"""Whether a statement of a migration is sure to do what it says. Nothing is dropped or replaced unless it is.

The answer is left on the statement's writes, or on its `RoutineChange`:

    not conditional                     it is sure
    conditional, under no condition     it does nothing if the name is taken, as with IF NOT EXISTS
    conditional, under some condition   it is in doubt, so what it would end is kept, with a gap
"""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from lineage_core.model import Mode, Operation, Span, Write
from lineage_core.model.facts import DEFINING
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.schema_changes import Proviso, RoutineAction, RoutineChange, Stretch, TableChange
from lineage_core.model.words import words_of
from lineage_core.readers.lookup import Lookup
from lineage_core.readers.migrations.places import end_in_file, place_in_file
from lineage_core.readers.migrations.tables import LiveTables, is_lasting_table

_ASKS_CATALOG = lazy_regex(
    r"(?i)\b(?:object_id|col_length|to_reg\w+|information_schema|sys\W*\w+|(?:user|all|dba)_(?:objects|tab\w+|views)"
    r"|pg_(?:class|tables|views|matviews|attribute|proc|trigger))\b"
)
_ASKS_MORE = lazy_regex(r"(?i)\bdb_name\b|\bcurrent_database\b|@")
_ASKS_OF_COLUMNS = lazy_regex(r"(?i)columns?\b|\bcol_length\b|\bpg_attribute\b")
_RESHAPING = (*DEFINING, Mode.ALTER, Mode.DROP)


def is_in_doubt(change: RoutineChange) -> bool:
    """Whether it hangs on a condition that the files do not settle."""
    return change.conditional and bool(change.span.under)


def without_existence_test(operation: Operation, lookup: Lookup) -> Operation:
    """`IF OBJECT_ID('v') IS NOT NULL DROP VIEW v` leaves no `v` either way, so it is as sure as a plain DROP."""
    if operation.kind not in ("drop", "rename", "alter") or not operation.span.under or not operation.outputs:
        return operation
    write = operation.outputs[-1]
    if operation.kind == "alter":
        columns = [*write.drops, *(old for old, _ in write.renames)]
        is_sure = bool(columns) and _only_tests_existence(operation.span, columns, lookup, of_columns=True)
    else:
        is_sure = _only_tests_existence(operation.span, write.name.parts[-1:], lookup)
    if write.name.temporary or not is_sure:
        return operation
    return replace(operation, outputs=tuple(replace(write, conditional=False) for write in operation.outputs))


def routine_without_existence_test(change: RoutineChange, lookup: Lookup) -> RoutineChange:
    """The same for a statement that drops or renames a routine."""
    is_sure = change.action is not RoutineAction.DEFINE and _only_tests_existence(change.span, [change.name], lookup)
    return replace(change, conditional=False) if is_sure else change


def _only_tests_existence(statement: Span, names: Sequence[str], lookup: Lookup, *, of_columns: bool = False) -> bool:
    if len(statement.under) != 1:
        return False
    (span,) = statement.under
    test = span.text or list(lookup.sources.values())[span.source].text.text[span.start : span.end]
    names_one = any(set(words_of(name)) <= set(words_of(test)) for name in names)
    asks_catalog = bool(_ASKS_CATALOG.search(test)) and not _ASKS_MORE.search(test)
    return names_one and asks_catalog and bool(_ASKS_OF_COLUMNS.search(test)) == of_columns


class _Cursor:
    """Gives the stretches around each of some statements, which must come in the order of their file."""

    def __init__(self, stretches: Sequence[Stretch]) -> None:
        self._coming = sorted(stretches, key=lambda stretch: place_in_file(stretch.first), reverse=True)
        self._open: list[Stretch] = []

    def around(self, span: Span) -> dict[Proviso, Span]:
        """The cause of each proviso that holds there."""
        place = place_in_file(span)
        while self._coming and place_in_file(self._coming[-1].first) <= place:
            self._open.append(self._coming.pop())
        self._open = [stretch for stretch in self._open if stretch.last is None or place < end_in_file(stretch.last)]
        return {stretch.proviso: stretch.cause for stretch in self._open}


def routines_as_run(changes: Sequence[RoutineChange], stretches: Sequence[Stretch]) -> list[RoutineChange]:
    """One migration's changes to routines, each marked with how sure it is."""
    cursor, made, result = _Cursor(stretches), set(), []
    for change in changes:
        provisos, is_definition = cursor.around(change.span), change.action is RoutineAction.DEFINE
        if change.name not in made or is_definition:
            provisos.pop(Proviso.MAY_UNDO, None)
        if is_definition:
            made.add(change.name)
        cause = provisos.get(Proviso.CONDITION) or provisos.get(Proviso.MAY_UNDO)
        if is_definition and not provisos.keys().isdisjoint((Proviso.MAY_FAIL, Proviso.ROLLED_BACK)):
            result.append(replace(change, span=replace(change.span, under=()), conditional=True))
        elif Proviso.ROLLED_BACK not in provisos:
            result.append(replace(change, span=_under(change.span, cause), conditional=True) if cause else change)
    return result


class Provisos:
    """Marks one migration's operations with how sure they are. Give them in order, each just before it is replayed."""

    def __init__(self, stretches: Sequence[Stretch], tables: LiveTables) -> None:
        self._cursor, self._tables = _Cursor(stretches), tables
        self._shaped: set[str] = set()
        """The tables that the file has made or altered, above any comment that seems to start a down part."""

    def as_run(self, operation: Operation) -> Operation | None:
        """None if it surely comes to nothing."""
        writes = [write for write in operation.outputs if _reshapes(write)]
        if operation.routine or not writes:
            return operation
        provisos, names = self._cursor.around(operation.span), {write.name.parts[-1].casefold() for write in writes}
        if Proviso.MAY_UNDO not in provisos:
            self._shaped |= names
        elif self._shaped.isdisjoint(names):
            del provisos[Proviso.MAY_UNDO]
        only_creates = all(write.mode in DEFINING for write in writes)
        if Proviso.ROLLED_BACK in provisos and not only_creates:
            return None
        if Proviso.MAY_FAIL in provisos and operation.kind == "rename" and self._has_nothing_to_rename(operation):
            return None
        if only_creates and not provisos.keys().isdisjoint((Proviso.MAY_FAIL, Proviso.ROLLED_BACK)):
            return _conditional(operation, operation.span)
        cause = provisos.get(Proviso.CONDITION) or provisos.get(Proviso.MAY_UNDO)
        return _conditional(operation, _under(operation.span, cause)) if cause else operation

    def spares_heirs(self, operation: Operation) -> bool:
        """Whether it is an `ALTER TABLE ONLY`."""
        return Proviso.PARENT_ONLY in self._cursor.around(operation.span)

    def is_sure(self, change: TableChange) -> bool:
        """Whether nothing may keep a change from happening or from lasting."""
        doubts = Proviso.CONDITION, Proviso.MAY_UNDO, Proviso.ROLLED_BACK
        return not change.span.under and self._cursor.around(change.span).keys().isdisjoint(doubts)

    def _has_nothing_to_rename(self, rename: Operation) -> bool:
        """`ALTER TABLE IF EXISTS old RENAME TO new` would fail if it found `old` where `new` exists."""
        old, new = (self._tables.find(write.name) for write in (rename.outputs[-1], rename.outputs[0]))
        if old and old.is_own:
            return False
        return self._tables.is_gone(rename.outputs[-1].name) or (new is not None and new.is_own)


def _reshapes(write: Write) -> bool:
    return write.mode in _RESHAPING and is_lasting_table(write.name)


def _under(span: Span, cause: Span) -> Span:
    return replace(span, under=(cause, *span.under))


def _conditional(operation: Operation, span: Span) -> Operation:
    return replace(operation, span=span, outputs=tuple(replace(write, conditional=True) for write in operation.outputs))
