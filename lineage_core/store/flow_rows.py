"""How flows are kept: in bundles that compress well, and indexed by the columns that they use."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import msgspec

from lineage_core.model import ALL, Field
from lineage_core.model.flow import Flow, Relation, Use
from lineage_core.model.flow_runs import spelled_out
from lineage_core.model.names import Fold
from lineage_core.model.record import Record
from lineage_core.store.packing import packed, unpacked

ROWS_KEY = ""
LISTED_KEY = "\x1f"
"""In `column_uses`: all the columns of a temporary asset's layout, but for those whose keys `name` lists in JSON."""

_BUNDLE_BYTES = 96_000
"""Neighbouring flows repeat each other's names and calls. A larger bundle would be slower to take one out of."""


class _FlowStart(Record, frozen=True):
    relations: tuple[Relation, ...]


_FLOW_START = msgspec.msgpack.Decoder(_FlowStart)
_encode = msgspec.msgpack.Encoder().encode
_BUNDLE = msgspec.msgpack.Decoder(list[msgspec.Raw])
_FLOW = msgspec.msgpack.Decoder(Flow)

_UseRow: TypeAlias = tuple[int, str, int, int, str, int, int]


class OperationFlow(NamedTuple):
    """The flow of the operation in a row."""

    operation: int
    flow: Flow
    uses: Mapping[int, Use]
    """For each of the flow's inputs and outputs, by its position among the relations."""


def flow_rows(flows: Iterable[OperationFlow]) -> Iterator[tuple[int, bytes, int, int]]:
    """The rows of `flows` for one program. They are only ever deleted together."""
    bundle: dict[int, msgspec.Raw] = {}
    size = 0
    for operation, flow, _ in flows:
        encoded = _encode(flow)
        if size + len(encoded) > _BUNDLE_BYTES:
            yield from _bundle_rows(bundle)
            bundle, size = {}, 0
        bundle[operation] = msgspec.Raw(encoded)
        size += len(encoded)
    yield from _bundle_rows(bundle)


def _bundle_rows(bundle: Mapping[int, msgspec.Raw]) -> Iterator[tuple[int, bytes, int, int]]:
    for place, operation in enumerate(bundle):
        yield operation, b"" if place else packed(_encode(list(bundle.values()))), next(iter(bundle)), place


def flows_in(bundle: bytes) -> list[msgspec.Raw]:
    """The encoded flows of a stored bundle."""
    return _BUNDLE.decode(unpacked(bundle))


def flow_from(encoded: bytes | msgspec.Raw) -> Flow:
    """A flow with slots for all its columns."""
    return spelled_out(_FLOW.decode(encoded))


def relations_from(encoded: bytes | msgspec.Raw) -> tuple[Relation, ...]:
    """A flow's relations, without the work of making the rest."""
    return _FLOW_START.decode(encoded).relations


def use_rows(
    found: OperationFlow, rows: Mapping[str, int], wide: Mapping[str, Sequence[Field]], fold: Fold
) -> Iterator[_UseRow]:
    """The rows of `column_uses` for a flow. `wide` has the columns of the program's wide temporary assets.

    A column that no longer exists has no name, and is not listed among its asset's.
    """
    operation, flow, uses = found
    for (number, use, is_former), names in _names_used(flow, uses).items():
        relation = flow.relations[number]
        asset, epoch, exposed = rows[relation.name], relation.epoch, int(relation.exposed)
        keys, fields = list(map(fold, names)), wide.get(relation.name, ())
        listed: set[str] = set()
        if fields and 2 * len(keys) > len(fields) and not is_former and _is_once_in(flow, relation):
            listed = {fold(field.name) for field in fields}
            yield asset, LISTED_KEY, use, operation, json.dumps(sorted(listed - set(keys))), epoch, exposed
        for key, name in zip(keys, names, strict=True):
            if key not in listed:
                yield asset, key, use, operation, "" if is_former else name, epoch, exposed


def _names_used(flow: Flow, uses: Mapping[int, Use]) -> dict[tuple[int, int, bool], list[str]]:
    """By relation, use, and whether the columns no longer exist. The rows go by `ROWS_KEY`."""
    runs = {run[0]: run for run in flow.runs}
    names: dict[tuple[int, int, bool], list[str]] = defaultdict(list)
    for slot in flow.slots:
        if slot.relation not in uses:
            continue
        if slot.name is None:
            names[slot.relation, int(min(uses[slot.relation], Use.CHANGE)), False].append(ROWS_KEY)
        else:
            use = Use.UNLIKELY if slot.unlikely else uses[slot.relation]
            names[slot.relation, int(use), slot.former] += runs.get(slot.name) or (slot.name,)
    # A star over an unknown layout still lets a user ask about a column that nothing lists.
    for taken in flow.star_only:
        if taken.column.name == ALL:
            names[taken.column.relation, int(Use.STAR_ONLY), False].append(ALL)
    return names


def _is_once_in(flow: Flow, relation: Relation) -> bool:
    """Two rows for one asset, use and operation would have the same key."""
    return sum(other.name == relation.name for other in flow.relations) == 1
