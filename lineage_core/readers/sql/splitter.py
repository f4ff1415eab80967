"""Cuts a script into statements, so that one that cannot be read costs only itself."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sqlglot import TokenError
from sqlglot.tokenizer_core import Token, TokenType

from lineage_core.readers.sql.grammar import Grammar, UnparsableError

_CLIENT_COMMAND = re.compile(r"^[ \t]*\\[a-z].*$", re.MULTILINE)
_SEPARATOR = re.compile(r"^[ \t]*(?:go|/)[ \t]*$", re.MULTILINE | re.IGNORECASE)


def split(text: str, grammar: Grammar) -> Iterator[list[Token] | UnparsableError]:
    """The tokens of each statement, at their offsets in `text`."""
    text = _CLIENT_COMMAND.sub(lambda match: " " * len(match[0]), text)
    if grammar.family in ("tsql", "oracle"):
        text = _SEPARATOR.sub(lambda match: ";".ljust(len(match[0])), text)
    tokenizer, failure = grammar.tokenizer(), None
    try:
        tokens = tokenizer.tokenize(text)
    except TokenError:
        tokens = tokenizer.tokens
        failure = UnparsableError("a quote or a comment is never closed", tokens[-1].end + 1 if tokens else 0)
    start = 0
    for index in [index for index, token in enumerate(tokens) if token.token_type is TokenType.SEMICOLON]:
        if index > start:
            yield tokens[start:index]
        start = index + 1
    if failure:
        yield failure
    elif start < len(tokens):
        yield tokens[start:]
