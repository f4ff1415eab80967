"""What a DATA step's statements may do, which has to be known before the first of them is read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lineage_core.readers.sas import lists
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.statements import Statement

_BEFORE_ACTION = frozenset({"if", "else", "when", "otherwise", "do"})
_OWN_VARIABLES = frozenset({"end", "nobs", "point", "indsname", "curobs"})


class Survey(NamedTuple):
    assigned: set[str]
    retained: set[str]
    ordered: set[str]
    """Retained, but likely to come from an input."""
    arrays: set[str]
    """Names that are assigned to, with or without a subscript."""
    hidden: set[str]
    has_jumps: bool


def survey(statements: Sequence[Statement]) -> Survey:
    assigned, retained, arrays, retains, has_jumps = set[str](), set[str](), set[str](), [], False
    ordered, hidden, has_input = set[str](), set[str](), False
    for action in (each for statement in statements for each in _action(statement.tokens)):
        word, after = action[0].key, t.closing(action, 1) + 1 if t.is_bracket(action, 1) else 1
        sign = t.key_at(action, after)
        if sign in ("=", "+") and word not in ("put", "input"):
            (arrays if after > 1 else assigned).add(word)
            if sign == "+" and after == 1:
                retained.add(word)
            if word == "substr":
                assigned.add(t.key_at(action, 2))
        elif word == "retain":
            retains.append((action[1:], has_input))
        elif word in ("set", "merge", "update", "modify", "infile"):
            has_input |= word != "infile"
            hidden.update(_own_variables(action))
        has_jumps |= word in ("goto", "link", "go") and sign != "="
    for listed, follows_input in retains:
        names = {name.lower() for name in lists.names_in(listed)}
        # Before SET, and with variables that nothing here sets, it only puts the input's columns in order.
        only_orders = has_input and not follows_input and names - assigned and all(e.kind == t.NAME for e in listed)
        retained |= names or assigned
        ordered |= names if only_orders else set()
    return Survey(assigned, retained, ordered, arrays | assigned, hidden, has_jumps)


def _own_variables(tokens: t.Tokens) -> Iterator[str]:
    """Those of END= and the like, which may be used above the statement that names them."""
    return (value[0].key for option, value in t.settings(tokens[1:]).items() if option in _OWN_VARIABLES and value)


def _action(tokens: t.Tokens) -> Iterator[t.Tokens]:
    """The statement without its label and the conditions that lead up to it."""
    at = 2 if t.key_at(tokens, 1) == ":" else 0
    while (word := t.key_at(tokens, at)) in _BEFORE_ACTION and t.key_at(tokens, at + 1) != "=":
        at = 1 + (
            t.find(tokens, ("then",), at) if word == "if" else t.closing(tokens, at + 1) if word == "when" else at
        )
    if at < len(tokens):
        yield tokens[at:]
