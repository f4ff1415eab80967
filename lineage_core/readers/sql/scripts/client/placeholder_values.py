"""Placeholders, and the text that takes their place."""

from __future__ import annotations

from collections.abc import Mapping

from lineage_core.model import Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.wording import listed
from lineage_core.model.words import words_of
from lineage_core.readers.dialects import Dialect
from lineage_core.readers.placeholders import BETWEEN_HASHES, disguised
from lineage_core.readers.sql.scripts.affected import ANYWHERE, AffectedAssets
from lineage_core.readers.sql.scripts.client.gaps import ClientGaps

_EVERYWHERE = (
    r"\$\{[\w.:-]+\}|\$\([\w.-]+\)|\{\{-?\s*\.?[^\W\d](?s:.{0,4000}?)\}\}"
    r"|\{[^\W\d]\w*\}|<\?(?:php|=)(?s:.{0,20000}?)\?>|<%(?s:.{0,4000}?)%>"
)


_NAME = lazy_regex(r"""[$&:{(@#'"\s-]*(?:(?:hivevar|hiveconf|var|params)[:.])?([\w.-]*?\w)[-\s'")}.#]*""")
_LONGEST_VALUE = 10_000


def placeholder_pattern(dialect: Dialect, has_values: bool) -> str:
    """A regular expression for a placeholder, or for a block of PHP. `has_values` says that the settings give any."""
    kinds = [_EVERYWHERE]
    if dialect.client_variables:
        kinds.append(dialect.client_variables)
    # `@x` is usually a variable. Unless the settings may name it, it only counts before a dot, as in `@schema.orders`.
    at_sign = r"@(?<![\w@\"`']@)\w+"
    kinds.append(at_sign if has_values else rf"{at_sign}(?=\.\w)")
    if not dialect.hash_comments:
        kinds.append(BETWEEN_HASHES)
    return rf"(?=[${{&:@<#])(?:{'|'.join(kinds)})"


def _respaced(placeholder: str) -> str:
    """A Jinja expression in one spelling, so that two uses of it give the same name.

    >>> _respaced("{{-db}}")
    '{{ db }}'
    """
    return f"{{{{ {placeholder[2:-2].strip('-').strip()} }}}}" if placeholder.startswith("{{") else placeholder


class PlaceholderValues:
    """The values of a script's placeholders, from the settings and from the script's own definitions so far."""

    def __init__(self, given: Mapping[str, str], gaps: ClientGaps) -> None:
        self._given = {name.casefold(): value for name, value in given.items()}
        self._defined: dict[str, str] = {}
        self._gaps = gaps
        self._open_ifs: list[Span] = []
        self._has_run_code = False
        self._branches: list[dict[str, list[str | None]]] = []
        """For each open IF, by name: the value before it, and then those that its branches gave."""
        self._alternatives: dict[str, list[str]] = {}
        """For a name that the branches of an IF left in doubt, all the values that it may have."""

    def define(self, name: str, value: str) -> None:
        """Give a name a value. The settings still win, since they say how the script is really run."""
        if len(value) <= _LONGEST_VALUE:
            for given in self._branches:
                given.setdefault(name.casefold(), [self._defined.get(name.casefold())]).append(value)
            self.undefine(name)
            self._defined[name.casefold()] = value

    def undefine(self, name: str) -> None:
        """Forget a name's value, because it gets one that is only known at run time."""
        self._defined.pop(name.casefold(), None)
        self._alternatives.pop(name.casefold(), None)

    def branch(self, word: str, span: Span) -> None:
        """Follow an `if`, `elif`, `else` or `endif`. A name that the branches give different values is in doubt."""
        if word == "if":
            self._branches.append({})
            self._open_ifs.append(span)
        elif word == "endif" and self._branches:
            self._gaps.add_optional(self._open_ifs.pop(), span)
            for name, values in self._branches.pop().items():
                self._defined[name] = values[-1] or ""
                distinct = [value for value in dict.fromkeys(values) if value is not None]
                if len(distinct) > 1:
                    self._alternatives[name] = distinct
        elif self._branches:
            # The next branch starts from the values that held before the IF.
            self._defined |= {name: given[0] for name, given in self._branches[-1].items() if given[0] is not None}

    def _value(self, name: str, span: Span) -> str | None:
        key = name.casefold()
        if key in self._given:
            return self._given[key]
        if values := self._alternatives.get(key):
            message = f"{name} may be any of {listed(values)}, and only the last is read. `variables` can choose."
            chosen = self._defined.get(key, "")
            others = [value for value in values if value != chosen]
            self._gaps.add_in_template(message, span, AffectedAssets(words=words_of(" ".join(others))), chosen, others)
        return self._defined.get(key)

    def _known(self, placeholder: str, span: Span) -> str | None:
        """The text that a placeholder stands for, or None if that is not known."""
        name = _NAME.fullmatch(placeholder)
        value = self._value(name[1], span) if name else None
        return f"'{value}'" if value is not None and placeholder.startswith(":'") else value

    def fill_in_string(self, placeholder: str, span: Span) -> str:
        """The value of a placeholder inside a string, or the placeholder itself if it has none."""
        value = self._known(placeholder, span)
        return _respaced(placeholder) if value is None else value

    def fill(self, placeholder: str, span: Span, *, qualifies: bool, is_continued: bool = False) -> str:
        """The SQL for a placeholder. One with no value is disguised as a name that the parser accepts.

        `@x` is left as a variable unless it has a value or `qualifies` a table's name. The dot that ends SQL*Plus's
        `&x.` is kept only if the name `is_continued` behind it.
        """
        if placeholder.startswith("<?php"):
            self._report_php(span)
            return " "
        value = self._known(placeholder, span)
        if value is not None:
            return value
        if placeholder.startswith("@") and not qualifies:
            return placeholder
        written = placeholder if is_continued else placeholder.removesuffix(".")
        return disguised(" ".join(_respaced(written).split()))

    def _report_php(self, span: Span) -> None:
        """It may make any code. The gap concerns everything, so one is enough for a script."""
        if not self._has_run_code:
            self._has_run_code = True
            message = "The template's code is not run, so it may make more code than is read. Render it first."
            self._gaps.add("template-logic", message, span, ANYWHERE)
