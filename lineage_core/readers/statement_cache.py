"""What the statements of included files gave, kept from one reading of their driver to the next.

A driver and the files that it runs are one program, so an edit of any of them has all of it read again. Most of that
time goes into parsing and lowering statements that have not changed. Keys and values are opaque here:
`readers.sql.scripts.statements.reuse` makes them, and checks that a value still holds.
"""

from __future__ import annotations

import zlib
from collections import Counter
from contextlib import suppress
from pathlib import Path

import msgspec

from lineage_core.model.record import Record

_PACKED = msgspec.msgpack.Decoder(dict[str, bytes])


class StatementShare(Record, frozen=True):
    """One process's part of a driver's statements, while several work on it."""

    folder: str
    """Where the helpers leave what they make, each value in a file that is named by its key."""
    count: int
    number: int = 0
    """Counted from 0, which is the process whose reading is kept. The others only help it."""


class StatementCache:
    """The values of one reading. Only those that it puts are passed on, so the cache never outgrows its program."""

    def __init__(self, earlier: bytes = b"", share: StatementShare | None = None) -> None:
        """`earlier` is what `packed` gave after the last reading."""
        self._share = share
        self._earlier: dict[str, bytes] = {}
        self._used: dict[str, bytes] = {}
        self._times_met: Counter[str] = Counter()
        if earlier:
            with suppress(msgspec.DecodeError):  # A damaged cache only costs time.
                self._earlier = _PACKED.decode(earlier)

    def next_key(self, digest: str) -> str:
        """A statement in a loop may meet another session in each round, so each round has a key of its own."""
        self._times_met[digest] += 1
        return f"{digest}-{self._times_met[digest]}"

    def is_left_to_others(self, key: str) -> bool:
        """Whether this is a helper, and the statement is not in its share."""
        share = self._share
        return share is not None and share.number > 0 and zlib.crc32(key.encode()) % share.count != share.number

    def get(self, key: str) -> bytes | None:
        """The value from a helper or from the last reading. It is passed on, unless `put` replaces it."""
        compressed = self._from_helper(key) or self._earlier.get(key)
        if compressed is None:
            return None
        try:
            value = zlib.decompress(compressed)
        except zlib.error:
            return None
        self._used[key] = compressed
        return value

    def _from_helper(self, key: str) -> bytes | None:
        """A helper is never waited for. While this process does a statement itself, the helper gets ahead."""
        if self._share:
            with suppress(OSError):
                return Path(self._share.folder, key).read_bytes()
        return None

    def put(self, key: str, value: bytes) -> None:
        """Keep a value for the next reading, or in a helper hand it over."""
        self._used[key] = zlib.compress(value, level=1)
        if self._share and self._share.number > 0:
            # A file that is only half written fails zlib's check, and so counts as missing.
            Path(self._share.folder, key).write_bytes(self._used[key])

    def packed(self) -> bytes:
        """What the next reading starts from. It is empty for a program that runs no other files."""
        return msgspec.msgpack.encode(self._used) if self._used else b""
