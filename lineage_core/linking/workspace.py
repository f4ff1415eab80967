"""Linking a whole workspace, in dependency order, redoing only the programs that a change reaches."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import cache, partial

import msgspec

from lineage_core.linking.constraints import Constraints
from lineage_core.linking.diagnostics import DiagnosticPlacer
from lineage_core.linking.file_diagnostics import FileDiagnostics
from lineage_core.linking.groups import GroupLinker, layouts_of_temporaries, stored_summary
from lineage_core.linking.hidden_tables import with_hidden_tables_reported
from lineage_core.linking.kept import KeptLinks, encoded_bindings, linking_rules
from lineage_core.linking.layouts import LayoutGivers, Layouts
from lineage_core.linking.locations import Locations
from lineage_core.linking.names import NameIndex
from lineage_core.linking.placement import placed
from lineage_core.linking.prepared import CachedProgram, PreparedPrograms
from lineage_core.linking.register import register_assets
from lineage_core.linking.through_views.programs import through_views
from lineage_core.linking.vocabulary import Vocabulary, terms_of
from lineage_core.model.names import Fold
from lineage_core.store.remark_writer import Remarks
from lineage_core.store.transaction import Transaction

_MOST_NAMES_KEPT = 50_000
"""In one program. A ledger may have a million, and to keep them would slow the run that reads it."""


class WorkspaceLinker:
    """Links the cached facts of all programs, and writes the result into one transaction.

    A step here may read a program's outline, and `PreparedPrograms.open` its facts. It must not let a line that
    `edits.without_places` takes out bear on another program.
    """

    def __init__(self, transaction: Transaction, cached: Mapping[str, CachedProgram], fold: Fold) -> None:
        self._cache, self._facts, self._fold = transaction.cache, transaction.facts, fold
        stored = cache(partial(stored_summary, transaction))
        programs = self._programs = PreparedPrograms(self._cache, stored, fold)
        self._paths = programs.add(cached)
        outlines = programs.outlines
        for label, program in placed(outlines, programs.open, fold).items():
            programs.reword(label, program)
        for label, program in with_hidden_tables_reported(outlines, programs.open).items():
            programs.reword(label, program)
        names = self._names = NameIndex(outlines.values(), fold)
        for label, found in through_views(outlines, programs.open, programs.sources, names, fold).items():
            programs.reword(label, found.program, found.sources)
        self._layouts = Layouts(LayoutGivers.of(outlines, names), defaultdict(dict), fold)
        self._order = self._layouts.linking_order()
        self._linker = GroupLinker(transaction, programs, stored, names, self._layouts, fold)
        self._vocabulary = Vocabulary(partial(terms_of, outlines, names))
        self._constraints = Constraints(names, {}, fold)
        self._entangled = set(programs.opened)

    def link(self, file_diagnostics: FileDiagnostics, progress: Callable[[int], None]) -> int:
        """Bring the facts up to date, and return how many programs were linked. `progress` hears how many are done."""
        facts, linker, outlines = self._facts, self._linker, self._programs.outlines
        for group, circular in self._order:
            linker.link(group, circular)
            progress(len(linker.summaries))
        file_ids = self._cache.file_ids
        gone = facts.linked_programs() - {file_ids[label] for label in outlines}
        touched = facts.drop_old_facts([file_ids[label] for label in linker.relinked], gone)

        assets = register_assets(facts, outlines, linker.summaries, self._names)
        facts.remarks.replace_all(self._remarks(assets, file_diagnostics))
        layouts = {asset: self._layouts.of(asset) for asset in self._layouts.assets() if asset in assets}
        facts.put_columns(touched, layouts | layouts_of_temporaries(linker.summaries.values()), self._fold)
        is_kept = all(len(outline.mentions) <= _MOST_NAMES_KEPT for outline in outlines.values())
        facts.keep_links(linking_rules(self._fold), msgspec.msgpack.encode(self._kept()) if is_kept else b"")
        return len(linker.relinked)

    def _remarks(self, assets: Collection[str], file_diagnostics: FileDiagnostics) -> dict[int, Remarks]:
        outlines, summaries = self._programs.outlines, self._linker.summaries
        for label, outline in outlines.items():
            self._constraints.note_primary_keys(outline.constraints, summaries[label].temporaries)
        placer = DiagnosticPlacer(self._names, assets, self._vocabulary, self._constraints, self._fold)
        locations, remarks = Locations(outlines, self._names), {}
        for place, (label, outline) in enumerate(outlines.items()):
            gaps = list(locations.gaps(outline)) if outline.locations else []
            if gaps:
                self._entangled.add(label)
            remarks[place] = placer.of_program(label, outline, summaries[label], self._programs.sources[label], gaps)
        remarks[len(outlines)] = placer.of_files(file_diagnostics(self._vocabulary))
        return remarks

    def _kept(self) -> KeptLinks:
        bindings, twin_columns = self._names.answers()
        return KeptLinks(
            programs=list(self._programs.outlines),
            entangled=self._entangled,
            paths=self._paths,
            call_groups=self._programs.call_groups,
            bindings=encoded_bindings(bindings),
            twin_columns=twin_columns,
            givers=self._layouts.givers,
            order=self._order,
            primary_keys=self._constraints.primary_keys,
            terms=msgspec.Raw(msgspec.msgpack.encode(self._vocabulary.terms)),
        )
