"""What a name is bound to, and how the id of a table is written."""

from __future__ import annotations

from lineage_core.model.names import Key
from lineage_core.model.record import Record
from lineage_core.model.regexes import lazy_regex

AMBIGUOUS_MARK = "?"
"""Ends the id of the asset that stands for an ambiguous name, so that the name itself never picks it."""

_NEEDS_QUOTES = lazy_regex(r'[.:"?]|.@')


class Binding(Record, frozen=True):
    """The asset that a name means, and any doubt about that."""

    asset: str
    reason: str = ""
    """Why the link was inferred; empty if the name says so itself."""
    candidates: tuple[str, ...] = ()
    """The assets that an ambiguous name could mean. It then binds to an asset of its own."""
    lookalike: str = ""
    """An asset with a shorter name, or another letter case, that may be the same table. Nothing shows that it is."""
    may_be: tuple[str, ...] = ()
    """The other tables or paths that a partly known name may turn out to be: `prod.orders`, for `${env}.orders`."""
    shown: str = ""
    """What to call the asset, where the name as it is written would not tell it from its twin."""
    twin_columns: tuple[str, ...] = ()
    """The folded names that stand for several of the asset's columns, as `amt` may for `"Amt"` and `amt`."""


def needs_quotes(part: str) -> bool:
    """Whether a part of a name could be taken for more than one, or for another kind of id."""
    return _NEEDS_QUOTES.search(part) is not None


def quoted_part(part: str) -> str:
    """A part of a name in double quotes, as SQL writes it."""
    return '"' + part.replace('"', '""') + '"'


def table_id(key: Key) -> str:
    """Dotted, with quotes around the parts that need them."""
    return ".".join(quoted_part(part) if needs_quotes(part) else part for part in key)
