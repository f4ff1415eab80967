"""The Verify page: whether the lines that an audit report quoted still stand."""

from __future__ import annotations

import streamlit as st

from lineage_core import services
from lineage_core.model.text import decode
from ui.markup import literal
from ui.workspace import current_workspace, title_of


def as_page() -> st.Page:
    return st.Page(_page, title="Verify", icon=":material/verified:", url_path="verify")


def _page() -> None:
    workspace = current_workspace()
    st.header("Verify an audit report")
    held = "as the store holds them" if workspace.read_only else "as they are on disk now"
    st.markdown(f"Checks each line that a report quotes against the files of {title_of(workspace)}, {held}.")
    hint = "A report from **Audit report** on the Explore page, or from `lineage report`"
    if not (report := st.file_uploader(hint, type=["html", "htm"])):
        return
    with st.spinner("Checking…"):
        found = services.verify(decode(report.getvalue(), file=report.name).text, workspace, report.name)
    if found.passed and found.edited_files:
        st.info(f"**The quoted lines still stand.** {found.sentence}", icon=":material/info:")
    elif found.passed:
        st.success(f"**The report still stands.** {found.sentence}", icon=":material/verified:")
    else:
        st.error(f"**The report no longer stands.** {found.sentence}", icon=":material/error:")
    if found.edited_files:
        st.caption(f"Edited: {', '.join(map(literal, found.edited_files[:20]))}")
    rows = [
        {
            "Hop": hop.number,
            "Status": str(hop.status),
            "From": hop.source,
            "To": hop.target,
            "Lines": "; ".join(str(quote) for quote in hop.quotes if quote.status is hop.status),
        }
        for hop in found.worst_first
    ]
    st.dataframe(rows, hide_index=True)
