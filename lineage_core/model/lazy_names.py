"""Packages that offer names from many modules, without importing them all."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module


def on_first_use(
    package: str, names_by_module: Mapping[str, Sequence[str]]
) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of a package. Each of its modules is imported when one of its names is wanted.

    Importing any module runs its package's `__init__`, so plain imports there would make every command load them all.
    """
    modules = {name: module for module, names in names_by_module.items() for name in names}

    def attribute(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return attribute, lambda: sorted({*vars(sys.modules[package]), *modules})
