"""The files of a dbt project, as a diff compares them. What they expand to is compared as SQL."""

from __future__ import annotations

import heapq
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import yaml

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.language import Language, Word
from lineage_core.readers.sql.language import SqlLanguage
from lineage_core.readers.sql.words import split_words

_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_TAG = lazy_regex(
    rf"\{{\#.*?\#\}}|\{{\{{(?P<value>(?:{_STRING}|(?!\}}\}}).)*+)\}}\}}|\{{%(?P<statement>(?:{_STRING}|(?!%\}}).)*+)%\}}",
    re.DOTALL,
)
_IN_TAG = lazy_regex(rf"(?P<string>{_STRING})|\w+|,(?=\s*[])}}])(?P<spare>)|\S", re.DOTALL)
_FOR_READERS = frozenset({"description", "docs", "label", "maturity", "owner", "tags", "url", "version"})
"""Keys of YAML that only describe. Tags are compared as those of assets."""


class _ExpandedLanguage(SqlLanguage):
    """Files that do nothing but through the statements that are made from them."""

    acts_through_expansion = True
    every_word_counts = True

    def generated_words(self, text: str, dialect: str, columns: Collection[str] = ()) -> Iterable[Word]:
        return split_words(text, dialect, columns)


class DbtTemplateLanguage(_ExpandedLanguage):
    """SQL with Jinja in it. A tag's spacing, its kind of quotes and Jinja's comments make no difference."""

    def words(self, text: str, dialect: str, columns: Collection[str] = ()) -> Iterable[Word]:
        """
        >>> [word.text for word in DbtTemplateLanguage().words('SELECT {{- Net("a",) }} {#Why.#} FROM t', "")]
        ['select', '{{', 'Net', '(', "'a'", ')', '}}', 'from', 't']
        """
        sql = _TAG.sub(lambda tag: "\0" * len(tag[0]), text)
        around = (Word(re.sub("\0+", "\0", word), offset) for word, offset in split_words(sql, dialect, columns))
        inside = (word for tag in _TAG.finditer(text) for word in _words_of_tag(tag))
        return heapq.merge(around, inside, key=lambda word: word.offset)


def _words_of_tag(tag: re.Match[str]) -> Iterator[Word]:
    if tag.lastgroup is None:
        return
    start, end = tag.span(tag.lastgroup)
    # A sign just inside the brackets only says what becomes of the spaces outside them.
    start, end = start + tag.string.startswith(("-", "+"), start), end - tag.string.endswith(("-", "+"), start, end)
    yield Word(tag[0][:2], tag.start())
    for word in _IN_TAG.finditer(tag.string, start, end):
        if word["spare"] is None:
            yield Word(f"'{word[0][1:-1]}'" if word["string"] else word[0], word.start())
    yield Word(tag[0][-2:], tag.end() - 2)


class DbtPropertiesLanguage(_ExpandedLanguage):
    """YAML. Its layout, its comments and what it only says to people make no difference."""

    def words(self, text: str, dialect: str, columns: Collection[str] = ()) -> Iterable[Word]:
        """
        >>> [word.text for word in DbtPropertiesLanguage().words("name: 'a'  # Why.\\ndescription: Old\\nv: [1]", "")]
        ['name', 'a', 'v', '[', '1', ']']
        """
        try:
            return list(_yaml_words(yaml.parse(text, yaml.SafeLoader)))
        except (yaml.YAMLError, RecursionError):
            return Language().words(text, dialect)

    def words_outside(self, text: str, dialect: str, statements: Sequence[range]) -> Iterable[Word]:
        """A file with entries blanked would be no YAML."""
        covered = {offset for statement in statements for offset in statement}
        return (word for word in self.words(text, dialect) if word.offset not in covered)


def _yaml_words(events: Iterator[yaml.Event]) -> Iterator[Word]:
    for event in events:
        if isinstance(event, yaml.NodeEvent):
            yield from _node_words(event, events)


def _node_words(event: yaml.Event, events: Iterator[yaml.Event]) -> Iterator[Word]:
    """The words of the node that starts with `event`. Its other events are taken from `events`."""
    offset = event.start_mark.index if event.start_mark else 0
    if isinstance(event, yaml.ScalarEvent | yaml.AliasEvent):
        yield Word(event.value if isinstance(event, yaml.ScalarEvent) else f"*{event.anchor}", offset)
        return
    children = []
    for child in events:
        if isinstance(child, yaml.CollectionEndEvent):
            break
        children.append(list(_node_words(child, events)))
    if isinstance(event, yaml.SequenceStartEvent):
        items = [word for child in children for word in child]
        yield from (Word("[", offset), *items, Word("]", items[-1].offset)) if items else ()
        return
    pairs = zip(children[::2], children[1::2], strict=True)
    kept = [(key, value) for key, value in pairs if key and value and key[0].text.lstrip("+") not in _FOR_READERS]
    # An entry that has only its name left, as that of a column often has, was there to describe.
    if [key[0].text for key, _ in kept] != ["name"]:
        yield from (word for key, value in kept for word in (*key, *value))
