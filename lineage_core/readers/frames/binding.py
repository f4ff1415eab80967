"""Applies an expression to a frame: settles its qualifiers, and spells it out for each column where those are known.

A column of one side of a join is read straight from that side. So it stays apart from its namesake on the other side,
however many steps and variables lie between the join and its use.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from lineage_core.model import ALL, Match, Sieve
from lineage_core.model.letter_case import fold_case
from lineage_core.readers.frames.columns import EACH, Column, ReadColumn
from lineage_core.readers.frames.frame import Frame


def bound(column: Column, frame: Frame) -> Column:
    """An expression in which each use has no frame if it reads this one, and else the very frame that it reads."""
    column = _with_aliases(column, frame)
    uses, rows = ([_bound_use(use, frame) for use in group] for group in (column.uses, column.rows))
    return replace(column, uses=tuple(uses), rows=tuple(rows))


def bound_outputs(outputs: Iterable[Column], frame: Frame) -> list[Column]:
    """As `bound`, with a repeated expression spelt out if the code shows which columns it picks."""
    found = []
    for output in outputs:
        column = bound(output, frame)
        sieve = column.sieve
        if sieve is None:
            found.append(replace(column, name=ALL) if EACH in column.name else column)
            continue
        holder = next(use.frame for use in column.uses if use.column == sieve) or frame
        names = None if any(use.names_from for use in column.uses) else picked_names(holder, sieve)
        found += [column] if names is None else map(column.for_column, names)
    return found


def picked_names(frame: Frame, sieve: Sieve) -> list[str] | None:
    """The columns that pass a sieve. None if only the linker can tell."""
    patterns = (*(sieve.include or ()), *sieve.exclude)
    if any(pattern.match in (Match.TYPE, Match.RANGE) for pattern in patterns):
        return None
    if not frame.known.open:
        return [name for name in frame.known.names if sieve.may_pass(name)]
    if sieve.include is not None and all(pattern.match is Match.NAME for pattern in sieve.include):
        return [pattern.first for pattern in sieve.include if sieve.may_pass(pattern.first)]
    return None


def has_columns_of(frame: Frame, earlier: Frame) -> bool:
    """Whether a frame is an earlier one, or has only been filtered or had all its values changed since."""
    while frame is not earlier and frame.keeps_names:
        frame = frame.inputs[0]
    return frame is earlier


def tell_watchers(frame: Frame, names: Iterable[str]) -> None:
    """Let earlier steps know that the code counts on these columns."""
    for name in names if frame.watchers else ():
        watchers = list(frame.watchers)
        while any(watcher.must_make(name) for watcher in watchers[1:]):
            del watchers[0]
        is_in_doubt = sum(watcher.may_make(name) for watcher in watchers) > 1
        for watcher in watchers:
            watcher.asked_for(name, is_in_doubt=is_in_doubt)


def tell_watchers_of_removal(frame: Frame, names: Iterable[str]) -> None:
    """Let earlier steps know that these columns go no further under their names."""
    for name in names if frame.watchers else ():
        for watcher in frame.watchers:
            watcher.removed(name)


def sides_towards(frame: Frame, earlier: Frame) -> list[tuple[Frame, int]]:
    """The joins between an earlier frame and this one, nearest first, each with the input that leads on to it."""
    route = []
    while (join := frame.last_join) and join.serial > earlier.serial:
        position = _input_holding(join.inputs, earlier)
        if position is None:
            break
        route.append((join, position))
        frame = join.inputs[position]
    return route


def _with_aliases(column: Column, frame: Frame) -> Column:
    """`e.name` is written like a field of a struct `e`, and `e.*` like all its fields."""
    if not frame.aliases:
        return column
    if column.spread and len(column.uses) == 1:
        (use,) = column.uses
        aliased = frame.aliases.get(fold_case(".".join((str(use.column), *use.path))))
        if aliased and use.keeps_fields:
            every = use._replace(column=Sieve(), path=(), frame=aliased, as_qualifier=True)
            return replace(column, uses=(every,), name=EACH, spread=None)
    uses, rows = ([_with_alias(use, frame) for use in group] for group in (column.uses, column.rows))
    return replace(column, uses=tuple(uses), rows=tuple(rows))


def _with_alias(use: ReadColumn, frame: Frame) -> ReadColumn:
    if use.frame or not isinstance(use.column, str):
        return use
    parts = (use.column, *use.path)
    for length in range(len(parts) - 1, 0, -1):
        if aliased := frame.aliases.get(fold_case(".".join(parts[:length]))):
            return use._replace(column=parts[length], path=parts[length + 1 :], frame=aliased, as_qualifier=True)
    return use


def _bound_use(use: ReadColumn, frame: Frame) -> ReadColumn:
    if isinstance(use.column, str):
        tell_watchers(use.frame or frame, [use.column])
    if use.names_from and has_columns_of(use.frame or frame, use.names_from):
        use = use._replace(names_from=None)
    if use.frame is None:
        return use
    if use.as_qualifier:
        route = sides_towards(frame, use.frame)
        side = route[-1][0].inputs[route[-1][1]].unaliased() if route else None
        return use._replace(frame=side, as_qualifier=False)
    return use._replace(frame=None) if use.frame is frame else use


def _input_holding(inputs: Sequence[Frame], earlier: Frame) -> int | None:
    if earlier in inputs:
        return inputs.index(earlier)
    holding = [position for position, side in enumerate(inputs) if _is_made_from(side, earlier)]
    return holding[0] if holding else None


def _is_made_from(frame: Frame, earlier: Frame) -> bool:
    pending, seen = [frame], {frame}
    while pending:
        current = pending.pop()
        if current is earlier:
            return True
        further = [other for other in current.inputs if other.serial >= earlier.serial and other not in seen]
        seen.update(further)
        pending += further
    return False
