"""Where letter case changes what code does."""

import pytest

from tests.diff.conftest import affected, changes

VIEWS = "create view t as select {} as x, 1 as y from s; create view d as select x from t;"


@pytest.mark.parametrize(
    ("dialect", "before", "after"),
    [
        ("snowflake", "v:Name::string", "v:name::string"),
        ("snowflake", "v:a[0].Name", "v:a[0].name"),
        ("snowflake", "v['a'].Name", "v['a'].name"),
        ("bigquery", "j.Name", "j.name"),
        ("bigquery", "s.j.a.Name", "s.j.a.name"),
        ("bigquery", "extract(day from j.Due)", "extract(day from j.due)"),
        ("postgres", '"Amt"', "amt"),
        ("oracle", '"amt"', "amt"),
        (None, '"Gold"', '"gold"'),
        ("sqlite", '"Gold"', '"gold"'),
    ],
)
def test_case_that_matters(pair, dialect, before, after):
    diff = pair.write({"v.sql": VIEWS.format(before)}, {before: after}).diff(dialect=dialect)
    assert (changes(diff), affected(diff)) == (["t.x: column changed"], ["d.x"])


@pytest.mark.parametrize(
    ("dialect", "before", "after"),
    [
        ("snowflake", "v:Name::string", 'V:"Name"::STRING'),
        ("snowflake", '"AMT"', "amt"),
        ("bigquery", "s.j.Name", "S.J.Name"),
        ("bigquery", "`Amt`", "amt"),
        ("postgres", '"amt"', "AMT"),
        ("tsql", "[Amt]", "amt"),
        ("duckdb", '"Amt"', "amt"),
        ("bigquery", "(select max(gcs.gcs) from scores gcs)", "(select max(GCS.GCS) from scores GCS)"),
        (None, "s.amt", "S.AMT"),
    ],
)
def test_case_that_does_not(pair, dialect, before, after):
    assert pair.write({"v.sql": VIEWS.format(before)}, {before: after}).diff(dialect=dialect).sentence == "No change."


@pytest.mark.parametrize(
    ("file", "script"),
    [
        ("a.sas", "data o.t; input x $ y; datalines;\nM 1\nF 2\n;\nrun;"),
        ("a.sas", "data o.t; input x $ y; cards4;\nF; 2\nM 1\n;;;;\nrun;"),
        ("a.sql", "copy o.t (x) from stdin;\nM 1\n\\.\n"),
    ],
)
@pytest.mark.parametrize("row", ["m 1", "M  1"])
def test_rows_in_a_script(pair, file, script, row):
    diff = pair.write({file: script}, {"M 1": row}).diff(dialect="postgres")
    (change,) = diff.changes
    assert (change.name, [quote.text for quote in change.after], diff.gaps) == ("o.t", [row], ())
