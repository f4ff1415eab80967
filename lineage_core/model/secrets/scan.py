"""The state of one search for credentials in one text."""

from __future__ import annotations

import re
from functools import cached_property

from lineage_core.model.regexes import lazy_regex
from lineage_core.model.secrets.keys import Promise, is_credential
from lineage_core.model.secrets.literals import literal_at

_REFERENCE = lazy_regex(
    r"""&&?([a-z_]\w*+)\.? | \$[({]([\w:.]++)[)}] | \$([a-z_]\w*+) | %([a-z_]\w*+)% | %\((\w++)\)s
    | %(?:superq|unquote)\(&?(\w++)\) | \{\{\ *+([\w.]++)\ *+\}\} | \{([a-z_]\w*+)\}""",
    re.IGNORECASE | re.VERBOSE,
)
_TEMPLATE = lazy_regex(r"\$?\{\{[^{},|]*+\}\}|\$\([\w-]+ [^()]*+\)")
"""One with a comma or a filter may hold a default."""
_COULD_BE_A_PASSWORD = lazy_regex(r"(?<=')[&$%]\w|[%{][A-Za-z_]*+\d|\$[a-z]")
_SCHEME = lazy_regex(r"(?:bearer|basic|token) (?=\S)")
_VARIABLE = lazy_regex(r"""(?:[@:]|@@)?['"]?([A-Za-z_]\w*+)""")
_WRAPPED = lazy_regex(r"[(\\][ \t]*+\r?\n\s*+")
"""A formatter moves a long value to the next line, after a bracket or a backslash."""
_NEXT_LINE = lazy_regex(r"[ \t\\]*+\r?\n[ \t]++")
_JOINED = lazy_regex(r"""\s*+(?:\|\||\+)\s*+""")
_SPLICED = lazy_regex(r"'*+\s*+(?:\|\||\+)\s*+@?(\w++)\s*+(?:\|\||\+)\s*+'*+")
"""In `'f(''' + @k + ''')'`, what seems to be quoted is a variable between two strings."""
_LINE_LOOKED_BACK = 400


class Scan:
    """Rules add to `hidden` what they find, and to `leads` the variables that they see a credential come from."""

    def __init__(self, text: str) -> None:
        self.text = text
        # Rules match this copy, which has the same offsets: `str.lower` would change the length of some letters.
        self.lowered = text.encode("ascii", "replace").lower().decode()
        self.hidden: list[tuple[int, int]] = []
        self.leads: list[tuple[str, int]] = []
        """Each is a variable's name in lower case, and where it is used."""
        self.followed: set[tuple[str, str]] = set()
        """The variables and parameters whose values have been looked for, each after its place in a routine, if any."""

    @cached_property
    def client_variables(self) -> frozenset[str]:
        """The names that psql's `\\set` gives a value."""
        return frozenset(re.findall(r"\\set[ \t]++(\w++)", self.lowered))

    def value(self, start: int, end: int, promise: Promise = Promise.CERTAIN) -> None:
        """Hide text that stands where a credential does, unless it only says where that comes from, as `&pw` does."""
        scheme = _SCHEME.match(self.lowered, start, end)
        start = scheme.end() if scheme else start
        value = self.text[start:end]
        if _TEMPLATE.fullmatch(value):
            return
        spliced = _SPLICED.fullmatch(value)
        if spliced:
            self.follow(spliced[1], start)
            return
        references = list(_REFERENCE.finditer(value))
        rest = _REFERENCE.sub("", value)
        # In "&root/key.json", the variable is a folder.
        if promise >= Promise.LIKELY and "/" not in rest:
            for reference in references:
                self.follow(reference[reference.lastindex or 0], start)
        only_refers = references and not rest.strip(" :'\"") and not _COULD_BE_A_PASSWORD.match(self.text, start)
        if not only_refers and is_credential(value, promise):
            self.hidden.append((start, end))

    def literal(self, position: int, promise: Promise = Promise.CERTAIN) -> int | None:
        """Hide the quoted value here, and any that are joined to it. Returns where they end; None if there is none."""
        end = None
        if wrapped := _WRAPPED.match(self.text, position):
            position = wrapped.end()
        while found := literal_at(self.text, position):
            self.value(found.start, found.end, promise)
            end = found.after
            joined = _JOINED.match(self.text, end) or (_NEXT_LINE.match(self.text, end) if wrapped else None)
            if joined is None:
                break
            position = joined.end()
        return end

    def expression(self, position: int, promise: Promise = Promise.CERTAIN) -> int:
        """As `literal`, where a word without quotes is a variable. Returns how far it has read."""
        variable = _VARIABLE.match(self.text, position)
        end = self.literal(position, promise)
        if end is not None:
            return end
        reference = _REFERENCE.match(self.text, position)
        if reference:
            self.value(*reference.span(), promise)
        elif variable and promise >= Promise.LIKELY:
            self.follow(variable[1], position)
        return position

    def follow(self, variable: str, position: int) -> None:
        """Note that a variable is used as a credential here, so that its values are looked for later."""
        self.leads.append((re.split(r"[:.]", variable.lower())[-1], position))

    def line_before(self, position: int) -> str:
        """In lower case, and only its end if it is long."""
        return self.lowered[max(position - _LINE_LOOKED_BACK, 0) : position].rpartition("\n")[2]

    def open_quote(self, position: int) -> str:
        """The quote of a string that starts on this line and is still open here, if there is one."""
        line = self.line_before(position)
        return next((quote for quote in "'\"" if line.count(quote) % 2), "")
