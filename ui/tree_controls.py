"""All that a session remembers of a tree: which rows are open, which page each shows, and which is selected."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from typing import TypedDict

import streamlit as st

_TREES_REMEMBERED = 20


class _Remembered(TypedDict):
    open: set[str]
    offsets: dict[str, int]
    selected: str


def digest(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(errors="replace"), digest_size=8).hexdigest()


class TreeControls:
    """Streamlit forgets a widget that is not drawn, so what was open under a closed parent is kept here."""

    def __init__(self, tree: str) -> None:
        trees: dict[str, _Remembered] = st.session_state.setdefault("trees", {})
        self._state = trees[tree] = trees.pop(tree, _Remembered(open=set(), offsets={}, selected=""))
        for oldest in list(trees)[:-_TREES_REMEMBERED]:
            del trees[oldest]

    @property
    def selected(self) -> str:
        return self._state["selected"]

    def offset(self, row: str) -> int:
        return self._state["offsets"].get(row, 0)

    def widget_key(self, row: str) -> str:
        """Also gives the row's expander its state; `expanded=` would make it a new widget and lose keyboard focus."""
        key = f"row-{st.session_state.setdefault('generation', 0)}-{row}"
        st.session_state[key] = row in self._state["open"]
        return key

    def toggled(self, row: str, key: str) -> None:
        (self._state["open"].add if st.session_state[key] else self._state["open"].discard)(row)
        self.select(row)

    def select(self, row: str) -> None:
        self._state["selected"] = row

    def turn_to(self, row: str, offset: int) -> None:
        self._state["offsets"][row] = offset

    def open_only(self, rows: Iterable[str]) -> None:
        """A new generation of widgets, so that no expander in the browser keeps its old state."""
        self._state["open"], self._state["offsets"] = set(rows), {}
        st.session_state["generation"] = st.session_state.get("generation", 0) + 1
