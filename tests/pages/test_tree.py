import re

import pytest

from lineage_core.store.assets import AssetQueries
from lineage_core.store.originals import Originals
from ui import address, lineage_tree

DIAMOND = """\
CREATE TABLE l AS SELECT a FROM base WHERE 'secret text' <> '';
CREATE TABLE r AS SELECT a FROM base;
CREATE TABLE t AS SELECT l.a + 1 AS b FROM l JOIN r ON l.a = r.a;
CREATE TABLE report AS SELECT b FROM t;
"""


def rows(page):
    return [box for box in page.get("expander") + page.get("status") if "row-" in box.proto.id]


def names(page):
    return [re.match(r"`+ (.*?) `", box.label)[1] for box in rows(page)]


def open_row(page, name):
    """AppTest cannot click an expander, so this opens the row as the click's callback does."""
    row = rows(page)[names(page).index(name)].proto.id.rpartition("-")[2]
    list(page.session_state["trees"].values())[-1]["open"].add(row)
    return page.run()


def click(page, label):
    return next(button for button in page.button if label in button.label).click().run()


@pytest.fixture
def expansions(monkeypatch):
    asked, neighbours = [], AssetQueries.neighbours

    def spy(self, asset, direction, *page):
        asked.append((asset.name, str(direction)))
        return neighbours(self, asset, direction, *page)

    monkeypatch.setattr(AssetQueries, "neighbours", spy)
    return asked


def test_closed_branches_and_the_hidden_tab_cause_no_query(estate, open_page, expansions):
    estate.sql(DIAMOND)
    page = open_page(focus="t")
    assert {direction for _, direction in expansions} == {"upstream"}
    expansions.clear()
    page.run()
    assert (expansions, names(page)) == ([("t", "upstream")], ["l", "r"])
    expansions.clear()
    open_row(page, "r")
    assert (expansions, names(page)) == ([("t", "upstream"), ("r", "upstream")], ["l", "r", "base"])
    expansions.clear()
    assert names(open_page(focus="t", tab="Downstream")) == ["report"]
    assert {direction for _, direction in expansions} == {"downstream"}


def test_only_the_selected_rows_source_is_loaded(estate, open_page, monkeypatch):
    estate.write({f"{n}.sql": line for n, line in enumerate(DIAMOND.splitlines())}).analyze()
    loaded, kept = [], Originals._kept
    monkeypatch.setattr(Originals, "_kept", lambda self, sha256: loaded.append(sha256) or kept(self, sha256))
    click(open_page(focus="report"), "Expand all")
    assert len(set(loaded)) == 1


def test_expand_and_collapse_all_make_a_new_generation(estate, open_page):
    estate.sql(DIAMOND)
    page = click(open_page(focus="report"), "Expand all")
    assert (names(page), page.session_state["generation"]) == (["t", "l", "base", "r", "base"], 1)
    assert "[root]" in rows(page)[2].label
    click(page, "Collapse all")
    assert (names(page), page.session_state["generation"]) == (["t"], 2)


def leaves(value):
    if isinstance(value, dict):
        return leaves([*value, *value.values()])
    return [leaf for each in value for leaf in leaves(each)] if isinstance(value, list | set | tuple) else [value]


def test_session_state_holds_only_controls(estate, open_page):
    estate.sql(DIAMOND)
    page = open_row(click(open_page(focus="report"), "Expand all"), "base")
    page = [button for button in page.button if "script.sql:1" in button.label][-1].click().run()
    assert "secret text" in page.code[0].value
    held = leaves(dict(page.session_state.items()))
    assert {type(each) for each in held} <= {str, int, bool, type(None)}
    assert not [
        each for each in held if isinstance(each, str) and (len(each) > 60 or "SELECT" in each or "base" in each)
    ]


def test_a_wide_fan_out_is_paged(estate, open_page):
    estate.sql("".join(f"CREATE TABLE t{n:03} AS SELECT a FROM s;" for n in range(lineage_tree.PAGE_SIZE + 2)))
    page = open_page(focus="s", tab="Downstream")
    assert len(names(page)) == lineage_tree.PAGE_SIZE
    assert names(click(page, "Next")) == ["t040", "t041"]


def test_leaves_show_their_boundary(estate, open_page):
    estate.sql("INSERT INTO t SELECT * FROM t, broken, s; INSERT INTO broken SELEC;")
    labels = dict(zip(names(page := open_page(focus="t")), (row.label for row in rows(page)), strict=True))
    assert [re.findall(r"badge\[(\w+)\]", labels[name])[0] for name in ("broken", "s", "t")] == [
        "unresolved",
        "root",
        "cycle",
    ]
    assert any("1 gap" in text.value for text in page.markdown)


def test_a_column_shows_values_and_counts_its_filters_and_joins(estate, open_page):
    estate.sql(DIAMOND)
    page = open_page(focus="t.b")
    assert names(page) == ["l.a"]
    assert "[transformation]" in rows(page)[0].label
    assert "l.a + 1 AS b" in rows(page)[0].label
    switch = page.toggle(key="rows")
    assert switch.label == "Filters and joins (3)"
    assert names(switch.set_value(True).run()) == ["l.a", "r.a", "rows of l", "rows of r"]


def test_several_writers_can_be_followed(estate, open_page):
    estate.write({f"{name}.sql": f"INSERT INTO t (x) SELECT a FROM {name};" for name in ("one", "two")}).analyze()
    page = open_page(focus="t.x")
    assert names(page) == []
    assert names(click(page, "two.sql")) == ["two.a"]


def test_an_unclear_focus_offers_candidates(estate, open_page):
    estate.sql("CREATE TABLE a.t AS SELECT x FROM b.t;")
    page = click(open_page(focus="t"), "a.t")
    assert names(page) == ["b.t"]


def test_a_sas_column_opens_at_its_assignment(estate, open_page):
    estate.write({"a.sas": "data out.t;\n  set in.s;\n  total = cost;\n  drop ii;\nrun;"}).analyze()
    assert open_page(focus="t.total").code[0].value.rstrip(";") == "total = cost"


@pytest.mark.parametrize("place", [{"tab": "Impact"}, {"tab": "Route", "to": "report"}])
def test_a_proof_that_is_gone_is_said_to_be(estate, open_page, place):
    estate.sql(DIAMOND)
    assert [each.value for each in open_page(focus="base", proof="gone", **place).warning] == [address.PROOF_IS_GONE]


def test_a_switch_set_back_leaves_the_address(estate, open_page):
    estate.sql(DIAMOND)
    page = open_page(focus="base.a", tab="Downstream").toggle(key="rows").set_value(False).run()
    assert "rows" in page.query_params
    assert "rows" not in page.toggle(key="rows").set_value(True).run().query_params


def test_places_in_files_of_one_name_show_their_folders(estate, open_page):
    load = "INSERT INTO t SELECT a FROM s;"
    estate.write({"daily/load.sql": load, "weekly/load.sql": load, "once/fix.sql": load})
    estate.analyze()
    page = click(open_row(open_page(focus="t"), "s"), "load.sql:1")
    places = [option.strip("` ") for option in page.pills[-1].options]
    assert places == ["1. daily/load.sql:1", "2. fix.sql:1", "3. weekly/load.sql:1"]
