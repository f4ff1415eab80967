"""What today's code has and the base does not. Nothing is matched by its line, so code can move freely."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeVar

from lineage_core.model import Notice, Severity
from lineage_core.model.check_settings import CheckRule
from lineage_core.model.regexes import lazy_regex
from lineage_core.services.checking.checked_side import Breach, CheckedSide

T = TypeVar("T")

_NUMBER = lazy_regex(r"\b\d+\b")


def new_breaches(before: Sequence[Breach], now: Sequence[Breach]) -> list[Breach]:
    """Those that the base lacks. One that is in a renamed table or file is known again by its code."""
    before, now = _unmatched(before, now, lambda breach: (breach.rule, breach.subject, breach.holder, breach.at.code))
    before, now = _unmatched(before, now, lambda breach: (breach.rule, breach.subject, breach.holder))
    return _unmatched(before, now, lambda breach: (breach.rule, breach.subject, breach.at.code))[1]


class GapChanges:
    """The gaps in code that is new or edited."""

    def __init__(self, base: CheckedSide, head: CheckedSide) -> None:
        self._head = head
        sided = ([(side, gap) for gap in side.all_gaps] for side in (base, head))
        self._before, self._now = _unmatched(next(sided), next(sided), lambda pair: _wording_and_code(*pair))
        self.new = [gap for _, gap in self._now]

    def unreadable_code(self) -> Iterator[Breach]:
        """The new errors. An edit elsewhere in a statement that already had the same error is only a gap."""
        _, fresh = _unmatched(self._before, self._now, lambda pair: (pair[1].file, _wording(*pair)))
        for side, gap in fresh:
            if gap.severity is Severity.ERROR:
                at = side.end_of_gap(gap, "this cannot be read")
                yield Breach(CheckRule.UNREADABLE_CODE, side.shown(gap).message, at, (), gap.code, gap.file, gap)


def _wording(side: CheckedSide, gap: Notice) -> Hashable:
    """A message may cite a line."""
    return gap.code, _NUMBER.sub("", side.relative(gap.message))


def _wording_and_code(side: CheckedSide, gap: Notice) -> Hashable:
    originals = side.store.originals
    lines = originals.excerpt(gap.root, gap.file, gap.sha256, gap.start_line, gap.end_line)
    code = " ".join(originals.unmasked_snippet(lines).split()) if lines else gap.sha256 or gap.file
    return _wording(side, gap), code


def _unmatched(before: Sequence[T], now: Sequence[T], key: Callable[[T], Hashable]) -> tuple[list[T], list[T]]:
    """What is left of each side once equals are paired off.

    >>> _unmatched("aab", "Acc", str.lower)
    (['a', 'b'], ['c', 'c'])
    """
    waiting = defaultdict(list)
    for item in before:
        waiting[key(item)].append(item)
    fresh = []
    for item in now:
        if partners := waiting.get(key(item)):
            partners.pop()
        else:
            fresh.append(item)
    return [item for items in waiting.values() for item in items], fresh
