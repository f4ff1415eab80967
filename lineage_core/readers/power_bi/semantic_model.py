"""What a semantic model holds, and what its assets are called."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from lineage_core.model import Diagnostic, InputError, Name, Severity, Space, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.catalog import Entry
from lineage_core.readers.lookup import Lookup
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.power_bi.bim import bim_object
from lineage_core.readers.power_bi.claims import BIM, TMDL
from lineage_core.readers.power_bi.objects import ModelObject
from lineage_core.readers.power_bi.placed_json import PlacedObject, placed_json
from lineage_core.readers.power_bi.tmdl import parse_tmdl

_BELOW_THE_MODEL = lazy_regex(r"(?:/definition)?(?:/(?:tables|roles|perspectives))?/[^/]+\Z")
_ITEM_ENDING = lazy_regex(r"(?i)\.(?:SemanticModel|Dataset|Report|bim)\Z")
_AUTOMATIC_DATES = ("localdatetable_", "datetabletemplate_")


class ModelField(NamedTuple):
    """A column of a table, or with no `column` the table's rows."""

    table: str
    column: str | None = None


class ModelRelationship(NamedTuple):
    """Filters flow from the `one` side to the `many` side."""

    many: ModelField
    one: ModelField
    declared: ModelObject

    @property
    def directions(self) -> list[tuple[str, str]]:
        """Each table that filters through it without being asked to, with the table that is filtered."""
        if self.declared.get("isactive").lower() == "false":
            return []
        usual = (self.one.table, self.many.table)
        is_both_ways = self.declared.get("crossfilteringbehavior").lower() == "bothdirections"
        return [usual, (self.many.table, self.one.table)] if is_both_ways else [usual]


class SemanticModel:
    """The objects of one model. Its dictionaries are keyed by names in lower case, since case makes no difference."""

    def __init__(self, title: str, objects: Iterable[ModelObject]) -> None:
        self.title = title
        self.root = ModelObject("model", title, Span(1, 1), None, list(_without_wrappers(objects)))
        self.tables: dict[str, ModelObject] = {}
        for part in self.root.all("table"):
            if not part.name.lower().startswith(_AUTOMATIC_DATES) and part.children:
                # A table may be declared in parts, across files.
                whole = self.tables.setdefault(part.name.lower(), ModelObject("table", part.name, part.span))
                whole.children += part.children
        self.columns = {key: _by_name(table.all("column")) for key, table in self.tables.items()}
        self.measures = _by_name(measure for table in self.tables.values() for measure in table.all("measure"))
        self.homes = {measure: table.name for table in self.tables.values() for measure in table.all("measure")}
        """The table in which each measure is declared. A report's own measures have none."""
        self.functions = _by_name(self.root.all("function"))
        self.summaries: dict[ModelField, list[ModelField]] = {}
        """The columns of aggregation tables, from which the engine may answer in the place of each column."""
        for table in self.tables.values():
            for column in table.all("column"):
                for alternate in column.all("alternateof"):
                    if base := self.field(alternate.get("basetable"), alternate.get("basecolumn")):
                        self.summaries.setdefault(base, []).append(ModelField(table.name, column.name))
        self.relationships: list[ModelRelationship] = []
        self.automatic_dates: dict[str, ModelField] = {}
        """The column that each hidden table of dates was made for. Such a table is no asset."""
        for declared in self.root.all("relationship"):
            many = self.field(declared.get("fromtable"), declared.get("fromcolumn"))
            one = self.field(declared.get("totable"), declared.get("tocolumn"))
            if many and one:
                self.relationships.append(ModelRelationship(many, one, declared))
            elif many and declared.get("totable").lower().startswith(_AUTOMATIC_DATES):
                self.automatic_dates[declared.get("totable").lower()] = many

    def field(self, table: str, column: str) -> ModelField | None:
        """A column as the model spells it, if there is one."""
        declared = self.columns.get(table.lower(), {}).get(column.lower())
        return ModelField(self.tables[table.lower()].name, declared.name) if declared else None

    def loaded_dates(self) -> list[ModelField]:
        """The columns of dates that no formula makes. CALENDARAUTO spans them all."""
        return [
            ModelField(table.name, column.name)
            for table in self.tables.values()
            if not any(partition.value and partition.value.text == "calculated" for partition in table.all("partition"))
            for column in table.all("column")
            if column.get("datatype").lower() == "datetime" and not column.value
        ]

    def table_name(self, table: str) -> Name:
        """It is a dataset, so that no short name in SQL is ever taken for it."""
        return Name((f"{self.title}.{table}",), Space.DATASET)

    def relationship_name(self, relationship: ModelRelationship) -> Name:
        """It is named by its ends, because its own name is only an id."""
        many, one = relationship.many, relationship.one
        return Name((f"{self.title}.{many.table}[{many.column}] to {one.table}[{one.column}]",), Space.DATASET)

    def role_name(self, role: ModelObject) -> Name:
        """The asset of a role's row-level security."""
        return Name((f"{self.title} role {role.name}",), Space.DATASET)

    def filtered_by(self, tables: Iterable[str], *, backwards: bool = False) -> set[str]:
        """Some tables and all that they filter, or `backwards` all that filter them."""
        steps = [pair[::-1] if backwards else pair for link in self.relationships for pair in link.directions]
        reached = set(tables)
        while further := {end for start, end in steps if start in reached} - reached:
            reached |= further
        return reached

    def relationships_between(self, filtering: Collection[str], filtered: Collection[str]) -> list[ModelRelationship]:
        """Those through which a filter on one table reaches another."""
        found: set[ModelRelationship] = set()
        for table in filtering:
            after, before = self.filtered_by([table]), self.filtered_by(set(filtered) - {table}, backwards=True)
            found.update(
                link
                for link in self.relationships
                if any(start in after and end in before and end != table for start, end in link.directions)
            )
        return [link for link in self.relationships if link in found]


def _without_wrappers(objects: Iterable[ModelObject]) -> Iterable[ModelObject]:
    for found in objects:
        is_wrapper = found.kind in ("database", "model", "createorreplace")
        yield from _without_wrappers(found.children) if is_wrapper else [found]


def _by_name(objects: Iterable[ModelObject]) -> dict[str, ModelObject]:
    return {found.name.lower(): found for found in objects}


def location_of_model(entry: Entry) -> str:
    """The absolute path that stands for the model which a file belongs to: its folder, or a `.bim` with a name."""
    path = entry.location.as_posix()
    has_own_name = entry.format == BIM and posixpath.basename(path).lower() != "model.bim"
    return path if has_own_name else _BELOW_THE_MODEL.sub("", path)


def model_files(lookup: Lookup) -> dict[str, list[Entry]]:
    """The files of each model in the workspace, by its location. The first of them is the program."""
    models: dict[str, list[Entry]] = {}
    for entry in (*lookup.all_of_format(TMDL), *lookup.all_of_format(BIM)):
        files = models.setdefault(location_of_model(entry), [])
        files.insert(0 if entry.location.name == "model.tmdl" else len(files), entry)
    return models


def item_name(location: str) -> str:
    """
    >>> item_name("/bi/Sales.SemanticModel")
    'Sales'
    """
    return _ITEM_ENDING.sub("", posixpath.basename(location))


def title_of(location: str, entry: Entry, namesakes: Iterable[str] = ()) -> str:
    """What a model or a report is called. Where another has its name, the folders that lead to it are kept.

    `entry` is one of its files.
    """
    if all(other == location or item_name(other) != item_name(location) for other in namesakes):
        return item_name(location)
    return entry.label.removesuffix(entry.location.as_posix().removeprefix(location))


def load_model(location: str, lookup: Lookup, *, include: bool) -> tuple[SemanticModel, list[Diagnostic]]:
    """The model at one of the locations of `model_files`, and what could not be read of it."""
    models = model_files(lookup)
    objects: list[ModelObject] = []
    diagnostics = []
    for entry in models[location]:
        try:
            found, unreadable = _objects_in(entry, lookup, include=include)
        except InputError as error:
            if entry.label == lookup.program.entry.label:
                raise
            diagnostics.append(unreadable_part(entry, error))
            continue
        objects += found
        message = "This is not TMDL, so the model may use more than is shown."
        diagnostics += [
            Diagnostic("unreadable-statement", Severity.WARNING, message, span, anywhere=True, only_reads=True)
            for span in unreadable
        ]
    return SemanticModel(title_of(location, models[location][0], models), objects), diagnostics


def _objects_in(entry: Entry, lookup: Lookup, *, include: bool) -> tuple[Sequence[ModelObject], list[Span]]:
    file = lookup.open(entry, include=include)
    if entry.format == TMDL:
        return parse_tmdl(MappedText.of(file.text, file.position))
    model = placed_json(file).get("model")
    if not isinstance(model, PlacedObject):
        raise InputError('This is no tabular model, since it has no "model".', entry.path, 1)
    return [bim_object("model", model)], []


def unreadable_part(entry: Entry, error: InputError, writes: tuple[Name, ...] = ()) -> Diagnostic:
    """One file of a model or a report cannot be read. The others still are."""
    message = f"A part cannot be read, and may use any table. {error if error.file else f'{entry.path}: {error}'}"
    return Diagnostic("unreadable-file", Severity.ERROR, message, writes=writes, anywhere=True, only_reads=True)
