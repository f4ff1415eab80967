"""How nodes, hops and boundaries are put into words."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from lineage_core.graph import Grain, Hop, Node, TreeNode
from lineage_core.graph.nodes import named_effects
from lineage_core.model import (
    DIRECT_EFFECTS,
    ROW_EFFECTS,
    Boundary,
    Certainty,
    Direction,
    Effect,
    Evidence,
    Excerpt,
)
from lineage_core.model.ids import split_temporary_id
from lineage_core.model.wording import counted, listed
from lineage_core.reports.places import in_cell, telling_evidence
from lineage_core.store import Store
from ui.markup import badge, literal

BOUNDARY_COLOURS = {
    Boundary.ROOT: "green",
    Boundary.TERMINAL: "green",
    Boundary.CYCLE: "violet",
    Boundary.DEPTH: "blue",
    Boundary.LIMIT: "blue",
    Boundary.AMBIGUOUS: "orange",
    Boundary.UNRESOLVED: "red",
}

DOUBTS = {
    Certainty.INFERRED: ("inferred", "The code does not state this link, but nothing else fits."),
    Certainty.AMBIGUOUS: ("one of several", "Several sources could hold this column. All of them are listed."),
}

_USES = {
    Effect.FILTER: "filters on it",
    Effect.JOIN: "joins on it",
    Effect.GROUP_BY: "groups by it",
    Effect.SORT: "sorts by it",
    Effect.REFERENCE: "only names it",
}
_ICONS = {"view": "table_eye", "materialized view": "table_eye", "file": "draft", "variable": "data_object"}


def icon(node: Node) -> str:
    """The Material icon for a kind of node, as Markdown."""
    if node.grain is Grain.TABLE:
        name = _ICONS.get(node.asset.kind, "schedule" if node.asset.temporary else "table")
    elif node.scope:
        name = "function"
    else:
        name = "view_column" if node.column else "table_rows"
    return f":material/{name}:"


def kind_note(node: Node) -> str:
    """Temporary names repeat, so theirs says which program and version is meant."""
    asset = node.asset
    kind = "column" if node.column else asset.kind if re.fullmatch(r"[\w ]+", asset.kind) else literal(asset.kind)
    if asset.temporary:
        _, program, version = split_temporary_id(asset.id)
        return f"temporary {kind}, version {version} in {literal(program)}"
    return f"ambiguous {kind}" if asset.ambiguous else kind


def answer_about(node: Node, sentence: str) -> str:
    """The sentence's kinds of asset may come from an imported file."""
    plain = all(character.isalnum() or character in " ,;:+()" for character in sentence)
    return f"{literal(node.label)} {f'{sentence}.' if plain else literal(sentence)}"


def effect_badge(effect: Effect, words: str = "") -> str:
    """An effect as a badge, coloured by whether it gives the value, chooses it or decides the rows."""
    colour = "blue" if effect in DIRECT_EFFECTS else "orange" if effect in ROW_EFFECTS else "violet"
    return badge(words or effect.replace("_", " "), "gray" if effect is Effect.REFERENCE else colour)


def hop_badges(hop: Hop, direction: Direction = Direction.UPSTREAM) -> list[str]:
    """A downstream row says what it does with the row above it: "joins on it"."""
    words = _USES if direction is Direction.DOWNSTREAM else {}
    doubt = [badge(DOUBTS[hop.certainty][0], "yellow")] if hop.certainty else []
    return [*(effect_badge(effect, words.get(effect, "")) for effect in named_effects(hop.effects)), *doubt]


def row_label(store: Store, row: TreeNode, hop: Hop, direction: Direction, mark: str = "") -> str:
    """A tree row as Markdown: its name, how the hop affects it, and why it ends or how much lies beyond."""
    node, asset = row.node, row.node.asset
    parts = [literal(node.label, 120), *filter(None, [mark]), *hop_badges(hop, direction)]
    if asset.temporary and not node.scope:
        parts.insert(1, badge(f"v{split_temporary_id(asset.id).version}"))
    if row.boundary:
        parts.append(badge(row.boundary, BOUNDARY_COLOURS[row.boundary]))
    elif node.grain is Grain.TABLE:
        noun = "source" if direction is Direction.UPSTREAM else "dependant"
        parts.append(f":gray[:small[{counted(asset.neighbour_count(direction), noun)}]]")
    if (gaps := asset.gap_count(direction)) and row.boundary is not Boundary.UNRESOLVED and not node.scope:
        parts.append(badge(counted(gaps, "gap"), "red"))
    if hop.through:
        parts.append(f":gray[:small[via]] {literal(listed(hop.through, 2), 60)}")
    if node.grain is not Grain.TABLE and (expression := telling_evidence(store, hop)[1]):
        parts.append(f"*{literal(expression, 120)}*")
    return "&ensp;".join(parts)


def lines_of(excerpt: Excerpt) -> str:
    """Such as "line 3", or "cell 2, lines 3 to 7"."""
    first, last = excerpt.start_line, excerpt.end_line
    lines = f"line {first}" if first == last else f"lines {first} to {last}"
    return f"cell {excerpt.cell}, {lines}" if excerpt.cell else lines


def short_place(evidence: Excerpt) -> str:
    """Such as "orders.sql:12"."""
    key_line = evidence.line if isinstance(evidence, Evidence) else 0
    return f"{PurePosixPath(evidence.file).name}:{key_line or evidence.start_line}{in_cell(evidence)}"


def distinct_places(excerpts: Sequence[Excerpt]) -> list[str]:
    """Each one's `short_place`, with its folder where several files have that name, as a report's visuals do."""
    paths = [PurePosixPath(excerpt.file) for excerpt in excerpts]
    namesakes = Counter(path.name for path in set(paths))
    folders = [f"{path.parent.name}/" if namesakes[path.name] > 1 and path.parent.name else "" for path in paths]
    return [folder + short_place(excerpt) for folder, excerpt in zip(folders, excerpts, strict=True)]
