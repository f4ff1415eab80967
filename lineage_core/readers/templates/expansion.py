"""From a template to the texts that its runs could make."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextvars import copy_context
from typing import Any, NamedTuple

from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.templates.assumptions import SkippedBranch
from lineage_core.readers.templates.choices import ANSWERS, MOST_RENDERINGS, Exploration
from lineage_core.readers.templates.column_lists import gaps_of_order
from lineage_core.readers.templates.holes import with_holes_filled
from lineage_core.readers.templates.limits import TemplateLimitError
from lineage_core.readers.templates.operations import cause_of
from lineage_core.readers.templates.rendering import (
    RENDERING,
    FindName,
    FindTemplate,
    MacroReturn,
    Rendering,
    TemplateGap,
    TemplateSetup,
)
from lineage_core.readers.templates.sandbox import rendered
from lineage_core.readers.templates.tracing import mapped

_MOST_COMBINED_TEXT = 1_000_000
"""Each variant has to be parsed, so a long template is not tried in as many combinations as a short one."""


class Variant(NamedTuple):
    """One text that a run of a template could make."""

    text: MappedText
    notes: tuple[Any, ...] = ()
    """What the template's functions gave to `Rendering.note`, in order."""
    gaps: tuple[TemplateGap, ...] = ()
    failed: bool = False
    """The template could not be expanded. The text is empty, and the last gap says why."""
    loop_variables: tuple[str, ...] = ()
    """Those of loops over unknown lists. A column that is named after one stands for any number of columns."""
    skipped: tuple[SkippedBranch, ...] = ()
    """The branches that no variant takes, but that a run with other values could."""


def joined_variant(parts: Sequence[Variant]) -> Variant:
    """The variants of several templates that are read in a row, as one."""
    return Variant(
        MappedText.join([part.text for part in parts]),
        gaps=tuple(gap for part in parts for gap in part.gaps),
        loop_variables=tuple(name for part in parts for name in part.loop_variables),
    )


def expand(
    template: MappedText,
    names: Mapping[str, object] | FindName,
    *,
    filters: Mapping[str, Callable[..., Any]] | None = None,
    find_template: FindTemplate | None = None,
    has_all_names: bool = False,
    is_sql: bool = True,
) -> list[Variant]:
    """The variants of a template: at least one, and no two alike. No fault in the template raises an error.

    A name that `names` lacks is unknown. With `has_all_names` it is undefined as in Jinja, and so false and empty,
    though a call of it is still an unknown macro. The first variant is the one in which every unknown condition holds.

    What cannot be expanded is shaped into SQL that fits its place. Turn `is_sql` off for other text, such as a name.
    """
    setup = TemplateSetup(names, filters or {}, find_template, has_all_names)
    exploration, variants = Exploration(), list[Variant]()
    for answers in exploration:
        rendering = Rendering(template, setup, answers)
        variant = copy_context().run(_variant, template, rendering)
        if is_sql:
            text, holes = with_holes_filled(variant.text, rendering.results)
            variant = variant._replace(text=text, gaps=(*holes, *variant.gaps))
        if not any(_are_alike(variant, earlier) for earlier in variants):
            variants.append(variant)
        exploration.may_combine = sum(len(variant.text.text) for variant in variants) < _MOST_COMBINED_TEXT
    if len(variants) > 1 and not exploration.is_exhaustive:
        variants[0] = variants[0]._replace(gaps=(_untried(template, exploration), *variants[0].gaps))
    skipped = setup.assumptions.skipped()
    return [variant._replace(skipped=skipped) for variant in variants]


def _untried(template: MappedText, exploration: Exploration) -> TemplateGap:
    if exploration.misses_branches:
        message = f"The template has more branches than its {MOST_RENDERINGS} expansions take, so some are not read."
        return TemplateGap(message, template.span(), template.text)
    message = "The template has too many unknown conditions to try every combination, though each branch is read."
    return TemplateGap(message, template.span())


def _are_alike(first: Variant, second: Variant) -> bool:
    if first.text.text != second.text.text or first[1:] != second[1:]:
        return False
    return [piece.start for piece in first.text.pieces] == [piece.start for piece in second.text.pieces]


def _variant(template: MappedText, rendering: Rendering) -> Variant:
    RENDERING.set(rendering)
    ANSWERS.set(rendering.answers)
    try:
        text = mapped(rendered(template), template)
    except MacroReturn as returned:
        text = template.standing_for(returned.value if isinstance(returned.value, str) else "")
    except (Exception, TemplateLimitError) as error:
        message = f"The template cannot be expanded: {cause_of(error)}."
        gaps = (*rendering.gaps, TemplateGap(message, rendering.span, template.text))
        return Variant(template.slice(0, 0), tuple(rendering.notes), gaps, failed=True)
    gaps = tuple(dict.fromkeys([*rendering.gaps, *gaps_of_order(text, rendering)]))
    loop_variables = (*rendering.loop_variables, *(["loop"] if rendering.printed_counts else []))
    return Variant(text, tuple(rendering.notes), gaps, loop_variables=loop_variables)
