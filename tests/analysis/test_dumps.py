"""Passing over a dump's repeated INSERTs loses nothing that reading each of them gives."""

import math
import random

import pytest

from benchmarks.dumps import TOOLS, dump
from lineage_core.readers.sql.grammar import Grammar
from lineage_core.readers.sql.scripts.blocks import repeated_rows
from tests.support import Estate


@pytest.fixture
def parsed(monkeypatch):
    """The texts that the parser is given."""
    texts, parse = [], Grammar.parse
    monkeypatch.setattr(Grammar, "parse", lambda self, text: texts.append(text) or parse(self, text))
    return texts


@pytest.fixture
def at_once(monkeypatch):
    monkeypatch.setattr(repeated_rows, "READ_SINGLY", 0)


def read(estate, text, dialect=None):
    estate.write({"script.sql": text}).analyze(dialect=dialect, keep_going=True, jobs=0)
    return estate


def inserts(estate):
    """As (table, first line, last line)."""
    operations = (operation for operation in estate.graph()["operations"] if operation["kind"] == "insert")
    return sorted((insert["outputs"][0], insert["start_line"], insert["end_line"]) for insert in operations)


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_dump_is_read_without_parsing_each_row(estate, parsed, tool, line_end):
    text = "".join(dump(tool, 900, one_insert=False))
    read(estate, text.replace("\n", line_end))
    assert len(parsed) < repeated_rows.READ_SINGLY + 20
    assert len(estate.columns()) == 4 and estate.diagnostics() == []
    with estate.open() as store:
        (file,) = store.files()
        assert file.understood == file.statements > 900
    lines, spans = text.splitlines(), inserts(estate)
    for table, first, last in spans:
        assert all(table.rpartition(".")[2] in lines[line - 1] for line in (first, last))
    rows = {number for number, line in enumerate(lines, 1) if line.startswith("INSERT")}
    assert rows <= {line for _, first, last in spans for line in range(first, last + 1)}


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_an_error_in_a_dump_has_no_other_dialect_parse_each_row(estate, parsed, tool):
    read(estate, "".join(dump(tool, 3_000, one_insert=False)) + "SELECT a FROM (;\n")
    assert sum(map(len, parsed)) < 100_000
    assert len(estate.columns()) == 4 and len(estate.diagnostics()) == 1


def test_a_few_inserts_stay_operations_of_their_own(estate):
    read(estate, "INSERT INTO t VALUES (1);\nINSERT INTO t VALUES (2);\n")
    assert inserts(estate) == [("t", 1, 1), ("t", 2, 2)]


def test_repeats_end_where_anything_else_is_read_or_written(estate, at_once):
    text = """\
        SET search_path = one; INSERT INTO a VALUES (1, 'x');
        INSERT INTO b VALUES (1);
        COMMIT;
        INSERT INTO a VALUES (2,
          NULL), (3, 'y');
        INSERT INTO b VALUES (1, 2);
        TRUNCATE a;
        INSERT INTO a VALUES (4, 'x');
        SET search_path = other;
        INSERT INTO a VALUES (5, 'x');
        INSERT INTO a VALUES (6, 'x')"""
    expected = [("one.a", 1, 5), ("one.a", 8, 8), ("one.b", 2, 2), ("one.b", 6, 6), ("other.a", 10, 11)]
    assert inserts(read(estate, text, "postgres")) == expected


def test_a_row_with_data_in_one_long_insert_is_parsed_without_the_others(estate, parsed):
    rows = [f"({number}, 'x')" for number in range(2_000)]
    rows[700], rows[-1] = "(1, (SELECT max(name) FROM s))", "((SELECT max(id) FROM s), 'x')"
    read(estate, "INSERT INTO t (id, name) VALUES\n" + ",\n".join(rows), "postgres")
    assert estate.columns().items() >= {"s.name > t.name": "aggregation", "s.id > t.id": "aggregation"}.items()
    assert max(map(len, parsed)) < 200
    lines = {proof["start_line"] for edge in estate.graph()["column_edges"] for proof in edge["evidence"]}
    assert {702, 2_001} <= lines


_PARTS = {
    "postgres": {
        "start": "CREATE FUNCTION rate(n int) RETURNS int AS $$ SELECT max(r) FROM rates $$ LANGUAGE sql;\n",
        "block": "DO $$ DECLARE v int; w int; BEGIN\n{}\nEND $$;",
        "values": ["v", "w", "rate(1)", "'a'::text", "now()", "query_to_xml('SELECT x FROM s', true, true, '')", ":p"],
        "others": ["SET search_path = other;", "CREATE TEMP TABLE b (x int, y int);", "DROP TABLE b;", "COMMIT;"],
        "in block": [
            "SELECT x INTO v FROM s;",
            "w := v;",
            "v := 1;",
            "IF v > 0 THEN RETURN; END IF;",
            "IF w > 0 THEN INSERT INTO a VALUES (1, 2); END IF;",
            "LOOP INSERT INTO a VALUES (1, w); SELECT y INTO w FROM s; INSERT INTO a VALUES (1, 2); END LOOP;",
        ],
        "endings": [";"],
    },
    "tsql": {
        "start": "CREATE FUNCTION dbo.rate(@n int) RETURNS int AS BEGIN RETURN (SELECT max(r) FROM rates) END\nGO\n",
        "block": "CREATE PROCEDURE p AS\nDECLARE @v int, @w int\n{}\nGO",
        "values": ["@v", "@w", "[dbo].[rate](1)", "CAST(N'2024' AS Date)", "GETDATE()", "0x1F", "$(p)"],
        "others": ["USE other", "PRINT 'rows'", "GO", "DECLARE @v int = (SELECT max(x) FROM s)", "SET @w = @v"],
        "in block": [
            "SELECT @v = x FROM s",
            "SET @w = @v",
            "IF @v > 0 RETURN",
            "IF @w > 0 INSERT INTO a VALUES (1, 2)",
            "WHILE 1 = 1 BEGIN INSERT INTO a VALUES (1, @w) SELECT @w = y FROM s INSERT INTO a VALUES (1, 2) END",
        ],
        "endings": [";", ""],
    },
}


def random_script(chance, parts):
    def value():
        if chance.random() < 0.2:
            return chance.choice([*parts["values"], "(SELECT 1)", "(SELECT max(x) FROM s)"])
        return chance.choice(["1", "-2.5", "NULL", "'it''s; (a)'"])

    def statements(others):
        for _ in range(40):
            if chance.random() < 0.15:
                yield chance.choice([*others, "INSERT INTO c SELECT * FROM b;", "TRUNCATE TABLE a;"])
            else:
                table = chance.choice(["a", "a", "b", "b (y, x)"])
                yield f"INSERT INTO {table} VALUES ({value()}, {value()}){chance.choice(parts['endings'])}"

    tables = "".join(f"CREATE TABLE {name} (x int, y int);\n" for name in "abcs")
    block = parts["block"].format("\n".join(statements(parts["in block"])))
    return "\n".join([tables + parts["start"], block, *statements(parts["others"])])


def facts(estate):
    """Each INSERT makes a version of a temporary table, so those are left out, and so are proofs through them."""
    graph, edges = estate.graph(simplified=True), {}
    assets = {asset["id"]: asset["columns"] for asset in graph["assets"] if not asset["temporary"]}
    for edge in graph["column_edges"]:
        if edge["source"] in assets and edge["target"] in assets:
            lines = {(proof["start_line"], proof["end_line"]) for proof in edge["evidence"] if edge["target"] != "c"}
            ends = edge["source"], edge["source_column"], edge["target"], edge["target_column"]
            edges[ends, *edge["effects"]] = lines
    with estate.open() as store:
        counts = [(file.statements, file.understood) for file in store.files()]
    return edges, assets, estate.diagnostics(), counts


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("dialect", _PARTS)
def test_passing_over_repeats_gives_the_facts_of_reading_them(tmp_path, monkeypatch, dialect, seed):
    text = random_script(random.Random(seed), _PARTS[dialect])
    monkeypatch.setattr(repeated_rows, "READ_SINGLY", math.inf)
    long_way = read(Estate(tmp_path / "long"), text, dialect)
    monkeypatch.setattr(repeated_rows, "READ_SINGLY", 0)
    short_way = read(Estate(tmp_path / "short"), text, dialect)
    assert facts(short_way) == facts(long_way)
    assert len(inserts(short_way)) < len(inserts(long_way))
    assert all(first <= last for _, first, last in inserts(short_way))


@pytest.mark.parametrize(("row", "code"), [("1 2, 'x'", "unreadable-statement"), ("1, 2nd", "unknown-column")])
def test_a_row_that_only_looks_like_constants_is_read(estate, at_once, row, code):
    text = f"CREATE TABLE t (a int, b text);\nINSERT INTO t VALUES (1, 'x');\nINSERT INTO t VALUES ({row});"
    assert read(estate, text, "mysql").diagnostics() == [(code, "script.sql", 3)]


def test_numbers_in_any_notation_are_passed_over(estate, at_once):
    numbers = ["1", "-2.5", "0x1F", "1e5", "2.5E-3", "7."]
    read(estate, "".join(f"INSERT INTO t VALUES ({number});\n" for number in numbers), "mysql")
    assert inserts(estate) == [("t", 1, 6)]
