"""Exact spans for expressions.

Only names and literals carry positions in sqlglot's trees, so a closing END or bracket would be lost. Instead the
tokens are cut into segments, one for each select item, condition and source, and a name finds the segment around it.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from itertools import compress, count
from operator import attrgetter
from typing import TypeAlias

from msgspec import Struct
from sqlglot import exp
from sqlglot.tokenizer_core import Token
from sqlglot.tokenizer_core import TokenType as T

from lineage_core.model import Span
from lineage_core.readers.stand_ins import has_stand_in

SpanAt: TypeAlias = Callable[[int, int], Span]
"""Makes the span for two offsets into the text that is being read."""

_CONDITIONS = frozenset({T.WHERE, T.PREWHERE, T.ON, T.HAVING, T.QUALIFY, T.START_WITH, T.CONNECT_BY, T.WHEN})
_CLAUSES = _CONDITIONS | {
    *(T.SELECT, T.FROM, T.JOIN, T.USING, T.GROUP_BY, T.WINDOW, T.ORDER_BY, T.LIMIT, T.FETCH, T.INTO, T.SET, T.VALUES),
    *(T.UNION, T.EXCEPT, T.INTERSECT, T.THEN, T.RETURNING, T.CLUSTER_BY, T.DISTRIBUTE_BY, T.SORT_BY, T.PIPE_GT),
    T.INSERT,
}
_AFTER_A_SOURCE = frozenset({T.LATERAL, T.APPLY, T.PIVOT, T.UNPIVOT, T.MATCH_RECOGNIZE})
"""Each starts a segment and is part of it."""
_JOIN_WORDS = frozenset({T.LEFT, T.RIGHT, T.FULL, T.INNER, T.OUTER, T.CROSS, T.NATURAL, T.SEMI, T.ANTI, T.ASOF})
_OPENING = frozenset({T.L_PAREN, T.L_BRACKET, T.L_BRACE, T.CASE})
_CLOSING = frozenset({T.R_PAREN, T.R_BRACKET, T.R_BRACE, T.END})
_QUERY_STARTS = frozenset({T.SELECT, T.WITH, T.FROM, T.VALUES, T.INSERT, T.UPDATE, T.DELETE})
_SOMETIMES = {T.DISTINCT: (T.SELECT,), T.WITH: (T.ALIAS,)}
"""Keywords that divide segments only after these others."""
_SIGNIFICANT = _CLAUSES | _OPENING | _CLOSING | _AFTER_A_SOURCE | {T.COMMA, T.AND, T.OR, T.BETWEEN, *_SOMETIMES}

# Looking a member up on an enum is slow, and these are compared with most tokens.
_DOT, _COMMA, _JOIN, _CASE, _END, _L_PAREN, _R_PAREN = T.DOT, T.COMMA, T.JOIN, T.CASE, T.END, T.L_PAREN, T.R_PAREN
_BETWEEN, _AND, _OR, _VALUES, _SELECT, _ALIAS = T.BETWEEN, T.AND, T.OR, T.VALUES, T.SELECT, T.ALIAS
_APPLY, _WITH, _SET = T.APPLY, T.WITH, T.SET
_BEFORE_JOINED_LIST = (T.FROM, T.JOIN)
_IN_FROM = (T.FROM, T.JOIN, T.ON, T.USING)
_NO_CLAUSES = ((T.FROM, T.DISTINCT), (T.ON, T.DISTINCT), (T.EXCEPT, T.STAR))
_KIND, _START = attrgetter("token_type"), attrgetter("start")


class _Segment(Struct, gc=False):
    """A run of tokens, by the numbers of its first and last."""

    first: int
    last: int
    outer: _Segment | None
    """The segment that holds its query, if that is nested."""
    span: Span | None = None


class _Level(Struct, gc=False):
    """A query, or a bracketed list whose items are segments too."""

    segment: _Segment
    clause: T | None = None
    nesting: int = 0
    """How many brackets and CASEs are open. Nothing inside them divides a segment."""
    cases: int = 0
    between: bool = False
    """Whether the next AND belongs to a BETWEEN."""

    def open(self, kind: T) -> None:
        self.nesting += 1
        if kind is _CASE:
            self.cases += 1

    def close(self, kind: T) -> None:
        if kind is _END:
            if not self.cases:
                return  # It ends a block, or is a name.
            self.cases -= 1
        if self.nesting:
            self.nesting -= 1


class Segments:
    """Gives the span of any node of one statement. The tokens are cut when the first span is asked for.

    In `SELECT a + 1, b FROM t WHERE c AND d`, the segments are `a + 1`, `b`, `t`, `c` and `d`.
    """

    def __init__(self, tokens: Sequence[Token], span_at: SpanAt, whole: Span, text: str = "") -> None:
        self.has_stand_ins = has_stand_in(text)
        """Whether the statement's `text` has a template's stand-in for many columns. Few do."""
        self._tokens, self._span_at, self.whole = tokens, span_at, whole
        self._offsets: list[int] = []
        self._segments: list[_Segment] = []

    def word_at(self, offset: int) -> str:
        """The text of the token that starts at an offset, or nothing."""
        index = bisect_right(self._tokens, offset, key=_START) - 1
        return self._tokens[index].text if index >= 0 and self._tokens[index].start == offset else ""

    def _cut(self) -> None:
        tokens = self._tokens
        kinds = list(map(_KIND, tokens))
        level = _Level(self._open(0, None))
        levels = [level]
        # Most tokens are names and operators, which this passes over without a step of Python.
        for index in compress(count(), map(_SIGNIFICANT.__contains__, kinds)):
            kind = kinds[index]
            if kinds[index - 1] is _DOT:
                continue  # After a dot, a keyword is a name.
            if kind is _COMMA:
                if not level.nesting:
                    level.segment.last = index - 1
                    level.segment = self._open(index + 1, level.segment.outer)
            elif kind is _L_PAREN and self._opens_level(kinds, index, level):
                level = _Level(self._open(index + 1, level.segment))
                levels.append(level)
            elif kind in _OPENING:
                level.open(kind)
            elif kind is _R_PAREN and not level.nesting and len(levels) > 1:
                # The segment that the brackets stand in goes on after them.
                level.segment.last = index - 1
                levels.pop()
                level = levels[-1]
                self._offsets.append(tokens[index].start)
                self._segments.append(level.segment)
            elif kind in _CLOSING:
                level.close(kind)
            elif not level.nesting:
                self._divide(kinds, index, level)

    def _divide(self, kinds: Sequence[T], index: int, level: _Level) -> None:
        """End the level's segment at a keyword, if that is where the next one starts."""
        kind, before, end, first = kinds[index], kinds[index - 1], index, index + 1
        if kind is _JOIN or kind is _APPLY:
            while end and kinds[end - 1] in _JOIN_WORDS:
                end -= 1
        if kind in _AFTER_A_SOURCE:
            if level.clause not in _IN_FROM or end <= level.segment.first:
                return
            first = end
        elif kind is _WITH and self._tokens[index - 1].text.upper() == "START":
            level.clause, end = T.START_WITH, index - 1
        elif kind is _SET and before is T.UPDATE and self._tokens[index - 2].text.upper() == "DO":
            level.clause, end = kind, index - 2
        elif kind in _SOMETIMES:
            if before not in _SOMETIMES[kind] or level.clause not in (None, _SELECT):
                return
        elif not self._divides(kind, before, level):
            return
        level.segment.last = end - 1
        level.segment = self._open(first, level.segment.outer)

    def _open(self, first: int, outer: _Segment | None) -> _Segment:
        segment = _Segment(first, len(self._tokens) - 1, outer)
        self._offsets.append(self._tokens[first - 1].end + 1 if first else 0)
        self._segments.append(segment)
        return segment

    @staticmethod
    def _opens_level(kinds: Sequence[T], index: int, level: _Level) -> bool:
        if index + 1 < len(kinds) and kinds[index + 1] in _QUERY_STARTS:
            return True
        # Rows of values, column definitions and bracketed joins are lists too.
        is_list = level.clause is _VALUES or kinds[index - 1] in _BEFORE_JOINED_LIST
        return not level.nesting and (is_list or (level.clause is None and level.segment.outer is None))

    @staticmethod
    def _divides(kind: T, before: T, level: _Level) -> bool:
        """Whether a keyword starts a new segment. It also notes in the level which clause that is in."""
        if kind is _BETWEEN or (kind is _AND and level.between):
            level.between = kind is _BETWEEN
            return False
        if kind is _AND or kind is _OR:
            return level.clause in _CONDITIONS
        if (before is _ALIAS and kind is not _SELECT) or (kind, before) in _NO_CLAUSES:
            return False
        level.clause = kind
        return True

    def _segment_at(self, offset: int) -> _Segment:
        if not self._segments:
            self._cut()
        return self._segments[bisect_right(self._offsets, offset) - 1]

    def _span(self, segment: _Segment) -> Span:
        first, last = self._tokens[min(segment.first, segment.last)], self._tokens[segment.last]
        segment.span = span = self._span_at(first.start, last.end + 1)
        return span

    def at(self, offset: int) -> Span:
        """The segment around an offset."""
        segment = self._segment_at(offset)
        return segment.span or self._span(segment)

    def around(self, node: exp.Expr) -> Span:
        """The segment that an expression stands in. For a subquery, that is the one around its brackets."""
        offset, nested = _first_offset(node)
        if offset is None:
            return self.whole
        segment = self._segment_at(offset)
        segment = segment.outer if nested and segment.outer else segment
        return segment.span or self._span(segment)

    def keyword_before(self, node: exp.Expr, kinds: Collection[T]) -> Span:
        """The nearest keyword of these kinds at or before the start of an expression's segment."""
        offset, _ = _first_offset(node)
        first = -1 if offset is None else self._segment_at(offset).first
        for index in range(first, -1, -1):
            token = self._tokens[index]
            if token.token_type in kinds:
                return self._span_at(token.start, token.end + 1)
        return self.whole

    def clause_of_all(self, node: exp.Expr, keyword: T) -> Span:
        """The words `GROUP BY ALL` or `ORDER BY ALL` that a node stands for. They have no position in the tree."""
        query = node.parent_select
        offset = _first_offset(query.expressions[0])[0] if query and query.expressions else None
        depth, tokens = 0, self._tokens
        for index in range(bisect_right(tokens, offset or 0, key=_START), len(tokens) - 1):
            kind = tokens[index].token_type
            if kind is keyword and depth <= 0 and tokens[index + 1].token_type is T.ALL:
                return self._span_at(tokens[index].start, tokens[index + 1].end + 1)
            if kind is _L_PAREN:
                depth = max(depth, 0) + 1
            elif kind is _R_PAREN:
                depth -= 1
        return self.whole

    def after_each(self, keyword: T) -> list[tuple[Span, list[str]]]:
        """For each such keyword outside brackets and CASEs: the span of the next token, and the next three words."""
        found, depth, tokens = [], 0, self._tokens
        for index, token in enumerate(tokens[:-1]):
            if token.token_type in _OPENING:
                depth += 1
            elif token.token_type in _CLOSING:
                depth = max(depth - 1, 0)
            elif token.token_type is keyword and not depth:
                following = tokens[index + 1 : index + 4]
                span = self._span_at(following[0].start, following[0].end + 1)
                found.append((span, [word.text.upper() for word in following]))
        return found

    def line_of(self, node: exp.Expr) -> int:
        """The line of some name or literal in a node, or 0 if it has none."""
        offset, _ = _first_offset(node)
        return 0 if offset is None else self._span_at(offset, offset + 1).start_line


def offset_of(node: object) -> int | None:
    """Where a node starts in the parsed text, if the parser noted that."""
    meta = getattr(node, "_meta", None)
    return meta.get("start") if meta else None


def start_of(node: exp.Expr) -> int:
    """Some offset within a node: enough to put siblings in order."""
    return _first_offset(node)[0] or 0


def _first_offset(node: exp.Expr) -> tuple[int | None, bool]:
    """The position of something in an expression, and whether it had to be taken from a query inside it."""
    args = node.args
    offset = offset_of(args.get("alias") or args.get("this"))
    if offset is not None:
        return offset, False
    # Two searches by breadth: first the expression itself, and then the queries that the first one set aside.
    plain, in_queries = [node], list[exp.Expr]()
    for nested, pending in ((False, plain), (True, in_queries)):
        for inner in pending:
            offset = offset_of(inner)
            if offset is not None:
                return offset, nested
            later = in_queries if isinstance(inner, exp.Query) else pending
            later.extend(inner.iter_expressions())
    return None, False
