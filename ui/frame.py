"""What surrounds every page: the style, the logo, the state of the refresh, and failures as sentences."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from lineage_core.model import LineageError
from ui import address, refresh
from ui.markup import literal_lines
from ui.workspace import current_workspace

ASSETS = Path(__file__).with_name("assets")


def run(page: Callable[[], None]) -> None:
    st.html(ASSETS / "page.css")
    st.logo(ASSETS / "logo.svg", size="large")
    address.rerun_if_moved()
    try:
        if refresh.has_facts(current_workspace()):
            page()
    except LineageError as error:
        st.error(literal_lines(str(error)), icon=":material/error:")
