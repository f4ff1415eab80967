"""What changed in the permanent assets."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

from lineage_core.graph import Grain, Node, column_node
from lineage_core.model import ALL, Asset, Direction, Severity
from lineage_core.model.flow import Part
from lineage_core.reports.diff import Change, Subject, Verb
from lineage_core.services.comparison.code import Passage
from lineage_core.services.comparison.edition import Edition
from lineage_core.services.comparison.findings import Findings, Seed
from lineage_core.services.comparison.recipes import Piece, Recipe, Recipes
from lineage_core.services.comparison.statements import Statement, unmatched
from lineage_core.store import CatalogColumn

_UNREAD = "its code cannot be read on one side"


def compare_assets(found: Findings) -> None:
    old, new = found.old, found.new
    pairs = []
    for key in sorted(old.assets.keys() | new.assets.keys()):
        before, after = old.made(key), new.made(key)
        if before and after:
            if _fingerprint(old, before) != _fingerprint(new, after):
                pairs.append(_Pair(found, key, _Version(old, before), _Version(new, after)))
        elif asset := before or after:
            _came_or_went(found, key, _Version(old if before else new, asset))
    for pair in pairs:
        pair.compare()
    # A shared temporary table may have changed for another asset's sake, so this waits until all are known.
    for pair in pairs:
        pair.report_unexplained()


def _fingerprint(edition: Edition, asset: Asset) -> object:
    """Equal only for an asset that is the same in every respect, and cheap, since no source is read."""
    code = [(edition.code.fingerprint(edition.operations[row]), edition.flow(row)) for row in edition.making(asset)]
    return asset.kind, asset.digest, edition.store.columns.layout(asset), set(edition.sources(asset)), code


class _Version:
    """An asset on one side."""

    def __init__(self, edition: Edition, asset: Asset) -> None:
        self.edition, self.asset = edition, asset
        self.statements = list(map(edition.statement, sorted(edition.making(asset))))
        self.writers = list(map(edition.statement, edition.writers.get(asset.id, ())))
        fold, columns = edition.store.fold, edition.store.columns.of(asset)
        self.declared: dict[str, CatalogColumn] = {fold(each.name): each for each in columns if each.declared}
        self.columns = {fold(name): name for name in (*(c.name for c in self.declared.values()), *self._written())}

    def _written(self) -> Iterator[str]:
        for flow in (each.walk.flow for each in self.writers if each.walk):
            for slot in flow.slots:
                relation = flow.relations[slot.relation]
                if slot.name and not slot.assumed and (relation.part, relation.name) == (Part.OUTPUT, self.asset.id):
                    yield slot.name

    def seed(self, because: str, grain: Grain = Grain.TABLE, column: str | None = None) -> Seed:
        node = column_node(self.edition.store, self.asset, column) if column else Node(self.asset, grain, start=True)
        return Seed(self.edition, node, because)

    def source_names(self, recipe: Recipe) -> dict[Hashable, str]:
        edition = self.edition
        sources = ((asset, column) for piece in recipe.effects for asset, column, _ in piece.sources if column)
        return {(edition.keys[a], edition.store.fold(column)): f"{edition.label(a)}.{column}" for a, column in sources}

    @cached_property
    def _lines(self) -> set[str]:
        return {line for each in self.statements for line in self.edition.code.lines(each.passage)}

    def without_lines_of(self, other: _Version, pieces: Iterable[Piece]) -> list[Piece]:
        def stands(passage: Passage) -> bool:
            return passage.excerpt.text is None and other._lines.issuperset(self.edition.code.lines(passage))

        return [piece for piece in pieces if not all(stands(p) and not p.is_sparse for p in piece.passages)]


def _is_unread(edition: Edition, key: str) -> bool:
    """Whether code that could not be parsed seems to write the asset."""
    asset = edition.assets.get(key)
    gaps = edition.store.diagnostics.bearing_on([asset], Direction.UPSTREAM, anywhere=False) if asset else []
    return any(gap.severity is Severity.ERROR for gap in gaps)


def _came_or_went(found: Findings, key: str, version: _Version) -> None:
    edition, name = version.edition, version.edition.label(version.asset.id)
    is_new, other = edition is found.new, found.old if edition is found.new else found.new
    passages = [each.passage for each in version.writers]
    sources = tuple(sorted(edition.label(edition.assets[each].id) for each in edition.sources(version.asset)))
    lost = other.failed - edition.failed
    if _is_unread(other, key) or (lost and lost.issuperset(each.routine[0] for each in version.writers)):
        change = Change(name, None, Subject.STATEMENT, Verb.CHANGED, key, _UNREAD)
    elif is_new:
        change = Change(name, None, Subject.ASSET, Verb.ADDED, key, sources_added=sources)
    else:
        still = "it is still read" * bool(key in other.assets and other.assets[key].dependants)
        change = Change(name, None, Subject.ASSET, Verb.REMOVED, key, still, sources_removed=sources)
    found.add(change, passages * (not is_new), passages * is_new)
    found.seeds.append(version.seed(name))
    found.explain(edition, (each.operation.row for each in version.writers))


@dataclass
class _Pair:
    found: Findings
    key: str
    old: _Version
    new: _Version
    _reported: set[Statement] = field(default_factory=set)

    @cached_property
    def _unmatched(self) -> tuple[list[Statement], list[Statement]]:
        return unmatched(self.old.statements, self.new.statements)

    @cached_property
    def _has_same_code(self) -> bool:
        return not any(self._unmatched) and all(each.passage.words for each in self.new.statements)

    def _change(self, subject: Subject, detail: str = "") -> Change:
        return Change(self.new.edition.label(self.new.asset.id), None, subject, Verb.CHANGED, self.key, detail)

    def _add_for_table(self, change: Change, before: Sequence[Passage] = (), after: Sequence[Passage] = ()) -> None:
        self.found.add(change, before, after)
        self.found.seeds.append(self.new.seed(change.label))

    def compare(self) -> None:
        old, new = self.old, self.new
        if _is_unread(old.edition, self.key) != _is_unread(new.edition, self.key):
            self._statements(*self._unmatched, _UNREAD)
            return
        for what, was, now in (
            ("kind", old.asset.kind, new.asset.kind),
            ("digest", old.asset.digest, new.asset.digest),
        ):
            if was != now:
                change = self._change(Subject.ASSET, f"{what}: {was or 'none'} -> {now or 'none'}")
                self._add_for_table(change, *([each.passage for each in side.writers] for side in (old, new)))
                self._reported.update(old.writers, new.writers)
        names = {name for side in (old, new) for each in side.statements for name in each.names}
        self._columns_and_rows(Recipes(old.edition, old.asset, names), Recipes(new.edition, new.asset, names))
        self._edges()
        self._orders()
        self._unplanned(names)

    def _columns_and_rows(self, before: Recipes, after: Recipes) -> None:
        columns = dict[str | None, str | None]([*self.old.columns.items(), *self.new.columns.items(), (None, None)])
        if self._has_same_code:
            columns.pop(ALL, None)  # That a source's layout is no longer known, or now is, changes nothing here.
        recipes = {key: (before.of(column), after.of(column)) for key, column in columns.items()}
        differing = {key: (was.lacking_in(now), now.lacking_in(was)) for key, (was, now) in recipes.items()}
        owners = {
            piece: key
            for key in columns
            for recipe, pieces in zip(recipes[key], differing[key], strict=True)
            for piece in pieces
            if recipe.owns(piece)
        }
        for key, column in columns.items():
            pieces = [
                (piece, recipe) for recipe, its in zip(recipes[key], differing[key], strict=True) for piece in its
            ]
            # What reaches it through another column that changed is that column's change.
            shared = [(p, recipe.effects[p]) for p, recipe in pieces if p in owners and not recipe.owns(p)]
            theirs = {p for owner in {owners[p] for p, _ in shared} for its in differing[owner] for p in its}
            gone, came = (
                [piece for piece in its if recipe.owns(piece) or piece not in theirs]
                for recipe, its in zip(recipes[key], differing[key], strict=True)
            )
            change = self._change(Subject.ROWS) if key is None else self._column_change(key, recipes[key])
            if gone or came or change.detail or change.verb is not Verb.CHANGED:
                self._add_with_pieces(change, recipes[key], gone, came)
            elif shared:
                because = replace(change, column=columns[owners[shared[0][0]]]).label
                seed = self.new.seed(because, Grain.ROWS, column)
                self.found.seeds.append(seed._replace(is_affected=True, effect=shared[0][1]))

    def _column_change(self, key: str, recipes: tuple[Recipe, Recipe]) -> Change:
        old, new = self.old, self.new
        change = replace(self._change(Subject.COLUMN), column=new.columns.get(key) or old.columns[key])
        if key in old.declared and key in new.declared:
            was, now = ("".join(side.declared[key].type.casefold().split()) for side in (old, new))
            types = f"type: {old.declared[key].type or 'unknown'} -> {new.declared[key].type or 'unknown'}"
            return replace(change, detail=types * (was != now))
        for verb, having, lacking, its, others in (
            (Verb.ADDED, new, old, *recipes[::-1]),
            (Verb.REMOVED, old, new, *recipes),
        ):
            # A column that `*` may have passed on is not new if its code reads that very column.
            passed = lacking.source_names(others).keys() & having.source_names(its).keys()
            if (key in having.declared or key == ALL) and key not in lacking.columns and not passed:
                return replace(change, verb=verb)
        return change

    def _add_with_pieces(
        self, change: Change, recipes: tuple[Recipe, Recipe], gone: list[Piece], came: list[Piece]
    ) -> None:
        if self._has_same_code and not change.detail:
            change = replace(change, detail="its code is the same, but what that reads is not")
        was, now = self.old.source_names(recipes[0]), self.new.source_names(recipes[1])
        added, removed = (tuple(sorted(a[key] for key in a.keys() - b.keys())) for a, b in ((now, was), (was, now)))
        # Code that a changed column merely starts or stops using is not worth quoting.
        shown = self.old.without_lines_of(self.new, gone), self.new.without_lines_of(self.old, came)
        before, after = (
            [p for each in side for p in each.passages] for side in (shown if any(shown) else (gone, came))
        )
        if not any(passage.words for passage in (*before, *after)):
            before, after = self._mentions(change)
        self.found.add(replace(change, sources_added=added, sources_removed=removed), before, after)
        side = self.old if change.verb is Verb.REMOVED else self.new
        self.found.seeds.append(side.seed(change.label, Grain.ROWS, change.column))
        self.found.explain(self.old.edition, (piece.operation for piece in gone))
        self.found.explain(self.new.edition, (piece.operation for piece in came))

    def _mentions(self, change: Change) -> tuple[list[Passage], list[Passage]]:
        """A plain copy has no code of its own to quote. One that came or went is shown where it is named."""
        sides = [[each.passages[0] for each in statements] for statements in self._unmatched]
        name = (change.column or "").casefold()
        named = [[each.only(word for word in each.words if word.text == name) for each in side] for side in sides]
        use_names = change.verb is not Verb.CHANGED and any(each.words for side in named for each in side)
        return (named[0], named[1]) if use_names else (sides[0], sides[1])

    def _edges(self) -> None:
        was, now = self.old.edition.sources(self.old.asset), self.new.edition.sources(self.new.asset)
        for source in sorted(was.keys() ^ now.keys()):
            side, proof = (self.new, now[source]) if source in now else (self.old, was[source])
            names, change = (side.edition.label(side.edition.assets[source].id),), self._change(Subject.EDGE)
            statement = side.edition.statement(proof.operation)
            if side is self.new:
                self.found.add(replace(change, verb=Verb.ADDED, sources_added=names), (), [statement.line(proof.line)])
            else:
                self.found.add(replace(change, verb=Verb.REMOVED, sources_removed=names), [statement.line(proof.line)])
            # Code says which columns and rows the edge is for. A record may not.
            if not statement.passage.words:
                self.found.seeds.append(self.new.seed(change.label))

    def _orders(self) -> None:
        old, new = self.old, self.new
        if _reordered(list(old.declared), list(new.declared)):
            was, now = (", ".join(each.name for each in side.declared.values()) for side in (old, new))
            change = self._change(Subject.ORDER, f"columns: {was} -> {now}")
            self._add_for_table(change, *([each.passages[0] for each in side.writers] for side in (old, new)))
            for side in (old, new):
                self.found.explain(side.edition, (each.operation.row for each in side.writers))
        for before, after in product(_by_routine(old.writers), _by_routine(new.writers)):
            if _reordered([each.key for each in before], [each.key for each in after]):
                change = self._change(Subject.ORDER, "its statements run in another order")
                self._add_for_table(change, *([each.passage for each in side] for side in (before, after)))
                return

    def _unplanned(self, names: set[str]) -> None:
        """Statements with no flow, such as DDL, have no rows that their other words could belong to."""
        before, after = ([each for each in side.writers if not each.walk] for side in (self.old, self.new))
        gone, came = unmatched(before, after, lambda each: tuple(passage.key for passage in each.rest(names)))
        if self.old.asset.kind == self.new.asset.kind:
            self._statements(gone, came)

    def report_unexplained(self) -> None:
        """Statements that differ are a change, even if no column or condition can be blamed."""
        gone, came = self._unmatched
        explained = self.found.explained
        left = [
            [
                each
                for each in statements
                if (side.edition, each.operation.row) not in explained and each not in self._reported
            ]
            for side, statements in ((self.old, gone), (self.new, came))
        ]
        # Where a statement only gained words, its old self has no piece to show for it, and the other way round.
        spare = len(came) - len(left[1]), len(gone) - len(left[0])
        if (left[0] and left[1]) or len(left[0]) > spare[0] or len(left[1]) > spare[1]:
            self._statements(left[0], left[1])

    def _statements(self, gone: Sequence[Statement], came: Sequence[Statement], detail: str = "") -> None:
        if gone or came or detail:
            verb = Verb.CHANGED if detail or (gone and came) else Verb.ADDED if came else Verb.REMOVED
            before, after = ([passage for each in side for passage in each.passages] for side in (gone, came))
            self._add_for_table(replace(self._change(Subject.STATEMENT, detail), verb=verb), before, after)
            self._reported.update(gone, came)


def _by_routine(statements: Iterable[Statement]) -> list[list[Statement]]:
    """Those with several statements. Between routines, no order is known."""
    routines = defaultdict(list)
    for statement in statements:
        routines[statement.routine].append(statement)
    return [each for each in routines.values() if len(each) > 1]


def _reordered(before: Sequence[Hashable], after: Sequence[Hashable]) -> bool:
    """Judged by the items that both have equally often."""
    was, now = Counter(before), Counter(after)
    return [each for each in before if was[each] == now[each]] != [each for each in after if was[each] == now[each]]
