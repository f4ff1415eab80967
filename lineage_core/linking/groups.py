"""Linking a group of programs again, unless all that it consulted is as it was."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable
from functools import partial

import msgspec
from msgspec.structs import replace

from lineage_core.linking.binder import NameBinder
from lineage_core.linking.kept import linking_rules
from lineage_core.linking.layouts import Layouts
from lineage_core.linking.prepared import PreparedPrograms
from lineage_core.linking.program import LinkedProgram, LinkSummary, link_program
from lineage_core.model import Layout
from lineage_core.model.names import Fold
from lineage_core.store.transaction import Transaction

_MOST_ROUNDS = 50
"""Programs that need each other's layouts are linked until those settle. Any still unknown by then stay so."""

_NAMES_AT_ONCE = 10_000
_SUMMARY = msgspec.msgpack.Decoder(LinkSummary)
_encode = msgspec.msgpack.Encoder().encode


def stored_summary(transaction: Transaction, label: str) -> LinkSummary | None:
    """That of a program as it was last linked, if it ever was."""
    encoded = transaction.facts.link_summary(transaction.cache.file_ids[label])
    return _SUMMARY.decode(encoded) if encoded else None


def layouts_of_temporaries(summaries: Iterable[LinkSummary]) -> dict[str, Layout]:
    """The summaries come in linking order. Where programs share a temporary asset, the last gives its layout."""
    return {
        temporary.id: summary.layouts[temporary.id]
        for summary in summaries
        for temporary in summary.temporaries
        if temporary.id in summary.layouts
    }


class GroupLinker:
    """Takes the groups of `Layouts.linking_order`, in that order, and writes the facts of those that are stale."""

    def __init__(
        self,
        transaction: Transaction,
        programs: PreparedPrograms,
        stored: Callable[[str], LinkSummary | None],
        names: NameBinder,
        layouts: Layouts,
        fold: Fold,
    ) -> None:
        self._cache, self._facts = transaction.cache, transaction.facts
        self._programs, self._stored, self._names, self._layouts, self._fold = programs, stored, names, layouts, fold
        self._rules = linking_rules(fold)
        self.summaries: dict[str, LinkSummary] = {}
        """Of every program that it has taken, in linking order."""
        self.relinked: list[str] = []

    def link(self, group: list[str], circular: bool) -> None:
        """Bring the facts of one group up to date. Its old ones are still to be dropped."""
        consulted = self._consulted(group)
        summaries = [summary for label in group if (summary := self._stored(label))]
        is_stale = len(summaries) < len(group) or any(summary.consulted != consulted for summary in summaries)
        for label in group:
            sources, own = self._programs.sources[label], self._programs.own_sources[label]
            # Reading a file again forgets the sources that linking added, even if its facts stay the same.
            if is_stale or len(sources) > own:
                self._cache.put_linked_sources(label, own, sources)
        if is_stale:
            summaries = []
            for label, linked in zip(group, self._settle(group, circular, consulted), strict=True):
                linked.store(self._facts, self._cache.file_ids[label], self._fold)
                summaries.append(linked.summary)
            self.relinked += group
        for label, summary in zip(group, summaries, strict=True):
            calls = self._programs.followed.get(label)
            if is_stale or calls != summary.calls:
                encoded = _encode(replace(summary, calls=calls))
                self._facts.put_link_summary(self._cache.file_ids[label], encoded)
            self.summaries[label], self._layouts.given[label] = summary, summary.layouts

    def _consulted(self, group: list[str]) -> str:
        """Taken before the group gives any layout, so it covers just what comes from outside."""
        for label in group:
            self._layouts.given[label] = {}
        digest, bind = hashlib.sha256(self._rules.encode()), self._names.bind
        for label in group:
            digest.update(_encode([label, self._programs.digests[label], self._layouts.consulted_by(label)]))
            mentions = self._programs.outlines[label].mentions
            for start in range(0, len(mentions), _NAMES_AT_ONCE):  # A ledger may have a million.
                digest.update(_encode([bind(mention.name) for mention in mentions[start : start + _NAMES_AT_ONCE]]))
        return digest.hexdigest()

    def _settle(self, group: list[str], circular: bool, consulted: str) -> list[LinkedProgram]:
        programs = {label: self._programs.load(label) for label in group}
        linked: dict[str, LinkedProgram] = {}
        seen: dict[str, object] = {}
        for _ in range(_MOST_ROUNDS if circular else 1):
            settled = True
            for label, program in programs.items():
                found = self._layouts.consulted_by(label) if circular else None
                if label in linked and seen[label] == found:
                    continue
                layout_of = partial(self._layouts.of, seen_by=label)
                linked[label] = link_program(label, program, self._names, layout_of, self._fold, consulted)
                self._layouts.given[label], seen[label], settled = linked[label].summary.layouts, found, False
            if settled:
                break
        return list(linked.values())
