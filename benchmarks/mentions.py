"""What it costs to search the files that have no reader for the names of assets."""

from __future__ import annotations

import shutil
from itertools import count
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.commands import cost_of_first_run
from benchmarks.estates import write_warehouse
from benchmarks.measure import Figure
from lineage_core import services

_SCRIPTS = 300
_REPEATS = 9


def _write_repository(folder: Path, scale: float) -> None:
    """One job in Ruby for each script, and every tenth of them names a table."""
    random = Random(1)
    scripts = write_warehouse(folder, max(int(_SCRIPTS * scale), 100))
    for number, script in enumerate(scripts):
        lines = [f"value_{random.randrange(200)} = step_{random.randrange(50)}(settings, {n})" for n in range(100)]
        if number % 10 == 0:
            lines.append(f"frame = read_table('{script.stem}')")
        (folder / f"job_{number}.rb").write_text("\n".join(lines), encoding="utf-8")


def _without_searched_files(folder: Path, copy: Path, store: Path) -> Path:
    shutil.copytree(folder, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    with services.analyze(copy, store=store).open() as opened:
        for file in opened.skipped.all():
            if file.sha256:
                Path(file.root, file.path).write_bytes(b"")
    return copy


def run(scale: float, folder: Path | None) -> list[Figure]:
    with TemporaryDirectory() as scratch:
        stores = (Path(scratch, f"{number}.db") for number in count())
        if folder is None:
            _write_repository(folder := Path(scratch, "repository"), scale)

        bare = _without_searched_files(folder, Path(scratch, "bare"), next(stores))

        def cold_run(path: Path) -> float:
            return cost_of_first_run(path, next(stores)).cpu_seconds

        pairs = [(cold_run(folder), cold_run(bare)) for _ in range(_REPEATS)]
    searching, without = map(min, zip(*pairs, strict=True))
    detail = f"CPU s of the whole command: {searching:.2f} against {without:.2f}"
    return [Figure("A cold run, over one with those files empty", searching / without, at_most=1.1, detail=detail)]
