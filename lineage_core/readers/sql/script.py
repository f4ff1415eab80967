"""A script, statement by statement."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp
from sqlglot.tokenizer_core import Token

from lineage_core.model import Diagnostic, Operation, Program, Settings, Severity
from lineage_core.readers.sql.grammar import UnparsableError, grammar_for
from lineage_core.readers.sql.lowering import lower
from lineage_core.readers.sql.plan_builder import UnsupportedError
from lineage_core.readers.sql.segments import Segments, SpanAt
from lineage_core.readers.sql.session import Session
from lineage_core.readers.sql.splitter import split

_WITHOUT_LINEAGE = (exp.Set, exp.Use, exp.Grant, exp.Comment, exp.Transaction, exp.Commit, exp.Rollback, exp.Analyze)


def read_script(text: str, span_at: SpanAt, dialect: str, settings: Settings) -> Program:
    """`span_at` places offsets of `text` in their source, so SQL that is embedded in another file can be read too."""
    session = Session(grammar_for(dialect), settings)
    operations: list[Operation] = []
    diagnostics: list[Diagnostic] = []
    statements = understood = 0
    for piece in split(text, session.grammar):
        statements += 1
        if isinstance(piece, UnparsableError):
            message = f"The rest of the file cannot be read: {piece.cause}."
            span = span_at(piece.offset, len(text))
            diagnostics.append(Diagnostic("unreadable-statement", Severity.ERROR, message, span, anywhere=True))
            continue
        found, gaps = _read_statement(piece, text, session, span_at)
        operations += found
        diagnostics += gaps
        understood += not gaps
    return Program(tuple(operations), tuple(diagnostics), (), statements, understood)


def _read_statement(
    tokens: Sequence[Token], text: str, session: Session, span_at: SpanAt
) -> tuple[list[Operation], list[Diagnostic]]:
    segments = Segments(tokens, span_at)
    try:
        tree = session.grammar.parse(tokens, text)
        on_other_things = isinstance(tree, exp.Create | exp.Drop) and tree.kind in ("SCHEMA", "INDEX", "SEQUENCE")
        return ([], []) if on_other_things or isinstance(tree, _WITHOUT_LINEAGE) else lower(tree, session, segments)
    except (UnparsableError, UnsupportedError) as error:
        message = f"This statement cannot be read as {session.grammar.name}: {error}."
        return [], [Diagnostic("unreadable-statement", Severity.ERROR, message, segments.whole, anywhere=True)]
