"""PROC SQL, and the text that it passes to a database."""

import pytest

from tests.sas.support import codes, edges, run, tables, values


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("select a*2 as w format=8.2, calculated w + b as u from i.x", "x.a > w, x.a > u, x.b > u"),
        ("select a 'A label', b length=8 as c, d as label from i.x", "x.a > a, x.b > c, x.d > label"),
        ("select net, desc, end, missing from i.x", "x.net > net, x.desc > desc, x.end > end, x.missing > missing"),
        ("select substring(s from 2 for 3) as a, btrim(both '0' from t) as b from i.x", "x.s > a, x.t > b"),
        ("select case when f then a else b end as c from i.x", "x.a > c, x.b > c"),
        ("select * from i.x(keep=k v), i.y(keep=k w)", "x.k > k, x.v > v, y.w > w"),
        ("select p.*, w from i.x(keep=k) p natural join i.y(keep=k w)", "x.k > k, y.w > w"),
        ("select a from i.x union select b from i.y", "x.a > a, y.b > a"),
        ("select a, b from i.x union corr select b, c from i.y", "x.b > b, y.b > b"),
        ("select a from i.x outer union corr select a, c from i.y", "x.a > a, y.a > a, y.c > c"),
        ("select a from i.x outer union select a, c from i.y", "x.a > a, y.c > c"),
        ("select a from i.x except select b from i.y", "x.a > a"),
        ("select (select max(v) from i.y where y.k = x.k) as m from i.x", "y.v > m"),
        ("select n from (select a as n, b from i.x(rename=(z=a)))", "x.z > n"),
    ],
)
def test_where_a_column_gets_its_value(estate, query, expected):
    run(estate, f"proc sql; create table o.t as {query}; quit;")
    assert {edge.removeprefix("i.").replace("o.t.", "") for edge in values(estate)} == edges(expected)
    assert codes(estate) == set()


def test_operators_are_not_taken_for_columns(estate):
    tests = "a ? 'x' and b is not missing and c eqt 'y' and d not like 'z%' and get between 1 and 2 and e =* 'w'"
    run(estate, f"proc sql; create table o.t as select 1 as one from i.x where {tests} order by desc desc; quit;")
    filters = {f"i.x.{name} > o.t": "filter" for name in ("a", "b", "c", "d", "get", "e")}
    assert estate.columns() == filters | {"i.x.desc > o.t": "sort"}


def test_a_function_aggregates_only_with_one_argument(estate):
    run(estate, "proc sql; create table o.t as select sum(a) as s, max(b, c) as m from i.x; quit;")
    assert (estate.columns()["i.x.a > o.t.s"], estate.columns()["i.x.b > o.t.m"]) == ("aggregation", "transformation")


def test_changes_make_versions_in_order(estate):
    run(
        estate,
        """proc sql;
        create table t (a num, b num);
        insert into t select p, q from i.x;
        update t set a = (select max(z) from i.y);
        delete * from t where b in (select k from i.gone);
        create table o.t as select * from t;
        drop table t;
        quit;""",
    )
    assert values(estate) == edges("i.y.z > o.t.a, i.x.q > o.t.b")
    assert estate.columns()["i.gone.k > o.t"] == "filter"


def test_double_quotes_make_a_name_only_when_asked_to(estate):
    create = 'create table o.{} as select "my col" as c from i.x;'
    run(estate, f"proc sql dquote=ansi; {create.format('a')} proc sql; {create.format('b')} quit;")
    assert values(estate) == {"i.x.my col > o.a.c"}


def test_noexec_runs_nothing(estate):
    create = "create table o.{} as select * from i.x; quit;"
    run(estate, f"proc sql noexec; {create.format('a')} proc sql; {create.format('b')}")
    assert tables(estate) == {"i.x > o.b"}


def test_a_job_joins_the_graph_of_the_warehouse(estate):
    query = "select * from connection to db (select id::text as id from dw.orders)"
    code = f"proc sql; connect to postgres as db (server=h); create table o.t as {query}; quit;"
    run(estate, code, {"dw.sql": "CREATE TABLE dw.orders AS SELECT id FROM raw.orders;"})
    assert values(estate) == edges("raw.orders.id > dw.orders.id, dw.orders.id > o.t.id")


def test_a_libref_names_the_engine_and_the_schema(estate):
    passed = "execute by dw (select id into sales.copy from [sales].[orders])"
    run(estate, f"libname dw sqlsvr schema=sales; proc sql; connect using dw; {passed}; quit; data o.t; set dw.copy;")
    assert tables(estate) == edges("sales.orders > sales.copy, sales.copy > o.t")


def test_the_dialect_of_an_unknown_connection_is_told_by_its_text(estate):
    first = "create table #t distkey(id) as select id from dw.a"
    run(estate, f"proc sql; execute({first}) by db; execute(insert into dw.b (id) select id from #t) by db; quit;")
    assert (values(estate), codes(estate)) == ({"dw.a.id > dw.b.id"}, set())


def test_a_variable_from_data_bears_on_what_the_database_writes(estate):
    passed = "execute(insert into dw.b (id) select id from dw.a where day > %bquote('&last')) by postgres"
    run(estate, f"proc sql; select max(day) into :last from i.runs; {passed}; quit;")
    assert estate.columns()["i.runs.day > dw.b"] == "filter"


def test_text_that_the_database_reader_refuses_costs_one_statement(estate):
    run(estate, "proc sql; execute(insert into (((oops) ) ) ) by oracle; create table o.t as select * from i.x; quit;")
    assert (tables(estate), codes(estate)) == ({"i.x > o.t"}, {"unreadable-statement"})
