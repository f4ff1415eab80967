"""An edit under a driver script parses only the statements that it reaches, and gives the facts of a cold run."""

import random
import re
import sqlite3
import tempfile
from contextlib import closing

import pytest
from msgspec.structs import replace

from lineage_core.readers import Catalog, messages
from lineage_core.readers.sql.scripts.statements import reuse
from lineage_core.readers.statement_cache import StatementCache, StatementShare
from lineage_core.services.refresh import drivers, reading_ahead
from lineage_core.store.packing import unpacked
from tests.cases import sql_scripts
from tests.support import Estate

PIPELINE = {
    "all.sql": "\\i setup.sql\n\\i a.sql\n\\i b.sql\n\\i c.sql\n",
    "setup.sql": "SET search_path TO mart, raw;\n",
    "a.sql": "CREATE TABLE a AS\nSELECT x, y FROM orders;\n",
    "b.sql": "CREATE TABLE b AS\nSELECT x FROM a;\n",
    "c.sql": "CREATE TABLE other.c AS\nSELECT z FROM other.items;\n",
}


@pytest.fixture
def parsed(monkeypatch):
    """The first line of each statement that has been parsed. Even the shortest are kept."""
    lines, lowered_anew = [], reuse._lowered_anew

    def noting(script, statement, code):
        lines.append(statement.text.partition("\n")[0])
        return lowered_anew(script, statement, code)

    monkeypatch.setattr(reuse, "_lowered_anew", noting)
    monkeypatch.setattr(reuse, "SHORTEST_KEPT", 0)
    return lines


def rows_of(estate, query):
    with closing(sqlite3.connect(estate.store)) as database:
        return database.execute(query).fetchall()


def edges_of(estate):
    """As "source > target", with the schemas that the session gave them."""
    edges = estate.graph()["edges"]
    return {" > ".join(re.sub(r"^\w+:|[@#].*", "", edge[end]) for end in ("source", "target")) for edge in edges}


def all_messages(estate):
    return " ".join(message for (message,) in rows_of(estate, "SELECT message FROM diagnostics"))


def facts_of(estate):
    """All that the readers made, to the last span."""
    rows = rows_of(estate, "SELECT label, facts FROM parse_cache JOIN files ON id = program")
    return {label: unpacked(facts) for label, facts in rows}


def uncached(estate, monkeypatch, **options):
    """The same folder, analysed from nothing with no statement kept."""
    cold = Estate(estate.folder.parent)
    cold.store = estate.store.with_name("cold.db")
    cold.store.unlink(missing_ok=True)
    with monkeypatch.context() as patch:
        patch.setattr(reuse, "SHORTEST_KEPT", 10**9)
        cold.analyze(**options)
    return cold


def edit(estate, parsed, files):
    parsed.clear()
    return estate.write(files).analyze(dialect="postgres")


def test_an_edit_parses_only_that_file(estate, parsed, monkeypatch):
    edit(estate, parsed, PIPELINE)
    assert len(parsed) == 3
    edit(estate, parsed, {"a.sql": "\nCREATE TABLE a AS\nSELECT y AS x FROM orders;\n"})
    assert parsed == ["CREATE TABLE a AS"]
    assert estate.graph() == uncached(estate, monkeypatch, dialect="postgres").graph()


def test_another_search_path_reaches_the_statements_that_use_it(estate, parsed):
    edit(estate, parsed, PIPELINE)
    edit(estate, parsed, {"setup.sql": "SET search_path TO test;\n"})
    assert parsed == ["CREATE TABLE a AS", "CREATE TABLE b AS"]
    assert edges_of(estate) == {"test.orders > test.a", "test.a > test.b", "other.items > other.c"}


def test_a_table_that_becomes_temporary_reaches_its_readers(estate, parsed):
    edit(estate, parsed, PIPELINE)
    edit(estate, parsed, {"a.sql": "CREATE TEMP TABLE a AS\nSELECT x, y FROM orders;\n"})
    assert parsed == ["CREATE TEMP TABLE a AS", "CREATE TABLE b AS"]
    assert "a > mart.b" in edges_of(estate)


def test_a_statement_changes_its_session_once_when_its_last_answer_differs(estate, parsed, monkeypatch):
    """Had `create` been called twice, the query would read the temporary table that it makes."""
    files = {"all.sql": "\\i setup.sql\n\\i t.sql\n", "t.sql": "CREATE TABLE t AS\nSELECT x FROM t;\n"}
    edit(estate, parsed, files | {"setup.sql": "SET search_path TO raw, pg_temp;\n"})
    edit(estate, parsed, {"setup.sql": "SET search_path TO pg_temp, raw;\n"})
    assert parsed == ["CREATE TABLE t AS"]
    assert edges_of(estate) == {"raw.t > t"}
    assert facts_of(estate) == facts_of(uncached(estate, monkeypatch, dialect="postgres"))


def test_a_new_routine_elsewhere_reaches_its_callers(estate, parsed):
    function = "CREATE FUNCTION mart.{}(n int) RETURNS int AS $$ SELECT max(r) FROM other.rates $$ LANGUAGE sql;"
    files = {"b.sql": "CREATE TABLE b AS\nSELECT rate(x) AS x FROM a;\n", "function.sql": function.format("fee")}
    edit(estate, parsed, PIPELINE | files)
    edit(estate, parsed, {"function.sql": function.format("rate")})
    assert [line for line in parsed if line.startswith("CREATE TABLE")] == ["CREATE TABLE b AS"]
    assert {"other.rates > mart.rate", "mart.rate > mart.b"} <= edges_of(estate)


def test_the_files_that_a_shell_script_runs_are_kept_too(estate, parsed):
    script = "#!/bin/sh\nfor f in a.sql b.sql; do\n  psql -f $f\ndone\npsql -f c.sql\n"
    edit(estate, parsed, {"run.sh": script} | {name: PIPELINE[name] for name in ("a.sql", "b.sql", "c.sql")})
    edit(estate, parsed, {"b.sql": "CREATE TABLE b AS\nSELECT y FROM a;\n"})
    assert parsed == ["CREATE TABLE b AS"]


@pytest.mark.parametrize("options", [{"rebuild": True}, {"dialect": "redshift"}])
def test_a_rebuild_or_other_settings_start_from_nothing(estate, parsed, options):
    edit(estate, parsed, PIPELINE)
    estate.analyze(**options)
    assert len(parsed) == 6


def test_an_edit_searches_one_file_for_credentials_until_there_are_any(estate, parsed, monkeypatch):
    searched, touches = [], messages.touches_credentials
    monkeypatch.setattr(messages, "_touches_credentials", lambda text: searched.append(text) or touches(text))
    edit(estate, parsed, PIPELINE | {"a.sql": "\\set word hunter2222\n", "c.sql": "SELECT a b :word;\n"})
    searched.clear()
    edit(estate, parsed, {"b.sql": "SELECT 1;\n"})
    assert searched == ["SELECT 1;\n"]
    assert "hunter2222" in all_messages(estate)
    edit(estate, parsed, {"b.sql": "ALTER ROLE etl PASSWORD :'word';\n"})
    assert "'**********'" in all_messages(estate)
    assert "hunter2222" not in all_messages(estate)


def test_a_driver_inside_another_is_not_also_read_alone(estate, parsed):
    assert edit(estate, parsed, PIPELINE).parsed == ["all.sql"]
    assert edit(estate, parsed, {"top.sql": "\\i all.sql\n"}).parsed == ["top.sql"]
    assert edit(estate, parsed, {"b.sql": "CREATE TABLE b AS\nSELECT y FROM a;\n"}).parsed == ["top.sql"]
    assert edit(estate, parsed, {}).parsed == []
    assert edit(estate, parsed, {"top.sql": "\\i a.sql\n-- all.sql is run by hand.\n"}).parsed == ["all.sql", "top.sql"]


def test_a_file_that_a_driver_runs_only_by_default_is_still_read(estate, parsed, monkeypatch):
    files = {
        "run.sh": '#!/bin/sh\nfor f in sql/*.sql; do psql -v step=other.sql -f "$f"; done\n',
        "sql/all.sql": "\\if :{?step}\n\\else\n\\set step load.sql\n\\endif\n\\i :step\n",
        "load.sql": "\\i leaf.sql\nCREATE TABLE loaded AS SELECT a FROM raw;\n",
        "leaf.sql": "CREATE TABLE leaf AS SELECT a FROM raw;\n",
        "other.sql": "CREATE TABLE other AS SELECT a FROM raw;\n",
    }
    edit(estate, parsed, files)
    assert edges_of(estate) == {"raw > loaded", "raw > leaf", "raw > other"}
    assert edit(estate, parsed, {"other.sql": f"\n{files['other.sql']}"}).parsed == ["run.sh"]
    assert estate.graph() == uncached(estate, monkeypatch, dialect="postgres").graph()


def test_so_is_one_whose_includer_turns_out_to_be_run_by_a_macro(estate):
    default = "%macro set_step; %if not %symexist(step) %then %do; %global step; %let step = load; %end; %mend;"
    files = {
        "job.sas": "%let step = other;\n%run_all;\n",
        "run_all.sas": '%macro run_all; %include "all.sas"; %mend;\n',
        "all.sas": f'{default}\n%set_step;\n%include "&step..sas";\n',
        "load.sas": "data lib.loaded; set lib.raw; run;\n",
        "other.sas": "data lib.other; set lib.raw; run;\n",
    }
    estate.write(files).analyze()
    assert edges_of(estate) == {"lib.raw > lib.loaded", "lib.raw > lib.other"}
    assert estate.analyze().parsed == []


def test_the_cache_holds_only_the_statements_of_the_last_reading(estate, parsed):
    sizes = set()
    for name in "defg":
        edit(estate, parsed, PIPELINE | {"b.sql": f"CREATE TABLE b AS\nSELECT {name} FROM a;\n"})
        ((size,),) = rows_of(estate, "SELECT length(statements) FROM statement_cache")
        sizes.add(size)
    assert max(sizes) < 1.1 * min(sizes)
    (estate.folder / "all.sql").unlink()
    edit(estate, parsed, {})
    assert rows_of(estate, "SELECT * FROM statement_cache") == []


@pytest.mark.parametrize("damaged", ["x'c1c1c1'", "CAST(replace(statements, x'7801', x'7802') AS BLOB)"])
def test_a_damaged_cache_is_made_anew(estate, parsed, damaged):
    edit(estate, parsed, PIPELINE)
    before = edges_of(estate)
    with closing(sqlite3.connect(estate.store)) as database, database:
        database.execute(f"UPDATE statement_cache SET statements = {damaged}")
    edit(estate, parsed, {"setup.sql": PIPELINE["setup.sql"] + "\n"})
    assert (len(parsed), edges_of(estate)) == (3, before)


def test_a_reading_takes_what_its_helpers_have_made(estate, parsed, monkeypatch, tmp_path):
    files = {f"t{n}.sql": f"CREATE TABLE t{n + 1} AS\nSELECT x FROM t{n};" for n in range(20)}
    driver = "SET search_path TO mart;\n" + "".join(f"\\i {name}\n" for name in files)
    estate.write(files | {"all.sql": driver})
    share, counts = StatementShare(tempfile.mkdtemp(dir=tmp_path), 3), []
    for number in (2, 1, 0):
        cache = StatementCache(share=replace(share, number=number))
        monkeypatch.setattr(Catalog, "statement_cache", lambda self, label, cache=cache: cache)
        parsed.clear()
        estate.analyze(dialect="postgres", rebuild=True)
        counts.append(len(parsed))
    assert sum(counts) == 20 and all(counts)
    assert facts_of(estate) == facts_of(uncached(estate, monkeypatch, dialect="postgres"))


def test_helpers_start_only_for_much_new_sql_and_leave_nothing(estate, parsed, monkeypatch, tmp_path):
    started, start = [], reading_ahead.reading_ahead

    def noting(catalog, helped, helpers):
        started.append(([entry.label for entry, _ in helped], helpers))
        return start(catalog, helped, helpers)

    monkeypatch.setattr(reading_ahead, "reading_ahead", noting)
    monkeypatch.setattr(drivers, "LEAST_BYTES_FOR_HELP", 100)
    monkeypatch.setattr(tempfile, "tempdir", tempfile.mkdtemp(dir=tmp_path))
    estate.write(PIPELINE).analyze(dialect="postgres", jobs=3)
    estate.write({"b.sql": "CREATE TABLE b AS\nSELECT y FROM a;\n"}).analyze(jobs=3)
    assert started == [(["all.sql"], 2)]
    assert not list((tmp_path / tempfile.tempdir).glob("lineage-*"))
    assert facts_of(estate) == facts_of(uncached(estate, monkeypatch, dialect="postgres"))


@pytest.mark.parametrize(("dialect", "script"), sql_scripts(one_in=40))
def test_kept_statements_give_the_facts_of_parsing_them(estate, parsed, monkeypatch, dialect, script):
    estate.write({"all.sql": "\\i script.sql\n\\i last.sql\n", "script.sql": script.encode(), "last.sql": ""})
    estate.analyze(dialect=dialect)
    estate.write({"last.sql": "\n"}).analyze(dialect=dialect)
    assert facts_of(estate) == facts_of(uncached(estate, monkeypatch, dialect=dialect))


def random_statement(chance):
    def table():
        return chance.choice(["", "", "", "s1.", "s2.", ":schema.", "pg_temp."]) + f"t{chance.randrange(4)}"

    column = chance.choice(["a", "b", '"B"', "B", "f(a)", ":v", "r.a"])
    makers = [
        lambda: f"CREATE TABLE {table()} AS\nSELECT {column} AS a\nFROM {table()} r;",
        lambda: f"CREATE TEMP TABLE t{chance.randrange(4)} ON COMMIT DROP AS\nSELECT *\nFROM {table()};",
        lambda: f"CREATE TEMP TABLE t{chance.randrange(4)} AS\nSELECT {column}\nFROM {table()};",
        lambda: f"CREATE VIEW {table()} AS\nSELECT * FROM {table()};",
        lambda: f"INSERT INTO {table()}\nSELECT {column} FROM {table()};",
        lambda: f"UPDATE {table()}\nSET a = {column};",
        lambda: f"ALTER TABLE {table()} RENAME COLUMN a TO b;",
        lambda: f"DROP TABLE {table()};",
        lambda: f"SET {chance.choice(['', 'LOCAL '])}search_path TO {chance.choice(['s1', 's2, s1', 'pg_temp, s1'])};",
        lambda: chance.choice(["BEGIN;", "COMMIT;", "ROLLBACK;", "", "-- A note"]),
        lambda: f"\\set schema s{chance.randint(1, 2)}",
        lambda: f"SELECT max(a) AS v FROM {table()} \\gset",
        lambda: f"CREATE FUNCTION f(n int) RETURNS int AS $$ SELECT a FROM {table()} $$ LANGUAGE sql;",
        lambda: f"DO $$ DECLARE b int; BEGIN SELECT a INTO b FROM t1; INSERT INTO {table()} SELECT b; END $$;",
        lambda: f"INSERT INTO {table()} SELECT TOP 1 [a] FROM t0;",
    ]
    return chance.choices(makers, [4, *[2] * 8, 2, 1, 1, 1, 1, 0.3])[0]()


@pytest.mark.parametrize("seed", range(10))
def test_a_refresh_gives_the_facts_of_reading_it_all(estate, parsed, monkeypatch, seed):
    chance = random.Random(seed)
    lines = {f"f{n}.sql": [random_statement(chance) for _ in range(3)] for n in range(5)}
    lines["all.sql"] = [f"\\i f{n}.sql" for n in (0, 1, 2, 3, 4, 1)]
    for _ in range(7):
        edited = lines[chance.choice(sorted(lines))]
        position = chance.randrange(len(edited))
        edited[position : position + chance.randrange(2)] = [random_statement(chance)]
        estate.write({name: "\n".join(text) for name, text in lines.items()}).analyze(keep_going=True)
        cold = uncached(estate, monkeypatch)
        expected = facts_of(cold)
        assert {label: facts_of(estate)[label] for label in expected} == expected
        assert estate.graph() == cold.graph()
