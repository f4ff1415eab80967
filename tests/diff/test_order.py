"""The same statements in another order."""

import pytest

from tests.diff.conftest import affected, changes

AROUND = "create view v as select a from s; create view d as select a from r;\n"
COPY, CLEAR = "insert into r (a) select a from s;\n", "delete from s;\n"


def swapped(pair, first, second, around=AROUND):
    return pair.write({"a.sql": around + first + second}, {first + second: second + first}).diff(dialect="postgres")


@pytest.mark.parametrize(
    ("read", "write"),
    [
        (COPY, CLEAR),
        (COPY, "update s set a = 0;\n"),
        ("insert into r (a) select a from v;\n", CLEAR),
        ("create temp table x as select a from s; insert into r (a) select a from x;\n", CLEAR),
    ],
)
def test_a_read_that_follows_another_write_changes_what_it_feeds(pair, read, write):
    diff = swapped(pair, read, write)
    assert (changes(diff), affected(diff), diff.gaps) == (["r: order changed"], ["d"], ())
    assert diff.changes[0].detail == "s is now read after a write to it"


def test_a_query_that_follows_another_write(pair):
    assert changes(swapped(pair, "select a from s;\n", CLEAR)) == ["a.sql: order changed"]


def test_a_read_that_was_edited_as_well_as_moved(pair):
    pair.old.write({"a.sql": COPY + CLEAR})
    pair.new.write({"a.sql": CLEAR + COPY.replace("select a", "select a + 1")})
    assert changes(pair.diff()) == ["r.a: column changed", "r: order changed"]


def test_a_read_after_two_swapped_writes_is_only_affected(pair):
    writes = "insert into s (a) values (1);\n", CLEAR
    pair.old.write({"a.sql": "".join([*writes, COPY])})
    pair.new.write({"a.sql": "".join([*reversed(writes), COPY])})
    diff = pair.diff()
    assert (changes(diff), affected(diff)) == (["s: order changed"], ["r"])


def test_a_view_may_be_defined_anywhere(pair):
    assert changes(swapped(pair, "create view w as select a from s;\n", CLEAR)) == []


@pytest.mark.parametrize("new_file", ["a.sql", "renamed.sql"])
def test_a_moved_return(pair, new_file):
    pair.old.write({"a.sql": f"create procedure p as begin\n{COPY}return;\nend"})
    pair.new.write({new_file: f"create procedure p as begin\nreturn;\n{COPY}end"})
    diff = pair.diff(dialect="tsql")
    assert (changes(diff), [gap.code for gap in diff.gaps]) == ([f"{new_file}: other code changed"], ["other-code"])
