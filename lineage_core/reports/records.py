"""The JSON records that outside programs rely on. Fields may be added, never renamed or removed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeAlias

import msgspec

from lineage_core.graph import Grain, Node
from lineage_core.model import Completeness, Evidence, Excerpt, Notice, Proof
from lineage_core.model.constraints import Constraint
from lineage_core.store import SkippedFile, Store

JsonObject: TypeAlias = dict[str, Any]

_ITEMS_IN_A_PIECE = 16


def to_json(value: object) -> str:
    """Indented JSON that ends in a line break, as every command prints it."""
    return msgspec.json.format(msgspec.json.encode(value), indent=2).decode() + "\n"


def json_pieces(record: JsonObject) -> Iterator[str]:
    """The text of `to_json` in pieces, where a value may be an iterator that stands for a list.

    >>> "".join(json_pieces({"a": 1, "b": iter([2, 3])})) == to_json({"a": 1, "b": [2, 3]})
    True
    """
    before_key = "{"
    for key, value in record.items():
        yield f"{before_key}\n  {to_json(key).rstrip()}: "
        if isinstance(value, Iterator):
            yield from _list_pieces(value)
        else:
            yield to_json(value).rstrip().replace("\n", "\n  ")
        before_key = ","
    yield "\n}\n" if record else "{}\n"


def _list_pieces(items: Iterator[object]) -> Iterator[str]:
    before_item = "["
    while batch := list(islice(items, _ITEMS_IN_A_PIECE)):
        # Within two lists, items are indented as they are in an object's list.
        yield before_item + to_json([batch])[len("[\n  [") : -len("\n  ]\n]\n")]
        before_item = ","
    yield "\n  ]" if before_item == "," else "[]"


def excerpt_record(excerpt: Excerpt) -> JsonObject:
    """A file, its hash and some of its lines. In a notebook, also their cell."""
    record = {
        "root": excerpt.root,
        "file": excerpt.file,
        "start_line": excerpt.start_line,
        "end_line": excerpt.end_line,
        "sha256": excerpt.sha256,
    }
    return record | {"cell": excerpt.cell} if excerpt.cell else record


def evidence_record(evidence: Evidence) -> JsonObject:
    """An excerpt with its operation. The calls and conditions that lead there are added if it has any."""
    record = excerpt_record(evidence) | {"operation": evidence.operation, "kind": evidence.kind}
    if evidence.line:
        record["line"] = evidence.line
    if evidence.routine:
        record["routine"] = evidence.routine
    if evidence.via:
        record["via"] = [{"call": label, **excerpt_record(call)} for label, call in evidence.via]
    if evidence.under:
        record["conditions"] = [excerpt_record(condition) for condition in evidence.under]
    return record


def evidence_records(store: Store, proofs: Iterable[Proof]) -> list[JsonObject]:
    """Expressions that share their lines make one record."""
    records = map(evidence_record, store.evidence(proofs))
    return list({msgspec.json.encode(record): record for record in records}.values())


def constraint_record(constraint: Constraint) -> JsonObject:
    """A key, index or constraint, with the lines that declare it."""
    evidence = evidence_record(constraint.evidence)
    del evidence["operation"]
    return msgspec.structs.asdict(constraint) | {"evidence": [evidence]}


def notice_record(notice: Notice) -> JsonObject:
    """A diagnostic, with all its fields."""
    return msgspec.structs.asdict(notice)


def skipped_record(file: SkippedFile) -> JsonObject:
    """A file that was passed over, and why."""
    searched = bool(file.sha256)
    return {
        "root": file.root,
        "path": file.path,
        "reason": file.reason,
        "may_be_code": file.may_be_code,
        "searched": searched,
    }


def completeness_record(completeness: Completeness) -> JsonObject:
    """The two fields by which every answer says whether it can be relied on."""
    return {"complete": completeness.complete, "diagnostics": list(map(notice_record, completeness.gaps))}


def node_record(node: Node) -> JsonObject:
    """An asset, with `column` and `scope` where the node is finer than that."""
    asset = node.asset
    record: JsonObject = {"id": asset.id, "name": asset.name, "kind": asset.kind, "temporary": asset.temporary}
    if node.grain is not Grain.TABLE:
        record["column"] = node.column
    if node.scope:
        record["scope"] = node.scope.label
    return record
