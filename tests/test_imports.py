"""Imports are much of what a small command costs, so these tests name what each one must do without."""

import re
import subprocess
import sys
from importlib import import_module

import pytest

from lineage_core.readers.sql.scripts.statements import dispatch
from lineage_core.readers.sql.scripts.text.masks import form

NEVER = [
    *("streamlit", "pandas", "networkx", "pydantic", "rich", "jinja2", "yaml", "tree_sitter", "pygments"),
    *(f"lineage_core.readers.{name}" for name in ("sas", "python.interpreter", "templates", "ssis.reader")),
    *(f"lineage_core.services.{name}" for name in ("audit", "checking", "comparison", "serving")),
]
READING = [
    "chardet",
    "sqlglot",
    "pebble",
    "loky",
    "multiprocessing",
    "lineage_core.readers.sql",
    "lineage_core.linking.resolver",
]
OTHER_QUESTIONS = [
    *(f"lineage_core.cli.{name}" for name in ("launcher", "exports", "diff", "check", "formats")),
    *(f"lineage_core.project.{name}" for name in ("checks", "tags", "paths", "networks")),
    *(f"lineage_core.services.questions.{name}" for name in ("sensitive", "routes", "findings")),
]
OTHER_DIALECTS = [f"sqlglot.dialects.{name}" for name in ("tsql", "snowflake", "bigquery", "mysql", "oracle")]

# A file that was saved a moment ago would be opened again by each refresh.
COMMAND = """
from lineage_core.services.refresh import stamps
stamps._CLOCK_GRAIN_NS = -10**12
from lineage_core.cli import main
main()
"""


@pytest.fixture
def scripts(estate):
    first, second = "CREATE TABLE a (x int, y jsonb);", "CREATE TABLE b AS SELECT x + 1 AS z FROM a;"
    return estate.write({"a.sql": first, "b.sql": second}).folder


def unwanted_imports(folder, arguments, unwanted):
    """Those of a whole command, its forked workers included."""
    command = [sys.executable, "-v", "-c", COMMAND, *arguments]
    printed = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stderr
    imported = set(re.findall(r"import '([\w.]+)'", printed))
    assert "lineage_core.cli" in imported
    return imported.intersection(unwanted)


def test_help(scripts):
    assert not unwanted_imports(scripts, ["--help"], [*NEVER, *READING, "lineage_core.services.analysis"])


def test_a_plain_sql_analysis_and_then_a_query(scripts):
    analysis = [*NEVER, *OTHER_QUESTIONS, *OTHER_DIALECTS, "lineage_core.project.project"]
    assert not unwanted_imports(scripts, ["analyze", "."], analysis)
    assert not unwanted_imports(scripts, ["upstream", "b.z"], [*NEVER, *READING, *OTHER_QUESTIONS])


@pytest.mark.parametrize("name", ["services", "project", "graph"])
def test_a_package_hands_out_each_of_its_names(name):
    package = import_module(f"lineage_core.{name}")
    assert all(getattr(package, public) is not None for public in package.__all__)
    assert set(package.__all__) <= set(dir(package))
    assert not hasattr(package, "no_such_name")


def test_a_form_of_statement_is_passed_over_only_if_it_cannot_match():
    told = {pattern: letters for pattern, _ in dispatch._FORMS if (letters := dispatch._first_letters(pattern))}
    assert len(told) > len(dispatch._FORMS) / 2
    for pattern, letters in told.items():
        start = list(re._parser.parse(form(pattern).pattern))[:2]
        assert start == [(re._parser.LITERAL, ord(letter)) for letter in letters], pattern
