"""The tests and other YAML entries that read columns without writing anything. They show in a column's impact."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from lineage_core.model import Effect, Output, Program, Reference, Scope, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dbt.building import NodeBuilder
from lineage_core.readers.dbt.configs import as_items
from lineage_core.readers.dbt.context import DbtContext, Dependency, notes_of
from lineage_core.readers.dbt.known_macros import tested_columns
from lineage_core.readers.dbt.nodes import DbtNode
from lineage_core.readers.dbt.project_environment import ProjectEnvironment
from lineage_core.readers.dbt.relations import DbtRelation
from lineage_core.readers.mapped_text import MappedText, Shown
from lineage_core.readers.plans import Plan
from lineage_core.readers.sql.defining_files import DefiningFile, QueryTarget
from lineage_core.readers.templates import TemplateMacro
from lineage_core.readers.yaml_files import YamlMap, items_in, map_in

_COLUMN = lazy_regex(r"[^\W\d]\w*")
_CALL = lazy_regex(r"\s*(?:ref|source|var|env_var)\s*\(.*\)\s*", re.DOTALL)
_OWN_TABLES = lazy_regex(r"\b(?:ref|source)\s*\(|(?i:\bjoin\s+\w+\.)")
_SETTINGS = frozenset(
    {"arguments", "config", "test_name", "name", "description", "tags", "meta", "enabled", "severity", "limit"}
    | {"where", "warn_if", "error_if", "fail_calc", "store_failures", "store_failures_as"}
)


class GenericTest(NamedTuple):
    """One item of `data_tests`."""

    kind: str
    """Such as `unique` or `dbt_utils.equality`."""
    arguments: dict[str, Any]
    settings: dict[str, Any]
    column: str
    span: Span


def tests_in(entry: YamlMap, column: str = "") -> Iterator[GenericTest]:
    """The enabled tests of a table's entry or a column's."""
    for item, lines in (*items_in(entry, "data_tests"), *items_in(entry, "tests")):
        kind, given = item, YamlMap()
        if isinstance(item, YamlMap) and item:
            first = next(iter(item))
            kind, given = (item["test_name"], item) if "test_name" in item else (first, map_in(item, first))
        settings = {key: value for key, value in given.items() if key in _SETTINGS} | map_in(given, "config")
        arguments = {str(key): value for key, value in given.items() if key not in _SETTINGS}
        if settings.get("enabled") is not False:
            yield GenericTest(str(kind), arguments | map_in(given, "arguments"), settings, column, Span(*lines))


class ColumnUses:
    """Gathers the operations of one YAML file that only read."""

    def __init__(self, environment: ProjectEnvironment, dialect: str) -> None:
        self._environment, self._dialect = environment, dialect
        self._file = DefiningFile(dialect, environment.lookup)
        self._context = DbtContext(environment, DbtNode("test", environment.project.name, ""), dialect=dialect)
        self.programs: list[Program] = []

    def relation(self, call: object) -> DbtRelation | None:
        """What a value such as `ref('orders')` stands for."""
        found = self.dependencies(call, Span(1, 1))
        return found[0].relation if found else None

    def dependencies(self, call: object, span: Span) -> list[Dependency]:
        """The calls of `ref` and `source` in a value, which may or may not be in braces."""
        template = str(call) if "{{" in str(call) else f"{{{{ {call} }}}}"
        return notes_of(self._context.expand(MappedText.at(span, template))[0], Dependency)

    def quoted(self, column: str) -> str:
        """A column's name in the dialect's quotes."""
        return str(self._context["adapter"]["quote"](column))

    def add_test(self, test: GenericTest, tested: DbtRelation) -> None:
        """A test whose macro is one of the project's is expanded. Of any other, the arguments name the columns."""
        subject = "_".join(filter(None, [test.kind.replace(".", "_"), tested.parts[-1], test.column]))
        node = DbtNode("test", self._environment.project.name, str(test.settings.get("name") or subject))
        if expanded := self._expanded(test, tested, node):
            self.programs.append(expanded)
            return
        uses: dict[DbtRelation, list[str]] = defaultdict(list, {tested: []})
        in_quotes = as_items(test.arguments.get("quote_columns") and test.arguments.get("combination_of_columns"))
        for other, sql in tested_columns(test.kind, test.arguments | self._where(test), test.column or None):
            if relation := tested if other is None else self.relation(other):
                uses[relation].append(self.quoted(sql) if sql in in_quotes else sql)
        self.add(node.kind, node.unique_id, uses, test.span, {"test": test.kind})

    def add(
        self, kind: str, routine: str, uses: Mapping[DbtRelation, Iterable[str]], span: Span, details: dict[str, Any]
    ) -> None:
        """One operation that reads some columns or expressions of each of some tables."""
        file = self._file
        texts = {
            relation: [str(self._context.rendered(sql)).strip() for sql in sqls] for relation, sqls in uses.items()
        }
        if all(_COLUMN.fullmatch(text) for listed in texts.values() for text in listed):
            plan = Plan(span)  # Most tests name one column, and a large project has thousands.
            for relation, columns in texts.items():
                table = plan.read(file.table(relation.parts), span.start_line)
                outputs = (Output(name, span, (Reference(name, ((table,),), Effect.IDENTITY),)) for name in columns)
                plan.add(Scope("", span, (table,), tuple(dict.fromkeys(outputs))))
            plan.by_name(range(len(plan.scopes)))
            program = Program((plan.operation(f"dbt_{kind}", unordered=True),), statements=1, understood=1)
        else:
            file = DefiningFile(self._dialect, self._environment.lookup)
            queries = (_query(relation, listed) for relation, listed in texts.items())
            file.define(QueryTarget(None, f"dbt_{kind}"), [MappedText.at(span, sql, Shown.ALWAYS) for sql in queries])
            program = file.program()
        operations = (replace(operation, routine=routine, details=details) for operation in program.operations)
        self.programs.append(replace(program, operations=tuple(operations)))

    def _expanded(self, test: GenericTest, tested: DbtRelation, node: DbtNode) -> Program | None:
        """None if the test has no macro of the project's own, or one that leaves a gap."""
        package, _, name = test.kind.rpartition(".")
        found = self._environment.macro(package, f"test_{name}")
        if found is None or found[0] in ("dbt_utils", "dbt_expectations", "elementary"):
            return None
        arguments = {key: self._argument(value) for key, value in test.arguments.items()} | {"model": tested}
        if test.column:
            arguments.setdefault("column_name", test.column)
        extra = {name: TemplateMacro(found[1]), "arguments": arguments}
        builder = NodeBuilder(self._environment, node, None, self._dialect, self._environment.lookup, extra)
        program = builder.expanded(MappedText.at(test.span, f"{{{{ {name}(**arguments) }}}}"))
        if condition := self._where(test):
            self.add(node.kind, node.unique_id, {tested: condition.values()}, test.span, {"test": test.kind})
        if any(diagnostic.is_gap for diagnostic in program.diagnostics):
            if _OWN_TABLES.search(found[1].body.text):  # Its arguments then do not tell all that it reads.
                self.programs.append(program)
            return None
        return program

    def _where(self, test: GenericTest) -> dict[str, str]:
        """The test's filter. By custom, a project's `get_where_subquery` replaces words such as `__today__`."""
        condition = str(test.settings.get("where") or "")
        return {"where": re.sub(r"\b__\w+__\b", "null", condition)} if condition else {}

    def _argument(self, value: object) -> object:
        if isinstance(value, list):
            return [self._argument(item) for item in value]
        if isinstance(value, dict):
            return {key: self._argument(item) for key, item in value.items()}
        if isinstance(value, str) and _CALL.fullmatch(value):
            return self.relation(value) or self._context.rendered(f"{{{{ {value} }}}}")
        return self._context.rendered(value)


def _query(relation: DbtRelation, expressions: list[str]) -> str:
    """Each expression has lines of its own, since it may end in a comment."""
    items = ",\n".join(text if text == "*" else f"({text}\n) AS _{n}" for n, text in enumerate(expressions))
    return f"SELECT {items or 1} FROM {relation}"
