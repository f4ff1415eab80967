"""A ledger's records are kept compactly, and a large file is never sent back by its reader. Neither changes a fact."""

import hashlib
import json
import random
import sqlite3
from contextlib import closing

import pytest
from msgspec.structs import replace

from lineage_core.formats.wend import Record
from lineage_core.model import Description, Name, Space
from lineage_core.model import recorded as recorded_module
from lineage_core.model.facts import recorded_operation
from lineage_core.model.text import decode, decode_lines, lines_of
from lineage_core.readers import lookup, wend
from lineage_core.services.refresh import parse_cache, reading
from lineage_core.store import fact_writer
from tests.support import Estate

PATHS = [
    *(f"/data/{number}.csv" for number in range(12)),
    *("/data/./1.csv", "/data", r"C:\p\Out.csv", "c:/p/out.csv", "/data/année.csv"),
    *("https://bob:hunter2@h/f.csv", "https://h/f.csv"),
]
SCRIPT = "CREATE TABLE t AS SELECT * FROM read_csv('/data');\nCOPY t TO '/data/3.csv';\n"


def digest(content):
    return f"sha256:{hashlib.sha256(str(content).encode()).hexdigest()}"


def ledger(seed, records=25):
    chance = random.Random(seed)

    def some_digest():
        return chance.choice([None, "md5:00", digest(chance.randrange(9)), digest(chance.randrange(9))])

    def line():
        inputs = tuple((path, some_digest()) for path in chance.choices(PATHS, k=chance.randrange(4)))
        return Record(chance.choice(PATHS), inputs, digest=some_digest()).to_json() + "\n"

    return "".join(line() for _ in range(records)).encode()


def facts(estate):
    with estate.open() as store:
        assets = [replace(asset, row=0) for asset in store.assets.all()]
        edges = sorted((e.source.id, e.target.id, e.evidence.line, e.code, e.inferred) for e in store.edges())
        gaps = [(found.code, found.file, found.start_line, found.message) for found in store.diagnostics.all()]
        operations = [(o.evidence.operation, o.evidence.kind, o.inputs, o.outputs) for o in store.operations.all()]
        return assets, edges, gaps, operations, store.assets.aliases()


def as_operations(program):
    """The same facts as any other reader would give them."""
    recorded = program.recorded
    records, digests = list(recorded.records()), recorded.digests()
    files = [record.target for record in records]
    files += sorted(
        {source for record in records for source in record.sources if digests[source] is not None} - {*files}
    )
    return replace(
        program,
        operations=tuple(recorded_operation(recorded, record) for record in records),
        descriptions=tuple(Description(Name((recorded.paths[n],), Space.FILE), digest=digests[n]) for n in files),
        recorded=None,
    )


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(recorded_module, "_RECORDS_ON_A_PAGE", 4)
    monkeypatch.setattr(fact_writer, "_MOST_WAITING", 7)
    monkeypatch.setattr(fact_writer, "_ASSETS_AT_ONCE", 3)


@pytest.fixture
def all_files_are_large(monkeypatch):
    monkeypatch.setattr(parse_cache, "LARGE_FILE_BYTES", 10)
    monkeypatch.setattr(reading, "LARGE_FILE_BYTES", 10)


@pytest.mark.parametrize("seed", range(8))
def test_records_give_the_facts_that_operations_would(tmp_path, monkeypatch, small_batches, seed):
    files = {"ledger.jsonl": ledger(seed) + b'{"path": "/da', "load.sql": SCRIPT}
    short, long = Estate(tmp_path / "short").write(files), Estate(tmp_path / "long").write(files)
    short.analyze(dialect="duckdb")
    read = wend.read
    monkeypatch.setattr(wend, "read", lambda *given: as_operations(read(*given)))
    long.analyze(dialect="duckdb")
    assert facts(short) == facts(long)
    assert {"similar-name", "damaged-record"} <= {code for code, file, _ in short.diagnostics() if file != "load.sql"}


@pytest.mark.parametrize("seed", range(4))
def test_a_refresh_of_a_ledger_equals_a_cold_run(tmp_path, small_batches, all_files_are_large, seed):
    warm = Estate(tmp_path / "warm")
    for number, content in enumerate([ledger(seed, 8), ledger(seed, 9), ledger(seed), ledger(seed + 1, 2)]):
        cold = Estate(tmp_path / f"cold{number}")
        for estate in (warm, cold):
            estate.write({"ledger.jsonl": content}).analyze()
        assert facts(warm) == facts(cold)


def test_a_file_has_the_digest_of_its_record_or_else_of_its_last_standing_use(estate):
    records = [
        Record("/a", (("/raw", digest(1)), ("/late", digest(2)), ("/bare", None))),
        Record("/b", (("/raw", digest(3)), ("/raw", digest(4)))),
        Record("/c", (("/raw", digest(5)), ("/gone", digest(6)))),
        Record("/c"),
        Record("/late", digest=digest(7)),
    ]
    estate.write({"ledger.jsonl": "".join(f"{record.to_json()}\n" for record in records)}).analyze()
    with estate.open() as store:
        found = {asset.name: (asset.digest, asset.defined) for asset in store.assets.all()}
    made = dict.fromkeys(("/a", "/b", "/c"), ("", True))
    assert found == made | {"/raw": (digest(3)[7:], True), "/late": (digest(7)[7:], True), "/bare": ("", False)}


def test_a_ledger_is_not_decoded_whole_nor_sent_back(estate, monkeypatch, all_files_are_large):
    content, read_files, sent = ledger(1) + b'{"path": "/da', parse_cache.read_files, []

    def noting_contents(*given):
        for batch in read_files(*given):
            sent.extend(found.contents for _, found in batch)
            yield batch

    monkeypatch.setattr(parse_cache, "read_files", noting_contents)
    monkeypatch.setattr(lookup, "kept_text", lambda *given: pytest.fail("It was decoded."))
    estate.write({"ledger.jsonl": content}).analyze()
    assert sent == [{}]
    with estate.open() as store:
        assert store.originals.data(hashlib.sha256(content).hexdigest()) == content


def test_a_ledger_that_grows_while_it_is_read_is_kept_as_it_was_read(estate, monkeypatch, all_files_are_large):
    read_files = parse_cache.read_files

    def after_an_append(*given):
        estate.write({"ledger.jsonl": ledger(1, 30)})
        return read_files(*given)

    monkeypatch.setattr(parse_cache, "read_files", after_an_append)
    estate.write({"ledger.jsonl": ledger(1)}).analyze()
    with estate.open() as store:
        (source,) = store.originals.sources()
        assert store.originals.data(source.sha256) == ledger(1, 30)
        assert all("path" in json.loads(store.originals.unmasked_snippet(edge.evidence)) for edge in store.edges())
    with closing(sqlite3.connect(estate.store)) as database:
        assert database.execute("SELECT count(*) FROM contents").fetchone() == (1,)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_lines_are_those_of_the_whole_text(encoding):
    chance = random.Random(1)
    for _ in range(300):
        pieces = chance.choices(["a", "é", "\n", "\r", "\r\n", "\f", "\u2028", "\ufeff", "\x1a"], k=chance.randrange(7))
        data = "".join(pieces).encode(encoding) + chance.choice([b"", b"\x1a"])
        assert list(decode_lines(data, encoding)) == list(lines_of(decode(data, encoding).text))
