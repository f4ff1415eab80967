"""The variables that an expression uses, each with its effect. Only the names matter, so no tree is built."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lineage_core.model import Effect, Pattern, Span, compose
from lineage_core.readers.function_roles import CHOOSING_ARGUMENT, chained
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.formats import format_argument
from lineage_core.readers.sas.lists import EVERY_VARIABLE, variable_list
from lineage_core.readers.sas.macros.symbols import unknown
from lineage_core.readers.sas.statements import Statement

_OPERATORS = frozenset({"and", "or", "not", "eq", "ne", "lt", "le", "gt", "ge", "in", "notin"})
_LEADING_WORDS = _OPERATORS | {"case", "when", "then", "else", "distinct", "calculated", "leading", "trailing", "both"}
_AFTER_OPERAND = frozenset(
    "min max ng nl is null missing like between contains escape sounds eqt net ltt let gtt get from for"  # noqa: SIM905
    " asc desc ascending descending".split()
)
_ABOUT_VARIABLES = frozenset({"dim", "lbound", "hbound", "vname", "vlabel", "vtype", "vformat", "vlength"})


class Operand(NamedTuple):
    """Something that an expression reads, and how it bears on the result."""

    what: str | Pattern | t.Token
    """A variable or a list of them; or a token that is neither, but that data may lie behind."""
    effect: Effect
    subscript: t.Tokens | None = None
    """For an array or a method: what is in the brackets."""
    is_listed: bool = False
    """The token stands in a list of variables, so it is no mere value."""
    functions: tuple[str, ...] = ()
    """As in `Reference`."""


def is_operator(tokens: t.Tokens, at: int) -> bool:
    """Few words are reserved: in `net net 'x'`, only the second is an operator."""
    key = tokens[at].key
    if key in ("l", "r", "c") and t.key_at(tokens, at - 1) == "-":  # The alignment in `put(x, 8. -l)`.
        return at > 1 and (tokens[at - 2].kind == t.FORMAT or (at == 2 and tokens[0].key.endswith(".")))
    if key not in _AFTER_OPERAND:
        return key in _OPERATORS
    # Such a word is an operator only if an operand comes before it.
    at -= 2 if t.key_at(tokens, at - 1) == "not" else 1
    if at < 0 or tokens[at].kind != t.NAME:
        return at >= 0 and (tokens[at].kind != t.SIGN or tokens[at].key in ")]}.")
    return tokens[at].key in ("is", "sounds") or not (tokens[at].key in _LEADING_WORDS or is_operator(tokens, at))


def condition_of(where: t.Tokens) -> t.Tokens:
    """The test of a WHERE statement, without the word WHERE and any ALSO or SAME that joins it to an earlier one."""
    adds = t.key_at(where, 1) == "also" or (t.key_at(where, 1), t.key_at(where, 2)) == ("same", "and")
    return where[2:] if adds else where[1:]


def in_force(wheres: Sequence[Statement], under: Collection[Span]) -> list[Statement]:
    """A WHERE replaces the earlier ones, unless it says ALSO, or a macro may leave it out of a step that is `under`."""
    found: list[Statement] = []
    for where in wheres:
        is_plain = len(condition_of(where.tokens)) == len(where.tokens) - 1
        if is_plain and all(condition in under for condition in where.under):
            found.clear()
        found.append(where)
    return found


def uses(
    tokens: t.Tokens,
    effect: Effect,
    takes_brackets: Callable[[str], bool] = lambda name: False,
) -> Iterator[Operand]:
    """What an expression reads. `takes_brackets` says which names before a bracket are arrays or methods.

    >>> [(use.what, use.effect.value) for use in uses(t.tokenize("ifn(a > 0, b, 1)"), Effect.IDENTITY)]
    [('a', 'conditional'), ('b', 'transformation')]
    """
    if len(tokens) > 1 and not _is_element(tokens, takes_brackets):
        effect = compose(Effect.TRANSFORMATION, effect)
    index = 0
    while index < len(tokens):
        token = tokens[index]
        index += 1
        if token.kind == t.SIGN:
            continue
        if token.kind == t.FORMAT or has_placeholder(token.text):
            yield Operand(token, effect)
        elif token.kind != t.NAME or is_operator(tokens, index - 1):
            continue
        elif t.is_bracket(tokens, index):
            end = t.closing(tokens, index)
            inside, index = tokens[index + 1 : end], end + 1
            if takes_brackets(token.key):
                yield Operand(token.name, effect, inside)
            elif token.key not in _ABOUT_VARIABLES:
                for operand in _arguments(token.key, inside, effect, takes_brackets):
                    yield operand._replace(functions=chained(operand.functions, token.key))
        else:
            yield Operand(token.name, effect)


def _is_element(tokens: t.Tokens, takes_brackets: Callable[[str], bool]) -> bool:
    """Whether the whole expression is one element of an array, as `p{i}` is. A dotted name is a method."""
    is_array = t.is_bracket(tokens, 1) and takes_brackets(tokens[0].key) and "." not in tokens[0].key
    return is_array and t.closing(tokens, 1) == len(tokens) - 1


def _arguments(
    function: str, inside: t.Tokens, effect: Effect, takes_brackets: Callable[[str], bool]
) -> Iterator[Operand]:
    for position, argument in enumerate(t.split(inside)):
        format_token = format_argument(function, position, argument)
        if format_token:
            yield Operand(format_token, effect)
        if function == "vvaluex":  # Its argument names a variable.
            yield Operand(EVERY_VARIABLE, effect)
        if function in ("symget", "symgetn") and argument[0].kind == t.STRING:
            yield Operand(replace(argument[0], text=unknown(f"&{argument[0].value}")), effect)
        elif argument[0].key == "of" and len(argument) > 1:
            for item in variable_list(argument[1:]):
                text = item if isinstance(item, str) else item.first
                if has_placeholder(text):
                    yield Operand(replace(argument[0], key=text.lower(), text=text), effect, is_listed=True)
                else:
                    yield Operand(item, effect, () if takes_brackets(str(item).lower()) else None)
        else:
            chooses = CHOOSING_ARGUMENT.get(function) == position
            yield from uses(argument, compose(Effect.CONDITIONAL, effect) if chooses else effect, takes_brackets)
