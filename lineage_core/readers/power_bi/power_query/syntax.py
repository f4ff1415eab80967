"""Parses M. Arithmetic has one rank of operators here, since lineage needs no more."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from lineage_core.model.regexes import lazy_regex

M_TOKEN = lazy_regex(
    r"""(?P<comment>//.*|/\*(?s:.*?)(?:\*/|\Z)) | (?P<name>\#"(?:[^"]|"")*+" | \#?[^\W\d]\w*+(?:\.\w++)*+)
    | (?P<text>"(?:[^"]|"")*+") | (?P<number>0[xX]\w++|\d*+\.?\d++(?:[eE][-+]?\d++)?|\d++) | \.\.\.? | => | <[=>] | >=
    | \?\? | \S""",
    re.VERBOSE,
)
_ESCAPE = lazy_regex(r'""|#\((?:cr|lf|tab|#|[0-9A-Fa-f]{4}|[0-9A-Fa-f]{8})(?:,(?:cr|lf|tab))*\)')
_CONTROLS = {"cr": "\r", "lf": "\n", "tab": "\t", "#": "#"}
_RANKS = {
    operator: rank
    for rank, operators in enumerate(("?? ..", "or", "and", "is as", "= <> < > <= >=", "+ - & * /", "meta"), 1)
    for operator in operators.split()
}
_KEYWORDS = frozenset({"in", "then", "else", "otherwise", "and", "or", "meta"})


class MForm(Enum):
    """The kinds of expression, each with what its `parts` and `names` are."""

    TEXT = auto()
    CONSTANT = auto()
    NAME = auto()
    """Its one name."""
    LIST = auto()
    RECORD = auto()
    """A part for each name."""
    LET = auto()
    """A part for each name, and then the result."""
    FUNCTION = auto()
    """The parameters, and the body."""
    CALL = auto()
    """The function, and then its arguments."""
    FIELD = auto()
    """`part[name]`."""
    PROJECTION = auto()
    """`part[[name], [name]]`."""
    ITEM = auto()
    """`part{part}`."""
    IF = auto()
    TRY = auto()
    OPERATOR = auto()
    """The operator's name, and its operands."""
    TYPE = auto()
    """The columns, if it is a table's type."""


class MExpression(NamedTuple):
    """A node of the syntax tree, between two offsets."""

    form: MForm
    start: int
    end: int
    parts: Sequence[MExpression] = ()
    names: Sequence[str] = ()


class MSyntaxError(Exception):
    """The text is not M."""

    def __init__(self, offset: int, expected: str) -> None:
        super().__init__(f"expected {expected}")
        self.offset = offset


def escapes(text: str) -> list[tuple[int, int, str]]:
    """The edits that unescape what stands between two quotes."""
    return [(*escape.span(), _unescaped(escape)) for escape in _ESCAPE.finditer(text)]


def _unescaped(escape: re.Match[str]) -> str:
    if escape[0] == '""':
        return '"'
    codes = escape[0][2:-1].split(",")
    text = "".join(_CONTROLS.get(code) or chr(min(int(code, 16), 0x10FFFF)) for code in codes)
    return text.encode(errors="replace").decode()


def _name(written: str) -> str:
    return _ESCAPE.sub(_unescaped, written[2:-1]) if written.startswith('#"') else written


def parse_m(text: str) -> MExpression:
    """The tree of one expression. Raises `MSyntaxError`."""
    parser = _MParser(text)
    tree = parser.expression()
    parser.expect("")
    return tree


class _MParser:
    def __init__(self, text: str) -> None:
        self._text, self._position = text, 0
        self._tokens = [token for token in M_TOKEN.finditer(text) if token.lastgroup != "comment"]

    def _peek(self, ahead: int = 0) -> str:
        position = self._position + ahead
        return self._tokens[position][0] if position < len(self._tokens) else ""

    def _offset(self) -> int:
        return self._tokens[self._position].start() if self._peek() else len(self._text)

    def _take(self) -> re.Match[str]:
        if not self._peek():
            raise MSyntaxError(len(self._text), "more")
        self._position += 1
        return self._tokens[self._position - 1]

    def _accept(self, text: str) -> bool:
        return self._peek() == text and bool(self._take())

    def expect(self, text: str) -> None:
        if self._peek() != text:
            raise MSyntaxError(self._offset(), f"`{text}`" if text else "the end")
        self._position += 1

    def _made(
        self, form: MForm, start: int, parts: Sequence[MExpression] = (), names: Sequence[str] = ()
    ) -> MExpression:
        return MExpression(form, start, self._tokens[self._position - 1].end(), parts, names)

    def expression(self, above: int = 0) -> MExpression:
        start, left = self._offset(), self._operand()
        while _RANKS.get(self._peek(), 0) > above:
            operator = self._take()[0]
            if operator in ("is", "as"):
                self._type()
            elif operator == "meta":
                self._operand()
            else:
                parts = [left, self.expression(_RANKS[operator])]
                if left.form is MForm.OPERATOR and left.names == [operator] and operator in ("&", "+", "and", "or"):
                    parts[:1] = left.parts  # A long chain stays flat.
                left = self._made(MForm.OPERATOR, start, parts, [operator])
        return left

    def _operand(self) -> MExpression:
        start = self._offset()
        if self._accept("let"):
            names, parts = self._bindings("in")
            return self._made(MForm.LET, start, [*parts, self.expression()], names)
        if self._accept("each"):
            return self._made(MForm.FUNCTION, start, [self.expression()], ["_"])
        if self._accept("if"):
            parts = [self.expression()]
            for keyword in ("then", "else"):
                self.expect(keyword)
                parts.append(self.expression())
            return self._made(MForm.IF, start, parts)
        if self._accept("try"):
            parts = [self.expression()]
            if self._accept("otherwise"):
                parts.append(self.expression())
            elif self._accept("catch"):
                parts.append(self._made(MForm.CALL, start, [self.expression()]))
            return self._made(MForm.TRY, start, parts)
        if self._peek() in ("not", "-", "+", "error"):
            operator = self._take()[0]
            return self._made(MForm.OPERATOR, start, [self._operand()], [operator])
        if self._accept("type"):
            return self._type()
        if self._peek() == "(" and (parameters := self._parameters()) is not None:
            return self._made(MForm.FUNCTION, start, [self.expression()], parameters)
        return self._accesses(start, self._primary())

    def _primary(self) -> MExpression:
        start = self._offset()
        if self._peek() == "[" and not self._is_record():  # `[Net]` is short for `_[Net]`.
            return MExpression(MForm.NAME, start, start, (), ["_"])
        self._accept("@")
        token = self._take()
        if token[0] == "[":
            names, parts = self._bindings("]")
            return self._made(MForm.RECORD, start, parts, names)
        if token[0] == "{":
            return self._made(MForm.LIST, start, self._until("}", self.expression))
        if token[0] == "(":
            inner = self.expression()
            self.expect(")")
            return inner
        if token.lastgroup == "name" and token[0] not in _KEYWORDS:
            return self._made(MForm.NAME, start, (), [_name(token[0])])
        if token.lastgroup not in ("text", "number") and token[0] != "...":
            raise MSyntaxError(start, "a value")
        return self._made(MForm.TEXT if token.lastgroup == "text" else MForm.CONSTANT, start)

    def _accesses(self, start: int, value: MExpression) -> MExpression:
        while self._peek() in ("(", "{", "["):
            opening = self._take()[0]
            if opening == "(":
                value = self._made(MForm.CALL, start, [value, *self._until(")", self.expression)])
            elif opening == "{":
                key = self.expression()
                self.expect("}")
                value = self._made(MForm.ITEM, start, [value, key])
            elif self._peek() == "[":
                picked = self._until("]", partial(self._picked_field, value))
                value = self._made(MForm.PROJECTION, start, [value], [field.names[0] for field in picked])
            else:
                value = self._field(start, value)
            self._accept("?")
        return value

    def _field(self, start: int, owner: MExpression) -> MExpression:
        name = self._field_name()
        self.expect("]")
        return self._made(MForm.FIELD, start, [owner], [name])

    def _picked_field(self, owner: MExpression) -> MExpression:
        return self._field(self._take().start(), owner)

    def _field_name(self) -> str:
        """It may have spaces and keywords in it, with no quotes."""
        start, end = self._offset(), self._take().end()
        while self._peek() not in ("=", "]", ",", ""):
            end = self._take().end()
        return _name(self._text[start:end])

    def _is_record(self) -> bool:
        ahead = 1
        while self._peek(ahead) not in ("=", "]", ""):
            ahead += 1
        return ahead == 1 or self._peek(ahead) == "="

    def _until(self, closing: str, read: Callable[[], MExpression]) -> list[MExpression]:
        items: list[MExpression] = []
        while not self._accept(closing):
            if items and not self._accept(","):
                self.expect(closing)
            items.append(read())
        return items

    def _bindings(self, closing: str) -> tuple[list[str], list[MExpression]]:
        names = []

        def binding() -> MExpression:
            names.append(self._field_name())
            self.expect("=")
            return self.expression()

        return names, self._until(closing, binding)

    def _parameters(self) -> list[str] | None:
        """Those of a function, up to its arrow. None, with nothing taken, if the bracket starts no function."""
        before, names = self._position, []
        self._take()
        while self._peek() and self._tokens[self._position].lastgroup == "name":
            self._accept("optional")
            names.append(_name(self._take()[0]))
            if self._accept("as"):
                self._type()
            if not self._accept(","):
                break
        if self._accept(")"):
            if self._accept("as"):
                self._type()
            if self._accept("=>"):
                return names
        self._position = before
        return None

    def _type(self) -> MExpression:
        start = self._offset()
        self._accept("nullable")
        word = "" if self._peek() in ("[", "{", "(") else self._take()[0]
        columns, depth = [], 0
        has_brackets = word in ("", "table", "function") and self._peek() in ("[", "{", "(")
        while has_brackets:
            text = self._take()[0]
            depth += (text in ("[", "{", "(")) - (text in ("]", "}", ")"))
            if word == "table" and depth == 1 and text in ("[", ",") and self._peek() != "]":
                columns.append(self._field_name())
            has_brackets = depth > 0
        if word == "function" and self._accept("as"):
            self._type()
        return self._made(MForm.TYPE, start, (), columns)
