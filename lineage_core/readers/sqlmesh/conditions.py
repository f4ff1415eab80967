"""The value of a constant expression in SQL, such as the condition of an `@IF`."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from typing import Any

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.sql.scripts.text.sql_text import SqlText

_TOKEN = lazy_regex(r"'_*'|[\w.]+|<>|[<>!=]=|\S")
_IN_PYTHON = {"=": "==", "<>": "!=", "TRUE": "True", "FALSE": "False", "NULL": "None"}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda value, values: value in (values if isinstance(values, list) else [values]),
    ast.NotIn: lambda value, values: value not in (values if isinstance(values, list) else [values]),
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.Not: operator.not_,
    ast.USub: operator.neg,
}


class NotConstantError(Exception):
    """Only a run knows the value."""


def constant_value(expression: SqlText) -> object:
    """A string, a number, a truth value, None or a list. Raises `NotConstantError`.

    A string that starts with `@` stands for a variable whose value is not known.
    """
    words = []
    for token in _TOKEN.finditer(expression.mask):
        if token[0].startswith("'"):
            text = expression.group(token).value()
            words.append("unknown" if text.startswith("@") or has_placeholder(text) else repr(text))
        else:
            words.append(_IN_PYTHON.get(token[0], token[0].lower()))
    try:
        return _value(ast.parse(" ".join(words), mode="eval").body)
    except (SyntaxError, ValueError, TypeError, LookupError, ArithmeticError, MemoryError, RecursionError):
        raise NotConstantError from None


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Tuple(items) | ast.List(items):
            return [_value(item) for item in items]
        case ast.UnaryOp(sign, operand):
            return _OPERATORS[type(sign)](_value(operand))
        case ast.Compare(left, [sign], [right]):
            return _OPERATORS[type(sign)](_value(left), _value(right))
        case ast.BinOp(left, sign, right):
            return _OPERATORS[type(sign)](_number(left), _number(right))
        case ast.BoolOp(sign, operands):
            return _decided(operands, by=isinstance(sign, ast.Or))
    raise NotConstantError


def _number(node: ast.expr) -> float:
    value = _value(node)
    if not isinstance(value, int | float):
        raise NotConstantError
    return value


def _decided(operands: list[ast.expr], *, by: bool) -> bool:
    """One true operand decides an OR, and one false operand an AND, even if the others are not known."""
    is_known = True
    for operand in operands:
        try:
            if bool(_value(operand)) == by:
                return by
        except NotConstantError:
            is_known = False
    if not is_known:
        raise NotConstantError
    return not by


def as_sql(value: object) -> str:
    """A value as a literal.

    >>> as_sql(["it's", 2, True, None])
    "('it''s', 2, TRUE, NULL)"
    """
    if isinstance(value, list | tuple):
        return f"({', '.join(map(as_sql, value))})"
    if value is None or isinstance(value, bool):
        return "NULL" if value is None else str(value).upper()
    if isinstance(value, int | float):
        return str(value)
    return "'{}'".format(str(value).replace("'", "''"))
