"""Which versions of a temporary table a gap concerns, where a job makes that table again and again."""

import sqlite3
from contextlib import closing

from lineage_core.model import Direction
from tests.support import Estate
from tests.whole_store import assert_same_stores

STEPS = """\
data tmp; set raw.s{n}(keep=a b); run;
proc sql; create table mart.t{n} as select a, missing from tmp; quit;
"""


def test_a_doubt_about_a_steps_columns_concerns_only_the_version_that_it_reads(estate):
    estate.write({"job.sas": "".join(STEPS.format(n=n) for n in range(4))}).analyze()
    assert [gap.start_line for gap in estate.answer("raw.s2.b", "downstream").gaps] == [6]
    assert [gap.start_line for gap in estate.answer("mart.t2.missing").gaps] == [6]


def calls(count, argument="tmp"):
    steps = "data tmp; set raw.s{n}; run;\n%report(data={argument}, n={n});\ndata mart.t{n}; set tmp; run;\n"
    return {"job.sas": "".join(steps.format(n=n, argument=argument) for n in range(count))}


def test_unread_code_concerns_every_version_and_is_stored_once_for_them(estate):
    estate.write(calls(10)).analyze()
    with closing(sqlite3.connect(estate.store)) as database:
        assert database.execute("SELECT count(*) FROM gaps").fetchone()[0] <= 4 * 10
    for name, direction in [("mart.t0", "upstream"), ("mart.t7.x", "upstream"), ("raw.s9", "downstream")]:
        assert sorted(gap.start_line for gap in estate.answer(name, direction).gaps) == list(range(2, 30, 3))
    with estate.open() as store:
        versions = [store.assets.get(f"work.tmp@job.sas#{number}") for number in range(1, 11)]
        assert {(version.upstream_gaps, version.downstream_gaps) for version in versions} == {(10, 10)}
        named = set(store.whole_graph.named_by_gaps())
        assert {(version.row, side) for version in versions for side in Direction} <= named
        assert len(store.diagnostics.columns_concerned(versions[5:7], Direction.UPSTREAM)) == 20


def test_a_refresh_moves_the_gaps_of_all_versions(tmp_path):
    refreshed = Estate(tmp_path)
    for number, argument in enumerate(["tmp", "other", "tmp"]):
        refreshed.write(calls(3, argument)).analyze()
        cold = Estate(tmp_path)
        cold.store = tmp_path / f"cold{number}.db"
        cold.analyze()
        assert_same_stores(refreshed.store, cold.store)
