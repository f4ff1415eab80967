"""What a log of events leaves in doubt, and which assets each doubt concerns."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from lineage_core.formats.doubts import GAPS_FACET
from lineage_core.formats.json_text import as_list, as_object, dig, objects
from lineage_core.formats.openlineage_names import Identity
from lineage_core.model import Diagnostic, Mode, Name, Operation, Severity, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.words import words_of
from lineage_core.readers.exported_gaps import exported_gaps
from lineage_core.readers.openlineage.datasets import Datasets
from lineage_core.readers.openlineage.events import Damaged, Event, identity
from lineage_core.readers.openlineage.facets import column_lineage_inputs, lineage_inputs
from lineage_core.readers.openlineage.runs import JobRun
from lineage_core.readers.openlineage.standing import StandingRun

_RUN_ID = lazy_regex(r'"runId"\s*:\s*"([^"]*)"')
_ESCAPE = lazy_regex(r"\\u([0-9a-fA-F]{4})")


def damaged_events(damaged: Sequence[Damaged], events: Iterable[Event]) -> Iterator[Diagnostic]:
    """A record that is whole can only concern what it names, and what the other events of its run name."""
    named_in_run: dict[str, list[str]] = defaultdict(list)
    for event in events if damaged else ():
        named = filter(None, map(identity, _datasets_of(event)))
        named_in_run[str(dig(event.fields, "run", "runId"))] += [name for _, name in named]
    for record in damaged:
        # Nothing shows which names were in the part that a torn record has lost.
        is_torn = record.text.count("{") != record.text.count("}")
        text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), record.text)
        others = [name for run in _RUN_ID.findall(text) for name in named_in_run[run]]
        words = () if is_torn else words_of(" ".join([text, *others]))
        yield Diagnostic("damaged-record", Severity.WARNING, record.cause, record.span, anywhere=is_torn, words=words)


def nameless_datasets(events: Sequence[Event]) -> Iterator[Diagnostic]:
    """The rest of such an event is read. What was passed over may feed any of its datasets, or be fed by them."""
    sound = set()
    for event in events:
        if event.subject in sound:
            continue
        datasets = _datasets_of(event)
        entries = objects(dig(event.fields, "job", "facets", "lineage", "entries"))
        lineages = [*entries, *(dig(dataset, "facets", "lineage") for dataset in datasets)]
        sources = [stated.source for lineage in lineages for stated in lineage_inputs(lineage)]
        datasets += [part for part in (*entries, *sources) if dig(part, "type") != "JOB"]
        fieldless = [
            stated.source
            for dataset in datasets
            for stated in column_lineage_inputs(dig(dataset, "facets", "columnLineage"))
            if stated.dataset is None or stated.field is None
        ]
        nameless = [dataset for dataset in datasets if not identity(dataset)]
        if nameless or fieldless:
            lack = "A dataset of this event lacks its namespace or its name"
            if not nameless:
                lack = "An input of this event's column lineage lacks its namespace, its name or its field"
            names = [str(dig(part, "name") or part) for part in (*datasets, *fieldless)]
            words = words_of(" ".join(names))
            yield Diagnostic("damaged-record", Severity.WARNING, f"{lack}, and is left out.", event.span, words=words)
        else:
            sound.add(event.subject)


def gaps_of_exports(events: Iterable[Event], datasets: Datasets) -> Iterator[Diagnostic]:
    """`events` are in order of time. Of several exports of one dataset, the latest stands."""
    latest: dict[Identity, tuple[dict[str, Any], Span]] = {}
    for event in events:
        if str(event.fields.get("producer")).startswith("urn:lineage-explorer:"):
            for dataset in (*objects(event.fields.get("outputs")), event.fields.get("dataset")):
                if named := identity(dataset):
                    latest[named] = as_object(dig(dataset, "facets", GAPS_FACET)), event.span
    for named, (facet, span) in latest.items():
        if facet:
            yield from exported_gaps(datasets.name(named), facet, span)


def unfinished_run(run: JobRun, writes: Iterable[Name], reads: Iterable[Name]) -> Diagnostic:
    """It may have ended before it named all its inputs, or all its outputs."""
    state = "its latest run, which failed, is" if run.ending else "one that was still going is"
    written = _once(writes)
    which = f" that writes {written[0]}" if written else ""
    message = f"No run of {run.job[1]}{which} has completed, so {state} shown."
    return Diagnostic("incomplete-run", Severity.WARNING, message, run.last.span, written, _once(reads))


def displaced_runs(standing: StandingRun, found: Sequence[Operation], datasets: Datasets) -> Iterator[Diagnostic]:
    """For the outputs that a standing run gives no source, where an earlier run did."""
    run = standing.run
    # A `lineage` facet that gives no source means that there is none.
    if run.entries or any(operation.inputs for operation in found):
        return
    dropped = {write.name for operation in found for write in operation.outputs if write.mode is Mode.DROP}
    outputs: dict[JobRun, list[Name]] = defaultdict(list)
    for name, other in standing.displaced.items():
        if name not in dropped:
            outputs[other].append(name)
    for other, writes in outputs.items():
        message = (
            f"This run of {run.job[1]} does not say what feeds what, and it stands in place of"
            f" the run of {other.last.time.isoformat()}, whose lineage is left out."
        )
        reads = tuple(map(datasets.name, other.inputs))
        code = [other.query, *(entry for entry, _ in other.entries.values())]
        words = () if reads else words_of(json.dumps(code, ensure_ascii=False).replace("\\n", " "))
        yield Diagnostic("empty-run", Severity.WARNING, message, run.last.span, tuple(writes), reads, words=words)


def later_run(standing: StandingRun, datasets: Datasets) -> Iterator[Diagnostic]:
    """The job's code may have changed since the standing run, which shows in the inputs of its newest run."""
    run, later = standing.run, standing.later
    if later is None:
        return
    others = _other_inputs(later, run, datasets)
    if others:
        new_inputs = _once(map(datasets.known_as, others))
        lack = "names no output" if later.is_settled else "did not complete"
        message = (
            f"This run of {run.job[1]} {lack}, so the run of {run.last.time.isoformat()} is shown."
            f" That one does not use {new_inputs[0]}."
        )
        writes = _standing_outputs(standing, datasets)
        # The run's last event may name no dataset.
        yield Diagnostic("later-run", Severity.WARNING, message, later.inputs[others[0]], writes, new_inputs)


def unended_streams(standing: StandingRun, datasets: Datasets) -> Iterator[Diagnostic]:
    """A stream that has gone quiet may have crashed and been started again, or it may run beside the new one."""
    run, inputs_seen = standing.run, set[tuple[Name, ...]]()
    for stream in reversed(standing.unended):
        inputs = _once(map(datasets.name, _other_inputs(stream, run, datasets)))
        if inputs and inputs not in inputs_seen:
            inputs_seen.add(inputs)
            message = (
                f"This run of {run.job[1]} may still be going, but the run of {run.last.time.isoformat()} is shown."
                f" That one does not use {inputs[0]}."
            )
            writes = _standing_outputs(standing, datasets)
            yield Diagnostic("incomplete-run", Severity.WARNING, message, stream.last.span, writes, inputs)


def _other_inputs(run: JobRun, shown: JobRun, datasets: Datasets) -> list[Identity]:
    inputs = set(map(datasets.known_as, shown.inputs))
    return [named for named in run.inputs if datasets.known_as(named) not in inputs]


def _standing_outputs(standing: StandingRun, datasets: Datasets) -> tuple[Name, ...]:
    return _once(name for name in map(datasets.known_as, standing.run.outputs) if name not in standing.superseded)


def unknown_job(job: Identity, target: Name, span: Span) -> Diagnostic:
    """For a target that comes from a job of which the log shows no input."""
    message = f"{target} comes from the job {job[1]}, and no event says what that job reads."
    return Diagnostic("unlisted-input", Severity.WARNING, message, span, (target,))


def unlisted_inputs(run: JobRun, tables: Sequence[Name], target: Name, span: Span) -> Diagnostic:
    """The producer may have listed the tables behind a view instead, or it may have missed these."""
    message = f"The SQL of {run.job[1]} reads {tables[0]}, which is not among the run's inputs and is left out."
    return Diagnostic("unlisted-input", Severity.WARNING, message, span, (target,), _once(tables))


def _once(names: Iterable[Name]) -> tuple[Name, ...]:
    return tuple(dict.fromkeys(name for name in names if not name.temporary))


def _datasets_of(event: Event) -> list[Any]:
    return [dataset for role in ("inputs", "outputs", "dataset") for dataset in as_list(event.fields.get(role))]
