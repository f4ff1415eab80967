"""`query` and `eval`, whose strings are Python expressions over a frame's columns."""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Iterator

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.frames import columns
from lineage_core.readers.frames.columns import Column
from lineage_core.readers.python.frames.column_values import columns_in
from lineage_core.readers.python.libraries.pandas.objects import (
    FRAME,
    PandasFrame,
    PandasSeries,
    frame_step,
    operands_in,
)
from lineage_core.readers.python.libraries.pandas.sheets import Sheet
from lineage_core.readers.python.sites import Invocation, Site
from lineage_core.readers.python.values import NONE, String, Value

_TOKEN = lazy_regex(r"""'[^']*'|"[^"]*"|`(?P<quoted>[^`]*)`|@(?P<variable>\w+)|(?P<unknown>\{[^{}]*\})""")
_QUOTED, _VARIABLE, _UNKNOWN = "__quoted_", "__variable_", "__unknown"
_CONSTANTS = frozenset({"inf", "Inf", "nan", "NaT"})


class _Formula:
    """One such string. What Python could not parse in it is first replaced with plain names."""

    def __init__(self, text: String, site: Site) -> None:
        self._text, self._site = text, site
        self._quoted: list[str] = []
        self._plain = _TOKEN.sub(self._replacement, textwrap.dedent(text.text).strip())

    def _replacement(self, token: re.Match[str]) -> str:
        if token["quoted"] is not None:
            self._quoted.append(token["quoted"])
            return f"{_QUOTED}{len(self._quoted) - 1}"
        if token["variable"]:
            return _VARIABLE + token["variable"]
        return _UNKNOWN if token["unknown"] else token[0]

    def statements(self) -> list[ast.stmt] | None:
        """Its one expression, or its assignments. None if it is neither."""
        for text in (f"({self._plain}\n)", "\n".join(line.strip() for line in self._plain.splitlines())):
            try:
                return ast.parse(text).body
            except (SyntaxError, ValueError):
                continue
        return None

    def name(self, node: ast.Name) -> str:
        """The column that a name means."""
        number = node.id.removeprefix(_QUOTED)
        return self._quoted[int(number)] if number.isdecimal() and int(number) < len(self._quoted) else node.id

    def column(self, node: ast.AST | None, sheet: Sheet) -> Column:
        """An expression of it. None stands for one that could not be read."""
        span = self._site.span
        if node is None:
            return columns.unknown(span, "The expression cannot be read, so it may use any column.")
        used = [*self._used(node, sheet), *columns_in([self._text], self._site)]
        return used[0] if isinstance(node, ast.Name) and len(used) == 1 else columns.computed(used, span).called("")

    def _used(self, node: ast.AST, sheet: Sheet) -> Iterator[Column]:
        site = self._site
        functions = {inner.func for inner in ast.walk(node) if isinstance(inner, ast.Call)}
        compared = {value for inner in ast.walk(node) if isinstance(inner, ast.Compare) for value in inner.comparators}
        owners = {
            inner.value: inner.attr
            for inner in ast.walk(node)
            if isinstance(inner, ast.Attribute) and inner not in functions
        }
        for inner in ast.walk(node):
            if not isinstance(inner, ast.Name) or inner in functions or inner.id in _CONSTANTS:
                continue
            name = self.name(inner)
            if name.startswith(_VARIABLE):
                value = site.variable(name.removeprefix(_VARIABLE)) or NONE
                yield from operands_in(
                    [site.attribute(value, owners[inner]) if inner in owners else value], sheet, site
                )
            elif _UNKNOWN in name or "{" in name:
                if inner not in compared:  # In `year == {year}` it is a value.
                    yield columns.unknown(site.span, "Part of the expression is not known, so it may use any column.")
            elif name == "index" and not sheet.frame.may_have(name):
                yield from sheet.levels(site.span)
            else:
                is_level = sheet.level(name) and not sheet.frame.may_have(name)
                yield columns.named((sheet.level(name) if is_level else None) or name, site.span)


@frame_step("query")
def _query(sheet: Sheet, call: Invocation) -> Sheet:
    formula = _Formula(call.string(0, "expr") or call.site.string(""), call.site)
    statements = formula.statements()
    return sheet.keep_rows([formula.column(statements[0] if statements else None, sheet)], call.span)


@FRAME.method("eval")
def _eval(owner: PandasFrame, call: Invocation) -> Value:
    site = call.site
    formula = _Formula(call.string(0, "expr") or site.string(""), site)
    statements = formula.statements() or []
    assignments = [(s.targets[0], s.value) for s in statements if isinstance(s, ast.Assign)]
    if not assignments:
        value = statements[0].value if statements and isinstance(statements[0], ast.Expr) else None
        if value is None or (isinstance(value, ast.Name) and value.id == _UNKNOWN):
            return owner.unknown_method(call)
        return PandasSeries(owner.sheet, formula.column(value, owner.sheet), site)

    def assign(sheet: Sheet) -> Sheet:
        for target, value in assignments:
            name = formula.name(target) if isinstance(target, ast.Name) and _UNKNOWN not in target.id else "*"
            sheet = sheet.assign([formula.column(value, sheet).called(name)], call.span)
        return sheet

    if call.flag(None, "inplace"):
        owner.change(assign, site)
        return NONE
    return PandasFrame(assign(owner.sheet), site)
