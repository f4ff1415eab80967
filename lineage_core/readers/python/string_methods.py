"""The methods of strings. Each keeps the places of the characters that it keeps."""

from __future__ import annotations

import re
from dataclasses import replace

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.placeholders import disguised
from lineage_core.readers.python.containers import Dictionary, Items
from lineage_core.readers.python.formatting import brace_formatted, concatenated, placed, substituted
from lineage_core.readers.python.libraries.protocol import Methods
from lineage_core.readers.python.operators import truth_value
from lineage_core.readers.python.sites import Invocation
from lineage_core.readers.python.values import Constant, String, Unknown, Value, integer_of, text_of

STRING_METHODS = Methods[String]()
_PLACEHOLDER = lazy_regex(f"{disguised('{')}.*?{disguised('}')}")


def _like(string: String, mapped: MappedText) -> String:
    return String(mapped, string.data, presumed=string.presumed)


def _part(string: String, start: int, end: int | None = None) -> String:
    return _like(string, string.mapped.slice(start, end))


def _searchable(string: String) -> str:
    """Its text with the placeholders blotted out, so that nothing is found in their names."""
    return _PLACEHOLDER.sub(lambda match: "\0" * len(match[0]), string.mapped.text)


@STRING_METHODS.method("format")
def _format(string: String, call: Invocation) -> Value:
    return brace_formatted(string, call)


@STRING_METHODS.method("format_map")
def _format_map(string: String, call: Invocation) -> Value:
    given = call.get(0)
    return brace_formatted(string, replace(call, keywords=given.by_text() if isinstance(given, Dictionary) else {}))


@STRING_METHODS.method("join")
def _join(separator: String, call: Invocation) -> Value:
    site, parts = call.site, list[Value]()
    code = site.activation.code
    place = code.mapped.slice(*code.range_of(site.node))
    for element in site.each(call.get(0) or Unknown()):
        if parts:
            parts.append(String(place.standing_for(separator.mapped.text), separator.data))
        parts.append(placed(element, place) if isinstance(element, String) else element)
    return concatenated(parts, site)


@STRING_METHODS.method("replace")
def _replace(string: String, call: Invocation) -> Value:
    old, new, most = call.text(0), call.get(1), integer_of(call.get(2, "count"))
    if not old or new is None:
        return call.not_followed(string)
    starts = [match.start() for match in re.finditer(re.escape(old), _searchable(string))]
    replaced = set(starts if most is None or most < 0 else starts[:most])

    def fill(match: re.Match[str], place: MappedText) -> Value:
        return placed(call.site.as_string(new), place) if match.start() in replaced else String(place)

    return substituted(string, re.compile(re.escape(old)), fill, call.site)


@STRING_METHODS.method("strip", "lstrip", "rstrip")
def _strip(string: String, call: Invocation) -> Value:
    text, characters = _searchable(string), call.text(0)
    start = 0 if call.name == "rstrip" else len(text) - len(text.lstrip(characters))
    end = len(text) if call.name == "lstrip" else len(text.rstrip(characters))
    return _part(string, start, max(start, end))


@STRING_METHODS.method("removeprefix", "removesuffix")
def _remove_end(string: String, call: Invocation) -> Value:
    text, end = _searchable(string), call.text(0)
    if end is None:
        return call.not_followed(string)
    if call.name == "removeprefix":
        return _part(string, len(end) if text.startswith(end) else 0)
    return _part(string, 0, len(text.removesuffix(end)))


@STRING_METHODS.method("lower", "upper", "casefold", "title", "capitalize", "swapcase")
def _change_case(string: String, call: Invocation) -> Value:
    before = _searchable(string)
    after: str = getattr(before, call.name)()
    if len(after) != len(before):
        return _like(string, string.mapped.standing_for(after)) if string.is_known else Unknown(data=string.data)
    text = "".join(old if new == "\0" else new for old, new in zip(string.mapped.text, after, strict=True))
    pieces, done = [], 0
    for piece in string.mapped.pieces:
        pieces.append(
            type(piece)(text[done : done + len(piece.text)], piece.origin, piece.start, piece.end, piece.verbatim)
        )
        done += len(piece.text)
    return _like(string, MappedText(pieces, string.mapped.shown))


@STRING_METHODS.method("split", "rsplit", "splitlines")
def _split(string: String, call: Invocation) -> Value:
    text, most = _searchable(string), integer_of(call.get(1, "maxsplit"))
    if call.name == "splitlines":
        parts = text.splitlines(bool(call.flag(0, "keepends")))
    elif call.get(0, "sep") and not call.text(0, "sep"):
        return call.not_followed(string)
    else:
        parts = getattr(text, call.name)(call.text(0, "sep"), -1 if most is None else most)
    strings, done, gap = [], 0, len(call.text(0, "sep") or "")
    for part in parts:
        start = text.find(part, done)
        strings.append(_part(string, start, start + len(part)))
        done = start + len(part) + gap
    # A placeholder may hold the separator too, unless that divides statements or lines.
    is_exact = string.is_known or call.name == "splitlines" or call.text(0, "sep") in (";", "\n")
    if not is_exact:
        return Unknown(data=string.data)
    return call.site.items(strings)


@STRING_METHODS.method("partition", "rpartition")
def _partition(string: String, call: Invocation) -> Value:
    separator = call.text(0)
    if not separator or not string.is_known:
        return call.not_followed(string)
    before, found, _ = getattr(string.text, call.name)(separator)
    first, second = len(before), len(before) + len(found)
    return call.site.items([_part(string, 0, first), _part(string, first, second), _part(string, second)], "tuple")


@STRING_METHODS.method("startswith", "endswith")
def _has_end(string: String, call: Invocation) -> Value:
    given = call.get(0)
    ends = [text_of(end) for end in given.values] if isinstance(given, Items) else [text_of(given)]
    known = tuple(end for end in ends if end is not None)
    if not string.presumed and len(known) == len(ends) and len(call.positional) == 1:
        text = _searchable(string)
        if getattr(text, call.name)(known):
            return truth_value(True)
        longest = max(map(len, known), default=0)
        if "\0" not in (text[:longest] if call.name == "startswith" else text[-longest:]):
            return truth_value(False)
    return Unknown("condition", string.data)


@STRING_METHODS.method("isdigit", "isnumeric", "isalpha", "isalnum", "isspace", "isupper", "islower", "isidentifier")
@STRING_METHODS.method("count", "find", "rfind", "index", "rindex", "zfill", "ljust", "rjust", "center")
def _computed(string: String, call: Invocation) -> Value:
    """Methods that are simply worked out where everything is known."""
    arguments = [text_of(given) if isinstance(given, String) else integer_of(given) for given in call.positional]
    is_small = all(isinstance(given, str) or (given is not None and given < 1_000) for given in arguments)
    if not string.is_known or not is_small:
        return Unknown(data=string.data)
    try:
        result = getattr(string.text, call.name)(*arguments)
    except (TypeError, ValueError):
        return Unknown()
    if isinstance(result, str):
        return _like(string, string.mapped.standing_for(result))
    return Constant(result, presumed=string.presumed)


@STRING_METHODS.method("encode", "decode", "expandtabs", "__str__")
def _same(string: String, call: Invocation) -> Value:
    return string
