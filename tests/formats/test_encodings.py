"""Names in files that are not Unicode are read right, and an answer admits where that rests on a guess."""

import pytest

from lineage_core.model import InputError
from lineage_core.model.text import decode, decode_start

NAMES = [
    ("cp1251", "заказы", "сумма"),
    ("cp1250", "sprzedaż_płatności", "wartość"),
    ("cp1250", "objednávky_zboží", "částka"),
    ("gbk", "销售明细", "金额"),
    ("shift_jis", "売上表", "顧客コード"),
    ("cp1252", "aufträge", "größe"),
]
ENGLISH = "-- This script builds the tables that the monthly report is made from.\n" * 500


def gaps(estate, name, direction="upstream"):
    return [(each.code, each.file, each.start_line) for each in estate.answer(name, direction).diagnostics]


@pytest.mark.parametrize(("encoding", "table", "column"), NAMES)
def test_names_in_a_code_page_meet_those_in_utf8(estate, encoding, table, column):
    estate.write({"a.sql": f"CREATE TABLE {table} AS SELECT a AS {column} FROM s;".encode(encoding)})
    estate.sql(f"CREATE VIEW v AS SELECT {column} AS b FROM {table};")
    assert set(estate.columns()) == {f"s.a > {table}.{column}", f"{table}.{column} > v.b"}
    with estate.open() as store:
        assert all(table in edge.code for edge in store.edges())


def test_a_guessed_name_is_a_gap_in_the_answers_that_hold_it(estate):
    code = "CREATE VIEW v AS SELECT a FROM s;\nCREATE VIEW w AS SELECT a FROM заказы;"
    estate.write({"a.sql": code.encode("cp1251")}).analyze()
    assert gaps(estate, "w") == gaps(estate, "заказы", "downstream") == [("guessed-encoding", "a.sql", 2)]
    assert "`encoding`" in estate.answer("w").diagnostics[0].message
    assert gaps(estate, "v") == gaps(estate, "s.a", "downstream") == []


def test_a_guessed_column_leaves_table_lineage_whole(estate):
    estate.write({"a.sas": "data lib.t; set lib.s(keep='сумма_заказов'n); run;".encode("cp1251")}).analyze()
    assert gaps(estate, "lib.t.сумма_заказов") == [("guessed-encoding", "a.sas", 1)]
    assert gaps(estate, "lib.t") == []


def test_a_wrong_guess_is_a_gap_for_the_table_that_was_meant(estate):
    code = f"CREATE VIEW v AS SELECT a FROM vevők;\n{ENGLISH}"
    estate.write({"a.sql": code.encode("cp1250")}).sql("CREATE TABLE vevők (a int);")
    assert estate.tables() == {"vevõk > v"}
    assert gaps(estate, "vevők", "downstream") == [("guessed-encoding", "a.sql", 1)]
    estate.write({"script.sql": "", "lineage.toml": 'encoding = "cp1250"'}).analyze()
    assert (estate.tables(), estate.diagnostics()) == ({"vevők > v"}, [])


def test_the_guess_is_reported_in_the_included_file_that_has_the_name(estate):
    estate.write({"part.sql": "\nCREATE VIEW v AS SELECT a FROM заказы;".encode("cp1251")}).sql("\\i part.sql")
    assert estate.diagnostics() == [("guessed-encoding", "part.sql", 2)]


def test_comments_and_values_need_no_warning(estate):
    code = "-- Сумма заказов\nCREATE VIEW v AS SELECT a FROM s WHERE city = 'Москва';"
    estate.write({"a.sql": code.encode("cp1251")}).analyze()
    assert (estate.tables(), estate.diagnostics()) == ({"s > v"}, [])


def test_functions_whose_names_differ_only_outside_ascii_stay_apart(estate):
    function = "CREATE FUNCTION сумма() RETURNS int AS $$ SELECT sum(a) FROM s $$ LANGUAGE sql;"
    estate.write({"f.sql": function}).sql("CREATE VIEW v AS SELECT сумма() AS a, цена() AS b;")
    assert estate.tables() == {"s > сумма", "сумма > v"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
@pytest.mark.parametrize("text", ["", "a;", "SELECT сумма FROM заказы;\n"])
def test_a_final_ctrl_z_is_no_part_of_the_text(encoding, text):
    assert decode(text.encode(encoding) + b"\x1a").text == text
    assert decode(f"{text}\x1a".encode(encoding)).text == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk", "shift_jis"])
def test_the_start_of_a_file_may_end_inside_a_character(encoding):
    text = "SELECT 数量, 名称 FROM 商品" if encoding != "shift_jis" else "SELECT 氏名, 顧客コード FROM 商品"
    assert decode_start(text.encode(encoding)[:-1]) == text[:-1]


def test_binary_data_is_not_text():
    assert decode_start(bytes(range(256))) == ""
    with pytest.raises(InputError, match="not a text file"):
        decode(bytes(range(256)))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("header", ["BMI,age\n", "MZ_ID,größe\n", "PAR1,durée\n", "ID3,name\n"])
def test_text_that_starts_like_a_binary_format_is_text(header, encoding):
    assert decode(header.encode(encoding)).text == header


def test_the_error_for_a_wrong_setting_names_the_line():
    with pytest.raises(InputError, match="line 2: This is not valid utf-8"):
        decode("a\ngröße\n".encode("cp1252"), "utf-8", file="a.sql")


def test_the_other_readings_of_a_guessed_name_are_no_assets(estate):
    estate.write({"a.sql": "CREATE TABLE résumé AS SELECT a FROM données;".encode("cp1252")}).analyze()
    assert len(estate.graph()["assets"]) == 2
