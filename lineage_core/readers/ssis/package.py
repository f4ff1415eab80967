"""A package while it is being read, and the facts that are gathered from it and from its children."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from lineage_core.model import (
    Description,
    Diagnostic,
    Effect,
    InputError,
    Mode,
    Name,
    Operation,
    Output,
    Reference,
    Scope,
    Space,
    Span,
    Write,
)
from lineage_core.model.routines import CONDITION, GUARD, VALUE, Routine
from lineage_core.readers.catalog import Entry
from lineage_core.readers.language import CONFIGURATION
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.placeholders import is_unknown_path, revealed
from lineage_core.readers.plans import Plan
from lineage_core.readers.sql.scripts.guards import Conditions, guarded
from lineage_core.readers.ssis.connections import ConnectionManager, missing_manager, read_manager
from lineage_core.readers.ssis.elements import Element, parse_xml
from lineage_core.readers.ssis.expressions import DataUse, SsisValue, unknown
from lineage_core.readers.ssis.variables import PackageVariables

MANAGER_NOTE = "ssis connection:"
"""Followed by the id of the connection manager that a `.conmgr` file defines, in lower case."""


@dataclass
class PackageFacts:
    """What has been found so far."""

    operations: list[Operation] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    descriptions: list[Description] = field(default_factory=list)
    routines: list[Routine] = field(default_factory=list)
    statements: int = 0
    understood: int = 0
    conditions: Conditions = field(default_factory=Conditions)
    """Those of the task that is being read."""
    _choosing: dict[tuple[DataUse, ...], Name] = field(default_factory=dict)
    """The guards of the data that chooses the tables, files or SQL of the task or component that is being read."""
    _labels: Counter[str] = field(default_factory=Counter)

    def temporary(self, label: str, space: Space = Space.TABLE) -> Name:
        """A name that no other asset has, even if its label is the same."""
        self._labels[label.casefold()] += 1
        return Name((label,), space, temporary=True, contexts=((f"ssis {self._labels[label.casefold()]}",),))

    def add(self, operation: Operation, configuration: Mapping[str, str] | None = None) -> None:
        """`configuration` spells out what the XML only refers to by ids, which a diff ignores."""
        if self.conditions.guards and not all(write.name.temporary for write in operation.outputs):
            operation = guarded(operation, self.conditions.guards)
        if self._choosing and operation.kind != CONDITION:
            operation = guarded(operation, tuple(self._choosing.values()))
        span = replace(operation.span, under=(*self.conditions.shown, *operation.span.under))
        stated = {key: value for key, value in (configuration or {}).items() if value}
        details = {**(operation.details or {}), CONFIGURATION: stated} if stated else operation.details
        self.operations.append(replace(operation, span=span, details=details))

    def guard(self, uses: Iterable[DataUse], span: Span) -> Name:
        """A new asset whose rows stand for a decision that some data makes."""
        plan, guard = Plan(span), self.temporary(GUARD, Space.VARIABLE)
        scope = plan.add(Scope("", span, rows=references_to(plan, uses, Effect.FILTER)))
        plan.writes.append(Write(guard, Mode.REPLACE, "variable", scope=scope))
        self.add(plan.operation(CONDITION))
        return guard

    def chosen_by(self, name: SsisValue, span: Span) -> MappedText:
        """The text of a name or a statement. Any data in it decides the rows of the task or component at hand."""
        if name.uses and name.uses not in self._choosing:
            self._choosing[name.uses] = self.guard(name.uses, span)
        return name.text

    def let_see(self, earlier: range, later: Iterable[range]) -> None:
        """Let the operations at some positions read what later ones write, since those may in fact run first."""
        writes = (write for positions in later for at in positions for write in self.operations[at].outputs)
        written = {write.name.parts[-1].casefold() for write in writes if not write.name.temporary}
        for at in earlier:
            if any(read.name.parts[-1].casefold() in written for read in self.operations[at].inputs):
                self.operations[at] = replace(self.operations[at], unordered=True)

    def end_step(self, first_diagnostic: int) -> None:
        """End one task or component, which is understood if no gap has been added from this position on."""
        self._choosing.clear()
        self.statements += 1
        self.understood += not any(gap.is_gap for gap in self.diagnostics[first_diagnostic:])

    def hold(self, label: str, value: SsisValue, span: Span) -> Name:
        """A new variable's asset, which is given the data of a value."""
        plan, asset = Plan(span), self.temporary(label, Space.VARIABLE)
        scope = plan.add(Scope("", span, (), (Output(VALUE, span, references_to(plan, value.uses)),)))
        plan.writes.append(Write(asset, Mode.REPLACE, "variable", scope=scope))
        self.add(plan.operation("assign"))
        return asset


def references_to(
    plan: Plan, uses: Iterable[DataUse], effect: Effect | None = None, span: Span | None = None
) -> tuple[Reference, ...]:
    """References by which a plan reads some data. `effect` takes the place of their own."""
    return tuple(Reference(use.column, ((plan.read(use.asset),),), effect or use.effect, span) for use in uses)


class OpenPackage:
    """One package, with its variables as they are at the task that is being read."""

    def __init__(self, source: SourceFile, root: Element, lookup: Lookup, facts: PackageFacts) -> None:
        self.source, self.root, self.lookup, self.facts = source, root, lookup, facts
        self._support_files: dict[str, Element] = {}
        entry = lookup.at(f"{source.folder}/Project.params")
        parameters = self.support_file(lookup.open(entry)).all("Parameter") if entry else []
        self.variables = PackageVariables(parameters, lookup.settings.variables)

    def files_at(self, path: str) -> list[Entry]:
        """The files of the workspace that a path may mean. More than one is a tie."""
        written = path.replace("\\", "/")
        beside = self.lookup.at(posixpath.join(self.source.folder, written))
        return [beside] if beside else self.lookup.find(written, self.source)

    def support_file(self, file: SourceFile) -> Element:
        """The XML of a file with connections, parameters or configured values. Raises `InputError`."""
        label = file.entry.label
        if label not in self._support_files:
            try:
                self._support_files[label] = parse_xml(MappedText.of(file.text, file.position))
            except InputError as error:
                cause = f"It needs {file.entry.path}, which cannot be read at line {error.line or 1}. {error.cause}"
                raise InputError(cause, self.source.entry.path) from None
        return self._support_files[label]

    def connection(self, reference: MappedText, path: str = "") -> ConnectionManager:
        """The connection manager that has this id, path or name. A component gives the `path` beside a project's id."""
        manager = self._manager(reference, path)
        self.facts.chosen_by(SsisValue(manager.path, manager.uses), reference.span())
        return manager

    def _manager(self, reference: MappedText, path: str) -> ConnectionManager:
        key, name = _manager_key(reference.text), _manager_key(path or reference.text)
        for manager in self.root.all("ConnectionManager"):
            if key.lower() in (manager.name.lower(), manager.get("DTSID").lower()):
                return read_manager(manager, self.variables)
        noted = self.lookup.find_noted(MANAGER_NOTE + key.lower(), self.source)
        entry = self.lookup.at(f"{self.source.folder}/{name}.conmgr") or next(iter(noted), None)
        if entry is None:
            return missing_manager(reference, name or "connection", key)
        return read_manager(self.support_file(self.lookup.open(entry)), self.variables)

    def file(self, path: MappedText) -> Name:
        """The file that a path means. One of which nothing is known is a placeholder of this program."""
        name = self.lookup.file_name(revealed(path.text) or "${file}", self.source)
        return replace(name, owner=self.lookup.program.entry.label) if is_unknown_path(str(name)) else name

    def give(self, variable: MappedText, asset: Name, column: str = VALUE) -> None:
        """From here on, a variable holds the data of an asset."""
        name = self.variables.full_name(variable.text)
        self.variables.assign(name, unknown(variable, name, [DataUse(asset, column)]))

    def variable_asset(self, variable: MappedText) -> Name:
        """A new asset for what a variable is given."""
        return self.facts.temporary(self.variables.full_name(variable.text), Space.VARIABLE)


def _manager_key(reference: str) -> str:
    """
    >>> _manager_key("Project.ConnectionManagers[Shop]"), _manager_key("{25BA}:external")
    ('Shop', '{25BA}')
    """
    bracketed = re.search(r"ConnectionManagers\[(.*)\]", reference)
    return bracketed[1] if bracketed else re.sub(r":(?:external|invalid)\Z", "", reference)
