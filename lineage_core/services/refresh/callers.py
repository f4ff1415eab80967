"""Which functions of a Python module other programs call. The module leaves those to them, and reads the rest itself.

Each reading says what it entered, whatever others enter. So one more round, of the modules whose callers have changed,
settles everything, and an edit of a job that keeps its calls reads no module again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Mapping

from lineage_core.services.refresh.cached_readings import ReadingSummary

_Function = tuple[str, str]
"""A module's label and a function's mark. With no mark, it is the module's top level."""


def called_functions(summaries: Mapping[str, ReadingSummary], included: Container[str]) -> dict[str, tuple[str, ...]]:
    """By a module's label, the marks of its functions that other programs enter. An included file is no program."""
    entered: dict[_Function, set[_Function]] = defaultdict(set)
    for label, summary in summaries.items():
        if label not in included:
            for start, module, mark in summary.entered:
                entered[label, start].add((module, mark))
    called = defaultdict(list)
    for module, mark in sorted(_left_to_callers(entered)):
        called[module].append(mark)
    return {module: tuple(marks) for module, marks in called.items()}


def _left_to_callers(entered: Mapping[_Function, set[_Function]]) -> set[_Function]:
    """`entered` has what is entered from each start of a reading.

    A function that is left to its caller is no start any more, and that caller's arguments may lead elsewhere. So only
    the starts that stay count. Of functions that only call each other, one stays.
    """
    staying: set[_Function] = set()
    left: set[_Function] = set()
    waiting = set(entered)
    while waiting:
        may_be_left = set[_Function]().union(*(entered[start] for start in waiting))
        starts = waiting - may_be_left or {min(waiting)}
        staying |= starts
        left.update(*(entered[start] for start in starts))
        waiting -= starts | left
    return left - staying


def with_other_callers(summaries: Mapping[str, ReadingSummary], called: Mapping[str, tuple[str, ...]]) -> list[str]:
    """The labels of the modules that were read with another idea of what is called."""
    return [
        label
        for label, summary in summaries.items()
        if summary.called is not None and summary.called != called.get(label, ())
    ]
