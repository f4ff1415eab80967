"""The workspace's diagnostics and aliases, and the assets that each diagnostic leaves a gap at."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from lineage_core.linking.binder import NameBinder
from lineage_core.linking.bindings import Binding
from lineage_core.linking.constraints import Constraints
from lineage_core.linking.file_diagnostics import FileDiagnostic
from lineage_core.linking.names import plain_id
from lineage_core.linking.outline import DROPS, READS, Mention, ProgramOutline
from lineage_core.linking.program import LinkSummary
from lineage_core.linking.program_temporaries import ProgramTemporaries
from lineage_core.linking.vocabulary import Vocabulary
from lineage_core.model import Description, Diagnostic, Direction, Name, Notice, Severity, SourceId, Span, UnknownName
from lineage_core.model.names import Fold
from lineage_core.model.secrets import mask_secrets, without_credentials
from lineage_core.model.wording import listed
from lineage_core.store.diagnostics import NamePattern, PlacedDiagnostic
from lineage_core.store.records import OTHER_NAME, Alias
from lineage_core.store.remark_writer import Remarks


class DiagnosticPlacer:
    """Makes each program's remarks, and works out which assets each diagnostic concerns."""

    def __init__(
        self, names: NameBinder, assets: Container[str], vocabulary: Vocabulary, constraints: Constraints, fold: Fold
    ) -> None:
        self._names, self._assets, self._fold = names, assets, fold
        self._vocabulary, self._constraints = vocabulary, constraints

    def of_program(
        self,
        label: str,
        outline: ProgramOutline,
        summary: LinkSummary,
        sources: Sequence[SourceId],
        location_gaps: Sequence[Diagnostic] = (),
    ) -> Remarks:
        """What the reader and the linker said of one program, its doubtful names and its constraints."""
        diagnostics: list[PlacedDiagnostic] = []
        aliases: list[Alias] = []
        temporaries = ProgramTemporaries(summary)
        for diagnostic in dict.fromkeys((*outline.diagnostics, *summary.diagnostics, *location_gaps)):
            versions = temporaries.met_by.get(diagnostic, temporaries.firsts)
            writes, reads = (self._named(side, versions) for side in (diagnostic.writes, diagnostic.reads))
            mentioned = self._mentioned(diagnostic.words, temporaries) if diagnostic.words else set()
            placed = _placed(label, sources[diagnostic.span.source], diagnostic, writes, reads, mentioned)
            patterns = [self._pattern(name, Direction.UPSTREAM, versions) for name in diagnostic.may_write]
            patterns += [self._pattern(name, Direction.DOWNSTREAM, versions) for name in diagnostic.may_read]
            all_versions = diagnostic not in temporaries.met_by
            diagnostics.append(placed._replace(unknown_names=patterns, all_versions=all_versions))
        for description in outline.descriptions:
            if description.nicknames or description.aliases or description.name.imported:
                aliases += self._other_names(sources[0].path, description)
        for mention in outline.mentions:
            binding = self._names.bind(mention.name)
            if binding.reason:
                file = sources[mention.source].path
                aliases.append(Alias(binding.asset, str(mention.name), binding.reason, file, mention.line))
            elif (binding.candidates or binding.lookalike) and mention.roles != DROPS:
                diagnostics.append(_doubt(label, sources[mention.source], mention, binding))
        declared = self._constraints.rows(outline.constraints, sources, summary.temporaries)
        constraints = [row for row in declared if row[0] in self._assets]
        standing_for_all = {asset for placed in diagnostics if placed.all_versions for asset, _ in placed.touches}
        return Remarks(diagnostics, aliases, constraints, temporaries.versions_from(standing_for_all))

    def _other_names(self, file: str, description: Description) -> Iterator[Alias]:
        binding = self._names.bind(description.name)
        for name in dict.fromkeys([*description.nicknames, *map(str, description.aliases)]):
            yield Alias(binding.asset, name, OTHER_NAME, file, description.line)
        if binding.reason:
            yield Alias(binding.asset, str(description.name), binding.reason, file, description.line)

    def of_files(self, diagnostics: Iterable[FileDiagnostic]) -> Remarks:
        """The diagnostics of the files that are no programs."""
        return Remarks(list(map(_placed_in_file, diagnostics)))

    def _mentioned(self, words: Sequence[str], temporaries: ProgramTemporaries) -> set[str]:
        """Code inside a program can also see that program's temporary tables."""
        held = set(words)
        return {term.asset for term in self._vocabulary.made_of(held)} | temporaries.made_of(held)

    def _named(self, names: Iterable[Name], versions: Mapping[str, list[str]]) -> set[str]:
        assets: set[str] = set()
        for name in names:
            if name.temporary:
                assets.update(versions.get(plain_id(name, self._fold), ()))
            else:
                binding = self._names.bind(name)
                assets.update(asset for asset in (binding.asset, *binding.candidates) if asset in self._assets)
        return assets

    def _pattern(self, name: UnknownName, direction: Direction, versions: Mapping[str, list[str]]) -> NamePattern:
        stand_in = ""
        if name.stand_in and name.stand_in.temporary:
            stand_in = next(iter(versions.get(plain_id(name.stand_in, self._fold), ())), "")
        elif name.stand_in:
            stand_in = self._names.bind(name.stand_in).asset
        return NamePattern(direction, without_credentials(name.pattern), name.space, stand_in)


def _placed_in_file(of_file: FileDiagnostic) -> PlacedDiagnostic:
    label, source, diagnostic, mentions = of_file
    reads = [mention.asset for mention in mentions]
    writes = [mention.asset for mention in mentions if not (mention.only_read or diagnostic.only_reads)]
    return _placed(label, source, diagnostic, writes, reads)._replace(mentions=mentions)


def _doubt(label: str, source: SourceId, mention: Mention, binding: Binding) -> PlacedDiagnostic:
    if binding.candidates:
        code, severity, others = "ambiguous-name", Severity.WARNING, binding.candidates
        message = f"{mention.name} could be any of {listed(others)}, so it is kept apart. Qualify it to link it."
    else:
        code, severity, others = "similar-name", Severity.WARNING, (binding.lookalike,)
        message = f"{mention.name} may be the table that is defined as {binding.lookalike}. They are kept apart."
    # If the name means one of the others, that one has this program's reads and writes, and the name has its own.
    writes = [binding.asset, *(others if mention.roles & ~(READS | DROPS) else ())]
    reads = [binding.asset, *(others if mention.roles & READS else ())]
    return _placed(label, source, Diagnostic(code, severity, message, Span(mention.line, mention.line)), writes, reads)


def _placed(
    label: str,
    source: SourceId,
    diagnostic: Diagnostic,
    writes: Collection[str],
    reads: Collection[str],
    in_words: Collection[str] = (),
) -> PlacedDiagnostic:
    """`in_words` are the assets that the diagnostic's words name. Any column of those may be concerned."""
    touches = {(asset, Direction.UPSTREAM): diagnostic.written_columns for asset in writes}
    touches |= {(asset, Direction.DOWNSTREAM): diagnostic.read_columns for asset in reads}
    sides = [Direction.DOWNSTREAM] if diagnostic.only_reads else list(Direction)
    touches |= {(asset, side): () for asset in in_words for side in sides}
    if _rests_on_words(diagnostic) and not touches:
        diagnostic = replace(diagnostic, severity=Severity.INFO)
    span = diagnostic.span
    place = source.root, source.path, span.start_line, span.end_line, source.sha256
    message = mask_secrets(diagnostic.message)
    notice = Notice(diagnostic.code, diagnostic.severity, message, *place, diagnostic.anywhere, line=diagnostic.line)
    return PlacedDiagnostic(notice, label, diagnostic.columns_only, diagnostic.only_reads, touches)


def _rests_on_words(diagnostic: Diagnostic) -> bool:
    """Such a warning can change no answer unless one of its words names an asset."""
    has_other_reach = diagnostic.anywhere or diagnostic.may_read or diagnostic.may_write
    return diagnostic.severity is Severity.WARNING and bool(diagnostic.words) and not has_other_reach
