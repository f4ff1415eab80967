"""Notes what the replay of migrations must know of a script's statements, and their operations do not say.

That is which routines come and go, which tables share their columns, and which statements may come to nothing.
Statements inside a routine are left out, since they do not run where they stand.
"""

from __future__ import annotations

import re

from msgspec.structs import replace

from lineage_core.model import Name, Span
from lineage_core.model.schema_changes import (
    Inheritance,
    Proviso,
    RoutineAction,
    RoutineChange,
    SchemaDrop,
    Stretch,
    Undrop,
)
from lineage_core.model.signatures import type_of
from lineage_core.readers.placeholders import revealed
from lineage_core.readers.sql.scripts.blocks.routines import FIRES_ON
from lineage_core.readers.sql.scripts.script import Script, ScriptPosition
from lineage_core.readers.sql.scripts.text.masks import NAME, form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText

_KIND = (
    r"(?P<kind>PROC(?:EDURE)?|(?:TABLE )?FUNCTION|ROUTINE|TRIGGER|PACKAGE(?: BODY)?|MACRO|TASK"
    r"|EVENT(?! TRIGGER| SESSION)|RULE)\b(?: IF EXISTS)?"
)
_KINDS = {"PROC": "PROCEDURE", "TABLE FUNCTION": "FUNCTION", "ROUTINE": ""}
_SIGNATURE = r"<name>(?:~\((?P<parameters>~)\))?(?: ON <table>)?"
_NAMED = form(_SIGNATURE)
_PARAMETERS = form(r"~\((?P<parameters>~)\)")
_DROP = form(rf"DROP {_KIND}(?P<names>.*?)(?P<cascade>\bCASCADE)?\Z")
_RENAME = form(rf"ALTER {_KIND} {_SIGNATURE} (?:RENAME TO <new>|SET SCHEMA <schema>)")
_RENAMES_ANYTHING = form(r"[^']*\bSP_RENAME\b|ALTER SCHEMA\b")
_DROP_SCHEMA = form(rf"DROP (?:SCHEMA|DATABASE)(?: IF EXISTS)? (?P<names>{NAME}(?:~,~{NAME})*)(?P<cascade> CASCADE\b)?")
_UNDROP = form(r"UNDROP (?:\w+ )?TABLE <name>\Z|FLASHBACK TABLE <table> TO BEFORE DROP\Z")
_CHILD = form(
    r"CREATE (?:\w+ )?TABLE(?: IF NOT EXISTS)? <child>(?: PARTITION OF <parent>|~\(~\)~INHERITS~\((?P<parents>~)\))"
)
_ALTER_TABLE = r"ALTER TABLE(?: IF EXISTS)?(?: ONLY)?"
_PARTITION = form(rf"{_ALTER_TABLE} <parent> (?:ATTACH|(?P<ends>DETACH)) PARTITION <child>")
_HEIR = form(rf"{_ALTER_TABLE} <child> (?P<ends>NO )?INHERIT <parent>")
_PARENT_ONLY = form(r"ALTER TABLE(?: IF EXISTS)? ONLY\b")
_IF_EXISTS = form(r"ALTER (?:MATERIALIZED )?(?:TABLE|VIEW) IF EXISTS <name> RENAME TO\b")
_PLAIN_CREATE = form(r"CREATE (?!OR\b)")
_IF_NOT_EXISTS = form(r"\bIF NOT EXISTS\b")
_BEGIN = form(r"(?:BEGIN(?! DIALOG)|START TRANSACTION|BT)\b")
_SAVEPOINT = form(r"(?:SAVEPOINT|SAVE TRAN(?:SACTION)?) <name>")
_COMMIT = form(r"(?:COMMIT|END(?=\Z| TRANSACTION| WORK)|ET)\b")
_ROLLBACK = form(
    r"(?:ROLLBACK(?! PREPARED)|ABORT)\b(?:(?:(?: \w+)? TO(?: SAVEPOINT)?| TRAN(?:SACTION)?(?! AND\b)) <name>)?"
)
_LONGEST_HEADING = 20_000
_ON_A_TABLE = ("TRIGGER", "RULE")


def note_definition(script: Script, code: SqlText, heading: re.Match[str], end: int) -> None:
    """Note a routine that has just been read, from its heading up to the offset `end`."""
    if script.context.routine:
        return
    whole = code.cut(heading.start(), end)
    rest = code.cut(heading.end(), min(end, heading.end() + _LONGEST_HEADING))
    change = _change(script, RoutineAction.DEFINE, heading["kind"], code.group(heading, "name"), whole)
    if change.kind in _ON_A_TABLE and (fires := FIRES_ON.match(rest.mask)):
        change = replace(change, table=script.session.table(rest.group(fires, "table").name()))
    elif listed := _PARAMETERS.match(rest.flat):
        change = replace(change, parameters=_types(rest, listed))
    # Under a condition, a plain CREATE cannot replace anything either.
    if _IF_NOT_EXISTS.search(heading[0]) or (change.conditional and _PLAIN_CREATE.match(heading[0])):
        change = replace(change, span=replace(change.span, under=()), conditional=True)
    elif _PLAIN_CREATE.match(heading[0]):
        script.change_log.plain_creates.append(change.span)
    script.change_log.routines.append(change)


def note_statement(script: Script, statement: SqlText, start: ScriptPosition) -> None:
    """Note a single statement that has just been read. `start` is the script's position before it."""
    if script.context.routine:
        return
    if statement.mask.startswith(("CREATE", "ALTER", "DROP", "UNDROP", "FLASHBACK")):
        _note_routines(script, statement)
        _note_tables(script, statement)
        _note_provisos(script, statement)
    else:
        _note_transaction(script, statement)
    for operation in script.operations_since(start):
        if operation.kind == "rename" and _RENAMES_ANYTHING.match(statement.mask):
            new, old = operation.outputs[0], operation.outputs[-1]
            change = RoutineChange(RoutineAction.RENAME, old.name, operation.span, "", new_name=new.name)
            script.change_log.routines.append(replace(change, conditional=old.conditional))


def _note_routines(script: Script, statement: SqlText) -> None:
    dialect = script.dialect
    if dropped := _DROP.match(statement.mask):
        cascades = bool(dropped["cascade"]) and dialect.cascade_drops_views
        for item in statement.group(dropped, "names").split():
            if named := _NAMED.match(item.flat):
                change = _of_signature(script, RoutineAction.DROP, dropped["kind"], item, named)
                script.change_log.routines.append(replace(change, reaches_users=cascades))
    elif renamed := _RENAME.match(statement.flat):
        change = _of_signature(script, RoutineAction.RENAME, renamed["kind"], statement, renamed)
        new_name = _new_name(script, statement, renamed)
        script.change_log.routines.append(
            replace(change, new_name=new_name, reaches_users=dialect.views_follow_renames)
        )


def _new_name(script: Script, statement: SqlText, renamed: re.Match[str]) -> Name:
    old = statement.group(renamed, "name").name()
    if renamed["schema"]:
        return script.session.table([*statement.group(renamed, "schema").name(), old[-1]])
    new = statement.group(renamed, "new").name()
    return script.session.table([*old[:-1], *new] if len(new) == 1 and script.dialect.rename_keeps_schema else new)


def _note_tables(script: Script, statement: SqlText) -> None:
    changes, flat = script.change_log.tables, statement.flat

    def table(match: re.Match[str], group: str) -> Name:
        return script.session.table(statement.group(match, group).name())

    if dropped := _DROP_SCHEMA.match(flat):
        cascades = bool(dropped["cascade"]) and script.dialect.cascade_drops_views
        for schema in statement.group(dropped, "names").split():
            changes.append(SchemaDrop(tuple(map(revealed, schema.name())), _placed(script, statement), cascades))
    elif restored := _UNDROP.match(flat):
        changes.append(Undrop(table(restored, "name" if restored["name"] else "table"), _placed(script, statement)))
    elif made := _CHILD.match(flat):
        is_partition = made["parent"] is not None
        for listed in statement.cut(*made.span("parent" if is_partition else "parents")).split():
            parent = script.session.table(listed.name())
            changes.append(Inheritance(table(made, "child"), parent, _placed(script, statement), is_partition))
    elif moved := _PARTITION.match(flat) or _HEIR.match(flat):
        pair = table(moved, "child"), table(moved, "parent")
        changes.append(
            Inheritance(*pair, _placed(script, statement), moved.re.pattern == _PARTITION.pattern, bool(moved["ends"]))
        )


def _note_provisos(script: Script, statement: SqlText) -> None:
    log = script.change_log
    if _PLAIN_CREATE.match(statement.mask):
        log.plain_creates.append(_placed(script, statement))
    for pattern, proviso in ((_IF_EXISTS, Proviso.MAY_FAIL), (_PARENT_ONLY, Proviso.PARENT_ONLY)):
        if pattern.match(statement.mask):
            span = _placed(script, statement)
            log.stretches.append(Stretch(proviso, span, span, span))


def _note_transaction(script: Script, statement: SqlText) -> None:
    """A ROLLBACK under a condition is taken to handle an error, after which the migration has not run."""
    savepoints, mask = script.change_log.savepoints, statement.mask
    if _BEGIN.match(mask):
        savepoints[:] = savepoints or [("", _placed(script, statement))]
    elif saved := _SAVEPOINT.match(mask):
        savepoints.append((statement.group(saved, "name").name()[0].lower(), _placed(script, statement)))
    elif _COMMIT.match(mask):
        savepoints.clear()
    elif (undone := _ROLLBACK.match(mask)) and savepoints and not script.context.optional:
        name = statement.group(undone, "name").name()[0].lower()
        position = max((number for number, (saved_as, _) in enumerate(savepoints) if saved_as == name), default=0)
        # Other engines may commit a change to the schema at once.
        proviso = Proviso.ROLLED_BACK if "tables" in script.dialect.rollback_undoes else Proviso.CONDITION
        span = _placed(script, statement)
        script.change_log.stretches.append(Stretch(proviso, savepoints[position][1], span, span))
        del savepoints[position + 1 if savepoints[position][0] else 0 :]


def _placed(script: Script, statement: SqlText) -> Span:
    """Its span, with the conditions that it is under and the statements that executed it as a string."""
    span, context = statement.span, script.context
    return replace(span, under=(*span.under, *context.under.shown), via=(*context.via, *span.via))


def _change(script: Script, action: RoutineAction, kind: str, name: SqlText, statement: SqlText) -> RoutineChange:
    kind, span = " ".join(kind.split()), _placed(script, statement)
    routine = script.session.table(name.name())
    return RoutineChange(action, routine, span, _KINDS.get(kind, kind), conditional=script.context.optional)


def _of_signature(
    script: Script, action: RoutineAction, kind: str, code: SqlText, named: re.Match[str]
) -> RoutineChange:
    change = _change(script, action, kind, code.group(named, "name"), code)
    table = script.session.table(code.group(named, "table").name()) if named["table"] else None
    return replace(change, table=table, parameters=None if named["parameters"] is None else _types(code, named))


def _types(code: SqlText, listed: re.Match[str]) -> tuple[str, ...] | None:
    """What tells overloads apart: the type of each input. None where there are no overloads."""
    if not code.dialect.overloads:
        return None
    inputs = [item for item in code.cut(*listed.span("parameters")).split() if not item.mask.startswith("OUT ")]
    by_class = code.dialect.types_are_synonyms
    return tuple(type_of(item.split(r"\bDEFAULT\b|=")[0].bare, by_class=by_class) for item in inputs)
