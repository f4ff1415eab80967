"""How a reader says which files are its own by where they lie, and which files its tool has generated."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from enum import Enum, auto
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple


class FileInProjects(NamedTuple):
    """A file of a workspace, as one reader's `Claims` see it."""

    root: Path
    path: str
    """Relative to `root`, with forward slashes."""
    projects: Sequence[str]
    """Its path within each of the tool's projects that it lies in, outermost first."""
    tops: Sequence[str] = ()
    """The folders of all the tool's projects under `root`, each with its final slash. One may use files outside it."""


class Claim(Enum):
    """Whether a file is a reader's own, as far as its place tells."""

    YES = auto()
    NO = auto()
    BY_CONTENT = auto()
    """`Claims.recognises` decides. This costs a read of the file's start, once for each edit."""


class Claims:
    """The layout of one tool's projects. The default claims nothing, so a subclass overrides what its tool has.

    A folder is listed before any parser is loaded, so the module of a subclass must import nothing heavy.
    """

    settings_files: frozenset[str] = frozenset()
    """The names of the files that configure the tool. No reader analyses them, so a diff reports an edit as a gap."""
    supporting_files: Mapping[str, re.Pattern[bytes]] = MappingProxyType({})
    """Other files for which a diff does so: by suffix, a pattern that their content has."""
    layout_file = ""
    """The name of a file at the top of a project, if what it says bears on the claims. No other file's content may."""

    def is_project(self, names: Collection[str]) -> bool:
        """Whether a folder that holds files and folders of these names is the top of one of the tool's projects."""
        return False

    def claim(self, file: FileInProjects, usual_format: str) -> Claim:
        """Whether the reader takes a file. `usual_format` names the reader that would otherwise, if there is one."""
        return Claim.NO

    def recognises(self, start: str) -> bool:
        """Whether the start of a file shows it to be the reader's own. Asked only after `Claim.BY_CONTENT`."""
        return False

    def is_generated_folder(self, name: str, beside: Collection[str]) -> bool:
        """Whether the tool made a folder, which is then not listed. `beside` has the names in the folder's parent."""
        return False

    def is_generated_file(self, file: FileInProjects) -> bool:
        """Whether the tool made a file that no reader takes, which is then not reported as unread code."""
        return False

    def is_installed(self, file: FileInProjects) -> bool:
        """Whether the tool's package manager put a file there. Only a claim gets it read, though git may ignore it."""
        return False
