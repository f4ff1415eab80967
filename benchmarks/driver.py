"""A psql script that runs a file for each table: a cold run, with one job and with all, and an edit of one file."""

from __future__ import annotations

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.commands import Cost, cost_of_first_run, cost_of_lineage
from benchmarks.concepts import MIMIC_CONCEPTS, write_concepts
from benchmarks.measure import Figure, cpu_ratio
from lineage_core import services
from lineage_core.readers.sql.grammar import Grammar

_ROUNDS = 2


def run(scale: float, folder: Path | None) -> list[Figure]:
    """Times are those of whole commands. The smaller workspace is as large as MIMIC-IV."""
    size = max(int(MIMIC_CONCEPTS * scale), 4)
    with TemporaryDirectory() as name:
        small, large = Path(name, "small"), Path(name, "large")
        write_concepts(small, size)
        write_concepts(large, 10 * size)
        one_job = min(_cold(large, "--jobs", "1").wall_seconds for _ in range(_ROUNDS))
        colds = {workspace: [_cold(workspace) for _ in range(_ROUNDS)] for workspace in (small, large)}
        edits = {workspace: [_edit(workspace) for _ in range(_ROUNDS)] for workspace in (small, large)}
        parsed = _parsed_after_edit(large)
    all_jobs = min(cost.wall_seconds for cost in colds[large])
    cold_small, cold_large, edit_small, edit_large = (
        min(cost.cpu_seconds for cost in costs) for costs in (*colds.values(), *edits.values())
    )
    shares_out = scale >= 1 and (os.cpu_count() or 1) > 1
    edit_target = 0.5 if scale >= 1 else None  # A small workspace is mostly start-up.
    return [
        cpu_ratio(f"a cold run of {10 * size:,} files over {size:,}", cold_large, cold_small, at_most=12),
        Figure(
            "that run with all cores, as a speed-up over one",
            one_job / all_jobs,
            at_least=1.1 if shares_out else None,
            detail=f"wall s: {one_job:.2f} and {all_jobs:.2f}",
        ),
        Figure(f"parsed again after one of {10 * size:,} files is edited", parsed, "statements", at_most=1),
        cpu_ratio(f"an edit among {size:,} files over a cold run", edit_small, cold_small),
        cpu_ratio(
            f"an edit among {10 * size:,} files over a cold run",
            edit_large,
            cold_large,
            at_most=edit_target,
        ),
        cpu_ratio(f"an edit among {10 * size:,} files over one among {size:,}", edit_large, edit_small, at_most=12),
    ]


def _cold(workspace: Path, *options: str) -> Cost:
    return cost_of_first_run(workspace, workspace.with_suffix(".db"), *options)


def _change_a_file(workspace: Path) -> None:
    """One of the first, so that nearly all the others are read after it."""
    (file,) = workspace.rglob("concept_2.sql")
    text = file.read_text(encoding="utf-8")
    file.write_text(text.replace("WHERE ", "WHERE e.itemid > 0\n  AND ", 1), encoding="utf-8")


def _edit(workspace: Path) -> Cost:
    _change_a_file(workspace)
    return cost_of_lineage("analyze", workspace, "--store", workspace.with_suffix(".db"))


def _parsed_after_edit(workspace: Path) -> int:
    _change_a_file(workspace)
    with patch.object(Grammar, "parse", autospec=True, side_effect=Grammar.parse) as parse:
        services.analyze(workspace, store=workspace.with_suffix(".db"))
    return parse.call_count
