"""PIVOT, UNPIVOT and MATCH_RECOGNIZE: clauses that turn a relation into one with other columns."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from msgspec.structs import replace
from sqlglot import exp

from lineage_core.model import ALL, Effect, Output, Reference, Scope, Selector, Span, all_but
from lineage_core.readers.sql.expressions import ExpressionReader
from lineage_core.readers.sql.frames import Frame, Source
from lineage_core.readers.sql.plan_builder import PlanBuilder

_MOST_PIVOTED = 2_000


class PivotReader:
    def __init__(self, plan: PlanBuilder, expressions: ExpressionReader) -> None:
        self._plan, self._expressions = plan, expressions

    def read(self, pivot: exp.Pivot, frame: Frame, label: str) -> int:
        span = self._plan.segments.around((pivot.fields or pivot.expressions or [pivot])[0])
        names = pivot.alias_column_names
        scope = self._unpivot(pivot, frame, span) if pivot.unpivot else self._pivot(pivot, frame, span)
        relation = self._plan.add(replace(scope, label="" if names else label))
        return self._plan.renamed(relation, names, label) if names else relation

    def _pivot(self, pivot: exp.Pivot, frame: Frame, span: Span) -> Scope:
        """Whatever is neither aggregated nor pivoted on is grouped by."""
        read, sources = self._expressions.references, tuple(frame.visible)
        aggregates = (pivot.args.get("using") or []) if pivot.this else pivot.expressions
        fields = pivot.expressions if pivot.this else pivot.fields
        keys = [field.this if isinstance(field, exp.In) else field for field in fields]
        chosen_by = [field.args.get("query") or field.expressions for field in fields if isinstance(field, exp.In)]
        choosing = read([keys, [each for each in chosen_by if _has_query(each)]], frame, Effect.CONDITIONAL, span)
        if group := pivot.args.get("group"):
            kept: list[Output | Selector] = [Output(k.name, span, tuple(read(k, frame))) for k in group.expressions]
        else:
            used = [column.name for each in (*keys, *aggregates) for column in each.find_all(exp.Column)]
            kept = [Selector(sources, span, all_but(used))]
        groups = self._plan.add(Scope("", span, sources, tuple(kept), implicit=True))
        values = [tuple(read(aggregate, frame, Effect.AGGREGATION, span) + choosing) for aggregate in aggregates]
        values = values or [(Reference(None, (sources,), Effect.AGGREGATION), *choosing)]
        names = self._pivoted_names(pivot, fields, aggregates)
        if names is None:
            pivoted = [Output(ALL, span, tuple(replace(r, keeps_fields=False) for each in values for r in each))]
        else:
            pivoted = [Output(name, span, values[n % len(values)]) for n, name in enumerate(names)]
        rows = (Reference(ALL, ((groups,),), Effect.GROUP_BY, span),)
        return Scope("", span, (groups,), (Selector((groups,), span), *pivoted), rows)

    def _pivoted_names(
        self, pivot: exp.Pivot, fields: Sequence[exp.Expr], aggregates: Sequence[exp.Expr]
    ) -> list[str] | None:
        """For each value, a name for each aggregate. None if the values come from the data."""
        listed = [field.expressions if isinstance(field, exp.In) else [] for field in fields]
        if not all(listed) or any(isinstance(v, exp.PivotAny | exp.Query) for values in listed for v in values):
            return None
        if named := pivot.args.get("columns"):
            return [column.name for column in named]
        values = [[value.alias_or_name for value in each] for each in listed]
        suffixes = [each.alias or (each.sql() if len(aggregates) > 1 else "") for each in aggregates] or [""]
        names = ("_".join(filter(None, [*each, s])) for *each, s in product(*values, suffixes))
        found = [name for name, _ in zip(names, range(_MOST_PIVOTED + 1), strict=False)]
        return found if len(found) <= _MOST_PIVOTED else None

    def _unpivot(self, pivot: exp.Pivot, frame: Frame, span: Span) -> Scope:
        """The name column holds the old columns' names, so it takes no values from them."""
        if pivot.this:
            into, stacked = pivot.args.get("into"), pivot.expressions
            name, value_names = (into.this.name, [v.name for v in into.expressions]) if into else ("name", ["value"])
        else:
            name, stacked = pivot.fields[0].this.name, pivot.fields[0].expressions
            value_names = [each.name for value in pivot.expressions for each in _members(value)]
        sources, rows = tuple(frame.visible), [_members(each.unalias()) for each in stacked]
        picked = [each for row in rows for each in row]
        if len(picked) == 1 and isinstance(picked[0], exp.Columns) and isinstance(picked[0].this, exp.Star):
            spared = [each.name for each in picked[0].this.args.get("except_") or ()]
            rest = self._plan.add(Scope("", span, sources, (Selector(sources, span, all_but(spared)),), implicit=True))
            kept: list[Output | Selector] = [
                Output(c, span, (Reference(c, (sources,), Effect.IDENTITY),)) for c in spared
            ]
            values = [Output(value_names[0], span, (Reference(ALL, ((rest,),), Effect.IDENTITY),))]
        else:
            kept = [Selector(sources, span, all_but([c.name for each in picked for c in each.find_all(exp.Column)]))]
            values = [
                Output(
                    value,
                    span,
                    tuple(self._expressions.references([r[n] for r in rows if n < len(r)], frame, within=span)),
                )
                for n, value in enumerate(value_names)
            ]
        labels = [Output(name, span)]
        values_first = self._plan.grammar.family in ("bigquery", "tsql")
        # Rows whose value is null are left out, unless the clause says otherwise.
        dropped = [] if pivot.args.get("include_nulls") else [r for value in values for r in value.references]
        filters = tuple(replace(each, effect=Effect.FILTER, span=span) for each in dropped)
        return Scope("", span, sources, (*kept, *(values + labels if values_first else labels + values)), filters)

    def match_recognize(self, match: exp.MatchRecognize, outer: Frame) -> int:
        plan, args, read = self._plan, match.args, self._expressions.references
        span, sources = plan.segments.around(match), tuple(outer.visible)
        # Each pattern variable is another name for the input's rows.
        variables = {column.table for column in match.find_all(exp.Column) if column.table}
        aliases = [Source((plan.fold(name),), sources[0], aliased=True) for name in sorted(variables) if sources]
        frame = Frame(outer.outer, sources=[*outer.sources, *aliases], visible=[*sources])
        keys = args.get("partition_by") or []
        outputs: list[Output | Selector] = [Output(key.name, span, tuple(read(key, frame))) for key in keys]
        if "ALL" in match.text("rows").upper():
            outputs = [Selector(sources, span)]
        for measure in args.get("measures") or ():
            outputs.append(Output(measure.this.alias_or_name, span, tuple(read(measure, frame, Effect.AGGREGATION))))
        rows = read(keys, frame, Effect.GROUP_BY) + read(args.get("order"), frame, Effect.SORT)
        rows += read(args.get("define"), frame, Effect.FILTER)
        return plan.add(Scope(match.alias or "match", span, sources, tuple(outputs), tuple(rows)))


def _members(node: exp.Expr) -> list[exp.Expr]:
    return node.expressions if isinstance(node, exp.Tuple) else [node.unnest()]


def _has_query(node: exp.Expr | list[exp.Expr]) -> bool:
    return any(isinstance(each, exp.Query) for each in (node if isinstance(node, list) else [node]))
