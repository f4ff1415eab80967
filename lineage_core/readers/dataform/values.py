"""JavaScript's syntax trees, and the values that can be known from them.

A string is a `MappedText`, so that SQL keeps its lines. Numbers, truth values, lists and dicts are Python's, and None
is both `null` and `undefined`.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.expansions import filled_in
from lineage_core.readers.mapped_text import MappedText, Origin, Piece, Shown
from lineage_core.readers.templates import Unknown
from lineage_core.readers.templates.unknowns import UnknownResult

_NOT_ASCII = lazy_regex(r"[^\0-\x7f]")


class NotFoldableError(Exception):
    """Only running the code would tell what it does."""


class JsNode(NamedTuple):
    """A node of a syntax tree, with the text that was parsed."""

    node: Node
    parsed: MappedText

    @property
    def type(self) -> str:
        """As tree-sitter's grammar calls it."""
        return self.node.type

    @property
    def mapped(self) -> MappedText:
        """Its text, with where that was written."""
        return self.parsed.slice(self.node.start_byte, self.node.end_byte)

    @property
    def text(self) -> str:
        """As it is written."""
        return self.parsed.text[self.node.start_byte : self.node.end_byte]

    @property
    def children(self) -> list[JsNode]:
        """Without punctuation and comments."""
        return [JsNode(child, self.parsed) for child in self.node.named_children if child.type != "comment"]

    def optional(self, field: str) -> JsNode | None:
        """The child that has this role, if there is one."""
        child = self.node.child_by_field_name(field)
        return JsNode(child, self.parsed) if child else None

    def part(self, field: str) -> JsNode:
        """The child that has this role. Raises `NotFoldableError` if a syntax error has left it out."""
        if child := self.optional(field):
            return child
        raise NotFoldableError


def parsed_script(text: MappedText) -> JsNode:
    """The tree of some statements."""
    return JsNode(_tree(text.text), text)


def parsed_expression(text: MappedText) -> JsNode:
    """The tree of one expression. It has the type `program` if the text is something else."""
    end = len(text.text)
    script = parsed_script(text.edit([(0, 0, "("), (end, end, "\n)")]))
    if script.node.has_error or len(script.children) != 1:
        return script
    return script.children[0].children[0].children[0]


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_javascript.language()))


@lru_cache(maxsize=256)
def _tree(text: str) -> Node:
    """With one byte for each character, the tree's offsets are those of the text."""
    return _parser().parse(_NOT_ASCII.sub("_", text).encode()).root_node


JsScope = ChainMap[str, Any]


@dataclass(frozen=True)
class JsFunction:
    """A function of the project, with the names that it can see."""

    definition: JsNode
    scope: JsScope


class JsCall(NamedTuple):
    """What one of our own functions is given."""

    arguments: list[Any]
    site: JsNode

    def argument(self, position: int) -> Any:
        """None if the call has too few."""
        return self.arguments[position] if position < len(self.arguments) else None


JsBuiltin = Callable[[JsCall], Any]


class JsMembers:
    """An object whose members are made when they are asked for."""

    def member(self, name: str) -> Any:
        """The value of `object.name`."""
        raise NotImplementedError


class Unfolded(UnknownResult):
    """What code would give if it were run. `code` is all the text that it may have taken a table's name from."""

    def __init__(self, site: JsNode, arguments: Sequence[str] = (), code: str = "") -> None:
        super().__init__(" ".join(site.text.replace("{", "(").replace("}", ")").split()), arguments)
        self.code = "\n".join([site.text, *arguments, code])


def plain(value: Any) -> Any:
    """A value with `str` for its strings, at any depth, as settings need it. What is not known is a placeholder."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, MappedText):
        return value.text
    return str(value) if isinstance(value, Unknown) else value


def as_constant(value: Any, place: MappedText) -> Any:
    """A value from JSON or YAML, whose strings count as written at one place."""
    if isinstance(value, list):
        return [as_constant(item, place) for item in value]
    if isinstance(value, dict):
        return {str(key): as_constant(item, place) for key, item in value.items()}
    return value if value is None or isinstance(value, int | float) else place.standing_for(str(value))


def printed_at(text: MappedText, place: MappedText) -> MappedText:
    """Text that a placeholder prints. Unless it is written within the placeholder, its proof is the placeholder."""
    around = place.span()

    def is_within(piece: Piece[Origin]) -> bool:
        span = piece.origin.span(piece.start, piece.end)
        return span.source == around.source and around.start <= span.start and span.end <= around.end

    pieces = text.pieces
    if all(map(is_within, pieces)):
        return text
    # Lines of SQL that are handed to a function are still best proved where they stand.
    kept: list[Piece[Origin]] = []
    waiting = ""
    for piece in pieces:
        if "\n" in piece.text and is_within(piece):
            kept += *filled_in(place, waiting).pieces, piece
            waiting = ""
        else:
            waiting += piece.text
    return MappedText([*kept, *filled_in(place, waiting).pieces], Shown.ACROSS_PIECES)
