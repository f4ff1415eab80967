"""The text that a string expression may have, as far as the script itself says."""

from __future__ import annotations

import re
from itertools import count, product
from math import prod

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.placeholders import disguised, has_placeholder
from lineage_core.readers.sql.scripts.text.masks import TEXT, form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sql.variables import MOST_TEXTS, ScriptVariables

Texts = tuple[tuple[SqlText, ...], ...]
"""Each alternative in pieces. A piece that is only known at run time is a placeholder."""

_MOST_PIECES = 2_000
_MOST_NESTED = 10
_LITERALS = form(rf"{TEXT}(?:\s+{TEXT})*")
_HAS_TEXT = form(r"'|\b(?:CHR|N?CHAR|SPACE)~\(~\d")
_CALL = form(r"(?P<function>\w+)~\((?P<arguments>~)\)")
_SPECIFIER = lazy_regex(r"%(?:(\d+)\$)?([sILdt%])")
_AS_IS = frozenset({"QUOTENAME", "TRIM", "LTRIM", "RTRIM", "UPPER", "LOWER"})


def possible_texts(variables: ScriptVariables, expression: SqlText, before: Texts | None = None) -> Texts:
    """Each text that an expression may give, or none if it is no string. `before` is what it is appended to.

    If `t` may be 'a' or 'b', then `'DROP ' || t || suffix` gives `DROP a{suffix}` and `DROP b{suffix}`.
    """
    if not _may_be_text(variables, expression):
        return _concatenated([before, (_hole(expression),)]) if before else ()
    texts = _texts(variables, expression, _MOST_NESTED)
    if before is None:
        return texts
    return _concatenated([before or (_hole(expression.standing_for("…")),), texts])


def _may_be_text(variables: ScriptVariables, expression: SqlText) -> bool:
    if _HAS_TEXT.search(expression.mask):
        return True
    values = map(variables.get, re.findall(r"[@\w]+", expression.bare))
    return any(value and value.texts for value in values)


def _hole(expression: SqlText) -> tuple[SqlText, ...]:
    """The placeholder for a part that is only known at run time."""
    return (expression.standing_for(disguised(f"{{{' '.join(expression.bare.split())[:40]}}}")),)


def _concatenated(operands: list[Texts]) -> Texts:
    """Every way to join one text of each operand, or none if there would be too many."""
    alternatives = prod(map(len, operands))
    if alternatives > MOST_TEXTS or sum(len(operand[0]) for operand in operands if operand) > _MOST_PIECES:
        return ()
    return tuple(tuple(piece for text in choice for piece in text) for choice in product(*operands))


def _texts(variables: ScriptVariables, expression: SqlText, depth: int) -> Texts:
    expression = expression.unwrapped()
    if _LITERALS.fullmatch(expression.mask):
        literals = [expression.group(match) for match in re.finditer(TEXT, expression.mask)]
        return (tuple(piece for literal in literals for piece in literal.string()),)
    value = variables.get(expression.text)
    if value and value.texts:
        return value.texts
    operands = expression.split(r"\+" if expression.dialect.plus_concatenates else r"\|\|")
    found: Texts = ()
    if depth and len(operands) > 1:
        found = _concatenated([_texts(variables, operand, depth - 1) for operand in operands])
    elif depth and (call := _CALL.fullmatch(expression.flat)):
        arguments = expression.cut(*call.span("arguments")).split()
        found = _called(call["function"], arguments, [_texts(variables, argument, depth - 1) for argument in arguments])
    return found or (_hole(expression),)


def _called(function: str, arguments: list[SqlText], texts: list[Texts]) -> Texts:
    """The texts that a string function gives, from the `texts` of its arguments. It gives none if we do not know it."""
    if not arguments:
        return ()
    if function == "CONCAT":
        return _concatenated(texts)
    if function in ("CHR", "CHAR", "NCHAR") and arguments[0].text.isdigit() and int(arguments[0].text) < 128:
        return ((arguments[0].standing_for(chr(int(arguments[0].text))),),)
    if function == "SPACE":
        return ((arguments[0].standing_for(" "),),)
    if function == "FORMAT" and len(texts[0]) == 1 and arguments[0].dialect.format_fills_template:
        return _formatted(texts[0][0], texts[1:])
    if function == "QUOTE_IDENT":
        return _as_names(texts[0])
    return texts[0] if function in _AS_IS else ()


def _as_names(texts: Texts) -> Texts:
    """With quotes around each text that needs them to keep its capitals, as `quote_ident` gives it."""
    names = []
    for pieces in texts:
        name = "".join(piece.text for piece in pieces)
        if name.isidentifier() and name != name.lower() and not has_placeholder(name):
            pieces = (pieces[0].standing_for('"'), *pieces, pieces[-1].standing_for('"'))
        names.append(pieces)
    return tuple(names)


def _formatted(template: tuple[SqlText, ...], values: list[Texts]) -> Texts:
    """`format('DROP TABLE %I', name)`."""
    operands: list[Texts] = []
    positions = count()
    for piece in template:
        done = 0
        for specifier in _SPECIFIER.finditer(piece.text):
            operands.append(((piece.raw(done, specifier.start()),),))
            done, mark = specifier.end(), piece.raw(*specifier.span())
            number, kind = specifier.groups()
            if kind == "%":
                operands.append(((mark.standing_for("%"),),))
                continue
            position = int(number) - 1 if number else next(positions)
            if kind == "L":  # A quoted value names no table, whatever it is.
                operands.append(((mark.standing_for("''"),),))
            else:
                value = values[position] if 0 <= position < len(values) else (_hole(mark),)
                operands.append(_as_names(value) if kind == "I" else value)
        operands.append(((piece.raw(done),),))
    return _concatenated(operands)
