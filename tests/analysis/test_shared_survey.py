"""At the first look at a large workspace, workers hash and survey the files. The result is that of one process."""

import os

import pytest
from msgspec.structs import replace

from benchmarks.estates import write_warehouse
from lineage_core.model import LineageError
from lineage_core.services.refresh import file_states, pool
from tests.support import Estate

OTHERS = {
    "run.sql": "\\i part.sql\n",
    "part.sql": "CREATE TABLE größe AS SELECT a::text FROM données;".encode("cp1252"),
    "binary.sql": bytes(range(256)),
    "load.sas": "data work.b; set lib.a; run;",
    "people.csv": "id,name\n1,Ann\n",
}


@pytest.fixture
def surveys(monkeypatch):
    """How many files each pool was given to survey."""
    sizes, survey_in_pool = [], pool.survey_in_pool

    def watched(survey, files, jobs):
        sizes.append(len(files))
        return survey_in_pool(survey, files, jobs)

    monkeypatch.setattr(file_states, "LEAST_FILES_TO_SHARE", 2)
    monkeypatch.setattr(pool, "_SURVEYED_AT_ONCE", 4)
    monkeypatch.setattr(pool, "survey_in_pool", watched)
    return sizes


def states_and_facts(estate):
    with estate.open() as store:
        return [replace(state, stamp="") for state in store.files()], estate.graph()


@pytest.mark.parametrize("fork", [False, True])
def test_workers_find_what_one_process_finds(estate, tmp_path, surveys, monkeypatch, fork):
    if not fork:
        monkeypatch.setattr(pool, "can_fork", lambda: False)
    write_warehouse(estate.folder, 20)
    estate.write(OTHERS).analyze(jobs=0)
    shared = Estate(tmp_path / "shared")
    shared.folder = estate.folder
    shared.analyze(jobs=2)
    assert states_and_facts(shared) == states_and_facts(estate)
    assert not shared.analyze(jobs=2).parsed
    assert surveys == [20 + len(OTHERS)]


def crash(*file):
    os._exit(9)


def test_a_worker_that_dies_fails_the_run_with_a_sentence(estate, surveys, monkeypatch):
    monkeypatch.setattr(file_states, "_opened", crash)
    with pytest.raises(LineageError, match="exit code 9 while checking the files"):
        estate.write(OTHERS).analyze(jobs=2)
