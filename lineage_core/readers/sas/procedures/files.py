"""Procedures that read or write files: IMPORT, EXPORT, JSON and HTTP."""

from __future__ import annotations

from msgspec.structs import replace

from lineage_core.model import Mode, Name, Read, Write
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.datasets import datasets_in
from lineage_core.readers.sas.procedures.step import ProcedureStep, dataset_option


def _file(step: ProcedureStep, *options: str, writing: bool) -> Name | None:
    value = next((step.options[option] for option in options if step.options.get(option)), None)
    return step.session.libraries.file(value[0], writing=writing) if value else None


def import_file(step: ProcedureStep) -> None:
    """PROC IMPORT copies a file's columns. With `GETNAMES=NO`, their new names are not known."""
    plan, file = step.plan, _file(step, "datafile", "file", "table", "datatable", writing=False)
    scope = plan.copy_of(plan.read(file)) if file else None
    keeps_names = not any(t.key_at(statement.tokens, 2) == "no" for statement in step.named("getnames"))
    plan.output(dataset_option(step.heading, "out") or step.default("_data_"), scope if keeps_names else None)


def export(step: ProcedureStep) -> None:
    """PROC EXPORT copies a table to a file. With a SHEET statement, the file's other sheets stay."""
    plan, relation = step.plan, step.read()
    file = _file(step, "outfile", "file", "outtable", writing=True)
    if file:
        mode = Mode.APPEND if step.named("sheet") else Mode.REPLACE
        plan.writes.append(Write(file, mode, "file", scope=plan.copy_of(relation)))


def json(step: ProcedureStep) -> None:
    """PROC JSON writes the tables of all its EXPORT statements to one file."""
    plan = step.plan
    datasets = (
        dataset for statement in step.named("export") for dataset in datasets_in(statement, statement.tokens[1:])
    )
    copies = [plan.copy_of(step.read(dataset)) for dataset in datasets]
    file = _file(step, "out", writing=True)
    if file:
        plan.writes.append(Write(file, Mode.REPLACE, "file", scope=plan.by_name(copies) if copies else None))


def http(step: ProcedureStep) -> None:
    """The response is the address's content. A query string is left off, since it may hold a key."""
    plan, libraries = step.plan, step.session.libraries
    sent = step.options.get("in", ())
    request = _file(step, "in", writing=False) if sent and sent[0].kind == t.NAME else None
    if request:
        plan.read(request)
    response = _file(step, "out", writing=True)
    if response is None:
        return
    url = step.options.get("url")
    if url and url[0].kind == t.STRING:
        address = libraries.file(replace(url[0], text=f'"{url[0].value.partition("?")[0]}"'), writing=False)
        if address:
            plan.inputs.append(Read(address))
    plan.writes.append(Write(response, Mode.REPLACE, "file"))
