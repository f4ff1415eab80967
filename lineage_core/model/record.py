"""The base of every value that is cached, stored or sent between processes."""

import msgspec


class Record(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Immutable, and encoded by position: a new field goes last, with a default, so that stored values still decode."""
