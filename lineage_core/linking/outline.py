"""The small part of a program that concerns other programs, so that a refresh need not load the rest."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace

from lineage_core.linking.column_spellings import ColumnSpellings, column_spellings
from lineage_core.linking.lookalikes import is_partly_known
from lineage_core.model import Description, Diagnostic, Mode, Name, Operation, Program, Space, Span
from lineage_core.model.constraints import DeclaredConstraint
from lineage_core.model.facts import DEFINING, PathQuery
from lineage_core.model.letter_case import fold_case
from lineage_core.model.record import Record
from lineage_core.model.recorded import RecordedFiles
from lineage_core.model.routines import SESSION_TABLE, is_of_session
from lineage_core.model.schema_changes import RoutineAction

# Roles are plain bits: a ledger has one mention for each of its paths, and flag enums are slow.
READS, WRITES, CREATES, ALTERS, DROPS = 1, 2, 4, 8, 16
READS_EARLY = 32
"""It is read before the program creates it, as by a view that stands above its table."""
LOCATED = 64
"""It is a table that is defined over files, or one of those files. That is neither a read nor a write."""
SWAPPED = 128
"""The program first defines it by putting another table in its place, so its layout follows that of its creators."""
RENAMED = 256
"""Only a rename defines it, and `is_open_rename` holds of that."""

SOURCE = "source"
"""The kind of a table that a project declares in order to read it. Its description is that of an outsider."""

PASSING_KINDS = ("view", "synonym")
"""The kinds of asset that may pass a write on to a table."""

_OVER_FILES = "external_table"
_SWAP = "swap"
_SYNONYM = "create_synonym"
_ROLES = {**dict.fromkeys(DEFINING, CREATES), Mode.ALTER: ALTERS, Mode.DROP: DROPS}


class Mention(Record, frozen=True):
    """A permanent name, all that the program does with it, and where it first occurs."""

    name: Name
    roles: int
    kind: str
    source: int
    line: int
    digest: str | None = None
    """Set, if only to "", where a ledger has a record or a digest of the file. It stands for a `Description`."""


class TableLocation(Record, frozen=True):
    """A table is defined over a file or folder."""

    table: Name
    file: Name
    span: Span


class InsteadOf(Record, frozen=True):
    """A trigger or a rule that runs in place of some statements on a view."""

    view: Name
    events: tuple[str, ...]
    span: Span
    dropped: Span | None = None
    """The later statement of its program that drops it."""


class ProgramOutline(Record, frozen=True):
    """The names that a program uses and what it does with them, without its operations."""

    mentions: tuple[Mention, ...]
    apart: tuple[tuple[Name, Name], ...]
    """Names that end alike but cannot be one table, since a statement fills one from the other."""
    descriptions: tuple[Description, ...]
    diagnostics: tuple[Diagnostic, ...]
    constraints: tuple[DeclaredConstraint, ...] = ()
    partly_known: tuple[Name, ...] = ()
    """The names in SQL that may turn out to be other assets, as `${env}.orders` may be `prod.orders`."""
    locations: tuple[TableLocation, ...] = ()
    queried: tuple[Name, ...] = ()
    """What its queries read, where they write nothing."""
    twin_tables: tuple[Name, ...] = ()
    """Names that differ only by letter case from another in the same statement, so that both must exist."""
    column_spellings: tuple[ColumnSpellings, ...] = ()
    synonyms: tuple[tuple[Name, Name], ...] = ()
    """Each synonym, with what it stands for."""
    short_synonyms: tuple[tuple[Name, Name], ...] = ()
    """The same for those that only drop the schema, and so are no assets."""
    instead_of: tuple[InsteadOf, ...] = ()
    views: tuple[Name, ...] = ()
    """The views and synonyms that its SQL creates."""
    writes_temporary_view: bool = False
    dialect: str = ""
    routines: tuple[str, ...] = ()
    """The last part of the name of each routine that it defines or calls, without letter case. What it shares
    with the rest of its session is listed too."""
    has_open_renames: bool = False
    temporary_tables: tuple[str, ...] = ()
    """The last part of the name of each that it creates, without letter case."""
    path_query: PathQuery | None = None


def is_open_rename(operation: Operation) -> bool:
    """Whether the outcome of a rename depends on where its table is found.

    It does if the new name is to stay in one of several schemas, or if a move to a schema may lead nowhere.
    """
    if operation.kind != "rename" or len(operation.outputs) != 2 or not operation.inputs:
        return False
    old, new = operation.inputs[0].name, operation.outputs[0].name
    if old.temporary or new.temporary or old.space is not Space.TABLE or old.connection or new.connection:
        return False
    last_parts = {name.letter_case.of(name.parts[-1]).key(name.parts[-1]) for name in (old, new)}
    return len(new.contexts) > 1 or len(last_parts) == 1


def outline_of(program: Program) -> ProgramOutline:
    """Sum up a program for the other programs' sake."""
    mentions: dict[Name, Mention] = {}

    def mention(name: Name, role: int, kind: str, source: int, line: int) -> None:
        if name.temporary:
            return
        if (old := mentions.get(name)) is None:
            mentions[name] = Mention(name, role, kind, source, line)
        elif not old.roles & role:
            early = READS_EARLY if role == CREATES and old.roles & (READS | WRITES | ALTERS) else 0
            kind = (kind or old.kind) if role == CREATES else (old.kind or kind)
            mentions[name] = Mention(name, old.roles | role | early, kind, old.source, old.line)

    for operation in program.operations:
        span = operation.span
        writing, reading = (LOCATED, LOCATED) if operation.kind == _OVER_FILES else (WRITES, READS)
        if operation.kind == _SWAP:
            # Each table gets the layout that the other had before, which another program may have given it.
            for read in operation.inputs:
                mention(read.name, READS, "", span.source, read.line)
        for write in operation.outputs:
            mention(write.name, _ROLES.get(write.mode, writing), write.kind, span.source, span.start_line)
        for read in operation.inputs:
            mention(read.name, reading, "", span.source, read.line or span.start_line)
    mentions |= {name: replace(mentions[name], roles=mentions[name].roles | READS_EARLY) for name in _rebuilt(program)}
    ways = _ways_of_defining(program).items()
    mentions |= {name: replace(mentions[name], roles=mentions[name].roles | role) for name, role in ways if role}
    # What an unreadable statement writes should be found by a search, and show its gap.
    for diagnostic in program.diagnostics:
        for name in diagnostic.writes if diagnostic.is_gap else ():
            mention(name, WRITES, "", diagnostic.span.source, diagnostic.span.start_line)
    apart = dict.fromkeys(pair for operation in program.operations for pair in _namesakes(operation))
    partly_known = tuple(filter(is_partly_known, mentions)) if program.dialect else ()
    apart |= dict.fromkeys(_filled_from_each_other(program, set(partly_known)))
    queries = (operation for operation in program.operations if not operation.outputs)
    queried = dict.fromkeys(read.name for query in queries for read in query.inputs if not read.name.temporary)
    views = _views(program) if program.dialect else {}
    writes = [write for operation in program.operations for write in operation.outputs] if views else []
    twins = dict.fromkeys(name for operation in program.operations for name in _twins(operation))
    twins |= dict.fromkeys(filter(_is_in_unix_folder, mentions))
    return ProgramOutline(
        tuple(_recorded_mentions(program.recorded) if program.recorded else mentions.values()),
        tuple(apart),
        tuple(described for described in program.descriptions if not (described.same_as or described.instead_of)),
        program.diagnostics,
        program.constraints,
        partly_known,
        _locations(program),
        tuple(queried),
        twin_tables=tuple(twins),
        dialect=program.dialect,
        routines=_routines(program),
        column_spellings=tuple(dict.fromkeys(chain.from_iterable(map(column_spellings, program.operations)))),
        synonyms=tuple((op.outputs[0].name, op.inputs[0].name) for op in program.operations if op.kind == _SYNONYM),
        short_synonyms=tuple((short.name, short.same_as) for short in program.descriptions if short.same_as),
        instead_of=tuple(_instead_of(program, view) for view in program.descriptions if view.instead_of),
        views=tuple(views),
        writes_temporary_view=any(w.name.temporary and w.mode not in _ROLES and w.name in views for w in writes),
        has_open_renames=bool(program.dialect) and any(map(is_open_rename, program.operations)),
        temporary_tables=_temporary_tables(program) if program.dialect else (),
        path_query=program.path_query,
    )


def _recorded_mentions(recorded: RecordedFiles) -> Iterator[Mention]:
    """The files that were made come first, so that theirs are the spellings that are shown."""
    roles, lines = [0] * len(recorded.paths), [0] * len(recorded.paths)
    targets, digests = [], recorded.digests()
    for record in recorded.records():
        targets.append(record.target)
        roles[record.target] |= WRITES
        lines[record.target] = lines[record.target] or record.start_line
        for source in record.sources:
            roles[source] |= READS
            lines[source] = lines[source] or record.start_line
    for file in chain(targets, (file for file, role in enumerate(roles) if role == READS)):
        yield Mention(Name((recorded.paths[file],), Space.FILE), roles[file], "", 0, lines[file], digests[file])


def descriptions_in(outline: ProgramOutline) -> Iterator[Description]:
    """Its descriptions, and those that a ledger's mentions stand for."""
    yield from outline.descriptions
    for mention in outline.mentions:
        if mention.digest is not None:
            yield Description(mention.name, digest=mention.digest, line=mention.line)


def _rebuilt(program: Program) -> Iterator[Name]:
    """The incremental models. Each reads what its last run left, which has the columns that it gives."""
    for operation in program.operations:
        own = {read.name for read in operation.inputs if read.in_place} if operation.unordered else ()
        defined = (write.name for write in operation.outputs if write.mode in DEFINING)
        yield from (name for name in defined if name in own and not name.temporary)


def _ways_of_defining(program: Program) -> dict[Name, int]:
    """`SWAPPED`, `RENAMED` or neither, for each permanent name that SQL defines."""
    ways: dict[Name, int] = {}
    renamed_away: set[Name] = set()
    for operation in program.operations if program.dialect else ():
        for write in operation.outputs:
            if write.mode is Mode.DROP and operation.kind == "rename":
                renamed_away.add(write.name)
            if write.mode not in DEFINING or write.name.temporary:
                continue
            renamed = RENAMED if is_open_rename(operation) else 0
            if write.name in ways:
                ways[write.name] &= SWAPPED | renamed
            elif operation.kind == _SWAP or (operation.kind == "rename" and write.name in renamed_away):
                ways[write.name] = SWAPPED | renamed
            else:
                ways[write.name] = renamed
    return ways


def _temporary_tables(program: Program) -> tuple[str, ...]:
    made = (write.name for operation in program.operations for write in operation.outputs if write.mode in DEFINING)
    return tuple(dict.fromkeys(fold_case(n.parts[-1]) for n in made if n.temporary and n.space is Space.TABLE))


def _views(program: Program) -> dict[Name, None]:
    views: dict[Name, None] = {}
    for operation in program.operations:
        is_renamed_view = operation.kind == "rename" and any(read.name in views for read in operation.inputs)
        made = (write for write in operation.outputs if write.mode in DEFINING)
        views |= dict.fromkeys(write.name for write in made if is_renamed_view or write.kind in PASSING_KINDS)
    return views


def _instead_of(program: Program, view: Description) -> InsteadOf:
    changes = iter(program.schema_changes.routines)
    for made in changes:
        if made.table == view.name and made.span.start_line <= view.line <= made.span.end_line:
            drops = (change for change in changes if change.action is RoutineAction.DROP and change.name == made.name)
            return InsteadOf(view.name, view.instead_of, made.span, next((drop.span for drop in drops), None))
    return InsteadOf(view.name, view.instead_of, Span(view.line, view.line))


def _routines(program: Program) -> tuple[str, ...]:
    called = (call.routine for operation in program.operations for call in operation.calls)
    names = (*(routine.name for routine in program.routines), *called)
    return tuple(dict.fromkeys(fold_case(name.parts[-1]) for name in (*names, *_of_session(program))))


def _of_session(program: Program) -> Iterator[Name]:
    """The global temporary tables and `@variables` that it uses. Data passes through them as through a call."""
    for operation in program.operations:
        used = (*(read.name for read in operation.inputs), *(write.name for write in operation.outputs))
        yield from (name for name in used if operation.kind == SESSION_TABLE or is_of_session(name))


def _twins(operation: Operation) -> list[Name]:
    """`INSERT INTO "Orders" SELECT * FROM orders` shows that there are two tables."""
    by_folded: dict[tuple[str, ...], dict[tuple[str, ...], Name]] = defaultdict(dict)
    for name in (*(read.name for read in operation.inputs), *(write.name for write in operation.outputs)):
        if name.letter_case.plain and not name.temporary:
            keys = tuple(name.letter_case.of(part).key(part) for part in name.parts)
            by_folded[tuple(map(fold_case, name.parts))][keys] = name
    return [name for spellings in by_folded.values() if len(spellings) > 1 for name in spellings.values()]


def _is_in_unix_folder(name: Name) -> bool:
    """Each spelling of a SAS library's path is a folder of its own, whether or not anything here writes to it."""
    return name.space is Space.TABLE and bool(name.letter_case.plain) and "/" in name.parts[0] and len(name.parts) == 2


def _locations(program: Program) -> tuple[TableLocation, ...]:
    """A stand-in has a gap of its own."""
    return tuple(
        TableLocation(write.name, read.name, operation.span)
        for operation in program.operations
        if operation.kind == _OVER_FILES
        for write in operation.outputs
        for read in operation.inputs
        if not (write.name.owner or read.name.owner)
    )


def _filled_from_each_other(program: Program, partly_known: set[Name]) -> list[tuple[Name, Name]]:
    """In `INSERT INTO ${target}.orders SELECT * FROM ${source}.orders`, the placeholders surely differ."""
    return [
        (read.name, write.name)
        for operation in (program.operations if partly_known else ())
        for write in operation.outputs
        for read in operation.inputs
        if read.name.space is write.name.space is Space.TABLE and not partly_known.isdisjoint((read.name, write.name))
    ]


def _namesakes(operation: Operation) -> list[tuple[Name, Name]]:
    return [
        (read.name, write.name)
        for write in operation.outputs
        if write.name.space is Space.TABLE
        for read in operation.inputs
        if _may_be_taken_for_one(read.name, write.name)
        and fold_case(read.name.parts[-1]) == fold_case(write.name.parts[-1])
    ]


def _may_be_taken_for_one(read: Name, written: Name) -> bool:
    if read.connection and written.connection and read.connection != written.connection:
        return True
    return not written.imported and len(read.parts) != len(written.parts)
