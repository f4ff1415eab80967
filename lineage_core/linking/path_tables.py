"""Which bare queries define the table that their path names: those whose name other code reads and nothing writes.

This is settled from the outlines, before anything else is linked. So an edit to any file can give a query its table or
take it away, and only the programs whose outcome changes are linked again.
"""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from lineage_core.linking.column_spellings import named_references
from lineage_core.linking.outline import CREATES, READS, Mention, ProgramOutline
from lineage_core.model import ALL, Diagnostic, Name, Program, Severity, Space, input_relation
from lineage_core.model.facts import PathQuery
from lineage_core.model.names import DEFAULT_SCHEMAS, Fold, Key
from lineage_core.model.record import Record
from lineage_core.model.wording import listed
from lineage_core.readers.paths.naming import described, gaps_concerning, with_table_named
from lineage_core.readers.placeholders import table_pattern


class _TableUse(NamedTuple):
    """A program's use of a table."""

    label: str
    name: Name
    key: Key
    only_reads: bool


class _PathClaim(NamedTuple):
    """The table that one file would define."""

    table: Name
    key: Key
    shared_parts: int
    """How many parts of the name the path has."""


class SettledPaths(Record, frozen=True):
    """By label: the table that a program defines, or the diagnostic of one that has an equal rival."""

    tables: dict[str, Name]
    ties: dict[str, Diagnostic]

    @classmethod
    def of(cls, outlines: Mapping[str, ProgramOutline], load: Callable[[str], Program], fold: Fold) -> SettledPaths:
        """Those of a whole workspace."""
        claims = _Claims(outlines, load, fold)
        return cls(claims.tables, claims.ties)


class PathTables:
    """Stands between the parse cache and the linker. A program with no such query passes through it."""

    def __init__(
        self, outlines: Mapping[str, ProgramOutline], paths: SettledPaths, load: Callable[[str], Program], fold: Fold
    ) -> None:
        """`outlines` has those of the programs that will be asked for."""
        self._outlines, self._load, self._fold = outlines, load, fold
        self._tables = {label: paths.tables[label] for label in outlines if label in paths.tables}
        self._ties = {label: paths.ties[label] for label in outlines if label in paths.ties}

    def changed_outlines(self) -> dict[str, ProgramOutline]:
        """By label, the outlines of what `program` gives. No program is loaded for them, as there may be thousands."""
        changed = {label: self._named_outline(label, table) for label, table in self._tables.items()}
        for label, tie in self._ties.items():
            changed[label] = replace(self._outlines[label], diagnostics=(*self._outlines[label].diagnostics, tie))
        return changed

    def program(self, label: str) -> Program:
        """A program's facts as they are to be linked."""
        program = self._load(label)
        if label in self._ties:
            return replace(program, diagnostics=(*program.diagnostics, self._ties[label]))
        if label not in self._tables:
            return program
        table = self._tables[label]
        return with_table_named(program, table, lambda name: self._may_be(name, table), inferred=True)

    def _may_be(self, name: Name, table: Name) -> bool:
        return (
            name.space is Space.TABLE and not name.temporary and _agree(_key(name, self._fold), _key(table, self._fold))
        )

    def _named_outline(self, label: str, table: Name) -> ProgramOutline:
        outline, query = self._outlines[label], self._outlines[label].path_query
        assert query is not None
        others = [mention for mention in outline.mentions if not self._may_be(mention.name, table)]
        roles = CREATES if len(others) == len(outline.mentions) else CREATES | READS
        namesakes = [name for name in outline.queried if _key(name, self._fold)[-1] == _key(table, self._fold)[-1]]
        return replace(
            outline,
            mentions=(Mention(table, roles, query.kind, 0, 1), *others),
            apart=(*outline.apart, *((name, table) for name in namesakes if not self._may_be(name, table))),
            descriptions=(*outline.descriptions, described(table, query)),
            diagnostics=gaps_concerning(table, outline.diagnostics),
            queried=() if query.operations else outline.queried,
            path_query=None,
        )


class _Claims:
    """Weighs the claims of all the bare queries."""

    def __init__(self, outlines: Mapping[str, ProgramOutline], load: Callable[[str], Program], fold: Fold) -> None:
        self._outlines, self._load, self._fold = outlines, load, fold
        self._queries = {label: outline.path_query for label, outline in outlines.items() if outline.path_query}
        self._uses = self._uses_by_last_part() if self._queries else {}
        self.tables: dict[str, Name] = {}
        self.ties: dict[str, Diagnostic] = {}
        rivals: dict[Key, dict[str, _PathClaim]] = defaultdict(dict)
        for label, query in self._queries.items():
            if claim := self._claim(label, query):
                rivals[claim.key][label] = claim
        for claims in rivals.values():
            self._settle(claims)

    def _uses_by_last_part(self) -> dict[str, list[_TableUse]]:
        wanted = {self._fold(query.parts[-1]) for query in self._queries.values()}
        uses = defaultdict(list)
        for label, outline in self._outlines.items():
            for mention in outline.mentions:
                name = mention.name
                if name.space is Space.TABLE and not name.server and self._fold(name.parts[-1]) in wanted:
                    use = _TableUse(label, name, _key(name, self._fold), mention.roles == READS)
                    uses[self._fold(name.parts[-1])].append(use)
        return uses

    def _claim(self, label: str, query: PathQuery) -> _PathClaim | None:
        path = tuple(map(self._fold, query.parts))
        uses = self._uses.get(path[-1], [])
        readers = [use for use in uses if use.label != label and use.only_reads and not use.name.imported]
        claim = _best_claim(path, readers)
        if claim is None:
            return None
        same = [use for use in uses if _agree(use.key, claim.key)]
        if any(not use.only_reads and not self._is_companion(use.label, label) for use in same):
            return None
        # `reports/orders.sql` is about orders if it reads them. `shop/orders/query.sql` may build on its own rows.
        may_read_itself = query.by_folder and claim.shared_parts > 1
        if not may_read_itself and any(use.label == label for use in same):
            return None
        if claim.shared_parts == 1 and self._is_coincidence(query, same):
            return None
        return claim

    def _is_companion(self, other: str, label: str) -> bool:
        """Whether another file is the `init.sql` in the table's own folder, which gives it its first rows."""
        return self._queries[label].by_folder and other == posixpath.join(posixpath.dirname(label), "init.sql")

    def _is_coincidence(self, query: PathQuery, uses: Iterable[_TableUse]) -> bool:
        """Whether a path that shares only the table's own name is likely to be about something else."""
        uses = list(uses)
        # The name is then short for a table that the path does not speak of.
        if any(len(use.key) > 1 and use.key[-2] != "*" for use in uses):
            return True
        if query.columns is None or query.by_folder:
            return False
        used = {self._fold(column) for use in uses for column in _columns_used(self._load(use.label), use.name)}
        return len(used - set(map(self._fold, query.columns))) * 2 > len(used)

    def _settle(self, claims: Mapping[str, _PathClaim]) -> None:
        """Of several files that would define one table, the path that has most of its name wins."""
        most = max(claim.shared_parts for claim in claims.values())
        best = {label: claim.table for label, claim in claims.items() if claim.shared_parts == most}
        if len(best) == 1:
            self.tables |= best
            return
        for label, table in best.items():
            message = f"{table} may be defined by the query in {listed(sorted(best))}. `query_tables` can say which."
            reads = self._outlines[label].queried
            self.ties[label] = Diagnostic("ambiguous-path", Severity.WARNING, message, writes=(table,), reads=reads)


def _key(name: Name, fold: Fold) -> Key:
    """A name's folded parts, with `*` for placeholders. The default schema says no more than none does."""
    key = tuple(map(fold, table_pattern(name.parts)))
    return key[-1:] if len(key) > 1 and key[-2].casefold() in DEFAULT_SCHEMAS else key


def _agree(first: Key, second: Key) -> bool:
    """Whether two names are alike as far back as both go."""
    return all(a == b or "*" in (a, b) for a, b in zip(reversed(first), reversed(second), strict=False))


def _shared_parts(path: Key, key: Key) -> int:
    """How many of a name's last parts the path ends with. It is 0 if the path has another schema than the name."""
    pairs = list(zip(reversed(path), reversed(key), strict=False))
    shared = next((count for count, (folder, part) in enumerate(pairs) if folder != part), len(pairs))
    return 0 if shared == 1 and len(key) > 1 and key[-2] != "*" else shared


def _best_claim(path: Key, readers: Iterable[_TableUse]) -> _PathClaim | None:
    """The table under the name of which the path has most, as its readers spell it."""
    scored = [(_shared_parts(path, use.key), use) for use in readers]
    most = max((shared for shared, _ in scored), default=0)
    if not most:
        return None
    uses = [use for shared, use in scored if shared == most]
    longest = max(uses, key=lambda use: len(use.name.parts))
    if len({use.key for use in uses if len(use.key) == len(longest.key)}) > 1:
        # They differ in a database that the path does not name, so it defines the table of none in particular.
        return _PathClaim(Name(longest.name.parts[-most:]), longest.key[-most:], most)
    name = longest.name
    table = Name(name.parts, contexts=name.contexts[:1], letter_case=name.letter_case)
    return _PathClaim(table, longest.key, most)


def _columns_used(program: Program, table: Name) -> set[str]:
    """The columns that a program takes from a table, and could take from no other."""
    used: set[str] = set()
    for operation in program.operations:
        own = {((input_relation(n),),) for n, read in enumerate(operation.inputs) if read.name == table}
        references = named_references(operation.derivations) if own else ()
        used.update(str(found.column) for found in references if found.places[:1] in own and not found.optional)
    return used - {ALL}
