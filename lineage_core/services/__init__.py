"""The use cases that the command line, the pages and library users share."""

from typing import TYPE_CHECKING

from lineage_core.model.lazy_names import on_first_use

if TYPE_CHECKING:
    from lineage_core.services.analysis import Analysis, analyze
    from lineage_core.services.audit.verification import verify
    from lineage_core.services.audit.writing import audit_report
    from lineage_core.services.checking import check
    from lineage_core.services.comparison import diff
    from lineage_core.services.questions.answers import Answer, answer
    from lineage_core.services.questions.exports import EXPORT_FORMATS, export, export_paths, paths, paths_workbook
    from lineage_core.services.questions.findings import findings
    from lineage_core.services.questions.impacts import impact
    from lineage_core.services.questions.pictures import picture
    from lineage_core.services.questions.routes import route
    from lineage_core.services.questions.search import search
    from lineage_core.services.questions.sensitive import sensitive
    from lineage_core.services.questions.subjects import find
    from lineage_core.services.questions.views import View
    from lineage_core.services.workspace import Workspace, example_path
else:
    __getattr__, __dir__ = on_first_use(
        __name__,
        {
            "analysis": ["Analysis", "analyze"],
            "audit.verification": ["verify"],
            "audit.writing": ["audit_report"],
            "checking": ["check"],
            "comparison": ["diff"],
            "questions.answers": ["Answer", "answer"],
            "questions.exports": ["EXPORT_FORMATS", "export", "export_paths", "paths", "paths_workbook"],
            "questions.findings": ["findings"],
            "questions.impacts": ["impact"],
            "questions.pictures": ["picture"],
            "questions.routes": ["route"],
            "questions.search": ["search"],
            "questions.sensitive": ["sensitive"],
            "questions.subjects": ["find"],
            "questions.views": ["View"],
            "workspace": ["Workspace", "example_path"],
        },
    )

__all__ = [
    "EXPORT_FORMATS",
    "Analysis",
    "Answer",
    "View",
    "Workspace",
    "analyze",
    "answer",
    "audit_report",
    "check",
    "diff",
    "example_path",
    "export",
    "export_paths",
    "find",
    "findings",
    "impact",
    "paths",
    "paths_workbook",
    "picture",
    "route",
    "search",
    "sensitive",
    "verify",
]
