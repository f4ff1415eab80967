"""What a package's variables and parameters hold at the task that is being read."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.ssis.elements import Element
from lineage_core.readers.ssis.expressions import SsisValue, evaluate, unknown

Assignments: TypeAlias = dict[Element, SsisValue]
"""By a variable's declaration, what a task has put in the place of its first value."""

ASSIGNMENT = lazy_regex(r"\s*(?P<target>@\[[^\]]*\]|@[\w:]+)\s*=(?!=)")
_STRING_TYPES = ("8", "18")
"""In a package, and in Project.params."""


def bare_name(written: str) -> str:
    """
    >>> bare_name("@[User::Day]"), bare_name("@Day")
    ('User::Day', 'Day')
    """
    return written.strip().removeprefix("@").removeprefix("[").removesuffix("]")


class PackageVariables:
    """Variables are found by `Namespace::Name`, by their name alone, or by their id."""

    def __init__(self, project_parameters: Sequence[Element], settings: Mapping[str, str]) -> None:
        """`settings` has the values that the user gives, by full name. They hold whatever the package does."""
        self._settings = settings
        self.assigned: Assignments = {}
        self._declared: ChainMap[str, Element] = ChainMap()
        self._names: dict[Element, str] = {}
        self._evaluating: list[Element] = []
        self._evaluated: Assignments = {}
        self._configured: dict[tuple[Element, str], SsisValue] = {}
        for parameter in project_parameters:
            self._declare(parameter, f"$Project::{parameter.get('Name')}", _properties(parameter).get("ID"))

    def _declare(self, declaration: Element, name: str, guid: str) -> None:
        self._names[declaration] = name
        for key in (name, name.rpartition("::")[2], guid.upper()):
            self._declared[key] = declaration

    @contextmanager
    def inside(self, container: Element) -> Iterator[None]:
        """Enter a package, a container or a task, whose own variables hide those around it."""
        self._declared = self._declared.new_child()
        for parameter in container.all("PackageParameter"):
            self._declare(parameter, f"$Package::{parameter.name}", parameter.get("DTSID"))
        for variable in container.all("Variable"):
            self._declare(variable, f"{variable.get('Namespace')}::{variable.name}", variable.get("DTSID"))
        try:
            yield
        finally:
            self._declared = self._declared.parents

    def _find(self, written: str) -> Element | None:
        name = bare_name(written)
        return self._declared.get(name.upper() if name.startswith("{") else name) if name else None

    def full_name(self, written: str) -> str:
        """Such as `User::Day`."""
        declaration = self._find(written)
        return self._names[declaration] if declaration else bare_name(written)

    def assign(self, written: str, value: SsisValue) -> None:
        """Give a variable a value from here on."""
        if declaration := self._find(written):
            self.assigned = {**self.assigned, declaration: value}

    def configure(self, owner: Element, name: str, value: SsisValue) -> None:
        """Replace the saved value of a property. That of a variable's own value is called `Value`."""
        self._configured[owner, name] = value

    def is_replaced(self, owner: Element, name: str) -> bool:
        """Whether an expression or a configuration takes the place of a property's saved value."""
        return bool(owner.expression_for(name)) or (owner, name) in self._configured

    def evaluate(self, expression: MappedText) -> SsisValue:
        """The value of an expression that has no columns in it."""
        return evaluate(expression, self.value)

    def property_of(self, owner: Element, name: str, stored: MappedText) -> SsisValue:
        """The value of a property: that of its expression if it has one, or else the configured or stored one."""
        expression = owner.expression_for(name)
        return self.evaluate(expression) if expression else self._configured.get((owner, name), SsisValue(stored))

    def value(self, written: MappedText) -> SsisValue:
        """What a variable holds. Only a run knows that of a system variable or a sensitive parameter."""
        declaration, name = self._find(written.text), self.full_name(written.text)
        if name in self._settings:
            return SsisValue(written.standing_for(self._settings[name]))
        if declaration is None or declaration in self._evaluating:
            return unknown(written, name)
        if declaration.is_on("EvaluateAsExpression") and declaration.get("Expression"):
            return self._of_expression(declaration)
        if declaration in self.assigned:
            value = self.assigned[declaration]
            # A gap for a value that is not known belongs where it is used.
            return (
                value
                if value.is_known or value.is_string
                else value._replace(text=written.standing_for(value.text.text))
            )
        stored, data_type, is_sensitive = _stored(declaration)
        if configured := self._configured.get((declaration, "Value")):
            if not configured.is_known:
                return configured if configured.uses or configured.is_string else unknown(written, name)
            stored = configured.text
        # An empty value is one that the job which runs the package must give.
        if is_sensitive or not stored.text:
            return unknown(written, name)
        return SsisValue(stored, is_string=data_type in _STRING_TYPES)

    def _of_expression(self, declaration: Element) -> SsisValue:
        if not self._evaluating:
            self._evaluated.clear()
        if declaration not in self._evaluated:
            self._evaluating.append(declaration)
            expression = self.property_of(declaration, "Expression", declaration.value("Expression"))
            self._evaluated[declaration] = self.evaluate(expression.text)
            self._evaluating.pop()
        return self._evaluated[declaration]

    def joined(self, branches: Sequence[Assignments], before: Assignments, *, all_ran: bool) -> Assignments:
        """The values after some branches that started from `before`. Where they disagree, the text is not known."""
        joined = {}
        for declaration in dict.fromkeys(variable for branch in branches for variable in branch):
            values = list({id(branch.get(declaration)): branch.get(declaration) for branch in branches}.values())
            if all_ran:
                values = [value for value in values if value is not before.get(declaration)] or values
            given = [value for value in values if value]
            uses = (use for value in given for use in value.uses)
            is_agreed = len(values) == 1
            joined[declaration] = given[0] if is_agreed else unknown(given[0].text, self._names[declaration], uses)
        return joined


def _properties(parameter: Element) -> Element:
    return parameter.first("Properties") or parameter


def _stored(declaration: Element) -> tuple[MappedText, str, bool]:
    """The value that a declaration gives, its type, and whether it is sensitive."""
    if declaration.tag == "Parameter":
        properties = _properties(declaration)
        return properties.value("Value"), properties.get("DataType"), properties.is_on("Sensitive")
    if value := declaration.first("VariableValue"):
        return value.text, value.get("DataType"), False
    return declaration.value("ParameterValue"), declaration.get("DataType"), declaration.is_on("Sensitive")


def variables_set_in(executable: Element) -> Iterator[MappedText]:
    """The name of each variable that a task or a container may set, at any depth."""
    for element in executable.descendants():
        is_output = element.tag == "ParameterBinding" and element.get("ParameterDirection") not in ("", "Input")
        if is_output or element.tag == "ResultBinding":
            yield element.value("DtsVariableName")
        elif element.tag == "ForEachVariableMapping":
            yield element.value("VariableName")
        elif element.tag == "component":
            yield from _listed(element.setting("VariableName"))
            yield from _listed(element.setting("ReadWriteVariables"))
        elif element.tag == "ScriptProject":
            yield from _listed(element.value("ReadWriteVariables"))
        elif element.tag in ("ExpressionTask", "Executable"):
            for expression in map(element.value, ("Expression", "InitExpression", "AssignExpression")):
                if assignment := ASSIGNMENT.match(expression.text):
                    yield expression.slice(*assignment.span("target"))


def _listed(names: MappedText) -> list[MappedText]:
    return [names.slice(*found.span()) for found in re.finditer(r"[^,;\s][^,;]*", names.text)]
