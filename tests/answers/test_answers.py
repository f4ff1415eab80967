import csv
import io
from xml.etree import ElementTree

import pytest


def table(outcome):
    return list(csv.DictReader(io.StringIO(outcome.out)))


@pytest.mark.parametrize(("column", "how"), [("amount", "value"), ("kind", "condition"), ("status", "rows")])
def test_impact_says_how_a_column_bears_on_the_end(ask, column, how):
    (end,) = [row for row in table(ask("impact", f"orders.{column}", "--csv")) if row["name"] == "total"]
    place = ("(rows)", "total.sql:1-2") if how == "rows" else ("amount", "total.sql:2")
    assert (end["how"], end["distance"], end["column"], end["lines"]) == (how, "2", *place)


def test_impact_upstream_follows_every_writer_to_the_sources(ask, estate):
    estate.write({"late.sql": "INSERT INTO net (amount) SELECT cents FROM late;"})
    rows = table(ask("impact", "total.amount", "--direction", "upstream", "--csv"))
    roots = {f"{row['name']}.{row['column']}" for row in rows if row["boundary"] == "root"}
    assert {"orders.amount", "orders.kind", "late.cents"} <= roots


def test_impact_lists_queries_gaps_and_a_cut(ask, estate):
    estate.write({"q.sql": "SELECT note FROM orders;\nINSERT INTO x SELEC note FROM orders;"})
    rows = table(ask("impact", "orders", "--csv", "--max-nodes", "1"))
    assert {("read", "q.sql:1"), ("gap", "q.sql:2"), ("cut short", "")} <= {(row["how"], row["lines"]) for row in rows}


def test_a_route_is_found_whichever_way_it_is_asked(ask):
    for ends, is_reversed in ((("orders.kind", "total.amount"), False), (("total.amount", "orders.kind"), True)):
        found = ask("route", *ends, "--json").json
        assert (found["reversed"], [len(steps) for steps in found["routes"]]) == (is_reversed, [2])


def test_no_route_is_certain_only_without_gaps(ask, estate):
    assert "orders.note does not reach total.amount" in ask("route", "orders.note", "total.amount").err
    estate.write({"broken.sql": "INSERT INTO net SELEC note FROM orders;"})
    assert "has no known route" in ask("route", "orders.note", "total.amount").err


def marked(svg, attribute):
    return [each for each in ElementTree.fromstring(svg).iter() if each.get(attribute)]


def test_a_picture_styles_arrows_by_effect(ask):
    arrows = marked(ask("picture", "net.amount").out, "data-arrow")
    styles = {arrow[0].text.partition(":")[0]: arrow.get("class") for arrow in arrows}
    assert styles["orders.amount → net.amount"] == "arrow value"
    assert styles["orders.kind → net.amount"] == "arrow condition"
    assert styles["orders.status → net.amount"] == "arrow rows"


def test_a_picture_draws_cycles_and_counts_what_it_leaves_out(ask, estate):
    estate.write({"more.sql": "".join(f"CREATE VIEW v{n} AS SELECT id FROM net;" for n in range(9))})
    estate.write({"back.sql": "INSERT INTO orders (id) SELECT id FROM net UNION SELECT id FROM orders;"})
    titles = {arrow[0].text.partition(":")[0] for arrow in marked(ask("picture", "net").out, "data-arrow")}
    assert {"orders → net", "net → orders", "orders → orders"} <= titles
    assert "7 hops downstream" in ask("picture", "net", "--max-nodes", "5").err


def test_markup_in_a_name_stays_text_in_a_picture(ask, estate):
    estate.write({"x.sql": 'CREATE VIEW "<script>&\u202e" AS SELECT id FROM net;'})
    drawn = ElementTree.fromstring(ask("picture", "net").out)
    assert "<script>&\ufffd" in {each.text for each in drawn.iter()}
    assert not [each for each in drawn.iter() if each.tag.endswith("script")]


def test_findings(ask, estate):
    script = "INSERT INTO net (id) SELECT id FROM t; INSERT INTO a.t SELECT id FROM a.t; CREATE TABLE b.t (id int);"
    estate.write({"x.sql": f"{script} SELEC 1;"})
    found = ask("findings", "--json").json
    names = {code: {(each["name"], each.get("column")) for each in items} for code, items in found["findings"].items()}
    assert ("total", None) in names["never-read-tables"]
    assert ("orders", "note") in names["never-read-columns"]
    assert ("orders", "status") not in names["never-read-columns"]
    assert names["cycles"] == {("a.t", None)}
    assert names["several-writers"] == {("net", None)}
    assert names["ambiguous-names"] == {("t", None)}
    assert (found["understood"], found["statements"], found["unsettled"]) == (6, 7, 2)


@pytest.mark.parametrize("name", ["orders", "orders.amount", "orders.status"])
def test_a_query_far_downstream_is_affected(ask, estate, name):
    estate.write({"board.sql": "SELECT amount FROM total;"})
    (query,) = [row for row in table(ask("impact", name, "--csv")) if row["name"] == "(query)"]
    assert (query["distance"], query["lines"]) == ("3", "board.sql:1")
    assert "reaches 1 query further on" in ask("downstream", name).err
    assert "SELECT amount FROM total;" in ask("report", name).out


def test_partitions_are_no_cycle_worth_finding(ask, estate):
    estate.write({"p.sql": "CREATE TABLE early PARTITION OF orders FOR VALUES FROM (0) TO (9);"})
    assert ask("findings", "--json", "--dialect", "postgres").json["findings"]["cycles"] == []
