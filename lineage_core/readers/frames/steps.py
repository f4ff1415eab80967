"""The steps that make one frame from another: select, add, drop and rename columns, and decide the rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from lineage_core.model import ALL, Combine, Effect, Match, Output, Reference, Scope, Sieve, Span
from lineage_core.model.letter_case import Case, fold_case
from lineage_core.model.plan import UNNAMED
from lineage_core.readers.frames import columns
from lineage_core.readers.frames.binding import (
    bound,
    bound_outputs,
    picked_names,
    tell_watchers,
    tell_watchers_of_removal,
)
from lineage_core.readers.frames.columns import EACH, Column, ColumnOrder, FrameGap, ReadColumn
from lineage_core.readers.frames.frame import Frame, KnownNames, distinct_names
from lineage_core.readers.frames.lowering import FrameLowering
from lineage_core.readers.frames.overlay import Overlay


def select(frame: Frame, outputs: Sequence[Column], span: Span) -> Frame:
    """Just these columns."""
    return _Selected(frame, bound_outputs(outputs, frame), span)


def with_columns(frame: Frame, outputs: Sequence[Column], span: Span) -> Frame:
    """The frame with more columns. Each replaces any of its name, and all see the values from before the step."""
    made = bound_outputs(map(_of_own_columns, outputs), frame)
    single = [column for column in made if _is_one_column(column)]
    if len(single) == len(made):
        return _Extended(frame, made, span)
    replaced = [column.sieve for column in made if column.name == EACH and column.sieve]
    if single:
        replaced.append(columns.only(column.name for column in single))
    # A column of no known type is on both sides of a choice by type, and the first of its name is the one that counts.
    is_by_type = any(pattern.match is Match.TYPE for sieve in replaced for pattern in sieve.include or ())
    others = _all_except(replaced, span)
    return _Selected(frame, [*made, *others] if is_by_type else [*others, *made], span)


def drop(frame: Frame, names: Sequence[str], span: Span, *, must_exist: bool = False) -> Frame:
    """The frame without some columns. With `must_exist`, the code fails if one is missing, so each counts as named."""
    tell_watchers(frame, names)
    tell_watchers_of_removal(frame, names)
    return _Dropped(frame, names, span, must_exist=must_exist)


def drop_matching(frame: Frame, sieve: Sieve, span: Span) -> Frame:
    """The frame without the columns that pass a sieve."""
    names = picked_names(frame, sieve)
    return _Selected(frame, _all_except([sieve], span), span) if names is None else drop(frame, names, span)


def rename(frame: Frame, names: Mapping[str, str], span: Span) -> Frame:
    """New names for some columns, by their old ones. A column that does not exist is passed over."""
    tell_watchers_of_removal(frame, [*names, *names.values()])
    tell_watchers(frame, names)
    return _Renamed(frame, names, span)


def rename_matching(frame: Frame, sieve: Sieve, name: str, span: Span) -> Frame:
    """New names for the columns that pass a sieve. In `name`, `EACH` stands for the old one."""
    names = picked_names(frame, sieve)
    if names is not None:
        return rename(frame, {old: name.replace(EACH, old) for old in names}, span)
    return _Selected(frame, [*_all_except([sieve], span), columns.every(span, sieve).called(name)], span)


def rename_in_order(frame: Frame, names: Sequence[str], span: Span) -> Frame:
    """New names for all the columns, by position."""
    return _Relabelled(frame, names, span)


def keep_rows(frame: Frame, deciding: Sequence[Column], span: Span, effect: Effect = Effect.FILTER) -> Frame:
    """The same columns, where these expressions decide which rows remain, or with `Effect.SORT` their order."""
    return _Filtered(frame, [bound(columns.computed([column], span, effect), frame) for column in deciding], span)


def before_select(column: Column, frame: Frame) -> Column:
    """An expression that reads the columns which a select has just left out from before it, as ORDER BY may."""
    selected = frame
    while isinstance(selected, _Filtered):
        selected = selected.inputs[0]
    if not isinstance(selected, _Selected):
        return column
    uses = []
    for use in bound(column, frame).uses:
        is_left_out = isinstance(use.column, str) and not use.frame and selected.may_have(use.column) is False
        uses.append(use._replace(frame=selected.inputs[0]) if is_left_out else use)
    return replace(column, uses=tuple(uses))


def distinct(frame: Frame, span: Span, keys: Sequence[Column] = ()) -> Frame:
    """One row for each value of the keys, or of the whole row."""
    return keep_rows(frame, keys or [columns.every(span)], span, Effect.GROUP_BY)


def alias(frame: Frame, name: str, span: Span) -> Frame:
    """The frame under a name that qualifies its columns, as in `e.name`."""
    aliased = _Aliased(frame.log, span, [frame])
    aliased.aliases, aliased.last_join = {fold_case(name): aliased}, None
    return aliased


def with_case(frame: Frame, case: Case, span: Span) -> Frame:
    """The frame as another library has it, which may or may not tell `id` from `ID`."""
    if frame.case is case:
        return frame
    converted = _Converted(frame.log, span, [frame])
    converted.case = case
    return converted


def with_gap(frame: Frame, gap: FrameGap) -> Frame:
    """The frame, with something to report for the operation that it ends up in."""
    doubted = Frame(frame.log, gap.span, [frame])
    doubted.gaps = (gap,)
    return doubted


def _of_own_columns(column: Column) -> Column:
    """A change of each column in its place is taken to cover those that were added since the names were listed."""
    if column.name != EACH:
        return column
    return replace(column, uses=tuple(use._replace(names_from=None, order=ColumnOrder.OWN) for use in column.uses))


def _is_one_column(column: Column) -> bool:
    return column.name not in ("", ALL) and not column.spread and column.sieve is None


def _all_except(sieves: Sequence[Sieve], span: Span) -> list[Column]:
    """The columns that pass none of the sieves. They only pass through, so the step is no proof of them."""
    rest = []
    picked = tuple(pattern for sieve in sieves for pattern in sieve.include or ())
    if all(sieve.include is not None for sieve in sieves):
        rest.append(Sieve(exclude=picked))
    rest += [Sieve(sieve.exclude) for sieve in sieves if sieve.exclude]
    return [Column(span, (ReadColumn(sieve),), EACH) for sieve in rest]


class _Selected(Frame):
    def __init__(self, frame: Frame, outputs: Sequence[Column], span: Span) -> None:
        super().__init__(frame.log, span, [frame])
        self._outputs = outputs
        self.note(outputs)
        left_out = (pattern for column in outputs if column.sieve for pattern in column.sieve.exclude)
        tell_watchers_of_removal(frame, (pattern.first for pattern in left_out if pattern.match is Match.NAME))
        self.keeps_rows = not any(column.rows for column in outputs)
        only = outputs[0] if len(outputs) == 1 else None
        is_each_in_place = only is not None and only.name == EACH and only.sieve == Sieve()
        self.keeps_names = is_each_in_place and not self.borrowed

    def names_after(self) -> KnownNames:
        names, is_open = [], False
        for position, column in enumerate(self._outputs, 1):
            if sieve := column.sieve:
                holder = next(use.frame for use in column.uses if use.column == sieve) or self.inputs[0]
                passing = (name for name in holder.known.names if _surely_passes(sieve, name))
                names += [column.name.replace(EACH, name) for name in passing]
            elif column.name != ALL and not column.spread:
                names.append(column.name or f"{UNNAMED}{position}")
                continue
            is_open = True
        return KnownNames(tuple(names), is_open)

    def lower(self, lowering: FrameLowering) -> Overlay:
        overlay = lowering.take(self.inputs[0])
        outputs = tuple(lowering.item(column, overlay, position) for position, column in enumerate(self._outputs))
        rows = lowering.rows((use for column in self._outputs for use in column.rows), overlay)
        scope = Scope("", self.span, overlay.relations, outputs, (*overlay.rows, *rows))
        return lowering.start(self, lowering.plan.add(scope))


def _surely_passes(sieve: Sieve, name: str) -> bool:
    is_included = sieve.include is None or any(pattern.matches_name(name) for pattern in sieve.include)
    return is_included and all(pattern.matches_name(name) is False for pattern in sieve.exclude)


class _Extended(Frame):
    def __init__(self, frame: Frame, outputs: Sequence[Column], span: Span) -> None:
        super().__init__(frame.log, span, [frame])
        # Of two with one name, the later wins.
        self._outputs = list({self.fold(column.name): column for column in outputs}.values())
        self.note(self._outputs)
        tell_watchers_of_removal(frame, self.columns_set())
        self.keeps_rows = not any(column.rows for column in outputs)

    def columns_set(self) -> Sequence[str]:
        return [column.name for column in self._outputs]

    def names_after(self) -> KnownNames:
        before = self.inputs[0].known
        return before._replace(names=distinct_names([*before.names, *(c.name for c in self._outputs)], self.fold))

    def lower(self, lowering: FrameLowering) -> Overlay:
        overlay = lowering.take(self.inputs[0])
        outputs = [lowering.output(column, overlay) for column in self._outputs]
        rows = lowering.rows((use for column in self._outputs for use in column.rows), overlay)
        overlay.rows += rows
        overlay.set(outputs, self.span)
        return overlay


class _Dropped(Frame):
    keeps_rows = True

    def __init__(self, frame: Frame, names: Sequence[str], span: Span, *, must_exist: bool) -> None:
        super().__init__(frame.log, span, [frame])
        self._names, self._must_exist = names, must_exist

    def names_after(self) -> KnownNames:
        before, gone = self.inputs[0].known, set(map(self.fold, self._names))
        return before._replace(names=tuple(name for name in before.names if self.fold(name) not in gone))

    def lower(self, lowering: FrameLowering) -> Overlay:
        overlay = lowering.take(self.inputs[0])
        if self._must_exist:
            named = [Output(n, self.span, (Reference(n, overlay.places(n), Effect.IDENTITY),)) for n in self._names]
            lowering.plan.add(Scope("", self.span, (), tuple(named)))
        overlay.drop(self._names)
        return overlay


class _Renamed(Frame):
    keeps_rows = True

    def __init__(self, frame: Frame, names: Mapping[str, str], span: Span) -> None:
        super().__init__(frame.log, span, [frame])
        self._names = {old: new for old, new in names.items() if old != new}

    def names_after(self) -> KnownNames:
        before, renamed = self.inputs[0].known, {self.fold(old): new for old, new in self._names.items()}
        names = [renamed.get(self.fold(name), name) for name in before.names]
        if before.open:
            names += renamed.values()
        return before._replace(names=distinct_names(names, self.fold))

    def lower(self, lowering: FrameLowering) -> Overlay:
        overlay = lowering.take(self.inputs[0])
        overlay.rename(self._names, self.span)
        return overlay


class _Relabelled(Frame):
    keeps_rows = True

    def __init__(self, frame: Frame, names: Sequence[str], span: Span) -> None:
        super().__init__(frame.log, span, [frame])
        self._names = tuple(names)

    def names_after(self) -> KnownNames:
        return KnownNames(self._names, open=False)

    def lower(self, lowering: FrameLowering) -> Overlay:
        source = lowering.relation(self.inputs[0])
        renamed = Scope("", self.span, (source,), combine=Combine.BY_POSITION, names=self._names, implicit=True)
        return lowering.start(self, lowering.plan.copy_of(lowering.plan.add(renamed), self.span))


class _Filtered(Frame):
    keeps_names = True

    def __init__(self, frame: Frame, deciding: Sequence[Column], span: Span) -> None:
        super().__init__(frame.log, span, [frame])
        self._uses = [use for column in deciding for use in column.uses]
        self.note(replace(column, rows=()) for column in deciding)

    def columns_set(self) -> Sequence[str]:
        return ()

    def lower(self, lowering: FrameLowering) -> Overlay:
        overlay = lowering.take(self.inputs[0])
        rows = lowering.rows(self._uses, overlay)
        overlay.rows += rows
        return overlay


class _Aliased(Frame):
    keeps_names = True

    def unaliased(self) -> Frame:
        return self.inputs[0].unaliased()


class _Converted(Frame):
    def lower(self, lowering: FrameLowering) -> Overlay:
        return lowering.start(self, lowering.relation(self.inputs[0]))
