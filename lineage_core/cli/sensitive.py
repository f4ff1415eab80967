"""`lineage sensitive`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Unpack

import click

from lineage_core.cli import options
from lineage_core.cli.terminal import aligned, emit, emit_bytes, inert, is_on_screen, note, note_diagnostics, plain_rows
from lineage_core.graph.traversal import DEFAULT_MAX_NODES
from lineage_core.model import Certainty, UsageError
from lineage_core.model.wording import listed
from lineage_core.project import ExposedItem, FollowedTag, Result, SensitiveResult
from lineage_core.reports.places import places

_SUGGESTIONS_SHOWN = 20
_DOUBTS = {Certainty.STATED: "", Certainty.INFERRED: " (inferred)", Certainty.AMBIGUOUS: " (one of several)"}


@click.command()
@click.argument("tag", required=False, help="Only this tag. Default: all, with suggestions.")
@click.option("--routes", is_flag=True, help="Show each step of each place's route.")
@click.option("--format", "document", metavar="xlsx|html", help="Write a workbook, or an audit report.")
@options.max_nodes(DEFAULT_MAX_NODES)
@options.project
@options.output
@options.as_json
@options.plain
@options.strict
def sensitive(
    tag: str | None,
    routes: bool,
    document: str | None,
    max_nodes: int,
    output: Path | None,
    as_json: bool,
    plain: bool,
    strict: bool,
    **flags: Unpack[options.ProjectFlags],
) -> None:
    """List where tagged columns end up, masked or not. Files and dashboards come first."""
    options.check_one_mode(json=as_json, plain=plain, format=document is not None)
    if document not in (None, "xlsx", "html"):
        raise UsageError(f"The format can be xlsx or html, not {document!r}.")
    if document == "xlsx" and output is None and is_on_screen():
        raise UsageError("A workbook cannot be shown in a terminal. Name a file with --output.")
    project = options.open_project(**flags)
    result: Result
    if document == "xlsx":
        result = workbook = project.sensitive_workbook(tag, max_nodes=max_nodes)
        emit_bytes(workbook.content, output)
    elif document == "html":
        result = report = project.sensitive_report(tag, max_nodes=max_nodes)
        note(*(f"warning: {warning}" for warning in report.warnings))
        emit(report.content, output)
    else:
        result = found = project.sensitive(tag, max_nodes=max_nodes)
        emit(found.to_json() if as_json else _plain(found) if plain else _text(found, routes), output)
        if not as_json:
            note(*(f"{sentence}." for sentence in found.sentences if plain or not found.tags))
            note_diagnostics([notice for notice in found.unmatched if notice not in found.gaps])
    if not as_json:
        if result.completeness.cut_short:
            note("warning: The list was cut short. Raise --max-nodes to see more.")
        note_diagnostics(result.gaps)
    options.exit_if_incomplete(strict, result.complete)


def _plain(result: SensitiveResult) -> str:
    return plain_rows(
        (name, place.address, place.kind, ",".join(place.how))
        for name, tag in result.tags.items()
        for place in tag.places
    )


def _text(result: SensitiveResult, routes: bool) -> str:
    parts = [part for tag in result.tags.values() for part in _parts(tag, routes)]
    suggested = [(item.label, item.looks_like) for item in result.suggestions[:_SUGGESTIONS_SHOWN]]
    if len(result.suggestions) > _SUGGESTIONS_SHOWN:
        suggested.append(("...", "--json lists them all"))
    parts.append(_section("Suggestions, by name alone. These have no tag and were not followed", suggested))
    if result.other_tags:
        parts.append(f"Other tags, which are followed if you name one: {inert(listed(result.other_tags, 20))}.\n")
    return "\n".join(filter(None, parts))


def _parts(tag: FollowedTag, routes: bool) -> Iterator[str]:
    yield f"{inert(tag.sentence)}.\n"
    yield _section("Tagged", [(item.label, f"{item.file}:{item.line}") for item in tag.tagged])
    for title, chosen in groupby(tag.places, _heading):
        yield _section(title, [row for place in chosen for row in _place_rows(place, routes)])
    yield _section("Cleared", [(item.label, item.reason, f"{item.file}:{item.line}") for item in tag.cleared])
    uses = [
        (use.source.label, use.target.label if use.target else "(query)", ", ".join(use.effects), places(use.evidence))
        for use in tag.uses
    ]
    yield _section("Other uses, which pass no tag on", uses)


def _heading(place: ExposedItem) -> str:
    if place.outlet:
        return "Files and dashboards"
    return "Temporary tables, frames and variables" if place.temporary else "Tables"


def _place_rows(place: ExposedItem, routes: bool) -> Iterator[Sequence[str]]:
    how, last = ", ".join(place.how) + _DOUBTS[place.certainty], place.route[-1]
    if not routes:
        yield place.label, how, f"from {last.source.label}", places(last.evidence)
        return
    yield place.label, how, f"from {place.origin.label}", ""
    for step in place.route:
        yield f"  -> {step.target.label}", step.how, ", ".join(step.functions), places(step.evidence)


def _section(title: str, rows: Iterable[Sequence[str]]) -> str:
    table = aligned((f"  {first}", *others) for first, *others in rows)
    return f"{title}:\n{table}" if table else ""
