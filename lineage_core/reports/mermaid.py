"""A selection's assets and edges as a Mermaid flowchart. An inferred edge is dotted."""

from __future__ import annotations

import re

from lineage_core.reports.selection import Selection

_SHAPES = {"file": '[/"{}"/]', "view": '("{}")'}


def render(selection: Selection) -> str:
    nodes = {asset: f"n{number}" for number, asset in enumerate(selection.assets, 1)}
    lines = [nodes[key] + _SHAPES.get(a.kind, '["{}"]').format(_as_text(a.name)) for key, a in selection.assets.items()]
    lines += [
        f"{nodes[a.id]} {'-.->' if edge['certainty'] else '-->'} {nodes[b.id]}" for a, b, edge in selection.edges()
    ]
    return "flowchart LR\n" + "".join(f"  {line}\n" for line in lines)


def _as_text(name: str) -> str:
    """Labels are read as Markdown and HTML, so all but plain characters go in as entity codes."""
    return re.sub(r"[^\w ./-]|(?<![^\W_])_|_(?![^\W_])|^[ -]", lambda match: f"#{ord(match[0])};", name) or "#32;"
