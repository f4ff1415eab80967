"""When two spellings of a path mean one file. The answer is the same on every platform."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from urllib.parse import unquote

from lineage_core.model.regexes import lazy_regex

USUAL_SCHEMES = {"s3a": "s3", "s3n": "s3", "gcs": "gs", "abfs": "abfss", "wasb": "wasbs"}
"""Drivers have schemes of their own for one store."""

_FILE_URL = lazy_regex(r"file:(?://(?:localhost)?(?=/|[a-z]:)|(?=/))", re.IGNORECASE)
_BEFORE_DRIVE = lazy_regex(r"\A(?://[?.])?/(?=[a-z]:/)", re.IGNORECASE)
"""A URL puts a slash there, and Windows puts `\\\\?\\` before a path that is too long."""
_BEFORE_SERVER = lazy_regex(r"\A(?://[?.]/UNC/|/{4,})", re.IGNORECASE)
_ON_WINDOWS = lazy_regex(r"[a-z]:/|//[^/]+/[^/]", re.IGNORECASE)


def path_key(path: str) -> str:
    r"""What all the spellings of a path have in common. Letter case counts, except on a drive or a network share.

    >>> {path_key(each) for each in (r"C:\p\Out.csv", "c:/p/out.csv", "/C:/p/out.csv", "file:///C:/p/out.csv")}
    {'c:/p/out.csv'}
    >>> path_key(r"\\NAS\team\a.csv"), path_key(r"data\A.csv"), path_key("s3a://bucket/Sales/")
    ('//nas/team/a.csv', 'data/A.csv', 's3://bucket/Sales')
    """
    if _is_plain(path):
        return path
    if url := _FILE_URL.match(path):
        path = unquote(path[url.end() :])
    elif "://" in path:
        scheme, _, rest = path.partition("://")
        return f"{USUAL_SCHEMES.get(scheme.lower(), scheme.lower())}://{rest.rstrip('/')}"
    slashed = posixpath.normpath(_BEFORE_SERVER.sub("//", _BEFORE_DRIVE.sub("", path.replace("\\", "/"))))
    if _ON_WINDOWS.match(slashed):
        return slashed.casefold()
    # In a path from the root of a POSIX system, a backslash is part of a name.
    return posixpath.normpath(path) if path.startswith("/") else slashed


def _is_plain(path: str) -> bool:
    """Whether it is from the root of a POSIX system and has nothing to tidy, as most paths in a ledger are."""
    if not path.startswith("/") or path.endswith("/"):
        return False
    return not ("//" in path or "/." in path or "\\" in path or ":" in path)


def usual_spellings(paths: Iterable[str]) -> dict[str, str]:
    r"""For each path that is spelt in several ways, the spelling that stands for the others.

    >>> usual_spellings(["c:\\p\\out.csv", "C:/p/out.csv", "c:\\p\\alone.csv"])
    {'c:\\p\\out.csv': 'C:/p/out.csv'}
    """
    first_spellings: dict[str, str] = {}
    spellings: dict[str, set[str]] = {}
    for path in paths:
        key = path_key(path)
        if (first := first_spellings.setdefault(key, path)) != path:
            spellings.setdefault(key, {first}).add(path)
    usual = {}
    for rivals in spellings.values():
        plainest = min(rivals, key=lambda path: (len(path), "\\" in path, path))
        usual.update(dict.fromkeys(rivals - {plainest}, plainest))
    return usual
