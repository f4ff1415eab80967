"""What the exact cases do not show: lines, routines, conditions, includes and settings."""

import random

import pytest

from tests.cases import sql_scripts


def evidence(estate, target):
    with estate.open() as store:
        return [
            (edge.evidence, edge.code, [store.snippet(c) for c in edge.evidence.under])
            for edge in store.edges(target=target)
        ]


def test_a_statement_has_its_own_lines_routine_and_conditions(estate):
    estate.sql(
        """\
        CREATE PROCEDURE dbo.load @full bit AS
        IF @full = 1
            TRUNCATE TABLE dbo.t
        ELSE
        BEGIN
            INSERT dbo.t (x)
            SELECT a FROM dbo.s
        END
        """,
        "tsql",
    )
    ((found, code, conditions),) = evidence(estate, "dbo.t")
    assert (found.start_line, found.end_line, found.routine) == (6, 7, "dbo.load")
    assert code.startswith("INSERT dbo.t")
    assert conditions == ["IF @full = 1", "ELSE"]


def test_a_column_that_only_decides_a_branch_is_in_use(estate):
    estate.sql("IF EXISTS (SELECT 1 FROM dbo.flags WHERE ready = 1) PRINT 1", "tsql")
    assert "read by 1 query" in estate.answer("flags.ready", "downstream").sentence


def test_dynamic_sql_points_at_its_string_and_at_the_call(estate):
    estate.sql("DECLARE @q nvarchar(max) =\n  'INSERT dbo.t (x) ' +\n  'SELECT a FROM dbo.s'\n\nEXEC (@q)", "tsql")
    ((found, code, _),) = evidence(estate, "dbo.t")
    assert (found.start_line, found.end_line, code) == (2, 3, "INSERT dbo.t (x) SELECT a FROM dbo.s")
    assert [call.start_line for _, call in found.via] == [5]


def test_unknown_dynamic_sql_is_a_gap_in_every_answer(estate):
    estate.sql("SELECT a INTO t FROM s\nEXEC (@anything)", "tsql")
    assert estate.answer("t", "downstream").sentence == "has no known dependant; 1 gap"


def test_settings_fill_placeholders_and_lines_stay_true(estate):
    estate.write({"lineage.toml": '[variables]\nschema = "a_much_longer_name"\ncdm = "cdm"'})
    estate.sql("{# a\ncomment #}\nCREATE TABLE ${schema}.t AS\nSELECT a FROM @cdm.person JOIN {{ schema }}.s ON true;")
    assert estate.tables() == {"cdm.person > a_much_longer_name.t", "a_much_longer_name.s > a_much_longer_name.t"}
    found, code, _ = evidence(estate, "a_much_longer_name.t")[0]
    assert (found.start_line, found.end_line) == (3, 4)
    assert code.startswith("CREATE TABLE a_much_longer_name.t AS\nSELECT a FROM cdm.person")


@pytest.mark.parametrize(
    ("dialect", "setting", "include", "placeholder"),
    [("postgres", "\\set x live", "\\ir parts/t.sql", ":x"), ("tsql", ":setvar x live", ":r .\\parts\\t.sql", "$(x)"),
     ("oracle", "DEFINE x = live", "@@parts/t", "&x.")],
)  # fmt: skip
def test_an_included_file_is_part_of_its_program(estate, dialect, setting, include, placeholder):
    estate.write(
        {"main.sql": f"{setting}\n{include}\n", "parts/t.sql": f"\nCREATE TABLE {placeholder}.t AS SELECT a FROM s;"}
    )
    estate.analyze(dialect=dialect)
    (operation,) = estate.graph()["operations"]
    assert (operation["program"], operation["file"], operation["start_line"]) == ("main.sql", "parts/t.sql", 2)
    assert estate.tables() == {"s > live.t"}
    estate.write({"parts/t.sql": "CREATE TABLE u AS SELECT a FROM s;"})
    assert estate.analyze().parsed == ["main.sql"]
    assert estate.tables() == {"s > u"}


def test_a_fault_in_one_include_stays_there(estate):
    estate.write(
        {
            "main.sql": "\\i a.sql\n\\i b.sql\n\\i main.sql\n",
            "a.sql": "SELECT $$ a;",
            "b.sql": "CREATE TABLE t AS SELECT $$x$$ FROM s;",
        }
    )
    estate.analyze(dialect="postgres")
    assert estate.tables() == {"s > t"}
    assert estate.diagnostics() == [("include-cycle", "main.sql", 3), ("unreadable-statement", "a.sql", 1)]


def test_deep_nesting_is_a_diagnostic(estate):
    estate.sql("SELECT a INTO t FROM s\n" + "BEGIN " * 5_000, "tsql")
    assert estate.tables() == {"s > t"}
    assert [code for code, _, _ in estate.diagnostics()] == ["unreadable-statement"]


@pytest.mark.parametrize("seed", range(4))
def test_mangled_scripts_never_crash_the_reader(estate, seed):
    chance, cases = random.Random(seed), sql_scripts()
    pieces = ["'", "(", ")", ";", "$$", "/*", " END ", " BEGIN ", "\nGO\n", " IF ", "{{", ",", " INTO ", "@", "\n\\i "]
    files, dialects = {}, ["[dialects]"]
    for number in range(150):
        dialect, text = chance.choice(cases)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text) + 1)
            text = text[:at] + chance.choice(["", *pieces]) + text[at + chance.choice([0, 0, 3, 30, 300]) :]
        files[f"{number}.sql"] = text.encode()
        dialects.append(f'"{number}.sql" = "{dialect}"')
    estate.write(files | {"lineage.toml": "\n".join(dialects)}).analyze()
    crashes = [(d["message"], files[d["file"]]) for d in estate.graph()["diagnostics"] if d["code"] == "reader-failed"]
    assert crashes == []


def test_a_running_total_keeps_every_source_without_reading_each_at_every_use(estate):
    steps = [f"IF @on = {n} SET @total = @total + (SELECT max(v) FROM s{n})" for n in range(100)]
    lines = ["CREATE PROCEDURE p @on int AS", "DECLARE @total int = 0", *steps, "INSERT t (total) VALUES (@total)"]
    estate.sql("\n".join(lines), "tsql")
    assert estate.diagnostics() == []
    values = {edge for edge, effects in estate.columns().items() if "aggregation" in effects}
    assert values == {f"s{n}.v > t.total" for n in range(100)}
    assert len(estate.graph()["edges"]) < 15 * len(steps)


@pytest.mark.parametrize(
    ("dialect", "neighbour", "script"),
    [
        ("redshift", "CREATE TABLE {} DISTSTYLE ALL AS SELECT 1 AS a;", "SELECT getdate() FROM s;"),
        ("bigquery", "CREATE TABLE `p.d.{}` AS SELECT 1 AS a;", "SELECT id, variant FROM s;"),
        ("mysql", "CREATE TABLE {} (a int) ENGINE=InnoDB;", "SELECT serial FROM s;"),
        ("mysql", "SELECT 1 AS {};", "/*!50001 CREATE VIEW v AS SELECT a FROM s */;"),
        ("tsql", "SELECT 1 AS {};", "CREATE PROCEDURE p AS\nIF 1 = 1 BEGIN INSERT t (x) SELECT x FROM s END"),
        ("tsql", "SELECT 1 AS {};", "WHILE EXISTS (SELECT 1 FROM s)\nBEGIN\n  DELETE FROM s\nEND"),
        ("tsql", "SELECT 1 AS {};", "CREATE PROC p AS DELETE FROM s"),
        ("tsql", "SELECT 1 AS {};", "BEGIN TRY DELETE FROM s END TRY BEGIN CATCH DELETE FROM t END CATCH"),
        ("oracle", "SELECT 1 AS {} FROM dual;", "BEGIN IF 1 = 1 THEN BEGIN DELETE FROM s; END; END IF; END;"),
        ("mysql", "CREATE TABLE {} (x int) ENGINE=InnoDB;", "CREATE PROCEDURE IF NOT EXISTS p() BEGIN SELECT 1; END"),
    ],
)
def test_a_shared_word_does_not_settle_a_dialect_and_a_true_mark_does(estate, dialect, neighbour, script):
    estate.write({"a.sql": neighbour.format("a"), "b.sql": neighbour.format("b"), "c.sql": script}).analyze()
    with estate.open() as store:
        assert {file.path: file.dialect for file in store.files()}["c.sql"] == dialect


def test_a_write_after_an_early_exit_shows_its_condition(estate):
    estate.sql("CREATE PROC p @n int AS\nIF @n = 0 RETURN\nINSERT t (x) SELECT a FROM s", "tsql")
    ((_, _, conditions),) = evidence(estate, "t")
    assert conditions == ["IF @n = 0", "RETURN"]


def test_many_early_exits_all_filter_without_each_being_read_at_every_write(estate):
    steps = [f"IF EXISTS (SELECT 1 FROM c{n} WHERE halt = 1) RETURN\nINSERT t{n} (x) VALUES (1)" for n in range(60)]
    estate.sql("\n".join(steps), "tsql")
    assert {edge for edge in estate.tables(simplified=True) if edge.endswith("> t59")} == {
        f"c{n} > t59" for n in range(60)
    }
    assert len(estate.graph()["edges"]) < 8 * len(steps)


def test_a_stage_has_its_url_in_every_script(estate):
    files = {"setup.sql": "CREATE STAGE raw.st URL = 's3://b/In/';", "load.sql": "COPY INTO t FROM @st/a.csv;"}
    estate.write(files).analyze(dialect="snowflake")
    assert estate.tables() == {"s3://b/In/a.csv > t"}


def test_names_given_to_read_csv_replace_the_header(estate):
    script = "CREATE TABLE t AS SELECT * FROM read_csv('a.csv', names = ['p', 'q']);"
    estate.write({"a.csv": "x,y\n1,2\n", "load.sql": script}).analyze(dialect="duckdb")
    assert set(estate.columns()) == {"a.csv.x > t.p", "a.csv.y > t.q"}


@pytest.mark.parametrize("is_record", [False, True])
def test_a_variable_that_many_branches_set_keeps_all_its_sources_in_few_inputs(estate, is_record):
    kind, item, use = ("record", "*", "v.amount") if is_record else ("int", "amount", "v")
    tables = "".join(f"CREATE TABLE s{n} (id int, amount int);\n" for n in range(60))
    branches = "".join(f"IF random() < 0.5 THEN SELECT {item} INTO v FROM s{n}; END IF;\n" for n in range(60))
    estate.sql(f"{tables}DO $$ DECLARE v {kind}; BEGIN\n{branches}INSERT INTO t (total) VALUES ({use});\nEND $$;")
    copied = {edge for edge, effects in estate.columns().items() if effects == "identity"}
    assert copied == {f"s{n}.amount > t.total" for n in range(60)}
    assert max(len(operation["inputs"]) for operation in estate.graph()["operations"]) < 20
