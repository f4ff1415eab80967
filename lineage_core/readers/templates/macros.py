"""Macros that are defined in one file and called from another, with no import."""

from __future__ import annotations

import re
from typing import Any, NoReturn

from jinja2 import Template

from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.templates.blocks import TemplateBlock, blocks_in
from lineage_core.readers.templates.hooks import TemplateContext
from lineage_core.readers.templates.rendering import FindName, MacroReturn, current_rendering
from lineage_core.readers.templates.sandbox import compiled


def return_from_macro(value: object = None) -> NoReturn:
    """Ends the macro that calls it, which then gives this value instead of its text. Offer it as `return`."""
    raise MacroReturn(value)


class TemplateMacro:
    """A macro that can be called from a template, or from a function that a template calls.

    It is compiled on its first call. It sees the names that `find_first` gives, and then those of the rendering.
    A block with another tag, such as `{% test name(model) %}`, is read as a macro too.
    """

    def __init__(self, block: TemplateBlock, find_first: FindName | None = None) -> None:
        self._block, self._find_first = block, find_first
        self._template: Template | None = None

    def __call__(self, /, *arguments: Any, **keywords: Any) -> object:
        """The macro's text, or what it returns."""
        rendering = current_rendering()
        place, template = rendering.place, self._template or compiled(_as_macro(self._block))
        self._template = template
        context = template.new_context()
        assert isinstance(context, TemplateContext)
        context.find_first = self._find_first
        list(template.root_render_func(context))
        try:
            return context.vars[self._block.name](*arguments, **keywords)
        except MacroReturn as returned:
            return returned.value
        finally:
            rendering.place = place


def _as_macro(block: TemplateBlock) -> MappedText:
    if block.tag == "macro":
        return block.whole
    words = [word.span() for word in re.finditer(block.tag, block.whole.text)]
    return block.whole.edit([(*words[0], "macro"), (*words[-1], "macro")])


def macros_in(file: MappedText, find_first: FindName | None = None) -> dict[str, TemplateMacro]:
    """The macros that a file defines, by name. Nothing is compiled yet."""
    return {block.name: TemplateMacro(block, find_first) for block in blocks_in(file, "macro")}
