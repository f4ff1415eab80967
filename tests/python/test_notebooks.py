"""Notebooks that are saved as JSON: their code is read at the lines of the file, and their outputs go nowhere."""

import hashlib
import json
import shutil

import pytest

from lineage_core import services
from lineage_core.services.questions.file_facts import file_facts
from tests.support import ROOT, Estate, all_bytes_in, commit_all, run_cli
from ui.source_lines import WHOLE_PAGE, window_on

OUTPUT = "ada.private@example.invalid"
TOTALS = "%%sql\nCREATE TABLE t AS\nSELECT a + 1 AS x, 'é\"' AS y\nFROM s"


def notebook(*cells, metadata=None, outputs=(OUTPUT,), indent=1, as_lines=True, count=1):
    """A cell is its code, or all its fields."""
    made = []
    for cell in cells:
        fields = {"source": cell} if isinstance(cell, str) else dict(cell)
        source = fields.pop("source")
        shown = [{"output_type": "stream", "name": "stdout", "text": list(outputs)}]
        usual = {"cell_type": "code", "execution_count": count, "metadata": {}, "outputs": shown}
        made.append(usual | fields | {"source": source.splitlines(keepends=True) if as_lines else source})
    return json.dumps({"cells": made, "metadata": metadata or {}, "nbformat": 4}, indent=indent).encode()


def read(estate, *cells, dialect="auto", **options):
    estate.write({"n.ipynb": notebook(*cells, **options)}).analyze(dialect=dialect, keep_going=True)
    return estate


def proof_of(estate, column):
    (edge,) = (edge for edge in estate.graph()["column_edges"] if edge["target_column"] == column)
    return edge["evidence"][0]


@pytest.mark.parametrize("layout", [{}, {"as_lines": False}, {"indent": None}])
def test_proof_has_the_files_own_lines_and_hash_and_reads_as_code(estate, capsys, layout):
    read(estate, {"cell_type": "markdown", "source": "CREATE TABLE old AS SELECT * FROM s"}, TOTALS, **layout)
    data, proof = (estate.folder / "n.ipynb").read_bytes(), proof_of(estate, "x")
    assert estate.tables() == {"s > t"}
    assert (proof["sha256"], proof["cell"]) == (hashlib.sha256(data).hexdigest(), 2)
    assert proof["start_line"] == proof["end_line"]
    assert "a + 1" in data.decode().split("\n")[proof["start_line"] - 1]
    with estate.open() as store:
        assert [store.snippet(edge.evidence) for edge in store.edges()] == [TOTALS.removeprefix("%%sql\n")]
        window = window_on(store, file_facts(store, "n.ipynb").text, 1, "python", WHOLE_PAGE)
    assert ["".join(text for _, text in line) for line in window.lines] == ["# Cell 2", *TOTALS.split("\n")]
    assert window.numbers[3] == proof["start_line"]
    printed = run_cli(capsys, "upstream", "t.x", "--in", estate.store).out
    assert f"n.ipynb:{proof['start_line']} (cell 2)" in printed


@pytest.mark.parametrize("layout", [{}, {"as_lines": False}, {"indent": None}])
def test_no_output_reaches_the_store_or_a_report(estate, capsys, tmp_path, layout):
    files = {
        "n.ipynb": notebook(TOTALS, "!export_table t", **layout),
        "ignored.ipynb": notebook("load('t')", outputs=[f"t {OUTPUT}"], **layout),
        "broken.ipynb": notebook(TOTALS, **layout)[:-40],
        "reads.py": b"import sqlite3\nsqlite3.connect('x').execute('SELECT 1 -- ' + open('n.ipynb').read()[:0])",
        ".gitignore": b"ignored.ipynb\n",
    }
    estate.write(files).analyze(keep_going=True)
    shown = [
        run_cli(capsys, *command, "--in", estate.store).out
        for command in (["report", "t.x"], ["paths", "t", "--format", "csv"], ["downstream", "t", "--json"], ["export"])
    ]
    assert "a + 1" in shown[0] and "(cell 1)" in shown[0] and "ignored.ipynb" in shown[2] and "export_table" in shown[2]
    assert not any(OUTPUT in text or "execution_count" in text for text in shown)
    assert OUTPUT.encode() not in all_bytes_in(estate.store)


def test_only_the_code_counts_against_the_limit_on_scripts(estate):
    estate.write({"lineage.toml": "[limits]\nscript_mb = 0.01", "long.ipynb": notebook("x = 1\n" * 2_000)})
    read(estate, TOTALS, outputs=["row\n"] * 20_000)
    assert estate.tables() == {"s > t"}
    assert estate.diagnostics() == [("unreadable-file", "long.ipynb", 1)]
    assert proof_of(estate, "x")["start_line"] > 20_000


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("", "", []),
        ("# why", "# because", []),
        ("SELECT", "select  ", []),
        ("+ 1", "+ 2", ["t.x: column changed"]),
        ("* 2", "* 3", ["u.z: column changed"]),
        ("AS x,", "AS x, -- note\n", []),
    ],
)
def test_a_diff_ignores_outputs_counts_and_prose(tmp_path, before, after, expected):
    cells = [TOTALS, "t = spark.table('t')  # why\nt.select((t.x * 2).alias('z')).write.saveAsTable('u')"]
    edited = [{"cell_type": "markdown", "source": "New"}, *(cell.replace(before, after) for cell in cells)]
    old = Estate(tmp_path / "old").write({"n.ipynb": notebook(*cells)})
    new = Estate(tmp_path / "new").write({"n.ipynb": notebook(*edited, outputs=["other\n"] * 9, count=7)})
    diff = services.diff(old.folder, new.folder)
    assert [f"{change.label}: {change.subject} {change.verb}" for change in diff.changes] == expected
    assert all(after in quote.text and "\\n" not in quote.text for change in diff.changes for quote in change.after)
    assert not diff.gaps


def test_a_report_outlasts_new_outputs_but_not_new_code(estate, capsys, tmp_path):
    report, place = tmp_path / "report.html", ("--in", estate.folder)
    commit_all(estate.write({"n.ipynb": notebook(TOTALS, outputs=["\n"] * 3_000)}).folder)
    assert run_cli(capsys, "report", "t.x", "-o", report, *place).code == 0
    assert run_cli(capsys, "verify", report, *place).code == 0
    estate.write({"n.ipynb": notebook(TOTALS, outputs=[])})
    assert run_cli(capsys, "verify", report, *place).code == 0
    estate.write({"n.ipynb": notebook(TOTALS.replace("+ 1", "+ 2"))})
    assert run_cli(capsys, "verify", report, *place).code == 1


def test_credentials_in_a_cell_are_masked(estate, capsys):
    read(estate, "%%sql postgresql://ada:hunter2x@db/shop\nCREATE TABLE t AS SELECT a AS x FROM s", as_lines=False)
    report = run_cli(capsys, "report", "t.x", "--in", estate.store).out
    assert "SELECT a AS x" in report and "hunter2x" not in report


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["for n in 'ab':\n    %sql CREATE TABLE out_{n} AS \\\n SELECT 1 FROM s"], {"s > out_a", "s > out_b"}),
        (["%%time\n%matplotlib inline\nlen?\nn = 't'", "%sql CREATE TABLE $n AS SELECT 1 FROM s"], {"s > t"}),
        (["  import sqlite3\n  %time sqlite3.connect('x').execute('INSERT INTO t (a) SELECT a FROM s')"], {"s > t"}),
        (["note = '''\n%sql CREATE TABLE t AS SELECT 1 FROM s\n'''\n!ls"], set()),
        (
            ["pip install tool", "rows = %sql SELECT a FROM s\nv = rows[0][0]\n%sql INSERT INTO t (a) VALUES (:v)"],
            {"s > t"},
        ),
        (
            ["%%sql --save recent --no-execute\nSELECT a FROM s", "%%sql\nCREATE TABLE t AS SELECT a FROM recent"],
            {"s > t"},
        ),
        (["%%bigquery --destination_table d.t\nSELECT a FROM `d.s`"], {"d.s > d.t"}),
        (["%%sql rows <<\nSELECT a FROM s", "%sql --persist rows"], {"s > rows"}),
        (["spark.table('s').createTempView('v')", "%%sql\nCREATE TABLE t AS SELECT a FROM v"], {"s > t"}),
    ],
)
def test_magics(estate, cells, expected):
    assert read(estate, *cells).tables(simplified=True) == expected
    assert not estate.diagnostics()


@pytest.mark.parametrize(
    ("metadata", "cells"),
    [
        ({"kernelspec": {"name": "SQL", "language": "sql"}}, ["SELECT TOP 5 a INTO [t] FROM [s]\nGO"]),
        ({"application/vnd.databricks.v1+notebook": {}}, ["%sql CREATE TABLE t AS\nSELECT a FROM s"]),
        (
            {"application/vnd.databricks.v1+notebook": {"language": "sql"}},
            ["SELECT a FROM s", "%python\n_sqldf.write.saveAsTable('t')"],
        ),
        (
            {"kernelspec": {"name": "streamlit"}},
            [
                {"source": "SELECT a FROM s", "metadata": {"language": "sql", "name": "first"}},
                {"source": "SELECT a FROM {{first}}", "metadata": {"language": "sql", "name": "second"}},
                "second.to_df().write.save_as_table('t')",
            ],
        ),
    ],
)
def test_kernels(estate, metadata, cells):
    assert read(estate, *cells, metadata=metadata).columns() == {"s.a > t.a": "identity"}
    assert not estate.diagnostics()


def test_synapse_and_the_third_version_of_the_format(estate):
    cells = json.loads(notebook(TOTALS.replace("\n", "\r\n"), "spark.table('t').show()"))["cells"]
    synapse = {"name": "n", "properties": {"nbformat": 4, "metadata": {"saveOutput": True}, "cells": cells}}
    old = {"worksheets": [{"cells": [{"cell_type": "code", "input": ["%sql CREATE TABLE u AS SELECT x FROM t"]}]}]}
    estate.write({"notebook/n.json": json.dumps(synapse, indent=1), "old.ipynb": json.dumps(old)}).analyze()
    assert estate.tables() == {"s > t", "t > u"}
    assert OUTPUT.encode() not in all_bytes_in(estate.store)


@pytest.mark.parametrize(("cell", "code"), [("%%R\nread('s')", "unread-code"), ("read('s'", "python-syntax")])
def test_a_cell_that_is_not_read_is_a_gap_only_for_what_it_names(estate, cell, code):
    read(estate, TOTALS, cell, "%sql CREATE TABLE v AS SELECT 1 FROM u")
    assert [found[0] for found in estate.diagnostics()] == [code]
    assert estate.answer("s", "downstream").completeness.gaps
    assert not estate.answer("u", "downstream").completeness.gaps


def test_run_takes_notebooks_and_scripts_and_a_refresh_follows_them(estate):
    estate.write({"names.py": "SOURCE = 's'", "lib/setup.ipynb": notebook("TARGET = 't'")})
    read(estate, "%run names.py\n%run ./lib/setup.ipynb", "%sql CREATE TABLE {{TARGET}} AS SELECT 1 FROM {{SOURCE}}")
    assert estate.tables() == {"s > t"}
    estate.write({"lib/setup.ipynb": notebook("TARGET = 'u'")}).analyze()
    assert estate.tables() == {"s > u"}


@pytest.mark.parametrize(
    ("content", "line"), [(b'{\n"cells": [\n<<<<<<< HEAD\n', 3), (b'{"a": 1}', 1), (b"[]", 1), (b"\x00\x01\x02\xff", 1)]
)
def test_a_file_that_is_no_notebook_is_an_error_at_its_line(estate, content, line):
    estate.write({"n.ipynb": content, "unsaved.ipynb": b""}).analyze(keep_going=True)
    assert estate.diagnostics() == [("unreadable-file", "n.ipynb", line)]


def test_the_example_has_a_job_and_a_notebook(estate):
    shutil.copytree(ROOT / "examples/warehouse", estate.folder, dirs_exist_ok=True)
    estate.analyze()
    columns = estate.columns()
    assert columns["marketing.mailing_list.email > s3://shop-outbox/newsletter/recipients.address"] == "transformation"
    assert columns["marts.daily_revenue.revenue > /srv/reports/basket_size.csv.basket"] == "aggregation"
