"""The widgets that we draw ourselves. Each is three files in `assets`: its HTML, its style and its script."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st

from ui.frame import ASSETS


def component(name: str) -> Callable[..., Any]:
    """Users' text may go only into its `data`, since the three files are not sanitised."""
    html, css, js = (_asset(f"{name}.{suffix}") for suffix in ("html", "css", "js"))
    return st.components.v2.component(name, html=html, css=css, js=js)


@cache
def _asset(file: str) -> str:
    return (ASSETS / file).read_text(encoding="utf-8")
