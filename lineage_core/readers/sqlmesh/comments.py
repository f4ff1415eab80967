"""The comments that SQLMesh takes for descriptions: those above a model, and those beside its columns."""

from __future__ import annotations

import re

from lineage_core.model import Combine, Operation, Output
from lineage_core.model.regexes import lazy_regex

_COMMENT = lazy_regex(r"--([^\n]*)|/\*(.*?)\*/", re.DOTALL)
_LEADING = lazy_regex(rf"(?:\s++|{_COMMENT.pattern})*+", re.DOTALL)
_TRAILING = lazy_regex(rf"[ \t]*,?[ \t]*(?:{_COMMENT.pattern})", re.DOTALL)


def comment_above(text: str) -> str:
    """
    >>> comment_above("-- Sales\\n/* by day */ MODEL (name a) -- no")
    'Sales\\nby day'
    """
    leading = next(_LEADING.finditer(text))[0]
    return "\n".join((line or block).strip() for line, block in _COMMENT.findall(leading)).strip()


def column_comments(text: str, operation: Operation, query: int) -> dict[str, str]:
    """By name, the comment that follows each column of a query on its line. `text` is that of the query's file."""
    scope = operation.derivations[query]
    if scope.combine is not Combine.LISTED and scope.sources and scope.sources[0] >= 0:
        return column_comments(text, operation, scope.sources[0])
    comments = {}
    for output in scope.outputs:
        if not isinstance(output, Output) or output.span is None or output.span.source:
            continue
        if comment := _TRAILING.match(text, output.span.end):
            comments[output.name] = (comment[1] or comment[2] or "").strip()
    return comments
