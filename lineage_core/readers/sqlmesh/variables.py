"""What `@name` and `@{name}` stand for, as a value and as part of a name."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sqlmesh.sql_macros import quoted_name
from lineage_core.readers.sqlmesh.syntax import plain_value
from lineage_core.readers.templates import Unknown

_REFERENCE = lazy_regex(r"@\{(\w+)\}|(?<![^\W_])@(\w+)|@(\w+)")
"""The last form follows a letter, as Oracle's `orders@link` does."""


@dataclass(frozen=True)
class MacroVariables:
    """The variables at one place of a file. Names are in lower case, and values are SQL."""

    values: dict[str, str]
    varying: Collection[str] = ()
    """Another run may give them other values, so they decide no condition."""
    parameters: Mapping[str, str] = field(default_factory=dict)
    """Those of the lambdas around this place, which need no `@`."""
    in_condition: bool = False
    stated: Collection[str] = ()
    """Those that have the project's value, which a run may replace."""

    def get(self, name: str) -> str | None:
        """A variable's value, if that is known."""
        if name in self.parameters:
            return self.parameters[name]
        return None if self.in_condition and name in self.varying else self.values.get(name)

    def has_stated(self, code: str) -> bool:
        """Whether some code names a variable that has the project's value."""
        return any(word in self.stated for word in re.findall(r"(?:@\{?|@var\s*\(\s*')(\w+)\b(?!\s*\()", code.lower()))

    def with_parameters(self, parameters: Mapping[str, str]) -> MacroVariables:
        """The variables inside a lambda."""
        return replace(self, parameters={**self.parameters, **parameters})

    def filled(self, template: SqlText, text: str) -> str:
        """Part of `template`, with what each variable in it says. An unknown one becomes a placeholder."""

        def said(reference: re.Match[str]) -> str:
            name = reference[reference.lastindex or 1].lower()
            value = self.get(name)
            if value is None:
                return reference[0] if reference[3] else str(Unknown(name))
            return plain_value(template.standing_for(value))

        return _REFERENCE.sub(said, text)


def as_name(text: str, like: SqlText) -> str:
    """Text as a dotted name, with quotes around the parts that need them."""
    parts = text.split(".")
    return ".".join(p if re.fullmatch(r"[\w$@]*", p) or has_placeholder(p) else quoted_name(p, like) for p in parts)
