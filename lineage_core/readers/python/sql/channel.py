"""`SqlChannel`: one connection to a database, over which SQL is sent."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lineage_core.model import Call, Diagnostic, Mode, Name, Operation, Program, Severity, Span, Write
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dialects import DIALECTS, GENERIC, dialect_of_product
from lineage_core.readers.dialects.choice import marked_dialects
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.migrations.file_names import is_migration
from lineage_core.readers.placeholders import disguised, revealed
from lineage_core.readers.python.sites import Site
from lineage_core.readers.python.sql.binding import BoundStatement
from lineage_core.readers.python.values import String, Value

if TYPE_CHECKING:
    from lineage_core.readers.python.interpreter import Interpreter
    from lineage_core.readers.sql.embedded import EmbeddedSql

_ONLY_PLACEHOLDERS = lazy_regex(rf"(?:[\s;{disguised('$')}]|{disguised('{')}[^{disguised('}')}]*+{disguised('}')})*+")
_TRIAL_ORDER = ("postgres", "snowflake", "tsql", "bigquery", "mysql", "oracle", "spark", "sqlite")
_ALSO_SERVES = {"postgres": "redshift", "spark": "databricks", "hive": "spark"}
"""Engines that are reached through another engine's drivers."""
_MOST_REPLAYED = 50


class SqlChannel:
    """What is sent over one connection shares its temporary tables and its current schema."""

    def __init__(self, run: Interpreter, dialect: str = "") -> None:
        """`dialect` is that of the driver. Without one, it is the workspace's, or whichever reads the statements."""
        self._run, self._driver = run, dialect
        self.views: dict[str, Name] = {}
        """What some plain names mean in every statement, such as frames that are registered as views."""
        self._sent: list[MappedText] = []

    @staticmethod
    def usual(run: Interpreter, dialect: str = "") -> SqlChannel:
        """The program's one channel for a dialect, where the code does not show which connection is meant."""
        return run.shared((SqlChannel, dialect), lambda: SqlChannel(run, dialect))

    @cached_property
    def dialect(self) -> str:
        """The workspace's dialect counts if the driver serves it too, as psycopg serves Redshift."""
        lookup = self._run.lookup
        around = [note.removeprefix("dialect:") for note in lookup.majority("dialect:")]
        usual = lookup.settings.dialect or next(iter(around), "")
        if usual in DIALECTS and (not self._driver or usual in self._relatives):
            return usual
        return self._driver or GENERIC

    @property
    def _relatives(self) -> list[str]:
        driver = DIALECTS[self._driver]
        return [
            name
            for name, other in DIALECTS.items()
            if other.family == driver.family or name == _ALSO_SERVES.get(self._driver)
        ]

    @cached_property
    def embedded(self) -> EmbeddedSql:
        """The reader of its SQL."""
        return self._reader(self.dialect)

    def _reader(self, dialect: str) -> EmbeddedSql:
        from lineage_core.readers.sql.embedded import EmbeddedSql  # Much Python needs no SQL parser.

        return EmbeddedSql(dialect, self._run.lookup)

    def table(self, name: String) -> Name:
        """The table or view that a dotted name means at this point."""
        view = next((view for known, view in self.views.items() if known.casefold() == name.text.casefold()), None)
        return view or self.embedded.table(self.embedded.code(name.mapped))

    def execute(
        self, text: String, site: Site, parameters: Value | None = None, tables: Mapping[str, Name] | None = None
    ) -> Name | None:
        """Read any number of statements. If the last is a query, give the temporary asset that has its rows.

        `parameters` has the values for one run of it, by position or by name. `tables` adds to `views`.
        """
        facts = self._run.facts
        if _ONLY_PLACEHOLDERS.fullmatch(text.mapped.text):
            self._report_unknown(text, site)
            return None
        if not self._take_over_files(text):
            return None
        bound = BoundStatement(self.embedded.code(text.mapped), text, parameters, site)
        program = self._read(bound, {**self.views, **(tables or {})})
        self._forget_replaced_views(program)
        here = site.span
        operations = [_sent_from(operation, site, here) for operation in program.operations]
        result = None
        if operations and not operations[-1].outputs and operations[-1].result is not None:
            result = facts.temporary(site.assigned_name or "rows")
            write = Write(result, Mode.REPLACE, "result", scope=operations[-1].result)
            operations[-1] = replace(operations[-1], outputs=(write,))
        # Text that is only partly known, or is one of several, may be wrong through our reading of it.
        is_certain = text.is_known and not facts.circumstances.optional and not facts.circumstances.uncalled
        diagnostics = [
            gap if is_certain else _no_error(gap) for gap in program.diagnostics if gap.code != "unknown-name"
        ]
        facts.add_program(replace(program, operations=tuple(operations), diagnostics=tuple(diagnostics)))
        return result

    def _forget_replaced_views(self, program: Program) -> None:
        """A temporary view that SQL makes takes the place of a frame that was registered under its name."""
        writes = (write for operation in program.operations for write in operation.outputs)
        made = {str(write.name).casefold() for write in writes if write.name.temporary and write.mode is Mode.REPLACE}
        for name in [name for name in self.views if name.casefold() in made]:
            del self.views[name]

    def _take_over_files(self, text: String) -> bool:
        """A file whose text is run here is no program of its own. False for a migration, which its series reads."""
        lookup = self._run.lookup
        positions = text.source_positions()
        for file in list(lookup.sources.values()):
            if file.position in positions and file.entry.format == "sql":
                if is_migration(file.entry):
                    return False
                lookup.open(file.entry, include=not self._run.facts.circumstances.importing)
        return True

    def _read(self, bound: BoundStatement, tables: Mapping[str, Name]) -> Program:
        """If another dialect that the driver allows reads what this one cannot, the channel goes on in that."""
        program = self.embedded.statements(self.embedded.code(bound.mapped), tables, bound.variables)
        if _has_errors(program) and not self._run.lookup.settings.dialect:
            others = self._relatives if self._driver else [*marked_dialects(bound.mapped.text), *_TRIAL_ORDER]
            for dialect in dict.fromkeys(other for other in others if other != self.dialect):
                trial = self._reader(dialect)
                if not _has_errors(trial.statements(trial.code(bound.mapped), tables, bound.variables)):
                    self.dialect, self.embedded = dialect, self._reader(dialect)
                    for earlier in self._sent[-_MOST_REPLAYED:]:
                        self.embedded.statements(self.embedded.code(earlier))
                    program = self.embedded.statements(self.embedded.code(bound.mapped), tables, bound.variables)
                    break
        self._sent.append(bound.mapped)
        return replace(program, dialect=self.dialect)

    def _report_unknown(self, text: String, site: Site) -> None:
        facts = self._run.facts
        # What a function that nothing calls is given, it is given by code that we do not have.
        is_passed_in = facts.circumstances.uncalled and text.text.strip("{}; \n") in self._run.outside_arguments
        if text.text.strip("; \n") and not is_passed_in and not facts.circumstances.importing:
            message = f"The SQL that is run here, {text.text.strip()[:80]}, is not known before the code runs."
            facts.report(Diagnostic("dynamic-sql", Severity.WARNING, message, site.span, anywhere=True))


def channel_of(connection: Value | None, site: Site) -> SqlChannel:
    """The channel of a connection, an engine, a cursor or a database's URL."""
    for value, _ in site.run.possibilities(connection) if connection else ():
        if isinstance(channel := getattr(value, "channel", None), SqlChannel):
            return channel
        if isinstance(value, String):
            return SqlChannel.usual(site.run, dialect_of_url(value.text))
    return SqlChannel.usual(site.run)


def dialect_of_url(url: str) -> str:
    """The dialect that a URL or an ODBC connection string shows, if any.

    >>> dialect_of_url("postgresql+psycopg2://h/db"), dialect_of_url("jdbc:mysql://h"), dialect_of_url("{url}")
    ('postgres', 'mysql', '')
    >>> dialect_of_url("Driver={ODBC Driver 18 for SQL Server};Server=h")
    'tsql'
    """
    lowered = revealed(url).lower().removeprefix("jdbc:")
    driver = re.search(r"driver=([^;]*)", lowered)
    words = re.findall(r"[a-z]+", driver[1].replace("sql server", "sqlserver")) if driver else []
    scheme = re.match(r"(?:aws)?([a-z]+)[\w+]*:", lowered)
    dialects = map(dialect_of_product, [scheme[1]] if scheme else words)
    return next((dialect for dialect in dialects if dialect != GENERIC), "")


def _has_errors(program: Program) -> bool:
    return any(diagnostic.severity is Severity.ERROR for diagnostic in program.diagnostics)


def _no_error(diagnostic: Diagnostic) -> Diagnostic:
    return replace(diagnostic, severity=Severity.WARNING) if diagnostic.severity is Severity.ERROR else diagnostic


def _sent_from(operation: Operation, site: Site, call: Span) -> Operation:
    """A statement that is written elsewhere is reached through the call that sends it."""
    span = operation.span
    is_inline = span.source == call.source and call.start <= span.start and span.end <= call.end
    via: tuple[Call, ...] = site.via if is_inline else site.calls_through(site.callee or "execute")
    return replace(operation, span=replace(span, via=(*via, *span.via)))
