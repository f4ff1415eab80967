"""The names of a frame's columns as Python strings.

Often only the linker knows them, from a table's definition in another file. Then `frame.columns` is a list of one
string that stands for each. What the code asks of that string, as in `[c for c in frame.columns if c != "id"]`, becomes
a sieve, and what it builds from it, as in `f"raw_{c}"`, becomes a renaming.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from lineage_core.model import ALL, Certainty, Match, Pattern, Sieve, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.frames import columns
from lineage_core.readers.frames.binding import has_columns_of
from lineage_core.readers.frames.columns import EACH, Column, ColumnOrder, FrameGap
from lineage_core.readers.frames.frame import Frame
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.placeholders import disguised, revealed
from lineage_core.readers.python.containers import Items
from lineage_core.readers.python.frames.reading import reached
from lineage_core.readers.python.libraries.protocol import NativeFunction
from lineage_core.readers.python.sites import Invocation, Site
from lineage_core.readers.python.values import String, UnknownTest, Value, text_of

_STAND_IN = lazy_regex(r"\{column (\d+)\}")
_PLAIN_STAND_IN = lazy_regex(r"__column_(\d+)__")
_RESPELLING = frozenset({"lower", "upper", "casefold", "title", "capitalize", "strip", "lstrip", "rstrip"})
"""Names are matched without regard to letter case, and seldom have spaces around them."""


class _NameTest(NamedTuple):
    """The question whether a column's name fits any of some patterns."""

    listing: int
    patterns: tuple[Pattern, ...]


class PickedColumns(NamedTuple):
    """The columns of a frame that a name stands for."""

    frame: Frame
    sieve: Sieve = Sieve()
    is_partial: bool = False
    """Only some of them are meant, by a test that is not followed, such as one of their type."""
    order: ColumnOrder = ColumnOrder.OWN

    def column(self, span: Span, frame: Frame | None = None, *, as_qualifier: bool = False) -> Column:
        """The expression for each. `frame` is as in `columns.named`."""
        column = columns.every(span, self.sieve, frame, as_qualifier=as_qualifier)
        certainty = Certainty.INFERRED if self.is_partial else Certainty.STATED
        use = column.uses[0]._replace(names_from=self.frame, certainty=certainty, order=self.order)
        return replace(column, uses=(use,))

    def are_all_in(self, frame: Frame) -> bool:
        """Whether the sieve picks just these from a frame, so that they can be dropped or renamed there."""
        return not self.is_partial and has_columns_of(frame, self.frame)


class EachName(String):
    """Stands for the name of each of some columns. Its text is a placeholder that leads back to it."""

    stands_for_many = True

    def __init__(self, site: Site, picked: PickedColumns) -> None:
        known = _stand_ins(site)
        super().__init__(MappedText.at(site.written, disguised(f"{{column {len(known)}}}")))
        self._picked, self._listing = picked, len(known)
        self._assumed = site.run.heap.assumed
        known.append(self)

    def picked(self, site: Site) -> PickedColumns:
        """The columns that it stands for in the branch that is being read."""
        frame, sieve, is_partial, order = self._picked
        include, exclude = sieve.include, sieve.exclude
        asked = {
            question: answer for question, answer in site.run.heap.assumed.items() if question not in self._assumed
        }
        tests = [test for test in asked if isinstance(test, _NameTest) and test.listing == self._listing]
        # Each undecided condition leaves a bare object. Any that no test of the name accounts for was not followed.
        conditions = [question for question in asked if type(question) is object]
        is_partial = is_partial or len(conditions) > len(tests) or len(conditions) + len(tests) < len(asked)
        for test in tests:
            if asked[test]:
                is_partial = is_partial or include is not None
                include = test.patterns if include is None else _both(include, test.patterns)
            else:
                exclude += test.patterns
        return PickedColumns(frame, Sieve(include, tuple(dict.fromkeys(exclude))), is_partial, order)

    def settled(self, site: Site) -> Value:
        """It goes into a list, and there it keeps standing for only the columns that passed the tests."""
        picked = self.picked(site)
        return self if picked == self._picked else EachName(site, picked)

    def without(self, removed: Value, site: Site) -> Value:
        """All the others."""
        name, picked = text_of(removed), self._picked
        if name is None:
            return EachName(site, picked._replace(is_partial=True))
        sieve = Sieve(picked.sieve.include, (*picked.sieve.exclude, Pattern(Match.NAME, name)))
        return EachName(site, picked._replace(sieve=sieve))

    def reordered(self, site: Site, *, by_text: bool = False) -> Value:
        """The linker can sort the names. In any other order, a position may be any of the columns."""
        if not by_text:
            message = "The order of these columns is not worked out, so a position may mean any of them."
            self._picked.frame.gaps += (FrameGap("columns-unread", message, site.span),)
        return EachName(site, self._picked._replace(order=ColumnOrder.BY_NAME if by_text else ColumnOrder.UNKNOWN))

    def operator(self, symbol: str, other: Value, site: Site, *, reflected: bool = False) -> Value | None:
        """`name == "id"`, `name in ("a", "b")` and `"_id" in name`."""
        text = text_of(other)
        if symbol in ("==", "!=") and text is not None:
            return self._test([Pattern(Match.NAME, text)], answer=symbol == "==")
        if symbol == "in" and reflected and text is not None:
            return self._test([Pattern(Match.REGEX, re.escape(text))])
        names = _texts(other) if symbol == "in" and not reflected and isinstance(other, Items) else None
        return None if names is None else self._test([Pattern(Match.NAME, name) for name in names])

    def attribute(self, name: str, site: Site) -> Value:
        """The methods that test a name or only respell it. Any other gives a name that is not known."""
        if name == "replace":
            return NativeFunction(name, self._replaced)
        if name in _RESPELLING:
            return NativeFunction(name, lambda call: call.not_followed() if call.positional else self)
        return (
            NativeFunction(name, self._affix) if name in ("startswith", "endswith") else super().attribute(name, site)
        )

    def _replaced(self, call: Invocation) -> Value:
        """Code that cleans names changes few of them, so the rest are still followed."""
        message = "The names that replace gives are not worked out. Each column is taken to keep its name."
        self._picked.frame.gaps += (FrameGap("columns-unread", message, call.span),)
        return self

    def _affix(self, call: Invocation) -> Value:
        affixes = _texts(call.positional[0]) if len(call.positional) == 1 else None
        if affixes is None:
            return call.not_followed()
        template = "^{}" if call.name == "startswith" else "{}$"
        return self._test([Pattern(Match.REGEX, template.format(re.escape(affix))) for affix in affixes])

    def _test(self, patterns: Sequence[Pattern], *, answer: bool = True) -> Value:
        return _TestOutcome(_NameTest(self._listing, tuple(patterns)), answer)


class _TestOutcome(UnknownTest):
    def narrowed(self, value: Value, holds: bool, site: Site) -> Value | None:
        """A string that is built from the name in this branch must lead back to only the columns that got here."""
        return value.settled(site) if isinstance(value, EachName) else None


def column_list(frame: Frame, site: Site) -> Items:
    """`frame.columns`."""
    known = frame.known
    if known.open:
        return site.items([EachName(site, PickedColumns(frame))], exact=False)
    return site.items(map(site.string, known.names))


def column_named(name: String, site: Site, frame: Frame | None = None, *, as_qualifier: bool = False) -> Column:
    """The column that a string names, or all those that it stands for. `frame` is as in `columns.named`."""
    if name.is_known:
        return columns.named(name.text, site.span, frame, as_qualifier=as_qualifier)
    picked = picked_by(name, site)
    if picked is None:
        column = columns.unknown(site.span, f"Which column {_STAND_IN.sub('{column}', name.text)} is, is not known.")
        return column.of(frame) if frame and not as_qualifier else column
    return picked.column(site.span, frame, as_qualifier=as_qualifier)


def placed_name(column: Column, name: Value, site: Site) -> Column:
    """A name in a list that is laid out over several lines is proved by its own line."""
    if not isinstance(name, String) or picked_by(name, site):
        return column
    own = reached(name.mapped.span(), site)
    if not columns.lies_within(own, site.span):
        return column
    return replace(column, span=own, uses=tuple(use._replace(spans=(own,)) for use in column.uses))


def picked_by(name: Value, site: Site) -> PickedColumns | None:
    """The columns that a name from `column_list` stands for. None for any other value."""
    found = _STAND_IN.fullmatch(name.text.strip("`")) if isinstance(name, String) and not name.is_known else None
    return _stand_ins(site)[int(found[1])].picked(site) if found else None


def new_name(name: String) -> str:
    """What to call a column: the text, a name with `EACH` in it, or `ALL` if it is not known."""
    if name.is_known:
        return name.text
    template = _STAND_IN.sub(EACH, name.text)
    return ALL if "{" in template else template


def with_plain_stand_ins(sql: MappedText) -> MappedText:
    """SQL in which each name from `column_list` is spelt as a plain word, so that it is parsed as a column."""
    found = _STAND_IN.finditer(revealed(sql.text))
    return sql.edit((*match.span(), f"__column_{match[1]}__") for match in found)


def from_sql(name: str, site: Site) -> String:
    """A name in such SQL, as Python had it."""
    return site.string(_PLAIN_STAND_IN.sub(lambda match: disguised(f"{{column {match[1]}}}"), name))


def note_step_for_some(before: Frame, after: Frame, name: Value, site: Site) -> None:
    """Note a step that is only taken for the columns whose names pass a test, as in a loop with an `if`."""
    picked, is_tested = picked_by(name, site), any(isinstance(test, _NameTest) for test in site.run.heap.assumed)
    if picked and is_tested and not picked.is_partial:
        _steps_for_some(site)[after] = before


def step_for_some(first: Frame, second: Frame, site: Site) -> Frame | None:
    """Where the branches of such a test meet, the frame that has had the step covers the columns of both."""
    noted = _steps_for_some(site)
    for later, earlier in ((first, second), (second, first)):
        frame = later
        while frame in noted and frame is not earlier:
            frame = noted[frame]
        if frame is earlier and later is not earlier:
            for step in [step for step in noted if step.serial > earlier.serial]:
                del noted[step]  # A branch further out is not about the name.
            return later
    return None


def _steps_for_some(site: Site) -> dict[Frame, Frame]:
    return site.run.shared(step_for_some, dict)


def _stand_ins(site: Site) -> list[EachName]:
    known: list[EachName] = site.run.shared(EachName, list)
    return known


def _texts(value: Value) -> list[str] | None:
    """The text of a string, or of each in a list. None unless all are known."""
    if isinstance(value, Items) and not value.is_exact:
        return None
    texts = [text_of(member) for member in (value.values if isinstance(value, Items) else [value])]
    return None if None in texts else [text for text in texts if text is not None]


def _both(first: tuple[Pattern, ...], second: tuple[Pattern, ...]) -> tuple[Pattern, ...]:
    """Patterns that cover the names which fit both lists. Only plain names can be narrowed exactly."""
    if all(pattern.match is Match.NAME for pattern in second):
        first, second = second, first
    return tuple(p for p in first if p.match is not Match.NAME or Sieve(second).may_pass(p.first))
