"""Tells template tags from SQL that only looks like them. It is quick, and loads no template engine."""

from __future__ import annotations

import re
from enum import Enum, auto

from lineage_core.model.regexes import lazy_regex

_STRINGS = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_TAG_OR_LOOKALIKE = lazy_regex(
    rf"""(?P<lookalike>
        '\{{\{{++(?:[^{{}}()'|]*+\}}(?!\}})|[^{{}}()'|\[,]*+,[^{{}}()'|]*+\}})  # An array: '{{{{1,2}},{{3,4}}}}'
        |\{{%(?![-+]?\s*+[a-z])  # A pattern: LIKE '{{%}}'
        |(?<=')\{{\#(?![^'\n]*\#\}})
    )
    |\{{\#.*?(?:\#\}}|\Z)
    |\{{\{{(?:{_STRINGS}|(?!\}}\}}).)*+
    |\{{%(?:{_STRINGS}|(?!%\}}).)*+""",
    re.DOTALL | re.VERBOSE,
)
_GO_ACTION = lazy_regex(
    r"""\{\{(?:-\s)?\s*+(?:
        (?:if|range|with|define|block|template)\s++[.$"(a-z]
        |/\*|\$\w|[a-z]\w*\s++[.$]\w|\.[\w.]++\s*+\|
    )""",
    re.VERBOSE,
)
_JINJA_OR_SQL = lazy_regex(
    r"""\{\{[-+]?(?:(?!\sif\s)[\w\s.:-]){1,200}+\}\}  # A bare placeholder. Query tools allow `{{ start date }}`.
    |(?P<logic>\{%[-+]?\s*+[a-z]|\{\#|\{\{)
    |--(?:(?!\{%).)*+|/\*(?:(?!\{%|\*/)(?s:.))*+  # Comments, up to any tag that hides from SQL tools in one.
    |(?P<string>'[^'\n]*+')""",
    re.VERBOSE,
)
_LOGIC_IN_STRING = lazy_regex(r"\{\{-?\s*+(?:ref|source|var|env_var)\s*+\(")


class TemplateLanguage(Enum):
    """What a template is written in."""

    JINJA = auto()
    GO = auto()


def without_lookalikes(text: str) -> str:
    """The text at the same offsets, with other brackets for the braces that open no tag.

    >>> without_lookalikes("SELECT '{{1,2},{3,4}}', '{{ day }}' WHERE j LIKE '{%}'")
    "SELECT '[[1,2},{3,4}}', '{{ day }}' WHERE j LIKE '[%}'"
    """
    return _TAG_OR_LOOKALIKE.sub(lambda found: found[0].replace("{", "[") if found["lookalike"] else found[0], text)


def template_language(sql: str) -> TemplateLanguage | None:
    """The language of SQL that has to be expanded. Bare placeholders need none, nor do templates stored in strings.

    >>> template_language("SELECT {{ total('a') }}").name, template_language("{{if .full}}DROP TABLE t{{end}}").name
    ('JINJA', 'GO')
    >>> template_language("INSERT INTO {{ db }}.mails VALUES ('Dear {% if name %}{{ name | title }}{% endif %}')")
    """
    if not re.search(r"\{[{%#]", sql):
        return None
    for found in _JINJA_OR_SQL.finditer(without_lookalikes(sql)):
        if found["logic"] or _GO_ACTION.match(found[0]) or _LOGIC_IN_STRING.search(found["string"] or ""):
            return TemplateLanguage.GO if _GO_ACTION.search(sql) else TemplateLanguage.JINJA
    return None
