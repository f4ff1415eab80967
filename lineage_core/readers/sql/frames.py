"""What names can mean at one level of a query."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct, field
from sqlglot import exp

from lineage_core.model import Places, Reference


class FromItem(Struct, gc=False):
    """A table, subquery or function in FROM, with the name that its columns are qualified by."""

    qualifier: tuple[str, ...]
    """Its alias, or else its name, folded."""
    relation: int
    """Its number in the plan: a scope, or below zero an input."""
    aliased: bool = False
    element: int | None = None
    """For an unnested array: a relation whose columns are the fields of one element."""
    bare_fields: bool = True
    """Whether those fields may be named without the element's alias."""


class QueryFrame(Struct):
    """The CTEs, sources and aliases that one query sees. It is filled as the query's clauses are read."""

    outer: QueryFrame | None = None
    ctes: dict[str, int] = field(default_factory=dict)
    scope: int = -1
    """The query's own scope in the plan, which is where its aliases are found."""
    sources: list[FromItem] = field(default_factory=list)
    visible: list[int] = field(default_factory=list)
    """The relations that `*` and unqualified names see. A USING join stands in for both its sides."""
    rows: list[Reference] = field(default_factory=list)
    """What decides the query's rows, as far as it has been read."""
    aliases: set[str] = field(default_factory=set)
    """The select list's aliases that can be used at this point."""
    hiding: set[str] = field(default_factory=set)
    """Those of them that come before a column of the same name, as in ORDER BY."""
    windows: dict[str, exp.Window] = field(default_factory=dict)
    constants: dict[str, exp.Expr] = field(default_factory=dict)
    """Expressions that WITH gave a name."""
    constant_scopes: dict[str, int | None] = field(default_factory=dict)
    """The scope of each constant that this query has used. None while its own expression is being read."""
    picked: dict[exp.Expr, int | None] = field(default_factory=dict)
    """The relation for each pattern of COLUMNS that this query has used."""
    qualified_only: bool = False
    """Queries inside may use its sources by qualified names only: they are its siblings, not correlated with it."""
    around: tuple[QueryFrame, ...] = ()
    """The outer frames, innermost first."""

    def __post_init__(self) -> None:
        self.around = (self.outer, *self.outer.around) if self.outer else ()

    def cte(self, name: str) -> int | None:
        """The scope of the innermost CTE with this folded name."""
        for frame in (self, *self.around):
            if name in frame.ctes:
                return frame.ctes[name]
        return None

    def constant(self, name: str) -> exp.Expr | None:
        """The innermost expression that WITH gave this folded name."""
        return next((frame.constants[name] for frame in (self, *self.around) if name in frame.constants), None)

    def add(self, source: FromItem) -> None:
        """Add a source that both qualified and bare names can see."""
        self.sources.append(source)
        self.visible.append(source.relation)

    def source(self, qualifier: Sequence[str]) -> FromItem | None:
        """The source that a qualifier names, innermost first. Either may leave out leading parts of the name."""
        wanted = tuple(qualifier)
        last = wanted[-1] if wanted else None
        for frame in (self, *self.around):
            partial = None
            for source in frame.sources:
                own = source.qualifier
                if own == wanted:
                    return source
                if last in own and not source.aliased and own[-len(wanted) :] == wanted[-len(own) :]:
                    partial = partial or source
            if partial:
                return partial
        return None

    def places(self, name: str, *, columns_first: bool = False) -> Places:
        """Where to look for an unqualified name: the sources, the aliases, the outer queries, then array elements."""
        groups: Places = ()
        elements: Places = ()
        for frame in (self, *self.around):
            if frame.qualified_only or not (frame.visible or frame.aliases):
                continue
            own = (tuple(frame.visible),) if frame.visible else ()
            if name in frame.aliases:
                hides = name in frame.hiding and not columns_first
                groups += ((frame.scope,), *own) if hides else (*own, (frame.scope,))
            else:
                groups += own
            for source in frame.sources:
                if source.element is not None and source.bare_fields:
                    elements += ((source.element,),)
        return groups + elements

    def for_sibling(self) -> QueryFrame:
        """The frame around a derived table."""
        return QueryFrame(self.outer, self.ctes, sources=self.sources, qualified_only=True)
