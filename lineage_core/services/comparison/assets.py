"""What changed in the permanent assets."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

from lineage_core.model import Asset, Direction, Severity
from lineage_core.model.secrets import mask_secrets
from lineage_core.reports.diff import Change, ChangeSubject, Verb
from lineage_core.services.comparison.before_after import BeforeAfter
from lineage_core.services.comparison.code import Passage
from lineage_core.services.comparison.columns import ColumnComparison
from lineage_core.services.comparison.differences import Differences
from lineage_core.services.comparison.edition import Edition
from lineage_core.services.comparison.statements import Statement, unmatched
from lineage_core.services.comparison.versions import Version

_UNREAD = "its code cannot be read on one side"


def compare_assets(found: Differences) -> None:
    old, new = found.old, found.new
    pairs, keys = [], old.assets.keys() | new.assets.keys()
    for was, now in found.relocated:
        if (before := old.made(was)) and (after := new.made(now)):
            _relocated(found, BeforeAfter(was, now), BeforeAfter(Version(old, before), Version(new, after)))
            keys -= {was, now}
    for key in sorted(keys):
        before, after = old.made(key), new.made(key)
        if before and after:
            if _fingerprint(old, before) != _fingerprint(new, after):
                pairs.append(_Pair(found, key, Version(old, before), Version(new, after)))
        elif asset := before or after:
            _came_or_went(found, key, Version(old if before else new, asset))
    for pair in pairs:
        pair.compare()
    # A shared temporary table may have changed for another asset's sake, so this waits until all are known.
    for pair in pairs:
        pair.report_unexplained()


def _fingerprint(edition: Edition, asset: Asset) -> object:
    """Equal only for an asset that is the same in every respect, and cheap, since no source is read."""
    code = [(edition.code.fingerprint(edition.operations[row]), edition.flow(row)) for row in edition.making(asset)]
    return asset.kind, asset.digest, edition.store.columns.layout(asset), set(edition.sources(asset)), code


def _is_unread(edition: Edition, key: str) -> bool:
    """Whether code that could not be parsed seems to write the asset."""
    asset = edition.assets.get(key)
    gaps = edition.store.diagnostics.bearing_on([asset], Direction.UPSTREAM, anywhere=False) if asset else []
    return any(gap.severity is Severity.ERROR for gap in gaps)


def _came_or_went(found: Differences, key: str, version: Version) -> None:
    edition, name = version.edition, version.name
    is_new, other = edition is found.new, found.old if edition is found.new else found.new
    passages = [each.passage for each in version.writers]
    sources = tuple(sorted(edition.label(edition.assets[each].id) for each in edition.sources(version.asset)))
    lost = other.failed - edition.failed
    if _is_unread(other, key) or (lost and lost.issuperset(each.routine[0] for each in version.writers)):
        change = Change(name, None, ChangeSubject.STATEMENT, Verb.CHANGED, key, _UNREAD)
    elif is_new:
        change = Change(name, None, ChangeSubject.ASSET, Verb.ADDED, key, sources_added=sources)
    else:
        still = "it is still read" * bool(key in other.assets and other.assets[key].dependants)
        change = Change(name, None, ChangeSubject.ASSET, Verb.REMOVED, key, still, sources_removed=sources)
    found.add(change, passages * (not is_new), passages * is_new)
    found.seeds.append(version.seed(name))
    found.explain(edition, (each.operation.row for each in version.writers))


def _relocated(found: Differences, keys: BeforeAfter[str], versions: BeforeAfter[Version]) -> None:
    name, detail = versions.after.name, mask_secrets(f"location: {keys.before} -> {keys.after}")
    statements = unmatched(versions.before.statements, versions.after.statements)
    passages = statements.map(lambda side: [passage for each in side for passage in each.passages])
    found.add(Change(name, None, ChangeSubject.ASSET, Verb.CHANGED, keys.after, detail), *passages)
    for version in versions:
        found.seeds.append(version.seed(name))
        found.explain(version.edition, (each.operation.row for each in version.writers))


@dataclass
class _Pair:
    found: Differences
    key: str
    old: Version
    new: Version
    _reported: set[Statement] = field(default_factory=set)

    @cached_property
    def _unmatched(self) -> BeforeAfter[list[Statement]]:
        return unmatched(self.old.statements, self.new.statements)

    def _change(self, subject: ChangeSubject, detail: str = "") -> Change:
        return Change(self.new.name, None, subject, Verb.CHANGED, self.key, detail)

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
                change = self._change(ChangeSubject.ASSET, f"{what}: {was or 'none'} -> {now or 'none'}")
                self._add_for_table(change, *([each.passage for each in side.writers] for side in (old, new)))
                self._reported.update(old.writers, new.writers)
        names = {name for side in (old, new) for each in side.statements for name in each.names}
        ColumnComparison(self.found, self.key, BeforeAfter(old, new), self._unmatched).compare(names)
        self._edges()
        self._orders()
        self._unplanned(names)

    def _edges(self) -> None:
        was, now = self.old.edition.sources(self.old.asset), self.new.edition.sources(self.new.asset)
        for source in sorted(was.keys() ^ now.keys()):
            side, proof = (self.new, now[source]) if source in now else (self.old, was[source])
            names, change = (
                (self.found.source_label(side.edition, side.edition.assets[source].id),),
                self._change(ChangeSubject.EDGE),
            )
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
            change = self._change(ChangeSubject.ORDER, f"columns: {was} -> {now}")
            self._add_for_table(change, *([each.passages[0] for each in side.writers] for side in (old, new)))
            for side in (old, new):
                self.found.explain(side.edition, (each.operation.row for each in side.writers))
        for before, after in product(_by_routine(old.writers), _by_routine(new.writers)):
            if _reordered([each.key for each in before], [each.key for each in after]):
                change = self._change(ChangeSubject.ORDER, "its statements run in another order")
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
        differing = self._unmatched
        unexplained = BeforeAfter(self.old, self.new).map_with(differing, self._unexplained)
        explained = differing.map_with(unexplained, lambda every, rest: len(every) - len(rest))
        # Where a statement only gained words, its old self has no piece to show for it, and the other way round.
        # So each explained statement excuses one on the opposite side.
        is_excused = len(unexplained.before) <= explained.after and len(unexplained.after) <= explained.before
        if all(unexplained) or not is_excused:
            self._statements(*unexplained)

    def _unexplained(self, side: Version, statements: Iterable[Statement]) -> list[Statement]:
        unreported = (each for each in statements if each not in self._reported)
        return [each for each in unreported if (side.edition, each.operation.row) not in self.found.explained]

    def _statements(self, gone: Sequence[Statement], came: Sequence[Statement], detail: str = "") -> None:
        if gone or came or detail:
            verb = Verb.CHANGED if detail or (gone and came) else Verb.ADDED if came else Verb.REMOVED
            before, after = ([passage for each in side for passage in each.passages] for side in (gone, came))
            self._add_for_table(replace(self._change(ChangeSubject.STATEMENT, detail), verb=verb), before, after)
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
