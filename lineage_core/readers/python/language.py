"""How `diff` and `verify` compare Python: comments, docstrings, layout and the kind of quotes do not count."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dialects import GENERIC
from lineage_core.readers.language import Language, Word, blanked
from lineage_core.readers.python.code import UNPARSABLE

_TOKEN = lazy_regex(
    r"""(?P<comment>\#[^\n]*+)
    | (?P<prefix>\b[rRbBuUfF]{1,2})?
      (?P<string> \"\"\"(?:[^"\\]++|\\.|"(?!""))*+\"\"\" | '''(?:[^'\\]++|\\.|'(?!''))*+'''
      | "(?:[^"\\\n]++|\\.)*+" | '(?:[^'\\\n]++|\\.)*+' )
    | (?P<line>\n) | \\\n | \w+ | \S""",
    re.DOTALL | re.VERBOSE,
)
_SQL_VERBS = frozenset({"select", "with", "insert", "update", "delete", "merge", "create", "alter", "copy"})
_INDENT, _DEDENT, _QUOTE = "<indent>", "<dedent>", '"'


class PlainPython(Language):
    """The text of a Python file, or any piece of one. It need not parse."""

    glue = frozenset({","})

    def words(self, text: str, dialect: str, columns: Collection[str] = ()) -> Iterable[Word]:
        r'''
        >>> code = 'def f():\n    """About it."""\n    g(\n        \'a\',  # why\n    )\n'
        >>> " ".join(word.text for word in PlainPython().words(code, ""))
        'def f ( ) : <indent> g ( " a " )'
        '''
        return list(_words(text))

    def words_outside(self, text: str, dialect: str, statements: Sequence[range]) -> Iterable[Word]:
        """A statement may end inside a string, so the file is split into words as a whole."""
        left = blanked("x" * len(text), statements)
        return [word for word in _words(text) if left[word.offset] == "x"]


class PythonLanguage(Language):
    """The statements of a Python program. Each is either Python, or SQL from one of its strings."""

    glue = frozenset({",", "(", ")"})
    host = PlainPython

    @cached_property
    def _sql(self) -> Language:
        from lineage_core.readers.sql.language import SqlLanguage

        return SqlLanguage()

    def words(self, text: str, dialect: str, columns: Collection[str] = ()) -> Iterable[Word]:
        """What could be either is compared as Python, which ignores less.

        >>> [[word.text for word in PythonLanguage().words(code, "tsql")] for code in ("DELETE FROM #t", "f(A) #t")]
        [['delete', 'from', '#t'], ['f', '(', 'A', ')']]
        """
        return list(_words(text)) if _is_python(text) else self._sql.words(text, dialect or GENERIC, columns)

    def _of(self, words: Sequence[str]) -> Language:
        is_sql = len(words) > 1 and words[0] in _SQL_VERBS and words[1] not in ("(", "=", ".", "[")
        return self._sql if is_sql else Language()

    def declarations(self, words: Sequence[str]) -> Iterable[tuple[str, Sequence[int]]]:
        """As in SQL, for a statement that is SQL."""
        return self._of(words).declarations(words)

    def column_words(self, words: Sequence[str]) -> Iterable[int]:
        """As in SQL, for a statement that is SQL."""
        return self._of(words).column_words(words)

    def words_deciding_no_rows(self, words: Sequence[str]) -> Iterable[int]:
        """As in SQL, for a statement that is SQL."""
        return self._of(words).words_deciding_no_rows(words)


def _is_python(text: str) -> bool:
    """Whether text is statements, an expression, some arguments, or the end of a chain of calls."""
    for code in (text, f"f({text}\n)", f"{{{text}\n}}", f"if 1:\n {text}"):
        with suppress(*UNPARSABLE), warnings.catch_warnings(action="ignore"):
            return bool(ast.parse(code).body) or text.endswith("\n")
    return False


def _words(text: str) -> Iterator[Word]:
    indents: list[int] = []
    for line in _logical_lines(text):
        if all(token["string"] and "f" not in (token["prefix"] or "").lower() for token in line) and _is_whole(
            text, line
        ):
            continue
        start = line[0].start()
        width = len(text[text.rfind("\n", 0, start) + 1 : start].expandtabs())
        while len(indents) > 1 and width < indents[-1]:
            indents.pop()
            yield Word(_DEDENT, start)
        if not indents or width > indents[-1]:
            if indents:
                yield Word(_INDENT, start)
            indents.append(width)
        yield from _line_words(line)


def _is_whole(text: str, line: list[re.Match[str]]) -> bool:
    """Whether a string is a statement among others, and not all of the piece that is compared."""
    return text.strip() != text[line[0].start() : line[-1].end()] or text.endswith("\n")


def _logical_lines(text: str) -> Iterator[list[re.Match[str]]]:
    line: list[re.Match[str]] = []
    depth = 0
    for token in _TOKEN.finditer(text):
        if token["line"]:
            if line and depth <= 0:
                yield line
                line, depth = [], 0
        elif not token["comment"] and token[0] != "\\\n":
            line.append(token)
            depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
    if line:
        yield line


def _line_words(line: list[re.Match[str]]) -> Iterator[Word]:
    wrapping = _wrapping_brackets(line)
    for position, token in enumerate(line):
        following = line[position + 1][0] if position + 1 < len(line) else ""
        if token["string"]:
            yield from _string_words(token)
        elif position not in wrapping and not (token[0] == "," and following in (")", "]", "}")):
            yield Word(token[0], token.start())


def _wrapping_brackets(line: list[re.Match[str]]) -> tuple[int, ...]:
    """The brackets around a whole value, which a formatter adds to break a long line."""
    openings = []
    for position, token in enumerate(line):
        if token[0] == "(":
            openings.append(position)
        elif token[0] == ")" and openings:
            opening = openings.pop()
            follows = line[opening - 1][0] if opening else "="
            if position == len(line) - 1 and follows in ("=", "return", "import"):
                return opening, position
    return ()


def _string_words(token: re.Match[str]) -> Iterator[Word]:
    """A string's content is compared exactly, unless it spans lines, as SQL does. Then its spacing is layout too."""
    prefix, literal = (token["prefix"] or "").lower(), token["string"]
    width = 3 if literal[:3] in ('"""', "'''") else 1
    start, content = token.start("string") + width, literal[width:-width]
    kind = "f" if "f" in prefix else ""
    yield Word(f"{kind}r{_QUOTE}" if "r" in prefix and "\\" in content else f"{kind}{_QUOTE}", token.start())
    if "\n" in content:
        yield from (Word(word[0], start + word.start()) for word in re.finditer(r"'[^'\n]*'|\w+|\S", content))
    else:
        for word in re.finditer(r"\\.|\w+|.", content):
            is_escaped_quote = word[0] in ("\\'", '\\"') and "r" not in prefix
            yield Word(word[0][1:] if is_escaped_quote else word[0], start + word.start())
    yield Word(_QUOTE, token.end() - 1)
