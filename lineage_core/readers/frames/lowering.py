"""Turns the steps of one operation into its column plan."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace as changed

from msgspec.structs import replace

from lineage_core.model import (
    ALL,
    DIRECT_EFFECTS,
    Certainty,
    Combine,
    Effect,
    Name,
    Output,
    Reference,
    Scope,
    Selector,
    Sieve,
    Span,
)
from lineage_core.model.plan import MAP_KEY, MAP_VALUE, UNNAMED
from lineage_core.readers.frames.columns import EACH, Column, ColumnOrder, ReadColumn, lies_within
from lineage_core.readers.frames.frame import Frame
from lineage_core.readers.frames.overlay import Overlay
from lineage_core.readers.plans import Plan

_WHOLE_NAME = r"(?s).+"
_MAP_COLUMNS = ((MAP_KEY, "key"), (MAP_VALUE, "value"))


class FrameLowering:
    """One operation's plan while its frames are added. `stored` has the frames that earlier operations wrote."""

    def __init__(self, plan: Plan, stored: Mapping[Frame, Name]) -> None:
        self.plan, self._stored = plan, stored
        self._overlays: dict[Frame, Overlay] = {}
        self._users: Counter[Frame] = Counter()

    def add(self, frames: Sequence[Frame]) -> None:
        """Lower some frames, given in the order in which they were made."""
        self._users.update(needed for frame in frames for needed in frame.needs)
        for frame in frames:
            self._overlays[frame] = frame.lower(self)

    def start(self, frame: Frame, *relations: int) -> Overlay:
        """The overlay of a frame that is just these relations."""
        return Overlay(self.plan, relations, frame.fold)

    def take(self, frame: Frame) -> Overlay:
        """A frame's overlay, for a step to change."""
        if frame in self._overlays and self._users[frame] == 1:
            return self._overlays[frame]
        return self.start(frame, self.relation(frame))

    def relation(self, frame: Frame) -> int:
        """The relation with all of a frame's columns and rows."""
        if frame in self._overlays:
            return self._overlays[frame].relation()
        return self.plan.read(self._stored[frame])

    def rows(self, uses: Iterable[ReadColumn], overlay: Overlay) -> list[Reference]:
        """The references of uses that decide rows."""
        # A frame's own rows already carry whatever decides them.
        deciding = (use for use in uses if use.column is not None or use.frame)
        return [reference for use in deciding for reference in self._references(use, overlay, None)]

    def output(self, column: Column, overlay: Overlay, position: int = 0) -> Output:
        """The output for an expression that gives one column."""
        references = [found for use in column.uses for found in self._references(use, overlay, column.span)]
        name = column.name or f"{UNNAMED}{position + 1}"
        return Output(name, column.span, tuple(references), column.type, structure=column.structure)

    def item(self, column: Column, overlay: Overlay, position: int) -> Output | Selector:
        """What a select list needs for an expression, however many columns that gives."""
        if column.spread:
            return self._spread(column, overlay)
        sieve = column.sieve
        return self.output(column, overlay, position) if sieve is None else self._repeated(column, sieve, overlay)

    def _spread(self, column: Column, overlay: Overlay) -> Selector:
        """The linker tells a map from an array only in a plain copy, so the selector takes over the effect."""
        uses = [use._replace(effect=Effect.IDENTITY) if _is_unpacked(use) else use for use in column.uses]
        effect = Effect.TRANSFORMATION if any(map(_is_unpacked, column.uses)) else Effect.IDENTITY
        value = self.output(changed(column, uses=tuple(uses), name="value"), overlay)
        fields_of = Reference("value", ((self.plan.add(Scope("", column.span, (), (value,))),),), Effect.IDENTITY)
        return Selector((), column.span, Sieve(), _MAP_COLUMNS, (), fields_of, effect, spread=column.spread)

    def _repeated(self, column: Column, sieve: Sieve, overlay: Overlay) -> Selector:
        own = [use for use in column.uses if use.column == sieve]
        whole = self.relation(own[0].frame) if own[0].frame else overlay.relation()
        first = own[0]
        whole = self._ordered(self._like(whole, first.names_from), first.order)
        is_plain = (
            len(column.uses) == 1
            and first.certainty is Certainty.STATED
            and not (first.path or first.into or first.functions)
        )
        if is_plain and column.name == EACH:
            return Selector((whole,), column.span if first.spans else None, sieve, effect=first.effect)
        picked = self._sifted(whole, sieve, column.span)
        # Unknown columns pass with the effect of the first reference, which must be one that supplies the value.
        own.sort(key=lambda use: use.effect not in DIRECT_EFFECTS)
        formula = [_reference(use, ALL, picked) for use in own]
        for use in column.uses:
            if use.column != sieve:
                formula += self._references(use, overlay, column.span)
        template = column.name.replace("\\", r"\\").replace(EACH, r"\g<0>")
        renaming = None if column.name == EACH else (_WHOLE_NAME, template)
        return Selector((picked,), column.span, formula=tuple(formula), renaming=renaming)

    def _like(self, relation: int, model: Frame | None) -> int:
        """The columns of a relation that a model has too, in the model's order. None of the model's data is taken."""
        if model is None:
            return relation
        no_value = Reference(None, (), Effect.IDENTITY)
        only_names = Selector((self.relation(model),), None, formula=(no_value,))
        names = self.plan.add(Scope("", self.plan.span, (), (only_names,), implicit=True))
        return self.plan.add(
            Scope("", self.plan.span, (names, relation), combine=Combine.BY_SHARED_NAME, implicit=True)
        )

    def _ordered(self, relation: int, order: ColumnOrder) -> int:
        if order is ColumnOrder.OWN:
            return relation
        outputs: tuple[Output | Selector, ...] = (
            Selector((relation,), None, sorts_names=order is ColumnOrder.BY_NAME),
        )
        if order is ColumnOrder.UNKNOWN:  # The linker trusts no position between columns that it does not know.
            outputs = (Output(ALL, None), *outputs, Output(ALL, None))
        return self.plan.add(Scope("", self.plan.span, (relation,), outputs, implicit=True))

    def _sifted(self, relation: int, sieve: Sieve, span: Span) -> int:
        if sieve == Sieve():
            return relation
        return self.plan.add(Scope("", span, (relation,), (Selector((relation,), None, sieve),), implicit=True))

    def _references(self, use: ReadColumn, overlay: Overlay, within: Span | None) -> list[Reference]:
        """One reference for each place that proves the use. The one for the span `within` needs none of its own."""
        column = use.column
        if isinstance(column, Sieve):
            whole = self.relation(use.frame) if use.frame else overlay.relation()
            reference = _reference(use, ALL, self._sifted(self._like(whole, use.names_from), column, self.plan.span))
        elif use.frame:
            reference = _reference(use, column, self.relation(use.frame))
        elif isinstance(column, str):
            reference = _reference(use, column, *overlay.places(column)[0])
        elif column is None:
            reference = _reference(use, None, *overlay.relations)
        else:
            reference = _reference(use, column, overlay.relation())
        elsewhere = [replace(reference, span=span) for span in use.spans if not (within and lies_within(span, within))]
        return [reference, *elsewhere] if within or not elsewhere else elsewhere


def _is_unpacked(use: ReadColumn) -> bool:
    return use.keeps_fields and use.effect is Effect.TRANSFORMATION


def _reference(use: ReadColumn, column: str | int | None, *relations: int) -> Reference:
    keeps_fields = use.keeps_fields and use.effect is not Effect.IDENTITY
    reference = Reference(column, (relations,), use.effect, None, use.path, use.into, keeps_fields, use.optional)
    return replace(reference, certainty=use.certainty, functions=use.functions)
