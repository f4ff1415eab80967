"""Fills a cell's SQL with what its kernel would put there first: widgets, Spark's settings and Python's variables."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import Edit, MappedText, Shown
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.python.code import UNPARSABLE, PythonCode
from lineage_core.readers.python.libraries.notebook_utilities import NotebookContext, widget_placeholder
from lineage_core.readers.python.libraries.spark.objects import spark_session
from lineage_core.readers.python.sites import Site
from lineage_core.readers.python.values import String, Unknown, Value, data_of

_PASSED_OVER = r"""--[^\n]*+|/\*(?s:.*?)\*/"""
_STRING = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_SUBSTITUTED = r"\$\{(?:(?:hivevar|hiveconf|spark):)?(?P<braced>[\w.-]+)\}|(?<![$:])\$(?P<bare>[A-Za-z_]\w*)(?!\$)"
_WIDGET = lazy_regex(
    rf"""{_PASSED_OVER}|{_SUBSTITUTED}|(?i:getArgument)\(\s*['"](?P<argument>\w+)['"][^()]*\)"""
    rf"""|(?P<string>{_STRING})|(?<![\w:\])`'"]):(?P<marker>[A-Za-z_]\w*)"""
)
_JOINED = rf"\s*(?:{_STRING})(?:\s*(?:\|\||,)\s*(?:{_STRING}))*+\s*"
_IDENTIFIER = lazy_regex(rf"(?i)\bidentifier\s*\((?:{_JOINED}|\s*concat\s*\({_JOINED}\)\s*)\)")
_IN_STRING = lazy_regex(_SUBSTITUTED)
_DEFINITION = lazy_regex(
    rf"""(?im){_PASSED_OVER}|(?:\A|(?<=;)|^)\s*+(?:
    (?P<widget>CREATE\s+WIDGET\s+\w+\s+`?(?P<name>\w+)`?\s+DEFAULT\s+(?P<default>{_STRING}))
    |(?P<removal>REMOVE\s+WIDGET\s+\w+))""".replace("\n    ", "")
)
_SETTING = lazy_regex(
    r"(?i)(?:\A|(?<=;))(?:\s++|--[^\n]*+)*+SET\s+(?:hivevar:)?(?P<name>[\w.]+)\s*=\s*(?P<value>[^;\n]*)"
)
_EXPANDED = lazy_regex(
    r"\{\{\s*(?P<double>[^{}\n]+?)\s*\}\}|\{(?P<single>[A-Za-z_][^{}\n]*)\}|\$(?P<name>[A-Za-z_]\w*)"
)


def with_widgets(code: MappedText, site: Site) -> String:
    """The SQL of Databricks or Fabric. A parameter of which nothing is known stays as a placeholder."""
    code = _take_definitions(code, site)
    own = {found["name"]: code.slice(*found.span("value")) for found in _SETTING.finditer(code.text)}
    for name, value in own.items():
        filled = String(value.slice(0, len(value.text.rstrip())).edit(_widget_edits(value.text.rstrip(), site)))
        spark_session(site).settings[name] = filled.assigned(name.rpartition(".")[2], site)
    code = code.edit(list(_widget_edits(code.text, site)), Shown.ACROSS_PIECES)
    return String(code.edit(_partly_known_names(code.text), Shown.ACROSS_PIECES))


def _partly_known_names(text: str) -> Iterator[Edit]:
    """`IDENTIFIER(:catalog || '.sales.orders')` is the name `{catalog}.sales.orders`, whatever the catalog is."""
    for clause in _IDENTIFIER.finditer(text):
        name = "".join(string[1:-1] for string in re.findall(_STRING, clause[0]))
        if has_placeholder(name):
            yield *clause.span(), name


def _take_definitions(code: MappedText, site: Site) -> MappedText:
    """`CREATE WIDGET` is for the notebook, and never reaches the engine."""
    widgets, edits = NotebookContext.of(site.run).widgets, list[Edit]()
    for found in _DEFINITION.finditer(code.text) if "widget" in code.text.lower() else ():
        if found["widget"]:
            default = code.slice(found.start("default") + 1, found.end("default") - 1)
            widgets.define(found["name"], String(default), site)
        elif found["removal"]:
            edits.append((*found.span("removal"), ""))
    return code.edit(edits)


def _widget_edits(text: str, site: Site) -> Iterator[Edit]:
    for found in _WIDGET.finditer(text):
        if found["string"]:
            for inner in _IN_STRING.finditer(text, *found.span()):
                value = _parameter(inner["braced"] or inner["bare"], site)
                if value is not None:
                    yield *inner.span(), value
        elif name := found["braced"] or found["bare"]:
            value = _parameter(name, site)
            yield *found.span(), widget_placeholder(name) if value is None else value
        elif name := found["argument"] or found["marker"]:
            value = _parameter(name, site)
            if value is not None or found["argument"] or _is_in_identifier(text, found.start()):
                yield *found.span(), "'{}'".format((value or widget_placeholder(name)).replace("'", "\\'"))


def _is_in_identifier(text: str, offset: int) -> bool:
    return re.search(r"(?i)\bidentifier\s*\((?:concat\s*\()?[^()]*\Z", text[max(0, offset - 200) : offset]) is not None


def _parameter(name: str, site: Site) -> str | None:
    """The text of a widget or of one of Spark's settings, if it is known."""
    widgets = NotebookContext.of(site.run).widgets
    value = None if widgets.has(name) else spark_session(site).settings.get(name)
    value = value or widgets.value(name, site)
    return None if isinstance(value, Unknown) else site.as_string(value).mapped.text


def with_variables(code: MappedText, site: Site) -> Value:
    """Text as IPython and its SQL magics expand it: `{{x}}`, `{x}` and `$x` are Python's, if it has such a variable."""
    found = [(match, value) for match in _EXPANDED.finditer(code.text) if (value := _expanded(match, code, site))]

    def filled(*values: Value) -> Value:
        strings = [site.as_string(value) for value in values]
        parts, done = list[MappedText](), 0
        for (match, _), string in zip(found, strings, strict=True):
            parts += code.slice(done, match.start()), code.standing_for(string.mapped.text, *match.span())
            done = match.end()
        return String(MappedText.join([*parts, code.slice(done)], Shown.ACROSS_PIECES), data_of(strings))

    values = [value for _, value in found]
    return site.run.spread(values, site, filled)


def _expanded(match: re.Match[str], code: MappedText, site: Site) -> Value | None:
    group = match.lastgroup or "name"
    first = re.match(r"\w+", match[group])
    if first is None or site.variable(first[0]) is None:
        is_parameter = group == "double" or (group == "single" and match[group].isidentifier())
        return Unknown(match[group]) if is_parameter else None
    try:
        expression = PythonCode(code.slice(*match.span(group)), site.activation.code.source)
    except UNPARSABLE:
        return None
    statement = expression.tree.body[0]
    if not isinstance(statement, ast.Expr):
        return None
    return site.run.evaluate(statement.value, replace(site.activation, code=expression, statement=statement))
