"""A data flow task: its components, each read after those that feed it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from lineage_core.model import InputError
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.ssis import endpoints, transformations
from lineage_core.readers.ssis.elements import Element
from lineage_core.readers.ssis.package import OpenPackage
from lineage_core.readers.ssis.streams import ComponentStep, Stream
from lineage_core.readers.ssis.unfollowed import unfollowed_component

_COMPONENTS: tuple[tuple[str, Callable[[ComponentStep], None], str], ...] = (
    ("source", endpoints.database_source, "OLEDBSource ExcelSource DataReaderSourceAdapter SSISODBCSrc ODBCSource"),
    ("source", endpoints.file_source, "FlatFileSource RawSource"),
    ("destination", endpoints.database_destination, "OLEDBDestination ExcelDestination SQLServerDestination"),
    ("destination", endpoints.database_destination, "ADONETDestination SSISODBCDst ODBCDestination"),
    ("destination", endpoints.file_destination, "FlatFileDestination RawDestination"),
    ("destination", endpoints.recordset, "RecordsetDestination"),
    ("cache", endpoints.cache, "Cache CacheTransform"),
    ("row count", endpoints.row_count, "RowCount"),
    ("command", endpoints.command, "OLEDBCommand"),
    ("derived column", transformations.derived_column, "DerivedColumn"),
    ("conversion", transformations.conversion, "DataConvert DataConversion CharacterMap"),
    ("copy", transformations.copying, "CopyMap CopyColumn RowSampling PctSampling PercentageSampling"),
    ("lookup", transformations.lookup, "Lookup"),
    ("conditional split", transformations.conditional_split, "ConditionalSplit"),
    ("aggregate", transformations.aggregate, "Aggregate"),
    ("sort", transformations.sort, "Sort"),
    ("merge join", transformations.merge_join, "MergeJoin"),
    ("union", transformations.union, "UnionAll Merge"),
    ("unpivot", transformations.union, "UnPivot"),
    ("pivot", transformations.pivot, "Pivot"),
    ("multicast", transformations.passing, "Multicast"),
    ("audit", transformations.passing, "Lineage Audit"),
    ("slowly changing dimension", transformations.slowly_changing_dimension, "SCD SlowlyChangingDimension"),
)
"""The kind of operation, its reader, and the names of Microsoft's classes."""
_READERS = {name.lower(): (kind, read) for kind, read, names in _COMPONENTS for name in names.split()}
_CLASS = lazy_regex(r"(?:Microsoft|DTSAdapter|DTSTransform)\.(?:SqlServer\.Dts\.Pipeline\.)?(\w+)(?:\.\d+|,.*)?")


def _class_of(component: Element) -> str:
    """Until 2014 a class is a GUID that differs with each version, and Microsoft's contact line has its name."""
    class_id = component.setting("UserComponentTypeName").text or component.get("componentClassID")
    if named := _CLASS.fullmatch(class_id):
        return named[1].lower()
    title, _, maker = component.get("contactInfo").partition(";")
    if not class_id.startswith("{") or "Microsoft Corporation" not in maker:
        return ""
    if component.setting("FileName").text or component.setting("FileNameVariable").text:
        return "rawdestination" if component.all("input") else "rawsource"
    return title.replace(" ", "").lower()


def in_order(predecessors: Mapping[Element, Sequence[Element]]) -> list[Element]:
    """Tasks or components, each after those that lead to it. Raises `InputError` if they form a circle."""
    sorter: TopologicalSorter[Element] = TopologicalSorter(dict.fromkeys(predecessors, ()))
    for element, earlier in predecessors.items():
        sorter.add(element, *earlier)
    try:
        return list(sorter.static_order())
    except CycleError as error:
        first = error.args[1][0]
        raise InputError(f"{first.name} comes after itself, which SSIS refuses.", "", first.span.start_line) from None


def read_data_flow(package: OpenPackage, task: Element) -> None:
    """Add an operation for each component."""
    components = task.data.all("component")
    starts = {path.get("endId"): path.get("startId") for path in task.data.all("path")}
    owners = {port.id: component for component in components for port in component.all("output")}
    feeding = {
        component: [owners[start] for port in component.all("input") if (start := starts.get(port.id)) in owners]
        for component in components
    }
    streams: dict[str, Stream] = {}
    for component in in_order(feeding):
        first_diagnostic = len(package.facts.diagnostics)
        ports = [port.id for port in component.all("input") if starts.get(port.id) in streams]
        step = ComponentStep(package, task, component, {port: streams[starts[port]] for port in ports})
        kind, read = _READERS.get(_class_of(component), ("component", unfollowed_component))
        if component.all("input") and not ports:
            step.gap(f"No rows lead to {component.name}.", component.heading)
        read(step)
        streams |= step.finish(kind, starts.values())
        package.facts.end_step(first_diagnostic)
