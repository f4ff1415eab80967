"""%EVAL and %SYSEVALF: numbers where both sides are numbers, and otherwise a comparison of text."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.sas.macros.quoting import unmasked
from lineage_core.readers.sas.macros.random_text import has_draw

_Value: TypeAlias = int | float | str | None
"""None is unknown."""

_TOKEN = lazy_regex(
    r"""((?<![^\s()])(?:and|or|not|eq|ne|lt|le|gt|ge|in)(?![^\s()])|\*\*|[<>^~¬]=|[-+*/()=<>^~¬|&#])|'[^']*'|"[^"]*\"""",
    re.IGNORECASE,
)
_SPELLINGS = {"=": "eq", "^=": "ne", "~=": "ne", "¬=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_SPELLINGS |= {"|": "or", "&": "and", "^": "not", "~": "not", "¬": "not", "#": "in"}
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_BINDING = {"or": 1, "and": 2, **dict.fromkeys((*_COMPARISONS, "in"), 3), "+": 5, "-": 5, "*": 6, "/": 6, "**": 8}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": lambda base, power: float(base) ** power,
}
_LARGEST = 2**63


@lru_cache(maxsize=4096)
def evaluate(text: str, *, decimals: bool = False) -> int | float | None:
    """The value of an expression. None if it depends on something unknown, or if SAS would refuse it.

    >>> evaluate("7 / 2"), evaluate("7 / 2", decimals=True), evaluate("abc = abc"), evaluate("abc + 1")
    (3, 3.5, 1, None)
    """
    try:
        parsed = _MacroExpression(text, decimals)
        value = parsed.expression(0)
    except (ArithmeticError, TypeError, ValueError, RecursionError):
        return None
    return None if parsed.tokens or isinstance(value, str) else value


class _MacroExpression:
    """Works out an expression as it parses it, by precedence climbing."""

    def __init__(self, text: str, decimals: bool) -> None:
        self._decimals, done = decimals, 0
        self.tokens: list[tuple[str, str]] = []
        """Those that are left, the next one last. Each is an operator and nothing, or nothing and an operand."""
        for sign in _TOKEN.finditer(text):
            if sign[1]:
                self.tokens += ("", text[done : sign.start()].strip()), (_SPELLINGS.get(sign[1], sign[1].lower()), "")
                done = sign.end()
        self.tokens = [token for token in (*self.tokens, ("", text[done:].strip())) if any(token)][::-1]

    def _next(self) -> str | None:
        return self.tokens[-1][0] if self.tokens else None

    def expression(self, binding: int) -> _Value:
        left = self._operand()
        while (sign := self._next()) and _BINDING.get(sign, 0) > binding:
            self.tokens.pop()
            left = self._apply(sign, left, self.expression(_BINDING[sign]))
        return left

    def _operand(self) -> _Value:
        sign = self._next()
        if sign == "":
            return self._value(self.tokens.pop()[1])
        if sign not in ("(", "not", "-", "+"):
            return ""  # As in `&x =`, which tests for empty text.
        self.tokens.pop()
        if sign == "(":
            inner = self.expression(0)
            if self._next() != ")":
                raise ValueError(sign)
            self.tokens.pop()
            return inner
        value = self.expression(2 if sign == "not" and self._next() == "(" else 7)
        if value is None or sign != "not":
            return self._apply(sign, 0, value)
        return int(not float(value))

    def _value(self, text: str) -> _Value:
        if has_placeholder(text):
            return None
        text = unmasked(text)
        number = r"\s*[-+]?(?:\d{1,18}\.?\d*|\.\d+)(?:[eE]\d{1,2})?\s*" if self._decimals else r"\s*[-+]?\d{1,18}\s*"
        return (float if self._decimals else int)(text) if re.fullmatch(number, text) else text.strip()

    def _apply(self, sign: str, left: _Value, right: _Value) -> _Value:
        if sign in ("and", "or"):
            return _logical(sign, left, right)
        if left is None or right is None:
            return None
        if sign == "in":
            return int(left in map(self._value, re.split(r"[\s,]+", number_text(right))))
        if sign in _COMPARISONS:
            if sign not in ("eq", "ne") and has_draw(f"{left}{right}"):
                return None
            if isinstance(left, str) or isinstance(right, str):
                left, right = number_text(left), number_text(right)
            return int(getattr(operator, sign)(left, right))
        if isinstance(left, str) or isinstance(right, str):
            return None
        result = _ARITHMETIC[sign](left, right)
        if abs(result) > _LARGEST:
            return None
        return float(result) if self._decimals else int(result)


def _logical(sign: str, left: _Value, right: _Value) -> int | None:
    """One known side may settle it: `1 or &x` is true, and `0 and &x` is false, whatever `&x` is."""
    truths = [None if side is None else bool(float(side)) for side in (left, right)]
    settling = sign == "or"
    if settling in truths:
        return int(settling)
    return None if None in truths else int(not settling)


def number_text(value: int | float | str) -> str:
    """A result as the macro processor writes it: 2.0 is `2`."""
    return f"{value:.12g}" if isinstance(value, float) else str(value)
