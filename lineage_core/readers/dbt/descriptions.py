"""What a project says about its tables and columns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from lineage_core.model import Description, InputError, Name
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.tags import ColumnTag, tags_in_details
from lineage_core.readers.dbt import surveys
from lineage_core.readers.dbt.building import asset_kind
from lineage_core.readers.dbt.configs import as_items
from lineage_core.readers.dbt.nodes import DbtNode
from lineage_core.readers.dbt.project_environment import ProjectEnvironment
from lineage_core.readers.placeholders import revealed
from lineage_core.readers.sql.defining_files import Documentation
from lineage_core.readers.yaml_files import YamlMap

_DOC_CALL = lazy_regex(r"""\{\{-?\s*doc\s*\(\s*(?:['"]\w+['"]\s*,\s*)?['"](\w+)['"]\s*\)\s*-?\}\}""")


def node_description(node: DbtNode, name: Name, environment: ProjectEnvironment, line: int = 1) -> Description:
    """A model, seed or snapshot. It can be found by its id and its own name, whatever its table is called."""
    said = documentation([node.config, node.properties], environment).details()
    details = {"dbt node": node.unique_id, "materialized": node.materialized, **said}
    if not node.config.get("enabled", True):
        details["enabled"] = False
    nicknames = [node.unique_id, node.name]
    if node.config.get("schema"):
        nicknames.append(revealed(f"{node.config['schema']}.{name.parts[-1]}"))
    tags = located_tags(node.properties, *node.described_at)
    if tags:  # They have lines in the file, so more than the node's entry counts.
        environment.lookup.open(environment.lookup.sources[node.described_at[0]].entry)
    return Description(name, asset_kind(node), details=details, line=line, nicknames=tuple(nicknames), tags=tags)


def located_tags(entry: Mapping[str, Any], file: str, line: int) -> tuple[ColumnTag, ...]:
    """The tags that a YAML entry states, each at the line of its column, or else at the entry's own."""
    columns = (column for column in as_items(entry.get("columns")) if isinstance(column, YamlMap) and "name" in column)
    lines = {str(column["name"]).strip('"`'): column.lines[0] for column in columns}
    stated = tags_in_details(documentation([entry]).details())
    return tuple(replace(tag, file=file, line=lines.get(tag.column, line)) for tag in stated)


def documentation(entries: Iterable[Mapping[str, Any]], environment: ProjectEnvironment | None = None) -> Documentation:
    """What entries say together, such as a source's and its table's. The last has the description and the columns."""
    tags: list[str] = []
    meta: dict[str, Any] = {}
    entry: Mapping[str, Any] = {}
    for entry in entries:
        config = entry.get("config")
        for part in (entry, config) if isinstance(config, dict) else (entry,):
            tags += (revealed(str(tag)) for tag in as_items(part.get("tags")))
            tags += (revealed(f"policy_tag={tag}") for tag in as_items(part.get("policy_tags")))
            meta |= _as_json(part["meta"]) if isinstance(part.get("meta"), dict) else {}
    columns = {
        str(column["name"]).strip('"`'): documentation([{**column, "columns": None}], environment)
        for column in as_items(entry.get("columns"))
        if isinstance(column, dict) and "name" in column
    }
    text = _DOC_CALL.sub(lambda call: _block(call[1], environment) or call[0], str(entry.get("description") or ""))
    return Documentation(text.strip(), list(dict.fromkeys(tags)), meta, columns)


def _block(name: str, environment: ProjectEnvironment | None) -> str:
    if environment is None:  # A manifest's descriptions have their blocks filled in already.
        return ""
    projects = environment.projects
    for _, entry in projects.nearest_first(environment.lookup.all_noted(surveys.DOCS + name), environment.project):
        with suppress(InputError), environment.lookup.excerpting(entry) as taken:
            block = surveys.docs_in(projects.open(entry).text.text).get(name, "")
            taken.append(surveys.docs_excerpt(name, block))
            return block
    return ""


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    return value if isinstance(value, int | float | None) else revealed(str(value))
