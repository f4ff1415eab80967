"""The names that dbt gives a template. What a template does besides making text is kept as notes of its variant."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

from lineage_core.model import Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dbt.adapter import adapter_names
from lineage_core.readers.dbt.configs import SQL_HEADER, TEMPLATE_KEYS, as_items, config_key, hook_text, merged
from lineage_core.readers.dbt.constant_names import BUILTINS, FILTERS, Raised
from lineage_core.readers.dbt.environment import DbtEnvironment
from lineage_core.readers.dbt.known_macros import PACKAGES, KnownMacros
from lineage_core.readers.dbt.nodes import DbtNode
from lineage_core.readers.dbt.relations import DbtRelation
from lineage_core.readers.mapped_text import MappedText, Shown
from lineage_core.readers.placeholders import disguised
from lineage_core.readers.target_place import TARGET_DATABASE, TARGET_SCHEMA
from lineage_core.readers.templates import (
    Names,
    TemplateBlock,
    TemplateMacro,
    Unknown,
    Variant,
    current_rendering,
    expand,
    is_unknown,
)
from lineage_core.readers.templates.assumptions import Basis
from lineage_core.readers.templates.tracing import mapped

_QUERY = lazy_regex(r"(?is)(?:\s|\(|--[^\n]*+|/\*.*?\*/)*+(?:select|with|show|desc|describe|from|values|call|list)\b")
_TARGET_SYNONYMS = {"dataset": "schema", "project": "database", "dbname": "database", "catalog": "database"}
_NO_DEFAULT = object()

RESULT_OF_A_QUERY = "What the warehouse answers to this query is only known when dbt runs."


class Dependency(NamedTuple):
    """A note of a call of `ref` or `source`."""

    relation: DbtRelation
    span: Span
    missing: str = ""
    """The name that was asked for, if the project has no such model."""


class Configured(NamedTuple):
    """A note of a call of `config`."""

    config: dict[str, Any]


class Executed(NamedTuple):
    """A note of SQL that the template sends to the warehouse itself."""

    sql: MappedText


class ForAnyAdapter(NamedTuple):
    """A note that the template asks for `target.type`, which is not known. Its variants may differ in dialect."""


_Note = TypeVar("_Note")


def notes_of(variant: Variant, kind: type[_Note]) -> list[_Note]:
    """A variant's notes of one kind, in order."""
    return [note for note in variant.notes if isinstance(note, kind)]


class _TargetPlace(Unknown):
    """`target.schema` or `target.database`."""

    def __init__(self, label: str, stand_in: str) -> None:
        super().__init__(label)
        self._stand_in = stand_in

    def __str__(self) -> str:
        return disguised(self._stand_in)


class DbtContext(Mapping[str, Any]):
    """The names of one node's templates. Each is worked out when it is first used.

    `extra` has names that come before all others. With `parsing`, `execute` is false and `ref` looks nothing up, as
    when dbt parses a file for its config.
    """

    def __init__(
        self,
        environment: DbtEnvironment,
        node: DbtNode,
        this: DbtRelation | None = None,
        *,
        extra: Mapping[str, object] | None = None,
        dialect: str = "",
        parsing: bool = False,
    ) -> None:
        self.environment, self._node, self._parsing = environment, node, parsing
        self._dialect = dialect
        self._this = this or DbtRelation.named((node.name,))
        self._found: dict[str, object] = dict(extra or {})
        self._given = {"target.name": "prod", **environment.given} if parsing else environment.given
        self._foreign_macros: set[str] = set()
        self.known = KnownMacros(self)

    def expand(self, template: MappedText, *, is_query: bool = False) -> list[Variant]:
        """The variants of a template. One that stops dbt with an error is left out, unless they all do."""
        while True:
            variants = expand(template, self.find, filters=FILTERS, has_all_names=True, is_sql=is_query)
            if not self.known.learned_more():
                break
        # A package's macros have branches for other projects, whose words are not this one's columns.
        skipped = tuple(
            branch._replace(code="") if branch.template in self._foreign_macros else branch
            for branch in variants[0].skipped
        )
        kept = [variant for variant in variants if not notes_of(variant, Raised)] or variants
        return [variant._replace(skipped=skipped) for variant in kept]

    def rendered(self, value: Any) -> Any:
        """A value from a YAML file, with any template in it expanded. Where that fails, it is left as it is."""
        if not isinstance(value, str) or ("{{" not in value and "{%" not in value):
            return value
        variant = self.expand(MappedText.at(Span(1, 1), value))[0]
        return disguised(value) if variant.failed else variant.text.text.strip()

    def find(self, name: str) -> object:
        """The value of a name, or None. As in dbt, a project's macro comes before a function of the same name."""
        if name not in self._found:
            found = self.written_macro("", name)
            if found is None:
                found = self._builtin(name)
            if found is None and (name in PACKAGES or self.environment.has_package(name)):
                found = Names(name, partial(self.macro, name))
            self._found[name] = found
        return self._found[name]

    def macro(self, package: str, name: str) -> object:
        """A package's macro, or our own stand-in for it, or None."""
        own = None if self.known.replaces(package, name) else self.written_macro(package, name)
        return own or (self._builtin(name) if package == "dbt" else self.known.find(package, name))

    def __getitem__(self, name: str) -> Any:
        found = self.find(name)
        if found is None:
            raise KeyError(name)
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(self._own)

    def __len__(self) -> int:
        return len(self._own)

    def written_macro(self, package: str, name: str) -> object:
        """A macro that some file defines, or None. With no package, the one that a plain name means."""
        found = self.environment.macro(package, name)
        if found is None:
            return None
        home, block = found
        if self.known.replaces(home, name):
            return self.known.find(home, name)
        is_foreign = home not in (self._node.package, self.environment.root_package)
        if is_foreign:
            self._foreign_macros.add(block.whole.text)
        return TemplateMacro(block, partial(self._sibling, home) if is_foreign else None)

    def _sibling(self, package: str, name: str) -> object:
        """A package's macros may call each other by their plain names."""
        return None if self.find(name) is not None else self.written_macro(package, name)

    def _builtin(self, name: str) -> object:
        found = self._own.get(name, BUILTINS.get(name))
        return self.known.find("dbt", name) if found is None else found

    @cached_property
    def _own(self) -> dict[str, object]:
        this = self._this
        return {
            "ref": self._ref,
            "source": self._source,
            "function": lambda *names: f"{DbtRelation.named((str(names[-1]),))}",
            "this": this,
            "database": this.database or self._target("database"),
            "schema": this.schema,
            "var": _Variables(self._variable, self._has_variable),
            "env_var": self._environment_variable,
            "config": _Config(self._node.config),
            "model": Names("model", self._of_model),
            "target": Names("target", self._target),
            "project_name": self.environment.root_package,
            "execute": not self._parsing,
            "adapter": adapter_names(self, self._given.get("target.type") or self._dialect),
            "builtins": Names("builtins", self._builtin),
            "context": _Context(self.find),
            "graph": Names("graph", self._graph),
            "render": _rendered_in_place,
            "run_query": _run_query,
            "statement": _statement,
            "load_result": _load_result,
            "set_sql_header": lambda config, caller: config(**{SQL_HEADER: caller()}),
        }

    def _graph(self, section: str) -> object:
        if section == "get":
            return lambda name, default=None: self._graph(name)
        found = {} if self._parsing else self.environment.graph(section)
        return current_rendering().unknown_result(f"graph.{section}") if found is None else found

    def _target(self, key: str) -> object:
        key = _TARGET_SYNONYMS.get(key, key)
        if key == "get":
            return lambda name, default=None: self._target(name)
        label = f"target.{key}"
        if label in self._given:
            return self._given[label]
        if key == "type":
            current_rendering().note(ForAnyAdapter())
        stand_in = {"schema": TARGET_SCHEMA, "database": TARGET_DATABASE}.get(key)
        return _TargetPlace(label, stand_in) if stand_in else Unknown(label)

    def _of_model(self, key: str) -> object:
        if key == "get":
            return lambda name, default=None: self._model.get(name, default)
        return self._model.get(key, Unknown(f"model.{key}"))

    @cached_property
    def _model(self) -> dict[str, object]:
        this = self._this
        return node_fields(self._node) | {"database": this.database, "schema": this.schema, "alias": this.identifier}

    def _ref(self, *names: object, version: object = None, v: object = None, **keywords: object) -> DbtRelation:
        *package, name = map(str, names or [keywords.get("model_name") or keywords["name"]])
        if self._parsing:
            return DbtRelation.named((name,))
        wanted = version if v is None else v
        found = self.environment.ref("".join(package), name, "" if wanted is None else str(wanted))
        # Another project's model is surely not this project's model of the same name.
        stand_in = DbtRelation.named((disguised(f"{{{package[0]}}}"), name) if package else (name,))
        current_rendering().note(Dependency(found or stand_in, current_rendering().span, "" if found else name))
        return found or stand_in

    def _source(self, source_name: object, table_name: object) -> DbtRelation:
        found = None if self._parsing else self.environment.source(str(source_name), str(table_name))
        relation = found or DbtRelation(None, source_name, table_name)
        is_computed = is_unknown(table_name) or is_unknown(source_name)
        missing = f"{source_name}.{table_name}" if is_computed else ""
        current_rendering().note(Dependency(relation, current_rendering().span, missing))
        return relation

    def _has_variable(self, name: str) -> bool:
        return name in self._given or any(name in scope for scope in self.environment.variables)

    def _variable(self, name: object, default: object = _NO_DEFAULT) -> object:
        if is_unknown(name):
            return current_rendering().unknown_result("var", [name])
        if str(name) in self._given:
            return _typed(self._given[str(name)])
        if default is not _NO_DEFAULT or self._has_variable(str(name)):
            current_rendering().assume(Basis.STATED)
        for scope in self.environment.variables:
            if name in scope:
                value = scope[str(name)]
                return _rendered_in_place(value) if isinstance(value, str) else plain_copy(value)
        return Unknown(f"var('{name}')") if default is _NO_DEFAULT else default

    def _environment_variable(self, var: object, default: object = None) -> object:
        value = self._given.get(str(var), default)
        if value is not None and str(var) not in self._given:
            current_rendering().assume(Basis.GUESSED)
        return Unknown(f"env_var('{var}')") if value is None else value


def node_fields(node: DbtNode) -> dict[str, object]:
    """A node as templates see it, in `model` and in the macros that name its table."""
    config = {key: value for key, value in node.config.items() if key not in TEMPLATE_KEYS}
    config = {"schema": None, "alias": None, "database": None, "meta": {}, "tags": [], **config}
    columns = {str(column["name"]): {"meta": {}, "tags": [], **column} for column in node.properties.get("columns", ())}
    fields = {
        **{"name": node.name, "unique_id": node.unique_id, "package_name": node.package, "resource_type": node.kind},
        **{"fqn": node.fqn, "path": node.path, "original_file_path": f"{node.kind}s/{node.path}"},
        **{"version": node.version or None, "description": node.properties.get("description", "")},
        **{"tags": config["tags"], "meta": config["meta"], "columns": columns},
        "config": config | {"materialized": node.materialized},
    }
    return dict(plain_copy(fields))


def plain_copy(value: Any) -> Any:
    """A template may change the lists that it is given, and parsed YAML is shared between models."""
    if isinstance(value, dict):
        return {key: plain_copy(item) for key, item in value.items()}
    return [plain_copy(item) for item in value] if isinstance(value, list) else copy.copy(value)


class _Variables:
    """`var(...)` and `var.has_var(...)`."""

    def __init__(self, value_of: Callable[..., object], has_var: Callable[[str], bool]) -> None:
        self._value_of, self.has_var = value_of, has_var

    def __call__(self, var_name: object, default: object = _NO_DEFAULT) -> object:
        return self._value_of(var_name, default)


class _Context:
    """`context['name']` and `context.get('name')`, by which templates call a macro whose name they compute."""

    def __init__(self, find: Callable[[str], object]) -> None:
        self._find = find

    def get(self, name: str, default: object = None) -> object:
        found = self._find(name)
        return default if found is None else found

    def __getitem__(self, name: str) -> object:
        found = self._find(name) if isinstance(name, str) else None
        if found is None:
            raise KeyError(name)
        return found

    def __contains__(self, name: str) -> bool:
        return self._find(name) is not None

    __iter__ = None


class _Config:
    """`config(...)`, and the methods by which a template reads its config back."""

    def __init__(self, inherited: Mapping[str, Any]) -> None:
        self._inherited = inherited

    def __call__(self, mapping: Mapping[str, Any] | None = None, /, **keywords: Any) -> str:
        config = {config_key(key): value for key, value in {**(mapping or {}), **keywords}.items()}
        for key in config.keys() & TEMPLATE_KEYS:
            config[key] = [_placed(hook_text(hook)) for hook in as_items(config[key])]
        current_rendering().note(Configured(config))
        return ""

    def set(self, name: str, value: object) -> str:
        return self({name: value})

    def get(self, name: str, default: object = None, **_: object) -> Any:
        stated = (note.config for note in current_rendering().notes if isinstance(note, Configured))
        value = merged([self._inherited, *stated]).get(name)
        return default if value is None or name in TEMPLATE_KEYS else plain_copy(value)

    def meta_get(self, name: str, default: object = None) -> object:
        return self.get("meta", {}).get(name, default)

    require, meta_require = get, meta_get

    def __getitem__(self, name: str) -> object:
        return self.get(name)

    __iter__ = None


def _placed(text: str) -> MappedText:
    """A string of the template's, at its own lines if they can be told, or else at the call that it was given to."""
    rendering = current_rendering()
    template, (start, end, *_) = rendering.calls[-1]
    offset = template.text.find(text, start, end) if len(rendering.calls) == 1 and text else -1
    if offset >= 0:
        return template.slice(offset, offset + len(text))
    return mapped(text, MappedText.at(rendering.span, text, Shown.ALWAYS))


def _rendered_in_place(text: str) -> object:
    """Text that is a template itself, as the value `{{ ref('orders') }}` of a variable is."""
    if "{{" not in text and "{%" not in text:
        return text
    whole = MappedText.at(current_rendering().span, f"{{% macro value() %}}{text}{{% endmacro %}}")
    return "".join(str(TemplateMacro(TemplateBlock("macro", "value", whole, whole))()))


def _run_query(sql: object) -> object:
    rendering = current_rendering()
    rendering.note(Executed(_placed(str(sql))))
    if not _QUERY.match(str(sql)):
        return Unknown("run_query()")
    return rendering.unknown_result("run_query", [sql], why=RESULT_OF_A_QUERY)


def _load_result(name: object) -> object:
    return current_rendering().unknown_result("load_result", [name], why=RESULT_OF_A_QUERY)


def _statement(*_: object, caller: Callable[[], str], **__: object) -> str:
    current_rendering().note(Executed(_placed(caller())))
    return ""


def _typed(text: str) -> object:
    """Settings hold text, but `--vars` takes YAML, in which `false` and `[a, b]` are no strings."""
    is_plain_text = not re.fullmatch(r"(?is)true|false|-?(?:0|[1-9]\d*)|\[.*\]|\{.*\}", text)
    return text if is_plain_text else BUILTINS["fromyaml"](text, text)  # type: ignore[operator]
