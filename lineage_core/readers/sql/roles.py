"""How a value inside an expression bears on the result."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import NamedTuple

from sqlglot import exp

from lineage_core.model import Effect, compose

_IDENTITY, _TRANSFORMATION, _AGGREGATION = Effect.IDENTITY, Effect.TRANSFORMATION, Effect.AGGREGATION
_CONDITIONAL, _WINDOW = Effect.CONDITIONAL, Effect.WINDOW

_TRANSPARENT = (
    exp.Paren,
    exp.Alias,
    exp.Ordered,
    exp.Where,
    exp.Distinct,
    exp.IgnoreNulls,
    exp.RespectNulls,
    exp.Kwarg,
)
_KEEPING_FIELDS = (
    *(exp.ArrayAgg, exp.AnyValue, exp.First, exp.Last, exp.FirstValue, exp.LastValue, exp.Lag, exp.Lead),
    *(exp.Coalesce, exp.Array, exp.Case, exp.If, exp.Bracket, exp.Explode, exp.ArgMax, exp.ArgMin, exp.Window),
    *(exp.Order, exp.Limit, exp.Filter),
)
CHOOSING: dict[type, dict[str, Effect]] = {
    exp.Case: {"this": _CONDITIONAL},
    exp.If: {"this": _CONDITIONAL},
    exp.Nvl2: {"this": _CONDITIONAL},
    exp.Nullif: {"expression": _CONDITIONAL},
    exp.Filter: {"expression": _CONDITIONAL},
    exp.ArgMax: {"expression": _CONDITIONAL},
    exp.ArgMin: {"expression": _CONDITIONAL},
    exp.HavingMax: {"expression": _CONDITIONAL},
    exp.Order: {"expressions": _WINDOW},
    exp.Window: {"partition_by": _WINDOW, "order": _WINDOW, "spec": _WINDOW},
}
"""The arguments that choose or frame a value rather than supply it."""


class Role(NamedTuple):
    """How the value at hand reaches the result of the whole expression."""

    effect: Effect
    into: tuple[str, ...] = ()
    path: tuple[str, ...] = ()
    keeps_fields: bool = True

    def through(self, step: Effect, keeps_fields: bool) -> Role:
        return role_through(self, step, keeps_fields)


PLAIN_ROLES = {effect: Role(effect) for effect in Effect}


@lru_cache(maxsize=1024)
def role_through(role: Role, step: Effect, keeps_fields: bool) -> Role:
    path = role.path if keeps_fields else ()
    return Role(compose(step, role.effect), role.into, path, keeps_fields and role.keeps_fields)


@cache
def step_of(kind: type) -> tuple[Effect, bool, dict[str, Effect]]:
    """What a kind of node does to its arguments: its effect, whether fields survive it, and which choose."""
    passes = issubclass(kind, (*_TRANSPARENT, exp.Order, exp.Window, exp.Filter, exp.Limit))
    step = _IDENTITY if passes else _AGGREGATION if issubclass(kind, exp.AggFunc) else _TRANSFORMATION
    return step, issubclass(kind, _TRANSPARENT + _KEEPING_FIELDS), CHOOSING.get(kind, {})
