import json
import random

import pytest

from lineage_core.formats.cosmos import LineageIndex, build_index
from lineage_core.formats.wend import Record
from lineage_core.model import InputError
from tests.support import SAMPLES, run_cli, sample

ANSWERS = sample("cosmos/expected.json")
OUTPUTS, SCANNED = SAMPLES / "cosmos/outputs", ANSWERS["scanned"][0]
SAVED = SAMPLES / "cosmos/index.json"


def as_scanned(text):
    return text.replace(str(OUTPUTS), SCANNED)


def within(found, expected):
    """More fields are fine."""
    if isinstance(expected, dict):
        return {key: within(found.get(key), value) for key, value in expected.items()}
    is_list = isinstance(expected, list) and len(found) == len(expected)
    return list(map(within, found, expected)) if is_list else found


def sidecar(stage, name, sha256, source=None):
    fields = {f"{stage}_id": name, "output": {"sha256": sha256, "path": f"/v/{name}.mp4"}}
    return {f"{name}.mp4.cosmos_{stage}.v1.json": json.dumps(fields | {"source": {"sha256": source}})}


def test_the_index_is_byte_for_byte_cosmoss(tmp_path):
    assert as_scanned(build_index(OUTPUTS).write(tmp_path / "i.json").read_text()) == SAVED.read_text()


@pytest.mark.parametrize("index", [build_index(OUTPUTS), LineageIndex.load(SAVED)], ids=["built", "loaded"])
def test_queries(index):
    for sha256, expected in ANSWERS["queries"].items():
        for query in ("upstream", "downstream", "chain"):
            assert [node.sha256 for node in getattr(index, query)(sha256)] == expected[query]
        assert within(index.tree(sha256), expected["tree"]) == expected["tree"]


@pytest.mark.parametrize("case", ANSWERS["cli"], ids=lambda case: " ".join(case["args"][1:])[:60])
@pytest.mark.parametrize("source", [OUTPUTS, SAVED], ids=["sidecars", "index"])
def test_the_commands_are_a_drop_in(capsys, case, source):
    place = OUTPUTS if "build" in case["args"] else source
    outcome = run_cli(capsys, *(str(place) if word == SCANNED else word for word in case["args"][1:]))
    expected = case["stdout"]
    assert outcome.code == case["exit_code"]
    if isinstance(expected, dict):
        expected = expected | {"command": expected["command"].removeprefix("cosmos ")}
        assert within(json.loads(as_scanned(outcome.out)), expected) == expected
    elif "--plain" in case["args"] or not expected:
        assert outcome.out == expected


@pytest.mark.parametrize("seed", range(3))
def test_any_index_answers_alike_once_saved_and_in_the_graph(estate, tmp_path, seed):
    chance = random.Random(seed)
    for number in range(30):
        stage, source = chance.choice(["clip", "view", "optimized"]), f"{chance.randrange(35):02}"
        estate.write(sidecar(stage, f"vidéo {number}", f"{number:02}", source))
    built = build_index(estate.folder)
    saved = built.write(tmp_path / "index.json")
    loaded = LineageIndex.load(saved)
    assert loaded.to_dict() == built.to_dict()
    assert [loaded.chain(each) for each in built.nodes] == [built.chain(each) for each in built.nodes]
    for place in (estate.folder, saved):
        estate.folder = place
        estate.analyze()
        edges = {(edge["source"], edge["target"]) for edge in estate.graph()["edges"]}
        assert edges == {(f"sha256:{edge.source}", f"sha256:{edge.target}") for edge in built.edges}


def test_a_self_edge_ends_and_the_last_sidecar_wins(estate, capsys):
    estate.write(
        sidecar("clip", "c", "aa") | sidecar("optimized", "one", "bb", "aa") | sidecar("optimized", "two", "bb", "bb")
    )
    index = build_index(estate.folder)
    assert [node.id for node in index.upstream("bb")] == ["c", "two"]
    assert [(each["id"], "cycle" in each) for each in index.tree("bb")["sources"]] == [("c", False), ("two", True)]
    drawn = run_cli(capsys, "tree", "bb", "--in", estate.folder, "--plain").out
    assert drawn == "bb\toptimize\ttwo\n  aa\tingest\tc\n  bb\toptimize\ttwo\n"


def test_a_source_with_no_sidecar_is_counted_and_not_listed(estate, capsys):
    estate.write(sidecar("view", "v", "bb", "gone"))
    assert (len(build_index(estate.folder).edges), build_index(estate.folder).upstream("bb")) == (1, [])
    record = run_cli(capsys, "upstream", "v", "--in", estate.folder, "--json").json
    assert (record["results"], record["unindexed_sources"]) == ([], ["gone"])


def test_a_damaged_sidecar_is_named_and_the_rest_loads(estate):
    estate.write(sidecar("view", "v", "bb", "aa") | sidecar("clip", "c", "aa") | sidecar("clip", "empty", ""))
    estate.write({"bad.cosmos_view.v1.json": "{\n[1"}).analyze()
    assert estate.tables() == {"c > v"}
    assert estate.diagnostics() == [
        ("damaged-record", "bad.cosmos_view.v1.json", 2),
        ("damaged-record", "empty.mp4.cosmos_clip.v1.json", 1),
    ]
    assert [warning.partition(":")[0] for warning in build_index(estate.folder, "nowhere").warnings] == [
        "skipped non-directory",
        "missing sha256 or clip_id",
        "malformed sidecar",
    ]
    with pytest.raises(InputError, match="not a cosmos-lineage-index-v1"):
        LineageIndex.load(SAMPLES / "ldf/graph.json")


@pytest.mark.parametrize(("copies", "linked"), [(["/l/a.mp4"], True), (["/l/a.mp4", "/l/copy.mp4"], False)])
def test_a_ledger_meets_a_sidecar_by_a_hash_that_only_one_path_has(estate, copies, linked):
    lines = [Record(path, (("/raw.mov", None),), digest="sha256:aa").to_json() for path in copies]
    estate.write(sidecar("clip", "c", "aa") | {"ledger.jsonl": "\n".join(lines)}).analyze()
    assert estate.tables() == ({"/raw.mov > c"} if linked else {f"/raw.mov > {path}" for path in copies})
    assert [edge["inferred"] for edge in estate.graph()["edges"]] == [linked] * len(copies)
    assert estate.answer("/l/a.mp4").start.node.label == ("c" if linked else "/l/a.mp4")


def test_a_suffix_matches_in_any_case(estate):
    estate.write({name.upper(): text for name, text in sidecar("clip", "a", "1" * 64).items()})
    assert list(build_index(estate.folder).nodes) == ["1" * 64]
