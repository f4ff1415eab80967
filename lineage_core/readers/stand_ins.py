"""A name that stands for the columns of a table, in SQL that a template writes without knowing them.

A template such as dbt's asks the warehouse for a table's columns and writes something for each. We write it once, with
a stand-in for the name. Every dialect parses that as an ordinary name, and `readers.sql.repetitions` turns it into a
selector, which is filled when the table's layout is known.

>>> each = StandIn(("shop", "pay"), excluded=("email",))
>>> f"max({each}) as top_{each}"
'max(«each·column·of·shop·pay¦except·email») as top_«each·column·of·shop·pay¦except·email»'
>>> split_name(f"top_{each}") == ("top_", each, "")
True
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from math import prod
from typing import NamedTuple

from msgspec import Struct

from lineage_core.model import Match, Pattern, Sieve
from lineage_core.model.regexes import lazy_regex

_OPENING = "«each·column·of"
_WRITTEN = lazy_regex(rf"{_OPENING}([^«»]*)»", re.IGNORECASE)
_TEST_PATTERNS = {"starting": "{}", "ending": ".*{}$", "containing": ".*{}"}
_MOST_GROWTH = 1_000
"""How many times longer replacements may make a name. A chain of them could otherwise fill the memory."""


class NameTest(NamedTuple):
    """A test of a column's name, in which letter case does not count."""

    kind: str
    """`starting`, `ending` or `containing`."""
    text: str


class StandIn(Struct, frozen=True):
    """Some columns of a table. With no table, it is the columns of `only`, in whichever source has them."""

    table: tuple[str, ...]
    only: tuple[str, ...] = ()
    """The names that it is limited to, if any. The table need not have them."""
    excluded: tuple[str, ...] = ()
    passed: tuple[NameTest, ...] = ()
    failed: tuple[NameTest, ...] = ()
    replaced: tuple[tuple[str, str], ...] = ()
    """Texts that are replaced in each name, after `dropped` characters are taken off its start and its end."""
    dropped: tuple[int, int] = (0, 0)

    def __str__(self) -> str:
        clauses = [(word, *names) for word, names in (("only", self.only), ("except", self.excluded)) if names]
        clauses += [*self.passed, *(("not", *test) for test in self.failed)]
        clauses += [("replacing", *pair) for pair in self.replaced]
        if any(self.dropped):
            clauses.append(("dropping", *map(str, self.dropped)))
        written = ("·".join(map(_escaped, clause)) for clause in (("", *self.table), *clauses))
        return f"{_OPENING}{'¦'.join(written)}»"

    @property
    def sieve(self) -> Sieve:
        """The filter for the columns that it stands for."""
        excluded = [Pattern(Match.NAME, name) for name in self.excluded]
        excluded += [Pattern(Match.REGEX, f"(?i)^{_regex(test)}") for test in self.failed]
        excluded += [Pattern(Match.REGEX, f"(?i)^(?!{_regex(test)})") for test in self.passed]
        return Sieve(tuple(Pattern(Match.NAME, name) for name in self.only) or None, tuple(excluded))

    @property
    def edits(self) -> tuple[tuple[str, str], ...]:
        """What is done to each name, as regular expressions with their replacements."""
        start, end = self.dropped
        cuts = [(regex, "") for count, regex in ((start, f"^.{{0,{start}}}"), (end, f".{{0,{end}}}$")) if count]
        return (*cuts, *((f"(?i){re.escape(old)}", new.replace("\\", r"\\")) for old, new in self.replaced))


def has_stand_in(text: str) -> bool:
    """Whether a stand-in is written anywhere in a text."""
    # It may be given one of the strings that answer for many columns, so it calls none of the text's own methods.
    return not str.isascii(text) and _WRITTEN.search(text) is not None


def stand_ins_in(text: str) -> Iterator[tuple[int, StandIn]]:
    """Each one that is written in a text and is not garbled, with its offset."""
    return ((found.start(), split[1]) for found in _WRITTEN.finditer(text) if (split := split_name(found[0])))


def has_traces_of_stand_in(name: str) -> bool:
    """Whether a name holds a stand-in, or what is left of one after a template has edited it as plain text.

    >>> has_traces_of_stand_in(re.sub(r"\\W", "", str(StandIn(("pay",))))), has_traces_of_stand_in("pay")
    (True, False)
    """
    return re.search("(?i)each.?column.?of", name) is not None


@lru_cache(maxsize=256)
def split_name(name: str) -> tuple[str, StandIn, str] | None:
    """The first stand-in in a name, with the text before and after it. None if there is none, or it is garbled."""
    found = _WRITTEN.search(name)
    if found is None:
        return None
    try:
        return name[: found.start()], _parsed(found[1]), name[found.end() :]
    except (ValueError, OverflowError):
        return None


def _parsed(text: str) -> StandIn:
    (_, *table), *clauses = ([_unescaped(word) for word in clause.split("·")] for clause in text.split("¦"))
    names: dict[str, tuple[str, ...]] = {"only": (), "except": ()}
    passed, failed, replaced, dropped = [], [], [], (0, 0)
    for first, *rest in clauses:
        match first.lower(), *rest:
            case ("only" | "except") as word, *listed:
                names[word] = tuple(listed)
            case "not", kind, tested if kind.lower() in _TEST_PATTERNS:
                failed.append(NameTest(kind.lower(), tested))
            case kind, tested if kind in _TEST_PATTERNS:
                passed.append(NameTest(kind, tested))
            case "replacing", old, new:
                replaced.append((old, new))
            case "dropping", start, end if start.isdecimal() and end.isdecimal() and len(start + end) < 9:
                dropped = int(start), int(end)
            case _:
                raise ValueError(text)
    growth = prod(max(1, len(new)) for _, new in replaced)
    if growth > _MOST_GROWTH or not (table or names["only"]):
        raise ValueError(text)
    return StandIn(tuple(table), names["only"], names["except"], tuple(passed), tuple(failed), tuple(replaced), dropped)


def _regex(test: NameTest) -> str:
    return _TEST_PATTERNS[test.kind].format(re.escape(test.text))


def _escaped(word: str) -> str:
    """Punctuation would end the name, so it is written as its code."""
    return re.sub(r"\W", lambda found: f"¤{ord(found[0])}¤", word)


def _unescaped(word: str) -> str:
    return re.sub(r"¤(\d+)¤", lambda found: chr(int(found[1])), word)
