import pytest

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
    assert b"private" not in estate.store.read_bytes().replace(b"\0", b"")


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
    assert b"private" not in estate.store.read_bytes()


def test_a_first_line_of_data_is_no_header(estate):
    estate.write({"data/in.csv": "17,private\n"}).sql(LOAD)
    assert b"private" not in estate.store.read_bytes()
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
