"""What changed in the columns and the rows of an asset that both sides make."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace

from lineage_core.graph import Grain
from lineage_core.model import ALL, Effect
from lineage_core.reports.diff import Change, ChangeSubject, Verb
from lineage_core.services.comparison.before_after import BeforeAfter
from lineage_core.services.comparison.code import Passage, name_in
from lineage_core.services.comparison.differences import Differences
from lineage_core.services.comparison.recipes import Piece, Recipe, Recipes
from lineage_core.services.comparison.statements import Statement
from lineage_core.services.comparison.versions import Version


@dataclass(eq=False)
class _Column:
    """A column on both sides. With no key and no name, it is the rows."""

    key: str | None
    name: str | None
    recipes: BeforeAfter[Recipe]

    def __post_init__(self) -> None:
        self.differing = self.recipes.against(Recipe.lacking_in)

    def differing_pieces(self, *, owned: bool) -> dict[Piece, Effect | None]:
        sides = zip(self.recipes, self.differing, strict=True)
        return {p: recipe.effects[p] for recipe, pieces in sides for p in pieces if recipe.owns(p) == owned}

    def differing_apart_from(self, others: Collection[Piece]) -> BeforeAfter[list[Piece]]:
        return self.recipes.map_with(
            self.differing, lambda recipe, pieces: [p for p in pieces if recipe.owns(p) or p not in others]
        )


@dataclass
class ColumnComparison:
    found: Differences
    key: str
    versions: BeforeAfter[Version]
    unmatched: BeforeAfter[list[Statement]]

    @property
    def _has_same_code(self) -> bool:
        return not any(self.unmatched) and all(each.passage.words for each in self.versions.after.statements)

    def compare(self, names: Collection[str]) -> None:
        columns = self._columns(names)
        owners = {piece: column for column in columns for piece in column.differing_pieces(owned=True)}
        for column in columns:
            # What reaches it through another column that changed is that column's change.
            through = [(owners[p], how) for p, how in column.differing_pieces(owned=False).items() if p in owners]
            inherited = {piece for owner, _ in dict.fromkeys(through) for side in owner.differing for piece in side}
            pieces, change = column.differing_apart_from(inherited), self._change(column)
            if any(pieces) or change.detail or change.verb is not Verb.CHANGED:
                self._report(change, column, pieces)
            elif through:
                owner, effect = through[0]
                seed = self.versions.after.seed(replace(change, column=owner.name).label, Grain.ROWS, column.name)
                self.found.seeds.append(seed._replace(is_affected=True, effect=effect))

    def _columns(self, names: Collection[str]) -> list[_Column]:
        recipes = self.versions.map(lambda side: Recipes(side.edition, side.asset, names))
        written = self.versions.before.columns | self.versions.after.columns
        if self._has_same_code:
            written.pop(ALL, None)  # That a source's layout is no longer known, or now is, changes nothing here.
        return [
            _Column(key, name, BeforeAfter(recipes.before.of(name), recipes.after.of(name)))
            for key, name in (*written.items(), (None, None))
        ]

    def _change(self, column: _Column) -> Change:
        old, new = self.versions
        key, subject = column.key, ChangeSubject.ROWS if column.key is None else ChangeSubject.COLUMN
        change = Change(new.name, column.name, subject, Verb.CHANGED, self.key)
        if key is None:
            return change
        if key in old.declared and key in new.declared:
            was, now = ("".join(side.declared[key].type.casefold().split()) for side in (old, new))
            types = f"type: {old.declared[key].type or 'unknown'} -> {new.declared[key].type or 'unknown'}"
            return replace(change, detail=types * (was != now))
        # A column that `*` may have passed on is not new if its code reads that very column.
        sources = self._sources(column)
        if sources.before.keys().isdisjoint(sources.after):
            for verb, having, lacking in ((Verb.ADDED, new, old), (Verb.REMOVED, old, new)):
                if (key in having.declared or key == ALL) and key not in lacking.columns:
                    return replace(change, verb=verb)
        return change

    def _sources(self, column: _Column) -> BeforeAfter[dict[Hashable, tuple[str, str]]]:
        return self.versions.map_with(column.recipes, lambda side, recipe: side.source_columns(recipe.effects))

    def _report(self, change: Change, column: _Column, pieces: BeforeAfter[list[Piece]]) -> None:
        old, new = self.versions
        lone = self._sources(column).against(lambda own, other: [own[key] for key in own.keys() - other.keys()])
        named = self.versions.map_with(
            lone, lambda side, sources: tuple(sorted(self.found.source_label(side.edition, *each) for each in sources))
        )
        change = replace(change, detail=self._detail(change), sources_removed=named.before, sources_added=named.after)
        self.found.add(change, *self._passages(change, pieces))
        self.found.seeds.append(
            (old if change.verb is Verb.REMOVED else new).seed(change.label, Grain.ROWS, column.name)
        )
        self.found.explain(old.edition, (piece.operation for piece in pieces.before))
        self.found.explain(new.edition, (piece.operation for piece in pieces.after))

    def _detail(self, change: Change) -> str:
        if change.detail or not self._has_same_code:
            return change.detail
        if self.versions.after.statements:
            return "its code is the same, but what that reads is not"
        return (
            "the file's header differs" if self.versions.after.asset.kind == "file" else "its list of columns differs"
        )

    def _passages(self, change: Change, pieces: BeforeAfter[list[Piece]]) -> BeforeAfter[list[Passage]]:
        old, new = self.versions
        # Code that a changed column merely starts or stops using is not worth quoting.
        shown = BeforeAfter(old.without_lines_of(new, pieces.before), new.without_lines_of(old, pieces.after))
        passages = (shown if any(shown) else pieces).map(lambda side: [p for piece in side for p in piece.passages])
        return passages if _has_words(passages) else self._mentions(change)

    def _mentions(self, change: Change) -> BeforeAfter[list[Passage]]:
        """A plain copy has no code of its own to quote. One that came or went is shown where it is named."""
        whole = self.unmatched.map(lambda side: [each.passages[0] for each in side])
        name = (change.column or "").casefold()
        named = whole.map(lambda side: [each.only(w for w in each.words if name_in(w.text) == name) for each in side])
        return named if change.verb is not Verb.CHANGED and _has_words(named) else whole


def _has_words(passages: BeforeAfter[list[Passage]]) -> bool:
    return any(passage.words for side in passages for passage in side)
