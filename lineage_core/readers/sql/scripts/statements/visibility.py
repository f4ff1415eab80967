"""ALTER TABLE actions that hide a column from `*` and from an INSERT with no list of columns, or show it again."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from lineage_core.model import ALL, Mode, Name, Scope, Write
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.text.masks import form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText

_LIST = form(r"MODIFY~\((?P<columns>~)\)")
_ONE_COLUMN = form(r"(?:MODIFY|ALTER(?! INDEX\b)|(?P<renames>CHANGE))(?: COLUMN)?\b")
_VISIBILITY = lazy_regex(r"\s(?:(?P<hidden>INVISIBLE|ADD\s+HIDDEN)|VISIBLE|DROP\s+HIDDEN)\b")


def read_visibility(script: Script, statement: SqlText, table: Name, actions: Sequence[SqlText]) -> None:
    """Add an operation for `MODIFY (a INVISIBLE)`, `ALTER COLUMN a SET VISIBLE` and their like, if there are any."""
    changes = []
    for name, definition in _redefined(actions):
        if found := _VISIBILITY.search(definition.flat):
            changes.append((name, bool(found["hidden"])))
    if not changes:
        return
    plan = script.plan(statement)
    # To follow `ALL` is to follow every other column.
    moves = [(name, ALL) for name, hidden in changes if not hidden and script.dialect.shown_columns_move_last]
    scope = plan.add(Scope("", plan.span))
    plan.writes.append(Write(table, Mode.ALTER, scope=scope, moves=tuple(moves), visibility=tuple(changes)))
    script.add_plan(plan, "alter")


def _redefined(actions: Sequence[SqlText]) -> Iterator[tuple[str, SqlText]]:
    """Each column that an action redefines, under its new name, with what is said of it."""
    for action in actions:
        if not _VISIBILITY.search(action.mask):
            continue
        if listed := _LIST.match(action.flat):
            for definition in action.cut(*listed.span("columns")).split():
                yield definition.split(r"\s")[0].name()[0], definition
        elif verb := _ONE_COLUMN.match(action.mask):
            words = [word for word in action.cut(verb.end()).split(r"\s+") if word.text]
            names = words[1:] if verb["renames"] else words
            if len(names) > 1:
                yield names[0].name()[0], action
