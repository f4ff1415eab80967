"""`lineage explore`."""


def explore() -> None:
    """Open the explorer in a browser."""
