"""Lineage with proof for every hop. Programs start at `lineage_core.services`."""

__version__ = "0.1.0"
