"""Commands that are much start-up: a workspace like MIMIC-IV against the released version, the help and a query."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import CHECKOUT, Cost, cost_of_first_run, cost_of_lineage, let_files_settle, released_code
from benchmarks.concepts import MIMIC_CONCEPTS, write_concepts
from benchmarks.estates import write_warehouse
from benchmarks.measure import Figure
from lineage_core.store import Store

_ROUNDS = 7


def run(scale: float, folder: Path | None) -> list[Figure]:
    rounds = max(round(_ROUNDS * min(scale, 1)), 2)
    with TemporaryDirectory() as name:
        scratch = Path(name)
        concepts, files = max(int(MIMIC_CONCEPTS * scale), 2), max(int(1_000 * scale), 4)
        write_concepts(scratch / "small", concepts)
        write_concepts(scratch / "large", 10 * concepts)
        write_warehouse(scratch / "warehouse", files)
        let_files_settle()
        return [
            *_against_released(folder or scratch / "small", scratch, rounds),
            _growth(scratch, concepts),
            *_commands(scratch / "warehouse", scratch / "warehouse.db", files, rounds),
        ]


def _best(costs: list[Cost]) -> Cost:
    return Cost(
        min(cost.cpu_seconds for cost in costs),
        min(cost.wall_seconds for cost in costs),
        min(cost.megabytes for cost in costs),
    )


def _against_released(folder: Path, scratch: Path, rounds: int) -> list[Figure]:
    runs: dict[Path, list[Cost]] = {CHECKOUT: [], released_code(scratch): []}
    for _ in range(rounds):
        for code, costs in runs.items():
            costs.append(cost_of_first_run(folder, scratch / "cold.db", code=code))
    now, released = map(_best, runs.values())
    return [
        Figure(
            "cold analysis over the released version's",
            now.wall_seconds / released.wall_seconds,
            at_most=0.65,
            detail=f"wall s: {now.wall_seconds:.2f} and {released.wall_seconds:.2f}",
        ),
        Figure(
            "the same in CPU time",
            now.cpu_seconds / released.cpu_seconds,
            detail=f"CPU s: {now.cpu_seconds:.2f} and {released.cpu_seconds:.2f}; "
            f"peak MB: {now.megabytes:.0f} and {released.megabytes:.0f}",
        ),
    ]


def _growth(scratch: Path, concepts: int) -> Figure:
    short, long = (cost_of_first_run(scratch / size, scratch / "cold.db").cpu_seconds for size in ("small", "large"))
    detail = f"CPU s: {short:.2f} and {long:.2f}"
    return Figure(f"{10 * concepts:,} concepts over {concepts:,}", long / short, at_most=12, detail=detail)


def _commands(folder: Path, store: Path, files: int, rounds: int) -> list[Figure]:
    cost_of_first_run(folder, store)
    with Store(store) as opened:
        name = opened.assets.end_products(1)[0].id

    def timed(title: str, *arguments: str | Path) -> Figure:
        cost = _best([cost_of_lineage(*arguments) for _ in range(rounds)])
        return Figure(title, cost.wall_seconds, "s", at_most=0.4, detail=f"CPU s: {cost.cpu_seconds:.2f}")

    query = ("upstream", name, "--in", folder, "--store", store)
    return [timed("lineage --help", "--help"), timed(f"lineage upstream, with its check of {files:,} files", *query)]
