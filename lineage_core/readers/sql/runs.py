"""One run of SQL files or text: with these values, in this client's dialect, from this call.

A reader whose code runs SQL, such as a shell script or a scheduler's task, describes each run as a `SqlRun`, reads it
with `read_run`, and joins the results with `in_sequence`. Each run is a session of its own.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from msgspec.structs import replace

from lineage_core.model import Call, Name, Operation, Program, Span
from lineage_core.model.facts import SUPPLYING
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.schema_changes import SchemaChanges
from lineage_core.model.settings import Values
from lineage_core.readers.dialects import DIALECTS, GENERIC
from lineage_core.readers.dialects.choice import dialects_to_try, marked_dialects
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.placeholders import disguised
from lineage_core.readers.run_values import settings_of
from lineage_core.readers.sql.scripts import read_script
from lineage_core.readers.sql.scripts.client.expansion import ClientExpander, read_through_client
from lineage_core.readers.sql.scripts.client_streams import NO_STREAMS, ClientStreams
from lineage_core.readers.sql.scripts.unread_lines import unread_lines

_MOST_DIALECTS_TRIED_ON_LONG_FILES = 3
_LONG_FILE = 200_000
_PLACEHOLDER = lazy_regex(r"\$\{\w+\}")
_TESTED_BY_PSQL = lazy_regex(r":\{\?(\w+)\}")


@dataclass(frozen=True)
class SqlRun:
    """What one call sends to a database."""

    code: Sequence[SourceFile | MappedText]
    """In order. Open a file with `include=True`, or it is also read as a program of its own."""
    values: Mapping[str, str] = field(default_factory=dict)
    """What the call gives to placeholders, in place of the settings. Write an unknown part of one as `${name}`."""
    defaults: Mapping[str, str] = field(default_factory=dict)
    """Values that give way to the settings."""
    via: tuple[Call, ...] = ()
    """The calls that lead to the files, outermost first. Text has its own."""
    dialects: tuple[str, ...] = ()
    """Those of the engines that the client can talk to, likeliest first. Leave it empty if that is not known."""
    dialect_reason: str = "by its client"
    streams: ClientStreams = NO_STREAMS
    folder: str = ""
    """The absolute working folder, in which data files are looked for first."""
    conditional: bool = False
    """The run may not happen."""
    under: tuple[Span, ...] = ()
    """The conditions that decide that."""

    @property
    def files(self) -> list[SourceFile]:
        """The files among its code."""
        return [code for code in self.code if isinstance(code, SourceFile)]


def read_run(run: SqlRun, lookup: Lookup) -> Program:
    """The facts of a run. The settings of its first file hold for it, and may make several runs of it."""
    first = next(iter(run.files), None)
    dialect, value_sets = lookup.settings.dialect, [lookup.settings.variables]
    if first and first.entry.format == "sql":
        dialect, value_sets = settings_of(first.entry, lookup)
    programs = []
    for variables in _beside_the_call(run, value_sets):
        with lookup.running(first, replace(lookup.settings, dialect=dialect, variables=variables), run.folder):
            programs.append(best_reading(run, _dialects_for(run, lookup), lookup))
    program = in_sequence(programs)
    if not run.conditional:
        return program
    return replace(program, operations=tuple(_as_optional(operation, run.under) for operation in program.operations))


def _beside_the_call(run: SqlRun, value_sets: Iterable[Values]) -> list[Values]:
    """The distinct sets of the settings' values, without those that the call gives itself."""
    given = {name.casefold() for name in run.values}
    # A file that asks whether a variable is set only gives it a default, which the call's value must outlast.
    tested = {name for file in run.files for name in _TESTED_BY_PSQL.findall(file.text.text)}
    lasting = {name: value for name, value in _parsable(run.values).items() if name in tested}
    distinct: list[Values] = []
    for values in value_sets:
        kept = {name: value for name, value in values.items() if name.casefold() not in given} | lasting
        if kept not in distinct:
            distinct.append(kept)
    return distinct


def _parsable(values: Mapping[str, str]) -> Values:
    return {name: _PLACEHOLDER.sub(lambda found: disguised(found[0]), value) for name, value in values.items()}


def _dialects_for(run: SqlRun, lookup: Lookup) -> Iterator[tuple[str, str]]:
    """The client's come first. What a file would be read as on its own comes next, so that a run loses nothing."""
    chosen, files = lookup.settings.dialect, run.files
    marked = marked_dialects("\n".join(_text_of(code) for code in run.code))
    reasons = {chosen: "as set"} if chosen in run.dialects else {}
    if not reasons and run.dialects:
        reasons[next((name for name in run.dialects if name in marked), run.dialects[0])] = run.dialect_reason
    yield from reasons.items()
    if files:
        later: Iterable[tuple[str, str]] = dialects_to_try(files[0], lookup)
    elif chosen:
        later = [(chosen, "as set")]
    else:
        later = [(name, "by trial") for name in run.dialects or (*marked, GENERIC)]
    yield from ((name, reason) for name, reason in later if name not in reasons)


def _text_of(code: SourceFile | MappedText) -> str:
    return code.text.text if isinstance(code, SourceFile) else code.text


def best_reading(
    run: SqlRun, dialects: Iterable[tuple[str, str]], lookup: Lookup, *, is_migration: bool = False
) -> Program:
    """The facts in the first dialect that reads every statement, or else in the one that leaves least unread."""
    best: Program | None = None
    is_long = sum(len(_text_of(code)) for code in run.code) > _LONG_FILE
    for tried, (dialect, reason) in enumerate(dialects, 1):
        if is_long and best and _cannot_divide(run, dialect, best):
            break
        to_beat = unread_lines(best.diagnostics) if best else math.inf
        read = partial(_read_through, run, dialect, lookup, is_migration, to_beat)
        program = read_through_client(read, lookup, DIALECTS[dialect], _parsable({**run.defaults, **run.values}))
        if best is None or _is_better(program, best):
            best = replace(program, dialect=dialect, dialect_reason=reason)
        if not unread_lines(best.diagnostics) or (is_long and tried == _MOST_DIALECTS_TRIED_ON_LONG_FILES):
            break
    return best or Program()


def _cannot_divide(run: SqlRun, dialect: str, best: Program) -> bool:
    """Whether a dialect needs semicolons that most statements lack. It would take them all for one, and slowly fail."""
    if DIALECTS[dialect].optional_semicolons or not DIALECTS[best.dialect].optional_semicolons:
        return False
    ends = (";", DIALECTS[dialect].batch_separator or ";")
    return 2 * sum(_text_of(code).upper().count(end) for code in run.code for end in set(ends)) < best.understood


def _read_through(
    run: SqlRun, dialect: str, lookup: Lookup, is_migration: bool, to_beat: float, client: ClientExpander
) -> Program:
    parts = chain.from_iterable(client.expand(code, run.via) for code in run.code)
    return read_script(parts, dialect, lookup, run.streams, is_migration=is_migration, give_up_at=to_beat)


def _is_better(program: Program, best: Program) -> bool:
    """A wrong dialect can also have fewer errors because it swallows statements."""
    finds_more = program.understood > best.understood and len(program.operations) >= len(best.operations)
    return unread_lines(program.diagnostics) < unread_lines(best.diagnostics) and finds_more


def _as_optional(operation: Operation, under: tuple[Span, ...]) -> Operation:
    """A temporary table is lost with its session, so nothing of an earlier one survives."""
    outputs = tuple(write if write.name.temporary else replace(write, conditional=True) for write in operation.outputs)
    return replace(operation, span=replace(operation.span, under=(*under, *operation.span.under)), outputs=outputs)


def in_sequence(runs: Sequence[Program]) -> Program:
    """One program of several runs, in the dialect that most of their statements have."""
    if len(runs) <= 1:
        return runs[0] if runs else Program()
    statements: Counter[tuple[str, str]] = Counter()
    for run in runs:
        if run.dialect:
            statements[run.dialect, run.dialect_reason] += run.statements
    dialect, reason = max(statements, key=statements.__getitem__, default=("", ""))
    return replace(
        runs[0],
        operations=tuple(_seeing_later_runs(runs)),
        diagnostics=tuple(dict.fromkeys(diagnostic for run in runs for diagnostic in run.diagnostics)),
        descriptions=tuple(description for run in runs for description in run.descriptions),
        statements=sum(run.statements for run in runs),
        understood=sum(run.understood for run in runs),
        dialect=dialect,
        dialect_reason=reason,
        constraints=tuple(dict.fromkeys(constraint for run in runs for constraint in run.constraints)),
        schema_changes=SchemaChanges(routines=tuple(made for run in runs for made in run.schema_changes.routines)),
        routines=tuple(routine for run in runs for routine in run.routines),
    )


def _seeing_later_runs(runs: Sequence[Program]) -> Iterator[Operation]:
    """A table that only a later run fills is no source: it holds what that run left the last time."""
    last_filled = {_last_part(name): number for number, run in enumerate(runs) for name in _filled_by(run.operations)}
    filled: set[str] = set()
    for number, run in enumerate(runs):
        for operation in run.operations:
            read = {_last_part(read.name) for read in operation.inputs if not (read.name.temporary or read.in_place)}
            is_early = any(last_filled.get(name, 0) > number for name in read - filled)
            yield replace(operation, unordered=True) if is_early else operation
            filled.update(map(_last_part, _filled_by([operation])))


def _filled_by(operations: Iterable[Operation]) -> Iterator[Name]:
    return (write.name for operation in operations for write in operation.outputs if write.mode in SUPPLYING)


def _last_part(name: Name) -> str:
    return name.parts[-1].casefold()
