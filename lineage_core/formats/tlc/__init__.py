"""Table revisions of 3LC. This follows 3LC's public documentation only: no file that 3LC wrote was available."""

from lineage_core.formats.tlc.index import TableIndex, default_index, latest_revision_descending_from_url
from lineage_core.formats.tlc.revisions import TableInfo, create_forward_graph, find_leaf_descendants_of
from lineage_core.formats.tlc.urls import Url

__all__ = [
    "TableIndex",
    "TableInfo",
    "Url",
    "create_forward_graph",
    "default_index",
    "find_leaf_descendants_of",
    "latest_revision_descending_from_url",
]
