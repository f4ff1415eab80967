"""A module leaves a function to the programs that call it, and is read again only when those come or go."""

import random

import pytest

from lineage_core.readers.python.interpreter import Interpreter
from tests.support import Estate

HELPERS = """\
import sqlite3

def copy(source="default_source"):
    sqlite3.connect("a.db").execute(f"INSERT INTO copies SELECT a FROM {source}")

def clean(source="default_dirt"):
    sqlite3.connect("a.db").execute(f"INSERT INTO cleaned SELECT a FROM {source}")
"""
MIDDLE = "from helpers import copy\n\ndef nightly(source='default_night'):\n    copy(source)\n"


def job(call, source, module="helpers"):
    return f"import {module}\n{module}.{call}('{source}')\n"


def test_an_edit_that_keeps_its_calls_reads_only_that_job(estate):
    estate.write({"helpers.py": HELPERS, "a.py": job("copy", "s1"), "b.py": job("copy", "s2")}).analyze(jobs=0)
    assert estate.write({"a.py": job("copy", "s3")}).analyze(jobs=0).parsed == ["a.py"]
    assert estate.write({"c.py": job("copy", "s4")}).analyze(jobs=0).parsed == ["c.py"]
    assert estate.tables() == {"s2 > copies", "s3 > copies", "s4 > copies", "default_dirt > cleaned"}
    assert estate.write({"a.py": job("clean", "s3")}).analyze(jobs=0).parsed == ["a.py", "helpers.py"]
    assert estate.tables() == {"s2 > copies", "s3 > cleaned", "s4 > copies"}


def test_each_job_is_interpreted_once_and_the_last_of_many_counts(estate, monkeypatch):
    programs, start = [], Interpreter.__init__

    def counting(run, lookup, *others):
        programs.append(lookup.program.entry.label)
        start(run, lookup, *others)

    monkeypatch.setattr(Interpreter, "__init__", counting)
    jobs = {f"job{n:02}.py": job("copy", f"s{n}") for n in range(40)} | {"last.py": job("clean", "dirt")}
    estate.write(jobs | {"helpers.py": HELPERS}).analyze(jobs=0)
    assert sorted(programs) == ["helpers.py"] * 3 + sorted(jobs)
    assert estate.tables() == {"dirt > cleaned", *(f"s{n} > copies" for n in range(40))}


def test_an_error_that_only_an_uncalled_function_would_have_aborts_no_refresh(estate):
    helpers = (
        HELPERS + '\ndef run(sql="INSERT INTO t SELECT FROM WHERE ("):\n    sqlite3.connect("a.db").execute(sql)\n'
    )
    estate.write({"helpers.py": HELPERS, "a.py": job("copy", "s")}).analyze(jobs=0)
    estate.write({"helpers.py": helpers, "a.py": job("run", "INSERT INTO t SELECT a FROM u")}).analyze(jobs=0)
    assert "u > t" in estate.tables()
    assert {code for code, _, _ in estate.diagnostics()} == {"unknown-layout"}


def test_a_caller_that_is_left_out_of_a_refresh_claims_no_function_of_an_edited_module(estate):
    estate.write({"helpers.py": HELPERS, "a.py": job("copy", "s")}).analyze(jobs=0)
    estate.write({"helpers.py": HELPERS.replace("def copy", "def back").replace("copies", "backs")})
    estate.analyze(jobs=0, only=["helpers.py"])
    assert "default_source > backs" in estate.tables()


@pytest.mark.parametrize("seed", range(3))
def test_a_refresh_equals_a_cold_run(estate, tmp_path, seed):
    rng = random.Random(seed)
    jobs = [job("copy", "s"), job("clean", "dirt"), job("nightly", "n", "middle"), "import helpers\n", None]
    versions = {"helpers.py": [HELPERS, "\n\n" + HELPERS], "middle.py": [MIDDLE, "", None], "a.py": jobs, "b.py": jobs}
    estate.write({"helpers.py": HELPERS})
    for step in range(10):
        name = rng.choice(list(versions))
        text = rng.choice(versions[name])
        (estate.folder / name).unlink(missing_ok=True)
        estate.write({} if text is None else {name: text}).analyze(jobs=0)
        cold = Estate(tmp_path)
        cold.store = tmp_path / f"cold{step}.db"
        cold.analyze(jobs=0)
        assert estate.graph() == cold.graph()
