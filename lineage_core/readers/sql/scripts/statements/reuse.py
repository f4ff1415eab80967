"""Parses and lowers a statement, unless it is in an included file and what it gave before still holds."""

from __future__ import annotations

import hashlib
from contextlib import suppress

import msgspec

from lineage_core.model import Diagnostic, Operation
from lineage_core.model.record import Record
from lineage_core.readers.mapped_text import FileOrigin, MappedText
from lineage_core.readers.sql.connection.recording import SessionCall, SessionRecorder, settled_state
from lineage_core.readers.sql.lowering import lower
from lineage_core.readers.sql.scripts.constant_names import with_constant_names
from lineage_core.readers.sql.scripts.remote_queries import may_send_queries
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.text.sql_text import SqlText

SHORTEST_KEPT = 200
"""In characters. A shorter statement is lowered about as quickly as it is looked up."""

_Facts = tuple[list[Operation], list[Diagnostic]]


class _Lowered(Record, frozen=True):
    calls: list[SessionCall]
    facts: _Facts


_LOWERED = msgspec.msgpack.Decoder(_Lowered)


def lowered(script: Script, statement: SqlText, code: SqlText) -> _Facts:
    """What a statement does, and its gaps. `code` is the part or the rewording of it that the parser is to see."""
    cache, session = script.statement_cache, script.session
    digest = _digest(script, statement, code) if cache else None
    if cache is None or digest is None:
        return _lowered_anew(script, statement, code)
    key = cache.next_key(digest)
    if cache.is_left_to_others(key):
        return [], []
    recorder, earlier = SessionRecorder(session), _decoded(cache.get(key))
    if earlier and recorder.repeat(earlier.calls):
        return earlier.facts
    script.session = recorder.stand_in()
    try:
        facts = _lowered_anew(script, statement, code)
    finally:
        script.session = session
    if recorder.is_complete:
        with suppress(UnicodeError, OverflowError):  # Such values are only mended once the whole program is stored.
            cache.put(key, msgspec.msgpack.encode(_Lowered(recorder.calls, facts)))
    return facts


def _lowered_anew(script: Script, statement: SqlText, code: SqlText) -> _Facts:
    tree, segments = script.parse(code, statement)
    return lower(tree, script.session, segments)


def _decoded(value: bytes | None) -> _Lowered | None:
    if value is not None:
        with suppress(msgspec.DecodeError):
            return _LOWERED.decode(value)
    return None


def _digest(script: Script, statement: SqlText, code: SqlText) -> str | None:
    """Of all that the facts depend on, but for the session's answers. None for a statement that is not kept."""
    # A remote query is read in a session of its own, which is not recorded.
    if len(code.text) < SHORTEST_KEPT or not statement.span.via or may_send_queries(code):
        return None
    code = with_constant_names(code, script.session.variables)
    places = _places(code.mapped)
    if places is None:
        return None
    with suppress(UnicodeError):
        inputs = code.text, code.bare, code.mask, places, statement.span, settled_state(script.session)
        return hashlib.sha256(msgspec.msgpack.encode(inputs)).hexdigest()[:32]
    return None


def _places(text: MappedText) -> list[object] | None:
    """What decides the span of any range of a text. None unless it was all written in files or put in their place."""
    pieces = text.pieces
    places: list[object] = [text.shown]
    numbers: dict[int, int] = {}
    for piece in pieces:
        origin = piece.origin
        if origin.via != pieces[0].origin.via or (piece.verbatim and not isinstance(origin, FileOrigin)):
            return None
        # The lines inside a piece are those of the file, whatever the piece is read as.
        written = origin.text.text[piece.start : piece.end] if isinstance(origin, FileOrigin) else ""
        number = numbers.setdefault(id(origin), len(numbers))
        places.append((number, origin.span(piece.start, piece.end), len(piece.text), piece.verbatim, written))
    return places
