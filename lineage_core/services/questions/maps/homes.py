"""Where an asset belongs: in its schema and the folder of its script, or, if it is a file, in its own folder."""

from __future__ import annotations

from typing import TypeAlias

from lineage_core.model import Asset
from lineage_core.model.regexes import lazy_regex
from lineage_core.store import Store

Home: TypeAlias = tuple[str, ...]
"""From the widest place to the narrowest, such as `("sales", "nightly", "orders")`."""

_DEEPEST = 16
_QUOTED_LAST_PART = lazy_regex(r'"(?:[^"]|"")*"$')
_SEPARATORS = lazy_regex(r"[/\\]")


def home_of(store: Store, asset: Asset) -> Home:
    """A table `sales.orders` that `nightly/load.sql` makes has the home `("sales", "nightly")`."""
    space = asset.id[: asset.id.find(":") + 1]
    if space in ("file:", "sha256:", "dataset:"):
        folders = _folders(asset.name)
        if space == "dataset:":
            return ("(datasets)", *folders)
        return ("(files)", *folders) if folders or space == "file:" else ("(artefacts)",)
    program, included = store.whole_graph.home_script(asset)
    # One script may include all the others, and then it is their folders that tell the tables apart.
    return (schema_of(asset) or "(no schema)", *_folders(program), *_folders(included))


def schema_of(asset: Asset) -> str:
    """
    >>> schema_of(Asset(1, 'db.sales."v1.2"', "db.Sales.v1.2", "table")), schema_of(Asset(2, "t", "t", "table"))
    ('db.Sales', '')
    """
    quoted = _QUOTED_LAST_PART.search(asset.id)
    own_parts = 1 + (quoted[0].count(".") if quoted else 0)
    return ".".join(asset.name.split(".")[:-own_parts])


def short_name(asset: Asset) -> str:
    """What is left of a name inside its schema or folder."""
    if asset.id.startswith(("file:", "sha256:", "dataset:")):
        return _SEPARATORS.split(asset.name)[-1] or asset.name
    schema = schema_of(asset)
    return asset.name[len(schema) + 1 :] if schema else asset.name


def _folders(path: str) -> list[str]:
    return [folder for folder in _SEPARATORS.split(path)[:-1] if folder][:_DEEPEST]
