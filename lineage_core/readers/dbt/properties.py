"""What one YAML file of a project says, indexed by name. A process parses each text once."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from lineage_core.readers.yaml_files import YamlMap, items_in, load_yaml, map_in, maps_in

SECTIONS = {
    "model": "models",
    "seed": "seeds",
    "snapshot": "snapshots",
    "analysis": "analyses",
    "function": "functions",
}
"""The section that describes each kind of node, in properties and in dbt_project.yml alike."""


class NodeEntry(NamedTuple):
    """The entry of a model, seed or snapshot. For one version of a model, it has that version's entry too."""

    whole: YamlMap
    version: YamlMap | None = None

    @property
    def name(self) -> str:
        """The name that `ref` takes."""
        return str(self.whole["name"])

    @property
    def number(self) -> str:
        """Its version, if it is one."""
        return str(self.version["v"]) if self.version else ""

    @property
    def file_stem(self) -> str:
        """What dbt expects its file to be called."""
        if self.version is None:
            return self.name
        return str(self.version.get("defined_in") or f"{self.name}_v{self.number}")

    def versions(self) -> list[NodeEntry]:
        """Each version, with the latest first."""
        versions = [NodeEntry(self.whole, version) for version in maps_in(self.whole, "versions") if "v" in version]
        latest = str(self.whole.get("latest_version"))
        return sorted(versions, key=lambda entry: (entry.number == latest, _rank(entry.number)), reverse=True)

    def columns(self) -> list[YamlMap]:
        """A version has the model's columns, unless it leaves them out, and its own."""
        shared = _named(maps_in(self.whole, "columns"))
        listed = maps_in(self.version, "columns")
        choice = next((item for item in listed if "name" not in item), None)
        included = [name for name, _ in items_in(choice, "include")] or ["all"]
        excluded = [name for name, _ in items_in(choice, "exclude")]
        kept = [
            column
            for column in shared
            if column["name"] not in excluded and (included[0] in ("all", "*") or column["name"] in included)
        ]
        return list({str(column["name"]): column for column in (*kept, *_named(listed))}.values())

    def merged(self) -> dict[str, Any]:
        """Its properties, with those of the version in place of the model's."""
        return {**self.whole, **(self.version or {}), "columns": self.columns()}


class SourceTable(NamedTuple):
    """The entry of a source's table, with that of the source."""

    source: YamlMap
    table: YamlMap

    def columns(self) -> list[YamlMap]:
        """Those that are documented. The table may have more."""
        return _named(maps_in(self.table, "columns"))


class Properties:
    """One YAML file. Its values are shared between readings, so nothing may change them."""

    def __init__(self, document: YamlMap) -> None:
        self.document = document

    def section(self, name: str) -> list[YamlMap]:
        """The entries of a section that have a name."""
        return _named(maps_in(self.document, name)) if isinstance(self.document.get(name), list) else []

    @cached_property
    def source_tables(self) -> dict[tuple[str, str], SourceTable]:
        """By the two arguments of `source`."""
        return {
            (str(source["name"]), str(table["name"])): SourceTable(source, table)
            for source in self.section("sources")
            for table in _named(maps_in(source, "tables"))
        }

    @cached_property
    def source_overrides(self) -> dict[tuple[str, str], YamlMap]:
        """The entries that change a package's source, by that package and the source's name."""
        sources = (source for source in self.section("sources") if source.get("overrides"))
        return {(str(source["overrides"]), str(source["name"])): source for source in sources}

    @cached_property
    def entries(self) -> dict[tuple[str, str], NodeEntry]:
        """By kind of node, and by name or the stem of a file. A model's plain name means its latest version."""
        entries = {}
        for kind, section in SECTIONS.items():
            for whole in self.section(section):
                versions = NodeEntry(whole).versions()
                entries[kind, str(whole["name"])] = versions[0] if versions else NodeEntry(whole)
                entries |= {(kind, version.file_stem): version for version in versions}
        return entries

    @cached_property
    def excerpts(self) -> dict[tuple[str, ...], str]:
        """All that the file says of a node, by its name or stem, and of a source's table, by its two names."""
        parts: dict[tuple[str, ...], list[object]] = {}
        for (kind, name), entry in self.entries.items():
            parts.setdefault((name,), []).append((kind, entry))
        for key, (source, table) in self.source_tables.items():
            parts[key] = [{name: value for name, value in source.items() if name != "tables"}, table]
        return {key: repr((key, part)) for key, part in parts.items()}

    @cached_property
    def snapshots(self) -> dict[str, YamlMap]:
        """The snapshots that have no SQL file, only a `relation`."""
        return {str(entry["name"]): entry for entry in self.section("snapshots") if entry.get("relation")}

    @cached_property
    def semantic(self) -> dict[str, YamlMap]:
        """By `metric.NAME` or `measure.NAME`: a metric's entry, or that of the model that it is worked out from."""
        return dict(self._semantic_entries())

    def _semantic_entries(self) -> Iterator[tuple[str, YamlMap]]:
        for model in self.section("semantic_models"):
            for measure in _named(maps_in(model, "measures")):
                yield f"measure.{measure['name']}", model
                if measure.get("create_metric"):
                    yield f"metric.{measure['name']}", model
        for model in self.section("models"):
            yield from ((f"metric.{metric['name']}", model) for metric in _named(maps_in(model, "metrics")))
        yield from ((f"metric.{metric['name']}", metric) for metric in self.section("metrics"))


@lru_cache(maxsize=2048)
def properties_in(text: str) -> Properties:
    """Raises `InputError` if the text is not YAML."""
    document = load_yaml(text)
    return Properties(document if isinstance(document, YamlMap) else YamlMap())


def stated(entry: YamlMap, key: str) -> Any:
    """A property that newer versions of dbt want under `config`, and older ones beside it."""
    return map_in(entry, "config").get(key, entry.get(key))


def _named(entries: list[YamlMap]) -> list[YamlMap]:
    return [entry for entry in entries if entry.get("name") is not None]


def _rank(version: str) -> tuple[float, str]:
    try:
        return float(version), version
    except ValueError:
        return 0, version
