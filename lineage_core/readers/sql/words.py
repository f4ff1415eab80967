"""SQL as the words that give it meaning, so that two spellings of a statement compare equal."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator

from lineage_core.model.letter_case import fold_case
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dialects import DIALECTS, GENERIC, Dialect
from lineage_core.readers.language import Word
from lineage_core.readers.sql.scripts.text.masks import masker_for

_WORD = lazy_regex(r"""'_*'|"_*"|[\w@#$]+|<>|[!<>]=|[^\s;\0]""")
_OPTIONAL = lazy_regex(r"AS\b|(?:INNER|OUTER)\s+JOIN\b")
_BODY = lazy_regex(r"(\$\w*\$)(.*)\1", re.DOTALL)
_TEMPLATE_COMMENT = lazy_regex(r"\{#\s.*?#\}", re.DOTALL)

_TO_CASE = {"lower": str.lower, "upper": str.upper, None: None}
_NAME = lazy_regex(r""""_*"|[\w$]++""")
_STEP = rf"\.(?:{_NAME.pattern})|\[[^][]*+\]"
_COLON_PATH = lazy_regex(rf"""(?<=[\w")\]]):(?:{_NAME.pattern})(?:{_STEP})*+""")
_DOT_PATH = lazy_regex(rf"(?<![\w$])(?:{_NAME.pattern})(?:{_STEP})++")


def split_words(text: str, dialect: str, columns: Collection[str] = ()) -> Iterator[Word]:
    """The words of SQL code. Strings keep their case and their quotes, and so do names whose case matters.

    What follows one of `columns` and a dot is a field, which may be one of JSON.

    >>> [word for word, _ in split_words('''SELECT "a" AS "B" -- note\\n FROM t WHERE c != 'X';''', "postgres")]
    ['select', 'a', '"B"', 'from', 't', 'where', 'c', '<>', "'X'"]
    >>> [word for word, _ in split_words("V:Name::STRING", "snowflake")]
    ['v', ':', '"Name"', ':', ':', 'string']
    """
    plain = _TEMPLATE_COMMENT.sub(lambda comment: " " * len(comment[0]), text)
    traits = DIALECTS[dialect or GENERIC]
    mask, _ = masker_for(traits).mask(plain)
    in_paths = {at for path in _json_paths(mask, text, traits, columns) for at in path}
    previous = name = ""
    for match in _WORD.finditer(mask):
        start, written = match.start(), text[match.start() : match.end()]
        body = _BODY.fullmatch(written) if previous in ("AS", "DO") else None
        if body:  # A routine's quoted body is code, not a string.
            body_start = start + body.start(2)
            yield from (Word(word, body_start + at) for word, at in split_words(body[2], dialect, columns))
        elif not (written.isalpha() and _OPTIONAL.match(mask, start)):
            bare = written[1:-1] if match[0][0] == '"' else written
            if match[0][0] == "'":
                word = written
            elif start in in_paths:
                word = _spelling(bare, str.lower)
            else:
                word = _spelling(bare, _TO_CASE[traits.quotes_needless_in] if written[0] == '"' else None)
            # In `t.a AS a` the alias says nothing.
            if word != name or word in ("not", "end") or not bare.isidentifier():
                yield Word("<>" if word == "!=" else word, start)
            name = word
        previous = match[0]


def _spelling(name: str, plain_case: Callable[[str], str] | None) -> str:
    """A name whose case matters keeps it, in quotes, unless it is in `plain_case`. With None, case never matters."""
    if plain_case and plain_case(name) != name:
        return f'"{name}"'
    return fold_case(name)


def _json_paths(mask: str, text: str, dialect: Dialect, columns: Collection[str]) -> Iterator[range]:
    """The offsets of paths into JSON, such as `:Name` in `v:Name`. Their letter case matters."""
    if dialect.colon_paths:
        yield from (range(*path.span()) for path in _COLON_PATH.finditer(mask))
    if dialect.dot_paths:
        for path in _DOT_PATH.finditer(mask):
            parts = _NAME.finditer(mask, *path.span())
            ends = (part.end() for part in parts if text[part.start() : part.end()].strip('"`').casefold() in columns)
            yield range(next(ends, path.end()), path.end())
