"""Diagnostics as a table, with the lines of the one that is picked."""

from __future__ import annotations

from collections.abc import Sequence

import streamlit as st

from lineage_core.model import Notice
from lineage_core.store import Store
from ui.evidence import show_notice
from ui.tree_controls import digest


def notice_table(store: Store, notices: Sequence[Notice], key: str) -> None:
    rows = [
        {"Severity": str(n.severity), "File": n.file, "Line": n.start_line, "Message": n.message, "Code": n.code}
        for n in notices
    ]
    picked = st.dataframe(
        rows,
        key=f"{key}-{digest(len(notices), notices[:1])}",
        height=min(36 + 35 * len(rows), 250),
        hide_index=True,
        on_select="rerun",
        selection_mode="single-row-required",
    )
    show_notice(store, notices[next(iter(picked.selection.rows), 0)])
