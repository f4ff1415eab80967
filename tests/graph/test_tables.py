import csv
import io

import pytest

from lineage_core import services
from lineage_core.graph import LineageGraph, path_report, root_paths
from lineage_core.model import Direction, UsageError

UP, DOWN = Direction


def graph_of(estate, edges, temporary=()):
    """`edges` is like "a>b b>c"."""
    lines = [f"CREATE TEMP TABLE {name} (x int);" for name in temporary]
    lines += ["INSERT INTO {1} (x) SELECT x FROM {0};".format(*edge.split(">")) for edge in edges.split()]
    with estate.sql("\n".join(lines)).open() as store:
        return LineageGraph.from_store(store)


def ends(report):
    return [(" ".join(hop.node.label for hop in path.hops), path.boundary) for path in report.paths]


def test_parallel_evidence_is_grouped(estate):
    assert len(graph_of(estate, "a>b a>b").graph.edges["a", "b"]["proofs"]) == 2


def test_traversal_is_nearest_first_and_marks_its_budgets(estate):
    graph = graph_of(estate, "a>b b>c c>d a>d")

    def reached(**budget):
        found = graph.traverse("d", UP, **budget)
        return [(each.node.label, each.distance, each.boundary) for each in found.results], found.truncated

    assert reached() == ([("a", 1, "root"), ("c", 1, None), ("b", 2, None)], False)
    assert reached(max_depth=1) == ([("a", 1, "root"), ("c", 1, "depth")], True)
    assert reached(max_nodes=2) == ([("a", 1, "root"), ("c", 1, "limit")], True)


def test_cycles_are_components(estate):
    assert graph_of(estate, "a>b b>c c>b c>d e>e").cycles() == [["b", "c"], ["e"]]


def test_contraction_keeps_evidence_names_and_endpoints(estate):
    graph = graph_of(estate, "a>w w>b a>dead", temporary=["w", "dead"]).simplified().graph
    assert (graph.edges["a", "b"]["through"], len(graph.edges["a", "b"]["proofs"])) == (("w",), 2)
    assert any(target.startswith("dead@") for target in graph.succ["a"])


def test_contraction_stops_at_its_budget(estate):
    graph = graph_of(estate, "a>w w>b w>c w>d", temporary=["w"])
    assert graph.simplified(budget=3).graph.has_edge("a", "d")
    assert not graph.simplified(budget=2).graph.has_edge("a", "d")


def test_paths_say_why_they_end(estate):
    graph = graph_of(estate, "root>t loop>t t>loop far>near near>t farther>far")
    report = path_report(graph, graph.node("t"), max_depth=2)
    assert ends(report) == [("root", "root"), ("loop t", "cycle"), ("near far", "depth")]
    assert report.truncated
    assert ends(path_report(graph, graph.node("root"), DOWN)) == [("t loop t", "cycle")]
    assert root_paths(graph, graph.node("t")) == [["root", "t"], ["farther", "far", "near", "t"]]


def test_paths_are_bounded_where_routes_multiply(estate):
    graph = graph_of(estate, " ".join(f"{a}{n}>{b}{n + 1}" for n in range(28) for a in "lr" for b in "lr"))
    report = path_report(graph, graph.node("l28"), max_paths=500, max_depth=30)
    assert (len(report.paths), report.truncated) == (500, True)


@pytest.mark.parametrize("limits", [{"max_paths": 0}, {"max_paths": 501}, {"max_depth": 0}, {"max_depth": 31}])
def test_limits_out_of_range_are_refused(estate, limits):
    graph = graph_of(estate, "a>b")
    with pytest.raises(UsageError):
        path_report(graph, graph.node("b"), **limits)


def test_csv_is_flat_and_keeps_formulas_as_text(estate):
    estate.sql('CREATE TABLE "+t" AS SELECT a FROM "=cmd|\' /c calc\'!A0";\nCREATE TABLE u AS SELECT a FROM "+t";')
    with estate.open() as store:
        report = services.paths(store, services.find(store, "u"))
    rows = list(csv.DictReader(io.StringIO(services.export_paths(report, "csv"))))
    assert [(row["step"], row["source"], row["target"], row["start_line"]) for row in rows] == [
        ("1", "'+t", "u", "2"),
        ("2", "'=cmd|' /c calc'!A0", "'+t", "1"),
    ]
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in rows for cell in row.values())
    assert [len(step["evidence"]) for path in report["paths"] for step in path["steps"]] == [1, 1]


def test_a_table_with_more_temporary_sources_than_the_budget_has_them_all_contracted(estate):
    variables = [f"v{number}" for number in range(8)]
    graph = graph_of(estate, " ".join(f"a>{name} {name}>b" for name in variables), temporary=variables)
    assert list(graph.simplified(budget=3).graph.edges) == [("a", "b")]
