"""Compressing the values that a store keeps. Facts repeat their names, calls and texts, so they shrink a great deal."""

from __future__ import annotations

import msgspec
import zstandard

_SMALLEST_PACKED = 300
"""A shorter value would save few bytes, and there may be millions of them."""
_LARGEST_VALUE = 1 << 32
_HIGHEST_RATIO = 32_768
"""No value is so large, and no frame grows so much: a block has at least 4 bytes, and gives at most 128 KiB."""
_LARGEST_PACKED_WELL = 8_000_000
"""A longer value is usually a ledger's. The quickest level packs digests as tightly, and far sooner."""


def compressed(data: bytes) -> bytes:
    """Any bytes as one Zstandard frame. Without its checksum, one wrong bit could change many names unnoticed."""
    level = 3 if len(data) <= _LARGEST_PACKED_WELL else 1
    frame = zstandard.ZstdCompressor(level, write_checksum=True).compress(data)
    return bytes(memoryview(frame))  # The original keeps all the memory that the frame could have needed.


def decompressed(frame: bytes) -> bytes:
    """The bytes in a frame. Damage raises the same error as in a value that is not compressed."""
    try:
        if zstandard.frame_content_size(frame) > min(_LARGEST_VALUE, _HIGHEST_RATIO * len(frame)):
            raise msgspec.DecodeError("a compressed value has an impossible size")
        return zstandard.decompress(frame)
    except zstandard.ZstdError as error:
        raise msgspec.DecodeError(str(error)) from error


def packed(record: bytes) -> bytes:
    """An encoded record as it is stored, which is compressed if it is long.

    >>> record = msgspec.msgpack.encode(["amount"] * 1000)
    >>> len(packed(record)) < 50, unpacked(packed(record)) == record
    (True, True)
    """
    return record if len(record) < _SMALLEST_PACKED else compressed(record)


def unpacked(stored: bytes) -> bytes:
    """An encoded record as it was. It is an array, and no array starts as a frame does."""
    return decompressed(stored) if stored.startswith(zstandard.FRAME_HEADER) else stored
