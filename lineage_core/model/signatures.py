"""The types of a routine's parameters, as far as they tell it from others of its name."""

from __future__ import annotations

import re

from lineage_core.model.regexes import lazy_regex

_SPELLINGS = {
    "SMALLINT": r"INT2",
    "INTEGER": r"INT4?",
    "BIGINT": r"INT8",
    "NUMERIC": r"DEC(?:IMAL)?",
    "REAL": r"FLOAT4",
    "DOUBLE": r"DOUBLE PRECISION|FLOAT8?",
    "VARCHAR": r"CHAR(?:ACTER)? VARYING",
    "CHAR": r"CHARACTER|BPCHAR",
    "VARBIT": r"BIT VARYING",
    "BOOLEAN": r"BOOL",
    "TIMESTAMPTZ": r"TIMESTAMP WITH TIME ZONE",
    "TIMESTAMP": r"TIMESTAMP WITHOUT TIME ZONE",
    "TIMETZ": r"TIME WITH TIME ZONE",
    "TIME": r"TIME WITHOUT TIME ZONE",
}
_CLASSES = {
    "NUMERIC": r"NUMBER|INTEGER|(?:BIG|SMALL|TINY|BYTE)INT",
    "DOUBLE": r"REAL",
    "VARCHAR": r"N?CHAR|NVARCHAR2?|STRING|TEXT",
    "TIMESTAMP": r"DATETIME|TIMESTAMP_NTZ",
    "BINARY": r"VARBINARY",
}
_SIZES = lazy_regex(r"\([^()]*\)")
_ARRAY = lazy_regex(r"(?:\s*\[\s*\d*\s*\])+\s*\Z|(?<=\w) ARRAY\Z")


def type_of(parameter: str, *, by_class: bool = False) -> str:
    """One spelling for the type that a parameter's declaration ends with.

    `by_class` is for engines in which all whole numbers, or all strings, are one type.

    >>> type_of("n int4"), type_of("at timestamp(3) with time zone"), type_of("int[]"), type_of("int", by_class=True)
    ('INTEGER', 'TIMESTAMPTZ', 'INTEGER[]', 'NUMERIC')
    """
    declared = " ".join(_SIZES.sub(" ", parameter.upper()).split())
    element = declared if by_class else _ARRAY.sub("", declared)
    name = _spelled(element, _SPELLINGS)
    if by_class:
        return _spelled(name, _CLASSES)
    return name if element == declared else f"{name}[]"


def _spelled(declared: str, spellings: dict[str, str]) -> str:
    for name, pattern in spellings.items():
        if re.search(rf"\b(?:{pattern})\Z", declared):
            return name
    return "".join(re.findall(r"[\w%]+", declared)[-1:])
