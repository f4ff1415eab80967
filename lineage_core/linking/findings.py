"""The workspace's diagnostics and aliases, and the assets that each diagnostic leaves a gap at."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from lineage_core.linking.names import Binding, NameIndex, plain_id
from lineage_core.linking.outline import DROPS, READS, Mention, Outline
from lineage_core.linking.program import Linkage
from lineage_core.model import Description, Diagnostic, Direction, Name, Notice, Severity, SourceId, Span
from lineage_core.model.names import Fold
from lineage_core.model.secrets import mask_secrets
from lineage_core.model.wording import listed
from lineage_core.store.records import OTHER_NAME, Alias


class Findings:
    def __init__(
        self, names: NameIndex, outlines: Mapping[str, Outline], linkages: Mapping[str, Linkage], fold: Fold
    ) -> None:
        self._names, self._outlines, self._linkages, self._fold = names, outlines, linkages, fold
        self.notices: list[tuple[Notice, bool]] = []
        self.gaps: list[tuple[str, Direction, int]] = []
        self.gap_counts: dict[Direction, Counter[str]] = {direction: Counter() for direction in Direction}
        """Only warnings and errors about tables count: they are what makes a leaf `unresolved`."""
        self.aliases: list[Alias] = []

    @cached_property
    def _assets(self) -> set[str]:
        outlines, bind = self._outlines.values(), self._names.bind
        described = (each for outline in outlines for each in outline.descriptions if not each.lends)
        return {bind(m.name).asset for outline in outlines for m in outline.mentions} | {
            bind(d.name).asset for d in described
        }

    def add_program(self, label: str, sources: Sequence[SourceId]) -> None:
        outline, linkage = self._outlines[label], self._linkages[label]
        versions = defaultdict(list)
        for temporary in linkage.temporaries:
            versions[temporary.key].append(temporary.id)
        for each in dict.fromkeys((*outline.diagnostics, *linkage.diagnostics)):
            writes, reads = (self._named(side, versions) for side in (each.writes, each.reads))
            self._add(sources[each.span.source], each, writes, reads)
        for description in outline.descriptions:
            if description.nicknames or description.aliases or description.name.imported:
                self._add_other_names(sources[0].path, description)
        for mention in outline.mentions:
            binding = self._names.bind(mention.name)
            if binding.reason or binding.candidates or binding.lookalike:
                self._add_doubt(sources[mention.source], mention, binding)

    def _add_other_names(self, file: str, description: Description) -> None:
        binding = self._names.bind(description.name)
        for name in dict.fromkeys([*description.nicknames, *map(str, description.aliases)]):
            self.aliases.append(Alias(binding.asset, name, OTHER_NAME, file, description.line))
        if binding.reason:
            self.aliases.append(Alias(binding.asset, str(description.name), binding.reason, file, description.line))

    def add_remark(self, source: SourceId, diagnostic: Diagnostic) -> None:
        self._add(source, diagnostic, (), ())

    def _named(self, names: Iterable[Name], versions: Mapping[str, list[str]]) -> set[str]:
        assets: set[str] = set()
        for name in names:
            if name.temporary:
                assets.update(versions.get(plain_id(name, self._fold), ()))
            else:
                binding = self._names.bind(name)
                assets |= self._assets.intersection((binding.asset, *binding.candidates))
        return assets

    def _add_doubt(self, source: SourceId, mention: Mention, binding: Binding) -> None:
        if binding.reason:
            self.aliases.append(Alias(binding.asset, str(mention.name), binding.reason, source.path, mention.line))
            return
        if mention.roles == DROPS:
            return
        if binding.candidates:
            code, severity, others = "ambiguous-name", Severity.WARNING, binding.candidates
            message = f"{mention.name} could be any of {listed(others)}, so it is kept apart. Qualify it to link it."
        else:
            code, severity, others = "similar-name", Severity.INFO, (binding.lookalike,)
            message = f"{mention.name} may be the table that is defined as {binding.lookalike}. They are kept apart."
        # If the name means one of the others, that one has this program's reads and writes, and the name has its own.
        writes = [binding.asset, *(others if mention.roles & ~(READS | DROPS) else ())]
        reads = [binding.asset, *(others if mention.roles & READS else ())]
        self._add(source, Diagnostic(code, severity, message, Span(mention.line, mention.line)), writes, reads)

    def _add(self, source: SourceId, diagnostic: Diagnostic, writes: Iterable[str], reads: Iterable[str]) -> None:
        span, number = diagnostic.span, len(self.notices)
        place = source.root, source.path, span.start_line, span.end_line, source.sha256
        message = mask_secrets(diagnostic.message)
        notice = Notice(diagnostic.code, diagnostic.severity, message, *place, diagnostic.anywhere)
        self.notices.append((notice, diagnostic.columns_only))
        for direction, assets in ((Direction.UPSTREAM, writes), (Direction.DOWNSTREAM, reads)):
            self.gaps += [(asset, direction, number) for asset in assets]
            if diagnostic.severity is not Severity.INFO and not diagnostic.columns_only:
                self.gap_counts[direction].update(assets)
