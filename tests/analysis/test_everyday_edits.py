"""Edits that change no name and no edge are linked without the rest of the workspace, and give a cold run's store."""

import random
import sqlite3
from contextlib import closing

import pytest

from lineage_core import services
from lineage_core.linking import names
from tests.whole_store import assert_same_stores

SETTINGS = {"lineage.toml": 'dialect = "postgres"\n[dialects]\n"*.hql" = "hive"\n'}
CHAIN = {
    "raw.sql": "CREATE TABLE raw (id int PRIMARY KEY, x int);",
    "a.sql": "CREATE TABLE a AS SELECT * FROM raw;",
    "b.sql": "CREATE TABLE b AS SELECT id, x + 1 AS y FROM a;",
    "c.sql": "CREATE TABLE c AS SELECT * FROM b;",
}


def refreshed(estate, files=(), **options):
    """The analysis, once its store is shown to be that of a cold run."""
    analysis = estate.write(dict(files)).analyze(keep_going=True, **options)
    cold = estate.store.with_name("cold.db")
    for leftover in cold.parent.glob("cold.db*"):
        leftover.unlink()
    services.analyze(estate.folder, store=cold)
    assert_same_stores(estate.store, cold)
    return analysis


@pytest.mark.parametrize(
    ("edit", "linked"),
    [
        ({"b.sql": "-- Why.\n\nCREATE TABLE b AS SELECT id, x * id AS y FROM a WHERE x > 0;"}, 1),
        ({"raw.sql": "\n\nCREATE TABLE raw (id int PRIMARY KEY, x int);"}, 1),
        ({"b.sql": "CREATE TABLE b AS SELECT id, missing AS y FROM a;"}, 1),
        ({"raw.sql": "CREATE TABLE raw (id int PRIMARY KEY, x int, z int);"}, 3),
        ({"Report.java": 'class Report { String query = "SELECT y FROM b"; }'}, 0),
    ],
    ids=["an expression", "lines of a key", "a new diagnostic", "a layout", "a file with no reader"],
)
def test_an_edit_links_only_what_it_reaches(estate, monkeypatch, edit, linked):
    estate.write(SETTINGS | CHAIN | {"Report.java": 'class Report { String query = "SELECT x FROM a"; }'}).analyze()
    with monkeypatch.context() as patch:
        patch.delattr(names.NameIndex, "__init__")
        analysis = estate.write(edit).analyze()
    assert (analysis.linked_alone, analysis.linked) == (True, linked)
    refreshed(estate)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("CREATE TABLE t AS SELECT x FROM a;", "CREATE TABLE t AS SELECT x FROM raw;"),
        (
            "INSERT INTO t SELECT x FROM a; INSERT INTO u SELECT y FROM b;",
            "INSERT INTO t SELECT x FROM a; INSERT INTO u SELECT y FROM b JOIN a USING (id);",
        ),
        ("CREATE TEMP TABLE w AS SELECT x FROM a;", "CREATE TEMP TABLE v AS SELECT x FROM a;"),
        ("CREATE TABLE t (x int PRIMARY KEY, y int);", "CREATE TABLE t (x int, y int PRIMARY KEY);"),
        ("CREATE VIEW v AS SELECT id AS k FROM a;", "CREATE VIEW v AS SELECT x AS k FROM a;"),
    ],
    ids=["a name", "an edge", "a temporary table", "a key", "a view that is written to"],
)
def test_an_edit_that_may_bear_on_others_takes_the_long_way(estate, before, after):
    others = {"w.sql": "INSERT INTO v (k) SELECT y FROM b; CREATE TABLE f (r int REFERENCES t);"}
    estate.write(SETTINGS | CHAIN | others | {"t.sql": before}).analyze()
    assert not refreshed(estate, {"t.sql": after}).linked_alone


def test_what_other_rules_kept_is_not_used(estate):
    estate.write(SETTINGS | CHAIN).analyze()
    with closing(sqlite3.connect(estate.store)) as database, database:
        database.executemany("UPDATE meta SET value = ? WHERE key = ?", [(b"other", "links"), ("0", "linking rules")])
    assert not refreshed(estate, {"c.sql": f"\n{CHAIN['c.sql']}"}).linked_alone


def test_a_file_that_is_left_pending_is_a_gap(estate):
    estate.write(SETTINGS | CHAIN).analyze()
    estate.write({name: f"\n{CHAIN[name]}" for name in ("b.sql", "c.sql")})
    assert estate.analyze(only=["b.sql"]).linked_alone
    assert estate.diagnostics() == [("pending", "c.sql", 1)]
    assert refreshed(estate).linked_alone


class Author:
    """Writes one file. The seed `plan` chooses its statements and tables, and `wording` all the rest."""

    def __init__(self, plan, wording):
        self.plan, self.wording = random.Random(plan), random.Random(wording)

    def table(self):
        return self.plan.choice(["", "", "", "s1.", "s2."]) + f"t{self.plan.randrange(9)}"

    def column(self):
        return self.wording.choice("abcd")

    def items(self):
        columns = self.wording.sample("abcd", self.wording.randint(1, 3))
        return ",\n".join(self.wording.choice([name, f"{self.column()} + 1 AS {name}"]) for name in columns)

    def query(self):
        condition = self.wording.choice(["", f"\nWHERE {self.column()} > 0"])
        return f"SELECT {self.wording.choice(['*', self.items(), self.items()])}\nFROM {self.table()}{condition}"

    def lines(self, mark="--"):
        return f"{mark} A note.\n" * self.wording.randrange(3)

    def statement(self):
        table, query, column = self.table, self.query, self.column
        routine, returning = f"g{self.plan.randrange(2)}", "RETURNS TABLE (a int) LANGUAGE sql AS $$"
        makers = [
            lambda: f"CREATE TABLE {table()} (id int PRIMARY KEY, {column()} int, r int REFERENCES {table()});",
            lambda: f"CREATE TABLE {table()} AS {query()};",
            lambda: f"CREATE TABLE {table()} AS SELECT * FROM {table()};",
            lambda: f"CREATE VIEW {self.plan.choice(['v1', 'v2', 'v3'])} AS {query()};",
            lambda: f"INSERT INTO {self.plan.choice([table(), table(), table(), 'v1'])} {query()};",
            lambda: f"INSERT INTO {table()} SELECT * FROM {self.plan.choice(['v2', 'bare', 'model', '${env}.t1'])};",
            lambda: f"ALTER TABLE {table()} ADD COLUMN e int;",
            lambda: f"ALTER TABLE {table()} DROP COLUMN {column()};",
            lambda: f"COMMENT ON TABLE {table()} IS 'Orders';",
            lambda: f"CREATE TEMP TABLE w AS {query()}; INSERT INTO {table()} SELECT * FROM w;",
            lambda: f"INSERT INTO {table()} SELEC {self.wording.choice(['t1', 't2', 'nothing'])};",
            lambda: self.wording.choice(["", f"SELEC t{self.wording.randrange(9)};"]),
            lambda: f"DO $$ BEGIN EXECUTE 'INSERT INTO ' || x || ' SELECT {column()} FROM {table()}'; END $$;",
            lambda: f"CREATE FUNCTION {routine}(p int) {returning} SELECT {column()} + p FROM {table()} $$;",
            lambda: f"CREATE PROCEDURE p{routine}(p int) AS $$ INSERT INTO {table()} (a) VALUES (p) $$ LANGUAGE sql;",
            lambda: f"DO $$ DECLARE n int; BEGIN SELECT {column()} INTO n FROM {table()}; CALL p{routine}(n); END $$;",
            lambda: f"CREATE TABLE {table()} AS SELECT g.a FROM {table()} t, {routine}(t.{column()}) g;",
        ]
        return self.plan.choice(makers)()

    def script(self):
        return "\n".join(self.lines() + self.statement() for _ in range(self.plan.randint(1, 3)))

    def driver(self):
        return f"{self.lines()}\\i f0.sql\n{self.script()}"

    def bare_query(self):
        return self.lines() + self.query()

    def over_files(self):
        return f"{self.lines()}CREATE EXTERNAL TABLE {self.table()} ({self.column()} int) LOCATION '/data/in';"

    def python(self):
        return (
            f"{self.lines('#')}import pandas as pd\nimport other\n"
            f'frame = pd.read_sql("""{self.query()}""", connection)\n{self.lines("#")}'
            f'frame.to_sql("t{self.plan.randrange(9)}", connection)\nother.send("FROM t{self.wording.randrange(9)}")\n'
        )

    def model(self):
        return f"{self.lines()}SELECT {self.items()} FROM {{{{ ref('base') }}}}"

    def properties(self):
        tags = self.plan.choice(["", ", tags: [pii]"])
        return f"{self.lines('#')}models:\n- name: model\n  columns:\n  - {{name: a{tags}}}\n"

    def unread(self):
        return f'{self.lines("//")}class Job {{ String query = "SELECT a FROM t{self.wording.randrange(9)}"; }}'


FILES = {
    **{f"f{number}.sql": Author.script for number in range(8)},
    "run.sql": Author.driver,
    "db/migrations/V1__first.sql": Author.script,
    "db/migrations/V2__second.sql": Author.script,
    "bare.sql": Author.bare_query,
    "files.hql": Author.over_files,
    "job.py": Author.python,
    "shop/models/base.sql": Author.bare_query,
    "shop/models/model.sql": Author.model,
    "shop/models/schema.yml": Author.properties,
    "Job.java": Author.unread,
}


@pytest.mark.parametrize("seed", range(6))
def test_a_refresh_gives_the_store_of_a_cold_run(estate, seed):
    chance = random.Random(seed)
    plans = {name: chance.random() for name in FILES}

    def reworded(labels):
        return {name: FILES[name](Author(plans[name], chance.random())) for name in labels}

    estate.write(SETTINGS | {"shop/dbt_project.yml": "name: shop"} | reworded(FILES)).analyze()
    alone = 0
    for _ in range(12):
        edited = chance.sample(list(FILES), chance.choice([1, 1, 1, 2]))
        if chance.random() < 0.15:
            plans[edited[0]] = chance.random()
        alone += refreshed(estate, reworded(edited)).linked_alone
    assert alone >= 3
