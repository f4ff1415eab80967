"""What can be told from the text alone of code that is not followed: which tables and files it names."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from lineage_core.model import Space
from lineage_core.model.diagnostics import UnknownName
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.words import words_of
from lineage_core.readers.placeholders import disguised, has_placeholder, revealed
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.libraries import Libraries
from lineage_core.readers.sas.macros.built_in import is_built_in
from lineage_core.readers.sas.reach import (
    ANYTHING,
    NOTHING,
    OWN_TABLES,
    PROGRAM,
    GapReach,
    either_way,
    one_way,
    pattern_of,
    united,
)
from lineage_core.readers.sas.words import without_comments

UNKNOWN_TEXT = disguised("&") + "text"
"""Stands for a part of generated code that comes from data."""

_MACRO_VARIABLE = lazy_regex(r"(?:&+\w+\.?)+")
_MACRO_CALL = lazy_regex(r"%([^\W\d]\w*)")
_MACRO_VALUES = lazy_regex(r"(?i)%let\b[^;]*|%(?!if|sysfunc|put|str)\w+\s*\([^;]*")
_HEADING = lazy_regex(r"(?i)%macro\b[^;]*")
_DEFAULT = lazy_regex(r"=[^,)]*")
_VALUE_WORD = lazy_regex(r"(?<![\w&%])\w++(?!\s*[=(])")
_UNKNOWN_MEMBER = lazy_regex(rf"\w\.{UNKNOWN_TEXT}")
_LIBRARY_OPTION = lazy_regex(r"(?i)\b\w*lib\w*\s*=\s*([^\W\d]\w*+)(?!\.)")
_NAMES_MEMBERS_ALONE = lazy_regex(
    r"(?i)\bproc\s+(?:x?copy|cport|cimport|ds2|lua|python)\b|\bproc\s+datasets[^;]*\blib\w*\s*=\s*+(?!work\b)"
    r"|;\s*(?:copy|connect|x|systask)\s++(?!=)|\bconnection\s+to\b|\bexecute\s*\(|%sysexec|\bsystem\s*\(|\bpipe\b"
)
"""Code in which any word may be a permanent table or a file."""
_FILE_NAME = lazy_regex(r"[^/\\]*\w\.\w+\Z")
_LONGEST_FILE_NAME = 255
_COMMAND_PATH = lazy_regex(r"""[^\s'"<>|;=]+""")
_ONLY_TIDIES = lazy_regex(r"(?i)(?:\s*%(?:symdel|put)\b[^;]*+;?)*+\s*")

_READING = frozenset({"set", "merge", "from", "join", "use"})
_WRITING = frozenset({"data", "update", "modify"})
_AFTER_TABLES = frozenset({"where", "on", "select", "group", "order", "having", "values", "as", "like", "/"})
_TABLE_OPTIONS = {"data": False, "compare": False, "cntlin": False, "out": True, "base": True}
"""Each with whether it is written."""


def macros_called_in(text: str) -> list[str]:
    """The names after `%` in lower case, each once, less the macro language's own words."""
    names = dict.fromkeys(_MACRO_CALL.findall(without_comments(text).lower()))
    return [name for name in names if not is_built_in(name)]


class UnfollowedCode:
    """Works out the reach of a gap from the text that it leaves unread."""

    def __init__(self, libraries: Libraries) -> None:
        self._libraries = libraries
        self.macro_text: Callable[[str], str | None] = lambda name: None
        """The definition of a macro, or None if it is missing. The macro processor supplies it."""

    def text(self, text: str) -> GapReach:
        """The reach of text in any language: whatever one of its words names, itself or as a fileref or a pattern."""
        words = words_of(revealed(text))
        paths = " ".join(self._libraries.fileref(word) or "" for word in words)
        named = GapReach(words=(*words, *words_of(revealed(paths))))
        return named | self._whole_libraries(text) | self._partly_known(text, wholly_unknown=True)

    def command(self, text: str) -> GapReach:
        """The reach of a shell command. `cp /raw/*.csv &to` also reaches the files that fit, and the program's own."""
        paths = (pattern_of(path).replace("\\", "/").replace("?", "*") for path in _COMMAND_PATH.findall(text))
        patterns = [path for path in paths if "*" in path and path.strip("*/")]
        files = [UnknownName(path, Space.FILE) for path in patterns]
        stored = (path.rpartition("/")[2] for path in patterns if path.lower().endswith(".sas7bdat"))
        tables = [UnknownName(path.rpartition(".")[0]) for path in stored]
        reach = GapReach(words=words_of(revealed(text))) | either_way([*files, *tables])
        return reach | PROGRAM if has_placeholder(text) else reach

    def macro_arguments(self, text: str) -> GapReach:
        """The reach of a missing macro's arguments.

        For `ds=sales, lib=raw` it is the table `sales` in any library, and every table of `raw`.
        """
        values = " ".join(_VALUE_WORD.findall(revealed(text)))
        return GapReach(words=words_of(values)) | self._whole_libraries(text) | self._partly_known(text)

    def macro(self, definition: str) -> GapReach:
        """The reach of a macro that is not run, with those that it calls. Tables that parameters name are left out."""
        called = self.definitions_behind(definition).values()
        texts = [definition, *filter(None, called)]
        return united([*(self._code(text, wholly_unknown=False) for text in texts), _values(texts, None in called)])

    def generated(self, code: str) -> GapReach:
        """The reach of code that is built as text and then run. `UNKNOWN_TEXT` stands for parts that come from data."""
        if _ONLY_TIDIES.fullmatch(code):
            return NOTHING
        if any(has_placeholder(statement.lstrip()[:1]) for statement in code.split(";")):
            return ANYTHING
        called = self.definitions_behind(code).values()
        texts, has_missing = [code, *filter(None, called)], None in called
        reaches = [self._code(text, wholly_unknown=text is code or has_placeholder(code)) for text in texts]
        return united([*reaches, _values(texts, has_missing), PROGRAM if has_missing else OWN_TABLES])

    def definitions_behind(self, text: str) -> dict[str, str | None]:
        """The macros that the text calls, directly or not. None is one that is missing."""
        found: dict[str, str | None] = {}
        waiting = macros_called_in(text)
        while waiting:
            name = waiting.pop()
            if name not in found:
                found[name] = definition = self.macro_text(name)
                waiting += macros_called_in(definition or "")
        return found

    def _code(self, text: str, *, wholly_unknown: bool) -> GapReach:
        """The reach of SAS code as written. Few of its words can name a permanent table, since that needs a libref."""
        code = _with_unknown_values(text)
        names: list[str] = []
        for token in t.tokenize(code):
            if token.kind == t.STRING:
                names += map(pattern_of, _FILE_NAME.findall(token.value[-_LONGEST_FILE_NAME:]))
            elif token.kind == t.NAME and len(token.parts) > 1 and token.parts[0].lower() not in ("first", "last"):
                names.append("" if has_placeholder(token.parts[-1]) else token.parts[-1])
        if _NAMES_MEMBERS_ALONE.search(code):
            names.append(pattern_of(code))
        return GapReach(words=words_of(" ".join(names))) | self._partly_known(code, wholly_unknown=wholly_unknown)

    def _whole_libraries(self, text: str) -> GapReach:
        librefs = _LIBRARY_OPTION.findall(text)
        return either_way([name for libref in librefs for name in self._libraries.fitting(libref, "*")])

    def _partly_known(self, code: str, *, wholly_unknown: bool = False) -> GapReach:
        """The names with unknown parts. `a.&x` may as well be a column, so that needs the place of a table."""
        if not has_placeholder(code):
            return NOTHING
        reach = NOTHING
        for statement in code.split(";"):
            tokens = t.tokenize(statement)
            places = dict(_table_places(tokens))
            for at, token in enumerate(tokens):
                if token.kind != t.NAME or not has_placeholder(token.parts[-1]):
                    continue
                names = self._libraries.fitting_name(token)
                if not wholly_unknown:
                    names = [name for name in names if name.pattern.strip("*.")]
                if at in places:
                    reach |= one_way(names, writing=places[at])
                elif len(token.parts) > 1 and not has_placeholder(token.parts[-1][0]):
                    reach |= either_way(names)
        return reach


def _with_unknown_values(text: str) -> str:
    return _MACRO_VARIABLE.sub(lambda _: UNKNOWN_TEXT, without_comments(text))


def _values(texts: Sequence[str], has_missing_macro: bool) -> GapReach:
    """The values of macro variables and parameters, if code such as `raw.&table` may make a table's name of one."""
    if not has_missing_macro and not any(_UNKNOWN_MEMBER.search(_with_unknown_values(text)) for text in texts):
        return NOTHING
    code = " ".join(map(without_comments, texts))
    defaults = [default for heading in _HEADING.findall(code) for default in _DEFAULT.findall(heading)]
    values = " ".join([*defaults, *_MACRO_VALUES.findall(code)])
    return GapReach(words=words_of(" ".join(_VALUE_WORD.findall(values))))


def _table_places(tokens: t.Tokens) -> Iterator[tuple[int, bool]]:
    """The positions at which a statement may name a table, each with whether that is written.

    >>> list(_table_places(t.tokenize("create table a as select b from c where d")))
    [(2, True), (7, False)]
    """
    writing: bool | None = None
    is_sql_update = t.key_at(tokens, 0) == "update" and any(token.key == "set" for token in tokens)
    for at, token in enumerate(tokens):
        key, before, after = token.key, t.key_at(tokens, at - 1), t.key_at(tokens, at + 1)
        if before == "=" and t.key_at(tokens, at - 2) in _TABLE_OPTIONS:
            yield at, _TABLE_OPTIONS[tokens[at - 2].key]
        elif after == "=" or key in _AFTER_TABLES or (key == "set" and is_sql_update):
            # The options of one table may stand before the next.
            writing = writing if after == "=" else None
        elif key in _READING:
            writing = False
        elif key in _WRITING or (before in ("create", "insert", "alter") and key in ("table", "view", "into")):
            writing = True
        elif writing is not None and before != "=":
            yield at, writing
