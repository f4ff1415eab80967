"""Search as you type, and lists of names that open on a click."""

from __future__ import annotations

from collections.abc import Iterable

import streamlit as st

from lineage_core import services
from lineage_core.graph import Node
from ui import address, labels
from ui.markup import literal
from ui.workspace import current_workspace

_RESULTS = 12
_TEXT = "search"


@st.fragment
def search_box() -> None:
    address.rerun_if_moved(in_fragment=True)
    text = st.text_input(
        "Search",
        key=_TEXT,
        type="search",
        live="200ms",
        placeholder="Search tables, columns and files",
        label_visibility="collapsed",
    )
    if not text or not text.strip():
        return
    with current_workspace().open() as store:
        found = services.search(store, text, _RESULTS + 1)
    with st.container(border=True, gap="xxsmall"):
        name_list("results", [(node, labels.kind_note(node)) for node in found[:_RESULTS]])
        if len(found) > _RESULTS:
            st.caption("There are more. Type more of the name, or a table and a column.")
        elif not found:
            st.caption(f"No name holds {literal(text)}.")


def name_list(key: str, items: Iterable[tuple[Node, str]], tab: str = "") -> None:
    """Each item is a node, and a remark in Markdown."""
    with st.container(key=f"list-{key}", gap=None):
        for number, (node, remark) in enumerate(items):
            label, icon = f"{literal(node.label)} &nbsp; :gray[{remark}]", labels.icon(node)
            st.button(label, f"{key}-{number}", on_click=_open, args=(node.address, tab), type="tertiary", icon=icon)


def _open(name: str, tab: str) -> None:
    if tab:
        st.session_state[address.TAB] = tab
    st.session_state[_TEXT] = ""
    address.go_to(name)
