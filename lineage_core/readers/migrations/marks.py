"""The comments by which a tool marks a file as its own, and divides it into an up part and a down part."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lineage_core.model.regexes import lazy_regex
from lineage_core.model.schema_changes import Proviso, Stretch
from lineage_core.model.text import Text
from lineage_core.readers.dialects.table import dialect_of_product

IN_PARTS = "migration:parts"
"""The survey's note for a file with an up part, as goose, dbmate and sql-migrate have."""

LIQUIBASE = "migration:liquibase"
"""The survey's note for a changelog in Liquibase's formatted SQL."""

_PLAY = r"(?:--|#[ \t]*--)-*[ \t]*!"
_UP = rf"(?:--[ \t]*(?:\+goose[ \t]+up|\+migrate[ \t]+up|migrate:up)|{_PLAY}ups)\b"
_DOWN = (
    r"--[ \t]*(?:\+goose[ \t]+down\b|\+migrate[ \t]+down\b|migrate:down\b|//[ \t]*@undo\b)"
    rf"|---- create above / drop below ----|{_PLAY}downs\b"
)
# As node-pg-migrate has them. Either line alone could be any comment.
_TITLED_UP = lazy_regex(r"^[ \t]*--[- \t]*up[ \t]+migration\b", re.IGNORECASE | re.MULTILINE)
_TITLED_DOWN = lazy_regex(
    r"^[ \t]*--[- \t]*down[ \t]+migration\b.*?(?=^[ \t]*--[- \t]*up[ \t]+migration\b|\Z)", re.I | re.M | re.S
)
_PLAY_UP = lazy_regex(r"^([ \t]*)#(?=[ \t]*--+[ \t]*!ups\b)", re.IGNORECASE | re.MULTILINE)
_SEEMS_DOWN = lazy_regex(
    r"^[ \t]*(?:--|/\*|#)[^\w\n]*(?:\w+[^\w\n]{1,3}){0,2}?(?:downs?|downgrade|undo|roll[ -]?back|revert)\b.{0,40}$",
    re.I | re.M,
)
_ANY_PART = lazy_regex(rf"^[ \t]*(?:{_UP}|{_DOWN})", re.IGNORECASE | re.MULTILINE)
_MAY_DIVIDE = lazy_regex(r"\n[ \t]*+[-#].*?(?i:up|down|undo|drop below)")
"""Fits the first line of any part. It is much quicker to search for than those, and most scripts have none."""
_DOWN_PART = lazy_regex(rf"^[ \t]*(?:{_DOWN}).*?(?=^[ \t]*{_UP}|\Z)", re.IGNORECASE | re.MULTILINE | re.DOTALL)
_FORMATTED = lazy_regex(r"\s*--[ \t]*liquibase[ \t]+formatted[ \t]+sql\b", re.IGNORECASE)
_CHANGESET = lazy_regex(r"^--[ \t]*changeset[ \t].*", re.IGNORECASE | re.MULTILINE)
_WHOLE_CHANGESET = lazy_regex(r"^(?P<heading>--[ \t]*changeset[ \t].*)(?:\n(?!--[ \t]*changeset[ \t]).*)*", re.I | re.M)
_IS_IGNORED = lazy_regex(r'\signore:"?true\b', re.IGNORECASE)
_MAY_BE_SKIPPED = lazy_regex(
    r'\A.*\s(?:context(?:Filter)?:|labels:|failOnError:"?false)'
    r'|^--[ \t]*preconditions\b.*\bon(?:Fail|Error):"?(?:MARK_RAN|CONTINUE)',
    re.IGNORECASE | re.MULTILINE,
)
_DBMS = lazy_regex(r'\sdbms:"?([\w,!]+)', re.IGNORECASE)
_IGNORED_LINES = lazy_regex(
    r"^--[ \t]*ignoreLines:(?:start\b(?s:.*?)(?:^--[ \t]*ignoreLines:end\b|\Z)|(?P<count>\d+).*)", re.I | re.M
)


def migration_notes(text: str) -> list[str]:
    """The survey's notes for a file that a tool has marked.

    >>> migration_notes("-- +goose Up\\nCREATE TABLE t (a INT);")
    ['migration:parts']
    """
    if _FORMATTED.match(text):
        return [LIQUIBASE]
    has_parts = _MAY_DIVIDE.search(f"\n{text}") and (_ANY_PART.search(text) or _TITLED_UP.search(text))
    return [IN_PARTS] if has_parts else []


def only_what_runs(text: str) -> str:
    """The text, at the same offsets, without its down parts. A changeset also ends the statement before it.

    >>> only_what_runs("-- migrate:up\\nUP;\\n-- migrate:down\\nDOWN;").split()
    ['--', 'migrate:up', 'UP;']
    """
    if not _FORMATTED.match(text):
        if not _MAY_DIVIDE.search(f"\n{text}"):
            return text
        if _TITLED_UP.search(text):
            text = _TITLED_DOWN.sub(lambda part: _blank(part[0]), text)
        return _PLAY_UP.sub(r"\1 ", _DOWN_PART.sub(lambda part: _blank(part[0]), text))
    text = _WHOLE_CHANGESET.sub(_unless_ignored, text)
    for ignored in _IGNORED_LINES.finditer(text):
        following = text[ignored.end() :].split("\n", int(ignored["count"] or 0) + 1)[: int(ignored["count"] or 0) + 1]
        end = ignored.end() + len("\n".join(following))
        text = text[: ignored.start()] + _blank(text[ignored.start() : end]) + text[end:]
    return _CHANGESET.sub(lambda line: ";".ljust(len(line[0])), text)


def marked_stretches(file: Text, dialect: str) -> Iterator[Stretch]:
    """The changesets that Liquibase may skip, or what follows a comment that seems to start a down part."""
    if not _FORMATTED.match(file.text):
        if comment := _SEEMS_DOWN.search(file.text):
            span = file.span(*comment.span())
            yield Stretch(Proviso.MAY_UNDO, span, None, span)
        return
    for changeset in _WHOLE_CHANGESET.finditer(file.text):
        dbms = _DBMS.search(changeset["heading"])
        is_for_others = dbms and dialect not in map(dialect_of_product, dbms[1].split(","))
        if is_for_others or _MAY_BE_SKIPPED.search(changeset[0]):
            span = file.span(*changeset.span())
            yield Stretch(Proviso.CONDITION, span, span, file.span(*changeset.span("heading")))


def _unless_ignored(changeset: re.Match[str]) -> str:
    heading = changeset["heading"]
    return heading + _blank(changeset[0][len(heading) :]) if _IS_IGNORED.search(heading) else changeset[0]


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)
