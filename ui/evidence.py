"""The proof of a hop: the extracted code, and apart from it the original file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from textwrap import dedent
from typing import Any

import streamlit as st

from lineage_core.graph import Gaps, Grain, Step, TreeNode
from lineage_core.model import Direction, Evidence, Excerpt, Proof
from lineage_core.model.wording import listed
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.notebooks.cells import cells_of
from lineage_core.readers.notebooks.magics import is_sql, is_sql_cell
from lineage_core.readers.ssis.outlines import component_outline
from lineage_core.reports.places import telling_evidence
from lineage_core.store import Store
from ui import address, labels
from ui.file_links import file_link
from ui.keys import digest
from ui.markup import literal
from ui.notices import show_notice
from ui.properties import show_properties
from ui.source_view import language_of, show_original

_MOST_PROOFS = 100
_MOST_PILLS = 6
_NOTICES_SHOWN = 3


def show_hop(store: Store, row: TreeNode, direction: Direction) -> None:
    """The proof of the hop from a tree row's parent to that row. The root has none."""
    if row.hop and row.parent:
        show_step(store, Step.taken(row.parent.node, row.hop, direction), direction)


def show_step(store: Store, step: Step, direction: Direction) -> None:
    """With the gaps that lie beyond it in `direction`."""
    source, target, hop = step.source, step.target, step.hop
    far = source if direction is Direction.UPSTREAM else target
    st.markdown(" ".join([f"**{literal(source.label)}** → **{literal(target.label)}**", *labels.hop_badges(hop)]))
    if hop.through:
        st.caption(f"Through {listed([literal(name) for name in hop.through], 10)}.")
    if hop.certainty:
        st.caption(_why_doubtful(store, step))
    is_column = far.grain is not Grain.TABLE
    notices = [notice for notice in Gaps(store).beyond([far], direction) if not notice.anywhere]
    for number, notice in enumerate(notices[:_NOTICES_SHOWN]):
        show_notice(store, notice, f"hop-gap-{number}")
    show_proofs(store, hop.proofs, telling_evidence(store, hop)[0] if is_column else 0)


def _why_doubtful(store: Store, step: Step) -> str:
    ends = [node for node in (step.source, step.target) if node.grain is Grain.TABLE]
    files = {evidence.file for evidence in store.evidence(step.hop.proofs[:_MOST_PROOFS])}
    for alias in (alias for end in ends for alias in store.assets.aliases(end.asset) if alias.file in files):
        return f"{literal(alias.name)} was taken to mean {literal(alias.asset)}: {alias.reason}."
    return labels.DOUBTS[step.hop.certainty][1]


def show_proofs(store: Store, proofs: Sequence[Proof], default: int = 0) -> None:
    """One at a time. Those of a hop are in the order that data flows."""
    found = store.evidence(proofs[:_MOST_PROOFS])
    places = [f"{number}. {place}" for number, place in enumerate(labels.distinct_places(found), 1)]
    numbers, shown = range(1, len(places) + 1), address.current().place
    if shown not in numbers:
        shown = default + 1 if default < len(places) else 1
    choice = _bound("place", shown, places)
    if len(places) > _MOST_PILLS:
        title = f"{len(proofs):,} places"
        if len(proofs) > _MOST_PROOFS:
            title += f"; the first {_MOST_PROOFS} are listed"
        st.selectbox(title, numbers, format_func=lambda number: places[number - 1], **choice)
    elif len(places) > 1:
        _pills("Places", places, label_visibility="collapsed", **choice)
    show_evidence(store, found[shown - 1])
    if details := store.operations.details(proofs[shown - 1]):
        show_properties(details)


def show_evidence(store: Store, evidence: Evidence) -> None:
    """One place: its extracted code on the left, and the original file on the right."""
    shown = _choose_call(evidence)
    with st.container(key="proof"):
        extracted, original = st.columns([2, 3], gap="xsmall")
    with extracted, st.container(key="snippet", gap="xxsmall"):
        routine = f" in {literal(evidence.routine)}" if evidence.routine else ""
        st.caption(f"**Extracted** from {literal(evidence.kind.replace('_', ' '))}{routine}")
        show_snippet(store, evidence)
        for number, condition in enumerate(evidence.under):
            text = f":gray[Only under] {literal(store.snippet(condition), 200)} ({labels.lines_of(condition)})"
            file_link(store, condition, f"condition-{number}", text)
    with original, st.container(gap="xxsmall"):
        show_original(store, shown, evidence.line if shown is evidence else 0)


def show_snippet(store: Store, excerpt: Excerpt) -> None:
    """Its first line has lost its indent, so the others lose as much of theirs as they share."""
    if outline := _outline(store, excerpt):
        st.code(outline, None, wrap_lines=True)
        return
    first, _, rest = store.snippet(excerpt).partition("\n")
    code = f"{first}\n{dedent(rest)}" if rest[:1].isspace() and _starts_indented(store, excerpt) else f"{first}\n{rest}"
    language = (
        "sql" if _is_in_sql_cell(store, excerpt) or (excerpt.cell and is_sql(code)) else language_of(store, excerpt)
    )
    st.code(code.rstrip("\n"), language, wrap_lines=True)


def _outline(store: Store, excerpt: Excerpt) -> str:
    """An SSIS component is hundreds of lines of XML, which the original beside it shows anyway."""
    if excerpt.text is not None or not excerpt.file.lower().endswith(".dtsx"):
        return ""
    return component_outline(store.originals.masked_part(excerpt, excerpt.start, excerpt.end))


def _is_in_sql_cell(store: Store, excerpt: Excerpt) -> bool:
    cells = cells_of(MappedText.of(store.originals.text(excerpt))) if excerpt.cell else []
    return any(is_sql_cell(cell, "") for cell in cells if cell.number == excerpt.cell)


def _starts_indented(store: Store, excerpt: Excerpt) -> bool:
    return excerpt.start > 0 and store.originals.text(excerpt).text[excerpt.start - 1] != "\n"


def _choose_call(evidence: Evidence) -> Excerpt:
    """Code that was reached through calls or includes can be seen at each of them."""
    if not evidence.via:
        return evidence
    chain = [*(call for _, call in evidence.via), evidence]
    titles = [f"{n}. {labels.short_place(call)} calls {name}" for n, (name, call) in enumerate(evidence.via, 1)]
    titles.append(f"{len(chain)}. {labels.short_place(evidence)}, the code itself")
    shown = address.current().call
    if not 1 <= shown <= len(chain):
        shown = len(chain)
    _pills("Reached through", titles, **_bound("call", shown, titles))
    return chain[shown - 1]


def _pills(label: str, titles: Sequence[str], **options: Any) -> None:
    def title(number: int) -> str:
        return literal(titles[number - 1], 70)

    st.pills(label, range(1, len(titles) + 1), required=True, format_func=title, size="small", **options)


def _bound(part: str, number: int, titles: Sequence[str]) -> dict[str, Any]:
    """As `address.bound`, but the proof stays open. Another place has other calls, so the choice of one lapses."""

    def choose(chosen: int) -> None:
        parts: dict[str, Any] = {"call": 0, part: chosen}
        address.move_to(replace(address.current(), **parts))

    return address.bound(part, number, f"{part}-{digest(titles)}", choose)
