"""The cost of each answer that the explorer gives, within the bounds that its pages set."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.measure import Figure, cpu_seconds
from lineage_core import services
from lineage_core.model import Direction
from lineage_core.reports.picture import to_svg
from lineage_core.store import Store
from ui import bounds


def answer_figures(path: Path, name: str, other: str) -> list[Figure]:
    """Each run opens the store anew, as a page does, so none gains from the one before."""
    with Store(path) as store:
        start, end = services.find(store, name), services.find(store, other)
    side = Direction.DOWNSTREAM
    answers: dict[str, Callable[[Store], object]] = {
        "search": lambda store: services.search(store, name[-12:]),
        "the sentence": lambda store: services.answer(store, start, side, max_nodes=bounds.SENTENCE_NODES),
        "impact": lambda store: services.impact(store, start, side, max_nodes=bounds.IMPACT_NODES),
        "the picture": lambda store: to_svg(services.picture(store, start)),
        "a route": lambda store: services.route(store, start, end, max_nodes=bounds.ROUTE_NODES),
    }

    def ask(answer: Callable[[Store], object]) -> None:
        with Store(path) as store:
            answer(store)

    return [Figure(title, cpu_seconds(partial(ask, each), 3) * 1e3, "ms", 100) for title, each in answers.items()]
