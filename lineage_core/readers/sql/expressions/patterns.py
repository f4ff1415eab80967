"""Columns that are picked by their names: `COLUMNS('^pct_')`, `COLUMNS(c -> c LIKE 'pct%')` and `* LIKE 'pct%'`."""

from __future__ import annotations

import fnmatch
import re
import warnings

from msgspec.structs import replace
from sqlglot import exp

from lineage_core.model import ALL, Certainty, Match, Pattern, Reference, Scope, Selector, Sieve
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sql.expressions.roles import Role
from lineage_core.readers.sql.expressions.walk import ExpressionWalk
from lineage_core.readers.sql.frames import QueryFrame
from lineage_core.readers.sql.plan_builder import PlanBuilder

_NAME_TESTS = (exp.Like, exp.ILike, exp.SimilarTo, exp.Glob)
_REPEATED_CHOICE = lazy_regex(r"[*+?|}].*\)[*+{]")
_MOST_REPEATS = 4


def read_columns(walk: ExpressionWalk, node: exp.Columns, role: Role) -> None:
    """Within an expression, COLUMNS reads every column that it picks."""
    plan = walk.plan
    if not plan.dialect.column_patterns:
        walk.arguments(node, role)
        return
    relation = picked_relation(plan, node.this, walk.frame)
    if relation is None:
        sources = (tuple(walk.frame.visible),)
        reference = Reference(ALL, sources, role.effect, into=role.into, certainty=Certainty.AMBIGUOUS)
    else:
        reference = Reference(ALL, ((relation,),), role.effect, into=role.into)
    span = plan.segments.around(node)
    walk.found.append(reference if span is walk.within else replace(reference, span=span))


def picked_relation(plan: PlanBuilder, picker: exp.Expr, frame: QueryFrame) -> int | None:
    """A relation of just the columns that are picked. None, with a gap, if it is not worked out which they are."""
    if picker not in frame.picked:
        sieve, span, relations = sieve_of(picker), plan.segments.around(picker), _relations_of(plan, picker, frame)
        if sieve is None or relations is None:
            message = "Which columns are picked here is not worked out, so any of them may reach the result."
            plan.gap("columns-unread", message, span, columns_only=True)
            frame.picked[picker] = None
        else:
            frame.picked[picker] = plan.add(Scope("", span, (), (Selector(relations, None, sieve, as_star=True),)))
    return frame.picked[picker]


def _relations_of(plan: PlanBuilder, picker: exp.Expr, frame: QueryFrame) -> tuple[int, ...] | None:
    star = picker.find(exp.Star)
    if star is None or not isinstance(star.parent, exp.Column):
        return tuple(frame.visible)
    source = frame.source([plan.fold(part.name) for part in star.parent.parts[:-1]])
    return (source.relation,) if source and source.element is None else None


def is_tested_star(node: exp.Expr) -> bool:
    """Whether it is a star with a test of names, such as `* NOT LIKE 'tmp%'`."""
    test = node.this if isinstance(node, exp.Not) else node
    return isinstance(test, _NAME_TESTS) and test.this.is_star


def sieve_of(picker: exp.Expr) -> Sieve | None:
    """The filter for what stands inside COLUMNS. None if that is more than a test of each name against constants."""
    if isinstance(picker, exp.Array):
        are_names = all(name.is_string for name in picker.expressions)
        return Sieve(tuple(Pattern(Match.NAME, name.name) for name in picker.expressions)) if are_names else None
    star = picker.find(exp.Star)
    if star and (star.args.get("replace") or star.args.get("rename")):
        return None
    excluded = excluded_by(star) if star else ()
    if excluded is None or picker.is_star:
        return None if excluded is None else Sieve(exclude=excluded)
    if picker.is_string:
        regex = checked_regex(picker.name)
    else:
        test = _test_of_name(picker.this if isinstance(picker, exp.Lambda) else picker)
        regex = test and f"^{test}"
    return None if regex is None else Sieve((Pattern(Match.REGEX, regex),), excluded)


def excluded_by(star: exp.Expr) -> tuple[Pattern, ...] | None:
    """What a star's EXCEPT lists. ClickHouse takes a string for a regular expression; None if that is not read."""
    patterns = []
    for column in star.args.get("except_") or ():
        if not column.is_string:
            patterns.append(Pattern(Match.NAME, column.name))
        elif regex := checked_regex(column.name):
            patterns.append(Pattern(Match.REGEX, regex))
        else:
            return None
    return tuple(patterns)


def checked_regex(text: str) -> str | None:
    """An engine's regular expression in a form that can stand inside another. None if Python cannot safely run it.

    Python backtracks, unlike the engines, so a repeat of a repeat could keep linking busy for ever.

    >>> checked_regex("(?i)^pct_"), checked_regex("(a+)+b"), checked_regex("[[:alpha:]]")
    ('(?i:^pct_)', None, None)
    """
    regex = f"(?i:{text[4:]})" if text.startswith("(?i)") else f"(?:{text})"
    repeats = max(len(re.findall(r"[*+{]|(?<!\()\?", choice)) for choice in text.split("|"))
    is_slow = _REPEATED_CHOICE.search(text) or repeats > _MOST_REPEATS or text.count("(") > 2 * _MOST_REPEATS
    if is_slow or "[:" in text:
        return None
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(regex)
    except (re.error, Warning, OverflowError):
        return None
    return regex


def _test_of_name(test: exp.Expr) -> str | None:
    """A condition on a column's name, as a regular expression that looks ahead from the name's start."""
    test = test.unnest()
    if isinstance(test, exp.Not):
        inner = _test_of_name(test.this)
        return inner and f"(?!{inner})"
    if isinstance(test, exp.And | exp.Or):
        left, right = _test_of_name(test.this), _test_of_name(test.expression)
        return left and right and (f"{left}{right}" if isinstance(test, exp.And) else f"(?={left}|{right})")
    constants = test.expressions if isinstance(test, exp.In) else [test.expression]
    is_of_name = isinstance(test.this, exp.Identifier | exp.Column | exp.Star)
    if not is_of_name or not constants or not all(constant and constant.is_string for constant in constants):
        return None
    choices = [_matching(test, constant.name) for constant in constants]
    if None in choices:
        return None
    is_negated = isinstance(test, exp.NEQ) or test.args.get("negate")
    return f"(?{'!' if is_negated else '='}{'|'.join(map(str, choices))})"


def _matching(test: exp.Expr, text: str) -> str | None:
    """The regular expression that matches from the start of just the names that pass a test against `text`."""
    plain = re.escape(text)
    if isinstance(test, exp.Like | exp.ILike):
        wildcards = re.sub("%+", ".*", plain.replace("_", "."))
        return checked_regex(f"(?i){wildcards}$" if isinstance(test, exp.ILike) else f"{wildcards}$")
    if isinstance(test, exp.SimilarTo | exp.RegexpFullMatch | exp.RegexpLike) and not test.args.get("flag"):
        regex = checked_regex(text)
        is_partial = isinstance(test, exp.RegexpLike) and not test.args.get("full_match")
        return regex and (f".*{regex}" if is_partial else f"{regex}$")
    if isinstance(test, exp.Glob):
        return fnmatch.translate(text)
    if isinstance(test, exp.EQ | exp.NEQ | exp.In):
        return f"{plain}$"
    parts: dict[type, str] = {exp.StartsWith: plain, exp.EndsWith: f".*{plain}$", exp.Contains: f".*{plain}"}
    return parts.get(type(test))
