"""The names by which code that was not followed could refer to the workspace's assets."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from lineage_core.linking.locations import Locations
from lineage_core.linking.names import NameIndex
from lineage_core.linking.outline import ProgramOutline
from lineage_core.model import Name, Space
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.words import words_of

_KINDS_OF_REPORTS = frozenset({"model table", "measure", "relationship", "role", "dashboard"})
_FOLDER_SEPARATOR = lazy_regex(r"[/\\]+")


class Term(NamedTuple):
    """The last part of a name, which any reference to the asset must hold, and the part before it."""

    text: str
    qualifier: str
    asset: str
    name: str
    only_read: bool = False
    only_in_reports: bool = False
    """It names a part of a Power BI model or report. Words such as `Date` and `Overview` mean it in no other code."""


class Vocabulary:
    """Every such name, indexed by its words."""

    def __init__(self, find_terms: Callable[[], list[Term]]) -> None:
        self._find_terms = find_terms
        self.terms: list[Term] | None = None
        """Found when they are first needed. A workspace that is read whole never needs them."""

    @cached_property
    def _by_word(self) -> dict[str, list[tuple[Term, frozenset[str]]]]:
        """Each term with its words, under the longest of them."""
        index = defaultdict(list)
        self.terms = self._find_terms()
        for term in self.terms:
            words = words_of(term.text)
            if words:
                index[max(words, key=len)].append((term, frozenset(words)))
        return index

    @property
    def words(self) -> set[str]:
        """Every word of every term."""
        return {word for entries in self._by_word.values() for _, words in entries for word in words}

    def made_of(self, words: Iterable[str]) -> list[Term]:
        """The terms that a text with these words may hold."""
        held = set(words)
        entries = (entry for word in held & self._by_word.keys() for entry in self._by_word[word])
        return sorted(term for term, needed in entries if needed <= held)


def terms_of(outlines: Mapping[str, ProgramOutline], names: NameIndex) -> list[Term]:
    """Those of a whole workspace."""
    descriptions = (description for outline in outlines.values() for description in outline.descriptions)
    of_reports = {names.bind(part.name).asset for part in descriptions if part.kind in _KINDS_OF_REPORTS}
    terms = dict.fromkeys(_terms(outlines, names))
    return [term._replace(only_in_reports=True) if term.asset in of_reports else term for term in terms]


def _terms(outlines: Mapping[str, ProgramOutline], names: NameIndex) -> Iterator[Term]:
    locations = Locations(outlines, names)
    for label, outline in outlines.items():
        # Code that names the path of a table that is written reads that table's rows.
        for location in locations.filled(outline):
            yield from _term_of(location.file, names.bind(location.table).asset)
        # Code that runs a script gives its placeholders their values, so to name the script is to name those.
        script = Name((label,), Space.FILE)
        for unknown in (name for gap in outline.diagnostics for name in gap.may_read + gap.may_write):
            if unknown.stand_in and not unknown.stand_in.temporary:
                yield from _term_of(script, names.bind(unknown.stand_in).asset)
        # It may also put the rows of the script's queries anywhere.
        for queried in outline.queried:
            yield from (term._replace(only_read=True) for term in _term_of(script, names.bind(queried).asset))
        for mention in outline.mentions:
            yield from _term_of(mention.name, names.bind(mention.name).asset)
        for description in outline.descriptions:
            if description.lends:
                continue
            asset = names.bind(description.name).asset
            for name in (description.name, *description.aliases):
                yield from _term_of(name, asset)
            for nickname in description.nicknames:
                yield from _term_of(Name(tuple(nickname.split(".")), description.name.space), asset)


def _term_of(name: Name, asset: str) -> Iterator[Term]:
    if name.space is Space.VARIABLE:
        return
    parts = [part.casefold() for part in name.parts]
    if name.space is not Space.TABLE:
        parts = [piece for part in parts for piece in _FOLDER_SEPARATOR.split(part) if piece]
    if parts:
        yield Term(parts[-1], parts[-2] if len(parts) > 1 else "", asset, str(name))
