"""The macros that a program can call: its own, those of autocall folders, and those of other files."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from lineage_core.model import InputError, Severity, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.wording import listed
from lineage_core.readers.catalog import Entry, located
from lineage_core.readers.lookup import SourceFile
from lineage_core.readers.sas.macros import nodes as n
from lineage_core.readers.sas.macros.parser import SyntaxProblem, parse
from lineage_core.readers.sas.reach import (
    NOTHING,
    PROGRAM,
    GapReach,
)
from lineage_core.readers.sas.session import SasSession
from lineage_core.readers.sas.statements import SasOrigin
from lineage_core.readers.sas.variants import agree
from lineage_core.readers.spaces import with_plain_spaces

MACRO = "macro:"
"""The survey's note of a macro that a file defines."""

_QUOTED_OR_COMMENT = lazy_regex(r"""/\*(?s:.*?)(?:\*/|\Z)|'[^'\n]*'|"[^"\n]*\"""")
"""A quote ends with its line here, since the apostrophe in `* don't;` is never closed."""


@lru_cache(maxsize=256)
def _parsed(text: str) -> tuple[n.Nodes, list[SyntaxProblem]]:
    """Many programs call the same macro files."""
    return parse(with_plain_spaces(text, _QUOTED_OR_COMMENT))


class Macro(NamedTuple):
    """A definition, and the file that it stands in."""

    definition: n.Definition
    source: SourceFile
    origin: SasOrigin | None = None
    """Set if it was defined under unknown conditions."""

    @property
    def text(self) -> str:
        """As it is written, from %MACRO to %MEND."""
        return self.source.text.text[self.definition.start : self.definition.body_end]

    @property
    def span(self) -> Span:
        """The span of the %MACRO statement alone."""
        return self.source.text.span(self.definition.start, self.definition.end, self.source.position)


class MacroLibrary:
    """Finds the definition that a call means, and parses the files that hold definitions."""

    def __init__(self, session: SasSession) -> None:
        self._session, self._lookup = session, session.lookup
        self.macros: dict[str, list[Macro]] = {}
        """The definitions that may be in force, the latest last."""
        self.defined: dict[str, Macro] = {}
        """The latest definitions in the program's own file and in those that it includes."""
        self._reported: set[int] = set()

    def nodes_of(self, source: SourceFile, *, severity: Severity = Severity.ERROR) -> n.Nodes:
        """A file, parsed. Its syntax problems are reported the first time, with this severity."""
        nodes, problems = _parsed(source.text.text)
        if source not in self._session.sources:
            self._session.sources.append(source)
        if source.position not in self._reported:
            self._reported.add(source.position)
            for message, start, end in problems:
                span = source.text.span(start, end, source.position)
                reach = PROGRAM | self._session.unfollowed.text(source.text.text[start:end])
                self._session.gap("unbalanced-code", message, span, reach, severity=severity)
        return nodes

    def define(self, definition: n.Definition) -> None:
        """Record a %MACRO that has been reached. Under unknown conditions, earlier definitions may still hold."""
        origin = self._session.origin
        if all(" " in call.label for call in origin.via):  # One inside a macro comes and goes with that macro.
            self.defined[definition.name] = Macro(definition, origin.source)
        if origin.under:
            self.macros.setdefault(definition.name, []).append(Macro(definition, origin.source, origin))
        else:
            self.macros[definition.name] = [Macro(definition, origin.source)]

    def definitions(self, name: str) -> list[Macro]:
        """The definitions that a call may mean, which are none if the macro is missing.

        It is taken as defined so far; else from the autocall folders; else from the nearest file that defines it.
        """
        if name not in self.macros:
            entries = self.files_defining(name)
            found = next(filter(None, (self._defined_in(entry, name) for entry in entries)), None)
            self.macros[name] = [found] if found else []
            if len({self._lookup.open(entry).data for entry in entries[:5]}) > 1:
                others = listed([entry.path for entry in entries[1:]], 3)
                message = f"%{name} is taken from {entries[0].path}, not from {others}."
                self._session.gap(
                    "macro-ambiguous", message, reach=PROGRAM | named_in_files(self._session, entries[1:])
                )
        macros = self.macros[name]
        return macros if len(macros) < 2 else _in_force(macros, self._session.origin)

    def text_of(self, name: str) -> str | None:
        """A macro's text, for code that is not run. Looking for it leaves no definition or diagnostic behind."""
        if self.macros.get(name):
            return self.macros[name][-1].text
        for entry in self.files_defining(name):
            try:
                source = self._lookup.open(entry)
                nodes, _ = _parsed(source.text.text)
            except InputError:
                continue
            named = [definition for definition in _definitions(nodes) if definition.name == name]
            if named:
                return Macro(named[-1], source).text
        return None

    def files_defining(self, name: str, near: SourceFile | None = None) -> list[Entry]:
        """The files in which a call from `near` would find the macro, the likeliest first."""
        return self._autocall(name) or self._defining(name, near)

    def _autocall(self, name: str) -> list[Entry]:
        root = self._session.root
        found = (
            self._lookup.at(located(f"{folder}/{name}.sas", root)) for folder in self._lookup.settings.sas.autocall
        )
        return [*filter(None, found)][:1]

    def _defining(self, name: str, near: SourceFile | None) -> list[Entry]:
        """A file of the macro's own name comes first, as under autocall."""
        noted = self._lookup.find_noted(MACRO + name, near)
        of_its_name = self._lookup.find(f"{name}.sas", near) if noted else []
        return sorted(of_its_name or noted, key=self._likeness, reverse=True)

    def _likeness(self, entry: Entry) -> int:
        """Of files that are equally near, the one named most like the program is the likeliest."""
        ours, theirs = (set(re.findall(r"[a-z]+", file.path.lower())) for file in (self._session.program.entry, entry))
        return len(ours & theirs)

    def _defined_in(self, entry: Entry, name: str) -> Macro | None:
        try:
            source = self._lookup.open(entry)
            # The file's syntax problems are errors where it is read as a program of its own.
            nodes = self.nodes_of(source, severity=Severity.WARNING)
            found = list(_definitions(nodes))
        except InputError:
            return None
        # The macros beside it come with it, as they do when SAS runs an autocall file.
        if entry.path.lower().endswith(f"{name}.sas"):
            for definition in found:
                if definition.name != name:
                    self.macros.setdefault(definition.name, [Macro(definition, source)])
        named = [definition for definition in found if definition.name == name]
        if len(named) > 1 and not any(node is named[-1] for node in nodes):
            message = f"{entry.path} defines %{name} in several ways, and the last is taken."
            self._session.gap("macro-ambiguous", message, reach=PROGRAM | named_in_files(self._session, [entry]))
        return Macro(named[-1], source) if named else None


def named_in_files(session: SasSession, entries: Sequence[Entry]) -> GapReach:
    """The tables that these files name, for a gap that says that one of them may have been meant."""
    reach = NOTHING
    for entry in entries:
        with suppress(InputError):  # It has an error of its own then.
            reach |= session.unfollowed.macro(session.lookup.open(entry).text.text)
    return reach


def _in_force(macros: Sequence[Macro], here: SasOrigin) -> list[Macro]:
    """The definitions that may hold here: from the latest back, until one that is sure to have been met."""
    found: dict[int, Macro] = {}
    sides, covered = dict(here.branches), set[tuple[tuple[int, int], ...]]()
    for macro in reversed(macros):
        there = macro.origin or here
        if not agree(sides, there.branches):
            continue
        found.setdefault(id(macro.definition), macro)
        needed = tuple(side for side in there.branches if side[0] not in sides)
        # A loop or a jump is a condition without sides, which no other definition can make up for.
        further_conditions = [condition for condition in there.under if condition not in here.under]
        if len(further_conditions) > len(needed):
            continue
        # Definitions on both sides of a condition are together as sure as one outside it.
        while needed and (*needed[:-1], (needed[-1][0], 1 - needed[-1][1])) in covered:
            needed = needed[:-1]
        if not needed:
            break
        covered.add(needed)
    return list(found.values()) or [macros[-1]]


def _definitions(nodes: n.Nodes) -> Iterator[n.Definition]:
    for node in nodes:
        if isinstance(node, n.Definition):
            yield from _definitions(node.body)
            yield node
        for block in n.blocks(node):
            yield from _definitions(block)
