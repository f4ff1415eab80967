"""Semantic models and metrics. They are no assets, but they read columns, and an exposure may depend on a metric."""

from __future__ import annotations

from collections.abc import Iterator

from lineage_core.model import Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dbt import surveys
from lineage_core.readers.dbt.context import Dependency
from lineage_core.readers.dbt.data_tests import ColumnUses
from lineage_core.readers.dbt.project_environment import ProjectEnvironment
from lineage_core.readers.dbt.properties import Properties
from lineage_core.readers.dbt.relations import DbtRelation
from lineage_core.readers.yaml_files import YamlMap, map_in, maps_in

_NAMES_AN_INPUT = frozenset(
    {"measure", "measures", "metrics", "numerator", "denominator", "base_measure", "conversion_measure"}
    | {"input_metric", "input_metrics", "base_metric", "conversion_metric"}
)
_IN_FILTER = lazy_regex(r"""[Mm]etric\s*\(\s*['"](\w+)""")


def add_semantic_models(properties: Properties, environment: ProjectEnvironment, uses: ColumnUses) -> None:
    """One operation for each entity, dimension and measure, whose `expr` is its name unless it says otherwise."""
    for section in ("semantic_models", "metrics", "models"):
        for entry in properties.section(section):
            parts = list(_parts(section, entry))
            relation = _model_of(entry, environment, uses) if parts else None
            routine = f"semantic_model.{environment.project.name}.{entry['name']}"
            for expression, lines in parts:
                if relation:
                    uses.add("semantic_model", routine, {relation: [expression]}, Span(*lines), {})


def _parts(section: str, entry: YamlMap) -> Iterator[tuple[str, tuple[int, int]]]:
    if section == "semantic_models":
        listed = [part for key in ("entities", "dimensions", "measures") for part in maps_in(entry, key)]
    elif section == "models":
        derived = map_in(entry, "derived_semantics")
        listed = [metric for metric in maps_in(entry, "metrics") if "agg" in metric]
        listed += maps_in(derived, "dimensions") + maps_in(derived, "entities")
        listed += [column for column in maps_in(entry, "columns") if "dimension" in column or "entity" in column]
    else:  # Before dbt 1.6, a metric named its model and columns itself.
        named = [key for key in ("expression", "sql", "timestamp", "dimensions") if entry.get("model") and key in entry]
        for key in named:
            values = entry[key] if isinstance(entry[key], list) else [entry[key]]
            yield from ((str(value), entry.lines_of(key)) for value in values)
        return
    yield from ((str(part.get("expr", part.get("name"))), part.lines) for part in listed)


def _model_of(entry: YamlMap, environment: ProjectEnvironment, uses: ColumnUses) -> DbtRelation | None:
    if entry.get("model"):
        return uses.relation(entry["model"])
    return environment.ref("", str(entry["name"]), "") if "type" not in entry else None


def models_behind_metric(
    metric: str, span: Span, environment: ProjectEnvironment, uses: ColumnUses
) -> Iterator[Dependency]:
    """The models that a metric is worked out from, through any other metrics."""
    keys, found = [f"metric.{metric}"], False
    for key in keys:  # The list grows as it is walked.
        noted = environment.lookup.all_noted(surveys.SEMANTIC + key)
        for _, file in list(environment.projects.nearest_first(noted, environment.project))[:1]:
            entry = environment.projects.properties(file)[0].semantic.get(key, YamlMap())
            if entry and (relation := _model_of(entry, environment, uses)):
                found = True
                yield Dependency(relation, span)
            own = [item for item in maps_in(entry, "metrics") if f"metric.{item.get('name')}" == key]
            inputs = _inputs(own or ([] if "measures" in entry else entry), is_input=False)
            keys += sorted({f"{kind}.{name}" for name in inputs for kind in ("measure", "metric")} - set(keys))
    if not found:
        yield Dependency(DbtRelation.named((metric,)), span, metric)


def _inputs(value: object, *, is_input: bool) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _inputs(item, is_input=key in _NAMES_AN_INPUT or (is_input and key == "name"))
    elif isinstance(value, list):
        for item in value:
            yield from _inputs(item, is_input=is_input)
    elif isinstance(value, str):
        yield from [value] if is_input else _IN_FILTER.findall(value)
