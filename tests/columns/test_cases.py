"""Each case in data/columns is a script with all its column edges and diagnostics, model-labelled.

== dialect: title
SQL
-- source.column > target.column: effects [inferred|ambiguous]
-- ! diagnostic-code
"""

import re

import pytest

from tests.support import DATA


def load_cases():
    for path in sorted((DATA / "columns").glob("*.txt")):
        for case in re.split(r"^== ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            heading, *lines = case.splitlines()
            sql = "\n".join(line for line in lines if not line.startswith("-- "))
            expected = [line.removeprefix("-- ") for line in lines if line.startswith("-- ")]
            yield pytest.param(heading.partition(":")[0], sql, expected, id=heading)


def analysed(estate, dialect, code):
    return estate.sql(code, dialect)


def describe(graph):
    name = {asset["id"]: asset["name"] for asset in graph["assets"]}
    lines = [f"! {each['code']}" for each in graph["diagnostics"]]
    for edge in graph["column_edges"]:
        target = ".".join(filter(None, [name[edge["target"]], edge["target_column"]]))
        doubt = " [ambiguous]" if edge["ambiguous"] else " [inferred]" if edge["inferred"] else ""
        lines.append(f"{name[edge['source']]}.{edge['source_column']} > {target}: {' '.join(edge['effects'])}{doubt}")
    return sorted(lines)


@pytest.mark.parametrize(("dialect", "sql", "expected"), list(load_cases()))
def test_edges_are_exact(estate, dialect, sql, expected):
    assert expected
    assert describe(analysed(estate, dialect, sql).graph(simplified=True)) == sorted(expected)
