"""A series of migrations as a whole: its listed schema, its refreshes, its diffs and its files."""

import shutil

import pytest

from lineage_core import services
from lineage_core.model import NameLookupError
from lineage_core.readers import Entry
from lineage_core.readers.migrations.series import find_series
from lineage_core.services.questions.file_facts import statement_page
from lineage_core.services.refresh import parse_cache
from lineage_core.services.refresh.reading import failed_reading
from lineage_core.store.files import Location
from tests.support import Estate, run_cli

SERIES = {
    "V1__tables.sql": "CREATE TABLE t (a INT, b INT, c INT);\nINSERT INTO t SELECT x, y, z FROM feed;\n",
    "V2__views.sql": "CREATE VIEW v AS SELECT a FROM t;\nCREATE VIEW w AS SELECT b FROM t;\n",
    "report.sql": "CREATE VIEW r AS SELECT c FROM t;\n",
}


def schema(estate):
    assets = estate.graph()["assets"]
    return {asset["name"]: asset["columns"] for asset in assets if asset["defined"] and not asset["temporary"]}


def orders(*paths):
    entries = [Entry(path, "/project", path, "sql" if path.endswith(".sql") else "") for path in paths]
    found = find_series(entries, lambda entry: "", lambda entry: "")
    return sorted([migration.entry.path for migration in series.run] for series in found)


@pytest.mark.parametrize(
    "paths",
    [
        ["beforeMigrate.sql", "V1__a.sql", "V1.2__b.sql", "V1_10__c.sql", "R__a.sql", "afterMigrate.sql"],
        ["sql/versioned/V1__a.sql", "sql/repeatable/R__a.sql"],
        ["sql/1.9/V1__a.sql", "sql/1.10/V2__b.sql"],
        ["db/migration/tables/V1__a.sql", "db/migration/data/V2__b.sql", "db/migration/tables/V3__c.sql"],
        ["migrations/2023/2_a.sql", "migrations/2023/10_b.sql", "migrations/2024/1_c.sql"],
        ["migrations/0001_a.sql", "migrations/0002_b.py", "migrations/0003_c.sql"],
        ["migrations/2020-01-01-120000_a/up.sql", "migrations/2020-02-01-110000_b/up.sql"],
    ],
)
def test_one_series_in_its_order(paths):
    assert orders(*sorted(paths, reverse=True)) == [paths]


def test_folders_of_services_and_vendors_are_apart():
    paths = ["a/V1__x.sql", "b/V2__y.sql", "migrations/mysql/1_a.sql", "migrations/postgres/2_a.sql"]
    assert orders(*paths) == [[path] for path in paths]


def test_numbered_scripts_elsewhere_are_no_series():
    assert orders("etl/01_a.sql", "etl/02_b.sql", "data_migration/1_a.sql", "views/V1.sql") == []


def test_only_what_is_left_at_the_end_is_listed(estate):
    last = "DROP VIEW w;\nALTER TABLE t DROP b;\nALTER TABLE t RENAME a TO d;\nALTER TABLE t RENAME TO u;\n"
    estate.write({**SERIES, "report.sql": "", "V3__last.sql": last}).analyze(dialect="postgres")
    assert schema(estate) == {"u": ["d", "c"], "v": ["a"]}
    for name in ("t", "w", "u.a", "u.b"):
        with pytest.raises(NameLookupError):
            estate.answer(name)


EDITS = [
    {"V3__c.sql": "ALTER TABLE t RENAME a TO d;\n"},
    {"V0__first.sql": "CREATE TABLE feed (x INT, y INT, z INT);\n"},
    {"V2__views.sql": "CREATE VIEW v AS SELECT * FROM t;\n"},
    {"V0__first.sql": None},
    {"V4__Fill.java": 'class Fill { String sql = "UPDATE t SET b = 1"; }'},
    {"V4__Fill.java": "class Fill { }"},
    {"B3__baseline.sql": "CREATE TABLE t (c INT);\n"},
    {"B3__baseline.sql": None, "lineage.toml": '[migrations]\nignore = ["V1*"]\n'},
    {"lineage.toml": None, "deploy.sql": "\\i V1__tables.sql\n"},
    {"deploy.sql": None},
]


def test_a_refresh_gives_the_facts_of_a_cold_run(estate, tmp_path):
    estate.write(SERIES).analyze(dialect="postgres")
    for number, edit in enumerate(EDITS):
        for name, text in edit.items():
            if text is None:
                (estate.folder / name).unlink()
            else:
                estate.write({name: text})
        estate.analyze(dialect="postgres")
        cold = Estate(tmp_path / f"cold{number}")
        cold.folder = estate.folder
        cold.analyze(dialect="postgres")
        assert estate.graph() == cold.graph(), edit
        assert estate.analyze(dialect="postgres").parsed == []


def test_a_first_migration_that_only_leaves_out_is_pending(estate):
    estate.write(SERIES).analyze(dialect="postgres")
    (estate.folder / "V1__tables.sql").unlink()
    estate.write({"V2__views.sql": "CREATE TABLE u AS SELECT x FROM feed;\n", "V3__c.sql": "DROP VIEW v;\n"})
    assert estate.analyze(only=["V3__c.sql"]).pending == ["V2__views.sql"]


def test_adding_a_migration_reads_only_that_and_the_first(estate):
    estate.write(SERIES).analyze(dialect="postgres")
    estate.write({"V3__c.sql": "DROP VIEW v;\n"})
    assert estate.analyze(dialect="postgres").parsed == ["V1__tables.sql", "V3__c.sql"]


@pytest.mark.parametrize(("slow", "left"), [("V1__tables.sql", {"v", "r"}), ("V2__views.sql", {"t", "r"})])
def test_a_migration_that_times_out_loses_no_other(estate, monkeypatch, slow, left):
    read_files = parse_cache.read_files

    def with_one_lost(catalog, files, jobs):
        yield from read_files(catalog, [file for file in files if file[0].label != slow], jobs)
        yield [(state, failed_reading(state, "timed-out", "Too slow.")) for state, _ in files if state.label == slow]

    monkeypatch.setattr(parse_cache, "read_files", with_one_lost)
    estate.write({**SERIES, "V3__c.sql": "DROP VIEW w;\n"}).analyze(dialect="postgres")
    assert set(schema(estate)) == left
    assert estate.diagnostics() == [("timed-out", slow, 1)]


def test_a_replay_that_fails_keeps_every_fact_and_says_so(estate, monkeypatch):
    monkeypatch.setattr("lineage_core.readers.migrations.joining.outcome", lambda replay: 1 / 0)
    estate.write(SERIES).analyze(dialect="postgres")
    assert estate.tables() == {"feed > t", "t > v", "t > w", "t > r"}
    assert estate.diagnostics() == [("reader-failed", "V1__tables.sql", 1)]


@pytest.mark.parametrize(
    ("migration", "changes", "affected"),
    [
        ("ALTER TABLE t ADD COLUMN d INT DEFAULT 0;", ["t.d added"], []),
        ("ALTER TABLE t DROP COLUMN c;", ["t.c removed"], ["r.c"]),
        ("CREATE OR REPLACE VIEW v AS SELECT b AS a FROM t;", ["v.a changed"], []),
        ("DROP VIEW v;", ["v removed", "V3__c.sql added"], []),
    ],
)
def test_a_diff_shows_what_a_new_migration_does(estate, tmp_path, migration, changes, affected):
    old = shutil.copytree(estate.write(SERIES).folder, tmp_path / "old")
    found = services.diff(old, estate.write({"V3__c.sql": migration}).folder, dialect="postgres")
    assert [f"{change.label} {change.verb}" for change in found.changes] == changes
    assert [item.label for item in found.affected] == affected


def test_a_diff_of_the_migrations_folder_itself_replays_it(estate):
    first = "CREATE VIEW v AS SELECT a FROM t;"
    estate.write({"old/migrations/1_a.sql": first, "migrations/1_a.sql": first, "migrations/2_b.sql": "DROP VIEW v;"})
    found = services.diff(estate.folder / "old/migrations", estate.folder / "migrations", dialect="postgres")
    assert (found.changes[0].label, found.changes[0].verb) == ("v", "removed")


@pytest.mark.parametrize(
    ("migration", "code"),
    [("CREATE TABLE other (a INT);", 0), ("CREATE OR REPLACE VIEW v AS SELECT b AS a FROM t;", 1), ("DROP VIEW v;", 1)],
)
def test_verify_sees_a_new_migration(estate, tmp_path, capsys, migration, code):
    report, where = tmp_path / "report.html", ["--in", estate.write(SERIES).folder, "--jobs", 0]
    assert run_cli(capsys, "report", "v.a", *where, "--dialect", "postgres", "-o", report).code == 0
    estate.write({"V3__c.sql": migration})
    assert run_cli(capsys, "verify", report, *where).code == code


def test_each_file_lists_its_own_statements(estate):
    estate.write({**SERIES, "V3__c.sql": "DROP VIEW v;\n"}).analyze(dialect="postgres")
    with estate.open() as store:
        page = statement_page(store, Location(str(estate.folder.resolve()), "V2__views.sql"))
        counts = {file.label: (file.status.value, file.statements) for file in store.files()}
    assert [(s.start_line, s.evidence.kind, [asset.name for asset in s.reads]) for s in page.statements] == [
        (1, "superseded_create_view", []),
        (2, "create_view", ["t"]),
    ]
    assert counts["V2__views.sql"] == ("read", 2)
