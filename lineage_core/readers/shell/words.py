"""The shell's expansion of words: quotes, variables, substitutions, braces and globs."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.shell.parameters import with_operator
from lineage_core.readers.shell.paths import ScriptPaths
from lineage_core.readers.shell.state import ShellContext, ShellState
from lineage_core.readers.shell.values import EMPTY, ShellValue, Sureness

_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution", "arithmetic_expansion")
_VARIABLE = r"\$(?P<name>[A-Za-z_]\w*|[\d@*#])|\$\{(?P<braced>\w+)\}|(?P<command>`[^`]*`)"
_SPECIAL_IN_WORD = lazy_regex(rf"\\(?P<escaped>(?s:.))|{_VARIABLE}")
_SPECIAL_IN_STRING = lazy_regex(rf'\\(?P<escaped>[$`"\\\n])|{_VARIABLE}')
_SPECIAL_IN_DOCUMENT = lazy_regex(rf"\\(?P<escaped>[$`\\\n])|{_VARIABLE}")
_PARAMETER = lazy_regex(r"\$\{?(?P<prefix>[#!](?=\w))?(?P<name>\w+|[@*#?$!-])(?:\[(?P<index>[^]]*)\])?")
_BRACES = lazy_regex(r"(?<!\$)\{(?:(?P<first>\d{1,9})\.\.(?P<last>\d{1,9})|(?P<words>[^{}\s,]*(?:,[^{}\s,]*)+))\}")
_C_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", "'": "'"}
MOST_WORDS = 500
"""A list of more is taken to be unknown."""
_LONGEST_VALUE = 1_000_000
_MOST_PARTS = 2_000


class _Expanded(NamedTuple):
    """One piece of a word."""

    elements: tuple[ShellValue, ...]
    """More or less than one for `"$@"` and arrays."""
    splits: bool = False


def with_c_escapes(value: ShellValue) -> ShellValue:
    r"""With `\n` and the like as the characters that they stand for."""
    parts = []
    for part in value.parts:
        edits = [(*found.span(), _C_ESCAPES[found[1]]) for found in re.finditer(r"\\([nt\\'])", part.text)]
        parts.append(part.holding(part.code.edit(edits)))
    return ShellValue(tuple(parts))


@dataclass
class WordExpander:
    """Expands words at one point of a script. `${name:=default}` changes the state."""

    state: ShellState
    context: ShellContext
    given: Mapping[str, str]
    """The settings' variables, which stand for the environment."""
    paths: ScriptPaths
    substitute: Callable[[Node], ShellValue]
    """Gives what the commands within a `$(...)` print."""
    lose: Callable[[MappedText, Iterable[ShellValue]], None]
    """Reports values that were known until something was done to them that is not followed."""

    def value(self, node: Node) -> ShellValue:
        """A word as one value, as on the right of an assignment."""
        return self._joined(self._pieces(node, is_quoted=False), self.context.code(node))

    def fields(self, nodes: Iterable[Node]) -> list[ShellValue]:
        """The arguments that some words become."""
        return [value for node in nodes for value in self._fields(node)]

    def document(self, redirect: Node) -> ShellValue:
        """The text of a here-document."""
        nodes = {child.type: child for child in redirect.children}
        if "heredoc_body" not in nodes:
            return EMPTY
        body = nodes["heredoc_body"]
        if re.search(r"""['"\\]""", self.context.code(nodes["heredoc_start"]).text):
            return ShellValue.of(self.context.code(body))
        pieces = self._quoted(body, body.start_byte, body.end_byte, _SPECIAL_IN_DOCUMENT)
        return self._joined(pieces, self.context.code(body))

    def _joined(self, pieces: Iterable[_Expanded], place: MappedText) -> ShellValue:
        space = ShellValue.of(place.standing_for(" "))
        value = ShellValue.join(ShellValue.join(piece.elements, space) for piece in pieces)
        if len(value.parts) > _MOST_PARTS or len(value.text) > _LONGEST_VALUE:
            self.lose(place, [value])
            return ShellValue.unknown("", place, [value])
        return value

    def _fields(self, node: Node) -> list[ShellValue]:
        fields: list[ShellValue] = []
        is_open, separators = False, self.state.separators
        for piece in self._pieces(node, is_quoted=False):
            for number, element in enumerate(piece.elements):
                is_open = is_open and not number
                for word in element.matches(f"[^{separators}]+|[{separators}]+") if piece.splits else [element]:
                    if piece.splits and re.match(f"[{separators}]", word.text):
                        is_open = False
                        continue
                    fields.append(fields.pop() + word if is_open else word)
                    is_open = True
        bare = "".join(self.context.code(part).text for part in _unquoted_parts(node))
        if _BRACES.search(bare):
            fields = [word for value in fields for word in _with_braces_expanded(value)]
        if "*" in bare or "?" in bare:
            fields = [word for value in fields for word in self._globbed(value)]
        return fields

    def _globbed(self, pattern: ShellValue) -> list[ShellValue]:
        if not pattern.parts or (pattern.text == "*" and not self.state.folder):
            return [pattern]
        paths = self.paths.glob(pattern.text, self.state.folder) if pattern.sureness else []
        if not paths or len(paths) > MOST_WORDS:
            return [pattern.at_most(Sureness.UNKNOWN)]
        return [ShellValue.of(pattern.code.standing_for(path), pattern.sureness) for path in paths]

    def _pieces(self, node: Node, *, is_quoted: bool) -> Iterator[_Expanded]:
        code = self.context.code(node)
        match node.type:
            case "concatenation" | "command_name" | "translated_string":
                for child in node.named_children:
                    yield from self._pieces(child, is_quoted=is_quoted)
            case "string":
                start = node.start_byte + code.text.index('"') + 1
                pieces = list(self._quoted(node, start, node.end_byte - 1, _SPECIAL_IN_STRING))
                yield from pieces or [_Expanded((EMPTY,))]
            case "raw_string":
                yield _Expanded((ShellValue.of(code.slice(1, -1)),))
            case "ansi_c_string":
                yield _Expanded((with_c_escapes(ShellValue.of(code.slice(2, -1))),))
            case "simple_expansion" if re.match(r"\s*\$\d\w", code.text):
                # The grammar takes `$1_old` for one name.
                yield from self._literal(code.slice(code.text.index("$")), _SPECIAL_IN_WORD)
            case "simple_expansion" | "expansion":
                yield _Expanded(self._parameter(node), splits=not is_quoted)
            case "command_substitution":
                output = self.substitute(node)
                yield _Expanded((output.slice(0, len(output.text.rstrip("\n"))).used_at(code),), splits=not is_quoted)
            case "process_substitution":
                # It becomes the path of a file that holds the output.
                path = f"/dev/fd/{node.start_byte}"
                self.state.files[path] = self.substitute(node)
                yield _Expanded((ShellValue.of(code.standing_for(path)),))
            case "arithmetic_expansion":
                yield _Expanded((ShellValue.unknown("number", code),))
            case _:
                yield from self._literal(code, _SPECIAL_IN_WORD)

    def _quoted(self, node: Node, start: int, end: int, special: re.Pattern[str]) -> Iterator[_Expanded]:
        """The grammar leaves some white space out of a string's nodes, so its text is taken from between expansions."""
        for child in node.children:
            if child.type in _EXPANSIONS:
                text = self.context.code(child).text
                before = self.context.text.slice(start, child.end_byte - len(text.lstrip()))
                yield from self._literal(before, special)
                yield from self._pieces(child, is_quoted=True)
                start = child.end_byte
        yield from self._literal(self.context.text.slice(start, end), special)

    def _literal(self, code: MappedText, special: re.Pattern[str]) -> Iterator[_Expanded]:
        """Text in which the grammar found no expansion. In a here-document, it misses some."""
        done = 0
        for found in special.finditer(code.text):
            if found.start() > done:
                yield _Expanded((ShellValue.of(code.slice(done, found.start())),))
            place, done = code.slice(*found.span()), found.end()
            if found["command"]:
                self.lose(place, [ShellValue.of(place)])
                yield _Expanded((ShellValue.unknown("output", place),))
            elif not found["escaped"]:
                yield _Expanded(self._elements(found["name"] or found["braced"], None, place))
            elif found["escaped"] != "\n":
                yield _Expanded((ShellValue.of(place.slice(1)),))
        if done < len(code.text):
            yield _Expanded((ShellValue.of(code.slice(done)),))

    def _parameter(self, node: Node) -> tuple[ShellValue, ...]:
        place = self.context.code(node)
        place = place.slice(place.text.index("$"))
        found = _PARAMETER.match(place.text)
        if found and found["prefix"] and found["index"] in ("@", "*") and (keys := self.keys(found["name"])):
            texts = keys if found["prefix"] == "!" else [str(len(keys))]
            return tuple(ShellValue.of(place.standing_for(text)) for text in texts)
        if not found or found["prefix"] == "!":
            self.lose(place, self.state.variables.get(found["name"], ()) if found else ())
            return (ShellValue.unknown(found["name"] if found else "", place, is_list=True),)
        if found["prefix"]:
            return (ShellValue.unknown("length", place),)
        name = found["name"]
        elements = self._elements(name, found["index"], place)
        operators = node.children_by_field_name("operator")
        if not operators:
            return elements
        operator = operators[0].type
        operands = [self._operand(node, *stretch) for stretch in _stretches_after(operators, node.end_byte - 1)]
        results = []
        for element in elements or (EMPTY,):
            result = with_operator(element, operator, operands, place)
            if result is None:
                self.lose(place, [element])
            results.append(ShellValue.unknown(name, place, [element]) if result is None else result.used_at(place))
        if operator in (":=", "="):
            self.state.assign(name, results[0], place, self.given)
            return self._elements(name, None, place)
        return tuple(results)

    def _operand(self, node: Node, start: int, end: int) -> ShellValue:
        inside = [child for child in node.named_children if start <= child.start_byte < end]
        if not inside or any(child.type == "regex" for child in inside):
            code = self.context.text.slice(start, end)
            return self._joined(self._literal(code, _SPECIAL_IN_WORD), code)
        return ShellValue.join(map(self.value, inside))

    def _elements(self, name: str, index: str | None, place: MappedText) -> tuple[ShellValue, ...]:
        """The value of a variable or an argument, or all its elements for `@`."""
        elements = self._stored(name, place)
        if name == "*" or index == "*":
            return (ShellValue.join(elements, ShellValue.of(place.standing_for(" "))),)
        if name == "@" or index == "@":
            return tuple(element.used_at(place) for element in elements)
        position = int(name[:9]) - 1 if name.isdecimal() and name != "0" else self._position(name, index, place)
        if position is None:
            self.lose(place, elements)
        if position is None or any(element.is_list for element in elements[: position + 1]):
            return (ShellValue.unknown(name, place, elements),)
        return (elements[position].used_at(place) if position < len(elements) else EMPTY,)

    def keys(self, name: str) -> tuple[str, ...]:
        """The subscripts of an array, if they are known."""
        elements = self.state.variables.get(name, ())
        if not all(element.sureness for element in elements):
            return ()
        return self.state.keys.get(name, tuple(map(str, range(len(elements)))))

    def subscript(self, written: str, place: MappedText) -> ShellValue:
        """The value of what stands between an array's brackets."""
        return self._joined(self._literal(place.standing_for(written.strip("\"'")), _SPECIAL_IN_WORD), place)

    def _position(self, name: str, index: str | None, place: MappedText) -> int | None:
        if index is None:
            return 0
        if name in self.state.keys:
            key = self.subscript(index, place).text
            return self.state.keys[name].index(key) if key in self.state.keys[name] else None
        text = self.subscript(f"${index}" if index.isidentifier() else index, place).text
        return int(text) if text.isdecimal() and len(text) < 9 else None

    def _stored(self, name: str, place: MappedText) -> tuple[ShellValue, ...]:
        state, context = self.state, self.context
        if name in state.variables:
            return state.variables[name]
        if name in ("@", "*") or (name.isdecimal() and name != "0"):
            return state.arguments
        is_counted = not any(argument.is_list for argument in state.arguments)
        built_in = {
            "0": context.started.entry.location.as_posix(),
            "BASH_SOURCE": context.file.entry.location.as_posix(),
            "PWD": state.folder,
            "#": str(len(state.arguments)) if is_counted else "",
        }
        if text := built_in.get(name):
            return (ShellValue.of(place.standing_for(text)),)
        if name in self.given:
            state.assign(name, ShellValue.unknown(name, place), place, self.given)
            return state.variables[name]
        return (ShellValue.unknown(name, place),)


def _stretches_after(operators: list[Node], end: int) -> Iterator[tuple[int, int]]:
    ends = [*(operator.start_byte for operator in operators[1:]), end]
    return zip((operator.end_byte for operator in operators), ends, strict=True)


def _unquoted_parts(node: Node) -> list[Node]:
    parts = node.children if node.type == "concatenation" else [node]
    return [part for part in parts if part.type in ("word", "number", "brace_expression")]


def _with_braces_expanded(value: ShellValue) -> list[ShellValue]:
    """`t_{a,b}` and `{1..3}`."""
    found = _BRACES.search(value.text)
    if not found:
        return [value]
    place = value.slice(*found.span()).code
    if found["words"]:
        texts = found["words"].split(",")
    else:
        first, last = int(found["first"]), int(found["last"])
        numbers = range(first, last + 1) if first <= last else range(first, last - 1, -1)
        width = len(found["first"]) if found["first"].startswith("0") else 0
        texts = [str(number).zfill(width) for number in numbers[: MOST_WORDS + 1]]
    before, tails = value.slice(0, found.start()), _with_braces_expanded(value.slice(found.end()))
    if len(texts) * len(tails) > MOST_WORDS:
        return [before + ShellValue.unknown("item", place, is_list=True)]
    return [before + ShellValue.of(place.standing_for(text)) + tail for text in texts for tail in tails]
