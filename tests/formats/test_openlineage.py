import json
import re
import shutil
import xml.etree.ElementTree as ET

import pytest

from lineage_core import services
from lineage_core.formats import json_text
from lineage_core.readers import Entry, SourceFile
from lineage_core.readers.openlineage.events import events_in
from tests.cases import sql_scripts
from tests.formats.openlineage_events import as_lines, dataset, event, gaps_of
from tests.support import SAMPLES, Estate, run_cli, sample

EVENTS = [json.loads(line) for line in (SAMPLES / "openlineage/events.ndjson").read_text().splitlines()]
EDGES = {
    "shop.public.orders > analytics.orders_enriched",
    "shop.public.customers > analytics.orders_enriched",
    "analytics.orders_enriched > shop.mart.revenue",
    "shop.mart.revenue > /data/exports/revenue.csv",
}


@pytest.mark.parametrize(
    "files",
    [
        as_lines(EVENTS[::-1]),
        {"all.json": json.dumps(EVENTS, indent=2)},
        {f"event-{number}.json": json.dumps(each, indent=1) for number, each in enumerate(EVENTS)},
    ],
    ids=["lines", "array", "files"],
)
def test_runs_merge_and_symlinks_join(estate, files):
    estate.write(files).analyze()
    assert (estate.tables(), estate.diagnostics()) == (EDGES, [])
    assert estate.answer("warehouse/orders_enriched").start.node.label == "analytics.orders_enriched"


@pytest.mark.parametrize("file", ["events.ndjson", "dbt_run.ndjson"])
def test_column_edges_are_those_stated(estate, file):
    shutil.copy(SAMPLES / "openlineage" / file, estate.folder)
    estate.analyze()
    stated = sample("openlineage/expected.json")["files"][file]

    def column(end):
        return ".".join(filter(None, end[1:])).replace("warehouse/", "analytics.")

    assert {edge: set(effects.split()) for edge, effects in estate.columns().items()} == {
        f"{column(source)} > {column(target)}": {step.partition("/")[2].lower() for step in steps} or {"transformation"}
        for source, target, steps in stated["column_edges"] + stated["dataset_wide_column_edges"]
    }
    assert estate.tables() >= {
        f"{column(read)} > {column(written)}"
        for job, read in stated["reads"]
        for its_job, written in stated["writes"]
        if job == its_job
    }


def test_the_latest_completed_run_stands(estate):
    runs = [
        event("1", "COMPLETE", 1, ["old"], ["t"]),
        event("2", "START", 2, ["new"]),
        event("2", "COMPLETE", 3, [], ["t"]),
    ]
    estate.write(
        as_lines([*runs, event("3", "FAIL", 4, ["broken"], ["t"]), event("4", "START", 5, ["next"], ["t"])])
    ).analyze()
    assert (estate.tables(), len(estate.graph()["assets"])) == ({"new > t"}, 2)


def test_a_job_that_never_completed_is_shown_as_a_doubt(estate):
    estate.write(as_lines([event("1", "START", 1, ["s"], ["t"])])).analyze()
    assert estate.answer("t").sentence == "comes from 1 table, 1 step deep; 1 gap"


def test_the_sql_gives_columns_where_no_facet_does(estate):
    sql = {"query": "INSERT INTO t (x) SELECT a FROM s WHERE b > 0"}
    estate.write(as_lines([event("1", "COMPLETE", 1, ["d.s"], ["d.t"], sql=sql)])).analyze()
    assert estate.columns() == {"d.s.a > d.t.x": "identity", "d.s.b > d.t": "filter"}


def test_a_damaged_event_is_named_and_the_rest_loads(estate):
    lines = as_lines(EVENTS)["events.jsonl"].splitlines()
    estate.write({"events.jsonl": "\n".join(["// a note", lines[0], lines[2][:80], '{"eventTime": 3}', *lines[1:]])})
    estate.analyze()
    assert estate.tables() == EDGES
    assert estate.diagnostics() == [("damaged-record", "events.jsonl", line) for line in (1, 3, 4)]


def test_half_a_character_in_one_event_is_spelt_out(estate):
    estate.write(as_lines([*EVENTS, event("1", "COMPLETE", 1, ["s"], ["t\ud83d"])])).analyze()
    assert (estate.tables(), estate.diagnostics()) == (EDGES | {"s > t\\ud83d"}, [])


def without_last_slashes(edges):
    """OpenLineage's name for a folder has no last slash, and it is one asset with or without."""
    if isinstance(edges, set):
        return {LAST_SLASH.sub("", edge) for edge in edges}
    return {LAST_SLASH.sub("", edge): effects for edge, effects in edges.items()}


LAST_SLASH = re.compile(r"(?<=\w)/(?=[. ]|$)")
NEVER_LEFT_OUT = ("LOCATION 's3", 'TABLE "Orders"', "TABLE d.Orders")
SAMPLED = [*sql_scripts(one_in=7), *(case for case in sql_scripts() if any(text in case[1] for text in NEVER_LEFT_OUT))]


@pytest.mark.parametrize(("dialect", "script"), SAMPLED, ids=lambda text: text[:20])
def test_an_export_reads_back_with_the_same_edges(estate, tmp_path, dialect, script):
    with estate.sql(script, dialect).open() as store:
        events = services.export(store, "openlineage")
    again = Estate(tmp_path / "again").write({"events.jsonl": events.encode()})
    again.analyze()
    assert again.tables() == without_last_slashes(estate.tables())
    # What only a star picks up is no dependency, so it is not exported.
    assert again.columns(simplified=False) == without_last_slashes(estate.columns(simplified=False, star_only=False))


def test_names_stay_text_in_graphml_and_mermaid(estate):
    with estate.sql('CREATE TABLE "a""]-->x<b>" AS SELECT c FROM "s&t";').open() as store:
        graphml, mermaid = (services.export(store, name) for name in ("graphml", "mermaid"))
    (edge,) = ET.fromstring(graphml.encode()).iterfind(".//{*}edge")
    assert edge.get("source") == "s&t"
    assert mermaid.startswith('flowchart LR\n  n1["a#34;#93;--#62;x#60;b#62;"]\n  n2["s#38;t"]\n  n2 --> n1\n  %% ')


def with_columns(found, **fields):
    for output in found["outputs"]:
        output["facets"] = {"columnLineage": {"fields": fields.get(output["name"], {})}}
    return found


def copy_of(table):
    return {"c": {"inputFields": [{"namespace": "db", "name": table, "field": "c"}]}}


def inferred_by_edge(estate):
    return {f"{e['source']} > {e['target']}".replace("db.", ""): e["inferred"] for e in estate.graph()["edges"]}


def test_pairs_that_no_column_facet_supports_are_inferred(estate):
    found = with_columns(event("1", "COMPLETE", 1, "ab", "xy"), x=copy_of("a"), y=copy_of("b"))
    estate.write(as_lines([found])).analyze()
    assert inferred_by_edge(estate) == {"a > x": False, "b > y": False, "a > y": True, "b > x": True}
    assert [each.node.label for each in estate.answer("x.c").results if each.node.column] == ["a.c"]


@pytest.mark.parametrize(
    ("inputs", "outputs", "inferred"), [("ab", "x", False), ("a", "xy", False), ("ab", "xy", True)]
)
def test_bare_lists_only_suggest_pairs_when_both_are_long(estate, inputs, outputs, inferred):
    estate.write(as_lines([event("1", "COMPLETE", 1, inputs, outputs)])).analyze()
    assert inferred_by_edge(estate) == {f"{read} > {written}": inferred for read in inputs for written in outputs}


def test_the_sql_says_which_input_feeds_which_output(estate):
    sql = {"query": "INSERT INTO x (c) SELECT c FROM a; INSERT INTO y (c) SELECT c FROM b"}
    estate.write(as_lines([event("1", "COMPLETE", 1, "abe", "xy", sql=sql)])).analyze()
    assert inferred_by_edge(estate) == {"a > x": False, "b > y": False, "e > x": True, "e > y": True}


@pytest.mark.parametrize(("inputs", "outputs"), [("", ""), ("a", ""), ("", "x")])
def test_the_sql_stands_in_for_missing_datasets(estate, inputs, outputs):
    sql = {"query": "CREATE TEMP TABLE t AS SELECT c FROM a; INSERT INTO x (c) SELECT c FROM t"}
    estate.write(as_lines([event("1", "COMPLETE", 1, inputs, outputs, sql=sql)])).analyze()
    assert (estate.tables(simplified=True), estate.columns()) == ({"a > x"}, {"a.c > x.c": "identity"})


def test_unreadable_sql_with_no_datasets_is_a_warning(estate):
    estate.write(as_lines([event("1", "COMPLETE", 1, sql={"query": "INSERT INTO x SELECT FROM FROM"})])).analyze()
    assert [each["severity"] for each in estate.graph()["diagnostics"]] == ["warning"]


def test_a_run_that_erases_an_outputs_lineage_is_a_gap(estate):
    later = [event(str(minute), "COMPLETE", minute, "", "x") for minute in (2, 3)]
    estate.write(as_lines([event("1", "COMPLETE", 1, "a", "x"), *later])).analyze()
    assert (estate.tables(), estate.diagnostics()) == (set(), [("empty-run", "events.jsonl", 3)])
    assert [gap.code for gap in estate.answer("x").gaps] == ["empty-run"]


@pytest.mark.parametrize(("namespace", "name"), [("s3a://b", "w/x"), ("s3n://b/", "/w/x/"), ("s3", "s3a://b/w/x")])
def test_spellings_of_one_object_meet(estate, namespace, name):
    writer = event("1", "COMPLETE", 1, "a") | {"outputs": [{"namespace": "s3://b", "name": "/w/x"}]}
    reader = event("2", "COMPLETE", 2, "", "y") | {"inputs": [{"namespace": namespace, "name": name}]}
    estate.write(as_lines([writer, reader | {"job": {"namespace": "n", "name": "other"}}])).analyze()
    assert estate.tables() == {"a > s3://b/w/x", "s3://b/w/x > y"}


def test_an_empty_column_facet_means_unknown(estate):
    answers = []
    for found in (event("1", "COMPLETE", 1, "a", "x"), with_columns(event("1", "COMPLETE", 1, "a", "x"))):
        found["outputs"][0].setdefault("facets", {})["schema"] = {"fields": [{"name": "c"}]}
        estate.write(as_lines([found])).analyze()
        answers.append([(each.node.label, each.certainty) for each in estate.answer("x.c").results])
    assert answers[0] == answers[1] != []


@pytest.mark.parametrize(("case_sensitive", "columns"), [("false", {"a.c > x.c"}), ("true", set())])
def test_the_sql_is_matched_by_case_if_case_counts(estate, case_sensitive, columns):
    found = event("1", "COMPLETE", 1, "a", "x", sql={"query": 'INSERT INTO x (c) SELECT c FROM "A"'})
    estate.write(as_lines([found]) | {"lineage.toml": f"case_sensitive = {case_sensitive}"}).analyze()
    assert estate.columns().keys() == columns


def test_a_json_error_does_not_count_the_lines_before_it():
    """If `json` stops asking the text to count them, a file of damaged events takes quadratic time."""
    lines = []
    for kind in (str, json_text._Uncounted):
        with pytest.raises(json.JSONDecodeError) as caught:
            json.JSONDecoder().raw_decode(kind("\n\n{x"), 2)
        lines.append(caught.value.lineno)
    assert lines == [3, 1]


OTHER_JOB = event("9", "COMPLETE", 1, "p", "q") | {"job": {"namespace": "n", "name": "other"}}


@pytest.mark.parametrize(
    ("record", "concerned"),
    [
        ("INFO starting", ""),
        (json.dumps(event("2", "COMPLETE", 2, "p", "z") | {"eventTime": "soon"}), "p"),
        (json.dumps(event("9", "COMPLETE", 2, "", "z") | {"eventTime": "soon"}), "pq"),
        (json.dumps(event("2", "COMPLETE", 2, "p", "z"))[:90], "apqx"),
    ],
    ids=["a line of a log", "names a table", "belongs to a run", "torn"],
)
def test_a_damaged_record_is_a_gap_for_what_it_could_concern(estate, record, concerned):
    lines = as_lines([event("1", "COMPLETE", 1, "a", "x"), OTHER_JOB])["events.jsonl"]
    estate.write({"events.jsonl": f"{lines}{record}\n"}).analyze()
    found = {name: gaps_of(estate, name, "upstream" if name in "ap" else "downstream") for name in "apqx"}
    assert found == {name: [("damaged-record", 3)] if name in concerned else [] for name in "apqx"}


def test_a_dataset_with_no_namespace_is_a_gap(estate):
    found = event("1", "COMPLETE", 1, "a", "x")
    found["inputs"].append({"name": "q"})
    estate.write(as_lines([found, OTHER_JOB])).analyze()
    assert gaps_of(estate, "x", "upstream") == gaps_of(estate, "q", "downstream") == [("damaged-record", 1)]
    assert gaps_of(estate, "p", "upstream") == []


def test_a_run_that_has_only_started_may_yet_write_from_its_inputs(estate):
    estate.write(as_lines([event("1", "START", 1, "a")])).analyze()
    assert gaps_of(estate, "a", "downstream") == [("incomplete-run", 1)]


def test_an_erased_run_that_had_only_sql_is_a_gap_for_the_tables_in_it(estate):
    earlier = event("1", "COMPLETE", 1, sql={"query": "INSERT INTO z\nSELECT c FROM\nq"})
    estate.write(as_lines([earlier, event("2", "COMPLETE", 2, "", "z"), OTHER_JOB])).analyze()
    assert (gaps_of(estate, "q", "downstream"), gaps_of(estate, "p", "upstream")) == ([("empty-run", 2)], [])


@pytest.mark.parametrize(("inputs", "gaps"), [("a", []), ("aq", [("later-run", 2)])])
def test_a_later_run_with_another_input_is_a_gap(estate, inputs, gaps):
    runs = [event("1", "COMPLETE", 1, "a", "x"), event("2", "FAIL", 2, inputs, "x"), OTHER_JOB]
    estate.write(as_lines(runs)).analyze()
    assert gaps_of(estate, "x", "upstream") == gaps_of(estate, "q", "downstream") == gaps


def test_a_table_that_only_the_sql_names_is_a_gap(estate):
    found = event("1", "COMPLETE", 1, "a", "x", sql={"query": "INSERT INTO x (c) SELECT a.c FROM a, q"})
    estate.write(as_lines([found, OTHER_JOB])).analyze()
    assert gaps_of(estate, "x", "upstream") == gaps_of(estate, "q", "downstream") == [("unlisted-input", 1)]


@pytest.mark.parametrize("indent", [None, 2])
def test_only_what_proves_the_hop_is_quoted(estate, capsys, indent):
    private = {"environment": {"LAUNCH": "violet-otter"}}
    found = with_columns(event("1", "COMPLETE", 1, "a", "x", **private), x=copy_of("a"))
    found["run"]["facets"] = found["inputs"][0]["facets"] = private
    found["outputs"][0]["facets"] |= private
    estate.write({"event.json": json.dumps(found, indent=indent)}).analyze()
    with estate.open() as store:
        (edge,) = store.edges()
    assert (edge.evidence.start_line, edge.evidence.end_line) == (1, json.dumps(found, indent=indent).count("\n") + 1)
    assert json.loads(edge.code) == {
        "eventTime": "2026-01-01T00:01:00Z",
        "eventType": "COMPLETE",
        "run": {"runId": "1"},
        "job": {"namespace": "n", "name": "job"},
        "inputs": [{"namespace": "db", "name": "a"}],
        "outputs": [{"namespace": "db", "name": "x", "facets": {"columnLineage": {"fields": copy_of("a")}}}],
    }
    for command in ("report x", "report x.c", "route a x", "paths x", "export --format ldf --around x"):
        outcome = run_cli(capsys, *command.split(), "--in", estate.store)
        assert (outcome.code, "violet-otter" in outcome.out) == (0, False), command


def test_events_share_what_they_repeat_and_nothing_else():
    def run(number, rows, flag):
        output = dataset("b", schema={"fields": [{"name": "x", "flag": flag}]}) | {"outputFacets": {"rows": rows}}
        return event(str(number), "COMPLETE", number, ["a"], [output])

    written = [run(1, 5, 1), run(2, 5, 1), run(3, 6, 1), run(4, 5, True), run(5, 5, 1.0)]
    file = SourceFile(Entry("e", "", "e", "openlineage"), as_lines(written)["events.jsonl"].encode())
    events = list(events_in(file, []))
    assert [json.dumps(found.fields) for found in events] == list(map(json.dumps, written))
    assert [found.subject == events[0].subject for found in events] == [True, True, False, False, False]
    assert events[2].fields["outputs"][0]["facets"] is events[0].fields["outputs"][0]["facets"]


def test_every_event_that_repeats_a_nameless_dataset_is_reported(estate):
    inputs = [["a"], ["a", {"name": "lost"}], ["a"], ["a", {"name": "lost"}]]
    estate.write(as_lines([event(str(n), "COMPLETE", n, given, ["b"]) for n, given in enumerate(inputs)])).analyze()
    assert [line for code, _, line in estate.diagnostics() if code == "damaged-record"] == [2, 4]
