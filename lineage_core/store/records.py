"""Rows of the store, as its callers see them."""

from __future__ import annotations

from enum import IntEnum, StrEnum
from typing import Any

import msgspec

from lineage_core.model import INFERRED_CONFIDENCE, Asset, Evidence
from lineage_core.model.flow import ProgramPosition, Use
from lineage_core.model.record import Record
from lineage_core.model.tags import TagRule

READ = "read"
"""The mode of a membership that is an input."""

OTHER_NAME = "its record also calls it this"
"""The reason of an alias that a source states, which nothing was inferred from."""


class FileStatus(StrEnum):
    """How far a file was read."""

    READ = "read"
    PARTIAL = "partly read"
    FAILED = "not read"
    INCLUDED = "included"
    PENDING = "pending"
    """Changed, and left out by `--only`. Its earlier facts, if any, still stand."""


class FileState(Record, frozen=True):
    """What a refresh records of one file that has a reader."""

    label: str
    root: str
    path: str
    format: str
    stamp: str = ""
    """Size and times as last seen. While they stay the same, the file is not hashed again."""
    sha256: str = ""
    size: int = 0
    settings: str = ""
    """A digest of the settings that apply to it."""
    reader: str = ""
    """The versions of this package and of its reader."""
    notes: tuple[str, ...] = ()
    status: FileStatus = FileStatus.PENDING
    dialect: str = ""
    dialect_reason: str = ""
    statements: int = 0
    understood: int = 0


class Skip(StrEnum):
    """Why a file or folder was not read."""

    NO_READER = "no reader"
    IGNORED = "ignored"
    LINK = "link"
    TOO_LARGE = "too large"
    EXCLUDED = "excluded"
    SECRETS = "secrets"
    TOOL_FOLDER = "tool folder"
    GENERATED = "generated"
    OWN_EXPORT = "own export"
    DEVICE = "device"
    BAD_NAME = "bad name"
    UNLISTED = "not permitted"
    UNFOLLOWED = "unfollowed"
    """It has a reader, which passed over a part of it. Lists of skipped files leave it out."""

    @property
    def heading(self) -> str:
        """For a count of such files."""
        return _SKIP_HEADINGS[self]


_SKIP_HEADINGS = {
    Skip.NO_READER: "files of no known kind",
    Skip.IGNORED: "scripts ignored by .gitignore",
    Skip.LINK: "links, which are not followed",
    Skip.TOO_LARGE: "files past a size limit",
    Skip.EXCLUDED: "excluded by lineage.toml",
    Skip.SECRETS: "files that hold secrets",
    Skip.TOOL_FOLDER: "tool folders",
    Skip.GENERATED: "files and folders that a tool generates",
    Skip.OWN_EXPORT: "exports of this workspace",
    Skip.UNFOLLOWED: "files that are read in part",
    Skip.DEVICE: "devices and pipes",
    Skip.BAD_NAME: "names that are not valid Unicode",
    Skip.UNLISTED: "folders that cannot be listed",
}


class SkippedFile(Record, frozen=True):
    """A file that no facts come from. A folder's path ends in a slash."""

    label: str
    root: str
    path: str
    reason: Skip
    may_be_code: bool = False
    """It is a gap for the assets that it names; or for all of them, if it could not be searched."""
    stamp: str = ""
    sha256: str = ""
    """Empty unless it was searched."""
    encoding: str = ""
    obstacle: str = ""
    """Why it could not be searched."""

    def naming(self, names: str) -> str:
        """The message of its gap."""
        if self.reason is Skip.IGNORED:
            return f"This script is not read, because .gitignore hides it. It names {names}."
        if self.reason is Skip.UNFOLLOWED:
            return f"Some of this code is not followed. It names {names}."
        return f"No reader follows this file. It names {names}."

    @property
    def outcome(self) -> str:
        """What was done instead of reading it, if anything."""
        if self.obstacle:
            return f"a gap, as {self.obstacle}"
        return "searched for names" if self.may_be_code else ""


class Strength(IntEnum):
    """How likely it is that a name in unread code means the asset."""

    WORD = 0
    TABLE_PLACE = 1
    """It stands where a table would: after FROM, or alone in quotes."""
    QUALIFIED = 2


class UnreadMention(Record, frozen=True):
    """The line at which unread code most clearly names an asset."""

    asset: str
    name: str
    line: int
    strength: Strength
    quote: str
    only_read: bool = False
    """The code may read the asset, but not write it."""


class Options(msgspec.Struct, frozen=True):
    """What a store was built from, and what that left out."""

    paths: tuple[str, ...] = ()
    dialect: str = ""
    """The one that was asked for, if any."""
    dialects: tuple[str, ...] = ()
    """Every dialect that the flag or the settings name. These have been checked."""
    case_sensitive: bool = False
    skipped: dict[str, int] = {}
    """How many files and folders were passed over, by reason."""
    sorted_by: str = ""
    """A digest of all that decides which reader takes a file, besides the file itself."""
    namespace: str = ""
    """The OpenLineage namespace of tables, from the settings."""
    folds_letter_by_letter: bool = False
    """Its keys keep `maße` and `masse` apart. Those of the first release do not."""
    tag_rules: tuple[TagRule, ...] = ()
    masking: tuple[str, ...] = ()
    """From `[sensitive]` in the settings. No fact depends on these two."""
    laid_out_by: str = ""
    """A digest of the files that say which others are read, such as each .gitignore."""
    catalog: str = ""
    """A digest of the catalog. All the readings that are not pending or included have its answers."""


class Run(msgspec.Struct, frozen=True):
    """One refresh, whether it succeeded or not."""

    id: int
    started: str
    """ISO 8601, in UTC."""
    seconds: float
    succeeded: bool
    message: str = ""
    parsed: int = 0
    reused: int = 0
    removed: int = 0
    pending: int = 0


class Edge(msgspec.Struct, frozen=True):
    """One operation's flow from one asset to another."""

    source: Asset
    target: Asset
    evidence: Evidence
    code: str
    """The extracted statement, capped, with credentials masked."""
    inferred: bool

    @property
    def step(self) -> int:
        """Its place in dependency order, which says nothing of when it runs."""
        return self.target.step

    @property
    def confidence(self) -> float:
        """1 for an edge that the code states, and less for one that was inferred. It is no probability."""
        return INFERRED_CONFIDENCE if self.inferred else 1.0


class Alias(msgspec.Struct, frozen=True):
    """A name that was linked to an asset by inference."""

    asset: str
    name: str
    reason: str
    file: str
    line: int
    confidence: float = INFERRED_CONFIDENCE


class StoredOperation(msgspec.Struct, frozen=True):
    """An operation with its evidence, and the ids of the assets that it reads and writes."""

    row: int
    evidence: Evidence
    inputs: list[str]
    outputs: list[str]
    details: dict[str, Any]


class CatalogColumn(msgspec.Struct, frozen=True):
    """A column that an asset is known to have."""

    asset: Asset
    name: str
    type: str
    declared: bool
    """A layout lists it. Any other column is known only from being used."""


class ColumnUse(Record, frozen=True):
    """An operation's use of a column."""

    operation: int
    key: str
    use: Use
    program_position: ProgramPosition
