"""What linking a whole workspace worked out from the outlines. It holds for as long as they stay the same."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import msgspec

from lineage_core import __version__
from lineage_core.linking.bindings import Binding
from lineage_core.linking.layouts import LayoutGivers
from lineage_core.linking.path_tables import SettledPaths
from lineage_core.linking.vocabulary import Term
from lineage_core.model import Name
from lineage_core.model.names import Fold
from lineage_core.model.record import Record

_VERSION = 6
"""Raise it whenever `KeptLinks` changes; and with the readers' versions, whenever the same facts may link otherwise."""

_BINDING = msgspec.msgpack.Decoder(Binding)
_encode = msgspec.msgpack.Encoder().encode


def linking_rules(fold: Fold) -> str:
    """A text that stands for all that decides the links, besides the facts."""
    return f"{__version__}/{_VERSION}/{fold('A')}"


class NotKeptError(Exception):
    """What was kept is not enough for an edit, or does not hold after it. The message says why."""


class KeptLinks(Record, frozen=True):
    """Nothing in here depends on a line, or on what a statement does with columns."""

    programs: list[str]
    """Their labels, in order."""
    entangled: set[str]
    """The programs that are linked only with the whole workspace at hand, such as one that writes to a view."""
    paths: SettledPaths
    call_groups: list[list[str]]
    bindings: dict[bytes, msgspec.Raw]
    """By name. Both stay encoded, since an edit asks for few."""
    twin_columns: Mapping[str, tuple[str, ...]]
    givers: LayoutGivers
    order: list[tuple[list[str], bool]]
    primary_keys: dict[str, dict[str, None]]
    terms: msgspec.Raw
    """Those of the vocabulary; or None, if nothing has needed it."""

    def vocabulary_terms(self) -> list[Term]:
        """Raises `NotKeptError` if they were never worked out."""
        terms: list[Term] | None = msgspec.msgpack.decode(self.terms, type=list[Term] | None)
        if terms is None:
            raise NotKeptError("the vocabulary is needed for the first time")
        return terms


def encoded_bindings(bindings: Mapping[Name, Binding]) -> dict[bytes, msgspec.Raw]:
    """As `KeptLinks` has them."""
    return {_encode(name): msgspec.Raw(_encode(binding)) for name, binding in bindings.items()}


class KeptNames:
    """Gives the answers that the `NameIndex` gave, and raises `NotKeptError` for a name that it was not asked about."""

    def __init__(self, kept: KeptLinks) -> None:
        self._kept = kept
        self._bindings: dict[Name, Binding] = {}

    def bind(self, name: Name) -> Binding:
        """The asset that a permanent name means."""
        if name not in self._bindings:
            encoded = self._kept.bindings.get(_encode(name))
            if encoded is None:
                raise NotKeptError(f"the name {name} is new")
            self._bindings[name] = _BINDING.decode(encoded)
        return self._bindings[name]

    def twin_columns(self, asset: str) -> Collection[str]:
        """As `Binding.twin_columns`, by the asset's id."""
        return self._kept.twin_columns.get(asset, ())
