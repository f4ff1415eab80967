import hashlib
import random
import sqlite3

import pytest

from lineage_core import services
from lineage_core.linking import transformations
from lineage_core.model import RefreshAbortedError, UsageError
from lineage_core.readers import Catalog
from tests.support import Estate
from tests.whole_store import assert_same_stores

CHAIN = {"a.sql": "CREATE TABLE a AS SELECT x FROM raw;", "b.sql": "CREATE TABLE b AS SELECT * FROM a;"}


def test_only_changed_files_are_parsed(estate):
    assert estate.write(CHAIN).analyze().parsed == ["a.sql", "b.sql"]
    assert estate.analyze().parsed == []
    estate.write({"b.sql": "CREATE TABLE b AS SELECT * FROM other;"})
    analysis = estate.analyze()
    assert (analysis.parsed, analysis.run.reused, analysis.linked) == (["b.sql"], 1, 1)
    assert estate.tables() == {"raw > a", "other > b"}


def test_a_new_layout_reaches_files_that_did_not_change(estate):
    estate.write(CHAIN).analyze()
    analysis = estate.write({"a.sql": "CREATE TABLE a AS SELECT x, y FROM raw;"}).analyze()
    assert (analysis.parsed, analysis.linked) == (["a.sql"], 2)
    assert "a.y > b.y" in estate.columns()


def test_another_dialect_or_setting_reads_everything_again(estate):
    estate.write(CHAIN).analyze()
    assert len(estate.analyze(dialect="duckdb").parsed) == 2
    assert estate.analyze().parsed == []
    assert len(estate.write({"lineage.toml": "case_sensitive = true"}).analyze().parsed) == 2


def test_only_leaves_other_changes_pending(estate):
    estate.write(CHAIN).analyze()
    estate.write({"a.sql": "CREATE TABLE a AS SELECT x FROM new;", "b.sql": "CREATE TABLE b AS SELECT x FROM newer;"})
    assert estate.analyze(only=["a.sql"]).pending == ["b.sql"]
    assert estate.tables() == {"new > a", "a > b"}
    assert estate.diagnostics() == [("pending", "b.sql", 1)]
    assert estate.analyze().parsed == ["b.sql"]
    assert (estate.tables(), estate.diagnostics()) == ({"new > a", "newer > b"}, [])
    with pytest.raises(UsageError, match="No file matches"):
        estate.analyze(only=["nothing*"])


def test_unchanged_files_put_no_question_to_the_catalog(estate, monkeypatch):
    estate.write(CHAIN | {"run.sql": "\\i missing.sql"}).analyze()
    monkeypatch.delattr(Catalog, "answer")
    assert estate.analyze().parsed == []


def test_a_pending_file_is_read_for_a_new_answer_although_the_catalog_has_not_changed_since(estate):
    estate.write({"run.sql": "SET search_path = s;\n\\i a.sql"}).analyze(dialect="postgres")
    assert estate.write({"a.sql": CHAIN["a.sql"]}).analyze(only=["a.sql"]).pending == ["run.sql"]
    assert estate.analyze().parsed == ["run.sql"]
    assert [asset["id"] for asset in estate.graph()["assets"]] == ["s.a", "s.raw"]


def test_a_deleted_files_facts_go(estate):
    estate.write(CHAIN).analyze()
    (estate.folder / "b.sql").unlink()
    assert estate.analyze().removed == ["b.sql"]
    assert [asset["name"] for asset in estate.graph()["assets"]] == ["a", "raw"]


def test_a_new_error_aborts_and_names_the_line_and_the_flag(estate):
    estate.write(CHAIN).analyze()
    before = estate.graph()
    estate.write({"a.sql": "SELECT 1;\n\nCREATE TABLE a AS SELECT x FROM WHERE;", "c.sql": "SELECT * FROM b;"})
    with pytest.raises(RefreshAbortedError, match=r"(?s)a\.sql, line 3.*--keep-going"):
        estate.analyze()
    kept = estate.graph()
    assert [each["code"] for each in kept["diagnostics"]] == ["refresh-refused"]
    assert kept | {"diagnostics": [], "complete": True} == before
    estate.analyze(keep_going=True)
    assert estate.diagnostics() == [("unreadable-statement", "a.sql", 3)]
    assert estate.answer("a").start.boundary == "unresolved"
    assert estate.write({"c.sql": "SELECT x FROM b;"}).analyze().parsed == ["c.sql"]


def test_an_error_in_a_new_file_is_only_a_diagnostic(estate):
    estate.write(CHAIN).analyze()
    estate.write({"c.sql": "SELEC;"}).analyze()
    assert estate.diagnostics() == [("unreadable-statement", "c.sql", 1)]


def test_a_failure_while_linking_keeps_the_old_facts_and_a_record(estate, monkeypatch):
    estate.write(CHAIN).analyze()
    before = estate.graph()
    estate.write({"a.sql": "CREATE TABLE a AS SELECT y FROM new;"})

    def fail(*_):
        raise RuntimeError("out of luck")

    with monkeypatch.context() as patch, pytest.raises(RuntimeError):
        patch.setattr(transformations, "materialize_columns", fail)
        estate.analyze()
    assert estate.graph() == before
    with estate.open() as store:
        assert [(run.succeeded, run.message) for run in store.runs()] == [(False, "out of luck"), (True, "")]
    assert estate.analyze().parsed == ["a.sql"]


def test_edges_carry_their_code_lines_and_original(estate):
    source = b"-- first\r\n\r\nCREATE TABLE a AS\r\nSELECT x\r\nFROM raw;\r\n"
    estate.write({"a.sql": source}).analyze()
    (estate.folder / "a.sql").unlink()
    with estate.open() as store:
        (edge,) = store.edges(target="a")
        evidence = edge.evidence
        assert (evidence.file, evidence.start_line, evidence.end_line, evidence.line) == ("a.sql", 3, 5, 5)
        assert (edge.code, edge.step, edge.confidence) == ("CREATE TABLE a AS\nSELECT x\nFROM raw", 1, 1)
        assert evidence.sha256 == hashlib.sha256(source).hexdigest()
        assert store.original(evidence.sha256) == source


def test_snippets_are_capped_and_masked(estate):
    padding = ", ".join(f"x AS c{n}" for n in range(2_000))
    estate.sql(f"CREATE TABLE a AS SELECT 'postgres://etl:hunter2@db/x' AS url, {padding} FROM raw;")
    with estate.open() as store:
        (edge,) = store.edges()
    assert len(edge.code) == 12_000
    assert "hunter2" not in edge.code


def test_an_edge_without_proof_cannot_be_stored(estate):
    estate.write(CHAIN).analyze()
    connection = sqlite3.connect(estate.store)
    with pytest.raises(sqlite3.IntegrityError, match="needs an operation"):
        connection.execute("INSERT INTO edges VALUES (1, 2, 999, 1, 0)")
    connection.close()


def test_workers_give_the_same_facts(estate, tmp_path):
    estate.write({f"t{n}.sql": f"CREATE TABLE t{n + 1} AS SELECT * FROM t{n};" for n in range(30)}).analyze()
    services.analyze(estate.folder, store=tmp_path / "workers.db", jobs=2)
    other = Estate(tmp_path)
    other.store = tmp_path / "workers.db"
    assert other.graph() == estate.graph()


def random_script(chance):
    def table():
        return chance.choice(["", "", "s1.", "s2."]) + f"t{chance.randrange(7)}"

    def columns():
        return ", ".join(chance.sample("abcd", chance.randint(1, 3)))

    makers = [
        lambda: f"CREATE TABLE {table()} ({columns().replace(',', ' int,')} int);",
        lambda: f"CREATE TABLE {table()} AS SELECT * FROM {table()};",
        lambda: f"CREATE VIEW {table()} AS SELECT {columns()} FROM {table()} JOIN {table()} j ON j.a > 0;",
        lambda: f"INSERT INTO {table()} SELECT * FROM {table()};",
        lambda: f"ALTER TABLE {table()} ADD COLUMN e int;",
        lambda: f"DROP TABLE {table()};",
        lambda: f"CREATE TEMP TABLE w AS SELECT * FROM {table()}; INSERT INTO {table()} SELECT * FROM w;",
        lambda: f"\\i f{chance.randrange(8)}.sql",
        lambda: f"INSERT INTO {table()} SELEC;",
        lambda: f"CREATE FUNCTION g() RETURNS TABLE (a int) AS $$ SELECT a FROM {table()} $$ LANGUAGE sql;",
        lambda: f"CREATE TABLE {table()} AS SELECT * FROM g();",
    ]
    return "\n".join(chance.choice(makers)() for _ in range(chance.randint(1, 3)))


@pytest.mark.parametrize("seed", range(12))
def test_a_refresh_gives_the_facts_of_a_cold_run(estate, tmp_path, seed):
    chance, cold = random.Random(seed), Estate(tmp_path)
    estate.write({f"f{n}.sql": random_script(chance) for n in range(6)})
    for step in range(8):
        file, other = (estate.folder / f"f{chance.randrange(8)}.sql" for _ in range(2))
        action = chance.choice(["edit", "edit", "rename", "delete"]) if file.exists() else "edit"
        if action == "edit":
            file.write_text(random_script(chance))
        else:
            file.replace(other) if action == "rename" else file.unlink()
        estate.analyze(dialect="postgres", keep_going=True)
        cold.store = tmp_path / f"cold-{step}.db"
        cold.analyze(dialect="postgres")
        assert estate.graph() == cold.graph()
        assert_same_stores(estate.store, cold.store)
