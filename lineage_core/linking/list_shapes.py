"""The shape of a scope that lists its columns: named outputs, stars, a struct's fields and repeated formulas."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from lineage_core.linking.repetitions import RepetitionShaper
from lineage_core.linking.shapes import Feed, KnownColumn, PassThrough, Shape, ShapeOf
from lineage_core.model import (
    ALL,
    Certainty,
    Match,
    Output,
    Pattern,
    Reference,
    Scope,
    Selector,
    all_but,
    compose,
)
from lineage_core.model.names import Fold
from lineage_core.model.plan import Container, Structure


@dataclass
class ListShaper:
    """Works out the columns of a list of outputs and selectors."""

    shape_of: ShapeOf
    structure_of: Callable[[Reference], Structure | None]
    """The fields of a structured value, if they are known."""
    fold: Fold

    def _listed(self, shape: Shape, scope: Scope) -> None:
        for item in scope.outputs:
            if isinstance(item, Output):
                self._add_output(shape, item)
            elif item.repetition:
                RepetitionShaper(item, item.repetition, self.shape_of, self.fold).fill(shape)
            elif item.fields_of:
                self._select_fields(shape, item, item.fields_of)
            elif item.formula:
                self._repeat_formula(shape, item)
            else:
                self._select(shape, item)

    def _add_output(self, shape: Shape, output: Output) -> None:
        entry = KnownColumn(output.name, output.span, output.references, (), output.type, output.structure)
        entry.generated, entry.hidden, entry.computed = output.generated, output.hidden, output.computed
        if output.fields and not output.structure:
            entry.structure = Structure(Container.ROW, tuple((name, None) for name in output.fields))
        if output.name == ALL:
            shape.makers.append(entry)
            shape.add_unknown()
        else:
            shape.add(entry, self.fold)

    def _select_fields(self, shape: Shape, selector: Selector, value: Reference) -> None:
        structure, spread = self.structure_of(value), selector.spread
        whole = replace(value, effect=compose(selector.effect, value.effect), keeps_fields=True)
        names = [name for name, _ in structure.fields] if structure else []
        if spread and not (structure and names and structure.container in spread.containers):
            # A function may have packed a row into an array, so it is not known which of the two this is.
            in_doubt = (
                structure and structure.container is Container.ROW_OR_ARRAY and Container.ROW in spread.containers
            )
            for name in spread.guesses if structure is None or in_doubt else (spread.single,):
                self._add_output(shape, Output(name, selector.span, (whole,)))
            return
        if not names:
            self._add_output(shape, Output(ALL, selector.span, (whole,)))
            return
        renames = {self.fold(old): new for old, new in selector.rename}
        replacements = {self.fold(output.name): output for output in selector.replace}
        for name in filter(selector.sieve.may_pass, names):
            field = replace(whole, path=(*value.path, name))
            picked = Output(renames.get(self.fold(name), name), selector.span, (field,))
            self._add_output(shape, replacements.get(self.fold(name), picked))

    def _repeat_formula(self, shape: Shape, selector: Selector) -> None:
        """`COLUMNS('^a') + b` is one output for each column of the relation that holds what the pattern picks."""
        (relation,) = selector.relations
        picked = self.shape_of(relation)
        own = [used for used in selector.formula if used.column == ALL and used.places == ((relation,),)]
        others = tuple(used for used in selector.formula if used not in own)
        for position, entry in enumerate(picked.entries):
            if picked.open and position == picked.head:
                shape.add_unknown()
            references = (*(replace(used, column=position) for used in own), *others)
            self._add_output(shape, Output(_renamed(entry.name, selector.renaming), selector.span, references))
        if not picked.open:
            return
        if selector.renaming or others:
            # Which new column comes from which old one is not known without their names.
            unknown = tuple(replace(used, certainty=Certainty.AMBIGUOUS, keeps_fields=False) for used in own)
            self._add_output(shape, Output(ALL, selector.span, (*unknown, *others)))
            if selector.renaming and _only_adds(selector.renaming):
                shape.makers[-1].by_name = partial(_before_renaming, selector, own, others)
        else:
            shape.add_unknown()
            shape.passages += [PassThrough(relation, span=selector.span, effect=used.effect) for used in own[:1]]

    def _select(self, shape: Shape, selector: Selector) -> None:
        fold, sieve = self.fold, selector.sieve
        renames = {fold(old): new for old, new in selector.rename}
        replacements = {fold(output.name): output for output in selector.replace}
        named_at = {fold(name): span for name, span in selector.named_at}

        def add(name: str, feeds: Sequence[Feed], model: KnownColumn | None = None) -> None:
            span = named_at.get(fold(name), selector.span) if named_at else selector.span
            name = renames.get(fold(name), name) if renames else name
            if replacements and fold(name) in replacements:
                self._add_output(shape, replacements.pop(fold(name)))
                return
            entry = KnownColumn(name, span, (), feeds, model.type if model else "", None, selector.effect)
            if model and not selector.as_star:
                entry.generated, entry.hidden, entry.computed = model.generated, model.hidden, model.computed
            shape.add(entry, fold)

        unknown = self._unknown_columns(selector)
        for relation in selector.relations:
            source = self.shape_of(relation)
            passage = source.passing(unknown) if unknown else None
            kept = [n for n in source.sifted(sieve, fold) if not _passes_over(selector, source.entries[n])]
            kept, before, after = _placed(kept, source, sorts_names=selector.sorts_names)
            unknown_at = (before, len(kept) - after) if source.open and passage else ()
            for count, n in enumerate([*kept, None]):
                if count in unknown_at:
                    shape.add_unknown()
                if n is not None:
                    add(source.entries[n].name, (Feed(relation, n),), source.entries[n])
            if source.open and passage:
                shape.passages.append(replace(passage, relation=relation))
        asked_for = [*_names(sieve.include or ()), *(old for old, _ in selector.rename if sieve.may_pass(old))]
        for name in {fold(name): name for name in asked_for}.values():
            feeds = self._holders(selector.relations, name)
            if feeds and isinstance(feeds[0].column, str) and sieve.may_pass(name):
                add(name, feeds)
                shape.tail = 0
        for output in replacements.values():
            self._add_output(shape, output)
            shape.tail = 0
        shape.named += [
            (feed, named_at.get(fold(name), selector.span))
            for name in _names_in(selector)
            for feed in self._holders(selector.relations, name)
        ]

    def _unknown_columns(self, selector: Selector) -> PassThrough | None:
        """What a selector lets through of unknown columns. None if it names all that it takes."""
        sieve = selector.sieve
        if sieve.include is not None and all(pattern.match is Match.NAME for pattern in sieve.include):
            return None
        if selector.rename:
            sieve = replace(sieve, exclude=sieve.exclude + all_but([old for old, _ in selector.rename]).exclude)
        return PassThrough(0, sieve, selector.span, selector.effect)

    def _holders(self, relations: Sequence[int], name: str) -> list[Feed]:
        """The relations that list a column, or else those that could hold it."""
        key = self.fold(name)
        known = []
        for relation in relations:
            position = self.shape_of(relation).positions.get(key)
            if position is not None:
                known.append(Feed(relation, position))
        if known:
            return known
        possible = [relation for relation in relations if self.shape_of(relation).may_hold(name)]
        return [Feed(r, name, Certainty.AMBIGUOUS if len(possible) > 1 else Certainty.STATED) for r in possible]


def _placed(kept: list[int], source: Shape, *, sorts_names: bool) -> tuple[list[int], int, int]:
    """Some entries in order, with how many of them stand before all the unknown columns, and after them all."""
    if sorts_names:
        return sorted(kept, key=lambda n: source.entries[n].name), 0, 0
    return kept, bisect_left(kept, source.head), len(kept) - bisect_left(kept, len(source.entries) - source.tail)


def _passes_over(selector: Selector, column: KnownColumn) -> bool:
    return (column.hidden and selector.as_star) or (column.computed and selector.skips_computed)


def _renamed(name: str, renaming: tuple[str, str] | None) -> str:
    found = re.search(renaming[0], name) if renaming else None
    return found.expand(renaming[1]) if found and renaming else name


_ANY_NAME = "\0\1\2"


def _only_adds(renaming: tuple[str, str]) -> bool:
    """Whether a renaming keeps any name whole, and only puts text before or after it."""
    return bool(re.fullmatch(renaming[0], _ANY_NAME)) and _renamed(_ANY_NAME, renaming).count(_ANY_NAME) == 1


def _before_renaming(
    selector: Selector, own: Sequence[Reference], others: Sequence[Reference], name: str
) -> KnownColumn | None:
    """Where a renaming only adds to each name, a new name tells the old one: `raw_id` was `id`."""
    prefix, _, suffix = _renamed(_ANY_NAME, selector.renaming).partition(_ANY_NAME)
    old = name.removeprefix(prefix).removesuffix(suffix)
    if not old or prefix + old + suffix != name:
        return None
    return KnownColumn(name, selector.span, (*(replace(used, column=old) for used in own), *others))


def _names_in(selector: Selector) -> list[str]:
    """The columns that a selector cannot do without, such as `a` and `b` in `* EXCEPT (a) RENAME (b AS c)`."""
    patterns = (*(selector.sieve.include or ()), *selector.sieve.exclude)
    names = _names(patterns)
    names += [end for pattern in patterns if pattern.match is Match.RANGE for end in (pattern.first, pattern.last)]
    names += [old for old, _ in selector.rename]
    return names + [output.name for output in selector.replace]


def _names(patterns: Sequence[Pattern]) -> list[str]:
    return [pattern.first for pattern in patterns if pattern.match is Match.NAME]
