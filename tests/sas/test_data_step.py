import pytest

from tests.sas.support import codes, edges, run, tables, values


def short(found):
    return {edge.replace("i.x.", "").replace("o.t.", "") for edge in found}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("y=a; y=b; keep y;", "b > y"),
        ("y=a; y=y+b; keep y;", "a > y, b > y"),
        ("y=a; if c then y=b; keep y;", "a > y, b > y"),
        ("y=a; if c then y=b; else y=d; keep y;", "b > y, d > y"),
        ("select(c); when(1) y=a; when(2, 3) do; y=b; end; otherwise y=d; end; keep y;", "a > y, b > y, d > y"),
        ("y=a; output; y=b; output; y=c; keep y;", "a > y, b > y"),
        ("y+a; keep y;", "a > y"),
        ("retain last; y=last; last=a; keep y;", "a > y"),
        ("y=last; last=a; keep y;", ""),
        ("y=lag(a); keep y;", "a > y"),
        ("do i=1 to c; y=z; z=a; end; keep y;", "a > y"),
        ("do i=1 to c; y=a; if d then leave; y=b; end; keep y;", "a > y, b > y"),
        ("array p a b; do i=1 to 2; y=p{i}; if c then leave; y=d; end; keep y;", "a > y, b > y, d > y"),
        ("link sum; y=z; return; sum: z=a+b; return; keep y;", "a > y, b > y"),
        ("array p{2} a b; array q{*} y1-y2; do i=1 to dim(p); q{i}=p{i}; end; keep y1 y2;", "a > y1, b > y2"),
        ("array p a b; array q y1 y2; do over p; q=p; end; keep y:;", "a > y1, b > y2"),
        ("array p{2} a b; y=p{c}; keep y;", "a > y, b > y"),
        ("array p{2} _temporary_; p{1}=a; p{2}=b; y=p{2}; drop a--d x1-x3;", "b > y"),
        ("y=sum(of x1-x3); z=sum(x1-x3); keep y z;", "x1 > y, x2 > y, x3 > y, x1 > z, x3 > z"),
        ("y=mean(of x:); keep y;", "x1 > y, x2 > y, x3 > y"),
        ("call missing(a); substr(b, 1, 2)=c; keep a b;", "b > b, c > b"),
        ("data=a; set=b; end=c; keep data set end;", "a > data, b > set, c > end"),
        ("y=a<>b; z=c min d; keep y z;", "a > y, b > y, c > z, d > z"),
        ("y=put(a, yymmdd10.)||put(b, 8. -l); z=input(c, ?? best.); keep y z;", "a > y, b > y, c > z"),
        ("rename a=y; keep a;", "a > y"),
    ],
)
def test_where_a_variable_gets_its_value(estate, body, expected):
    run(estate, f"data s; length a b c d x1-x3 8; set i.x(keep=a b c d x1-x3); data o.t; set s; {body} run;")
    assert short(values(estate)) == edges(expected)
    assert codes(estate) == set()


@pytest.mark.parametrize("declaration", ["", "length a $20;", "retain k a b;"])
def test_a_variable_that_is_declared_first_still_comes_from_the_input(estate, declaration):
    assert short(values(run(estate, f"data o.t(keep=a); {declaration} set i.x; a=upcase(a); run;"))) == {"a > a"}


def test_options_apply_in_the_order_of_sas(estate):
    heading = "data o.t(where=(d > 1) rename=(c=d) keep=c);"
    run(estate, f"{heading} set i.x(where=(b > 0) rename=(a=b) keep=a); rename b=c; run;")
    assert estate.columns() == {"i.x.a > o.t.d": "identity", "i.x.a > o.t": "filter"}


def test_conditions_and_filters_are_indirect(estate):
    run(estate, "data o.t(keep=y); set i.x; by g; where net > 1; if f; if first.g then y=a; else y=0; run;")
    assert estate.columns() == {
        "i.x.a > o.t.y": "identity",
        "i.x.g > o.t.y": "conditional",
        "i.x.g > o.t": "sort",
        "i.x.f > o.t": "filter",
        "i.x.net > o.t": "filter",
    }


@pytest.mark.parametrize("statement", ["merge", "update"])
def test_a_shared_column_comes_from_each_input(estate, statement):
    run(estate, f"data o.t; {statement} i.p(keep=k v in=found) i.q(keep=k v w); by k; drop k; run;")
    assert values(estate) == edges("i.p.v > o.t.v, i.q.v > o.t.v, i.q.w > o.t.w")
    assert estate.columns()["i.q.k > o.t"] == "join"


def test_output_routes_values_as_they_stand(estate):
    run(estate, "data o.p o.q; set i.x; y=a; output o.p; y=b; output o.q; keep y; run;")
    assert values(estate) == edges("i.x.a > o.p.y, i.x.b > o.q.y")


def test_modify_adds_no_column(estate):
    change = "data m; set i.t(keep=k new); modify m key=k; v=new; replace; run;"
    run(estate, f"data m; set i.m(keep=k v); run; {change} data o.t; set m; run;")
    assert values(estate) == edges("i.m.k > o.t.k, i.t.k > o.t.k, i.m.v > o.t.v, i.t.new > o.t.v")


def test_a_hash_lookup_gives_its_data_and_is_chosen_by_its_key(estate):
    run(
        estate,
        """data o.t(keep=v); length k v 8;
        if _n_=1 then do;
          declare hash h(dataset: "i.d(rename=(z=v))"); h.defineKey('k'); h.defineData('v'); h.defineDone();
        end;
        set i.x(keep=j); rc=h.find(key: j); run;""",
    )
    assert values(estate) == {"i.d.z > o.t.v"}
    assert estate.columns()["i.x.j > o.t.v"] == estate.columns()["i.d.k > o.t.v"] == "conditional"


def test_a_hash_can_be_written_out(estate):
    declaration = "if _n_=1 then do; dcl hash h(); h.definekey('k'); h.definedata('v'); h.definedone(); end;"
    run(estate, f"data _null_; {declaration} set i.x end=e; h.add(); if e then h.output(dataset: 'o.t'); run;")
    assert values(estate) == {"i.x.v > o.t.v"}


def test_files_are_read_and_written(estate):
    reading = "filename f '/in/a.txt'; data t; infile f; input @1 id $3. amount comma8. (p q) (2. +1); run;"
    run(estate, f"{reading} data _null_; set t; file '/out/b.txt'; put id q 8.2; file log; put amount; run;")
    assert values(estate) == edges("/in/a.txt.id > /out/b.txt.id, /in/a.txt.q > /out/b.txt.q")


def test_a_scratch_file_is_followed_under_other_field_names(estate):
    run(estate, "filename f temp; data _null_; set i.x; file f; put a; run; data o.t; infile f; input b; run;")
    assert (values(estate), codes(estate)) == ({"i.x.a > o.t.b"}, set())


def test_an_end_flag_is_no_column_even_above_its_statement(estate):
    run(estate, "data o.t(keep=a); do until(done); set i.x end=done; output; end; run;")
    assert estate.columns() == {"i.x.a > o.t.a": "identity"}


def test_what_ends_a_search_decides_its_index(estate):
    run(estate, "data o.t(keep=i); set i.x; do i=1 to 9; if a=i then leave; end; run;")
    assert estate.columns()["i.x.a > o.t.i"] == "conditional"


def test_a_name_may_have_a_combining_accent(estate):
    assert short(values(run(estate, "data o.t(keep=y); set i.x; y=e\u0301te; run;"))) == {"e\u0301te > y"}


def test_a_cancelled_step_does_nothing(estate):
    assert tables(run(estate, "data o.a; set i.x; run cancel; data o.b; set i.x; run;")) == {"i.x > o.b"}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("data o.t; set i.x; where a; where b;", "x.b"),
        ("data o.t; set i.x; where a; where also b;", "x.a x.b"),
        ("data o.t; set i.x; where a; %if &u %then where b;;", "x.a x.b"),
        ("data o.t; set i.x; where a; set i.y; where b;", "x.a y.b"),
        ("proc sort data=i.x out=o.t; where a; where b;", "x.b"),
    ],
)
def test_a_second_where_replaces_the_first(estate, code, expected):
    filters = {edge for edge, effects in run(estate, f"{code} run;").columns().items() if "filter" in effects}
    assert filters == {f"i.{each} > o.t" for each in expected.split()}
