"""Which versions of a temporary table a gap concerns, where a job makes that table again and again."""

STEPS = """\
data tmp; set raw.s{n}(keep=a b); run;
proc sql; create table mart.t{n} as select a, missing from tmp; quit;
"""


def test_a_doubt_about_a_steps_columns_concerns_only_the_version_that_it_reads(estate):
    estate.write({"job.sas": "".join(STEPS.format(n=n) for n in range(4))}).analyze()
    assert [gap.start_line for gap in estate.answer("raw.s2.b", "downstream").gaps] == [6]
    assert [gap.start_line for gap in estate.answer("mart.t2.missing").gaps] == [6]
