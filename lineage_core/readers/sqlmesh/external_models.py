"""external_models.yaml, which gives the columns of the tables that a project reads but does not build."""

from __future__ import annotations

from lineage_core.formats.json_text import as_list, as_object
from lineage_core.model import Description, Field, InputError, Layout, Name, Program
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.sql.defining_files import Documentation
from lineage_core.readers.sqlmesh.claims import UNIT_TEST
from lineage_core.readers.yaml_files import YamlMap, load_yaml

_NAME_PART = lazy_regex(r'"([^"]*)"|`([^`]*)`|\[([^]]*)\]|([^.]+)')


def read(source: SourceFile, lookup: Lookup) -> Program:
    """One description for each table. A unit test runs on made-up rows, so it has no facts. Raises `InputError`."""
    if UNIT_TEST.fullmatch(source.entry.path):
        return Program()
    listed = load_yaml(source.text.text) or []
    if not isinstance(listed, list):
        raise InputError("This is not a list of external models.", line=1)
    descriptions = []
    for model in listed:
        if not isinstance(model, YamlMap) or not isinstance(model.get("name"), str) or not model["name"].strip("."):
            raise InputError("An external model needs a name.", line=getattr(model, "lines", [1])[0])
        descriptions.append(_description(model))
    return Program(descriptions=tuple(descriptions), statements=len(listed), understood=len(listed))


def _description(model: YamlMap) -> Description:
    parts = tuple(part[part.lastindex or 1] for part in _NAME_PART.finditer(model["name"]))
    fields = tuple(Field(str(name), str(kind or "").lower()) for name, kind in as_object(model.get("columns")).items())
    said = as_object(model.get("column_descriptions"))
    documentation = Documentation(
        str(model.get("description") or ""),
        [*map(str, as_list(model.get("tags")))],
        columns={str(name): Documentation(str(text)) for name, text in said.items()},
    )
    layout = Layout(fields, open=False) if fields else None
    return Description(Name(parts), "source", layout=layout, details=documentation.details(), line=model.lines[0])
