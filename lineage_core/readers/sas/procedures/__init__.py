"""Procedures: those in the table by their own rules, and any other by the general one."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from lineage_core.model import ALL, Effect, Mode, Name, Output, Read, Reference, Scope, Space, Write
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.datasets import Dataset, datasets_in
from lineage_core.readers.sas.procedures import library_management, reshaping
from lineage_core.readers.sas.procedures.step import ProcedureStep, dataset_option
from lineage_core.readers.sas.session import VALUE, Session
from lineage_core.readers.sas.statements import Statement

_WITHOUT_DATA = frozenset(
    "options optsave optload printto template catalog setinit product_status pwencode registry greplay gslide fcmp"  # noqa: SIM905
    " proto odstext odslist document power plan fontreg goptions stream metalib display pmenu".split()
)
_OTHER_LANGUAGES = frozenset({"ds2", "lua", "groovy", "python", "cas", "optmodel", "cimport", "cport"})
_INPUT_OPTION = re.compile(
    r"data|base|compare|comp|b|c|in(?:est|model|stat|it)?|\w+data|parms|covb|anno(?:tate)?|sganno|dattrmap|map|total|rate|score|seed|covariates|sampsize|n"
)
_OUTPUT_OPTION = re.compile(
    r"out(?!file|path|line|put|order|side|er|lib|size|all|seed|hits|nostamp|design$)\w*|\w+out|mean"
)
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


def read_procedure(session: Session, statements: Sequence[Statement], ods_outputs: Sequence[Dataset]) -> None:
    step = ProcedureStep(session, statements)
    if step.name in _OTHER_LANGUAGES:
        message = f"PROC {step.name.upper()} is not read, so what it reads and writes is not known."
        session.gap("unread-procedure", message, step.plan.span, anywhere=True)
    elif step.name not in _WITHOUT_DATA:
        _RULES.get(step.name, _general)(step)
    for dataset in ods_outputs:
        step.plan.output(dataset, None)
    session.add(step.plan, f"proc_{step.name}", inferred=step.inferred)


def _general(step: ProcedureStep) -> None:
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


def _file(step: ProcedureStep, *options: str, writing: bool) -> Name | None:
    value = next((step.options[option] for option in options if step.options.get(option)), None)
    return step.session.libraries.file(value[0], writing=writing) if value else None


def _import(step: ProcedureStep) -> None:
    plan, file = step.plan, _file(step, "datafile", "file", "table", "datatable", writing=False)
    scope = plan.copy_of(plan.read(file)) if file else None
    keeps_names = not any(t.key_at(each.tokens, 2) == "no" for each in step.named("getnames"))
    plan.output(dataset_option(step.heading, "out") or step.default("_data_"), scope if keeps_names else None)


def _export(step: ProcedureStep) -> None:
    plan, relation = step.plan, step.read()
    if file := _file(step, "outfile", "file", "outtable", writing=True):
        plan.writes.append(
            Write(file, Mode.APPEND if step.named("sheet") else Mode.REPLACE, "file", scope=plan.copy_of(relation))
        )


def _json(step: ProcedureStep) -> None:
    plan = step.plan
    datasets = (each for statement in step.named("export") for each in datasets_in(statement, statement.tokens[1:]))
    copies = [plan.copy_of(step.read(dataset)) for dataset in datasets]
    if file := _file(step, "out", writing=True):
        plan.writes.append(Write(file, Mode.REPLACE, "file", scope=plan.by_name(copies) if copies else None))


def _http(step: ProcedureStep) -> None:
    """The response is the address's content. A query string is left off, since it may hold a key."""
    plan, libraries = step.plan, step.session.libraries
    if response := _file(step, "out", writing=True):
        for url in (each for each in step.options.get("url", ())[:1] if each.kind == t.STRING):
            address = libraries.file(url._replace(text=f'"{url.value.partition("?")[0]}"'), writing=False)
            plan.inputs += [Read(address)] if address else []
        plan.writes.append(Write(response, Mode.REPLACE, "file"))


def _contents(step: ProcedureStep) -> None:
    is_library = step.data.token.key.endswith("_all_")
    library_management.describe(step.plan, step.heading, None if is_library else step.read())


def _format(step: ProcedureStep) -> None:
    """A format that is built from a table is a lookup in it, wherever the format is used later."""
    plan, session = step.plan, step.session
    for statement in step.named("value", "invalue", "picture"):
        session.formats.pop(t.key_at(statement.tokens, 1 + (t.key_at(statement.tokens, 1) == "$")), None)
    if table := dataset_option(step.heading, "cntlin"):
        places, span = ((step.read(table),),), step.heading.span
        lookup = [
            Reference("label", places, Effect.IDENTITY),
            Reference("start", places, Effect.CONDITIONAL),
            Reference(None, places, Effect.FILTER),
        ]
        scope = plan.add(Scope("", span, places[0], (Output(VALUE, span, tuple(lookup)),)))
        names = session.format_names.get(plan.inputs[0].name, ()) if plan.inputs else ()
        for name in sorted(each.lstrip("$") for each in names):
            session.formats[name] = Name((f"format {name}",), Space.VARIABLE, temporary=True)
            plan.writes.append(Write(session.formats[name], Mode.REPLACE, "format", scope=scope))
        if not names and plan.inputs:
            message = "Formats are built from this table. Their names are in its data, so their uses are not followed."
            session.gap("unknown-format", message, span, reads=[plan.inputs[0].name])
    if out := dataset_option(step.heading, "cntlout"):
        plan.output(out, None)


def _iml(step: ProcedureStep) -> None:
    step.inferred = True
    for statement in step.named("use", "edit", "create"):
        for dataset in list(datasets_in(statement, statement.tokens[1:2])):
            step.plan.output(dataset, None) if statement.word == "create" else step.plan.input(dataset)


_RULES: dict[str, Callable[[ProcedureStep], None]] = {
    "sort": reshaping.sort,
    "append": reshaping.append,
    "transpose": reshaping.transpose,
    "freq": reshaping.freq,
    **dict.fromkeys(("means", "summary", "univariate"), reshaping.means),
    **dict.fromkeys(("rank", "standard"), reshaping.rank),
    **dict.fromkeys(("copy", "xcopy"), library_management.copy),
    "delete": library_management.delete,
    "contents": _contents,
    "import": _import,
    "export": _export,
    "format": _format,
    **dict.fromkeys(("http", "metadata"), _http),
    "json": _json,
    "iml": _iml,
}
