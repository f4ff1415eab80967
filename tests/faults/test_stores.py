"""A store that is moved, cannot be written, has lost its sources, or is damaged."""

import shutil
import sqlite3
from contextlib import closing, suppress

import msgspec
import pytest

from lineage_core.model import StoreError
from lineage_core.store import Store, schema, transaction
from lineage_core.store.packing import compressed, decompressed
from tests.faults.support import NEW_EDGES, OLD, OLD_EDGES, posix_only, without_privileges
from tests.support import run_cli

PAGE = 16_384


def code_of_b(path):
    with Store(path) as store:
        return [edge.code for edge in store.edges(target="b")]


def test_a_store_copied_alone_answers_with_its_sources_gone(estate, tmp_path, capsys):
    copy = shutil.copy(estate.store, tmp_path / "données #1 ?%20.db")
    shutil.rmtree(estate.folder)
    assert code_of_b(copy) == [OLD["b.sql"].rstrip(";")]
    for flag in ("--in", "--store"):
        outcome = run_cli(capsys, "upstream", "b.x", flag, copy, "--plain")
        assert outcome.code == 0 and "raw.x" in outcome.out


def test_a_store_that_was_refreshed_under_a_reader_can_be_copied_once_that_has_gone(edited, tmp_path, monkeypatch):
    monkeypatch.setattr(transaction, "_CHECKPOINT_WAIT_MS", 0)
    with edited.open():
        edited.analyze()
    edited.store = shutil.copy(edited.store, tmp_path / "copy.db")
    assert edited.tables() == NEW_EDGES


@posix_only
@pytest.mark.parametrize("folder_mode", [0o555, 0o755])
def test_a_read_only_store_answers_and_refuses_a_refresh(edited, folder_mode):
    folder = edited.store.parent
    assert edited.tables() == OLD_EDGES
    edited.store = shutil.copy(edited.store, folder / "copy.db")
    edited.store.chmod(0o444)
    folder.chmod(folder_mode)
    with without_privileges(folder):
        assert edited.tables() == OLD_EDGES
        with pytest.raises(StoreError, match="permissions"):
            edited.analyze()


@posix_only
def test_a_store_that_may_not_be_read_says_so(estate):
    estate.store.chmod(0)
    with without_privileges(estate.store.parent), pytest.raises(StoreError, match="permissions"):
        estate.open()


@posix_only
def test_a_store_cannot_be_made_in_a_folder_that_is_closed(estate):
    closed = estate.store.with_name("closed")
    closed.mkdir(0)
    estate.store = closed / "store.db"
    with without_privileges(closed.parent), pytest.raises(StoreError, match=r"store\.db.*[Pp]ermission"):
        estate.analyze()


def test_another_file_in_the_stores_place_is_left_alone(estate):
    estate.store = estate.store.with_name("notes.db")
    estate.store.write_text("my notes")
    with pytest.raises(StoreError, match="not a lineage store"):
        estate.analyze()
    assert estate.store.read_text() == "my notes"


def commands(estate, capsys):
    yield run_cli(capsys, "upstream", "b.x", "--in", estate.store, "--json")
    yield run_cli(capsys, "export", "--in", estate.store)
    yield run_cli(capsys, "analyze", estate.folder, "--store", estate.store, "--jobs", 0)


@pytest.mark.parametrize("kept", [100, PAGE, 10 * PAGE + 7])
def test_a_store_that_was_cut_short_says_that_it_is_damaged(estate, capsys, kept):
    estate.store.write_bytes(estate.store.read_bytes()[:kept])
    for outcome in commands(estate, capsys):
        assert outcome.code == 1 and "is damaged" in outcome.err


def test_any_page_of_noise_gives_an_answer_or_says_that_the_store_is_damaged(edited, capsys):
    sound, refusals = edited.store.read_bytes(), 0
    for start in range(PAGE, len(sound), PAGE):
        edited.store = edited.store.with_name(f"{start}.db")
        edited.store.write_bytes(sound[:start] + b"\xa5" * PAGE + sound[start + PAGE :])
        for outcome in commands(edited, capsys):
            assert outcome.code == 0 or "is damaged" in outcome.err
            refusals += outcome.code
    assert refusals > 20


@pytest.mark.parametrize(
    "column",
    [
        *("meta.value", "files.state", "parse_cache.receipt", "parse_cache.outline", "linkages.linkage"),
        *("operations.span", "flows.flow"),
    ],
)
def test_a_damaged_value_says_that_the_store_is_damaged(edited, capsys, column):
    """SQLite has no checksums, so it hands such a value over as if nothing were wrong."""
    with closing(sqlite3.connect(edited.store)) as database, database:
        database.execute("UPDATE {} SET {} = x'c1c1c1'".format(*column.split(".")))
    refusals = [outcome.err for outcome in commands(edited, capsys) if outcome.code]
    assert refusals and all("is damaged" in each for each in refusals)


def test_no_wrong_bit_in_a_compressed_value_gives_other_facts():
    value = b" ".join(b"column_%d" % number for number in range(100))
    frame = compressed(value)
    for position in range(len(frame)):
        damaged = bytearray(frame)
        damaged[position] ^= 4
        with suppress(msgspec.DecodeError):
            assert decompressed(bytes(damaged)) == value


def test_a_compressed_value_gets_no_more_memory_than_it_could_fill():
    claims_four_gigabytes = bytes.fromhex("28b52ffd e0 000000f000000000 010000")
    with pytest.raises(msgspec.DecodeError, match="impossible size"):
        decompressed(claims_four_gigabytes)
    assert decompressed(compressed(bytes(20_000_000))) == bytes(20_000_000)


@pytest.mark.parametrize("data", [b"SELECT 1", compressed(b"SELECT 1"), compressed(b"SELECT 1")[:-2]])
def test_a_damaged_copy_of_a_source_is_never_quoted(estate, data):
    with closing(sqlite3.connect(estate.store)) as database, database:
        database.execute("UPDATE contents SET data = ?", (data,))
    with pytest.raises(StoreError, match="is damaged"):
        code_of_b(estate.store)


def test_a_later_format_asks_for_an_upgrade(estate):
    with closing(sqlite3.connect(estate.store)) as database:
        database.execute(f"PRAGMA user_version = {schema.current_version() + 1}")
    for use in (estate.open, estate.analyze):
        with pytest.raises(StoreError, match="Upgrade"):
            use()


def test_a_failed_migration_is_undone_and_can_be_tried_again(edited, monkeypatch):
    version, steps = schema.current_version(), ["CREATE TABLE added (a)", "INSERT INTO missing VALUES (1)"]
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, lambda database: list(map(database.execute, steps))])

    def stored_version():
        with closing(sqlite3.connect(edited.store)) as database:
            return schema.stored_version(database)

    with pytest.raises(StoreError, match="missing"):
        edited.analyze()
    steps.pop()
    assert (edited.tables(), stored_version()) == (OLD_EDGES, version)
    edited.analyze()
    assert (edited.tables(), stored_version()) == (NEW_EDGES, version + 1)
