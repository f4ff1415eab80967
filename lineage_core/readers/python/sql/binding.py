"""Bind parameters, and values that were fetched by one statement and go into another."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lineage_core.model import Effect, Mode, Name, Output, Reference, Scope, Space, Write
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.routines import VALUE
from lineage_core.readers.language import blanked
from lineage_core.readers.mapped_text import Edit, MappedText
from lineage_core.readers.placeholders import disguised, revealed
from lineage_core.readers.plans import Plan
from lineage_core.readers.python.containers import Dictionary, Items, data_within
from lineage_core.readers.python.sites import Site
from lineage_core.readers.python.values import Constant, Fetched, String, Unknown, Value

if TYPE_CHECKING:
    from lineage_core.readers.sql.scripts.text.sql_text import SqlText

_MARKER = lazy_regex(
    r"%%|%\((?P<percent>[^()]+)\)[sdf]|%[sdfbt]\b|\?(?P<number>\d+)?(?![|&])"
    r"|(?<![:\w\])\"'$@.])(?P<sign>[:$@])(?P<name>\w+)(?![$\w])"
)
_PLACEHOLDER = lazy_regex(f"{disguised('{')}.*?{disguised('}')}")
_AWAITS_A_NAME = lazy_regex(r"(?:\b(?:IDENTIFIER|TABLE|READ_\w+|\w+_SCAN)\s*\(|\b(?:FROM|TO))\s*\Z")
_AWAITS_A_LIST = lazy_regex(r"\b(?:IN|VALUES)\s*\Z")
_AWAITS_A_VALUE = lazy_regex(r"(?:[-+*/<>=|,(]|\b(?:IN|BETWEEN|AND|LIKE|THEN|ELSE|VALUES))\s*\Z")
_LISTED_COLUMNS = lazy_regex(r"\(([^()]*)\)\s*VALUES\s*\Z")
_STRING = lazy_regex(r"(?:\b(?:DATE|TIMESTAMP)\s*)?'_*'")
_QUOTED = lazy_regex(r"""'_*'|"_*\"""")
_KEY_FOLLOWS = lazy_regex(r"\s*(?:'|%[s(])")
"""After `?`, this shows PostgreSQL's operator, as in `answers ? 'email'`."""
_LOOK_BACK = 2_000


class BoundStatement:
    """SQL in which each marker, such as `%s`, `?` or `:name`, has become a constant or a variable that holds data."""

    def __init__(self, code: SqlText, text: String, parameters: Value | None, site: Site) -> None:
        self._code, self._parameters, self._site = code, parameters, site
        self.variables: dict[str, Name] = {}
        """The asset of each variable that stands in the text."""
        self._numbers = iter(range(len(code.text)))
        edits = [*self._markers(), *self._fetched_values(text)]
        self.mapped: MappedText = code.mapped.edit(edits) if edits else code.mapped

    def _before(self, offset: int) -> str:
        return self._code.mask[max(0, offset - _LOOK_BACK) : offset]

    def _markers(self) -> Iterator[Edit]:
        code, given = self._code, self._parameters
        quoted = [match.span() for match in _QUOTED.finditer(code.mask)]
        for match in _MARKER.finditer(blanked(code.bare, [range(*span) for span in quoted]).replace(";", " ")):
            written = match[0]
            if written == "%%":
                yield *match.span(), "%"
            elif self._is_marker(match, written):
                value = self._value_for(match) if given else Unknown()
                yield *match.span(), self._filled(written, value, self._before(match.start()))

    def _is_marker(self, match: re.Match[str], written: str) -> bool:
        """The SQL reader knows `:name`, `$1` and `@name` itself, so they are only touched if they are given a value."""
        given = self._parameters
        if written == "?" and _KEY_FOLLOWS.match(self._code.text, match.end()):
            return False
        if match["sign"] is None:
            return given is not None or bool(_AWAITS_A_VALUE.search(self._before(match.start())))
        if isinstance(given, Dictionary):
            return given.get(written[1:]) is not None or (match["sign"] == ":" and not given.is_exact)
        return given is not None and (match["sign"] == ":" or (match["sign"] == "$" and match["name"].isdigit()))

    def _value_for(self, match: re.Match[str]) -> Value:
        site, given = self._site, self._parameters or Unknown()
        key = match["percent"] or match["number"] or match["name"] or ""
        if key.isdigit() and not (isinstance(given, Dictionary) and given.get(key)):
            return site.item(given, Constant(int(key) - 1))
        if key and not isinstance(given, Items):
            return site.item(given, site.string(key))
        if not key and self._before(match.start()).rstrip().endswith("VALUES"):
            return given
        return site.item(given, Constant(next(self._numbers)))

    def _filled(self, marker: str, value: Value, before: str) -> str:
        if _AWAITS_A_NAME.search(before) and "DISTINCT" not in before[-16:]:
            return f"'{self._site.as_string(value).mapped.text}'"
        if listed := _LISTED_COLUMNS.search(before):  # One marker for a whole row, as in `execute_values`.
            cells = [self._site.item(value, Constant(at)) for at in range(listed[1].count(",") + 1)]
            return f"({', '.join(self._value(marker, cell) for cell in cells)})"
        if before.rstrip().endswith("VALUES") and isinstance(value, Items):
            return f"({', '.join(self._value(marker, cell) for cell in value.values)})"
        filled = self._value(marker, value)
        return f"({filled})" if _AWAITS_A_LIST.search(before) else filled

    def _value(self, marker: str, value: Value) -> str:
        """A constant keeps its marker, in quotes. What was bound is never shown, since it may be a credential."""
        data = data_within([value])
        if not data:
            return f"'{marker}'"
        return self._variable(value.label, data, Effect.IDENTITY if value.is_as_fetched else Effect.TRANSFORMATION)

    def _fetched_values(self, text: String) -> Iterator[Edit]:
        """Placeholders for fetched values, where they stand for a value and not for a name."""
        code, known = self._code, self._site.run.facts.placeholders
        if not text.data:
            return
        strings = [match.span() for match in _STRING.finditer(code.mask)]
        for match in _PLACEHOLDER.finditer(code.bare):
            start, end = next(((a, b) for a, b in strings if a < match.start() < b), match.span())
            inside = _PLACEHOLDER.findall(code.text, start, end)
            data = tuple(
                dict.fromkeys(column for name in inside for column in known.get(name, ()) if column in text.data)
            )
            if (
                data
                and _AWAITS_A_VALUE.search(self._before(start))
                and not re.match(r"[\w.]", code.text[end : end + 1])
            ):
                variable = self._variable(revealed(match[0])[1:-1], data, Effect.TRANSFORMATION)
                yield start, end, f"({variable})" if _AWAITS_A_LIST.search(self._before(start)) else variable

    def _variable(self, label: str, data: tuple[Fetched, ...], effect: Effect) -> str:
        facts, span = self._site.run.facts, self._site.span
        plan, asset = Plan(span), facts.temporary(label, Space.VARIABLE)
        references = [Reference(used.column, ((plan.read(used.asset),),), used.effect(effect)) for used in data]
        sources = tuple(dict.fromkeys(plan.read(used.asset) for used in data))
        # Whatever chose the fetched rows chose the value too, as in a scalar subquery.
        references += [Reference(None, ((source,),), Effect.FILTER) for source in sources]
        scope = plan.add(Scope("", span, (), (Output(VALUE, span, tuple(references)),)))
        plan.writes.append(Write(asset, Mode.REPLACE, "variable", scope=scope))
        facts.add_plan(plan, "assign")
        name = f"fetched_{re.sub(r'[^A-Za-z0-9]', '_', label)}_{len(self.variables) + 1}"
        self.variables[name] = asset
        return name
