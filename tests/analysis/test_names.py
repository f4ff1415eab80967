import pytest

from lineage_core.model import NameLookupError


def test_case_is_ignored_and_spelling_kept(estate):
    estate.sql("CREATE TABLE Sales.Orders (a int); CREATE TABLE t AS SELECT a FROM SALES.ORDERS;")
    assert estate.tables() == {"Sales.Orders > t"}


def test_case_can_matter(estate):
    estate.write({"lineage.toml": "case_sensitive = true"}).sql("CREATE TABLE T AS SELECT a FROM t;")
    assert estate.tables() == {"t > T"}


def test_one_qualified_candidate_links_as_inferred(estate):
    estate.sql("CREATE TABLE sales.orders (a int);\nCREATE TABLE t AS SELECT a FROM orders;")
    with estate.open() as store:
        (edge,), (alias,) = list(store.edges()), store.assets.aliases()
    assert (edge.source.id, edge.inferred) == ("sales.orders", True)
    assert (alias.name, alias.asset, alias.line) == ("orders", "sales.orders", 2)
    assert edge.confidence < 1


def test_two_candidates_make_a_node_of_its_own_and_a_gap_on_both(estate):
    estate.sql("CREATE TABLE a.o (x int); CREATE TABLE b.o (x int);\nCREATE TABLE t AS SELECT x FROM o;")
    assert estate.diagnostics() == [("ambiguous-name", "script.sql", 2)]
    assert [(each.node.label, each.boundary) for each in estate.answer("t").results] == [("o", "ambiguous")]
    assert estate.answer("a.o", "downstream").start.boundary == "unresolved"
    with pytest.raises(NameLookupError) as error:
        estate.answer("o")
    assert {"a.o", "b.o"} <= set(error.value.candidates)


def test_temporary_tables_belong_to_their_program(estate):
    script = "CREATE TEMP TABLE w AS SELECT a FROM {}; CREATE TABLE {} AS SELECT a FROM w;"
    estate.write({"one.sql": script.format("s1", "t1"), "two.sql": script.format("s2", "t2")}).analyze()
    assert estate.tables(simplified=True) == {"s1 > t1", "s2 > t2"}


def test_a_bare_select_reads_and_draws_no_edge(estate):
    answer = estate.sql("SELECT a FROM s;").answer("s", "downstream")
    assert answer.sentence == "feeds no table, but is read by 1 query"
