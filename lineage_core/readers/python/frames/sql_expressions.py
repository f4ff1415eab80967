"""SQL that stands for a column expression, or for a list of columns and their types."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from lineage_core.model import ALL, Effect, Field, Name, Output, Reference, Selector, Sieve, Span, compose
from lineage_core.model.plan import UNNAMED, Container, Spread
from lineage_core.readers.frames import columns
from lineage_core.readers.frames.columns import EACH, Column, FrameGap, ReadColumn
from lineage_core.readers.function_roles import chained
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.plans import Plan
from lineage_core.readers.python.frames.column_names import from_sql, new_name, picked_by, with_plain_stand_ins
from lineage_core.readers.python.frames.column_values import columns_in
from lineage_core.readers.python.frames.reading import frame_of_table, reached
from lineage_core.readers.python.sites import Site
from lineage_core.readers.python.values import String
from lineage_core.readers.sql.embedded import UNREADABLE, EmbeddedSql

_FRAME = Name(("the_frame",))
"""Stands in FROM for the frame that an expression is applied to."""


def sql_columns(text: String, sql: EmbeddedSql, site: Site) -> list[Column]:
    """The columns that a select list gives. SQL that cannot be read gives one that may use any column."""
    read = _read(sql, "SELECT ", with_plain_stand_ins(text.mapped), f"\nFROM {_FRAME}")
    if read is None:
        return [columns.unknown(site.span, "The SQL expression cannot be read, so it may use any column.")]
    plan, scope = read
    translator = _Translator(plan, site)
    found = [translator.column(item) for item in plan.scopes[scope].outputs]
    rows = tuple(translator.uses(plan.scopes[scope].rows))
    gaps = tuple(FrameGap(gap.code, gap.message, gap.span) for gap in plan.diagnostics())
    if fetched := columns_in([text], site):
        found = [replace(columns.computed([column, *fetched], column.span), spread=column.spread) for column in found]
    return [replace(column, rows=rows, gaps=(*column.gaps, *gaps)) for column in found]


def sql_column(text: String, sql: EmbeddedSql, site: Site) -> Column:
    """The one column that an expression gives."""
    found = sql_columns(text, sql, site)
    return found[0] if len(found) == 1 else columns.computed(found, site.span)


def declared_fields(text: String, sql: EmbeddedSql) -> list[tuple[Field, Span]] | None:
    """The fields of `id INT, tags ARRAY<STRING>` or of `STRUCT<...>`, each with its place. None if it is neither."""
    is_whole_type = re.match(r"(?i)\s*(?:struct|array)\s*<", text.text)
    before, after = ("", "") if is_whole_type else ("STRUCT<", ">")
    read = _read(sql, f"SELECT CAST(NULL AS {before}", text.mapped, f"{after})") if text.is_known else None
    output = read[0].scopes[read[1]].outputs[0] if read else None
    if not isinstance(output, Output) or not output.structure or not output.structure.fields:
        return None
    fields, start = [], 0
    for name, structure in output.structure.fields:
        found = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)`?[\s:]*(\w*)").search(text.text, start)
        start = found.end() if found else start
        field = Field(name, found[1].lower() if found else "", structure=structure)
        fields.append((field, text.mapped.span(*found.span()) if found else text.mapped.span()))
    return fields


def _read(sql: EmbeddedSql, before: str, text: MappedText, after: str) -> tuple[Plan, int] | None:
    if not text.text.strip():
        return None
    end = len(text.text)
    query = MappedText.join([text.standing_for(before, 0, 1), text, text.standing_for(after, end - 1, end)])
    try:
        return sql.query(sql.code(query), {str(_FRAME): _FRAME})
    except UNREADABLE:
        return None


class _Translator:
    """Turns the items of a plan's select list into columns. What its other scopes read is folded into them."""

    def __init__(self, plan: Plan, site: Site) -> None:
        self._plan, self._site = plan, site

    def column(self, item: Output | Selector) -> Column:
        """One item."""
        span = self._site.span if item.span is None else reached(item.span, self._site)
        if isinstance(item, Output):
            name = "" if item.name.startswith(UNNAMED) else new_name(from_sql(item.name, self._site))
            return Column(span, tuple(self.uses(item.references)), name, structure=item.structure).at(span)
        if item.fields_of:
            value = Column(span, tuple(self.uses([item.fields_of])))
            fields = columns.computed([value], span, item.effect, keeps_fields=True)
            return replace(fields, spread=item.spread or Spread(tuple(Container), ALL))
        return columns.every(span, item.sieve).called(EACH)

    def uses(self, references: Iterable[Reference], within: tuple[int, ...] = ()) -> Iterator[ReadColumn]:
        """What some references read. `within` are the scopes that led to them."""
        for reference in references:
            for relation in reference.places[0] if reference.places else ():
                if relation < 0:
                    yield from self._uses_of_input(reference, self._plan.inputs[~relation].name)
                elif relation not in within:
                    for use in self.uses(self._behind(reference, relation), (*within, relation)):
                        functions = chained(use.functions, *reference.functions)
                        yield use._replace(effect=compose(use.effect, reference.effect), functions=functions)

    def _behind(self, reference: Reference, relation: int) -> list[Reference]:
        scope = self._plan.scopes[relation]
        if reference.column is None:
            return [*scope.rows, *(Reference(None, ((source,),), reference.effect) for source in scope.sources)]
        outputs = [item for item in scope.outputs if isinstance(item, Output)]
        meant = [output for output in outputs if output.name == reference.column] or outputs
        found = [inner for output in meant for inner in output.references]
        if len(outputs) < len(scope.outputs) or not outputs:
            found += [Reference(reference.column, ((source,),), Effect.IDENTITY) for source in scope.sources]
        return found

    def _uses_of_input(self, reference: Reference, table: Name) -> Iterator[ReadColumn]:
        column, site = reference.column, self._site
        picked = column if isinstance(column, str | int | None) else Sieve((column,))
        if column == ALL:
            picked = Sieve()
        elif isinstance(column, str) and (each := picked_by(from_sql(column, site), site)):
            yield (
                each.column(site.span)
                .uses[0]
                ._replace(effect=reference.effect, spans=(), functions=reference.functions)
            )
            return
        frame = None if table == _FRAME else frame_of_table(table, site)
        keeps_fields = reference.keeps_fields or reference.effect is Effect.IDENTITY
        use = ReadColumn(picked, reference.effect, (), frame, False, reference.path, reference.into, keeps_fields)
        optional = reference.optional or reference.doubtful
        yield use._replace(certainty=reference.certainty, optional=optional, functions=reference.functions)
