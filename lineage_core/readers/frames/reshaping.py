"""Groups, pivots and the like. Each is a select whose columns are built from those that the code gives."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from lineage_core.model import ALL, Effect, Span, all_but
from lineage_core.readers.frames import columns, steps
from lineage_core.readers.frames.columns import Column
from lineage_core.readers.frames.frame import Frame


def aggregate(frame: Frame, keys: Sequence[Column], values: Sequence[Column], span: Span) -> Frame:
    """One row for each value of the keys, which are its first columns. `values` are already aggregates."""
    grouping = [
        replace(key, rows=(*key.rows, *columns.computed([key], key.span, Effect.GROUP_BY).uses)) for key in keys
    ]
    return steps.select(frame, [*grouping, *values], span)


def pivot(frame: Frame, keys: Sequence[Column], on: Sequence[Column], values: Sequence[Column], span: Span) -> Frame:
    """As `aggregate`, where the columns `on` choose which rows go into each value.

    Give a value for each new column, under its name. Where the names come from the data, call the value `ALL`.
    """
    chosen = [columns.influenced(value, on, Effect.CONDITIONAL, value.span) for value in values]
    named = [value for value in chosen if value.name != ALL]
    unnamed = [value for value in chosen if value.name == ALL]
    if unnamed:
        named.append(columns.computed(unnamed, unnamed[0].span))
    return aggregate(frame, keys, named, span)


def unpivot(
    frame: Frame, kept: Sequence[Column] | None, stacked: Sequence[Column] | None, names: tuple[str, str], span: Span
) -> Frame:
    """A row for each of the `stacked` columns. `names` are those of the column of their names, and of their values.

    Either list may be None, for all the columns that the other lacks.
    """
    if stacked is None:
        stacked = [columns.every(span, all_but([column.name for column in kept or ()]))]
    elif kept is None:
        kept = [columns.every(span, all_but([column.name for column in stacked]))]
    label, value = names
    values = columns.computed(stacked, span, Effect.IDENTITY, keeps_fields=True).called(value)
    return steps.select(frame, [*(kept or ()), columns.constant(span, label), values], span)


def unnest(frame: Frame, names: Sequence[str], span: Span) -> Frame:
    """The fields of some columns of structs, in their stead."""
    fields = [columns.named(name, span).fields(span) for name in names]
    return steps.select(frame, [columns.every(span, all_but(names)), *fields], span)


def update(frame: Frame, values: Mapping[str, Column], conditions: Sequence[Column], span: Span) -> Frame:
    """New values for some columns in the rows that meet the conditions. The other rows keep what they have, if any."""
    outputs = []
    for name, value in values.items():
        before = columns.named(name, span)
        before = replace(before, uses=tuple(use._replace(optional=True) for use in before.uses))
        choices = [value] if frame.may_have(name) is False else [value, before]
        outputs.append(columns.chosen(conditions, choices, span).called(name))
    return steps.with_columns(frame, outputs, span)
