"""The lines of a ledger."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec

from lineage_core.formats.wend.keys import digest_file
from lineage_core.model import InputError
from lineage_core.model.text import lines_of

T = TypeVar("T")

_decode = json.JSONDecoder().decode
_RECORD_START = '{"path":"'
_WRITTEN_START = '{"path": "'
_LONGEST_LINE_CHECKED = 1 << 20


@dataclass(frozen=True, slots=True)
class Record:
    """`operation` made `path` from `inputs`. A digest is None where the file was missing, or was not digested."""

    path: str
    inputs: tuple[tuple[str, str | None], ...] = ()
    operation: str = ""
    bindings: Mapping[str, Any] = field(default_factory=dict)
    tags: Mapping[str, Any] = field(default_factory=dict)
    digest: str | None = None
    time: float = 0.0

    def to_json(self) -> str:
        """The record as one line of a ledger, without the line break."""
        values = self.path, self.inputs, self.operation, dict(self.bindings), dict(self.tags), self.digest, self.time
        return json.dumps(dict(zip(self.__slots__, values, strict=True)), default=str)

    @classmethod
    def from_json(cls, line: str) -> Record:
        """Raises `InputError`, which is a `ValueError`."""
        return cls.from_fields(fields_of(line))

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Record:
        """The record of a line that `checked` has passed. Unknown fields are left out."""
        known = {name: fields[name] for name in cls.__slots__[2:] if fields.get(name) is not None}
        return cls(fields["path"], tuple(map(tuple, fields["inputs"])), **known)

    def changed_inputs(self, locate: Callable[[str], Path] = Path) -> list[str]:
        """Those that are gone, or no longer have their digest. `locate` says where a recorded path is now."""
        return [path for path, digest in self.inputs if _has_changed(locate(path), digest)]


def _has_changed(path: Path, digest: str | None) -> bool:
    try:
        if digest is None:
            return not path.exists()
        algorithm = digest.partition(":")[0]
        hashlib.new(algorithm)
        return not path.is_file() or digest_file(path, algorithm) != digest
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"It cannot be checked against its digest ({error}).", str(path)) from None


def fields_of(line: str) -> dict[str, Any]:
    """A line's object, checked."""
    try:
        fields = _decode(line)
    except (ValueError, RecursionError):
        raise InputError("The line is not valid JSON.") from None
    return checked(fields)


def checked(fields: Any) -> dict[str, Any]:
    """A line's JSON value if it has the shape of a record; otherwise `InputError`."""
    if type(fields) is not dict or type(fields.get("path")) is not str or type(fields.get("inputs")) is not list:
        raise InputError("The line is no record: it needs a `path` and a list of `inputs`.")
    for pair in fields["inputs"]:
        if type(pair) is not list or len(pair) != 2 or type(pair[0]) is not str or type(pair[1]) not in _DIGESTS:
            raise InputError("An input is not a pair of a path and a digest.")
    if type(fields.get("digest")) not in _DIGESTS:
        raise InputError("The record's digest is not text.")
    return fields


_DIGESTS = (str, type(None))


def starts_as_a_ledger(file: BinaryIO) -> bool:
    """Whether only blank and torn lines come before its first record, or its end. It reads no further than that."""
    while raw := file.readline(_LONGEST_LINE_CHECKED):
        line = raw.decode("utf-8-sig", errors="replace")
        try:
            checked(_decode(line))
        except InputError:
            return False
        except (ValueError, RecursionError):
            if not _RECORD_START.startswith("".join(line[:100].split())[: len(_RECORD_START)]):
                return False
            if len(raw) < _LONGEST_LINE_CHECKED or line.isspace():
                continue
        return True
    return True


class Links(msgspec.Struct, gc=False):
    """The part of a record that lineage needs, which is several times quicker to decode than the whole."""

    path: str
    inputs: tuple[tuple[str, str | None], ...]
    digest: str | None = None


_decode_links = msgspec.json.Decoder(Links).decode


def links_of(line: str) -> Links:
    """Only the path, inputs and digest of a line, which is much quicker than a whole record."""
    try:
        return _decode_links(line)
    except (msgspec.DecodeError, RecursionError):
        # Damage, or what only Python writes: NaN, or half of a surrogate pair.
        record = Record.from_json(line)
        return Links(record.path, record.inputs, record.digest)


def read_lines(text: str, damaged: list[InputError], file: str = "") -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record's line number and fields. Raises `InputError` if the text is no ledger at all."""
    return _decoded_lines(lines_of(text), fields_of, damaged, file)


def read_links(lines: Iterable[str], damaged: list[InputError]) -> Iterator[tuple[int, Links]]:
    """As `read_lines`, for lines that have their line feeds."""
    return _decoded_lines(lines, links_of, damaged, "")


def _decoded_lines(
    lines: Iterable[str], decode: Callable[[str], T], damaged: list[InputError], file: str
) -> Iterator[tuple[int, T]]:
    found, start = False, ""
    for number, line in enumerate(lines, 1):
        if not found and len(start) < len(_WRITTEN_START):
            start = (start + line).lstrip()[: len(_WRITTEN_START)]
        content = line.lstrip("\x1a\ufeff")  # Where two ledgers were joined.
        if not content or content.isspace():
            continue
        try:
            yield number, decode(content)
            found = True
        except InputError as error:
            cause = error.cause if line.endswith("\n") else "The last line is torn, as by a write that was cut off."
            damaged.append(InputError(cause, file, number))
    # A first write can be torn too.
    if damaged and not found and not _WRITTEN_START.startswith(start.rstrip()):
        raise InputError("This is not a wend ledger: none of its lines is a record.", file, damaged[0].line)
