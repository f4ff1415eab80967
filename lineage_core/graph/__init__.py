"""Bounded queries. Each works on a `Lineage`, so tables and columns share one traversal, one tree and one report."""

from typing import TYPE_CHECKING

from lineage_core.model.lazy_names import on_first_use

if TYPE_CHECKING:
    from lineage_core.graph.columns import ColumnLineage, column_catalog, column_node, trace_columns
    from lineage_core.graph.gaps import Gaps
    from lineage_core.graph.lineage_graph import LineageGraph
    from lineage_core.graph.nodes import Branch, Grain, Hop, Lineage, Node, Step
    from lineage_core.graph.paths import Path, PathReport, path_report, root_paths
    from lineage_core.graph.simplified import Simplified
    from lineage_core.graph.tables import TableLineage, neighbours
    from lineage_core.graph.traversal import Reached, Traversal, traverse
    from lineage_core.graph.tree import TreeNode, build_tree
else:
    __getattr__, __dir__ = on_first_use(
        __name__,
        {
            "columns": ["ColumnLineage", "column_catalog", "column_node", "trace_columns"],
            "gaps": ["Gaps"],
            "lineage_graph": ["LineageGraph"],
            "nodes": ["Branch", "Grain", "Hop", "Lineage", "Node", "Step"],
            "paths": ["Path", "PathReport", "path_report", "root_paths"],
            "simplified": ["Simplified"],
            "tables": ["TableLineage", "neighbours"],
            "traversal": ["Reached", "Traversal", "traverse"],
            "tree": ["TreeNode", "build_tree"],
        },
    )

__all__ = [
    "Branch",
    "ColumnLineage",
    "Gaps",
    "Grain",
    "Hop",
    "Lineage",
    "LineageGraph",
    "Node",
    "Path",
    "PathReport",
    "Reached",
    "Simplified",
    "Step",
    "TableLineage",
    "Traversal",
    "TreeNode",
    "build_tree",
    "column_catalog",
    "column_node",
    "neighbours",
    "path_report",
    "root_paths",
    "trace_columns",
    "traverse",
]
