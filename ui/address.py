"""The focus and the view's options live in the address, so that links, reloads and Back work."""

from __future__ import annotations

from collections.abc import Iterable

import streamlit as st

from lineage_core.model import VALUE_EFFECTS, Effect
from lineage_core.services import View
from ui.workspace import UPLOAD

FOCUS, TAB = "focus", "tab"
SIMPLIFIED, SCOPES, ROW_EFFECTS = "simplified", "scopes", "rows"
"""Each is also the key of the switch that is bound to it."""

_WRITER, _ALL_WRITERS, _ROUTE_END = "writer", "*", "to"
_MOVED = "moved"


def focus() -> str:
    return st.query_params.get(FOCUS, "")


def go_to(name: str, tab: str = "") -> None:
    """For a callback. It adds an entry to the browser's history."""
    if tab:
        st.session_state[TAB] = tab
    _move({FOCUS: name})


def route_end() -> str:
    return st.query_params.get(_ROUTE_END, "")


def route_to(name: str) -> None:
    _move({_ROUTE_END: name})


def _move(place: dict[str, str]) -> None:
    upload = {UPLOAD: token} if (token := st.session_state.get(UPLOAD)) else {}
    st.query_params.update(place | upload)
    st.session_state[_MOVED] = True


def rerun_if_moved(*, in_fragment: bool = False) -> None:
    """A click inside a fragment redraws only the fragment, unless it asks for more."""
    if st.session_state.pop(_MOVED, False) and in_fragment:
        st.rerun()


def follow(writers: Iterable[str] = (_ALL_WRITERS,)) -> None:
    st.query_params[_WRITER] = sorted({*st.query_params.get_all(_WRITER), *writers})


def stop_following() -> None:
    st.query_params.pop(_WRITER, None)


def is_on(switch: str) -> bool:
    """Readable before the switch is drawn, when only the address has its value."""
    return bool(st.session_state.get(switch, st.query_params.get(switch) == "true"))


def view() -> View:
    writers = frozenset(st.query_params.get_all(_WRITER))
    effects = frozenset(Effect) if is_on(ROW_EFFECTS) else VALUE_EFFECTS
    return View(is_on(SIMPLIFIED), effects, is_on(SCOPES), _ALL_WRITERS in writers or writers)
