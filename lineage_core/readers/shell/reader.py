"""The facts of a shell script: those of the SQL that it runs, and a gap for each command that is not followed."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace as changed

from msgspec.structs import replace
from pathspec import GitIgnoreSpec

from lineage_core.model import Call, Diagnostic, Name, Operation, Output, Program, Settings, Severity, Space, Span
from lineage_core.model.words import word_set, words_of
from lineage_core.readers.catalog import INCLUDES, driver_notes
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.mapped_text import MappedText, Shown
from lineage_core.readers.migrations.file_names import as_migration
from lineage_core.readers.placeholders import is_unknown_table, revealed
from lineage_core.readers.run_values import value_sets
from lineage_core.readers.shell.calls import ClientCall
from lineage_core.readers.shell.interpreter import MOST_STEPS, ShellInterpreter, TooManyStepsError
from lineage_core.readers.shell.paths import ScriptPaths
from lineage_core.readers.shell.state import UnreadCommand
from lineage_core.readers.shell.values import ShellValue, Sureness
from lineage_core.readers.sql.runs import SqlRun, in_sequence, read_run
from lineage_core.readers.sql.scripts.affected import affected_by

_MOST_CHARACTERS = 2_000_000
"""Of SQL for one script, all of which must be read within one file's deadline."""
_UNREAD = "unread-code"


def survey(text: str, settings: Settings) -> Iterator[str]:
    """A script is read before the files that it may run."""
    yield from driver_notes(text.lower())


def read(source: SourceFile, lookup: Lookup) -> Program:
    """The runs that a script makes, for each set of values that the settings give it."""
    runs = _ScriptRuns(lookup)
    for given in value_sets(lookup.settings):
        shell = ShellInterpreter(lookup, given)
        try:
            shell.run(source)
        except TooManyStepsError:
            return _not_followed(lookup, f"its loops and calls come to more than {MOST_STEPS:,} commands")
        except RecursionError:
            return _not_followed(lookup, "it is nested too deeply")
        with lookup.running(source, replace(lookup.settings, variables=given)):
            runs.add(shell)
    return runs.program()


def read_command(
    code: MappedText, environment: Mapping[str, MappedText], via: tuple[Call, ...], lookup: Lookup
) -> Program:
    """The runs that a command makes which another program starts, through the calls of `via`."""
    runs, shell = _ScriptRuns(lookup), ShellInterpreter(lookup, lookup.settings.variables)
    try:
        shell.run_command(code, environment, lookup.program)
    except (TooManyStepsError, RecursionError):
        return _not_followed(lookup, "it takes too many steps, or is nested too deeply")
    runs.add(shell)
    program = runs.program()
    operations = tuple(
        replace(operation, span=replace(operation.span, via=(*via, *operation.span.via)))
        for operation in program.operations
    )
    return replace(program, operations=operations)


def _not_followed(lookup: Lookup, cause: str) -> Program:
    """The files that it runs are then read on their own."""
    message = f"This script is not read: {cause}."
    scripts = " ".join(file.text.text for file in lookup.sources.values() if file.entry.format != "sql")
    return Program(diagnostics=(Diagnostic(_UNREAD, Severity.WARNING, message, words=words_of(scripts)),), statements=1)


class _ScriptRuns:
    """Reads the calls of one script, and decides which files are no longer programs of their own."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup, self._paths = lookup, ScriptPaths(lookup)
        self._programs: list[Program] = []
        self._diagnostics: list[Diagnostic] = []
        self._taken: dict[SourceFile, None] = {}
        self._given_values: dict[SourceFile, ClientCall] = {}
        """For each file that got values, its first such call."""
        self._shown: dict[Span, dict[Name, None]] = defaultdict(dict)
        """For each call, the tables whose rows it may print."""
        self._probes: dict[Span, list[Diagnostic]] = defaultdict(list)
        """For each call that only asks whether a table has rows, the gaps that say that its name is not known."""
        self._handed_on: set[Span] = set()
        self._characters = 0

    def add(self, shell: ShellInterpreter) -> None:
        """Add what one walk through the script has found."""
        self._taken |= dict.fromkeys(shell.scripts)
        for call in shell.calls:
            self._add_call(call)
        for span, command in shell.unread.by_place.items():
            self._report_unread(span, command)
        self._run_where_only_named(shell.unread.by_place.values())

    def program(self) -> Program:
        """The script's facts."""
        # Only now: were the reading to fail halfway, the files would be read by nobody.
        for file in self._taken:
            self._lookup.open(file.entry, include=True)
        program = in_sequence(self._programs)
        # Whichever table it is, no data leaves it and none of its columns is needed.
        harmless = {gap for call, gaps in self._probes.items() if call not in self._handed_on for gap in gaps}
        of_runs = (replace(gap, severity=Severity.INFO) if gap in harmless else gap for gap in program.diagnostics)
        return replace(program, diagnostics=tuple(dict.fromkeys([*of_runs, *self._diagnostics])))

    def _add_call(self, call: ClientCall) -> None:
        run = self._run_of(call)
        has_values = any(_may_use(file, {**run.values, **run.defaults}) for file in call.files)
        only_files = len(run.files) == len(call.code)
        adds_to_files = has_values or bool(run.streams.table or run.streams.input or run.streams.output)
        if len(run.code) == len(call.setup):
            self._report_unknown_sql(call)
            return
        if only_files and any(self._is_migration(file, adds_to_files=adds_to_files) for file in run.files):
            if adds_to_files:
                self._report_not_read(call, "its file is a migration, which takes its values from the settings")
            return
        size = sum(len(code.data if isinstance(code, SourceFile) else code.text) for code in run.code)
        if self._characters + size > _MOST_CHARACTERS:
            if adds_to_files or not only_files:
                self._report_not_read(call, f"a script may run {_MOST_CHARACTERS:,} characters of SQL")
            return
        self._characters += size
        included = set(self._lookup.included)
        program = read_run(run, self._lookup)
        queries = [operation for operation in program.operations if all(w.name.temporary for w in operation.outputs)]
        self._shown[call.place] |= dict.fromkeys(affected_by(queries).reads)
        if only_files and not adds_to_files and not _writes_tables(program):
            # On its own, a bare query may still define the table that its path names.
            self._lookup.included = included
            return
        self._programs.append(program)
        if not (run.streams.table or run.streams.output) and all(map(_is_probe, program.operations)):
            self._probes[call.place] += [gap for gap in program.diagnostics if gap.code == "unknown-name"]
        self._report_values(call, program)
        if not (run.streams.table and is_unknown_table(run.streams.table[-1])):
            self._taken |= dict.fromkeys(call.files)
        if has_values:
            self._given_values = dict.fromkeys(run.files, call) | self._given_values

    def _run_of(self, call: ClientCall) -> SqlRun:
        code = [
            code if isinstance(code, SourceFile) else self._portable(code.code)
            for code in (*call.setup, *call.code)
            if isinstance(code, SourceFile) or not code.is_unknown
        ]
        # A value of which nothing is known leaves the file's own placeholder, for which the settings may have one.
        known = {name: value for name, value in call.values if not value.is_unknown}
        texts = {name: self._portable(value.code).text if value.parts else "" for name, value in known.items()}
        is_default = {name: any(part.sureness is Sureness.DEFAULT for part in known[name].parts) for name in known}
        input_file, output_file = (self._portable(MappedText.at(call.place, path)).text for path in call.streams[:2])
        return SqlRun(
            code,
            values={name: text for name, text in texts.items() if not is_default[name]},
            defaults={name: text for name, text in texts.items() if is_default[name]},
            via=call.via,
            dialects=call.client.dialects,
            dialect_reason=f"by its client: {call.client.name}",
            streams=call.streams._replace(input=input_file, output=output_file),
            folder=call.folder,
            conditional=call.conditional,
            under=call.under,
        )

    def _portable(self, code: MappedText) -> MappedText:
        return code.edit(self._paths.portable(code.text), Shown.ACROSS_PIECES)

    def _is_migration(self, file: SourceFile, *, adds_to_files: bool) -> bool:
        """A migration stays in its series, which knows what later ones undo. So does what may be one, if it can."""
        found, settings = as_migration(file.entry), self._lookup.settings.migrations
        if GitIgnoreSpec.from_lines(settings.ignore).match_file(file.entry.path):
            return False
        is_named = "." in settings.folders or GitIgnoreSpec.from_lines(settings.folders).match_file(file.entry.path)
        return is_named or (found is not None and (found[1] or not adds_to_files))

    def _run_where_only_named(self, commands: Iterable[UnreadCommand]) -> None:
        """Code that is not followed may run a file with other values, so its placeholders must still count."""
        words = [command.words for command in commands]
        for file, call in self._given_values.items():
            name = word_set(posixpath.basename(file.entry.path))
            if any(name <= named for named in words):
                run = changed(self._run_of(call), code=[file], values={}, defaults={}, via=(), conditional=True)
                self._programs.append(read_run(run, self._lookup))

    def _report_unread(self, span: Span, command: UnreadCommand) -> None:
        reads = self._rows_of(command.queries)
        if command.words or reads:
            words = tuple(sorted(command.words))
            self._diagnostics.append(
                Diagnostic(_UNREAD, Severity.WARNING, command.message, span, reads=reads, words=words)
            )

    def _report_unknown_sql(self, call: ClientCall) -> None:
        """The destination of a query that was not found has sources that are not known."""
        if call.streams.table and not is_unknown_table(call.streams.table[-1]):
            table = Name(tuple(map(revealed, call.streams.table)))
            message = f"The query that fills {table} is not known, or is not among the files."
            self._diagnostics.append(Diagnostic(_UNREAD, Severity.WARNING, message, call.place, writes=(table,)))

    def _report_not_read(self, call: ClientCall, cause: str) -> None:
        texts = [*(value.text for value in call.inputs), *(file.text.text for file in call.files), *call.streams.table]
        message = f"This call is not read: {cause}."
        words = words_of(" ".join(texts))
        self._diagnostics.append(Diagnostic(_UNREAD, Severity.WARNING, message, call.place, words=words))

    def _report_values(self, call: ClientCall, program: Program) -> None:
        """Say where a call rests on a default, and where it gets what an earlier query printed."""
        given = ShellValue.join(call.inputs)
        if any(part.sureness is Sureness.DEFAULT for part in given.parts):
            message = "This call is read with the defaults in the script. `variables` can give other values."
            self._diagnostics.append(Diagnostic("shell-default", Severity.INFO, message, call.place))
        if reads := self._rows_of(given.queries):
            message = "This call gets the result of an earlier query through the shell, which is not followed."
            writes = affected_by(program.operations).writes
            self._diagnostics.append(Diagnostic("unknown-value", Severity.WARNING, message, call.place, writes, reads))

    def _rows_of(self, calls: Iterable[Span]) -> tuple[Name, ...]:
        """The tables behind the results of calls that the script hands on, which are therefore no mere probes."""
        calls = list(calls)
        self._handed_on.update(calls)
        return tuple(sorted({name for call in calls for name in self._shown[call]}, key=repr))


def _may_use(file: SourceFile, values: Mapping[str, str]) -> bool:
    """Whether a file, or one that it includes, may have a placeholder for any of the values."""
    text = file.text.text.casefold() if values else ""
    return any(INCLUDES in file.entry.notes or name.casefold() in text for name in values)


def _is_probe(operation: Operation) -> bool:
    """Whether it writes nothing and uses no column, as `SELECT count(*) FROM t` and `SELECT 1 FROM t LIMIT 1` do."""
    items = [item for scope in operation.derivations for item in scope.outputs]
    references = [reference for scope in operation.derivations for reference in scope.rows]
    references += [reference for item in items if isinstance(item, Output) for reference in item.references]
    is_listed = bool(items) and all(isinstance(item, Output) for item in items)
    return is_listed and not operation.outputs and all(reference.column is None for reference in references)


def _writes_tables(program: Program) -> bool:
    return any(name.space is Space.TABLE and not name.temporary for name in affected_by(program.operations).writes)
