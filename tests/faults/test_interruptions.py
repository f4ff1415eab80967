"""A refresh that is killed, runs out of disk, or meets another."""

import os
import random
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pytest

from lineage_core.model import StoreError
from lineage_core.store import connection, transaction
from tests.faults.support import NEW_EDGES, OLD_EDGES, finish, linux_only, posix_only, start_refresh
from tests.support import Estate, run_cli

AT_STATEMENT = """
import sqlite3
connect = sqlite3.connect
def traced(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.set_trace_callback(lambda statement: statement.startswith({start!r}) and {action})
    return connection
sqlite3.connect = traced
"""


def is_sound(store):
    with closing(sqlite3.connect(store)) as database:
        return database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@linux_only
@pytest.mark.parametrize("first_run", [False, True])
def test_killed_before_any_statement_the_store_has_the_old_facts_or_the_new(edited, first_run):
    """Each round lets a forked refresh go a little further, until one finishes."""
    before = None if first_run else edited.store.read_bytes()
    seen, finished, statements = [], False, 0
    while not finished:
        statements += 1
        for path in edited.store.parent.glob("store.db*"):
            path.unlink()
        if before:
            edited.store.write_bytes(before)
        finished = refresh_killed_after(edited, statements)
        seen.append(edited.tables() if edited.store.exists() else set())
        edited.analyze()
        assert (edited.tables(), is_sound(edited.store)) == (NEW_EDGES, True)
    old, change = set() if first_run else OLD_EDGES, seen.index(NEW_EDGES)
    assert seen == [old] * change + [NEW_EDGES] * (len(seen) - change)
    assert 20 < change < len(seen) - 1


def refresh_killed_after(estate, kinds):
    """Dies as it starts its nth kind of statement. Returns whether it finished instead."""
    if child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, -signal.SIGKILL)
        return not code
    connect, seen = sqlite3.connect, set()

    def count(statement):
        seen.add(tuple(statement.split()[:3]))
        if len(seen) == kinds:
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(*arguments, **options):
        database = connect(*arguments, **options)
        database.set_trace_callback(count)
        return database

    try:
        sqlite3.connect = traced
        estate.analyze()
        os._exit(0)
    finally:
        os._exit(1)


@linux_only
def test_the_workers_of_a_killed_refresh_end_too(edited):
    hang = "from lineage_core.readers import sql\nsql.read = lambda *_: (os.write(1, b'reading\\n'), time.sleep(600))"
    with start_refresh(edited, hang, jobs=2) as refresh:
        refresh.stdout.readline()
        workers = psutil.Process(refresh.pid).children()
        refresh.kill()
    try:
        deadline = time.monotonic() + 20
        while any(map(is_working, workers)) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert workers and not any(map(is_working, workers))
    finally:
        for worker in filter(is_working, workers):
            worker.kill()
    assert edited.tables() == OLD_EDGES


HELPED_DRIVER = """
import pathlib, tempfile
from lineage_core.readers import sql
from lineage_core.readers.sql.scripts.statements import reuse
from lineage_core.services.refresh import drivers
tempfile.tempdir, drivers.LEAST_BYTES_FOR_HELP, reuse.SHORTEST_KEPT = {folder!r}, 0, 0
os.setsid()
usual = sql.read
def stuck(source, lookup):
    usual(source, lookup)
    os.write(1, b"read\\n")
    if lookup.statement_cache._share.number == 0:
        signal.pause()
sql.read = stuck
"""


@linux_only
@pytest.mark.parametrize(("kill", "number"), [("kill", "SIGKILL"), ("killpg", "SIGTERM")])
def test_the_helpers_of_a_killed_refresh_leave_no_code_behind(estate, tmp_path, kill, number):
    statements = "".join(f"CREATE TABLE t{n} AS SELECT x FROM raw;\n" for n in range(20))
    estate.write({"all.sql": "\\i part.sql\n", "part.sql": statements})
    folder = tmp_path / "temporary"
    folder.mkdir()
    with start_refresh(estate, HELPED_DRIVER.format(folder=str(folder)), jobs=3) as refresh:
        for _ in range(3):
            refresh.stdout.readline()
        made = list(folder.glob("lineage-*/*"))
        getattr(os, kill)(refresh.pid, getattr(signal, number))
        finish(refresh)  # The pipes close when the last helper has ended.
    assert made
    assert not list(folder.glob("lineage-*"))


def is_working(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def test_ctrl_c_keeps_the_old_facts_and_a_record(edited):
    def interrupt(stage, done, total):
        if stage == "Linking":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        edited.analyze(progress=interrupt)
    with edited.open() as store:
        assert "interrupted" in store.runs(1)[0].message
    assert edited.tables() == OLD_EDGES


def test_a_full_disk_keeps_the_old_facts(edited, monkeypatch):
    def open_without_room(path):
        database = connection.open_for_writing(path)
        database.execute("PRAGMA max_page_count = 1")  # SQLite raises this to the pages that it has.
        return database

    edited.write({"long.sql": f"-- {random.Random(1).randbytes(100_000).hex()}"})  # It cannot be compressed away.
    with monkeypatch.context() as patch, pytest.raises(StoreError, match="disk may be full"):
        patch.setattr(transaction, "open_for_writing", open_without_room)
        edited.analyze()
    assert edited.tables() == OLD_EDGES
    edited.analyze()
    assert edited.tables() == NEW_EDGES


@posix_only
@pytest.mark.parametrize(("first_run", "room"), [(False, 0), (False, 100_000), (True, 100_000)])
def test_writes_that_the_system_refuses_are_one_sentence(edited, first_run, room):
    if first_run:
        edited.store = edited.store.with_name("first.db")
    cap = f"import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    code, said = finish(start_refresh(edited, cap))
    assert (code, said.count("\n")) == (1, 1) and "disk may be full" in said
    if first_run:
        assert not list(edited.store.parent.glob("first.db*"))
    else:
        assert edited.tables() == OLD_EDGES
    edited.analyze()
    assert edited.tables() == NEW_EDGES


@pytest.fixture
def held_refresh(edited):
    """A refresh in another process that has written its facts, and commits when its input is closed."""
    hold = AT_STATEMENT.format(start="COMMIT", action="(print('held', flush=True), sys.stdin.read())")
    with start_refresh(edited, hold) as refresh:
        assert refresh.stdout.readline() == "held\n"
        yield refresh
        refresh.kill()


def test_a_second_refresh_waits_and_reuses_the_work_of_the_first(edited, held_refresh):
    with ThreadPoolExecutor() as pool:
        second = pool.submit(edited.analyze)
        with pytest.raises(TimeoutError):
            second.result(timeout=0.3)
        assert edited.tables() == OLD_EDGES
        assert finish(held_refresh)[0] == 0
        assert second.result().parsed == []
    assert edited.tables() == NEW_EDGES


def test_a_second_refresh_says_so_when_it_has_waited_long_enough(edited, held_refresh, monkeypatch, capsys):
    monkeypatch.setattr(connection, "WAIT_SECONDS", 0.05)
    outcome = run_cli(capsys, "analyze", edited.folder, "--store", edited.store)
    assert outcome.code == 1 and "Another refresh" in outcome.err


def test_first_runs_at_once_share_one_store(edited):
    other = Estate(edited.store.parent)
    other.store = edited.store.with_name("first.db")
    assert [finish(each) for each in [start_refresh(other) for _ in range(3)]] == [(0, "")] * 3
    with other.open() as store:
        assert sorted(run.parsed for run in store.runs()) == [0, 0, 3]


def test_an_open_store_keeps_its_facts_through_a_refresh(edited, monkeypatch):
    monkeypatch.setattr(transaction, "_CHECKPOINT_WAIT_MS", 0)
    with edited.open() as store:
        edited.analyze()
        assert [asset.name for asset in store.assets.all()] == ["a", "b", "raw"]
    assert edited.tables() == NEW_EDGES
