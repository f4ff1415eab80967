import pytest

from tests.support import all_bytes_in

LOAD = "CREATE TABLE t (x int, y text); COPY t FROM 'data/in.csv' CSV HEADER;"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("id,größe\n1,private\n", "utf-8"),
        ("id,größe\r\n1,private\r\n", "utf-8-sig"),
        ('"id";"größe";\r\n1;private;\r\n', "cp1252"),
        ("id\tgröße\r\n1\tprivate\r\n", "utf-16"),
        ("sep=;\nid;größe\n1;private\n", "utf-8"),
        ("\n id , größe \r1,private", "utf-8"),
        ("Orders of 2024;\r\n;\r\nid;größe\r\n1;private\r\n", "utf-16"),
        ("Orders\r\n\r\nid,größe\r\n1,private\r\n", "utf-8-sig"),
        ("# Exported: 2024-03-06\n# By: cron\nid,größe\n1,private\n", "cp1252"),
    ],
)
def test_a_file_lends_its_header_and_its_rows_are_never_stored(estate, text, encoding):
    estate.write({"data/in.csv": text.encode(encoding), "unused.csv": "a,b\n"}).sql(LOAD)
    assert estate.columns() == {"data/in.csv.id > t.x": "identity", "data/in.csv.größe > t.y": "identity"}
    assert len(estate.graph()["assets"]) == 2
    assert b"private" not in all_bytes_in(estate.store).replace(b"\0", b"")


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ('length 5",name\nprivate,a\nprivate 7",b\n', ['length 5"', "name"]),
        ('"two\nlines",name\nprivate,a\n', ["two\nlines", "name"]),
        ("name\r\nprivate, person\r\n", ["name"]),
        ("имя,город\nprivate,a\n", ["имя", "город"]),
    ],
    ids=["inches", "line break", "one column", "no ASCII"],
)
def test_the_header_ends_before_the_first_row(estate, text, columns):
    estate.write({"data/in.csv": text.encode()}).sql(LOAD)
    assert [each["columns"] for each in estate.graph()["assets"] if each["name"] == "data/in.csv"] == [columns]
    assert b"private" not in all_bytes_in(estate.store)


def test_a_first_line_of_data_is_no_header(estate):
    estate.write({"data/in.csv": "17,private\n"}).sql(LOAD)
    assert b"private" not in all_bytes_in(estate.store)
    assert estate.tables() == {"data/in.csv > t"}


def test_files_link_by_explicit_path_and_never_by_bare_name(estate):
    estate.write({"a/in.csv": "k,v\n"})
    estate.sql("COPY s TO 'out/x.csv'; COPY t FROM './out/x.csv'; COPY u FROM 'x.csv'; COPY w FROM 'in.csv';")
    assert estate.tables() == {"s > out/x.csv", "out/x.csv > t", "x.csv > u", "in.csv > w"}


@pytest.mark.parametrize(
    "header",
    [
        "TABLE_CATALOG,TABLE_SCHEMA,TABLE_NAME,COLUMN_NAME,ORDINAL_POSITION",
        "All columns,,,,\nTable Catalog,Table Schema,Table Name,Column Name,Ordinal Position\n  ",
    ],
)
def test_a_column_list_supplies_layouts_where_there_is_no_ddl(estate, header):
    rows = [
        header,
        "db,raw,s,b,2",
        "db,raw,s,a,1",
        "db,raw,own,z,1",
    ]
    estate.write({"columns.csv": "\n".join(rows)})
    estate.sql("CREATE TABLE raw.own (x int, y int); INSERT INTO raw.own SELECT * FROM raw.s;")
    assert estate.columns() == {"raw.s.a > raw.own.x": "identity", "raw.s.b > raw.own.y": "identity"}
    assert ([edge["inferred"] for edge in estate.graph()["edges"]], estate.diagnostics()) == ([False], [])


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_half_of_a_letter_is_no_line_end(estate, encoding):
    """In UTF-16, 上 holds the byte of a line feed, and č that of a carriage return."""
    estate.write({"data/in.csv": "number_上,the_částka\r\n1,private\r\n".encode(encoding)}).sql(LOAD)
    assert set(estate.columns()) == {"data/in.csv.number_上 > t.x", "data/in.csv.the_částka > t.y"}


def test_binary_values_do_not_spoil_the_header(estate):
    estate.write({"data/in.csv": b"id,blob\n1," + bytes(range(256))}).sql(LOAD)
    assert set(estate.columns()) == {"data/in.csv.id > t.x", "data/in.csv.blob > t.y"}


def test_an_unreadable_data_file_is_a_gap_only_in_answers_about_it(estate):
    workbook = b"PK\x03\x04\x14\0\0\0\x08\0" + bytes(range(14, 256))
    estate.write({"data/in.csv": workbook}).sql(f"{LOAD} CREATE VIEW v AS SELECT a FROM s;")
    assert [(each.code, each.file) for each in estate.answer("t").diagnostics] == [("unreadable-file", "data/in.csv")]
    assert estate.answer("v").diagnostics == estate.answer("s", "downstream").diagnostics == []


@pytest.mark.parametrize(
    "files",
    [
        {"b.sql": bytes(range(256))},
        {"b.csv": "table_name,column_name\n" + "t,c\n" * 1000, "lineage.toml": "limits.lineage_file_mb = 0.001"},
    ],
    ids=["script", "column list"],
)
def test_any_other_unreadable_file_is_a_gap_in_every_answer(estate, files):
    estate.write(files).sql("CREATE VIEW v AS SELECT a FROM s;")
    assert [each.code for each in estate.answer("v").diagnostics] == ["unreadable-file"]
