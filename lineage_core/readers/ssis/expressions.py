r"""SSIS's expression language: which data an expression uses, and as much of its text as is known before a run.

>>> from lineage_core.model.text import Text
>>> written = MappedText.of(Text(r'"C:\\in\\" + @[User::Day] + UPPER(".csv")'))
>>> revealed(evaluate(written, lambda name: unknown(name, name.text[2:-1])).text.text)
'C:\\in\\${User::Day}.CSV'
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from lineage_core.model import Effect, Name, compose
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText, Shown
from lineage_core.readers.placeholders import disguised, has_placeholder, revealed

_TOKEN = lazy_regex(
    r"""(?x) "(?:[^"\\]|\\.)*+" | \#\{(?:[^\[}]|\[[^\]]*+\])*+\} | \#\d+ | @\[[^\]]*+\] | @\w+(?:::\w+)?
    | \(\s*DT_\w+[\s\d,]*\) | \[[^\]]*+\] | [\w.]+ | [=!<>]= | && | \|\| | \S""",
    re.DOTALL | re.IGNORECASE,
)
_ESCAPES = {"n": "\n", "r": "\n", "t": "\t"}
_TO_STRING = lazy_regex(r"(?i)\(\s*DT_W?STR\b")
_STRING_FUNCTIONS: dict[str, Callable[[str], str]] = {
    "upper": str.upper,
    "lower": str.lower,
    "trim": str.strip,
    "ltrim": str.lstrip,
    "rtrim": str.rstrip,
}
_LONGEST_TEXT = 1_000_000


class DataUse(NamedTuple):
    """A column of an asset that a value is made from."""

    asset: Name
    column: str
    effect: Effect = Effect.IDENTITY


class SsisValue(NamedTuple):
    """The value of an expression, a variable or a column."""

    text: MappedText
    """It has a disguised placeholder for each part that only a run knows."""
    uses: tuple[DataUse, ...] = ()
    is_string: bool = True
    """Otherwise it may be a number, which `+` does not join."""
    embedded: tuple[tuple[str, tuple[DataUse, ...]], ...] = ()
    """The data behind each placeholder that has any."""

    @property
    def is_known(self) -> bool:
        """Whether all of its text is known."""
        return not has_placeholder(self.text.text)


def unknown(place: MappedText, label: str, uses: Iterable[DataUse] = ()) -> SsisValue:
    """A value that only a run knows. A name that is made from it shows `${label}`."""
    placeholder, uses = disguised(f"${{{label}}}"), tuple(dict.fromkeys(uses))
    return SsisValue(place.standing_for(placeholder), uses, False, ((placeholder, uses),) if uses else ())


def used_as(effect: Effect, terms: Iterable[SsisValue]) -> tuple[DataUse, ...]:
    """The data of some terms, after one more step."""
    uses = (use._replace(effect=compose(use.effect, effect)) for term in terms for use in term.uses)
    return tuple(dict.fromkeys(uses))


def evaluate(expression: MappedText, resolve: Callable[[MappedText], SsisValue]) -> SsisValue:
    """`resolve` gives the value of each `@[variable]` and `#{column}`. Whatever the syntax, none is passed over."""
    parser = _ExpressionParser(expression, resolve)
    terms = [parser.conditional()]
    while parser.take():  # A bracket or a comma too many.
        terms.append(parser.conditional())
    return terms[0] if len(terms) == 1 else _computed(expression, terms)


def _computed(place: MappedText, terms: Sequence[SsisValue], conditions: Sequence[SsisValue] = ()) -> SsisValue:
    uses = *used_as(Effect.TRANSFORMATION, terms), *used_as(Effect.CONDITIONAL, conditions)
    inside = re.search(r"\$\{(.*?)\}", revealed("".join(term.text.text for term in (*conditions, *terms))))
    return unknown(place, inside[1] if inside else "expression", uses)


class _ExpressionParser:
    def __init__(self, expression: MappedText, resolve: Callable[[MappedText], SsisValue]) -> None:
        self._whole, self._resolve = expression, resolve
        self._tokens = [expression.slice(*found.span()) for found in _TOKEN.finditer(expression.text)][::-1]

    @property
    def _next(self) -> str:
        return self._tokens[-1].text if self._tokens else ""

    def take(self, text: str = "") -> bool:
        """Pass over the next token, if it is this one or none is named."""
        is_there = bool(self._tokens) and text in ("", self._next)
        if is_there:
            self._tokens.pop()
        return is_there

    def conditional(self) -> SsisValue:
        """`a ? b : c`, or anything simpler. A chain of them is read in a loop, since it may be hundreds long."""
        conditions, results = [], []
        term = self._operation()
        while self.take("?"):
            conditions.append(term)
            results.append(self.conditional())
            self.take(":")
            term = self._operation()
        if not conditions:
            return term
        return _computed(self._whole, [*results, term], conditions)

    def _operation(self) -> SsisValue:
        operands, operators = [], set()
        while self._next not in ("", ")", ",", "?", ":"):
            if re.match(r"""["#@(\[\w]""", self._next):
                operands.append(self._operand())
            else:
                operators.add(self._tokens.pop().text)
        if len(operands) == 1 and not operators:
            return operands[0]
        is_joined = operators == {"+"} and any(operand.is_string for operand in operands)
        if not is_joined or sum(len(operand.text.text) for operand in operands) > _LONGEST_TEXT:
            return _computed(self._whole, operands)
        text = MappedText.join([operand.text for operand in operands], Shown.ACROSS_PIECES)
        embedded = tuple(dict.fromkeys(pair for operand in operands for pair in operand.embedded))
        return SsisValue(text, used_as(Effect.TRANSFORMATION, operands), True, embedded)

    def _operand(self) -> SsisValue:
        token = self._tokens.pop()
        text = token.text
        if text.startswith('"'):
            return SsisValue(_string(token))
        if text.startswith(("#", "@")):
            return self._resolve(token)
        if text == "(":
            inner = self.conditional()
            self.take(")")
            return inner
        if text.startswith("("):
            return self._cast(token)
        if self.take("("):
            return self._call(token)
        if text[0].isdigit() or text.lower() in ("true", "false") or text.upper().lstrip("[").startswith("DT_"):
            return SsisValue(token, is_string=False)
        return self._resolve(token)

    def _cast(self, cast: MappedText) -> SsisValue:
        if not re.match(r"""["#@(\[\w]""", self._next):  # `NULL(DT_I4)`, or a cast of a negative number.
            return unknown(cast, "expression")
        inner = self._operand()
        is_string = bool(_TO_STRING.match(cast.text))
        return inner._replace(uses=used_as(Effect.TRANSFORMATION, [inner]), is_string=is_string)

    def _call(self, function: MappedText) -> SsisValue:
        arguments = [self.conditional()]
        while self.take(","):
            arguments.append(self.conditional())
        self.take(")")
        name, first = function.text.strip("[]").lower(), arguments[0]
        if name in _STRING_FUNCTIONS and first.is_known:
            return SsisValue(first.text.standing_for(_STRING_FUNCTIONS[name](first.text.text)))
        if name == "replace" and len(arguments) == 3 and arguments[1].is_known and arguments[1].text.text:
            old, new = arguments[1].text.text, arguments[2].text.text
            edits = [(*found.span(), new) for found in re.finditer(re.escape(old), first.text.text)]
            if first.is_known and len(edits) * len(new) < _LONGEST_TEXT:
                text = first.text.edit(edits, Shown.ACROSS_PIECES)
                return SsisValue(text, used_as(Effect.TRANSFORMATION, arguments), True, arguments[2].embedded)
        return _computed(function, arguments)


def _string(literal: MappedText) -> MappedText:
    inner = literal.slice(1, -1)
    escapes = re.finditer(r"\\(.)", inner.text)
    return inner.edit((*found.span(), _ESCAPES.get(found[1], found[1])) for found in escapes)
