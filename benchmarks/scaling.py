"""Whole `lineage analyze` processes on warehouses of 1,000 and of 10,000 files: growth, memory and refreshes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.commands import Cost, cost_of_first_run, cost_of_lineage, let_files_settle
from benchmarks.estates import write_warehouse
from benchmarks.measure import Figure
from lineage_core.store import Store

_ROUNDS = 5
_FILES_FOR_A_JOB = 100

_UNCHANGED, _EVERYDAY = "nothing changed", "a filter and a comment"

_PYTHON_JOB = """import pandas as pd

rows = pd.read_sql("SELECT id, created_at FROM {table}", connection)
rows["age"] = rows["created_at"] + 1
rows.to_sql("ages_{number}", connection, schema="reports")
"""
_UNREAD_JOB = 'class Export{number} {{\n  String query = "SELECT id FROM {table}";\n}}\n'


class _Edit(NamedTuple):
    title: str
    file: Path
    change: Callable[[str, int], str]
    """Takes the file's text and the number of the round."""


class _Costs(NamedTuple):
    files: int
    cold: Cost
    refreshes: dict[str, float]
    """The least CPU seconds, by the edit's title."""


def run(scale: float, folder: Path | None) -> list[Figure]:
    size, rounds = max(int(1_000 * scale), 20), max(round(_ROUNDS * min(scale, 1)), 2)
    with TemporaryDirectory() as scratch:
        tiny, small, large = (_measure(Path(scratch, str(files)), files, rounds) for files in (10, size, 10 * size))
    short, long = small.cold.cpu_seconds, large.cold.cpu_seconds
    loading = tiny.refreshes[_EVERYDAY] - tiny.refreshes[_UNCHANGED]
    return [
        Figure(
            f"{large.files:,} files over {size:,}",
            long / short,
            at_most=12,
            detail=f"CPU s: {short:.2f} and {long:.2f}",
        ),
        Figure("peak memory of a process", large.cold.megabytes, "MB", at_most=1_000),
        Figure("what an edit adds in a workspace of 10 files, which is mostly loading the parser", loading, "CPU s"),
        *_refresh_figures(large, loading, has_targets=True),
        *_refresh_figures(small, loading, has_targets=False),
    ]


def _refresh_figures(costs: _Costs, loading: float, *, has_targets: bool) -> list[Figure]:
    unchanged, size = costs.refreshes[_UNCHANGED], f"{costs.files:,} files"
    share, detail = 100 * unchanged / costs.cold.cpu_seconds, f"CPU s: {unchanged:.2f}"
    figures = [Figure(f"{size}, {_UNCHANGED}", share, "% of a cold run", 2 if has_targets else None, detail=detail)]
    for title, seconds in costs.refreshes.items():
        if title != _UNCHANGED:
            target = 1.25 if has_targets and title == _EVERYDAY else None
            detail = f"CPU s: {seconds:.2f}"
            if title == _EVERYDAY:
                detail += f"; less what it adds in 10 files: {(seconds - loading) / unchanged:.2f}x"
            figures.append(Figure(f"{size}, {title}, over no change", seconds / unchanged, "x", target, detail=detail))
    return figures


def _measure(folder: Path, files: int, rounds: int) -> _Costs:
    edits, store = _write_workspace(folder, files), folder.with_suffix(".db")
    let_files_settle()
    cold = cost_of_first_run(folder, store)
    seconds: dict[str, list[float]] = defaultdict(list)

    def refresh(title: str, parsed: int) -> None:
        seconds[title].append(cost_of_lineage("analyze", folder, "--store", store).cpu_seconds)
        with Store(store) as opened:
            assert opened.runs(1)[0].parsed == parsed, title

    for number in range(rounds):
        refresh(_UNCHANGED, 0)
        for title, file, change in edits:
            file.write_text(change(file.read_text(encoding="utf-8"), number), encoding="utf-8")
            refresh(title, 1)
    return _Costs(files, cold, {title: min(times) for title, times in seconds.items()})


def _write_workspace(folder: Path, files: int) -> list[_Edit]:
    """A warehouse, with jobs in Python and in a language that has no reader. Returns the edits to make in it."""
    scripts = write_warehouse(folder, files)
    tables = [_table_of(script) for script in scripts]
    jobs = folder / "jobs"
    jobs.mkdir()
    for number, table in list(enumerate(tables))[::_FILES_FOR_A_JOB]:
        (jobs / f"ages_{number}.py").write_text(_PYTHON_JOB.format(table=table, number=number), encoding="utf-8")
        (jobs / f"Export{number}.java").write_text(_UNREAD_JOB.format(table=table, number=number), encoding="utf-8")
    # Of each ten files, the first has a raw table, and the next two are its staging.
    staging = scripts[files // 20 * 10 + 1]
    return [
        _Edit(_EVERYDAY, staging, lambda text, n: "-- Why.\n" + text.replace("= 1", f"= 1 AND id > {n}")),
        _Edit("an expression in Python", jobs / "ages_0.py", lambda text, n: text.replace(" + 1", f" + 1 + {n}", 1)),
        _Edit("a new column", staging, lambda text, n: text.replace("SELECT\n", f"SELECT\n  id AS copy_{n},\n")),
        _Edit("a new join", staging, lambda text, n: text.replace("FROM ranked", f"FROM ranked\n{_join(tables[n])}")),
    ]


def _table_of(script: Path) -> str:
    name: str = re.findall(r"CREATE \w+ (\S+)", script.read_text(encoding="utf-8"))[0]
    return name


def _join(table: str) -> str:
    return f"JOIN (SELECT id AS {table.replace('.', '_')} FROM {table}) AS of_{table.replace('.', '_')} ON true"
