"""The templates in a task's arguments, and the files that those arguments name."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from lineage_core.model import Diagnostic, Severity, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.words import words_of
from lineage_core.readers import templates
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.placeholders import revealed
from lineage_core.readers.python.classes import UserObject
from lineage_core.readers.python.containers import Dictionary, Items, data_within, leaves
from lineage_core.readers.python.functions import PartialCall, UserFunction
from lineage_core.readers.python.libraries.airflow.dags import entries_of
from lineage_core.readers.python.libraries.airflow.xcoms import OF_THE_RUN, TaskInstance, params_of, with_leaves
from lineage_core.readers.python.libraries.dbapi import is_sql
from lineage_core.readers.python.libraries.jinja import for_template
from lineage_core.readers.python.libraries.standard.files import joined, text_of_file
from lineage_core.readers.python.libraries.standard.options import option
from lineage_core.readers.python.sites import Site
from lineage_core.readers.python.values import Choice, Constant, Fetched, String, Unknown, Value, is_secret
from lineage_core.readers.templates.plain import PlainNames

if TYPE_CHECKING:
    from lineage_core.readers.python.libraries.airflow.tasks import AirflowTask

_JINJA = lazy_regex(r"\{[{%#]")
_PARAMETER = lazy_regex(r"""\bparams(?:\.(\w+)\b(?!\s*\()|\[['"](\w+)['"]\])""")
_STATEMENT = lazy_regex(r"(?s)\{%-?\s*(?:el)?if\b.*?%\}")
_MOST_DEPTH = 12
_DATE_FILTERS = ("ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz")


class TaskTemplates:
    """Fills in templates as Airflow does for one task."""

    def __init__(
        self, task: AirflowTask, site: Site, file_endings: Sequence[str], given: Mapping[str, Value] | None = None
    ) -> None:
        """`given` is a context that the code has put together itself."""
        self._task, self._site, self._file_endings = task, site, tuple(file_endings)
        self._of_dag = task.dag.arguments if task.dag else {}
        self._given = {name: value for name, value in (given or {}).items() if name not in OF_THE_RUN}
        self._plain = PlainNames(site.run.lookup.settings.variables)
        self._data: list[Fetched] = []
        """The columns behind the values that templates have pulled from other tasks."""

    def filled(self, argument: Value) -> Value:
        """An argument with each string in it expanded, and each name of a template replaced by its expansion."""
        return with_leaves(argument, self._site, self._filled_string)

    def _filled_string(self, value: Value) -> Value:
        if not isinstance(value, String):
            return value
        if value.text.endswith(self._file_endings) and not re.search(r"\s", value.text):
            value = self._file(value)
        if not isinstance(value, String) or not _JINJA.search(value.mapped.text):
            return value
        site, template = self._site, value
        params = entries_of(self._given["params"], site) if "params" in self._given else params_of(self._task, site)
        undecided = [name for name, given in params.items() if isinstance(given, Choice) and name in template.text]

        def expanded(*chosen: Value) -> Value:
            return self._expanded(template, params | dict(zip(undecided, chosen, strict=True)))

        return site.run.spread([params[name] for name in undecided], site, expanded)

    def _file(self, name: String) -> Value:
        """Airflow looks in the folder of the DAG's file, and then along `template_searchpath`."""
        site, relative = self._site, self._site.string(name.mapped.text.lstrip("/"))
        beside = posixpath.join(site.run.modules.program.folder, relative.text)
        if site.run.lookup.at(beside):
            return text_of_file(site.string(beside), site)
        folders = leaves([self._of_dag.get("template_searchpath", Unknown())])
        # The folders are those of the machine that runs the DAG, so the name alone is tried last.
        for path in [*(joined([folder, relative], site) for folder in folders), name]:
            if isinstance(text := text_of_file(path, site), String):
                return text
        return Unknown(name.text)

    def _included(self, name: str, span: Span) -> MappedText | None:
        text = self._file(self._site.string(name))
        return text.mapped if isinstance(text, String) else None

    def _expanded(self, template: String, params: Mapping[str, Value]) -> Value:
        site = self._site
        own = entries_of(self._of_dag.get("user_defined_macros"), site) | self._given
        names = {name: self._for_template(value, name) for name, value in own.items()} | self._names(template, params)
        own_filters = entries_of(self._of_dag.get("user_defined_filters"), site)
        filters: dict[str, Callable[..., object]] = {name: partial(_formatted_date, name) for name in _DATE_FILTERS}
        filters |= {name: partial(self._call, function, name) for name, function in own_filters.items()}
        # A statement may also start with Jinja, so only a name or a path is known to be none.
        is_code = is_sql(template) or bool(re.search(r"(?i)\b(?:select|insert|update|merge|create)\s", template.text))
        variants = templates.expand(
            template.mapped,
            lambda name: names[name] if name in names else self._plain(name),
            filters=filters,
            find_template=self._included,
            is_sql=is_code,
        )
        for gap in (gap for variant in variants for gap in variant.gaps if is_code or variant.failed):
            words = words_of(" ".join([template.text, *(variant.text.text for variant in variants)]))
            site.run.facts.report(Diagnostic(gap.kind, Severity.WARNING, gap.message, gap.span, words=words))
        data = tuple(dict.fromkeys([*template.data, *self._data]))
        return site.any_of([Unknown("template") if one.failed else String(one.text, data) for one in variants])

    def _names(self, template: String, params: Mapping[str, Value]) -> dict[str, object]:
        """What Airflow itself gives a template, as far as that is known before a run."""
        task, site = self._task, self._site
        pull = partial(self._call, site.attribute(TaskInstance(task), "xcom_pull"), "xcom_pull")
        of_task = {"task_id": task.task_id, "dag_id": task.dag.name if task.dag else None, "xcom_pull": pull}
        variables = templates.Names("var.value", self._variable)
        return {
            **{name: templates.Names(name, of_task.get) for name in ("ti", "task_instance", "task", "dag")},
            "var": templates.Names("var", {"value": variables, "json": self._plain.value("var.json")}.get),
            "params": self._params(template.text, params),
        }

    def _params(self, template: str, params: Mapping[str, Value]) -> dict[str, object]:
        """One that the task lacks may come with the run. So may another value for a default that picks a branch."""
        mentioned = [dotted or quoted for dotted, quoted in _PARAMETER.findall(template)]
        values = {name: self._plain.value(f"params.{name}") for name in mentioned}
        outside_conditions = _STATEMENT.sub("", template)
        for name, value in params.items():
            only_decides = getattr(value, "presumed", False) and name in values and name not in outside_conditions
            if not only_decides and not (isinstance(value, String) and is_secret(name, value.text)):
                values[name] = self._for_template(value, f"params.{name}")
        return values

    def _variable(self, name: str) -> object:
        return self._variable_or_default if name == "get" else self._variable_or_default(name)

    def _variable_or_default(self, name: object, default: object = None) -> object:
        """The same as `Variable.get` gives."""
        value = option(revealed(str(name)), self._from_template(default), self._site)
        return self._for_template(value, f"var.value.{name}")

    def _for_template(self, value: Value, label: str, depth: int = 0) -> object:
        if isinstance(value, UserFunction | PartialCall):
            return partial(self._call, value, label)
        if isinstance(value, UserObject) and (text := value.as_text(self._site)):
            return text.mapped.text
        data = data_within([value])
        self._data += data
        if isinstance(value, Unknown) or (data and not isinstance(value, String | Items | Dictionary)):
            placeholder = self._site.placeholder(Unknown(value.label, data)).mapped.text
            return _PythonUnknown(label, placeholder, has_data=bool(data))
        if isinstance(value, Dictionary) and data and depth < _MOST_DEPTH:
            entries = value.by_text().items()
            return {key: self._for_template(inner, f"{label}.{key}", depth + 1) for key, inner in entries}
        return for_template(value, label, self._site)

    def _call(self, function: Value, label: str, /, *positional: object, **keywords: object) -> object:
        """A template calls one of the DAG's own functions, which is read like any other."""
        named = {name: self._from_template(value) for name, value in keywords.items()}
        result = self._site.call(function, *map(self._from_template, positional), **named)
        return self._for_template(result, result.label if isinstance(result, Unknown) else f"{label}()")

    def _from_template(self, value: object) -> Value:
        if isinstance(value, str):
            return self._site.string("".join(value))
        if isinstance(value, list | tuple):
            return self._site.items(map(self._from_template, value))
        if isinstance(value, dict):
            return self._site.dictionary({str(key): self._from_template(inner) for key, inner in value.items()})
        if value is None or isinstance(value, int | float):
            return Constant(value)
        return Unknown(value.label if isinstance(value, templates.Unknown) else "value")


class _PythonUnknown(templates.Unknown):
    """It prints as it does in the DAG's own strings, so that a table has one name in both."""

    def __init__(self, label: str, placeholder: str, *, has_data: bool) -> None:
        super().__init__(label)
        self._placeholder, self._has_data = placeholder, has_data

    def __str__(self) -> str:
        return self._placeholder

    def derived(self, label: str) -> templates.Unknown:
        """Any part of fetched rows still stands for their columns."""
        return _PythonUnknown(label, self._placeholder, has_data=True) if self._has_data else super().derived(label)


def _formatted_date(name: str, value: object) -> templates.Unknown:
    return templates.Unknown(f"{getattr(value, 'label', 'date')} | {name}")
