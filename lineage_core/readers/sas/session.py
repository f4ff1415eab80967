"""What one SAS program has done so far, and the facts that it has given."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from lineage_core.model import (
    Diagnostic,
    Effect,
    Mode,
    Name,
    Operation,
    Output,
    Reference,
    Scope,
    Severity,
    Space,
    Span,
    Write,
)
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.placeholders import has_placeholder, revealed
from lineage_core.readers.plans import Plan
from lineage_core.readers.sas.deciders import VALUE, Decider, Deciders, filtered_by, joined
from lineage_core.readers.sas.formats import Formats
from lineage_core.readers.sas.libraries import Libraries
from lineage_core.readers.sas.loop_names import LoopNames
from lineage_core.readers.sas.macros.choices import Choices
from lineage_core.readers.sas.macros.random_text import shown
from lineage_core.readers.sas.macros.symbols import Symbols, unknown
from lineage_core.readers.sas.reach import (
    NOTHING,
    OWN_TABLES,
    PROGRAM,
    FinishedProgram,
    GapOccurrences,
    GapReach,
)
from lineage_core.readers.sas.reports import Reports
from lineage_core.readers.sas.statements import SasOrigin, Statement
from lineage_core.readers.sas.tables import Tables, key_of
from lineage_core.readers.sas.tokens import NAME, Token
from lineage_core.readers.sas.unfollowed import UnfollowedCode
from lineage_core.readers.sas.variants import MOST_VARIANTS

_MOST_DECIDERS = 2
_VARIABLE_IN_TEXT = lazy_regex(r"&+(\w+)")


class BulkCopy(NamedTuple):
    """A library that was copied whole into WORK."""

    libref: str
    member: Callable[[str], Name]
    left_out: Collection[str]
    span: Span
    source: GapReach
    """All of the library or file that was copied, as something that is read."""


class SasSession:
    """The state of SAS while it runs one program: macro variables, librefs, tables, and the facts so far.

    The macro processor and the steps share it, since each changes what the other sees.
    """

    def __init__(self, program: SourceFile, lookup: Lookup) -> None:
        self.program, self.lookup, self.root = program, lookup, Path(program.entry.root).as_posix()
        self.symbols = Symbols(lookup.settings.sas.macro_variables)
        self.choices = Choices()
        self.libraries = Libraries(lookup, program)
        self.unfollowed, self.reports = UnfollowedCode(self.libraries), Reports(self.libraries)
        self.tables, self.formats = Tables(), Formats(lookup)
        self.loop_names = LoopNames(self.tables, self.symbols)
        self.origin, self.at = SasOrigin(program), (0, 1)
        """Where the macro processor is."""
        self.diagnostics: list[Diagnostic] = []
        self.steps = self.understood = self.unnamed_datasets = self.draws = 0
        self.has_ended = self.has_deciders = False
        self.chosen_by: dict[str, Deciders] = {}
        """For each macro variable, the data that decided between its values."""
        self.sources: list[SourceFile] = []
        """The files whose code has been met."""
        self.called_macros: set[str] = set()
        self.guessed_sources: set[int] = set()
        """The positions of the files that were included by the end of their path."""
        self.bulk_copies: list[BulkCopy] = []
        self.open_tables: dict[str, str] = {}
        """The names that macro code has opened, by the text of their handles, the latest last."""
        self.asked_of_tables: dict[object, str] = {}
        """The macro variable that stands for the answer to each question about an open table."""
        self.lines_put: dict[Name, list[str]] = {}
        """What PUT statements have written to each file, which may be included as code."""
        self.counted_queries: list[tuple[int, int]] = []
        """What &SQLOBS would count now: the positions of operations, each with the scope of its result."""
        self._occurrences: dict[Diagnostic, GapOccurrences] = {}
        self._from_data: dict[str, Name] = {}
        self._bundles: dict[Deciders, Name] = {}
        self._missing_macros: dict[str, Span] = {}
        self._fresh: Counter[str] = Counter()

    def variable(self, name: str) -> str | None:
        """The value of a macro variable, automatic ones included, by its name in lower case. None if there is none."""
        if name == "sysmacroname":
            macros = [call.label[1:] for call in self.origin.via if " " not in call.label]
            return macros[-1].upper() if macros else ""
        if name == "sqlobs" and self.counted_queries:
            self._count_rows()
        return self.symbols.get(name)

    def _count_rows(self) -> None:
        """Every query sets &SQLOBS, but only one whose count is used is shown to."""
        variable = self.rests_on_data("sqlobs")
        for position, scope in self.counted_queries:
            self.tables.add_row_count(position, scope, variable)
        self.counted_queries = []

    def rests_on_data(self, name: str) -> Name:
        """The asset for a value that SAS works out from data by itself, and that no table of variables holds."""
        self._from_data[name] = Name((f"&{name}",), Space.VARIABLE, temporary=True)
        return self._from_data[name]

    @property
    def last_dataset(self) -> Token | None:
        """The dataset that a step reads if it names none: the one that was made last."""
        name = shown(self.choices.plain(self.symbols.get("syslast") or "")).strip()
        return Token(NAME, name.lower(), name, 0, 0) if name and name.lower() != "_null_" else None

    def set_last(self, written: str) -> None:
        """Make a dataset the one that `&syslast` and `_last_` stand for."""
        self.symbols.put(0, "syslast", written if "." in written else f"{self.libraries.default}.{written}")

    def set_from_data(self, name: str, scope: str = "", *, numbered: bool = False, any_end: bool = False) -> Name:
        """The asset that stands for a macro variable's value.

        With `numbered`, it stands for all that have a number after the name; with `any_end` too, anything after it.
        """
        key, star = name.lower(), "*" if numbered else ""
        asset = Name((f"&{revealed(name)}{star}",), Space.VARIABLE, temporary=True)
        self._from_data[key + star] = asset
        self.chosen_by.pop(key, None)
        if numbered:
            forgotten = self.symbols.forget_starting_with(key, any_end=any_end)
            if any_end:
                self._from_data |= dict.fromkeys(forgotten, asset)
        elif key in self.symbols.given:
            self.symbols.set_by_step(key, self.symbols.given[key], scope)
            message = f"&{key} is filled from data, but is taken to have the value in `sas.macro_variables`."
            self.gap("macro-default", message, severity=Severity.INFO)
        else:
            self.symbols.indexes.pop(key, None)
            self.symbols.set_by_step(key, unknown(f"&{key}"), scope)
        return asset

    def _unknown_variables(self, text: str) -> list[str]:
        return _VARIABLE_IN_TEXT.findall(revealed(text).lower()) if self._from_data and has_placeholder(text) else []

    def data_behind(self, text: str) -> list[Name]:
        """The macro variables that steps have filled, among the unknown parts of a token."""
        return list(dict.fromkeys(filter(None, map(self._filled, self._unknown_variables(text)))))

    def choosers_of(self, text: str) -> Deciders:
        """The data that decided what the unknown parts of a token hold."""
        return joined(*(self.chosen_by.get(name, ()) for name in self._unknown_variables(text)))

    def deciders_of(self, test: str, condition: Span) -> Deciders:
        """The data that a macro condition rests on, as `%if &n > 0` does after `select count(*) into :n`."""
        if not self._from_data:
            return ()
        written = (
            (variable, self.tables.written_at(variable)) for variable in self.data_behind(self.choices.plain(test))
        )
        found = joined(
            (Decider(variable, at, condition) for variable, at in written if at),
            (
                decider._replace(condition=condition)
                for decider in (*self.choices.deciders_in(test), *self.choosers_of(test))
            ),
        )
        if found:
            self.has_deciders = True
        return found

    def tested_value(self, decider: Decider) -> Name:
        """The asset for a variable as it stood when it was tested. It may have been filled again since."""
        return self.tables.as_it_was(decider.variable, decider.written_at)

    def _filled(self, name: str) -> Name | None:
        """The variable itself, or else the family with the longest start of its name, if it has no other value."""
        value = self.symbols.get(name)
        starts = (f"{name[:length]}*" for length in range(len(name), 0, -1) if name[length:][:1] in "_0123456789")
        found = next((self._from_data[key] for key in (name, *starts) if key in self._from_data), None)
        return found if value is None or has_placeholder(value) or name in self._from_data else None

    def add(
        self, plan: Plan, kind: str, *, deciders: Deciders = (), is_view: bool = False, inferred: bool = False
    ) -> None:
        """Record a finished step or statement as an operation, with its diagnostics."""
        self.diagnostics += plan.diagnostics()
        if not plan.inputs and not plan.writes:
            return
        written = {key_of(write.name) for write in plan.writes if not write.name.temporary}
        # A permanent table is one asset, so a step that rewrites it would only draw a circle.
        plan.inputs[:] = [
            replace(read, in_place=True) if key_of(read.name) in written else read for read in plan.inputs
        ]
        operation = self.decided(replace(plan.operation(kind, unordered=is_view), inferred=inferred), deciders)
        self.tables.add_step(operation, is_view=is_view)
        self.loop_names.note_writes(operation)

    def decided(self, operation: Operation, deciders: Deciders) -> Operation:
        """The operation, with the data behind its macro conditions bearing on the rows that it writes."""
        if not deciders:
            return operation
        if len(deciders) <= _MOST_DECIDERS:
            return filtered_by(operation, [(self.tested_value(decider), decider.condition) for decider in deciders])
        return filtered_by(operation, [(self._bundle(deciders), deciders[-1].condition)])

    def _bundle(self, deciders: Deciders) -> Name:
        """One asset for many, so that a long run of steps under the same conditions needs an edge each."""
        if deciders not in self._bundles:
            plan, (*outer, last) = Plan(deciders[-1].condition), deciders
            earlier = self._bundles.get(tuple(outer))
            names = [earlier, self.tested_value(last)] if earlier else map(self.tested_value, deciders)
            tested = tuple(
                Reference(VALUE, ((plan.read(variable),),), Effect.CONDITIONAL, optional=True) for variable in names
            )
            scope = plan.add(Scope("", plan.span, (), (Output(VALUE, plan.span, tested),)))
            name = Name((f"macro conditions {len(self._bundles) + 1}",), Space.VARIABLE, temporary=True)
            plan.writes.append(Write(name, Mode.REPLACE, "macro variable", scope=scope))
            self.tables.add(plan.operation("macro_condition"))
            self._bundles[deciders] = name
        return self._bundles[deciders]

    def gap(
        self,
        code: str,
        message: str,
        span: Span | None = None,
        reach: GapReach = NOTHING,
        *,
        severity: Severity = Severity.WARNING,
        line: int = 0,
    ) -> None:
        """Report a diagnostic, by default where the macro processor is.

        The same one may be reported again, with more within its reach.
        """
        span = replace(span or self.origin.place(*self.at), text=None, via=(), under=())
        diagnostic, position = Diagnostic(code, severity, message, span, line=line), len(self.tables.operations)
        self.diagnostics.append(diagnostic)
        if reach == NOTHING:
            return
        occurrences = self._occurrences.setdefault(diagnostic, GapOccurrences([], position, position))
        occurrences.reaches.append(reach)
        occurrences.last = position

    def operations(self) -> Iterator[Operation]:
        """The program's operations in order. Those of a file that was only guessed to be included are inferred."""
        for operation in self.tables.in_order():
            spans = (operation.span, *(call.span for call in operation.span.via))
            is_guess = any(span.source in self.guessed_sources for span in spans)
            yield replace(operation, inferred=True) if is_guess else operation

    def placed_diagnostics(self) -> tuple[Diagnostic, ...]:
        """The diagnostics, each once and with the names that it may touch. Call it when the program has ended."""
        program = FinishedProgram(self.tables.operations, self.libraries.places)
        placed = []
        for diagnostic in dict.fromkeys(self.diagnostics):
            occurrences = self._occurrences.get(diagnostic)
            placed.append(program.placed(diagnostic, occurrences) if occurrences else diagnostic)
        return tuple(placed)

    def too_many_variants(self, *statements: Statement) -> None:
        """Report that a statement or step has more forms than are read."""
        message = f"Macro conditions give this statement many forms, and only {MOST_VARIANTS} are read."
        self.gap("macro-limit", message, statements[0].span, OWN_TABLES | self.named_in(statements))

    def named_in(self, statements: Iterable[Statement]) -> GapReach:
        """Whatever the words of these statements may name.

        Their pieces are also taken one by one, since the words on two sides of a macro condition may run together.
        """
        texts = (f"{statement.text} {' '.join(piece.text for piece in statement.pieces)}" for statement in statements)
        return self.unfollowed.text("".join(texts))

    def system_command(self, command: str, span: Span | None = None, reach: GapReach = NOTHING) -> None:
        """Report a shell command as a gap for the files that it names, and for `reach`."""
        message = "A command of the system is run here, and what it does to files is not followed."
        self.gap("system-command", message, span, self.unfollowed.command(command) | reach)

    def copied_file(self, filerefs: str, span: Span | None = None) -> None:
        """Report a call of FCOPY as a gap for the files behind its filerefs."""
        message = "FCOPY copies a file, which is not followed."
        self.gap("system-command", message, span, OWN_TABLES | self.unfollowed.text(filerefs))

    def generated_code(self, message: str, code: str, span: Span | None = None, reads: Sequence[Name] = ()) -> None:
        """Report code that is built as text and then run. `reads` has the tables that it is built from."""
        reach = self.unfollowed.generated(code)
        self.called_macros.update(self.unfollowed.definitions_behind(code))
        if reach == NOTHING:
            self.gap("generated-code", "This runs generated code that touches no table.", span, severity=Severity.INFO)
        else:
            self.gap("generated-code", message, span, reach | GapReach(reads=reads))

    def fresh(self, written: str) -> str:
        """An unknown value that need not be the same as the last one that was written so."""
        self._fresh[written] += 1
        return unknown(written if self._fresh[written] == 1 else f"{written}#{self._fresh[written]}")

    def missing_macro(self, name: str, arguments: str) -> None:
        """Report a call of a macro that is not among the files.

        The first call stands for all that it may do to the program. A later one adds the tables that it names.
        """
        reach = self.unfollowed.macro_arguments(arguments)
        message = f"%{name} is not among the files, so what it reads and writes is not known."
        message += " `sas.autocall` in lineage.toml can name its folder."
        here = self.origin.place(*self.at)
        first = self._missing_macros.setdefault(name, here)
        self.gap("macro-missing", message, first, PROGRAM)
        if reach != NOTHING:
            self.gap("macro-missing", message, here, reach)
