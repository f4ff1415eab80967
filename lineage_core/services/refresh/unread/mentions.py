"""Finding the line at which a text most clearly names each asset."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from lineage_core.model.listings import SHARED_LINE
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.secrets import mask_secrets
from lineage_core.model.text import Text
from lineage_core.model.words import readings_of, whole_occurrences
from lineage_core.store.records import Strength, UnreadMention

if TYPE_CHECKING:
    from lineage_core.linking.vocabulary import Term

QUOTE_LENGTH = 200
_MASK_MARGIN = 2_000
"""A credential that straddles the cut is only recognised whole."""
_LINES_BEFORE = 8
"""What shows a value to be a password may stand above it, as in a command that goes on after a backslash."""
_LOOK_BACK = 80
_QUOTES = "\"'`[]"
_TABLE_KEYWORD = lazy_regex(r"\b(?:from|join|into|update|table|merge)\s")


class _Occurrence(NamedTuple):
    term: Term
    strength: Strength
    line: int
    column: int


def find_mentions(text: Text, terms: Iterable[Term], part: str | None = None) -> tuple[UnreadMention, ...]:
    """The clearest mention of each asset that one of `terms` stands for, clearest first.

    With `part`, only that is searched. It has the same lines as the text.
    """
    namesakes: dict[str, list[Term]] = defaultdict(list)
    for term in terms:
        namesakes[term.text].append(term)
    best: dict[tuple[str, bool], _Occurrence] = {}
    for reading in map(Text, readings_of(text.line_by_line(text.text) if part is None else part)):
        for name, candidates in namesakes.items():
            for term, strength, offset in _occurrences(reading.text, name, candidates):
                known = best.get((term.asset, term.only_read))
                if known is None or strength > known.strength:
                    column = offset - reading.text.rfind("\n", 0, offset) - 1
                    best[term.asset, term.only_read] = _Occurrence(term, strength, reading.line_at(offset), column)
    mentions = [
        UnreadMention(term.asset, term.name, line, strength, _quote(text, line, column), term.only_read)
        for term, strength, line, column in best.values()
    ]
    return tuple(sorted(mentions, key=lambda mention: (-mention.strength, mention.line, mention.asset)))


def _occurrences(text: str, name: str, candidates: Sequence[Term]) -> Iterator[tuple[Term, Strength, int]]:
    """`hr.orders` is not `sales.orders` if both are known. Any other qualifier may be a variable, so it counts."""
    qualifiers = {term.qualifier for term in candidates if term.qualifier}
    seen = set()
    for offset in whole_occurrences(name, text):
        before, end = text[max(0, offset - _LOOK_BACK) : offset], offset + len(name)
        qualifier, strength = _qualifier(before, qualifiers), _strength(before, text[end : end + 1])
        if (qualifier, strength) in seen:
            continue
        seen.add((qualifier, strength))
        for term in candidates:
            if qualifier and term.qualifier == qualifier:
                yield term, Strength.QUALIFIED, offset
            elif not qualifier or not term.qualifier:
                yield term, strength, offset


def _qualifier(before: str, known: Iterable[str]) -> str:
    """The longest of the `known` qualifiers that the text before a name ends in.

    >>> _qualifier("from [hr].[", ["hr", "sales"]), _qualifier("from chr.", ["hr"])
    ('hr', '')
    """
    before = before.rstrip(_QUOTES)
    if not before.endswith((".", "/", "\\")):
        return ""
    before = before[:-1].rstrip(_QUOTES)
    ending = (name for name in known if len(before) - len(name) in whole_occurrences(name, before))
    return max(ending, key=len, default="")


def _strength(before: str, after: str) -> Strength:
    is_quoted = bool(after) and after in _QUOTES and before.endswith(tuple(_QUOTES))
    previous_word = f"{before}x".split()[-2:-1]
    follows_keyword = bool(previous_word and _TABLE_KEYWORD.search(f"{previous_word[0]} "))
    return Strength.TABLE_PLACE if is_quoted or follows_keyword else Strength.WORD


def _quote(text: Text, number: int, column: int) -> str:
    """The masked line; of a long one, the part around `column`."""
    line = text.lines(number, number)
    lines = text.lines(max(1, number - _LINES_BEFORE), number)
    if "\n" in line:  # Lines of a notebook's code may share one line of its file.
        line = lines = mask_secrets(lines)[-len(line) :].replace("\n", SHARED_LINE)
    centre = len(lines) - len(line) + column
    first = max(0, centre - _MASK_MARGIN)
    masked = mask_secrets(lines[first : centre + _MASK_MARGIN]).rpartition("\n")[2]
    if len(line.strip()) <= QUOTE_LENGTH:
        return masked.strip()
    start = max(0, min(column, _MASK_MARGIN) - QUOTE_LENGTH // 2)
    return f"…{masked[start : start + QUOTE_LENGTH].strip()}…"
