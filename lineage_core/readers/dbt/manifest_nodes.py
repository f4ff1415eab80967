"""The entries of a manifest.json, with the differences between dbt's versions and engines taken out."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lineage_core.formats.json_text import as_list, as_object, dig, objects
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dbt.external_files import external_location
from lineage_core.readers.dbt.nodes import RELATION_KINDS, DbtNode
from lineage_core.readers.dbt.relations import DbtRelation

NODE_SECTIONS = ("sources", "nodes", "functions", "exposures")
TEMPLATE_FIELDS = ("raw_code", "raw_sql", "macro_sql")
_SEMANTIC_LAYER = ("metrics", "semantic_models", "saved_queries")
_WITHHELD_CODE = "--placeholder--"
"""What dbt Fusion writes in place of a node's code."""
_OTHER_BRANCHES = lazy_regex(r"\b(?:is_incremental|should_full_refresh|flags\.FULL_REFRESH|target\.name)\b")
_EXECUTES = lazy_regex(r"\b(?:run_query|statement)\s*\(")


@dataclass(frozen=True, eq=False)
class ManifestNode:
    """A model, source, test, macro or other entry of a manifest. `key` is its unique id."""

    key: str
    fields: dict[str, Any]

    @property
    def kind(self) -> str:
        """Its resource type, such as `model`."""
        return str(self.fields.get("resource_type"))

    @property
    def package(self) -> str:
        """The name of the project that it belongs to."""
        return str(self.fields.get("package_name") or self.key.partition(".")[2].partition(".")[0])

    @property
    def name(self) -> str:
        """What `ref` calls it."""
        return str(self.fields.get("name") or "")

    @property
    def version(self) -> str:
        """Empty unless it is a versioned model."""
        version = self.fields.get("version")
        return "" if version is None else str(version)

    @property
    def config(self) -> dict[str, Any]:
        """Its configuration, with all of dbt's layers merged."""
        return as_object(self.fields.get("config"))

    @property
    def path(self) -> str:
        """That of its file within its project, with forward slashes even if dbt ran on Windows."""
        return str(self.fields.get("original_file_path") or "").replace("\\", "/")

    @property
    def is_sql(self) -> bool:
        """Whether its code is SQL, as opposed to Python."""
        return (self.fields.get("language") or "sql") == "sql"

    @property
    def template(self) -> str:
        """Its code as it was written, if the manifest has that."""
        return self._code(*TEMPLATE_FIELDS)

    @property
    def compiled(self) -> str:
        """Its SQL as dbt compiled it, if the manifest has that."""
        return self._code("compiled_code", "compiled_sql") if self.is_sql else ""

    def _code(self, *keys: str) -> str:
        codes = (self.fields.get(key) for key in keys)
        found = (code for code in codes if isinstance(code, str) and code.strip() not in ("", _WITHHELD_CODE))
        return next(found, "").replace("\r\n", "\n")

    @cached_property
    def relation(self) -> DbtRelation:
        """Its place in the warehouse."""
        fields = self.fields
        parts = fields.get("database"), fields.get("schema"), fields.get("identifier") or fields.get("alias")
        # A dot that dbt has put in quotes is part of a name.
        quoted = [f'"{part}"' if "." in str(part) and f'"{part}"' in self.written_name else part for part in parts]
        return DbtRelation(quoted[0], quoted[1], quoted[2] or self.name)

    @property
    def written_name(self) -> str:
        """What stands for it in compiled code."""
        return str(self.fields.get("relation_name") or "")

    @property
    def external_location(self) -> str:
        """For a source that is a file, the SQL that reads it."""
        meta = as_object(self.fields.get("source_meta")) | as_object(self.fields.get("meta"))
        names = {key: self.fields.get(key) for key in ("name", "identifier", "schema", "database")}
        return external_location(self.config, names | meta) if self.kind == "source" else ""

    def function_definition(self, body: str) -> str:
        """dbt keeps only a function's body, and writes the rest when it builds it. Types mean nothing to lineage."""
        parameters = ", ".join(f"{argument.get('name')} text" for argument in objects(self.fields.get("arguments")))
        return f"CREATE FUNCTION {self.relation}({parameters}) RETURNS text RETURN (\n{body.strip().rstrip(';')}\n)"

    def as_dbt_node(self) -> DbtNode:
        """The node as a project's files would give it."""
        config = {key: value for key, value in self.config.items() if value is not None}
        columns = [
            {**as_object(column), "name": name} for name, column in as_object(self.fields.get("columns")).items()
        ]
        properties = {key: self.fields.get(key) for key in ("description", "tags", "meta")} | {"columns": columns}
        path = str(self.fields.get("path") or "").replace("\\", "/")
        return DbtNode(self.kind, self.package, self.name, config, self.version, path, properties)

    def depends_on(self, section: str) -> list[str]:
        """The keys of the `nodes` or the `macros` that it uses itself."""
        return list(map(str, as_list(dig(self.fields, "depends_on", section))))


class DbtManifest:
    """A parsed manifest.json."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.fields = fields
        self.project = str(dig(fields, "metadata", "project_name") or "")
        self.adapter = str(dig(fields, "metadata", "adapter_type") or "")
        self.nodes = self._entries(*NODE_SECTIONS)
        self.macros = self._entries("macros")
        self.semantic_layer = self._entries(*_SEMANTIC_LAYER)

    def _entries(self, *sections: str) -> dict[str, ManifestNode]:
        listed = (entry for section in sections for entry in as_object(self.fields.get(section)).items())
        return {key: ManifestNode(key, as_object(value)) for key, value in listed}

    @cached_property
    def macro_packages(self) -> set[str]:
        """The packages that it has macros of."""
        return {macro.package for macro in self.macros.values()}

    @cached_property
    def target(self) -> dict[str, str]:
        """`target.type`, `target.database` and `target.schema`, as far as the nodes show them."""
        built = [node for node in self.nodes.values() if node.kind in ("model", "seed")]
        found: dict[str, Iterable[object]] = {
            "target.type": [self.adapter],
            "target.database": [node.fields.get("database") for node in built if not node.config.get("database")],
            "target.schema": list(map(_target_schema, built)),
        }
        counts = {key: Counter(str(value) for value in values if value) for key, values in found.items()}
        return {key: count.most_common(1)[0][0] for key, count in counts.items() if count}

    @cached_property
    def _by_name(self) -> dict[str, list[ManifestNode]]:
        nodes = defaultdict(list)
        for node in self.nodes.values():
            nodes[node.name].append(node)
        return nodes

    def ref(self, package: str, name: str, version: str) -> ManifestNode | None:
        """The model, seed or snapshot that `ref` means. The package and the version may be empty."""
        for node in self._by_name.get(name, ()):
            wanted = version or str(node.fields.get("latest_version") or node.version)
            if node.kind in RELATION_KINDS and package in ("", node.package) and node.version == wanted:
                return node
        return None

    def source(self, source: str, table: str) -> ManifestNode | None:
        """The node that `source` means."""
        return next((node for node in self._by_name.get(table, ()) if node.fields.get("source_name") == source), None)

    def parents_of(self, node: ManifestNode) -> list[str]:
        """The keys of what a node depends on. A metric is no asset, so it stands for what it depends on in turn."""
        keys = node.depends_on("nodes")
        for key in keys:  # The list grows as it is walked.
            if key in self.semantic_layer:
                keys += [parent for parent in self.semantic_layer[key].depends_on("nodes") if parent not in keys]
        return [key for key in keys if key not in self.semantic_layer]

    def macros_behind(self, node: ManifestNode) -> Iterator[ManifestNode]:
        """The macros that a node calls, and those that they call in turn."""
        keys = node.depends_on("macros")
        for key in keys:  # The list grows as it is walked.
            if key in self.macros:
                keys += [called for called in self.macros[key].depends_on("macros") if called not in keys]
                yield self.macros[key]

    def templates_behind(self, node: ManifestNode) -> list[str]:
        """The code of the macros behind a node, apart from dbt's own."""
        return [macro.template for macro in self.macros_behind(node) if not self.is_built_in(macro.package)]

    def is_built_in(self, package: str) -> bool:
        """Whether it is dbt itself or an adapter."""
        return package in ("dbt", "dbt_postgres", "dbt_spark", "dbt_fabric", f"dbt_{self.adapter}")


def _target_schema(node: ManifestNode) -> str:
    """By default, dbt appends a node's own schema to the target's."""
    schema, custom = str(node.fields.get("schema") or ""), node.config.get("schema")
    if not custom:
        return schema
    return schema.removesuffix(f"_{custom}") if schema.endswith(f"_{custom}") else ""


def has_other_branches(templates: Iterable[str]) -> bool:
    """Whether another run of dbt may compile these to other SQL, as an incremental run does."""
    return any(map(_OTHER_BRANCHES.search, templates))


def executes_statements(templates: Iterable[str]) -> bool:
    """Whether these send SQL to the warehouse while they are compiled. Compiled code shows nothing of that."""
    return any(map(_EXECUTES.search, templates))
