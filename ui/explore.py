"""The main page: the overview until something is in focus, and then its answer, trees and evidence."""

from __future__ import annotations

from dataclasses import dataclass

import streamlit as st

from lineage_core import services
from lineage_core.graph import Grain, Node, column_catalog
from lineage_core.model import Direction, NameLookupError, Notice, Proof
from lineage_core.model.wording import counted
from lineage_core.services import View
from lineage_core.store import Store
from ui import address, evidence, labels, overview
from ui.downloads import download_menu
from ui.lineage_tree import render_tree
from ui.markup import literal
from ui.notices import notice_table
from ui.search import search_box
from ui.tree_controls import digest
from ui.workspace import current_workspace, version_of

_ANSWER_NODES = 1_000
"""Past this the sentence says "at least", so that a first look costs little on any store."""
_MOST_COLUMN_PILLS = 300


@dataclass(frozen=True)
class _Summary:
    sentence: str
    gaps: list[Notice]
    queries: list[Proof]
    left_out: int


def as_page() -> st.Page:
    return st.Page(_page, title="Explore", icon=":material/account_tree:", default=True)


def _page() -> None:
    search_box()
    with current_workspace().open() as store:
        if not address.focus():
            overview.show(store)
            return
        try:
            start = services.find(store, address.focus())
        except NameLookupError as error:
            _offer_candidates(error)
            return
        _show(store, start)


def _offer_candidates(error: NameLookupError) -> None:
    st.warning(literal(str(error)), icon=":material/search_off:")
    with st.container(key="list-candidates", gap=None):
        for name in dict.fromkeys(error.candidates[:30]):
            st.button(literal(name), f"candidate-{name}", on_click=address.go_to, args=(name,), type="tertiary")


@st.cache_data(max_entries=256, show_spinner=False)
def _summary(_store: Store, _start: Node, _view: View, direction: Direction, key: str) -> _Summary:
    found = services.answer(_store, _start, direction, _view, max_nodes=_ANSWER_NODES)
    return _Summary(found.sentence, found.gaps, found.queries, len(found.left_out))


def _show(store: Store, start: Node) -> None:
    view = address.view()
    head = st.container(gap="xsmall")
    tabs = st.tabs([direction.title() for direction in Direction], key=address.TAB, bind="query-params")
    tab, direction = next((tab, side) for tab, side in zip(tabs, Direction, strict=True) if tab.open)
    summary = _summary(store, start, view, direction, digest(version_of(store), start.address, view))
    with head:
        with st.container(key="answer"):
            st.markdown(f"{labels.icon(start)} {literal(start.label)} {_sentence(summary)}")
        _columns(store, start)
    with tab:
        left, right = st.columns([5, 6], gap="medium")
        with left, st.container(gap="xsmall"):
            _options(store, start, direction, view, summary)
            selected = render_tree(store, start, direction, view)
        with right, st.container(key="evidence", gap="xsmall"):
            if selected:
                evidence.show_hop(store, selected, direction)
            else:
                _own_evidence(store, start, view)
        _footnotes(store, summary)


def _sentence(summary: _Summary) -> str:
    """Its kinds of asset may come from an imported file."""
    plain = all(character.isalnum() or character in " ,;:" for character in summary.sentence)
    return f"{summary.sentence}." if plain else literal(summary.sentence)


def _columns(store: Store, start: Node) -> None:
    columns = {store.fold(each.name): each.name for each in column_catalog(store, start.asset)}
    if not columns:
        return
    key, table = f"column-{digest(start.asset.id)}", ""
    st.session_state[key] = start.column_key if start.column_key in columns or not start.column else None

    def go() -> None:
        chosen = st.session_state[key]
        address.go_to(f"{start.asset.id}.{columns[chosen]}" if chosen else start.asset.id)

    def name(option: str) -> str:
        return literal(columns[option], 60) if option else "Whole table"

    with st.container(key="columns"):
        if len(columns) > _MOST_COLUMN_PILLS:
            st.selectbox(
                f"{len(columns):,} columns",
                [table, *columns],
                None,
                lambda k: columns.get(k, name(k)),
                key,
                on_change=go,
            )
        else:
            options = [table, *columns]
            st.pills(
                "Columns", options, format_func=name, key=key, on_change=go, size="small", label_visibility="collapsed"
            )


def _options(store: Store, start: Node, direction: Direction, view: View, summary: _Summary) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        if start.grain is not Grain.TABLE:
            hidden = f" ({summary.left_out:,})" if summary.left_out else ""
            st.toggle(f"Row effects{hidden}", key=address.ROW_EFFECTS, bind="query-params", help=_ROW_EFFECTS)
            st.toggle("Scopes", key=address.SCOPES, bind="query-params", help=_SCOPES)
        st.toggle("Skip temporary", key=address.SIMPLIFIED, bind="query-params", help=_SIMPLIFIED)
        download_menu(store, start, direction, view)
        if view.follow_writers and start.grain is not Grain.TABLE:
            st.button("Stop at several writers again", on_click=address.stop_following, type="tertiary")


_ROW_EFFECTS = "Also show the columns that only filter, join, group or sort, or that are only named."
_SCOPES = "Show each CTE, subquery and assignment as a step of its own."
_SIMPLIFIED = "Fold temporary tables and variables into the hops that pass through them."


def _own_evidence(store: Store, start: Node, view: View) -> None:
    if start.grain is Grain.TABLE:
        writes = sorted(store.operations.writing(start.asset), key=lambda write: write[0] in ("drop", "clear"))
        proofs = list(dict.fromkeys(proof for _, proof in writes))
    else:
        proofs = view.columns(store).definitions(start)
    if proofs:
        st.markdown(f"Where **{literal(start.label)}** is written :gray[· open a row for the proof of that hop]")
        evidence.show_proofs(store, proofs)
    else:
        st.info("Open a row to see the lines that prove it.", icon=":material/code:")


def _footnotes(store: Store, summary: _Summary) -> None:
    if summary.queries:
        title = f"Read by {counted(len(summary.queries), 'query', 'queries')}, which write no table"
        if (box := st.expander(title, key="queries", icon=":material/visibility:", on_change="rerun")).open:
            with box:
                for each in store.evidence(summary.queries[:20]):
                    st.caption(f"{literal(each.file)}, {labels.lines_of(each)}")
                    st.code(store.snippet(each), "sql")
    if summary.gaps:
        title = f"{counted(len(summary.gaps), 'gap')} could change this answer"
        if (box := st.expander(title, key="gaps", icon=":material/warning:", on_change="rerun")).open:
            with box:
                notice_table(store, summary.gaps, "gap-table")
