"""Which versions of a program's temporary names a diagnostic concerns. A job may make `work.tmp` a thousand times."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable
from functools import cached_property

from lineage_core.linking.program import LinkSummary
from lineage_core.linking.versions import Temporary
from lineage_core.model import Diagnostic
from lineage_core.model.words import words_of


class ProgramTemporaries:
    """What is said of one step's columns concerns that step's versions. Anything else concerns all of a name's."""

    def __init__(self, summary: LinkSummary) -> None:
        self._temporaries = summary.temporaries
        self._versions = _by_key(summary.temporaries)
        self.firsts = {key: versions[:1] for key, versions in self._versions.items()}
        """By key, the first version, which stands for all."""
        self.met_by = _versions_met(summary)
        """For each diagnostic of one step, that step's versions by their keys."""

    def made_of(self, words: set[str]) -> set[str]:
        """The first version of each name that has only these words."""
        candidates = (name for word in ("", *words) for name in self._by_word.get(word, ()))
        return {first for needed, first in candidates if words.issuperset(needed)}

    def versions_from(self, firsts: Container[str]) -> list[list[str]]:
        """All the versions of each name that has several, and whose first is among these."""
        return [versions for versions in self._versions.values() if len(versions) > 1 and versions[0] in firsts]

    @cached_property
    def _by_word(self) -> dict[str, list[tuple[tuple[str, ...], str]]]:
        """The words of each name with its first version, by one of those words."""
        by_word = defaultdict(list)
        for key, name in {(temporary.key, temporary.name) for temporary in self._temporaries}:
            words = words_of(name.rpartition(".")[2])
            by_word[words[0] if words else ""].append((words, self._versions[key][0]))
        return by_word


def _by_key(temporaries: Iterable[Temporary]) -> dict[str, list[str]]:
    versions = defaultdict(list)
    for temporary in temporaries:
        versions[temporary.key].append(temporary.id)
    return versions


def _versions_met(summary: LinkSummary) -> dict[Diagnostic, dict[str, list[str]]]:
    by_id = {temporary.id: temporary for temporary in summary.temporaries}
    met: dict[Diagnostic, list[Temporary]] = defaultdict(list)
    for position, assets in summary.concerned.items():
        met[summary.diagnostics[position]] += [by_id[asset] for asset in assets if asset in by_id]
    return {diagnostic: _by_key(temporaries) for diagnostic, temporaries in met.items()}
