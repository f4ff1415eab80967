"""The branches that a template leads past because of a value which another run may change.

    {% if var('with_tax') %} tax {% else %} net {% endif %}

With `with_tax: false` in the project, only `net` is read. To say that nothing depends on `tax` would be rash.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText

if TYPE_CHECKING:
    from lineage_core.readers.templates.rendering import Place

_TAG = lazy_regex(r"\{#.*?(?:#\}|\Z)|\{\{.*?(?:\}\}|\Z)|\{%[-+]?\s*(?P<keyword>\w*).*?(?:%\}|\Z)", re.DOTALL)
_BINDING = lazy_regex(
    r"\{%[-+]?\s*(?:set\s([\w\s,.]+)=|for\s([\w\s,]+?)\sin\s|macro\s+\w+\s*\((?P<parameters>.*)\))", re.S
)
_STRING = lazy_regex(r"'[^']*'|\"[^\"]*\"")
_PART_OF_A_CHOICE = lazy_regex(rf"{_STRING.pattern}|\b(?:if|else)\b|\w=(?!=)|\w\s+=(?!=)")
_SQL_WITHOUT_NAMES = lazy_regex(r"--[^\n]*|/\*.*?(?:\*/|\Z)|'[^']*'", re.DOTALL)
_MAKES_NO_SQL = lazy_regex(r"\{#|\{%[-+]?\s*(?:el)?if\b|\b(?:exceptions\.\w+|log|print|config)\s*\(")
_NAMES_NO_COLUMN = lazy_regex(
    r"""\b(?:ref|source)\s*\([^()]*\)|\b(?:env_)?var\s*\(\s*['"][^'"]*['"]|[=!]=\s*['"][^'"]*['"]"""
)
_PRINTED_CALL = lazy_regex(r"\{\{[-+\s]*(?!dbt\.|(?:ref|source|var|env_var|return)\b)[\w.]+\s*\([^'\"]*\Z")


class Basis(Enum):
    """What a value rests on."""

    STATED = auto()
    """The project gives it, so the lineage is that of a usual run."""
    GUESSED = auto()
    """It comes from outside the project, as an environment variable does, so a usual run may have another."""


class SkippedBranch(NamedTuple):
    """Code that only a run with another value reaches."""

    text: MappedText
    code: str
    """The part of the text that may name tables and columns. `*` in it stands for any column."""
    basis: Basis = Basis.STATED
    taken: str = ""
    """The code that is read in its place."""
    template: str = ""
    """The whole template or macro that it lies in."""


@dataclass
class _Decision:
    place: Place
    calls: Sequence[Place]
    outcomes: set[bool] = field(default_factory=set)


class Assumptions:
    """Notes where the renderings of one template assume a value, and which way their conditions go."""

    def __init__(self) -> None:
        self._assumed: dict[str, dict[int, Basis]] = {}
        """By the text of a template, and the offset of a call that led to such a value."""
        self._decisions: dict[tuple[object, ...], _Decision] = {}
        self._reaches: dict[tuple[str, Basis | None], _AssumedValues] = {}

    def assume(self, places: Sequence[Place], basis: Basis) -> None:
        """Note that the calls at these places give what they do because of an assumed value."""
        for template, site in places:
            offsets = self._assumed.setdefault(template.text, {})
            if offsets.get(site[0]) is not Basis.GUESSED:
                offsets[site[0]] = basis

    def decide(self, place: Place, calls: Sequence[Place], *, holds: bool) -> None:
        """Note the way that a condition went. Each call of a macro from the template has conditions of its own."""
        if self._assumed:
            key = place.template.text, place.site[0], *(call.site[0] for call in calls[:1])
            self._decisions.setdefault(key, _Decision(place, tuple(calls))).outcomes.add(holds)

    def skipped(self) -> tuple[SkippedBranch, ...]:
        """The branches that no rendering took, at conditions that rest on an assumed value."""
        found: dict[tuple[str, int, bool], SkippedBranch] = {}
        for decision in self._decisions.values():
            if len(decision.outcomes) == 1 and (basis := self._basis_of(decision.place, decision.calls)):
                (holds,) = decision.outcomes
                template, site = decision.place
                found[template.text, site[0], holds] = _skipped_at(template, *site[:2], basis, holds=holds)
        return tuple(branch for branch in found.values() if branch.text.text.strip())

    def _basis_of(self, place: Place, calls: Sequence[Place]) -> Basis | None:
        """A value gets to a place directly, through `set` and `for`, or as an argument of the macro around it."""
        passed_in = self._basis_of(calls[-1], calls[:-1]) if calls else None
        key = place.template.text, passed_in
        if key not in self._reaches:
            self._reaches[key] = _AssumedValues(key[0], self._assumed.get(key[0], {}), passed_in)
        return self._reaches[key].basis_within(*place.site[:2])


class _AssumedValues:
    """The calls and the names of one template or macro that have an assumed value."""

    def __init__(self, text: str, calls: dict[int, Basis], passed_in: Basis | None) -> None:
        self._text, self._calls, self._offsets = text, calls, sorted(calls)
        self._names: dict[str, Basis] = {}
        for tag in _tags_in(text) if calls or passed_in else ():
            if binding := _BINDING.match(tag[0]):
                basis = passed_in if binding.lastgroup == "parameters" else self.basis_within(*tag.span())
                if basis:
                    self._names |= dict.fromkeys(re.findall(r"\w+", binding[binding.lastindex or 0]), basis)

    def basis_within(self, start: int, end: int) -> Basis | None:
        offsets = self._offsets[bisect_left(self._offsets, start) : bisect_left(self._offsets, end)]
        words = re.findall(r"\w+", _STRING.sub("", self._text[start:end]))
        bases = {*(self._calls[offset] for offset in offsets), *map(self._names.get, words)}
        return next((basis for basis in (Basis.GUESSED, Basis.STATED) if basis in bases), None)


@lru_cache(maxsize=256)
def _tags_in(text: str) -> tuple[re.Match[str], ...]:
    return tuple(_TAG.finditer(text))


def text_between_tags(template: str) -> list[str]:
    """The parts of a template that are put out as they stand.

    >>> text_between_tags("a {{ b }} c{# d #}")
    ['a ', ' c', '']
    """
    return _TAG.split(template)[::2]


def _skipped_at(template: MappedText, start: int, end: int, basis: Basis, *, holds: bool) -> SkippedBranch:
    text = template.text
    if not re.match(r"\{%[-+]?\s*(?:el)?if\b", text[start:end]):
        first_value, other_value = _values_of_choice(text[start:end])
        used, unused = (first_value, other_value) if holds else (other_value, first_value)
        return SkippedBranch(template.slice(start, end), unused, basis, used, text)
    ends = list(_branch_ends(text, end)) or [(end, end)]
    first, others = (end, ends[0][0]), (min(ends[0][1], ends[-1][0]), ends[-1][0])
    taken, skipped = (first, others) if holds else (others, first)
    code = _naming_part(text[slice(*skipped)])
    return SkippedBranch(template.slice(*skipped), code, basis, text[slice(*taken)], text)


def _values_of_choice(tag: str) -> tuple[str, str]:
    """The strings on each side of `a if c else b`. A side reaches as far as the next named argument.

    >>> _values_of_choice("{{ f(x='k', y='net' if var('v') == 'on' else 'tax', z='m') }}")
    ('net', 'tax')
    """
    sides: dict[str, list[str]] = {"if": [], "else": []}
    waiting, is_after_else = list[str](), False
    for token in _PART_OF_A_CHOICE.findall(_NAMES_NO_COLUMN.sub("", tag)):
        if token[0] in "'\"":
            (sides["else"] if is_after_else else waiting).append(token[1:-1])
            continue
        if token == "if":
            sides["if"] += waiting
        waiting, is_after_else = [], token == "else"
    return " ".join(sides["if"]), " ".join(sides["else"])


def _branch_ends(text: str, start: int) -> Iterator[tuple[int, int]]:
    """The `elif`, `else` and `endif` tags of the condition whose branch begins at `start`."""
    depth, tags = 0, _tags_in(text)
    for position in range(bisect_left(tags, start, key=re.Match.start), len(tags)):
        tag = tags[position]
        keyword = tag["keyword"]
        if depth == 0 and keyword in ("elif", "else", "endif"):
            yield tag.span()
            if keyword == "endif":
                return
        elif keyword in ("if", "for"):
            depth += 1
        elif keyword in ("endif", "endfor"):
            depth -= 1


def _naming_part(branch: str) -> str:
    """Its SQL without strings and comments, and the strings of its tags. A macro may use any column."""
    parts = [_SQL_WITHOUT_NAMES.sub(" ", " ".join(text_between_tags(branch)))]
    for tag in _TAG.finditer(branch):
        if not _MAKES_NO_SQL.search(tag[0]):
            parts += _STRING.findall(_NAMES_NO_COLUMN.sub("", tag[0]))
            if _PRINTED_CALL.match(tag[0]):
                parts.append(", *,")
    return " ".join(parts)
