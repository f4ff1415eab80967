"""Synonyms, and the triggers and rules that take over a write to a view. Linking follows writes through the rest."""

from __future__ import annotations

import re

from msgspec.structs import replace

from lineage_core.model import Description, Mode, Name, Write
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sql.scripts.affected import AffectedAssets, pattern_of
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.text.masks import form
from lineage_core.readers.sql.scripts.text.scanner import Scanner
from lineage_core.readers.sql.scripts.text.sql_text import SqlText

SYNONYM = (
    r"CREATE (?:\w+ )*?(?:SYNONYM|ALIAS|NICKNAME)(?: IF NOT EXISTS)? <name>(?: SHARING~=~\w+)?"
    r" FOR(?: (?P<object>TABLE|SEQUENCE|MODULE)(?=\s+[\w\"]))? <meant>"
)
_PUBLIC = form(r"CREATE (?:\w+ )*?PUBLIC (?:SYNONYM|ALIAS)\b")
_INSTEAD_OF = form(r"\bINSTEAD OF\b")
# A compound trigger on a view can only be an INSTEAD OF trigger.
_INSTEAD_FOLLOWS = form(r"DO INSTEAD\b|COMPOUND TRIGGER\b")
_EVENT = lazy_regex(r"\b(?:INSERT|UPDATE|DELETE)\b")


def synonym(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """A synonym, which is read as a view of the whole of another table."""
    if match.groupdict().get("object") in ("SEQUENCE", "MODULE"):
        return
    plan, session = script.plan(statement), script.session
    name, meant = (session.table(statement.group(match, end).name()) for end in ("name", "meant"))
    if session.has_routine(meant.parts):
        _report_routine(script, statement, name, meant)
        return
    if _PUBLIC.match(statement.mask):
        name = replace(name, contexts=())
    own, its = ([*map(session.fold, (*next(iter(end.contexts), ()), *end.parts))] for end in (name, meant))
    if own == its:
        return
    if own == its[-len(own) :]:
        script.descriptions.append(Description(name, line=statement.span.start_line, lends=True, same_as=meant))
        return
    scope = plan.copy_of(plan.read(meant, statement.span.start_line))
    plan.writes.append(Write(name, Mode.REPLACE, "synonym", scope=scope))
    script.add_plan(plan, "create_synonym", unordered=True)


def _report_routine(script: Script, statement: SqlText, name: Name, meant: Name) -> None:
    """A call of the synonym has a gap of its own. This one is for a table that shares the routine's name."""
    message = f"{name} is taken to stand for the routine {meant}. If that is a table, it is not followed."
    patterns = pattern_of(name), pattern_of(meant)
    script.gap("unknown-routine", message, statement, affected=AffectedAssets(may_write=patterns, may_read=patterns))


def note_instead_of(script: Script, table: SqlText, heading: SqlText, body: Scanner) -> None:
    """Note the statements that a trigger or rule runs in place of. `heading` is all that comes before its body."""
    if _INSTEAD_OF.search(heading.mask) or body.looks_at(_INSTEAD_FOLLOWS):
        events = tuple(dict.fromkeys(event.lower() for event in _EVENT.findall(heading.mask)))
        name = script.session.table(table.name())
        script.descriptions.append(Description(name, line=heading.span.start_line, lends=True, instead_of=events))
