"""With no `file_seconds`, a file's time follows the text that is read for it."""

import json

import pytest

from lineage_core.model import Settings
from lineage_core.model.settings import Limits
from lineage_core.readers import Catalog, Entry
from lineage_core.readers.catalog import FileRole
from lineage_core.services.refresh.deadlines import BatchTimer, Deadlines
from lineage_core.services.refresh.reading import read_batch
from lineage_core.store import FileState
from tests.faults.support import OLD_EDGES, finish, linux_only, start_refresh

TENTH_OF_A_MEGABYTE = " " * 100_000
FORMATS = {"sql": "sql", "sas": "sas", "jsonl": "wend"}


def seconds_given(folder, files, programs, settings=None):
    """How long the last of some programs may take when they are read as one batch."""
    entries, batch = [], []
    for name, text in files.items():
        (folder / name).write_text(text)
        kind = FORMATS[name.rpartition(".")[2]]
        entries.append(Entry(name, str(folder), name, kind, role=FileRole.RECORDS if kind == "wend" else FileRole.CODE))
        if name in programs:
            batch.append((FileState(name, str(folder), name, kind, "", "", len(text), "", ""), settings or Settings()))
    deadlines = Deadlines(1)
    readings = read_batch(Catalog(entries), batch, BatchTimer(deadlines, 0))
    assert not any(reading.summary.errors for reading in readings)
    return round(deadlines.ends[0] - deadlines.starts[0])


@pytest.mark.parametrize(
    ("files", "seconds"),
    [
        ({"main.sql": "SELECT 1"}, 60),
        ({"main.sas": f"run;{TENTH_OF_A_MEGABYTE}"}, 66),
        ({"main.sas": '%include "part.sas";', "part.sas": f"run;{TENTH_OF_A_MEGABYTE}"}, 66),
        ({"main.sql": f"SELECT 1{TENTH_OF_A_MEGABYTE}"}, 72),
        ({"main.sql": "\\i part.sql\n" * 3, "part.sql": f"SELECT{TENTH_OF_A_MEGABYTE}1;"}, 84),
        ({"main.sql": "{% for n in range(100) %}SELECT {{ ' ' * 990 }} 1;{% endfor %}"}, 66),
        ({"main.jsonl": json.dumps({"path": "/b", "inputs": []}) + TENTH_OF_A_MEGABYTE}, 61),
    ],
)
def test_the_time_follows_the_text(tmp_path, files, seconds):
    assert seconds_given(tmp_path, files, [next(iter(files))]) == seconds


def test_each_file_of_a_batch_has_its_own_time(tmp_path):
    files = {"large.sql": f"SELECT 1{TENTH_OF_A_MEGABYTE}", "small.sql": "SELECT 1"}
    assert seconds_given(tmp_path, files, files) == 60


def test_a_time_that_is_set_is_the_whole_time(tmp_path):
    files = {"main.sql": "\\i part.sql\n", "part.sql": f"SELECT{TENTH_OF_A_MEGABYTE}1;"}
    assert seconds_given(tmp_path, files, ["main.sql"], Settings(limits=Limits(file_seconds=7))) == 7


SLOW_READER = """
import multiprocessing, types
from lineage_core.readers import sql
from lineage_core.services.refresh import deadlines
clock, looked = multiprocessing.RawValue("d", 1), multiprocessing.Event()
deadlines.time = types.SimpleNamespace(monotonic=lambda: clock.value)
usual_read, usual_overrun = sql.read, deadlines.Deadlines.overrun
def overrun(self, batch):
    looked.set()
    return usual_overrun(self, batch)
def slow(source, lookup):
    program = usual_read(source, lookup)
    if source.entry.path == "stuck.sql":
        clock.value += 65
        signal.pause()
    if source.entry.path == "driver.sql":
        clock.value += 65
        for _ in range(2):  # The first look may have begun before the clock moved.
            looked.clear()
            looked.wait()
    return program
sql.read, deadlines.Deadlines.overrun = slow, overrun
"""


@linux_only
def test_a_small_driver_outlasts_the_time_that_ends_a_small_file(estate):
    part = f"CREATE TABLE made AS SELECT x FROM{TENTH_OF_A_MEGABYTE}b;"
    estate.write({"driver.sql": "\\i part.sql\n", "part.sql": part, "stuck.sql": "SELECT 1;"})
    assert finish(start_refresh(estate, SLOW_READER, jobs=1))[0] == 0
    assert estate.tables() == OLD_EDGES | {"b > made"}
    assert estate.diagnostics() == [("timed-out", "stuck.sql", 1)]
