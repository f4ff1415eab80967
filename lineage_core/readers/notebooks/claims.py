"""Which files are notebooks. One that is saved as source has the ending of any script, so its start must tell."""

from __future__ import annotations

import json
import re

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.claims import Claim, Claims, FileInProjects

JUPYTER_SUFFIX = ".ipynb"
SYNAPSE = "synapse notebook"
SYNAPSE_SIGNATURE = r'(?s)\A\s*\{\s*"name"\s*:.{0,300}?"properties"\s*:\s*\{.{0,2000}?"nbformat"\s*:\s*\d'

JUPYTEXT_HEADER = lazy_regex(r"(?m)^# ---\n(?:#.*\n){0,5}?# jupyter:$")
PLATFORM_LINE = lazy_regex(r"\s*(?:#|--|//) (Databricks|Fabric|Synapse Analytics) notebook source.*")
"""The first line of a notebook that is saved as source, with the platform's name."""
_CELL_MARK = lazy_regex(r"(?m)^(?:#|--) (?:MAGIC %%?\w|COMMAND -{10}$)")


def is_saved_as_json(path: str, data: bytes) -> bool:
    """Whether a file is a notebook that may hold outputs, whichever reader asks for it."""
    if path.lower().endswith(".json"):
        return re.match(SYNAPSE_SIGNATURE, data[:8_000].decode(json.detect_encoding(data), "replace")) is not None
    return path.lower().endswith(JUPYTER_SUFFIX)


class NotebookClaims(Claims):
    """Takes source notebooks away from the readers of SQL and Python."""

    def claim(self, file: FileInProjects, usual_format: str) -> Claim:
        """A notebook in Scala or R is taken too, for its cells of SQL and Python."""
        may_be = usual_format in ("sql", "python") or file.path.lower().endswith((".scala", ".r"))
        return Claim.BY_CONTENT if may_be else Claim.NO

    def recognises(self, start: str) -> bool:
        """It has a platform's first line, its marks on cells, or jupytext's header."""
        if PLATFORM_LINE.match(start) or JUPYTEXT_HEADER.search(start, 0, 1_000):
            return True
        return (" MAGIC %" in start or " COMMAND -" in start) and _CELL_MARK.search(start) is not None
