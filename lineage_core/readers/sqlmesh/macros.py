"""Expands SQLMesh's `@` macros as text. A macro that is written in Python is not run, and is a gap."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from inspect import signature
from typing import NamedTuple

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.expansions import FilePass, conditional, filled_in
from lineage_core.readers.mapped_text import MappedText, Shown
from lineage_core.readers.placeholders import revealed
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sqlmesh.clauses import CLAUSES, clause_extent, gap_left_by
from lineage_core.readers.sqlmesh.conditions import NotConstantError, as_sql, constant_value
from lineage_core.readers.sqlmesh.sql_macros import SQL_MACROS, union
from lineage_core.readers.sqlmesh.syntax import closing_bracket, items_of, keyword_of, plain_value, separated
from lineage_core.readers.sqlmesh.variables import MacroVariables, as_name
from lineage_core.readers.templates import TemplateGap, Unknown
from lineage_core.readers.templates.unknowns import UnknownResult

_TOKEN = lazy_regex(r"""@(?P<template>'_*'|"_*")|'_*'|"_*"|@@\w+|(?:[\w$]++|@\{\w+\}|@\w++)++""")
_CALL = lazy_regex(r"@(\w+)\s*\(")
_VARIABLE = lazy_regex(r"@(\w+)")
_LAMBDA = lazy_regex(r"(\w+|\([\w\s,]*\))\s*->(?!>)")
_AWAITS_A_NAME = lazy_regex(r"(?:\.|\b(?:FROM|JOIN|INTO|UPDATE|TABLE|VIEW|EXISTS|USING|AS))\s*\Z")
_MOST_CHARACTERS = 2_000_000
"""In all that the macros of one model give."""
_CHARACTERS_OF_A_CALL = 100
_MOST_NESTED_CALLS = 40


class _Lambda(NamedTuple):
    parameters: list[str]
    body: SqlText


class _MacroCall(NamedTuple):
    whole: SqlText
    name: str
    arguments: list[SqlText]
    """As they are written."""
    variables: MacroVariables


class _MacroUseError(Exception):
    """A built-in macro is given what it cannot use, or what only a run knows."""


class _TooLargeError(Exception):
    """A limit is passed, which costs the outermost call."""


class MacroExpander:
    """Expands the statements of one model. What `@DEF` defines lasts from one to the next."""

    def __init__(self, file_pass: FilePass, variables: MacroVariables) -> None:
        self._pass, self.variables = file_pass, variables
        self._functions: dict[str, _Lambda] = {}
        self._depth = self._characters = 0
        self._operators: dict[str, Callable[[_MacroCall], MappedText]] = {
            "blueprint_var": self._variable,
            "def": self._define,
            "each": self._each,
            "eval": self._evaluate,
            "filter": self._filter,
            "if": self._if,
            "insert_seed": lambda call: call.whole.mapped.slice(0, 0),
            "reduce": self._reduce,
            "resolve_template": self._resolve_template,
            "sql": self._sql,
            "union": self._union,
            "var": self._variable,
        }

    def expand(self, code: SqlText, variables: MacroVariables | None = None) -> SqlText:
        """The code with its variables filled in and its macros expanded."""
        variables = variables or self.variables
        if "@" not in code.bare and not variables.parameters:
            return code
        parts, done, position = list[MappedText](), 0, 0
        while token := _TOKEN.search(code.mask, position):
            start, position, new = self._replacement(code, token, variables)
            if new is not None:
                if not new.text.strip():
                    start, position, filler = gap_left_by(code.mask, max(start, done), position, done)
                    new = code.mapped.standing_for(filler, start, position)
                parts += code.mapped.slice(done, max(start, done)), new
                done = position
        if not parts:
            return code
        return SqlText(MappedText.join([*parts, code.mapped.slice(done)], Shown.ACROSS_PIECES), code.masker)

    def _replacement(
        self, code: SqlText, token: re.Match[str], variables: MacroVariables
    ) -> tuple[int, int, MappedText | None]:
        """The range that starts at a token, and what takes its place if anything does."""
        start, end = token.span()
        call = _CALL.match(code.mask, start)
        name = call[1].lower() if call else ""
        if call and (name in self._operators or name in SQL_MACROS or variables.get(name) is None):
            close = closing_bracket(code.mask, call.end() - 1)
            whole, end = code.cut(start, close + 1), close + 1
            arguments = separated(code.cut(call.end(), close))
            if name not in CLAUSES or len(arguments) != 1:
                return start, end, self._call(_MacroCall(whole, name, arguments, variables))
            if self._decide(arguments[0], variables)[0]:
                return start, end, whole.mapped.standing_for(f"{CLAUSES[name]} ")
            return *clause_extent(code.mask, name, start, end), whole.mapped.slice(0, 0)
        text = self._word(code, token, variables)
        self._spend(len(text or ""))
        return start, end, None if text is None else filled_in(code.mapped.slice(start, end), text)

    def _word(self, code: SqlText, token: re.Match[str], variables: MacroVariables) -> str | None:
        """What a word, a quoted name or a string becomes. None if it stays."""
        written = code.text[token.start() : token.end()]
        if token["template"]:
            return as_sql(variables.filled(code, plain_value(code.group(token, "template"))))
        if token[0].startswith(("'", "@@")) or ("@" not in written and written.lower() not in variables.parameters):
            return None
        if token[0].startswith('"'):
            return variables.filled(code, written)
        if "@" in written and not _VARIABLE.fullmatch(written):
            return as_name(variables.filled(code, written), code)
        name = written.removeprefix("@").lower()
        value = variables.get(name)
        before = code.mask[max(0, token.start() - 40) : token.start()]
        if _AWAITS_A_NAME.search(before) or code.mask.startswith(".", token.end()):
            if value is None:
                return None if code.dialect.stages and "." not in code.mask[token.end() :][:1] else str(Unknown(name))
            return as_name(plain_value(code.standing_for(value)), code) if value.startswith("'") else value
        # Such as `@start_date`. Whatever a run gives it, it is a constant.
        return f"'{written}'" if value is None else value

    def _call(self, call: _MacroCall) -> MappedText:
        self._depth += 1
        try:
            self._spend(_CHARACTERS_OF_A_CALL)
            return self._result(call)
        except _MacroUseError as error:
            return self._unfollowed(call, call.arguments, f"@{call.name} is not expanded, because {error}.")
        except _TooLargeError:
            if self._depth > 1:
                raise
            hole = self._unfollowed(call, call.arguments, f"@{call.name} is not expanded, because it gives too much.")
            if call.name == "def" and call.arguments:
                self.variables.values[call.arguments[0].bare.lower()] = hole.text
            return hole
        finally:
            self._depth -= 1

    def _spend(self, characters: int) -> None:
        self._characters += characters
        if self._depth > _MOST_NESTED_CALLS or (self._depth and self._characters > _MOST_CHARACTERS):
            raise _TooLargeError

    def _result(self, call: _MacroCall) -> MappedText:
        if call.name in self._functions:
            function, values = self._functions[call.name], self._expanded(call.arguments, call)
            return filled_in(call.whole.mapped, self._applied(function, values, call).bare)
        if call.name in self._operators:
            if not call.arguments and call.name != "insert_seed":
                raise _MacroUseError("it has no arguments")
            return self._operators[call.name](call)
        arguments = self._expanded(call.arguments, call)
        if call.name not in SQL_MACROS:
            message = f"@{call.name} is not a built-in macro. Python is not run, so the SQL that it gives is not known."
            return self._unfollowed(call, arguments, message)
        pairs, macro = [keyword_of(argument) for argument in arguments], SQL_MACROS[call.name]
        try:
            given = signature(macro).bind(*(value for key, value in pairs if not key), **{k: v for k, v in pairs if k})
        except TypeError:
            raise _MacroUseError("its arguments do not fit") from None
        return _joined(macro(*given.args, **given.kwargs), call)

    def _unfollowed(self, call: _MacroCall, arguments: Sequence[SqlText], message: str) -> MappedText:
        texts = [plain_value(item) for argument in arguments for item in items_of(keyword_of(argument)[1])]
        label = f"{call.name}({', '.join(' '.join(revealed(argument.bare).split()) for argument in arguments)})"
        gap = TemplateGap(message, call.whole.span, "\n".join(texts))
        self._pass.gaps.append(gap)
        return call.whole.mapped.standing_for(self._pass.hole(UnknownResult(label, texts), gap))

    def _expanded(self, arguments: Iterable[SqlText], call: _MacroCall) -> list[SqlText]:
        """A macro among the arguments may give several of them, or none."""
        return [part for argument in arguments for part in separated(self.expand(argument, call.variables))]

    def _decide(self, condition: SqlText, variables: MacroVariables) -> tuple[bool, bool]:
        """Whether a condition holds in this pass, and whether it does in every run."""
        expanded = self.expand(condition, replace(variables, in_condition=True))
        try:
            return bool(constant_value(expanded)), True
        except NotConstantError:
            return self._pass.holds("".join(expanded.bare.split()), condition.span), False

    def _if(self, call: _MacroCall) -> MappedText:
        condition, *branches = call.arguments
        if len(branches) > 2 or (branches and not re.search(r"\w", condition.mask)):
            # A statement may have commas of its own, as in `@IF(ready, GRANT SELECT, INSERT ON t TO u)`.
            after_condition = call.whole.mask.index(condition.mask) + len(condition.mask)
            branches = [call.whole.cut(call.whole.mask.index(",", after_condition) + 1, -1)]
        holds, is_certain = self._decide(condition, call.variables)
        chosen = branches[:1] if holds else branches[1:]
        if is_certain and call.variables.has_stated(condition.bare):
            others = branches[1:] if holds else branches[:1]
            self._pass.choose(chosen[0].mapped if chosen else None, [other.mapped for other in others])
        if not chosen:
            return call.whole.mapped.slice(0, 0)
        text = self.expand(chosen[0], call.variables).mapped
        return text if is_certain else conditional(text, condition.mapped, holds=holds)

    def _over_items(self, call: _MacroCall) -> tuple[list[SqlText], _Lambda]:
        """The items and the function of `@EACH`, `@FILTER` or `@REDUCE`."""
        *listed, last = call.arguments
        function, items = _lambda_of(last), self._expanded(listed, call)
        if function is None:
            raise _MacroUseError("its last argument is no lambda")
        if len(items) == 1 and (items[0].bare.startswith("'@") or revealed(items[0].text).startswith("{{")):
            raise _MacroUseError("its list is only known when it runs")
        return items_of(items[0]) if len(items) == 1 else items, function

    def _applied(self, function: _Lambda, values: Sequence[SqlText], call: _MacroCall) -> SqlText:
        if len(values) == 1 and len(function.parameters) > 1:
            values = items_of(values[0])
        self._spend(len(function.body.text) + sum(len(value.text) for value in values))
        parameters = {name: value.bare for name, value in zip(function.parameters, values, strict=False)}
        return self.expand(function.body, call.variables.with_parameters(parameters))

    def _each(self, call: _MacroCall) -> MappedText:
        items, function = self._over_items(call)
        return _comma_list([self._applied(function, [item], call) for item in items], call)

    def _filter(self, call: _MacroCall) -> MappedText:
        items, function = self._over_items(call)
        kept = [item for item in items if self._decide(self._applied(function, [item], call), call.variables)[0]]
        return _comma_list(kept, call)

    def _reduce(self, call: _MacroCall) -> MappedText:
        items, function = self._over_items(call)
        result = items[0] if items else call.whole.cut(0, 0)
        for item in items[1:]:
            result = self._applied(function, [result, item], call)
        return filled_in(call.whole.mapped, result.bare)

    def _define(self, call: _MacroCall) -> MappedText:
        if len(call.arguments) != 2:
            raise _MacroUseError("it needs a name and a value")
        name, value = call.arguments[0].bare.lower(), call.arguments[1]
        if function := _lambda_of(value):
            self._functions[name] = function
        else:
            self.variables.values[name] = self.expand(value, call.variables).bare
        return call.whole.mapped.slice(0, 0)

    def _variable(self, call: _MacroCall) -> MappedText:
        name = plain_value(self.expand(call.arguments[0], call.variables)).lower()
        value = call.variables.get(name)
        # A run may set what the project does not, so a default decides no condition.
        if value is None and len(call.arguments) > 1 and not call.variables.in_condition:
            value = self.expand(keyword_of(call.arguments[1])[1], call.variables).bare
        return filled_in(call.whole.mapped, f"'@{name}'" if value is None else value)

    def _evaluate(self, call: _MacroCall) -> MappedText:
        expression = self.expand(call.arguments[0], call.variables)
        try:
            return filled_in(call.whole.mapped, as_sql(constant_value(expression)))
        except NotConstantError:
            return _joined(["(", expression, ")"], call)

    def _sql(self, call: _MacroCall) -> MappedText:
        text = call.variables.filled(call.whole, plain_value(self.expand(call.arguments[0], call.variables)))
        return filled_in(call.whole.mapped, text)

    def _resolve_template(self, call: _MacroCall) -> MappedText:
        own = call.whole.standing_for(call.variables.get("this_model") or "").name()
        parts = zip(("table_name", "schema_name", "catalog_name"), map(as_sql, reversed(own)), strict=False)
        text = call.variables.with_parameters(dict(parts)).filled(call.whole, plain_value(call.arguments[0]))
        is_table = any(plain_value(keyword_of(mode)[1]).lower() == "table" for mode in call.arguments[1:])
        return filled_in(call.whole.mapped, as_name(text, call.whole) if is_table else as_sql(text))

    def _union(self, call: _MacroCall) -> MappedText:
        """`@UNION([condition,] ['all' | 'distinct',] table, ...)`, of which a false condition keeps the first table."""
        arguments, holds = call.arguments, True
        if re.search(r"[<>=]|\A(?:TRUE|FALSE)\Z", arguments[0].mask) and "(" not in arguments[0].mask[:6]:
            arguments, holds = arguments[1:], self._decide(arguments[0], call.variables)[0]
        tables, kind = self._expanded(arguments, call), "ALL"
        if tables and tables[0].mask.startswith("'"):
            tables, kind = tables[1:], plain_value(tables[0]).upper()
        return _joined(union(tables if holds else tables[:1], kind), call)


def _lambda_of(code: SqlText) -> _Lambda | None:
    start = _LAMBDA.match(code.mask)
    return _Lambda(re.findall(r"\w+", start[1].lower()), code.cut(start.end())) if start else None


def _joined(parts: Iterable[SqlText | str], call: _MacroCall) -> MappedText:
    """The macro's own text counts as written at its call."""
    place = call.whole.mapped
    texts = [filled_in(place, part) if isinstance(part, str) else part.mapped for part in parts]
    return MappedText.join([place.slice(0, 0), *texts], Shown.ACROSS_PIECES)


def _comma_list(items: Sequence[SqlText], call: _MacroCall) -> MappedText:
    parts: list[SqlText | str] = []
    for item in filter(None, items):
        parts += [", ", item] if parts else [item]
    return _joined(parts, call)
