"""Putting strings together: `+`, f-strings, `format`, `%` and `string.Template`."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText, Shown
from lineage_core.readers.python.containers import Dictionary, Items, data_within
from lineage_core.readers.python.limits import LONGEST_STRING
from lineage_core.readers.python.sites import Invocation, Site
from lineage_core.readers.python.values import Constant, String, Unknown, Value, data_of

_BRACES = lazy_regex(
    r"\{\{|\}\}|\{(?P<field>[^{}!:]*+)(?:!(?P<conversion>[rsa]))?(?::(?P<spec>(?:[^{}]|\{[^{}]*+\})*+))?\}"
)
_ACCESSOR = lazy_regex(r"\.(\w+)|\[([^]]*)\]")
_PERCENT = lazy_regex(r"%%|%(?:\((?P<field>[^()]*)\))?(?P<spec>[-+ #0]?\d*(?:\.\d+)?)(?P<type>[sdifrgxae])")
_CHARACTERS_IN_A_STEP = 2_000
_WIDE = lazy_regex(r"\d{4}")
_SPACE = lazy_regex(r"\s")


def concatenated(parts: Sequence[Value], site: Site) -> Value:
    """Strings in a row. Each part is a string, or a choice of strings."""

    def join(*chosen: Value) -> Value:
        strings = [site.as_string(part) for part in chosen]
        if sum(len(string.mapped.text) for string in strings) > LONGEST_STRING:
            return Unknown(data=data_of(strings))
        if not strings:
            return site.string("")
        mapped = MappedText.join([string.mapped for string in strings], Shown.ACROSS_PIECES)
        site.run.steps_left -= len(mapped.text) // _CHARACTERS_IN_A_STEP
        return String(mapped, data_of(strings), presumed=any(string.presumed for string in strings))

    return site.run.spread(parts, site, join)


def placed(string: String, place: MappedText) -> String:
    """A string that is put into another. A name counts as written where it is put, and longer code where it was."""
    if _SPACE.search(string.mapped.text):
        return string
    return String(place.standing_for(string.mapped.text), string.data, presumed=string.presumed)


def formatted(value: Value, conversion: str, spec: str | None, place: MappedText, site: Site) -> Value:
    """The text of one field, such as `{value!r:>10}`, that is written at `place`. `spec` is None if it is unknown."""

    def text(chosen: Value) -> Value:
        if spec is None:
            return placed(site.placeholder(chosen), place)
        string = _represented(chosen, site) if conversion in ("r", "a") else plain_text(chosen, site)
        if spec and string.is_known and not _WIDE.search(spec):
            with suppress(ValueError, TypeError, OverflowError):
                plain = chosen.value if isinstance(chosen, Constant) and not conversion else string.text
                return String(place.standing_for(format(plain, spec)), presumed=string.presumed)
        return placed(string, place)

    return site.run.spread([value], site, text)


def plain_text(value: Value, site: Site) -> String:
    """What `str(value)` gives. A tuple has its brackets, since code writes `IN {ids}`."""
    if not isinstance(value, Items) or any(isinstance(element, Items | Dictionary) for element in value.values):
        return site.as_string(value)
    opening, closing = {"list": ("[", "]"), "tuple": ("(", ")"), "set": ("{", "}")}[value.kind]
    elements = ", ".join(_represented(element, site).mapped.text for element in value.values)
    return String(site.string(f"{opening}{elements}{closing}").mapped, data_within([value]))


def _represented(value: Value, site: Site) -> String:
    string = plain_text(value, site)
    if not isinstance(value, String):
        return string
    return String(site.string(f"'{string.mapped.text}'").mapped, string.data, presumed=string.presumed)


def substituted(
    template: String, pattern: re.Pattern[str], fill: Callable[[re.Match[str], MappedText], Value], site: Site
) -> Value:
    """A template with each match of a pattern replaced. `fill` is given the match and its place."""
    mapped, parts, done = template.mapped, list[Value](), 0
    for match in pattern.finditer(mapped.text):
        parts += String(mapped.slice(done, match.start())), fill(match, mapped.slice(*match.span()))
        done = match.end()
    return concatenated([*parts, String(mapped.slice(done), template.data, presumed=template.presumed)], site)


def brace_formatted(template: String, call: Invocation) -> Value:
    """`template.format(...)`."""
    site, automatic = call.site, iter(range(len(template.text)))

    def fill(match: re.Match[str], place: MappedText) -> Value:
        if match["field"] is None:
            return String(place.slice(0, 1))
        first = re.split(r"[.[]", match["field"])[0] or str(next(automatic))
        if first.isdecimal():
            value = call.positional[int(first)] if int(first) < len(call.positional) else Unknown()
        else:
            value = call.keywords.get(first) or Unknown(first)
        for attribute, key in _ACCESSOR.findall(match["field"]):
            if attribute:
                value = site.attribute(value, attribute)
            else:
                value = site.item(value, Constant(int(key)) if key.isdecimal() else site.string(key))
        if not first.isdecimal():
            value = value.assigned(first, site) if isinstance(value, Unknown) else value
        return formatted(value, match["conversion"] or "", match["spec"] or "", place, site)

    return substituted(template, _BRACES, fill, site)


def percent_formatted(template: String, given: Value, site: Site) -> Value:
    """`template % given`."""
    is_tuple = isinstance(given, Items) and given.kind == "tuple"
    values = iter(site.each(given) if is_tuple else [given])

    def fill(match: re.Match[str], place: MappedText) -> Value:
        if match["type"] is None:
            return String(place.slice(0, 1))
        if match["field"] is None:
            value = next(values, Unknown(data=given.data))
        else:
            value = site.item(given, site.string(match["field"]))
        spec = match["spec"] + match["type"].replace("i", "d") if match["type"] not in "sra" else ""
        return formatted(value, match["type"] if match["type"] in "ra" else "", spec, place, site)

    return substituted(template, _PERCENT, fill, site)
