"""Which functions of a Python module other programs call. The module leaves those to them, and reads the rest itself.

Each reading says what it entered, whatever others enter. So one more round, of the modules whose callers have changed,
settles everything, and an edit of a job that keeps its calls reads no module again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Mapping

from lineage_core.services.refresh.cached_readings import ReadingSummary


def called_functions(summaries: Mapping[str, ReadingSummary], included: Container[str]) -> dict[str, tuple[str, ...]]:
    """By a module's label, the marks of its functions that other programs enter. An included file is no program."""
    called: dict[str, set[str]] = defaultdict(set)
    for label, summary in summaries.items():
        if summary.entered and label not in included:
            for module, functions in summary.entered:
                called[module].update(functions)
    return {module: tuple(sorted(functions)) for module, functions in called.items()}


def with_other_callers(summaries: Mapping[str, ReadingSummary], called: Mapping[str, tuple[str, ...]]) -> list[str]:
    """The labels of the modules that were read with another idea of what is called."""
    return [
        label
        for label, summary in summaries.items()
        if summary.called is not None and summary.called != called.get(label, ())
    ]
