"""The blocks of a SQLX file, and the `${...}` placeholders in its SQL."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from lineage_core.model import InputError
from lineage_core.model.regexes import lazy_regex

_IN_SQL = lazy_regex(
    r"""(?P<separator>---[^\S\n]*$)|(?P<comment>--[^\n]*|/\*.*?\*/)|(?P<placeholder>\$\{)|(?P<quote>'''|\"\"\"|['"])
    |(?<![\w.])(?P<block>config|js|incremental_where|pre_operations|post_operations|input[ ]"[^{\n]*")\s*\{
    |(?P<close>\})|(?P<hashed>\#[^\n$]*+(?!\$))""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_IN_SCRIPT = lazy_regex(r"""//[^\n]*|/\*.*?\*/|'(?:\\.|[^\n'\\])*+'|"(?:\\.|[^\n"\\])*+"|[`{}]""", re.DOTALL)
_IN_TEMPLATE = lazy_regex(r"\\.|`|\$\{", re.DOTALL)


class SqlxPart(NamedTuple):
    """A range of a file: SQL as it stands, or a whole placeholder with its `${` and `}`."""

    start: int
    end: int
    is_placeholder: bool = False


SqlxStatement = list[SqlxPart]


@dataclass
class SqlxFile:
    """A file's blocks. Lines of `---` divide SQL into statements."""

    config: range | None = None
    """With its braces."""
    scripts: list[range] = field(default_factory=list)
    sql: dict[str, list[SqlxStatement]] = field(default_factory=lambda: {"": [[]]})
    """By the name of the block. What stands outside any has the empty name."""


@lru_cache(maxsize=256)
def blocks_of(text: str) -> SqlxFile:
    """Raises `InputError` for a block that is never closed.

    >>> blocks_of("config {a: '}'} SELECT ${x} -- ${y}").sql[""]
    [[SqlxPart(start=0, end=0, is_placeholder=False), SqlxPart(start=15, end=23, is_placeholder=False), \
SqlxPart(start=23, end=27, is_placeholder=True), SqlxPart(start=27, end=35, is_placeholder=False)]]
    """
    file, block, opened, done, position = SqlxFile(), "", 0, 0, 0
    while sign := _IN_SQL.search(text, position):
        kind, position, parts = sign.lastgroup, sign.end(), file.sql[block][-1]
        if kind in ("comment", "hashed") or (kind == "close" and not block) or (kind == "block" and block):
            continue
        if kind == "quote":
            position, placeholders = _string_end(text, position, sign[0])
            for placeholder in placeholders:
                parts += SqlxPart(done, placeholder.start), placeholder
                done = placeholder.end
            continue
        parts.append(SqlxPart(done, sign.start()))
        if kind == "placeholder":
            position = script_end(text, position)
            parts.append(SqlxPart(sign.start(), position, is_placeholder=True))
        elif kind == "separator":
            file.sql[block].append([])
        elif kind == "close":
            block = ""
        elif sign["block"] == "config":
            position = script_end(text, position)
            file.config = range(sign.end() - 1, position)
        elif sign["block"] == "js":
            position = script_end(text, position)
            file.scripts.append(range(sign.end(), position - 1))
        else:
            block, opened = sign["block"], position
            file.sql.setdefault(block, []).append([])
        done = position
    if block:
        raise _never_closed(text, opened)
    file.sql[""][-1].append(SqlxPart(done, len(text)))
    return file


def script_end(text: str, start: int) -> int:
    """The offset after the brace that closes the JavaScript which begins at `start`. Raises `InputError`."""
    opened, position = ["{"], start
    while opened:
        in_template = opened[-1] == "`"
        sign = (_IN_TEMPLATE if in_template else _IN_SCRIPT).search(text, position)
        if sign is None:
            raise _never_closed(text, start)
        position = sign.end()
        if sign[0] == ("`" if in_template else "}"):
            opened.pop()
        elif sign[0] in ("`", "{", "${"):
            opened.append(sign[0])
    return position


def _string_end(text: str, position: int, quote: str) -> tuple[int, list[SqlxPart]]:
    """Where a string of SQL ends, and the placeholders in it. A lone quote that is not closed ends with its line."""
    signs, placeholders = re.compile(rf"\\[^$]|\$\{{|{quote}" + ("|\n" if len(quote) == 1 else "")), []
    while sign := signs.search(text, position):
        position = sign.end()
        if sign[0] == "${":
            position = script_end(text, position)
            placeholders.append(SqlxPart(sign.start(), position, is_placeholder=True))
        elif not sign[0].startswith("\\"):
            break
    return position, placeholders


def _never_closed(text: str, offset: int) -> InputError:
    return InputError("A brace that is opened here is never closed.", line=text.count("\n", 0, offset) + 1)
