"""One operation's words, divided among its columns and its rows."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import cache, cached_property

from msgspec.structs import replace

from lineage_core.linking.column_spellings import rivals_among
from lineage_core.linking.flow_walk import FlowWalk
from lineage_core.model import ALL, Asset, Effect, Evidence, Excerpt, Proof
from lineage_core.model.flow import Link, Part
from lineage_core.model.ids import split_operation_id
from lineage_core.model.letter_case import fold_case
from lineage_core.readers.language import CONFIGURATION
from lineage_core.services.comparison.before_after import BeforeAfter
from lineage_core.services.comparison.facts.side_code import CodePassage, SideCode, generated_text, language_of, name_in
from lineage_core.store import StoredOperation
from lineage_core.store.originals import SNIPPET_LIMIT


class ComparedStatement:
    """An operation with its words. `walk` is its column flow, if it has one.

    In `CREATE VIEW v AS SELECT a + 1 AS b FROM t WHERE c > 0`, the slot of `b` has the code `a + 1 b`. The `rest` is
    `v select from t where > 0`.
    """

    def __init__(self, code: SideCode, operation: StoredOperation, walk: FlowWalk | None) -> None:
        self._code, self.operation, self.walk = code, operation, walk
        self._program = code.program(operation.evidence)
        self._language = language_of(self._program)
        self._at = cache(self._evidence_at)
        self._spanned = cache(self._spanned_by)

    @cached_property
    def passage(self) -> CodePassage:
        """Its own words, after any macro or template is expanded."""
        whole = self._read(self._whole)
        foreign = self._language.foreign_words(whole.key)
        if not foreign:
            return whole
        return whole.only(word for position, word in enumerate(whole.words) if position not in foreign)

    @cached_property
    def _whole(self) -> Excerpt:
        return replace(self.operation.evidence, text=generated_text(self.operation))

    @cached_property
    def _with_fields(self) -> frozenset[str]:
        """The columns from which it picks fields. These must be known before its words are split for good."""
        plain = self._code.passage(self._whole, self._program, frozenset())
        return frozenset(self._language.columns_with_fields(list(map(name_in, plain.key)), self.names))

    def line(self, number: int) -> CodePassage:
        """The words of one line of its file. With 0, or in a record, all of its words."""
        if not number or not self.passage.is_written:
            return self.passage
        return self._read(replace(self.passage.excerpt, start_line=number, end_line=number, start=0, end=0, text=None))

    @cached_property
    def conditions(self) -> list[CodePassage]:
        """The tests, such as those of IF and WHILE, that decide whether it runs."""
        return list(map(self._read, self.operation.evidence.under))

    @cached_property
    def _data(self) -> list[CodePassage]:
        return list(filter(None, [self._code.inline_data(self.operation.evidence)]))

    @cached_property
    def passages(self) -> list[CodePassage]:
        """All that decides what it does: its words, its conditions and any rows of data that follow it."""
        evidence = self.operation.evidence
        own = [self.passage]
        if len(evidence.text or "") > SNIPPET_LIMIT:  # It is stored cut short, so what it was made from counts too.
            own.append(self._read(replace(evidence, text=None)))
        return [passage.only(passage.words) for passage in own] + self.conditions + self._data

    @property
    def as_written(self) -> list[CodePassage]:
        """The template that it was made from, with the branches that were not taken, and the calls that led to it."""
        evidence = self.operation.evidence
        sources = [replace(evidence, text=None), *(call for _, call in evidence.via)]
        return [self._read(source) for source in sources]

    @cached_property
    def key(self) -> tuple[tuple[str, ...], ...]:
        """Equal for statements that mean the same."""
        return tuple(passage.key for passage in self.passages)

    @property
    def configuration(self) -> dict[str, str]:
        """The settings that bear on its rows but stand outside its code, such as a dbt model's `unique_key`."""
        stated = self.operation.details.get(CONFIGURATION)
        return {key: str(value) for key, value in stated.items()} if isinstance(stated, dict) else {}

    @property
    def program_label(self) -> str:
        """The label of the file whose run performs it."""
        return self._program.label

    @property
    def routine(self) -> tuple[str, str]:
        """Its program's label, and the name of the routine that it is in, if any. Order is known only within these."""
        return self._program.label, self.operation.evidence.routine

    @property
    def ordinal(self) -> int:
        """Its place in its program."""
        return split_operation_id(self.operation.evidence.operation).number

    @cached_property
    def names(self) -> frozenset[str]:
        """Every column that it touches, as a word."""
        slots = self.walk.flow.slots if self.walk else ()
        return frozenset(name_in(slot.name) for slot in slots if slot.name) - {ALL}

    def columns_of(self, asset: Asset) -> set[str]:
        """The columns that it declares, or writes to the asset."""
        columns = set(self._declared) - {""}
        if self.walk:
            flow = self.walk.flow
            for slot in flow.slots:
                relation = flow.relations[slot.relation]
                if slot.name and (relation.part, relation.name) == (Part.OUTPUT, asset.id):
                    columns.add(self._code.store.fold(slot.name))
        return columns

    def _read(self, excerpt: Excerpt) -> CodePassage:
        return self._code.passage(excerpt, self._program, self._with_fields)

    def _evidence_at(self, span: int) -> Evidence:
        assert self.walk
        return self._code.store.evidence([Proof(self.operation.row, self.walk.flow.spans[span])])[0]

    @cached_property
    def _links_into(self) -> dict[int, list[Link]]:
        links = defaultdict(list)
        for link in self.walk.flow.links if self.walk else ():
            if link.effect is not Effect.REFERENCE:
                links[link.target].append(link)
        return links

    def code_of(self, slot: int) -> list[CodePassage]:
        """What is written for one slot of the flow, with the conditions that it stands under."""
        return [self._unplaced if part.key == self.passage.key else part for part in self._spanned(slot)]

    @cached_property
    def _unplaced(self) -> CodePassage:
        """The words that no column claims. A column whose span is the whole statement may be made of any of them."""
        words = self.passage.words
        positions = self._language.column_words(self.passage.key)
        return self.passage.only(words[at] for at in positions if at not in self._claimed and words[at].text != ",")

    def _spanned_by(self, slot: int) -> list[CodePassage]:
        """The code in the spans of a slot and of the links into it."""
        assert self.walk
        flow, links, whole = self.walk.flow, self._links_into[slot], self.operation.evidence
        own = flow.slots[slot]
        is_output = flow.relations[own.relation].part is Part.OUTPUT
        # An output repeats the span of the scope's column that fills it.
        spans = [] if is_output else [own.span]
        spans += [link.span for link in links if self._is_part(link.span)]
        passages = []
        for evidence in (self._at(span) for span in dict.fromkeys(spans) if span >= 0):
            passage = self._read(evidence)
            passage = self._item(passage) if own.name else passage.only(passage.words)
            if not self._is_copy(slot) or self._names_its_source(passage, own.name or ""):
                passages += [passage, *(self._read(test) for test in evidence.under if test not in whole.under)]
        return passages

    def _is_part(self, span: int) -> bool:
        """Whether a span is known, and is less than the whole statement."""
        return span >= 0 and self._at(span) != self.operation.evidence

    def _is_copy(self, slot: int) -> bool:
        """Whether a column is passed on unchanged. Its span may then be a whole list, which says nothing about it."""
        assert self.walk
        slots, links = self.walk.flow.slots, self._links_into[slot]
        name = fold_case(slots[slot].name or "")
        return bool(name and links) and all(
            link.effect is Effect.IDENTITY and fold_case(slots[link.source].name or "") in (name, ALL) for link in links
        )

    @staticmethod
    def _names_its_source(passage: CodePassage, column: str) -> bool:
        """`a.id` and `b.id` differ even where both are one table's column."""
        return "." in passage.key[1:2] and name_in(passage.key[-1]) in (name_in(column), ALL)

    def _item(self, passage: CodePassage) -> CodePassage:
        """A column's passage without any opening words that belong to its whole list."""
        skipped = self._language.column_start(passage.key)
        return CodePassage(passage.excerpt, passage.words[skipped:], passage.is_written) if skipped else passage

    @cached_property
    def _declared(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = defaultdict(list)
        declared = list(self._language.declarations(self.passage.key)) if self.passage.words else []
        twins = rivals_among(name for name, _ in declared)
        for name, declaring in declared:
            positions[name if name_in(name) in twins else name_in(name)] += declaring
        return positions

    def declaration(self, column: str) -> CodePassage:
        """The words with which it declares a column, as CREATE TABLE and LENGTH do."""
        positions = self._declared.get(fold_case(column)) or self._declared.get(name_in(column), [])
        return self.passage.only(self.passage.words[at] for at in positions)

    def rest(self, names: Collection[str]) -> list[CodePassage]:
        """The words that belong to no column. Lists of `names` only place columns, which the flow tells better."""
        words = (word for at, word in enumerate(self.passage.words) if at not in self._taken)
        glue = self._language.glue
        left = self.passage.only(word for word in words if word.text not in glue and name_in(word.text) not in names)
        return [left, *self.conditions, *self._data]

    @cached_property
    def _taken(self) -> set[int]:
        """The positions of the words that have no say in its rows."""
        return self._claimed.union(*self._declared.values(), self._language.words_deciding_no_rows(self.passage.key))

    @cached_property
    def _claimed(self) -> set[int]:
        """The positions of the words that lie in the span of a column."""
        taken = set[int]()
        for passage in sorted(dict.fromkeys(self._column_passages()), key=lambda part: -len(part.words)):
            if 0 < len(passage.words) < len(self.passage.words):
                taken.update(self._find(passage, taken))
        return taken

    def _column_passages(self) -> Iterator[CodePassage]:
        if self.walk is None:
            return
        for number, slot in enumerate(self.walk.flow.slots):
            if slot.name and self.walk.flow.relations[slot.relation].part is not Part.INPUT:
                yield from self._spanned(number)

    def _find(self, part: CodePassage, taken: set[int]) -> range:
        """The positions of a part's words. In generated text, which shares no offsets with it, they are sought."""
        whole, size = self.passage, len(part.words)
        if whole.excerpt.text is None and part.excerpt.text is None:
            starts = [bisect_left(whole.words, part.words[0].offset, key=lambda word: word.offset)]
        else:
            starts = [at for at in self._positions.get(part.key[0], ()) if at not in taken]
        return next((range(at, at + size) for at in starts if whole.key[at : at + size] == part.key), range(0))

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, word in enumerate(self.passage.key):
            positions[word].append(position)
        return positions


def unmatched(
    old: Sequence[ComparedStatement],
    new: Sequence[ComparedStatement],
    key: Callable[[ComparedStatement], Hashable] = lambda statement: statement.key,
) -> BeforeAfter[list[ComparedStatement]]:
    """The statements of each side that have no equal on the other, wherever they stand. Records have no words."""

    def without(
        statements: Sequence[ComparedStatement], others: Sequence[ComparedStatement]
    ) -> Iterator[ComparedStatement]:
        spare = Counter(map(key, others))
        for statement in statements:
            words = key(statement)
            spare[words] -= 1
            if spare[words] < 0 and statement.passage.words:
                yield statement

    return BeforeAfter(list(without(old, new)), list(without(new, old)))
