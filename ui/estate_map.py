"""The overview's map. A click on an area goes into it, and one on a table opens its tree."""

from __future__ import annotations

from dataclasses import dataclass

import streamlit as st

from lineage_core.model import Notice
from lineage_core.model.wording import counted
from lineage_core.reports.picture.map_content import AreaMap
from lineage_core.reports.picture.map_svg import DrawnMap, draw_map
from lineage_core.services.questions import maps
from lineage_core.store import Store
from ui import address
from ui.component import component
from ui.keys import digest
from ui.markup import literal
from ui.notices import notice_table
from ui.workspace import version_of

_GAPS_LISTED = 100


@dataclass(frozen=True)
class _Shown:
    content: AreaMap
    drawn: DrawnMap
    gaps: list[Notice]


# A resource, since it is never changed and a copy for each click would be dear.
@st.cache_resource(max_entries=2, show_spinner="Drawing the map…")
def _estate(_store: Store, version: object) -> maps.Estate:
    return maps.survey(_store)


@st.cache_data(max_entries=64, show_spinner=False)
def _shown(_store: Store, _estate: maps.Estate, version: object, key: str) -> _Shown:
    area = _estate.areas[key]
    content = maps.area_map(_store, _estate, area)
    gaps = maps.gaps_in(_store, _estate, area)[:_GAPS_LISTED] if key else []
    return _Shown(content, draw_map(content), gaps)


def show(store: Store) -> maps.Area:
    """Returns the area that is shown."""
    version, wanted = version_of(store), address.current().area.casefold()
    estate = _estate(store, version)
    if wanted not in estate.areas:
        st.warning(f"The map has no area {literal(wanted)}, so this is all of it.", icon=":material/search_off:")
    area = estate.areas.get(wanted, estate.areas[""])
    if not area.size:
        return area
    shown = _shown(store, estate, version, area.key)
    with st.container(gap="xsmall"):
        if area.key:
            _trail(area)
        _draw(shown, digest(version, area.key))
        st.caption(_legend(shown))
    if shown.gaps:
        with st.container(gap="xsmall"):
            st.subheader("Gaps that name assets here")
            notice_table(store, shown.gaps, "area-gaps", brief=True)
            st.caption("Each opens at its line. **Sources** lists every gap, and a table's tree those that bear on it.")
    return area


def _trail(area: maps.Area) -> None:
    with st.container(key="list-trail", horizontal=True, vertical_alignment="center", gap="xsmall"):
        for number, above in enumerate(area.trail[:-1]):
            label = literal(above.name, 60) if above.key else "Whole workspace"
            go = {"area": above.key}
            st.button(
                f":primary[{label}] &nbsp;/", f"trail-{number}", on_click=address.change, kwargs=go, type="tertiary"
            )
        st.markdown(f"**{literal(area.name, 60)}** :gray[{counted(area.size, 'asset')}]", width="content")


def _draw(shown: _Shown, signature: str) -> None:
    # Each map has a key of its own, so a late click on one is never taken for a click on the next.
    key = f"map-{signature}"
    boxes = {str(number): box for number, box in enumerate(shown.content.boxes)}

    def open_box() -> None:
        box = boxes.get(st.session_state[key].node)
        if box and box.asset:
            address.go_to(box.asset.id, "Upstream" if box.asset.sources else "Downstream")
        elif box and box.area is not None:
            address.change(area=box.area)

    data = {"svg": shown.drawn.svg, "signature": signature, "whole": True}
    component("picture_view")(data=data, key=key, on_node_change=open_box)


def _legend(shown: _Shown) -> str:
    content = shown.content
    has_areas = any(box.area is not None for box in content.boxes)
    said = ["Click an area to go in, or a table for its tree." if has_areas else "Click a name for its tree."]
    if any(not content.boxes[flow.target].asset for flow in content.flows):
        said.append("An arrow's number is how many assets it feeds, directly or through temporary ones.")
    if len({end for flow in content.flows for end in (flow.source, flow.target)}) < len(content.boxes):
        said.append("A box with no arrow may still feed queries and temporary tables.")
    if shown.drawn.hidden_flows:
        said.append(f"Point at a box for all its flows: **{shown.drawn.hidden_flows:,} more** are not drawn.")
    if any(box.gaps for box in content.boxes):
        said.append(":red[**?**] marks assets with a gap.")
    if content.loose_gaps:
        said.append(f"{counted(content.loose_gaps, 'gap')} could hide a flow even where there is no :red[**?**].")
    return " ".join(said)
