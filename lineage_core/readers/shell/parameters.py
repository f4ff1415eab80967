"""The operators within `${name...}`: defaults, trimming, replacing, slicing and letter case."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.shell.values import EMPTY, ShellValue, Sureness

_NUMBER = lazy_regex(r"\s*\(?(-?\d{1,9})\)?\s*")
_LONGEST_TRIMMED = 2_000


def with_operator(
    value: ShellValue, operator: str, operands: Sequence[ShellValue], place: MappedText
) -> ShellValue | None:
    """What an operator makes of a value, or None if that is not known."""
    operand = operands[0]
    match operator:
        case ":-" | ":=" | "-" | "=":
            if value.is_unknown:
                return operand.at_most(Sureness.DEFAULT) if operand.text and not value.queries else value
            return value if value.text else operand
        case ":?" | "?":
            return value
        case ":+" | "+":
            if value.is_unknown:
                return operand.at_most(Sureness.DEFAULT)
            return operand if value.text else EMPTY
        case "/" | "//" if operand.sureness and operand.text and not re.search(r"[*?\[]|^[#%]", operand.text):
            return _replaced(value, operand.text, operands[1] if len(operands) > 1 else EMPTY, operator == "//")
    if not value.sureness or not all(given.sureness for given in operands):
        return None
    match operator:
        case "#" | "##" | "%" | "%%" if len(value.text) <= _LONGEST_TRIMMED:
            return _trimmed(value, operator, operand.text)
        case "^^" | ",,":
            text = value.text.upper() if operator == "^^" else value.text.lower()
            return ShellValue.of(place.standing_for(text), value.sureness)
        case ":":
            return _sliced(value, operands)
    return None


def _replaced(value: ShellValue, old: str, new: ShellValue, is_everywhere: bool) -> ShellValue | None:
    if value.is_unknown or value.text.count(old) * len(new.text) > _LONGEST_TRIMMED * 100:
        return None
    kept, done = [], 0
    for found in re.finditer(re.escape(old), value.text):
        kept.append(value.slice(done, found.start()))
        done = found.end()
        if not is_everywhere:
            break
    return ShellValue.join([*kept, value.slice(done)], new)


def _trimmed(value: ShellValue, operator: str, pattern: str) -> ShellValue:
    text = value.text
    lengths = range(len(text), -1, -1) if len(operator) == 2 else range(len(text) + 1)
    for length in lengths:
        if operator[0] == "#" and fnmatchcase(text[:length], pattern):
            return value.slice(length)
        if operator[0] == "%" and fnmatchcase(text[len(text) - length :], pattern):
            return value.slice(0, len(text) - length)
    return value


def _sliced(value: ShellValue, operands: Sequence[ShellValue]) -> ShellValue | None:
    numbers = [int(found[1]) for operand in operands if (found := _NUMBER.fullmatch(operand.text))]
    if len(numbers) != len(operands):
        return None
    rest = value.slice(numbers[0])
    return rest.slice(0, numbers[1]) if len(numbers) > 1 else rest
