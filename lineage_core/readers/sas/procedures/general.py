"""Procedures whose columns are not known, so that only their tables are followed."""

from __future__ import annotations

import re

from lineage_core.model import ALL, Effect, Output, Reference, Scope
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.datasets import datasets_in
from lineage_core.readers.sas.procedures.step import ProcedureStep, dataset_option

_INPUT_OPTION = re.compile(
    r"data|base|compare|comp|b|c|in(?:est|model|stat|it)?|\w+data|parms|covb|anno(?:tate)?|sganno|dattrmap|map|total|rate|score|seed|covariates|sampsize|n"
)
_OUTPUT_OPTION = re.compile(
    r"out(?!file|path|line|put|order|side|er|lib|size|all|seed|hits|nostamp|design$)\w*|\w+out|mean"
)
_REACHING_OUT = frozenset({"dataset", "read_array", "write_array", "run_macro", "run_sasfile", "dosubl", "open"})
_NAMES_NO_TABLE = frozenset({"layout", "timeout", "yes", "no"})
_VARIABLE_STATEMENTS = (
    "var",
    "by",
    "class",
    "id",
    "tables",
    "table",
    "weight",
    "freq",
    "sum",
    "strata",
    "cluster",
    "domain",
)


def general(step: ProcedureStep) -> None:
    """DATA= reads and OUT= writes. Any column of the input may reach any of the output."""
    plan, inputs, outputs = step.plan, [], []
    for statement in (step.heading, *step.statements):
        for option in (
            t.settings(statement.tokens[1:])
            if statement.word not in ("where", "label", "model") or "/" in statement.text
            else ()
        ):
            dataset = dataset_option(statement, option)
            if dataset is None or dataset.token.kind != t.NAME or _NAMES_NO_TABLE & {option, dataset.token.key}:
                continue
            if _OUTPUT_OPTION.fullmatch(option) and (option != "mean" or step.name == "fastclus"):
                outputs.append(dataset)
            elif _INPUT_OPTION.fullmatch(option) and (statement is step.heading or option in ("data", "covariates")):
                inputs.append(dataset)
    relations = [step.read(dataset) for dataset in inputs or [step.data]]
    for dataset in outputs:
        plan.output(dataset, None)
    step.inferred = bool(outputs) and step.name not in ("report", "tabulate")
    if not outputs and relations:
        _use_columns(step, relations[0])


def _use_columns(step: ProcedureStep, relation: int) -> None:
    """A report ends a chain, but the columns that it shows are in use."""
    listed = step.variables(*_VARIABLE_STATEMENTS) if step.name == "print" and step.named("var") else []
    used = [Reference(item, ((relation,),), Effect.IDENTITY, span, optional=True) for item, span in listed]
    everything = [Reference(ALL, ((relation,),), Effect.IDENTITY)]
    step.plan.add(
        Scope("", step.plan.span, (relation,), (Output("report", step.plan.span, tuple(used or everything)),))
    )


def iml(step: ProcedureStep) -> None:
    step.inferred = True
    for statement in step.named("use", "edit", "create"):
        for dataset in list(datasets_in(statement, statement.tokens[1:2])):
            step.plan.output(dataset, None) if statement.word == "create" else step.plan.input(dataset)


def fcmp(step: ProcedureStep) -> None:
    """A function is taken to rest on its arguments alone, which is not so if it reads a table or runs code."""
    for statement in step.statements:
        if any(token.key in _REACHING_OUT for token in statement.tokens):
            message = "This function reads or writes tables, which is not followed where it is called."
            step.session.gap("unread-procedure", message, statement.span, anywhere=True)
