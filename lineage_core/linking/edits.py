"""Linking after edits that leave every outline as it was, apart from its lines.

The steps over the whole workspace work from the outlines, so they would give what they gave last time. That was kept,
and only the edited programs are linked, with those that their new layouts reach.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache, cached_property, partial

import msgspec
from msgspec.structs import replace

from lineage_core.linking.constraints import Constraints
from lineage_core.linking.diagnostics import DiagnosticPlacer
from lineage_core.linking.file_diagnostics import FileDiagnostics
from lineage_core.linking.groups import GroupLinker, layouts_of_temporaries, stored_summary
from lineage_core.linking.kept import KeptLinks, KeptNames, NotKeptError, linking_rules
from lineage_core.linking.layouts import Layouts
from lineage_core.linking.outline import ProgramOutline
from lineage_core.linking.prepared import OUTLINE, CachedProgram, PreparedPrograms
from lineage_core.linking.program import LinkSummary
from lineage_core.linking.vocabulary import Vocabulary
from lineage_core.model import Description, Diagnostic, Layout, Severity, Span
from lineage_core.model.names import Fold
from lineage_core.model.tags import tags_in_details
from lineage_core.store.transaction import Transaction

_NOWHERE = Span(0, 0)


def without_places(outline: ProgramOutline) -> ProgramOutline:
    """The outline without what bears only on its own program's remarks: its lines, and most of its diagnostics."""
    # The vocabulary has the stand-ins for unknown names.
    unknown = tuple(name for gap in outline.diagnostics for name in gap.may_read + gap.may_write if name.stand_in)
    return replace(
        outline,
        mentions=tuple(replace(mention, source=0, line=0) for mention in outline.mentions),
        descriptions=tuple(map(_without_line, outline.descriptions)),
        diagnostics=(Diagnostic("", Severity.INFO, "", may_read=unknown),),
        constraints=tuple(replace(constraint, span=_NOWHERE) for constraint in outline.constraints),
        locations=tuple(replace(location, span=_NOWHERE) for location in outline.locations),
    )


def _without_line(description: Description) -> Description:
    """The rules for tags are stored for the whole workspace at once, and have their lines."""
    has_tags = description.tags or any(tags_in_details(description.details or {}))
    return description if has_tags else replace(description, line=0)


def _require_same(label: str, old: ProgramOutline, new: ProgramOutline) -> None:
    # Details are compared as bytes, since Python takes `1` for `true` and ignores the order of keys.
    if msgspec.msgpack.encode(without_places(old)) != msgspec.msgpack.encode(without_places(new)):
        raise NotKeptError(f"the outline of {label} has changed")


class _GivenLayouts(dict[str, Mapping[str, Layout]]):
    """A program that is not linked again gives the layouts that it gave before."""

    def __init__(self, stored: Callable[[str], LinkSummary]) -> None:
        super().__init__()
        self._stored = stored

    def __missing__(self, label: str) -> Mapping[str, Layout]:
        return self._stored(label).layouts


class EditLinker:
    """Writes just what `WorkspaceLinker` would, or raises `NotKeptError`. What it wrote must then be undone."""

    def __init__(self, transaction: Transaction, cached: Mapping[str, CachedProgram], fold: Fold) -> None:
        self._cache, self._facts, self._cached, self._fold = transaction.cache, transaction.facts, cached, fold
        encoded = self._facts.kept_links(linking_rules(fold))
        if not encoded:
            raise NotKeptError("nothing was kept")
        kept = self._kept = msgspec.msgpack.decode(encoded, type=KeptLinks)
        if kept.programs != sorted(cached):
            raise NotKeptError("a program has come or gone")
        self._stored = cache(partial(self._summary, transaction))
        self._programs = PreparedPrograms(self._cache, self._stored, fold)
        self._names, self._layouts = KeptNames(kept), Layouts(kept.givers, _GivenLayouts(self._stored), fold)
        self._linker = GroupLinker(transaction, self._programs, self._stored, self._names, self._layouts, fold)
        self._call_groups = {label: group for group in kept.call_groups for label in group}
        self._turns = {label: turn for turn, (group, _) in enumerate(kept.order) for label in group}

    @staticmethod
    def _summary(transaction: Transaction, label: str) -> LinkSummary:
        summary = stored_summary(transaction, label)
        if summary is None:
            raise NotKeptError(f"{label} was never linked")
        return summary

    def link(self, file_diagnostics: FileDiagnostics | None, progress: Callable[[int], None]) -> int:
        """As `WorkspaceLinker.link`. With no `file_diagnostics`, those that are stored still hold."""
        pending = sorted({self._turns[label] for label in self._edited()})
        queued = set(pending)
        while pending:
            turn = heapq.heappop(pending)
            for later in {self._turns[label] for label in self._link_group(*self._kept.order[turn])} - queued:
                if later > turn:
                    queued.add(later)
                    heapq.heappush(pending, later)
            progress(len(self._linker.summaries))
        relinked = [self._cache.file_ids[label] for label in self._linker.relinked]
        if not self._facts.has_same_edges(relinked):
            raise NotKeptError("an edge has come or gone")
        touched = self._facts.drop_old_facts(relinked, ())
        self._put_remarks(file_diagnostics)
        self._put_columns(touched)
        return len(relinked)

    def _edited(self) -> list[str]:
        """The programs that were read again, and those that share routines with them."""
        read = [label for label in self._cache.rewritten if label in self._cached]
        for label in read:
            old, new = self._cache.old_outline(label), self._cache.outline(label)
            if old is None:
                raise NotKeptError(f"{label} was never read")
            if old != new:
                _require_same(label, OUTLINE.decode(old), OUTLINE.decode(new))
        self._prepare(read)
        for label, followed in self._programs.followed.items():
            before = self._stored(label).calls
            if before is None:
                raise NotKeptError(f"the calls of {label} were never followed")
            if before.outline != followed.outline:
                _require_same(label, before.outline, followed.outline)
        return list(self._programs.outlines)

    def _prepare(self, labels: Iterable[str]) -> None:
        new = {label for label in labels if label not in self._programs.outlines}
        if not new.isdisjoint(self._kept.entangled):
            raise NotKeptError(f"{min(new & self._kept.entangled)} is entangled")
        groups = {self._call_groups[label][0] for label in new if label in self._call_groups}
        new.update(label for first in groups for label in self._call_groups[first])
        self._programs.add({label: self._cached[label] for label in new}, self._kept.paths)

    def _link_group(self, group: list[str], circular: bool) -> list[str]:
        """Returns the programs that may now find another layout."""
        if not self._kept.entangled.isdisjoint(group):
            raise NotKeptError(f"{min(self._kept.entangled.intersection(group))} is entangled")
        self._prepare(group)
        self._linker.link(group, circular)
        changed: set[str] = set()
        for label in group:
            old, new = self._stored(label), self._linker.summaries[label]
            if old.temporaries != new.temporaries:
                raise NotKeptError(f"the temporary assets of {label} have changed")
            changed.update(a for a in {*old.layouts, *new.layouts} if old.layouts.get(a) != new.layouts.get(a))
        return [label for asset in changed for label in self._users.get(asset, ())]

    @cached_property
    def _users(self) -> dict[str, list[str]]:
        """By asset, the programs that name it."""
        users = defaultdict(list)
        for label, roles in self._kept.givers.roles.items():
            for asset in roles:
                users[asset].append(label)
        return users

    def _put_remarks(self, file_diagnostics: FileDiagnostics | None) -> None:
        kept, programs, relinked = self._kept, self._programs, set(self._linker.relinked)
        vocabulary = Vocabulary(kept.vocabulary_terms)
        constraints = Constraints(self._names, kept.primary_keys, self._fold)
        placer = DiagnosticPlacer(self._names, self._facts.rows, vocabulary, constraints, self._fold)
        summaries = self._linker.summaries
        remarks = {
            place: placer.of_program(label, programs.outlines[label], summaries[label], programs.sources[label])
            for place, label in enumerate(kept.programs)
            if label in relinked
        }
        if file_diagnostics:
            remarks[len(kept.programs)] = placer.of_files(file_diagnostics(vocabulary))
        self._facts.remarks.replace(remarks)

    def _put_columns(self, touched: Collection[int]) -> None:
        summaries, relinked = self._linker.summaries, self._linker.relinked
        named = {asset for label in relinked for asset in self._kept.givers.roles[label] if asset in self._facts.rows}
        temporary = {temporary.id for label in relinked for temporary in summaries[label].temporaries}
        # A routine's parameter is named by all its callers.
        sharing = {*relinked, *(label for asset in named & temporary for label in self._users[asset])}
        in_order = sorted(sharing, key=lambda label: (self._turns[label], label))
        layouts = {asset: self._layouts.of(asset) for asset in named if self._layouts.has_layout(asset)}
        own = layouts_of_temporaries(summaries.get(label) or self._stored(label) for label in in_order)
        layouts |= {asset: own[asset] for asset in temporary & own.keys()}
        self._facts.put_columns(touched, layouts, self._fold, only=named | temporary)
