"""A select list as outputs and selectors."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace
from sqlglot import exp

from lineage_core.model import ALL, Effect, Match, Output, Pattern, Reference, Scope, Selector, Sieve, Span, all_but
from lineage_core.model.plan import UNNAMED
from lineage_core.readers.sql.expressions import ExpressionReader, field_names
from lineage_core.readers.sql.frames import Frame
from lineage_core.readers.sql.plan_builder import PlanBuilder, name_parts


class Projections:
    def __init__(self, plan: PlanBuilder, expressions: ExpressionReader) -> None:
        self._plan, self._expressions = plan, expressions

    def read(self, select: exp.Expr, frame: Frame) -> list[Output | Selector]:
        outputs: list[Output | Selector] = []
        grammar, fold = self._plan.grammar, self._plan.fold
        if select.args.get("kind") == "VALUE" and not select.find_ancestor(exp.Select):
            value = select.expressions[0].unalias()
            return [self._fields(value, frame, Selector((), span := self._plan.segments.around(value)), span)]
        if grammar.family == "clickhouse":
            frame.aliases = {fold(item.alias) for item in select.expressions if item.alias}
        for position, item in enumerate(select.expressions):
            # No alias is visible in its own expression.
            if grammar.family == "clickhouse":
                frame.aliases.discard(fold(item.alias))
            outputs += self._item(item, position, frame)
            if grammar.lateral_aliases and item.alias:
                frame.aliases.add(fold(item.alias))
        if named := select.args.get("exclude"):
            excluded = all_but([each.name for each in named]).exclude
            return [_excluding(each, excluded) for each in outputs]
        return outputs

    def output(self, name: str, value: exp.Expr, frame: Frame, span: Span | None = None) -> Output:
        span = span or self._plan.segments.around(value)
        inner = value.unalias()
        fields = tuple(field_names(inner)) if isinstance(inner, exp.Struct) else ()
        return Output(name, span, tuple(self._expressions.references(inner, frame, within=span)), "", fields)

    def _item(self, item: exp.Expr, position: int, frame: Frame) -> Iterator[Output | Selector]:
        if self._plan.grammar.family in ("duckdb", "clickhouse") and (columns := _columns_in(item)):
            yield self._columns(item, columns, frame)
        elif isinstance(item, exp.Alias):
            yield self.output(item.alias, item, frame)
        elif isinstance(item, exp.Column) and isinstance(item.this, exp.Identifier):
            yield self.output(item.name, item, frame)
        elif isinstance(item, exp.Aliases):
            value = self.output("", item.this, frame)
            yield from (replace(value, name=alias.name) for alias in item.aliases)
        elif isinstance(item, exp.EQ) and item.this.is_string and self._plan.grammar.family == "tsql":
            yield self.output(item.this.name, item.expression, frame)
        elif isinstance(item, exp.Apply) and (star := _star_of(item.this)):
            yield replace(self._star(item.this, star, frame), effect=Effect.TRANSFORMATION)
        elif star := _star_of(item):
            yield self._star(item, star, frame)
        else:
            yield self.output(_default_name(item, self._plan.grammar.family) or f"{UNNAMED}{position}", item, frame)

    def _star(self, item: exp.Expr, star: exp.Star, frame: Frame) -> Selector:
        span, args = self._plan.segments.around(star), star.args
        like = args.get("ilike")
        sieve = Sieve(
            (Pattern(Match.WILDCARD, like.name),) if like else None,
            all_but([each.name for each in args.get("except_") or ()]).exclude,
        )
        renames = tuple((each.this.name, each.alias) for each in args.get("rename") or ())
        replacements = tuple(self.output(each.alias, each, frame) for each in args.get("replace") or ())
        selector = Selector(tuple(frame.visible), span, sieve, renames, replacements)
        if item is star:
            return selector
        qualifier = (
            [self._plan.fold(name_parts(part)[0]) for part in item.parts[:-1]] if type(item) is exp.Column else []
        )
        if qualifier and (source := frame.source(qualifier)) and source.element is None:
            return replace(selector, relations=(source.relation,))
        return self._fields(item.this if isinstance(item, exp.Dot) else _without_star(item), frame, selector, span)

    def _fields(self, owner: exp.Expr, frame: Frame, selector: Selector, span: Span) -> Selector:
        values = self._expressions.references(owner, frame, within=span)
        if len(values) == 1:
            return replace(selector, relations=(), fields_of=values[0])
        whole = self._plan.add(Scope("", span, (), (self.output("value", owner, frame, span),), implicit=True))
        return replace(selector, relations=(), fields_of=Reference("value", ((whole,),), Effect.IDENTITY))

    def _columns(self, item: exp.Expr, columns: exp.Columns, frame: Frame) -> Output | Selector:
        """`COLUMNS(...)` repeats an expression for each column that it picks."""
        picker, span = columns.this, self._plan.segments.around(item)
        effect = Effect.AGGREGATION if columns.find_ancestor(exp.AggFunc) else Effect.TRANSFORMATION
        effect = Effect.IDENTITY if item is columns else effect
        if isinstance(picker, exp.Star) and not item.alias:
            return replace(self._star(picker, picker, frame), effect=effect)
        if isinstance(picker, exp.Array) and all(each.is_string for each in picker.expressions) and not item.alias:
            sieve = Sieve(tuple(Pattern(Match.NAME, each.name) for each in picker.expressions))
            return Selector(tuple(frame.visible), span, sieve, effect=effect)
        message = "Which columns COLUMNS(...) picks here is not worked out, so any of them may reach the result."
        self._plan.gap("columns-unread", message, span, columns_only=True)
        return Output(ALL, span, (Reference(ALL, (tuple(frame.visible),), Effect.TRANSFORMATION),))


def _columns_in(item: exp.Expr) -> exp.Columns | None:
    nodes = item.walk(prune=lambda node: isinstance(node, exp.Query))
    return next((node for node in nodes if isinstance(node, exp.Columns)), None)


def _star_of(item: exp.Expr) -> exp.Star | None:
    inner = item.this if isinstance(item, exp.Column) else item.expression if isinstance(item, exp.Dot) else item
    return inner if isinstance(inner, exp.Star) else None


def _without_star(column: exp.Expr) -> exp.Column:
    *qualifiers, last = column.parts[:-1] if isinstance(column, exp.Column) else [column]
    return exp.Column(
        this=last.copy(), **dict(zip(("table", "db"), (q.copy() for q in qualifiers[::-1]), strict=False))
    )


def _excluding(item: Output | Selector, excluded: tuple[Pattern, ...]) -> Output | Selector:
    if isinstance(item, Output):
        return item
    return replace(item, sieve=replace(item.sieve, exclude=item.sieve.exclude + excluded))


def _default_name(item: exp.Expr, family: str) -> str:
    """What the database calls an unaliased item, where that is a plain name."""
    while isinstance(item, exp.Paren | exp.Cast) or (
        family == "postgres" and isinstance(item, exp.Window | exp.Filter)
    ):
        item = item.this
    if isinstance(item, exp.Column | exp.Dot):
        return item.name
    if family in ("postgres", "redshift") and isinstance(item, exp.Func):
        return (item.name if isinstance(item, exp.Anonymous) else item.sql_name()).lower()
    return ""
