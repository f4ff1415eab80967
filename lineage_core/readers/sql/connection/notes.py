"""The survey's notes on definitions that decide what a name means in other files."""

from __future__ import annotations

from collections.abc import Iterator

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sql.connection.pipeline_notes import pipeline_notes

GLOBAL_TEMPORARY = "global-temporary:"
"""Alone, for a file that defines a global temporary table. Also followed by `table`, and by `schema.table`, in which
the schema may be empty."""
KEEPS_ROWS = "keeps-rows:"
"""Followed by the name of a global temporary table that has ON COMMIT PRESERVE ROWS."""
HANDED_ON = "handed-on:"
"""Followed by the name of a table that some routine or view reads without having filled it."""
DECLARED_TEMPORARY = "declared-temporary:"
"""Followed by the name of a table in Db2's DECLARE GLOBAL TEMPORARY TABLE."""
INVOKERS_RIGHTS = "invokers-rights:"
"""Followed by the name of a package or type whose specification has AUTHID CURRENT_USER."""
ALTERED_PATH = "altered-path:"
"""Followed by the name of a routine to which an ALTER gives a search path. Also by that, `=` and the path."""

_NAME = r"""[\w$#&{}."]++"""
_GLOBAL = lazy_regex(
    rf"\b(create|declare)\s++(?:\w++\s++){{0,2}}global\s++temporary\s++table\s++(?:if\s++not\s++exists\s++)?({_NAME})([^;/]*+)"
)
_PRESERVES = lazy_regex(r"\bpreserve\s++rows\b")
_INVOKER = lazy_regex(rf"\b(?:package|type)\s++({_NAME})[^;]{{0,200}}?\bauthid\s++current_user\b")
_ALTERED = lazy_regex(
    rf"\balter\s++(?:function|procedure|routine)\s++({_NAME})[^;]{{0,2000}}?\bset\s++search_path\s*+(?:=|to\b)([^;]*+)"
)
_BODY = lazy_regex(r"\n[ \t]*+(?:(?:create|replace)\b[\w \t]{0,60}?\b)?(?:procedure|function|trigger|macro|view)\s")
_BODY_END = lazy_regex(r"\n(?:[ \t]*+/[ \t\r]*+\n|create\b)")
_USED = lazy_regex(
    rf"\b(?:(?P<fills>(?:insert|merge)\s++(?:/\*[^/]*+/\s*+)?into|delete\s++from|truncate\s++table)|from|join|using)\s++"
    rf"(?P<names>(?:{_NAME}(?:\s++\w++)?\s*+,\s*+)*+{_NAME})"
)


def connection_notes(lowered: str) -> Iterator[str]:
    r"""The notes for a file, from its text in lower case.

    >>> list(connection_notes("\ncreate global temporary table s.t (a int);\ncreate view v as select a from t"))
    ['global-temporary:', 'global-temporary:t', 'global-temporary:s.t', 'handed-on:t']
    """
    notes: list[str] = []
    if "global" in lowered:
        notes += _global_temporaries(lowered)
    notes += pipeline_notes(lowered)
    if "authid" in lowered:
        notes += [INVOKERS_RIGHTS + _last_part(name) for name in _INVOKER.findall(lowered)]
    if "search_path" in lowered:
        for name, schemas in _ALTERED.findall(lowered):
            notes += ALTERED_PATH + _last_part(name), f"{ALTERED_PATH}{_last_part(name)}={schemas.strip()}"
    for body in _BODY.split(lowered)[1:]:
        notes += _read_before_filled(_BODY_END.split(body, 1)[0])
    return iter(dict.fromkeys(notes))


def _global_temporaries(lowered: str) -> Iterator[str]:
    for verb, name, rest in _GLOBAL.findall(lowered):
        *_, schema, table = f".{name}".replace('"', "").split(".")
        if verb == "declare":
            yield DECLARED_TEMPORARY + table
            continue
        yield from (GLOBAL_TEMPORARY, GLOBAL_TEMPORARY + table, f"{GLOBAL_TEMPORARY}{schema}.{table}")
        if _PRESERVES.search(rest):
            yield KEEPS_ROWS + table


def _read_before_filled(body: str) -> Iterator[str]:
    filled = set()
    for used in _USED.finditer(body):
        tables = [_last_part(item.split()[0]) for item in used["names"].split(",")]
        if used["fills"]:
            filled.add(tables[0])
        else:
            yield from (HANDED_ON + table for table in tables if table not in filled)


def _last_part(name: str) -> str:
    return name.rpartition(".")[2].strip('"')
