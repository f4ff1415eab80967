"""The notes by which one file of a project finds another without opening them all."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from lineage_core.model import Settings
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dbt.layout import ProjectLayout
from lineage_core.readers.dbt.properties import Properties, properties_in
from lineage_core.readers.dialects.choice import marked_dialects
from lineage_core.readers.excerpts import excerpt_note
from lineage_core.readers.sql.routine_notes import DATA_FUNCTION, ROUTINE

PROJECT = "dbt project:"
MACRO = "dbt macro:"
MATERIALIZATION = "dbt materialization:"
SNAPSHOT = "dbt snapshot:"
SOURCE = "dbt source:"
OVERRIDES = "dbt overrides:"
DESCRIBED = "dbt described:"
SEMANTIC = "dbt semantic:"
DOCS = "dbt docs:"
DIALECT = "dbt dialect:"
CALLS = "dbt calls:"
CONFIGURES = "dbt configures:"
"""Each of these is followed by a name."""

NAMING = "dbt naming:"
"""Followed by the `configuring_part` of a model, if that names its table or its `event_time`."""
CONFIGURING_MACROS = "dbt macros that call config"
NAMING_KEYS = frozenset({"alias", "schema", "database", "target_schema", "target_database", "enabled"})
REACHES_OUT = "dbt project with folders outside it"

COMMENT = lazy_regex(r"\{#.*?(?:#\}|\Z)", re.DOTALL)
_DOCS_BLOCK = lazy_regex(r"\{%-?\s*docs\s+(\w+)\s*-?%\}(.*?)(?:\{%-?\s*enddocs\s*-?%\}|\Z)", re.DOTALL)
CONFIG_CALL = lazy_regex(r"(?<![\w.])config\s*(?:\.set\s*)?\(")
_DEFINITION = lazy_regex(r"\{%[-+]?\s*(macro|test|snapshot)\s+(\w+)")
_MATERIALIZATION = lazy_regex(r"\{%[-+]?\s*materialization\s+(\w+)")
_MACRO = lazy_regex(r"\{%[-+]?\s*macro\s+(\w+)(.*?)(?:endmacro|\Z)", re.DOTALL)
_CALL = lazy_regex(r"""(macro\s+)?\b(?:dispatch\s*\(\s*['"](\w+)|(\w++)\s*\()""")
_WHOLE_TAG = lazy_regex(
    r"""\{\{(?:[^'"{}]++|'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\{|\}(?!\}(?:[^}),\]]|\Z)))*+(?:\}\}|.*)"""
    r"""|\{%(?:[^'"%]++|'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%(?!\}))*+(?:%\}|.*)""",
    re.DOTALL,
)
"""A tag whose end cannot be told runs to the end of the file."""
_OPENING = lazy_regex(r"\{%[-+]?\s*(?:(?:if|for|call|filter|macro|raw|with|snapshot)\b|set\s[^=]*\Z)")
_CLOSING = lazy_regex(r"\{%[-+]?\s*end")
_NAMING_KEY = lazy_regex(r"(?:alias|schema|database|dataset|project|catalog|enabled|event_time)\b|\*\*|\(\s*\w+\s*[()]")
_TAG = lazy_regex(r"\{\{.*?(?:\}\}|\Z)|\{%.*?(?:%\}|\Z)", re.DOTALL)


def survey_template(text: str, settings: Settings) -> Iterator[str]:
    """The macros and snapshots that a SQL file defines, how it names its table, and the dialects that it may be in."""
    code = COMMENT.sub("", text)
    definitions = _DEFINITION.findall(code)
    for kind, name in definitions:
        yield {"macro": MACRO, "test": f"{MACRO}test_", "snapshot": SNAPSHOT}[kind] + name
    yield from (MATERIALIZATION + name for name in _MATERIALIZATION.findall(code))
    yield from _call_notes(code)
    if any(kind != "snapshot" for kind, _ in definitions):
        configuring = [macro[1] for macro in _MACRO.finditer(code) if _names_a_table(macro[2])]
        if configuring:
            yield CONFIGURING_MACROS
        yield from (CONFIGURES + name for name in configuring)
        return
    yield from _naming_notes(code)
    if not settings.dialect:
        yield from (DIALECT + dialect for dialect in marked_dialects(_TAG.sub(" x ", code)))


def _call_notes(code: str) -> list[str]:
    called = (call[2] or call[3] for tag in _TAG.findall(code) for call in _CALL.finditer(tag) if not call[1])
    return [CALLS + name for name in dict.fromkeys(called) if name not in ("config", "ref", "source", "var")]


def _names_a_table(macro: str) -> bool:
    call = CONFIG_CALL.search(macro)
    return bool(call and _NAMING_KEY.search(macro, call.start()))


def _naming_notes(code: str) -> Iterator[str]:
    """
    >>> list(_naming_notes("{{ config(alias='a') }} select 1")), list(_naming_notes("{{ config(tags='a') }}"))
    (["dbt naming:{{ config(alias='a') }}"], [])
    """
    part = configuring_part(code)
    call = CONFIG_CALL.search(part)
    if call and _NAMING_KEY.search(part, call.start()):
        yield NAMING + part


def configuring_part(template: str) -> str:
    """The tags up to the last call of `config`, and to the end of the blocks around that. The query is left out.

    >>> configuring_part("-- Net\\n{% if a %}{{ config(alias='a') }}{% endif %} select {{ b }}")
    "{% if a %}{{ config(alias='a') }}{% endif %}"
    """
    code = COMMENT.sub("", template)
    calls = [call.end() for call in CONFIG_CALL.finditer(code)]
    tags, depth = list(_WHOLE_TAG.finditer(code)) if calls else [], 0
    for tag in tags:
        if _OPENING.match(tag[0]):
            depth += 1
        elif _CLOSING.match(tag[0]):
            depth -= 1
        if depth == 0 and tag.end() > calls[-1]:
            return code[tags[0].start() : tag.end()]
    return code if calls else ""


def survey_properties(text: str, settings: Settings) -> Iterator[str]:
    """The project, sources, models and so on that a YAML file speaks of."""
    properties = properties_in(text)
    if isinstance(name := properties.document.get("name"), str):
        yield PROJECT + name
        if ProjectLayout.of(properties.document).reaches_out:
            yield REACHES_OUT
    yield from _entry_notes(properties)
    yield from map(excerpt_note, properties.excerpts.values())
    yield from _call_notes(text)


def _entry_notes(properties: Properties) -> Iterator[str]:
    yield from (f"{SOURCE}{source}.{table}" for source, table in properties.source_tables)
    yield from (f"{OVERRIDES}{package}.{source}" for package, source in properties.source_overrides)
    yield from dict.fromkeys(DESCRIBED + name for _, name in properties.entries)
    yield from (SNAPSHOT + name for name in properties.snapshots)
    for kind, name in properties.entries:
        if kind == "function":
            yield from (ROUTINE + name.lower(), DATA_FUNCTION + name.lower(), DATA_FUNCTION)
    yield from (SEMANTIC + name for name in properties.semantic)


def survey_docs(text: str, settings: Settings) -> Iterator[str]:
    """The blocks of a Markdown file."""
    for name, block in docs_in(text).items():
        yield from (DOCS + name, excerpt_note(docs_excerpt(name, block)))


def docs_excerpt(name: str, block: str) -> str:
    """What a description takes from a Markdown file."""
    return f"{name}\n{block}"


@lru_cache(maxsize=256)
def docs_in(text: str) -> Mapping[str, str]:
    """The text of each `docs` block, by its name."""
    return {block[1]: block[2].strip() for block in _DOCS_BLOCK.finditer(text)}
