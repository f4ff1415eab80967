"""The columns that a key names: in a plain list, or inside expressions."""

from __future__ import annotations

from sqlglot import exp

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sql.constraints.patterns import clause
from lineage_core.readers.sql.grammar import Grammar, UnparsableError
from lineage_core.readers.sql.scripts.text.masks import NAME
from lineage_core.readers.sql.scripts.text.sql_text import SqlText

_ORDER = r"(?: COLLATE \S+)?(?: (?:ASC|DESC))?(?: NULLS (?:FIRST|LAST))?"
# The brackets hold MySQL's length of a prefix.
_PLAIN_COLUMN = clause(rf"(?!\d+\Z)<name>(?:~\(~\d+~\))?{_ORDER}")
_AFTER_EXPRESSION = clause(r"\b(?:WITH~[^\w\s]+|COMMENT '_*'|(?:ASC|DESC)(?: NULLS \w+)?|NULLS (?:FIRST|LAST))\Z")
_WORD = lazy_regex(rf"(?<![\w:])(?!\d)(?>{NAME})(?!\s*[('])")
_KEYWORDS = lazy_regex(r"AND|OR|NOT|IN|IS|NULL|LIKE|BETWEEN|CASE|WHEN|THEN|ELSE|END|AS|TRUE|FALSE")


def columns_in(items: SqlText, grammar: Grammar) -> list[str]:
    """The columns of a list such as `lower(email), joined DESC`, or of one condition."""
    columns = []
    for item in items.split():
        plain = _PLAIN_COLUMN.fullmatch(item.mask)
        if plain:
            columns.append(item.group(plain, "name").name()[-1])
        else:
            ending = _AFTER_EXPRESSION.search(item.flat)
            columns += _in_expression(item.cut(0, ending.start()) if ending else item, grammar)
    return columns


def _in_expression(expression: SqlText, grammar: Grammar) -> list[str]:
    try:
        _, tree = grammar.parse(f"SELECT {expression.bare}")
    except UnparsableError:
        # Every word that could be a column is taken for one. The others match no column that anyone asks about.
        words = [word for word in _WORD.finditer(expression.mask) if not _KEYWORDS.fullmatch(word[0])]
        return [expression.group(word).name()[-1] for word in words]
    columns = list(tree.find_all(exp.Column, bfs=False))
    # `address.zip` may be a field of the column `address`, as well as a column of the table `address`.
    owners = [column.parts[0].name for column in columns if column.table and grammar.dialect.bare_fields]
    return [column.name for column in columns] + owners
