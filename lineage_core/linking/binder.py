"""All that linking one program asks about names."""

from __future__ import annotations

from collections.abc import Collection
from typing import Protocol

from lineage_core.linking.bindings import Binding
from lineage_core.model import Name


class NameBinder(Protocol):
    """A `NameIndex`, which works its answers out, or `KeptNames`, which has them from an earlier refresh."""

    def bind(self, name: Name) -> Binding:
        """The asset that a permanent name means."""

    def twin_columns(self, asset: str) -> Collection[str]:
        """As `Binding.twin_columns`, by the asset's id."""
