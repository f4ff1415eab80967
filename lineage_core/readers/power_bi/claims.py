"""Which files of a Power BI project say something about data, and which only keep the designer's state."""

from __future__ import annotations

import re
from collections.abc import Collection

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.claims import Claim, Claims, FileInProjects

TMDL, BIM, REPORT = "power bi tmdl", "power bi bim", "power bi report"
"""The names of the readers."""

REPORT_DEFINITION = "definition.pbir"

TMDL_SIGNATURE = (
    r"(?m)^(?:expression \S.*=|(?:table|relationship|role|model) \S.*\n\s+"
    r"(?:///|(?:column|measure|partition|tablePermission) |calculationGroup|is[A-Z]|[a-z]\w+: ))"
)
"""It tells a file that is given by itself. A suffix would also take the drafts and translations in a folder."""

_MODEL_DEFINITIONS = ("definition.pbism", "definition.pbidataset")
_DRAFT_OR_TRANSLATION = lazy_regex(r"(?i)(?:\A|/)(?:TMDLScripts|cultures)/[^/]+\.tmdl\Z")
_PART_OF_REPORT = lazy_regex(
    r"""definition\.pbir | report\.json
    | definition/(?: report | reportExtensions | bookmarks/[^/]+\.bookmark | pages/[^/]+/(?:page|visuals/[^/]+/visual)
    )\.json""",
    re.VERBOSE,
)
_DESIGNER_STATE = lazy_regex(
    r"""(?:.*/)?\.pbi/.* | \.platform | item\.\w+\.json | definition\.pbi(?:sm|dataset) | \w*[dD]iagramLayout\.json
    | (?:StaticResources|CustomVisuals|Copilot)/.*
    | (?:definition/.*)?(?:mobile|mobileState|version|pages|bookmarks)\.json""",
    re.VERBOSE,
)


class TmdlClaims(Claims):
    """Takes the TMDL files that make up a model. The scripts of the TMDL view are drafts, and no part of it."""

    def is_project(self, names: Collection[str]) -> bool:
        """A semantic model's folder."""
        return any(name in names for name in _MODEL_DEFINITIONS)

    def claim(self, file: FileInProjects, usual_format: str) -> Claim:
        """Other tools save TMDL too, so it need not lie in a project."""
        is_tmdl = file.path.lower().endswith(".tmdl")
        return Claim.YES if is_tmdl and not _DRAFT_OR_TRANSLATION.search(file.path) else Claim.NO

    def is_generated_file(self, file: FileInProjects) -> bool:
        """Diagrams, translations, drafts and the shortcut that opens the project."""
        return file.path.endswith(".pbip") or bool(_DRAFT_OR_TRANSLATION.search(file.path)) or _is_state(file)


class PowerBiReportClaims(Claims):
    """Takes the files of a report that can name a field."""

    def is_project(self, names: Collection[str]) -> bool:
        """A report's folder."""
        return REPORT_DEFINITION in names

    def claim(self, file: FileInProjects, usual_format: str) -> Claim:
        """Each has a fixed place in the folder."""
        return Claim.YES if file.projects and _PART_OF_REPORT.fullmatch(file.projects[-1]) else Claim.NO

    def is_generated_file(self, file: FileInProjects) -> bool:
        """Themes, the order of pages and the layout for phones."""
        return _is_state(file)


def _is_state(file: FileInProjects) -> bool:
    return bool(file.projects and _DESIGNER_STATE.fullmatch(file.projects[-1]))
