"""What each kind of statement does to keys, indexes and constraints."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TypeAlias

from msgspec.structs import replace

from lineage_core.model.constraints import ConstraintKind as Kind
from lineage_core.model.constraints import DeclaredConstraint
from lineage_core.model.schema_changes import Cascade, ConstraintChange, Declaration, Removal
from lineage_core.readers.sql.constraints.clauses import Clauses
from lineage_core.readers.sql.constraints.key_lists import columns_in
from lineage_core.readers.sql.constraints.patterns import clause
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.text.masks import NAME
from lineage_core.readers.sql.scripts.text.repairs import CREATE
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sql.session import SqlSession

_Actions: TypeAlias = Iterator[DeclaredConstraint | Removal | Cascade]

_QUERY = clause(r"\bAS~(?=\(|(?:SELECT|SEL|WITH|VALUES|TABLE|FROM)\b)|\bSELECT\b")
# Teradata and Snowflake may put options between the name and the list.
_DEFINITIONS = clause(
    r"(?P<options>,[^()]*|(?:PARTITION )?OF <type>|ON CLUSTER \S+|CLUSTER BY(?: LINEAR)?~\(~\))?~\((?P<items>~)\)"
)
_VERB = clause(
    r"(?:WITH (?:NO)?CHECK )?(?P<verb>ADD|MODIFY|CHANGE|ALTER|DROP|RENAME|(?:NO)?CHECK(?= CONSTRAINT)|SET"
    r"|ENABLE|DISABLE|VALIDATE|OWNER|REPLICA)\b(?: COLUMNS?\b)?(?: IF NOT EXISTS\b)?"
)
_DROPPED = clause(r"(?P<kind>CONSTRAINT|INDEX|KEY|FOREIGN KEY|CHECK)(?: IF EXISTS)? <name>")
_RENAMED = clause(r"(?:CONSTRAINT|INDEX|KEY) <name> TO <new>")
_KINDS_BY_WORD = {"INDEX": Kind.INDEX, "KEY": Kind.INDEX, "FOREIGN": Kind.FOREIGN_KEY}
_ONE_OF_ITS_KIND = {
    clause(r"PRIMARY KEY\b"): Kind.PRIMARY_KEY,
    clause(r"CLUSTERING KEY\b"): Kind.CLUSTERING,
}
_NEW_OPTION = clause(
    r"(?:ALTER|MODIFY)?~(?:COMPOUND |DISTSTYLE KEY )?(?P<option>CLUSTER BY|ORDER BY|(?:SORT|DIST)KEY|PARTITION BY)\b"
)
_PARTITION_FIELD = clause(r"PARTITION FIELD (?P<key>.*)")
_INDEX_ON = clause(r"<name>(?: ON <table>)?")


def constraint_changes(script: Script, statement: SqlText) -> Iterator[ConstraintChange]:
    """What a statement does to constraints. Call it after its operations are added, so that its new table is known."""
    context = script.context
    for action in _actions(script.session, statement):
        if isinstance(action, DeclaredConstraint):
            span = replace(action.span, via=(*context.via, *action.span.via))
            declared = replace(action, span=span, routine=context.routine)
            yield ConstraintChange(len(script.operations), Declaration(declared))
        elif not context.optional:  # What may not be dropped may still stand.
            yield ConstraintChange(len(script.operations), replace(action, routine=context.routine))


def _actions(session: SqlSession, statement: SqlText) -> _Actions:
    if not statement.mask.startswith(("CREATE", "ALTER", "DROP")):
        return
    for pattern, reader in _FORMS:
        if match := pattern.match(statement.flat):
            yield from reader(session, statement, match)
            return


def _create_table(session: SqlSession, statement: SqlText, match: re.Match[str]) -> _Actions:
    clauses = Clauses(session, session.table(statement.group(match, "name").name()))
    query = _QUERY.search(statement.flat, match.end())
    rest = statement.cut(match.end(), query.start() if query else None)
    listed = _DEFINITIONS.match(rest.flat)
    if listed:
        yield from clauses.in_options(rest.group(listed, "options"))
        for item in rest.group(listed, "items").split():
            yield from clauses.in_definition(item)
        rest = rest.cut(listed.end())
    yield from clauses.in_options(rest)
    # Teradata's primary index follows the query.
    if query and (index := re.search(r"PRIMARY(?<!\wPRIMARY)\s+INDEX\b", statement.flat[query.end() :])):
        yield from clauses.in_options(statement.cut(query.end() + index.start()))


def _create_index(session: SqlSession, statement: SqlText, match: re.Match[str]) -> _Actions:
    clauses = Clauses(session, session.table(statement.group(match, "table").name()))
    columns = columns_in(statement.group(match, "columns"), session.grammar)
    columns += clauses.after_index(statement.cut(match.end()))
    yield clauses.declared(Kind.INDEX, statement.group(match, "name"), columns, statement)


def _alter_table(session: SqlSession, statement: SqlText, match: re.Match[str]) -> _Actions:
    clauses = Clauses(session, session.table(statement.group(match, "table").name()))
    rest = statement.cut(match.end())
    option = _NEW_OPTION.match(rest.flat)
    if option:
        yield from _new_option(clauses, rest, option["option"])
        return
    verb, drops_constraints = "", False
    # T-SQL writes a verb once for a whole list, and Oracle puts no comma between actions.
    for action in rest.split(r",|(?<=\))(?=\s*ADD\b)"):
        found = _VERB.match(action.flat)
        if found:
            verb, action = found["verb"], action.cut(found.end())
            drops_constraints = verb == "DROP" and action.mask.startswith("CONSTRAINT")
        elif drops_constraints and re.fullmatch(NAME, action.mask):
            action = action.prefixed("CONSTRAINT ")
        if verb in ("ADD", "MODIFY", "CHANGE"):
            yield from _additions(clauses, action, verb)
        elif verb == "DROP":
            yield from _drops(clauses, action)
        elif verb == "RENAME" and (renamed := _RENAMED.match(action.flat)):
            old, new = action.group(renamed, "name").name(), action.group(renamed, "new").name()
            yield Removal(clauses.table, tuple(old), new_name=new[-1])


def _new_option(clauses: Clauses, option: SqlText, words: str) -> _Actions:
    """A table has one key of each of these kinds, so a new one takes the old one's place."""
    kinds = {"DISTKEY": Kind.DISTRIBUTION, "PARTITION": Kind.PARTITIONING}
    yield Removal(clauses.table, kind=kinds.get(words.split()[0], Kind.CLUSTERING))
    if not option.mask.endswith("NONE"):
        yield from clauses.in_options(option)


def _additions(clauses: Clauses, action: SqlText, verb: str) -> _Actions:
    if verb == "CHANGE" and (old_name := re.match(NAME, action.mask)):
        action = action.cut(old_name.end())
    if verb == "MODIFY" and action.mask.startswith(("CONSTRAINT", "PRIMARY", "UNIQUE")):
        return  # Oracle enables or disables one that exists.
    field = _PARTITION_FIELD.match(action.flat)
    if field:
        columns = columns_in(action.group(field, "key"), clauses.session.grammar)
        yield clauses.declared(Kind.PARTITIONING, None, columns, action)
        return
    for item in action.unwrapped().split():
        yield from clauses.in_definition(item)


def _drops(clauses: Clauses, action: SqlText) -> _Actions:
    for pattern, kind in _ONE_OF_ITS_KIND.items():
        if pattern.match(action.flat):
            yield Removal(clauses.table, kind=kind)
    dropped = _DROPPED.match(action.flat)
    if dropped:
        said = _KINDS_BY_WORD.get(dropped["kind"].split()[0])
        yield Removal(clauses.table, tuple(action.group(dropped, "name").name()), said)


def _drop_index(session: SqlSession, statement: SqlText, match: re.Match[str]) -> _Actions:
    for item in statement.cut(match.end()).split():
        index = _INDEX_ON.match(item.flat)
        if index:
            table = session.table(item.group(index, "table").name()) if index["table"] else None
            yield Removal(table, tuple(item.group(index, "name").name()), Kind.INDEX)


def _rename_index(session: SqlSession, statement: SqlText, match: re.Match[str]) -> _Actions:
    old, new = statement.group(match, "name").name(), statement.group(match, "new").name()
    yield Removal(None, tuple(old), new_name=new[-1])


def _drop_with_cascade(session: SqlSession, statement: SqlText, match: re.Match[str]) -> _Actions:
    if session.dialect.drop_cascades:
        for table in statement.group(match, "tables").split():
            yield Cascade(session.table(table.name()))


_FORMS: list[tuple[re.Pattern[str], Callable[[SqlSession, SqlText, re.Match[str]], _Actions]]] = [
    (
        clause(
            r"CREATE (?:(?!TABLE\b|VIEW\b)\w+ ){0,4}?INDEX(?: CONCURRENTLY)?(?: IF NOT EXISTS)?(?: (?!ON\b)<name>)?"
            r"(?: USING \w+)? ON(?: ONLY| TABLE)? <table>(?: USING \w+| \w+(?<!ORDER)(?=~\())?(?:~\((?P<columns>~)\))?"
        ),
        _create_index,
    ),
    (CREATE, _create_table),
    (
        clause(
            r"ALTER (?:FOREIGN |EXTERNAL |MATERIALIZED )?(?:TABLE|VIEW)(?: IF EXISTS)?(?: ONLY)? <table>"
            r"(?: ON CLUSTER \S+)?"
        ),
        _alter_table,
    ),
    (clause(r"ALTER INDEX(?: IF EXISTS)? <name> RENAME TO <new>"), _rename_index),
    (clause(r"DROP (?:\w+ )?INDEX(?: CONCURRENTLY)?(?: IF EXISTS)?\b"), _drop_index),
    (clause(rf"DROP TABLE(?: IF EXISTS)? (?P<tables>{NAME}(?:~,~{NAME})*) CASCADE\b"), _drop_with_cascade),
]
