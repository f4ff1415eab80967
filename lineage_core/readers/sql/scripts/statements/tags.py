"""The tags, labels and masking policies that statements put on tables and columns.

A policy marks its column as sensitive. It masks nothing for lineage, since the roles that load tables see through it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from lineage_core.model import ALL, Description
from lineage_core.model.tags import ColumnTag, sounds_sensitive, tag_name
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.text.masks import NAME, form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText

TAGGING = (
    r"(?:ADD|DROP) SENSITIVITY CLASSIFICATION\b|(?:ATTACH|DETACH) MASKING POLICY\b|(?:UN)?SET TAG ON\b"
    rf"|ALTER (?:\w+ )?(?:TABLE|VIEW)(?: IF EXISTS)? {NAME} (?:(?:ALTER|MODIFY)(?: COLUMN)? {NAME} )?(?:UN)?SET TAGS?\b"
    r"(?!.*\b(?:POLICY|ADD|DROP|RENAME|TYPE)\b)"
)
"""The statements that do nothing else."""

_MAY_TAG = ("TAG", "MASK", "LABEL", "SENSITIVITY")
_STARTS = ("CREATE", "ALTER", "ADD", "ATTACH", "SET", "SECURITY")
_CREATE = form(r"CREATE (?:\w+ ){0,5}?(?:TABLE|VIEW)(?: IF NOT EXISTS)? <table>(?:~\((?P<columns>~)\))?")
_ALTER = form(r"ALTER (?:\w+ )?(?:TABLE|VIEW)(?: IF EXISTS)?(?: ONLY)? <table>")
_ACTION_ON_COLUMN = form(r"(?:(?:ALTER|MODIFY|CHANGE|ADD)(?: COLUMN)?|COLUMN)(?: IF NOT EXISTS)? <column>")
_COLUMN = form("<column>")
_QUERY_FOLLOWS = form(r"\bAS\b|\Z")
_ONE_TAG = form(rf"~(?:(?P<key>{NAME})|<'text>)(?:~=?~(?:<'value>|(?P<word>{NAME})))?")
_TAG_LISTS = (
    form(r"(?<!UNSET\s)\bTAGS?~\((?P<tags>~)\)"),
    form(rf"\bSET TAG (?P<tags>{NAME}~=~'_*'(?:~,~{NAME}~=~'_*')*)"),
)
_POLICY = form(rf"\A~(?!UNSET|DROP)(?:.*?[\s)])??(?<!UNSET\s)(?<!DROP\s)(?:MASKING POLICY|MASK) (?P<policy>{NAME})")
_DYNAMIC_MASK = form(r"\bMASKED WITH\b")
_LABELS = form(r"\b(?:LABELS|TAGS)~=~\[(?P<labels>[^\]]*)\]")
_CLASSIFICATION = form(r"ADD SENSITIVITY CLASSIFICATION TO (?P<columns>.*?) WITH~\((?P<tags>~)\)")
_ATTACHED_POLICY = form(r"ATTACH MASKING POLICY <policy> ON <table>~\((?P<columns>~)\)")
_SECURITY_LABEL = form(r"SECURITY LABEL(?: FOR <provider>)? ON (?P<kind>COLUMN|TABLE|VIEW) <name> IS <'label>")
_SET_TAG_ON = form(r"SET TAG ON (?P<kind>COLUMN|TABLE|VIEW) <name> (?P<tags>.*)")

_Tagged = Iterator[tuple[list[str], str, str, SqlText]]
"""A table's name, its column or `ALL`, the tag, and where that is written."""


def describe_tags(script: Script, statement: SqlText) -> None:
    """Note the tags that a statement sets. One that a later statement takes away stays, which errs on the safe side."""
    if not statement.mask.lstrip().startswith(_STARTS) or not any(word in statement.mask for word in _MAY_TAG):
        return
    for table, column, tag, written in (*_of_definition(statement), *_of_command(statement)):
        if tag and table:
            found = ColumnTag(column, tag, written.span.start_line, incidental=not sounds_sensitive(tag, column))
            script.descriptions.append(Description(script.session.table(table), lends=True, tags=(found,)))


def _of_definition(statement: SqlText) -> _Tagged:
    if match := _CREATE.match(statement.flat):
        items = statement.group(match, "columns").split()
        query = _QUERY_FOLLOWS.search(statement.flat, match.end())
        clauses = [(item, _COLUMN.match(item.flat)) for item in items]
        clauses.append((statement.cut(match.end(), query.start() if query else None), None))
    elif match := _ALTER.match(statement.flat):
        # The commas of `SET TAG a = 'x', b = 'y'` do not end an action.
        actions = statement.cut(match.end()).split(rf",(?!\s*{NAME}\s*=)")
        clauses = [(action, _ACTION_ON_COLUMN.match(action.flat)) for action in actions]
    else:
        return
    table = statement.group(match, "table").name()
    for clause, named in clauses:
        column = clause.group(named, "column").name()[-1] if named else ALL
        yield from ((table, column, tag, clause) for tag in _in_clause(clause.cut(named.end() if named else 0)))


def _in_clause(clause: SqlText) -> Iterator[str]:
    for pattern in _TAG_LISTS:
        for match in pattern.finditer(clause.flat):
            yield from _listed(clause.group(match, "tags"))
    if policy := _POLICY.match(clause.flat):
        yield tag_name("masking_policy", clause.group(policy, "policy").name()[-1])
    if _DYNAMIC_MASK.search(clause.flat):
        yield "masking_policy"
    for labels in _LABELS.finditer(clause.mask):
        for pair in clause.group(labels, "labels").split():
            parts = [part.bare.strip("'\"") for part in pair.unwrapped().split()]
            yield tag_name(*parts[:2]) if parts else ""


def _listed(tags: SqlText) -> Iterator[str]:
    """The tags of `a = 'x', 'b' = 'y', 'c'`."""
    for item in tags.split():
        if match := _ONE_TAG.match(item.mask):
            key = item.group(match, "key").name()[-1] or item.group(match, "text").value()
            yield tag_name(key, item.group(match, "value").value() or item.group(match, "word").name()[-1])


def _of_command(statement: SqlText) -> _Tagged:
    if match := _CLASSIFICATION.match(statement.flat):
        given = dict(tag.partition("=")[::2] for tag in _listed(statement.group(match, "tags")))
        for column in statement.group(match, "columns").split():
            *table, name = column.name()
            yield table, name, tag_name("sensitivity", given.get("label") or given.get("information_type", "")), column
    elif match := _ATTACHED_POLICY.match(statement.flat):
        tag = tag_name("masking_policy", statement.group(match, "policy").name()[-1])
        for column in statement.group(match, "columns").split():
            yield statement.group(match, "table").name(), column.name()[0], tag, column
    elif match := _SECURITY_LABEL.match(statement.flat):
        tag = tag_name("security_label", statement.group(match, "provider").name()[-1])
        yield *_subject(statement, match), tag, statement
    elif match := _SET_TAG_ON.match(statement.flat):
        yield from ((*_subject(statement, match), tag, statement) for tag in _listed(statement.group(match, "tags")))


def _subject(statement: SqlText, match: re.Match[str]) -> tuple[list[str], str]:
    parts = statement.group(match, "name").name()
    return (parts[:-1], parts[-1]) if match["kind"] == "COLUMN" else (parts, ALL)
