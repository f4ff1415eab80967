"""CSV files that list the columns of tables: whole exports of a catalogue, and lists that people keep."""

import pytest

from tests.support import all_bytes_in

COPY_ALL = "CREATE TABLE kept AS SELECT * FROM sales.orders;"
BY_POSITION = "CREATE TABLE t (x int, y int); INSERT INTO t SELECT * FROM sales.orders;"


def layout_of(estate, name):
    """Its columns in lower case, then `*` if it may have more."""
    with estate.open() as store:
        [asset] = [each for each in store.assets.all() if each.name.lower() == name]
        layout = store.columns.layout(asset)
    return " ".join([*(field.name.lower() for field in layout.fields), "*" if layout.open else ""]).strip()


@pytest.mark.parametrize(
    "text",
    [
        "OWNER,TABLE_NAME,COLUMN_NAME,COLUMN_ID\nSALES,ORDERS,B,2\nSALES,ORDERS,A,1\nHR,ORDERS,Z,1\n\n3 rows selected.",
        "TABLE_NAME,COLUMN_NAME,DATA_TYPE,OWNER\nORDERS,A,NUMBER,SALES\nORDERS,B,DATE,SALES\nORDERS,Z,DATE,HR",
        "TABSCHEMA,TABNAME,COLNAME,COLNO\nSALES   ,ORDERS,B,1\nSALES   ,ORDERS,A,0",
        "DatabaseName,TableName,ColumnName,ColumnId\nsales,orders,b,1026\nsales,orders,a,1025",
        "TABLE_CAT,TABLE_SCHEM,TABLE_NAME,COLUMN_NAME,ORDINAL_POSITION\nNULL,sales,orders,b,2\nNULL,sales,orders,a,1",
        "libname,memname,name,type,varnum\nSALES,ORDERS,b,num,2\nSALES,ORDERS,a,char,1",
        "schema_name;table_name;column_name;column_index\nsales;orders;b;2,0\nsales;orders;a;1,0",
        "table_schema|table_name|column_name|data_type\n--+--+--+--\nsales|orders|a|int\nsales|orders|b|int\n(2 rows)",
        "table_schema,table_name,column_name,ordinal_position\nsales,orders,a,1\nsales,orders,b,3",
        "table_name,column_name,data_type\norders,a,int\n\ufefftable_name,column_name,data_type\norders,b,int",
        "table_schema,table_name,column_name,ordinal_position\nSALES,orders,b,2E+00\nsales,Orders,a,1\nTotal,,,3",
        "```csv\ntable_name,column_name,data_type\norders,a,int\norders,b,int\n```",
    ],
    ids=lambda text: ascii(text[:40]),
)
def test_an_export_with_positions_or_types_is_the_whole_layout(estate, text):
    estate.write({"columns.csv": text}).sql(BY_POSITION)
    assert {edge.lower() for edge in estate.columns()} == {"sales.orders.a > t.x", "sales.orders.b > t.y"}
    assert (layout_of(estate, "sales.orders"), estate.diagnostics()) == ("a b", [])


@pytest.mark.parametrize(
    "text",
    [
        "table_name,column_name,class\norders,email,PII\n",
        "table_name,column_name,type,owner\norders,email,contact,Ann\n",
        "table_name,column_name,data_type\norders,email,\n",
        "table_name,column_name,ordinal_position\norders,email,4\n",
    ],
    ids=["register", "a person owns it", "no type is given", "filtered export"],
)
def test_a_partial_list_rules_out_no_column(estate, text):
    estate.write({"pii.csv": text}).sql(f"{COPY_ALL} CREATE TABLE sums AS SELECT sum(amount) AS total FROM kept;")
    assert "sales.orders.amount" in {each.node.address for each in estate.answer("sums.total").results}
    assert (layout_of(estate, "sales.orders"), estate.diagnostics()) == ("email *", [])


def test_a_partial_list_takes_nothing_from_a_whole_one(estate):
    whole = "table_name,column_name,data_type\norders,id,int\norders,email,text\n"
    estate.write({"a.csv": "table_name,column_name\norders,email\n", "b.csv": whole}).sql(COPY_ALL)
    assert layout_of(estate, "kept") == "id email"


@pytest.mark.parametrize("row", ["orders,,2", ",b,2", "orders,,"])
def test_a_damaged_row_puts_only_its_own_table_in_doubt(estate, row):
    estate.write({"columns.csv": f"table_name,column_name,ordinal_position\norders,a,1\n{row}\nitems,c,1\n"})
    estate.sql(f"{COPY_ALL} CREATE TABLE other AS SELECT * FROM items;")
    assert (layout_of(estate, "sales.orders"), layout_of(estate, "items")) == ("a *", "c")
    assert [(each.code, each.start_line) for each in estate.answer("kept.a").diagnostics] == [("damaged-record", 3)]
    assert estate.answer("other.c").diagnostics == []


def test_a_log_of_changes_is_data(estate):
    estate.write({"log.csv": "TableName,ColumnName,OldValue\npeople,name,private\n"}).analyze()
    assert estate.graph()["assets"] == []
    assert b"private" not in all_bytes_in(estate.store)


def test_a_list_that_a_script_loads_lends_its_header_too(estate):
    estate.write({"pii.csv": "table_name,column_name\norders,email\n"})
    estate.sql("CREATE TABLE pii (t text, c text); COPY pii FROM 'pii.csv' CSV HEADER;")
    assert set(estate.columns()) == {"pii.csv.table_name > pii.t", "pii.csv.column_name > pii.c"}
