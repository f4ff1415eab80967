"""The rows that run along a data flow's paths, and the operation that one component makes of them.

Each output that adds columns or decides rows becomes a temporary asset. A column is read from the asset that made it,
as its lineage id says, so a component that only hands it on is no step of its trace.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lineage_core.model import Effect, Mode, Name, Output, Reference, Scope, Span, Write
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.plans import Plan
from lineage_core.readers.sql.scripts.affected import NOWHERE, AffectedAssets
from lineage_core.readers.ssis.connections import ConnectionManager
from lineage_core.readers.ssis.elements import Element
from lineage_core.readers.ssis.expressions import DataUse, SsisValue, evaluate, unknown
from lineage_core.readers.ssis.package import OpenPackage, references_to
from lineage_core.readers.ssis.queries import QueryRows, SqlParameter, SqlSender, finish_query

_ERROR_FLAGS = ("1", "2")
"""The `specialFlags` of ErrorCode and ErrorColumn."""
_IN_EXPRESSION = lazy_regex(
    r'"(?:[^"\\]|\\.)*"|#\{(?P<path>(?:[^[}]|\[[^]]*\])*)\}|#(?P<number>\d+)|\[(?P<function>\w+)\](?=\()'
)


class Stream(NamedTuple):
    """What leaves an output."""

    rows: Name
    columns: Mapping[str, DataUse]
    """By lineage id."""


class ComponentStep:
    """One component. Its reader says what each column is made from and what decides the rows, and `finish` follows."""

    def __init__(self, package: OpenPackage, task: Element, component: Element, arriving: Mapping[str, Stream]) -> None:
        """`arriving` is by the id of an input."""
        self.package, self.component, self._task, self._arriving = package, component, task, arriving
        self.inputs = [port for port in component.all("input") if port.id in arriving]
        self.outputs = [port for port in component.all("output") if not port.is_on("isErrorOut")]
        self.input_columns = [column for port in self.inputs for column in port.all("inputColumn")]
        self.output_columns = [column for port in self.outputs for column in port.all("outputColumn")]
        self.configuration: dict[str, str] = {}
        self.other_sources: list[int] = []
        """The relations, besides its inputs, that its rows are built from."""
        self._query = QueryRows(Plan(component.span), None)
        self._made: dict[Element, tuple[Reference, ...]] = {}
        self._formulas: dict[Element, str] = {}
        self._deciding: dict[Element | None, list[Reference]] = defaultdict(list)
        self._gaps: dict[str, tuple[str, Span, AffectedAssets]] = {}
        self._known: dict[str, DataUse] = {}
        for port in self.inputs:
            columns = arriving[port.id].columns
            self._known |= columns
            used = (column for column in port.all("inputColumn") if column.get("lineageId") in columns)
            self._known |= {column.id: columns[column.get("lineageId")] for column in used if column.id}

    @property
    def plan(self) -> Plan:
        """That of its operation."""
        return self._query.plan

    @property
    def arriving_rows(self) -> tuple[Name, ...]:
        """The assets whose rows come in."""
        return tuple(self._arriving[port.id].rows for port in self.inputs)

    def setting(self, name: str) -> SsisValue:
        """A property of the component, which an expression of its task may set."""
        path = f"[{self.component.name}].[{name}]"
        return self.package.variables.property_of(self._task, path, self.component.setting(name))

    def connection(self) -> ConnectionManager:
        """Its connection manager."""
        used = self.component.first("connection") or self.component
        manager = self.package.connection(used.value("connectionManagerID"), used.get("connectionManagerRefId"))
        self.configuration["connection"] = manager.name
        return manager

    def query(self, sql: SsisValue, parameters: Sequence[SqlParameter] = ()) -> int | None:
        """The relation with the rows of a query. It starts the plan anew, so it comes before any other use of that."""
        sender = SqlSender(self.package, self.connection(), sql)
        self._query = sender.rows(sql, parameters, self.component.name, self.component.span)
        return self._query.relation

    def column(self, written: MappedText) -> SsisValue:
        """The arriving column that an id means. It may be written as `#{id}` or `#id`."""
        key = re.sub(r"\A#\{(.*)\}\Z|\A#", lambda found: found[1] or "", written.text.strip())
        if key in self._known:
            return unknown(written, self._known[key].column, [self._known[key]])
        named = [use for use in dict.fromkeys(self._known.values()) if use.column == key.strip("[]")]
        if not named:
            name = re.sub(r".*Columns\[(.*)\].*", r"\1", key)
            self.gap(f"{self.component.name} uses the column {name}, which does not reach it.", written.span())
        return unknown(written, key, named)

    def value_of(self, input_column: Element) -> SsisValue:
        """What arrives in one of its input columns."""
        return self.column(input_column.value("refId" if input_column.get("refId") in self._known else "lineageId"))

    def sort_position(self, input_column: Element) -> str:
        """Its place among the keys that its input is sorted by. Before 2012, only the column's origin says so."""
        if position := input_column.get("cachedSortKeyPosition"):
            return position
        origins = (element for element in self._task.descendants() if element.tag == "outputColumn")
        lineage_id = input_column.get("lineageId")
        return next((origin.get("sortKeyPosition") for origin in origins if origin.get("lineageId") == lineage_id), "")

    def references(
        self, value: SsisValue, effect: Effect | None = None, span: Span | None = None
    ) -> tuple[Reference, ...]:
        """How its plan reads a value."""
        return references_to(self.plan, value.uses, effect, span)

    def formula(self, owner: Element) -> str:
        """The expression of a column or an output, with names in the place of ids."""

        def name_of(found: re.Match[str]) -> str:
            key = found["path"] or found["number"]
            return self._known[key].column if key in self._known else found["function"] or found[0]

        return _IN_EXPRESSION.sub(name_of, owner.setting("Expression").text or owner.setting("FriendlyExpression").text)

    def shown(self, references: Iterable[Reference]) -> str:
        """The columns that some references read, each with the component that it comes from."""
        names = []
        for reference in references:
            relation = reference.places[0][0]
            owner = f"[{self.plan.inputs[~relation].name.parts[-1]}]." if relation < 0 else ""
            names.append(f"{owner}{reference.column or '*'}")
        return ", ".join(dict.fromkeys(names))

    def expression(self, owner: Element) -> SsisValue:
        """The value of the expression that a column or an output has."""

        def resolve(written: MappedText) -> SsisValue:
            return self.package.variables.value(written) if written.text.startswith("@") else self.column(written)

        path = f"[{self.component.name}]."
        for override in self._task.all("PropertyExpression"):
            name = override.get("Name")
            if name.startswith(path) and name.endswith(
                f"[{owner.name or owner.get('cachedName')}].[FriendlyExpression]"
            ):
                self.gap(f"An expression of {self.component.name} is replaced when the package runs.", override.span)
        written = owner.setting("Expression")
        return evaluate(written if written.text else owner.setting("FriendlyExpression"), resolve)

    def make(self, column: Element, references: Iterable[Reference], formula: str = "") -> None:
        """Say what an output column is made from, or an input column that is changed in place.

        `formula` is how, if it is more than a copy.
        """
        self._formulas[column] = formula
        self._made[column] = (*self._made.get(column, ()), *references)

    def decide(self, references: Iterable[Reference], output: Element | None = None) -> None:
        """Say what decides the rows of one output, or of all."""
        self._deciding[output] += references

    def write(self, asset: Name, mode: Mode, columns: Iterable[Output], kind: str = "") -> None:
        """Store the arriving rows."""
        scope = Scope("", self.plan.span, self._sources(), tuple(columns), self._failures())
        self.plan.writes.append(Write(asset, mode, kind, scope=self.plan.add(scope)))

    def gap(self, message: str, span: Span, affected: AffectedAssets = NOWHERE, code: str = "ssis-component") -> None:
        """Note something that is not followed. It concerns all that the component reads and writes."""
        self._gaps.setdefault(message, (code, span, affected))

    def finish(self, kind: str, connected: Collection[str]) -> dict[str, Stream]:
        """Add its operation, and give the streams of the outputs whose ids are `connected`."""
        ports = [port for port in self.component.all("output") if port.id in connected]
        # Where a flow ends in nothing, its last component still uses what it reads.
        if not ports and not self.plan.writes:
            ports = self.outputs[:1]
        streams = {port.id: self._stream_of(port) for port in ports}
        if self._gaps:
            self._sources()
        finish_query(self.package, self._query, kind, self.configuration)
        own = AffectedAssets(tuple(write.name for write in self.plan.writes), tuple(r.name for r in self.plan.inputs))
        for message, (code, span, affected) in self._gaps.items():
            self.package.facts.diagnostics.append((own | affected).diagnostic(code, message, span))
        return streams

    def _sources(self) -> tuple[int, ...]:
        return (*map(self.plan.read, self.arriving_rows), *self.other_sources)

    def _stream_of(self, port: Element) -> Stream:
        passing = self._arriving.get(port.get("synchronousInputId"))
        failures = self._failures()
        if port.is_on("isErrorOut"):
            made = {column: self._error_column(column, failures) for column in port.all("outputColumn")}
        else:
            changed = [column for column in self.input_columns if column in self._made and passing]
            made = {column: self._made.get(column, ()) for column in (*changed, *port.all("outputColumn"))}
        rows = tuple(dict.fromkeys((*self._deciding[None], *self._deciding[port], *failures)))
        if passing and not (made or rows or self.other_sources or self._gaps):
            return passing
        is_only = self.outputs == [port]
        asset = self.package.facts.temporary(self.component.name if is_only else f"{self.component.name}: {port.name}")
        columns, outputs = dict(passing.columns if passing else {}), dict[str, Output]()
        for column, references in made.items():
            lineage_id = column.get("lineageId")
            name = columns[lineage_id].column if lineage_id in columns else column.name or column.get("cachedName")
            while name.casefold() in outputs:  # Names need not be unique in a flow.
                name += "'"
            formula = self._formulas.get(column) or self.shown(references)
            outputs[name.casefold()] = Output(
                name, column.reading(name, formula) if formula else column.span, references
            )
            columns[lineage_id] = DataUse(asset, name)
        scope = self.plan.add(Scope("", self.plan.span, self._sources(), tuple(outputs.values()), rows))
        self.plan.writes.append(Write(asset, Mode.REPLACE, "component", scope=scope))
        return Stream(asset, columns)

    def _failures(self) -> tuple[Reference, ...]:
        """A value that fails sends its row to the error output, where that is asked for, and so decides the rows."""
        failures = []
        for element in (*self.inputs, *self.input_columns, *self.outputs, *self.output_columns):
            if "RedirectRow" not in (element.get("errorRowDisposition"), element.get("truncationRowDisposition")):
                continue
            if element in self._made:
                failures += [replace(used, effect=Effect.FILTER, span=element.span) for used in self._made[element]]
            elif element.tag == "input":
                for column in element.all("inputColumn"):
                    failures += self.references(self.value_of(column), Effect.FILTER, column.span)
        return tuple(failures)

    def _error_column(self, column: Element, failures: Sequence[Reference]) -> tuple[Reference, ...]:
        if column.get("specialFlags") in _ERROR_FLAGS:
            return tuple(replace(failure, effect=Effect.CONDITIONAL, span=None) for failure in failures)
        for namesake in self.output_columns:
            if namesake.name == column.name:
                return self._made.get(namesake, ())
        # A flat file's whole line.
        return tuple(replace(used, effect=Effect.TRANSFORMATION) for made in self._made.values() for used in made)
