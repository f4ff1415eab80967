"""A placeholder with no value must pass the parser as part of a name, and then show in that name as it was written."""

import re
from collections.abc import Sequence

import msgspec

from lineage_core.model import Program
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.stated import storable_program

_SHIFT = 0xE000
"""ASCII punctuation moves to this private part of Unicode, where the parser takes it for letters."""

_DISGUISES = {code: code + _SHIFT for code in range(128) if not chr(code).isalnum() and chr(code) != "_"}
_ORIGINALS = {chr(code + _SHIFT): chr(code) for code in range(128)}
_DISGUISED = lazy_regex(f"[{chr(_SHIFT)}-{chr(_SHIFT + 127)}]")

_DISGUISED_IN_UTF8 = lazy_regex(rb"\xee[\x80\x81][\x80-\xbf]")

BETWEEN_HASHES = r"#(?<![A-Za-z0-9#]#)\$?[^\W\d][\w.$]{0,200}+#"
"""DataStage's `#Table#` and `#Set.$Name#`. Oracle's `obj#` and T-SQL's `##t` are names."""
_BRACKETED = BETWEEN_HASHES + r"|\{\{.{0,4000}?\}\}|[$&]?\{[^{}]*+\}|\$\([^()]*+\)|<%.{0,4000}?%>|<\?.{0,4000}?\?>"
_AMPERSAND = r"(?:(?<![^\W_])&&?\w++|&&?\w{2,}+)(?!=)\.?"
"""`R&D` is a name, and `&year=` is part of a URL."""
_IN_TABLE_NAME = lazy_regex(rf"""{_BRACKETED}|{_AMPERSAND}|(?<![^\W_]):['"]?\w+['"]?|\A[$@]\w+""")
_IN_PATH = lazy_regex(rf"""{_BRACKETED}|{_AMPERSAND}|\A:['"]?\w+['"]?|\$[^\W\d]\w*""")
_WILDCARD = lazy_regex(r"\?|\[[^][]+\]")
_STARS = lazy_regex(r"\*\*+")
_LETTER_OR_DIGIT = lazy_regex(r"[^\W_]")
_FOR_A_TABLE = lazy_regex(r"(?i)(?:table|tbl)(?:_?name)?\W*\Z")
_SCHEME_OR_ENDING = lazy_regex(r"\A\w+://|(?:\.\w+)+\Z")


def disguised(placeholder: str) -> str:
    """A placeholder with its punctuation replaced by letters that a parser accepts in a name."""
    return placeholder.translate(_DISGUISES)


def as_one_word(name: str) -> str:
    """A name that would need quotes, disguised so that any dialect takes it for a plain one.

    >>> as_one_word("2024-fees")[0].isdigit(), revealed(as_one_word("2024-fees"))
    (False, '2024-fees')
    """
    return re.sub(r"\A[0-9]", lambda digit: chr(ord(digit[0]) + _SHIFT), disguised(name))


def revealed(text: str) -> str:
    """
    >>> revealed(disguised("${env}") + "_sales")
    '${env}_sales'
    """
    # Disguises are few, and `translate` would look up every character of a long text.
    return text if text.isascii() else _DISGUISED.sub(lambda found: _ORIGINALS[found[0]], text)


def with_placeholders_revealed(program: Program) -> Program:
    """The facts with every disguise taken off, whichever name, type or message it has found its way into."""
    try:
        encoded = msgspec.json.encode(program)
    except UnicodeError:
        encoded = msgspec.json.encode(program := storable_program(program))
    if encoded.isascii():
        return program
    shown, count = _DISGUISED_IN_UTF8.subn(lambda found: b"\\u%04x" % ord(revealed(found[0].decode())), encoded)
    return msgspec.json.decode(shown, type=Program) if count else program


def has_placeholder(text: str) -> bool:
    """Whether text holds a disguised placeholder."""
    return not text.isascii() and _DISGUISED.search(text) is not None


def table_pattern(parts: Sequence[str]) -> tuple[str, ...]:
    """The parts of a table's name, with `*` for each placeholder.

    >>> table_pattern(["{{ env }}", "orders_${year}"]), table_pattern([":t"]), table_pattern(["v$session"])
    (('*', 'orders_*'), ('*',), ('v$session',))
    """
    return tuple(_STARS.sub("*", _IN_TABLE_NAME.sub("*", revealed(part))) for part in parts)


def path_pattern(path: str) -> str:
    """A path with `*` for each placeholder or wildcard.

    >>> path_pattern("${root}/day=$DAY/part-?.csv"), path_pattern("https://h/f.csv?a=1&year=2")
    ('*/day=*/part-*.csv', 'https://h/f.csv?a=1&year=2')
    """
    pattern = _IN_PATH.sub("*", revealed(path))
    if not pattern.startswith("http"):
        pattern = _WILDCARD.sub("*", pattern)
    return _STARS.sub("*", pattern)


def is_unknown_table(last_part: str) -> bool:
    """Whether nothing in a name says which table it is. Give the part as the parser saw it.

    >>> [is_unknown_table(name) for name in ("${source}", "${target_table}_old", "orders_${year}", "@timestamp")]
    [True, True, False, False]
    """
    if not has_placeholder(last_part) and "{" not in last_part and "$(" not in last_part:
        return False
    (pattern,) = table_pattern([last_part])
    if not _LETTER_OR_DIGIT.search(pattern):
        return True
    return any(_FOR_A_TABLE.search(placeholder) for placeholder in _IN_TABLE_NAME.findall(revealed(last_part)))


def is_unknown_path(path: str) -> bool:
    """Whether nothing in a path but its scheme or ending says which file it is.

    >>> [is_unknown_path(path) for path in ("${location}", "s3://${bucket}/${key}.csv", "${root}/orders", "*.csv")]
    [True, True, False, False]
    """
    if not _IN_PATH.search(revealed(path)):
        return False
    return not _LETTER_OR_DIGIT.search(_SCHEME_OR_ENDING.sub("", path_pattern(path)))
