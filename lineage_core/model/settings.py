"""The optional `lineage.toml` at a folder's root."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import msgspec

from lineage_core.model.check_settings import CheckSettings
from lineage_core.model.errors import InputError
from lineage_core.model.path_patterns import check_path_patterns
from lineage_core.model.text import decode

SETTINGS_FILE = "lineage.toml"

Values = dict[str, str]
"""What placeholders stand for, by name."""

_Positive = Annotated[float, msgspec.Meta(gt=0)]
_Filled = Annotated[str, msgspec.Meta(pattern=r"\S")]


class _Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Unknown keys are refused, since a misspelt setting would otherwise be ignored in silence."""


class Limits(_Section, frozen=True):
    """The `[limits]` table: how large a file may be, and how long it may take to read."""

    script_mb: _Positive = 20
    lineage_file_mb: _Positive = 500
    file_seconds: _Positive | None = None
    """If it is not set, the time follows the amount of text that is read."""


class SasSettings(_Section, frozen=True):
    """The `[sas]` table: what a site sets up before its SAS programs run."""

    macro_variables: dict[str, str] = {}
    librefs: dict[str, str] = {}
    autocall: tuple[str, ...] = ()
    autoexec: str = ""
    dialects: dict[str, str] = {}


class MigrationSettings(_Section, frozen=True):
    """The `[migrations]` table: corrections to which files are taken for migrations."""

    folders: tuple[str, ...] = ()
    """Globs of folders. The SQL files in each, subfolders included, run in the order of their paths."""
    ignore: tuple[str, ...] = ()
    """Globs of files and folders that are plain scripts, though they look like migrations."""


class Clearance(_Section, frozen=True):
    """One `[[sensitive.cleared]]` table: a column at which a tag ends, and why."""

    column: _Filled
    reason: _Filled
    tag: str = ""
    """Without one, every tag ends there."""


class SensitiveSettings(_Section, frozen=True):
    """The `[sensitive]` table: which columns have which tags, what masks them, and where they end."""

    tags: dict[_Filled, tuple[_Filled, ...]] = {}
    """By tag, names and globs of columns."""
    masking: tuple[_Filled, ...] = ()
    """Names and globs of the functions that mask a value."""
    cleared: tuple[Clearance, ...] = ()


class Settings(_Section, frozen=True):
    """All of `lineage.toml`. Everything has a default, so most folders need no such file."""

    exclude: tuple[str, ...] = ()
    dialect: str = ""
    dialects: dict[str, str] = {}
    """Dialect by glob; the last match wins."""
    encoding: str = ""
    case_sensitive: bool = False
    limits: Limits = Limits()
    variables: dict[str, str] = {}
    """Values for the placeholders in SQL scripts."""
    sas: SasSettings = SasSettings()
    ledger_roots: dict[str, str] = {}
    """Where the folders that a ledger recorded are now."""
    aliases: dict[str, str] = {}
    """What 3LC's `<TOKEN>` stands for."""
    namespace: str = ""
    """The OpenLineage namespace that an export gives to tables, such as `postgres://db.example.com:5432`."""
    migrations: MigrationSettings = MigrationSettings()
    check: CheckSettings = CheckSettings()
    query_tables: dict[str, str] = {}
    """By a pattern of paths, the table that the bare query in each such file defines. The last match wins."""
    sensitive: SensitiveSettings = SensitiveSettings()
    variables_by_glob: dict[str, Values | list[Values]] = {}
    """The tables within `[variables]`. A list of them runs a file once for each."""

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding or "utf-8")  # Unlike `codecs.lookup`, this refuses "hex" and "base64".
        except LookupError:
            raise ValueError(f"there is no encoding called {self.encoding!r}") from None
        check_path_patterns(self.query_tables)
        # "Postgres" is "postgres", as it is after --dialect.
        msgspec.structs.force_setattr(self, "dialect", self.dialect.lower())
        msgspec.structs.force_setattr(self, "dialects", {glob: name.lower() for glob, name in self.dialects.items()})


class _WrittenVariables(msgspec.Struct):
    variables: dict[str, str | Values | list[Values]] = {}


def _variables_apart(written: dict[str, object]) -> dict[str, object]:
    """`[variables]` holds both the values for every file and, under a glob, those for some."""
    if "variables_by_glob" in written:
        raise msgspec.ValidationError("Object contains unknown field `variables_by_glob`")
    given = msgspec.convert(written, _WrittenVariables).variables.items()
    return {
        "variables": {name: value for name, value in given if isinstance(value, str)},
        "variables_by_glob": {glob: values for glob, values in given if not isinstance(values, str)},
    }


def load_settings(folder: Path) -> Settings:
    """A folder's settings, or the defaults. A file that is wrong raises `InputError`."""
    path = folder / SETTINGS_FILE
    try:
        written = msgspec.toml.decode(decode(path.read_bytes()).text) if path.is_file() else {}
        return msgspec.convert(written | _variables_apart(written), Settings)
    except (msgspec.MsgspecError, OSError, InputError) as error:
        raise InputError(str(error), str(path)) from None
