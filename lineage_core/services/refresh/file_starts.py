"""The start of a file, for the cases in which its name does not tell which reader takes it."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping

from lineage_core.model.text import decode_start, encoding_of_start
from lineage_core.readers import READERS, Entry, Reader, reader_for, reader_named
from lineage_core.services.refresh.stamps import stamp_of
from lineage_core.services.refresh.unread.kinds import Kind, kind_of

_HEAD_BYTES = 65_536


class FileStart:
    """The start of a file, which is read at most once, and not at all if the last inventory's verdict holds."""

    def __init__(self, entry: Entry, formats: Mapping[str, tuple[str, str]]) -> None:
        self._entry, self._formats = entry, formats
        self._text: str | None = None
        self.stamp = ""
        self.encoding = ""
        """Known if the start was read, and is the whole file."""

    def text(self) -> str:
        if self._text is None:
            self._text = self._decoded()
        return self._text

    def _decoded(self) -> str:
        try:
            with open(self._entry.file, "rb") as file:  # noqa: PTH123 - this runs for every new file
                data = file.read(_HEAD_BYTES)
        except OSError:
            return ""
        # A crash can leave a run of zeros in a log. It is still a log, and its reader must report the damage.
        start = data.partition(b"\0\0\0")[0]
        encoding = encoding_of_start(start)
        if encoding and len(data) == len(start) < _HEAD_BYTES:
            self.encoding = encoding
        return decode_start(start, encoding) if encoding else ""

    def known_format(self) -> str | None:
        """The format that the last inventory gave the file, or None if it is new or has changed."""
        self.stamp = self.stamp or stamp_of(self._entry.file)[0]
        stamp, file_format = self._formats.get(self._entry.label, ("", ""))
        return file_format if stamp and stamp == self.stamp else None


def reader_by_name_and_start(path: str, start: FileStart) -> Reader | None:
    """The file is opened only if its name is not enough, and never if it may hold credentials."""
    name = posixpath.basename(path)
    reader = reader_for(name, str)
    if reader is None and _may_have_signature(name) and kind_of(path) not in (Kind.SECRETS, Kind.REPORT):
        known = start.known_format()
        return reader_for(name, start.text) if known is None else reader_named(known)
    return reader


def _may_have_signature(name: str) -> bool:
    return any(reader.signature and name.lower().endswith(reader.suffixes) for reader in READERS.values())
