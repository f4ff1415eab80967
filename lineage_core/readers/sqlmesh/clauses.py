"""What goes with a macro that gives nothing: the comma beside it, or the clause that it switches off."""

from __future__ import annotations

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sqlmesh.syntax import closing_bracket

CLAUSES = {
    "with": "WITH",
    "join": "JOIN",
    "where": "WHERE",
    "group_by": "GROUP BY",
    "having": "HAVING",
    "order_by": "ORDER BY",
    "limit": "LIMIT",
}
"""The macros that start a clause if their condition holds, as in `@WHERE(@strict) paid`."""

_JOIN_WORDS = r"(?:\b(?:NATURAL|INNER|LEFT|RIGHT|FULL|CROSS|OUTER|SEMI|ANTI)\s+)*"
_NEXT_CLAUSE = lazy_regex(
    rf"[();]|{_JOIN_WORDS}@?\bJOIN\b|@?\b(?:WHERE|(?:GROUP|ORDER)[\s_]+BY|HAVING|QUALIFY|WINDOW|LIMIT|UNION|INTERSECT)\b"
    r"|\bEXCEPT\b|\Z"
)
_MAIN_QUERY = lazy_regex(r"[();]|\bSELECT\b|\Z")
_BEFORE_JOIN = lazy_regex(rf"{_JOIN_WORDS}\Z")
_COMMA_AFTER = lazy_regex(r"\s*,")
_AWAITS_A_CONDITION = lazy_regex(r"\b(?:WHERE|HAVING|QUALIFY|ON|AND|OR)\Z")


def clause_extent(mask: str, macro: str, start: int, end: int) -> tuple[int, int]:
    """The range of the clause whose macro stands between two offsets.

    >>> mask = "FROM A LEFT @JOIN(X) B ON F(B) WHERE C"
    >>> mask[slice(*clause_extent(mask, "join", 12, 20))]
    'LEFT @JOIN(X) B ON F(B) '
    """
    pattern = _MAIN_QUERY if macro == "with" else _NEXT_CLAUSE
    while (stop := next(pattern.finditer(mask, end)))[0] == "(":
        end = closing_bracket(mask, stop.start()) + 1
    if macro == "join":
        start = next(_BEFORE_JOIN.finditer(mask, max(0, start - 80), start)).start()
    return start, stop.start()


def gap_left_by(mask: str, start: int, end: int, earliest: int) -> tuple[int, int, str]:
    """For a range that expands to nothing, the range to take out and what to put there. None starts before `earliest`.

    >>> gap_left_by("A, @IF(X, B) FROM T", 3, 12, 0), gap_left_by("WHERE @IF(X, B)", 6, 15, 0)
    ((1, 12, ' '), (6, 15, 'TRUE'))
    """
    before = mask[:start].rstrip()
    if before.endswith(",") and len(before) > earliest:
        return len(before) - 1, end, " "
    if comma := _COMMA_AFTER.match(mask, end):
        return start, comma.end(), " "
    return start, end, "TRUE" if _AWAITS_A_CONDITION.search(before[-10:]) else " "
