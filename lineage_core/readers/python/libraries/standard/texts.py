"""Functions on text: `textwrap`, `string.Template`, plain uses of `re`, and `sqlparse`."""

from __future__ import annotations

import re

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.python.containers import Dictionary, data_within
from lineage_core.readers.python.formatting import formatted, substituted
from lineage_core.readers.python.libraries.protocol import HelperObject, Library, Methods
from lineage_core.readers.python.sites import Invocation
from lineage_core.readers.python.values import String, Unknown, Value

LIBRARY = Library()
_TEMPLATE = Methods["_DollarTemplate"]()
_DOLLAR = lazy_regex(r"\$(?:\$|(?P<bare>[_a-zA-Z]\w*)|\{(?P<braced>[_a-zA-Z]\w*)\})")


@LIBRARY.function("textwrap.dedent", "inspect.cleandoc")
def _dedent(call: Invocation) -> Value:
    """SQL means the same with its margin, and its lines stay whole that way. A one-line name must lose it."""
    string = call.string(0, "text") or call.site.placeholder(Unknown())
    if "\n" in string.text.strip():
        return string
    start = len(string.text) - len(string.text.lstrip(" \t"))
    return String(string.mapped.slice(start), string.data, presumed=string.presumed)


@LIBRARY.function("textwrap.indent", "sqlparse.format")
def _laid_out(call: Invocation) -> Value:
    return call.get(0, "text", "sql") or Unknown()


@LIBRARY.function("sqlparse.split")
def _statements(call: Invocation) -> Value:
    """A channel reads any number of statements, so the script can stay whole."""
    return call.site.items(call.positional[:1])


class _DollarTemplate(HelperObject):
    methods, label = _TEMPLATE, "template"

    def __init__(self, text: String) -> None:
        self.text = text


@LIBRARY.function("string.Template")
def _template(call: Invocation) -> Value:
    return _DollarTemplate(call.string(0, "template") or call.site.placeholder(Unknown()))


@_TEMPLATE.method("substitute", "safe_substitute")
def _substitute(template: _DollarTemplate, call: Invocation) -> Value:
    given = call.get(0)
    values = {**(given.by_text() if isinstance(given, Dictionary) else {}), **call.keywords}
    has_all = not call.is_open and (given is None or (isinstance(given, Dictionary) and given.is_exact))

    def fill(match: re.Match[str], place: MappedText) -> Value:
        name = match["bare"] or match["braced"]
        if name is None:
            return String(place.slice(1))
        if name not in values and has_all:
            return String(place)
        return formatted(values.get(name) or Unknown(name), "", "", place, call.site)

    return substituted(template.text, _DOLLAR, fill, call.site)


@LIBRARY.function("re.sub")
def _replace_pattern(call: Invocation) -> Value:
    """The user's pattern is never run, as it could take any time. Tidying spaces and comments leaves SQL alone."""
    pattern, new, string = call.text(0, "pattern"), call.text(1, "repl"), call.get(2, "string")
    only_tidies = pattern is not None and new is not None and not new.strip()
    is_about_layout = re.fullmatch(r"(?:\\[snrt]|[\s+*\[\]{},\d^$])+|\^?(?:\\s\*)?(?:--|/\\\*).*", pattern or "")
    if only_tidies and is_about_layout and isinstance(string, String) and " " in string.text.strip():
        return string
    return call.not_followed() if isinstance(string, String) and " " in string.text else _moves_no_data(call)


@LIBRARY.function("re.*", "textwrap.*", "inspect.*", "string.*")
def _moves_no_data(call: Invocation) -> Value:
    return Unknown(data=data_within(call.arguments))
