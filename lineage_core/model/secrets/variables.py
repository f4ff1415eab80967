"""Credentials that reach their place through a variable, or through a parameter of a macro or a procedure."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from lineage_core.model.regexes import lazy_regex
from lineage_core.model.secrets.calls import arguments_at
from lineage_core.model.secrets.keys import Promise, promise_of
from lineage_core.model.secrets.scan import Scan
from lineage_core.model.secrets.settings import read_setting

_DEFINITION = lazy_regex(r"""(%macro|proc(?:edure)?|function|def)\s++(?:[\w\[\]"]++\.)*+[\["]?(\w++)""")
_END = lazy_regex(r"%mend\b|\ngo\b|\n/[ \t]*\n")
_PARAMETER = lazy_regex(r"(?:(?:in|out|inout)\s++)?@?(\w++)")


class _Routine(NamedTuple):
    start: int
    """Of its name."""
    end: int
    name: str
    parameters: list[str]
    is_macro: bool


class SecretVariables:
    """Follows a scan's leads back to the values that were assigned or passed."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self._routines = _routines(scan)
        self._starts = [routine.start for routine in self._routines]

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for word in re.finditer(r"\w++", self._scan.lowered):
            places[word[0]].append(word.start())
        return places

    def follow(self) -> None:
        """Mark the values that reach a credential's place, going back through each variable and parameter."""
        for routine in self._routines:
            for parameter in routine.parameters:
                promise = promise_of(parameter)
                if promise >= Promise.LIKELY:
                    self._follow_parameter(routine, parameter, promise)
        while self._scan.leads:
            name, position = self._scan.leads.pop()
            around = self._routine_at(position)
            if around and name in around.parameters:
                self._follow_parameter(around, name, Promise.CERTAIN)
            elif self._is_new("", name):
                self._hide_assigned(name, self._places.get(name, []))

    def _is_new(self, routine: str, name: str) -> bool:
        is_new = (routine, name) not in self._scan.followed
        self._scan.followed.add((routine, name))
        return is_new

    def _routine_at(self, position: int) -> _Routine | None:
        number = bisect_right(self._starts, position)
        return self._routines[number - 1] if number and position < self._routines[number - 1].end else None

    def _hide_assigned(self, name: str, places: list[int], promise: Promise = Promise.CERTAIN) -> None:
        read_to = 0
        for start in places:
            # `&p = 1` and `t.p = 1` assign nothing to p.
            if start >= read_to and self._scan.text[start - 1 : start] not in ("&", "."):
                read_to = read_setting(self._scan, start, start + len(name), promise, is_variable=True)

    def _follow_parameter(self, routine: _Routine, name: str, promise: Promise) -> None:
        scan = self._scan
        if self._is_new(f"{routine.name} at {routine.start}", name):
            places = self._places.get(name, [])
            inside = places[bisect_right(places, routine.start) : bisect_right(places, routine.end)]
            self._hide_assigned(name, inside, promise)
        position = routine.parameters.index(name)
        if not self._is_new(f"{routine.name} takes {position}", name):
            return
        for start in self._places.get(routine.name, []):
            around = self._routine_at(start)
            if around and around.start == start:
                continue
            for number, argument in enumerate(arguments_at(scan, start + len(routine.name))[0]):
                if argument.name == name or (number == position and not argument.name):
                    self._hide_passed(routine, argument.start, argument.end, promise)

    def _hide_passed(self, routine: _Routine, start: int, end: int, promise: Promise) -> None:
        if not routine.is_macro:
            self._scan.expression(start, promise)
        elif self._scan.literal(start, promise) is None:
            self._scan.value(start, end, promise)


def _routines(scan: Scan) -> list[_Routine]:
    """Each is taken to end where the next starts, if nothing ends it sooner."""
    definitions = [match for match in _DEFINITION.finditer(scan.lowered) if _has_parameters(scan, match)]
    limits = [*(match.start() for match in definitions[1:]), len(scan.text)]
    routines = []
    for match, limit in zip(definitions, limits, strict=False):
        parameters = [
            argument.name or _declared(scan, argument.start, argument.end)
            for argument in arguments_at(scan, match.end())[0]
        ]
        closing = _END.search(scan.lowered, match.end(), limit)
        end = closing.start() if closing else limit
        routines.append(_Routine(match.start(2), end, match[2], parameters, match[1] == "%macro"))
    return routines


def _has_parameters(scan: Scan, definition: re.Match[str]) -> bool:
    """SAS's `proc sort` defines nothing."""
    return scan.lowered[definition.end() : definition.end() + 80].lstrip("] \t\n").startswith(("(", "@"))


def _declared(scan: Scan, start: int, end: int) -> str:
    parameter = _PARAMETER.match(scan.lowered, start, end)
    return parameter[1] if parameter else ""
