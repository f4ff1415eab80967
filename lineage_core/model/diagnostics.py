"""What could not be understood, and which answers that may change."""

from __future__ import annotations

from enum import StrEnum

from lineage_core.model.names import Name
from lineage_core.model.record import Record
from lineage_core.model.spans import Span


class Severity(StrEnum):
    ERROR = "error"
    """The text could not be read. A new one in a file that was analysed before aborts the refresh."""
    WARNING = "warning"
    """The text was read, but some of its lineage is missing or in doubt."""
    INFO = "info"
    """Worth knowing; it makes no boundary `unresolved`."""


class Diagnostic(Record, frozen=True):
    code: str
    severity: Severity
    message: str
    span: Span = Span(1, 1)
    writes: tuple[Name, ...] = ()
    """What the code seems to write: these may have more sources than are shown."""
    reads: tuple[Name, ...] = ()
    """What the code may read: these may have more dependants. A name that matches no asset is ignored."""
    anywhere: bool = False
    """The code could touch any asset, so every answer lists this diagnostic."""
    columns_only: bool = False
    """Table lineage is whole; only column traces list this diagnostic."""
