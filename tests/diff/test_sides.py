"""Folders, files, stores and revisions."""

import subprocess

import pytest

from lineage_core import services
from lineage_core.model import InputError, UsageError
from tests.diff.conftest import changes

FILES = {
    "sql/v.sql": "create view v as select a + 1 as x from t",
    "sql/load.sql": "copy t from 'rows.csv' csv header",
    "sql/rows.csv": "a\n1\n",
    "other/w.sql": "create view w as select b + 1 as y from t",
}
V, W = "v.x: column changed", "w.y: column changed"


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    done = subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True, text=True)
    return done.stdout.strip()


@pytest.fixture
def repository(estate):
    git(estate.folder, "init", "-q")
    for files in (FILES, {name: text.replace("+ 1", "+ 2") for name, text in FILES.items()}):
        git(estate.write(files).folder, "add", ".")
        git(estate.folder, "commit", "-qm", "A state")
    return estate.folder


def test_folders_stores_and_open_stores_agree(pair):
    pair.write(FILES, {"a + 1": "a + 2"})
    stores = pair.old.analyze().store, pair.new.analyze().store
    expected = pair.diff().changes
    assert changes(pair.diff()) == [V]
    assert services.diff(*stores).changes == expected
    with pair.old.open() as store:
        assert services.diff(store, pair.new.folder).changes == expected
        assert store.assets.get("v")


def test_two_files(pair):
    pair.write(FILES, {"+ 1": "+ 2"})
    assert changes(services.diff(*(folder / "other" / "w.sql" for folder in pair.folders))) == [W]


def test_a_folder_is_read_in_the_dialect_of_the_store_beside_it(pair):
    pair.write({"v.sql": 'create view v as select "a" as x from t'})
    assert services.diff(pair.old.analyze(dialect="mysql").store, pair.new.folder).sentence == "No change."


@pytest.mark.parametrize(
    ("old", "new", "within", "expected"),
    [
        ("HEAD^", "HEAD", "", [V, W]),
        ("HEAD", "HEAD", "", []),
        ("HEAD^", "HEAD", "sql", [V]),
        ("HEAD^:other", "HEAD:other", "sql", [W]),
        ("HEAD^:./v.sql", "HEAD:v.sql", "sql", [V]),
    ],
)
def test_revisions(repository, old, new, within, expected):
    assert changes(services.diff(old, new, within=repository / within)) == expected


def test_a_revision_against_the_working_tree_touches_nothing(repository, monkeypatch):
    def state():
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in repository.rglob("*") if path.is_file()}

    (repository / "sql" / "v.sql").write_text("create view v as select a + 3 as x from t")
    monkeypatch.chdir(repository)
    before = state()
    assert changes(services.diff("HEAD", ".")) == changes(services.diff("HEAD^", "sql")) == [V]
    assert state() == before


def test_a_folder_that_only_one_revision_has(repository):
    git(repository, "rm", "-qr", "other")
    git(repository, "commit", "-qm", "Fewer")
    assert changes(services.diff("HEAD^", "HEAD", within=repository / "other")) == ["w: asset removed"]


@pytest.mark.parametrize(
    ("old", "within", "message"),
    [
        ("nowhere", "", "not a file, a folder, or a git revision"),
        ("--all", "", "not a file, a folder, or a git revision"),
        ("HEAD:nothing", "", "has no file or folder at nothing"),
        ("HEAD^", "misspelt", "Neither revision has any file"),
    ],
)
def test_a_side_that_does_not_exist_is_refused(repository, old, within, message):
    with pytest.raises(UsageError, match=message):
        services.diff(old, "HEAD", within=repository / within)


def test_a_script_that_the_clone_lacks_is_refused(repository):
    blob = git(repository, "rev-parse", "HEAD^:sql/v.sql")
    stored = repository / ".git" / "objects" / blob[:2] / blob[2:]
    stored.chmod(0o600)
    stored.unlink()
    with pytest.raises(InputError, match=r"sql/v\.sql: This clone lacks"):
        services.diff("HEAD^", "HEAD", within=repository)
