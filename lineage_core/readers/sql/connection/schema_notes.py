"""The survey's notes on the schemas that a workspace has, and on settings that change how letter case is read."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dialects import DIALECTS

SCHEMA = "schema:"
"""Followed by the name of a schema that a file creates, or creates a table or view in."""
CASELESS_SCHEMA = "caseless-schema:"
"""Alone, and followed by the name of a BigQuery dataset that has `is_case_insensitive = true`."""
SWITCHED_ON = "switched-on:"
"""Followed by the name of a dialect's `quoted_case_setting`, for a file that sets it to true."""
ON_BY_DEFAULT = "on-by-default:"
"""The same, where that is done for an account or a user, and so for later sessions."""

_CREATED = lazy_regex(
    r"create\s(?:\s*+schema\s++(?:if\s++not\s++exists\s++)?(?:authorization\s++)?\"?(\w++)"
    r"|[\w\s]{0,30}?\b(?:table|view)\s++(?:if\s++not\s++exists\s++)?(?:\"?\w++\"?\.)?\"?(\w++)\"?\.)"
)
_CASELESS = lazy_regex(
    r"\bschema\s++(?:if\s++(?:not\s++)?exists\s++)?([\w`.-]++)[^;]{0,2000}?\bis_case_insensitive\s*+=\s*+true\b"
)
_CASE_SETTINGS = sorted({dialect.quoted_case_setting for dialect in DIALECTS.values()} - {""})
_TO_TRUE = r"\s*+(?:=|to\b)\s*+'?(?:true|on|1)\b"


def schema_notes(lowered: str) -> Iterator[str]:
    """The notes for a file, from its text in lower case.

    >>> list(schema_notes("create table etl.t (a int); create schema `p.d` options (is_case_insensitive = true)"))
    ['schema:etl', 'caseless-schema:', 'caseless-schema:d']
    """
    notes = [SCHEMA + (schema or qualifier) for schema, qualifier in _CREATED.findall(lowered)]
    for name in _CASELESS.findall(lowered) if "is_case_insensitive" in lowered else ():
        notes += CASELESS_SCHEMA, CASELESS_SCHEMA + name.rpartition(".")[2].strip("`")
    for setting in _CASE_SETTINGS:
        if setting in lowered and re.search(setting + _TO_TRUE, lowered):
            notes.append(SWITCHED_ON + setting)
            if re.search(rf"\balter\s++(?:account|user)\b[^;]{{0,2000}}?{setting}{_TO_TRUE}", lowered):
                notes.append(ON_BY_DEFAULT + setting)
    return iter(dict.fromkeys(notes))
