"""The names of a template that belongs to no project: the values of the settings, and dbt's commonest functions."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.templates.macros import return_from_macro
from lineage_core.readers.templates.rendering import current_rendering
from lineage_core.readers.templates.unknowns import Unknown, UnsetName, label_of, label_of_arguments

GO_ROOT = "_"
"""What Go's `.` is called once its template is in Jinja's words."""

_HOLDERS = ("params.", "var.value.", ".")
"""The value of `x` also fills `params.x`."""
_OF_A_SCHEDULER = lazy_regex(r"(?:macros|dag_run|ti|task_instance|\w*_date|data_interval_\w+)\.")
"""Airflow's objects, whose methods give dates and other plain values. They are no missing macros."""
_NOT_GIVEN = object()


class _Flag(str):
    """A setting of `true` or `false`, which prints as it was written."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return self.lower() == "true"

    def __eq__(self, other: object) -> bool:
        return bool(self) == other if isinstance(other, bool) else str.__eq__(self, other)

    __hash__ = str.__hash__


class _NameWithParts(UnsetName):
    """A name with no value, though the settings may give one to a part of it, such as `target.name`."""

    def __init__(self, label: str, names: PlainNames) -> None:
        super().__init__(label)
        self._names = names

    def __getitem__(self, key: object) -> object:  # type: ignore[override]
        return self._names.value(super().__getitem__(key).label)


class PlainNames:
    """Give it to `expand` as the names. Those of `variables` may have dots, and letter case does not count in them."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables = {name.casefold(): value for name, value in variables.items()}
        self._functions: dict[str, Callable[..., object]] = {
            "ref": _ref,
            "source": _source,
            "var": self._variable,
            "env_var": self._variable,
            "is_incremental": lambda: Unknown("is_incremental()"),
            "run_query": lambda *sql: current_rendering().unknown_result("run_query", sql),
            "return": return_from_macro,
            **dict.fromkeys(("config", "log", "print"), _nothing),
        }

    def __call__(self, name: str) -> object:
        """The value of a name, or None for one of Jinja's own."""
        if name in ("range", "dict", "cycler", "joiner", "namespace"):
            return None
        value = self.value("" if name == GO_ROOT else name)
        if isinstance(value, _NameWithParts) and name in self._functions:
            return _NameOrFunction(name, self, self._functions[name])
        return value

    def value(self, name: str) -> object:
        """What the settings give a dotted name, or else an unknown value."""
        for holder in ("", *_HOLDERS):
            if (text := self._variables.get(name.casefold().removeprefix(holder))) is not None:
                return _typed(text)
        return _SchedulerValue(name, self) if _OF_A_SCHEDULER.match(name) else _NameWithParts(name, self)

    def _variable(self, name: object, default: object = _NOT_GIVEN) -> object:
        """`var` and `env_var`. The environment is never read."""
        if isinstance(name, str) and name.casefold() in self._variables:
            return self.value(name)
        current_rendering().budget.size_of(name)
        called = current_rendering().calls[-1].site[2]
        return Unknown(f"{called}({label_of(name)})") if default is _NOT_GIVEN else default


class _NameOrFunction(_NameWithParts):
    """`source` may be dbt's function or a plain variable, and only its use tells which."""

    def __init__(self, label: str, names: PlainNames, function: Callable[..., object]) -> None:
        super().__init__(label, names)
        self._function = function

    def __call__(self, /, *arguments: object, **keywords: object) -> object:
        return self._function(*arguments, **keywords)


class _SchedulerValue(_NameWithParts):
    def __call__(self, /, *arguments: object, **keywords: object) -> Unknown:
        current_rendering().budget.size_of([arguments, keywords])
        return Unknown(f"{self.label}({label_of_arguments(arguments, keywords)})")


def _typed(text: str) -> object:
    """Settings are text, but templates test flags, count to numbers and loop over lists."""
    if text.lower() in ("true", "false"):
        return _Flag(text)
    if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text):
        return int(text)
    if text.startswith('["'):
        with suppress(ValueError):
            return json.loads(text)
    return text


def _ref(*names: object, **version: object) -> object:
    return names[-1]


def _source(source: object, table: object) -> str:
    current_rendering().budget.size_of([source, table])
    return f"{source}.{table}"


def _nothing(*arguments: object, **keywords: object) -> str:
    return ""
