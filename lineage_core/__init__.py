"""Lineage with proof for every hop.

    import lineage_core

    project = lineage_core.open("path/to/code")
    project.upstream("mart.orders.net").to_frame()

`lineage_core.project` has the types of the results, and `lineage_core.model` has the errors.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0.dev0"

__all__ = ["Project", "open"]

if TYPE_CHECKING:
    from lineage_core.project import Project, open
else:
    # A program that wants only `lineage_core.formats` should not pay for importing all the rest.

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("lineage_core.project"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
