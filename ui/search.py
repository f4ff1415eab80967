"""Search as you type, and lists of names that open on a click."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import streamlit as st

from lineage_core import services
from lineage_core.graph import Node
from ui import address, labels
from ui.markup import literal
from ui.workspace import current_workspace

_RESULTS = 12


@st.fragment
def search_box(
    key: str = "search", hint: str = "Search tables, columns and files", pick: Callable[[str], None] = address.go_to
) -> None:
    """`pick` gets the address of the result that is clicked."""
    address.rerun_if_moved(in_fragment=True)
    text = st.text_input(hint, key=key, type="search", live="200ms", placeholder=hint, label_visibility="collapsed")
    if not text or not text.strip():
        return

    def clear_and_pick(name: str) -> None:
        st.session_state[key] = ""
        pick(name)

    with current_workspace().open() as store:
        found = services.search(store, text, _RESULTS + 1)
    with st.container(border=True, gap="xxsmall"):
        name_list(f"{key}-results", [(node, labels.kind_note(node)) for node in found[:_RESULTS]], clear_and_pick)
        if len(found) > _RESULTS:
            st.caption("There are more. Type more of the name, or a table and a column.")
        elif not found:
            st.caption(f"No name holds {literal(text)}.")


def name_list(key: str, items: Iterable[tuple[Node, str]], pick: Callable[[str], None] = address.go_to) -> None:
    """Each item is a node, and a remark in Markdown."""
    with st.container(key=f"list-{key}", gap=None):
        for number, (node, remark) in enumerate(items):
            label, icon = literal(node.label) + f" &nbsp; :gray[{remark}]" * bool(remark), labels.icon(node)
            st.button(label, f"{key}-{number}", on_click=pick, args=(node.address,), type="tertiary", icon=icon)
