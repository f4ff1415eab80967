"""What the table of readers says about each format."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from lineage_core.model import Program, Settings
from lineage_core.readers.catalog import FileRole
from lineage_core.readers.claims import Claims
from lineage_core.readers.language import Language
from lineage_core.readers.lookup import Lookup, SourceFile


@dataclass(frozen=True)
class Implementation:
    """The functions of a reader's module."""

    read: Callable[[SourceFile, Lookup], Program]
    """Turns a file into facts. It raises `InputError` if nothing can be made of the file."""
    survey: Callable[[str, Settings], Iterable[str]] | None = None
    """Takes a quick look at a file's text before any file is read. Others can ask `Lookup` for the notes it gives."""


@dataclass(frozen=True)
class Reader:
    """One format: how its files are recognised, read and compared."""

    name: str
    """It is stored as the format of the reader's files."""
    load: Callable[[], Implementation]
    """Imports the reader's module. It is called on first use, so that a query on unchanged files loads no parser."""
    version: int
    """Raise it whenever the module may make different facts of the same file, or stale ones stay cached."""
    suffixes: tuple[str, ...]
    """Endings of the file names that may be in this format, in lower case."""
    signature: str = ""
    """If set, a regular expression that must occur near the start of the file."""
    role: FileRole = FileRole.CODE
    """What its files hold. A diff compares the text of code, but only the facts of records."""
    lexer: str = "text"
    """The Pygments lexer that colours its source."""
    language: Callable[[], Language] = Language
    """Makes the `Language` of its scripts, or of the code that its records hold. The default compares exact text."""
    claims: Claims | None = None
    """Rules for files that are its own because of where they lie. They take precedence over names and signatures."""
    by_line: bool = False
    """It reads `SourceFile.lines`, and its messages quote nothing, so a large file is never decoded whole."""
