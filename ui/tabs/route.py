"""Route: how the focus reaches something else, or is reached by it."""

from __future__ import annotations

import streamlit as st

from lineage_core import services
from lineage_core.graph import Node, Step
from lineage_core.model import Direction, NameLookupError
from lineage_core.model.wording import counted
from lineage_core.services import View
from lineage_core.services.routing import RouteAnswer
from lineage_core.store import Store
from ui import address, bounds, evidence, footnotes, labels, switches
from ui.markup import literal
from ui.search import name_list, search_box
from ui.workspace import question

_SUGGESTED, _LOOKED_AT = 6, 200


@st.cache_data(max_entries=32, show_spinner=False)
def _routes(_store: Store, _start: Node, _end: Node, _view: View, key: str) -> RouteAnswer:
    return services.route(_store, _start, _end, _view, max_nodes=bounds.ROUTE_NODES)


@st.cache_data(max_entries=32, show_spinner=False)
def _farthest(_store: Store, _start: Node, direction: Direction, key: str) -> list[tuple[Node, str]]:
    found = services.answer(_store, _start, direction, View(follow_writers=True), max_nodes=_LOOKED_AT).results
    ends = [each for each in reversed(found) if each.node.grain is _start.grain and not each.node.scope]
    return [(each.node, f"{counted(each.distance, 'step')} {direction}") for each in ends[:_SUGGESTED]]


def show(store: Store, start: Node) -> str:
    left, right = st.columns([5, 6], gap="medium")
    with left:
        search_box("route", "Search for the other end", address.route_to)
        if not (end := _other_end(store)):
            for direction in Direction:
                name_list(direction, _farthest(store, start, direction, question(store, start)), address.route_to)
            return labels.answer_about(start, "is one end of the route: choose the other")
        view = View(address.is_on(address.SIMPLIFIED), scopes=address.is_on(address.SCOPES))
        key = question(store, start, end.address, view)
        found = _routes(store, start, end, view, key)
        with st.container(horizontal=True, vertical_alignment="center", gap="small"):
            if start.column or end.column:
                switches.scopes()
            switches.skip_temporary()
        step = _choose_step(found, key) if found.routes else None
    if step:
        with right, st.container(key="evidence", gap="xsmall"):
            evidence.show_step(store, step, Direction.UPSTREAM)
    footnotes.show_gaps(store, found.gaps)
    return f"{found.sentence(literal)}."


def _other_end(store: Store) -> Node | None:
    try:
        return services.find(store, address.route_end()) if address.route_end() else None
    except NameLookupError as error:
        st.warning(literal(str(error)), icon=":material/search_off:")
        return None


def _choose_step(found: RouteAnswer, key: str) -> Step:
    def title(number: int) -> str:
        return f"{number + 1}: {counted(len(found.routes[number]), 'step')}"

    def label(place: int) -> str:
        return "&ensp;".join([f"→ {literal(steps[place].target.label, 120)}", *labels.hop_badges(steps[place].hop)])

    routes = range(len(found.routes))
    chosen = st.pills("Routes", routes, default=0, required=True, format_func=title, key=f"route-{key}", size="small")
    steps = found.routes[chosen]
    with st.container(key="steps"):
        first = f"From {literal(steps[0].source.label, 120)}"
        return steps[st.radio(first, range(len(steps)), format_func=label, key=f"step-{key}-{chosen}")]
