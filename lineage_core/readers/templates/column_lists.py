"""Lists in which one item stands for many columns, so that their length and their positions are not those of a run.

A count is still good for what most templates do with it, which is to place commas and to see that a list is not empty.
Any other use is a gap.
"""

from __future__ import annotations

from collections.abc import Iterator

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.stand_ins import StandIn, has_stand_in, stand_ins_in
from lineage_core.readers.templates.rendering import Rendering, TemplateGap, current_rendering
from lineage_core.readers.templates.unknowns import Unknown

_PICKS_BY_POSITION = frozenset({"batch", "first", "last", "max", "min", "slice"})
"""Filters that pick among a list's items by their order."""
LOOP_COUNTS = {"index": 1, "index0": 0, "revindex": 1, "revindex0": 0, "length": 0}
"""Each attribute of `loop`, with the largest number that it can be compared with to find the list's ends."""

_BY_POSITION = "This goes by the number or the order of a relation's columns, which only the warehouse knows."
_COUNT = str(Unknown("loop.index"))
_SET_OPERATOR = lazy_regex(
    r"(?i)(?<![¦·])\b(?:union|intersect|minus|except(?!\s*\())\b(?!(?:\s+all|\s+distinct)?\s+by\s+name)"
)
_USES_POSITIONS = lazy_regex(r"(?i)\binsert\s|\b(?:group|order)\s+by\s+\d")


class ColumnCount(int):
    """The length of such a list, or a position in it. As text, it is a placeholder."""

    _trusted_up_to: int

    def __new__(cls, value: int, trusted_up_to: int = 0) -> ColumnCount:
        """It compares with numbers up to `trusted_up_to` as a run's count would, for some of the columns."""
        count = super().__new__(cls, value)
        count._trusted_up_to = trusted_up_to
        return count

    def __str__(self) -> str:
        rendering = current_rendering()
        rendering.printed_counts.append(TemplateGap(_BY_POSITION, rendering.span))
        return _COUNT

    def __format__(self, form: str) -> str:
        return str(self)

    def __add__(self, other: int) -> ColumnCount:
        return ColumnCount(int(self) + other, self._trusted_up_to + other)

    __radd__ = __add__

    def __sub__(self, other: int) -> ColumnCount:
        return self + -other


def stands_for_many(item: object) -> bool:
    """Whether an item of a list is a stand-in, or a column that is called by one."""
    name = item.get("name") if isinstance(item, dict) else getattr(item, "__dict__", {}).get("column", item)
    return isinstance(name, str) and has_stand_in(name)


def is_column_list(value: object) -> bool:
    """Whether a value is such a list. The stand-in for all the other columns is at one of its ends, or near one."""
    return isinstance(value, list) and any(map(stands_for_many, (*value[:16], *value[-16:])))


def report_use_of_position() -> None:
    """Report that the template picks or counts the columns of such a list."""
    current_rendering().gap(_BY_POSITION)


def check_filter(name: str, value: object) -> None:
    """Report a filter that picks from such a list by position, and note one that changes its order."""
    if name in _PICKS_BY_POSITION and is_column_list(value):
        report_use_of_position()
    elif name in ("reverse", "sort") and is_column_list(value):
        current_rendering().moves_columns = True


def check_comparison(left: object, right: object) -> None:
    """Report the comparison of a count with a number that tells more than where the list begins and ends."""
    for count, other in ((left, right), (right, left)):
        if isinstance(count, ColumnCount) and type(other) in (int, float) and other > count._trusted_up_to:  # type: ignore[operator]
            report_use_of_position()


def gaps_of_order(text: MappedText, rendering: Rendering) -> Iterator[TemplateGap]:
    """For counts that are in the SQL, and for SQL that takes by position the columns which a loop has set apart."""
    if _COUNT in text.text:
        yield from rendering.printed_counts
    if not rendering.moves_columns or not has_stand_in(text.text):
        return
    orders = {_order_in(branch) for branch in _SET_OPERATOR.split(text.text)}
    if len(orders) > 1 or _USES_POSITIONS.search(text.text):
        start = next((offset for offset, _ in stand_ins_in(text.text)), 0)
        yield TemplateGap(_BY_POSITION, text.span(start, start + 1))


def _order_in(sql: str) -> tuple[StandIn, ...]:
    """Two queries that list the same stand-ins line up, whatever the real order is."""
    return tuple(dict.fromkeys(stand_in for _, stand_in in stand_ins_in(sql)))
