"""Text that PROC SQL hands to a database. The SQL reader reads it, so its tables are the warehouse's own."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lineage_core.model import Diagnostic, Mode, Name, Operation, Severity, Space, Write
from lineage_core.model.diagnostics import UnknownName
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.words import words_of
from lineage_core.readers.dialects import GENERIC, dialect_of_product
from lineage_core.readers.dialects.choice import dialect_notes
from lineage_core.readers.placeholders import revealed
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.databases import Database, database_of
from lineage_core.readers.sas.datasets import StepPlan
from lineage_core.readers.sas.deciders import filtered_by
from lineage_core.readers.sas.reach import GapReach
from lineage_core.readers.sas.session import SasSession
from lineage_core.readers.sas.statements import Statement

if TYPE_CHECKING:
    from lineage_core.readers.sql.embedded import EmbeddedSql
    from lineage_core.readers.sql.scripts.text.sql_text import SqlText


_AT_MOST_WARNING = {Severity.ERROR: Severity.WARNING}
_LOOSE_UNION = lazy_regex(r"(?i)(?P<before>\A|\(|\bas\b)\s*+union(?:\s++all)?\b(?=\s*+(?:select\b|\())")
"""A loop puts UNION between its rounds, so the one round that stands for them all may start with it."""
_PASSED_TEXT = lazy_regex(r"(?:execute|connection\s+to\s+\S+?)\s*\((.{0,2000}?)\)\s*(?:by\s+\S+\s*)?;", re.DOTALL)


@lru_cache(maxsize=64)
def _dialect_marked_in(text: str) -> str:
    notes = dialect_notes("\n".join(_PASSED_TEXT.findall(text.lower())))
    return notes[0].partition(":")[2].split()[0] if notes else ""


class Connections:
    """The database connections of one PROC SQL step, each with a reader for its dialect."""

    def __init__(self, session: SasSession) -> None:
        self._session = session
        self._databases: dict[str, Database] = {}
        self._readers: dict[tuple[str, str], EmbeddedSql] = {}

    def connect(self, tokens: t.Tokens) -> None:
        """Read `CONNECT TO engine` or `CONNECT USING libref`, with any alias."""
        named = t.key_at(tokens, 2)
        if t.key_at(tokens, 1) == "using":
            library = self._session.libraries.library(named)
            database = library.database or Database(library.engine)
            database = database._replace(schema=database.current_schema)
        else:
            database = database_of(named, t.unbracketed(tokens[t.find(tokens, ("(",)) :]))
        self._databases[t.key_at(tokens, 4) if t.key_at(tokens, 3) == "as" else named] = database

    def _on_server(self, connection: str, name: Name) -> Name:
        """A table as a connection reaches it. A name of four parts is on a server of its own."""
        database = self._databases.get(connection)
        if database is None or name.temporary or name.owner or name.space is not Space.TABLE:
            return name
        if name.server or len(name.parts) > 3:
            return name
        if database.schema and len(name.parts) == 1 and not name.contexts:
            name = replace(name, contexts=((database.schema,),))
        return replace(name, connection=database.server)

    def _placed(self, connection: str, operation: Operation) -> Operation:
        inputs = tuple(replace(read, name=self._on_server(connection, read.name)) for read in operation.inputs)
        outputs = tuple(replace(write, name=self._on_server(connection, write.name)) for write in operation.outputs)
        return replace(operation, inputs=inputs, outputs=outputs)

    def _placed_gap(self, connection: str, gap: Diagnostic) -> Diagnostic:
        def placed(unknown: UnknownName) -> UnknownName:
            return replace(unknown, stand_in=unknown.stand_in and self._on_server(connection, unknown.stand_in))

        return replace(
            gap,
            reads=tuple(self._on_server(connection, name) for name in gap.reads),
            writes=tuple(self._on_server(connection, name) for name in gap.writes),
            may_read=tuple(map(placed, gap.may_read)),
            may_write=tuple(map(placed, gap.may_write)),
        )

    @cached_property
    def _marked_dialect(self) -> str:
        """The dialect that the text itself suggests, for ODBC or a connection made elsewhere.

        It is settled once, because temporary tables last as long as a connection.
        """
        marked = Counter(_dialect_marked_in(source.text.text) for source in self._session.sources)
        return next((dialect for dialect, _ in marked.most_common() if dialect), GENERIC)

    def _code(self, statement: Statement, connection: str, inside: t.Tokens) -> tuple[EmbeddedSql, SqlText]:
        from lineage_core.readers.sql.embedded import EmbeddedSql  # Many programs need no SQL parser.

        settings = self._session.lookup.settings
        given = {name.lower(): dialect for name, dialect in settings.sas.dialects.items()}
        engine = self._databases.get(connection, Database(connection)).engine
        dialect = dialect_of_product(given.get(connection) or given.get(engine) or engine, settings.dialect)
        if dialect == GENERIC and connection not in given and engine not in given:
            dialect = self._marked_dialect
        if (connection, dialect) not in self._readers:
            self._readers[connection, dialect] = EmbeddedSql(dialect, self._session.lookup)
        reader = self._readers[connection, dialect]
        mapped = statement.mapped.slice(inside[0].start, inside[-1].end) if inside else statement.mapped.slice(0, 0)
        if statement.generated and "union" in mapped.text.lower():
            loose = _LOOSE_UNION.finditer(mapped.text)
            mapped = mapped.edit((union.end("before"), union.end(), " ") for union in loose)
        return reader, reader.code(mapped)

    def execute(self, statement: Statement) -> None:
        """Read `EXECUTE (text) BY connection`, whose statements become operations of this program."""
        tokens, session = statement.tokens, self._session
        connection = t.key_at(tokens, t.find(tokens, ("by",)) + 1)
        reader, code = self._code(statement, connection, t.unbracketed(tokens[t.find(tokens, "(") :]))
        program = reader.statements(code)
        for operation in program.operations:
            writes = (
                replace(write, conditional=write.conditional or bool(operation.span.under))
                for write in operation.outputs
            )
            placed = self._placed(connection, replace(operation, outputs=tuple(writes)))
            session.tables.add(self._with_variables(placed, statement, tokens))
        # Both branches of a macro may be in the text, so an error in it need not be the author's.
        session.diagnostics += [
            replace(
                self._placed_gap(connection, diagnostic),
                message=revealed(diagnostic.message),
                severity=_AT_MOST_WARNING.get(diagnostic.severity, diagnostic.severity),
            )
            for diagnostic in program.diagnostics
        ]

    def query(self, plan: StepPlan, statement: Statement, connection: str, inside: t.Tokens) -> int:
        """The database's result is a temporary asset, which the SAS query then reads."""
        from lineage_core.readers.sql.embedded import UNREADABLE
        from lineage_core.readers.sql.grammar import line_of
        from lineage_core.readers.sql.scripts.unknown_names import unknown_name_gaps

        session, result = self._session, Name((f"connection to {connection}",), temporary=True)
        reader, code = self._code(statement, connection, inside)
        try:
            inner, scope = reader.query(code)
        except UNREADABLE as error:
            inner_plan = StepPlan(session, [statement])
            inner_plan.writes.append(Write(result, Mode.REPLACE, "result"))
            session.add(inner_plan, "pass_through")
            message = f"The text for the database cannot be read: {error}. `sas.dialects` can name its dialect."
            tables = [self._on_server(connection, name) for name in reader.tables_named(code)]
            reach = GapReach(tables, [result], words=words_of(revealed(" ".join(token.text for token in inside))))
            session.gap("unreadable-statement", message, statement.span_of(inside), reach, line=line_of(error))
        else:
            inner.writes.append(Write(result, Mode.REPLACE, "result", scope=scope))
            operation = inner.operation("pass_through")
            gaps = *inner.diagnostics(), *unknown_name_gaps([operation])
            session.diagnostics += [self._placed_gap(connection, gap) for gap in gaps]
            session.tables.add(self._with_variables(self._placed(connection, operation), statement, inside))
        return plan.read(result)

    def _with_variables(self, operation: Operation, statement: Statement, tokens: t.Tokens) -> Operation:
        """A macro variable that was filled from data is text to the database, so it is shown as bearing on the rows."""
        unknown = [token for token in tokens if not token.text.isascii()]
        behind = {text: self._session.data_behind(text) for text in {token.text for token in unknown}}
        uses = [(name, token) for token in unknown for name in behind[token.text]]
        first_uses = dict(reversed(uses))
        if first_uses:
            operation = filtered_by(
                operation, [(name, statement.span_of([token])) for name, token in first_uses.items()]
            )
        return self._session.decided(operation, statement.deciders(tokens)) if self._session.has_deciders else operation
