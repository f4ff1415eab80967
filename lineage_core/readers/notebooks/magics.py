"""Finds what is not Python in a cell: a magic for the whole cell, magics on single lines, and `!` commands."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.notebooks.cells import PYTHON, SQL, NotebookCell, without_marks

SQL_MAGICS = frozenset({"sql", "sparksql", "tsql", "bigquery", "bqsql", "read_sql", "dql", "duckdb", "athena"})
SHELL = "!"

_PYTHON_MAGICS = frozenset(
    {"python", "python3", "py", "pyspark", "local", "time", "timeit", "capture", "prun", "memit"}
)
_LANGUAGES = frozenset({"md", "md-sandbox", "skip", "scala", "r", "sh", "fs"})
"""With one `%`, as Databricks writes them, these take the whole cell wherever the notebook runs."""

_COMMENTS = r"(?:[ \t]*(?:(?:#|--).*)?\n)*+"
_OPENING = lazy_regex(rf"{_COMMENTS}[ \t]*(?P<magic>(?P<sign>%%?)(?P<name>[A-Za-z][\w-]*)(?P<rest>.*))")
_LINE_MAGIC = lazy_regex(
    r"""[ \t]*+(?:[\w.]++(?:[ \t]*,[ \t]*[\w.]++)*+[ \t]*=[ \t]*+)?
    (?P<magic>(?:%%?(?P<name>[A-Za-z_][\w-]*)|!!?|(?=\?)|(?=[\w.]+\?\??[ \t]*$)
        |(?P<bare>pip|conda|cd|ls|pwd|mkdir|cat)(?=[ \t]+[\w./~-]|$)(?![ \t]+(?:if|and|or|in|is|not)\b))
    (?P<code>(?:.*\\\n)*+.*))""",
    re.VERBOSE | re.MULTILINE,
)
_TIMED = lazy_regex(r"(?m)^[ \t]*(?:\w+ *= *)?(%(?:timeit|time|prun|memit)(?: +-[nr] ?\d+| +-\w)* +)(?=\S)")
_PYTHON_TOKEN = lazy_regex(
    r"""\#[^\n]*+ | \\\n | [\n()\[\]{}]
    | \"\"\"(?:[^"\\]++|\\.|"(?!""))*+\"\"\" | '''(?:[^'\\]++|\\.|'(?!''))*+'''
    | "(?:[^"\\\n]++|\\.)*+" | '(?:[^'\\\n]++|\\.)*+'""",
    re.DOTALL | re.VERBOSE,
)
_INDENT = lazy_regex(r"(?:[ \t]*(?:#.*)?\n)*+([ \t]*)")
_SQL_STATEMENT = lazy_regex(
    r"""(?is)(?:\s++|--[^\n]*+|/\*.*?\*/|\()*+(?:%%?\w*(?:sql|bigquery)\b|
    (?:select|create|insert|update|delete|merge|drop|alter|use|copy|truncate|replace|apply|optimize)\s+(?![=.])
    |with\s+(?:recursive\s+)?\S+\s+as\s*\()""",
    re.VERBOSE,
)
_STARTS_SQL = lazy_regex(
    r"(?i)\s*(?:--\s|/\*|\(|(?:select|with|create|insert|update|delete|merge|drop|alter|use|set|show|desc|describe|copy"
    r"|truncate|optimize|vacuum|refresh|from|table|values|declare|explain|grant|begin|call|exec|cache|restore)\b)"
)


@dataclass(frozen=True)
class Magic:
    """A line or a cell that its kernel hands to something other than Python."""

    name: str
    """In lower case and without `%`. It is `SHELL` for a command, and empty for a call for help."""
    options: MappedText
    """What follows the name of a cell's magic on its line."""
    code: MappedText
    start: int
    end: int
    """Its offsets in the cell."""
    is_cell: bool = False


def is_sql(code: str) -> bool:
    """Whether a piece of a notebook starts as a statement of SQL does.

    >>> is_sql("-- Totals\\nselect a from t"), is_sql("select = frame.select('a')")
    (True, False)
    """
    return _SQL_STATEMENT.match(code) is not None


def cell_parts(cell: NotebookCell, platform: str) -> Magic | MappedText:
    """The magic that takes a whole cell, or else the cell's Python."""
    code, language = cell.code, cell.language
    while (opening := _OPENING.match(code.text)) and _takes_cell(opening, language, platform):
        name, rest = opening["name"].lower(), opening["rest"]
        if name == "spark":  # It is Scala in Fabric, and whatever its options say with sparkmagic.
            name = "scala" if platform == "fabric" else SQL if re.search(r"-c +sql", rest) else PYTHON
            rest = ""
        is_code = opening["sign"] == "%" or (name in SQL_MAGICS and _STARTS_SQL.match(rest))
        body = code.slice(opening.start("rest") if is_code else opening.end())
        if name not in _PYTHON_MAGICS:
            options = code.slice(opening.start("rest"), opening.start("rest") + (0 if is_code else len(rest)))
            start = len(cell.code.text) - len(code.text) + opening.start("magic")
            return Magic(name, options, body, start, len(cell.code.text), is_cell=True)
        code, language = body.slice(len(body.text) - len(body.text.lstrip(" "))), PYTHON
    if language != PYTHON:
        return Magic(language, code.slice(0, 0), code, 0, len(code.text), is_cell=True)
    return _dedented(code)


def is_sql_cell(cell: NotebookCell, platform: str) -> bool:
    """Whether all of a cell is SQL."""
    part = cell_parts(cell, platform)
    return isinstance(part, Magic) and part.name in SQL_MAGICS


def _takes_cell(opening: re.Match[str], language: str, platform: str) -> bool:
    name = opening["name"].lower()
    if opening["sign"] == "%%" or name in _LANGUAGES or name in (PYTHON, "py", "pyspark") or language != PYTHON:
        return True
    if name == SQL:  # In Jupyter, `%sql` takes its line alone. There, nobody leaves that line empty.
        return platform == "databricks" or not opening["rest"].strip()
    return name == "run" and platform == "databricks" and opening.string.count("%run") == 1


def _dedented(code: MappedText) -> MappedText:
    """A kernel takes the first line's indent off every line."""
    first = _INDENT.match(code.text)
    return without_marks(code, re.compile(f"(?m)^{first[1]}")) if first and first[1] else code


def without_timing(code: MappedText) -> MappedText:
    """`%time statement` is that statement."""
    return without_marks(code, _TIMED)


def line_magics(code: MappedText) -> Iterator[Magic]:
    r"""The magics that stand where a statement or an assigned value would.

    >>> from lineage_core.model.text import Text
    >>> code = MappedText.of(Text('a = (1\n% b)\nif a:\n    rows = %sql SELECT 1\n!ls'))
    >>> [(magic.name, magic.code.text) for magic in line_magics(code)]
    [('sql', ' SELECT 1'), ('!', 'ls')]
    """
    text, offset = code.text, 0
    while offset < len(text):
        found = _LINE_MAGIC.match(text, offset)
        if found is None or (found["bare"] and "=" in text[offset : found.start("magic")]):
            offset = _next_statement(text, offset)
            continue
        name = SHELL if found["magic"].startswith(SHELL) else (found["name"] or found["bare"] or "").lower()
        rest = code.slice(*found.span("code"))
        if "\\\n" in rest.text:
            rest = rest.read_as(rest.text.replace("\\\n", " \n"))
        yield Magic(name, rest.slice(0, 0), rest, *found.span("magic"))
        offset = found.end() + 1


def _next_statement(text: str, offset: int) -> int:
    depth = 0
    for token in _PYTHON_TOKEN.finditer(text, offset):
        if token[0] == "\n" and depth <= 0:
            return token.end()
        if token[0] in "([{":
            depth += 1
        elif token[0] in ")]}":
            depth -= 1
    return len(text)
