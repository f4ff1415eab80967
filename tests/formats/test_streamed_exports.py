"""An export is written while it is worked out, and a failure on the way loses nothing."""

import json
import tempfile
from itertools import islice

import pytest

import lineage_core
from lineage_core.graph import column_edges
from lineage_core.model import StoreError
from lineage_core.reports.records import json_pieces, to_json
from lineage_core.store.columns import ColumnQueries
from tests.support import run_cli

TABLES = 60


@pytest.fixture
def many(estate):
    columns = ", ".join(f"c{number}" for number in range(10))
    return estate.sql("".join(f"CREATE TABLE t{n} AS SELECT {columns} FROM s{n};\n" for n in range(TABLES)))


@pytest.mark.parametrize("length", [0, 1, 15, 16, 17, 40])
def test_pieces_make_the_same_text(length):
    items = [{"n": n, "text": "é\n]", "list": [[], {}, [n]]} for n in range(length)]
    record = {"before": {"a": [1]}, "items": items, "after": None}
    assert "".join(json_pieces(record | {"items": iter(items)})) == to_json(record)


def test_a_file_standard_output_and_the_library_have_the_same_bytes(estate, capsys, tmp_path):
    estate.sql('CREATE TABLE "é\u202e\x7f" AS SELECT a FROM s WHERE b > 0;')
    printed = run_cli(capsys, "export", "--in", estate.store).out
    run_cli(capsys, "export", "--in", estate.store, "-o", tmp_path / "command.json")
    project = lineage_core.open(estate.store)
    project.export().save(tmp_path / "whole.json")
    with project.open_export() as export:
        export.save(tmp_path / "pieces.json")
    assert {path.read_bytes() for path in tmp_path.glob("*.json")} == {printed.encode()}
    assert printed == to_json(estate.graph()).replace("\u202e", "\\u202e").replace("\x7f", "\\u007f")


@pytest.mark.parametrize(("export_format", "word"), [("json", b"source_column"), ("openlineage", b"columnLineage")])
def test_the_first_edges_are_written_before_the_others_are_worked_out(many, monkeypatch, export_format, word):
    folded, by_turn = [], column_edges.ColumnEdges._by_turn
    monkeypatch.setattr(
        column_edges.ColumnEdges, "_by_turn", lambda self, asset: folded.append(asset) or by_turn(self, asset)
    )
    with lineage_core.open(many.store).open_export(export_format) as export:
        assert list(islice((piece for piece in export.pieces() if word in piece), 1))
    assert 1 <= sum(asset.startswith("t") for asset in folded) <= 2


def test_a_failure_half_way_leaves_the_earlier_export(many, capsys, monkeypatch, tmp_path):
    output = tmp_path / "out" / "graph.json"
    output.parent.mkdir()
    run_cli(capsys, "export", "--in", many.store, "-o", output)
    good, flow, drafts = output.read_bytes(), ColumnQueries.flow, []

    def flow_until_much_is_written(self, operation):
        drafts[:] = [path for path in output.parent.iterdir() if path != output]
        if drafts and drafts[0].stat().st_size > len(good) / 2:
            raise StoreError("The store is damaged.")
        return flow(self, operation)

    monkeypatch.setattr(ColumnQueries, "flow", flow_until_much_is_written)
    outcome = run_cli(capsys, "export", "--in", many.store, "-o", output)
    assert (outcome.code, len(drafts)) == (1, 1)
    assert "damaged" in outcome.err
    assert (list(output.parent.iterdir()), output.read_bytes()) == ([output], good)


@pytest.mark.parametrize("in_memory", [1, 1_000_000])
def test_an_edge_of_several_statements_stands_where_the_first_makes_it(estate, capsys, monkeypatch, in_memory):
    monkeypatch.setattr(column_edges, "_SHELF_BYTES_IN_MEMORY", in_memory)
    estate.sql("""\
        CREATE TABLE s (a int, b int, c int);
        INSERT INTO t (x) WITH w AS (SELECT * FROM s) SELECT a FROM w;
        INSERT INTO u (x) SELECT a FROM s;
        INSERT INTO t (x, y) SELECT a + 1, a FROM s WHERE b > 0;
        INSERT INTO u (y) SELECT c FROM s;
    """)
    edges = json.loads(run_cli(capsys, "export", "--in", estate.store).out)["column_edges"]
    assert [
        (e["source_column"], e["target"], e["target_column"], e["effects"], [p["start_line"] for p in e["evidence"]])
        for e in edges
    ] == [
        ("a", "t", "x", ["identity", "transformation"], [2, 4]),
        ("a", "u", "x", ["identity"], [3]),
        ("b", "t", None, ["filter"], [4]),
        ("a", "t", "y", ["identity"], [4]),
        ("c", "u", "y", ["identity"], [5]),
        ("c", "t", None, ["reference"], [2]),
    ]


def test_trouble_with_the_temporary_folder_is_not_blamed_on_the_output(estate, capsys, monkeypatch, tmp_path):
    estate.sql("INSERT INTO t (x) SELECT a FROM s;\nINSERT INTO t (y) SELECT b FROM s;")
    monkeypatch.setattr(column_edges, "_SHELF_BYTES_IN_MEMORY", 1)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    outcome = run_cli(capsys, "export", "--in", estate.store, "-o", tmp_path / "graph.json")
    assert outcome.code == 1 and "TMPDIR" in outcome.err
    assert not (tmp_path / "graph.json").exists()
