"""What a connection must remember until its transaction ends."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from lineage_core.model.names import Key
from lineage_core.readers.sql.connection.search_path import SearchPath
from lineage_core.readers.sql.connection.temporaries import TemporaryTable


class Savepoint(NamedTuple):
    """What a ROLLBACK goes back to."""

    name: str
    """Empty for the start of the transaction."""
    path: SearchPath
    path_after: SearchPath | None
    temporaries: dict[Key, TemporaryTable]
    operations: int
    """How many operations the script had."""


@dataclass
class OpenTransaction:
    """The statements since the last COMMIT or ROLLBACK."""

    first_operation: int = 0
    """How many operations the script had when it began."""
    begun: bool = False
    """Something holds it open. Otherwise each statement may be committed as it ends."""
    depth: int = 0
    """How many of Teradata's BTs still wait for their ET."""
    path_after: SearchPath | None = None
    """The search path that comes back at its end, if SET LOCAL has given another."""
    savepoints: list[Savepoint] = field(default_factory=list)
