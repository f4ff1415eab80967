"""Credentials in the XML of SSIS, where a value stands far from its name and a connection string is escaped."""

from __future__ import annotations

import html
import re
from collections.abc import Callable

from lineage_core.model.regexes import lazy_regex
from lineage_core.model.secrets.keys import Promise, promise_of
from lineage_core.model.secrets.scan import Scan

_SIGNATURE = lazy_regex(r"(?i)www\.microsoft\.com/sqlserver/|<DTSConfiguration\b")
_DECLARATION = lazy_regex(r"(?s)<(dts:variable|dts:packageparameter|ssis:parameter)[\s>].*?(?:</\1>|\Z)")
_NAME = lazy_regex(r'(?:objectname="|ssis:name="|name="objectname">)([^"<]*+)')
_SENSITIVE = lazy_regex(r'sensitive(?:="|">)(?:1|true)\b')
_VALUE = lazy_regex(r'(?:<dts:variablevalue\b|name="(?:parameter)?value")[^<>]*+>([^<]++)')
_EXPRESSION = lazy_regex(r'[^<>]*?:expression="&quot;((?:(?!&quot;)[^"])++)&quot;"')
_CONFIGURED = lazy_regex(
    r'path="[^"]*?\[([^"\[\]]++)\](?:\.properties\[value\]|\.value)?"[^<>]*+>\s*+<configuredvalue>([^<]++)'
)
_IN_CONNECTION_STRING = lazy_regex(r"""(?<=[;"])(?:password|pwd)=(?!&quot;|[{'])((?:&(?!quot;)#?\w++;|[^&;"<\n])++)""")
_ESCAPED_VALUE = lazy_regex(r'(?<==")[^"<&]*+&[^"<]*+|(?<=>)[^<>&]*+&[^<]*+')
_COMMAND = lazy_regex(r'(?i)\bexecutable="(?:[^"]*[\\/])?([^"\\/]*?)(?:\.exe)?"[^<>]*?\barguments="([^"]*+)"')
_CHARACTER = lazy_regex(r"(?s)&#?\w++;|.")
_MARKED = lazy_regex(r'(?:sensitive|encrypted)="(?:1|true)"[^<>]*+>\s*+([^<]++)')
_PASSWORD = lazy_regex(
    r"""\b(?:password|pwd)[ ]*+=[ ]*+
    (?: &quot; ((?:(?!&quot;)[^<"\n;]|;)++) &quot;(?=[;"<]) | ((?:&(?!quot;)\#?\w++;|[^&;"'<>{\s@?])++)(?=[;"<]) )""",
    re.VERBOSE,
)


def find_in_package(scan: Scan) -> None:
    """Mark what is declared sensitive, the values of variables that are named like a secret, and escaped passwords."""
    text = scan.lowered
    if not _is_package(text):
        return
    for declaration in _DECLARATION.finditer(text):
        name, value = _NAME.search(text, *declaration.span()), _VALUE.search(text, *declaration.span())
        if name and value:
            is_sensitive = _SENSITIVE.search(text, *declaration.span())
            promise = Promise.CERTAIN if is_sensitive else promise_of(scan.text[name.start(1) : name.end(1)])
            if promise:
                scan.value(*value.span(1), promise)
                if constant := _EXPRESSION.match(text, declaration.start() + 1):
                    scan.value(*constant.span(1), promise)
    for configured in _CONFIGURED.finditer(text):
        if promise := promise_of(scan.text[configured.start(1) : configured.end(1)]):
            scan.value(*configured.span(2), promise)
    scan.hidden += [password.span(1) for password in _IN_CONNECTION_STRING.finditer(text)]
    scan.hidden += [marked.span(1) for marked in _MARKED.finditer(text)]
    scan.hidden += [password.span(password.lastindex or 0) for password in _PASSWORD.finditer(text)]


def _is_package(text: str) -> bool:
    return _SIGNATURE.search(text) is not None


def find_escaped(text: str, find: Callable[[str], list[tuple[int, int]]]) -> list[tuple[int, int]]:
    """What `find` sees in the SQL and the commands of a package, once they are spelt as they are run."""
    if not _is_package(text):
        return []
    commands = [[command.span(1), command.span(2)] for command in _COMMAND.finditer(text)]
    values = [[value.span()] for value in _ESCAPED_VALUE.finditer(text)]
    characters: list[str] = []
    origins: list[tuple[int, int]] = []
    for parts in (*commands, *values):
        for start, end in parts:
            for written in _CHARACTER.finditer(text, start, end):
                characters.append(html.unescape(written[0])[:1] or " ")
                origins.append(written.span())
            characters.append(" ")
            origins.append((end, end))
        characters += "\n;\n"
        origins += [origins[-1]] * 3
    return [origin for start, end in find("".join(characters)) for origin in _joined(origins[start:end])]


def _joined(origins: list[tuple[int, int]]) -> list[tuple[int, int]]:
    ranges: list[tuple[int, int]] = []
    for start, end in origins:
        if ranges and ranges[-1][1] == start:
            start = ranges.pop()[0]
        ranges.append((start, end))
    return ranges
