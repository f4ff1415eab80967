"""Shapes what could not be expanded into SQL that fits its place, so that the rest of the statement is still read.

    SELECT {{ mask('email') }} AS e         a function of the columns that its arguments may name
    SELECT id, {{ totals('cents') }}        the same, as any number of columns whose names are not known
    FROM {{ latest('orders') }}             an unknown table
    FROM orders {{ recent('day') }}         a filter
    WITH a AS ({{ spine() }})               a query of an unknown table

The place is told from the words around it, in any dialect.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from lineage_core.model import ALL
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.placeholders import disguised, has_placeholder, revealed
from lineage_core.readers.templates.rendering import Reach, TemplateGap
from lineage_core.readers.templates.unknowns import UnknownResult

UNKNOWN_COLUMNS = disguised(ALL)
"""The alias of a select item that may be any number of columns."""

_ANY_TYPE = "TEXT"
_LETTER = rf"[\w{disguised(chr(0))}-{disguised(chr(127))}$]"
_OPENING, _CLOSING = disguised("{{ "), disguised(" }}")
_KEYWORD = "(?i:select|from|where|and|or|order|group|by|union|as|when|then|else|end)"
"""A tag that strips white space may leave one of these touching a placeholder."""
_TOKEN = lazy_regex(
    rf"""--[^\n]*|^\#[^\n]*|/\*.*?(?:\*/|\Z)
    |(?P<token>\$\w*\$|'(?:[^'\\]|\\.)*+'|"[^"]*+"|`[^`]*+`
    |{_KEYWORD}(?={_OPENING})|{_OPENING}{_LETTER}*?{_CLOSING}(?={_KEYWORD}(?!{_LETTER}))|{_LETTER}+|::|\S)""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_STARTS_A_STATEMENT = frozenset(
    {"SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE", "CREATE", "DROP", "ALTER", "TRUNCATE", "BEGIN", "GRANT"}
)
_SET_OPERATORS = frozenset({"UNION", "INTERSECT", "EXCEPT", "MINUS"})
_CONDITION_CLAUSES = frozenset({"WHERE", "ON", "HAVING", "QUALIFY"})
_CLAUSES = _STARTS_A_STATEMENT | _CONDITION_CLAUSES | {"FROM", "JOIN", "GROUP", "ORDER", "LIMIT", "SET", "VALUES"}
_AFTER_WHERE = _SET_OPERATORS | {"", ";", ")", "GROUP", "ORDER", "LIMIT", "HAVING", "QUALIFY", "WINDOW"}
_ENDS_AN_ITEM = _AFTER_WHERE | {",", "FROM", "INTO", "WHERE"}
_BEFORE_A_TABLE = frozenset({"FROM", "JOIN", "INTO", "UPDATE", "TABLE", "VIEW", "EXISTS", "USING", "OVERWRITE"})
_BEFORE_AN_ITEM = frozenset({"SELECT", "DISTINCT", "ALL", ","})
_OPERATOR_WORDS = frozenset({"AND", "OR", "NOT", "IN", "IS", "LIKE", "ILIKE", "RLIKE", "BETWEEN"})
_BEFORE_A_VALUE = (
    _CONDITION_CLAUSES
    | _BEFORE_AN_ITEM
    | _OPERATOR_WORDS
    | {"CASE", "WHEN", "THEN", "ELSE", "BY", "FROM", "RETURN", "RETURNING", *"(+-/%<>=|&^[!~"}
)
_BEFORE_A_CONSTANT = frozenset({"LIMIT", "OFFSET", "TOP", "INTERVAL", "ZONE", "ESCAPE", "COLLATE", ".", ":"})
_ONLY_PICKS_ROWS = lazy_regex(
    r"(?i)where|filter|cond|predicate|limit|order|group|partition|sample|hint|option|propert|increment"
)
_NAME_IN_ARGUMENT = lazy_regex(r"'[^']*'|(?<![\w.%])(?P<name>[^\W\d]\w*+(?:\.\w++)?+)(?![.\w]|\s*\()")
NO_COLUMNS = (
    _CLAUSES
    | _BEFORE_A_VALUE
    | {"AS", "END", "NULL", "TRUE", "FALSE", "ASC", "DESC", "OVER", "PARTITION", "INTERVAL", "NONE"}
)
"""The words of a query that are never taken for a column."""
_ROWS_BY_SELECT_ITEMS = lazy_regex(
    r"(?i)\bselect\s+distinct\b|\b(?:group|order)\s+by\s+(?:all\b|(?:[\w.]++\s*+,\s*+)*\d)"
)


@dataclass
class _Level:
    """The text between a pair of brackets, or outside any."""

    opener: str = ""
    """The word before the opening bracket."""
    clause: str = ""
    is_in_from: bool = False
    is_in_select_list: bool = False
    open_cases: int = 0

    @property
    def lists_columns(self) -> bool:
        return self.clause == "SELECT" or (self.is_in_select_list and not self.clause)


class _Surroundings(NamedTuple):
    earlier: str
    before: str
    after: str
    later: str
    level: _Level


class _Filling(NamedTuple):
    text: str
    reach: Reach | None = Reach.ARGUMENTS
    """None if nothing is lost by it."""


def with_holes_filled(
    text: MappedText, results: Mapping[str, tuple[UnknownResult, TemplateGap]]
) -> tuple[MappedText, list[TemplateGap]]:
    """The text as SQL that can be parsed, and a gap for each hole. `results` has the calls that were not followed."""
    if _OPENING not in text.text:
        return text, []
    by_text = {str(result).casefold(): (result, gap) for result, gap in results.values()}
    parts, gaps, done = list[MappedText](), list[TemplateGap](), 0
    items_decide_rows = bool(_ROWS_BY_SELECT_ITEMS.search(text.text))
    for token, around, words in _placeholders(text.text):
        result, gap = by_text.get(token[0].casefold(), (None, None))
        filling = _for_value(token[0], around, text.text) if result is None else _for_result(result, around)
        if filling is None:
            continue
        if result is not None and filling.text == _as_function(result) and around.level.lists_columns:
            filling = filling if items_decide_rows else filling._replace(reach=Reach.COLUMN)
        if not filling.text:
            words.pop()
        hole = text.slice(*token.span())
        before, after = text.text[token.start() - 1 : token.start()], text.text[token.end() : token.end() + 1]
        spaced = f"{' ' if before.isalpha() else ''}{filling.text or ' '}{' ' if after.isalpha() else ''}"
        piece = replace(hole.pieces[0], text=spaced, verbatim=False)
        parts += text.slice(done, token.start()), MappedText([piece], text.shown)
        done = token.end()
        if filling.reach is None:
            continue
        message = f"{revealed(token[0])} has no value, so the code that it stands for is not known."
        gap = gap or TemplateGap(message, hole.span())
        gaps.append(gap._replace(kind="placeholder", reach=filling.reach, printed_at=hole.span()))
    return MappedText.join([*parts, text.slice(done)]), gaps


def _placeholders(text: str) -> Iterator[tuple[re.Match[str], _Surroundings, list[str]]]:
    """Each placeholder that is a word of its own. The list has the words so far, from which the caller may drop it."""
    tokens = [match for match in _TOKEN.finditer(text) if match["token"]]
    upcoming = [*(match[0].upper() for match in tokens), "", ""]
    words, levels = ["", ""], [_Level()]
    for position, token in enumerate(tokens):
        word, level = upcoming[position], levels[-1]
        earlier, before = words[-2:]
        words.append(word)
        if word.startswith(_OPENING) and word.endswith(_CLOSING) and "." not in (before, upcoming[position + 1]):
            yield token, _Surroundings(earlier, before, upcoming[position + 1], upcoming[position + 2], level), words
        elif word == "(":
            levels.append(
                _Level(before, is_in_from=level.clause in ("FROM", "JOIN"), is_in_select_list=level.lists_columns)
            )
        elif word == ")" and len(levels) > 1:
            levels.pop()
        elif word == ";":
            levels = [_Level()]
        elif word in ("CASE", "END"):
            level.open_cases = max(0, level.open_cases + (1 if word == "CASE" else -1))
        # In `timestamp WITH TIME ZONE` and `t WITH (NOLOCK)`, no CTE follows.
        elif word == "WITH" and upcoming[position + 1] in ("TIME", "LOCAL", "(", "OFFSET", "ORDINALITY", "ROLLUP"):
            continue
        # In `EXTRACT(day FROM x)` and `a IS DISTINCT FROM b`, no table follows.
        elif word in _CLAUSES and before != "." and (word != "FROM" or (level.clause and before != "DISTINCT")):
            level.clause = word


def _follows_a_value(around: _Surroundings) -> bool:
    if around.before == "*":
        return around.earlier in _BEFORE_AN_ITEM or around.earlier == "."
    return around.before not in _BEFORE_A_VALUE | _BEFORE_A_TABLE | _BEFORE_A_CONSTANT | {"AS", "::", "LATERAL"}


def _names_a_type(around: _Surroundings) -> bool:
    return around.before == "::" or (around.before == "AS" and around.level.opener.endswith("CAST"))


def _is_among_ctes(around: _Surroundings) -> bool:
    return around.level.clause == "WITH" and around.before in ("WITH", "RECURSIVE", ",", ")") and around.after != "AS"


def _for_value(placeholder: str, around: _Surroundings, text: str) -> _Filling | None:
    """A variable with no value is already a name or a value. Only where neither can stand is it a piece of code."""
    if around.before in ("", ";") and around.after in _STARTS_A_STATEMENT:
        return _Filling("", Reach.ANYWHERE)
    if _names_a_type(around):
        return _Filling(_ANY_TYPE, None)
    if _is_among_ctes(around) and around.after != "(":
        name = revealed(placeholder).removeprefix("{{ ").removesuffix(" }}")
        return _among_ctes(UnknownResult(name), f"SELECT * FROM {placeholder}", around)
    is_clause = around.level.clause in _CONDITION_CLAUSES | {"FROM", "JOIN", "GROUP"} and _follows_a_value(around)
    is_operator = around.level.clause in _CONDITION_CLAUSES and around.after not in _AFTER_WHERE | _CLAUSES | {"AND"}
    is_constant = around.earlier == "INTERVAL" or around.before in ("DATE", "TIMESTAMP")
    if not is_clause or is_operator or is_constant or f"{placeholder}." in text:
        return None
    starts_a_filter = around.level.clause in ("FROM", "JOIN") and around.after in ("AND", "OR")
    return _Filling("WHERE 1 = 1" if starts_a_filter else "", _reach_of_clause(placeholder, around))


def _reach_of_clause(name: str, around: _Surroundings) -> Reach:
    may_join = around.level.clause in ("FROM", "JOIN", "ON") and not _ONLY_PICKS_ROWS.search(name)
    return Reach.READS_ANYWHERE if may_join else Reach.ARGUMENTS


def _for_result(result: UnknownResult, around: _Surroundings) -> _Filling:
    before, after, level = around.before, around.after, around.level
    query = f"SELECT * FROM {result}"
    if before in ("", ";"):
        return _at_start_of_statement(query, around)
    if _is_among_ctes(around):
        return _among_ctes(result, query, around)
    if _stands_for_a_query(around):
        return _Filling(query)
    if _names_a_type(around):
        return _Filling(_ANY_TYPE)
    names_a_table = level.clause in ("FROM", "JOIN") and before in ("FROM", ",", "LATERAL")
    if names_a_table or before in _BEFORE_A_TABLE - {"FROM"} | _BEFORE_A_CONSTANT | {"AS"}:
        return _Filling(str(result))
    if before == "IN":
        return _Filling(f"({_as_function(result)})")
    if before == "OVER" or (before == "(" and level.opener == "OVER"):
        window = f"PARTITION BY {_as_function(result)}"
        return _Filling(window if before == "(" else f"({window})")
    if level.open_cases and (_follows_a_value(around) or (before == "CASE" and after in ("ELSE", "END"))):
        return _Filling(f"WHEN {_as_function(result)} THEN {_as_function(result)}")
    if _follows_a_value(around):
        return _after_a_value(result, around)
    if level.clause == "SELECT" and before in _BEFORE_AN_ITEM and not level.open_cases:
        return _as_item(result, around)
    return _Filling(_as_function(result))


def _at_start_of_statement(query: str, around: _Surroundings) -> _Filling:
    """A template that has nothing else, as a model may, is a query. In a script it may be any statement."""
    is_query = around.after in _SET_OPERATORS or (not around.before and not around.after)
    return _Filling(query if is_query else "", Reach.ANYWHERE)


def _among_ctes(result: UnknownResult, query: str, around: _Surroundings) -> _Filling:
    is_followed = around.after in ("SELECT", "INSERT", ",") or around.later == "AS"
    if around.before == ")" and not is_followed:
        return _Filling(query)
    if around.before == ")":
        return _Filling("," if around.after != "," and around.later == "AS" and around.after != "SELECT" else "")
    cte = f"{_name_of(result)} AS ({query})"
    if not is_followed:
        return _Filling(f"{cte} SELECT * FROM {_name_of(result)}")
    return _Filling(cte if around.after in ("SELECT", "INSERT", ",") else f"{cte},")


def _stands_for_a_query(around: _Surroundings) -> bool:
    before, level = around.before, around.level
    if before in _SET_OPERATORS or (around.earlier in _SET_OPERATORS and before in ("ALL", "DISTINCT")):
        return True
    if before == "(":
        return level.opener in ("", ";", "AS", "FROM", "JOIN", "EXISTS", "LATERAL", "ALL", *_SET_OPERATORS) or (
            level.is_in_from and level.opener == ","
        )
    if level.clause == "INSERT":
        return _follows_a_value(around) and around.after in _AFTER_WHERE
    return level.clause == "CREATE" and before == "AS"


def _after_a_value(result: UnknownResult, around: _Surroundings) -> _Filling:
    """It starts with a comma, an operator or a keyword of its own."""
    clause, has_columns = around.level.clause, bool(_possible_columns(result))
    if clause == "SELECT" and (around.after in _ENDS_AN_ITEM or around.after.startswith(_OPENING)):
        return _Filling(f", {_as_function(result)} AS {UNKNOWN_COLUMNS}")
    reach = _reach_of_clause(result.label.partition("(")[0], around)
    if has_columns and clause in _CONDITION_CLAUSES:
        return _Filling(f"AND {_as_function(result)}", reach)
    if clause in ("FROM", "JOIN") and (around.after in ("AND", "OR") or (has_columns and around.after in _AFTER_WHERE)):
        return _Filling(f"WHERE {_as_function(result)}", reach)
    if has_columns and clause in ("", "GROUP", "ORDER") and around.after in _ENDS_AN_ITEM:
        return _Filling(f", {_as_function(result)}", reach)
    if clause == "SELECT":
        return _Filling(f"|| {_as_function(result)}" if around.after == "AS" else "")
    return _Filling("", reach)


def _as_item(result: UnknownResult, around: _Surroundings) -> _Filling:
    """At the start of a select item. With no alias, it may be any number of items, and may end in a comma."""
    columns = f"{_as_function(result)} AS {UNKNOWN_COLUMNS}"
    if around.after in _ENDS_AN_ITEM or around.after.startswith(_OPENING):
        return _Filling(columns)
    is_word = around.after[0].isalpha() or around.after[0] in '_"`'
    is_continued = around.after in _OPERATOR_WORDS | {"AS", "OVER", "FILTER", "AT", "COLLATE", "WITHIN", "IGNORE"}
    starts_an_item = is_word and not is_continued and around.later not in _ENDS_AN_ITEM
    if starts_an_item or (around.after == "*" and around.later in _ENDS_AN_ITEM):
        return _Filling(f"{columns},")
    return _Filling(_as_function(result))


def _name_of(result: UnknownResult) -> str:
    return disguised(f"{{{{ {result.label.partition('(')[0]} }}}}")


def _as_function(result: UnknownResult) -> str:
    """The SQL reader takes the strings of a function that is a placeholder for columns that it may read."""
    names = ", ".join(f"'{name}'" for name in _possible_columns(result))
    return f"{_name_of(result)}({names})"


def _possible_columns(result: UnknownResult) -> list[str]:
    """The names in a call's arguments. One that holds a whole query has the columns of other tables."""
    texts = [text for text in result.arguments if not re.search(r"(?i)\bselect\b", text)]
    names = (match["name"] for text in texts for match in _NAME_IN_ARGUMENT.finditer(_without_placeholders(text)))
    return list(dict.fromkeys(name for name in names if name and name.upper() not in NO_COLUMNS))


def _without_placeholders(text: str) -> str:
    return re.sub(f"{_LETTER}+", lambda word: " " if has_placeholder(word[0]) else word[0], text)
