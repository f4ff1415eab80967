"""The events of a run add up, and for each job one run stands."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from lineage_core.formats.json_text import dig, objects
from lineage_core.model import Span
from lineage_core.readers.openlineage.events import Event, Identity, identity, merge_facets

_ENDINGS = ("COMPLETE", "FAIL", "ABORT")
_STANDING = {"COMPLETE": 2, "": 1}


@dataclass
class Run:
    job: Identity
    last: Event
    ending: str = ""
    facets: dict[str, Any] = field(default_factory=dict)
    """The job's."""
    inputs: dict[Identity, Span] = field(default_factory=dict)
    outputs: dict[Identity, Span] = field(default_factory=dict)
    """Each with the last event that names it."""
    output_facets: dict[Identity, dict[str, Any]] = field(default_factory=dict)
    displaced: Run | None = None
    """Of a standing run: the run that would stand next, among those that say what the job does."""

    def add(self, event: Event) -> None:
        fields, self.last = event.fields, event
        merge_facets(self.facets, fields["job"])
        # A job event has no run: it states what the job does.
        state = fields.get("eventType") if dig(fields, "run", "runId") else "COMPLETE"
        self.ending = state if state in _ENDINGS else self.ending
        for dataset in objects(fields.get("inputs")):
            self.inputs |= {named: event.span} if (named := identity(dataset)) else {}
        for dataset in objects(fields.get("outputs")):
            if named := identity(dataset):
                facets = self.output_facets.setdefault(named, {})
                if "columnLineage" not in facets or dig(dataset, "facets", "columnLineage"):
                    self.outputs[named] = event.span
                merge_facets(facets, dataset)


def standing_runs(events: Iterable[Event]) -> list[Run]:
    """Each job's latest completed run; failing that, its latest that is still going, and then its latest of all."""
    runs: dict[object, Run] = {}
    for number, event in enumerate(events):
        if job := identity(event.fields.get("job")):
            key = job, str(dig(event.fields, "run", "runId") or number)
            (runs.get(key) or runs.setdefault(key, Run(job, event))).add(event)
    ranked = sorted(runs.values(), key=lambda run: (_STANDING.get(run.ending, 0), run.last.time))
    standing: dict[Identity, Run] = {}
    for run in ranked:
        if before := standing.get(run.job):
            is_telling = (before.inputs and before.outputs) or before.facets.keys() & {"sql", "lineage"}
            run.displaced = before if is_telling else before.displaced or before
        standing[run.job] = run
    return sorted(standing.values(), key=lambda run: run.job)
