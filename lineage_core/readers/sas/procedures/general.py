"""Procedures whose columns are not known, so that only their tables are followed."""

from __future__ import annotations

from typing import NamedTuple

from lineage_core.model import Mode, Output, Scope
from lineage_core.model.diagnostics import UnknownName
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.placeholders import revealed
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.datasets import Dataset, datasets_in
from lineage_core.readers.sas.procedures.step import ProcedureStep, dataset_option
from lineage_core.readers.sas.reach import ANYTHING, OWN_TABLES, GapReach
from lineage_core.readers.sas.statements import Statement

_INPUT_OPTION = lazy_regex(
    r"data|base|compare|comp|b|c|in(?:est|model|stat|it)?|\w+data|parms|covb|anno(?:tate)?|sganno|dattrmap|map|total|rate|score|seed|covariates|sampsize|n"
)
_OUTPUT_OPTION = lazy_regex(
    r"out(?!file|path|line|put|order|side|er|lib|size|all|seed|hits|nostamp|design$)\w*|\w+out|mean"
)
_RUNNING_CODE = frozenset({"run_macro", "run_sasfile", "dosubl"})
_REACHING_OUT = _RUNNING_CODE | {"dataset", "read_array", "write_array", "open"}
_NAMES_NO_TABLE = frozenset({"layout", "timeout", "yes", "no"})
_NOT_TABLES = lazy_regex(r"\w*(?:template|style|catalog|cat|gout|format|lib|library)|store")
"""Options whose two-level names are of catalogs and item stores."""
_WITHOUT_DEFAULT_INPUT = frozenset({"optsave", "optload", "odstext", "odslist", "plan", "plm"})
_IML_REACHING_OUT = lazy_regex(
    r"use|edit|create|sort|infile|file|submit\w*|execute\w*|table(?:create|write)\w+|\w+dataset\w*"
)
_PRINT_STATEMENTS = ("var", "by", "id", "sum", "sumby", "pageby")


class TableOption(NamedTuple):
    """An option that names a table, such as `outest=work.e`."""

    option: str
    dataset: Dataset


def tables_named(step: ProcedureStep) -> tuple[list[TableOption], list[TableOption]]:
    """The options that read a table, and those that write one. Any that may do either is reported."""
    inputs, outputs = [], []
    for statement in (step.heading, *step.statements):
        if statement.word in ("where", "label", "model") and "/" not in statement.text:
            continue  # The `=` in these sets no option.
        for option in t.settings(statement.tokens[1:]):
            dataset = dataset_option(statement, option)
            if dataset is None or dataset.token.kind != t.NAME or _NAMES_NO_TABLE & {option, dataset.token.key}:
                continue
            if statement.word == "model" and dataset.token.start < _last_slash(statement):
                continue  # In `model outcome = x / clb`, the outcome is a variable.
            if _OUTPUT_OPTION.fullmatch(option) and (option != "mean" or step.name == "fastclus"):
                outputs.append(TableOption(option, dataset))
            elif _INPUT_OPTION.fullmatch(option) and (statement is step.heading or option in ("data", "covariates")):
                inputs.append(TableOption(option, dataset))
            elif "." in dataset.token.text and not _NOT_TABLES.fullmatch(option):
                message = f"Whether {option.upper()}= reads or writes {revealed(dataset.token.text)} is not known."
                reach = step.session.unfollowed.text(dataset.token.text)
                step.plan.unfollowed("unread-procedure", message, statement.span, reach)
    return inputs, outputs


def _last_slash(statement: Statement) -> int:
    return max((token.start for token in statement.tokens if token.key == "/"), default=0)


def general(step: ProcedureStep) -> None:
    """DATA= reads and OUT= writes. Any column of the input may reach any of the output."""
    inputs, outputs = tables_named(step)
    datasets = [dataset for _, dataset in inputs]
    if not datasets and step.name not in _WITHOUT_DEFAULT_INPUT:
        datasets = [step.data]
    relations = [step.read(dataset) for dataset in datasets]
    for _, dataset in outputs:
        step.plan.output(dataset, None)
    step.inferred = bool(outputs)
    listed = step.variables(*_PRINT_STATEMENTS) if step.name == "print" and step.named("var") else []
    # A table that is written already takes in every column, so then only a file for reports adds anything.
    if relations and (not outputs or step.session.reports.files):
        step.report([column for relation in relations for column in step.shown(listed, relation)])


def iml(step: ProcedureStep) -> None:
    """USE, EDIT and CREATE are followed where they stand by themselves, with the table's name written out."""
    plan, step.inferred = step.plan, True
    for statement in step.statements:
        is_plain = statement.word in ("use", "edit", "create")
        dataset = next(datasets_in(statement, statement.tokens[1:2]), None) if is_plain else None
        if dataset is None:
            _report_iml(step, statement)
            continue
        relation = plan.input(dataset) if statement.word != "create" else None
        if relation is not None:
            plan.add(Scope("", plan.span, (relation,), (Output("matrix", plan.span, tuple(step.shown([], relation))),)))
        if statement.word != "use":
            plan.output(dataset, None, Mode.REPLACE if statement.word == "create" else Mode.APPEND)


def _report_iml(step: ProcedureStep, statement: Statement) -> None:
    if any(_IML_REACHING_OUT.fullmatch(token.key) for token in statement.tokens):
        # The name may be in a matrix that any other statement has filled.
        reach = OWN_TABLES | step.session.named_in(step.statements)
        step.plan.unfollowed(
            "unread-procedure", "The tables that IML uses here are not followed.", statement.span, reach
        )


def fcmp(step: ProcedureStep) -> None:
    """A function is taken to rest on its arguments alone, which is not so if it reads a table or runs code."""
    libref = t.key_at(step.options.get("outlib", ()), 0).partition(".")[0]
    is_stored = bool(libref) and not step.session.libraries.is_work(libref)
    for statement in step.statements:
        words = _REACHING_OUT.intersection(token.key for token in statement.tokens)
        if not words:
            continue
        reach = OWN_TABLES | step.session.named_in([statement])
        if not words.isdisjoint(_RUNNING_CODE) or all(token.kind != t.STRING for token in statement.tokens):
            reach = ANYTHING
        elif is_stored:  # A step of any program may call it.
            reach |= GapReach(may_write=[UnknownName("*")])
        message = "This function reads or writes tables, which is not followed where it is called."
        step.session.gap("unread-procedure", message, statement.span, reach)
