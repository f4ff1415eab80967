"""Teradata's phrases after a value: `a (TITLE 'Total')`, `b * 100 (NAMED cents)`, `c (CHAR(3), FORMAT 'X(3)')`.

The parser refuses some of them and takes the others for calls, which would hide the column. So their tokens are
replaced before it sees them: a type becomes a cast, NAMED an alias, and what only shapes the display is left out.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from itertools import pairwise

from sqlglot.tokenizer_core import Token
from sqlglot.tokenizer_core import TokenType as T

from lineage_core.model.regexes import lazy_regex

_DISPLAY = r"(?:TITLE|FORMAT) '|(?:NOT )?(?:CASESPECIFIC|CS)|UPPERCASE|UC|CHARACTER SET \w+"
_TYPE = lazy_regex(
    r"(?:BYTEINT|SMALLINT|INT|INTEGER|BIGINT|DEC|DECIMAL|NUMERIC|NUMBER|FLOAT|REAL|CHAR|CHARACTER|VARCHAR|DATE|TIME"
    r"|TIMESTAMP)(?: \( \d+(?: , \d+)? \))?"
)
_ATTRIBUTES = lazy_regex(rf"(?:(?:{_TYPE.pattern}|NAMED \S+|{_DISPLAY})(?: ,)?(?: |$))+")
_MOST_TOKENS = 24
_ENDS_A_VALUE = frozenset({T.VAR, T.IDENTIFIER, T.STRING, T.NUMBER, T.R_PAREN, T.END, T.NULL, T.CURRENT_DATE})
_BEFORE_A_TABLE = frozenset({T.INTO, T.INSERT, T.TABLE, T.VIEW, T.INDEX, T.WITH, T.RECURSIVE, T.ALIAS, T.R_PAREN})


def without_phrases(tokens: list[Token], functions: Container[str]) -> list[Token]:
    """A statement's tokens with each phrase reworded. `functions` are the names that the parser knows as calls."""
    kept: list[Token] = []
    index = 0
    while index < len(tokens):
        alias: list[Token] = []
        while index < len(tokens) and (inside := _phrase_at(tokens, index, functions)):
            words = [_word(token) for token in inside]
            if any(_TYPE.fullmatch(word) for word in words[:1] + _after_commas(words)):
                kept += [_made(T.DCOLON, "::", inside[0]), _made(T.VARCHAR, "VARCHAR", inside[0])]
            if "NAMED" in words[:-1]:
                alias = [_made(T.ALIAS, "AS", inside[0]), inside[words.index("NAMED") + 1]]
            index += len(inside) + 2
        kept += [*alias, *tokens[index : index + 1]]
        index += 1
    return kept


def _phrase_at(tokens: Sequence[Token], index: int, functions: Container[str]) -> Sequence[Token]:
    """The tokens inside the brackets that open at an index, if these are a phrase."""
    if not index or tokens[index].token_type is not T.L_PAREN or tokens[index - 1].token_type not in _ENDS_A_VALUE:
        return ()
    depth = 0
    for end in range(index, min(index + _MOST_TOKENS, len(tokens))):
        depth += {T.L_PAREN: 1, T.R_PAREN: -1}.get(tokens[end].token_type, 0)
        if not depth:
            inside = tokens[index + 1 : end]
            text = " ".join(map(_word, inside))
            is_phrase = _ATTRIBUTES.fullmatch(text) and (
                _is_unmistakable(text) or _follows_value(tokens, index, functions)
            )
            return inside if is_phrase else ()
    return ()


def _is_unmistakable(text: str) -> bool:
    """`f(date)` may be a call and `t (number, cs)` a list of columns, but these words are no names."""
    return "'" in text or "NAMED " in text or "CASESPECIFIC" in text


def _follows_value(tokens: Sequence[Token], index: int, functions: Container[str]) -> bool:
    before, first = tokens[index - 1], index - 1
    if before.token_type not in (T.VAR, T.IDENTIFIER):
        return True
    while first > 1 and tokens[first - 1].token_type is T.DOT:
        first -= 2
    if before.text.upper() in functions or not first or tokens[first - 1].token_type in _BEFORE_A_TABLE:
        return False
    if before.end + 1 < tokens[index].start:
        return True
    # With no space, `sold(DATE)` is still likelier a conversion. But `f(uc)` and `td_day_of_week(DATE)` are calls.
    return bool(_TYPE.fullmatch(_word(tokens[index + 1]))) and not before.text.upper().startswith("TD_")


def _after_commas(words: Sequence[str]) -> list[str]:
    return [word for before, word in pairwise(words) if before == ","]


def _word(token: Token) -> str:
    if token.token_type is T.STRING:
        return "'"
    return '"' if token.token_type is T.IDENTIFIER else token.text.upper()


def _made(kind: T, text: str, at: Token) -> Token:
    return Token(kind, text, at.line, at.col, at.start, at.end)
