"""Functions that reach outside a DATA step: they open a table, move a libref or a fileref, or run code."""

from __future__ import annotations

from msgspec.structs import replace

from lineage_core.model import Span
from lineage_core.model.diagnostics import UnknownName
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.data_step.constants import constant
from lineage_core.readers.sas.data_step.generated import text_of
from lineage_core.readers.sas.data_step.step import DataStep
from lineage_core.readers.sas.datasets import datasets_in
from lineage_core.readers.sas.reach import NOTHING, PROGRAM, one_way
from lineage_core.readers.sas.statements import Statement

_FUNCTIONS = ("dosubl", "system", "fcopy", "open", "libname", "filename")


def follow_functions(step: DataStep, statement: Statement) -> None:
    """Follow, or report as a gap, each call in a statement of OPEN, LIBNAME, DOSUBL and their like."""
    tokens = statement.tokens if "(" in statement.text else ()
    for at, token in enumerate(tokens):
        if token.key not in _FUNCTIONS or t.key_at(tokens, at + 1) != "(" or token.key in step.arrays:
            continue
        call = tokens[at : t.closing(tokens, at + 1) + 1]
        arguments = [constant(step, argument) for argument in t.split(call[2:-1])]
        if token.key == "dosubl":
            step.generated_code(statement.span, call[2:-1])
        elif token.key == "system":
            if t.key_at(tokens, at - 1) != "call":
                step.system_command(statement.span_of(call), call[2:-1])
        elif token.key == "fcopy":
            step.session.copied_file(" ".join(part.value for part in call[2:-1]), statement.span_of(call))
        elif token.key == "open":
            _open(step, statement, call, next(iter(arguments), None))
        elif len(arguments) > 1:
            _move(step, statement, call, arguments)


def report_table_from_data(step: DataStep, name: t.Tokens, span: Span, *, writing: bool) -> None:
    """Report a table that an expression names. A known start, as in `cats('raw.', member)`, narrows the gap."""
    written = t.tokenize(text_of(name))
    fitting = step.session.libraries.fitting_name(written[0]) if written else [UnknownName("*")]
    step.plan.unfollowed("unknown-name", "This table's name comes from data.", span, one_way(fitting, writing=writing))


def _open(step: DataStep, statement: Statement, call: t.Tokens, name: str | None) -> None:
    span = statement.span_of(call)
    if name is None:
        report_table_from_data(step, next(iter(t.split(call[2:-1])), ()), span, writing=False)
        return
    written = [replace(token, start=call[0].start, end=call[-1].end) for token in t.tokenize(name)]
    for dataset in datasets_in(statement, written):
        relation = step.plan.input(dataset)
        if relation is not None:
            step.vector.add_rows(relation)
    message = "Which variables are fetched from the table that is opened here is not followed."
    step.plan.gap("unknown-variables", message, span, columns_only=True)


def _move(step: DataStep, statement: Statement, call: t.Tokens, arguments: list[str | None]) -> None:
    """LIBNAME() and FILENAME() point a reference elsewhere. One that is under a condition leaves it unknown."""
    libraries, (reference, path, *device) = step.session.libraries, arguments
    is_known = path is not None and statement.word not in ("if", "else", "when", "otherwise")
    if call[0].key == "libname":
        if reference:
            step.on_finish.append(lambda: libraries.assign(reference.lower(), path if is_known else None))
        if not (reference and is_known):
            message = "Where this points a libref is only known when the program runs. `sas.librefs` can say."
            # The tables of a libref that is known get their gap where they are used.
            step.session.gap("unknown-name", message, statement.span_of(call), NOTHING if reference else PROGRAM)
    elif reference and is_known:
        step.on_finish.append(lambda: libraries.filerefs.update({reference.lower(): "" if device else path or ""}))
    elif reference:
        libraries.filerefs.pop(reference.lower(), None)
