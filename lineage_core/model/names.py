"""Names as programs write them, before linking decides which asset each one means."""

from __future__ import annotations

from collections.abc import Callable
from enum import StrEnum
from typing import TypeAlias

from msgspec.structs import force_setattr

from lineage_core.model.letter_case import ANY_CASE, LetterCase, fold_case
from lineage_core.model.record import Record
from lineage_core.model.secrets.locations import may_hold_credentials, without_credentials
from lineage_core.model.servers import Server

Fold: TypeAlias = Callable[[str], str]
"""Maps a table or column name to the key that it is matched by."""

Key: TypeAlias = tuple[str, ...]
"""The parts of a table's name, each folded."""

DEFAULT_SCHEMAS = frozenset({"dbo", "public", "main"})
"""The schemas in which the usual engines put a table whose name has none."""


def name_folding(case_sensitive: bool) -> Fold:
    """The function that turns names into the keys that they are matched by."""
    return str if case_sensitive else fold_case


class Space(StrEnum):
    """Names in different spaces never match. Only tables and variables ignore case, and only tables link by suffix."""

    TABLE = "table"
    FILE = "file"
    DIGEST = "digest"
    DATASET = "dataset"
    VARIABLE = "variable"


class Name(Record, frozen=True, cache_hash=True):
    """A name never holds credentials, whichever reader makes it, so two spellings of one URL are one name.

    >>> str(Name(("https://bob:hunter2@h/f.csv?sig=abc",), Space.FILE))
    'https://h/f.csv'
    """

    parts: tuple[str, ...]
    """Without quotes: `("sales", "orders")`. A path, a digest or a URL is a single part."""
    space: Space = Space.TABLE
    temporary: bool = False
    """It belongs to its program, which makes a new asset of it with every write."""
    contexts: tuple[tuple[str, ...], ...] = ()
    """Qualifiers implied by the script, best first: after `USE sales`, `orders` has `(("sales",),)`."""
    imported: bool = False
    """It is from another tool's record of a table, so it is only inferred to be the table that code calls so."""
    owner: str = ""
    """The program whose parameter it is, as `${source_table}` is. In another program it is another asset."""
    former: int = 0
    """Numbers a table or view that a later migration drops. It is temporary, but one asset for all its writes."""
    letter_case: LetterCase = ANY_CASE
    """What the engine makes of the letter case of its parts and contexts."""
    server: str = ""
    """The other server that holds it, as for a table in OPENQUERY. It is never taken for a table of this one."""
    connection: Server | None = None
    """Where the code says that it reaches the table, as a SAS libref does. It may still be a table of this server."""
    may_be_users: bool = False
    """The schema of a user that the script does not name is tried first, as under `search_path = "$user", public`."""

    def __post_init__(self) -> None:
        if self.letter_case is not ANY_CASE and self.letter_case == ANY_CASE:
            force_setattr(self, "letter_case", ANY_CASE)  # Decoding makes a copy for each name.
        if may_hold_credentials("".join(self.parts)):
            force_setattr(self, "parts", _parts_without_credentials(self.parts))
        for context in self.contexts:
            if may_hold_credentials("".join(context)):
                force_setattr(self, "contexts", tuple(map(_parts_without_credentials, self.contexts)))
                break

    def __str__(self) -> str:
        return ".".join(self.parts)


def _parts_without_credentials(parts: tuple[str, ...]) -> tuple[str, ...]:
    written = ".".join(parts)
    # A URL that was taken for a table's name has been split at its dots, and so has its password.
    if len(parts) > 1 and "://" in parts[0] and "@" not in parts[0] and without_credentials(written) != written:
        return tuple(without_credentials(written).split("."))
    return tuple(map(without_credentials, parts))
