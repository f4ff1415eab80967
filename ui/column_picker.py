"""The columns of the table in focus, each a click away."""

from __future__ import annotations

import streamlit as st

from lineage_core.graph import Node, column_catalog
from lineage_core.store import Store
from ui import address
from ui.markup import literal
from ui.tree_controls import digest

_MOST_PILLS = 300
_WHOLE_TABLE = ""


def column_picker(store: Store, start: Node) -> None:
    columns = {store.fold(each.name): each.name for each in column_catalog(store, start.asset)}
    if not columns:
        return
    key, options = f"column-{digest(start.asset.id)}", [_WHOLE_TABLE, *columns]
    st.session_state[key] = start.column_key if start.column_key in columns or not start.column else None

    def go() -> None:
        chosen = st.session_state[key]
        address.go_to(f"{start.asset.id}.{columns[chosen]}" if chosen else start.asset.id)

    def name(option: str) -> str:
        return literal(columns[option], 60) if option else "Whole table"

    with st.container(key="columns"):
        if len(columns) > _MOST_PILLS:
            title = f"{len(columns):,} columns"
            st.selectbox(title, options, None, lambda option: columns.get(option, name(option)), key, on_change=go)
        else:
            st.pills(
                "Columns", options, format_func=name, key=key, on_change=go, size="small", label_visibility="collapsed"
            )
