"""Whether `[ ... ]` holds and which arm of a `case` is taken, where the script's own values decide that."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from fnmatch import fnmatchcase

from tree_sitter import Node

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.shell.values import ShellValue, Sureness
from lineage_core.readers.shell.words import WordExpander

_OF_NUMBERS = {f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
_NUMBER = lazy_regex(r"-?\d{1,18}")


def holds(node: Node, words: WordExpander) -> bool | None:
    """The outcome of a test, or None if only a run can tell. A default decides nothing, since it may be replaced."""
    sign = node.child_by_field_name("operator")
    operands = [child for child in node.named_children if child != sign]
    symbol = words.context.code(sign).text if sign else ""
    if node.type in ("test_command", "parenthesized_expression"):
        return holds(operands[0], words) if len(operands) == 1 else None
    if symbol == "!" and len(operands) == 1:
        return negation(holds(operands[0], words))
    if symbol in ("&&", "-a", "||", "-o") and len(operands) == 2:
        outcomes, deciding = [holds(operand, words) for operand in operands], symbol in ("||", "-o")
        return deciding if deciding in outcomes else None if None in outcomes else not deciding
    if any(operand.type.endswith("_expression") for operand in operands if sign):
        for operand in operands:
            holds(operand, words)  # It may call a client.
        return None
    values = [words.value(operand) for operand in operands] if sign else [words.value(node)]
    if any(value.sureness is not Sureness.KNOWN for value in values):
        return None
    texts = [value.text for value in values]
    if symbol in ("-f", "-e", "-r"):
        return True if words.paths.find(texts[0], words.state.folder) else None
    return _compared(symbol, texts)


def _compared(symbol: str, texts: list[str]) -> bool | None:
    if len(texts) == 1:
        return {"": bool(texts[0]), "-n": bool(texts[0]), "-z": not texts[0]}.get(symbol)
    if len(texts) != 2:
        return None
    if symbol in ("=", "==", "!=") and "(" not in texts[1]:
        return (texts[0] == texts[1] or fnmatchcase(*texts)) is (symbol != "!=")
    if symbol in _OF_NUMBERS and all(map(_NUMBER.fullmatch, texts)):
        return bool(_OF_NUMBERS[symbol](*map(int, texts)))
    return None


def negation(outcome: bool | None) -> bool | None:
    """What is not known stays so."""
    return None if outcome is None else not outcome


def fits_any(value: ShellValue, patterns: Iterable[ShellValue]) -> bool | None:
    """Whether the word of a `case` fits one of an arm's patterns, or None if that is not known."""
    outcome: bool | None = False
    for pattern in patterns:
        is_known = value.sureness is pattern.sureness is Sureness.KNOWN and "(" not in pattern.text
        if pattern.text == "*" or (is_known and fnmatchcase(value.text, pattern.text)):
            return True
        if not is_known:
            outcome = None
    return outcome
