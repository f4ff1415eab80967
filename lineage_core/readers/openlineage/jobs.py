"""From a job's standing run to operations: by its facets, else by its SQL, else from every input to every output."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from lineage_core.formats.json_text import dig, objects
from lineage_core.model import Call, Diagnostic, Effect, Mode, Name, Operation, Read, Severity, Span, Write
from lineage_core.readers.lookup import Lookup
from lineage_core.readers.openlineage.datasets import Datasets
from lineage_core.readers.openlineage.events import Identity, identity
from lineage_core.readers.openlineage.runs import Run
from lineage_core.readers.stated import ColumnFact, scope_of

_KIND = "job_run"
_EFFECTS = {effect.upper(): effect for effect in Effect}


class JobReader:
    def __init__(self, datasets: Datasets, lookup: Lookup, diagnostics: list[Diagnostic]) -> None:
        self._datasets, self._lookup, self._diagnostics = datasets, lookup, diagnostics

    def operations(self, run: Run) -> Iterator[Operation]:
        stated = {
            named: entry for entry in objects(dig(run.facets, "lineage", "entries")) if (named := identity(entry))
        }
        outputs = {named: run.last.span for named, entry in stated.items() if entry.get("type") != "JOB"} | run.outputs
        found = [self._into(run, named, span, stated.get(named)) for named, span in outputs.items()]
        if not found and run.inputs:
            found = [Operation(_KIND, run.last.span, tuple(Read(self._datasets.name(each)) for each in run.inputs))]
        details = {
            "SQL": dig(run.facets, "sql", "query"),
            "code location": dig(run.facets, "sourceCodeLocation", "url"),
            "time": run.last.time.isoformat(),
        }
        for operation in found:
            yield replace(
                operation,
                routine=run.job[1],
                unordered=True,
                inferred=run.ending != "COMPLETE",
                details={key: value for key, value in details.items() if value},
            )
        if found and run.ending != "COMPLETE":
            state = "its latest run, which failed, is" if run.ending else "one that was still going is"
            message = f"No run of {run.job[1]} has completed, so {state} shown."
            writes = tuple(map(self._datasets.name, outputs))
            self._diagnostics.append(Diagnostic("incomplete-run", Severity.WARNING, message, run.last.span, writes))

    def _into(self, run: Run, named: Identity, span: Span, entry: dict[str, Any] | None) -> Operation:
        facets, target = run.output_facets.get(named, {}), self._datasets.name(named)
        change = dig(facets, "lifecycleStateChange", "lifecycleStateChange")
        if change == "DROP":
            return Operation(_KIND, span, (), (Write(target, Mode.DROP),))
        entry = entry or facets.get("lineage")
        listed: list[Identity | None] = (
            [*map(identity, _datasets_among(dig(entry, "inputs")))] if entry else [*run.inputs]
        )
        listed.append(identity(dig(facets, "lifecycleStateChange", "previousIdentifier")))
        facts = [
            *self._facts(facets.get("columnLineage"), "inputFields", "dataset"),
            *self._facts(entry, "inputs", "inputs"),
        ]
        tables = dict.fromkeys(map(self._datasets.name, filter(None, listed)))
        inputs = list(tables | dict.fromkeys(fact.source for fact in facts))
        # A column facet may name the target itself, as an UPDATE's does, without that being an input.
        reads = tuple(Read(name, in_place=name == target and name not in tables) for name in inputs)
        # The event that names an input is part of the proof.
        earlier = dict.fromkeys(each for each in run.inputs.values() if each != span)
        span = replace(span, via=tuple(Call("earlier event", each) for each in earlier))
        if facts or "columnLineage" in facets:
            return Operation(
                _KIND, span, reads, (Write(target, Mode.APPEND, scope=0),), (scope_of(facts, inputs, span),)
            )
        return self._from_sql(run, span, inputs, target) or Operation(_KIND, span, reads, (Write(target, Mode.APPEND),))

    def _facts(self, facet: object, inputs_key: str, rows_key: str) -> Iterator[ColumnFact]:
        fields = dig(facet, "fields")
        columns: list[tuple[str | None, Any]] = [*fields.items()] if isinstance(fields, dict) else []
        for column, entry in [*columns, (None, {inputs_key: dig(facet, rows_key)})]:
            for source in _datasets_among(dig(entry, inputs_key)):
                if (named := identity(source)) and isinstance(field := source.get("field"), str):
                    others = tuple(each.name for each in self._datasets.fields(named)) if field == "*" else ()
                    for effect in _effects(source, entry, column):
                        yield ColumnFact(self._datasets.name(named), field, column, effect, others)

    def _from_sql(self, run: Run, span: Span, inputs: Sequence[Name], target: Name) -> Operation | None:
        """Only where every table in the SQL is one of the run's, so that it adds columns and no new edge."""
        from lineage_core.readers.sql.embedded import UNREADABLE, EmbeddedSql, dialect_called

        if not isinstance(query := dig(run.facets, "sql", "query"), str) or not inputs:
            return None
        product = dig(run.facets, "sql", "dialect") or (target.contexts[0][0] if target.contexts else "")
        sql = EmbeddedSql(dialect_called(product), self._lookup)
        code, found = sql.code(query, lambda start, end: replace(span, text=query[start:end])), list[Operation]()
        if not sql.is_query(code):
            found = [each for each in sql.statements(code).operations if each.inputs and len(each.outputs) == 1]
        elif len(run.outputs) == 1:
            with suppress(*UNREADABLE):
                plan, scope = sql.query(code)
                plan.writes.append(Write(target, Mode.APPEND, scope=scope))
                found = [plan.operation(_KIND)]
        found = [each for each in found if _meant(each.outputs[0].name, [target])]
        reads = [(read, _meant(read.name, [*inputs, target])) for read in found[0].inputs] if len(found) == 1 else []
        if not reads or not all(name for _, name in reads):
            return None
        renamed = [replace(read, name=name) for read, name in reads]
        unread = [Read(name) for name in inputs if name not in [read.name for read in renamed]]
        write = replace(found[0].outputs[0], name=target, mode=Mode.APPEND)
        return Operation(_KIND, span, (*renamed, *unread), (write,), found[0].derivations)


def _datasets_among(inputs: object) -> list[dict[str, Any]]:
    return [each for each in objects(inputs) if each.get("type") != "JOB"]


def _meant(written: Name, names: Sequence[Name]) -> Name | None:
    ending = [part.casefold() for part in written.parts]
    fitting = {name for name in names if [part.casefold() for part in name.parts[-len(ending) :]] == ending}
    return fitting.pop() if len(fitting) == 1 else None


def _effects(source: dict[str, Any], entry: object, column: str | None) -> list[Effect]:
    """Where a producer does not say how, a column is taken to be computed from its input, and rows filtered by it."""
    direct, indirect = (Effect.TRANSFORMATION, Effect.CONDITIONAL) if column else (Effect.FILTER, Effect.FILTER)
    older = Effect.IDENTITY if dig(entry, "transformationType") == "IDENTITY" else direct
    return [
        _EFFECTS.get(str(each.get("subtype"))) or (indirect if each.get("type") == "INDIRECT" else direct)
        for each in objects(source.get("transformations"))
    ] or [older]
