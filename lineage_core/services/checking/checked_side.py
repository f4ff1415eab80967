"""One version of a workspace, with what every rule asks of it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import msgspec
from msgspec.structs import replace

from lineage_core.graph import Gaps
from lineage_core.linking.outline import ProgramOutline, descriptions_in
from lineage_core.model import Asset, Excerpt, Layout, Mode, Notice, Proof
from lineage_core.model.check_settings import CheckRule
from lineage_core.model.facts import DEFINING
from lineage_core.model.flow import Flow, Part, Slot, Use
from lineage_core.model.secrets import mask_secrets
from lineage_core.reports.check import ViolationEnd
from lineage_core.services.comparison.facts.side_facts import SideFacts
from lineage_core.store import Store

_LONGEST_CODE = 160
_WRITING = (Use.ADD, Use.CHANGE, Use.OVERWRITE)


@dataclass(frozen=True)
class Breach:
    """A violation as a rule finds it, before it is compared with the base's."""

    rule: CheckRule
    message: str
    at: ViolationEnd
    related: tuple[ViolationEnd, ...]
    subject: str
    """What it is about, such as a column."""
    holder: str
    """What commits it: the asset that is built, or the file of a query. Neither of these two holds a line number."""
    explains: Notice | None = None
    """The diagnostic that says the same, which is then no gap as well."""


class CheckedSide(SideFacts):
    """Today's facts, or the base's."""

    def __init__(self, store: Store, roots: Collection[str], folder: str = "", *, is_base: bool = False) -> None:
        """`folder` is where the files really are, if the store was made from a copy of them."""
        super().__init__("", store, roots)
        self._roots_given, self._folder, self._is_base = roots, folder, is_base
        self.gaps = Gaps(store)

    @cached_property
    def all_gaps(self) -> tuple[Notice, ...]:
        """Every warning and error."""
        return self.gaps.judge_workspace().gaps

    @cached_property
    def readers(self) -> dict[str, list[int]]:
        """The rows of the operations that read each asset, by its id."""
        readers = defaultdict(list)
        for row, operation in self.operations.items():
            for source in operation.inputs:
                readers[source].append(row)
        return readers

    def key(self, asset_id: str) -> str:
        """What an asset is called on both sides."""
        return self.keys.get(asset_id) or self.label(asset_id)

    def holder(self, row: int) -> str:
        """What an operation builds; or its file, if it builds nothing that lasts."""
        operation = self.operations[row]
        return ", ".join(self.keys[id] for id in operation.outputs if id in self.keys) or operation.evidence.program

    def reader_name(self, row: int) -> str:
        """What a message calls an operation."""
        operation = self.operations[row]
        built = [output for output in operation.outputs if self.by_id[output].kind != "variable"]
        if built and built[0] in operation.inputs:
            return operation.evidence.routine or f"a statement that changes {self.label(built[0])}"
        if built:
            return self.label(built[0])
        if operation.evidence.kind == "dbt_test":
            return "a dbt test"
        return operation.evidence.routine or "a query"

    def layout(self, asset_id: str) -> Layout:
        """An asset's last known columns."""
        return self.store.columns.layout(self.by_id[asset_id])

    def operations_at(self, gap: Notice, program: str) -> list[int]:
        """The operations of a program that a diagnostic is about. Its lines may be in a macro that they call."""
        rows = self.programs.get(program, [])
        around = [row for row in rows if _covers(self.operations[row].evidence, gap)]
        if len(around) == 1 or len(rows) == 1:
            return around or rows
        return [row for row in around or rows if self._cites(row, gap)][:1] or around[:1]

    def _cites(self, row: int, gap: Notice) -> bool:
        """Whether an operation has a column at the lines of a diagnostic, and the diagnostic names that column."""
        columns = (*self.columns_in(row, Part.INPUT), *self.columns_in(row, Part.UNKNOWN))
        proofs = (proof for _, slot, proof in columns if slot.name and gap.message.endswith(f" {slot.name}."))
        return any(_covers(lines, gap) for lines in self.store.evidence(proofs))

    def definers(self, asset: Asset) -> list[int]:
        """The operations that create an asset."""
        making = DEFINING | {Mode.OVERWRITE} if asset.kind == "file" else DEFINING
        return [row for row, modes in self.write_modes(asset.id).items() if modes & making]

    def column_writers(self, asset: Asset, key: str) -> list[int]:
        """The operations that declare or fill a column."""
        rows = [use.operation for use in self.store.columns.uses(asset, [key], _WRITING)]
        return list(dict.fromkeys(row for row in (*self.definers(asset), *rows) if self.written(row, asset, key)))

    def column_definers(self, asset: Asset, key: str) -> list[int]:
        """The operations that may have made a column, the likeliest first. A load only fills what is there."""
        writers, definers = self.column_writers(asset, key), self.definers(asset)
        modes = self.write_modes(asset.id) if writers else {}
        making = [row for row in writers if row in definers or Mode.ALTER in modes[row]]
        return making or definers or writers

    def written(self, row: int, asset: Asset, key: str) -> Proof | None:
        """Where an operation writes a column, if it does."""
        proofs = (proof for owner, _, proof in self.columns_in(row, Part.OUTPUT, key) if owner == asset.id)
        return next(proofs, None)

    def columns_in(self, row: int, part: Part, key: str = "") -> Iterator[tuple[str, Slot, Proof]]:
        """An operation's columns, or those with one key: each with its relation's name, and where it is named."""
        flow = self.flow(row)
        for slot in flow.slots if flow else ():
            assert flow
            relation = flow.relations[slot.relation]
            is_meant = slot.name and not slot.unlikely and (not key or self.store.fold(slot.name) == key)
            if relation.part is part and is_meant:
                yield relation.name, slot, _proof(row, flow, slot)

    def owners(self, row: int, key: str) -> set[str]:
        """The keys of the assets in which an operation reads a column of this name."""
        return {self.key(owner) for owner, _, _ in self.columns_in(row, Part.INPUT, key)}

    def definition(self, asset: Asset, note: str) -> ViolationEnd | None:
        """Where an asset is created, or else the file that describes it, if that is known."""
        rows = self.definers(asset) or self.writers.get(asset.id, [])
        return self.end(Proof(rows[0]), note) if rows else self._description(asset, note)

    def _description(self, asset: Asset, note: str) -> ViolationEnd | None:
        for name in (self.store.fold(asset.name), self.store.fold(self.label(asset.id))):
            if name in self._described:
                label, line = self._described[name]
                file = self.store.by_file.locate(label)
                assert file
                lines = self.store.by_file.version(file) or Excerpt(*file, line, line, "", "")
                return self.end_at(replace(lines, start_line=line, end_line=line), note)
        return None

    @cached_property
    def _described(self) -> dict[str, tuple[str, int]]:
        """By an asset's name, the file and line of a record of it, such as a dbt source or a CSV file's header."""
        decoder = msgspec.msgpack.Decoder(ProgramOutline)
        outlines = ((label, decoder.decode(outline)) for label, outline in self.store.by_file.outlines())
        records = [(label, description) for label, outline in outlines for description in descriptions_in(outline)]
        # The last one stays, and a record that lists columns says more than one that does not.
        records.sort(key=lambda record: (record[1].layout is not None, record[1].rank))
        return {self.store.fold(self.relative(str(record.name))): (label, record.line) for label, record in records}

    def is_dropped(self, asset: Asset) -> bool:
        """Whether every program that creates a table ends by dropping it."""
        modes = self.write_modes(asset.id)
        last = {self.operations[row].evidence.program: row for row in self.writers.get(asset.id, ())}
        programs = {self.operations[row].evidence.program for row in self.definers(asset)}
        return bool(programs) and all(self._only_drops(last[program], modes) for program in programs)

    def _only_drops(self, row: int, modes: dict[int, set[Mode]]) -> bool:
        evidence = self.operations[row].evidence
        return modes[row] == {Mode.DROP} and not evidence.routine and not evidence.under

    def words(self, row: int) -> list[str]:
        """An operation's code without its spacing. It is for comparing, never for showing."""
        return self.store.originals.unmasked_snippet(self.operations[row].evidence).split()

    def edge(self, source: str, target: str) -> ViolationEnd:
        """Where one permanent asset is read on the way into another. Both are ids."""
        proof = self.sources(self.by_id[target])[self.keys[source]]
        return self.end(proof, f"{self.label(source)} flows into {self.label(target)} here")

    def naming(self, row: int, asset: Asset) -> Proof:
        """The line at which an operation names a table that it reads, or else all of the operation."""
        proofs = (proof for _, _, proof, _ in self.store.assets.edges(source=asset.id) if proof.operation == row)
        return next(proofs, Proof(row))

    def end(self, proof: Proof, note: str, column: str = "") -> ViolationEnd:
        """A proof as an end of a violation. Where one line names the source, it stands for its statement."""
        (evidence,) = self.store.evidence([proof])
        if evidence.line:
            return self.end_at(replace(evidence, start_line=evidence.line, end_line=evidence.line), note)
        return self.end_at(self._narrowed(evidence, column), note)

    def _narrowed(self, lines: Excerpt, column: str) -> Excerpt:
        """Of several lines, the one that names a column, if any does. A CREATE TABLE has one proof for them all."""
        if not column or not lines.encoding or lines.start_line == lines.end_line:
            return lines
        text, name = self.store.originals.text(lines), re.escape(column)
        for pattern in (rf"^[\s,(\"`\[]*{name}(?!\w)", rf"(?<!\w){name}(?!\w)"):
            for number in range(lines.start_line, lines.end_line + 1):
                if re.search(pattern, text.lines(number, number), re.IGNORECASE):
                    return replace(lines, start_line=number, end_line=number)
        return lines

    def end_at(self, lines: Excerpt, note: str) -> ViolationEnd:
        """Stored lines as an end of a violation."""
        first = Excerpt(lines.root, lines.file, lines.start_line, lines.start_line, lines.sha256, lines.encoding)
        code = self.store.snippet(first).strip()[:_LONGEST_CODE] if lines.encoding else ""
        place = self._real(lines.root), lines.file, lines.start_line, lines.end_line
        return ViolationEnd(*place, note, code, self._is_base)

    def end_of_gap(self, gap: Notice, note: str, column: str = "") -> ViolationEnd:
        """The best line of a diagnostic as an end of a violation."""
        last = gap.end_line if column else gap.line
        stored = self.store.originals.excerpt(gap.root, gap.file, gap.sha256, gap.line, last)
        lines = stored or Excerpt(gap.root, gap.file, gap.line, gap.line, "", "")
        return self.end_at(self._narrowed(lines, column), note)

    def shown(self, gap: Notice) -> Notice:
        """A gap without the scratch folder, its credentials or a hash that could betray them."""
        sha256 = self.masks.public_hash(gap.root, gap.file, gap.sha256)
        message = mask_secrets(self.relative(gap.message))
        return replace(gap, root=self._real(gap.root), message=message, sha256=sha256)

    def _real(self, root: str) -> str:
        """What the settings state has no root of its own."""
        if self._folder:
            return self._folder if not root or root in self._roots_given else root
        return root or next(iter(self._roots_given), "")


def _covers(lines: Excerpt, gap: Notice) -> bool:
    return lines.file == gap.file and lines.start_line <= gap.line <= lines.end_line


def _proof(row: int, flow: Flow, slot: Slot) -> Proof:
    return Proof(row, flow.spans[slot.span] if slot.span >= 0 else None)
