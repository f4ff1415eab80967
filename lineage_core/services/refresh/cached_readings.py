"""What the parse cache keeps of each file that was read."""

from __future__ import annotations

import hashlib
from collections.abc import Container, Mapping

import msgspec

from lineage_core.model import SourceId, Unfollowed
from lineage_core.model.record import Record
from lineage_core.readers import Request
from lineage_core.readers.lookup import EnteredFunction

UNREADABLE_FILE = "unreadable-file"

LARGE_FILE_BYTES = 4_000_000
"""A larger file is copied into the store before it is read. Sending it back from a worker would take three copies."""


class KnownError(Record, frozen=True):
    """An error, in a form that can be told from a new one after the file was edited."""

    identity: str
    file: str
    line: int
    message: str
    root: str = ""


class ReadingSummary(Record, frozen=True):
    """Everything that a reading depended on, and what the rest of a refresh needs to know about it."""

    settings: str
    reader: str
    labels: tuple[str, ...]
    sources: tuple[SourceId, ...]
    """With `labels`, the files that were opened, starting with the program's own."""
    requests: tuple[tuple[Request, tuple[str, ...]], ...]
    included: tuple[str, ...]
    facts: str
    """A digest of the facts."""
    errors: tuple[KnownError, ...]
    dialect: str
    dialect_reason: str
    statements: int
    understood: int
    series: str = ""
    """For the first of a series of migrations, whose facts are those of them all: a digest of the others."""
    unfollowed: Unfollowed | None = None
    excerpted: tuple[str, ...] = ()
    """The labels of the sources that the facts depend on only as far as `requests` say."""
    entered: tuple[EnteredFunction, ...] = ()
    called: tuple[str, ...] | None = None
    """What `Lookup.called_elsewhere` answered, if it was asked."""


def included_files(summaries: Mapping[str, ReadingSummary], left_out: Container[str] = ()) -> set[str]:
    """The files that a program includes, going by all these readings but those `left_out`.

    What an included file includes when it is read alone does not count. Of files that include only each other, the
    first stays a program.
    """
    includers = sorted(label for label, summary in summaries.items() if summary.included and label not in left_out)
    mentioned = {label for includer in includers for label in summaries[includer].included}
    included: set[str] = set()
    for includer in sorted(includers, key=mentioned.__contains__):
        if includer not in included:
            included.update(summaries[includer].included)
    return included


def digest_of_facts(facts: bytes, sources: tuple[SourceId, ...]) -> str:
    """What `ReadingSummary.facts` holds."""
    digest = hashlib.sha256(facts)
    digest.update(msgspec.msgpack.encode(sources))
    return digest.hexdigest()


class Reading(Record, frozen=True):
    """The result of reading one program, encoded as the parse cache keeps it."""

    summary: ReadingSummary
    outline: bytes
    facts: bytes
    contents: dict[str, bytes]
    """The bytes of each file that was opened, by their hash, unless the store has them already."""
    statements: bytes = b""
    """The packed `StatementCache` of a driver."""
