"""Which columns an ALTER TABLE concerns, going by its words, so that a diff can blame those and not the rows."""

from __future__ import annotations

from collections.abc import Sequence

from lineage_core.model.regexes import lazy_regex

_HEAD = lazy_regex(r"alter table (?:if exists )?(?:only )?(?:\S+ \. )*\S+ ")
_ACTION = lazy_regex(
    r"(?:add|drop|rename) (?:column )?(?:if (?:not )?exists )?(?!(?:constraint|primary|foreign|unique|check|index|key"
    r"|partition|partitions|period|default|exclude|row|to|as|columns|system|\()(?: |$))(\S+)(?: to (\S+)$)?"
)


def altered_columns(words: Sequence[str]) -> list[tuple[str, range]]:
    """Each column that is added, dropped or renamed, with its action's words. Empty if the statement does more.

    >>> altered_columns("alter table t add a int , rename b to c".split())
    [('a', range(3, 6)), ('b', range(7, 11)), ('c', range(7, 11))]
    """
    if not words or words[0] != "alter":
        return []
    # A quoted name may hold spaces, which must not be taken for the ends of words.
    joined = [word.replace(" ", "\0") for word in words]
    head = _HEAD.match(" ".join(joined))
    if head is None:
        return []
    found = []
    for action in _actions(words, head[0].count(" ")):
        named = _ACTION.match(" ".join(joined[action.start : action.stop]))
        if named is None:
            return []
        found += [(column.replace("\0", " "), action) for column in named.groups() if column]
    return found


def _actions(words: Sequence[str], start: int) -> list[range]:
    actions, depth = [], 0
    for position in range(start, len(words)):
        depth += {"(": 1, ")": -1}.get(words[position], 0)
        if words[position] in (",", ";") and not depth:
            actions.append(range(start, position))
            start = position + 1
    return [action for action in (*actions, range(start, len(words))) if action]
