"""Dates under %SYSFUNC, which jobs put in the names of tables. SAS counts days from the start of 1960."""

from __future__ import annotations

import calendar
import re
from datetime import date, timedelta

from lineage_core.model.regexes import lazy_regex

_DAY_ZERO = date(1960, 1, 1)
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_MONTHS_IN = {"month": 1, "qtr": 3, "quarter": 3, "semiyear": 6, "year": 12}
_LAYOUTS = {
    "date9.": "{day}{name}{year}",
    "monyy7.": "{name}{year}",
    "year4.": "{year}",
    "year.": "{year}",
    "yymmdd10.": "{year}-{month}-{day}",
    "yymmddn8.": "{year}{month}{day}",
    "yymmn6.": "{year}{month}",
}
_PARTS = {
    "day": r"(?P<day>\d\d?)",
    "month": r"(?P<month>\d\d)",
    "name": "(?P<name>[A-Z]{3})",
    "year": r"(?P<year>\d{4})",
}
_INFORMATS = _LAYOUTS | {"yymmdd8.": _LAYOUTS["yymmddn8."]}
_CONSTANT = lazy_regex(r"""\s*['"](\w+)['"][dD]\s*""")


def day_of(value: str) -> date:
    """The date for a count of days, or for a constant such as `'31jan2024'd`. Anything else is a `ValueError`."""
    constant = _CONSTANT.fullmatch(value)
    return _DAY_ZERO + timedelta(read(constant[1], "date9.") if constant else int(value))


def from_parts(month: str | int, day: str | int, year: str | int) -> int:
    """MDY: the count of days for a date. A year of two digits is a `ValueError`."""
    if int(year) < 100:  # Its century is a matter of options.
        raise ValueError(year)
    return (date(int(year), int(month), int(day)) - _DAY_ZERO).days


def _spelt(layout: str) -> str:
    return f"{layout.strip().lower().rstrip('.')}."


def is_layout(layout: str) -> bool:
    """Whether this is one of the date formats that are known here, such as `yymmdd10.`."""
    return _spelt(layout) in _INFORMATS


def read(text: str, layout: str) -> int:
    """INPUTN: the count of days for a date that is written in a layout. Raises `ValueError`."""
    found = re.fullmatch(_INFORMATS[_spelt(layout)].format(**_PARTS), text.strip().upper())
    if found is None:
        raise ValueError(text)
    parts = found.groupdict()
    month = _MONTHS.index(parts["name"]) + 1 if "name" in parts else parts.get("month", 1)
    return from_parts(month, parts.get("day", 1), parts["year"])


def written(value: str, layout: str) -> str:
    """PUTN: a date in a layout. Raises `ValueError`.

    >>> written("'31jan2024'd", "yymmn6.")
    '202401'
    """
    day, shape = day_of(value), _LAYOUTS.get(_spelt(layout))
    if shape is None:
        raise ValueError(layout)
    return shape.format(day=f"{day.day:02}", month=f"{day.month:02}", name=_MONTHS[day.month - 1], year=day.year)


def moved(interval: str, value: str, count: str, alignment: str = "b") -> int:
    """INTNX: the beginning, end or same day of the interval that lies `count` intervals on. Raises `ValueError`.

    >>> written(str(moved("month", "'31mar2024'd", "-1", "end")), "date9.")
    '29FEB2024'
    """
    day, interval, alignment = day_of(value), interval.lower(), alignment[:1].lower()
    if interval == "day":
        return (day - _DAY_ZERO).days + int(count)
    if interval not in _MONTHS_IN or alignment not in "bes":
        raise ValueError(interval)
    length = _MONTHS_IN[interval]
    months = day.year * 12 + day.month - 1 + int(count) * length
    if alignment != "s":  # To the first month of the interval, or its last.
        months -= months % length
        if alignment == "e":
            months += length - 1
    year, month = divmod(months, 12)
    last = calendar.monthrange(year, month + 1)[1]
    return from_parts(month + 1, {"s": min(day.day, last), "e": last}.get(alignment, 1), year)
