"""What one SAS program has done so far, and the facts that it has given."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from lineage_core.model import Diagnostic, Mode, Name, Operation, Severity, Space, Span
from lineage_core.readers.lookup import Lookup, Source
from lineage_core.readers.placeholders import has_placeholder, revealed
from lineage_core.readers.plans import Plan
from lineage_core.readers.sas.libraries import Libraries
from lineage_core.readers.sas.macros.choices import Choices
from lineage_core.readers.sas.macros.random_text import shown
from lineage_core.readers.sas.macros.symbols import Symbols, unknown
from lineage_core.readers.sas.statements import Origin, Statement
from lineage_core.readers.sas.tokens import NAME, Token
from lineage_core.readers.sas.variants import MOST_VARIANTS

VALUE = "value"
"""The one column of a macro variable or a format."""

_VARIABLE_IN_TEXT = re.compile(r"&+(\w+)")

_Key = tuple[str, ...]


def _key(name: Name) -> _Key:
    return tuple(map(str.lower, name.parts))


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
        self.libraries = Libraries(lookup, program.folder)
        self.origin, self.at = Origin(program), (0, 1)
        """Where the macro processor is."""
        self.operations: list[Operation] = []
        self.diagnostics: list[Diagnostic] = []
        self.steps = self.understood = self.unnamed_datasets = self.draws = 0
        self.formats: dict[str, Name] = {}
        """Those that were built from a table."""
        self.format_names: dict[Name, set[str]] = {}
        """The constants that each dataset's FMTNAME was given."""
        self.sources: list[Source] = []
        """The files whose code has been met."""
        self.bulk_copies: list[BulkCopy] = []
        self._from_data: dict[str, Name] = {}
        self._views: dict[_Key, tuple[Operation, int]] = {}
        self._written_at: dict[_Key, int] = {}
        self._read_at: Counter[_Key] = Counter()
        self._written_on: dict[_Key, tuple[int, int, int]] = {}
        """The operation that last replaced a table on one side of a fork, with the fork and the side."""
        self._existing: dict[_Key, Name] = {}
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

    def set_from_data(self, name: str, scope: str = "", *, numbered: bool = False) -> Name:
        """The asset that stands for a macro variable's value. With `numbered`, for all that start with the name."""
        if numbered:
            self.symbols.forget_starting_with(name.lower())
        else:
            self.symbols.set_by_step(name.lower(), unknown(f"&{name.lower()}"), scope)
        asset = Name((f"&{revealed(name)}{'*' * numbered}",), Space.VARIABLE, temporary=True)
        self._from_data[name.lower() + "*" * numbered] = asset
        return asset

    def data_behind(self, text: str) -> list[Name]:
        """The macro variables that steps have filled, among the unknown parts of a token."""
        names = _VARIABLE_IN_TEXT.findall(revealed(text).lower()) if self._from_data and has_placeholder(text) else ()
        return list(dict.fromkeys(filter(None, map(self._filled, names))))

    def _filled(self, name: str) -> Name | None:
        """The variable itself, or else the family with the longest start of its name, if it has no other value."""
        value = self.symbols.get(name)
        starts = (f"{name[:length]}*" for length in range(len(name), 0, -1) if name[length:][:1] in "_0123456789")
        found = next((self._from_data[key] for key in (name, *starts) if key in self._from_data), None)
        return found if value is None or has_placeholder(value) or name in self._from_data else None

    def add(self, plan: Plan, kind: str, *, is_view: bool = False, inferred: bool = False) -> None:
        self.diagnostics += plan.diagnostics()
        if not plan.inputs and not plan.writes:
            return
        written = {_key(write.name) for write in plan.writes if not write.name.temporary}
        # A permanent table is one asset, so a step that rewrites it would only draw a circle.
        plan.inputs[:] = [replace(read, in_place=True) if _key(read.name) in written else read for read in plan.inputs]
        if plan.span.under:
            plan.writes[:] = [replace(write, conditional=True) for write in plan.writes]
        self._settle_both_sides(plan)
        self.add_operation(replace(plan.operation(kind, unordered=is_view), inferred=inferred), is_view=is_view)

    def _settle_both_sides(self, plan: Plan) -> None:
        """A table that both sides of an unknown %IF replace keeps nothing of what it had before."""
        sides = tuple(self.libraries.sides)
        if len(sides) != 1 or len(plan.span.under) != 1:
            return
        reads = {_key(read.name) for read in plan.inputs}
        for key in (_key(write.name) for write in plan.writes if write.mode is Mode.REPLACE and write.name.temporary):
            at = self._written_at.get(key, 0) - 1
            first = self.operations[at] if at >= 0 and key not in reads else None
            # The other side, if it read the table meanwhile, read the old one.
            if first and self._written_on.get(key) == (at, sides[0][0], 0) and sides[0][1] and self._read_at[key] <= at:
                writes = (
                    replace(each, conditional=False) if _key(each.name) == key else each for each in first.outputs
                )
                self.operations[at] = replace(first, outputs=tuple(writes))
            self._written_on[key] = (len(self.operations), *sides[0])

    def add_operation(self, operation: Operation, *, is_view: bool = False) -> None:
        for read in operation.inputs:
            self._refresh_view(read.name)
            self._read_at[_key(read.name)] = len(self.operations)
        self.operations.append(operation)
        for write in operation.outputs:
            key = _key(write.name)
            self._written_at[key], self._existing[key] = len(self.operations), write.name
            self._views.pop(key, None)
            if write.mode is Mode.DROP:
                del self._existing[key]
            if is_view and write.name.temporary and write.mode is Mode.REPLACE:
                self._views[key] = operation, len(self.operations)

    def _refresh_view(self, name: Name) -> None:
        """A view reads its sources when it is used, so it is made again if one of them has been."""
        if self._views and (view := self._views.pop(_key(name), None)):
            operation, made_at = view
            for read in operation.inputs:
                self._refresh_view(read.name)
            sources = {_key(read.name) for read in operation.inputs} & self._existing.keys() - {_key(name)}
            if any(self._written_at[source] > made_at for source in sources):
                self.add_operation(operation, is_view=True)
            else:
                self._views[_key(name)] = view

    def exists(self, name: Name) -> bool:
        return _key(name) in self._existing

    def existing(self, prefix: Name) -> list[Name]:
        """The tables that this program has made and not dropped, in the same library, whose names start so."""
        library, start = [part.lower() for part in prefix.parts[:-1]], prefix.parts[-1].lower()
        return [
            name
            for key, name in self._existing.items()
            if list(key[:-1]) == library and key[-1].startswith(start) and name.space is Space.TABLE
        ]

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
        return unknown(written + f"#{self._fresh[written]}" * (self._fresh[written] > 1))

    def missing_macro(self, name: str) -> None:
        if name not in self._missing_macros:
            self._missing_macros.add(name)
            message = f"%{name} is not among the files, so what it reads and writes is not known."
            self.gap("macro-missing", f"{message} `sas.autocall` in lineage.toml can name its folder.", anywhere=True)
