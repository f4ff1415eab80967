"""SQL files that are Jinja or Go templates. They are expanded before the client's commands are obeyed."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from lineage_core.model import InputError, Program, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.wording import listed
from lineage_core.readers.lookup import Lookup
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.sql.scripts.gaps.other_languages import holds_sql
from lineage_core.readers.template_tags import TemplateLanguage, template_language, without_lookalikes

if TYPE_CHECKING:
    from lineage_core.readers.templates import TemplateGap, Variant

_BLOCK_TAG = lazy_regex(r"\{%.{0,4000}?%\}|\{#.{0,20000}?#\}", re.DOTALL)
_COMMENT_OR_RAW_BLOCK = lazy_regex(
    r"\{#.*?(?:#\}|\Z)|(\{%[-+]?\s*raw\s*[-+]?%\})(.*?)(\{%[-+]?\s*endraw\s*[-+]?%\}|\Z)", re.DOTALL
)


class TemplateFiles:
    """The templates of one run of a script, which is read once for each variant that they have."""

    def __init__(self, lookup: Lookup, values: Mapping[str, str]) -> None:
        self._lookup, self._values = lookup, values
        self._expanded: dict[tuple[Span, str], list[Variant]] = {}
        self._round = 0
        self._chosen: list[Variant] = []

    def read_each_variant(self, read: Callable[[], Program]) -> Program:
        """The facts of all the variants. `read` reads the script, and takes each file's text from `sql_of`."""
        programs, rounds = [read()], [self._chosen]
        if not self._expanded:
            return programs[0]
        from lineage_core.readers.templates import merged_program
        from lineage_core.readers.templates.expansion import joined_variant

        while len(programs) < max(map(len, self._expanded.values())):
            self._round, self._chosen = len(programs), []
            programs.append(read())
            rounds.append(self._chosen)
        return merged_program([joined_variant(parts) for parts in rounds], programs)

    def sql_of(self, file: MappedText) -> MappedText:
        """What a file expands to in the variant that is being read. One that is no template is given back."""
        language = template_language(file.text)
        if language is None:
            return file
        key = file.span(), file.text
        if key not in self._expanded:
            self._expanded[key] = self._variants(file, language)
        variants = self._expanded[key]
        self._chosen.append(variants[min(self._round, len(variants) - 1)])
        return self._chosen[-1].text

    def _variants(self, file: MappedText, language: TemplateLanguage) -> list[Variant]:
        from lineage_core.readers.templates.go import as_jinja

        template = as_jinja(file) if language is TemplateLanguage.GO else _with_later_stage(file)
        variants = self._expand(template)
        failures = tuple(gap for variant in variants if variant.failed for gap in variant.gaps)
        variants = [variant for variant in variants if not variant.failed] or [self._without_logic(template)]
        gaps = (*variants[0].gaps, *failures, *_uncalled_macros(file))
        return [variants[0]._replace(gaps=gaps), *variants[1:]]

    def _expand(self, template: MappedText) -> list[Variant]:
        from lineage_core.readers.templates import expand
        from lineage_core.readers.templates.plain import PlainNames

        names = PlainNames({**self._values, **self._lookup.settings.variables})
        return expand(template, names, find_template=self._find)

    def _without_logic(self, template: MappedText) -> Variant:
        """What can still be read of a template that fails: all its text in a row, with its values if possible."""
        tags = _BLOCK_TAG.finditer(without_lookalikes(template.text))
        text = template.edit((*tag.span(), " ") for tag in tags)
        variant = self._expand(text)[0]
        return variant._replace(text=text, gaps=(), failed=False) if variant.failed else variant

    def _find(self, path: str, place: Span) -> MappedText | None:
        """The file that an `include` or an `import` names. One that cannot be chosen or opened is a gap, and empty."""
        from lineage_core.readers.templates import current_rendering

        near = next((file for file in self._lookup.sources.values() if file.position == place.source), None)
        found = self._lookup.find(path, near)
        if not found:
            return None
        kind, message = "include-ambiguous", f"{path} could be any of {listed([entry.path for entry in found])}."
        if len(found) == 1:
            try:
                source = self._lookup.open(found[0], include=True)
                return MappedText.of(source.text, source.position)
            except InputError as error:
                kind, message = "include-unreadable", f"{path} cannot be included. {error.cause}"
        current_rendering().gap(message, anywhere=True, kind=kind)
        return MappedText.at(place, "")


def _with_later_stage(file: MappedText) -> MappedText:
    """A template that generates templates keeps their logic in `raw` blocks. Both stages are expanded at once."""
    blocks = [block for block in _COMMENT_OR_RAW_BLOCK.finditer(file.text) if block[1]]
    if not any(template_language(block[2]) is TemplateLanguage.JINJA for block in blocks):
        return file
    return file.edit((*block.span(tag), "") for block in blocks for tag in (1, 3))


def _uncalled_macros(file: MappedText) -> list[TemplateGap]:
    """A file of macros that no template imports may still be used, as by a program that renders templates."""
    from lineage_core.readers.templates import TemplateGap, blocks_in

    return [
        TemplateGap(f"The macro {macro.name} is not called here, so its SQL is not read.", macro.whole.span(), code)
        for macro in blocks_in(file, "macro")
        if holds_sql(code := macro.body.text) and len(re.findall(rf"\b{macro.name}\s*\(", file.text)) == 1
    ]
