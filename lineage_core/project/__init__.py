"""The library: a `Project` takes questions by name, and returns results that need no open store."""

from typing import TYPE_CHECKING

from lineage_core.model.lazy_names import on_first_use

if TYPE_CHECKING:
    from lineage_core.project.checks import CheckResult
    from lineage_core.project.documents import FileResult, OpenExport
    from lineage_core.project.items import AffectedItem, Item, ProvenStep, ReadingQuery, TracedItem, TreeItem
    from lineage_core.project.options import ViewOptions
    from lineage_core.project.paths import PathsResult, ProvenPath, RouteResult
    from lineage_core.project.project import Project, open
    from lineage_core.project.result import Result
    from lineage_core.project.surveys import FindingsResult, SearchResult, SummaryResult
    from lineage_core.project.tags import (
        ExposedItem,
        ExposingStep,
        FollowedTag,
        OtherUse,
        SensitiveResult,
        SuggestedItem,
        TaggedItem,
    )
    from lineage_core.project.traces import ImpactResult, TraceResult, TreeResult
else:
    __getattr__, __dir__ = on_first_use(
        __name__,
        {
            "checks": ["CheckResult"],
            "documents": ["FileResult", "OpenExport"],
            "items": ["AffectedItem", "Item", "ProvenStep", "ReadingQuery", "TracedItem", "TreeItem"],
            "options": ["ViewOptions"],
            "paths": ["PathsResult", "ProvenPath", "RouteResult"],
            "project": ["Project", "open"],
            "result": ["Result"],
            "surveys": ["FindingsResult", "SearchResult", "SummaryResult"],
            "tags": [
                "ExposedItem",
                "ExposingStep",
                "FollowedTag",
                "OtherUse",
                "SensitiveResult",
                "SuggestedItem",
                "TaggedItem",
            ],
            "traces": ["ImpactResult", "TraceResult", "TreeResult"],
        },
    )

__all__ = [
    "AffectedItem",
    "CheckResult",
    "ExposedItem",
    "ExposingStep",
    "FileResult",
    "FindingsResult",
    "FollowedTag",
    "ImpactResult",
    "Item",
    "OpenExport",
    "OtherUse",
    "PathsResult",
    "Project",
    "ProvenPath",
    "ProvenStep",
    "ReadingQuery",
    "Result",
    "RouteResult",
    "SearchResult",
    "SensitiveResult",
    "SuggestedItem",
    "SummaryResult",
    "TaggedItem",
    "TraceResult",
    "TracedItem",
    "TreeItem",
    "TreeResult",
    "ViewOptions",
    "open",
]
