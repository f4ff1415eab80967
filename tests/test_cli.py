import json

import pytest

from tests.support import run_cli


@pytest.fixture
def lineage(estate, capsys, monkeypatch):
    estate.write(
        {
            "a.sql": "CREATE TABLE mart.a AS SELECT x FROM raw.a WHERE y > 0;",
            "b.sql": "CREATE TEMP TABLE w AS SELECT x FROM mart.a;\nCREATE TABLE b AS SELECT x + 1 AS z FROM w;",
        }
    )
    monkeypatch.chdir(estate.folder)
    return lambda *arguments: run_cli(capsys, *arguments, "--jobs", "0")


def test_one_command_goes_from_a_folder_to_an_answer(lineage):
    outcome = lineage("upstream", "b", "--simplified", "--json")
    record = outcome.json
    assert (outcome.code, record["count"], record["truncated"], record["diagnostics"]) == (0, 2, False, [])
    assert [(r["id"], r["kind"], r["distance"], r["boundary"], r["inferred"]) for r in record["results"]] == [
        ("mart.a", "table", 1, None, False),
        ("raw.a", "table", 2, "root", False),
    ]
    assert {"root", "file", "start_line", "end_line", "sha256"} <= set(record["results"][1]["evidence"][0])


def test_plain_rows_go_to_stdout_and_the_sentence_to_stderr(lineage):
    assert lineage("downstream", "raw.a", "--simplified", "--plain").out == "mart.a\ttable\tmart.a\nb\ttable\tb\n"
    assert lineage("downstream", "raw.a").err == "raw.a feeds 2 tables and 1 temporary table, 3 steps deep.\n"


def test_chain_and_tree(lineage):
    assert [r["id"] for r in lineage("chain", "mart.a", "--simplified", "--json").json["results"]] == [
        "mart.a",
        "raw.a",
        "b",
    ]
    tree = lineage("tree", "b", "--simplified", "--json").json["tree"]
    assert (tree["sources"][0]["through"], tree["sources"][0]["sources"][0]["boundary"]) == (["w"], "root")


def test_a_column_trace_has_every_effect_unless_narrowed(lineage):
    def effects(*flags):
        results = lineage("upstream", "b.z", "--json", *flags).json["results"]
        return {r["column"]: r["effects"] for r in results if r["id"] == "raw.a"}

    assert effects() == {"x": ["transformation"], "y": ["filter"]}
    assert effects("--effects", "direct") == {"x": ["transformation"]}


def test_paths_and_export_write_files(lineage, tmp_path):
    assert lineage("paths", "b", "--output", tmp_path / "p.csv").out == ""
    assert len((tmp_path / "p.csv").read_text().splitlines()) == 4
    lineage("export", "--simplified", "--output", tmp_path / "g.json")
    graph = json.loads((tmp_path / "g.json").read_text())
    assert (graph["schema"], len(graph["edges"])) == ("lineage-graph-v1", 2)


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["upstream", "a"], 3, "raw.a"),
        (["upstream", "nothing"], 3, "Nothing is called nothing"),
        (["upstream", "b.zz"], 3, "b.z"),
        (["upstream", "b", "--json", "--plain"], 2, "not both"),
        (["upstream", "b", "--in", "missing"], 2, "no file or folder"),
        (["upstream", "b.z", "--effects", "magic"], 2, "no effect called"),
        (["paths", "b", "--max-paths", "501"], 2, "500"),
        (["export", "--format", "pdf"], 2, "no export format"),
        (["upstream", "b", "--store", "a.sql"], 1, "not a lineage store"),
    ],
)
def test_failures_have_their_exit_codes(lineage, arguments, code, message):
    outcome = lineage(*arguments)
    assert (outcome.code, outcome.out) == (code, "")
    assert message in outcome.err


def test_after_a_new_error_analyze_fails_and_queries_say_so(lineage, estate):
    assert lineage("analyze", ".").code == 0
    estate.write({"a.sql": "CREATE TABLE mart.a AS SELECT FROM FROM;"})
    failed, answered = lineage("analyze", "."), lineage("upstream", "mart.a", "--plain")
    assert (failed.code, answered.code, answered.out) == (1, 0, "raw.a\ttable\traw.a\n")
    assert "--keep-going" in failed.err
    assert "last good run" in answered.err
    assert lineage("analyze", ".", "--keep-going").code == 0


def test_names_cannot_act_on_a_terminal(lineage, estate):
    estate.write({"c.sql": 'CREATE TABLE c AS SELECT x FROM "evil\x1b[2J\ttable";' + " " * 200})
    for mode in ([], ["--plain"]):
        assert "evil\\x1b[2J\\ttable" in lineage("upstream", "c", *mode).out


def test_a_warning_that_several_programs_share_is_printed_once(lineage, estate):
    caller = "data lib.out{n}; set lib.src; run;\n%tidy;\n"
    macro = "%macro tidy;\n%nowhere(lib.src);\n%mend;\n"
    estate.write({"tidy.sas": macro, "one.sas": caller.format(n=1), "two.sas": caller.format(n=2)})
    assert lineage("analyze", ".").err.count("tidy.sas, line 2") == 1
