"""`lineage_core.open` reads files in workers, whatever kind of program calls it."""

import os
import subprocess
import sys
from functools import partial

import pytest

import lineage_core
from lineage_core.model import InputError
from lineage_core.services.child_process import ChildDiedError, run_in_child
from tests.support import ROOT

# With a second thread alive, as in a notebook's kernel, workers are spawned and would run this program again.
PROGRAM = """
import sys, threading
threading.Thread(target=threading.Event().wait, daemon=True).start()
print("started")
import lineage_core
assert "lineage_core.services" not in sys.modules
print([item.name for item in lineage_core.open("estate", jobs=2).upstream("c").results])
print(sorted({"pandas", "networkx", "sqlglot", "streamlit", "click"} & set(sys.modules)))
"""
FILES = {"b.sql": "CREATE TABLE b AS SELECT x FROM a;", "c.sql": "CREATE TABLE c AS SELECT x FROM b;"}


@pytest.mark.parametrize("arguments", [["script.py"], ["-"], ["-c", PROGRAM]], ids=["script", "stdin", "command"])
def test_a_program_needs_no_main_guard_and_imports_nothing_heavy(estate, tmp_path, arguments):
    estate.write(FILES)
    (tmp_path / "script.py").write_text(PROGRAM, encoding="utf-8")
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [sys.executable, *arguments], input=PROGRAM, cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert (done.stdout.splitlines(), done.stderr) == (["started", "['b', 'a']", "[]"], "")


def test_the_deadline_holds_by_default(estate):
    endless = "%macro spin; %do i = 1 %to 100000; data t&i; set s; run; %end; %mend; %spin;"
    estate.write({"slow.sas": endless, "lineage.toml": "[limits]\nfile_seconds = 0.001"})
    gaps = lineage_core.open(estate.folder).summary().gaps
    assert [(gap.code, gap.file) for gap in gaps] == [("timed-out", "slow.sas")]


def test_an_error_in_the_child_keeps_its_type_and_fields(estate):
    estate.write({"lineage.toml": "dialekt = 'postgres'"})
    with pytest.raises(InputError, match="dialekt") as raised:
        lineage_core.open(estate.folder)
    assert raised.value.file.endswith("lineage.toml")


def die(progress):
    progress("Dying", 0, 1)
    os._exit(7)


def test_a_child_that_dies_is_reported():
    reports = []
    with pytest.raises(ChildDiedError, match="The refresh stopped with exit code 7"):
        run_in_child(partial(die), title="The refresh", progress=lambda *report: reports.append(report))
    assert reports == [("Dying", 0, 1)]


def test_a_query_on_unchanged_files_imports_nothing_that_reads_or_links(estate, tmp_path):
    estate.write(FILES)
    program = "import sys, lineage_core; lineage_core.open('estate').upstream('c'); print(*sys.modules)"
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    run = partial(subprocess.check_output, [sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True)
    run()
    heavy = {"sqlglot", "multiprocessing", "lineage_core.linking.outline", "lineage_core.linking.resolver"}
    assert heavy.isdisjoint(run().split())
