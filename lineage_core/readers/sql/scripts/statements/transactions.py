"""The start and end of a transaction or a connection, which end local settings and some temporary tables."""

from __future__ import annotations

import re

from msgspec.structs import replace

from lineage_core.model import Mode, Name, Space, Write
from lineage_core.model.facts import SUPPLYING
from lineage_core.readers.sql.connection.implied_commits import IMPLIED_COMMIT
from lineage_core.readers.sql.connection.notes import KEEPS_ROWS
from lineage_core.readers.sql.connection.private_rows import has_global_temporaries, is_global_temporary
from lineage_core.readers.sql.connection.temporaries import OnCommit
from lineage_core.readers.sql.connection.transaction import Savepoint
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.text.masks import form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText

_ON_COMMIT = form(r"\bON COMMIT (?P<action>DROP|DELETE|PRESERVE)\b")
_ACTIONS = {"DROP": OnCommit.DROP, "DELETE": OnCommit.EMPTY, "PRESERVE": OnCommit.KEEP}
_COMMITS_FIRST = form(
    r"(?:CREATE(?! PRIVATE\b)|ALTER(?! SESSION\b| SYSTEM\b)|(?:DROP|TRUNCATE)(?! TABLE ORA\$PTT_)|RENAME|GRANT|REVOKE"
    r"|COMMENT ON|ANALYZE|PURGE|CONN(?:ECT)?|DISC(?:ONNECT)?)(?=\s[^(:]|\Z)"
)
_CHANGING_ROWS = frozenset({Mode.UPDATE, Mode.OVERWRITE, Mode.CLEAR})
_CHAINED = form(r"\bAND CHAIN\b")


def begin(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """BEGIN and START TRANSACTION."""
    transaction = script.session.transaction
    if match[0] == "BT":
        transaction.depth += 1
    transaction.begun = True
    if not transaction.savepoints:
        _save(script, "")


def savepoint(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """`SAVEPOINT name`."""
    _save(script, statement.group(match, "name").name()[0].lower())


def _save(script: Script, name: str) -> None:
    session, transaction = script.session, script.session.transaction
    temporaries = dict(session.temporaries.tables) if "tables" in script.dialect.rollback_undoes else {}
    transaction.savepoints.append(
        Savepoint(name, session.path, transaction.path_after, temporaries, len(script.operations))
    )


def commit(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """COMMIT, END and Teradata's ET."""
    transaction = script.session.transaction
    if match[0] == "ET" and transaction.depth > 1:
        transaction.depth -= 1
    else:
        _end(script, statement, match)


def rollback(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """ROLLBACK, of the whole transaction or to a savepoint. What was written in between keeps its lineage."""
    if script.context.optional:
        return  # It handles an error, so the statements below are those of a run that did not come this way.
    session, name = script.session, statement.group(match, "name").name()[0].lower()
    savepoints = session.transaction.savepoints
    found = [position for position, saved in enumerate(savepoints) if saved.name == name]
    if found:
        del savepoints[found[-1] + 1 :]
        _keep_earlier_rows(script, savepoints[-1].operations)
        if "settings" in script.dialect.rollback_undoes:
            session.path, session.transaction.path_after = savepoints[-1].path, savepoints[-1].path_after
        if "tables" in script.dialect.rollback_undoes:
            session.temporaries.tables = dict(savepoints[-1].temporaries)
    elif not name and script.dialect.ddl_commits:  # Such an engine begins each transaction by itself.
        _keep_earlier_rows(script, session.transaction.first_operation)
    if not name:
        _end(script, statement, match)


def _keep_earlier_rows(script: Script, first: int) -> None:
    """The changes from the operation `first` on are undone, so what they removed or overwrote is there again."""

    def undone(write: Write) -> Write:
        is_undone = write.mode in _CHANGING_ROWS and write.name.space is Space.TABLE
        return replace(write, conditional=True) if is_undone else write

    for position, operation in enumerate(script.operations[first:], first):
        if operation.routine == script.context.routine:
            script.operations[position] = replace(operation, outputs=tuple(map(undone, operation.outputs)))


def commit_if_implied(script: Script, statement: SqlText) -> None:
    """Before any statement is read, end the transaction if the engine commits before running it."""
    if script.dialect.ddl_commits and (match := _COMMITS_FIRST.match(statement.flat)):
        _end(script, statement, match, IMPLIED_COMMIT)


def _end(script: Script, statement: SqlText, match: re.Match[str], kind: str = "truncate") -> None:
    session = script.session
    tables = [table for table in session.temporaries.tables.values() if table.routine == script.context.routine]
    supplied = _supplied(script)
    emptied = [table.name for table in tables if table.on_commit is OnCommit.EMPTY and table.name in supplied]
    if has_global_temporaries(session):
        shared = (name for name in supplied if is_global_temporary(name, session))
        emptied += [name for name in shared if not session.is_noted(KEEPS_ROWS + name.parts[-1])]
    plan = script.plan(statement)
    plan.writes += [Write(table, Mode.CLEAR, sources=()) for table in emptied]
    script.add_plan(plan, kind)
    if script.context.optional:
        return
    session.end_transaction(len(script.operations))
    if _CHAINED.search(statement.mask):
        begin(script, statement, match)


def _supplied(script: Script) -> dict[Name, None]:
    """The tables that have been given rows since the last look."""
    transaction = script.session.transaction
    operations = script.operations[transaction.first_operation :]
    transaction.first_operation = len(script.operations)
    writes = (write for done in operations if done.routine == script.context.routine for write in done.outputs)
    return dict.fromkeys(write.name for write in writes if write.mode in SUPPLYING)


def note_on_commit(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """After CREATE TEMPORARY TABLE, note what a COMMIT will do to the table."""
    if "GLOBAL" in match[0] and script.dialect.global_temporaries:
        return
    usual = OnCommit.EMPTY if script.dialect.commit_empties_temporaries else OnCommit.KEEP
    action = on_commit_of(statement, OnCommit.DROP if "PRIVATE" in match[0] else usual)
    script.session.on_commit(statement.group(match, "name").name(), action)


def on_commit_of(definition: SqlText, default: OnCommit) -> OnCommit:
    """What the ON COMMIT clause of a table's definition says."""
    clause = _ON_COMMIT.search(definition.flat)
    return _ACTIONS[clause["action"]] if clause else default


def discard_temporaries(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """DISCARD TEMP."""
    script.session.temporaries.tables.clear()
