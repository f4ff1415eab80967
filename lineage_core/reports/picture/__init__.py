"""A neighbourhood as a drawing. One SVG serves the explorer, the download and the audit report."""

from lineage_core.reports.picture.content import Picture, picture_of
from lineage_core.reports.picture.svg import to_svg

__all__ = ["Picture", "picture_of", "to_svg"]
