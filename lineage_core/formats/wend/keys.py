"""Digests of files, and keys that name a path after its content or its parameters."""

from __future__ import annotations

import hashlib
import json
from os import PathLike
from pathlib import Path


def digest_file(path: str | PathLike[str], algorithm: str = "sha256") -> str:
    """As `<algorithm>:<hex>`."""
    with Path(path).open("rb") as file:
        return f"{algorithm}:{hashlib.file_digest(file, algorithm).hexdigest()}"


def content_key(*paths: str | PathLike[str], length: int = 16, algorithm: str = "sha256") -> str:
    """Depends on the files' bytes and their order, not on their names."""
    return _key("".join(f"{digest_file(path, algorithm)}\n" for path in paths), length, algorithm)


def values_key(length: int = 16, algorithm: str = "sha256", **values: object) -> str:
    """
    >>> values_key(b="x", a=1)
    'ecf9e98ec0641e23'
    """
    return _key(json.dumps(values, sort_keys=True, separators=(",", ":"), default=str), length, algorithm)


def _key(text: str, length: int, algorithm: str) -> str:
    return hashlib.new(algorithm, text.encode()).hexdigest()[:length]
