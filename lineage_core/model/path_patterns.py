"""The patterns of the `query_tables` setting, which say what table the query in a file defines."""

from __future__ import annotations

import re
from collections.abc import Mapping

from lineage_core.model.regexes import lazy_regex

_PART = lazy_regex(r"\{(\w+)\}")
_SPECIAL = lazy_regex(r"(\{\w+\}|\*\*/|\*\*|\*)")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}


def check_path_patterns(patterns: Mapping[str, str]) -> None:
    """Raise `ValueError` for a pattern that could give no table's name."""
    for pattern, table in patterns.items():
        parts = _PART.findall(pattern)
        if len(set(parts)) < len(parts) or not all(map(str.isidentifier, parts)):
            raise ValueError(f"in query_tables, each {{part}} of {pattern!r} needs a name of its own")
        if missing := sorted(set(_PART.findall(table)) - set(parts)):
            raise ValueError(f"in query_tables, {table!r} uses {{{missing[0]}}}, which {pattern!r} lacks")


def table_stated_for(path: str, patterns: Mapping[str, str]) -> str | None:
    """The name that the last matching pattern gives. It is empty for no table, and None if no pattern matches.

    >>> table_stated_for("sql/eu/marts/daily.sql", {"sql/**/{schema}/{table}.sql": "{schema}.{table}"})
    'marts.daily'
    """
    for pattern, table in reversed(list(patterns.items())):
        match = re.fullmatch(_expression(pattern), path)
        if match:
            return _filled(table, match.groupdict())
    return None


def _filled(table: str, values: Mapping[str, str]) -> str:
    return _PART.sub(lambda part: values[part[1]], table)


def _expression(pattern: str) -> str:
    pieces = []
    for piece in _SPECIAL.split(pattern.removeprefix("./").removeprefix("/")):
        part = _PART.fullmatch(piece)
        pieces.append(f"(?P<{part[1]}>[^/]+)" if part else _WILDCARDS.get(piece, re.escape(piece)))
    return "".join(pieces)
