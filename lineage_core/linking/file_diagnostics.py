"""What a refresh tells the linker about the files that it did not read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from lineage_core.model import Diagnostic, SourceId
from lineage_core.store.records import UnreadMention

if TYPE_CHECKING:
    from lineage_core.linking.vocabulary import Vocabulary


class FileDiagnostic(NamedTuple):
    """A diagnostic about a file or folder that is no program."""

    label: str
    source: SourceId
    diagnostic: Diagnostic
    mentions: Sequence[UnreadMention] = ()


FileDiagnostics = Callable[["Vocabulary"], Iterable[FileDiagnostic]]
"""Gives the diagnostics of all such files, once the names of all assets are known."""
