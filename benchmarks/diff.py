"""A diff of one changed file in a generated warehouse, against one cold analysis of it."""

from __future__ import annotations

import shutil
import subprocess
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.estates import write_warehouse
from benchmarks.measure import Figure, cpu_seconds
from lineage_core import services

_FILES = 1_000
_REPEATS = 3


def _commit(folder: Path) -> None:
    settings = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "A state"]):
        subprocess.run(["git", "-C", str(folder), *settings, *command], check=True)


def run(scale: float, folder: Path | None) -> list[Figure]:
    with TemporaryDirectory() as scratch:
        old, new, stores = Path(scratch, "old"), Path(scratch, "new"), (Path(scratch, f"{n}.db") for n in count())
        files = write_warehouse(new, max(int(_FILES * scale), 100))
        shutil.copytree(new, old)
        _commit(new)
        edited = next(file for file in files if "WHERE " in file.read_text(encoding="utf-8"))
        edited.write_text(edited.read_text(encoding="utf-8").replace("WHERE ", "WHERE NOT ", 1), encoding="utf-8")
        _commit(new)

        def compare(before: Path | str, after: Path | str) -> None:
            assert services.diff(before, after, within=new).changes

        analysis = cpu_seconds(lambda: services.analyze(new, store=next(stores)), _REPEATS)
        times = {
            "Two revisions": cpu_seconds(lambda: compare("HEAD^", "HEAD"), _REPEATS),
            "Two folders": cpu_seconds(lambda: compare(old, new), _REPEATS),
        }
    detail = f"CPU s, {len(files):,} files: analysis {analysis:.2f}, diff"
    return [
        Figure(f"{sides} over one analysis", seconds / analysis, at_most=2, detail=f"{detail} {seconds:.2f}")
        for sides, seconds in times.items()
    ]
