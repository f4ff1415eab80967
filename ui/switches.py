"""The switches that shape a view. Each is bound to the address."""

from __future__ import annotations

import streamlit as st

from ui import address


def row_effects(hidden: int = 0) -> None:
    meaning = "Also show the columns that only filter, join, group or sort, or that are only named."
    label = "Row effects" + f" ({hidden:,})" * bool(hidden)
    st.toggle(label, key=address.ROW_EFFECTS, bind="query-params", help=meaning)


def scopes() -> None:
    meaning = "Show each CTE, subquery and assignment as a step of its own."
    st.toggle("Scopes", key=address.SCOPES, bind="query-params", help=meaning)


def skip_temporary() -> None:
    meaning = "Fold temporary tables and variables into the hops that pass through them."
    st.toggle("Skip temporary", key=address.SIMPLIFIED, bind="query-params", help=meaning)
