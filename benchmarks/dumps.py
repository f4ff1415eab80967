"""A dump with one INSERT for each row, as four tools write it, beside the same rows in one INSERT for each table."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import Cost, cost_of_first_run
from benchmarks.measure import Figure
from lineage_core.store import Store

_TABLES = ("orders", "payments", "returns")
_NAMES = ("Ada", "O''Neil", "Zoë", "a; b (c)", "Lin -- jr", "Marta")


@dataclass(frozen=True)
class Tool:
    """How a tool writes a dump. `{table}` stands for a table's name."""

    name: str
    definition: str
    insert: str
    row: Callable[[int, str, str, str], str]
    after_statement: str = ";\n"
    interleaved: bool = False


TOOLS = (
    Tool(
        "pg_dump",
        "CREATE TABLE public.{table} (id integer, name text, amount numeric, day date);\n"
        "ALTER TABLE public.{table} OWNER TO shop;\n",
        "INSERT INTO public.{table} VALUES ",
        lambda key, name, amount, day: f"({key}, '{name}', {amount}, '{day}')",
    ),
    Tool(
        "mysqldump",
        "/*!40101 SET NAMES utf8mb4 */;\n"
        "CREATE TABLE `{table}` (`id` int, `name` text, `amount` decimal(9,2), `day` date) ENGINE=InnoDB;\n",
        "INSERT INTO `{table}` (`id`, `name`, `amount`, `day`) VALUES ",
        lambda key, name, amount, day: f"({key},'{name}',{amount},'{day}')".replace("''", "\\'"),
    ),
    Tool(
        "sqlite3, tables in turn",
        "PRAGMA foreign_keys=OFF;\nCREATE TABLE {table} (id INTEGER, name TEXT, amount REAL, day TEXT);\n",
        "INSERT INTO {table} VALUES",
        lambda key, name, amount, day: f"({key},replace('{name}\\n','\\n',char(10)),{amount},'{day}')",
        interleaved=True,
    ),
    Tool(
        "SSMS",
        "CREATE TABLE [dbo].[{table}] ([id] int, [name] nvarchar(50), [amount] money, [day] date)\nGO\n"
        "SET IDENTITY_INSERT [dbo].[{table}] ON\nGO\n",
        "INSERT [dbo].[{table}] ([id], [name], [amount], [day]) VALUES ",
        lambda key, name, amount, day: f"({key}, N'{name}', {amount}, CAST(N'{day}' AS Date))",
        after_statement="\nGO\n",
    ),
)


def dump(tool: Tool, rows: int, *, one_insert: bool) -> Iterator[str]:
    """The pieces of the text, which ends with a view of the first table."""
    chance = random.Random(1)

    def row(key: int) -> str:
        amount = "NULL" if chance.random() < 0.1 else f"{chance.uniform(-5, 500):.2f}"
        return tool.row(key, chance.choice(_NAMES), amount, f"2024-{key % 12 + 1:02}-{key % 28 + 1:02}")

    keys = range(rows // len(_TABLES))
    yield from (tool.definition.format(table=table) for table in _TABLES)
    if one_insert:
        statements = ((table, ",\n".join(map(row, keys))) for table in _TABLES)
    elif tool.interleaved:
        statements = ((table, row(key)) for key in keys for table in _TABLES)
    else:
        statements = ((table, row(key)) for table in _TABLES for key in keys)
    yield from (tool.insert.format(table=table) + values + tool.after_statement for table, values in statements)
    yield f"CREATE VIEW recent AS SELECT * FROM {_TABLES[0]}{tool.after_statement}"


def _cost(tool: Tool, rows: int, *, one_insert: bool = False) -> tuple[Cost, float]:
    """What its analysis costs, and its size in megabytes."""
    with TemporaryDirectory() as scratch:
        script, store_file = Path(scratch, "dump.sql"), Path(scratch, "store.db")
        script.write_text("".join(dump(tool, rows, one_insert=one_insert)), encoding="utf-8")
        cost = cost_of_first_run(script, store_file)
        with Store(store_file) as store:
            (file,) = store.files()
            assert store.assets.count_edges() == 1 and file.understood == file.statements, store.diagnostics.all(3)
        return cost, script.stat().st_size / 1e6


def run(scale: float, folder: Path | None) -> list[Figure]:
    rows, figures = max(int(150_000 * scale), 300), []
    for tool in TOOLS:
        (apart, megabytes), (together, _) = _cost(tool, rows), _cost(tool, rows, one_insert=True)
        detail = (
            f"{megabytes:.1f} MB; CPU s: {apart.cpu_seconds:.2f} and {together.cpu_seconds:.2f}; "
            f"memory: {apart.megabytes:.0f} and {together.megabytes:.0f} MB"
        )
        name = f"{tool.name}: {rows:,} INSERTs over one for each table"
        figures.append(Figure(name, apart.cpu_seconds / together.cpu_seconds, at_most=3, detail=detail))
    few = max(int(24_000 * scale), 30)  # Ten times as many are 18 MB, which is just under the limit for a script.
    (small, _), (large, megabytes) = _cost(TOOLS[0], few), _cost(TOOLS[0], 10 * few)
    detail = f"{megabytes:.1f} MB; CPU s: {large.cpu_seconds:.2f} and {small.cpu_seconds:.2f}"
    growth = large.cpu_seconds / small.cpu_seconds
    return [
        *figures,
        Figure(f"{10 * few:,} INSERTs over {few:,}", growth, at_most=12, detail=detail),
        Figure("their memory", large.megabytes, "MB"),
    ]
