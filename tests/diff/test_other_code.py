"""Code that steers reads and writes without being one."""

import pytest

from tests.diff.conftest import affected, changes

STEP = "libname o '/o';\n%let r=2;\ndata o.t; set o.s; x=a*&r; run;\n"
PROCEDURES = """
create procedure p as begin
  declare @r int = 2, @other int = 5;
  declare @twice int = @r * 2;
  insert into t (x) select a * @r from s;
  insert into u (x) select a * @twice from s;
  insert into apart (x) select a * @other from s;
end
GO
create procedure q as begin
  declare @r int = 9;
  insert into elsewhere (x) select a * @r from s;
end
"""
FUNCTION = """
create procedure p() language plpgsql as $$
declare r constant numeric(5, 2) := 2; begin insert into t (x) select a * r from s; end $$;
create view u as select x from t;
"""


def test_a_macro_variable_that_is_traced_leaves_no_gap(pair):
    diff = pair.write({"a.sas": STEP}, {"r=2": "r=3"}).diff()
    assert (changes(diff), diff.gaps) == (["o.t.x: column changed"], ())


@pytest.mark.parametrize("use", ["options obs=&r;", "data o.u; set o.s; y=symget('r'); run;"])
def test_a_macro_variable_with_a_use_that_is_not_traced_is_a_gap(pair, use):
    assert "other-code" in [gap.code for gap in pair.write({"a.sas": STEP + use}, {"r=2": "r=3"}).diff().gaps]


@pytest.mark.parametrize(("script", "dialect"), [(PROCEDURES, "tsql"), (FUNCTION, "postgres")])
def test_a_constant_affects_what_its_users_write(pair, script, dialect):
    diff = pair.write({"a.sql": script}, {"= 2": "= 3"}).diff(dialect=dialect)
    assert (changes(diff), affected(diff)) == (["a.sql: other code changed"], ["t", "u"])


def test_a_library_at_another_path(pair):
    diff = pair.write({"a.sas": STEP}, {"'/o'": "'/p'"}).diff()
    assert changes(diff) == ["o.t: asset changed", "a.sas: other code changed"]
    assert diff.changes[0].detail == "location: /o.t -> /p.t"


def test_sources_of_one_name_are_told_apart_by_their_paths(pair):
    diff = pair.write({"a.sas": "libname i '/i'; libname o '/o'; data o.t; set i.s; run;"}, {"'/i'": "'/j'"}).diff()
    notes = [note for change in diff.changes if change.subject == "edge" for note in change.notes]
    assert notes == ["no longer reads i.s (at /i.s)", "now reads i.s (at /j.s)"]
