"""The names that a DAX formula uses, and whether each gives its value or only filters it.

>>> from lineage_core.model.text import Text
>>> formula = DaxFormula(MappedText.of(Text('CALCULATE(SUM(Sales[Net]), Sales[State] = "paid") / [Orders]')))
>>> [(use.table, use.name, str(use.effect)) for use in formula.uses]
[('Sales', 'Net', 'aggregation'), ('Sales', 'State', 'filter'), ('', 'Orders', 'transformation')]
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from lineage_core.model import Effect, Span, compose
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.power_bi.tmdl import unquoted

DAX_TOKEN = lazy_regex(
    r"""(?P<comment>(?://|--).*|/\*(?s:.*?)(?:\*/|\Z)) | (?P<string>"(?:[^"]|"")*+") | (?P<table>'(?:[^']|'')*+')
    | (?P<field>\[(?:[^]]|\]\])*+\]) | (?P<word>[^\W\d]\w*+(?:\.\w++)*+) | [\d.]++ | \S""",
    re.VERBOSE,
)

_VALUE, _SUMMED, _FILTER = Effect.TRANSFORMATION, Effect.AGGREGATION, Effect.FILTER
_CHOOSES, _COPY = Effect.CONDITIONAL, Effect.IDENTITY
_ARGUMENTS: dict[str, tuple[Effect, ...]] = {
    """SUM AVERAGE AVERAGEA MIN MINA MAX MAXA COUNT COUNTA COUNTBLANK COUNTROWS DISTINCTCOUNT DISTINCTCOUNTNOBLANK
    APPROXIMATEDISTINCTCOUNT PRODUCT MEDIAN GEOMEAN PERCENTILE.INC PERCENTILE.EXC STDEV.S STDEV.P VAR.S VAR.P
    FIRSTDATE LASTDATE""": (_SUMMED,),
    """SUMX AVERAGEX MINX MAXX COUNTX COUNTAX PRODUCTX MEDIANX GEOMEANX PERCENTILEX.INC PERCENTILEX.EXC STDEVX.S
    STDEVX.P VARX.S VARX.P FIRSTNONBLANKVALUE LASTNONBLANKVALUE""": (Effect.GROUP_BY, _SUMMED),
    "CONCATENATEX": (_SUMMED, _SUMMED, _VALUE, Effect.SORT),
    """CALCULATE CALCULATETABLE FILTER TOTALYTD TOTALQTD TOTALMTD OPENINGBALANCEMONTH OPENINGBALANCEQUARTER
    OPENINGBALANCEYEAR CLOSINGBALANCEMONTH CLOSINGBALANCEQUARTER CLOSINGBALANCEYEAR FIRSTNONBLANK LASTNONBLANK
    EXCEPT INTERSECT""": (_COPY, _FILTER),
    "IF IF.EAGER": (_CHOOSES, _VALUE),
    "ISFILTERED ISCROSSFILTERED ISINSCOPE HASONEVALUE HASONEFILTER": (_CHOOSES,),
    "LOOKUPVALUE": (_COPY, Effect.JOIN),
    "USERELATIONSHIP CROSSFILTER": (Effect.JOIN,),
    "TOPN": (_FILTER, _COPY, _FILTER),
    "RANKX": (Effect.WINDOW, _VALUE),
    "ORDERBY PARTITIONBY MATCHBY": (Effect.WINDOW,),
    "RELATED RELATEDTABLE VALUES DISTINCT SELECTEDVALUE ALL NAMEOF UNION ADDCOLUMNS SELECTCOLUMNS ROW": (_COPY,),
}
"""The effect of each argument of some functions. The last holds for all that follow."""
_EFFECTS = {function: effects for functions, effects in _ARGUMENTS.items() for function in functions.split()}
_GROUPING = frozenset({"SUMMARIZE", "SUMMARIZECOLUMNS", "GROUPBY"})
_NAMING = _GROUPING | {"ADDCOLUMNS", "SELECTCOLUMNS", "ROW", "DATATABLE"}
_ENDS_EXPRESSION = frozenset({",", ")", "}", "RETURN", ""})


class DaxUse(NamedTuple):
    """`Sales[Net]`, `[Net]` or `Sales`. A bare word may also be a keyword, such as `DESC`."""

    table: str
    name: str | None
    effect: Effect
    span: Span
    is_call: bool = False
    """`table` is the name of a function."""


class DaxFormula:
    """A formula's uses. It follows brackets and variables, and needs no more of the grammar."""

    def __init__(self, code: MappedText) -> None:
        self._code = code
        self._tokens = [token for token in DAX_TOKEN.finditer(code.text) if token.lastgroup != "comment"]
        self._position = 0
        self._variables: dict[str, list[DaxUse]] = {}
        self._declared: list[DaxUse] = []
        self.made: dict[str, list[DaxUse]] = {}
        """The columns that it names itself, as ADDCOLUMNS does, by their names in lower case."""
        self.functions: set[str] = set()
        self.is_whole = not any(token[0] in "\"'[" for token in self._tokens)
        """Its brackets and quotes are balanced."""
        uses = self._expression()
        while self._take():
            self.is_whole = False
            uses += self._expression()
        # A variable that nothing uses still breaks the formula if its column goes.
        reached = {use.span for use in uses}
        uses += [use._replace(effect=Effect.REFERENCE) for use in self._declared if use.span not in reached]
        self.uses = list(dict.fromkeys(uses))

    def _next(self) -> str:
        return self._tokens[self._position][0].upper() if self._position < len(self._tokens) else ""

    def _take(self) -> str:
        text = self._next()
        self._position += bool(text)
        return text

    def _expression(self) -> list[DaxUse]:
        if self._next() == "VAR":
            return self._block()
        terms = []
        # A VAR right after `=>` starts a function's body. Any other is the next of the enclosing block.
        while self._next() not in _ENDS_EXPRESSION:
            if self._next() != "VAR":
                terms.append(self._term())
            elif self._tokens[self._position - 1][0] in "<>=+-*/&|":
                terms.append(self._block())
            else:
                break
        return terms[0] if len(terms) == 1 else _through((use for term in terms for use in term), _VALUE)

    def _block(self) -> list[DaxUse]:
        outer = dict(self._variables)
        while self._next() == "VAR":
            self._take()
            name = self._take()
            self.is_whole &= self._take() == "="
            self._variables[name] = self._expression()
            self._declared += self._variables[name]
        self.is_whole &= self._take() == "RETURN"
        uses = self._expression()
        self._variables = outer
        return uses

    def _term(self) -> list[DaxUse]:
        token, text = self._tokens[self._position], self._take()
        if text in ("(", "{"):
            return [use for _, argument in self._arguments() for use in argument]
        if token.lastgroup == "field":
            # It may be a column that the formula has made, and then it stands for what that is made from.
            bare = self._field("", token, token)
            return list(dict.fromkeys([bare, *self.made.get(str(bare.name).lower(), ())]))
        if token.lastgroup not in ("word", "table"):
            return []
        whole = DaxUse(unquoted(token[0]), None, _COPY, self._code.span(*token.span()))
        is_operator = text in ("IN", "NOT")
        if self._next().startswith("[") and len(self._next()) > 1 and not is_operator:
            self._take()
            return [self._field(whole.table, token, self._tokens[self._position - 1])]
        if token.lastgroup == "word" and self._take_if("("):
            # A function that the model defines has uses of its own, which count where it is called.
            called = [] if text in _EFFECTS else [whole._replace(is_call=True)]
            return [*self._call(text), *called]
        return self._variables.get(text, [] if is_operator else [whole])

    def _take_if(self, text: str) -> bool:
        return self._next() == text and bool(self._take())

    def _field(self, table: str, first: re.Match[str], last: re.Match[str]) -> DaxUse:
        if self._take_if("."):  # In `Sales[Day].[Year]`, the year is made from the day.
            self._take()
        return DaxUse(table, last[0][1:-1].replace("]]", "]"), _COPY, self._code.span(first.start(), last.end()))

    def _arguments(self) -> list[tuple[str, list[DaxUse]]]:
        """Each argument up to the closing bracket, with its text if it is just a string."""
        arguments = []
        while True:
            start, uses = self._position, self._expression()
            is_string = self._position == start + 1 and self._tokens[start].lastgroup == "string"
            arguments.append((unquoted(self._tokens[start][0], '"') if is_string else "", uses))
            if (closing := self._take()) != ",":
                self.is_whole &= closing in (")", "}")
                return arguments

    def _call(self, function: str) -> list[DaxUse]:
        self.functions.add(function)
        arguments, uses, label = self._arguments(), [], ""
        for position, (string, argument) in enumerate(arguments):
            if label and function in _NAMING:
                self.made.setdefault(label.lower(), []).extend(argument)
                uses += argument
            elif function in _GROUPING:
                uses += [*argument, *_through((use for use in argument if use.name), Effect.GROUP_BY)]
            else:
                uses += _through(argument, _effect_of(function, position, len(arguments)))
            label = "" if label else string
        return uses


def _effect_of(function: str, position: int, count: int) -> Effect:
    if function == "SWITCH":
        is_result = position > 0 and (position % 2 == 0 or position == count - 1)
        return _VALUE if is_result else _CHOOSES
    if function == "LOOKUPVALUE" and position == count - 1 and count % 2 == 0:
        return _VALUE
    if function in ("MIN", "MAX") and count == 2:
        return _VALUE
    effects = _EFFECTS.get(function, (_VALUE,))
    return effects[min(position, len(effects) - 1)]


def _through(uses: Iterable[DaxUse], effect: Effect) -> list[DaxUse]:
    """The uses after one more step."""
    return list(dict.fromkeys(use._replace(effect=compose(use.effect, effect)) for use in uses))
