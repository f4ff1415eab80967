"""The variables that an expression uses, each with its effect. Only the names matter, so no tree is built."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from lineage_core.model import Effect, Pattern, compose
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.lists import variable_list

OPERATORS = frozenset({"and", "or", "not", "eq", "ne", "lt", "le", "gt", "ge", "in", "notin", "ng", "nl"})
WHERE_WORDS = OPERATORS | {
    *("is", "null", "missing", "like", "between", "contains", "escape", "same", "also"),
    *("eqt", "net", "ltt", "let", "gtt", "get"),
}
_CHOOSERS = frozenset({"ifn", "ifc", "choosen", "choosec"})
_ABOUT_VARIABLES = frozenset({"dim", "lbound", "hbound", "vname", "vlabel", "vtype", "vformat", "vlength"})


class Use(NamedTuple):
    what: str | Pattern | t.Token
    """A variable or a list of them; or a token that is neither, but that data may lie behind."""
    effect: Effect
    subscript: t.Tokens | None = None
    """For an array or a method: what is in the brackets."""


def uses(
    tokens: t.Tokens,
    effect: Effect,
    takes_brackets: Callable[[str], bool] = lambda name: False,
    words: frozenset[str] = OPERATORS,
) -> Iterator[Use]:
    """`takes_brackets` says which names before a bracket are no functions. `words` are never variables."""
    if len(tokens) > 1:
        effect = compose(Effect.TRANSFORMATION, effect)
    index = 0
    while index < len(tokens):
        token = tokens[index]
        index += 1
        if token.kind == t.FORMAT or has_placeholder(token.text):
            yield Use(token, effect)
        elif token.kind != t.NAME or token.key in words:
            continue
        elif t.is_bracket(tokens, index):
            end = t.closing(tokens, index)
            inside, index = tokens[index + 1 : end], end + 1
            if takes_brackets(token.key):
                yield Use(token.name, effect, inside)
            elif token.key not in _ABOUT_VARIABLES:
                yield from _arguments(token.key, inside, effect, takes_brackets, words)
        elif token.key not in ("min", "max") or len(tokens) == 1 or t.key_at(tokens, index) in ("", "=", ")"):
            yield Use(token.name, effect)


def _arguments(
    function: str, inside: t.Tokens, effect: Effect, takes_brackets: Callable[[str], bool], words: frozenset[str]
) -> Iterator[Use]:
    for position, argument in enumerate(t.split(inside)):
        if argument[0].key == "of" and len(argument) > 1:
            yield from (
                Use(item, effect, () if takes_brackets(str(item).lower()) else None)
                for item in variable_list(argument[1:])
            )
        else:
            chooses = function in _CHOOSERS and not position
            yield from uses(argument, compose(Effect.CONDITIONAL, effect) if chooses else effect, takes_brackets, words)
