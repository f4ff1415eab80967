"""CALL SYMPUT, which fills macro variables. They change only when the step has run."""

from __future__ import annotations

import re
from collections.abc import Sequence

from lineage_core.model import Mode, Write
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.data_step.step import DataStep
from lineage_core.readers.sas.session import VALUE

_TRIMMING = ("trim", "left", "strip", "compress")
_JOINING = frozenset({*_TRIMMING, "cat", "cats", "catt", "catx", "("})


def symput(step: DataStep, tokens: t.Tokens, arguments: Sequence[t.Tokens]) -> None:
    session, (name, value, *rest) = step.session, arguments
    scope, span = rest[0][0].value[:1].lower() if rest else "", step.span_of(tokens)
    whole = _constant(name)
    exact = whole is not None and not has_placeholder(whole)
    known = whole if whole and exact else _known_start(name)
    if not known:
        message = "The names of these macro variables come from data, so their later uses are not followed."
        session.gap("unknown-variables", message, span)
        step.on_finish.append(lambda: session.symbols.forget_empty(range(len(session.symbols.tables))))
        return
    is_certain = exact and not step.conditions and not step.rows and step.statement.under == step.plan.span.under
    constant = _constant(value) if is_certain else None
    gathered = None if constant is not None else step.gather(VALUE, step.read(value), span)

    def apply() -> None:
        if gathered is None:
            session.symbols.set_by_step(known.lower(), constant or "", scope)
        else:
            asset = session.set_from_data(known, scope, numbered=not exact)
            step.plan.writes.append(Write(asset, Mode.REPLACE, "macro variable", scope=gathered))

    step.on_finish.append(apply)


def _known_start(name: t.Tokens) -> str:
    """Of `cats('arm', _n_)`, `arm`."""
    first = next((at for at, token in enumerate(name) if token.key not in _JOINING), 0)
    first += 2 * (t.key_at(name, first - 2) == "catx")
    start = re.match(r"\s*(\w*)", name[first].value) if first < len(name) and name[first].kind == t.STRING else None
    return start[1] if start else ""


def _constant(value: t.Tokens) -> str | None:
    """A literal, perhaps inside functions that only trim it."""
    while t.key_at(value, 0) in _TRIMMING and t.closing(value, 1) == len(value) - 1:
        value = value[2:-1]
    is_plain = len(value) == 1 and (value[0].kind == t.NUMBER or value[0].key[-1] in "'\"")
    return value[0].value.strip() if is_plain else None
