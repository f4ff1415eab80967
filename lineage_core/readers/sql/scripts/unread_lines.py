"""How much of a script could not be read, which decides between the dialects that are tried."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from lineage_core.model import Diagnostic, Severity


def unread_lines(diagnostics: Iterable[Diagnostic]) -> int:
    """How many lines lie in statements that could not be read."""
    spans = [diagnostic.span for diagnostic in diagnostics if diagnostic.severity is Severity.ERROR]
    return sum(span.end_line - span.start_line + 1 for span in spans)


class UnreadLines:
    """A running count, so that a trial ends as soon as it cannot beat an earlier one."""

    def __init__(self, limit: float = math.inf) -> None:
        self._limit = limit
        self._lines = self._seen = 0
        self._counted: set[Diagnostic] = set()

    def are_too_many(self, diagnostics: Sequence[Diagnostic]) -> bool:
        """Whether they have reached the limit. Give all the diagnostics so far, between outermost statements."""
        if len(diagnostics) > self._seen:
            fresh = set(diagnostics[self._seen :]) - self._counted
            self._counted |= fresh
            self._lines += unread_lines(fresh)
        self._seen = len(diagnostics)
        return self._lines >= self._limit
