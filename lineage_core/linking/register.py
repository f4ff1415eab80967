"""The list of assets: what each is called, and where it stands in the graph."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from itertools import chain
from typing import Any

from msgspec import Struct

from lineage_core.linking.names import NameIndex
from lineage_core.linking.outline import CREATES, SOURCE, ProgramOutline
from lineage_core.linking.program import LinkSummary
from lineage_core.linking.standing import Standing
from lineage_core.model import Asset, Description, Name, Space
from lineage_core.model.tags import TagRule, tags_in_details
from lineage_core.store.fact_writer import FactWriter

_ABOVE_ANY_SPELLING = 1_000
_RANK_OF_RECORDS = 0
_PLAIN_KINDS = {space: space.value for space in Space}


class _Draft(Struct, gc=False):
    name: str
    kind: str
    spelling: int = 0
    """How good the name is: the fullest spelling wins, and among those a definition's."""
    temporary: bool = False
    defined: bool = False
    ambiguous: bool = False
    digest: str = ""
    details: dict[str, Any] | None = None


def register_assets(
    facts: FactWriter,
    outlines: Mapping[str, ProgramOutline],
    summaries: Mapping[str, LinkSummary],
    names: NameIndex,
) -> Collection[str]:
    """Returns their ids. Their gaps are counted when the diagnostics are stored."""
    drafts = _permanent(outlines.values(), names)
    for temporary in chain.from_iterable(summary.temporaries for summary in summaries.values()):
        drafts[temporary.id] = _Draft(temporary.name, temporary.kind, temporary=True, defined=temporary.defined)
    rows = facts.rows
    for asset in sorted(asset for asset in drafts if asset not in rows):
        _ = rows[asset]  # No operation uses it, so this is where it gets its row.
    standing = Standing(rows, facts.edge_pairs())

    def finished(row: int, asset: str, draft: _Draft) -> tuple[Asset, dict[str, Any] | None]:
        return Asset(
            row,
            asset,
            draft.name,
            draft.kind,
            draft.temporary,
            draft.defined,
            draft.ambiguous,
            draft.digest,
            standing.steps[row],
            standing.cycles.get(row, 0),
            standing.sources[row],
            standing.dependants[row],
            upstream_gaps=0,
            downstream_gaps=0,
        ), draft.details

    facts.put_assets(finished(row, asset, drafts[asset]) for asset, row in rows.items() if asset in drafts)
    facts.put_tags(list(_tag_rules(outlines, names, drafts)))
    return drafts.keys()


def _tag_rules(outlines: Mapping[str, ProgramOutline], names: NameIndex, assets: Collection[str]) -> Iterator[TagRule]:
    """The tags that files state. A list that people keep has names and globs, which each question matches anew."""
    for label, outline in sorted(outlines.items()):
        for description in outline.descriptions:
            located = {(tag.column, tag.tag) for tag in description.tags}
            others = (tag for tag in tags_in_details(description.details or {}) if (tag.column, tag.tag) not in located)
            tags = dict.fromkeys((*description.tags, *others))
            is_listed = description.lends and description.name.imported
            asset = names.bind(description.name).asset if tags and not is_listed else ""
            for tag in tags:
                place = tag.file or label, tag.line or description.line
                meant = asset if asset in assets else ""
                yield TagRule(tag.tag, str(description.name), tag.column, *place, meant, tag.incidental)


def _permanent(outlines: Collection[ProgramOutline], names: NameIndex) -> dict[str, _Draft]:
    drafts = _Drafts(names)
    ranks = {description.rank for outline in outlines for description in outline.descriptions}
    for rank in sorted(ranks | {_RANK_OF_RECORDS}):
        for outline in outlines:
            drafts.describe(outline, rank)
    for outline in outlines:
        for mention in outline.mentions:
            if mention.digest is None:
                drafts.meet(mention.name, mention.kind, defines=bool(mention.roles & CREATES))
    # A table that code knows only through a synonym still has its own name.
    for table in (table for outline in outlines for _, table in outline.short_synonyms):
        if names.bind(table).asset in drafts.by_id:
            drafts.meet(table, "", defines=False)
    return drafts.by_id


class _Drafts:
    def __init__(self, names: NameIndex) -> None:
        self._names = names
        self.by_id: dict[str, _Draft] = {}

    def meet(self, name: Name, kind: str, *, defines: bool) -> _Draft:
        binding = self._names.bind(name)
        if (draft := self.by_id.get(binding.asset)) is None:
            draft = self.by_id[binding.asset] = _Draft("", _PLAIN_KINDS[name.space], ambiguous=bool(binding.candidates))
        fullness = 0 if binding.reason else len(name.parts)
        spelling = 2 * fullness + 1 if defines else 2 * fullness
        if spelling > draft.spelling or not draft.name:
            draft.name, draft.spelling = binding.shown or str(name), spelling
        # To dbt, a table that a script builds is a source, but here it is that script's table.
        if kind and (not draft.defined or (defines and draft.kind in (name.space, SOURCE))):
            draft.kind = kind
        draft.defined |= defines
        return draft

    def describe(self, outline: ProgramOutline, rank: int) -> None:
        for description in outline.descriptions:
            if description.rank == rank and not description.lends:
                _describe(self.meet(description.name, description.kind, defines=rank >= 0), description)
        for mention in outline.mentions if rank == _RANK_OF_RECORDS else ():
            if mention.digest is not None:
                draft = self.meet(mention.name, "", defines=True)
                draft.digest = mention.digest or draft.digest


def _describe(draft: _Draft, description: Description) -> None:
    draft.digest = description.digest or draft.digest
    if description.details:
        draft.details = (draft.details or {}) | description.details
    if description.label:
        draft.name, draft.spelling = description.label, _ABOVE_ANY_SPELLING
        draft.kind = description.kind or draft.kind
