"""The words of code that could not be read which may name a table."""

from __future__ import annotations

import re

from lineage_core.model.regexes import lazy_regex
from lineage_core.model.words import words_of

_CALL = lazy_regex(
    r"""\b(ref|source)\s*\(\s*['"]([^'"]+)['"](?:\s*,\s*['"]([^'"]+)['"])?\s*(?:,\s*v(?:ersion)?\s*=[^()]*)?\)"""
)
_TEMPLATE_COMMENT = lazy_regex(r"\{#.*?#\}", re.DOTALL)
_SQL_COMMENT = lazy_regex(r"(?m)^[ \t]*--(?:(?!\{[{%]).)*$")
"""A tag is expanded even inside one, so a line that has a tag stays."""
_CTE = lazy_regex(r"(?i)(?:\bwith|,)\s*+(\w+)\s+as\s*\(")


def _without_comments(template: str) -> str:
    """The template with blanks in place of its `{# ... #}` comments, so that offsets stay the same."""
    return _TEMPLATE_COMMENT.sub(lambda comment: " " * len(comment[0]), template)


def other_words(template: str) -> tuple[str, ...]:
    """The words that may name a table, besides the plain calls. The name of a CTE counts only where it is qualified.

    >>> other_words("with paid as (select * from {{ ref('orders') }}) select * from paid, raw.fees")
    ('as', 'fees', 'from', 'raw', 'select', 'with')
    """
    code = _SQL_COMMENT.sub("", _CALL.sub(" ", _without_comments(template))).casefold()
    # `with orders as (select * from orders)` reads the table of that name.
    own_names = {cte[1] for cte in _CTE.finditer(code) if not _names_a_table(cte, code)}
    return tuple(word for word in words_of(code) if word not in own_names)


def _names_a_table(cte: re.Match[str], code: str) -> bool:
    name = re.escape(cte[1])
    is_read_early = re.search(rf"\b(?:from|join)\s+{name}\b", code[: _end_of(cte)])
    return bool(is_read_early or re.search(rf"""[.'"`\[]{name}\b""", code))


def _end_of(cte: re.Match[str]) -> int:
    depth = 1
    for bracket in re.compile(r"[()]").finditer(cte.string, cte.end()):
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return bracket.end()
    return len(cte.string)
