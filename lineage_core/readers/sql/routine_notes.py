"""The survey's notes of which routines a file defines, so that a call elsewhere can be told from an unknown one."""

from __future__ import annotations

import re
from collections.abc import Iterator

ROUTINE = "routine:"
DATA_FUNCTION = "function:"
"""A function that reads tables, and so is an asset. Both prefixes are followed by the last part of the name."""

_DEFINED = re.compile(r"""\b(proc|procedure|function|macro)\s+(?:if\s+not\s+exists\s+)?([\w$#.\[\]"`-]+)""")
_ONLY_NAMED = re.compile(r"(?:drop|on|execute|exists|--.*)\s+\Z")
_READS = re.compile(r"\bselect\b.*?\bfrom\s+(?!dual\b)", re.DOTALL)
_GIVES_NOTHING = re.compile(r"\breturns\s+(?:void|trigger)\b")
_NEXT_OBJECT = re.compile(r"\n(?:create|go)\b(?!\s+(?:\w+\s+)?(?:temp|table|index))")


def routine_notes(lowered: str) -> Iterator[str]:
    if not any(word in lowered for word in ("proc", "function", "macro")):
        return
    found = [
        m for m in _DEFINED.finditer(lowered) if not _ONLY_NAMED.search(lowered[max(0, m.start() - 80) : m.start()])
    ]
    notes: dict[str, None] = {}
    for match, end in zip(found, [*(each.start() for each in found[1:]), len(lowered)], strict=False):
        name = match[2].rpartition(".")[2].strip('[]"`')
        body = _NEXT_OBJECT.split(lowered[match.end() : end], 1)[0]
        notes[ROUTINE + name] = None
        if match[1] in ("function", "macro") and _READS.search(body) and not _GIVES_NOTHING.search(body):
            notes[DATA_FUNCTION + name] = None
    yield from notes
