"""A dump's rows are one operation for each table, and an edit among them is a change of that table alone."""

import pytest

from tests.diff.conftest import changes

ENDINGS = {"postgres": ";\n", "tsql": "\nGO\n"}


def dump(ending):
    rows = [f"INSERT INTO {table} VALUES ({key}, 'x')" for key in range(80) for table in "ab"]
    rows.insert(140, "SET LANGUAGE 'English'")
    return ending.join(["CREATE TABLE a (k int, s text)", "CREATE TABLE b (k int, s text)", *rows, ""])


@pytest.mark.parametrize("dialect", ENDINGS)
@pytest.mark.parametrize("table", "ab")
@pytest.mark.parametrize("edit", ["changed", "removed", "doubled"])
def test_an_edit_of_one_row_changes_only_its_table(pair, dialect, table, edit):
    row = f"INSERT INTO {table} VALUES (60, 'x'){ENDINGS[dialect]}"
    edited = {"changed": row.replace("'x'", "'y'"), "removed": "", "doubled": row * 2}[edit]
    pair.write({"dump.sql": dump(ENDINGS[dialect]), "lineage.toml": f'dialect = "{dialect}"'}, {row: edited})
    assert changes(pair.diff()) == [f"{table}: rows changed"]


@pytest.mark.parametrize("dialect", ENDINGS)
def test_an_edit_of_a_setting_among_the_rows_is_seen(pair, dialect):
    pair.write({"dump.sql": dump(ENDINGS[dialect]), "lineage.toml": f'dialect = "{dialect}"'}, {"English": "French"})
    assert changes(pair.diff()) == ["a: rows changed", "b: rows changed"]
