"""Path reports as downloads."""

from __future__ import annotations

import re
from collections.abc import Callable

import streamlit as st

from lineage_core import services
from lineage_core.graph import Node
from lineage_core.graph.paths import MAX_PATH_DEPTH, MAX_PATHS
from lineage_core.model import Direction
from lineage_core.services import View
from lineage_core.store import Store

_TYPES = {"csv": "text/csv", "json": "application/json"}


def download(store: Store, label: str, name: str, suffix: str, make: Callable[[Store], str]) -> None:
    """The file is made on a click, on another thread, so `make` gets a connection of its own."""
    path = store.path

    def content() -> bytes:
        with Store(path) as opened:
            # Without the mark, Excel reads a CSV in the system's code page.
            return make(opened).encode("utf-8-sig" if suffix == "csv" else "utf-8")

    stem = re.sub(r"[^\w.-]+", "_", name).strip("._")[-120:]
    mime = _TYPES.get(suffix, "text/plain")
    st.download_button(label, content, f"{stem}.{suffix}", mime, on_click="ignore", icon=":material/download:")


def download_menu(store: Store, start: Node, direction: Direction, view: View) -> None:
    with st.popover("Download", icon=":material/download:", size="small"):
        st.caption(f"Every {direction} path, with the file, lines and hash of each step.")
        with st.container(horizontal=True):
            most = st.number_input("Most paths", 1, MAX_PATHS, MAX_PATHS, key="max_paths", width=140)
            depth = st.number_input("Most steps", 1, MAX_PATH_DEPTH, MAX_PATH_DEPTH, key="max_depth", width=140)

        def report_as(suffix: str) -> Callable[[Store], str]:
            return lambda opened: services.export_paths(
                services.paths(opened, start, direction, view, max_paths=most, max_depth=depth), suffix
            )

        with st.container(horizontal=True):
            for suffix in ("csv", "json"):
                download(store, f"Paths as {suffix.upper()}", f"{start.label}-{direction}", suffix, report_as(suffix))
