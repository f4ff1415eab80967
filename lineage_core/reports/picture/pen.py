"""The strokes that every drawing is made of. SVG is built as a tree, so names can only ever be text."""

from __future__ import annotations

from collections.abc import Sequence
from importlib.resources import files
from itertools import pairwise
from typing import TypeAlias
from xml.etree.ElementTree import Element, SubElement

from lineage_core.model.regexes import lazy_regex

CHARACTER_WIDTH = 7.3

Point: TypeAlias = tuple[float, float]

_NOT_IN_XML = lazy_regex("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")


def sheet(width: float, height: float) -> Element:
    """An empty drawing, with its style inside so that it can be saved alone."""
    size = {"width": f"{width:.0f}", "height": f"{height:.0f}", "viewBox": f"0 0 {width:.0f} {height:.0f}"}
    root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "class": "lineage-picture", **size})
    add(root, "style").text = files(__package__).joinpath("picture.css").read_text(encoding="utf-8")
    add(root, "rect", "paper", width="100%", height="100%")
    return root


def add(parent: Element, tag: str, classes: str = "", text: str = "", **attributes: object) -> Element:
    """Append an element. `data_node=1` becomes `data-node="1"`, and characters that XML forbids are replaced."""
    values = {key.replace("_", "-"): f"{v:.1f}" if isinstance(v, float) else str(v) for key, v in attributes.items()}
    child = SubElement(parent, tag, {key: _NOT_IN_XML.sub("\ufffd", value) for key, value in values.items()})
    child.text = _NOT_IN_XML.sub("\ufffd", text)
    if classes:
        child.set("class", classes)
    return child


def shortened(text: str, most: int = 36) -> str:
    """The end of a long name tells most."""
    return text if len(text) <= most else f"…{text[1 - most :]}"


def path_through(points: Sequence[Point]) -> str:
    """A smooth line that is level at each point."""
    path = f"M{points[0][0]:.1f} {points[0][1]:.1f}"
    for (x1, y1), (x2, y2) in pairwise(points):
        middle = (x1 + x2) / 2
        path += f"C{middle:.1f} {y1:.1f} {middle:.1f} {y2:.1f} {x2:.1f} {y2:.1f}"
    return path


def add_arrow(group: Element, path: str, tip: Point, heading: int) -> None:
    """At its tip, it heads right (1) or left (-1)."""
    add(group, "path", "grip", d=path)
    add(group, "path", "line", d=path)
    add(group, "path", "tip", d=f"M{tip[0]:.1f} {tip[1]:.1f}l{-7 * heading} -3.5v7z")
