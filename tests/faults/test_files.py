"""Files that hang or crash a reader, pass a limit, or cannot be opened: each costs only itself."""

import json
import os
import random

import pytest

from lineage_core import services
from lineage_core.model import LineageError, RefreshAbortedError
from tests.faults.support import OLD_EDGES, finish, linux_only, posix_only, start_refresh, without_privileges
from tests.support import run_cli

SABOTAGE = """
from lineage_core.readers import sql
usual = sql.{step}
def sabotaged(source, other):
    if "bad" in (source if isinstance(source, str) else source.text.text).lower():
        {action}
    return usual(source, other)
sql.{step} = sabotaged
"""
MEMORY_CAP = "import resource\nresource.setrlimit(resource.RLIMIT_DATA, (400_000_000, 400_000_000))"
DEEP = 5_000


def messages(estate):
    with estate.open() as store:
        return {each.file: each.message for each in store.diagnostics.all()}


@linux_only
@pytest.mark.parametrize(
    ("step", "action", "message"),
    [
        ("read", "while True: pass", "limits.file_seconds"),
        ("read", "os.kill(os.getpid(), signal.SIGKILL)", "crashed"),
        ("read", "sys.exit(0)", "crashed"),
        ("read", "bytearray(10**9)", "ran out of memory"),
        ("read", "raise KeyError('x')", "KeyError"),
        ("survey", "raise KeyError('x')", None),
    ],
)
def test_a_file_that_breaks_its_reader_costs_only_itself(estate, step, action, message):
    neighbours = {f"n{n}.sql": f"CREATE TABLE n{n} AS SELECT x FROM b;" for n in range(12)}
    seconds = 1.5 if "while" in action else 60
    estate.write({**neighbours, "n5_bad.sql": "SELECT bad;", "lineage.toml": f"[limits]\nfile_seconds = {seconds}"})
    assert finish(start_refresh(estate, MEMORY_CAP + SABOTAGE.format(step=step, action=action), jobs=2))[0] == 0
    assert estate.tables() == OLD_EDGES | {f"b > n{n}" for n in range(12)}
    said = messages(estate)
    assert list(said) == ["n5_bad.sql"] * bool(message)
    assert all(message in each for each in said.values())


@linux_only
def test_the_stated_limits_refuse_a_file_unread_and_name_their_settings(estate):
    record = json.dumps({"path": "/b", "inputs": [["/a", None]]})
    estate.write({"big.sql": "SELECT 1;", "big.sas": "run;", "big.jsonl": f"{record}\n"})
    for name, size in {"big.sql": 20_100_000, "big.sas": 20_100_000, "big.jsonl": 500_100_000}.items():
        os.truncate(estate.folder / name, size)  # The rest is a hole, which takes no room on disk.
    assert finish(start_refresh(estate, MEMORY_CAP, jobs=1))[0] == 0
    said = messages(estate)
    assert all("20 MB. Raise `limits.script_mb`" in said[name] for name in ("big.sql", "big.sas"))
    assert "500 MB. Raise `limits.lineage_file_mb`" in said["big.jsonl"]
    assert estate.tables() == OLD_EDGES


@linux_only
def test_a_file_within_the_limit_that_memory_cannot_hold_costs_only_itself(estate):
    estate.write({"big.jsonl": '{"path": "/b", "inputs": []}\n'})
    os.truncate(estate.folder / "big.jsonl", 499_000_000)
    assert finish(start_refresh(estate, MEMORY_CAP, jobs=1))[0] == 0
    assert "memory" in messages(estate)["big.jsonl"]
    assert estate.tables() == OLD_EDGES


def test_raising_a_limit_reads_the_file_that_it_refused(estate):
    estate.write({"c.sql": "CREATE TABLE c AS SELECT x FROM b;" + " " * 2_000})
    estate.write({"lineage.toml": "[limits]\nscript_mb = 0.001"}).analyze()
    assert list(messages(estate)) == ["c.sql"]
    estate.write({"lineage.toml": "[limits]\nscript_mb = 1"}).analyze()
    assert (estate.tables(), messages(estate)) == (OLD_EDGES | {"b > c"}, {})


@linux_only
def test_deep_nesting_is_a_diagnostic_that_says_so(estate):
    nested = {
        "brackets.sql": f"CREATE TABLE p AS SELECT {'(' * DEEP}x{')' * DEEP} FROM s;",
        "queries.sql": f"CREATE TABLE q AS {'SELECT x FROM (' * DEEP}SELECT x FROM s{') AS s' * DEEP};",
        "blocks.sql": f"CREATE PROCEDURE dbo.r AS\n{'IF 1 = 1 BEGIN ' * DEEP}SELECT 1 {'END ' * DEEP}\nGO\n",
        "view.json": f'{{"assets_in_view": {"[" * DEEP * 40}{"]" * DEEP * 40}}}',
    }
    assert finish(start_refresh(estate.write(nested), MEMORY_CAP, jobs=1))[0] == 0
    with estate.open() as store:
        assert {each.file for each in store.diagnostics.all() if "nested too deeply" in each.message} == set(nested)
    assert estate.tables() >= OLD_EDGES


def test_the_documented_depth_of_nesting_is_read(estate):
    nested = {
        "queries.sql": f"CREATE TABLE q AS {'SELECT x FROM (' * 100}SELECT x FROM s{') AS s' * 100};",
        "blocks.sql": f"CREATE PROCEDURE p AS\n{'IF 1 = 1 BEGIN ' * 100}INSERT r (x) SELECT x FROM s {'END ' * 100}",
    }
    estate.write(nested).analyze()
    assert estate.columns().items() >= {"s.x > q.x": "identity", "s.x > r.x": "identity"}.items()


@pytest.mark.parametrize("name", ["x.sas", "x.ldf", "x.csv", "object.3lc.json", "x.cosmos_clip.v1.json"])
def test_a_binary_file_of_any_kind_is_a_diagnostic(estate, name):
    estate.write({name: b"PK\x03\x04\x00\x00" + random.Random(1).randbytes(5_000)}).analyze()
    assert (list(messages(estate)), estate.tables()) == ([name], OLD_EDGES)


@posix_only
def test_what_may_not_be_read_is_a_diagnostic_until_it_may(estate):
    closed = {"c.sql": 0, "shut": 0, "listed_only": 0o444}
    paths = ("c.sql", "shut/d.sql", "listed_only/e.sql")
    estate.write({path: f"CREATE TABLE {path[-5]} AS SELECT x FROM b;" for path in paths})
    assert estate.tables() == OLD_EDGES
    with without_privileges(estate.store.parent):
        for name, mode in closed.items():
            (estate.folder / name).chmod(mode)
        estate.analyze()
        said = messages(estate)
        assert set(said) == {"c.sql", "shut/", "listed_only/e.sql"}
        assert all("Permission denied" in each for each in said.values())
        for name in closed:
            (estate.folder / name).chmod(0o755)
        estate.analyze()
        assert (estate.tables(), messages(estate)) == (OLD_EDGES | {"b > c", "b > d", "b > e"}, {})


@posix_only
@pytest.mark.parametrize("closed", ["inner/c.sql", "inner", "."])
def test_facts_are_kept_when_their_sources_can_no_longer_be_read(estate, closed):
    estate.write({"inner/c.sql": "CREATE TABLE c AS SELECT x FROM b;"}).analyze()
    before = estate.tables()
    with without_privileges(estate.store.parent):
        (estate.folder / closed).chmod(0)
        with pytest.raises(LineageError if closed == "." else RefreshAbortedError, match="Permission denied"):
            estate.analyze()
        assert estate.tables() == before


def test_a_file_that_vanishes_during_a_refresh_costs_only_itself(estate):
    estate.write({"c.sql": "CREATE TABLE c AS SELECT x FROM b;"})
    estate.analyze(progress=lambda *_: (estate.folder / "c.sql").unlink(missing_ok=True))
    assert list(messages(estate)) == ["c.sql"]
    estate.analyze()
    assert (estate.tables(), messages(estate)) == (OLD_EDGES, {})


@posix_only
def test_loops_of_links_and_pipes_are_passed_over_and_refused_by_name(estate):
    (estate.folder / "one.sql").symlink_to("two.sql")
    (estate.folder / "two.sql").symlink_to("one.sql")
    (estate.folder / "lineage.toml").symlink_to("lineage.toml")
    os.mkfifo(estate.folder / "pipe.sql")
    os.mkfifo(estate.folder / ".gitignore")
    estate.analyze()
    with estate.open() as store:
        assert store.options.skipped == {"links, which are not followed": 3, "devices and pipes": 2}
    for name in ("one.sql", "pipe.sql"):
        with pytest.raises(LineageError, match=name):
            services.analyze(estate.folder / name)


def test_spaces_and_accents_in_every_part_of_a_path(tmp_path, capsys):
    folder = tmp_path / "Mes données (été) 100%"
    (folder / "sous dossier").mkdir(parents=True)
    (folder / "début.sql").write_text("\\i 'sous dossier/vue générale.sql'\n", encoding="utf-8")
    (folder / "sous dossier" / "vue générale.sql").write_text("CREATE VIEW v AS SELECT x FROM s;", encoding="utf-8")
    outcome = run_cli(capsys, "upstream", "v", "--in", folder, "--store", tmp_path / "dépôt ü" / "a b.db", "--json")
    assert (outcome.code, outcome.json["diagnostics"]) == (0, [])
    assert "sous dossier/vue générale.sql" in json.dumps(outcome.json, ensure_ascii=False)
