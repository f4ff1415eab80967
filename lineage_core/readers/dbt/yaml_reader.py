"""Reads a project's YAML files: sources, tests, exposures, snapshots without SQL, and the hooks of a whole run."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from lineage_core.model import (
    Description,
    Field,
    Layout,
    Mode,
    Name,
    Operation,
    Program,
    Read,
    Space,
    Span,
    Write,
)
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dbt.building import NodeBuilder, missing_models
from lineage_core.readers.dbt.configs import folder_layers, merged, templates_at
from lineage_core.readers.dbt.context import DbtContext, Dependency
from lineage_core.readers.dbt.data_tests import ColumnUses, tests_in
from lineage_core.readers.dbt.descriptions import documentation, located_tags
from lineage_core.readers.dbt.external_files import external_location, read_external_source
from lineage_core.readers.dbt.layout import PROJECT_FILE
from lineage_core.readers.dbt.naming import relation_of_source
from lineage_core.readers.dbt.nodes import RELATION_KINDS, DbtNode
from lineage_core.readers.dbt.project_environment import ProjectEnvironment
from lineage_core.readers.dbt.properties import SECTIONS, NodeEntry, Properties, SourceTable, properties_in, stated
from lineage_core.readers.dbt.relations import DbtRelation
from lineage_core.readers.dbt.semantic_layer import add_semantic_models, models_behind_metric
from lineage_core.readers.dbt.sql_files import in_best_dialect, joined, read_node
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.sql.defining_files import DefiningFile
from lineage_core.readers.yaml_files import YamlMap, items_in, map_in, maps_in

_CHECKS = frozenset({"tests", "data_tests", "constraints"})
_METRIC = lazy_regex(r"""\s*metric\s*\(.*?['"](\w+)['"]\s*\)\s*""")


def read_properties(source: SourceFile, lookup: Lookup) -> Program:
    """The facts of dbt_project.yml or of a properties file. Raises `InputError` if it is not YAML."""
    environment = ProjectEnvironment.of(source, lookup)
    if environment.projects.is_ignored(source.entry, environment.project):
        return Program()
    properties = properties_in(source.text.text)
    if source.entry.path.rpartition("/")[2] == PROJECT_FILE:
        return _hooks_of_a_run(properties.document, environment)
    snapshots = [
        read_node(
            environment.nodes.snapshot(source.entry, name, None),
            MappedText.at(Span(*entry.lines), f"select * from {{{{ {entry['relation']} }}}}"),
            environment,
        )
        for name, entry in properties.snapshots.items()
    ]
    own = in_best_dialect(lambda dialect: _PropertiesReader(environment, dialect).read(properties), environment)
    return joined([own, *snapshots])


def _hooks_of_a_run(settings: YamlMap, environment: ProjectEnvironment) -> Program:
    hooks = [hook for key in ("on-run-start", "on-run-end") for hook in templates_at(settings, key, 0)]
    node = DbtNode("operation", environment.project.name, "hooks")

    def build(dialect: str) -> Program:
        file = DefiningFile(dialect, environment.lookup)
        NodeBuilder(environment, node, None, dialect, environment.lookup).run_hooks(file, hooks, Span(1, 1))
        return file.program()

    return in_best_dialect(build, environment) if hooks else Program()


class _PropertiesReader:
    """Gathers the facts of one properties file. A model's description is given by the model's own reading."""

    def __init__(self, environment: ProjectEnvironment, dialect: str) -> None:
        self._environment, self._package = environment, environment.project.name
        self._file = DefiningFile(dialect, environment.lookup)
        self._uses = ColumnUses(environment, dialect)

    def read(self, properties: Properties) -> Program:
        for entry in properties.source_tables.values():
            self._source(entry)
        for kind in sorted(RELATION_KINDS):
            for whole in properties.section(SECTIONS[kind]):
                for version in NodeEntry(whole).versions() or [NodeEntry(whole)]:
                    self._node(version)
        for unit_test in properties.section("unit_tests"):
            self._unit_test(unit_test)
        add_semantic_models(properties, self._environment, self._uses)
        exposures = [self._exposure(exposure) for exposure in properties.section("exposures")]
        return joined([self._file.program(), *self._uses.programs, *exposures])

    def _source(self, entry: SourceTable) -> None:
        source, table = entry
        project, fqn = self._environment.project, [self._package, str(source["name"]), str(table["name"])]
        by_folder = merged(folder_layers(map_in(project.settings, "sources"), fqn, project.source))
        enabled = (stated(table, "enabled"), stated(source, "enabled"), by_folder.get("enabled"))
        if next((value for value in enabled if value is not None), True) is False:
            return
        relation, own = relation_of_source(entry, self._environment), f"{source['name']}.{table['name']}"
        key = f"source.{self._package}.{own}"
        details = {"dbt node": key, **documentation([by_folder, *entry], self._environment).details()}
        name = self._file.table(relation.parts)
        # BigQuery's `address.city` documents a field of the column `address`.
        columns = dict.fromkeys(str(column["name"]).strip('"`').partition(".")[0] for column in entry.columns())
        layout = Layout(tuple(map(Field, columns))) if columns else None
        description = Description(name, "source", layout=layout, details=details, line=table.lines[0])
        self._file.describe(replace(description, nicknames=(key, own), tags=located_tags(table, "", table.lines[0])))
        config = merged(layer for part in entry for layer in ({"meta": map_in(part, "meta")}, map_in(part, "config")))
        names = {"name": table["name"], "identifier": relation.name, "schema": relation.schema}
        context = DbtContext(self._environment, DbtNode("source", self._package, own), parsing=True)
        if location := external_location(config, names | {"database": relation.database}, context.rendered):
            read_external_source(self._file, name, location, Span(*table.lines))
        self._tests(relation, table, maps_in(table, "columns"))
        # A table takes its source's `loaded_at_field`, unless it turns freshness off.
        checked = [stated(part, "freshness") for part in entry if "freshness" in {*part, *map_in(part, "config")}]
        for part in (table, source) if checked and checked[-1] else ():
            if column := stated(part, "loaded_at_field"):
                holder = map_in(part, "config") if "loaded_at_field" in map_in(part, "config") else part
                span = Span(*holder.lines_of("loaded_at_field"))
                self._uses.add("test", key, {relation: [str(column)]}, span, {"test": "freshness"})
                break

    def _node(self, entry: NodeEntry) -> None:
        if all(_CHECKS.isdisjoint(part) for part in (entry.whole, entry.version or (), *entry.columns())):
            return
        nodes = self._environment.nodes.called(entry.name, entry.number)
        node = next((node for node in nodes if self._environment.nodes.is_read(node)), None)
        if node:
            has_own_tests = entry.version and not {"tests", "data_tests"}.isdisjoint(entry.version)
            table = entry.version if entry.version and has_own_tests else entry.whole
            self._tests(self._environment.relation_of(node), table, entry.columns())

    def _tests(self, relation: DbtRelation, table: YamlMap, columns: list[YamlMap]) -> None:
        for test in tests_in(table):
            self._uses.add_test(test, relation)
        self._constraints(relation, table, [])
        for column in columns:
            name = str(column.get("name") or "")
            if column.get("quote"):
                name = self._uses.quoted(name)
            for test in tests_in(column, name):
                self._uses.add_test(test, relation)
            self._constraints(relation, column, [name])

    def _constraints(self, relation: DbtRelation, entry: YamlMap, columns: list[str]) -> None:
        for constraint in maps_in(entry, "constraints"):
            uses = {relation: columns + [str(column) for column, _ in items_in(constraint, "columns")]}
            if constraint.get("type") == "check" and constraint.get("expression"):
                uses[relation].append(str(constraint["expression"]))
            if constraint.get("to") and (other := self._uses.relation(constraint["to"])):
                uses.setdefault(other, []).extend(str(column) for column, _ in items_in(constraint, "to_columns"))
            routine = f"constraint.{self._package}.{relation.parts[-1]}"
            self._uses.add("constraint", routine, uses, Span(*constraint.lines), {"type": str(constraint.get("type"))})

    def _unit_test(self, entry: YamlMap) -> None:
        """Its rows name columns of the model and of the model's inputs."""
        tested = self._environment.ref(self._package, str(entry.get("model")), "")
        fixtures = [(tested, map_in(entry, "expect"))]
        for given in maps_in(entry, "given"):
            fixtures.append(
                (tested if given.get("input") == "this" else self._uses.relation(given.get("input")), given)
            )
        for relation, fixture in fixtures:
            if relation and stated(entry, "enabled") is not False:
                columns = dict.fromkeys(str(column) for row in maps_in(fixture, "rows") for column in row)
                if fixture.get("format") == "csv" and isinstance(fixture.get("rows"), str):
                    columns = dict.fromkeys(re.findall(r"\w+", fixture["rows"].strip().partition("\n")[0]))
                routine = f"unit_test.{self._package}.{entry.get('model')}.{entry['name']}"
                self._uses.add("unit_test", routine, {relation: columns}, Span(*fixture.lines), {})

    def _exposure(self, entry: YamlMap) -> Program:
        if stated(entry, "enabled") is False:
            return Program()
        key, span = f"exposure.{self._package}.{entry['name']}", Span(*entry.lines)
        name, dependencies = Name((key,), Space.DATASET), list(self._parents(entry))
        tables = {self._file.table(found.relation.parts): found.span.start_line for found in dependencies}
        reads = tuple(Read(table, line) for table, line in tables.items())
        operation = Operation("dbt_exposure", span, reads, (Write(name, Mode.REPLACE),), routine=key, unordered=True)
        more = {"url": entry.get("url"), "owner": map_in(entry, "owner").get("name")}
        details = {"dbt node": key, **documentation([entry], self._environment).details()}
        details |= {field: str(value) for field, value in more.items() if value}
        own = str(entry["name"])
        description = Description(name, "exposure", own, details=details, line=span.start_line, nicknames=(key, own))
        return Program((operation,), tuple(missing_models(dependencies, self._file, name)), (description,), 1, 1)

    def _parents(self, exposure: YamlMap) -> Iterator[Dependency]:
        for call, lines in items_in(exposure, "depends_on"):
            if metric := _METRIC.fullmatch(str(call)):
                yield from models_behind_metric(metric[1], Span(*lines), self._environment, self._uses)
            else:
                yield from self._uses.dependencies(call, Span(*lines))


def read_docs(source: SourceFile, lookup: Lookup) -> Program:
    """A file of `docs` blocks has no facts of its own. Its text goes into the descriptions that refer to it."""
    return Program()
