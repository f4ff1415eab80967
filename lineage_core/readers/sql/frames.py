"""What names can mean at one level of a query."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from lineage_core.model import Places, Reference


@dataclass(slots=True)
class Source:
    """Something in FROM."""

    qualifier: tuple[str, ...]
    """Its alias, or else its name, folded."""
    relation: int
    aliased: bool = False
    element: int | None = None
    """For an unnested array: a relation whose columns are the fields of one element."""


@dataclass(slots=True)
class Frame:
    outer: Frame | None = None
    ctes: dict[str, int] = field(default_factory=dict)
    scope: int = -1
    sources: list[Source] = field(default_factory=list)
    visible: list[int] = field(default_factory=list)
    """The relations that `*` and unqualified names see. A USING join stands in for both its sides."""
    rows: list[Reference] = field(default_factory=list)
    aliases: set[str] = field(default_factory=set)
    """The select list's aliases that can be used at this point."""
    aliases_first: bool = False
    windows: dict[str, exp.Window] = field(default_factory=dict)
    constants: dict[str, exp.Expr] = field(default_factory=dict)
    """Expressions that WITH gave a name."""
    qualified_only: bool = False
    """Queries inside may use its sources by qualified names only: they are its siblings, not correlated with it."""

    def chain(self) -> Iterator[Frame]:
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.outer

    def cte(self, name: str) -> int | None:
        return next((frame.ctes[name] for frame in self.chain() if name in frame.ctes), None)

    def add(self, source: Source) -> None:
        self.sources.append(source)
        self.visible.append(source.relation)

    def source(self, qualifier: Sequence[str]) -> Source | None:
        """The source that a qualifier names, innermost first. Either may leave out leading parts of the name."""
        wanted = tuple(qualifier)
        for frame in self.chain():
            partial = None
            for source in frame.sources:
                if source.qualifier == wanted:
                    return source
                shared = min(len(wanted), len(source.qualifier))
                if shared and not source.aliased and source.qualifier[-shared:] == wanted[-shared:]:
                    partial = partial or source
            if partial:
                return partial
        return None

    def places(self, name: str) -> Places:
        """Where to look for an unqualified name: the sources, the aliases, the outer queries, then array elements."""
        groups, elements = [], []
        for frame in self.chain():
            if frame.qualified_only:
                continue
            own = [tuple(frame.visible)] if frame.visible else []
            if name in frame.aliases:
                own.insert(0 if frame.aliases_first else 1, (frame.scope,))
            groups += own
            elements += [(source.element,) for source in frame.sources if source.element is not None]
        return (*groups, *elements)

    def for_sibling(self) -> Frame:
        """The frame around a derived table."""
        return Frame(self.outer, self.ctes, sources=self.sources, qualified_only=True)
