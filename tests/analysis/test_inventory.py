import os

import pytest

from lineage_core import services
from lineage_core.model import InputError, UsageError
from lineage_core.readers.dialects import DIALECTS
from lineage_core.readers.sql.grammar import Grammar
from lineage_core.services.refresh import file_starts, inventory, stamps

SCRIPT = "-- café\nCREATE TABLE t AS\nSELECT größe\nFROM s;\n"


def files(estate):
    with estate.open() as store:
        return {file.label: file for file in store.files()}, store.options.skipped


def test_what_is_skipped_is_counted(estate):
    estate.write(
        {
            "lineage.toml": 'exclude = ["old/"]',
            ".gitignore": "build/\n*.jsonl",
            "kept.SQL": SCRIPT,
            "old/a.sql": SCRIPT,
            "build/b.sql": SCRIPT,
            "notes.md": "",
            "ledger.jsonl": '{"path": "/b", "inputs": [["/a", null]]}\n',
        }
    ).analyze()
    read, skipped = files(estate)
    assert set(read) == {"kept.SQL", "ledger.jsonl"}
    assert skipped == {"excluded by lineage.toml": 1, "files of no known kind": 1, "scripts ignored by .gitignore": 1}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_files_as_people_save_them(estate, encoding, line_end):
    estate.write({"dossier été/a b.sql": SCRIPT.replace("\n", line_end).encode(encoding)}).analyze()
    (edge,) = estate.graph()["column_edges"]
    assert (edge["source_column"], edge["evidence"][0]["start_line"]) == ("größe", 3)
    assert edge["evidence"][0]["file"] == "dossier été/a b.sql"


def test_the_dialect_comes_from_flag_settings_marks_neighbours_or_trial(estate):
    estate.write(
        {
            "lineage.toml": '[dialects]\n"set/**" = "oracle"',
            "set/a.sql": "SELECT a FROM s",
            "server/marked.sql": "SELECT a FROM [dbo].[s]\nGO\n",
            "server/plain.sql": "SELECT a FROM s",
        }
    ).analyze()
    chosen = {label: (f.dialect, f.dialect_reason.partition(":")[0]) for label, f in files(estate)[0].items()}
    assert chosen == {
        "set/a.sql": ("oracle", "as set"),
        "server/marked.sql": ("tsql", "by marks in the file"),
        "server/plain.sql": ("tsql", "like its neighbours"),
    }
    estate.analyze(dialect="mysql", keep_going=True)
    assert {file.dialect for file in files(estate)[0].values()} == {"mysql"}


def test_a_file_with_no_marks_is_tried(estate):
    estate.write({"a.sql": "SELECT TOP 5 a INTO t FROM s"}).analyze()
    assert files(estate)[0]["a.sql"].dialect_reason == "by trial"
    assert estate.tables() == {"s > t"}


def test_a_rival_dialect_is_given_up_at_the_included_file_where_it_has_lost(estate, monkeypatch):
    files = {"load.sql": "\\i broken.sql\n\\i sound.sql\n", "broken.sql": "CREATE VIEW v AS SELECT FROM (;"}
    estate.write(files | {"sound.sql": "INSERT INTO t SELECT a FROM s;"})
    parsed, parse = [], Grammar.parse

    def noting(grammar, text):
        parsed.append((text.split()[0], grammar))
        return parse(grammar, text)

    monkeypatch.setattr(Grammar, "parse", noting)
    estate.analyze(keep_going=True)
    assert len({grammar for verb, grammar in parsed if verb == "CREATE"}) > 1
    assert len({grammar for verb, grammar in parsed if verb == "INSERT"}) == 1
    assert estate.tables() == {"s > t"}


def test_every_dialect_reads_the_common_statements(estate):
    script = "CREATE VIEW v AS SELECT a FROM s;\nINSERT INTO t (x) SELECT a FROM v;\nDROP TABLE u;"
    for dialect in sorted(DIALECTS):
        assert (dialect, estate.sql(script, dialect).tables(), estate.diagnostics()) == (
            dialect,
            {"s > v", "v > t"},
            [],
        )


def test_bad_settings_name_the_file_and_the_cause(estate):
    with pytest.raises(InputError, match=r"lineage\.toml.*dialekt"):
        estate.write({"lineage.toml": 'dialekt = "x"'}).analyze()
    with pytest.raises(UsageError, match="no SQL dialect called 'klingon'"):
        estate.write({"lineage.toml": ""}).analyze(dialect="klingon")


def test_a_binary_or_oversized_file_costs_only_itself(estate):
    noise = bytes(range(256)) * 20
    estate.write(
        {"lineage.toml": "[limits]\nscript_mb = 0.01", "a.sql": SCRIPT, "big.sql": SCRIPT * 500, "b.sql": noise}
    )
    estate.analyze()
    assert estate.tables() == {"s > t"}
    messages = {each["file"]: each["message"] for each in estate.graph()["diagnostics"]}
    assert "limits.script_mb" in messages["big.sql"]
    assert "not a text file" in messages["b.sql"]


@pytest.mark.skipif(os.name == "nt", reason="Links need privileges on Windows.")
def test_links_are_not_followed(estate, tmp_path):
    (tmp_path / "outside.sql").write_text("CREATE TABLE secret AS SELECT a FROM s;")
    (estate.folder / "loop").symlink_to(estate.folder)
    (estate.folder / "link.sql").symlink_to(tmp_path / "outside.sql")
    estate.write({"a.sql": SCRIPT + "\\i ../outside.sql\n"}).analyze()
    assert estate.tables() == {"s > t"}
    assert files(estate)[1] == {"links, which are not followed": 2}
    assert estate.diagnostics() == [("include-missing", "a.sql", 5), ("unread-file", "link.sql", 1)]


def test_a_named_file_of_no_known_kind_is_an_error(estate):
    with pytest.raises(InputError, match=r"notes\.md"):
        services.analyze(estate.write({"notes.md": "hello"}).folder / "notes.md")


@pytest.fixture
def trusted_stamps(monkeypatch):
    monkeypatch.setattr(stamps, "_CLOCK_GRAIN_NS", -(10**9))


def formats(estate):
    estate.analyze(keep_going=True)
    return {label: file.format for label, file in files(estate)[0].items()}


def test_an_unchanged_file_is_not_sorted_again(estate, trusted_stamps, monkeypatch):
    estate.write({"a.sql": SCRIPT, "b.sql": SCRIPT}).analyze()
    asked, reader_for = [], file_starts.reader_for
    monkeypatch.setattr(file_starts, "reader_for", lambda name, head: asked.append(name) or reader_for(name, head))
    estate.write({"b.sql": f"-- Databricks notebook source\n{SCRIPT}"})
    assert (formats(estate), asked) == ({"a.sql": "sql", "b.sql": "notebook"}, ["b.sql"])


def test_an_edit_of_gitignore_sorts_unchanged_files_again(estate, trusted_stamps):
    estate.write({"a.sql": SCRIPT, "b.sql": f"-- Databricks notebook source\n{SCRIPT}", ".gitignore": "b.sql"})
    assert formats(estate) == {"a.sql": "sql"}
    assert formats(estate.write({".gitignore": "a.sql\n"})) == {"b.sql": "notebook"}


def test_an_edit_of_a_projects_folders_sorts_unchanged_files_again(estate, trusted_stamps):
    estate.write({"dbt_project.yml": "name: shop", "marts/a.sql": "SELECT 1 AS x"})
    assert formats(estate)["marts/a.sql"] == "sql"
    assert formats(estate.write({"dbt_project.yml": "name: shop\nmodel-paths: [marts]"}))["marts/a.sql"] == "dbt model"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
def test_a_notebook_is_told_in_any_encoding(estate, encoding):
    estate.write({"a.sql": f"{SCRIPT}-- COMMAND ----------\n".replace("\n", "\r\n").encode(encoding)})
    (entry,) = inventory.take_inventory([estate.folder]).entries
    assert entry.format == "notebook"


def test_a_data_file_with_new_rows_has_its_new_size_and_is_not_read_again(estate):
    estate.write({"people.csv": b"id,name\n1,Ann\n"}).analyze()
    assert estate.write({"people.csv": b"id,name\n1,Ann\n2,Bo\n"}).analyze().parsed == []
    assert files(estate)[0]["people.csv"].size == 19
