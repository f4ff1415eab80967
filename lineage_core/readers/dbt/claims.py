"""Which files are part of a dbt project, and which files dbt has generated or installed."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path

from lineage_core.model import InputError
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.text import decode
from lineage_core.readers.claims import Claim, Claims, FileInProjects
from lineage_core.readers.dbt.layout import PACKAGE_FOLDERS, PROJECT_FILE, ProjectLayout

_CALL = lazy_regex(r"\{\{-?\s*(?:ref|source|config)\s*\(|\{%-?\s*macro\b")
_ARTEFACTS = ("run_results.json", "sources.json", "graph_summary.json", "semantic_manifest.json", "perf_info.json")
_PACKAGE_FOLDERS = tuple(f"{folder}/" for folder in PACKAGE_FOLDERS)
_PYTHON_MODEL = lazy_regex(r"def +model *\(\s*dbt\b")
_PROPERTIES = lazy_regex(
    r"""(?m)^\s*["']?(?:sources|models|seeds|snapshots|exposures|metrics|semantic_models|saved_queries|unit_tests"""
    r"""|macros|analyses|groups|functions|data_tests)["']? *:"""
)


class _ProjectClaims(Claims):
    """What the readers of a project's several kinds of file share."""

    layout_file = PROJECT_FILE

    def is_project(self, names: Collection[str]) -> bool:
        """A project is a folder with a dbt_project.yml."""
        return PROJECT_FILE in names


class DbtClaims(_ProjectClaims):
    """Takes the SQL files of a dbt project away from the SQL reader."""

    settings_files = frozenset({"dependencies.yml", "packages.yml"})

    def claim(self, file: FileInProjects, usual_format: str) -> Claim:
        """Outside the folders that dbt reads, a project may have plain scripts as well as templates."""
        if not file.tops or not file.path.lower().endswith(".sql"):
            return Claim.NO
        if _kind_of_folder(file):
            return Claim.YES
        return Claim.BY_CONTENT if file.projects and not self.is_installed(file) else Claim.NO

    def recognises(self, start: str) -> bool:
        """A template calls `ref`, `source` or `config`, or defines a macro."""
        return bool(_CALL.search(start))

    def is_generated_folder(self, name: str, beside: Collection[str]) -> bool:
        """Logs, compiled copies, and dbt's own macros."""
        if name in ("compiled", "run"):
            return "manifest.json" in beside or "partial_parse.msgpack" in beside
        return name in ("dbt_internal_packages", "logs") and PROJECT_FILE in beside

    def is_generated_file(self, file: FileInProjects) -> bool:
        """Anything in a project's `target` or its packages, and dbt's other artefacts beside a manifest."""
        if any(path.startswith("target/") for path in file.projects) or self.is_installed(file):
            return True
        is_artefact = posixpath.basename(file.path) in _ARTEFACTS
        return is_artefact and (file.root / file.path).with_name("manifest.json").exists()

    def is_installed(self, file: FileInProjects) -> bool:
        """Whether it is in the folder that `dbt deps` fills."""
        return any(path.startswith(_PACKAGE_FOLDERS) for path in file.projects) or _is_installed(file, file.projects)


class DbtPropertiesClaims(_ProjectClaims):
    """dbt_project.yml, and the YAML files in the folders that dbt reads."""

    def claim(self, file: FileInProjects, usual_format: str) -> Claim:
        """A YAML file that has none of dbt's sections belongs to some other tool."""
        if not file.tops or not file.path.lower().endswith((".yml", ".yaml")):
            return Claim.NO
        if posixpath.basename(file.path) == PROJECT_FILE:
            return Claim.NO if _is_inside_a_package(file) else Claim.YES
        return Claim.BY_CONTENT if _kind_of_folder(file) else Claim.NO

    def recognises(self, start: str) -> bool:
        """It has a section such as `models` or `sources`."""
        return bool(_PROPERTIES.search(start))


class DbtSeedClaims(_ProjectClaims):
    """The CSV files in a project's folders of seeds."""

    def claim(self, file: FileInProjects, usual_format: str) -> Claim:
        """The folder decides."""
        is_seed = file.tops and file.path.lower().endswith(".csv") and _kind_of_folder(file) == "seed"
        return Claim.YES if is_seed else Claim.NO


class DbtPythonClaims(_ProjectClaims):
    """Python models."""

    def claim(self, file: FileInProjects, usual_format: str) -> Claim:
        """Other Python may lie among the models."""
        is_among_models = file.tops and file.path.endswith(".py") and _kind_of_folder(file) == "model"
        return Claim.BY_CONTENT if is_among_models else Claim.NO

    def recognises(self, start: str) -> bool:
        """It defines the function that dbt calls."""
        return bool(_PYTHON_MODEL.search(start))


class DbtDocsClaims(_ProjectClaims):
    """Markdown files, which may have the `docs` blocks that descriptions refer to."""

    def claim(self, file: FileInProjects, usual_format: str) -> Claim:
        """The folder decides."""
        is_docs = file.tops and file.path.lower().endswith(".md") and _kind_of_folder(file)
        return Claim.YES if is_docs else Claim.NO


def _kind_of_folder(file: FileInProjects) -> str:
    """What dbt looks for in the file's folder, such as `model`. Empty if it does not look there."""
    if _is_inside_a_package(file):
        return ""
    own = [file.path.removesuffix(path) for path in file.projects[-1:]]
    others = [top for top in file.tops if top not in own]
    for top in (*own, *others):
        layout = _layout_at(file.root, top)
        if top in own or layout.reaches_out:
            place = layout.place_of(file.projects[-1] if top in own else posixpath.relpath(file.path, top or "."))
            if place and place.kind != "package":
                return place.kind
    return ""


def _is_installed(file: FileInProjects, projects: Sequence[str]) -> bool:
    """Whether one of these projects around a file has it in a package. A package is a project too."""
    places = (_layout_at(file.root, file.path.removesuffix(path)).place_of(path) for path in projects[:-1])
    return any(place and place.kind == "package" for place in places)


def _is_inside_a_package(file: FileInProjects) -> bool:
    """Whether it belongs to a project that an installed package brings along, such as its integration tests."""
    return _is_installed(file, file.projects[:-1])


def _layout_at(root: Path, top: str) -> ProjectLayout:
    try:
        with open(f"{root}/{top}{PROJECT_FILE}", "rb") as file:  # noqa: PTH123 - this runs for every file
            return _layout_in(file.read())
    except OSError:
        return ProjectLayout.of({})


@lru_cache(maxsize=256)
def _layout_in(data: bytes) -> ProjectLayout:
    from lineage_core.readers.yaml_files import load_yaml  # Slow to import, and most folders hold no project.

    try:
        settings = load_yaml(decode(data).text)
    except InputError:  # The file's own reading reports this.
        settings = None
    return ProjectLayout.of(settings if isinstance(settings, dict) else {})
