"""Wide tables are linked and stored by shortcuts, which must give what the long way gives."""

import random
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from msgspec.structs import replace

from lineage_core.linking import bystanders, resolver
from lineage_core.model.flow import Use
from lineage_core.store import layout_rows
from lineage_core.store.packing import unpacked
from tests.support import Estate

NAMES = [f"{start}{number}" for start in ("Amt", "code", "DAY_") for number in range(12)]

SAS_STEPS = [
    "data {new};\n set {one};\n {fresh} = {a} + {b};\nrun;",
    "data {new};\n set {one}(drop={a} rename=({b}={fresh}));\n if {c} > 0;\nrun;",
    "data {new};\n retain {a} {b};\n set {one} {other};\nrun;",
    "data {new};\n merge {one} raw.unknown;\n by {a};\nrun;",
    "data {new};\n merge {one}(in=x) {other}(keep={a} {b});\n by {a};\nrun;",
    "data {new};\n set {one};\n {fresh} = {a};\n set {other};\nrun;",
    "data {new}(drop=code1:) {new}b(keep=Amt:);\n set {one};\nrun;",
    "data {new};\n set {one};\n {fresh} = sum(of {a}--{b});\nrun;",
    "data {new};\n set {one};\n {fresh} = sum(of _numeric_);\nrun;",
    "data {new};\n set {one};\n {fresh} = cats(of _all_);\nrun;",
    "data {new};\n set {one};\n array n Amt:;\n do over n; n = n * 2; end;\nrun;",
    "data {new} mart.{new};\n set {one};\n if {a} then output {new};\n else output mart.{new};\nrun;",
    "proc sort data={one} out={new} nodup;\n by {a};\nrun;",
    "proc sort data={one} out={new};\n by {a};\nrun;\nproc print data={new};\nrun;",
    "data {new};\n set {one};\nrun;\nproc append base={new} data={other} force;\nrun;",
    "proc transpose data={one} out={new}t prefix=code;\n by {a};\nrun;\ndata {new};\n merge {one} {new}t;\nrun;",
    "proc sql;\n create table {new} as\n select distinct x.*, y.{a} as {fresh}\n from {one} x, {other} y;\nquit;",
    "proc sql;\n create table {new} as\n select * from {one} x\n join {other} y on x.{a} = y.{b};\nquit;",
    "%if &unknown %then %do;\ndata {new};\n set {one};\nrun;\n%end;",
]
QUERIES = [
    "SELECT *,\n {a} + {b} AS {fresh}\nFROM {one}",
    "SELECT * EXCLUDE ({a})\n REPLACE ({b} * 2 AS {b})\nFROM {one} WHERE {c} > 0",
    "WITH c AS (SELECT * FROM {one})\nSELECT x.*, c.{a} AS {fresh}\nFROM {other} x, c",
    "SELECT *\nFROM {one}\nJOIN {other} USING ({a})",
    "SELECT *\nFROM {one}\nNATURAL JOIN {other}",
    "SELECT *\nFROM {one}\nJOIN raw.unknown u ON u.id = {a}",
    "SELECT * FROM {one}\nUNION ALL\nSELECT * FROM {other}",
    "SELECT * FROM {one}\nUNION ALL BY NAME\nSELECT * FROM {other}",
    "SELECT DISTINCT *\nFROM {one}\nORDER BY 5",
    "SELECT *,\n hash(x) AS {fresh}\nFROM {one} x",
    "SELECT *\nFROM {one}\nWHERE EXISTS (SELECT * FROM {other} o WHERE o.{a} = 1)",
    "SELECT COLUMNS('code.*'), {a}\nFROM {one}",
]


def filled(templates, chance):
    """Each template in turn makes a table from earlier ones."""
    for number, template in enumerate(chance.sample(templates, len(templates)), 1):
        one, other = (f"t{chance.choice([0, chance.randrange(number)])}" for _ in range(2))
        a, b, c = chance.sample(NAMES, 3)
        yield template.format(new=f"t{number}", one=one, other=other, fresh=f"new{number}", a=a, b=b, c=c)


def wide_files(seed):
    chance = random.Random(seed)
    keep = f"keep {' '.join(NAMES)};" if seed % 2 else ""
    start = f"data t0;\n length {' '.join(NAMES[:20])} 8 {' '.join(NAMES[20:])} $9;\n set raw.start;\n {keep}\nrun;"
    table = f"CREATE TABLE t0 ({', '.join(f'{name} int' for name in NAMES)});"
    makers = [f"CREATE {chance.choice(['TEMP', ''])} TABLE {{new}} AS\n{query};" for query in QUERIES]
    return {
        "job.sas": "\n".join([start, *filled(SAS_STEPS, chance)]),
        "script.sql": "\n".join([table, *filled(makers, chance)]),
        "lineage.toml": 'dialect = "duckdb"',
    }


def contents_of(flow):
    """A flow, whatever the order of its slots and links."""
    links = [
        Counter((flow.slots[link.source], flow.slots[link.target], replace(link, source=0, target=0)) for link in links)
        for links in (flow.links, flow.unlikely_links)
    ]
    star_only = Counter((taken.column, *(flow.slots[rows] for rows in taken.rows)) for taken in flow.star_only)
    return flow.relations, flow.spans, Counter(flow.slots), links, star_only


def facts_of(estate):
    graph = estate.graph()
    with estate.open() as store:
        columns = store.columns
        assets = [store.assets.get(asset["id"]) for asset in graph["assets"]]
        keys = [store.fold(name) for name in NAMES[::5]]
        return {
            "graph": graph,
            "flows": [contents_of(columns.flow(operation)) for operation in columns.operations_with_flows()],
            "layouts": [columns.layout(asset) for asset in assets],
            "columns": [columns.of(asset) for asset in assets],
            "uses": [columns.uses(asset, None, Use) for asset in assets],
            "some uses": [columns.uses(asset, keys, [Use.READ, Use.ADD], 5) for asset in assets],
            "may use": [columns.may_use(asset, key) for asset in assets for key in keys],
            "catalog": (columns.count(), sorted(columns.distinct_keys()), columns.with_keys(keys)),
            "found": [columns.search(text) for text in ("amt1", "t3.code", "work.t2.", "t4 day")],
        }


@pytest.fixture
def take_the_long_way(monkeypatch):
    def take():
        monkeypatch.setattr(bystanders, "NARROWEST", 10**9)
        monkeypatch.setattr(layout_rows, "NARROWEST_SHARED", 10**9)

    return take


@pytest.mark.parametrize("seed", range(6))
def test_shortcuts_give_the_same_facts(tmp_path, take_the_long_way, seed):
    short, long = Estate(tmp_path).write(wide_files(seed)), Estate(tmp_path)
    long.store = tmp_path / "long.db"
    short.analyze()
    take_the_long_way()
    long.analyze()
    expected = facts_of(long)
    for kind, found in facts_of(short).items():
        assert found == expected[kind], kind


@pytest.mark.parametrize("seed", range(2))
def test_a_refresh_of_wide_tables_equals_a_cold_run(tmp_path, seed):
    refreshed, cold = Estate(tmp_path).write(wide_files(seed)), Estate(tmp_path)
    refreshed.write({"other.sas": wide_files(seed + 10)["job.sas"]}).analyze()
    refreshed.write({"job.sas": wide_files(seed + 20)["job.sas"]}).analyze()
    cold.store = tmp_path / "cold.db"
    cold.analyze()
    assert columns_by_id(refreshed) == columns_by_id(cold)


def columns_by_id(estate):
    """Rows are numbered differently after a refresh, so they are left out."""
    graph = estate.graph()
    with estate.open() as store:
        assets = [store.assets.get(asset["id"]) for asset in graph["assets"]]
        uses = [[replace(use, operation=0) for use in store.columns.uses(asset, None, Use)] for asset in assets]
        return graph["assets"], graph["column_edges"], uses, [store.columns.layout(asset) for asset in assets]


def chain(width):
    names = " ".join(f"v{number}" for number in range(width))
    steps = "".join(f"data t{n + 1}; set t{n}; x{n} = v{n} * 2; run;\n" for n in range(10))
    return {"job.sas": f"data t0; set raw.start(keep={names}); run;\n{steps}"}


def test_a_step_costs_the_resolver_the_same_however_wide_its_table(tmp_path, monkeypatch):
    sizes, finish = [], resolver.Resolver.finish

    def counted(*arguments):
        flow = finish(*arguments)
        sizes.append(len(flow.links))
        return flow

    monkeypatch.setattr(resolver.Resolver, "finish", counted)
    for width in (50, 500):
        estate = Estate(tmp_path / str(width)).write(chain(width))
        estate.analyze()
    assert sizes[1:11] == sizes[12:]
    assert estate.columns(simplified=False)["work.t9.v499 > work.t10.v499"] == "identity"


def test_columns_that_pass_through_temporary_tables_are_stored_once(estate):
    estate.write(chain(500)).analyze()
    with closing(sqlite3.connect(estate.store)) as database:
        (columns,) = database.execute("SELECT count(*) FROM columns").fetchone()
        (uses,) = database.execute("SELECT count(*) FROM column_uses").fetchone()
    # Those of raw.start and of the first temporary table, and a few for each step.
    assert columns < 2 * 500 + 60 and uses < 500 + 60
    with estate.open() as store:
        assert store.columns.count() == 12 * 500 + sum(range(11))


def test_the_text_of_a_generated_list_is_not_cached_for_each_of_its_names(estate):
    names = " ".join(f"v{number}" for number in range(500))
    estate.write({"job.sas": f"%let all = {names};\ndata mart.t;\n set raw.s;\n keep &all;\nrun;"}).analyze()
    with closing(sqlite3.connect(estate.store)) as database:
        (facts,) = database.execute("SELECT facts FROM parse_cache").fetchone()
    assert unpacked(facts).count(names.encode()) < 5
    edges = estate.graph()["column_edges"]
    assert [[proof["start_line"] for proof in edge["evidence"]] for edge in edges] == [[3, 4]] * 500
