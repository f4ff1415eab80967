"""Jinja templates that Python code renders itself. They are expanded in the sandbox of `readers.templates`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from lineage_core.model import Diagnostic, Severity, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.words import words_of
from lineage_core.readers import templates
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.python.classes import UserObject
from lineage_core.readers.python.containers import Dictionary, Items
from lineage_core.readers.python.libraries.protocol import HelperObject, Library, Methods
from lineage_core.readers.python.libraries.standard.files import PathValue, joined, text_of_file
from lineage_core.readers.python.sites import Invocation, Site
from lineage_core.readers.python.values import Constant, String, Unknown, Value, text_of

LIBRARY = Library()
_ENVIRONMENT, _TEMPLATE = Methods["_JinjaEnvironment"](), Methods["_JinjaTemplate"]()
_MOST_DEPTH = 12
_SQL_WORD = lazy_regex(
    r"(?is)\bselect\s.*\bfrom\s|\b(?:insert|merge|copy)\s+into\s|\bupdate\s.*\bset\s|\bcreate\s.*\btable\s"
)


def for_template(value: Value, label: str, site: Site, depth: int = 0) -> object:
    """A value as a template may use it."""
    if isinstance(value, Constant) and not value.presumed:
        return value.value
    if isinstance(value, String | PathValue) or (isinstance(value, Constant) and not isinstance(value.value, bool)):
        return site.as_string(value).mapped.text
    if isinstance(value, Items) and depth < _MOST_DEPTH:
        return [for_template(element, label, site, depth + 1) for element in value.values]
    if isinstance(value, Dictionary | UserObject) and depth < _MOST_DEPTH:
        entries = value.by_text() if isinstance(value, Dictionary) else value.attributes.variables()
        return {key: for_template(inner, f"{label}.{key}", site, depth + 1) for key, inner in entries.items()}
    return templates.Unknown(label)


class _JinjaEnvironment(HelperObject):
    methods, label = _ENVIRONMENT, "environment"

    def __init__(self, folders: Sequence[Value], site: Site) -> None:
        self._folders = folders
        self.shared_names = Dictionary(site, [])

    def load(self, name: Value, site: Site) -> Value:
        """A template's text."""
        texts = [text_of_file(joined([folder, name], site), site) for folder in self._folders]
        return next((text for text in texts if isinstance(text, String)), Unknown(text_of(name) or "template"))


class _JinjaTemplate(HelperObject):
    methods, label = _TEMPLATE, "template"

    def __init__(self, text: Value, environment: _JinjaEnvironment) -> None:
        self.text, self.environment = text, environment


@LIBRARY.function("jinja2.*.FileSystemLoader")
def _folder_loader(call: Invocation) -> Value:
    given = call.get(0, "searchpath") or Unknown("folder")
    return given if isinstance(given, Items) else call.site.items([given])


@LIBRARY.function("jinja2.*.PackageLoader")
def _package_loader(call: Invocation) -> Value:
    site = call.site
    return site.items([joined([Unknown("package"), call.get(1, "package_path") or site.string("templates")], site)])


@LIBRARY.function("jinja2.*.Environment", "jinja2.*.SandboxedEnvironment")
def _environment(call: Invocation) -> Value:
    return _JinjaEnvironment(call.site.each(call.get(None, "loader") or Unknown("folder")), call.site)


@_ENVIRONMENT.property("globals")
def _shared_names(environment: _JinjaEnvironment, site: Site) -> Value:
    return environment.shared_names


@LIBRARY.function("jinja2.*.Template")
def _template(call: Invocation) -> Value:
    return _JinjaTemplate(call.get(0, "source") or Unknown("template"), _JinjaEnvironment([], call.site))


@_ENVIRONMENT.method("from_string", "get_template")
def _template_of(environment: _JinjaEnvironment, call: Invocation) -> Value:
    given = call.get(0, "source", "name") or Unknown("template")
    return _JinjaTemplate(given if call.name == "from_string" else environment.load(given, call.site), environment)


@_TEMPLATE.method("render")
def _render(template: _JinjaTemplate, call: Invocation) -> Value:
    site, given, environment = call.site, call.get(0), template.environment
    if not isinstance(template.text, String):
        return template.text
    values: Mapping[str, Value] = {
        **environment.shared_names.by_text(),
        **(given.by_text() if isinstance(given, Dictionary) else {}),
        **call.keywords,
    }
    has_all = not call.is_open and (given is None or (isinstance(given, Dictionary) and given.is_exact))

    def find_template(name: str, span: Span) -> MappedText | None:
        text = environment.load(site.string(name), site)
        return text.mapped if isinstance(text, String) else None

    names = {name: for_template(value, name, site) for name, value in values.items()}
    text = template.text.mapped
    is_sql = _SQL_WORD.search(text.text) is not None
    variants = templates.expand(text, names, find_template=find_template, has_all_names=has_all, is_sql=is_sql)
    for gap in (gap for variant in variants for gap in variant.gaps if is_sql):
        words = words_of(template.text.text)
        site.run.facts.report(Diagnostic(gap.kind, Severity.WARNING, gap.message, gap.span, words=words))
    return site.any_of([Unknown("template") if variant.failed else String(variant.text) for variant in variants])
