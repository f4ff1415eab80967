"""Small SQL and SAS estates with their model-labelled edges between lasting tables."""

import json

import networkx as nx
import pytest

from tests.support import DATA

CARRY_VALUES = {"identity", "transformation", "aggregation"}
CASES = [
    json.loads(line)
    for path in sorted((DATA / "programs").glob("*.jsonl"))
    for line in path.read_text(encoding="utf-8").splitlines()
]


def table_of(column):
    return column.rpartition(".")[0]


def bridged(edges, dropped):
    """The edges that remain when paths run straight through the dropped nodes."""
    graph = nx.DiGraph(list(edges))
    for node in [each for each in graph if dropped(each)]:
        graph.add_edges_from([(before, after) for before in graph.pred[node] for after in graph.succ[node]])
        graph.remove_node(node)
    return set(graph.edges)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_tables_and_values_are_exact(estate, case):
    estate.write({name: text.encode() for name, text in case["files"].items()}).analyze(dialect=case.get("dialect", ""))
    graph = estate.graph(simplified=True)
    name = {each["id"]: case.get("aliases", {}).get(each["name"], each["name"]).lower() for each in graph["assets"]}
    passing = {*case.get("transient", ()), *(name[each["id"]] for each in graph["assets"] if each["temporary"])}
    tables = bridged({(name[edge["source"]], name[edge["target"]]) for edge in graph["edges"]}, passing.__contains__)
    values = {
        tuple(f"{name[edge[end]]}.{edge[f'{end}_column']}".lower() for end in ("source", "target"))
        for edge in graph["column_edges"]
        if CARRY_VALUES & set(edge["effects"]) and edge["target_column"] not in (None, "*")
    }
    values = bridged(values, lambda column: table_of(column) in passing)

    assert {(a, b) for a, b in tables if a != b} == set(map(tuple, case["tables"]))
    required, allowed = set(map(tuple, case["columns"])), set(map(tuple, case.get("either", ())))
    assert {(a, b) for a, b in values if table_of(a) != table_of(b)} - (allowed - required) == required
