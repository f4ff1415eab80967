"""Which notebook a `%run` means, and the notes by which a notebook can tell what others do with it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.catalog import Entry, located
from lineage_core.readers.lookup import Lookup, SourceFile

RUNS, CALLS = "runs notebook:", "calls:"
"""Prefixes of notes: the last name in the path of a `%run`, and a function that is used without being defined."""

RUN = lazy_regex(r"""%run\s+(?:-\w\s+)*(?:"(?P<quoted>[^"\n]+)"|'(?P<single>[^'\n]+)'|(?P<bare>\S+))""")
_ENDINGS = (
    *(".py", ".sql", ".ipynb", ".scala", ".r", "", ".json"),
    *(f".Notebook/notebook-content.{ending}" for ending in ("py", "sql", "ipynb")),
)
_FORMATS = ("notebook", "synapse notebook", "python", "sql")


def notebooks_at(path: str, near: SourceFile, lookup: Lookup) -> list[Entry]:
    """The files that a path may mean, with or without its ending. More than one is a tie.

    A platform's absolute path starts in folders that the workspace lacks, so the file with the longest tail is taken.
    """
    path = path.strip().replace("\\", "/")
    for ending in _ENDINGS:
        entry = lookup.at(located(path + ending, near.folder))
        if entry and entry.format in _FORMATS:
            return [entry]
    found = {
        entry: _shared_tail(path + ending, entry)
        for ending in _ENDINGS
        for entry in lookup.find(path + ending, near)
        if entry.format in _FORMATS and _shared_tail(path + ending, entry) > ending.count("/")
    }
    return [entry for entry, tail in found.items() if tail == max(found.values())]


def _shared_tail(path: str, entry: Entry) -> int:
    pairs = zip(path.casefold().split("/")[::-1], entry.location.as_posix().casefold().split("/")[::-1], strict=False)
    same = [written == real for written, real in pairs]
    return same.index(False) if False in same else len(same)


def paths_run(code: str) -> Iterator[str]:
    """The path of each `%run` in some code."""
    return (found[str(found.lastgroup)] for found in RUN.finditer(code))


def short_name(path: str) -> str:
    """What a notebook is called, by its file's path or by one that code gives.

    >>> short_name("../lib/Setup"), short_name("lib/setup.py"), short_name("Setup.Notebook/notebook-content.py")
    ('setup', 'setup', 'setup')
    """
    name = posixpath.basename(path.partition(".Notebook/")[0]).casefold()
    return re.sub(r"\.(?:py|sql|ipynb|scala|r|json)\Z", "", name)
