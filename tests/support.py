"""A folder of sources that a test writes, analyses and questions."""

import json
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import pytest
import zstandard

from lineage_core import cli, services
from lineage_core.model import Direction
from lineage_core.reports.graph_json import graph_record
from lineage_core.store import Store
from lineage_core.store.packing import decompressed

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
SAMPLES = DATA / "samples"


class Estate:
    def __init__(self, scratch):
        self.folder, self.store = scratch / "estate", scratch / "store.db"
        self.folder.mkdir(parents=True, exist_ok=True)

    def write(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return self

    def analyze(self, **options):
        return services.analyze(self.folder, store=self.store, **options)

    def sql(self, text, dialect="postgres"):
        self.write({"script.sql": text}).analyze(dialect=dialect, keep_going=True)
        return self

    def open(self):
        return Store(self.store)

    def graph(self, simplified=False):
        with self.open() as store:
            return graph_record(store, simplified=simplified)

    def tables(self, simplified=False):
        """Edges as "source > target"."""
        graph = self.graph(simplified)
        name = {asset["id"]: asset["name"] for asset in graph["assets"]}
        return {f"{name[edge['source']]} > {name[edge['target']]}" for edge in graph["edges"]}

    def columns(self, simplified=True, star_only=True):
        """Column edges as {"s.a > t.b": "effects"}; an effect on the table is "s.a > t"."""
        graph = self.graph(simplified)
        name = {asset["id"]: asset["name"] for asset in graph["assets"]}
        edges = {}
        for edge in graph["column_edges"]:
            if edge["star_only"] and not star_only:
                continue
            target = ".".join(filter(None, [name[edge["target"]], edge["target_column"]]))
            edges[f"{name[edge['source']]}.{edge['source_column']} > {target}"] = " ".join(edge["effects"])
        return edges

    def diagnostics(self):
        """As (code, file, line)."""
        with self.open() as store:
            return sorted((found.code, found.file, found.start_line) for found in store.diagnostics.all())

    def answer(self, name, direction="upstream", **view):
        with self.open() as store:
            return services.answer(store, services.find(store, name), Direction(direction), services.View(**view))


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run_cli(capsys, *arguments):
    """Run the `lineage` command in this process."""
    with pytest.raises(SystemExit) as stop:
        cli.main([str(argument) for argument in arguments])
    return Outcome(stop.value.code, *capsys.readouterr())


def commit_all(folder):
    """Makes the folder a git repository if it is none. Returns the new commit."""
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Change"]):
        subprocess.run([*git, *words], check=True)
    return subprocess.run([*git, "rev-parse", "HEAD"], check=True, capture_output=True, text=True).stdout.strip()


def sample(name):
    return json.loads((SAMPLES / name).read_text(encoding="utf-8"))


def all_bytes_in(store):
    """A store's files, and then what its compressed values hold, for a test that something is not kept."""
    files = [file.read_bytes() for file in store.parent.glob(f"{store.name}*")]
    with closing(sqlite3.connect(store)) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        values = [value for (table,) in tables for row in database.execute(f"SELECT * FROM {table}") for value in row]
    frames = [value for value in values if isinstance(value, bytes) and value.startswith(zstandard.FRAME_HEADER)]
    return b"".join([*files, *map(decompressed, frames)])
