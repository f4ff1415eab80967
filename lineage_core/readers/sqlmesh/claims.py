"""Which files are SQLMesh's. A model shows that by its header, so it is known even without its project."""

from __future__ import annotations

import re
from collections.abc import Collection

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.claims import Claim, Claims, FileInProjects

CONFIG_FILES = ("config.yaml", "config.yml", "config.py")
HEADER = r"(?is)\A(?:\s++|--[^\n]*+|/\*.*?\*/)*+(?:model|audit|metric)\s*\("
"""How a file of definitions starts."""

UNIT_TEST = lazy_regex(r"(?:.*/)?tests/(?:.*/)?test[^/]*\.ya?ml")

_FOLDERS = frozenset({"models", "audits", "metrics"})


class SqlMeshClaims(Claims):
    """Takes definitions and Jinja macros away from the SQL reader."""

    def is_project(self, names: Collection[str]) -> bool:
        """A configuration beside a folder of models. SQLMesh can also run a dbt project, which stays dbt's."""
        return "models" in names and "dbt_project.yml" not in names and any(name in names for name in CONFIG_FILES)

    def claim(self, file: FileInProjects, usual_format: str) -> Claim:
        """Only files in the usual folders are looked into, so that other scripts are not opened for this."""
        if usual_format != "sql":
            return Claim.NO
        if file.projects and file.projects[-1].startswith("macros/"):
            return Claim.YES
        return Claim.NO if _FOLDERS.isdisjoint([*file.root.parts, *file.path.split("/")]) else Claim.BY_CONTENT

    def recognises(self, start: str) -> bool:
        """Its first statement is `MODEL (`, `AUDIT (` or `METRIC (`."""
        return bool(re.match(HEADER, start))

    def is_generated_folder(self, name: str, beside: Collection[str]) -> bool:
        """SQLMesh's cache and logs."""
        return name in (".cache", "logs") and self.is_project(beside)


class SqlMeshYamlClaims(SqlMeshClaims):
    """Takes the YAML that lists the tables which a project reads but does not build, and its unit tests."""

    def claim(self, file: FileInProjects, usual_format: str) -> Claim:
        """`schema.yaml` is the name that earlier versions gave it."""
        path = file.projects[-1] if file.projects else ""
        if (path.startswith("external_models/") and path.endswith(".yaml")) or UNIT_TEST.fullmatch(path):
            return Claim.YES
        return Claim.BY_CONTENT if path == "schema.yaml" else Claim.NO

    def recognises(self, start: str) -> bool:
        """It is a list of names with columns."""
        return bool(re.search(r"(?m)^- name:", start) and re.search(r"(?m)^  columns:", start))
