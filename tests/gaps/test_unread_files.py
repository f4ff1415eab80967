import os
import sys
from contextlib import contextmanager

import pytest

from lineage_core.services.refresh import stamps
from tests.support import all_bytes_in, run_cli

QUERY = 'run("select amount from orders")\n'


@pytest.mark.parametrize(
    "path",
    ["job.py", "job.R", "Job.scala", "load.sh", "Load.ktr", "jobs/daily.yml", "bin/load", "flow.json"],
)
def test_code_with_no_reader_is_a_gap_on_both_sides(estate, gaps, path):
    estate.write({path: f"first line\n{QUERY}"})
    assert gaps("orders.amount") == gaps("orders", "upstream") == [f"{path}:2"]


@pytest.mark.parametrize(
    "text",
    [
        "FROM [Sales].[ORDERS]",
        'spark.table("orders")',
        r'"source": "select *\nfrom\norders\n"',
        "SELECT *#(lf)orders",
        "<sql>select 1 from&#xA;orders</sql>",
        "f'{schema}.orders'",
        "“orders”",
        r"from \u0022orders\u0022",
        "?q=select+1+from%0Aorders",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_name_is_found_however_it_is_written(estate, gaps, text, encoding):
    estate.write({"job.rb": f"# A job\r\n{text}\r\n".encode(encoding)})
    assert gaps("orders") == ["job.rb:2"]


@pytest.mark.parametrize(
    "files",
    [
        {"job.rb": "reorders, orders_log, orders2"},
        {"README.md": QUERY, "notes.txt": "The orders table is large.", "LICENSE": QUERY, "docs/index.html": QUERY},
        {"rows.jsonl": '{"table": "orders"}', "run.log": QUERY, "poetry.lock": QUERY, "package-lock.json": QUERY},
        {"node_modules/a/job.js": QUERY, "env/pyvenv.cfg": "", "env/bin/job.rb": QUERY},
        {"lineage.toml": 'exclude = ["job.rb"]', "job.rb": QUERY},
        {"image.bin": bytes(range(256)) * 9 + b" orders "},
        {".gitignore": "target/", "pom.xml": "", "target/copy.sql": "SELECT amount FROM orders"},
        {"dbt_project.yml": "name: p", "target/run_results.json": '{"sql": "orders"}'},
        {"hr.sql": "CREATE TABLE hr.orders (id int)", "job.rb": "select id from hr.orders"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_what_cannot_touch_the_answer_is_no_gap(estate, gaps, files):
    estate.write(files)
    assert gaps("sales.orders") == []


def test_our_own_outputs_are_no_gap(estate, ask, gaps):
    for words in (["export"], ["paths", "orders", "--json"], ["impact", "orders", "--json"], ["report", "orders"]):
        suffix = "html" if words[0] == "report" else "json"
        assert ask(*words, "-o", estate.folder / f"{words[0]}.{suffix}").code == 0
    assert gaps("orders") == []


def test_statements_in_a_text_file_count(estate, gaps):
    estate.write({"queries.txt": "For the monthly report:\n\nSELECT amount\nFROM orders;\n"})
    assert gaps("orders") == ["queries.txt:4"]


@pytest.mark.parametrize(
    "files",
    [
        {"constraints.txt": "CREATE VIEW v AS SELECT amount FROM orders"},
        {"q.txt": "WITH a AS (SELECT amount FROM orders) SELECT * FROM a"},
        {"rpt.tab": "CREATE TABLE rpt AS SELECT amount FROM orders"},
        {"install": b"#!/bin/sh -c 'psql orders'\n" + bytes(range(256)) * 9},
        {"key_accounts.yml": QUERY},
        {"surrogate_key.json": QUERY},
        {"password_resets.yml": QUERY},
    ],
    ids=lambda files: next(iter(files)),
)
def test_code_that_looks_like_something_else_counts(estate, gaps, files):
    estate.write(files)
    assert gaps("orders") == [f"{name}:1" for name in files]


def test_an_escaped_name_is_found(estate, gaps):
    estate.write({"d.sql": "CREATE TABLE données (a int)", "job.json": '{\n"q": "select a from donn\\u00e9es"}'})
    assert gaps("données") == ["job.json:2"]


def test_code_that_runs_a_query_may_put_its_rows_anywhere(estate, ask, gaps):
    estate.write({"q/load.sql": "SELECT amount FROM sales.orders", "dag.rb": "\nrun('q/load.sql', into=target)"})
    assert (gaps("orders.amount"), gaps("orders", "upstream")) == (["dag.rb:2"], [])
    assert "It names q/load.sql." in ask("downstream", "orders").err


def test_a_quote_is_masked_with_the_lines_above_it(estate, ask):
    estate.write({"job.sh": "mysql -u root \\\n  -phunter2 -e 'select 1 from orders'"})
    (gap,) = ask("downstream", "orders", "--json").json["diagnostics"]
    assert gap["quote"] == "-p******* -e 'select 1 from orders'"


def test_a_workspace_of_which_nothing_was_read_is_incomplete(estate, capsys):
    export = run_cli(capsys, "export", "--strict", "--in", estate.write({"job.rb": QUERY}).folder)
    assert (export.code, [each["file"] for each in export.json["diagnostics"]]) == (4, ["job.rb"])


def test_a_dashboard_only_reads(estate, gaps):
    estate.write({"sales.view.lkml": "sql_table_name: sales.orders ;;", "Board.pbix": b"PK\x03\x04"})
    assert (gaps("orders"), gaps("orders", "upstream")) == (["sales.view.lkml:1", "Board.pbix:1"], [])


def test_names_of_several_words_and_of_files_are_found(estate, gaps):
    estate.write(
        {
            "copy.sql": 'CREATE TABLE "Order Details" (id int); COPY "Order Details" TO \'/out/détails-1.csv\';',
            "a.rb": "order = details",
            "b.rb": "x\nselect * from [Order Details]",
            "c.R": 'read.csv(file.path(folder, "détails-1.csv"))',
        }
    )
    assert sorted(gaps("Order Details")) == ["b.rb:2", "c.R:1"]


def test_each_file_is_one_gap_and_the_clearest_comes_first(estate, ask, gaps):
    estate.write(
        {
            "a_bare.rb": "for each in orders: pass",
            "b_quoted.rb": "orders = 1\nread('orders')",
            "c_column.rb": "orders['amount']",
            "d_both.rb": "orders = 1\n\nrun('select amount from sales.orders')\nprint(orders)",
        }
    )
    assert gaps("orders.amount") == ["d_both.rb:3", "c_column.rb:1", "b_quoted.rb:2", "a_bare.rb:1"]
    first = ask("downstream", "orders.amount", "--json").json["diagnostics"][0]
    assert first["message"] == "No reader follows this file. It names sales.orders and the column amount."
    assert first["quote"] == "run('select amount from sales.orders')"


def test_the_line_is_that_of_an_asset_in_the_answer(estate, gaps):
    estate.write({"stock.sql": "CREATE TABLE stock (id int)", "job.rb": "read('sales.orders')\nread('stock')"})
    assert (gaps("orders"), gaps("stock")) == (["job.rb:1"], ["job.rb:2"])


def test_an_ignored_script_is_unread_code(estate, ask, gaps):
    estate.write({".gitignore": "build/", "build/mine.sql": "-- mine\nCREATE VIEW v AS SELECT amount FROM orders"})
    assert gaps("orders") == ["build/mine.sql:2"]
    unknown = ask("upstream", "v")
    assert (unknown.code, "not followed: build/mine.sql" in unknown.err) == (3, True)


def test_an_included_file_was_read(estate, gaps):
    estate.write({"main.sql": "\\i part.inc", "part.inc": "CREATE VIEW v AS SELECT amount FROM sales.orders;"})
    assert (gaps("orders"), estate.tables()) == ([], {"sales.orders > v"})


def test_code_that_cannot_be_searched_is_a_gap_for_everything(estate, ask, gaps):
    estate.write({"lineage.toml": "[limits]\nscript_mb = 0.001", "big.rb": "x = 1\n" * 500, "big.sql": "--\n" * 500})
    assert sorted(gaps("orders")) == ["big.rb:1", "big.sql:1"]
    with estate.open() as store:
        assert {file.path: file.reason for file in store.skipped.all()} == dict.fromkeys(
            ["big.rb", "big.sql"], "too large"
        )


@pytest.mark.skipif(os.name == "nt", reason="Links need privileges on Windows.")
def test_analyze_names_each_skipped_file(estate, capsys):
    files = {".gitignore": "mine.sql", "mine.sql": "SELECT 1", "job.rb": "x", ".env": "A=1", "a.md": "", "a.sql": ""}
    (estate.write(files).folder / "link.sql").symlink_to("a.sql")
    record = run_cli(capsys, "analyze", estate.folder, "--json").json
    assert {each["path"]: (each["reason"], each["searched"]) for each in record["skipped"]} == {
        "mine.sql": ("ignored", True),
        "job.rb": ("no reader", True),
        "a.md": ("no reader", False),
        ".env": ("secrets", False),
        "link.sql": ("link", False),
    }
    assert "job.rb    no reader  searched for names" in run_cli(capsys, "analyze", estate.folder).out
    assert "link.sql\tskipped\tlink" in run_cli(capsys, "analyze", estate.folder, "--plain").out


_opened = []
sys.addaudithook(lambda event, details: _opened[-1].add(str(details[0])) if event == "open" and _opened else None)


@contextmanager
def watching(folder):
    """Gives the names of the files in the folder that were opened."""
    names = set()
    _opened.append(set())
    try:
        yield names
    finally:
        names.update(os.path.relpath(path, folder) for path in _opened.pop() if path.startswith(str(folder)))


def test_files_that_hold_secrets_are_never_opened(estate, gaps):
    names = [".env", ".env.prod", "dbt/profiles.yml", "id_rsa", "tls.key", "gcp-credentials.json", ".aws/config"]
    estate.write(dict.fromkeys(names, "TABLE=orders"))
    with watching(estate.folder) as opened:
        assert gaps("orders") == []
    assert opened == {"orders.sql"}


def test_the_store_keeps_only_the_masked_matching_line(estate, ask):
    estate.write({"job.rb": "private_remark = 1\nload('orders', password='hunter2')\n"})
    (gap,) = ask("downstream", "orders", "--json").json["diagnostics"]
    assert gap["quote"] == "load('orders', password='*******')"
    assert [word for word in (b"private_remark", b"hunter2") if word in all_bytes_in(estate.store)] == []


def test_a_refresh_opens_only_what_a_change_concerns(estate, gaps, monkeypatch):
    monkeypatch.setattr(stamps, "_CLOCK_GRAIN_NS", 0)
    ledger = '{"path": "/b", "inputs": [["/a", null]]}\n'
    estate.write({"a.rb": QUERY, "b.rb": "read('stock')", "c.json": "{}", "d.txt": "", "runs.jsonl": ledger})
    assert gaps("orders") == ["a.rb:1"]
    with watching(estate.folder) as opened:
        assert gaps("orders") == ["a.rb:1"]
    assert opened == set()

    estate.write({"stock.sql": "CREATE TABLE stock (id int)"})
    with watching(estate.folder) as opened:
        assert gaps("stock") == ["b.rb:1"]
    assert opened == {"stock.sql", "b.rb"}

    estate.write({"b.rb": "\nread('orders')"})
    (estate.folder / "a.rb").unlink()
    assert (gaps("orders"), gaps("stock")) == (["b.rb:2"], [])
