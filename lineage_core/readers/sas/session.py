"""What one SAS program has done so far, and the facts that it has given."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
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
from lineage_core.readers.lookup import Lookup, Source
from lineage_core.readers.placeholders import has_placeholder, revealed
from lineage_core.readers.plans import Plan
from lineage_core.readers.sas.deciders import VALUE, Decider, Deciders, filtered_by, joined
from lineage_core.readers.sas.formats import Formats
from lineage_core.readers.sas.libraries import Libraries
from lineage_core.readers.sas.loop_names import LoopNames
from lineage_core.readers.sas.macros.choices import Choices
from lineage_core.readers.sas.macros.random_text import shown
from lineage_core.readers.sas.macros.symbols import Symbols, unknown
from lineage_core.readers.sas.statements import Origin, Statement
from lineage_core.readers.sas.tables import Tables, key_of
from lineage_core.readers.sas.tokens import NAME, Token
from lineage_core.readers.sas.variants import MOST_VARIANTS

_MOST_DECIDERS = 2
_VARIABLE_IN_TEXT = re.compile(r"&+(\w+)")


class BulkCopy(NamedTuple):
    """A library that was copied whole into WORK."""

    libref: str
    member: Callable[[str], Name]
    left_out: Collection[str]
    span: Span


class Session:
    def __init__(self, program: Source, lookup: Lookup) -> None:
        self.program, self.lookup, self.root = program, lookup, Path(program.entry.root).as_posix()
        self.symbols = Symbols(lookup.settings.sas.macro_variables)
        self.choices = Choices()
        self.libraries = Libraries(lookup, program)
        self.tables, self.formats = Tables(), Formats(lookup)
        self.loop_names = LoopNames(self.tables, self.symbols)
        self.origin, self.at = Origin(program), (0, 1)
        """Where the macro processor is."""
        self.diagnostics: list[Diagnostic] = []
        self.steps = self.understood = self.unnamed_datasets = self.draws = 0
        self.has_ended = self.has_deciders = False
        self.chosen_by: dict[str, Deciders] = {}
        """For each macro variable, the data that decided between its values."""
        self.sources: list[Source] = []
        """The files whose code has been met."""
        self.bulk_copies: list[BulkCopy] = []
        self._from_data: dict[str, Name] = {}
        self._bundles: dict[Deciders, Name] = {}
        self._missing_macros: set[str] = set()
        self._fresh: Counter[str] = Counter()

    def variable(self, name: str) -> str | None:
        if name == "sysmacroname":
            macros = [call.label[1:] for call in self.origin.via if " " not in call.label]
            return macros[-1].upper() if macros else ""
        return self.symbols.get(name)

    @property
    def last_dataset(self) -> Token | None:
        name = shown(self.choices.plain(self.symbols.get("syslast") or "")).strip()
        return Token(NAME, name.lower(), name, 0, 0) if name and name.lower() != "_null_" else None

    def set_last(self, written: str) -> None:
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
            self._from_data |= dict.fromkeys(forgotten if any_end else (), asset)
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
        if not self._from_data:
            return ()
        written = ((each, self.tables.written_at(each)) for each in self.data_behind(self.choices.plain(test)))
        found = joined(
            (Decider(variable, at, condition) for variable, at in written if at),
            (each._replace(condition=condition) for each in (*self.choices.deciders_in(test), *self.choosers_of(test))),
        )
        self.has_deciders |= bool(found)
        return found

    def tested_value(self, decider: Decider) -> Name:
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
        self.diagnostics += plan.diagnostics()
        if not plan.inputs and not plan.writes:
            return
        written = {key_of(write.name) for write in plan.writes if not write.name.temporary}
        # A permanent table is one asset, so a step that rewrites it would only draw a circle.
        plan.inputs[:] = [
            replace(each, in_place=True) if key_of(each.name) in written else each for each in plan.inputs
        ]
        operation = self.decided(replace(plan.operation(kind, unordered=is_view), inferred=inferred), deciders)
        self.tables.add_step(operation, is_view=is_view)
        self.loop_names.note_writes(operation)

    def decided(self, operation: Operation, deciders: Deciders) -> Operation:
        if not deciders:
            return operation
        if len(deciders) <= _MOST_DECIDERS:
            return filtered_by(operation, [(self.tested_value(each), each.condition) for each in deciders])
        return filtered_by(operation, [(self._bundle(deciders), deciders[-1].condition)])

    def _bundle(self, deciders: Deciders) -> Name:
        """One asset for many, so that a long run of steps under the same conditions needs an edge each."""
        if deciders not in self._bundles:
            plan, (*outer, last) = Plan(deciders[-1].condition), deciders
            earlier = self._bundles.get(tuple(outer))
            names = [earlier, self.tested_value(last)] if earlier else map(self.tested_value, deciders)
            tested = tuple(Reference(VALUE, ((plan.read(each),),), Effect.CONDITIONAL, optional=True) for each in names)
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
        writes: Iterable[Name] = (),
        reads: Iterable[Name] = (),
        *,
        anywhere: bool = False,
        severity: Severity = Severity.WARNING,
    ) -> None:
        span = replace(span or self.origin.place(*self.at), text=None, via=(), under=())
        self.diagnostics.append(Diagnostic(code, severity, message, span, tuple(writes), tuple(reads), anywhere))

    def too_many_variants(self, statement: Statement) -> None:
        message = f"Macro conditions give this statement many forms, and only {MOST_VARIANTS} are read."
        self.gap("macro-limit", message, statement.span, anywhere=True)

    def system_command(self, span: Span | None = None) -> None:
        self.gap("system-command", "A command of the system is run here.", span, severity=Severity.INFO)

    def fresh(self, written: str) -> str:
        """An unknown value that need not be the same as the last one that was written so."""
        self._fresh[written] += 1
        return unknown(written if self._fresh[written] == 1 else f"{written}#{self._fresh[written]}")

    def missing_macro(self, name: str) -> None:
        if name not in self._missing_macros:
            self._missing_macros.add(name)
            message = f"%{name} is not among the files, so what it reads and writes is not known."
            self.gap("macro-missing", f"{message} `sas.autocall` in lineage.toml can name its folder.", anywhere=True)
