"""Finding a tool's files below a folder."""

from __future__ import annotations

from pathlib import Path


def paths_like(folder: Path, pattern: str) -> list[Path]:
    """Sorted. The pattern's letters match in either case, as they do when a workspace is analysed."""
    return sorted(folder.rglob("".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in pattern)))
