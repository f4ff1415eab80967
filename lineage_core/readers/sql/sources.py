"""The FROM clause: tables, derived tables and joins."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from sqlglot import exp

from lineage_core.model import Combine, Effect, Reference, Scope, Selector
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dialects import Dialect
from lineage_core.readers.sql.expressions import ExpressionReader
from lineage_core.readers.sql.frames import FromItem, QueryFrame
from lineage_core.readers.sql.named_rows import named_rows, query_in_call
from lineage_core.readers.sql.pivots import PivotReader
from lineage_core.readers.sql.plan_builder import PlanBuilder, column_of, name_parts
from lineage_core.readers.sql.segments import start_of
from lineage_core.readers.sql.table_functions import TableFunctionReader
from lineage_core.readers.stand_ins import has_stand_in

_DATA_FILE = lazy_regex(r".+\.(csv|tsv|parquet|json|jsonl|ndjson|xlsx|avro|orc)(\.gz|\.zst)?", re.IGNORECASE)
_FILE_FORMATS = frozenset({"csv", "parquet", "json", "orc", "delta", "avro", "text"})
_NAMES = (exp.Identifier, exp.Parameter, exp.Var, exp.DynamicIdentifier)


class SourceReader:
    """Fills a frame with what FROM names, and with the conditions of its joins.

    A pivot or an alias can replace several sources by one. `first_source` and `first_visible` then say where those
    start in the frame's two lists.
    """

    def __init__(
        self,
        plan: PlanBuilder,
        expressions: ExpressionReader,
        lower_query: Callable[[exp.Expr, QueryFrame, str, Sequence[str]], int],
    ) -> None:
        self._plan, self._expressions, self._lower_query = plan, expressions, lower_query
        self._functions, self._pivots = TableFunctionReader(plan, expressions), PivotReader(plan, expressions)
        self.in_place: list[exp.Expr] = []
        """The nodes in FROM that are the statement's own target."""

    def from_clause(self, node: exp.Expr, frame: QueryFrame) -> None:
        """Add all the sources of a SELECT to its frame."""
        clause, match = node.args.get("from_"), node.args.get("match")
        if clause:
            self.add(clause.this, frame)
        self._followers(node, frame, 0, 0)
        if match:
            self._replace_since(frame, 0, 0, self._pivots.match_recognize(match, frame), match.alias)

    def add(self, node: exp.Expr, frame: QueryFrame) -> None:
        """Add a source to the frame, with any joins and pivots that hang on it."""
        first_source, first_visible = len(frame.sources), len(frame.visible)
        if isinstance(node, exp.Final | exp.Stream):
            self.add(node.this, frame)
        elif isinstance(node, exp.Subquery) and _is_bracketed_join(node):
            self.add(node.this, frame)
            if node.alias:
                whole = self._as_one(frame.visible[first_visible:])
                self._replace_since(frame, first_source, first_visible, whole, node.alias)
        elif source := self._source(node, frame):
            frame.add(source)
        self._followers(node, frame, first_source, first_visible)

    def _followers(self, node: exp.Expr, frame: QueryFrame, first_source: int, first_visible: int) -> None:
        """Read the joins, lateral views and pivots after a node. Those of a SELECT pivot all its sources."""
        args, on_select = node.args, isinstance(node, exp.Select)
        if not on_select:
            self._pivot(args.get("pivots"), frame, first_source, first_visible)
        laterals, joins = args.get("laterals") or [], args.get("joins") or []
        followers = [*laterals, *joins]
        if laterals and joins:
            # A lateral view and a join may each use the other, so they are taken as they are written.
            followers.sort(key=start_of)
        for follower in followers:
            if isinstance(follower, exp.Join):
                self._join(follower, frame, first_visible)
                self._pivot(follower.args.get("pivots"), frame, first_source, first_visible)
            else:
                self.add(follower, frame)
        if on_select:
            self._pivot(args.get("pivots"), frame, first_source, first_visible)

    def _pivot(
        self, pivots: Sequence[exp.Pivot] | None, frame: QueryFrame, first_source: int, first_visible: int
    ) -> None:
        for pivot in pivots or ():
            inner = QueryFrame(frame.outer, sources=frame.sources[first_source:], visible=frame.visible[first_visible:])
            relation = self._pivots.read(pivot, inner, pivot.alias or ("unpivot" if pivot.unpivot else "pivot"))
            if pivot.alias or len(inner.sources) != 1:
                self._replace_since(frame, first_source, first_visible, relation, pivot.alias)
            else:
                frame.sources[-1].relation = frame.visible[-1] = relation

    def pivot_statement(self, pivot: exp.Pivot, outer: QueryFrame, label: str) -> int:
        """The relation of a pivot that is a whole query: `PIVOT sales ON quarter USING sum(net)`."""
        frame = QueryFrame(outer)
        self.add(pivot.this, frame)
        return self._pivots.read(pivot, frame, label)

    def _replace_since(
        self, frame: QueryFrame, first_source: int, first_visible: int, relation: int, alias: str
    ) -> None:
        del frame.sources[first_source:], frame.visible[first_visible:]
        frame.add(FromItem((self._plan.fold(alias),), relation, aliased=True))

    def _join(self, join: exp.Join, frame: QueryFrame, first: int) -> None:
        plan, before = self._plan, len(frame.visible)
        if join.kind == "ARRAY":
            self._array_join([join.this, *join.expressions], frame)
            return
        self.add(join.this, frame)
        conditions = [join.args.get("on"), join.args.get("match_condition")]
        frame.rows += self._expressions.references(conditions, frame, Effect.JOIN)
        using = join.args.get("using")
        left = frame.visible[:before]
        if (using or join.method == "NATURAL") and first < before < len(frame.visible):
            # The two sides share their keys, so bare names and `*` see one relation in their place.
            combine = {"RIGHT": Combine.JOIN_RIGHT, "FULL": Combine.JOIN_BOTH}.get(join.side, Combine.JOIN_LEFT)
            keys = tuple(key.name for key in using) if using else None
            if keys and any(map(has_stand_in, keys)):
                keys = None  # A template lists a table's columns, so any that both sides have may be compared.
            span = plan.segments.around(using[0] if using else join.this)
            right = self._as_one(frame.visible[before:])
            sides, lead = (*frame.visible[first:before], right), plan.dialect.using_keys_lead
            joined = Scope("", span, sides, combine=combine, keys=keys, implicit=True, keys_lead=lead)
            frame.visible[first:] = [plan.add(joined)]
        if join.kind in ("SEMI", "ANTI"):
            # The right side only decides which rows there are, and gives no columns.
            hidden = tuple(relation for relation in frame.visible if relation not in left)
            frame.rows.append(Reference(None, (hidden,), Effect.JOIN, plan.segments.around(join.this)))
            frame.visible[:] = left

    def _as_one(self, relations: Sequence[int]) -> int:
        if len(relations) == 1:
            return relations[0]
        span = self._plan.span
        return self._plan.add(Scope("", span, tuple(relations), (Selector(tuple(relations), None),), implicit=True))

    def _array_join(self, arrays: Sequence[exp.Expr], frame: QueryFrame) -> None:
        for array in arrays:
            if array.alias:
                frame.add(self._elements(array.unalias(), array.alias, frame))
            else:
                frame.rows += self._expressions.references(array, frame, Effect.JOIN)

    def _elements(self, array: exp.Expr, name: str, frame: QueryFrame) -> FromItem:
        source = self._functions.elements([array], "", [name], None, frame)
        source.bare_fields = self._plan.dialect.unnest_exposes_fields
        return source

    def _source(self, node: exp.Expr, frame: QueryFrame) -> FromItem | None:
        """The item for a subquery, a function or a name. None for DUAL, which is no table."""
        if isinstance(node, exp.AtIndex):  # `o.items AS i AT position`
            return self._functions.elements([node.this.unalias()], "", [node.this.alias], node.expression, frame)
        inner = node.this if isinstance(node, exp.Lateral) else node
        alias = node.alias or inner.alias
        names = node.alias_column_names or inner.alias_column_names
        if isinstance(inner, exp.Subquery | exp.Values | exp.Query):
            body = inner.this if isinstance(inner, exp.Subquery) else inner
            around = frame if inner is not node else frame.for_sibling()
            relation = self._lower_query(body, around, alias or "subquery", names)
            return FromItem((self._plan.fold(alias),), relation, aliased=True)
        if query := query_in_call(node, self._plan.dialect):
            relation = self._lower_query(query, frame.for_sibling(), alias or "subquery", names)
            return FromItem((self._plan.fold(alias),), relation, aliased=True)
        if not _is_named(node):
            return named_rows(self._plan, node) or self._functions.read(node, frame)
        parts = name_parts(node)
        if [part.lower() for part in parts] in (["dual"], ["sys", "dual"], ["sysibm", "sysdummy1"], ["sysibm", "dual"]):
            return None
        array = self._array_column(node, parts, frame)
        if array is not None:
            return self._elements(array, alias or parts[-1], frame)
        relation = self._named_relation(node, parts, frame)
        if names:
            relation = self._plan.renamed(relation, names)
        return FromItem(tuple(map(self._plan.fold, [alias] if alias else parts)), relation, bool(alias))

    def _array_column(self, node: exp.Expr, parts: Sequence[str], frame: QueryFrame) -> exp.Column | None:
        """`FROM orders AS o, o.items` unnests a column, where the dialect allows it."""
        if not self._plan.dialect.arrays_in_from or len(parts) < 2:
            return None
        source = frame.source([self._plan.fold(parts[0])])
        if source is None or not source.aliased or not isinstance(node, exp.Table):
            return None
        return column_of(node.parts)

    def _named_relation(self, node: exp.Expr, parts: Sequence[str], frame: QueryFrame) -> int:
        plan = self._plan
        cte = frame.cte(plan.fold(parts[0])) if len(parts) == 1 else None
        if cte is not None:
            return cte
        last = parts[-1]
        if _names_a_file(parts, plan.dialect):
            return plan.read_file(plan.session.file(last), plan.segments.line_of(node))
        if plan.dialect.wildcard_tables and last.endswith("*"):
            message = f"{last} stands for every table whose name starts so, and is linked to none of them."
            plan.gap("table-pattern", message, plan.segments.around(node))
        return plan.read_table(node, in_place=any(node is target for target in self.in_place))


def _names_a_file(parts: Sequence[str], dialect: Dialect) -> bool:
    if dialect.paths_as_tables and len(parts) == 1 and _DATA_FILE.fullmatch(parts[0]):
        return True
    if dialect.formats_as_schemas and parts[0].lower() in _FILE_FORMATS and "/" in parts[-1]:
        return True
    return dialect.stages and parts[0].startswith("@")


def _is_bracketed_join(node: exp.Subquery) -> bool:
    inner = node.this
    if isinstance(inner, exp.Subquery):
        return bool(inner.alias or inner.args.get("joins")) or _is_bracketed_join(inner)
    return isinstance(inner, exp.Table)


def _is_named(node: exp.Expr) -> bool:
    if isinstance(node, exp.TableFromRows):
        return bool(node.this.is_string)
    inner = node.this.expression if isinstance(node.this, exp.Dot) else node.this
    return isinstance(node, exp.Table) and isinstance(inner, _NAMES)
