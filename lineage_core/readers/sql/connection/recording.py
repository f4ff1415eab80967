"""Notes what the parsing and lowering of one statement ask of the session, so that it can be asked again later.

Those two steps have no other input than the statement and the session. So if another session gives the same answers
to the same calls, the statement has the same facts there. Making the calls also changes that session as the
statement would have, since `create` and `drop` are among them.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from typing import Any, cast

import msgspec

from lineage_core.model.record import Record
from lineage_core.readers.sql.session import SqlSession

_STEADY = frozenset({"variable", "variables.has_any", "has_routine", "is_noted"})
"""The methods whose answers no statement changes while it is lowered. A "no" from one is recorded only once."""

_CALLS = _STEADY | {
    *("table", "create", "drop", "file", "path_for_routines"),
    *("temporaries.in_temporary_schema", "variables.get", "variables.fields"),
}
"""The methods whose calls are recorded. Their arguments must be plain values."""

_SETTLED = frozenset(
    {
        *("grammar", "dialect", "fold", "evolves_schemas", "spellings.quoted", "spellings.operation"),
        "variables.hidden_by_columns",
    }
)
"""The attributes that depend on nothing but `settled_state`."""

_PARTS = frozenset({"spellings", "temporaries", "variables"})


class SessionCall(Record, frozen=True):
    """One call of a method of the session, with its encoded answer."""

    method: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    answer: bytes


def settled_state(session: SqlSession) -> object:
    """What a statement may know of its session without a call. None of it changes while the statement is lowered."""
    spellings = session.spellings
    letter_case = spellings.columns, sorted(spellings.quoted), session.fold("A")
    return session.dialect.name, letter_case, session.evolves_schemas, session.variables.hidden_by_columns


class SessionRecorder:
    """Stands between one statement and its session."""

    def __init__(self, session: SqlSession) -> None:
        self._session = session
        self.calls: list[SessionCall] = []
        self.is_complete = True
        """False once the statement has used the session in a way that is not recorded."""
        self._answered: deque[object] = deque()
        self._denials: dict[tuple[str, tuple[object, ...]], object] = {}

    def repeat(self, calls: Sequence[SessionCall]) -> bool:
        """Make an earlier reading's calls, up to the first that gets another answer. Says whether none did.

        If one did, the statement is lowered anew. It then starts with these same calls, and is given the answers that
        they got here, so that the session is not changed twice.
        """
        for call in calls:
            answer = attrgetter(call.method)(self._session)(*call.arguments, **call.keywords)
            self._answered.append(answer)
            if _encoded(answer) != call.answer:
                return False
        return True

    def stand_in(self) -> SqlSession:
        """What the statement is to use in place of the session."""
        return cast("SqlSession", _StandIn(self, ""))

    def attribute(self, name: str) -> object:
        """What the stand-in has under a dotted name."""
        if name in _PARTS:
            return _StandIn(self, f"{name}.")
        if name in _CALLS:
            return partial(self._call, name)
        if name not in _SETTLED:
            self.is_complete = False
        return attrgetter(name)(self._session)

    def _call(self, method: str, *arguments: object, **keywords: object) -> object:
        # A list is copied, since the caller may go on to change it.
        given = tuple(tuple(argument) if isinstance(argument, list) else argument for argument in arguments)
        if (method, given) in self._denials:
            return self._denials[method, given]
        if self._answered:
            answer = self._answered.popleft()
        else:
            answer = attrgetter(method)(self._session)(*arguments, **keywords)
        if method in _STEADY and answer in (None, False):
            self._denials[method, given] = answer
        encoded = _encoded(answer)
        if encoded is None:
            self.is_complete = False
        else:
            self.calls.append(SessionCall(method, given, keywords, encoded))
        return answer


class _StandIn:
    """The session, or one of its parts."""

    _recorder: SessionRecorder
    _prefix: str

    def __init__(self, recorder: SessionRecorder, prefix: str) -> None:
        vars(self).update(_recorder=recorder, _prefix=prefix)

    def __getattr__(self, name: str) -> object:
        dotted = self._prefix + name
        value = self._recorder.attribute(dotted)
        if self._recorder.is_complete:
            vars(self)[name] = value
        return value

    def __setattr__(self, name: str, value: object) -> None:
        raise NotImplementedError(f"Lowering may change the session only through its methods, not by setting {name}.")


def _encoded(answer: object) -> bytes | None:
    """None for what is no plain data, such as a variable's SQL."""
    try:
        return msgspec.msgpack.encode(answer)
    except (TypeError, UnicodeError):
        return None
