"""A table that many statements read and change costs in proportion to them, and gives the same answers."""

import random

import pytest

import lineage_core
from lineage_core import services
from lineage_core.graph import Grain, Node, revisits
from lineage_core.graph.column_order import OrderedUses
from lineage_core.linking.flow_walk import FlowWalk
from lineage_core.model import Boundary, Direction
from lineage_core.model.flow import ProgramPosition, Use
from lineage_core.store.records import ColumnUse

SETTINGS = 'dialect = "postgres"\n[sensitive]\ntags = { pii = ["s*.a"] }\nmasking = ["md5"]\n'
TABLES = "CREATE TABLE hub (a int, b int, c int);\nCREATE TABLE log (a int);\n"
REPORT = "CREATE VIEW report AS SELECT sum(hub.a) AS total FROM hub, log WHERE hub.b = log.a;\n"
STATEMENTS = {
    "insert": "INSERT INTO hub (a, b, c) SELECT a, b + 1, 0 FROM s{n};",
    "update": "UPDATE hub SET a = hub.a + s.a, b = 1 FROM s{n} s WHERE s.b = hub.b;",
    "merge": "MERGE INTO hub USING s{n} s ON s.b = hub.b WHEN MATCHED THEN UPDATE SET a = hub.a + s.a"
    " WHEN NOT MATCHED THEN INSERT (a, b) VALUES (s.a, s.b);",
    "delete": "DELETE FROM hub WHERE b IN (SELECT b FROM s{n});",
    "overwrite": "UPDATE hub SET a = md5(a);",
    "copy out": "INSERT INTO log SELECT a FROM hub WHERE c = {n};",
    "query": "SELECT a FROM hub;",
    "truncate": "TRUNCATE hub;",
    "temporary": "CREATE TEMP TABLE t{n} AS SELECT * FROM hub; INSERT INTO hub SELECT b, a, c FROM t{n};",
}


def together(first, second):
    return bool(first and second and (first.program, first.routine) == (second.program, second.routine))


def reaches(write, read):
    if together(write, read):
        if write.ordinal < read.ordinal and write.epoch == read.epoch:
            return True
        if not read.unordered:
            return False
    return (write is None or write.exposed) and (read is None or read.exposed)


def sees(write, read, overwrites):
    """The rule for one write and one read. None stands for one in some other routine."""
    between = [use.program_position for use in overwrites if reaches(use.program_position, read)]
    is_hidden = any(write.ordinal < at.ordinal if together(write, at) else together(at, read) for at in between)
    return reaches(write, read) and (not is_hidden or bool(read and read.unordered))


def some_uses(rng, kinds):
    def position():
        flags = rng.random() < 0.2, rng.randrange(2), rng.random() < 0.7
        return ProgramPosition(rng.choice("pq"), rng.choice("  r"), rng.randrange(6), *flags)

    uses = [ColumnUse(number, "a", rng.choice(kinds), position()) for number in range(10)]
    return sorted(uses, key=lambda use: (use.program_position.program, use.program_position.ordinal))


def test_the_uses_that_a_version_meets_are_those_that_the_rule_gives_one_by_one():
    for seed in range(150):
        rng = random.Random(seed)
        writes, reads = some_uses(rng, [Use.ADD, Use.CHANGE, Use.OVERWRITE]), some_uses(rng, [Use.READ])
        overwrites = [use for use in writes if use.use is Use.OVERWRITE]
        of_writes, of_reads = OrderedUses(writes, overwrites), OrderedUses(reads, overwrites)
        for read in (None, *(use.program_position for use in reads)):
            found = [use for _, use in of_writes.numbered(of_writes.writes_seen_by(read))]
            assert found == [use for use in writes if sees(use.program_position, read, overwrites)], seed
        for write in (None, *(use.program_position for use in writes)):
            found = [use for _, use in of_reads.numbered(of_reads.reads_seeing(write))]
            assert found == [use for use in reads if sees(write, use.program_position, overwrites)], seed


def summary(answer):
    """Which version closes a cycle depends on the order of the search, so that mark is left out."""
    results = {
        reached.node.subject: (
            (reached.distance, reached.certainty, reached.routes, set(reached.proofs), bool(reached.writers)),
            None if reached.boundary is Boundary.CYCLE else reached.boundary,
        )
        for reached in answer.results
    }
    steps = {(s.source.subject, s.target.subject, proof) for s in answer.steps for proof in s.hop.proofs}
    return results, steps, answer.complete


def answers(estate):
    views = [{"follow_writers": True}, {}, {"follow_writers": True, "simplified": True, "scopes": True}]
    views.append({"follow_writers": frozenset(["f0.sql", "f1.sql"]), "effects": ["identity", "transformation"]})
    found = [summary(estate.answer("report.total", **view)) for view in views]
    found += [summary(estate.answer(name, "downstream")) for name in ("hub.a", "s0.b")]
    with estate.open() as store:
        rows = Node(services.find(store, "report").asset, Grain.ROWS)
        found.append(summary(services.answer(store, rows, Direction.UPSTREAM, services.View(follow_writers=True))))
        routes = services.route(store, services.find(store, "s0.a"), services.find(store, "report.total"), max_routes=3)
        found.append((len(routes.routes), routes.more, [len(route) for route in routes.routes[:1]]))
    project = lineage_core.open(estate.store)
    tree = project.tree("report.total", follow_writers=True, max_nodes=30).root
    found.append([(row.label, row.boundary) for row in tree.walk()])
    found.append(sorted((item.label, item.distance, item.how) for item in project.sensitive().tags["pii"].places))
    return found


@pytest.mark.parametrize("seed", range(12))
def test_following_each_statement_once_gives_the_same_answers(estate, monkeypatch, seed):
    rng, files = random.Random(seed), {"lineage.toml": SETTINGS, "tables.sql": TABLES + REPORT}
    for number in range(rng.choice([1, 3, 4])):
        statements = [STATEMENTS["insert"], *rng.choices(list(STATEMENTS.values()), k=rng.randint(2, 7))]
        files[f"f{number}.sql"] = "\n".join(text.format(n=n and number * 10 + n) for n, text in enumerate(statements))
    estate.write(files).analyze(jobs=0)
    monkeypatch.setattr(revisits, "USES_IN_FULL", 10**9)
    the_long_way = answers(estate)
    monkeypatch.setattr(revisits, "USES_IN_FULL", 0)
    for short, long in zip(answers(estate), the_long_way, strict=True):
        assert short == long


def test_a_last_row_of_a_tree_is_no_terminal_while_it_decides_rows(estate):
    loads = {f"f{n}.sql": "INSERT INTO hub (a) SELECT a FROM s;\nSELECT b FROM hub;" for n in range(3)}
    filters = "".join(f"INSERT INTO log SELECT 1 FROM hub WHERE a = {n};\n" for n in range(revisits.USES_IN_FULL))
    estate.write(loads | {"tables.sql": TABLES, "filters.sql": filters}).analyze(dialect="postgres", jobs=0)
    tree = lineage_core.open(estate.store).tree("s.a", direction="downstream", depth=1, effects=["identity"])
    assert [row.boundary for row in tree.root.children] == [Boundary.LIMIT] * 3


@pytest.mark.parametrize("change", ["update", "merge", "delete", "overwrite", "copy out"])
@pytest.mark.parametrize("in_one_file", [False, True])
def test_twice_the_statements_are_twice_the_work(estate, monkeypatch, change, in_one_file):
    looked_into, entries = [], FlowWalk.entries
    monkeypatch.setattr(FlowWalk, "entries", lambda *arguments: looked_into.append(1) or entries(*arguments))
    monkeypatch.setattr(revisits, "USES_IN_FULL", 0)
    work = []
    for count in (15, 30):
        loads = [f"{STATEMENTS['insert']}\n{STATEMENTS[change]}\n".format(n=n) for n in range(count)]
        files = {"all.sql": "".join(loads)} if in_one_file else {f"f{n}.sql": text for n, text in enumerate(loads)}
        estate.write(files | {"lineage.toml": SETTINGS, "tables.sql": TABLES + REPORT}).analyze(jobs=0)
        project = lineage_core.open(estate.store)
        looked_into.clear()
        project.impact("report.total", direction="upstream")
        project.impact("report", direction="upstream")
        project.impact("s0.a")
        project.sensitive()
        work.append(len(looked_into))
    assert work[1] <= 2.2 * work[0]
